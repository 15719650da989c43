// Memory that never moves and is freed all at once. A zeroed arena is empty.
#pragma once

#include "base/common.h"

struct pfl_arena {
    struct pfl_arena_block *newest;
    size_t used, size;
};

/** A copy with a NUL after it, or NULL when memory runs out. */
char *pfl_arena_copy(struct pfl_arena *arena, struct pfl_str text);
void pfl_arena_free(struct pfl_arena *arena);
