#include "subjects/mpi/matching/work.h"

_Static_assert(sizeof(struct pfl_work_record) <= PFL_RECORD_SIZE, "raise PFL_RECORD_SIZE");

/** In records. */
enum { AHEAD = 16 };

// Returns how many pieces the record holds, and moves `start` past them.
static inline size_t pack(struct pfl_work_record *record, int64_t *start, const struct pfl_work *pieces, size_t count)
{
    record->start = *start;
    size_t i = 0;
    for (unsigned word = 0; word < PFL_WORK_WORDS && i < count;) {
        uint32_t path = pieces[i].path + 1;
        int64_t duration = pieces[i].duration;
        if (likely(duration <= UINT16_MAX && path < PFL_WIDE_PIECE >> PFL_SHORT_PIECE_BITS)) {
            record->words[word++] = path << PFL_SHORT_PIECE_BITS | (uint32_t)duration;
        } else if (word + 1 < PFL_WORK_WORDS) {
            record->words[word] = PFL_WIDE_PIECE | path;
            record->words[word + 1] = (uint32_t)MIN(duration, (int64_t)PFL_LONG_PIECE);
            word += duration < PFL_LONG_PIECE ? 2 : PFL_WORK_WORDS;
        } else {
            break;
        }
        *start += duration;
        i++;
    }
    return i;
}

pfl_error *pfl_timeline_extend(struct pfl_timelines *timelines, uint32_t track, int64_t start,
                               const struct pfl_work *pieces, size_t count)
{
    struct pfl_track_work *work = &timelines->of[track];
    for (size_t i = 0; i < count;) {
        if (unlikely(work->records.count == PFL_NONE - 1))
            return pfl_fail(PFL_LIMIT, NULL, "cut it with `perfloom export otf2 --to T`",
                            "a track has more than 20 billion calls");
        struct pfl_work_record *record = pfl_record_at(timelines->store, &work->records, work->records.count);
        i += pack(record, &start, pieces + i, count - i);
    }
    work->end = start;
    return pfl_record_store_check(timelines->store);
}

static bool starts_by(const struct pfl_timelines *timelines, struct pfl_track_work *work, size_t index, int64_t time)
{
    return *(const int64_t *)pfl_record_at(timelines->store, &work->records, (uint32_t)index) <= time;
}

// The range widens from the last find, so that blocks far from it can stay on disk.
uint32_t pfl_timeline_find(struct pfl_work_reader reader, uint32_t track, int64_t time)
{
    const struct pfl_timelines *timelines = reader.timelines;
    struct pfl_track_work *work = &timelines->of[track];
    uint32_t near = reader.near[track];
    size_t low = near, high = low + 1, count = work->records.count;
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
    for (uint32_t i = found - MIN(found, AHEAD), end = MIN(found, near - MIN(near, AHEAD)); i < end; i++)
        pfl_record_prefetch(timelines->store, &work->records, i);
    return reader.near[track] = found;
}
