#include "formats/perf/chain.h"

enum { DEFAULT_MOST_FRAMES = 127, MOST_MARKERS = 4, FIRST_ATTR_WITH_LIMIT = 112, DEEPEST_BRANCH_RECORD = 32 };

struct words {
    const uint8_t *at;
    size_t count;
    bool big_endian;
};

static uint64_t word(struct words words, size_t index)
{
    return load64(words.at + index * sizeof(uint64_t), words.big_endian);
}

static struct words words_from(struct words words, size_t first)
{
    return (struct words){words.at + first * sizeof(uint64_t), words.count - first, words.big_endian};
}

static size_t room_for(const struct perf_sample *sample)
{
    return sample->chain_length + sample->branch_count + 2;
}

// Appends the addresses up to the next marker, and returns how many there were. The first is where the code was
// interrupted; the others are return addresses.
static size_t append_until_marker(const struct perf_recording *recording, struct perf_chain *chain, struct words words)
{
    uint64_t back = !recording->simpleperf.is_recorder; // It has moved them back itself.
    uint64_t *out = chain->addresses.at + chain->addresses.count;
    size_t count = 0;
    for (; count < words.count; count++) {
        uint64_t address = word(words, count);
        if (likely(perf_is_address(address)))
            out[count] = address - back;
        else if (address)
            break;
        else
            out[count] = 0;
    }
    if (count)
        out[0] = word(words, 0);
    chain->addresses.count += count;
    return count;
}

static pfl_error *append_deferred(const struct perf_recording *recording, const struct perf_sample *sample,
                                  uint64_t cookie, struct perf_chain *chain)
{
    uint32_t code = pfl_map_get(&recording->deferred, sample->tid, cookie);
    chain->cut = code == PFL_NONE ? CUT_BY_DEPTH : CUT_NOWHERE;
    if (code == PFL_NONE)
        return NULL;
    struct pfl_str bytes = pfl_dict_str(&recording->source->names, code);
    struct words words = {(const uint8_t *)bytes.at, bytes.size / sizeof(uint64_t), recording->big_endian};
    TRY(VEC_RESERVE(&chain->addresses, room_for(sample) + words.count));
    append_until_marker(recording, chain, words_from(words, words.count && word(words, 0) == CONTEXT_USER));
    return NULL;
}

static bool hit_the_limit(const struct perf_event *event, uint64_t length, size_t addresses)
{
    if (event->attr_size < FIRST_ATTR_WITH_LIMIT) // Kernels of that age counted markers too.
        return length >= DEFAULT_MOST_FRAMES && length == event->longest_chain;
    if (event->most_frames)
        return addresses >= event->most_frames;
    // The limit of the recording machine is not stored. If any chain is longer than the default, it was raised.
    return addresses == DEFAULT_MOST_FRAMES && event->longest_chain <= DEFAULT_MOST_FRAMES + MOST_MARKERS;
}

static pfl_error *read_call_chain(const struct perf_recording *recording, const struct perf_sample *sample,
                                  bool may_have_tail, struct perf_chain *chain)
{
    struct words words = {sample->chain, sample->chain_length, recording->big_endian};
    uint64_t context = sample->mode == MODE_KERNEL ? CONTEXT_KERNEL : CONTEXT_USER;
    while (words.count) {
        if (word(words, 0) >= CONTEXT_LOWEST) {
            context = word(words, 0);
            words = words_from(words, 1);
        }
        if (context == CONTEXT_USER_DEFERRED)
            return append_deferred(recording, sample, words.count ? word(words, 0) : 0, chain);
        if (context == CONTEXT_USER && may_have_tail && words.count > 1 && perf_is_address(word(words, 0))) {
            chain->addresses.at[chain->addresses.count++] = word(words, 0);
            chain->tail = words_from(words, 1).at;
            chain->tail_count = words.count - 1;
            break;
        }
        bool in_kernel = context == CONTEXT_KERNEL && chain->kernel_count == chain->addresses.count;
        size_t count = append_until_marker(recording, chain, words);
        words = words_from(words, count);
        if (in_kernel)
            chain->kernel_count += count;
        else if (context != CONTEXT_USER)
            chain->addresses.count -= count;
    }
    const struct perf_event *event = &recording->events.list.at[sample->event];
    bool unwound = recording->simpleperf.is_recorder && !chain->by_frame_pointers; // On the device, without that limit.
    chain->cut = !unwound && hit_the_limit(event, sample->chain_length, chain->addresses.count + chain->tail_count)
                     ? CUT_BY_DEPTH
                     : CUT_NOWHERE;
    // A return address of 0 marks the outermost frame.
    while (chain->tail_count && perf_tail_word(chain, chain->tail_count - 1) <= 1) // It has not been moved back.
        chain->tail_count--;
    while (!chain->tail && chain->addresses.count > chain->kernel_count + 1 &&
           !chain->addresses.at[chain->addresses.count - 1])
        chain->addresses.count--;
    return NULL;
}

