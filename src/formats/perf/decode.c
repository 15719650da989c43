#include "formats/perf/decode.h"

void perf_decoder_free(struct perf_decoder *decoder)
{
    for (size_t i = 0; i < PERF_THREAD_SLOTS; i++) {
        free(decoder->threads[i].paths.at);
        free(decoder->threads[i].java.frames.at);
    }
    for (size_t i = 0; i < COUNT_OF(decoder->chains); i++)
        free(decoder->chains[i].addresses.at);
    perf_rule_cache_free(&decoder->rules);
    perf_stack_deltas_free(&decoder->met);
}

void perf_run_contents_free(struct perf_run_contents *contents)
{
    free(contents->samples.at);
    free(contents->readings.at);
    free(contents->markers.at);
    *contents = (struct perf_run_contents){0};
}

void perf_decoded_run_free(struct perf_decoded_run *run)
{
    perf_run_contents_free(&run->contents);
    perf_stack_deltas_free(&run->fresh);
}

// A counter's rise needs the reading before it, and off-CPU spans are found by counting the samples.
bool perf_is_run_needed(const struct perf_recording *recording, const struct perf_needs *needs, size_t run)
{
    const struct perf_run_summary *note = &recording->runs.at[run];
    if (note->markers && needs->markers)
        return true;
    if (!needs->filter || note->readings || recording->simpleperf.off_cpu.traced)
        return note->samples != 0;
    return note->first_time < needs->filter->to && note->last_time >= needs->filter->from;
}

// A sample with counters gives rows of several events.
static inline bool may_be_kept(const struct perf_recording *recording, const struct pfl_filter *filter,
                               const struct perf_decoded *sample)
{
    return pfl_filter_keeps_time(filter, (int64_t)sample->time) && pfl_filter_keeps_track(filter, sample->track) &&
           (sample->has_counters || pfl_filter_keeps_metric(filter, recording->events.list.at[sample->event].name));
}

// Finds the binary and the offset in it of a chain's address.
static uint64_t locate(const struct perf_recording *recording, struct perf_decoder *decoder,
                       struct perf_thread_slot *thread, uint64_t address, bool in_kernel, uint32_t *binary)
{
    const struct perf_chain *chain = decoder->chain;
    const struct perf_region *region =
        chain->foreign ? NULL
                       : perf_region_at(&recording->history, &decoder->mappings,
                                        in_kernel ? PERF_KERNEL_SPACE : thread->space, thread->epoch, address);
    const struct perf_mapping *mapping = region ? region->mapping : NULL;
    bool in_file = mapping && recording->binaries.at[mapping->binary].kind != BINARY_ANONYMOUS;
    if (in_file && !in_kernel && region->high < CONTEXT_LOWEST) // So no marker in a tail passes for an address.
        thread->last_file = (struct perf_file_range){region->low, region->high - region->low,
                                                     mapping->file_offset - mapping->start, mapping->binary};
    if (unlikely(!in_file && thread->jit_space != PFL_NONE && !in_kernel && !chain->foreign)) {
        const struct perf_mapping *function =
            perf_mapping_at(&recording->history, &decoder->mappings, thread->jit_space, thread->epoch, address);
        in_file = function != NULL;
        mapping = function ? function : mapping;
    }
    *binary = mapping          ? mapping->binary
              : chain->foreign ? PERF_GUEST_BINARY
              : in_kernel      ? PERF_KERNEL_BINARY
                               : PFL_NONE;
    return in_file ? address - mapping->start + mapping->file_offset : address;
}

// How many of the words before these two ends are the same.
static ALWAYS_INLINE size_t shared_words(const void *one_end, const void *other_end, size_t most)
{
    const uint8_t *a = one_end, *b = other_end;
    size_t count = 0;
    for (; count + 4 <= most; count += 4, a -= 32, b -= 32) {
        uint64_t one = load64(a - 8, false) ^ load64(b - 8, false);
        uint64_t two = one | (load64(a - 16, false) ^ load64(b - 16, false));
        uint64_t three = two | (load64(a - 24, false) ^ load64(b - 24, false));
        if (three | (load64(a - 32, false) ^ load64(b - 32, false)))
            return count + !one + !two + !three;
    }
    for (; count < most && load64(a - 8, false) == load64(b - 8, false); a -= 8, b -= 8)
        count++;
    return count;
}

