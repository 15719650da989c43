// One log's calls and requests: how many, in what order, and of what size.
#pragma once

#include "subjects/io/page/parts.h"

/** Text has the sizes of the layer `module` only. */
void pfl_io_put_requests(struct pfl_io_section *section, struct pfl_str module);
