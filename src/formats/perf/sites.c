#include "formats/perf/sites.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/module.h"

enum { PAGE = 1024 };

pfl_error *perf_sites_init(struct perf_sites *sites, struct pfl_scan *scan)
{
    *sites = (struct perf_sites){.scan = scan, .recording = scan->source->state, .lock = PTHREAD_MUTEX_INITIALIZER};
    return ALLOCATE(sites->binary_listed, sites->recording->binaries.count);
}

void perf_sites_free(struct perf_sites *sites)
{
    for (size_t i = 0; i < sites->pages.count; i++)
        free(sites->pages.at[i]);
    free(sites->pages.at);
    pfl_map_free(&sites->index);
    free(sites->binary_listed);
}

void perf_site_cache_free(struct perf_site_cache *cache)
{
    pfl_map_free(&cache->index);
    free(cache->sites.at);
}

static pfl_error *module_of(const struct pfl_source *source, const struct perf_binary *binary,
                            const struct pfl_module **out)
{
    return pfl_symbols_module(source->settings->symbols, pfl_dict_cstr(&source->names, binary->path),
                              pfl_dict_str(&source->names, binary->build_id), out);
}

static pfl_error *name_site(const struct perf_sites *sites, struct perf_site *site)
{
    struct pfl_source *source = sites->scan->source;
    const struct perf_binary *binary = site->binary == PFL_NONE ? NULL : &sites->recording->binaries.at[site->binary];
    if (!binary || binary->kind != BINARY_FILE || !sites->scan->tables[TABLE_frames])
        return NULL;
    const struct pfl_module *module;
    TRY(module_of(source, binary, &module));
    if (!pfl_module_address(module, site->address, &site->address))
        return NULL;
    const struct pfl_symbol *symbol = pfl_symtab_find(&module->symtab, site->address);
    if (!symbol || source->settings->no_demangle)
        return pfl_intern(&source->names, pfl_cstr(symbol ? symbol->name : NULL), &site->function);
    SCOPED_BUFFER(name);
    pfl_put_demangled(&name, symbol->name);
    TRY(pfl_buffer_check(&name));
    return pfl_intern(&source->names, pfl_buffer_str(&name), &site->function);
}

// Looks for the site, and if it is not there and `named` is given, adds that. Called with the lock held.
static pfl_error *find_or_add(struct perf_sites *sites, uint32_t binary, uint64_t offset, const struct perf_site *named,
                              struct perf_site **out)
{
    size_t index = pfl_map_get(&sites->index, binary, offset);
    if (index == PFL_NONE && named) {
        index = sites->index.count;
        if (index == sites->pages.count * PAGE) {
            TRY(VEC_RESERVE(&sites->pages, sites->pages.count + 1));
            TRY(ALLOCATE(sites->pages.at[sites->pages.count], PAGE));
            sites->pages.count++;
        }
        sites->pages.at[index / PAGE][index % PAGE] = *named;
        TRY(pfl_map_put(&sites->index, binary, offset, index));
    }
    *out = index == PFL_NONE ? NULL : &sites->pages.at[index / PAGE][index % PAGE];
    return NULL;
}

static pfl_error *find_or_add_locked(struct perf_sites *sites, uint32_t binary, uint64_t offset,
                                     const struct perf_site *named, struct perf_site **out)
{
    pthread_mutex_lock(&sites->lock);
    pfl_error *error = find_or_add(sites, binary, offset, named, out);
    pthread_mutex_unlock(&sites->lock);
    return error;
}

pfl_error *perf_site_fetch(struct perf_sites *sites, struct perf_site_cache *cache, uint32_t binary, uint64_t offset,
                           struct perf_site **out)
{
    TRY(find_or_add_locked(sites, binary, offset, NULL, out));
    if (!*out) {
        struct perf_site site = {.frame = PFL_NONE, .binary = binary, .address = offset};
        TRY(name_site(sites, &site));
        TRY(find_or_add_locked(sites, binary, offset, &site, out));
    }
    TRY(VEC_PUSH(&cache->sites, *out));
    return pfl_map_put(&cache->index, binary, offset, cache->sites.count - 1);
}

static pfl_error *list_binary(struct perf_sites *sites, uint32_t index)
{
    struct pfl_source *source = sites->scan->source;
    const struct perf_binary *binary = &sites->recording->binaries.at[index];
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
        row.detail = pfl_buffer_str(&module->detail);
    }
    TRY(pfl_intern(&source->names, pfl_cstr(state), &row.symbols));
    return binaries_add(sites->scan->tables[TABLE_binaries], row);
}

pfl_error *perf_site_commit(struct perf_sites *sites, struct perf_site *site)
{
    struct pfl_batch *const *tables = sites->scan->tables;
    bool mapped = site->binary != PFL_NONE;
    site->frame = sites->frame_count++;
    if (mapped && tables[TABLE_binaries] && !sites->binary_listed[site->binary]) {
        sites->binary_listed[site->binary] = true;
        TRY(list_binary(sites, site->binary));
    }
    if (!tables[TABLE_frames])
        return NULL;
    return frames_add(tables[TABLE_frames],
                      (struct frames_row){
                          .frame = site->frame,
                          .function = site->function,
                          .module = mapped ? sites->recording->binaries.at[site->binary].module : 0,
                          .address = site->address,
                          .line = PFL_NONE,
                          .binary = site->binary,
                      });
}
