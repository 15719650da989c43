// Sinks of the public API.
#include <errno.h>

#include "recording.h"

static int collect(void *user, const void *bytes, size_t count)
{
    pfl_put(user, bytes, count);
    return 0;
}

static int refuse(void *user, const void *bytes, size_t count)
{
    ++*(unsigned *)user;
    return ENOSPC;
}

TEST(a_stream_is_rendered_and_released)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){.to_ns = 2});
    SCOPED_BUFFER(text);
    struct pfl_sink sink = {sizeof sink, collect, &text, .format = PFL_CSV};
    struct ArrowArrayStream stream;
    assert_ok(scan_column(trace, "samples", "time", &stream));
    assert_ok(pfl_write(&stream, &sink));
    assert_string_equal(pfl_buffer_cstr(&text), "time\n1000000\n1000001\n");
    assert_null(stream.release);
    pfl_close(trace);
}

TEST(a_failing_sink_is_named_and_not_called_again)
{
    pfl_trace *trace = open_one(*state, (struct pfl_open_options){0});
    for (enum pfl_format format = PFL_TEXT; format <= PFL_MARKDOWN; format++) {
        unsigned calls = 0;
        struct pfl_sink sink = {sizeof sink, refuse, &calls, "the sink", format};
        struct ArrowArrayStream stream;
        assert_ok(pfl_scan(trace, "samples", NULL, &stream));
        pfl_error *error = pfl_write(&stream, &sink);
        assert_non_null(error);
        assert_string_equal(pfl_error_path(error), "the sink");
        assert_fails(error, PFL_WRITE_FAILED);
        assert_null(stream.release);
        assert_fails(pfl_report(trace, NULL, &sink), PFL_WRITE_FAILED);
        assert_fails(pfl_info(trace, &sink), PFL_WRITE_FAILED);
        assert_int_equal(calls, 3);
    }
    pfl_close(trace);
}

TEST(an_incomplete_sink_still_releases_the_stream)
{
    const struct pfl_sink sinks[] = {{sizeof *sinks}, {0, collect}, {sizeof *sinks, collect, .format = 99}};
    for (size_t i = 0; i < COUNT_OF(sinks); i++) {
        struct ArrowArrayStream stream;
        assert_ok(pfl_tables(&stream));
        assert_fails(pfl_write(&stream, &sinks[i]), PFL_USAGE);
        assert_null(stream.release);
    }
}

TEST(a_report_that_leaves_out_a_source_is_partial)
{
    pfl_trace *trace;
    assert_ok(pfl_open((const char *[]){"no such file", *state, NULL}, NULL, &trace));
    SCOPED_BUFFER(text);
    struct pfl_sink sink = {sizeof sink, collect, &text};
    assert_fails(pfl_report(trace, NULL, &sink), PFL_PARTIAL);
    assert_non_null(strstr(pfl_buffer_cstr(&text), "10,000 samples"));
    pfl_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        recording_test(a_stream_is_rendered_and_released),
        recording_test(a_failing_sink_is_named_and_not_called_again),
        recording_test(an_incomplete_sink_still_releases_the_stream),
        recording_test(a_report_that_leaves_out_a_source_is_partial),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
