#include "formats/perf/decode.h"

void perf_decoder_free(struct perf_decoder *decoder)
{
    for (size_t i = 0; i < PERF_STRANDS; i++) {
        free(decoder->strands[i].chain.addresses.at);
        free(decoder->strands[i].path_hashes.at);
        free(decoder->strands[i].stacks.at);
        free(decoder->strands[i].java.frames.at);
    }
    free(decoder->chain.addresses.at);
    perf_rule_cache_free(&decoder->rules);
    free(decoder->steps.at);
}

void perf_decoded_run_free(struct perf_decoded_run *run)
{
    free(run->samples.at);
    free(run->steps.at);
    free(run->readings.at);
    free(run->markers.at);
}

// Finds the binary and the offset in it of a chain's address.
static inline uint64_t locate(const struct perf_recording *recording, struct perf_decoder *decoder,
                              const struct perf_strand *strand, size_t index, uint32_t *binary)
{
    const struct perf_chain *chain = &decoder->chain;
    uint64_t address = chain->addresses.at[index];
    bool in_kernel = index < chain->kernel_count;
    const struct perf_mapping *mapping =
        chain->foreign ? NULL
                       : perf_mapping_at(&recording->history, &decoder->locator,
                                         in_kernel ? PERF_KERNEL_SPACE : strand->space, strand->moment, address);
    bool in_file = mapping && recording->binaries.at[mapping->binary].kind != BINARY_ANONYMOUS;
    if (unlikely(!in_file && strand->jit_space != PFL_NONE && !in_kernel && !chain->foreign)) {
        const struct perf_mapping *function =
            perf_mapping_at(&recording->history, &decoder->locator, strand->jit_space, strand->moment, address);
        in_file = function != NULL;
        mapping = function ? function : mapping;
    }
    *binary = mapping          ? mapping->binary
              : chain->foreign ? PERF_GUEST_BINARY
              : in_kernel      ? PERF_KERNEL_BINARY
                               : PFL_NONE;
    return in_file ? address - mapping->start + mapping->file_offset : address;
}

static size_t shared_frames(const struct perf_chain *before, const struct perf_chain *now)
{
    if (!before->cut != !now->cut || before->foreign || now->foreign)
        return 0;
    size_t user_before = before->addresses.count - before->kernel_count;
    size_t user_now = now->addresses.count - now->kernel_count;
    size_t most =
        user_before == user_now ? MIN(before->addresses.count, now->addresses.count) : MIN(user_before, user_now);
    const uint64_t *a = before->addresses.at, *b = now->addresses.at;
    size_t count = 0;
    while (count < most && a[before->addresses.count - 1 - count] == b[now->addresses.count - 1 - count])
        count++;
    return count;
}

// Without frame pointers the kernel's walk stops at once, or follows a register that holds something else.
static bool is_broken(const struct perf_recording *recording, struct perf_decoder *decoder,
                      const struct perf_strand *strand)
{
    const struct perf_chain *chain = &decoder->chain;
    size_t user_count = chain->addresses.count - chain->kernel_count;
    if (!chain->by_frame_pointers || !user_count)
        return false;
    uint64_t caller = user_count > 1 ? chain->addresses.at[chain->kernel_count + 1] : 0;
    return !caller || !perf_mapping_at(&recording->history, &decoder->locator, strand->space, strand->moment, caller);
}

static pfl_error *add_stack(const struct perf_recording *recording, struct perf_decoder *decoder,
                            struct perf_strand *strand, struct perf_decoded *out)
{
    const struct perf_chain *chain = &decoder->chain;
    size_t count = chain->addresses.count, depth = shared_frames(&strand->chain, chain);
    out->shared = (uint32_t)depth;
    out->steps = (uint32_t)(count - depth);
    out->cut = chain->cut;
    out->broken = is_broken(recording, decoder, strand);
    TRY(VEC_RESERVE(&strand->path_hashes, count));
    TRY(VEC_RESERVE(&decoder->steps, decoder->steps.count + out->steps));
    for (uint32_t hash = depth ? strand->path_hashes.at[depth - 1] : chain->cut != CUT_NOWHERE; depth < count;
         depth++) {
        uint32_t binary;
        uint64_t offset = locate(recording, decoder, strand, count - 1 - depth, &binary);
        hash = strand->path_hashes.at[depth] = (uint32_t)pfl_hash((uint64_t)binary << 32 | hash, offset + depth);
        decoder->steps.at[decoder->steps.count++] = (struct perf_step){offset, binary, hash};
    }
    struct perf_chain spare = strand->chain;
    strand->chain = decoder->chain;
    decoder->chain = spare;
    return NULL;
}

static inline pfl_error *find_chain(const struct perf_recording *recording, struct perf_decoder *decoder,
                                    struct perf_strand *strand, const struct perf_sample *sample)
{
    TRY(perf_chain_of(recording, sample, &decoder->chain));
    if (sample->registers && sample->stack_room)
        TRY(perf_unwind(
            &(struct perf_unwinding){recording, &decoder->locator, &decoder->rules, strand->space, strand->moment},
            sample, &decoder->chain));
    if (!recording->simpleperf.has_java || recording->source->settings->options.show_art_frames ||
        decoder->chain.foreign)
        return NULL;
    return simpleperf_tidy_java(
        &(struct simpleperf_java){recording, &decoder->locator, &strand->java, strand->space, strand->moment},
        &decoder->chain);
}

