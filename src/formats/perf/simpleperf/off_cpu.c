#include "formats/perf/simpleperf/off_cpu.h"

void simpleperf_off_cpu_free(struct simpleperf_off_cpu *off_cpu)
{
    free(off_cpu->spans.at);
    pfl_map_free(&off_cpu->last_samples);
}

void simpleperf_off_cpu_switch_in(struct simpleperf_off_cpu *off_cpu, uint32_t tid, int64_t time)
{
    uint32_t last = pfl_map_get(&off_cpu->last_samples, 0, tid);
    int64_t *span = last == PFL_NONE ? NULL : &off_cpu->spans.at[last];
    if (span && *span < 0)
        *span = MAX(time - (-1 - *span), 1);
}

pfl_error *simpleperf_off_cpu_sample(struct simpleperf_off_cpu *off_cpu, uint32_t tid, int64_t time)
{
    simpleperf_off_cpu_switch_in(off_cpu, tid, time);
    if (off_cpu->spans.count >= PFL_NONE - 1)
        return pfl_no_memory();
    TRY(pfl_map_put(&off_cpu->last_samples, 0, tid, off_cpu->spans.count));
    return VEC_PUSH(&off_cpu->spans, -1 - time);
}
