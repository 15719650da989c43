// An extended attribute tells our outputs from files that only look like them. It holds while the file is unchanged.
#pragma once

#include "base/common.h"

struct pfl_mark {
    uint64_t folders;     /**< A hash of the folders that were searched for its inputs; 0 for none. */
    bool is_among_inputs; /**< It was written into one of those. */
};

/** Does nothing on a file system without extended attributes. */
void pfl_mark_write(const char *path, struct pfl_mark mark);

/** Whether the file has a mark that holds. `out` may be NULL. */
bool pfl_mark_read(const char *path, struct pfl_mark *out);
