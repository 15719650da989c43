#include "formats/perf/unwinding.h"

#include "formats/perf/numbering.h"

enum {
    FRAMES_WITHOUT_STACK = 3,
    CACHED_RULES = 1 << 15,
    WAYS = 4,
    RECENT_FRAMES = 1 << 10,
    ABI_32 = 1,
    NO_NUMBER = 0xff
};

// The file's own word comes first. A killed recorder leaves none, but each architecture asks for its own registers.
static const struct pfl_machine *machine_of(const struct perf_recording *recording, const struct perf_sample *sample)
{
    struct pfl_str arch = pfl_dict_str(&recording->source->names, recording->arch);
    uint64_t asked = recording->events.list.at[sample->event].user_registers;
    bool narrow = sample->registers_abi == ABI_32;
    if (arch.size ? arch.at[0] == 'x' || pfl_str_ends(arch, "86") : asked == 0xff0fff || asked == 0xfff)
        return narrow ? &pfl_i386 : &pfl_x86_64;
    if (arch.size ? pfl_str_starts(arch, "aarch64") || pfl_str_starts(arch, "arm")
                  : asked == 0xffff || (asked & 0x1ffffffff) == 0x1ffffffff)
        return narrow ? &pfl_arm : &pfl_arm64;
    return NULL;
}

static unsigned dwarf_number(const struct pfl_machine *machine, unsigned perf_number)
{
    static const uint8_t x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, 16}, x86_32[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};
    if (machine == &pfl_x86_64)
        return perf_number < sizeof x86_64             ? x86_64[perf_number]
               : perf_number >= 16 && perf_number < 24 ? perf_number - 8
                                                       : NO_NUMBER;
    if (machine == &pfl_i386)
        return perf_number < sizeof x86_32 ? x86_32[perf_number] : NO_NUMBER;
    return perf_number < machine->registers ? perf_number : NO_NUMBER;
}

static bool begin(const struct perf_recording *recording, const struct perf_sample *sample, struct pfl_unwinder *out)
{
    const struct pfl_machine *machine = machine_of(recording, sample);
    *out = (struct pfl_unwinder){.machine = machine,
                                 .interrupted = true,
                                 .stack = sample->stack,
                                 .stack_size = sample->stack_size,
                                 .big_endian = recording->big_endian};
    if (!machine)
        return false;
    const uint8_t *at = sample->registers;
    for (uint64_t rest = recording->events.list.at[sample->event].user_registers; rest;
         rest &= rest - 1, at += sizeof(uint64_t)) {
        unsigned number = dwarf_number(machine, (unsigned)__builtin_ctzll(rest));
        if (number == NO_NUMBER)
            continue;
        uint64_t value = load64(at, recording->big_endian);
        out->registers[number] = machine->word == 4 ? (uint32_t)value : value;
        out->known |= PFL_BIT(number);
    }
    out->stack_address = out->registers[machine->sp];
    return (out->known & PFL_BIT(machine->sp)) && (out->known & PFL_BIT(machine->pc));
}

static pfl_error *fetch_rule(const struct perf_unwinding *unwinding, const struct pfl_machine *machine, uint32_t binary,
                             uint64_t offset, const struct pfl_rule **out)
{
    const struct perf_recording *recording = unwinding->recording;
    struct pfl_module *module;
    *out = NULL;
    if (!perf_may_have_elf(&recording->binaries.at[binary]))
        return NULL;
    TRY(perf_module_of(recording, binary, &module));
    if (perf_why_rebuilt(recording, &recording->binaries.at[binary], module))
        return NULL;
    return pfl_module_rule(module, machine, offset, &unwinding->rules->own, out);
}

// A rule has WAYS places in one cache line, where the newest comes first.
static inline pfl_error *rule_at(const struct perf_unwinding *unwinding, const struct pfl_machine *machine,
                                 uint32_t binary, uint64_t offset, const struct pfl_rule **out)
{
    uint64_t key = perf_longer_path(PERF_WHOLE_PATH * machine->elf_machine, perf_site_label(binary, offset));
    struct perf_cached_rule *ways = &unwinding->rules->entries[key % (CACHED_RULES / WAYS) * WAYS];
    unsigned matches = 0;
#pragma GCC unroll 4
    for (unsigned way = 0; way < WAYS; way++)
        matches |= (unsigned)(ways[way].key == key) << way;
    if (likely(matches)) {
        *out = ways[__builtin_ctz(matches)].rule;
        return NULL;
    }
    TRY(fetch_rule(unwinding, machine, binary, offset, out));
    memmove(ways + 1, ways, (WAYS - 1) * sizeof *ways);
    ways[0] = (struct perf_cached_rule){key, *out};
    return NULL;
}

