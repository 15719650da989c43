// Keeps each track's work log, and reads back any period of it. Its times are as recorded.
#pragma once

#include "import/work_log.h"
#include "subjects/mpi/matching/records.h"

enum { PFL_PIECES_PER_RECORD = 5 };

/** A piece too long for 32 bits has this as its duration. It is the last of its record, and lasts until the next. */
#define PFL_LONG_PIECE UINT32_MAX

struct pfl_work_record {
    int64_t start;
    struct {
        uint32_t path, duration;
    } pieces[PFL_PIECES_PER_RECORD];
};

struct pfl_track_work {
    struct pfl_records records;
    int64_t end;
    uint32_t near; /**< Where the last search ended. The next is likely to end close by. */
};

struct pfl_timelines {
    struct pfl_record_store *store;
    struct pfl_track_work *of; /**< By track. */
};

MUST_USE pfl_error *pfl_timeline_extend(struct pfl_timelines *timelines, uint32_t track, int64_t start,
                                        const struct pfl_work *pieces, size_t count);

/** The last record that starts no later than `time`, or the first. The track must have one. */
uint32_t pfl_timeline_find(struct pfl_timelines *timelines, uint32_t track, int64_t time);

/** Visits the pieces in a period, each cut to it. `visit` must not use the store. */
static ALWAYS_INLINE void pfl_timeline_visit(struct pfl_timelines *timelines, uint32_t track, struct pfl_period period,
                                             void (*visit)(void *context, uint32_t path, int64_t duration),
                                             void *context)
{
    struct pfl_track_work *work = &timelines->of[track];
    uint32_t count = work->records.count;
    if (!count || period.from >= period.to)
        return;
    for (uint32_t i = pfl_timeline_find(timelines, track, period.from); i < count; i++) {
        const struct pfl_work_record *record = pfl_record_at(timelines->store, &work->records, i);
        int64_t time = record->start, length = 0;
        for (unsigned piece = 0; piece < PFL_PIECES_PER_RECORD; piece++)
            length += record->pieces[piece].duration;
        if (likely(time >= period.from && length < MIN(period.to - time, PFL_LONG_PIECE))) {
            for (unsigned piece = 0; piece < PFL_PIECES_PER_RECORD && record->pieces[piece].duration; piece++)
                visit(context, record->pieces[piece].path, record->pieces[piece].duration);
            continue;
        }
        for (unsigned piece = 0; piece < PFL_PIECES_PER_RECORD; piece++) {
            uint32_t path = record->pieces[piece].path;
            int64_t end = time + record->pieces[piece].duration;
            if (unlikely(record->pieces[piece].duration == PFL_LONG_PIECE)) {
                end = i + 1 < count ? *(int64_t *)pfl_record_at(timelines->store, &work->records, i + 1) : work->end;
                piece = PFL_PIECES_PER_RECORD;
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
