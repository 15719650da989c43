// A large .debug_info that zlib has compressed. One pass checks all of it, but keeps only the first bytes of each unit.
// It notes its state every megabyte, so that the units that are hit can be inflated later, each alone and in parallel.
#pragma once

#include "symbols/dwarf/sections.h"

/** So much of each unit is always there. */
enum { PFL_UNIT_HEAD = 4096 };

/** Sets `bytes` and `lazy`, unless the section is damaged. `job` may be NULL. */
MUST_USE pfl_error *pfl_lazy_info_open(struct pfl_section *section, bool big_endian, const struct pfl_job *job);
/** Accepts NULL. */
void pfl_lazy_info_destroy(struct pfl_lazy_info *lazy);

/** Makes the whole of the unit that starts there readable. Accepts NULL. Any thread may call it. */
void pfl_lazy_info_fill(struct pfl_lazy_info *lazy, const uint8_t *unit);
