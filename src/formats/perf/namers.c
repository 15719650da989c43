#include "formats/perf/namers.h"

#include "formats/perf/load_base.h"

static const struct pfl_loss_kind unreadable_dwarf = {
    "unreadable_dwarf", "a module lacks inlined frames and lines", "modules lack inlined frames and lines",
    "supply what is missing under --symfs, or build with plain -g", true};
static const struct pfl_loss_kind guessed_base = {
    "guessed_base", "where a module was loaded had to be guessed, so its names may be wrong",
    "modules' load addresses had to be guessed, so their names may be wrong",
    "record with `perf record -d`, or pass --symfs with the binaries, even stripped ones", false};
static const struct pfl_loss_kind missing_symbols = {
    "missing_symbols", "a module has no Breakpad symbols, and some of its code no names",
    "modules have no Breakpad symbols, and some of their code no names",
    "that is normal for a system's libraries; for others, pass the symbols of this very build", true};
static const struct pfl_loss_kind no_symbols_found = {
    "missing_symbols", "no Breakpad symbols were found, so a module lacks names",
    "modules lack names, since no Breakpad symbols were found", "pass the symbols of this very build", false};
static const struct pfl_loss_kind failed_symbols = {
    "unreadable_symbols", "the Breakpad symbols of a module could not be had whole",
    "modules' Breakpad symbols could not be had whole",
    "they may lack names or lines; mend the cause, or try again later", false};
static const struct pfl_loss_kind bad_lines = {
    "bad_line", "a line of Breakpad symbols was skipped", "lines of Breakpad symbols were skipped",
    "code that they describe lacks a name or a line; make or copy the file again", false};

enum { MOST_NAMED = 8 };

// Without a build id, a file that merely lies at the recorded path is hardly the device's.
static pfl_error *find_module(const struct perf_recording *recording, uint32_t index, struct perf_namer *namer)
{
    const struct perf_binary *binary = &recording->binaries.at[index];
    *namer = (struct perf_namer){.found = true, .shift = binary->table_shift, .base = PFL_NULL_U64};
    if (!perf_may_have_elf(binary))
        return NULL;
    TRY(perf_module_of(recording, index, &namer->module));
    if (binary->table && !binary->build_id && namer->module->at_recorded_path)
        namer->module = NULL;
    namer->why_rebuilt = namer->module ? perf_why_rebuilt(recording, binary, namer->module) : NULL;
    if (namer->why_rebuilt)
        namer->module = NULL;
    return NULL;
}

static bool has_elf(const struct perf_namer *namer)
{
    return namer->module && namer->module->segments.count;
}

static pfl_error *find_base(struct pfl_scan *scan, uint32_t index, struct perf_namer *namer)
{
    const struct perf_recording *recording = scan->source->state;
    const struct perf_binary *binary = &recording->binaries.at[index];
    if (has_elf(namer)) {
        namer->base = namer->module->segments.at[0].p_vaddr;
    } else if (binary->table && perf_may_have_elf(binary)) {
        namer->base = perf_table_base(recording, index);
    } else if (namer->breakpad.found) {
        namer->base = 0;
        if (perf_recorded_shift(recording, index, &namer->shift))
            return NULL;
        namer->shift = perf_guessed_shift(binary, pfl_breakpad_lowest_address(namer->breakpad.found));
        return pfl_lose(&scan->losses, &guessed_base, 1, "%s", pfl_dict_cstr(&scan->source->names, binary->module));
    }
    return NULL;
}

// DWARF tells all that Breakpad symbols do.
static bool would_gain(const struct perf_namer *namer, const struct perf_binary *binary)
{
    return perf_may_have_elf(binary) &&
           !(namer->module && namer->module->has_dwarf && !namer->module->dwarf_trouble.size);
}

pfl_error *perf_find_namers(struct pfl_scan *scan, const uint32_t *binaries, size_t count, struct perf_namer *namers)
{
    const struct pfl_source *source = scan->source;
    const struct perf_recording *recording = source->state;
    SCOPED_VEC VEC(struct pfl_breakpad_wish) wishes = {0};
    bool has_stores = pfl_symbols_has_breakpad(source->settings->symbols);
    for (size_t i = 0; i < count; i++) {
        const struct perf_binary *binary = &recording->binaries.at[binaries[i]];
        struct perf_namer *namer = &namers[binaries[i]];
        TRY(find_module(recording, binaries[i], namer));
        if (!has_stores || !would_gain(namer, binary))
            continue;
        namer->breakpad =
            (struct pfl_breakpad_wish){.path = pfl_dict_cstr(&source->names, binary->path),
                                       .build_id = binary->build_id || !has_elf(namer)
                                                       ? pfl_dict_str(&source->names, binary->build_id)
                                                       : pfl_breakpad_build_id(&namer->module->mapped, namer->made_id)};
        TRY(VEC_PUSH(&wishes, namer->breakpad));
    }
    if (wishes.count)
        TRY(pfl_symbols_breakpad(source->settings->symbols, scan->job, wishes.at, wishes.count));
    for (size_t i = 0, answered = 0; i < count; i++) {
        struct perf_namer *namer = &namers[binaries[i]];
        if (namer->breakpad.path && answered < wishes.count)
            namer->breakpad = wishes.at[answered++];
        TRY(find_base(scan, binaries[i], namer));
    }
    return NULL;
}

