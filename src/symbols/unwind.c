#include "symbols/unwind.h"

#define BIT(number) (UINT64_C(1) << (number))

const struct pfl_machine pfl_x86_64 = {"x86_64", EM_X86_64, 8, 17, 7, 6, 16, 16, UINT64_MAX};
const struct pfl_machine pfl_i386 = {"x86", EM_386, 4, 9, 4, 5, 8, 8, UINT32_MAX};
const struct pfl_machine pfl_arm64 = {"arm64", EM_AARCH64, 8, 33, 31, 29, 32, 30, BIT(48) - 1};
const struct pfl_machine pfl_arm = {"arm", EM_ARM, 4, 16, 13, 11, 15, 14, UINT32_MAX - 1};

static inline enum pfl_unwind_step load(const struct pfl_unwinder *unwinder, uint64_t address, uint64_t *out)
{
    enum { LARGEST_FRAME = 8 << 20 }; // Farther up than this, the address is not of the stack at all.
    unsigned word = unwinder->machine->word;
    uint64_t offset = (word == 4 ? (uint32_t)address : address) - unwinder->stack_address;
    if (unlikely(offset >= unwinder->stack_size || unwinder->stack_size - offset < word))
        return offset < LARGEST_FRAME ? PFL_PAST_THE_COPY : PFL_LOST;
    const uint8_t *at = unwinder->stack + offset;
    *out = word == 4 ? load32(at, unwinder->big_endian) : load64(at, unwinder->big_endian);
    return PFL_STEPPED;
}

enum pfl_unwind_step pfl_unwinder_load(const struct pfl_unwinder *unwinder, uint64_t address, uint64_t *out)
{
    return load(unwinder, address, out);
}

static inline enum pfl_unwind_step read_register(const struct pfl_unwinder *unwinder, unsigned number, uint64_t *out)
{
    *out = unwinder->registers[number];
    return unwinder->known & BIT(number) ? PFL_STEPPED : PFL_LOST;
}

static inline enum pfl_unwind_step recover(const struct pfl_unwinder *unwinder, const struct pfl_rule *rule,
                                           struct pfl_save save, uint64_t cfa, uint64_t *out)
{
    if (likely(save.how == PFL_AT_OFFSET))
        return load(unwinder, cfa + (uint64_t)save.offset, out);
    if (save.how == PFL_IN_REGISTER)
        return read_register(unwinder, (unsigned)save.offset, out);
    if (save.how == PFL_BY_EXPRESSION)
        return pfl_evaluate(unwinder, rule->ops + save.first_op, (size_t)save.offset, cfa, false, out);
    *out = cfa + (uint64_t)save.offset;
    return PFL_STEPPED;
}

static inline enum pfl_unwind_step arrive(struct pfl_unwinder *unwinder, uint64_t pc, uint64_t sp, bool interrupted)
{
    const struct pfl_machine *machine = unwinder->machine;
    unwinder->registers[machine->pc] = pc & machine->address_mask;
    unwinder->registers[machine->sp] = machine->word == 4 ? (uint32_t)sp : sp;
    unwinder->known |= BIT(machine->pc) | BIT(machine->sp);
    // The call that led here has overwritten the link register.
    if (!interrupted && machine->link != machine->pc)
        unwinder->known &= ~BIT(machine->link);
    unwinder->interrupted = interrupted;
    unwinder->sp_is_guess = false;
    return unwinder->registers[machine->pc] ? PFL_STEPPED : PFL_OUTERMOST;
}

// The frame pointer points at where this function saved its caller's, and the rule tells where that is in the frame.
// A function that keeps no frame pointer leaves only the guess.
static void mend_stack_pointer(struct pfl_unwinder *unwinder, const struct pfl_rule *rule)
{
    const struct pfl_machine *machine = unwinder->machine;
    for (unsigned i = 0; rule->cfa.how == PFL_IS_OFFSET && rule->cfa.target == machine->sp && i < rule->save_count;
         i++) {
        uint64_t sp = unwinder->registers[machine->fp] - (uint64_t)rule->saves[i].offset - (uint64_t)rule->cfa.offset;
        if (rule->saves[i].target == machine->fp && rule->saves[i].how == PFL_AT_OFFSET &&
            sp >= unwinder->registers[machine->sp])
            unwinder->registers[machine->sp] = sp;
    }
}

enum pfl_unwind_step pfl_end_quick_walk(struct pfl_unwinder *unwinder, struct pfl_quick_walk walk)
{
    if (!walk.count)
        return PFL_STEPPED;
    uint64_t restored = 0;
    for (size_t i = walk.count; i--;) { // The outermost slot of a register has its value.
        const struct pfl_rule *rule = walk.frames[i].rule;
        for (unsigned save = 0; rule->plainly_saved & ~restored; save++) {
            unsigned target = rule->saves[save].target;
            if (!(restored & BIT(target)))
                unwinder->registers[target] = load64(
                    unwinder->stack + (walk.frames[i].base + (uint64_t)rule->saves[save].offset), unwinder->big_endian);
            restored |= BIT(target);
        }
    }
    unwinder->known = walk.known;
    return arrive(unwinder, walk.pc, walk.sp, false);
}

