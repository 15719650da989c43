#include "symbols/line_table.h"

#include <dwarf.h>

#include "symbols/elf_file.h"
#include "symbols/source_sum.h"

struct program {
    uint8_t instruction_size, line_range, first_special;
    int line_base;
    const uint8_t *operand_counts; /**< Of the standard opcodes, from 1. */
    unsigned version, offset_size;
    struct cursor names; /**< The lists of folders and files. */
};

struct cursor pfl_line_section(Dwarf *dwarf)
{
    struct pfl_elf file = {.elf = dwarf_getelf(dwarf)};
    GElf_Shdr header;
    Elf_Scn *section = pfl_elf_section(&file, ".debug_line", &header);
    const Elf_Data *lines = elf_getdata(section ? section : pfl_elf_section(&file, ".zdebug_line", &header),
                                        NULL); // It is inflated by now.
    const char *identity = elf_getident(file.elf, NULL);
    if (lines && lines->d_buf && identity)
        return cursor_over(lines->d_buf, lines->d_size, identity[EI_DATA] == ELFDATA2MSB);
    return (struct cursor){0};
}

static uint64_t take_leb(struct cursor *in, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = take8(in);
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift + 7 < 64 ? value | UINT64_MAX << (shift + 7) : value;
    }
}

// Narrows `in` to the program's instructions.
static bool read_header(struct cursor *in, struct program *out)
{
    uint64_t length = take32(in);
    bool wide = length == UINT32_MAX;
    length = wide ? take64(in) : length;
    in->end = in->pos + MIN(length, cursor_left(in));
    unsigned version = take16(in);
    take_bytes(in, version >= 5 ? 2 : 0); // The sizes of an address and of a segment.
    uint64_t header_length = wide ? take64(in) : take32(in);
    struct cursor header = *in;
    take_bytes(in, header_length);
    out->instruction_size = take8(&header);
    take_bytes(&header, version >= 4 ? 2 : 1); // Operations in an instruction, and whether rows are statements.
    out->line_base = (take8(&header) ^ 0x80) - 0x80;
    out->line_range = take8(&header);
    out->first_special = take8(&header);
    out->operand_counts = take_bytes(&header, out->first_special - 1U);
    out->version = version;
    out->offset_size = wide ? 8 : 4;
    out->names = header;
    return version >= 2 && version <= 5 && out->line_range && !header.overrun && !in->overrun;
}

// False for a form that no compiler is known to use here. Any other takes a byte at least.
static bool skip_value(struct cursor *in, uint64_t form, unsigned offset_size)
{
    unsigned size = form == DW_FORM_line_strp || form == DW_FORM_strp ? offset_size
                    : form == DW_FORM_data16                          ? PFL_MD5_SIZE
                    : form == DW_FORM_data2                           ? 2
                                                                      : form == DW_FORM_data1;
    if (form == DW_FORM_string)
        take_string(in);
    else if (form == DW_FORM_udata)
        take_leb(in, false);
    else
        return size && take_bytes(in, size);
    return !in->overrun;
}

// Walks one of DWARF 5's lists, up to the sum of entry `wanted` if it has one. False if it cannot be read.
static bool walk_list(struct cursor *in, unsigned offset_size, uint64_t wanted, const uint8_t **sum)
{
    unsigned fields = take8(in);
    const struct cursor formats = *in;
    for (unsigned i = 0; i < 2 * fields; i++)
        take_leb(in, false);
    for (uint64_t entry = 0, count = take_leb(in, false); fields && entry < count; entry++) {
        struct cursor format = formats;
        for (unsigned i = 0; i < fields; i++) {
            uint64_t content = take_leb(&format, false), form = take_leb(&format, false);
            if (entry == wanted && content == DW_LNCT_MD5 && form == DW_FORM_data16)
                return (*sum = take_bytes(in, PFL_MD5_SIZE)) != NULL;
            if (!skip_value(in, form, offset_size))
                return false;
        }
    }
    return !in->overrun;
}

