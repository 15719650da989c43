// A small perf.data in a temporary file, and ways to read it through the public API.
#pragma once

#include <linux/perf_event.h>
#include <unistd.h>

#include "unit.h"

/** Sample i is taken at FIRST_TIME + i and has period i + 1. They fill several batches. */
enum { SAMPLES = 10000, FIRST_TIME = 1000000, PERIOD_SUM = SAMPLES * (SAMPLES + 1) / 2 };

struct sample {
    struct perf_event_header header;
    uint64_t ip;
    uint32_t pid, tid;
    uint64_t time, period;
};

struct recording {
    char magic[8];
    uint64_t header_size, attr_size, attrs[2], data[2], event_types[2], features[4];
    struct perf_event_attr attr;
    uint64_t ids[2];
    struct sample samples[SAMPLES];
};

#define SAMPLE_OFFSET(index) (offsetof(struct recording, samples) + (index) * sizeof(struct sample))

/** A cmocka set-up. The state is the file's path. */
static inline int write_recording(void **state)
{
    static struct recording file;
    uint64_t attr_size = sizeof file.attr + sizeof file.ids;
    file = (struct recording){
        .header_size = offsetof(struct recording, attr),
        .attr_size = attr_size,
        .attrs = {offsetof(struct recording, attr), attr_size},
        .data = {SAMPLE_OFFSET(0), sizeof file.samples},
        .attr = {.type = PERF_TYPE_SOFTWARE,
                 .size = sizeof file.attr,
                 .config = PERF_COUNT_SW_CPU_CLOCK,
                 .sample_period = 1,
                 .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD},
    };
    memcpy(file.magic, "PERFILE2", sizeof file.magic);
    struct perf_event_header header = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(struct sample)};
    for (uint32_t i = 0; i < SAMPLES; i++)
        file.samples[i] = (struct sample){header, 0x1000 + i % 7, 10, 10 + i % 2, FIRST_TIME + i, i + 1};

    char *path;
    const char *folder = getenv("TMPDIR");
    if (asprintf(&path, "%s/perfloom-test-XXXXXX", folder ? folder : P_tmpdir) < 0)
        return -1;
    *state = path;
    int fd = mkstemp(path);
    return fd < 0 || write(fd, &file, sizeof file) != (ssize_t)sizeof file || close(fd) != 0 ? -1 : 0;
}

static inline int remove_recording(void **state)
{
    int status = unlink(*state);
    free(*state);
    return status;
}

#define recording_test(name) cmocka_unit_test_setup_teardown(name, write_recording, remove_recording)

static inline pfl_trace *open_one(const char *path, struct pfl_open_options options)
{
    pfl_trace *trace = NULL;
    options.size = sizeof options;
    assert_ok(pfl_open((const char *[]){path, NULL}, &options, &trace));
    return trace;
}

static inline pfl_error *scan_column(pfl_trace *trace, const char *table, const char *column,
                                     struct ArrowArrayStream *out)
{
    return pfl_scan(trace, table,
                    &(struct pfl_scan_options){sizeof(struct pfl_scan_options), (const char *[]){column, NULL}}, out);
}

static inline int64_t sum_of_array(const struct ArrowArray *array)
{
    const struct ArrowArray *column = array->children[0];
    int64_t sum = 0;
    for (int64_t row = 0; row < array->length; row++)
        sum += ((const int64_t *)column->buffers[1])[column->offset + row];
    return sum;
}

/** Adds up the first column. If the stream fails, gives its error's code, negated. Releases the stream. */
static inline int64_t sum_of_stream(struct ArrowArrayStream *stream)
{
    int64_t sum = 0;
    int status;
    for (struct ArrowArray array; (status = stream->get_next(stream, &array)) == 0 && array.release;) {
        sum += sum_of_array(&array);
        array.release(&array);
    }
    sum = status ? -(int64_t)pfl_error_code(pfl_stream_error(stream)) : sum;
    stream->release(stream);
    return sum;
}

/** The same for one column of a table. Asserts nothing, so any thread may call it. */
static inline int64_t sum_of(pfl_trace *trace, const char *table, const char *column)
{
    struct ArrowArrayStream stream;
    pfl_error *error = scan_column(trace, table, column, &stream);
    int64_t sum = error ? -(int64_t)pfl_error_code(error) : sum_of_stream(&stream);
    pfl_error_free(error);
    return sum;
}
