#include "formats/perf/simpleperf/files.h"

#include "base/lines.h"

enum { WIRE_NUMBER = 0, WIRE_64 = 1, WIRE_BYTES = 2, WIRE_32 = 5 };
enum { FIELD_PATH = 1, FIELD_TYPE, FIELD_CODE_ADDRESS, FIELD_SYMBOL, FIELD_DEX, FIELD_ELF, FIELD_MODULE };
enum { FIELD_START = 1, FIELD_SIZE, FIELD_NAME };

/** The kernel's list has no sizes, so a symbol reaches to the next, but no further than this. */
enum { LONGEST_REACH = 1 << 20 };

void simpleperf_files_free(struct simpleperf_files *files)
{
    for (size_t i = 0; i < files->list.count; i++)
        free(files->list.at[i].symbols.at);
    free(files->list.at);
    free(files->kallsyms.symbols.at);
    pfl_map_free(&files->by_path);
    pfl_arena_free(&files->names);
}

static pfl_error *add_symbol(struct simpleperf_files *files, struct simpleperf_file *file, uint64_t start,
                             uint64_t size, struct pfl_str name)
{
    struct simpleperf_symbol symbol = {start, size, pfl_arena_copy(&files->names, name)};
    if (!symbol.name)
        return pfl_no_memory();
    file->has_trampolines |= simpleperf_is_trampoline(&symbol);
    return VEC_PUSH(&file->symbols, symbol);
}

static pfl_error *take_plain_file(struct simpleperf_files *files, struct simpleperf_file *file, struct cursor *in,
                                  struct pfl_str *path)
{
    *path = take_string(in);
    file->type = take32(in);
    file->code_address = take64(in);
    for (uint32_t count = take32(in); count && !in->overrun; count--) {
        uint64_t start = take64(in), size = take32(in);
        TRY(add_symbol(files, file, start, size, take_string(in)));
    }
    if (file->type == FILE_DEX)
        take_items(in, take32(in), sizeof(uint64_t));
    else if (cursor_left(in))
        file->code_offset = take64(in);
    return NULL;
}

static uint64_t take_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = take8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->overrun = true;
    return 0;
}

struct field {
    uint64_t number, value;
    struct cursor bytes;
};

static bool take_field(struct cursor *in, struct field *out)
{
    if (!cursor_left(in) || in->overrun)
        return false;
    uint64_t tag = take_varint(in), wire = tag & 7;
    *out = (struct field){tag >> 3, wire == WIRE_NUMBER ? take_varint(in) : 0, cursor_over(in->pos, 0, false)};
    uint64_t size = wire == WIRE_BYTES ? take_varint(in) : wire == WIRE_64 ? 8 : wire == WIRE_32 ? 4 : 0;
    const uint8_t *bytes = take_bytes(in, size);
    in->overrun |= wire > WIRE_BYTES && wire != WIRE_32;
    if (bytes)
        out->bytes = cursor_over(bytes, size, false);
    return !in->overrun;
}

static pfl_error *take_protobuf_symbol(struct simpleperf_files *files, struct simpleperf_file *file, struct cursor *in)
{
    uint64_t start = 0, size = 0;
    struct pfl_str name = pfl_cstr("");
    for (struct field field; take_field(in, &field);) {
        start = field.number == FIELD_START ? field.value : start;
        size = field.number == FIELD_SIZE ? field.value : size;
        name = field.number == FIELD_NAME ? take_padded(&field.bytes, cursor_left(&field.bytes)) : name;
    }
    return add_symbol(files, file, start, size, name);
}

static pfl_error *take_protobuf_file(struct simpleperf_files *files, struct simpleperf_file *file, struct cursor *in,
                                     struct pfl_str *path)
{
    for (struct field field, inner; take_field(in, &field); in->overrun |= field.bytes.overrun) {
        if (field.number == FIELD_PATH)
            *path = take_padded(&field.bytes, cursor_left(&field.bytes));
        else if (field.number == FIELD_TYPE)
            file->type = (uint32_t)field.value;
        else if (field.number == FIELD_CODE_ADDRESS)
            file->code_address = field.value;
        else if (field.number == FIELD_SYMBOL)
            TRY(take_protobuf_symbol(files, file, &field.bytes));
        else if (field.number == FIELD_ELF || field.number == FIELD_MODULE)
            file->code_offset = take_field(&field.bytes, &inner) && inner.number == 1 ? inner.value : 0;
    }
    return NULL;
}

static int by_start(const void *left, const void *right)
{
    const struct simpleperf_symbol *a = left, *b = right;
    return ORDER(a->start, b->start);
}

pfl_error *simpleperf_take_files(struct simpleperf_files *files, struct pfl_dict *paths, bool protobuf,
                                 struct cursor *in)
{
    while (cursor_left(in) && !in->overrun) {
        uint32_t size = take32(in);
        const uint8_t *bytes = take_bytes(in, size);
        if (!bytes)
            break;
        TRY(VEC_PUSH(&files->list, (struct simpleperf_file){.code_offset = UINT64_MAX}));
        struct simpleperf_file *file = &files->list.at[files->list.count - 1];
        struct cursor entry = cursor_over(bytes, size, false);
        struct pfl_str path = pfl_cstr("");
        TRY((protobuf ? take_protobuf_file : take_plain_file)(files, file, &entry, &path));
        in->overrun = entry.overrun;
        VEC_SORT(&file->symbols, by_start);
        TRY(pfl_intern(paths, path, &file->path));
        TRY(pfl_map_put(&files->by_path, 0, file->path, files->list.count - 1));
    }
    return NULL;
}

pfl_error *simpleperf_take_kallsyms(struct simpleperf_files *files, struct pfl_str text)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    pfl_put_str(&lines.text, text);
    TRY(pfl_buffer_check(&lines.text));
    files->kallsyms.symbols.count = 0;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        uint64_t address;
        bool has_address = pfl_parse_hex(pfl_take_word(&line), &address) && address;
        struct pfl_str type = pfl_take_word(&line), name = pfl_take_word(&line);
        if (has_address && name.size && ((type.at[0] | 0x20) == 't' || (type.at[0] | 0x20) == 'w'))
            TRY(add_symbol(files, &files->kallsyms, address, LONGEST_REACH, name));
    }
    VEC_SORT(&files->kallsyms.symbols, by_start);
    return NULL;
}

const struct simpleperf_symbol *simpleperf_symbol_at(const struct simpleperf_file *file, uint64_t address)
{
    size_t after = file ? FIRST_WITHOUT(i, 0, file->symbols.count, file->symbols.at[i].start <= address) : 0;
    const struct simpleperf_symbol *symbol = after ? &file->symbols.at[after - 1] : NULL;
    return symbol && address - symbol->start < symbol->size && *symbol->name ? symbol : NULL;
}
