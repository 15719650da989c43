// Threads share one scan, as DuckDB's do. ThreadSanitizer cannot judge those, since it does not see into DuckDB.
#include <ftw.h>
#include <pthread.h>
#include <unistd.h>

#include "engine/scan.h"
#include "perfloom/otf2_writer.h"
#include "unit.h"

enum { LOCATIONS = 6, CALLS_PER_RANK = 1500, THREADS = 4, MOST_SOURCES = 10 };

/** Location n has n × CALLS_PER_RANK calls of n nanoseconds each, so the first has none. */
static int write_archive(void **state)
{
    SCOPED_BUFFER(path);
    pfl_buffer_set(&path, "%s/perfloom-test-XXXXXX", pfl_temporary_folder());
    char *folder = *state = strdup(pfl_buffer_cstr(&path));
    pfl_otf2_archive *archive;
    pfl_otf2_writer *events, *definitions;
    assert_non_null(mkdtemp(folder));
    assert_int_equal(pfl_otf2_open(folder, "traces", NULL, &archive), PFL_OTF2_OK);
    assert_int_equal(pfl_otf2_open_global_definitions(archive, &definitions), PFL_OTF2_OK);
    pfl_otf2_define_clock_properties(definitions, 1000000000, 0, 1000000, UINT64_MAX);
    pfl_otf2_define_string(definitions, 0, "main");
    pfl_otf2_define_region(definitions, 0, 0, 0, 0, PFL_OTF2_REGION_ROLE_FUNCTION, PFL_OTF2_PARADIGM_USER, 0, 0, 0, 0);
    pfl_otf2_define_system_tree_node(definitions, 0, 0, 0, UINT32_MAX);
    pfl_otf2_define_location_group(definitions, 0, 0, PFL_OTF2_LOCATION_GROUP_TYPE_PROCESS, 0, UINT32_MAX);
    for (uint64_t location = 0; location < LOCATIONS; location++) {
        assert_int_equal(pfl_otf2_open_events(archive, location, &events), PFL_OTF2_OK);
        for (uint64_t call = 0; call < location * CALLS_PER_RANK; call++) {
            pfl_otf2_enter(events, NULL, call * LOCATIONS, 0);
            pfl_otf2_leave(events, NULL, call * LOCATIONS + location, 0);
        }
        pfl_otf2_define_location(definitions, location, 0, PFL_OTF2_LOCATION_TYPE_CPU_THREAD, pfl_otf2_count(events),
                                 0);
    }
    pfl_otf2_status status = pfl_otf2_close(archive);
    pfl_otf2_free(archive);
    return status != PFL_OTF2_OK;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static int remove_archive(void **state)
{
    int status = nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

struct puller {
    pthread_t thread;
    const struct pfl_producer *table;
    unsigned column;
    size_t most_batches;
    int64_t sums[MOST_SOURCES];
    pfl_error *error;
};

static void *pull(void *context)
{
    struct puller *puller = context;
    struct pfl_producer own;
    if ((puller->error = pfl_share_table(puller->table, &own)))
        return NULL;
    const struct pfl_batch *batch;
    for (size_t i = 0; i < puller->most_batches && !(puller->error = own.next(own.context, &batch)) && batch; i++)
        for (size_t row = 0; row < batch->rows; row++)
            puller->sums[batch->source] += ((const int64_t *)batch->columns[puller->column])[row];
    own.stop(own.context);
    own.close(own.context);
    return NULL;
}

/** Adds up the durations of each source. */
static void pull_together(const char *folder, size_t sources, size_t most_batches, int64_t *sums)
{
    const char *inputs[MOST_SOURCES + 1] = {0};
    for (size_t i = 0; i < sources; i++)
        inputs[i] = folder;
    pfl_trace *trace;
    struct pfl_selection selection;
    struct pfl_producer table;
    assert_ok(pfl_open(inputs, NULL, &trace));
    assert_ok(pfl_select("slices", (const char *[]){"duration", "name", NULL}, &selection));
    assert_ok(pfl_produce_table(trace, NULL, &selection, &table));
    pfl_close(trace);
    struct puller pullers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        pullers[i] = (struct puller){.table = &table, .column = selection.columns[0], .most_batches = most_batches};
        assert_int_equal(pthread_create(&pullers[i].thread, NULL, pull, &pullers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(pullers[i].thread, NULL);
        assert_ok(pullers[i].error);
        for (size_t source = 0; source < sources; source++)
            sums[source] += pullers[i].sums[source];
    }
    table.close(table.context);
}

static int64_t whole_sum(void)
{
    int64_t sum = 0;
    for (int64_t location = 0; location < LOCATIONS; location++)
        sum += location * location * CALLS_PER_RANK;
    return sum;
}

// Fewer sources than threads, more, and more than a trace keeps open.
TEST(each_row_goes_to_one_thread)
{
    static const size_t counts[] = {1, 2, THREADS + 1, MOST_SOURCES};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        int64_t sums[MOST_SOURCES] = {0};
        pull_together(*state, counts[i], SIZE_MAX, sums);
        for (size_t source = 0; source < counts[i]; source++)
            assert_int_equal(sums[source], whole_sum());
    }
}

TEST(threads_may_leave_before_the_end)
{
    int64_t sum = 0;
    pull_together(*state, 1, 1, &sum);
    assert_true(sum > 0 && sum < whole_sum());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_row_goes_to_one_thread),
        cmocka_unit_test(threads_may_leave_before_the_end),
    };
    return cmocka_run_group_tests(tests, write_archive, remove_archive);
}
