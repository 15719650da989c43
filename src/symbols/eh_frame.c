#include "symbols/eh_frame.h"

#include <dwarf.h>

#include "symbols/dwarf/form.h"

enum { MOST_REMEMBERED = 2, OPERAND_MASK = 0x3f, LARGEST_NUMBER = 1 << 28, LARGEST_FACTOR = 16, MOST_COLUMNS = 128 };
enum { NEGATE_SIGNED_RETURN = 0x2d };

struct program {
    const struct pfl_machine *machine;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t location, address;
    struct pfl_plain_row *row;
    const struct pfl_plain_row *initial; /**< NULL while that is being made. */
    struct pfl_plain_row remembered[MOST_REMEMBERED];
    unsigned depth;
};

// One that is absurdly large counts as an overrun.
static inline int64_t take_number(struct cursor *in, bool is_signed)
{
    int64_t value = (int64_t)pfl_take_leb(in, is_signed);
    in->overrun |= value > LARGEST_NUMBER || value < (is_signed ? -LARGEST_NUMBER : 0);
    return value;
}

static inline uint64_t take_unsigned(struct cursor *in)
{
    return (uint64_t)take_number(in, false);
}

// The registers that the unwinder does not follow are passed over.
static inline bool set_column(struct program *program, uint64_t column, bool is_saved, int64_t offset)
{
    if (column < program->machine->registers) {
        program->row->saved = (program->row->saved & ~(UINT64_C(1) << column)) | (uint64_t)is_saved << column;
        program->row->offsets[column] = (int32_t)offset;
    }
    return column < MOST_COLUMNS && column != program->machine->sp && offset == (int32_t)offset;
}

static inline bool restore_column(struct program *program, uint64_t column)
{
    const struct pfl_plain_row *initial = program->initial;
    bool is_saved = initial && column < program->machine->registers && (initial->saved >> column & 1);
    return initial && set_column(program, column, is_saved, is_saved ? initial->offsets[column] : 0);
}

static inline bool advance(struct program *program, uint64_t delta)
{
    program->location += delta * program->code_factor;
    return program->initial != NULL;
}

static inline bool run_instruction(struct program *program, struct cursor *in)
{
    struct pfl_plain_row *row = program->row;
    uint8_t code = take8(in);
    uint64_t column = code & OPERAND_MASK;
    switch (code > OPERAND_MASK ? code & ~OPERAND_MASK : code) {
    case DW_CFA_advance_loc:
        return advance(program, code & OPERAND_MASK);
    case DW_CFA_advance_loc1:
        return advance(program, take8(in));
    case DW_CFA_advance_loc2:
        return advance(program, take16(in));
    case DW_CFA_offset:
        return set_column(program, column, true, take_number(in, false) * program->data_factor);
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        column = take_unsigned(in);
        return set_column(program, column, true,
                          take_number(in, code == DW_CFA_offset_extended_sf) * program->data_factor);
    case DW_CFA_restore:
        return restore_column(program, column);
    case DW_CFA_restore_extended:
        return restore_column(program, take_unsigned(in));
    case DW_CFA_def_cfa:
        row->cfa_register = take_unsigned(in);
        row->cfa_offset = take_number(in, false);
        return true;
    case DW_CFA_def_cfa_register:
        row->cfa_register = take_unsigned(in);
        return program->initial != NULL;
    case DW_CFA_def_cfa_offset:
        row->cfa_offset = take_number(in, false);
        return program->initial != NULL;
    case DW_CFA_remember_state:
        if (!program->initial || program->depth == MOST_REMEMBERED)
            return false;
        program->remembered[program->depth++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (!program->depth)
            return false;
        *row = program->remembered[--program->depth];
        return true;
    case DW_CFA_GNU_args_size:
        take_unsigned(in);
        return true;
    case NEGATE_SIGNED_RETURN: // The unwinder takes the signature off every return address.
        return program->machine == &pfl_arm64;
    default:
        return code == DW_CFA_nop;
    }
}

static bool run(struct program *program, struct cursor in)
{
    while (cursor_left(&in) && !in.overrun && program->location <= program->address)
        if (!run_instruction(program, &in))
            return false;
    return !in.overrun;
}

// What follows the length of the entry at an offset.
static struct cursor entry_at(const struct pfl_unwind_index *index, uint64_t offset)
{
    struct cursor in = cursor_over(index->entries.at, index->entries.size, index->big_endian);
    take_bytes(&in, offset);
    uint32_t size = take32(&in);
    const uint8_t *body = take_bytes(&in, size);
    if (!in.overrun)
        in = cursor_over(body, size, index->big_endian);
    return in;
}

// Takes a common information entry whose functions give their ranges in 32 bits, and are no signal frames.
static bool run_common_entry(struct program *program, struct cursor in)
{
    if (take32(&in) != 0 || take8(&in) != 1)
        return false;
    struct pfl_str augmentation = take_string(&in);
    program->code_factor = take_unsigned(&in);
    program->data_factor = take_number(&in, true);
    *program->row = (struct pfl_plain_row){.cfa_register = UINT64_MAX, .return_register = take8(&in)};
    uint64_t size = take_unsigned(&in);
    const uint8_t *data = take_bytes(&in, size);
    enum { USUAL = DW_EH_PE_pcrel | DW_EH_PE_sdata4, WITH_PERSONALITY_SIZE = 7 };
    bool is_usual = !in.overrun && (pfl_str_is(augmentation, "zR")
                                        ? size == 1
                                        : pfl_str_is(augmentation, "zPLR") && size == WITH_PERSONALITY_SIZE &&
                                              data[0] == (DW_EH_PE_indirect | USUAL) && data[size - 2] == USUAL);
    return is_usual && data[size - 1] == USUAL && program->code_factor <= LARGEST_FACTOR && run(program, in) &&
           program->row->cfa_register != UINT64_MAX;
}

bool pfl_read_plain_row(const struct pfl_unwind_index *index, const struct pfl_machine *machine, uint64_t address,
                        struct pfl_plain_row *out)
{
    uint64_t start, offset;
    if (!pfl_unwind_entry_of(index, address, &start, &offset))
        return false;
    struct program program;
    program.machine = machine;
    program.location = program.depth = 0;
    program.address = address - start;
    program.row = out;
    program.initial = NULL;
    struct cursor in = entry_at(index, offset);
    uint32_t back = take32(&in);
    if (in.overrun || !back || !run_common_entry(&program, entry_at(index, offset + sizeof back - back)))
        return false;
    struct pfl_plain_row initial = *out;
    program.initial = &initial;
    take_bytes(&in, 2 * sizeof(uint32_t));
    take_bytes(&in, take_unsigned(&in));
    return run(&program, in) && out->cfa_register < machine->registers && out->return_register < machine->registers &&
           (out->saved >> out->return_register & 1);
}
