// Reduces call frame information to the small rules that the unwinder follows. The caller frees them.
#pragma once

#include "symbols/go_table.h"
#include "symbols/unwind.h"

/** `*out` is NULL if no entry covers the address, or the entry is damaged or absurd. */
MUST_USE pfl_error *pfl_rule_from_cfi(Dwarf_CFI *cfi, const struct pfl_machine *machine, uint64_t address,
                                      struct pfl_rule **out);

/** Only GNU ld for x86 describes its PLT stubs. `*out` is NULL if the address is in none. */
MUST_USE pfl_error *pfl_rule_for_stub(const struct pfl_elf *file, const struct pfl_machine *machine, uint64_t address,
                                      struct pfl_rule **out);

/** The dynamic loader's entry point has no rule, and calls on at once. `*out` is NULL unless the address is in that
 * call. */
MUST_USE pfl_error *pfl_rule_for_entry(const struct pfl_elf *file, uint64_t address, struct pfl_rule **out);

/** `*out` is NULL where Go's table does not tell; the frame pointer then does. */
MUST_USE pfl_error *pfl_rule_for_go(struct pfl_go_frame frame, const struct pfl_machine *machine,
                                    struct pfl_rule **out);

/** For rules whose registers are plainly saved, and whose CFA is an offset. */
bool pfl_same_plain_rule(const struct pfl_rule *a, const struct pfl_rule *b);
