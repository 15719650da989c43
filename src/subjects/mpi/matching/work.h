// Keeps each track's work log, and reads back any period of it. Its times are as recorded.
#pragma once

#include "import/work_log.h"
#include "subjects/mpi/matching/records.h"

enum { PFL_WORK_WORDS = 10, PFL_SHORT_PIECE_BITS = 16 };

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

struct pfl_track_work {
    struct pfl_records records;
    int64_t end;
};

struct pfl_timelines {
    struct pfl_record_store *store;
    struct pfl_track_work *of; /**< By track. */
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

/** Whether it is full of short pieces, which all lie within the period. */
static ALWAYS_INLINE bool pfl_is_plain_work(const struct pfl_work_record *record, struct pfl_period period)
{
    uint32_t all = 0, length = 0;
#pragma GCC unroll 10
    for (unsigned i = 0; i < PFL_WORK_WORDS; i++) {
        all |= record->words[i];
        length += (uint16_t)record->words[i];
    }
    return !(all & PFL_WIDE_PIECE) && record->words[PFL_WORK_WORDS - 1] && record->start >= period.from &&
           record->start + length < period.to;
}

/** Visits the pieces in a period, each cut to it. `visit` must not use the store. */
static ALWAYS_INLINE void pfl_timeline_visit(struct pfl_work_reader reader, uint32_t track, struct pfl_period period,
                                             void (*visit)(void *context, uint32_t path, int64_t duration),
                                             void *context)
{
    struct pfl_record_store *store = reader.timelines->store;
    struct pfl_track_work *work = &reader.timelines->of[track];
    uint32_t count = work->records.count;
    if (!count || period.from >= period.to)
        return;
    for (uint32_t i = pfl_timeline_find(reader, track, period.from); i < count; i++) {
        const struct pfl_work_record *record = pfl_record_at(store, &work->records, i);
        const uint32_t *word = record->words, *last = word + PFL_WORK_WORDS - 1;
        if (likely(pfl_is_plain_work(record, period))) {
#pragma GCC unroll 10
            for (unsigned piece = 0; piece < PFL_WORK_WORDS; piece++)
                visit(context, (word[piece] >> PFL_SHORT_PIECE_BITS) - 1, (uint16_t)word[piece]);
            continue;
        }
        for (int64_t time = record->start; word <= last && *word; word++) {
            bool wide = *word & PFL_WIDE_PIECE;
            uint32_t path = (wide ? *word - PFL_WIDE_PIECE : *word >> PFL_SHORT_PIECE_BITS) - 1;
            uint32_t duration = wide ? *++word : (uint16_t)*word;
            int64_t end = time + duration;
            if (unlikely(duration == PFL_LONG_PIECE)) {
                end = i + 1 < count ? *(int64_t *)pfl_record_at(store, &work->records, i + 1) : work->end;
                word = last;
            }
            int64_t from = MAX(time, period.from), to = MIN(end, period.to);
            if (from < to)
                visit(context, path, to - from);
            if (end >= period.to)
                return;
            time = end;
        }
    }
}
