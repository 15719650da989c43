// The findings of a section, each with a link to its evidence.
#pragma once

#include "subjects/io/page/parts.h"

/** Comes before the tables, so that they keep the rows that findings name. */
void pfl_io_put_findings(struct pfl_io_section *section);
