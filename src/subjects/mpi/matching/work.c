#include "subjects/mpi/matching/work.h"

_Static_assert(PFL_SMALLEST_BLOCK % sizeof(struct pfl_work_record) == 0, "records fill their blocks");

/** In records. */
enum { AHEAD = 12, NEARBY = 32 };

// Fills a record with short pieces, and moves `start` past them. Says whether they all were short.
static inline bool pack_plain(struct pfl_work_record *record, int64_t *start, const struct pfl_work *pieces)
{
    uint64_t durations = 0;
    uint32_t numbers = 0;
    int64_t end = *start;
#pragma GCC unroll 14
    for (unsigned i = 0; i < PFL_WORK_WORDS; i++) {
        uint32_t number = pieces[i].path + 1;
        int64_t duration = pieces[i].duration;
        numbers |= number;
        durations |= (uint64_t)duration;
        end += duration;
        record->words[i] = number << PFL_SHORT_PIECE_BITS | (uint32_t)duration;
    }
    if (unlikely(durations > UINT16_MAX || numbers >= PFL_WIDE_PIECE >> PFL_SHORT_PIECE_BITS))
        return false;
    record->start = *start;
    *start = end;
    return true;
}

// Returns how many pieces the record holds, and moves `start` past them.
static inline size_t pack(struct pfl_work_record *record, int64_t *start, const struct pfl_work *pieces, size_t count)
{
    *record = (struct pfl_work_record){*start};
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
    struct pfl_records *records = &timelines->of[track];
    for (size_t i = 0; i < count;) {
        if (unlikely(records->count == PFL_NONE - 1))
            return pfl_fail(PFL_LIMIT, NULL, "cut it with `perfloom export otf2 --to T`",
                            "a track has more than 20 billion calls");
        struct pfl_work_record *record = pfl_record_to_write(timelines->store, records, sizeof *record, records->count);
        if (likely(count - i >= PFL_WORK_WORDS && pack_plain(record, &start, pieces + i)))
            i += PFL_WORK_WORDS;
        else
            i += pack(record, &start, pieces + i, count - i);
    }
    timelines->ends[track] = start;
    TRY(pfl_record_store_check(timelines->store));
    return pfl_records_drain(timelines->store, records);
}

// The range widens from a record, so that blocks far from it can stay on disk.
static uint32_t search(const struct pfl_timelines *timelines, uint32_t track, uint32_t near, int64_t time)
{
    size_t low = near, high = low + 1, count = timelines->of[track].count;
    for (size_t step = 4; low && pfl_timeline_start(timelines, track, low) > time; step *= 2) {
        high = low;
        low -= MIN(low, step);
    }
    for (size_t step = 4; high < count && pfl_timeline_start(timelines, track, high) <= time; step *= 2) {
        low = high;
        high = MIN(high + step, count);
    }
    return (uint32_t)FIRST_WITHOUT(i, low + 1, high, pfl_timeline_start(timelines, track, i) <= time) - 1;
}

// Readers go back in time in small steps, and change tracks more often than the hardware follows.
uint32_t pfl_timeline_find(struct pfl_work_reader reader, uint32_t track, int64_t time)
{
    const struct pfl_timelines *timelines = reader.timelines;
    uint32_t near = reader.near[track];
    struct pfl_record_span span =
        pfl_record_span(timelines->store, &timelines->of[track], sizeof(struct pfl_work_record), near);
    const struct pfl_work_record *records = (const struct pfl_work_record *)span.at;
    uint32_t i = near - span.first, least = i - MIN(i, NEARBY), most = MIN(i + NEARBY, span.end - span.first - 1);
    for (; i > least && records[i].start > time; i--)
        __builtin_prefetch(&records[i - MIN(i, AHEAD)]);
    while (i < most && records[i + 1].start <= time)
        i++;
    bool found = i < most && records[i].start <= time;
    return reader.near[track] = likely(found) ? span.first + i : search(timelines, track, span.first + i, time);
}
