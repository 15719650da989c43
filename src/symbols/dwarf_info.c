#include "symbols/dwarf_info.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbols/line_table.h"
#include "symbols/ranges.h"

enum { DEEPEST_NESTING = 1000 };

const char pfl_unreadable_dwarf[] = "libdw cannot read its DWARF, which may be damaged or compressed with zstd";

/** A function, or a call that was inlined into `parent`. */
struct scope {
    Dwarf_Die die;
    uint32_t parent;
    uint64_t start;
    const char *owner; /**< Of an `operator()`, once it was looked for. Empty if it has none. */
};

struct unit {
    Dwarf_Die die; /**< With split DWARF, the skeleton. */
    bool parsed, lines_parsed;
    struct pfl_buffer trouble;
    struct pfl_line_table lines;
    struct pfl_map copies; /**< From a function's abstract entry to the scope of its own code. */
    VEC(struct scope) scopes;
    struct pfl_ranges ranges;
};

struct pfl_dwarf_index {
    struct cursor line_section;
    VEC(struct unit) units;
    struct pfl_ranges ranges;
};

struct pfl_str pfl_place_file(const struct pfl_place *place, struct pfl_buffer *out)
{
    if (!place->file || !place->folder || !*place->folder || place->file[0] == '/' ||
        pfl_str_starts(pfl_cstr(place->file), pfl_buffer_set(out, "%s/", place->folder)))
        return pfl_cstr(place->file);
    pfl_puts(out, place->file);
    return pfl_buffer_str(out);
}

// Linkers leave the code that they dropped at address 0 or 1, or at the very top.
static pfl_error *add_ranges(Dwarf_Die *die, size_t value, struct pfl_ranges *out)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start > 1 && start < end)
            TRY(VEC_PUSH(&out->list, (struct pfl_range){start, end, (uint32_t)value}));
    return NULL;
}

// The unit's own ranges are used, since not every compiler writes .debug_aranges.
static pfl_error *list_units(Dwarf *dwarf, struct pfl_dwarf_index *index)
{
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        TRY(add_ranges(&die, index->units.count, &index->ranges));
        TRY(VEC_PUSH(&index->units, (struct unit){.die = die}));
    }
    pfl_ranges_finish(&index->ranges);
    return NULL;
}

pfl_error *pfl_dwarf_index_create(Dwarf *dwarf, struct pfl_dwarf_index **out)
{
    TRY(ALLOCATE(*out, 1));
    (*out)->line_section = pfl_line_section(dwarf);
    pfl_error *error = list_units(dwarf, *out);
    if (error)
        pfl_dwarf_index_destroy(TAKE(*out));
    return error;
}

void pfl_dwarf_index_destroy(struct pfl_dwarf_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < index->units.count; i++) {
        pfl_buffer_free(&index->units.at[i].trouble);
        pfl_map_free(&index->units.at[i].copies);
        free(index->units.at[i].lines.rows.at);
        free(index->units.at[i].scopes.at);
        free(index->units.at[i].ranges.list.at);
    }
    free(index->units.at);
    free(index->ranges.list.at);
    free(index);
}

static const char *string_of(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

static uintptr_t origin_of(Dwarf_Die *die)
{
    Dwarf_Attribute found;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &found), &origin) ? (uintptr_t)origin.addr : 0;
}

static bool may_hold_code(int tag, bool types_hold_code)
{
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
        tag == DW_TAG_enumeration_type)
        return types_hold_code;
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static pfl_error *list_scopes(struct unit *unit, Dwarf_Die *outer, uint32_t parent, unsigned nesting,
                              bool types_hold_code)
{
    Dwarf_Die die;
    for (int status = nesting < DEEPEST_NESTING ? dwarf_child(outer, &die) : 1; status == 0;
         status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (!may_hold_code(tag, types_hold_code))
            continue;
        uint32_t scope = tag == DW_TAG_subprogram ? PFL_NONE : parent;
        if (tag == DW_TAG_subprogram || (tag == DW_TAG_inlined_subroutine && parent != PFL_NONE)) {
            size_t before = unit->ranges.list.count;
            TRY(add_ranges(&die, unit->scopes.count, &unit->ranges));
            if (unit->ranges.list.count > before) {
                TRY(VEC_PUSH(&unit->scopes, (struct scope){die, scope, unit->ranges.list.at[before].start}));
                scope = (uint32_t)unit->scopes.count - 1;
                uintptr_t origin = tag == DW_TAG_subprogram ? origin_of(&die) : 0;
                if (origin)
                    TRY(pfl_map_put(&unit->copies, 0, origin, scope));
            }
        }
        TRY(list_scopes(unit, &die, scope, nesting + 1, types_hold_code));
    }
    return NULL;
}

