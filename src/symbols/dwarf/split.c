#include "symbols/dwarf/split.h"

#include <dwarf.h>

void pfl_split_file_close(struct pfl_split_file *file)
{
    pfl_units_free(&file->units);
    pfl_elf_close(&file->elf);
    memset(file, 0, sizeof *file);
}

// A file that is missing or of no use has no sections.
static pfl_error *open_file(struct pfl_buffer *path, const struct pfl_job *job, struct pfl_split_file *out)
{
    pfl_split_file_close(out);
    TRY(pfl_buffer_check(path));
    pfl_error *error = pfl_elf_open(path->at, &out->elf);
    if (error && !pfl_error_blames_input(error))
        return error;
    pfl_error_free(error);
    pfl_sections_find(&out->elf, ".dwo", &out->units.sections);
    return pfl_sections_load(&out->units.sections, job, false);
}

pfl_error *pfl_package_open(const char *path, const struct pfl_job *job, struct pfl_split_file *out)
{
    SCOPED_BUFFER(package);
    pfl_buffer_set(&package, "%s.dwp", path);
    return open_file(&package, job, out);
}

// The index of a package is a hash table from ids to rows. A row tells which part of each section is that unit's.
static void cut_out_of_package(const struct pfl_units *package, uint64_t id, struct pfl_sections *out)
{
    bool big_endian = package->sections.big_endian;
    struct cursor in = pfl_cursor_from(pfl_units_section(package, PFL_DEBUG_CU_INDEX), 0, big_endian);
    bool is_5 = take32(&in) != 2;
    uint64_t columns = take32(&in), rows = take32(&in), slots = take32(&in), row = 0;
    const uint8_t *ids = take_items(&in, slots, 8), *rows_of_slots = take_items(&in, slots, 4);
    const uint8_t *kinds = take_items(&in, columns, 4), *offsets = take_items(&in, rows * columns, 4);
    const uint8_t *sizes = take_items(&in, rows * columns, 4);
    for (uint64_t tries = 0, next = id; !in.overrun && tries < slots; tries++, next += id >> 32 | 1) {
        uint64_t slot = next & (slots - 1), found = load32(rows_of_slots + slot * 4, big_endian);
        row = load64(ids + slot * 8, big_endian) == id ? found : 0;
        if (row || !found)
            break;
    }
    *out = (struct pfl_sections){.big_endian = big_endian};
    out->of[PFL_DEBUG_STR].bytes = pfl_units_section(package, PFL_DEBUG_STR);
    for (uint64_t column = 0; row && row <= rows && column < columns; column++) {
        uint32_t code = load32(kinds + column * 4, big_endian);
        enum pfl_section_kind kind = code == DW_SECT_INFO               ? PFL_DEBUG_ENTRIES
                                     : code == DW_SECT_ABBREV           ? PFL_DEBUG_ABBREV
                                     : code == DW_SECT_STR_OFFSETS      ? PFL_DEBUG_STR_OFFSETS
                                     : code == DW_SECT_RNGLISTS && is_5 ? PFL_DEBUG_RNGLISTS
                                                                        : PFL_DEBUG_SECTIONS;
        if (kind == PFL_DEBUG_SECTIONS)
            continue;
        uint64_t cell = ((row - 1) * columns + column) * 4;
        struct pfl_str part = pfl_bytes_from(pfl_units_section(package, kind), load32(offsets + cell, big_endian));
        out->of[kind].bytes = (struct pfl_str){part.at, MIN(part.size, load32(sizes + cell, big_endian))};
    }
}

// Addresses stay with the skeleton. So do range lists before version 5, and in that of GCC 10.
static pfl_error *find_unit(const struct pfl_unit *skeleton, struct pfl_units *units, struct pfl_unit **out)
{
    units->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    TRY(pfl_units_list(units, NULL));
    for (size_t i = 0; i < units->list.count && !*out; i++) {
        struct pfl_unit *unit = &units->list.at[i];
        if (unit->type != DW_UT_split_compile || unit->id != skeleton->id)
            continue;
        unit->addresses = skeleton->addresses;
        unit->base_address = skeleton->base_address;
        if (!unit->ranges.size) {
            unit->ranges = unit->layout.version >= 5 ? skeleton->ranges : skeleton->range_offsets;
            unit->range_offsets = skeleton->range_offsets;
        }
        *out = unit;
    }
    return NULL;
}

pfl_error *pfl_split_unit_of(const struct pfl_unit *skeleton, const char *path, const struct pfl_split_file *package,
                             struct pfl_split_file *file, struct pfl_unit **out)
{
    *out = NULL;
    pfl_split_file_close(file);
    cut_out_of_package(&package->units, skeleton->id, &file->units.sections);
    TRY(find_unit(skeleton, &file->units, out));
    const char *name = skeleton->dwo_name, *folders[] = {".", skeleton->folder};
    SCOPED_BUFFER(candidate);
    for (size_t i = 0; i < COUNT_OF(folders) && name && folders[i] && !*out; i++) {
        int beside = folders[i][0] == '/' ? 0 : (int)(pfl_base_name(path) - path);
        if (name[0] == '/')
            pfl_buffer_set(&candidate, "%s", name);
        else
            pfl_buffer_set(&candidate, "%.*s%s/%s", beside, path, folders[i], name);
        TRY(open_file(&candidate, NULL, file));
        TRY(find_unit(skeleton, &file->units, out));
    }
    return NULL;
}