static void enter_strand(const struct perf_history *history, struct perf_strand *strand,
                         const struct perf_sample *sample, uint32_t moment)
{
    if (likely(strand->in_use && strand->tid == sample->tid && strand->pid == sample->pid && strand->moment == moment))
        return;
    strand->in_use = true;
    strand->tid = sample->tid;
    strand->pid = sample->pid;
    strand->moment = moment;
    strand->track = perf_life_at(&history->thread_lives, sample->tid, moment);
    strand->space = perf_life_at(&history->space_lives, sample->pid, moment);
    strand->jit_space = perf_life_at(&history->jit_lives, sample->pid, moment);
    strand->chain.addresses.count = strand->chain.kernel_count = strand->java.frames.count = 0;
}

static pfl_error *add_marker(const struct perf_recording *recording, struct perf_decoded_run *out,
                             struct perf_record *record, size_t run, size_t position)
{
    uint32_t pid, tid;
    uint64_t time;
    perf_take_trailer(&recording->events, record, &pid, &tid, &time);
    if (!time || time > INT64_MAX || record->body.overrun) // perf closes with totals of the losses, which have no time.
        return NULL;
    uint32_t moment = perf_search_moment(&recording->history, perf_when_of(recording, time, run, position));
    struct perf_marker marker = {(int64_t)time, PFL_NULL_I64,
                                 perf_life_at(&recording->history.thread_lives, tid, moment), MARKER_SWITCH_IN};
    if (record->type == RECORD_LOST || record->type == RECORD_LOST_SAMPLES) {
        take_bytes(&record->body, record->type == RECORD_LOST ? sizeof(uint64_t) : 0);
        marker.count = (int64_t)(take64(&record->body) & INT64_MAX);
        marker.kind = MARKER_LOST;
    } else if (record->misc & MISC_SWITCH_OUT) {
        marker.kind = record->misc & MISC_PREEMPTED ? MARKER_PREEMPTED : MARKER_SWITCH_OUT;
    }
    return VEC_PUSH(&out->markers, marker);
}

static pfl_error *add_readings(const struct perf_events *events, const struct perf_sample *sample,
                               struct perf_decoded_run *out)
{
    for (size_t i = 0; i < sample->reading_count; i++) {
        struct perf_reading reading;
        perf_reading_at(events, sample->event, sample->readings, i, &reading.value, &reading.id);
        TRY(VEC_PUSH(&out->readings, reading));
    }
    return NULL;
}

static pfl_error *changed(const struct perf_recording *recording, size_t run)
{
    return pfl_error_at(PFL_CORRUPT, recording->source->input.path, recording->runs.at[run].offset,
                        "wait until nothing is writing it", "the file changed while it was being read");
}

pfl_error *perf_decode_run(const struct perf_recording *recording, bool with_stacks, size_t run, struct cursor records,
                           struct perf_decoder *decoder, struct perf_decoded_run *out)
{
    for (size_t i = 0; i < PERF_STRANDS; i++)
        decoder->strands[i].in_use = false;
    decoder->steps.count = out->samples.count = out->readings.count = out->markers.count = 0;
    uint32_t moment = 0;
    for (struct cursor in = records; cursor_left(&in);) {
        size_t position = (size_t)(in.pos - records.pos);
        size_t size = cursor_left(&in) >= PERF_RECORD_HEADER_SIZE ? load16(in.pos + 6, in.big_endian) : 0;
        if (unlikely(size < PERF_RECORD_HEADER_SIZE || size > cursor_left(&in)))
            return changed(recording, run);
        struct perf_record record = perf_take_record(&in);
        if (unlikely(perf_is_marker(record.type)))
            TRY(add_marker(recording, out, &record, run, position));
        struct perf_sample sample;
        // The first pass has counted the samples that cannot be read.
        if (record.type != RECORD_SAMPLE || !perf_parse_sample(&recording->events, &record, &sample) ||
            sample.event == PFL_NONE)
            continue;
        moment = perf_moment_of(&recording->history, perf_when_of(recording, sample.time, run, position), moment);
        struct perf_strand *strand = &decoder->strands[perf_strand_of(sample.tid)];
        enter_strand(&recording->history, strand, &sample, moment);
        if (unlikely(strand->track == PFL_NONE))
            return changed(recording, run);
        if (unlikely(sample.readings))
            TRY(add_readings(&recording->events, &sample, out));
        TRY(VEC_RESERVE(&out->samples, out->samples.count + 1));
        struct perf_decoded *decoded = &out->samples.at[out->samples.count++];
        *decoded = (struct perf_decoded){.time = sample.time,
                                         .period = sample.period,
                                         .track = strand->track,
                                         .tid = sample.tid,
                                         .event = sample.event,
                                         .cpu = sample.cpu,
                                         .shared_stack = PFL_NONE,
                                         .readings = sample.readings ? (uint32_t)sample.reading_count : 0,
                                         .stack_room = (uint32_t)sample.stack_room,
                                         .has_counters = sample.readings != NULL};
        if (with_stacks) {
            TRY(find_chain(recording, decoder, strand, &sample));
            TRY(add_stack(recording, decoder, strand, decoded));
        }
    }
    return NULL;
}
