#include "subjects/mpi/matching/work.h"

_Static_assert(sizeof(struct pfl_work_record) <= PFL_RECORD_SIZE, "raise PFL_RECORD_SIZE");

/** In records. */
enum { AHEAD = 32 };

pfl_error *pfl_timeline_extend(struct pfl_timelines *timelines, uint32_t track, int64_t start,
                               const struct pfl_work *pieces, size_t count)
{
    struct pfl_track_work *work = &timelines->of[track];
    for (size_t i = 0; i < count;) {
        if (unlikely(work->records.count == PFL_NONE - 1))
            return pfl_fail(PFL_LIMIT, NULL, "cut it with `perfloom export otf2 --to T`",
                            "a track has more than 20 billion calls");
        struct pfl_work_record *record = pfl_record_at(timelines->store, &work->records, work->records.count);
        record->start = start;
        for (unsigned piece = 0; piece < PFL_PIECES_PER_RECORD && i < count; piece++) {
            struct pfl_work next = pieces[i++];
            record->pieces[piece].path = next.path;
            record->pieces[piece].duration = (uint32_t)MIN(next.duration, (int64_t)PFL_LONG_PIECE);
            start += next.duration;
            if (unlikely(next.duration >= PFL_LONG_PIECE))
                break;
        }
    }
    work->end = start;
    return pfl_record_store_check(timelines->store);
}

static bool starts_by(struct pfl_timelines *timelines, struct pfl_track_work *work, size_t index, int64_t time)
{
    return *(const int64_t *)pfl_record_at(timelines->store, &work->records, (uint32_t)index) <= time;
}

// The range widens from the last find, so that blocks far from it can stay on disk.
uint32_t pfl_timeline_find(struct pfl_timelines *timelines, uint32_t track, int64_t time)
{
    struct pfl_track_work *work = &timelines->of[track];
    size_t low = work->near, high = low + 1, count = work->records.count;
    for (size_t step = 4; low && !starts_by(timelines, work, low, time); step *= 2) {
        high = low;
        low -= MIN(low, step);
    }
    for (size_t step = 4; high < count && starts_by(timelines, work, high, time); step *= 2) {
        low = high;
        high = MIN(high + step, count);
    }
    uint32_t found = (uint32_t)FIRST_WITHOUT(i, low + 1, high, starts_by(timelines, work, i, time)) - 1;
    // Readers go back in time, and change tracks more often than the hardware follows.
    for (uint32_t i = found - MIN(found, AHEAD), end = MIN(found, work->near - MIN(work->near, AHEAD)); i < end; i++)
        pfl_record_prefetch(timelines->store, &work->records, i);
    return work->near = found;
}
