#include "symbols/dwarf/form.h"

#include <dwarf.h>

/** These stand for sizes that the layout gives. */
enum { ADDRESS = PFL_IN_UNKNOWN_FORM + 1, OFFSET };

static const struct pfl_form standard[] = {
    [0] = {PFL_IN_UNKNOWN_FORM},
    [2] = {PFL_IN_UNKNOWN_FORM},
    [DW_FORM_addr] = {ADDRESS, PFL_CODE_ADDRESS},
    [DW_FORM_addrx] = {PFL_IN_ULEB, PFL_ADDRESS_INDEX},
    [DW_FORM_addrx1] = {1, PFL_ADDRESS_INDEX},
    [DW_FORM_addrx2] = {2, PFL_ADDRESS_INDEX},
    [DW_FORM_addrx3] = {3, PFL_ADDRESS_INDEX},
    [DW_FORM_addrx4] = {4, PFL_ADDRESS_INDEX},
    [DW_FORM_block] = {PFL_IN_BLOCK},
    [DW_FORM_block1] = {PFL_IN_BLOCK1},
    [DW_FORM_block2] = {PFL_IN_BLOCK2},
    [DW_FORM_block4] = {PFL_IN_BLOCK4},
    [DW_FORM_exprloc] = {PFL_IN_BLOCK},
    [DW_FORM_data1] = {1, PFL_NUMBER},
    [DW_FORM_data2] = {2, PFL_NUMBER},
    [DW_FORM_data4] = {4, PFL_NUMBER},
    [DW_FORM_data8] = {8, PFL_NUMBER},
    [DW_FORM_data16] = {16},
    [DW_FORM_sdata] = {PFL_IN_SLEB, PFL_NUMBER},
    [DW_FORM_udata] = {PFL_IN_ULEB, PFL_NUMBER},
    [DW_FORM_implicit_const] = {0, PFL_NUMBER},
    [DW_FORM_sec_offset] = {OFFSET, PFL_NUMBER},
    [DW_FORM_flag] = {1},
    [DW_FORM_flag_present] = {0},
    [DW_FORM_indirect] = {PFL_IN_NAMED_FORM},
    [DW_FORM_loclistx] = {PFL_IN_ULEB},
    [DW_FORM_rnglistx] = {PFL_IN_ULEB, PFL_RANGES_INDEX},
    [DW_FORM_string] = {PFL_IN_TEXT, PFL_INLINE_STRING},
    [DW_FORM_strp] = {OFFSET, PFL_STRING_OFFSET},
    [DW_FORM_line_strp] = {OFFSET, PFL_LINE_STRING_OFFSET},
    [DW_FORM_strp_sup] = {OFFSET, PFL_SHARED_STRING_OFFSET},
    [DW_FORM_strx] = {PFL_IN_ULEB, PFL_STRING_INDEX},
    [DW_FORM_strx1] = {1, PFL_STRING_INDEX},
    [DW_FORM_strx2] = {2, PFL_STRING_INDEX},
    [DW_FORM_strx3] = {3, PFL_STRING_INDEX},
    [DW_FORM_strx4] = {4, PFL_STRING_INDEX},
    [DW_FORM_ref1] = {1, PFL_UNIT_REFERENCE},
    [DW_FORM_ref2] = {2, PFL_UNIT_REFERENCE},
    [DW_FORM_ref4] = {4, PFL_UNIT_REFERENCE},
    [DW_FORM_ref8] = {8, PFL_UNIT_REFERENCE},
    [DW_FORM_ref_udata] = {PFL_IN_ULEB, PFL_UNIT_REFERENCE},
    [DW_FORM_ref_addr] = {OFFSET, PFL_FILE_REFERENCE},
    [DW_FORM_ref_sup4] = {4, PFL_SHARED_REFERENCE},
    [DW_FORM_ref_sup8] = {8, PFL_SHARED_REFERENCE},
    [DW_FORM_ref_sig8] = {8},
};

static struct pfl_form extension(uint64_t code)
{
    switch (code) {
    case DW_FORM_GNU_addr_index:
        return standard[DW_FORM_addrx];
    case DW_FORM_GNU_str_index:
        return standard[DW_FORM_strx];
    case DW_FORM_GNU_strp_alt:
        return standard[DW_FORM_strp_sup];
    case DW_FORM_GNU_ref_alt:
        return (struct pfl_form){OFFSET, PFL_SHARED_REFERENCE};
    default:
        return (struct pfl_form){PFL_IN_UNKNOWN_FORM};
    }
}

struct pfl_form pfl_form_of(uint64_t code, struct pfl_layout layout)
{
    struct pfl_form form = code < COUNT_OF(standard) ? standard[code] : extension(code);
    if (form.encoding == ADDRESS || (code == DW_FORM_ref_addr && layout.version == 2))
        form.encoding = layout.address_size;
    else if (form.encoding == OFFSET)
        form.encoding = layout.offset_size;
    return form;
}
