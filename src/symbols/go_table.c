#include "symbols/go_table.h"

#include "base/bytes.h"

#define GO_1_16 0xfffffffa
#define GO_1_18 0xfffffff0
#define GO_1_20 0xfffffff1

/** After a function's address come 32-bit fields. */
enum { NAME_FIELD = 0, FRAME_SIZES_FIELD = 3, FIELDS = 4 };

static struct pfl_str rest_of(struct pfl_str bytes, uint64_t offset)
{
    return offset < bytes.size ? (struct pfl_str){bytes.at + offset, bytes.size - offset} : (struct pfl_str){0};
}

static uint64_t take_word(struct cursor *in, unsigned size)
{
    return size == sizeof(uint64_t) ? take64(in) : take32(in);
}

struct pfl_go_table pfl_go_table_of(const struct pfl_elf *file)
{
    GElf_Shdr header;
    Elf_Scn *section = pfl_elf_section(file, ".gopclntab", &header);
    struct pfl_str bytes = pfl_elf_bytes(section ? section : pfl_elf_section(file, ".data.rel.ro.gopclntab", &header));
    if (!bytes.size)
        return (struct pfl_go_table){0};
    struct pfl_go_table table = {.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB};
    struct cursor in = cursor_over(bytes.at, bytes.size, table.big_endian);
    uint32_t magic = take32(&in);
    take16(&in);
    table.quantum = take8(&in);
    unsigned word = take8(&in);
    uint64_t count = take_word(&in, word);
    take_word(&in, word); // How many files there are.
    table.text = magic == GO_1_16 ? 0 : take_word(&in, word);
    table.names = rest_of(bytes, take_word(&in, word));
    take_items(&in, 2, word); // Units and files.
    table.values = rest_of(bytes, take_word(&in, word));
    table.functions = rest_of(bytes, take_word(&in, word));
    table.word = magic == GO_1_16 ? word : sizeof(uint32_t);
    if (in.overrun || (magic != GO_1_16 && magic != GO_1_18 && magic != GO_1_20) || (word != 4 && word != 8) ||
        count >= table.functions.size / 2 / table.word)
        return (struct pfl_go_table){0};
    table.count = count;
    if (magic == GO_1_16 || table.text)
        return table;
    // The header has no start from Go 1.26 on. The runtime's module data has: it begins with this table's address.
    enum { TEXT_WORD = 22 };
    uint64_t own_address = header.sh_addr;
    bytes = pfl_elf_bytes(pfl_elf_section(file, ".go.module", &header));
    in = cursor_over(bytes.at ? bytes.at : "", bytes.size, table.big_endian);
    if (take_word(&in, word) == own_address && take_items(&in, TEXT_WORD - 1, word))
        table.text = take_word(&in, word);
    // A C linker, which brings .init, puts other code first.
    if (!table.text && !pfl_elf_section(file, ".init", &header) && pfl_elf_section(file, ".text", &header))
        table.text = header.sh_addr;
    return table.text ? table : (struct pfl_go_table){0};
}

// The list has pairs of an address and the offset of a description, and then the address where the code ends.
static uint64_t listed(const struct pfl_go_table *table, size_t index)
{
    const char *at = table->functions.at + index * table->word;
    return table->word == sizeof(uint64_t) ? load64(at, table->big_endian) : load32(at, table->big_endian);
}

static uint64_t start_of(const struct pfl_go_table *table, size_t function)
{
    return table->text + listed(table, 2 * function);
}

static uint32_t field_of(const struct pfl_go_table *table, size_t function, size_t field)
{
    struct pfl_str bytes = rest_of(table->functions, listed(table, 2 * function + 1));
    if (bytes.size < table->word + FIELDS * sizeof(uint32_t))
        return UINT32_MAX;
    return load32(bytes.at + table->word + field * sizeof(uint32_t), table->big_endian);
}

static const char *name_of(const struct pfl_go_table *table, size_t function)
{
    struct pfl_str name = rest_of(table->names, field_of(table, function, NAME_FIELD));
    return name.size && memchr(name.at, 0, name.size) ? name.at : "";
}

pfl_error *pfl_symtab_add_go(struct pfl_symtab *symtab, const struct pfl_go_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        struct pfl_symbol symbol = {.start = start_of(table, i),
                                    .end = start_of(table, i + 1),
                                    .name = name_of(table, i),
                                    .binding = STB_GLOBAL,
                                    .sized = true};
        if (*symbol.name && symbol.end > symbol.start)
            TRY(VEC_PUSH(&symtab->symbols, symbol));
    }
    return NULL;
}

static uint32_t take_varint(struct cursor *in)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 0x80; (byte & 0x80) && shift < 32; shift += 7) {
        byte = take8(in);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

// Pairs of a change of the value, in zigzag form, and the length of code for which it holds.
static int32_t frame_size_at(const struct pfl_go_table *table, size_t function, uint64_t address)
{
    uint32_t offset = field_of(table, function, FRAME_SIZES_FIELD), value = UINT32_MAX;
    struct pfl_str bytes = rest_of(table->values, offset);
    if (!offset || !bytes.size)
        return -1;
    struct cursor in = cursor_over(bytes.at, bytes.size, false);
    for (uint64_t end = start_of(table, function); end <= address;) {
        uint32_t change = take_varint(&in);
        if (!change || in.overrun)
            return -1;
        value += change >> 1 ^ -(change & 1);
        end += (uint64_t)take_varint(&in) * table->quantum;
    }
    return value <= INT32_MAX / 2 ? (int32_t)value : -1;
}

struct pfl_go_frame pfl_go_frame_at(const struct pfl_go_table *table, uint64_t address)
{
    // The last four switch to the thread's own stack.
    static const char *const roots[] = {"runtime.goexit",      "runtime.mstart",    "runtime.rt0_go",
                                        "runtime.clone",       "runtime.mcall",     "runtime.morestack",
                                        "runtime.systemstack", "runtime.asmcgocall"};
    size_t after = table->count ? FIRST_WITHOUT(i, 0, table->count + 1, start_of(table, i) <= address) : 0;
    if (!after || after > table->count)
        return (struct pfl_go_frame){false, -1};
    struct pfl_go_frame frame = {false, frame_size_at(table, after - 1, address)};
    const char *name = name_of(table, after - 1);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        frame.is_root |= strcmp(name, roots[i]) == 0;
    return frame;
}
