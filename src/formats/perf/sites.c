#include "formats/perf/sites.h"

#include "base/text.h"
#include "symbols/demangle.h"

static const struct pfl_loss_kind unreadable_dwarf = {
    "unreadable_dwarf", "a module lacks inlined frames and lines", "modules lack inlined frames and lines",
    "supply what is missing under --symfs, or build with plain -g", true};

enum { FUNCTION_NAMES, FILE_NAMES };

void perf_sites_free(struct perf_sites *sites)
{
    pfl_map_free(&sites->index);
    free(sites->list.at);
    free(sites->binaries.at);
    free(sites->places.list.at);
    pfl_map_free(&sites->known_names);
    pfl_buffer_free(&sites->text);
}

static bool is_kernel(const struct perf_binary *binary)
{
    return binary->kind == BINARY_KERNEL || binary->kind == BINARY_KERNEL_MODULE;
}

static pfl_error *describe_binary(struct perf_sites *sites, uint32_t index, struct binaries_row *row,
                                  enum pfl_module_state *state)
{
    const struct perf_recording *recording = sites->scan->source->state;
    const struct perf_binary *binary = &recording->binaries.at[index];
    if (binary->kind == BINARY_FILE) {
        struct pfl_module *module;
        TRY(perf_module_of(recording, index, &module));
        *state = module->state;
        row->build_id = binary->build_id ? row->build_id : module->mapped.build_id;
        row->base = module->segments.count ? module->segments.at[0].p_vaddr : PFL_NULL_U64;
        row->replaced =
            !binary->build_id && binary->inode && module->at_recorded_path && binary->inode != module->mapped.inode;
        row->detail = pfl_buffer_str(&module->detail);
    } else if (is_kernel(binary)) {
        TRY(perf_kernel_prepare(&sites->kernel, sites->scan));
        const char *objection = perf_kernel_objection(&sites->kernel, binary);
        *state = objection ? PFL_MODULE_MISSING : PFL_MODULE_FULL;
        row->detail = objection ? pfl_cstr(objection) : pfl_buffer_str(&sites->kernel.found->detail);
    } else if (binary->kind == BINARY_ANONYMOUS) {
        *state = PFL_MODULE_MISSING;
        row->detail = pfl_cstr("it is not a file, and no perf-PID.map or jitdump file names its code");
    }
    return NULL;
}

static pfl_error *list_binary(struct perf_sites *sites, uint32_t index)
{
    struct pfl_source *source = sites->scan->source;
    const struct perf_recording *recording = source->state;
    const struct perf_binary *binary = &recording->binaries.at[index];
    struct binaries_row row = {.binary = index, .module = binary->module, .path = binary->path, .base = PFL_NULL_U64};
    row.build_id = pfl_dict_str(&source->names, binary->build_id);
    enum pfl_module_state state = PFL_MODULE_FULL;
    TRY(describe_binary(sites, index, &row, &state));
    sites->text.size = 0;
    pfl_put_hex(&sites->text, row.build_id);
    row.build_id = row.build_id.size ? pfl_buffer_str(&sites->text) : (struct pfl_str){0};
    TRY(pfl_intern(&source->names, pfl_cstr(pfl_module_state_name(state)), &row.symbols));
    const char *kind = is_kernel(binary) || binary->kind == BINARY_KERNEL_JIT ? "kernel"
                       : binary->kind == BINARY_FILE                          ? "user"
                                                                              : "jit";
    TRY(pfl_intern(&source->names, pfl_cstr(kind), &row.kind));
    return binaries_add(sites->scan->tables[TABLE_binaries], row);
}

