#include "symbols/dwarf/units.h"

#include <dwarf.h>

#include "symbols/dwarf/entry.h"
#include "symbols/dwarf/lazy_info.h"

enum { UNITS_PER_ITEM = 32 };

static void free_table(struct pfl_abbreviations **table)
{
    if (*table)
        pfl_abbreviations_free(*table);
    free(*table);
}

void pfl_units_free(struct pfl_units *units)
{
    for (size_t i = 0; i < units->tables.count; i++)
        free_table(&units->tables.at[i]);
    free(units->tables.at);
    pfl_map_free(&units->tables_by_offset);
    free(units->list.at);
    pfl_sections_free(&units->sections);
}

// False if it is of a kind that we cannot read.
static bool read_header(struct cursor in, struct pfl_unit *unit)
{
    unsigned version = take16(&in);
    unit->type = version >= 5 ? take8(&in) : DW_UT_compile;
    unit->layout.address_size = version >= 5 ? take8(&in) : 0;
    unit->abbreviations_offset = pfl_take_sized(&in, unit->layout.offset_size);
    unit->layout.address_size = version >= 5 ? unit->layout.address_size : take8(&in);
    unit->layout.version = (uint8_t)version;
    bool of_type = unit->type == DW_UT_type || unit->type == DW_UT_split_type;
    unit->id = of_type || unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile ? take64(&in) : 0;
    take_bytes(&in, of_type ? unit->layout.offset_size : 0);
    unit->root = in.pos;
    return !in.overrun && version >= 2 && version <= 5 &&
           (unit->layout.address_size == 4 || unit->layout.address_size == 8);
}

static pfl_error *list_headers(struct pfl_units *units)
{
    struct cursor in = pfl_cursor_from(pfl_units_section(units, PFL_DEBUG_ENTRIES), 0, units->sections.big_endian);
    for (units->list.count = 0; cursor_left(&in) && units->list.count < INT32_MAX;) {
        uint64_t length;
        struct pfl_unit unit = {.file = units, .start = in.pos, .layout.big_endian = in.big_endian};
        unit.layout.offset_size = pfl_take_length(&in, &length);
        struct cursor body = cursor_over(in.pos, MIN(length, cursor_left(&in)), in.big_endian);
        in.pos = unit.end = body.end;
        if (unit.end - unit.start < UINT32_MAX && read_header(body, &unit))
            TRY(VEC_PUSH(&units->list, unit));
    }
    return NULL;
}

static bool is_c(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
}

// Before version 5, only the root tells what a unit is. LLVM names the .dwo file in both halves, and may give the
// skeleton a copy of the inlined calls, but only the skeleton tells where the addresses are.
static uint8_t type_by_root(const struct pfl_entry *root)
{
    if (root->kind->tag == DW_TAG_partial_unit || root->kind->tag == DW_TAG_type_unit)
        return DW_UT_partial;
    if (!pfl_has_attribute(root->kind, PFL_AT_DWO_ID))
        return DW_UT_compile;
    bool is_skeleton = pfl_has_attribute(root->kind, PFL_AT_DWO_NAME) &&
                       (!root->kind->has_children || pfl_has_attribute(root->kind, PFL_AT_ADDRESSES_BASE));
    return is_skeleton ? DW_UT_skeleton : DW_UT_split_compile;
}

static void take_root(struct pfl_unit *unit, const struct pfl_entry *root)
{
    bool is_5 = unit->layout.version >= 5;
    unit->type = is_5 ? unit->type : type_by_root(root);
    unit->id = pfl_entry_number(root, PFL_AT_DWO_ID, unit->id);
    unit->is_c = is_c(pfl_entry_number(root, PFL_AT_LANGUAGE, 0));
    unit->lines_offset = pfl_entry_number(root, PFL_AT_LINES, UINT64_MAX);

    // Without a base, a table starts right after its section's first header.
    uint64_t header = !is_5 ? 0 : 2U * unit->layout.offset_size;
    unit->string_offsets = pfl_bytes_from(pfl_units_section(unit->file, PFL_DEBUG_STR_OFFSETS),
                                          pfl_entry_number(root, PFL_AT_STRINGS_BASE, header));
    unit->addresses =
        pfl_bytes_from(pfl_units_section(unit->file, PFL_DEBUG_ADDR), pfl_entry_number(root, PFL_AT_ADDRESSES_BASE, 0));
    unit->ranges = pfl_units_section(unit->file, is_5 ? PFL_DEBUG_RNGLISTS : PFL_DEBUG_RANGES);
    unit->range_offsets =
        pfl_bytes_from(unit->ranges, pfl_entry_number(root, PFL_AT_RANGES_BASE, is_5 ? header + 4 : 0));

    unit->folder = pfl_entry_string(root, PFL_AT_FOLDER);
    unit->dwo_name = pfl_entry_string(root, PFL_AT_DWO_NAME);
    pfl_entry_address(root, PFL_AT_LOW_PC, &unit->base_address);
    unit->extent = pfl_entry_extent(root);
}

