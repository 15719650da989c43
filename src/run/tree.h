// The descendants of a process, remembered so that they can be ended after their parents have gone.
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct pfl_descendant {
    pid_t pid, parent;
    uint64_t born; /**< Tells it from a later process with the same id. */
    /* As it was when it was found: */
    char name[16];
    bool is_active; /**< It runs, or waits for a CPU or a disk. */
    uint64_t ticks; /**< Its CPU time, with that of the children that it has waited for. */
};

typedef VEC(struct pfl_descendant) pfl_relatives;

/** Adds the process itself, and says whether it is alive. */
bool pfl_relatives_add(pfl_relatives *known, pid_t pid);

/** Adds those that /proc shows now, of `root` (unless it is 0) and of the ones that are known. */
void pfl_relatives_find(pfl_relatives *known, pid_t root);

/** Signals those that are still there, and says whether any is. Signal 0 only asks. */
bool pfl_relatives_signal(const pfl_relatives *known, int number);
