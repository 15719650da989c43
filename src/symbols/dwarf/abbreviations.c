#include "symbols/dwarf/abbreviations.h"

#include <dwarf.h>

/** No compiler comes near it. Values may take no bytes, so without it a short entry could take long to read. */
enum { MOST_STEPS = 256 };

static enum pfl_attribute attribute_of(uint64_t name)
{
    switch (name) {
    case DW_AT_name:
        return PFL_AT_NAME;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return PFL_AT_LINKAGE_NAME;
    case DW_AT_abstract_origin:
        return PFL_AT_ORIGIN;
    case DW_AT_specification:
        return PFL_AT_SPECIFICATION;
    case DW_AT_low_pc:
        return PFL_AT_LOW_PC;
    case DW_AT_high_pc:
        return PFL_AT_HIGH_PC;
    case DW_AT_ranges:
        return PFL_AT_RANGES;
    case DW_AT_call_file:
        return PFL_AT_CALL_FILE;
    case DW_AT_call_line:
        return PFL_AT_CALL_LINE;
    case DW_AT_sibling:
        return PFL_AT_SIBLING;
    case DW_AT_language:
        return PFL_AT_LANGUAGE;
    case DW_AT_stmt_list:
        return PFL_AT_LINES;
    case DW_AT_comp_dir:
        return PFL_AT_FOLDER;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
        return PFL_AT_DWO_NAME;
    case DW_AT_GNU_dwo_id:
        return PFL_AT_DWO_ID;
    case DW_AT_str_offsets_base:
        return PFL_AT_STRINGS_BASE;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
        return PFL_AT_ADDRESSES_BASE;
    case DW_AT_rnglists_base:
    case DW_AT_GNU_ranges_base:
        return PFL_AT_RANGES_BASE;
    default:
        return PFL_AT_OTHER;
    }
}

// `steps` has room for MOST_STEPS and one more. False if the list is damaged.
static bool read_steps(struct cursor *in, struct pfl_layout layout, struct pfl_abbreviation *kind,
                       struct pfl_attribute_step *steps)
{
    unsigned skipped = 0;
    bool is_fixed = true;
    while (kind->step_count < MOST_STEPS) {
        uint64_t name = pfl_take_leb(in, false), code = pfl_take_leb(in, false);
        if (!name && !code) {
            steps[kind->step_count] = (struct pfl_attribute_step){(uint8_t)skipped, {0}, PFL_AT_OTHER};
            kind->step_count += skipped != 0;
            kind->size = is_fixed ? kind->size : PFL_NONE;
            return !in->overrun;
        }
        uint64_t constant = code == DW_FORM_implicit_const ? pfl_take_leb(in, true) : 0;
        struct pfl_form form = pfl_form_of(code, layout);
        enum pfl_attribute attribute = attribute_of(name);
        is_fixed &= form.encoding <= PFL_LARGEST_FIXED;
        kind->size += form.encoding;
        kind->attributes |= 1U << attribute;
        if (attribute == PFL_AT_OTHER && form.encoding <= PFL_LARGEST_FIXED && skipped + form.encoding <= UINT8_MAX) {
            skipped += form.encoding;
            continue;
        }
        steps[kind->step_count++] =
            (struct pfl_attribute_step){(uint8_t)skipped, form, attribute, (uint32_t)MIN(constant, UINT32_MAX)};
        skipped = 0;
    }
    return false;
}

static int by_code(const void *left, const void *right)
{
    const struct pfl_abbreviation *a = left, *b = right;
    return a->code != b->code ? ORDER(a->code, b->code) : ORDER(a->first_step, b->first_step);
}

pfl_error *pfl_abbreviations_read(struct cursor in, struct pfl_layout layout, struct pfl_abbreviations *out)
{
    out->list.count = out->steps.count = 0;
    for (uint64_t code; (code = pfl_take_leb(&in, false)) && code <= UINT32_MAX && out->steps.count < INT32_MAX;) {
        uint64_t tag = pfl_take_leb(&in, false);
        struct pfl_abbreviation kind = {.code = (uint32_t)code,
                                        .first_step = (uint32_t)out->steps.count,
                                        .tag = (uint16_t)MIN(tag, UINT16_MAX),
                                        .has_children = take8(&in) == DW_CHILDREN_yes};
        struct pfl_attribute_step steps[MOST_STEPS + 1];
        if (!read_steps(&in, layout, &kind, steps))
            break;
        for (unsigned i = 0; i < kind.step_count; i++)
            TRY(VEC_PUSH(&out->steps, steps[i]));
        TRY(VEC_PUSH(&out->list, kind));
    }
    VEC_SORT(&out->list, by_code);
    return NULL;
}

void pfl_abbreviations_free(struct pfl_abbreviations *table)
{
    free(table->list.at);
    free(table->steps.at);
    *table = (struct pfl_abbreviations){0};
}