// The sample's own ip is the innermost frame. A precise event's differs a little from the start of its chain, and
// replaces it. simpleperf's tools keep both.
static void place_ip(const struct perf_sample *sample, bool keeps_both, struct perf_chain *chain)
{
    uint64_t *addresses = chain->addresses.at;
    bool in_kernel = sample->mode == MODE_KERNEL;
    if (!in_kernel && chain->kernel_count) { // The interrupt came late, after the program had entered the kernel.
        chain->addresses.count -= chain->kernel_count;
        memmove(addresses, addresses + chain->kernel_count, chain->addresses.count * sizeof *addresses);
        chain->kernel_count = 0;
    }
    if ((in_kernel ? !chain->kernel_count : !chain->addresses.count) || (keeps_both && addresses[0] != sample->ip)) {
        memmove(addresses + 1, addresses, chain->addresses.count++ * sizeof *addresses);
        chain->kernel_count += in_kernel;
    }
    addresses[0] = sample->ip;
}

// Each entry is a call that has not returned: the address of the call instruction, then its target.
static void append_branches(const struct perf_recording *recording, const struct perf_sample *sample,
                            struct perf_chain *chain)
{
    uint64_t *addresses = chain->addresses.at;
    if (chain->addresses.count == chain->kernel_count)
        addresses[chain->kernel_count] = load64(sample->branches + sizeof(uint64_t), recording->big_endian);
    chain->addresses.count = chain->kernel_count + 1;
    for (size_t i = 0; i < sample->branch_count; i++)
        addresses[chain->addresses.count++] = load64(sample->branches + i * BRANCH_ENTRY_SIZE, recording->big_endian);
    chain->cut = sample->branch_count >= (recording->branch_depth ? recording->branch_depth : DEEPEST_BRANCH_RECORD)
                     ? CUT_BY_DEPTH
                     : CUT_NOWHERE;
}

pfl_error *perf_chain_of(const struct perf_recording *recording, const struct perf_sample *sample, bool may_have_tail,
                         struct perf_chain *out)
{
    const struct perf_event *event = &recording->events.list.at[sample->event];
    TRY(VEC_RESERVE(&out->addresses, room_for(sample)));
    out->addresses.count = out->kernel_count = out->tail_count = 0;
    out->tail = NULL;
    out->cut = CUT_NOWHERE;
    out->foreign = sample->mode >= MODE_HYPERVISOR;
    bool from_branches = (event->sample_type & SAMPLE_BRANCH_STACK) && (event->branch_options & BRANCH_CALL_STACK);
    out->by_frame_pointers = !out->foreign && !from_branches && !sample->copy_size &&
                             (event->sample_type & SAMPLE_CALLCHAIN) && !perf_event_has(event, FLAG_EXCLUDE_USER_CHAIN);
    may_have_tail &= out->by_frame_pointers && !recording->big_endian && !recording->simpleperf.is_recorder &&
                     !recording->simpleperf.has_java;
    struct words words = {sample->chain, sample->chain_length, false};
    if (likely(may_have_tail && sample->mode == MODE_USER && words.count > 2 && word(words, 0) == CONTEXT_USER &&
               perf_is_address(word(words, 1)) &&
               word(words, words.count - 1) > 1)) { // All that follows comes to this.
        out->addresses.at[0] = event->sample_type & SAMPLE_IP ? sample->ip : word(words, 1);
        out->addresses.count = 1;
        out->tail = words_from(words, 2).at;
        out->tail_count = words.count - 2;
        out->cut = hit_the_limit(event, words.count, words.count - 1) ? CUT_BY_DEPTH : CUT_NOWHERE;
        return NULL;
    }
    if (!out->foreign)
        TRY(read_call_chain(recording, sample, may_have_tail, out));
    if (event->sample_type & SAMPLE_IP)
        place_ip(sample, recording->simpleperf.is_recorder, out);
    if (from_branches && sample->branch_count && !out->foreign)
        append_branches(recording, sample, out);
    return NULL;
}
