// One log's costliest files, file systems, ranks and OSTs.
#pragma once

#include "subjects/io/page/parts.h"

/** Text has those of the layer `module` only. */
void pfl_io_put_rankings(struct pfl_io_section *section, struct pfl_str module);
