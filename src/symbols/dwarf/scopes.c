#include "symbols/dwarf/scopes.h"

#include <dwarf.h>

#include "symbols/dwarf/entry.h"

enum { DEEPEST_NESTING = 1000, LONGEST_CHAIN = 16 };

/** A function, or a call that was inlined into `parent`. */
struct pfl_scope {
    uint32_t offset, parent; /**< The offset is that of its entry in the unit. */
    /** Each is NULL until it was looked for, and `none` if there is none. Only an `operator()` has an owner. */
    const char *_Atomic name, *_Atomic owner;
};

static const char none[] = "";

void pfl_scopes_free(struct pfl_scopes *scopes)
{
    free(scopes->list.at);
    pfl_ranges_free(&scopes->ranges);
    free(scopes->copies.at);
    pfl_map_free(&scopes->copies_by_origin);
    *scopes = (struct pfl_scopes){0};
}

static uintptr_t origin_of(const struct pfl_entry *entry)
{
    struct pfl_unit *unit;
    return (uintptr_t)pfl_entry_target(entry, PFL_AT_ORIGIN, &unit);
}

static bool may_hold_code(unsigned tag, bool types_hold_code)
{
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
        tag == DW_TAG_enumeration_type)
        return types_hold_code;
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

// `*scope` is the parent, and becomes the new scope if the entry has any code.
static pfl_error *add_scope(struct pfl_scopes *scopes, const struct pfl_entry *entry, uint32_t *scope)
{
    size_t before = scopes->ranges.list.count;
    TRY(pfl_add_extent(entry->unit, pfl_entry_extent(entry), scopes->list.count, &scopes->ranges));
    if (scopes->ranges.list.count == before)
        return NULL;
    TRY(VEC_PUSH(&scopes->list, (struct pfl_scope){(uint32_t)(entry->start - entry->unit->start), *scope}));
    *scope = (uint32_t)scopes->list.count - 1;
    uintptr_t origin = entry->kind->tag == DW_TAG_subprogram ? origin_of(entry) : 0;
    if (!origin)
        return NULL;
    TRY(pfl_map_put(&scopes->copies_by_origin, 0, origin, scopes->copies.count));
    return VEC_PUSH(&scopes->copies, scopes->ranges.list.at[before].start);
}

// Most entries are of a fixed size and hold nothing that we need, so they are stepped over unread.
static pfl_error *list_scopes(struct pfl_scopes *scopes, const uint8_t *first)
{
    struct pfl_unit *unit = scopes->unit;
    const struct pfl_abbreviations table = *unit->abbreviations;
    uint32_t parents[DEEPEST_NESTING + 1] = {[1] = PFL_NONE};
    struct cursor in = {first, unit->end, unit->layout.big_endian};
    struct pfl_entry entry = {.unit = unit};
    unsigned depth = 1;
    while (depth) {
        const uint8_t *start = in.pos;
        uint64_t code = pfl_take_leb(&in, false);
        if (!code) {
            depth--;
            continue;
        }
        const struct pfl_abbreviation *kind = entry.kind = pfl_abbreviation_of(&table, code);
        if (unlikely(!kind))
            break;
        uint32_t scope = kind->tag == DW_TAG_subprogram ? PFL_NONE : parents[depth];
        bool has_code =
            (kind->attributes & (1U << PFL_AT_HIGH_PC | 1U << PFL_AT_RANGES)) &&
            (kind->tag == DW_TAG_subprogram || (kind->tag == DW_TAG_inlined_subroutine && scope != PFL_NONE));
        bool is_skipped = kind->has_children && (!may_hold_code(kind->tag, !unit->is_c) || depth == DEEPEST_NESTING);
        if (likely(kind->size != PFL_NONE && !has_code && !is_skipped)) {
            take_bytes(&in, kind->size);
        } else {
            pfl_take_values(&in, unit->layout, &table, &entry);
            if (in.overrun)
                break;
            entry.start = start;
            entry.end = in.pos;
            if (has_code)
                TRY(add_scope(scopes, &entry, &scope));
            if (is_skipped) {
                in.pos = pfl_entry_skip(&entry);
                continue;
            }
        }
        if (kind->has_children)
            parents[++depth] = scope;
    }
    scopes->is_damaged = depth || in.overrun;
    while (cursor_left(&in) && !scopes->is_damaged) // Only padding may follow the last entry.
        scopes->is_damaged = take8(&in) != 0;
    return NULL;
}

pfl_error *pfl_scopes_read(struct pfl_unit *unit, struct pfl_scopes *out)
{
    pfl_scopes_free(out);
    out->unit = unit;
    TRY(pfl_unit_open(unit));
    struct pfl_entry root;
    if (pfl_entry_read(unit, unit->root, &root) && root.kind->has_children)
        TRY(list_scopes(out, root.end));
    return pfl_ranges_finish(&out->ranges);
}

