// Hardware counters for all the programs that this process starts. They are opened once, so a run costs only reads.
#pragma once

#include "base/common.h"

enum { PFL_COUNTER_COUNT = 4 };

extern const char *const pfl_counter_names[PFL_COUNTER_COUNT];

struct pfl_counters {
    int fds[PFL_COUNTER_COUNT]; /**< -1 for what the machine lacks or forbids. */
    struct pfl_counter_reading {
        uint64_t count, enabled_ns, running_ns;
    } last[PFL_COUNTER_COUNT];
};

/** A bit for each counter that can be opened. */
unsigned pfl_counters_available(void);

/** Opens those whose bit is set. They stay open as long as the process lives. */
void pfl_counters_open(struct pfl_counters *counters, unsigned wanted);

/** What the programs that ended since the last call have counted in user space; -1 where that is unknown. */
void pfl_counters_take(struct pfl_counters *counters, int64_t out[PFL_COUNTER_COUNT]);