static size_t shared_frames(const struct perf_chain *before, const struct perf_chain *now)
{
    if (!before->addresses.count || !before->cut != !now->cut || before->foreign || now->foreign)
        return 0;
    size_t count = MIN(before->tail_count, now->tail_count);
    if (count)
        count = shared_words(before->tail + before->tail_count * sizeof(uint64_t),
                             now->tail + now->tail_count * sizeof(uint64_t), count);
    if (count < MAX(before->tail_count, now->tail_count))
        return count;
    size_t user_before = before->addresses.count - before->kernel_count;
    size_t user_now = now->addresses.count - now->kernel_count;
    size_t most =
        user_before == user_now ? MIN(before->addresses.count, now->addresses.count) : MIN(user_before, user_now);
    return count +
           shared_words(before->addresses.at + before->addresses.count, now->addresses.at + now->addresses.count, most);
}

// Without frame pointers the kernel's walk stops at once, or follows a register that holds something else.
static bool is_broken(const struct perf_recording *recording, struct perf_decoder *decoder,
                      const struct perf_thread_slot *thread)
{
    const struct perf_chain *chain = decoder->chain;
    size_t user_count = chain->addresses.count - chain->kernel_count;
    if (!chain->by_frame_pointers || !user_count)
        return false;
    uint64_t caller = user_count > 1      ? chain->addresses.at[chain->kernel_count + 1]
                      : chain->tail_count ? perf_tail_word(chain, 0) - 1
                                          : 0;
    if (caller && caller - thread->last_file.low < thread->last_file.size)
        return false;
    return !caller || !perf_mapping_at(&recording->history, &decoder->mappings, thread->space, thread->epoch, caller);
}

/** Where the steps of a chain go. */
struct stepping {
    const struct perf_recording *recording;
    struct perf_decoder *decoder;
    struct perf_thread_slot *thread;
    struct perf_step *step;
    uint64_t *path; /**< The last so far. */
};

// Takes `count` words, from the last to the first. Returns false if they are a tail, and one is no address.
static ALWAYS_INLINE bool take_steps(struct stepping *to, const uint8_t *words, size_t count, bool is_tail,
                                     bool in_user_code)
{
    for (uint64_t path = *to->path; count;) {
        struct perf_file_range file = to->thread->last_file;
        uint64_t word = load64(words + --count * sizeof word, false);
        while (in_user_code && word - is_tail - file.low < file.size) {
            uint64_t offset = word - is_tail + file.shift;
            path = *++to->path = perf_longer_path(path, perf_site_label(file.binary, offset));
            *to->step++ = (struct perf_step){path, offset, file.binary};
            if (!count)
                return true;
            word = load64(words + --count * sizeof word, false);
        }
        if (is_tail && unlikely(!perf_is_address(word)))
            return false;
        struct perf_step *step = to->step++;
        step->offset = locate(to->recording, to->decoder, to->thread, word - is_tail, !in_user_code, &step->binary);
        path = *++to->path = step->path = perf_longer_path(path, perf_site_label(step->binary, step->offset));
    }
    return true;
}

