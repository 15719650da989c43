// What the OTF2 writer refuses, drops and reports. Its bytes are compared with libotf2's in tests/otf2_writer.
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "otf2/catalogue.h"
#include "perfloom/otf2_writer.h"
#include "unit.h"

enum { CHUNK = 256 << 10, THREADS = 4, MANY = 60000 };

#define assert_status(call, status) assert_int_equal(call, PFL_OTF2_##status)

struct rig {
    char folder[32];
    struct pfl_otf2_options options;
    pfl_otf2_archive *archive;
    pfl_otf2_writer *events;
    pfl_otf2_flush answer;
    pfl_otf2_file asked_about;
    uint64_t stop;
    pfl_otf2_status nested;
};

static pfl_otf2_flush pre_flush(void *user, pfl_otf2_file file, uint64_t location, void *caller, bool final)
{
    struct rig *rig = user;
    if (file == PFL_OTF2_EVENTS)
        rig->nested = pfl_otf2_enter(caller, NULL, UINT64_MAX, 0);
    return file == rig->asked_about ? rig->answer : PFL_OTF2_FLUSH;
}

static uint64_t post_flush(void *user, pfl_otf2_file file, uint64_t location)
{
    return ((struct rig *)user)->stop;
}

static int set_up(void **state)
{
    struct rig *rig = *state = calloc(1, sizeof *rig);
    strcpy(rig->folder, "/tmp/otf2-writer-XXXXXX");
    assert_non_null(mkdtemp(rig->folder));
    rig->options =
        (struct pfl_otf2_options){sizeof rig->options, false, CHUNK, CHUNK, CHUNK, rig, pre_flush, post_flush};
    rig->answer = PFL_OTF2_FLUSH;
    rig->asked_about = PFL_OTF2_EVENTS;
    assert_status(pfl_otf2_open(rig->folder, "traces", &rig->options, &rig->archive), OK);
    assert_status(pfl_otf2_open_events(rig->archive, 0, &rig->events), OK);
    return 0;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    return remove(path);
}