enum pfl_unwind_step pfl_unwind_by_rule(struct pfl_unwinder *unwinder, const struct pfl_rule *rule)
{
    if (rule->outermost)
        return PFL_OUTERMOST;
    if (unlikely(unwinder->sp_is_guess))
        mend_stack_pointer(unwinder, rule);
    const struct pfl_machine *machine = unwinder->machine;
    uint64_t cfa, sp = unwinder->registers[machine->sp];
    enum pfl_unwind_step step = rule->cfa.how == PFL_IS_OFFSET ? read_register(unwinder, rule->cfa.target, &cfa)
                                                               : pfl_evaluate(unwinder, rule->ops + rule->cfa.first_op,
                                                                              (size_t)rule->cfa.offset, 0, true, &cfa);
    if (unlikely(step != PFL_STEPPED))
        return step;
    cfa += rule->cfa.how == PFL_IS_OFFSET ? (uint64_t)rule->cfa.offset : 0;

    // Expressions read the registers of this frame, so none is changed until all are recovered.
    uint64_t values[PFL_MOST_REGISTERS], known = unwinder->known & ~BIT(machine->sp);
    for (unsigned i = 0; i < rule->save_count; i++) {
        struct pfl_save save = rule->saves[i];
        values[i] = unwinder->registers[save.target];
        step = recover(unwinder, rule, save, cfa, &values[i]);
        if (unlikely(step != PFL_STEPPED && save.target == rule->return_register))
            return step;
        // An epilogue's rule may still name the slot of a register that has been popped. That slot is under the
        // stack pointer, outside the copy, and the register itself is right again.
        bool popped = save.how == PFL_AT_OFFSET && cfa + (uint64_t)save.offset < sp;
        if (step == PFL_STEPPED)
            known |= BIT(save.target);
        else if (!popped)
            known &= ~BIT(save.target);
    }
    for (unsigned i = 0; i < rule->save_count; i++)
        unwinder->registers[rule->saves[i].target] = values[i];
    uint64_t caller_sp = known & BIT(machine->sp) ? unwinder->registers[machine->sp] : cfa;
    bool moved_up = caller_sp > sp || (caller_sp == sp && unwinder->interrupted && !rule->signal_frame);
    // A signal handler may have run on a stack of its own, anywhere.
    if (unlikely(!(known & BIT(rule->return_register)) || !(moved_up || (rule->signal_frame && caller_sp != sp))))
        return PFL_LOST;
    unwinder->known = known;
    return arrive(unwinder, unwinder->registers[rule->return_register], caller_sp, rule->signal_frame);
}

enum pfl_unwind_step pfl_unwind_by_frame_pointer(struct pfl_unwinder *unwinder)
{
    const struct pfl_machine *machine = unwinder->machine;
    uint64_t fp, pc, caller_fp;
    // 32-bit ARM has several layouts of frames, and nothing tells which is in use.
    if (machine == &pfl_arm || read_register(unwinder, machine->fp, &fp) != PFL_STEPPED ||
        fp < unwinder->registers[machine->sp] || fp % machine->word)
        return PFL_LOST;
    enum pfl_unwind_step step = load(unwinder, fp + machine->word, &pc);
    step = step == PFL_STEPPED ? load(unwinder, fp, &caller_fp) : step;
    if (step != PFL_STEPPED)
        return step;
    unwinder->registers[machine->fp] = caller_fp;
    unwinder->known = BIT(machine->fp);
    step = arrive(unwinder, pc, fp + UINT64_C(2) * machine->word, false);
    unwinder->sp_is_guess = machine == &pfl_arm64;
    return step;
}

enum pfl_unwind_step pfl_unwind_by_frame_size(struct pfl_unwinder *unwinder, unsigned size)
{
    uint64_t pc, slot = unwinder->registers[unwinder->machine->sp] + size;
    enum pfl_unwind_step step = load(unwinder, slot, &pc);
    return step == PFL_STEPPED ? arrive(unwinder, pc, slot + unwinder->machine->word, false) : step;
}

enum pfl_unwind_step pfl_unwind_arm64_signal(struct pfl_unwinder *unwinder)
{
    // On the stack are the siginfo, then the ucontext, whose machine context starts with the fault address.
    enum { REGISTERS_AT = 128 + 176 + 8 };
    const struct pfl_machine *machine = unwinder->machine;
    uint64_t saved[PFL_MOST_REGISTERS], record[2], sp = unwinder->registers[machine->sp];
    for (unsigned i = 0; i < machine->registers; i++)
        if (load(unwinder, sp + REGISTERS_AT + UINT64_C(8) * i, &saved[i]) != PFL_STEPPED)
            return PFL_LOST;
    // The kernel also points the frame pointer at a copy of the interrupted frame pointer and link register.
    for (unsigned i = 0; i < 2; i++)
        if (load(unwinder, unwinder->registers[machine->fp] + UINT64_C(8) * i, &record[i]) != PFL_STEPPED ||
            record[i] != saved[machine->fp + i] || saved[machine->sp] == sp)
            return PFL_LOST;
    memcpy(unwinder->registers, saved, sizeof saved);
    unwinder->known = BIT(machine->registers) - 1;
    return arrive(unwinder, saved[machine->pc], saved[machine->sp], true);
}
