// Reduces call frame information to the small rules that the unwinder follows. The caller frees them.
#pragma once

#include "base/map.h"
#include "symbols/eh_frame.h"
#include "symbols/go_table.h"

/** `*out` is NULL if no entry covers the address, or the entry is damaged or absurd. */
MUST_USE pfl_error *pfl_rule_from_cfi(Dwarf_CFI *cfi, const struct pfl_machine *machine, uint64_t address,
                                      struct pfl_rule **out);

/** The same rule for the rows that pfl_read_plain_row() takes; else `*out` is NULL. Any thread may call it. */
MUST_USE pfl_error *pfl_rule_from_eh_frame(const struct pfl_unwind_index *index, const struct pfl_machine *machine,
                                           uint64_t address, struct pfl_rule **out);

/** Only GNU ld for x86 describes its PLT stubs. `*out` is NULL if the address is in none. */
MUST_USE pfl_error *pfl_rule_for_stub(const struct pfl_elf *file, const struct pfl_machine *machine, uint64_t address,
                                      struct pfl_rule **out);

/** The dynamic loader's entry point has no rule, and calls on at once. `*out` is NULL unless the address is in that
 * call. */
MUST_USE pfl_error *pfl_rule_for_entry(const struct pfl_elf *file, uint64_t address, struct pfl_rule **out);

/** `*out` is NULL where Go's table does not tell; the frame pointer then does. */
MUST_USE pfl_error *pfl_rule_for_go(struct pfl_go_frame frame, const struct pfl_machine *machine,
                                    struct pfl_rule **out);

/** Owns rules. Thousands of addresses have a few hundred between them, and kept once, those stay in the cache. */
struct pfl_rule_set {
    VEC(struct pfl_rule *) rules;
    struct pfl_map by_hash; /**< Of the plain ones. */
};

/** Takes a rule, which may be NULL, even if it fails. `*index` is its place in `rules`, or that of an equal one. */
MUST_USE pfl_error *pfl_rule_set_add(struct pfl_rule_set *set, struct pfl_rule *rule, size_t *index);
void pfl_rule_set_free(struct pfl_rule_set *set);
