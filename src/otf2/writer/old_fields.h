// The fields that readers before OTF2 1.2 and 2.0 use in place of today's, and that every writer still fills in.
#pragma once

#include "otf2/writer/writer.h"

/** `fields` has an argument for each field of the definition. Returns the value of its one OLD field. */
uint64_t otf2_old_field(unsigned id, const struct pfl_otf2_argument *fields);
