#include "base/store.h"

void pfl_store_init(struct pfl_store *store)
{
    *store = (struct pfl_store){0};
    pfl_dict_init(&store->paths);
}

void pfl_store_free(struct pfl_store *store)
{
    pfl_input_close(&store->spool);
    pfl_dict_free(&store->paths);
    free(store->files.at);
}

pfl_error *pfl_store_begin(struct pfl_store *store, uint64_t *start)
{
    if (!store->spool.owns_fd)
        TRY(pfl_input_create_temporary("a temporary file", &store->spool));
    *start = store->spool.size;
    return NULL;
}

pfl_error *pfl_store_name(struct pfl_store *store, const char *path, struct pfl_extent extent, const char **kept)
{
    pfl_name code;
    TRY(VEC_EXTEND(&store->files, (size_t)store->paths.count + 2, 0));
    TRY(pfl_intern(&store->paths, pfl_cstr(path), &code));
    store->files.at[code] = extent;
    *kept = pfl_dict_cstr(&store->paths, code);
    return NULL;
}

const struct pfl_extent *pfl_store_find(struct pfl_store *store, const char *path)
{
    pfl_name code = store->files.count ? pfl_dict_find(&store->paths, pfl_cstr(path)) : 0;
    return code ? &store->files.at[code] : NULL;
}

pfl_error *pfl_store_open(struct pfl_store *store, const char *path, struct pfl_input *out)
{
    const struct pfl_extent *extent = pfl_store_find(store, path);
    if (!extent)
        return pfl_input_open(path, out);
    *out = (struct pfl_input){.path = path, .fd = store->spool.fd, .base = extent->offset, .size = extent->size};
    return NULL;
}
