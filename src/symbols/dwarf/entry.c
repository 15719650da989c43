#include "symbols/dwarf/entry.h"

#include <dwarf.h>

bool pfl_entry_read_by(struct pfl_unit *unit, const struct pfl_abbreviations *table, const uint8_t *at,
                       struct pfl_entry *out)
{
    struct cursor in = {at, unit->end, unit->layout.big_endian};
    out->unit = unit;
    out->start = at;
    out->kind = pfl_abbreviation_of(table, pfl_take_leb(&in, false));
    if (!out->kind)
        return false;
    pfl_take_values(&in, unit->layout, table, out);
    out->end = in.pos;
    return !in.overrun;
}

static bool read_indexed(const struct pfl_unit *unit, struct pfl_str table, uint64_t index, unsigned size,
                         uint64_t *out)
{
    if (index >= table.size || (index + 1) * size > table.size)
        return false;
    const char *at = table.at + index * size;
    *out = size == 8 ? load64(at, unit->layout.big_endian) : load32(at, unit->layout.big_endian);
    return true;
}

static const char *string_at(const struct pfl_units *file, enum pfl_section_kind kind, uint64_t offset)
{
    return file && offset < pfl_units_section(file, kind).size ? pfl_units_section(file, kind).at + offset : NULL;
}

const char *pfl_value_string(const struct pfl_unit *unit, struct pfl_form_value value)
{
    switch (value.meaning) {
    case PFL_INLINE_STRING:
        return value.text;
    case PFL_STRING_OFFSET:
        return string_at(unit->file, PFL_DEBUG_STR, value.number);
    case PFL_LINE_STRING_OFFSET:
        return string_at(unit->file, PFL_DEBUG_LINE_STR, value.number);
    case PFL_SHARED_STRING_OFFSET:
        return string_at(unit->file->shared, PFL_DEBUG_STR, value.number);
    case PFL_STRING_INDEX:
        return read_indexed(unit, unit->string_offsets, value.number, unit->layout.offset_size, &value.number)
                   ? string_at(unit->file, PFL_DEBUG_STR, value.number)
                   : NULL;
    default:
        return NULL;
    }
}

const char *pfl_entry_string(const struct pfl_entry *entry, enum pfl_attribute attribute)
{
    return pfl_has_attribute(entry->kind, attribute) ? pfl_value_string(entry->unit, entry->values[attribute]) : NULL;
}

const uint8_t *pfl_entry_target(const struct pfl_entry *entry, enum pfl_attribute attribute, struct pfl_unit **unit)
{
    if (!pfl_has_attribute(entry->kind, attribute))
        return NULL;
    struct pfl_form_value value = entry->values[attribute];
    *unit = entry->unit;
    if (value.meaning == PFL_UNIT_REFERENCE)
        return value.number < (size_t)((*unit)->end - (*unit)->start) ? (*unit)->start + value.number : NULL;
    const struct pfl_units *file = value.meaning == PFL_FILE_REFERENCE     ? (*unit)->file
                                   : value.meaning == PFL_SHARED_REFERENCE ? (*unit)->file->shared
                                                                           : NULL;
    *unit = file ? pfl_unit_at(file, value.number) : NULL;
    return *unit ? (const uint8_t *)pfl_units_section(file, PFL_DEBUG_ENTRIES).at + value.number : NULL;
}

pfl_error *pfl_entry_follow(struct pfl_entry *entry, enum pfl_attribute attribute, bool *followed)
{
    struct pfl_unit *unit, *own_unit = entry->unit;
    const uint8_t *target = pfl_entry_target(entry, attribute, &unit), *own_start = entry->start;
    *followed = false;
    if (!target)
        return NULL;
    TRY(pfl_unit_open(unit));
    *followed = pfl_entry_read(unit, target, entry);
    if (!*followed)
        pfl_entry_read(own_unit, own_start, entry);
    return NULL;
}

// The sibling that an entry names, if that can be right.
static const uint8_t *sibling_of(const struct pfl_entry *entry)
{
    struct pfl_unit *unit;
    const uint8_t *sibling = pfl_entry_target(entry, PFL_AT_SIBLING, &unit);
    return sibling && unit == entry->unit && sibling >= entry->end ? sibling : NULL;
}

const uint8_t *pfl_entry_skip(const struct pfl_entry *entry)
{
    struct pfl_unit *unit = entry->unit;
    if (!entry->kind->has_children)
        return entry->end;
    const uint8_t *at = sibling_of(entry);
    if (at)
        return at;
    at = entry->end;
    for (size_t depth = 1; depth && at < unit->end;) {
        struct pfl_entry child;
        if (!*at) {
            at++;
            depth--;
        } else if (pfl_entry_read(unit, at, &child)) {
            const uint8_t *after = child.kind->has_children ? sibling_of(&child) : child.end;
            at = after ? after : child.end;
            depth += !after;
        } else {
            return unit->end;
        }
    }
    return at;
}

