// Walks through a JSON file of any size, and holds only a window of it. The first failure sticks: after it every loop
// ends and every value is absent, so a reader checks once, with pfl_json_stream_check().
#pragma once

#include "base/dict.h"
#include "base/input.h"
#include "base/job.h"
#include "import/json.h"

enum { PFL_JSON_LONGEST_KEY = 31 };

/** Start with {input that is UTF-8, job, offset of a value}. Several may read one input. */
struct pfl_json_stream {
    const struct pfl_input *input;
    const struct pfl_job *job;
    uint64_t offset;                    /**< Of the next byte. */
    uint64_t place;                     /**< Of the value that was last come to. */
    char key[PFL_JSON_LONGEST_KEY + 1]; /**< Of that value, as it is written; "" if it is longer. */
    struct pfl_buffer window, text;
    uint64_t window_offset;
    pfl_error *failure;
};

#define SCOPED_JSON_STREAM SCOPED(pfl_json_stream_free) struct pfl_json_stream

void pfl_json_stream_free(struct pfl_json_stream *stream);

/** Hands the failure over, if there was one. */
MUST_USE pfl_error *pfl_json_stream_check(struct pfl_json_stream *stream);

/** Blames the file at `place`, unless something has failed before. */
void pfl_json_stream_fail(struct pfl_json_stream *stream, uint64_t place, const char *format, ...) PRINTF(3);

/** An object or an array that is being walked. Start with {its opening bracket}. */
struct pfl_json_level {
    char bracket;
    bool begun, ended;
};

/** Comes to the next item or member, whose value must then be walked, taken or skipped. False at the end. */
bool pfl_json_stream_next(struct pfl_json_stream *stream, struct pfl_json_level *level);

static inline bool pfl_json_stream_is_at(const struct pfl_json_stream *stream, const char *key)
{
    return strcmp(stream->key, key) == 0;
}

/** A value of up to 64 MiB, valid until the stream is next used. */
struct pfl_str pfl_json_stream_take(struct pfl_json_stream *stream);
void pfl_json_stream_skip(struct pfl_json_stream *stream);
/** Fails unless only blanks follow. */
void pfl_json_stream_end(struct pfl_json_stream *stream);

// These fail if the value is anything else. `what` names it in the message.

/** A number of less than 2^63 either way. */
long double pfl_json_stream_number(struct pfl_json_stream *stream, const char *what);
int64_t pfl_json_stream_integer(struct pfl_json_stream *stream, const char *what);
/** A string; 0 for null. */
pfl_name pfl_json_stream_name(struct pfl_json_stream *stream, struct pfl_dict *names, const char *what);
/** A line or column, or -1 for null, for a negative number and for any other value. It does not fail for those. */
int32_t pfl_json_stream_position(struct pfl_json_stream *stream);
