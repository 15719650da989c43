// Walks a copy of a stack, one frame at a time. The machine that runs this need not be the one that was recorded.
#pragma once

#include <elfutils/libdw.h>

#include "base/bytes.h"
#include "base/error.h"

enum { PFL_MOST_REGISTERS = 33 };

/** Registers go by their DWARF numbers. */
struct pfl_machine {
    const char *name;
    unsigned elf_machine, word, registers;
    uint8_t sp, fp, pc;
    uint8_t link;          /**< Where a call leaves its return address; `pc` if it is pushed. */
    uint64_t address_mask; /**< Takes signatures and mode bits off a return address. */
};

extern const struct pfl_machine pfl_x86_64, pfl_i386, pfl_arm64, pfl_arm;

enum pfl_recovery { PFL_AT_OFFSET, PFL_IS_OFFSET, PFL_IN_REGISTER, PFL_BY_EXPRESSION };

/** How to get one of the caller's registers back. Offsets are from the frame's canonical address, the CFA. */
struct pfl_save {
    int32_t offset; /**< Or the other register; or the length of the expression. */
    uint8_t target;
    uint8_t how;
    uint16_t first_op; /**< Of the rule's `ops`. */
};

/** A row of call frame information. Registers that it does not list keep their values. */
struct pfl_rule {
    bool outermost, signal_frame;
    uint8_t return_register, save_count;
    struct pfl_save cfa; /**< PFL_IS_OFFSET from the register `target`, or PFL_BY_EXPRESSION. */
    /** Set if the return address, and all else but the stack pointer, is just PFL_AT_OFFSET, within these offsets. */
    uint64_t plainly_saved;
    int32_t lowest, highest;
    /** Set if it is plain, and its CFA is an offset from the stack or frame pointer. */
    bool is_quick;
    int32_t return_offset, fp_offset; /**< They are the same if the frame pointer is not saved. */
    const Dwarf_Op *ops;
    struct pfl_save saves[];
};

struct pfl_unwinder {
    const struct pfl_machine *machine;
    uint64_t registers[PFL_MOST_REGISTERS];
    uint64_t known;   /**< A bit for each register. */
    bool sp_is_guess; /**< An arm64 frame record does not tell how large its frame is. */
    bool interrupted; /**< The pc is where the code stood, and not a return address. */

    const uint8_t *stack;
    uint64_t stack_address, stack_size;
    bool big_endian;
};

enum pfl_unwind_step { PFL_STEPPED, PFL_OUTERMOST, PFL_PAST_THE_COPY, PFL_LOST };

/** Goes on to the caller. Every step either moves up the stack or leaves an interrupted frame. */
enum pfl_unwind_step pfl_unwind_by_rule(struct pfl_unwinder *unwinder, const struct pfl_rule *rule);
enum pfl_unwind_step pfl_unwind_by_frame_pointer(struct pfl_unwinder *unwinder);
/** For x86 code that has `size` bytes under its return address, and has saved no register. */
enum pfl_unwind_step pfl_unwind_by_frame_size(struct pfl_unwinder *unwinder, unsigned size);

enum { PFL_MOST_QUICK_STEPS = 128 };

/** Steps by quick rules follow only three registers. The others are restored once, at the end. */
struct pfl_quick_walk {
    uint64_t pc, sp, fp;
    uint64_t known; /**< Those that it has passed the slots of are added. */
    size_t count;
    struct pfl_quick_frame {
        const struct pfl_rule *rule;
        uint64_t base; /**< The CFA, as an offset in the copy. */
    } * frames;        /**< Room for PFL_MOST_QUICK_STEPS. */
};

static inline struct pfl_quick_walk pfl_quick_walk_from(const struct pfl_unwinder *unwinder,
                                                        struct pfl_quick_frame *frames)
{
    const struct pfl_machine *machine = unwinder->machine;
    return (struct pfl_quick_walk){unwinder->registers[machine->pc],
                                   unwinder->registers[machine->sp],
                                   unwinder->registers[machine->fp],
                                   unwinder->known,
                                   0,
                                   frames};
}

static inline bool pfl_holds_word(const struct pfl_unwinder *unwinder, uint64_t offset)
{
    return offset < unwinder->stack_size && unwinder->stack_size - offset >= sizeof(uint64_t);
}

/** False, with nothing changed, if the step needs pfl_unwind_by_rule(). The stack pointer must not be a guess. */
static ALWAYS_INLINE bool pfl_quick_step(struct pfl_quick_walk *walk, const struct pfl_unwinder *unwinder,
                                         const struct pfl_rule *rule)
{
    uint64_t cfa = (rule->cfa.target == unwinder->machine->sp ? walk->sp : walk->fp) + (uint64_t)rule->cfa.offset;
    uint64_t base = cfa - unwinder->stack_address;
    if (unlikely(!(walk->known >> rule->cfa.target & 1) || cfa <= walk->sp ||
                 !pfl_holds_word(unwinder, base + (uint64_t)rule->lowest) ||
                 !pfl_holds_word(unwinder, base + (uint64_t)rule->highest)))
        return false;
    uint64_t fp = load64(unwinder->stack + (base + (uint64_t)rule->fp_offset), unwinder->big_endian);
    walk->fp = rule->plainly_saved >> unwinder->machine->fp & 1 ? fp : walk->fp;
    walk->pc = load64(unwinder->stack + (base + (uint64_t)rule->return_offset), unwinder->big_endian) &
               unwinder->machine->address_mask;
    walk->sp = cfa;
    walk->known |= rule->plainly_saved;
    walk->frames[walk->count++] = (struct pfl_quick_frame){rule, base};
    return true;
}

/** Leaves the unwinder as the same steps by pfl_unwind_by_rule() would have. */
enum pfl_unwind_step pfl_end_quick_walk(struct pfl_unwinder *unwinder, struct pfl_quick_walk walk);

/** arm64's kernel gives its signal trampoline no rule. PFL_LOST, with nothing changed, if this is no such frame. */
enum pfl_unwind_step pfl_unwind_arm64_signal(struct pfl_unwinder *unwinder);

/** A word of the copy. */
enum pfl_unwind_step pfl_unwinder_load(const struct pfl_unwinder *unwinder, uint64_t address, uint64_t *out);

/** Evaluates a DWARF expression, and unless it ends with DW_OP_stack_value or `is_value`, loads from the result. */
enum pfl_unwind_step pfl_evaluate(const struct pfl_unwinder *unwinder, const Dwarf_Op *ops, size_t count, uint64_t cfa,
                                  bool is_value, uint64_t *out);
