// The DWARF expressions that call frame information uses: for PLT stubs, realigned stacks and signal frames.
#include <dwarf.h>

#include "symbols/unwind.h"

enum { DEEPEST_STACK = 64, MOST_OPERATIONS = 1000, BRANCH_SIZE = 3 };

struct evaluation {
    const struct pfl_unwinder *unwinder;
    uint64_t stack[DEEPEST_STACK];
    size_t depth;
    enum pfl_unwind_step outcome; /**< The first failure sticks. */
};

static void fail(struct evaluation *state, enum pfl_unwind_step why)
{
    state->outcome = state->outcome == PFL_STEPPED ? why : state->outcome;
}

static void push(struct evaluation *state, uint64_t value)
{
    if (state->depth == DEEPEST_STACK)
        fail(state, PFL_LOST);
    else
        state->stack[state->depth++] = state->unwinder->machine->word == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluation *state, uint64_t below)
{
    if (below < state->depth)
        return state->stack[state->depth - 1 - below];
    fail(state, PFL_LOST);
    return 0;
}

static uint64_t pop(struct evaluation *state)
{
    uint64_t value = peek(state, 0);
    state->depth -= state->depth != 0;
    return value;
}

static void push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
    if (number < PFL_MOST_REGISTERS && state->unwinder->known >> number & 1)
        push(state, state->unwinder->registers[number] + offset);
    else
        fail(state, PFL_LOST);
}

static void dereference(struct evaluation *state)
{
    uint64_t value = 0;
    enum pfl_unwind_step step = pfl_unwinder_load(state->unwinder, pop(state), &value);
    fail(state, step);
    push(state, value);
}

static int64_t as_signed(const struct evaluation *state, uint64_t value)
{
    return state->unwinder->machine->word == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t combine(struct evaluation *state, unsigned operation)
{
    uint64_t b = pop(state), a = pop(state);
    int64_t left = as_signed(state, a), right = as_signed(state, b);
    // clang-format off
    switch (operation) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_and: return a & b;
    case DW_OP_or: return a | b;
    case DW_OP_xor: return a ^ b;
    case DW_OP_shl: return b < 64 ? a << b : 0;
    case DW_OP_shr: return b < 64 ? a >> b : 0;
    case DW_OP_shra: return (uint64_t)(left >> MIN(b, 63));
    case DW_OP_eq: return left == right;
    case DW_OP_ne: return left != right;
    case DW_OP_lt: return left < right;
    case DW_OP_le: return left <= right;
    case DW_OP_gt: return left > right;
    case DW_OP_ge: return left >= right;
    default: break;
    }
    // clang-format on
    if (b && operation == DW_OP_mod)
        return a % b;
    if (b && operation == DW_OP_div)
        return right == -1 ? -a : (uint64_t)(left / right);
    fail(state, PFL_LOST);
    return 0;
}

static void rotate(struct evaluation *state, size_t count)
{
    peek(state, count - 1);
    for (size_t i = 1; i < count && state->outcome == PFL_STEPPED; i++) {
        uint64_t *upper = &state->stack[state->depth - i], value = upper[0];
        upper[0] = upper[-1];
        upper[-1] = value;
    }
}

static void apply(struct evaluation *state, const Dwarf_Op *op, uint64_t cfa)
{
    unsigned atom = op->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        push(state, atom - DW_OP_lit0);
    else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        push_register(state, atom - DW_OP_breg0, op->number);
    else if (atom == DW_OP_bregx)
        push_register(state, op->number, op->number2);
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        push(state, op->number);
    else if (atom == DW_OP_call_frame_cfa)
        push(state, cfa);
    else if (atom == DW_OP_deref || (atom == DW_OP_deref_size && op->number == state->unwinder->machine->word))
        dereference(state);
    else if (atom == DW_OP_plus_uconst)
        push(state, pop(state) + op->number);
    else if (atom == DW_OP_neg || atom == DW_OP_not)
        push(state, ~pop(state) + (atom == DW_OP_neg));
    else if (atom == DW_OP_abs)
        push(state, as_signed(state, peek(state, 0)) < 0 ? -pop(state) : pop(state));
    else if (atom == DW_OP_dup || atom == DW_OP_over || atom == DW_OP_pick)
        push(state, peek(state, atom == DW_OP_pick ? op->number : atom == DW_OP_over));
    else if (atom == DW_OP_drop)
        pop(state);
    else if (atom == DW_OP_swap || atom == DW_OP_rot)
        rotate(state, atom == DW_OP_swap ? 2 : 3);
    else if (atom != DW_OP_nop && atom != DW_OP_stack_value)
        push(state, combine(state, atom));
}

// A branch names its target in bytes. One past the last operation ends the expression.
static size_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
    uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
    size_t target = 0;
    while (target < count && ops[target].offset != offset)
        target++;
    return target;
}

enum pfl_unwind_step pfl_evaluate(const struct pfl_unwinder *unwinder, const Dwarf_Op *ops, size_t count, uint64_t cfa,
                                  bool is_value, uint64_t *out)
{
    struct evaluation state = {.unwinder = unwinder};
    for (size_t next = 0, done = 0; next < count && state.outcome == PFL_STEPPED; done++) {
        const Dwarf_Op *op = &ops[next++];
        if (done == MOST_OPERATIONS)
            fail(&state, PFL_LOST);
        else if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
            apply(&state, op, cfa);
        else if (op->atom == DW_OP_skip || pop(&state))
            next = branch_target(ops, count, op);
    }
    if (!is_value && !(count && ops[count - 1].atom == DW_OP_stack_value))
        dereference(&state);
    uint64_t result = pop(&state);
    if (state.outcome == PFL_STEPPED)
        *out = result;
    return state.outcome;
}
