#include "symbols/dwarf/line_table.h"

#include <dwarf.h>

#include "symbols/dwarf/entry.h"

/** Longer than any that a system takes. Many files may share a folder, so without it they could fill the memory. */
enum { LONGEST_PATH = 1 << 15 };

struct program {
    struct pfl_layout layout;
    uint8_t instruction_size, line_range, first_special;
    int line_base;
    const uint8_t *operand_counts; /**< Of the standard opcodes, from 1. */
    struct cursor names;           /**< The lists of folders and files. */
    struct {
        uint16_t address;
        int16_t line;
    } steps[UINT8_MAX + 1]; /**< By special opcode. */
};

void pfl_line_table_free(struct pfl_line_table *table)
{
    free(table->rows.at);
    free(table->guide.below);
    free(table->files.at);
    pfl_arena_free(&table->paths);
    *table = (struct pfl_line_table){0};
}

// Narrows `in` to the program's instructions.
static bool read_header(struct cursor *in, struct program *out)
{
    uint64_t length;
    out->layout.offset_size = pfl_take_length(in, &length);
    in->end = in->pos + MIN(length, cursor_left(in));
    unsigned version = take16(in);
    take_bytes(in, version >= 5 ? 2 : 0); // The sizes of an address and of a segment.
    uint64_t header_length = pfl_take_sized(in, out->layout.offset_size);
    struct cursor header = *in;
    take_bytes(in, header_length);
    header.end = in->pos;
    out->instruction_size = take8(&header);
    take_bytes(&header, version >= 4 ? 2 : 1); // Operations in an instruction, and whether rows are statements.
    out->line_base = (take8(&header) ^ 0x80) - 0x80;
    out->line_range = take8(&header);
    out->first_special = take8(&header);
    out->operand_counts = take_bytes(&header, out->first_special - 1U);
    out->layout.version = (uint8_t)version;
    out->names = header;
    if (version < 2 || version > 5 || !out->line_range || header.overrun || in->overrun)
        return false;
    for (int opcode = out->first_special; opcode <= UINT8_MAX; opcode++) {
        out->steps[opcode].address =
            (uint16_t)((opcode - out->first_special) / out->line_range * out->instruction_size);
        out->steps[opcode].line = (int16_t)(out->line_base + (opcode - out->first_special) % out->line_range);
    }
    return true;
}

/** A folder or a file, as the header lists it. */
struct listed {
    const char *name; /**< NULL if unknown. */
    uint64_t folder;
    const uint8_t *sum;
};

typedef VEC(struct listed) name_list;

// Before version 5, both lists count from 1, and folder 0 is the unit's.
static pfl_error *read_plain_list(struct cursor *in, const char *first, bool of_files, name_list *out)
{
    TRY(VEC_PUSH(out, (struct listed){first}));
    for (struct pfl_str name; (name = take_string(in)).size;) {
        TRY(VEC_PUSH(out, (struct listed){name.at, of_files ? pfl_take_leb(in, false) : 0}));
        for (int unused = 0; of_files && unused < 2; unused++) // Its time and size.
            pfl_take_leb(in, false);
    }
    return NULL;
}

static pfl_error *read_described_list(struct cursor *in, const struct pfl_unit *unit, struct pfl_layout layout,
                                      name_list *out)
{
    static const uint8_t unknown[PFL_MD5_SIZE]; // What GNU as writes if only other files have a sum.
    unsigned fields = take8(in);
    const struct cursor formats = *in;
    for (unsigned i = 0; i < 2 * fields; i++)
        pfl_take_leb(in, false);
    for (uint64_t count = pfl_take_leb(in, false); count; count--) {
        struct cursor format = formats;
        struct listed item = {0};
        const uint8_t *start = in->pos;
        for (unsigned i = 0; i < fields; i++) {
            uint64_t content = pfl_take_leb(&format, false), form = pfl_take_leb(&format, false);
            const uint8_t *bytes = in->pos;
            struct pfl_form_value value = pfl_take_value(in, pfl_form_of(form, layout), layout);
            if (in->overrun)
                return NULL;
            if (content == DW_LNCT_path)
                item.name = pfl_value_string(unit, value);
            else if (content == DW_LNCT_directory_index && value.meaning == PFL_NUMBER)
                item.folder = value.number;
            else if (content == DW_LNCT_MD5 && form == DW_FORM_data16 && memcmp(bytes, unknown, PFL_MD5_SIZE) != 0)
                item.sum = bytes;
        }
        if (in->pos == start)
            return NULL;
        TRY(VEC_PUSH(out, item));
    }
    return NULL;
}

// Compilers differ in whether a relative folder already starts with the unit's.
static pfl_error *join_path(const char *base, const char *folder, const char *name, struct pfl_buffer *scratch,
                            struct pfl_arena *paths, const char **out)
{
    *out = name;
    if (name[0] == '/')
        return NULL;
    scratch->size = 0;
    pfl_put_str(scratch, pfl_padded_str(base, base ? LONGEST_PATH : 0));
    size_t prefix = scratch->size + (scratch->size != 0);
    pfl_puts(scratch, prefix ? "/" : "");
    pfl_put_str(scratch, pfl_padded_str(folder, folder ? LONGEST_PATH : 0));
    pfl_puts(scratch, folder ? "/" : "");
    pfl_put_str(scratch, pfl_padded_str(name, LONGEST_PATH));
    TRY(pfl_buffer_check(scratch));
    struct pfl_str whole = pfl_buffer_str(scratch), own = pfl_bytes_from(whole, prefix);
    bool needs_base = own.at[0] != '/' && (own.size < prefix || memcmp(own.at, whole.at, prefix) != 0);
    *out = pfl_arena_copy(paths, needs_base ? whole : own);
    return *out ? NULL : pfl_no_memory();
}

