// Turns the fields of an event into a small record. Threads do this side by side, each with a decoder of its own.
#pragma once

#include "base/vec.h"
#include "formats/chrome/fields.h"
#include "table/schemas/chrome.h"

enum { CHROME_LONGEST_EVENT = (1 << 26) - 1 };
#define CHROME_LARGEST_FILE (UINT64_C(1) << 38)

/** Where an event's `args` lie in the file. They are read again only for a scan that wants them. */
struct chrome_args {
    uint64_t offset : 38, size : 26;
};

enum chrome_kind {
    CHROME_SPAN,        /**< With its `end`, or one of the marks below. */
    CHROME_DEVICE_NOTE, /**< A span on a GPU's stream that is no work. */
    CHROME_API_CALL,    /**< A span. This and the next two have an entry in `gpu` too. */
    CHROME_KERNEL,
    CHROME_MEMORY,
    CHROME_ASYNC_BEGIN, /**< These two and the flows have an `id`. */
    CHROME_ASYNC_END,
    CHROME_FLOW_START,
    CHROME_FLOW_STEP,
    CHROME_FLOW_END,
    CHROME_FLOW_END_AT_NEXT, /**< It leads to the next slice, and not to the one around it. */
    CHROME_INSTANT,
    CHROME_COUNTER, /**< With its `value`. */
    CHROME_THREAD_NAME,
    CHROME_PROCESS_NAME,
    CHROME_PROCESS_LABEL,
};

// In place of a span's end: it is a `B` event, an `E` event, or an `X` event that never ended.
#define CHROME_BEGINS INT64_MAX
#define CHROME_ENDS INT64_MIN
#define CHROME_UNFINISHED (INT64_MAX - 1)

struct chrome_event {
    int64_t time;
    union {
        int64_t end;
        uint64_t id;
        double value;
    };
    pfl_name name, category;
    struct chrome_args args;
    pfl_name pid, tid; /**< As text, since they may be any. */
    enum chrome_kind kind;
};

struct chrome_gpu_args {
    int64_t correlation, device; /**< May be PFL_NULL_I64. */
    pfl_name group, collective;
};

struct chrome_records {
    VEC(struct chrome_event) events;
    VEC(struct chrome_gpu_args) gpu;
    int64_t skipped, negative;
    char first_skipped; /**< Its phase, or NUL if it has none. */
};

/** Spares most events the dictionary's lock. */
struct chrome_known_name {
    uint64_t words[2];
    uint32_t size;
    pfl_name name;
    enum pfl_torch_role role;
};

enum { CHROME_KNOWN_NAME_BITS = 11 };

struct chrome_decoder {
    struct pfl_dict *names;
    struct chrome_records records;
    struct pfl_buffer text, other_text;
    struct chrome_known_name known[1 << CHROME_KNOWN_NAME_BITS];
};

void chrome_decoder_free(struct chrome_decoder *decoder);

static inline void chrome_records_clear(struct chrome_records *records)
{
    records->events.count = records->gpu.count = 0;
    records->skipped = records->negative = 0;
}

/**
 * Adds the records of an event whose `args` start at that offset of the file. If the event is bad, it adds none and
 * sets `*fault` to a static text that says why.
 */
MUST_USE pfl_error *chrome_decode(struct chrome_decoder *decoder, const struct chrome_fields *fields,
                                  uint64_t args_offset, const char **fault);
