// Options, errors and callbacks of the public API.
#include "recording.h"

TEST(options_of_an_older_header_get_defaults)
{
    struct pfl_open_options options = {.size = offsetof(struct pfl_open_options, track), .track = "not read"};
    pfl_trace *trace;
    assert_ok(pfl_open((const char *[]){*state, NULL}, &options, &trace));
    assert_int_equal(sum_of(trace, "samples", "period"), PERIOD_SUM);
    pfl_close(trace);
}

TEST(options_of_a_newer_header_work_while_unset)
{
    struct {
        struct pfl_open_options known;
        uint64_t added;
    } options = {{.size = sizeof options, .to_ns = 3}, 1};
    const char *inputs[] = {*state, NULL};
    pfl_trace *trace = NULL;
    assert_fails(pfl_open(inputs, &options.known, &trace), PFL_USAGE);
    options.added = 0;
    assert_ok(pfl_open(inputs, &options.known, &trace));
    assert_int_equal(sum_of(trace, "samples", "period"), 1 + 2 + 3);
    pfl_close(trace);
}

TEST(wrong_arguments_leave_outputs_untouched)
{
    const char *inputs[] = {*state, NULL};
    pfl_trace *trace = NULL;
    assert_fails(pfl_open(NULL, NULL, &trace), PFL_USAGE);
    assert_fails(pfl_open(inputs + 1, NULL, &trace), PFL_USAGE);
    assert_fails(pfl_open(inputs, &(struct pfl_open_options){0}, &trace), PFL_USAGE);
    assert_null(trace);
    pfl_close(NULL);
    pfl_error_free(NULL);

    trace = open_one(*state, (struct pfl_open_options){0});
    struct ArrowArrayStream stream = {0};
    assert_fails(pfl_scan(trace, "no_such_table", NULL, &stream), PFL_USAGE);
    assert_fails(scan_column(trace, "samples", "no_such_column", &stream), PFL_USAGE);
    assert_null(stream.release);
    pfl_close(trace);
}

TEST(options_need_not_outlive_the_call)
{
    char *path = strdup(*state), *track = strdup("11");
    pfl_trace *trace = open_one(path, (struct pfl_open_options){.track = track, .to_ns = 4});
    *path = *track = '?';
    free(path);
    free(track);
    assert_int_equal(sum_of(trace, "samples", "period"), 2 + 4);
    pfl_close(trace);
}

TEST(a_path_is_raw_and_a_message_printable)
{
    const char *path = "missing\033\xff";
    pfl_trace *trace;
    pfl_error *error = pfl_open((const char *[]){path, NULL}, NULL, &trace);
    assert_non_null(error);
    assert_int_equal(pfl_error_code(error), PFL_NOT_FOUND);
    assert_string_equal(pfl_error_path(error), path);
    assert_int_equal(pfl_error_offset(error), -1);
    assert_non_null(strstr(pfl_error_message(error), "missing\\x1B\\xFF: "));
    assert_non_null(pfl_error_hint(error));
    pfl_error_free(error);
}

TEST(damage_shows_in_the_stream_with_path_and_offset)
{
    assert_int_equal(truncate(*state, SAMPLE_OFFSET(3) + 12), 0);
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){0});
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    assert_ok(pfl_scan(trace, "samples", NULL, &stream));
    assert_null(pfl_stream_error(&stream));
    assert_int_not_equal(stream.get_next(&stream, &array), 0);
    const pfl_error *error = pfl_stream_error(&stream);
    assert_int_equal(pfl_error_code(error), PFL_TRUNCATED);
    assert_string_equal(pfl_error_path(error), *state);
    assert_in_range(pfl_error_offset(error), SAMPLE_OFFSET(0), SAMPLE_OFFSET(3) + 12);
    assert_non_null(strstr(stream.get_last_error(&stream), *state));
    assert_int_equal(sum_of_stream(&stream), -PFL_TRUNCATED);
    pfl_close(trace);
}

struct heard {
    unsigned warnings, failures, steps, strange_steps;
    bool cancels;
};

static void hear_warning(void *user, bool failed, const char *message, const char *hint)
{
    struct heard *heard = user;
    heard->warnings += !failed;
    heard->failures += failed;
}

static bool hear_progress(void *user, const char *activity, const char *path, double fraction)
{
    struct heard *heard = user;
    heard->steps++;
    heard->strange_steps += !*activity || !strstr(path, "perfloom-test") || !(fraction <= 1);
    return !heard->cancels;
}

TEST(salvage_gives_the_rest_and_warns)
{
    assert_int_equal(truncate(*state, SAMPLE_OFFSET(3) + 12), 0);
    struct heard heard = {0};
    pfl_trace *trace =
        open_one(*state, (struct pfl_open_options){.salvage = true, .warn = hear_warning, .user = &heard});
    assert_int_equal(sum_of(trace, "samples", "period"), 1 + 2 + 3);
    assert_true(heard.warnings >= 1);
    assert_int_equal(heard.failures, 0);
    pfl_close(trace);
}

TEST(progress_is_told_and_may_cancel)
{
    struct heard heard = {0};
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){.progress = hear_progress, .user = &heard});
    heard.cancels = true;
    assert_int_equal(sum_of(trace, "profile", "self"), -PFL_CANCELLED);
    heard = (struct heard){0};
    assert_int_equal(sum_of(trace, "profile", "self"), PERIOD_SUM);
    assert_true(heard.steps > 0);
    assert_int_equal(heard.strange_steps, 0);
    pfl_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        recording_test(options_of_an_older_header_get_defaults),
        recording_test(options_of_a_newer_header_work_while_unset),
        recording_test(wrong_arguments_leave_outputs_untouched),
        recording_test(options_need_not_outlive_the_call),
        recording_test(a_path_is_raw_and_a_message_printable),
        recording_test(damage_shows_in_the_stream_with_path_and_offset),
        recording_test(salvage_gives_the_rest_and_warns),
        recording_test(progress_is_told_and_may_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