// Leaves `*added` false if the chain must be read again without a tail.
static pfl_error *add_stack(const struct perf_recording *recording, struct perf_decoder *decoder,
                            struct perf_thread_slot *thread, struct perf_decoded *out, bool *added)
{
    struct perf_chain *chain = decoder->chain;
    size_t count = chain->addresses.count + chain->tail_count;
    out->cut = chain->cut;
    *added = !count;
    if (unlikely(!count))
        return NULL;
    struct perf_stack_deltas *met = &decoder->met;
    TRY(VEC_RESERVE(&thread->paths, count + 1));
    TRY(VEC_RESERVE(&met->steps, met->steps.count + count));
    size_t shared = shared_frames(thread->chain, chain), left = count - shared;
    thread->paths.at[0] = chain->cut ? PERF_CUT_PATH : PERF_WHOLE_PATH;
    struct stepping to = {recording, decoder, thread, met->steps.at + met->steps.count, thread->paths.at + shared};
    if (left > chain->addresses.count && !take_steps(&to, chain->tail, left - chain->addresses.count, true, true)) {
        thread->chain->addresses.count = 0;
        return NULL;
    }
    size_t own = MIN(left, chain->addresses.count), not_of_user = chain->foreign ? own : MIN(own, chain->kernel_count);
    take_steps(&to, (const uint8_t *)(chain->addresses.at + not_of_user), own - not_of_user, false, true);
    take_steps(&to, (const uint8_t *)chain->addresses.at, not_of_user, false, false);
    met->steps.count += left;
    out->broken = is_broken(recording, decoder, thread);
    *added = true;
    decoder->chain = thread->chain;
    thread->chain = chain;
    return VEC_PUSH(&met->list, (struct perf_stack_delta){thread->paths.at[shared], &out->stack, (uint32_t)left});
}

static inline pfl_error *find_chain(const struct perf_recording *recording, struct perf_decoder *decoder,
                                    struct perf_thread_slot *thread, const struct perf_sample *sample,
                                    bool may_have_tail)
{
    TRY(perf_chain_of(recording, sample, may_have_tail, decoder->chain));
    if (sample->registers && sample->copy_size)
        TRY(perf_unwind(&(struct perf_unwinding){recording, &decoder->mappings, &decoder->rules, thread->space,
                                                 thread->epoch, thread->jit_space},
                        sample, decoder->chain));
    if (!recording->simpleperf.has_java || recording->source->settings->options.show_art_frames ||
        decoder->chain->foreign)
        return NULL;
    return simpleperf_hide_art_frames(
        &(struct simpleperf_java){recording, &decoder->mappings, &thread->java, thread->space, thread->epoch},
        decoder->chain);
}

static void enter_thread(const struct perf_history *history, struct perf_thread_slot *thread,
                         const struct perf_sample *sample, uint32_t epoch)
{
    if (likely(thread->in_use && thread->tid == sample->tid && thread->pid == sample->pid && thread->epoch == epoch))
        return;
    thread->in_use = true;
    thread->last_file.size = 0;
    thread->tid = sample->tid;
    thread->pid = sample->pid;
    thread->epoch = epoch;
    thread->track = perf_owner_of_id(&history->thread_ids, sample->tid, epoch);
    thread->space = perf_owner_of_id(&history->space_ids, sample->pid, epoch);
    thread->jit_space = perf_owner_of_id(&history->jit_ids, sample->pid, epoch);
    thread->chain->addresses.count = thread->java.frames.count = 0;
}

static pfl_error *add_marker(const struct perf_recording *recording, struct perf_run_contents *out,
                             struct perf_record *record, size_t run, size_t position)
{
    uint32_t pid, tid;
    uint64_t time;
    perf_take_trailer(&recording->events, record, &pid, &tid, &time);
    if (!time || time > INT64_MAX || record->body.overrun) // perf closes with totals of the losses, which have no time.
        return NULL;
    uint32_t epoch = perf_search_epoch(&recording->history, perf_order_of(recording, time, run, position));
    struct perf_marker marker = {(int64_t)time, PFL_NULL_I64,
                                 perf_owner_of_id(&recording->history.thread_ids, tid, epoch), MARKER_SWITCH_IN};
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
                               struct perf_run_contents *out)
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

// Memory that the serial step has read lies in another core's cache. One sweep fetches it sooner than single stores do.
static void claim(void *memory, size_t size)
{
    if (size)
        explicit_bzero(memory, size);
}