static pfl_error *read_files(struct program *program, const struct pfl_unit *unit, struct pfl_line_table *out)
{
    SCOPED_VEC name_list folders = {0};
    SCOPED_VEC name_list files = {0};
    SCOPED_BUFFER(scratch);
    struct cursor *in = &program->names;
    bool is_5 = program->layout.version >= 5;
    TRY(is_5 ? read_described_list(in, unit, program->layout, &folders)
             : read_plain_list(in, unit->folder, false, &folders));
    TRY(is_5 ? read_described_list(in, unit, program->layout, &files) : read_plain_list(in, NULL, true, &files));
    TRY(VEC_EXTEND(&out->files, in->overrun ? 0 : files.count, 0));
    for (size_t i = 0; i < out->files.count; i++) {
        struct listed file = files.at[i];
        out->files.at[i].sum = file.sum;
        if (file.name && file.folder < folders.count)
            TRY(join_path(unit->folder, folders.at[file.folder].name, file.name, &scratch, &out->paths,
                          &out->files.at[i].path));
    }
    return NULL;
}

enum effect { NO_ROW, ROW, LAST_ROW };

static ALWAYS_INLINE enum effect run_extended(struct cursor *in, struct pfl_line_row *state)
{
    uint64_t size = pfl_take_leb(in, false);
    const uint8_t *body = take_bytes(in, size);
    if (body && size > 4 && body[0] == DW_LNE_set_address)
        state->address = size > 8 ? load64(body + 1, in->big_endian) : load32(body + 1, in->big_endian);
    return body && size && body[0] == DW_LNE_end_sequence ? LAST_ROW : NO_ROW;
}

static ALWAYS_INLINE enum effect run_one(struct cursor *in, const struct program *program, struct pfl_line_row *state)
{
    unsigned opcode = take8(in);
    if (opcode >= program->first_special) {
        state->address += program->steps[opcode].address;
        state->line += (uint32_t)program->steps[opcode].line;
        return ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(in, state);
    case DW_LNS_const_add_pc:
        state->address += program->steps[UINT8_MAX].address;
        return NO_ROW;
    case DW_LNS_advance_pc:
        state->address += pfl_take_leb(in, false) * program->instruction_size;
        return NO_ROW;
    case DW_LNS_fixed_advance_pc:
        state->address += take16(in);
        return NO_ROW;
    case DW_LNS_advance_line:
        state->line += (uint32_t)pfl_take_leb(in, true);
        return NO_ROW;
    case DW_LNS_set_file:
        state->file = (uint32_t)pfl_take_leb(in, false);
        return NO_ROW;
    default:
        for (unsigned count = program->operand_counts[opcode - 1]; count; count--)
            pfl_take_leb(in, false);
        return opcode == DW_LNS_copy ? ROW : NO_ROW;
    }
}

static pfl_error *run_program(struct cursor in, const struct program *program, struct pfl_line_table *out)
{
    const struct pfl_line_row start = {0, 1, 1};
    size_t kept = 0, count = 0;
    uint64_t last = 0;
    for (struct pfl_line_row state = start; cursor_left(&in);) {
        enum effect effect = run_one(&in, program, &state);
        if (effect == NO_ROW)
            continue;
        count -= (count > kept) & (last == state.address); // Of several rows for one address, the last counts.
        last = state.address;
        state.file = effect == LAST_ROW ? PFL_NONE : state.file;
        TRY(VEC_RESERVE(&out->rows, count + 1));
        out->rows.at[count++] = state;
        if (effect == LAST_ROW) {
            bool dropped = out->rows.at[kept].address <= 1 || out->rows.at[kept].address >= state.address;
            kept = count = dropped ? kept : count;
            state = start;
        }
    }
    out->rows.count = kept;
    return NULL;
}

// Where one sequence ends and another has a row, the row counts.
static void keep_one_row_per_address(struct pfl_line_table *table)
{
    struct pfl_line_row *rows = table->rows.at;
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        bool repeats = kept && rows[kept - 1].address == rows[i].address;
        if (!repeats || rows[i].file != PFL_NONE) {
            kept -= repeats;
            rows[kept++] = rows[i];
        }
    }
    table->rows.count = kept;
}

pfl_error *pfl_line_table_read(const struct pfl_unit *unit, struct pfl_line_table *out)
{
    pfl_line_table_free(out);
    struct cursor in =
        pfl_cursor_from(pfl_units_section(unit->file, PFL_DEBUG_LINE), unit->lines_offset, unit->layout.big_endian);
    struct program program = {.layout = unit->layout};
    if (!read_header(&in, &program))
        return NULL;
    TRY(read_files(&program, unit, out));
    TRY(run_program(in, &program, out));
    TRY(VEC_SORT_BY_ADDRESS(&out->rows));
    keep_one_row_per_address(out);
    return pfl_address_guide_make(out->rows.at, out->rows.count, sizeof *out->rows.at, &out->guide);
}

const struct pfl_line_row *pfl_line_table_find(const struct pfl_line_table *table, uint64_t address)
{
    size_t after = pfl_guided_count(&table->guide, table->rows.at, table->rows.count, sizeof *table->rows.at, address);
    return after && table->rows.at[after - 1].file != PFL_NONE ? &table->rows.at[after - 1] : NULL;
}
