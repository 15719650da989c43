#include "formats/perf/sites.h"

#include "base/text.h"
#include "formats/perf/simpleperf/java.h"
#include "symbols/demangle.h"

static const struct pfl_loss_kind bad_lines = {"bad_line", "a line of the mapping file was skipped",
                                               "lines of the mapping file were skipped",
                                               "each needs the form `ORIGINAL -> SHORT`; copy the file again", false};

enum { FUNCTION_NAMES, FILE_NAMES };

void perf_sites_free(struct perf_sites *sites)
{
    pfl_map_free(&sites->index);
    free(sites->list.at);
    free(sites->namers.at);
    free(sites->listed.at);
    free(sites->places.list.at);
    pfl_map_free(&sites->known_names);
    pfl_buffer_free(&sites->text);
}

static bool is_kernel(const struct perf_binary *binary)
{
    return binary->kind == BINARY_KERNEL || binary->kind == BINARY_KERNEL_MODULE;
}

pfl_error *perf_sites_prepare(struct perf_sites *sites, const uint32_t *binaries, size_t count)
{
    const struct perf_recording *recording = sites->scan->source->state;
    TRY(VEC_EXTEND(&sites->namers, recording->binaries.count, 0));
    return perf_find_namers(sites->scan, binaries, count, sites->namers.at);
}

static pfl_error *namer_of(struct perf_sites *sites, uint32_t binary, struct perf_namer **out)
{
    if (binary >= sites->namers.count || !sites->namers.at[binary].found)
        TRY(perf_sites_prepare(sites, &binary, 1));
    *out = &sites->namers.at[binary];
    return NULL;
}

static pfl_error *describe_binary(struct perf_sites *sites, struct binaries_row *row, const char **state)
{
    const struct perf_recording *recording = sites->scan->source->state;
    const struct perf_binary *binary = &recording->binaries.at[row->binary];
    *state = pfl_module_state_name(PFL_MODULE_FULL);
    if (binary->kind == BINARY_FILE) {
        struct perf_namer *namer;
        TRY(namer_of(sites, row->binary, &namer));
        *state = perf_describe_namer(namer, binary, row);
    } else if (is_kernel(binary)) {
        TRY(perf_kernel_prepare(&sites->kernel, sites->scan));
        *state = perf_describe_kernel(&sites->kernel, recording, binary, &row->detail);
    } else if (binary->kind == BINARY_ANONYMOUS) {
        *state = pfl_module_state_name(PFL_MODULE_MISSING);
        row->detail = pfl_cstr("it is not a file, and no perf-PID.map or jitdump file names its code");
    }
    return NULL;
}

static pfl_error *list_binary(struct perf_sites *sites, uint32_t index)
{
    struct pfl_source *source = sites->scan->source;
    const struct perf_recording *recording = source->state;
    const struct perf_binary *binary = &recording->binaries.at[index];
    TRY(VEC_EXTEND(&sites->listed, recording->binaries.count, 0));
    if (sites->listed.at[index])
        return NULL;
    sites->listed.at[index] = true;
    struct binaries_row row = {.binary = index, .module = binary->module, .path = binary->path, .base = PFL_NULL_U64};
    row.path = binary->role == ROLE_JAVA_JIT ? binary->module : binary->path;
    row.build_id = pfl_dict_str(&source->names, binary->build_id);
    const char *state;
    TRY(describe_binary(sites, &row, &state));
    sites->text.size = 0;
    pfl_put_hex(&sites->text, row.build_id);
    row.build_id = row.build_id.size ? pfl_buffer_str(&sites->text) : (struct pfl_str){0};
    TRY(pfl_intern(&source->names, pfl_cstr(state), &row.symbols));
    const char *kind = is_kernel(binary) || binary->kind == BINARY_KERNEL_JIT ? "kernel"
                       : binary->role >= ROLE_COMPILED_JAVA                   ? "java"
                       : binary->kind == BINARY_FILE                          ? "user"
                                                                              : "jit";
    TRY(pfl_intern(&source->names, pfl_cstr(kind), &row.kind));
    return binaries_add(sites->scan->tables[TABLE_binaries], row);
}

// Compiled on the fly or not, it is one method. Its place in the dex file is not known, so it gets the start.
static void become_twin(const struct perf_recording *recording, struct frames_row *row)
{
    const struct simpleperf_twin *twin = simpleperf_twin_of(
        &recording->simpleperf, simpleperf_symbol_at(recording->binaries.at[row->binary].table, row->address));
    row->binary = twin ? twin->binary : row->binary;
    row->address = twin ? twin->symbol->start : row->address;
}