static pfl_error *make_caches(struct perf_rule_cache *cache)
{
    TRY(ALLOCATE(cache->frames, RECENT_FRAMES));
    cache->entries = aligned_alloc(WAYS * sizeof *cache->entries, CACHED_RULES * sizeof *cache->entries);
    if (!cache->entries)
        return pfl_no_memory();
    memset(cache->entries, 0, CACHED_RULES * sizeof *cache->entries);
    return NULL;
}

static inline bool may_be_arm64_trampoline(const struct perf_recording *recording, const struct pfl_unwinder *unwinder,
                                           const struct perf_mapping *mapping)
{
    return unwinder->machine == &pfl_arm64 &&
           pfl_str_is(pfl_dict_str(&recording->source->names, recording->binaries.at[mapping->binary].path), "[vdso]");
}

// Python gives each function a trampoline, which on x86-64 takes one word of the stack, calls on, and returns. Builds
// that push the frame pointer there are left to that. Returns PFL_LOST, with nothing changed, for any other code.
static enum pfl_unwind_step leave_python_trampoline(const struct perf_unwinding *unwinding,
                                                    struct pfl_unwinder *unwinder, uint64_t address)
{
    enum { SIZE = 11, LANDING_PAD_SIZE = 4 };
    const struct perf_recording *recording = unwinding->recording;
    const struct perf_mapping *code =
        perf_mapping_at(&recording->history, unwinding->mappings, unwinding->jit_space, unwinding->epoch, address);
    const struct pfl_machine *machine = unwinder->machine;
    if (!code || machine != &pfl_x86_64 || unwinder->registers[machine->fp] == unwinder->registers[machine->sp] ||
        !pfl_str_starts(pfl_dict_str(&recording->source->names,
                                     recording->jit_functions.at[code->file_offset / PERF_JIT_SPAN].name),
                        "py::"))
        return PFL_LOST;
    uint64_t offset = address - code->start, size = code->end - code->start;
    bool has_word = offset > (size == SIZE + LANDING_PAD_SIZE ? LANDING_PAD_SIZE : 0) && offset < size - 1;
    return pfl_unwind_by_frame_size(unwinder, has_word ? machine->word : 0);
}

// Appends the current frame, and goes on to its caller.
static pfl_error *step(const struct perf_unwinding *unwinding, struct pfl_unwinder *unwinder, struct perf_chain *chain,
                       enum pfl_unwind_step *out)
{
    const struct perf_recording *recording = unwinding->recording;
    uint64_t pc = unwinder->registers[unwinder->machine->pc], address = pc - !unwinder->interrupted;
    const struct perf_mapping *mapping =
        perf_mapping_at(&recording->history, unwinding->mappings, unwinding->space, unwinding->epoch, address);
    *out = PFL_LOST;
    if (!mapping && !unwinder->interrupted) // Nothing could have called from there.
        return NULL;
    bool is_anonymous = !mapping || mapping->is_anonymous;
    const struct pfl_rule *rule = NULL;
    if (mapping)
        TRY(rule_at(unwinding, unwinder->machine, mapping->binary, address - mapping->start + mapping->file_offset,
                    &rule));
    if (unlikely(mapping && may_be_arm64_trampoline(recording, unwinder, mapping)))
        *out = pfl_unwind_arm64_signal(unwinder);
    // A signal handler returns to the very start of a trampoline, and not after a call.
    bool is_trampoline = *out != PFL_LOST || (rule && rule->signal_frame);
    bool may_be_jit = !rule && unwinding->jit_space != PFL_NONE && is_anonymous;
    if (*out == PFL_LOST && may_be_jit)
        *out = leave_python_trampoline(unwinding, unwinder, address);
    if (*out == PFL_LOST)
        *out = rule ? pfl_unwind_by_rule(unwinder, rule) : pfl_unwind_by_frame_pointer(unwinder);
    return VEC_PUSH(&chain->addresses, is_trampoline ? pc : address);
}

