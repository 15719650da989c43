// Lifetimes, cancelling and threads in the public API.
#include <pthread.h>

#include "recording.h"

TEST(a_stream_outlives_its_trace)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){0});
    struct ArrowArrayStream read, computed;
    assert_ok(scan_column(trace, "samples", "period", &read));
    assert_ok(scan_column(trace, "profile", "self", &computed));
    pfl_close(trace);
    assert_int_equal(sum_of_stream(&read), PERIOD_SUM);
    assert_int_equal(sum_of_stream(&computed), PERIOD_SUM);
    assert_null(read.release);
}

TEST(arrays_and_schemas_outlive_their_stream)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){0});
    struct pfl_scan_options options = {sizeof options, (const char *[]){"period", "event", NULL}};
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray arrays[32];
    size_t count = 0;
    assert_ok(pfl_scan(trace, "samples", &options, &stream));
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    while (stream.get_next(&stream, &arrays[count]) == 0 && arrays[count].release)
        assert_true(++count < COUNT_OF(arrays));
    stream.release(&stream);
    pfl_close(trace);

    assert_string_equal(schema.children[0]->name, "period");
    assert_string_equal(schema.children[1]->format, "u");
    schema.release(&schema);
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += sum_of_array(&arrays[i]);
        // Arrow lets a consumer move a child out, and release its parent.
        struct ArrowArray events = *arrays[i].children[1];
        arrays[i].children[1]->release = NULL;
        arrays[i].release(&arrays[i]);
        assert_null(arrays[i].release);
        assert_memory_equal(events.buffers[2], "cpu-clock", strlen("cpu-clock"));
        events.release(&events);
    }
    assert_int_equal(sum, PERIOD_SUM);
}

TEST(a_limit_is_exact)
{
    static const uint64_t limits[] = {0, 1, 2048, 4096, 4097, SAMPLES, SAMPLES + 1};
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){0});
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct pfl_scan_options options = {sizeof options, (const char *[]){"period", NULL}, true, limits[i]};
        struct ArrowArrayStream stream;
        assert_ok(pfl_scan(trace, "samples", &options, &stream));
        uint64_t rows = MIN(limits[i], SAMPLES);
        assert_int_equal(sum_of_stream(&stream), rows * (rows + 1) / 2);
    }
    pfl_close(trace);
}

TEST(cancel_stops_only_the_scans_begun_so_far)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){0});
    struct ArrowArrayStream read, computed;
    assert_ok(scan_column(trace, "samples", "period", &read));
    assert_ok(scan_column(trace, "profile", "self", &computed));
    pfl_cancel(trace);
    assert_int_equal(sum_of(trace, "samples", "period"), PERIOD_SUM);
    assert_int_equal(sum_of_stream(&read), -PFL_CANCELLED);
    assert_int_equal(sum_of_stream(&computed), -PFL_CANCELLED);
    pfl_close(trace);
}

static void check_cancel_after_one_array(const char *path, const char *table, const char *column)
{
    pfl_trace *trace;
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    assert_ok(pfl_open((const char *[]){path, path, NULL}, NULL, &trace));
    assert_ok(scan_column(trace, table, column, &stream));
    assert_int_equal(stream.get_next(&stream, &array), 0);
    array.release(&array);
    pfl_cancel(trace);
    pfl_close(trace);
    assert_int_equal(sum_of_stream(&stream), -PFL_CANCELLED);
}

TEST(cancel_stops_a_scan_under_way)
{
    check_cancel_after_one_array(*state, "samples", "period");
}

TEST(cancel_stops_a_computed_table_under_way)
{
    check_cancel_after_one_array(*state, "profile", "self");
}

static bool go_on_unless_told(void *told, const char *activity, const char *path, double fraction)
{
    return !*(bool *)told;
}

TEST(the_progress_callback_cancels_only_its_own_call)
{
    bool told = false;
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){.progress = go_on_unless_told, .user = &told});
    struct ArrowArrayStream read, computed;
    assert_ok(scan_column(trace, "samples", "period", &read));
    assert_ok(scan_column(trace, "profile", "self", &computed));
    told = true;
    assert_int_equal(sum_of(trace, "samples", "period"), -PFL_CANCELLED);
    assert_int_equal(sum_of(trace, "profile", "self"), -PFL_CANCELLED);
    told = false;
    assert_int_equal(sum_of_stream(&read), PERIOD_SUM);
    assert_int_equal(sum_of_stream(&computed), PERIOD_SUM);
    pfl_close(trace);
}

static void *scan_repeatedly(void *trace)
{
    for (int round = 0; round < 3; round++)
        if (sum_of(trace, "profile", "self") != PERIOD_SUM || sum_of(trace, "samples", "weight") != PERIOD_SUM)
            return NULL;
    return trace;
}

TEST(several_threads_scan_one_trace)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){.threads = 3});
    pthread_t threads[4];
    void *results[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, scan_repeatedly, trace), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], &results[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_ptr_equal(results[i], trace);
    pfl_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        recording_test(a_stream_outlives_its_trace),
        recording_test(arrays_and_schemas_outlive_their_stream),
        recording_test(a_limit_is_exact),
        recording_test(cancel_stops_only_the_scans_begun_so_far),
        recording_test(cancel_stops_a_scan_under_way),
        recording_test(cancel_stops_a_computed_table_under_way),
        recording_test(the_progress_callback_cancels_only_its_own_call),
        recording_test(several_threads_scan_one_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
