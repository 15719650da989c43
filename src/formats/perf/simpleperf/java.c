#include "formats/perf/simpleperf/java.h"

static struct simpleperf_java_frame examine(const struct simpleperf_java *java, uint64_t address)
{
    const struct perf_recording *recording = java->recording;
    const struct perf_mapping *mapping =
        perf_mapping_at(&recording->history, java->mappings, java->space, java->epoch, address);
    const struct perf_binary *binary = mapping ? &recording->binaries.at[mapping->binary] : NULL;
    struct simpleperf_java_frame frame = {address, NULL, binary ? binary->role : ROLE_NATIVE};
    if (!binary || !binary->table || (!perf_is_java(frame.role) && !binary->table->has_trampolines))
        return frame;
    const struct simpleperf_symbol *symbol =
        simpleperf_symbol_at(binary->table, address - mapping->start + mapping->file_offset + binary->table_shift);
    const struct simpleperf_dex_method *dex_method = simpleperf_dex_method_of(&recording->simpleperf, symbol);
    frame.method = frame.role == ROLE_DEX ? symbol : dex_method ? dex_method->symbol : NULL;
    frame.is_trampoline = !perf_is_java(frame.role) && simpleperf_is_trampoline(symbol);
    return frame;
}

static bool is_art(const struct simpleperf_java_frame *frame)
{
    return frame->role == ROLE_ART || frame->is_trampoline;
}

// A run of the runtime's frames is hidden if it touches Java code. What a JNI trampoline calls is a native method of
// the program, even where the runtime implements it.
static void mark_art_frames(struct simpleperf_java_frame *frames, size_t count)
{
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && is_art(&frames[end]);)
            end++;
        bool touches =
            (first && perf_is_java(frames[first - 1].role)) || (end < count && perf_is_java(frames[end].role));
        for (size_t i = first; i < end; i++)
            frames[i].hidden = touches && !(i > first && frames[i - 1].is_trampoline);
    }
}

pfl_error *simpleperf_hide_art_frames(const struct simpleperf_java *java, struct perf_chain *chain)
{
    size_t count = chain->addresses.count - chain->kernel_count, known = 0;
    uint64_t *addresses = chain->addresses.at + chain->kernel_count;
    TRY(VEC_RESERVE(&java->cache->frames, count));
    struct simpleperf_java_frame *frames = java->cache->frames.at;
    while (known < MIN(count, java->cache->frames.count) && frames[known].address == addresses[count - 1 - known])
        known++;
    for (; known < count; known++)
        frames[known] = examine(java, addresses[count - 1 - known]);
    java->cache->frames.count = count;
    mark_art_frames(frames, count);

    size_t first_kept = count;
    const struct simpleperf_java_frame *caller = NULL;
    for (const struct simpleperf_java_frame *frame = frames; count && frame < frames + count; frame++) {
        if (frame->hidden)
            continue;
        if (frame->role != ROLE_JAVA_JIT || !frame->method || !caller || caller->role != ROLE_DEX ||
            caller->method != frame->method)
            addresses[--first_kept] = frame->address;
        caller = frame;
    }
    memmove(addresses, addresses + first_kept, (count - first_kept) * sizeof *addresses);
    chain->addresses.count -= first_kept;
    return NULL;
}
