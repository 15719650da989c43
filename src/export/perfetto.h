// Perfetto's trace: a list of protobuf packets. Each source is a *sequence* of its own, with its own interned names.
#pragma once

#include "export/protobuf.h"
#include "export/sampled.h"

// The numbers of fields, for the messages that both files write.
enum { TRACE_PACKET = 1 };
enum { PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_INTERNED = 12, PACKET_FLAGS = 13 };
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { INTERNED_ID = 1, INTERNED_TEXT = 2 };
enum {
    EVENT_CATEGORY = 3,
    EVENT_NOTE,
    EVENT_TYPE = 9,
    EVENT_NAME,
    EVENT_TRACK,
    EVENT_VALUE = 44,
    EVENT_FLOW = 47,
    EVENT_FLOW_END
};
enum { NOTE_NUMBER = 4, NOTE_NAME = 10 };

struct perfetto {
    struct pfl_exporting *exporting;
    struct pfl_buffer *out;
    int64_t shift;
    uint32_t sequences;   /**< The last that was begun. */
    uint64_t tracks;      /**< The last uuid that was given. */
    uint32_t made_up_ids; /**< Those of further events count down from the largest. */
};

/** Starts a packet of the last sequence, to be ended with protobuf_end(). `time` may be PFL_NULL_I64. */
static inline size_t perfetto_packet(const struct perfetto *perfetto, int64_t time, unsigned flags)
{
    size_t start = protobuf_begin(perfetto->out, TRACE_PACKET);
    if (time != PFL_NULL_I64)
        protobuf_number(perfetto->out, PACKET_TIME, (uint64_t)MAX(time + perfetto->shift, 0));
    protobuf_number(perfetto->out, PACKET_SEQUENCE, perfetto->sequences);
    protobuf_number(perfetto->out, PACKET_FLAGS, flags);
    return start;
}

/** Appends a string of `field` of the interned data. */
static inline void perfetto_intern(struct pfl_buffer *out, unsigned field, uint64_t id, struct pfl_str text)
{
    size_t entry = protobuf_begin(out, field);
    protobuf_number(out, INTERNED_ID, id);
    protobuf_text(out, INTERNED_TEXT, text);
    protobuf_end(out, entry);
}

/** Samples belong to threads, so a track without ids gets some that Linux never gives. */
static inline uint64_t perfetto_thread_id(const struct pfl_source *source, int64_t id, uint32_t track)
{
    enum { FIRST_MADE_UP = 1 << 23, PER_SOURCE = 1 << 20 };
    return id >= 0 && id <= INT32_MAX ? (uint64_t)id
                                      : (FIRST_MADE_UP + (uint64_t)source->number * PER_SOURCE + track) & INT32_MAX;
}

#define PERFETTO_WHOLE_PROCESS UINT64_MAX

/** Names a thread, or with that for its tid, a process. It takes the next uuid. */
void perfetto_describe(struct perfetto *perfetto, uint32_t pid, uint64_t tid, struct pfl_str name);

/** Writes each event's samples as a sequence of its own. */
MUST_USE pfl_error *perfetto_put_samples(struct perfetto *perfetto, const struct pfl_sampled *sampled);
