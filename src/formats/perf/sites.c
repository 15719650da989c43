#include "formats/perf/sites.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/module.h"

void perf_sites_free(struct perf_sites *sites)
{
    pfl_map_free(&sites->index);
    free(sites->list.at);
    free(sites->binary_listed.at);
}

static pfl_error *module_of(const struct pfl_source *source, const struct perf_binary *binary,
                            const struct pfl_module **out)
{
    return pfl_symbols_module(source->settings->symbols, pfl_dict_cstr(&source->names, binary->path),
                              pfl_dict_str(&source->names, binary->build_id), out);
}

static pfl_error *name_frame(struct pfl_source *source, const struct perf_binary *binary, struct frames_row *row)
{
    row->module = binary->module;
    if (binary->kind != BINARY_FILE)
        return NULL;
    const struct pfl_module *module;
    TRY(module_of(source, binary, &module));
    if (!pfl_module_address(module, row->address, &row->address))
        return NULL;
    const struct pfl_symbol *symbol = pfl_symtab_find(&module->symtab, row->address);
    if (!symbol || source->settings->no_demangle)
        return pfl_intern(&source->names, pfl_cstr(symbol ? symbol->name : NULL), &row->function);
    SCOPED_BUFFER(name);
    pfl_put_demangled(&name, symbol->name);
    TRY(pfl_buffer_check(&name));
    return pfl_intern(&source->names, pfl_buffer_str(&name), &row->function);
}

static pfl_error *list_binary(struct perf_sites *sites, uint32_t index)
{
    struct pfl_source *source = sites->scan->source;
    const struct perf_recording *recording = source->state;
    const struct perf_binary *binary = &recording->binaries.at[index];
    struct binaries_row row = {.binary = index, .module = binary->module, .path = binary->path};
    SCOPED_BUFFER(build_id);
    pfl_put_hex(&build_id, pfl_dict_str(&source->names, binary->build_id));
    TRY(pfl_buffer_check(&build_id));
    row.build_id = binary->build_id ? pfl_buffer_str(&build_id) : (struct pfl_str){0};
    const char *state = binary->kind == BINARY_ANONYMOUS ? "anonymous" : "kernel";
    if (binary->kind == BINARY_FILE) {
        const struct pfl_module *module;
        TRY(module_of(source, binary, &module));
        state = pfl_module_state_name(module->state);
        row.replaced =
            !binary->build_id && binary->inode && module->at_recorded_path && binary->inode != module->mapped.inode;
        row.detail = pfl_buffer_str(&module->detail);
    }
    TRY(pfl_intern(&source->names, pfl_cstr(state), &row.symbols));
    return binaries_add(sites->scan->tables[TABLE_binaries], row);
}

pfl_error *perf_sites_add(struct perf_sites *sites, uint32_t binary, uint64_t offset)
{
    struct pfl_batch *const *tables = sites->scan->tables;
    struct pfl_source *source = sites->scan->source;
    const struct perf_recording *recording = source->state;
    struct frames_row row = {.frame = sites->frame_count++, .address = offset, .line = PFL_NONE, .binary = binary};
    TRY(pfl_map_put(&sites->index, binary, offset, sites->list.count));
    TRY(VEC_PUSH(&sites->list, (struct perf_site){row.frame, 1}));
    TRY(VEC_EXTEND(&sites->binary_listed, recording->binaries.count, 0));
    if (binary != PFL_NONE && tables[TABLE_binaries] && !sites->binary_listed.at[binary]) {
        sites->binary_listed.at[binary] = true;
        TRY(list_binary(sites, binary));
    }
    if (!tables[TABLE_frames])
        return NULL;
    if (binary != PFL_NONE)
        TRY(name_frame(source, &recording->binaries.at[binary], &row));
    return frames_add(tables[TABLE_frames], row);
}
