// Targets that call one parser of symbols, and then look things up.
#include "fuzz/harness.h"
#include "symbols/dwarf/scopes.h"
#include "symbols/dwarf/split.h"
#include "symbols/kallsyms.h"
#include "symbols/proguard.h"
#include "symbols/rules.h"

enum { MOST_ADDRESSES = 32, MOST_FRAMES = 64 };

// The second file holds the addresses.
void fuzz_symbolize(const struct fuzz_target *target, struct fuzz_input *input)
{
    struct pfl_str listed = fuzz_bytes(input, 1);
    uint64_t addresses[MOST_ADDRESSES] = {0};
    memcpy(addresses, listed.at, MIN(listed.size, sizeof addresses));
    size_t count = MIN(listed.size / sizeof *addresses + 1, MOST_ADDRESSES);
    struct pfl_open_options options = fuzz_options();
    struct ArrowArrayStream stream;
    SCOPED_BUFFER(output);
    struct pfl_sink sink = fuzz_sink(&output, PFL_TEXT);
    if (fuzz_ok(input, pfl_symbolize(fuzz_write_first(input), addresses, count, &options, &stream)) &&
        fuzz_ok(input, pfl_write(&stream, &sink)))
        fuzz_check_output(&sink);
}

static enum pfl_unwind_step step(struct fuzz_input *input, const struct pfl_elf *file, Dwarf_CFI *cfi,
                                 struct pfl_unwinder *unwinder)
{
    const struct pfl_machine *machine = unwinder->machine;
    uint64_t address = unwinder->registers[machine->pc] - !unwinder->interrupted;
    SCOPED_FREE struct pfl_rule *rule = NULL;
    struct pfl_unwind_index index = pfl_unwind_index_of(file);
    fuzz_ok(input, pfl_rule_from_eh_frame(&index, machine, address, &rule));
    if (!rule)
        fuzz_ok(input, pfl_rule_from_cfi(cfi, machine, address, &rule));
    if (!rule)
        fuzz_ok(input, pfl_rule_for_stub(file, machine, address, &rule));
    if (rule)
        return pfl_unwind_by_rule(unwinder, rule);
    enum pfl_unwind_step outcome = machine == &pfl_arm64 ? pfl_unwind_arm64_signal(unwinder) : PFL_LOST;
    return outcome != PFL_LOST ? outcome : pfl_unwind_by_frame_pointer(unwinder);
}

// The files are a library, 64 bits for each register, and a stack. A seed must unwind to its outermost frame.
void fuzz_cfi(const struct fuzz_target *target, struct fuzz_input *input)
{
    SCOPED(pfl_elf_close) struct pfl_elf file = {0};
    struct pfl_str image = fuzz_bytes(input, 0), registers = fuzz_bytes(input, 1), words = fuzz_bytes(input, 2);
    pfl_elf_adopt(fuzz_copy(image), image.size, &file);
    input->refused = !file.elf;
    if (!file.elf)
        return;
    unsigned kind = file.header.e_machine;
    SCOPED_FREE char *stack = fuzz_copy(words);
    struct pfl_unwinder unwinder = {.machine = kind == EM_386       ? &pfl_i386
                                               : kind == EM_ARM     ? &pfl_arm
                                               : kind == EM_AARCH64 ? &pfl_arm64
                                                                    : &pfl_x86_64,
                                    .interrupted = true,
                                    .stack = (const uint8_t *)stack,
                                    .stack_size = words.size};
    size_t known = MIN(registers.size / sizeof(uint64_t), unwinder.machine->registers);
    memcpy(unwinder.registers, registers.at, known * sizeof(uint64_t));
    unwinder.known = (UINT64_C(1) << known) - 1;
    unwinder.stack_address = unwinder.registers[unwinder.machine->sp];
    Dwarf_CFI *cfi = dwarf_getcfi_elf(file.elf);
    enum pfl_unwind_step outcome = PFL_STEPPED;
    for (unsigned frames = 0; outcome == PFL_STEPPED && frames < MOST_FRAMES; frames++)
        outcome = step(input, &file, cfi, &unwinder);
    input->refused |= outcome != PFL_OUTERMOST;
    if (cfi)
        dwarf_cfi_end(cfi);
}