static pfl_error *parse_unit(struct unit *unit)
{
    Dwarf_Die split = {0}, *top = &unit->die;
    uint8_t type = 0;
    if (dwarf_cu_info(top->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 && type == DW_UT_skeleton && split.cu)
        top = &split;
    if (type == DW_UT_skeleton && !split.cu) {
        const char *name = string_of(top, DW_AT_dwo_name);
        name = name ? name : string_of(top, DW_AT_GNU_dwo_name);
        pfl_buffer_set(&unit->trouble, "its split DWARF file %s is missing", name ? name : "");
    }
    int language = dwarf_srclang(top);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
    unit->parsed = true;
    pfl_error *error = list_scopes(unit, top, PFL_NONE, 0, !is_c);
    pfl_ranges_finish(&unit->ranges);
    return error;
}

static bool is_mangled(const char *name)
{
    return name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

// A linkage name that is not mangled is an assembler alias, such as glibc's __GI_ ones.
static const char *name_of(Dwarf_Die *die)
{
    const char *linkage = string_of(die, DW_AT_linkage_name);
    linkage = linkage ? linkage : string_of(die, DW_AT_MIPS_linkage_name);
    const char *name = is_mangled(linkage) ? linkage : string_of(die, DW_AT_name);
    return name ? name : linkage;
}

// GCC calls every inlined lambda just `operator()`. The nearest named function or class around it tells them apart.
static const char *find_owner(Dwarf_Die *call)
{
    Dwarf_Attribute found;
    Dwarf_Die target = *call, at, next;
    dwarf_formref_die(dwarf_attr(&target, DW_AT_abstract_origin, &found), &target);
    dwarf_formref_die(dwarf_attr(&target, DW_AT_specification, &found), &target);
    Dwarf_Off offset = dwarf_dieoffset(&target);
    const char *owner = "";
    if (!dwarf_diecu(&target, &at, NULL, NULL))
        return owner;
    for (unsigned depth = 0; depth < DEEPEST_NESTING && dwarf_child(&at, &at) == 0; depth++) {
        while (dwarf_siblingof(&at, &next) == 0 && dwarf_dieoffset(&next) <= offset)
            at = next;
        if (dwarf_dieoffset(&at) >= offset)
            break;
        const char *name = string_of(&at, DW_AT_name);
        owner = name && *name != '<' && strcmp(name, "operator()") != 0 ? name : owner;
    }
    return owner;
}

static const char *file_name(Dwarf_Die *unit, uint64_t number)
{
    Dwarf_Files *files;
    return dwarf_getsrcfiles(unit, &files, NULL) == 0 ? dwarf_filesrc(files, number, NULL, NULL) : NULL;
}

static pfl_error *find_line(const struct pfl_dwarf_index *index, struct unit *unit, uint64_t address,
                            struct pfl_place *out)
{
    Dwarf_Attribute found;
    Dwarf_Word offset;
    struct cursor program = index->line_section;
    if (!unit->lines_parsed && program.pos &&
        dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &found), &offset) == 0 && take_bytes(&program, offset))
        TRY(pfl_line_table_read(program, &unit->lines));
    unit->lines_parsed = true;
    const struct pfl_line_row *row = pfl_line_table_find(&unit->lines, address);
    out->file = row ? file_name(&unit->die, row->file) : NULL;
    out->line = row && row->line != PFL_NONE ? row->line : 0;
    return NULL;
}

static void find_call(Dwarf_Die *call, struct pfl_place *out)
{
    Dwarf_Attribute found;
    Dwarf_Word file, line;
    Dwarf_Die unit;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &found), &line) == 0 && line < UINT32_MAX)
        out->line = (uint32_t)line;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &found), &file) == 0 && dwarf_diecu(call, &unit, NULL, NULL))
        out->file = file_name(&unit, file);
}

pfl_error *pfl_dwarf_places(struct pfl_dwarf_index *index, uint64_t address, bool with_lines, struct pfl_places *out)
{
    uint32_t found = pfl_ranges_find(&index->ranges, address);
    if (!index->units.count)
        out->trouble = pfl_unreadable_dwarf;
    if (found == PFL_NONE)
        return NULL;
    struct unit *unit = &index->units.at[found];
    if (!unit->parsed)
        TRY(parse_unit(unit));
    out->trouble = unit->trouble.at;
    uint32_t innermost = pfl_ranges_find(&unit->ranges, address);
    size_t count = innermost == PFL_NONE; // Assembly has lines, but no functions.
    for (uint32_t scope = innermost; scope != PFL_NONE; scope = unit->scopes.at[scope].parent)
        count++;
    TRY(VEC_EXTEND(&out->list, out->list.count + count, 0));

    struct pfl_place *place = &out->list.at[out->list.count - 1];
    const char *folder = with_lines ? string_of(&unit->die, DW_AT_comp_dir) : NULL;
    place->folder = folder;
    if (with_lines)
        TRY(find_line(index, unit, address, place));
    for (uint32_t at = innermost; at != PFL_NONE; at = unit->scopes.at[at].parent) {
        struct scope *scope = &unit->scopes.at[at];
        place->function = name_of(&scope->die);
        if (scope->parent == PFL_NONE)
            break;
        uint32_t copy = is_mangled(place->function) || !unit->copies.count
                            ? PFL_NONE
                            : pfl_map_get(&unit->copies, 0, origin_of(&scope->die));
        place->own_copy = copy == PFL_NONE ? 0 : unit->scopes.at[copy].start;
        if (!scope->owner && place->function && pfl_str_starts(pfl_cstr(place->function), "operator()"))
            scope->owner = find_owner(&scope->die);
        place->unit = scope->owner && *scope->owner ? scope->owner : NULL;
        (--place)->folder = folder;
        if (with_lines)
            find_call(&scope->die, place);
    }
    return NULL;
}
