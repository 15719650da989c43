// Joins the recording's symbol tables to its binaries, and tells Java code from native code.
#include "formats/perf/recording.h"
#include "symbols/proguard.h"

static enum perf_role role_of(struct pfl_str path, const struct simpleperf_file *file)
{
    if (file && file->type == FILE_DEX)
        return ROLE_DEX;
    if (!path.at)
        return ROLE_NATIVE;
    if (strstr(path.at, "_jit_app_cache:") || strstr(path.at, "_jit_zygote_cache:") ||
        pfl_str_starts(pfl_cstr(pfl_base_name(path.at)), "TemporaryFile"))
        return ROLE_JAVA_JIT;
    if (pfl_str_ends(path, "/libart.so") || pfl_str_ends(path, "/libartd.so"))
        return ROLE_ART;
    bool compiled = pfl_str_ends(path, ".odex") || pfl_str_ends(path, ".oat") || pfl_str_ends(path, ".dex");
    return compiled ? ROLE_COMPILED_JAVA : ROLE_NATIVE;
}

// The process counts as having mapped these all along.
static pfl_error *add_symbol_map(struct perf_recording *recording, const struct simpleperf_file *file)
{
    struct pfl_str path = pfl_dict_str(&recording->source->names, file->path);
    if (!pfl_str_starts(path, "perf-"))
        return NULL;
    struct perf_change change = {.kind = CHANGE_JIT_MAP, .pid = (uint32_t)strtoul(path.at + strlen("perf-"), NULL, 10)};
    TRY(perf_add_binary(recording, path, (struct pfl_str){0}, BINARY_JIT, &change.mapping.binary));
    for (size_t i = 0; i < file->symbols.count; i++, change.when.place++) {
        change.mapping.start = file->symbols.at[i].start;
        TRY(perf_add_jit_function(recording, change, file->symbols.at[i].size, pfl_cstr(file->symbols.at[i].name)));
    }
    return NULL;
}

static pfl_error *add_binaries(struct perf_recording *recording)
{
    struct simpleperf_files *files = &recording->simpleperf.files;
    for (size_t i = 0; i < files->list.count; i++) {
        struct simpleperf_file *file = &files->list.at[i];
        if (file->type == FILE_KERNEL)
            recording->binaries.at[PERF_KERNEL_BINARY].table = file;
        else if (file->type == FILE_SYMBOL_MAP)
            TRY(add_symbol_map(recording, file));
        else if (file->type == FILE_DEX) // Its methods may have run only as JIT code, so that nothing maps it.
            TRY(perf_add_binary(recording, pfl_dict_str(&recording->source->names, file->path), (struct pfl_str){0},
                                BINARY_FILE, &file->binary));
    }
    return NULL;
}

// Each piece of JIT code is a file of its own, with a name that means nothing. The first of a cache stands for all.
static pfl_error *name_cache(struct perf_recording *recording, uint32_t index, struct pfl_map *caches)
{
    struct perf_binary *binary = &recording->binaries.at[index];
    const char *path = pfl_dict_cstr(&recording->source->names, binary->path);
    const char *name = strstr(path, "_jit_app_cache:")      ? "[JIT app cache]"
                       : strstr(path, "_jit_zygote_cache:") ? "[JIT zygote cache]"
                                                            : "[JIT cache]";
    TRY(pfl_intern(&recording->source->names, pfl_cstr(name), &binary->module));
    binary->listed_as = MIN(pfl_map_get(caches, 0, binary->module), index);
    return pfl_map_put(caches, 0, binary->module, binary->listed_as);
}

// Older tables do not say where in the file the code starts. It starts where the mapping does, whichever that is.
pfl_error *simpleperf_split_binary(struct perf_recording *recording, uint64_t offset, uint32_t *binary)
{
    struct simpleperf *simpleperf = &recording->simpleperf;
    struct perf_binary copy = recording->binaries.at[*binary];
    uint32_t index = pfl_map_get(&simpleperf->files.by_path, 0, copy.path), original = *binary;
    if (index == PFL_NONE || simpleperf->files.list.at[index].code_offset != UINT64_MAX ||
        role_of(pfl_dict_str(&recording->source->names, copy.path), &simpleperf->files.list.at[index]) >= ROLE_DEX ||
        copy.code_offset == UINT64_MAX || copy.code_offset == offset)
        return NULL;
    *binary = pfl_map_get(&simpleperf->copies, original, offset);
    if (*binary != PFL_NONE)
        return NULL;
    *binary = (uint32_t)recording->binaries.count;
    copy.code_offset = UINT64_MAX;
    TRY(VEC_PUSH(&recording->binaries, copy));
    return pfl_map_put(&simpleperf->copies, original, offset, *binary);
}