// Fills `places`, and sets the row's addresses. Inlined calls count for the numbering even if nobody wants names.
static pfl_error *find_places(struct perf_sites *sites, struct frames_row *row)
{
    struct pfl_scan *scan = sites->scan;
    const struct perf_recording *recording = scan->source->state;
    bool named = scan->tables[TABLE_frames] || scan->audit, inlined = !scan->source->settings->options.no_inline;
    if (recording->binaries.at[row->binary].role == ROLE_JAVA_JIT)
        become_twin(recording, row);
    const struct perf_binary *binary = &recording->binaries.at[row->binary];
    row->module = binary->module;
    if (binary->kind == BINARY_FILE && (named || inlined)) {
        struct perf_namer *namer;
        TRY(namer_of(sites, row->binary, &namer));
        TRY(perf_name_offset(scan, namer, row, &sites->places));
    } else if (is_kernel(binary) && named) {
        TRY(perf_kernel_prepare(&sites->kernel, scan));
        sites->places.list.at[0].function = perf_kernel_name(&sites->kernel, recording, binary, row->address);
    } else if (binary->kind == BINARY_JIT || binary->kind == BINARY_KERNEL_JIT) {
        const struct perf_jit_function *function = &recording->jit_functions.at[row->address / PERF_JIT_SPAN];
        sites->places.list.at[0].function = pfl_dict_cstr(&scan->source->names, function->name);
        row->address = function->start + row->address % PERF_JIT_SPAN;
    }
    row->binary = binary->listed_as;
    return scan->tables[TABLE_binaries] ? list_binary(sites, row->binary) : NULL;
}

static void put_function(struct pfl_buffer *out, const struct pfl_source *source, uint32_t binary, const char *stored)
{
    static const char linker_prefix[] = "__dl_"; // Android's linker has a copy of libc, under names of its own.
    const struct perf_recording *recording = source->state;
    struct pfl_proguard *mapping = pfl_symbols_proguard(source->settings->symbols);
    if (mapping && recording->binaries.at[binary].role >= ROLE_COMPILED_JAVA &&
        pfl_proguard_restore(mapping, pfl_java_method(pfl_cstr(stored)), out))
        return;
    bool of_linker = recording->simpleperf.wrote_it && pfl_str_starts(pfl_cstr(stored), linker_prefix);
    if (source->settings->options.no_demangle) {
        pfl_puts(out, stored);
    } else {
        pfl_puts(out, of_linker ? "[linker]" : "");
        pfl_put_demangled(out, stored + (of_linker ? strlen(linker_prefix) : 0));
    }
}

static pfl_error *name_of(struct perf_sites *sites, uint32_t binary, const struct pfl_place *place, unsigned which,
                          pfl_name *out)
{
    struct pfl_source *source = sites->scan->source;
    const char *stored = which == FUNCTION_NAMES ? place->function : place->file;
    *out = stored ? pfl_map_get(&sites->known_names, which, (uintptr_t)stored) : 0;
    if (*out != PFL_NONE)
        return NULL;
    sites->text.size = 0;
    if (which == FUNCTION_NAMES)
        put_function(&sites->text, source, binary, stored);
    struct pfl_str text = which == FUNCTION_NAMES ? pfl_buffer_str(&sites->text) : pfl_place_file(place, &sites->text);
    TRY(pfl_buffer_check(&sites->text));
    TRY(pfl_intern(&source->names, text, out));
    return pfl_map_put(&sites->known_names, which, (uintptr_t)stored, *out);
}

pfl_error *perf_sites_add(struct perf_sites *sites, uint32_t binary, uint64_t offset)
{
    struct pfl_batch *const *tables = sites->scan->tables;
    struct frames_row row = {
        .frame = sites->frame_count, .address = offset, .binary = binary, .symbol_start = PFL_NULL_U64};
    sites->places.list.count = 0;
    TRY(VEC_EXTEND(&sites->places.list, 1, 0));
    if (binary != PFL_NONE)
        TRY(find_places(sites, &row));
    uint32_t count = (uint32_t)sites->places.list.count;
    TRY(pfl_map_put(&sites->index, binary, offset, sites->list.count));
    TRY(VEC_PUSH(&sites->list, (struct perf_site){row.frame, count}));
    sites->frame_count += count;
    for (; tables[TABLE_frames] && row.inline_depth < count; row.inline_depth++, row.frame++) {
        const struct pfl_place *place = &sites->places.list.at[row.inline_depth];
        TRY(name_of(sites, row.binary, place, FUNCTION_NAMES, &row.function));
        TRY(name_of(sites, row.binary, place, FILE_NAMES, &row.file));
        row.line = place->line ? place->line : PFL_NONE;
        TRY(frames_add(tables[TABLE_frames], row));
    }
    return NULL;
}

pfl_error *perf_count_name_losses(const struct perf_sites *sites)
{
    const struct pfl_settings *settings = sites->scan->source->settings;
    const struct pfl_proguard *mapping = pfl_symbols_proguard(settings->symbols);
    if (mapping)
        TRY(pfl_lose(&sites->scan->losses, &bad_lines, (int64_t)mapping->bad_lines, "%s, line %zu",
                     settings->options.proguard, mapping->first_bad_line));
    return perf_count_namer_losses(sites->scan, sites->namers.at, sites->namers.count);
}
