#include "formats/perf/symbolizer.h"

#include "formats/perf/load_base.h"

// Without a build id, a file that merely lies at the recorded path is hardly the device's.
static pfl_error *find_module(const struct perf_recording *recording, uint32_t index,
                              struct perf_symbolizer *symbolizer)
{
    const struct perf_binary *binary = &recording->binaries.at[index];
    *symbolizer = (struct perf_symbolizer){.shift = binary->table_shift, .base = PFL_NULL_U64};
    if (!perf_may_have_elf(binary))
        return NULL;
    TRY(perf_module_of(recording, index, &symbolizer->module));
    if (binary->table && !binary->build_id && symbolizer->module->at_recorded_path)
        symbolizer->module = NULL;
    symbolizer->why_rebuilt = symbolizer->module ? perf_why_rebuilt(recording, binary, symbolizer->module) : NULL;
    if (symbolizer->why_rebuilt)
        symbolizer->module = NULL;
    return NULL;
}

static bool has_elf(const struct perf_symbolizer *symbolizer)
{
    return symbolizer->module && symbolizer->module->segments.count;
}

static void find_base(const struct perf_recording *recording, uint32_t index, struct perf_symbolizer *symbolizer)
{
    const struct perf_binary *binary = &recording->binaries.at[index];
    if (has_elf(symbolizer)) {
        symbolizer->base = symbolizer->module->segments.at[0].p_vaddr;
    } else if (binary->table && perf_may_have_elf(binary)) {
        symbolizer->base = perf_table_base(recording, index);
    } else if (symbolizer->breakpad.found) {
        symbolizer->base = 0;
        symbolizer->is_base_guessed = !perf_recorded_shift(recording, index, &symbolizer->shift);
        if (symbolizer->is_base_guessed)
            symbolizer->shift = perf_guessed_shift(binary, pfl_breakpad_lowest_address(symbolizer->breakpad.found));
    }
}

// DWARF tells all that Breakpad symbols do.
static bool would_gain(const struct perf_symbolizer *symbolizer, const struct perf_binary *binary)
{
    return perf_may_have_elf(binary) && !(symbolizer->module && symbolizer->module->dwarf);
}

pfl_error *perf_find_symbolizers(const struct perf_recording *recording, const struct pfl_job *job,
                                 const uint32_t *binaries, size_t count, struct perf_symbolizer *symbolizers)
{
    const struct pfl_source *source = recording->source;
    SCOPED_VEC VEC(struct pfl_breakpad_wish) wishes = {0};
    bool has_stores = pfl_symbols_has_breakpad(source->settings->symbols);
    for (size_t i = 0; i < count; i++) {
        const struct perf_binary *binary = &recording->binaries.at[binaries[i]];
        struct perf_symbolizer *symbolizer = &symbolizers[binaries[i]];
        TRY(find_module(recording, binaries[i], symbolizer));
        if (!has_stores || !would_gain(symbolizer, binary))
            continue;
        symbolizer->breakpad = (struct pfl_breakpad_wish){
            .path = pfl_dict_cstr(&source->names, binary->path),
            .build_id = binary->build_id || !has_elf(symbolizer)
                            ? pfl_dict_str(&source->names, binary->build_id)
                            : pfl_breakpad_build_id(&symbolizer->module->mapped, symbolizer->made_id)};
        TRY(VEC_PUSH(&wishes, symbolizer->breakpad));
    }
    if (wishes.count)
        TRY(pfl_symbols_breakpad(source->settings->symbols, job, wishes.at, wishes.count));
    for (size_t i = 0, answered = 0; i < count; i++) {
        struct perf_symbolizer *symbolizer = &symbolizers[binaries[i]];
        if (symbolizer->breakpad.path && answered < wishes.count)
            symbolizer->breakpad = wishes.at[answered++];
        find_base(recording, binaries[i], symbolizer);
        symbolizer->found = true;
    }
    return NULL;
}

static bool is_named(const struct pfl_places *places)
{
    return places->list.count > 1 || places->list.at[0].function;
}

pfl_error *perf_name_offset(const struct perf_recording *recording, const struct perf_symbolizer *symbolizer,
                            bool with_lines, struct frames_row *row, struct pfl_places *places)
{
    const struct perf_binary *binary = &recording->binaries.at[row->binary];
    bool inlined = !recording->source->settings->options.no_inline;
    uint64_t offset = row->address;
    bool in_elf = has_elf(symbolizer) && pfl_module_address(symbolizer->module, offset, &row->address);
    row->address = has_elf(symbolizer) ? row->address : offset + symbolizer->shift;
    if (symbolizer->breakpad.found && (in_elf || !has_elf(symbolizer))) {
        uint64_t start = 0;
        TRY(pfl_breakpad_places(symbolizer->breakpad.found, row->address - symbolizer->base, inlined, places, &start));
        row->symbol_start = is_named(places) ? start + symbolizer->base : PFL_NULL_U64;
    }
    if (in_elf && !is_named(places)) {
        const struct pfl_symbol *holder = pfl_symtab_find(&symbolizer->module->symtab, row->address);
        row->symbol_start = holder ? holder->start : PFL_NULL_U64;
        TRY(pfl_module_places(symbolizer->module, row->address, inlined, with_lines, places));
    }
    const struct simpleperf_symbol *symbol =
        is_named(places) ? NULL : simpleperf_symbol_at(binary->table, offset + binary->table_shift);
    if (symbol) {
        places->list.at[0].function = symbol->name;
        row->symbol_start = row->address - (offset + binary->table_shift - symbol->start);
    } else if (in_elf && !is_named(places)) {
        pfl_unwind_range_start(&symbolizer->module->unwind_index, row->address, &row->symbol_start);
    }
    return NULL;
}

const char *perf_describe_symbolizer(const struct perf_symbolizer *symbolizer, const struct perf_binary *binary,
                                     struct binaries_row *row)
{
    const struct pfl_module *module = symbolizer->module;
    row->base = symbolizer->base;
    if (symbolizer->why_rebuilt) {
        row->replaced = true;
        row->detail = pfl_cstr(symbolizer->why_rebuilt);
        return pfl_module_state_name(PFL_MODULE_MISMATCH);
    }
    if (module) {
        row->build_id = binary->build_id ? row->build_id : module->mapped.build_id;
        row->replaced = !binary->build_id && binary->file.inode && module->at_recorded_path &&
                        binary->file.inode != module->mapped.identity.inode;
        row->detail = pfl_buffer_str(&module->detail);
    }
    if (symbolizer->breakpad.found) {
        row->detail = pfl_cstr(symbolizer->breakpad.detail);
        return pfl_module_state_name(PFL_MODULE_FULL);
    }
    if (module && (module->state == PFL_MODULE_FULL || !binary->table))
        return pfl_module_state_name(module->state);
    if (!module || module->state == PFL_MODULE_MISSING)
        row->detail = pfl_cstr(binary->table ? "the recording has only the names that the device knew"
                                             : "the recording has no table of its names");
    return binary->table ? "recorded" : pfl_module_state_name(PFL_MODULE_MISSING);
}