static void bind_table(struct perf_binary *binary, const struct simpleperf_file *file)
{
    binary->table = file;
    binary->kind = binary->kind == BINARY_ANONYMOUS && file->symbols.count ? BINARY_FILE : binary->kind;
    if (binary->role == ROLE_DEX || binary->role == ROLE_JAVA_JIT)
        return;
    binary->table_shift = file->code_address - (file->code_offset != UINT64_MAX     ? file->code_offset
                                                : binary->code_offset != UINT64_MAX ? binary->code_offset
                                                                                    : 0);
}

static pfl_error *method_code(struct perf_recording *recording, const struct simpleperf_symbol *symbol, pfl_name *out)
{
    return pfl_intern(&recording->source->names, pfl_java_method(pfl_cstr(symbol->name)), out);
}

// JIT code stands for the first method of that name in a dex file.
static pfl_error *find_dex_methods(struct perf_recording *recording)
{
    struct simpleperf *simpleperf = &recording->simpleperf;
    SCOPED_MAP(methods);
    pfl_name name;
    for (size_t i = 0; i < simpleperf->files.list.count; i++) {
        const struct simpleperf_file *file = &simpleperf->files.list.at[i];
        for (size_t j = 0; file->type == FILE_DEX && j < file->symbols.count; j++) {
            TRY(method_code(recording, &file->symbols.at[j], &name));
            if (pfl_map_get(&methods, 0, name) != PFL_NONE)
                continue;
            TRY(pfl_map_put(&methods, 0, name, simpleperf->dex_methods.count));
            TRY(VEC_PUSH(&simpleperf->dex_methods, (struct simpleperf_dex_method){file->binary, &file->symbols.at[j]}));
        }
    }
    for (size_t i = 0; i < recording->binaries.count; i++) {
        const struct perf_binary *binary = &recording->binaries.at[i];
        for (size_t j = 0; binary->role == ROLE_JAVA_JIT && binary->table && j < binary->table->symbols.count; j++) {
            const struct simpleperf_symbol *symbol = &binary->table->symbols.at[j];
            TRY(method_code(recording, symbol, &name));
            if (pfl_map_get(&methods, 0, name) != PFL_NONE)
                TRY(pfl_map_put(&simpleperf->dex_method_index, 0, (uintptr_t)symbol, pfl_map_get(&methods, 0, name)));
        }
    }
    return NULL;
}

pfl_error *simpleperf_bind_files(struct perf_recording *recording)
{
    struct simpleperf *simpleperf = &recording->simpleperf;
    TRY(add_binaries(recording));
    SCOPED_MAP(caches);
    for (uint32_t i = 0; i < recording->binaries.count; i++) {
        struct perf_binary *binary = &recording->binaries.at[i];
        if (binary->kind != BINARY_FILE && binary->kind != BINARY_ANONYMOUS && binary->kind != BINARY_KERNEL_MODULE)
            continue;
        uint32_t index = pfl_map_get(&simpleperf->files.by_path, 0, binary->path);
        const struct simpleperf_file *file = index == PFL_NONE ? NULL : &simpleperf->files.list.at[index];
        binary->role = role_of(pfl_dict_str(&recording->source->names, binary->path), file);
        simpleperf->has_java |= binary->role == ROLE_DEX || binary->role == ROLE_JAVA_JIT;
        if (binary->role == ROLE_JAVA_JIT)
            TRY(name_cache(recording, i, &caches));
        if (file)
            bind_table(binary, file);
    }
    return recording->source->settings->options.show_art_frames ? NULL : find_dex_methods(recording);
}
