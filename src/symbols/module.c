#include "symbols/module.h"

#include "base/dict.h"
#include "symbols/search.h"

struct pfl_symbols {
    char *symfs;
    pthread_mutex_t lock;
    struct pfl_dict keys;
    VEC(struct pfl_module *) modules; /**< By the code of "PATH\0BUILD-ID". */
};

pfl_error *pfl_symbols_create(const char *symfs, struct pfl_symbols **out)
{
    SCOPED_FREE struct pfl_symbols *symbols = NULL;
    TRY(ALLOCATE(symbols, 1));
    symbols->symfs = symfs ? strdup(symfs) : NULL;
    if (symfs && !symbols->symfs)
        return pfl_no_memory();
    pthread_mutex_init(&symbols->lock, NULL);
    pfl_dict_init(&symbols->keys);
    *out = TAKE(symbols);
    return NULL;
}

static void unload(struct pfl_module *module)
{
    pfl_symtab_free(&module->symtab);
    free(module->segments.at);
    pfl_elf_close(&module->debug);
    pfl_elf_close(&module->mapped);
    pfl_buffer_free(&module->detail);
    memset(module, 0, offsetof(struct pfl_module, loading));
}

void pfl_symbols_destroy(struct pfl_symbols *symbols)
{
    if (!symbols)
        return;
    for (size_t i = 0; i < symbols->modules.count; i++) {
        if (symbols->modules.at[i])
            unload(symbols->modules.at[i]);
        free(symbols->modules.at[i]);
    }
    free(symbols->modules.at);
    pfl_dict_free(&symbols->keys);
    free(symbols->symfs);
    free(symbols);
}

static pfl_error *load(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    TRY(pfl_find_mapped_file(wanted, module));
    if (!module->mapped.elf)
        return NULL;
    // The segments must be the mapped file's: a split debug file has other offsets.
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->mapped.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            TRY(VEC_PUSH(&module->segments, segment));

    GElf_Shdr header;
    bool stripped = !pfl_elf_section_of_type(&module->mapped, SHT_SYMTAB, &header);
    if (stripped)
        TRY(pfl_find_debug_file(wanted, module));
    TRY(pfl_symtab_add_elf(&module->symtab, stripped ? &module->debug : &module->mapped, SHT_SYMTAB));
    module->state = module->symtab.symbols.count ? PFL_MODULE_FULL : PFL_MODULE_STRIPPED;
    TRY(pfl_symtab_add_elf(&module->symtab, &module->mapped, SHT_DYNSYM));
    pfl_symtab_finish(&module->symtab);
    TRY(pfl_symtab_add_plt(&module->symtab, &module->mapped));
    pfl_symtab_finish(&module->symtab);
    return NULL;
}

static pfl_error *find_or_add(struct pfl_symbols *symbols, pfl_name key, struct pfl_module **out)
{
    TRY(VEC_EXTEND(&symbols->modules, (size_t)key + 1, 0));
    if (!symbols->modules.at[key]) {
        TRY(ALLOCATE(symbols->modules.at[key], 1));
        pthread_mutex_init(&symbols->modules.at[key]->loading, NULL);
    }
    *out = symbols->modules.at[key];
    return NULL;
}

pfl_error *pfl_symbols_module(struct pfl_symbols *symbols, const char *path, struct pfl_str build_id,
                              const struct pfl_module **out)
{
    SCOPED_BUFFER(text);
    pfl_put(&text, path, strlen(path) + 1);
    pfl_put_str(&text, build_id);
    TRY(pfl_buffer_check(&text));
    pfl_name key;
    TRY(pfl_intern(&symbols->keys, pfl_buffer_str(&text), &key));

    struct pfl_module *module = NULL;
    pthread_mutex_lock(&symbols->lock);
    pfl_error *error = find_or_add(symbols, key, &module);
    pthread_mutex_unlock(&symbols->lock);
    TRY(error);

    pthread_mutex_lock(&module->loading);
    if (!module->loaded) {
        error = load(&(struct pfl_wanted){symbols->symfs, path, build_id}, module);
        error = error ? error : pfl_buffer_check(&module->detail);
        module->loaded = !error;
        if (error)
            unload(module);
    }
    pthread_mutex_unlock(&module->loading);
    *out = module;
    return error;
}

const char *pfl_module_state_name(enum pfl_module_state state)
{
    static const char *const names[] = {"missing", "unreadable", "mismatch", "stripped", "full"};
    return names[state];
}

bool pfl_module_address(const struct pfl_module *module, uint64_t offset, uint64_t *out)
{
    for (size_t i = 0; i < module->segments.count; i++) {
        const GElf_Phdr *segment = &module->segments.at[i];
        if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
            *out = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}
