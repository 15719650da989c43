#include "symbols/source_sum.h"

#include <md5.h>

#include "symbols/dwarf/reader.h"

bool pfl_source_has_sum(struct pfl_str text, const uint8_t *sum)
{
    uint8_t found[PFL_MD5_SIZE];
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)text.at, text.size);
    MD5Final(found, &context);
    return memcmp(found, sum, PFL_MD5_SIZE) == 0;
}

pfl_error *pfl_source_sum(struct pfl_module *module, uint64_t address, const char *file, const uint8_t **out)
{
    const struct pfl_line_table *lines = NULL;
    *out = NULL;
    if (module->dwarf)
        TRY(pfl_dwarf_lines(module->dwarf, address, &lines));
    for (size_t i = 0; lines && i < lines->files.count && !*out; i++)
        if (lines->files.at[i].path && strcmp(lines->files.at[i].path, file) == 0)
            *out = lines->files.at[i].sum;
    return NULL;
}
