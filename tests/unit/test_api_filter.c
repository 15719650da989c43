// Filtered handles, and the cache of what was decoded.
#include "recording.h"

static pfl_trace *filtered(pfl_trace *trace, struct pfl_filter_options options)
{
    pfl_trace *narrower = NULL;
    options.size = sizeof options;
    assert_ok(pfl_trace_filter(trace, &options, &narrower));
    return narrower;
}

TEST(a_handle_outlives_its_parent)
{
    pfl_trace *whole = open_one(*state, (struct pfl_open_options){0});
    pfl_trace *window = filtered(whole, (struct pfl_filter_options){.to_ns = 4});
    pfl_trace *thread = filtered(window, (struct pfl_filter_options){.track = "11"});
    pfl_close(whole);
    assert_int_equal(sum_of(window, "profile", "self"), 1 + 2 + 3 + 4);
    pfl_close(window);
    assert_int_equal(sum_of(thread, "samples", "period"), 2 + 4);
    pfl_close(thread);
}

TEST(handles_are_cancelled_apart)
{
    pfl_trace *whole = open_one(*state, (struct pfl_open_options){0}), *same;
    assert_ok(pfl_trace_filter(whole, NULL, &same));
    struct ArrowArrayStream of_whole, of_same;
    assert_ok(scan_column(whole, "profile", "self", &of_whole));
    assert_ok(scan_column(same, "profile", "self", &of_same));
    pfl_cancel(whole);
    assert_int_equal(sum_of_stream(&of_whole), -PFL_CANCELLED);
    assert_int_equal(sum_of_stream(&of_same), PERIOD_SUM);
    pfl_close(same);
    pfl_close(whole);
}

static bool count_call(void *calls, const char *activity, const char *path, double fraction)
{
    ++*(int *)calls;
    return true;
}

TEST(callbacks_get_the_user_of_their_handle)
{
    int first = 0, second = 0;
    pfl_trace *whole = open_one(*state, (struct pfl_open_options){.progress = count_call, .user = &first});
    pfl_trace *own = filtered(whole, (struct pfl_filter_options){.user = &second});
    pfl_trace *inheriting = filtered(whole, (struct pfl_filter_options){0});
    first = 0;
    assert_int_equal(sum_of(own, "samples", "period"), PERIOD_SUM);
    assert_true(second > 0 && first == 0);
    assert_int_equal(sum_of(inheriting, "samples", "period"), PERIOD_SUM);
    assert_true(first > 0);
    pfl_close(whole);
    pfl_close(own);
    pfl_close(inheriting);
}

// Once the file is emptied, only a cache can answer.
static int64_t second_scan(void **state, int64_t cache_bytes)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){.cache_bytes = cache_bytes});
    assert_int_equal(sum_of(trace, "profile", "self"), PERIOD_SUM);
    assert_int_equal(sum_of(trace, "profile", "self"), PERIOD_SUM);
    assert_int_equal(truncate(*state, 0), 0);
    int64_t sum = sum_of(trace, "profile", "self");
    pfl_close(trace);
    assert_int_equal(remove_recording(state), 0);
    assert_int_equal(write_recording(state), 0);
    return sum;
}

TEST(scans_decode_again_past_the_budget)
{
    assert_int_equal(second_scan(state, 0), PERIOD_SUM);
    assert_int_equal(second_scan(state, SAMPLES * 50), PERIOD_SUM);
    assert_int_equal(second_scan(state, SAMPLES * 10), -PFL_TRUNCATED);
    assert_int_equal(second_scan(state, -1), -PFL_TRUNCATED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        recording_test(a_handle_outlives_its_parent),
        recording_test(handles_are_cancelled_apart),
        recording_test(callbacks_get_the_user_of_their_handle),
        recording_test(scans_decode_again_past_the_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