// Fills `places`, and sets the row's addresses. Inlined calls count for the numbering even if nobody wants names.
static pfl_error *find_places(struct perf_sites *sites, struct frames_row *row)
{
    struct pfl_scan *scan = sites->scan;
    const struct perf_recording *recording = scan->source->state;
    const struct perf_binary *binary = row->binary == PFL_NONE ? NULL : &recording->binaries.at[row->binary];
    bool named = scan->tables[TABLE_frames], inlined = !scan->source->settings->options.no_inline;
    sites->places.list.count = 0;
    TRY(VEC_EXTEND(&sites->places.list, 1, 0));
    if (!binary)
        return NULL;
    row->module = binary->module;
    if (binary->kind == BINARY_FILE && (named || inlined)) {
        struct pfl_module *module;
        TRY(perf_module_of(recording, row->binary, &module));
        if (!pfl_module_address(module, row->address, &row->address))
            return NULL;
        const struct pfl_symbol *symbol = pfl_scan_wants(scan, TABLE_frames, frames_symbol_start)
                                              ? pfl_symtab_find(&module->symtab, row->address)
                                              : NULL;
        row->symbol_start = symbol ? symbol->start : PFL_NULL_U64;
        bool with_lines =
            pfl_scan_wants(scan, TABLE_frames, frames_file) || pfl_scan_wants(scan, TABLE_frames, frames_line);
        TRY(pfl_module_places(module, row->address, inlined, with_lines, &sites->places));
        if (!sites->places.trouble || sites->binaries.at[row->binary].troubled)
            return NULL;
        sites->binaries.at[row->binary].troubled = true;
        return pfl_lose(&scan->losses, &unreadable_dwarf, 1, "%s: %s",
                        pfl_dict_cstr(&scan->source->names, binary->module), sites->places.trouble);
    }
    if (is_kernel(binary) && (named || scan->audit)) {
        TRY(perf_kernel_prepare(&sites->kernel, scan));
        sites->places.list.at[0].function = perf_kernel_name(&sites->kernel, recording, binary, row->address);
    } else if (binary->kind == BINARY_JIT || binary->kind == BINARY_KERNEL_JIT) {
        const struct perf_jit_function *function = &recording->jit_functions.at[row->address / PERF_JIT_SPAN];
        sites->places.list.at[0].function = pfl_dict_cstr(&scan->source->names, function->name);
        row->address = function->start + row->address % PERF_JIT_SPAN;
    }
    return NULL;
}

static pfl_error *name_of(struct perf_sites *sites, const struct pfl_place *place, unsigned which, pfl_name *out)
{
    struct pfl_source *source = sites->scan->source;
    const char *stored = which == FUNCTION_NAMES ? place->function : place->file;
    *out = stored ? pfl_map_get(&sites->known_names, which, (uintptr_t)stored) : 0;
    if (*out != PFL_NONE)
        return NULL;
    struct pfl_str text = which == FUNCTION_NAMES ? pfl_cstr(stored) : pfl_place_file(place, &sites->text);
    if (which == FUNCTION_NAMES && !source->settings->options.no_demangle) {
        sites->text.size = 0;
        pfl_put_demangled(&sites->text, stored);
        text = pfl_buffer_str(&sites->text);
    }
    TRY(pfl_buffer_check(&sites->text));
    TRY(pfl_intern(&source->names, text, out));
    return pfl_map_put(&sites->known_names, which, (uintptr_t)stored, *out);
}

pfl_error *perf_sites_add(struct perf_sites *sites, uint32_t binary, uint64_t offset)
{
    struct pfl_batch *const *tables = sites->scan->tables;
    const struct perf_recording *recording = sites->scan->source->state;
    TRY(VEC_EXTEND(&sites->binaries, recording->binaries.count, 0));
    if (binary != PFL_NONE && tables[TABLE_binaries] && !sites->binaries.at[binary].listed) {
        sites->binaries.at[binary].listed = true;
        TRY(list_binary(sites, binary));
    }
    struct frames_row row = {
        .frame = sites->frame_count, .address = offset, .binary = binary, .symbol_start = PFL_NULL_U64};
    TRY(find_places(sites, &row));
    uint32_t count = (uint32_t)sites->places.list.count;
    TRY(pfl_map_put(&sites->index, binary, offset, sites->list.count));
    TRY(VEC_PUSH(&sites->list, (struct perf_site){row.frame, count}));
    sites->frame_count += count;
    for (; tables[TABLE_frames] && row.inline_depth < count; row.inline_depth++, row.frame++) {
        const struct pfl_place *place = &sites->places.list.at[row.inline_depth];
        TRY(name_of(sites, place, FUNCTION_NAMES, &row.function));
        TRY(name_of(sites, place, FILE_NAMES, &row.file));
        row.line = place->line ? place->line : PFL_NONE;
        TRY(frames_add(tables[TABLE_frames], row));
    }
    return NULL;
}