// Exactly as much as the first pass has counted, since it may be cached.
static pfl_error *make_room(const struct perf_run_summary *note, struct perf_run_contents *out)
{
    out->samples.at = malloc((note->samples + 1) * sizeof *out->samples.at);
    out->readings.at = note->readings ? malloc(note->readings * sizeof *out->readings.at) : NULL;
    out->markers.at = note->markers ? malloc(note->markers * sizeof *out->markers.at) : NULL;
    claim(out->samples.at, out->samples.at ? note->samples * sizeof *out->samples.at : 0);
    out->samples.capacity = out->samples.at ? note->samples : 0;
    out->readings.capacity = out->readings.at ? note->readings : 0;
    out->markers.capacity = out->markers.at ? note->markers : 0;
    return out->samples.at ? NULL : pfl_no_memory();
}

pfl_error *perf_decode_run(const struct perf_recording *recording, const struct perf_needs *needs,
                           const struct perf_numbering *numbering, size_t run, struct cursor records,
                           struct perf_decoder *decoder, struct perf_decoded_run *decoded_run)
{
    struct perf_run_contents *out = &decoded_run->contents;
    for (size_t i = 0; i < PERF_THREAD_SLOTS; i++) {
        decoder->threads[i].in_use = false;
        decoder->threads[i].chain = &decoder->chains[i];
    }
    decoder->chain = &decoder->chains[PERF_THREAD_SLOTS];
    struct perf_stack_deltas *met = &decoder->met, *fresh = &decoded_run->fresh;
    claim(fresh->list.at, fresh->list.count * sizeof *fresh->list.at);
    claim(fresh->steps.at, fresh->steps.count * sizeof *fresh->steps.at);
    met->list.count = met->steps.count = fresh->list.count = fresh->steps.count = 0;
    perf_run_contents_free(out);
    if (cursor_left(&records))
        TRY(make_room(&recording->runs.at[run], out));
    uint32_t epoch = 0;
    for (struct cursor in = records; cursor_left(&in);) {
        size_t position = (size_t)(in.pos - records.pos);
        size_t size = cursor_left(&in) >= PERF_RECORD_HEADER_SIZE ? load16(in.pos + 6, in.big_endian) : 0;
        if (unlikely(size < PERF_RECORD_HEADER_SIZE || size > cursor_left(&in)))
            return changed(recording, run);
        struct perf_record record = perf_take_record(&in);
        perf_prefetch_records(&in);
        if (unlikely(perf_is_marker(record.type)))
            TRY(add_marker(recording, out, &record, run, position));
        struct perf_sample sample;
        // The first pass has counted the samples that cannot be read.
        if (record.type != RECORD_SAMPLE || !perf_parse_sample(&recording->events, &record, &sample) ||
            sample.event == PFL_NONE)
            continue;
        epoch = perf_epoch_of(&recording->history, perf_order_of(recording, sample.time, run, position), epoch);
        struct perf_thread_slot *thread = &decoder->threads[sample.tid % PERF_THREAD_SLOTS];
        enter_thread(&recording->history, thread, &sample, epoch);
        if (unlikely(thread->track == PFL_NONE || out->samples.count == out->samples.capacity))
            return changed(recording, run);
        if (unlikely(sample.readings))
            TRY(add_readings(&recording->events, &sample, out));
        struct perf_decoded *decoded = &out->samples.at[out->samples.count++];
        *decoded = (struct perf_decoded){.time = sample.time,
                                         .period = sample.period,
                                         .track = thread->track,
                                         .event = sample.event,
                                         .cpu = sample.cpu,
                                         .stack = PFL_NONE,
                                         .readings = sample.readings ? (uint32_t)sample.reading_count : 0,
                                         .copy_size = (uint32_t)sample.copy_size,
                                         .has_counters = sample.readings != NULL};
        if (needs->stacks && (!needs->filter || may_be_kept(recording, needs->filter, decoded))) {
            for (bool added = false, first = true; !added; first = false) {
                TRY(find_chain(recording, decoder, thread, &sample, first));
                TRY(add_stack(recording, decoder, thread, decoded, &added));
            }
            if (met->steps.count)
                perf_known_prefetch(numbering->stacks.table, met->steps.at[met->steps.count - 1].path);
            if (met->list.count == PERF_MOST_MET)
                TRY(perf_skip_known(numbering, met, fresh));
        }
    }
    return perf_skip_known(numbering, met, fresh);
}