static pfl_error *read_table(const struct pfl_unit *unit, struct pfl_abbreviations *out)
{
    struct pfl_str section = pfl_units_section(unit->file, PFL_DEBUG_ABBREV);
    return pfl_abbreviations_read(pfl_cursor_from(section, unit->abbreviations_offset, false), unit->layout, out);
}

// Units may share a table of abbreviations if these are equal too.
static uint32_t layout_key(const struct pfl_unit *unit)
{
    return load32(&unit->layout, false);
}

static void fill(const struct pfl_unit *unit)
{
    pfl_lazy_info_fill(unit->file->sections.of[PFL_DEBUG_ENTRIES].lazy, unit->start);
}

static bool read_root(struct pfl_unit *unit, const struct pfl_abbreviations *table, struct pfl_entry *out)
{
    struct pfl_unit head = {.layout = unit->layout, .end = unit->start + MIN(unit->end - unit->start, PFL_UNIT_HEAD)};
    if (!pfl_entry_read_by(&head, table, unit->root, out))
        fill(unit);
    return pfl_entry_read_by(unit, table, unit->root, out);
}

struct listing {
    struct pfl_units *units;
    const struct pfl_job *job;
};

static pfl_error *read_roots(void *context, size_t index, unsigned slot)
{
    const struct listing *listing = context;
    struct pfl_units *units = listing->units;
    TRY(pfl_job_check(listing->job));
    SCOPED(pfl_abbreviations_free) struct pfl_abbreviations table = {0};
    const struct pfl_unit *before = NULL;
    for (size_t i = index * UNITS_PER_ITEM; i < MIN((index + 1) * UNITS_PER_ITEM, units->list.count); i++) {
        struct pfl_unit *unit = &units->list.at[i];
        if (!before || before->abbreviations_offset != unit->abbreviations_offset ||
            layout_key(before) != layout_key(unit))
            TRY(read_table(unit, &table));
        before = unit;
        struct pfl_entry root;
        if (read_root(unit, &table, &root))
            take_root(unit, &root);
        else
            unit->type = 0;
    }
    return NULL;
}

pfl_error *pfl_units_list(struct pfl_units *units, const struct pfl_job *job)
{
    TRY(list_headers(units));
    return pfl_work_on_each(job, &(struct listing){units, job},
                            (units->list.count + UNITS_PER_ITEM - 1) / UNITS_PER_ITEM, read_roots);
}

// Called with the lock held. Takes `*table`, unless there is none or another thread was quicker.
static pfl_error *share_table(struct pfl_unit *unit, struct pfl_abbreviations **table)
{
    struct pfl_units *units = unit->file;
    size_t index = pfl_map_get(&units->tables_by_offset, layout_key(unit), unit->abbreviations_offset);
    if (index == PFL_NONE && *table) {
        index = units->tables.count;
        TRY(VEC_PUSH(&units->tables, TAKE(*table)));
        TRY(pfl_map_put(&units->tables_by_offset, layout_key(unit), unit->abbreviations_offset, index));
    }
    if (index != PFL_NONE)
        unit->abbreviations = units->tables.at[index];
    return NULL;
}

pfl_error *pfl_unit_open(struct pfl_unit *unit)
{
    if (likely(unit->abbreviations))
        return NULL;
    fill(unit);
    SCOPED(free_table) struct pfl_abbreviations *table = NULL;
    for (;;) {
        pthread_mutex_lock(&unit->file->lock);
        pfl_error *error = share_table(unit, &table);
        pthread_mutex_unlock(&unit->file->lock);
        if (error || unit->abbreviations)
            return error;
        TRY(ALLOCATE(table, 1));
        TRY(read_table(unit, table));
    }
}

struct pfl_unit *pfl_unit_at(const struct pfl_units *units, uint64_t offset)
{
    struct pfl_str section = pfl_units_section(units, PFL_DEBUG_ENTRIES);
    if (offset >= section.size)
        return NULL;
    const uint8_t *at = (const uint8_t *)section.at + offset;
    size_t found = FIRST_WITHOUT(i, 0, units->list.count, units->list.at[i].end <= at);
    return found < units->list.count && units->list.at[found].start <= at ? &units->list.at[found] : NULL;
}