const uint8_t *pfl_line_table_sum(struct cursor in, uint64_t file)
{
    static const uint8_t unknown[PFL_MD5_SIZE]; // What GNU as writes if only other files have a sum.
    struct program program;
    const uint8_t *sum = NULL;
    bool is_read = read_header(&in, &program) && program.version >= 5 &&
                   walk_list(&program.names, program.offset_size, UINT64_MAX, &sum) &&
                   walk_list(&program.names, program.offset_size, file, &sum);
    return is_read && sum && memcmp(sum, unknown, PFL_MD5_SIZE) != 0 ? sum : NULL;
}

enum effect { NO_ROW, ROW, LAST_ROW };

static enum effect run_extended(struct cursor *in, struct pfl_line_row *state)
{
    uint64_t size = take_leb(in, false);
    const uint8_t *body = take_bytes(in, size);
    if (body && size > 4 && body[0] == DW_LNE_set_address)
        state->address = size > 8 ? load64(body + 1, in->big_endian) : load32(body + 1, in->big_endian);
    return body && size && body[0] == DW_LNE_end_sequence ? LAST_ROW : NO_ROW;
}

static enum effect run_one(struct cursor *in, const struct program *program, struct pfl_line_row *state)
{
    unsigned opcode = take8(in);
    if (opcode >= program->first_special || opcode == DW_LNS_const_add_pc) {
        bool special = opcode >= program->first_special;
        unsigned steps = (special ? opcode : UINT8_MAX) - program->first_special;
        state->address += (uint64_t)(steps / program->line_range) * program->instruction_size;
        state->line += special ? (uint32_t)(program->line_base + (int)(steps % program->line_range)) : 0;
        return special ? ROW : NO_ROW;
    }
    if (opcode == 0)
        return run_extended(in, state);
    if (opcode == DW_LNS_advance_pc)
        state->address += take_leb(in, false) * program->instruction_size;
    else if (opcode == DW_LNS_fixed_advance_pc)
        state->address += take16(in);
    else if (opcode == DW_LNS_advance_line)
        state->line += (uint32_t)take_leb(in, true);
    else if (opcode == DW_LNS_set_file)
        state->file = (uint32_t)take_leb(in, false);
    else
        for (unsigned count = program->operand_counts[opcode - 1]; count; count--)
            take_leb(in, false);
    return opcode == DW_LNS_copy ? ROW : NO_ROW;
}

// Where one sequence ends and the next begins, the end comes first.
static int by_address(const void *left, const void *right)
{
    const struct pfl_line_row *a = left, *b = right;
    int order = ORDER(a->address, b->address);
    order = order ? order : ORDER(b->file == PFL_NONE, a->file == PFL_NONE);
    return order ? order : ORDER(a->turn, b->turn);
}

pfl_error *pfl_line_table_read(struct cursor in, struct pfl_line_table *out)
{
    struct program program;
    if (!read_header(&in, &program))
        return NULL;
    const struct pfl_line_row start = {0, 1, 1, 0};
    size_t kept = 0;
    for (struct pfl_line_row state = start; cursor_left(&in);) {
        enum effect effect = run_one(&in, &program, &state);
        if (effect == NO_ROW)
            continue;
        // Of several rows for one address, the last counts.
        out->rows.count -= out->rows.count > kept && out->rows.at[out->rows.count - 1].address == state.address;
        state.turn = (uint32_t)out->rows.count;
        state.file = effect == LAST_ROW ? PFL_NONE : state.file;
        TRY(VEC_PUSH(&out->rows, state));
        if (effect == LAST_ROW) {
            bool dropped = out->rows.at[kept].address <= 1 || out->rows.at[kept].address >= state.address;
            kept = out->rows.count = dropped ? kept : out->rows.count;
            state = start;
        }
    }
    out->rows.count = kept;
    VEC_SORT(&out->rows, by_address);
    return NULL;
}

const struct pfl_line_row *pfl_line_table_find(const struct pfl_line_table *table, uint64_t address)
{
    size_t after = FIRST_WITHOUT(i, 0, table->rows.count, table->rows.at[i].address <= address);
    return after && table->rows.at[after - 1].file != PFL_NONE ? &table->rows.at[after - 1] : NULL;
}
