#include "subjects/profile/binaries.h"

#include "base/lines.h"
#include "symbols/symbols.h"

const char *pfl_why_no_lines(struct pfl_str module)
{
    if (pfl_str_is(module, "[jit]"))
        return "This code was made at run time, and the recording has no lines for it.";
    if (!module.size || module.at[0] == '[')
        return "The recording has no lines for this code.";
    return "This code has no line information. Build it with -g, or install its debug package.";
}

static pfl_error *load(const struct pfl_source *source, struct binaries_row row, struct pfl_module **out)
{
    SCOPED_BUFFER(id);
    uint64_t byte;
    for (size_t i = 0; i + 1 < row.build_id.size && pfl_parse_hex((struct pfl_str){row.build_id.at + i, 2}, &byte);
         i += 2)
        pfl_putc(&id, (char)byte);
    TRY(pfl_buffer_check(&id));
    return pfl_symbols_module(source->settings->symbols, pfl_dict_cstr(&source->names, row.path), pfl_buffer_str(&id),
                              out);
}

pfl_error *pfl_module_of_binary(const struct pfl_costs *costs, uint32_t binary, struct pfl_module **out,
                                struct pfl_buffer *why_not)
{
    const struct pfl_source *source = costs->study->source;
    struct binaries_row row = {0};
    for (size_t i = 0; i < costs->binaries.rows; i++)
        row = binaries_get(&costs->binaries, i).binary == binary ? binaries_get(&costs->binaries, i) : row;
    const char *path = pfl_dict_cstr(&source->names, row.path);
    *out = NULL;
    if (!*path || !pfl_str_is(pfl_dict_str(&source->names, row.kind), "user")) {
        pfl_puts(why_not,
                 source->is_profile
                     ? "A profile in this format does not lead to the code. `perfloom record` makes one that does."
                     : "The recording names no program or library that holds this code.");
        return NULL;
    }
    struct pfl_module *module;
    TRY(load(source, row, &module));
    if (row.replaced)
        pfl_putf(why_not, "%s is not the file that was recorded. Pass --symfs with the recorded build.", path);
    else if (!module->mapped.elf)
        pfl_putf(why_not, "%s cannot be used: %.*s. Pass --symfs with the recorded build.", path,
                 STR_ARGS(pfl_buffer_str(&module->detail)));
    else
        *out = module;
    return NULL;
}
