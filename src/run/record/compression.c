// From the arrival of COMPRESSED2 records until 7.3, perf gives up when what it takes from a buffer at once compresses
// to more than 64 KiB. Distributions bring that record to older versions, so the trial shows whether this one has it.
#include "run/record/compression.h"

#include "base/input.h"

#define TIME_TO_ANSWER (10 * PFL_SECOND)

enum { DATA_PLACE_OFFSET = 40, RECORD_COMPRESSED2 = 83, FIXED_MAJOR = 7, FIXED_MINOR = 3 };

static pfl_error *find_compressed2(const char *path, bool *found)
{
    SCOPED_INPUT(input);
    uint64_t data[2]; // Its offset and size.
    struct {
        uint32_t type;
        uint16_t misc, size;
    } record = {.size = 1};
    TRY(pfl_input_open(path, &input));
    TRY(pfl_input_read(&input, DATA_PLACE_OFFSET, data, sizeof data, "the header"));
    for (uint64_t at = 0; at < data[1] && record.size && !*found; at += record.size) {
        TRY(pfl_input_read(&input, data[0] + at, &record, sizeof record, "a record"));
        *found = record.type == RECORD_COMPRESSED2;
    }
    return NULL;
}

pfl_error *record_is_compression_faulty(struct pfl_recording *recording, const char *trial, bool *out)
{
    *out = false;
    pfl_error_free(find_compressed2(trial, out));
    if (!*out)
        return NULL;
    SCOPED_PROCESS(perf);
    TRY(pfl_process_start((const char *[]){"perf", "version", NULL}, PFL_CAPTURED, &perf));
    for (int64_t deadline = pfl_now() + TIME_TO_ANSWER; !pfl_process_wait(&perf, RECORD_TICK) && pfl_now() < deadline;)
        TRY(record_check(recording, PFL_FINISH));
    const char *said = pfl_buffer_cstr(&perf.output);
    char *dot;
    long major = strtol(said + strcspn(said, "0123456789"), &dot, 10);
    long minor = *dot == '.' ? strtol(dot + 1, NULL, 10) : 0;
    *out = major < FIXED_MAJOR || (major == FIXED_MAJOR && minor < FIXED_MINOR);
    return NULL;
}