static pfl_error *ask_elf(struct pfl_scan *scan, struct perf_namer *namer, struct frames_row *row,
                          struct pfl_places *places)
{
    const struct pfl_symbol *symbol = pfl_scan_wants(scan, TABLE_frames, frames_symbol_start)
                                          ? pfl_symtab_find(&namer->module->symtab, row->address)
                                          : NULL;
    row->symbol_start = symbol ? symbol->start : PFL_NULL_U64;
    bool with_lines =
        pfl_scan_wants(scan, TABLE_frames, frames_file) || pfl_scan_wants(scan, TABLE_frames, frames_line);
    TRY(pfl_module_places(namer->module, row->address, !scan->source->settings->options.no_inline, with_lines, places));
    if (!places->trouble || namer->has_dwarf_trouble)
        return NULL;
    namer->has_dwarf_trouble = true;
    return pfl_lose(&scan->losses, &unreadable_dwarf, 1, "%s: %s", pfl_dict_cstr(&scan->source->names, row->module),
                    places->trouble);
}

static bool is_named(const struct pfl_places *places)
{
    return places->list.count > 1 || places->list.at[0].function;
}

pfl_error *perf_name_offset(struct pfl_scan *scan, struct perf_namer *namer, struct frames_row *row,
                            struct pfl_places *places)
{
    const struct perf_binary *binary = &((const struct perf_recording *)scan->source->state)->binaries.at[row->binary];
    uint64_t offset = row->address;
    bool in_elf = has_elf(namer) && pfl_module_address(namer->module, offset, &row->address);
    row->address = has_elf(namer) ? row->address : offset + namer->shift;
    if (namer->breakpad.found && (in_elf || !has_elf(namer))) {
        uint64_t start = 0;
        TRY(pfl_breakpad_places(namer->breakpad.found, row->address - namer->base,
                                !scan->source->settings->options.no_inline, places, &start));
        row->symbol_start = is_named(places) ? start + namer->base : PFL_NULL_U64;
    }
    if (in_elf && !is_named(places))
        TRY(ask_elf(scan, namer, row, places));
    const struct simpleperf_symbol *symbol =
        is_named(places) ? NULL : simpleperf_symbol_at(binary->table, offset + binary->table_shift);
    if (symbol) {
        places->list.at[0].function = symbol->name;
        row->symbol_start = row->address - (offset + binary->table_shift - symbol->start);
    }
    namer->lacks_names |= !is_named(places);
    return NULL;
}

const char *perf_describe_namer(const struct perf_namer *namer, const struct perf_binary *binary,
                                struct binaries_row *row)
{
    const struct pfl_module *module = namer->module;
    row->base = namer->base;
    if (namer->why_rebuilt) {
        row->replaced = true;
        row->detail = pfl_cstr(namer->why_rebuilt);
        return pfl_module_state_name(PFL_MODULE_MISMATCH);
    }
    if (module) {
        row->build_id = binary->build_id ? row->build_id : module->mapped.build_id;
        row->replaced = !binary->build_id && binary->file.inode && module->at_recorded_path &&
                        binary->file.inode != module->mapped.identity.inode;
        row->detail = pfl_buffer_str(&module->detail);
    }
    if (namer->breakpad.found) {
        row->detail = pfl_cstr(namer->breakpad.detail);
        return pfl_module_state_name(PFL_MODULE_FULL);
    }
    if (module && (module->state == PFL_MODULE_FULL || !binary->table))
        return pfl_module_state_name(module->state);
    if (!module || module->state == PFL_MODULE_MISSING)
        row->detail = pfl_cstr(binary->table ? "the recording has only the names that the device knew"
                                             : "the recording has no table of its names");
    return binary->table ? "recorded" : pfl_module_state_name(PFL_MODULE_MISSING);
}

pfl_error *perf_count_namer_losses(struct pfl_scan *scan, const struct perf_namer *namers, size_t count)
{
    const struct perf_recording *recording = scan->source->state;
    SCOPED_BUFFER(missed);
    int64_t misses = 0;
    bool any_found = false;
    for (size_t i = 0; i < count; i++) {
        const struct pfl_breakpad_wish *wish = &namers[i].breakpad;
        const char *module = pfl_dict_cstr(&scan->source->names, recording->binaries.at[i].module);
        size_t first = 0, bad = wish->found ? pfl_breakpad_bad_lines(wish->found, &first) : 0;
        TRY(pfl_lose(&scan->losses, &bad_lines, (int64_t)bad, "%s, line %zu", wish->detail, first));
        any_found |= wish->found != NULL;
        if (wish->in_doubt)
            TRY(pfl_lose(&scan->losses, &failed_symbols, 1, "%s: %s", module, wish->detail));
        if (!wish->path || wish->found || !namers[i].lacks_names || misses++ > MOST_NAMED)
            continue;
        pfl_putf(&missed, "%s%s", missed.size ? ", " : "", misses > MOST_NAMED ? "…" : module);
    }
    return pfl_lose(&scan->losses, any_found ? &missing_symbols : &no_symbols_found, misses, "%s",
                    pfl_buffer_cstr(&missed));
}
