// The files, and the kinds of memory without a file, that a recording's mappings name.
#include <sys/utsname.h>

#include "formats/perf/recording.h"
#include "formats/perf/tiers.h"
#include "symbols/embedded.h"

static bool is_anonymous(struct pfl_str path)
{
    static const char *const prefixes[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (pfl_str_starts(path, prefixes[i]))
            return true;
    return !pfl_str_starts(path, "/") && !pfl_str_starts(path, "[vdso");
}

pfl_error *perf_add_binary(struct perf_recording *recording, struct pfl_str path, struct pfl_str build_id,
                           enum perf_binary_kind kind, uint32_t *out)
{
    struct pfl_dict *names = &recording->source->names;
    struct perf_binary binary = {.code_offset = UINT64_MAX, .listed_as = (uint32_t)recording->binaries.count};
    TRY(pfl_intern(names, path, &binary.path));
    TRY(pfl_intern(names, build_id.size ? build_id : (struct pfl_str){0}, &binary.build_id));
    uint64_t key = (uint64_t)kind << 32 | binary.path;
    *out = pfl_map_get(&recording->binary_index, binary.build_id, key);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)recording->binaries.count;
    binary.kind = kind == BINARY_FILE && is_anonymous(path) ? BINARY_ANONYMOUS : kind;
    struct pfl_str module = pfl_cstr(pfl_base_name(pfl_dict_cstr(names, binary.path)));
    module = pfl_str_starts(path, "[anon:") ? path : module;
    module.size -= pfl_str_ends(module, " (deleted)") ? strlen(" (deleted)") : 0;
    module = kind == BINARY_JIT ? pfl_cstr("[jit]") : module;
    TRY(pfl_intern(names, pfl_str_is(path, "//anon") || !module.size ? pfl_cstr("[anon]") : module, &binary.module));
    TRY(VEC_PUSH(&recording->binaries, binary));
    return pfl_map_put(&recording->binary_index, binary.build_id, key, *out);
}

// perf reads the ids when it ends, so that of a path is only of the last file there.
void perf_apply_build_ids(struct perf_recording *recording)
{
    for (size_t i = 0; i < recording->binaries.count; i++) {
        struct perf_binary *binary = &recording->binaries.at[i];
        uint32_t listed = pfl_map_get(&recording->build_ids, 0, binary->path);
        if (!binary->build_id && listed != PFL_NONE && !binary->superseded)
            binary->build_id = listed;
    }
}

static bool is_of_running_kernel(const struct perf_recording *recording)
{
    struct pfl_str build_id =
        pfl_dict_str(&recording->source->names, recording->binaries.at[PERF_KERNEL_BINARY].build_id);
    if (build_id.size)
        return pfl_is_running_kernel(build_id);
    struct utsname own;
    return uname(&own) == 0 && pfl_str_is(pfl_source_noted(recording->source, "host"), own.nodename) &&
           pfl_str_is(pfl_source_noted(recording->source, "kernel"), own.release);
}

// A 32-bit program has another vdso, which lies low.
pfl_error *perf_identify_vdso(struct perf_recording *recording)
{
    struct pfl_dict *names = &recording->source->names;
    for (size_t i = 0; i < recording->binaries.count; i++) {
        struct perf_binary *binary = &recording->binaries.at[i];
        if (binary->build_id || binary->is_mapped_low || !pfl_str_is(pfl_dict_str(names, binary->path), "[vdso]") ||
            !is_of_running_kernel(recording))
            continue;
        SCOPED(pfl_elf_close) struct pfl_elf own = {0};
        pfl_open_own_vdso(&own);
        if (own.build_id.size)
            TRY(pfl_intern(names, own.build_id, &binary->build_id));
    }
    return NULL;
}

pfl_error *perf_module_of(const struct perf_recording *recording, uint32_t binary, struct pfl_module **out)
{
    const struct pfl_source *source = recording->source;
    return pfl_symbols_module(source->settings->symbols,
                              pfl_dict_cstr(&source->names, recording->binaries.at[binary].path),
                              pfl_dict_str(&source->names, recording->binaries.at[binary].build_id), out);
}

pfl_error *perf_add_jit_function(struct perf_recording *recording, struct perf_change change, uint64_t size,
                                 struct pfl_str name)
{
    struct perf_jit_function function = {change.mapping.start, 0};
    size = MIN(MIN(size, PERF_JIT_SPAN), UINT64_MAX - function.start);
    if (!size || !name.size)
        return NULL;
    change.mapping.end = function.start + size;
    change.mapping.file_offset = recording->jit_functions.count * PERF_JIT_SPAN;
    SCOPED_BUFFER(plain);
    perf_put_without_tier(&plain, name);
    TRY(pfl_buffer_check(&plain));
    name = recording->source->settings->options.no_demangle ? name : pfl_buffer_str(&plain);
    TRY(pfl_intern(&recording->source->names, name, &function.name));
    TRY(VEC_PUSH(&recording->jit_functions, function));
    return VEC_PUSH(&recording->history.changes, change);
}