static bool read_address(const struct pfl_unit *unit, uint64_t index, uint64_t *out)
{
    return read_indexed(unit, unit->addresses, index, unit->layout.address_size, out);
}

bool pfl_entry_address(const struct pfl_entry *entry, enum pfl_attribute attribute, uint64_t *out)
{
    if (!pfl_has_attribute(entry->kind, attribute))
        return false;
    struct pfl_form_value value = entry->values[attribute];
    if (value.meaning != PFL_CODE_ADDRESS)
        return value.meaning == PFL_ADDRESS_INDEX && read_address(entry->unit, value.number, out);
    *out = value.number;
    return true;
}

struct pfl_code_extent pfl_entry_extent(const struct pfl_entry *entry)
{
    const struct pfl_unit *unit = entry->unit;
    struct pfl_code_extent extent = {0};
    if (pfl_has_attribute(entry->kind, PFL_AT_HIGH_PC) && pfl_entry_address(entry, PFL_AT_LOW_PC, &extent.start)) {
        if (!pfl_entry_address(entry, PFL_AT_HIGH_PC, &extent.end))
            extent.end = extent.start + pfl_entry_number(entry, PFL_AT_HIGH_PC, 0);
    } else if (pfl_has_attribute(entry->kind, PFL_AT_RANGES)) {
        struct pfl_form_value value = entry->values[PFL_AT_RANGES];
        if (value.meaning == PFL_NUMBER)
            extent.list = pfl_bytes_from(unit->ranges, value.number);
        else if (value.meaning == PFL_RANGES_INDEX &&
                 read_indexed(unit, unit->range_offsets, value.number, unit->layout.offset_size, &value.number))
            extent.list = pfl_bytes_from(unit->range_offsets, value.number);
    }
    return extent;
}

// Each reads an item of a list, and gives false at its end. One that only sets the base leaves the range empty.

static bool take_pair(struct cursor *in, const struct pfl_unit *unit, uint64_t *base, struct pfl_range *out)
{
    unsigned size = unit->layout.address_size;
    uint64_t start = pfl_take_sized(in, size), end = pfl_take_sized(in, size),
             top = size == 8 ? UINT64_MAX : UINT32_MAX;
    if (start == top) {
        *base = end;
        return end != top;
    }
    out->start = *base + start;
    out->end = *base + end;
    return start || end;
}

static bool take_item(struct cursor *in, const struct pfl_unit *unit, uint64_t *base, struct pfl_range *out)
{
    unsigned kind = take8(in), size = unit->layout.address_size;
    switch (kind) {
    case DW_RLE_offset_pair:
        out->start = *base + pfl_take_leb(in, false);
        out->end = *base + pfl_take_leb(in, false);
        return true;
    case DW_RLE_base_address:
        *base = pfl_take_sized(in, size);
        return true;
    case DW_RLE_base_addressx:
        return read_address(unit, pfl_take_leb(in, false), base);
    case DW_RLE_start_end:
    case DW_RLE_start_length:
        out->start = pfl_take_sized(in, size);
        out->end = kind == DW_RLE_start_end ? pfl_take_sized(in, size) : out->start + pfl_take_leb(in, false);
        return true;
    case DW_RLE_startx_endx:
        return read_address(unit, pfl_take_leb(in, false), &out->start) &&
               read_address(unit, pfl_take_leb(in, false), &out->end);
    case DW_RLE_startx_length:
        if (!read_address(unit, pfl_take_leb(in, false), &out->start))
            return false;
        out->end = out->start + pfl_take_leb(in, false);
        return true;
    default:
        return false;
    }
}

// Linkers leave the code that they dropped at address 0 or 1, or at the very top.
static pfl_error *add_range(struct pfl_range range, struct pfl_ranges *out)
{
    return range.start > 1 && range.start < range.end ? VEC_PUSH(&out->list, range) : NULL;
}

pfl_error *pfl_add_extent(const struct pfl_unit *unit, struct pfl_code_extent extent, size_t value,
                          struct pfl_ranges *out)
{
    if (!extent.list.size)
        return add_range((struct pfl_range){extent.start, extent.end, (uint32_t)value}, out);
    struct cursor in = cursor_over(extent.list.at, extent.list.size, unit->layout.big_endian);
    for (uint64_t base = unit->base_address;;) {
        struct pfl_range range = {.value = (uint32_t)value};
        bool goes_on =
            unit->layout.version >= 5 ? take_item(&in, unit, &base, &range) : take_pair(&in, unit, &base, &range);
        if (!goes_on || in.overrun)
            return NULL;
        TRY(add_range(range, out));
    }
}
