// The builders, as a reader that parses everything at once uses them, against a count of each nanosecond.
#include "api/start.h"
#include "import/loaded.h"
#include "unit.h"

enum { TRACKS = 2, NAMES = 3, SPAN = 200, DEEPEST = 6 };

static struct {
    struct random random;
    pfl_name names[NAMES], metric;
    pfl_name innermost[TRACKS][SPAN]; /**< 0 outside all calls. */
} truth;

// Each nanosecond has a sample, and they are added from the last to the first.
static pfl_error *parse(struct pfl_loaded *loaded)
{
    for (unsigned i = 0; i < NAMES; i++)
        TRY(pfl_internf(&loaded->source->names, &truth.names[i], "f%u", i));
    TRY(pfl_intern(&loaded->source->names, pfl_cstr("ticks"), &truth.metric));
    for (uint32_t track = 0; track < TRACKS; track++) {
        TRY(pfl_add_track(loaded->source, pfl_blank_track(), NULL));
        pfl_name open[DEEPEST + 1] = {0};
        unsigned depth = 0;
        for (int64_t time = 0; time < SPAN; time++) {
            unsigned choice = random_below(&truth.random, 4);
            if (choice == 0 && depth < DEEPEST) {
                open[++depth] = truth.names[random_below(&truth.random, NAMES)];
                TRY(pfl_loaded_enter(loaded, track, time, open[depth], 0));
            } else if (choice == 1 && depth) {
                TRY(pfl_loaded_leave(loaded, track, time, open[depth--]));
            }
            truth.innermost[track][time] = open[depth];
            TRY(pfl_loaded_sample(loaded, (struct samples_row){track, SPAN - 1 - time, truth.metric, 1, 1, PFL_NONE}));
        }
        for (; depth; depth--)
            TRY(pfl_loaded_leave(loaded, track, SPAN, 0));
    }
    return NULL;
}

static void check_scan(struct pfl_source *source, const struct pfl_filter *filter, uint32_t track)
{
    SCOPED(pfl_table_set_free) struct pfl_table_set rows = {0};
    assert_ok(pfl_table_set_init(&rows, 0, &source->names));
    struct pfl_request request = {0};
    struct pfl_scan scan = {source, NULL, &request, filter};
    struct pfl_batch *samples = scan.tables[TABLE_samples] = rows.of[TABLE_samples];
    struct pfl_batch *slices = scan.tables[TABLE_slices] = rows.of[TABLE_slices];
    struct pfl_batch *paths = scan.tables[TABLE_call_paths] = rows.of[TABLE_call_paths];
    void *cursor = NULL;
    assert_ok(pfl_loaded_begin(&scan, track, &cursor));
    for (struct pfl_progress progress = {0}; cursor && !progress.done;)
        assert_ok(pfl_loaded_next(cursor, &progress));
    if (cursor)
        pfl_loaded_end(cursor);

    assert_int_equal(scan.losses.list.count, 0);
    assert_int_equal(samples->rows, filter->tracks[track] ? filter->to - filter->from : 0);
    for (size_t i = 0; i < samples->rows; i++)
        assert_int_equal(samples_get(samples, i).time, filter->from + (int64_t)i);
    for (unsigned name = 0; name < NAMES; name++) {
        int64_t expected = 0, self = 0;
        for (int64_t time = filter->from; filter->tracks[track] && !filter->metric && time < filter->to; time++)
            expected += truth.innermost[track][time] == truth.names[name];
        for (size_t i = 0; i < slices->rows; i++) {
            struct slices_row slice = slices_get(slices, i);
            assert_true(slice.start >= filter->from && slice.duration > 0 &&
                        slice.start + slice.duration <= filter->to);
            assert_int_equal(call_paths_get(paths, slice.path).name, slice.name);
            self += slice.name == truth.names[name] ? slice.self : 0;
        }
        assert_int_equal(self, expected);
    }
}

TEST(every_filter_keeps_just_its_share)
{
    struct pfl_settings settings = {0};
    for (unsigned round = 0; round < 200; round++) {
        struct pfl_source source = {&settings};
        pfl_dict_init(&source.names);
        assert_ok(pfl_table_set_init(&source.held, 0, &source.names));
        assert_ok(pfl_loaded_open(&source, NULL, parse));
        assert_int_equal(source.partitions, TRACKS);
        struct pfl_filter filter = {random_below(&truth.random, SPAN), .tracks = (bool[]){true, round % 2},
                                    .metric = round % 5 ? 0 : truth.metric};
        filter.to = filter.from + 1 + random_below(&truth.random, SPAN - (uint32_t)filter.from);
        for (uint32_t track = 0; track < TRACKS; track++)
            check_scan(&source, &filter, track);
        pfl_loaded_close(&source);
        pfl_table_set_free(&source.held);
        pfl_dict_free(&source.names);
    }
}

int main(void)
{
    pfl_start();
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_filter_keeps_just_its_share)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
