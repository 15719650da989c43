#include "symbols/source_sum.h"

#include <dwarf.h>
#include <md5.h>

#include "symbols/line_table.h"

bool pfl_source_has_sum(struct pfl_str text, const uint8_t *sum)
{
    uint8_t found[PFL_MD5_SIZE];
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)text.at, text.size);
    MD5Final(found, &context);
    return memcmp(found, sum, PFL_MD5_SIZE) == 0;
}

static pfl_error *sum_in_unit(Dwarf *dwarf, Dwarf_Die *unit, const char *file, const uint8_t **out)
{
    Dwarf_Attribute found;
    Dwarf_Word offset;
    Dwarf_Files *files;
    size_t count;
    struct cursor program = pfl_line_section(dwarf);
    if (!program.pos || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &found), &offset) != 0 ||
        !take_bytes(&program, offset) || dwarf_getsrcfiles(unit, &files, &count) != 0)
        return NULL;
    SCOPED_BUFFER(path);
    struct pfl_place place = {.folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &found))};
    for (size_t i = 0; i < count && !*out; i++) {
        place.file = dwarf_filesrc(files, i, NULL, NULL);
        if (pfl_str_is(pfl_place_file(&place, &path), file))
            *out = pfl_line_table_sum(program, i);
    }
    return pfl_buffer_check(&path);
}

static pfl_error *sum_in_dwarf(Dwarf *dwarf, uint64_t address, const char *file, const uint8_t **out)
{
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (dwarf_haspc(&die, address) > 0)
            return sum_in_unit(dwarf, &die, file, out);
    return NULL;
}

pfl_error *pfl_source_sum(struct pfl_module *module, uint64_t address, const char *file, const uint8_t **out)
{
    *out = NULL;
    struct pfl_places places = {0};
    pfl_error *error = pfl_module_places(module, address, false, true, &places); // That opens the DWARF.
    free(places.list.at);
    TRY(error);
    pthread_mutex_lock(&module->dwarf_lock);
    error = sum_in_dwarf(module->dwarf.dwarf, address, file, out);
    pthread_mutex_unlock(&module->dwarf_lock);
    return error;
}