static int tear_down(void **state)
{
    struct rig *rig = *state;
    pfl_otf2_free(rig->archive);
    int result = nftw(rig->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(rig);
    return result;
}

static bool has_anchor(const struct rig *rig)
{
    SCOPED_BUFFER(path);
    return access(pfl_buffer_set(&path, "%s/traces.otf2", rig->folder), F_OK) == 0;
}

static pfl_otf2_status fill(pfl_otf2_writer *events)
{
    pfl_otf2_status status = PFL_OTF2_OK;
    for (uint64_t time = 1; time <= MANY && !status; time++)
        status = pfl_otf2_enter(events, NULL, time, 0);
    return status;
}

static pfl_otf2_status try_to_open(const char *folder, const char *name, const struct pfl_otf2_options *options)
{
    pfl_otf2_archive *archive;
    pfl_otf2_status status = pfl_otf2_open(folder, name, options, &archive);
    assert_int_equal(pfl_otf2_failure(archive) != NULL, status != PFL_OTF2_OK);
    pfl_otf2_free(archive);
    return status;
}

TEST(a_refused_record_changes_nothing)
{
    struct rig *rig = *state;
    static const uint32_t arguments[CHUNK / 5];
    const struct pfl_otf2_value twice[] = {{5, PFL_OTF2_TYPE_UINT8, 1}, {5, PFL_OTF2_TYPE_UINT8, 2}};
    const struct pfl_otf2_value wide = {0, PFL_OTF2_TYPE_INT8, 128}, untyped = {0};
    assert_status(pfl_otf2_enter(rig->events, NULL, 10, 0), OK);
    assert_status(pfl_otf2_leave(rig->events, NULL, 9, 0), TIME_BACKWARDS);
    assert_status(pfl_otf2_program_begin(rig->events, NULL, 99, 0, COUNT_OF(arguments), arguments), TOO_LARGE);
    assert_status(pfl_otf2_leave(rig->events, &(struct pfl_otf2_attributes){2, twice}, 99, 0), INVALID);
    assert_status(pfl_otf2_leave(rig->events, &(struct pfl_otf2_attributes){1, &wide}, 99, 0), INVALID);
    assert_status(pfl_otf2_leave(rig->events, &(struct pfl_otf2_attributes){1, &untyped}, 99, 0), INVALID);
    assert_status(pfl_otf2_define_string(rig->events, 0, "text"), INVALID);
    assert_status(pfl_otf2_leave(NULL, NULL, 99, 0), INVALID);
    assert_status(pfl_otf2_leave(rig->events, NULL, 10, 0), OK);
    assert_int_equal(pfl_otf2_count(rig->events), 2);
    assert_status(pfl_otf2_close(rig->archive), OK);
    assert_null(pfl_otf2_failure(rig->archive));
}

static void read_events(const struct rig *rig, unsigned location, struct pfl_buffer *out)
{
    SCOPED_BUFFER(path);
    FILE *file = fopen(pfl_buffer_set(&path, "%s/traces/%u.evt", rig->folder, location), "rb");
    assert_non_null(file);
    for (int byte; (byte = getc(file)) != EOF;)
        pfl_putc(out, (char)byte);
    fclose(file);
}

TEST(the_inline_entries_and_exits_write_what_the_functions_do)
{
    struct rig *rig = *state;
    struct random random = {7};
    pfl_otf2_writer *other;
    assert_status(pfl_otf2_open_events(rig->archive, 1, &other), OK);
    for (uint64_t i = 0, time = 0; i<MANY; i++, time += i> 3 ? random_below(&random, 3) : 0) {
        uint32_t region = (uint32_t)random_magnitude(&random) >> random_below(&random, 32);
        assert_status(pfl_otf2_enter(rig->events, NULL, time, region), OK);
        assert_status((pfl_otf2_enter)(other, NULL, time, region), OK);
        assert_status(pfl_otf2_leave(rig->events, NULL, time, ~region), OK);
        assert_status((pfl_otf2_leave)(other, NULL, time, ~region), OK);
    }
    assert_status(pfl_otf2_close(rig->archive), OK);
    SCOPED_BUFFER(inlined);
    SCOPED_BUFFER(called);
    read_events(rig, 0, &inlined);
    read_events(rig, 1, &called);
    assert_true(inlined.size > (size_t)2 * CHUNK);
    assert_int_equal(pfl_str_order(pfl_buffer_str(&inlined), pfl_buffer_str(&called)), 0);
}

TEST(local_definitions_are_checked)
{
    struct rig *rig = *state;
    pfl_otf2_writer *local;
    const uint64_t ids[] = {4, 3};
    assert_status(pfl_otf2_open_local_definitions(rig->archive, 0, &local), OK);
    assert_status(pfl_otf2_enter(local, NULL, 1, 0), INVALID);
    assert_status(pfl_otf2_define_clock_properties(local, 1, 0, 0, 0), INVALID);
    assert_status(pfl_otf2_define_mapping_table(local, PFL_OTF2_TYPE_REGION, 2, ids, ids), INVALID);
    assert_status(pfl_otf2_define_mapping_table(local, PFL_OTF2_TYPE_DOUBLE, 2, NULL, ids), INVALID);
    assert_status(pfl_otf2_define_mapping_table(local, PFL_OTF2_TYPE_REGION, 2, NULL, ids), OK);
    assert_status(pfl_otf2_define_mapping_table(local, PFL_OTF2_TYPE_REGION, 2, NULL, ids), INVALID);
    assert_status(pfl_otf2_define_clock_offset(local, 0, 5, 0), OK);
    assert_status(pfl_otf2_define_clock_offset(local, 0, 6, 0), TIME_BACKWARDS);
    assert_int_equal(pfl_otf2_count(local), 2);
}

TEST(nothing_is_taken_after_closing)
{
    struct rig *rig = *state;
    pfl_otf2_writer *again;
    assert_status(pfl_otf2_open_events(rig->archive, 0, &again), OK);
    assert_ptr_equal(again, rig->events);
    assert_status(pfl_otf2_close_writer(rig->events), OK);
    assert_status(pfl_otf2_enter(rig->events, NULL, 1, 0), CLOSED);
    assert_status(pfl_otf2_close_writer(rig->events), CLOSED);
    assert_status(pfl_otf2_open_events(rig->archive, 0, &again), CLOSED);
    assert_status(pfl_otf2_close(rig->archive), OK);
    assert_status(pfl_otf2_open_events(rig->archive, 1, &again), CLOSED);
    assert_status(pfl_otf2_set_creator(rig->archive, "late"), CLOSED);
    assert_status(pfl_otf2_close(rig->archive), CLOSED);
}

TEST(only_an_abandoned_archive_is_replaced)
{
    struct rig *rig = *state;
    assert_status(try_to_open(rig->folder, "traces", NULL), EXISTS);
    pfl_otf2_free(rig->archive);
    assert_false(has_anchor(rig));
    assert_status(pfl_otf2_open(rig->folder, "traces", NULL, &rig->archive), OK);
    assert_status(pfl_otf2_open_events(rig->archive, 0, &rig->events), OK);
    assert_status(pfl_otf2_close(rig->archive), OK);
    assert_status(try_to_open(rig->folder, "traces", NULL), EXISTS);
    assert_true(has_anchor(rig));
}

TEST(names_and_options_are_checked)
{
    struct rig *rig = *state;
    assert_status(try_to_open(rig->folder, "../other", NULL), INVALID);
    assert_status(try_to_open("", "other", NULL), INVALID);
    assert_status(try_to_open(rig->folder, "other", &(struct pfl_otf2_options){0}), INVALID);
    rig->options.event_chunk_size = CHUNK - 1;
    assert_status(try_to_open(rig->folder, "other", &rig->options), INVALID);
    SCOPED_BUFFER(path);
    assert_status(try_to_open(pfl_buffer_set(&path, "%s/traces/0.evt/x", rig->folder), "other", NULL), WRITE_FAILED);
    assert_status(pfl_otf2_set_property(rig->archive, "my_tool::part::Version2", "1"), OK);
    static const char *const names[] = {"", "PLAIN", "A::", "::B", "A:B", "A::B C"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_status(pfl_otf2_set_property(rig->archive, names[i], "1"), INVALID);
}

TEST(a_refused_flush_drops_and_counts)
{
    struct rig *rig = *state;
    rig->answer = PFL_OTF2_NO_FLUSH;
    assert_status(fill(rig->events), DROPPED);
    assert_status(rig->nested, INVALID);
    assert_int_equal(pfl_otf2_dropped(rig->archive), 1);
    uint64_t flushed = pfl_otf2_count(rig->events);
    rig->answer = PFL_OTF2_FLUSH;
    assert_status(pfl_otf2_enter(rig->events, NULL, MANY, 0), OK);
    rig->answer = PFL_OTF2_NO_FLUSH;
    assert_status(pfl_otf2_close(rig->archive), DROPPED);
    assert_int_equal(pfl_otf2_dropped(rig->archive), 3); // The BufferFlush event too.
    assert_int_equal(pfl_otf2_count(rig->events), flushed);
    assert_true(has_anchor(rig));
}

TEST(dropped_global_definitions_leave_no_anchor)
{
    struct rig *rig = *state;
    pfl_otf2_writer *global;
    rig->answer = PFL_OTF2_NO_FLUSH;
    rig->asked_about = PFL_OTF2_GLOBAL_DEFINITIONS;
    assert_status(pfl_otf2_open_global_definitions(rig->archive, &global), OK);
    assert_status(pfl_otf2_define_string(global, 0, "text"), OK);
    assert_status(pfl_otf2_close(rig->archive), DROPPED);
    assert_int_equal(pfl_otf2_dropped(rig->archive), 1);
    assert_false(has_anchor(rig));
}

static void assert_spoils_the_archive(struct rig *rig, pfl_otf2_status got, pfl_otf2_status status, const char *text)
{
    assert_int_equal(got, status);
    assert_int_equal(pfl_otf2_enter(rig->events, NULL, MANY, 0), status);
    assert_int_equal(pfl_otf2_close(rig->archive), status);
    assert_non_null(strstr(pfl_otf2_failure(rig->archive), text));
    assert_false(has_anchor(rig));
}

TEST(a_failure_of_pre_flush_reaches_the_caller)
{
    struct rig *rig = *state;
    rig->answer = PFL_OTF2_FLUSH_FAILED;
    assert_spoils_the_archive(rig, fill(rig->events), PFL_OTF2_CALLBACK_FAILED, "0.evt: pre_flush failed");
}

TEST(a_failure_of_post_flush_reaches_the_caller)
{
    struct rig *rig = *state;
    rig->stop = PFL_OTF2_UNDEFINED_64;
    assert_spoils_the_archive(rig, fill(rig->events), PFL_OTF2_CALLBACK_FAILED, "0.evt: post_flush failed");
}

TEST(a_failed_write_leaves_no_anchor)
{
    struct rig *rig = *state;
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){CHUNK + 100, before.rlim_max});
    pfl_otf2_status status = fill(rig->events);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_spoils_the_archive(rig, status, PFL_OTF2_WRITE_FAILED, "traces/0.evt: cannot be written: File too large");
}