static bool is_mangled(const char *name)
{
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

// An entry may leave its names to the one that it is an instance or the definition of. A linkage name that is not
// mangled is an assembler alias, such as glibc's __GI_ ones.
static pfl_error *find_name(struct pfl_unit *unit, const uint8_t *start, bool may_be_mangled, const char **out)
{
    struct pfl_entry entry;
    const char *linkage = NULL, *name = NULL;
    bool found = pfl_entry_read(unit, start, &entry);
    for (unsigned step = 0; found && step <= LONGEST_CHAIN; step++) {
        linkage = linkage || !may_be_mangled ? linkage : pfl_entry_string(&entry, PFL_AT_LINKAGE_NAME);
        name = name ? name : pfl_entry_string(&entry, PFL_AT_NAME);
        if (is_mangled(linkage) || (name && (linkage || !may_be_mangled)))
            break;
        TRY(pfl_entry_follow(
            &entry, pfl_has_attribute(entry.kind, PFL_AT_ORIGIN) ? PFL_AT_ORIGIN : PFL_AT_SPECIFICATION, &found));
    }
    *out = is_mangled(linkage) || !name ? linkage : name;
    return NULL;
}

// GCC calls every inlined lambda just `operator()`. The nearest named function or class around it tells them apart.
static pfl_error *find_owner(struct pfl_entry entry, const char **out)
{
    bool followed;
    TRY(pfl_entry_follow(&entry, PFL_AT_ORIGIN, &followed));
    TRY(pfl_entry_follow(&entry, PFL_AT_SPECIFICATION, &followed));
    struct pfl_unit *unit = entry.unit;
    const uint8_t *target = entry.start;
    bool is_inside = pfl_entry_read(unit, unit->root, &entry);
    for (unsigned depth = 0; is_inside && entry.kind->has_children && depth < DEEPEST_NESTING; depth++) {
        for (const uint8_t *at = entry.end; at <= target && is_inside; at = is_inside ? pfl_entry_skip(&entry) : at)
            is_inside = at < target && pfl_entry_read(unit, at, &entry);
        const char *name = NULL;
        if (is_inside)
            TRY(find_name(unit, entry.start, false, &name));
        *out = name && *name != '<' && strcmp(name, "operator()") != 0 ? name : *out;
    }
    return NULL;
}

// Threads that look for a name at once find the same one.
static pfl_error *name_scope(struct pfl_unit *unit, struct pfl_scope *scope, struct pfl_place *place)
{
    const char *name = scope->name;
    if (!name) {
        TRY(find_name(unit, unit->start + scope->offset, true, &name));
        atomic_store_explicit(&scope->name, name ? name : none, memory_order_release);
    }
    place->function = name == none ? NULL : name;
    return NULL;
}

static pfl_error *describe_call(const struct pfl_scopes *scopes, struct pfl_scope *scope, const struct pfl_entry *call,
                                struct pfl_place *place)
{
    uint32_t copy = is_mangled(place->function) || !scopes->copies.count
                        ? PFL_NONE
                        : pfl_map_get(&scopes->copies_by_origin, 0, origin_of(call));
    place->own_copy = copy == PFL_NONE ? 0 : scopes->copies.at[copy];
    const char *owner = scope->owner;
    if (!owner) {
        owner = none;
        if (place->function && strncmp(place->function, "operator()", strlen("operator()")) == 0)
            TRY(find_owner(*call, &owner));
        atomic_store_explicit(&scope->owner, owner, memory_order_release);
    }
    place->unit = *owner ? owner : NULL;
    return NULL;
}

pfl_error *pfl_scopes_places(const struct pfl_scopes *scopes, const struct pfl_line_table *lines, uint64_t address,
                             struct pfl_places *out)
{
    uint32_t innermost = pfl_ranges_find(&scopes->ranges, address);
    size_t count = innermost == PFL_NONE; // Assembly has lines, but no functions.
    for (uint32_t scope = innermost; scope != PFL_NONE; scope = scopes->list.at[scope].parent)
        count++;
    TRY(VEC_EXTEND(&out->list, out->list.count + count, 0));

    struct pfl_place *place = &out->list.at[out->list.count - 1];
    const struct pfl_line_row *row = lines ? pfl_line_table_find(lines, address) : NULL;
    place->file = row ? pfl_line_table_file(lines, row->file) : NULL;
    place->line = row && row->line != PFL_NONE ? row->line : 0;
    for (uint32_t at = innermost; at != PFL_NONE; at = scopes->list.at[at].parent) {
        struct pfl_scope *scope = &scopes->list.at[at];
        TRY(name_scope(scopes->unit, scope, place));
        struct pfl_entry call;
        if (scope->parent == PFL_NONE || !pfl_entry_read(scopes->unit, scopes->unit->start + scope->offset, &call))
            break;
        TRY(describe_call(scopes, scope, &call, place--));
        uint64_t line = pfl_entry_number(&call, PFL_AT_CALL_LINE, 0);
        place->file = lines ? pfl_line_table_file(lines, pfl_entry_number(&call, PFL_AT_CALL_FILE, UINT64_MAX)) : NULL;
        place->line = lines && line < UINT32_MAX ? (uint32_t)line : 0;
    }
    return NULL;
}
