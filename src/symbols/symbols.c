#include "symbols/symbols.h"

#include <sys/stat.h>

#include "base/dict.h"
#include "symbols/search.h"

#define LIVE_LIST "/proc/kallsyms"

struct entry {
    pthread_mutex_t loading;
    bool loaded;
    struct pfl_module module;
    struct pfl_kernel kernel;
};

struct pfl_symbols {
    char *symfs;
    struct pfl_kernel given_kernel;
    struct pfl_sym_finder *finder;
    struct pfl_proguard proguard;
    pthread_mutex_t lock;
    struct pfl_dict keys;
    VEC(struct entry *) entries; /**< By the code of "PATH\0BUILD-ID". A kernel's path is empty. */
};

static void free_kernel(struct pfl_kernel *kernel)
{
    pfl_symtab_free(&kernel->list.symtab);
    pfl_buffer_free(&kernel->detail);
    *kernel = (struct pfl_kernel){0};
}

pfl_error *pfl_symbols_create(const struct pfl_open_options *options, const struct pfl_job *job,
                              struct pfl_symbols **out)
{
    const char *symfs = options->symfs, *kallsyms = options->kallsyms;
    struct stat status;
    if (symfs && (stat(symfs, &status) != 0 || !S_ISDIR(status.st_mode)))
        return pfl_fail(PFL_NOT_FOUND, symfs, "--symfs takes the folder that holds the recorded binaries",
                        "no such folder");
    struct pfl_symbols *symbols;
    TRY(ALLOCATE(symbols, 1));
    pthread_mutex_init(&symbols->lock, NULL);
    pfl_dict_init(&symbols->keys);
    symbols->symfs = symfs ? strdup(symfs) : NULL;
    pfl_error *error = symfs && !symbols->symfs ? pfl_no_memory() : NULL;
    if (!error && kallsyms) {
        pfl_buffer_set(&symbols->given_kernel.detail, "%s", kallsyms);
        error = pfl_kallsyms_read(kallsyms, job, &symbols->given_kernel.list);
    }
    if (!error && options->proguard)
        error = pfl_proguard_read(options->proguard, job, &symbols->proguard);
    if (!error)
        error = pfl_sym_finder_create(options, &symbols->finder);
    if (error)
        pfl_symbols_destroy(symbols);
    else
        *out = symbols;
    return error;
}

void pfl_symbols_destroy(struct pfl_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->entries.count; i++) {
        struct entry *entry = symbols->entries.at[i];
        if (entry) {
            pfl_module_unload(&entry->module);
            free_kernel(&entry->kernel);
        }
        free(entry);
    }
    free(symbols->entries.at);
    free_kernel(&symbols->given_kernel);
    pfl_sym_finder_destroy(symbols->finder);
    pfl_proguard_free(&symbols->proguard);
    pfl_dict_free(&symbols->keys);
    free(symbols->symfs);
    free(symbols);
}

const char *pfl_symbols_symfs(const struct pfl_symbols *symbols)
{
    return symbols->symfs;
}

struct pfl_proguard *pfl_symbols_proguard(struct pfl_symbols *symbols)
{
    return symbols->proguard.classes.count ? &symbols->proguard : NULL;
}

static pfl_error *try_list(const char *path, struct pfl_kernel *kernel)
{
    free_kernel(kernel);
    pfl_error *error = pfl_kallsyms_read(path, NULL, &kernel->list);
    if (error && !pfl_error_blames_input(error))
        return error;
    if (error)
        free_kernel(kernel);
    pfl_buffer_set(&kernel->detail, "%s", error ? error->message : path);
    pfl_error_free(error);
    return NULL;
}

// The live list comes first: its modules are where they are in this boot, and a cached copy may be from another.
static pfl_error *load_kernel(struct pfl_str build_id, struct pfl_kernel *kernel)
{
    bool live = !build_id.size || pfl_is_running_kernel(build_id);
    if (live)
        TRY(try_list(LIVE_LIST, kernel));
    else
        pfl_buffer_set(&kernel->detail, "this machine runs another kernel");
    kernel->unproven = !build_id.size;
    SCOPED_BUFFER(cached);
    pfl_put_perf_cache_path(&cached, build_id, "/kallsyms");
    struct stat status;
    if (!kernel->list.symtab.symbols.count && cached.size && stat(cached.at, &status) == 0 && S_ISREG(status.st_mode))
        TRY(try_list(cached.at, kernel));
    return pfl_buffer_check(&kernel->detail);
}

static pfl_error *find_or_add(struct pfl_symbols *symbols, pfl_name key, struct entry **out)
{
    TRY(VEC_EXTEND(&symbols->entries, (size_t)key + 1, 0));
    if (!symbols->entries.at[key]) {
        TRY(ALLOCATE(symbols->entries.at[key], 1));
        pthread_mutex_init(&symbols->entries.at[key]->loading, NULL);
    }
    *out = symbols->entries.at[key];
    return NULL;
}

static pfl_error *loaded_entry(struct pfl_symbols *symbols, const char *path, struct pfl_str build_id,
                               struct entry **out)
{
    SCOPED_BUFFER(text);
    pfl_put(&text, path, strlen(path) + 1);
    pfl_put_str(&text, build_id);
    TRY(pfl_buffer_check(&text));
    pfl_name key;
    TRY(pfl_intern(&symbols->keys, pfl_buffer_str(&text), &key));
    pthread_mutex_lock(&symbols->lock);
    pfl_error *error = find_or_add(symbols, key, out);
    pthread_mutex_unlock(&symbols->lock);
    TRY(error);

    struct entry *entry = *out;
    pthread_mutex_lock(&entry->loading);
    if (!entry->loaded) {
        pfl_module_unload(&entry->module);
        error = *path ? pfl_module_load(&(struct pfl_wanted){symbols->symfs, path, build_id}, &entry->module)
                      : load_kernel(build_id, &entry->kernel);
        entry->loaded = !error;
    }
    pthread_mutex_unlock(&entry->loading);
    return error;
}

pfl_error *pfl_symbols_module(struct pfl_symbols *symbols, const char *path, struct pfl_str build_id,
                              struct pfl_module **out)
{
    struct entry *entry;
    TRY(loaded_entry(symbols, path, build_id, &entry));
    *out = &entry->module;
    return NULL;
}

pfl_error *pfl_symbols_kernel(struct pfl_symbols *symbols, struct pfl_str build_id, const struct pfl_kernel **out)
{
    struct entry *entry;
    *out = &symbols->given_kernel;
    if (symbols->given_kernel.list.symtab.symbols.count)
        return NULL;
    TRY(loaded_entry(symbols, "", build_id, &entry));
    *out = &entry->kernel;
    return NULL;
}

bool pfl_symbols_has_breakpad(const struct pfl_symbols *symbols)
{
    return pfl_sym_finder_has_places(symbols->finder);
}

pfl_error *pfl_symbols_breakpad(struct pfl_symbols *symbols, const struct pfl_job *job,
                                struct pfl_breakpad_wish *wishes, size_t count)
{
    return pfl_sym_find(symbols->finder, job, wishes, count);
}