TEST(the_primary_finishes_only_after_those_that_joined)
{
    struct rig *rig = *state;
    const struct pfl_otf2_options joining = {sizeof joining, .join = true};
    pfl_otf2_archive *other;
    pfl_otf2_writer *writer;
    assert_status(try_to_open(rig->folder, "another", &joining), NO_PRIMARY);
    assert_status(pfl_otf2_open(rig->folder, "traces", &joining, &other), OK);
    assert_status(pfl_otf2_open_global_definitions(other, &writer), INVALID);
    assert_status(pfl_otf2_open_events(other, 0, &writer), EXISTS);
    assert_status(pfl_otf2_open_events(other, 1, &writer), OK);
    assert_status(pfl_otf2_close(rig->archive), INCOMPLETE);
    assert_false(has_anchor(rig));
    assert_status(pfl_otf2_close(other), OK);
    pfl_otf2_free(other);
    assert_status(pfl_otf2_close(rig->archive), OK);
    assert_null(pfl_otf2_failure(rig->archive));
    assert_true(has_anchor(rig));
}

TEST(a_location_that_counts_events_must_have_them)
{
    struct rig *rig = *state;
    pfl_otf2_writer *global;
    assert_status(pfl_otf2_open_global_definitions(rig->archive, &global), OK);
    assert_status(pfl_otf2_define_location(global, 7, 0, PFL_OTF2_LOCATION_TYPE_CPU_THREAD, 100, 0), OK);
    assert_status(pfl_otf2_close(rig->archive), INCOMPLETE);
    assert_non_null(strstr(pfl_otf2_failure(rig->archive), "traces/7.evt"));
    assert_false(has_anchor(rig));
}

