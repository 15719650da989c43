// The files, and the kinds of memory without a file, that a recording's mappings name.
#include "formats/perf/recording.h"

static bool is_anonymous(struct pfl_str path)
{
    static const char *const prefixes[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (pfl_str_starts(path, prefixes[i]))
            return true;
    return !pfl_str_starts(path, "/") && !pfl_str_starts(path, "[vdso");
}

pfl_error *perf_add_binary(struct perf_recording *recording, struct pfl_str path, struct pfl_str build_id,
                           bool in_kernel, uint32_t *out)
{
    struct pfl_dict *names = &recording->source->names;
    struct perf_binary binary = {0};
    TRY(pfl_intern(names, path, &binary.path));
    TRY(pfl_intern(names, build_id.size ? build_id : (struct pfl_str){0}, &binary.build_id));
    *out = pfl_map_get(&recording->binary_index, binary.build_id, binary.path);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)recording->binaries.count;
    if (in_kernel)
        binary.kind = *out == PERF_KERNEL_BINARY ? BINARY_KERNEL : BINARY_KERNEL_MODULE;
    else
        binary.kind = is_anonymous(path) ? BINARY_ANONYMOUS : BINARY_FILE;
    struct pfl_str module = pfl_cstr(pfl_base_name(pfl_dict_cstr(names, binary.path)));
    module.size -= pfl_str_ends(module, " (deleted)") ? strlen(" (deleted)") : 0;
    TRY(pfl_intern(names, pfl_str_is(path, "//anon") || !module.size ? pfl_cstr("[anon]") : module, &binary.module));
    TRY(VEC_PUSH(&recording->binaries, binary));
    return pfl_map_put(&recording->binary_index, binary.build_id, binary.path, *out);
}

void perf_apply_build_ids(struct perf_recording *recording)
{
    for (size_t i = 0; i < recording->binaries.count; i++) {
        struct perf_binary *binary = &recording->binaries.at[i];
        uint32_t listed = pfl_map_get(&recording->build_ids, 0, binary->path);
        if (!binary->build_id && listed != PFL_NONE)
            binary->build_id = listed;
    }
}
