// The parallel half of the first pass. A thread guesses where the first record of its block starts, sums up the samples
// from there on, and lists the other records. The serial step uses that only if its own walk comes to the same place.
#pragma once

#include "formats/perf/recording.h"

/** A sample that may be the first of its thread. */
struct perf_sighting {
    uint64_t time; /**< 0 unless time orders the records. */
    const uint8_t *record;
    uint32_t pid, tid;
};

/** What the first pass keeps of some samples. Start it with perf_tally_clear(). */
struct perf_tally {
    uint32_t samples, readings;
    uint64_t first_time, last_time;
    VEC(uint64_t) chains; /**< By event, its longest chain plus one; 0 if it has no sample. */
    VEC(struct perf_sighting) sightings;
    uint32_t latest[16]; /**< By the last bits of a tid, an index of `sightings` that may be of that thread. */
};

void perf_tally_clear(struct perf_tally *tally);
void perf_tally_free(struct perf_tally *tally);

/** Samples must come in the order of the file. */
MUST_USE static inline pfl_error *perf_tally_add(struct perf_tally *tally, const struct perf_recording *recording,
                                                 const struct perf_sample *sample, const uint8_t *record)
{
    tally->samples++;
    tally->readings += sample->readings ? (uint32_t)sample->reading_count : 0;
    tally->first_time = MIN(tally->first_time, sample->time);
    tally->last_time = MAX(tally->last_time, sample->time);
    TRY(VEC_EXTEND(&tally->chains, (size_t)sample->event + 1, 0));
    tally->chains.at[sample->event] = MAX(tally->chains.at[sample->event], sample->chain_length + 1);
    uint64_t time = recording->ordered_by_time ? sample->time : 0;
    uint32_t *latest = &tally->latest[sample->tid % COUNT_OF(tally->latest)];
    const struct perf_sighting *seen = *latest < tally->sightings.count ? &tally->sightings.at[*latest] : NULL;
    if (likely(seen && seen->tid == sample->tid && seen->pid == sample->pid && seen->time <= time))
        return NULL;
    *latest = (uint32_t)tally->sightings.count;
    return VEC_PUSH(&tally->sightings, (struct perf_sighting){time, record, sample->pid, sample->tid});
}

/** A zeroed one is ready. */
struct perf_skim {
    struct perf_tally tally;
    VEC(const uint8_t *) others; /**< The records that are not in the tally. */
};

void perf_skim_free(struct perf_skim *skim);

/** Whether taking such a record may change how later samples are read. */
static inline bool perf_describes_events(uint32_t type)
{
    return type == RECORD_ATTR || type == RECORD_EVENT_TYPE || type == RECORD_BUILD_ID || type == RECORD_EVENT_UPDATE ||
           type == RECORD_FEATURE || type == RECORD_TRACING_DATA || perf_is_simpleperfs(type);
}

/** Sets the block's `plain` to the records that it has skimmed. Nothing may change the events meanwhile. */
MUST_USE pfl_error *perf_skim_block(const struct perf_recording *recording, struct perf_block *block,
                                    struct perf_skim *skim);