// Writes a record as a binding would, knowing only what the library says of it.
static pfl_otf2_status write_by_description(pfl_otf2_writer *writer, pfl_otf2_file file, unsigned id)
{
    static const struct pfl_otf2_value values[2] = {{0, PFL_OTF2_TYPE_UINT64, 1}, {1, PFL_OTF2_TYPE_UINT64, 2}};
    static const uint64_t numbers[2];
    struct pfl_otf2_argument arguments[OTF2_MOST_FIELDS];
    unsigned count = 0;
    for (struct pfl_otf2_field field; pfl_otf2_record_field(file, id, count, &field); count++) {
        const void *items = field.shape == PFL_OTF2_VALUE ? (const void *)values : numbers;
        arguments[count] = (struct pfl_otf2_argument){values[field.is_list], field.is_list ? items : field.name};
    }
    assert_status(pfl_otf2_write(writer, id, NULL, id, count + 1, arguments), INVALID);
    return pfl_otf2_write(writer, id, NULL, id, count, arguments);
}

TEST(a_binding_can_write_every_record)
{
    struct rig *rig = *state;
    pfl_otf2_writer *global;
    assert_status(pfl_otf2_open_global_definitions(rig->archive, &global), OK);
    for (unsigned id = 0; id < 300; id++) {
        assert_int_equal(write_by_description(rig->events, PFL_OTF2_EVENTS, id),
                         pfl_otf2_record_name(PFL_OTF2_EVENTS, id) ? PFL_OTF2_OK : PFL_OTF2_INVALID);
        assert_int_equal(write_by_description(global, PFL_OTF2_GLOBAL_DEFINITIONS, id),
                         pfl_otf2_record_name(PFL_OTF2_GLOBAL_DEFINITIONS, id) ? PFL_OTF2_OK : PFL_OTF2_INVALID);
    }
    assert_int_equal(pfl_otf2_count(rig->events), 83);
    assert_int_equal(pfl_otf2_count(global), 38);
    const struct pfl_otf2_argument too_wide = {.value.bits = UINT64_C(1) << 32};
    assert_status(pfl_otf2_write(rig->events, OTF2_EVENT_ENTER, NULL, 999, 1, &too_wide), INVALID);
}

struct worker {
    pthread_t thread;
    pfl_otf2_archive *archive;
    uint64_t location, count;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    pfl_otf2_writer *events;
    if (!pfl_otf2_open_events(worker->archive, worker->location, &events) && !fill(events) &&
        !pfl_otf2_close_writer(events))
        worker->count = pfl_otf2_count(events);
    return NULL;
}

TEST(threads_open_fill_and_close_their_own_writers)
{
    struct rig *rig = *state;
    pfl_otf2_archive *archive;
    rig->options.pre_flush = NULL;
    rig->options.post_flush = NULL;
    assert_status(pfl_otf2_open(rig->folder, "threads", &rig->options, &archive), OK);
    struct worker workers[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.archive = archive, .location = i};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        assert_int_equal(workers[i].count, MANY);
    }
    assert_status(pfl_otf2_close(archive), OK);
    pfl_otf2_free(archive);
}

#define WITH_RIG(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_RIG(a_refused_record_changes_nothing),
        WITH_RIG(the_inline_entries_and_exits_write_what_the_functions_do),
        WITH_RIG(local_definitions_are_checked),
        WITH_RIG(nothing_is_taken_after_closing),
        WITH_RIG(only_an_abandoned_archive_is_replaced),
        WITH_RIG(names_and_options_are_checked),
        WITH_RIG(a_refused_flush_drops_and_counts),
        WITH_RIG(dropped_global_definitions_leave_no_anchor),
        WITH_RIG(a_failure_of_pre_flush_reaches_the_caller),
        WITH_RIG(a_failure_of_post_flush_reaches_the_caller),
        WITH_RIG(a_failed_write_leaves_no_anchor),
        WITH_RIG(the_primary_finishes_only_after_those_that_joined),
        WITH_RIG(a_location_that_counts_events_must_have_them),
        WITH_RIG(a_binding_can_write_every_record),
        WITH_RIG(threads_open_fill_and_close_their_own_writers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