static void look_into_unit(struct fuzz_input *input, struct pfl_unit *unit, const struct pfl_unit *owner_of_lines)
{
    SCOPED(pfl_scopes_free) struct pfl_scopes scopes = {0};
    SCOPED(pfl_line_table_free) struct pfl_line_table lines = {0};
    SCOPED_VEC struct pfl_places places = {0};
    SCOPED_BUFFER(text);
    if (!fuzz_ok(input, pfl_scopes_read(unit, &scopes)) || !fuzz_ok(input, pfl_line_table_read(owner_of_lines, &lines)))
        return;
    for (size_t i = 0; i < MIN(scopes.ranges.list.count, MOST_ADDRESSES); i++) {
        places.list.count = text.size = 0;
        fuzz_ok(input, pfl_scopes_places(&scopes, &lines, scopes.ranges.list.at[i].start, &places));
        for (const struct pfl_place *place = places.list.at; place < places.list.at + places.list.count; place++) {
            pfl_put_str(&text, pfl_cstr(place->function));
            pfl_put_str(&text, pfl_cstr(place->file));
            pfl_put_str(&text, pfl_cstr(place->unit));
        }
        input->refused &= places.list.count < 2 || !text.size;
    }
}

// The files are the sections of a program, and then those of its package or of the file that dwz shares. Each is
// copied, so that a read past its end is seen. A seed must have an inlined call.
void fuzz_dwarf(const struct fuzz_target *target, struct fuzz_input *input)
{
    SCOPED(pfl_split_file_close) struct pfl_split_file other = {.units.lock = PTHREAD_MUTEX_INITIALIZER};
    SCOPED(pfl_split_file_close) struct pfl_split_file split = {0};
    SCOPED(pfl_units_free) struct pfl_units own = {.shared = &other.units, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_units *files[] = {&other.units, &own};
    for (size_t file = 0; file < COUNT_OF(files); file++) {
        files[file]->sections.big_endian = input->choice % 16 == 15;
        for (size_t kind = 0; kind < PFL_DEBUG_SECTIONS; kind++) {
            struct pfl_str bytes = fuzz_bytes(input, (1 - file) * PFL_DEBUG_SECTIONS + kind);
            char *copy = fuzz_copy(bytes);
            files[file]->sections.of[kind] =
                (struct pfl_section){.stored = {copy, bytes.size}, bytes.size, .inflated = copy};
        }
        if (!fuzz_ok(input, pfl_sections_load(&files[file]->sections, NULL, true)) ||
            !fuzz_ok(input, pfl_units_list(files[file], NULL)))
            return;
    }
    input->refused = true;
    for (size_t i = 0; i < own.list.count; i++) {
        struct pfl_unit *unit = &own.list.at[i], *found = NULL;
        unit->dwo_name = NULL; // No file is opened.
        fuzz_ok(input, pfl_split_unit_of(unit, "", &other, &split, &found));
        look_into_unit(input, found ? found : unit, unit);
    }
}

void fuzz_line_table(const struct fuzz_target *target, struct fuzz_input *input)
{
    SCOPED_FREE char *bytes = fuzz_copy(input->whole);
    struct pfl_line_table table = {0};
    struct pfl_units file = {0};
    file.sections.of[PFL_DEBUG_LINE].bytes = (struct pfl_str){bytes, input->whole.size};
    struct pfl_unit unit = {.file = &file, .layout = {5, 8, 4, input->choice % 8 == 7}, .folder = "folder"};
    fuzz_ok(input, pfl_line_table_read(&unit, &table));
    input->refused |= !table.rows.count;
    for (size_t i = 0; i < table.rows.count; i++) {
        const struct pfl_line_row *found = pfl_line_table_find(&table, table.rows.at[i].address);
        if (found && found->address != table.rows.at[i].address)
            fuzz_finding("an address that has a row is given another");
    }
    pfl_line_table_free(&table);
}

// The second file holds names, one in a line.
void fuzz_proguard(const struct fuzz_target *target, struct fuzz_input *input)
{
    SCOPED(pfl_proguard_free) struct pfl_proguard mapping = {0};
    SCOPED_BUFFER(restored);
    if (!fuzz_ok(input, pfl_proguard_read(fuzz_write_first(input), NULL, &mapping)))
        return;
    for (struct pfl_str names = fuzz_bytes(input, 1); names.size;)
        pfl_proguard_restore(&mapping, pfl_java_method(pfl_take_line(&names)), &restored);
    input->refused |= !restored.size;
}

void fuzz_kallsyms(const struct fuzz_target *target, struct fuzz_input *input)
{
    struct pfl_kallsyms list = {0};
    if (fuzz_ok(input, pfl_kallsyms_read(fuzz_write_first(input), NULL, &list))) {
        for (size_t i = 0; i < list.symtab.symbols.count; i++) {
            uint64_t address = list.symtab.symbols.at[i].start + i;
            const struct pfl_symbol *found = pfl_symtab_find(&list.symtab, address);
            if (found && (address < found->start || strlen(pfl_kallsyms_module(found)) > input->whole.size * 2))
                fuzz_finding("an address is given a symbol that cannot cover it");
        }
    }
    pfl_symtab_free(&list.symtab);
}