static pfl_error *find_quick_rule(const struct perf_unwinding *unwinding, const struct pfl_unwinder *unwinder,
                                  uint64_t address, const struct pfl_rule **out)
{
    const struct perf_recording *recording = unwinding->recording;
    const struct perf_mapping *mapping =
        perf_mapping_at(&recording->history, unwinding->mappings, unwinding->space, unwinding->epoch, address);
    const struct pfl_rule *rule = NULL;
    if (mapping && !may_be_arm64_trampoline(recording, unwinder, mapping))
        TRY(rule_at(unwinding, unwinder->machine, mapping->binary, address - mapping->start + mapping->file_offset,
                    &rule));
    *out = rule && rule->is_quick ? rule : NULL;
    return NULL;
}

// Does what step() would, for up to `most` frames, while their rules are quick. Since a rule is found by the stack
// pointer, no step waits for the return address that the one before has loaded.
static pfl_error *step_quickly(const struct perf_unwinding *unwinding, struct pfl_unwinder *unwinder, size_t most,
                               struct perf_chain *chain, enum pfl_unwind_step *out)
{
    struct pfl_quick_frame passed[PFL_MOST_QUICK_STEPS];
    struct pfl_quick_walk walk = pfl_quick_walk_from(unwinder, passed);
    most = MIN(most, PFL_MOST_QUICK_STEPS);
    TRY(VEC_RESERVE(&chain->addresses, chain->addresses.count + most));
    uint64_t *restrict addresses = chain->addresses.at + chain->addresses.count;
    struct perf_recent_frame *frames = unwinding->rules->frames;
    uint64_t space_and_epoch = ((uint64_t)unwinding->space << 32 | unwinding->epoch) + 1;
    for (uint64_t address = walk.pc - !unwinder->interrupted; walk.count < most && walk.pc; address = walk.pc - 1) {
        struct perf_recent_frame *frame = &frames[walk.sp / 16 % RECENT_FRAMES];
        if (frame->address != address || frame->space_and_epoch != space_and_epoch) {
            TRY(find_quick_rule(unwinding, unwinder, address, &frame->rule));
            frame->address = address;
            frame->space_and_epoch = space_and_epoch;
        }
        addresses[walk.count] = address;
        if (!frame->rule || !pfl_quick_step(&walk, unwinder, frame->rule))
            break;
    }
    chain->addresses.count += walk.count;
    *out = pfl_end_quick_walk(unwinder, walk);
    return NULL;
}

pfl_error *perf_unwind(const struct perf_unwinding *unwinding, const struct perf_sample *sample,
                       struct perf_chain *chain)
{
    struct pfl_unwinder unwinder;
    if (chain->foreign || chain->addresses.count > chain->kernel_count + 1) // It has its callers from elsewhere.
        return NULL;
    chain->cut = CUT_BY_UNWINDING;
    if (!begin(unwinding->recording, sample, &unwinder))
        return NULL;
    if (!unwinding->rules->entries)
        TRY(make_caches(unwinding->rules));
    bool has_leaf = chain->addresses.count > chain->kernel_count;
    uint64_t leaf = has_leaf ? chain->addresses.at[chain->kernel_count] : 0;
    chain->addresses.count = chain->kernel_count;
    enum pfl_unwind_step outcome = PFL_STEPPED;
    // Nearly every frame has its return address in the copy. Rules that give more frames than that are going in
    // circles.
    size_t most = chain->kernel_count + sample->stack_size / unwinder.machine->word + FRAMES_WITHOUT_STACK;
    while (outcome == PFL_STEPPED && chain->addresses.count < most) {
        if (unwinder.machine->word == sizeof(uint64_t) && !unwinder.sp_is_guess)
            TRY(step_quickly(unwinding, &unwinder, most - chain->addresses.count, chain, &outcome));
        if (outcome == PFL_STEPPED && chain->addresses.count < most)
            TRY(step(unwinding, &unwinder, chain, &outcome));
    }
    if (has_leaf)
        chain->addresses.at[chain->kernel_count] = leaf;
    // A copy that is shorter than was asked for has reached the top of the stack, so a larger one would not help.
    bool copy_is_full = sample->stack_size == sample->copy_size;
    chain->cut = outcome == PFL_OUTERMOST                       ? CUT_NOWHERE
                 : outcome == PFL_PAST_THE_COPY && copy_is_full ? CUT_BY_COPY
                                                                : CUT_BY_UNWINDING;
    return NULL;
}
