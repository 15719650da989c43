#include "run/bench/counters.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *const pfl_counter_names[PFL_COUNTER_COUNT] = {"cycles", "instructions", "cache-misses", "branch-misses"};

static int open_counter(unsigned index, bool for_children)
{
    static const uint64_t events[PFL_COUNTER_COUNT] = {PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS,
                                                       PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_BRANCH_MISSES};
    struct perf_event_attr event = {.type = PERF_TYPE_HARDWARE,
                                    .size = PERF_ATTR_SIZE_VER0,
                                    .config = events[index],
                                    .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .disabled = 1,
                                    .inherit = for_children,
                                    .enable_on_exec = for_children,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

unsigned pfl_counters_available(void)
{
    unsigned available = 0;
    for (unsigned i = 0; i < PFL_COUNTER_COUNT; i++) {
        int fd = open_counter(i, false);
        if (fd >= 0) {
            available |= 1U << i;
            close(fd);
        }
    }
    return available;
}

void pfl_counters_open(struct pfl_counters *counters, unsigned wanted)
{
    *counters = (struct pfl_counters){0};
    for (unsigned i = 0; i < PFL_COUNTER_COUNT; i++)
        counters->fds[i] = wanted >> i & 1 ? open_counter(i, true) : -1;
    // The kernel may swap equal sets of events between parent and child, and the child's exec would then use up ours.
    // One that is not inherited keeps the sets unequal.
    if (wanted)
        open_counter((unsigned)__builtin_ctz(wanted), false);
}

void pfl_counters_take(struct pfl_counters *counters, int64_t out[PFL_COUNTER_COUNT])
{
    for (unsigned i = 0; i < PFL_COUNTER_COUNT; i++) {
        struct pfl_counter_reading now, last = counters->last[i];
        out[i] = -1;
        if (counters->fds[i] < 0 || read(counters->fds[i], &now, sizeof now) != sizeof now)
            continue;
        counters->last[i] = now;
        if (now.running_ns > last.running_ns) // It may have had to share the hardware.
            out[i] = (int64_t)((unsigned __int128)(now.count - last.count) * (now.enabled_ns - last.enabled_ns) /
                               (now.running_ns - last.running_ns));
    }
}
