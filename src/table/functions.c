#include "table/functions.h"

#include <inttypes.h>

pfl_error *pfl_functions_init(struct pfl_functions *functions, struct pfl_dict *names)
{
    static const char *const made_up[PFL_FIRST_FUNCTION] = {"", "[truncated]", "[unknown]"};
    *functions = (struct pfl_functions){.names = names};
    for (uint32_t i = 0; i < PFL_FIRST_FUNCTION; i++) {
        struct pfl_function function = {.binary = PFL_NONE, .unnamed = true};
        TRY(pfl_intern(names, pfl_cstr(made_up[i]), &function.name));
        TRY(VEC_PUSH(&functions->list, function));
    }
    return NULL;
}

void pfl_functions_free(struct pfl_functions *functions)
{
    free(functions->list.at);
    pfl_map_free(&functions->index);
    free(functions->of_frames.at);
}

static pfl_error *find_or_add(struct pfl_functions *functions, struct pfl_function function, uint32_t *out)
{
    *out = pfl_map_get(&functions->index, function.module, function.name);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)functions->list.count;
    TRY(VEC_PUSH(&functions->list, function));
    return pfl_map_put(&functions->index, function.module, function.name, *out);
}

pfl_error *pfl_functions_take(struct pfl_functions *functions, const struct pfl_batch *frames)
{
    for (size_t i = 0; i < frames->rows; i++) {
        struct frames_row frame = frames_get(frames, i);
        struct pfl_function function = {frame.function, frame.module, frame.binary, !frame.function};
        if (!frame.function && frame.module)
            TRY(pfl_internf(functions->names, &function.name, "%s+0x%" PRIx64,
                            pfl_dict_cstr(functions->names, frame.module),
                            frame.symbol_start != PFL_NULL_U64 ? frame.symbol_start : frame.address));
        uint32_t index = PFL_UNKNOWN_FUNCTION;
        if (function.name)
            TRY(find_or_add(functions, function, &index));
        TRY(VEC_PUSH(&functions->of_frames, index));
    }
    return NULL;
}

pfl_error *pfl_functions_region(struct pfl_functions *functions, pfl_name name, uint32_t *out)
{
    return find_or_add(functions, (struct pfl_function){.name = name, .binary = PFL_NONE}, out);
}

pfl_error *pfl_find_kernels(const struct pfl_batch *binaries, struct pfl_map *out)
{
    for (size_t i = 0; i < binaries->rows; i++)
        if (pfl_str_is(pfl_dict_str(binaries->names, binaries_get(binaries, i).kind), "kernel"))
            TRY(pfl_map_put(out, 0, binaries_get(binaries, i).binary, 0));
    return NULL;
}
