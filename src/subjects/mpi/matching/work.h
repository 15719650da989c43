// Keeps each track's work log, and reads back any period of it. Its times are as recorded.
#pragma once

#include "import/work_log.h"
#include "subjects/mpi/matching/records.h"

enum { PFL_WORK_WORDS = 14, PFL_SHORT_PIECE_BITS = 16 };

/** A piece too long for 32 bits has this as its duration. It is the last of its record, and lasts until the next. */
#define PFL_LONG_PIECE UINT32_MAX
#define PFL_WIDE_PIECE (UINT32_C(1) << 31)

/**
 * Most pieces of a large trace are short, and take one word: the path plus one, above the duration. Any other takes
 * two: PFL_WIDE_PIECE with the path plus one, and then the duration. Unused words are 0.
 */
struct pfl_work_record {
    int64_t start;
    uint32_t words[PFL_WORK_WORDS];
};

struct pfl_timelines {
    struct pfl_record_store *store;
    struct pfl_records *of; /**< By track. */
    int64_t *ends;          /**< Likewise. */
};

/** One thread's place in the logs. */
struct pfl_work_reader {
    const struct pfl_timelines *timelines;
    uint32_t *near; /**< By track, where the last search ended. The next is likely to end close by. */
};

MUST_USE pfl_error *pfl_timeline_extend(struct pfl_timelines *timelines, uint32_t track, int64_t start,
                                        const struct pfl_work *pieces, size_t count);

/** The last record that starts no later than `time`, or the first. The track must have one. */
uint32_t pfl_timeline_find(struct pfl_work_reader reader, uint32_t track, int64_t time);

/** When a record starts. After the last, it is the end of the log. */
static inline int64_t pfl_timeline_start(const struct pfl_timelines *timelines, uint32_t track, size_t index)
{
    struct pfl_records *records = &timelines->of[track];
    return index < records->count ? *(const int64_t *)pfl_record_at(timelines->store, records,
                                                                    sizeof(struct pfl_work_record), (uint32_t)index)
                                  : timelines->ends[track];
}

/** Whether it is full of short pieces. */
static ALWAYS_INLINE bool pfl_is_plain_work(const struct pfl_work_record *record)
{
    uint64_t all = 0;
#pragma GCC unroll 7
    for (unsigned i = 0; i < PFL_WORK_WORDS; i += 2) {
        uint64_t two;
        memcpy(&two, &record->words[i], sizeof two);
        all |= two;
    }
    return !(all & ((uint64_t)PFL_WIDE_PIECE << 32 | PFL_WIDE_PIECE)) && record->words[PFL_WORK_WORDS - 1];
}

struct pfl_work_visitor {
    /** Gets the path plus one, or 0 outside all regions. */
    void (*piece)(void *context, uint32_t number, int64_t duration);
    /** If set, this comes before each record's pieces. */
    void (*record)(void *context);
    void *context;
};

static ALWAYS_INLINE void pfl_visit_cut_record(const struct pfl_work_record *record, int64_t record_end,
                                               struct pfl_period period, struct pfl_work_visitor visitor)
{
    const uint32_t *word = record->words, *last = word + PFL_WORK_WORDS - 1;
    for (int64_t time = record->start; word <= last && *word && time < period.to; word++) {
        uint32_t number = *word >> PFL_SHORT_PIECE_BITS;
        int64_t end = time + (uint16_t)*word;
        if (unlikely(*word & PFL_WIDE_PIECE)) {
            number = *word++ - PFL_WIDE_PIECE;
            end = *word == PFL_LONG_PIECE ? record_end : time + *word;
        }
        if (end > period.from)
            visitor.piece(visitor.context, number, MIN(end, period.to) - MAX(time, period.from));
        time = end;
    }
}

/** Visits the pieces in a period, each cut to it. */
static ALWAYS_INLINE void pfl_timeline_visit(struct pfl_work_reader reader, uint32_t track, struct pfl_period period,
                                             struct pfl_work_visitor visitor)
{
    const struct pfl_timelines *timelines = reader.timelines;
    struct pfl_records *records = &timelines->of[track];
    if (!records->count || period.from >= period.to)
        return;
    for (uint32_t index = pfl_timeline_find(reader, track, period.from); index < records->count;) {
        struct pfl_record_span span = pfl_record_span(timelines->store, records, sizeof(struct pfl_work_record), index);
        const struct pfl_work_record *record = (const struct pfl_work_record *)span.at + (index - span.first),
                                     *last = record + (span.end - index - 1);
        for (index = span.end; record <= last; record++) {
            int64_t end = likely(record < last) ? record[1].start : pfl_timeline_start(timelines, track, index);
            if (visitor.record)
                visitor.record(visitor.context);
            if (likely(record->start >= period.from && end < period.to && pfl_is_plain_work(record))) {
#pragma GCC unroll 14
                for (unsigned i = 0; i < PFL_WORK_WORDS; i++)
                    visitor.piece(visitor.context, record->words[i] >> PFL_SHORT_PIECE_BITS,
                                  (uint16_t)record->words[i]);
                continue;
            }
            pfl_visit_cut_record(record, end, period, visitor);
            if (end >= period.to)
                return;
        }
    }
}
