#include "formats/perf/skim.h"

enum { RECORD_ALIGNMENT = 8, HEADERS_OF_A_GUESS = 3 };

void perf_tally_clear(struct perf_tally *tally)
{
    tally->samples = tally->readings = 0;
    tally->first_time = UINT64_MAX;
    tally->last_time = 0;
    tally->chains.count = tally->sightings.count = 0;
}

void perf_tally_free(struct perf_tally *tally)
{
    free(tally->chains.at);
    free(tally->sightings.at);
}

void perf_skim_free(struct perf_skim *skim)
{
    perf_tally_free(&skim->tally);
    free(skim->others.at);
}

static bool looks_like_records(struct cursor in)
{
    for (unsigned i = 0; i < HEADERS_OF_A_GUESS && cursor_left(&in) >= PERF_RECORD_HEADER_SIZE; i++) {
        uint32_t type = load32(in.pos, in.big_endian), size = load16(in.pos + 6, in.big_endian);
        if (!type || type > RECORD_LAST_OF_TOOL || !size || size % RECORD_ALIGNMENT)
            return false;
        take_bytes(&in, size);
    }
    return true;
}

// The marks of threads that wait, and all of simpleperf's, must be made in order.
static bool may_tally(const struct perf_recording *recording)
{
    return recording->events.list.count && recording->switches.events_seen == recording->events.list.count &&
           !recording->switches.follows_samples && !recording->simpleperf.is_recorder &&
           !recording->simpleperf.off_cpu.traced;
}

pfl_error *perf_skim_block(const struct perf_recording *recording, struct perf_block *block, struct perf_skim *skim)
{
    perf_tally_clear(&skim->tally);
    skim->others.count = 0;
    if (!may_tally(recording))
        return NULL;
    struct cursor in = cursor_over(block->bytes + PERF_BLOCK_MARGIN, block->size, recording->big_endian);
    while (!looks_like_records(in))
        in.pos += RECORD_ALIGNMENT;
    const uint8_t *first = in.pos;
    while (perf_plain_record_size(in.pos, cursor_left(&in), in.big_endian)) {
        const uint8_t *at = in.pos;
        if (unlikely(perf_describes_events(load32(at, in.big_endian))))
            break;
        struct perf_record record = perf_take_record(&in);
        perf_prefetch_records(&in);
        struct perf_sample sample;
        if (likely(record.type == RECORD_SAMPLE && perf_parse_sample(&recording->events, &record, &sample) &&
                   sample.event != PFL_NONE))
            TRY(perf_tally_add(&skim->tally, recording, &sample, at));
        else
            TRY(VEC_PUSH(&skim->others, at));
    }
    if (in.pos > first)
        block->plain = (struct perf_stretch){first, in.pos};
    return NULL;
}
