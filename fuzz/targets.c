#include <stdio.h>

#include "fuzz/harness.h"

#define JOBS(...)                                                                  \
    (const char *const[])                                                          \
    {                                                                              \
        "info", "report", "json", "markdown", "html", "compare", __VA_ARGS__, NULL \
    }
#define TIME_LINE "export firefox", "export perfetto"
#define STACKS "tree", "export folded", "export pprof", "export flamegraph"

static const struct fuzz_target targets[] = {
    {"perf", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table frames", "table markers", "table slices")},
    {"jit", fuzz_recording, (const char *const[]){"table frames", NULL}},
    {"otf2", fuzz_recording,
     JOBS(TIME_LINE, STACKS, "export otf2", "table events", "table definitions", "table slices", "table counters",
          "table messages", "table deliveries", "table critical_path", "table time_profile", "table region_metrics")},
    {"cube", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table cube_values")},
    {"folded", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table frames")},
    {"jfr", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table frames")},
    {"cpuprofile", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table frames")},
    {"speedscope", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table frames")},
    {"pprof", fuzz_recording, JOBS(TIME_LINE, STACKS, "table samples", "table frames", "table origins")},
    {"chrome", fuzz_recording,
     JOBS(TIME_LINE, STACKS, "table slices", "table flows", "table counters", "table delays")},
    {"darshan", fuzz_recording,
     JOBS(TIME_LINE, "export darshan-parser", "export darshan-dxt-parser", "table posix", "table dxt", "table counters",
          "table lustre_stripes", "table io_files")},
    {"overheads", fuzz_recording,
     JOBS("export ft2csv", "export ft-compute-stats", "table overhead_samples", "table overhead_cdf")},
    {"schedules", fuzz_recording, JOBS(TIME_LINE, "export st-job-stats", "table jobs", "table slices")},
    {"experiments", fuzz_recording, JOBS("export parse-exps")},
    {"results", fuzz_recording, JOBS("export perf-data-txt", "table measurements")},
    {"jmh", fuzz_recording, JOBS("table measurements")},
    {"criterion", fuzz_recording, JOBS("table measurements")},
    {"benchmarkdotnet", fuzz_recording, JOBS("table measurements")},
    {"packed", fuzz_recording, (const char *const[]){"table measurements", NULL}},
    {"sym", fuzz_symbolize},
    {"elf", fuzz_symbolize},
    {"cfi", fuzz_cfi},
    {"dwarf", fuzz_dwarf},
    {"lines", fuzz_line_table},
    {"proguard", fuzz_proguard},
    {"kallsyms", fuzz_kallsyms},
    {"params", fuzz_params},
    {"suite", fuzz_suite},
    {"zip", fuzz_zip},
};

const struct fuzz_target *fuzz_target_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    fputs("the targets are:", stderr);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        fprintf(stderr, " %s", targets[i].name);
    fputs("\n", stderr);
    exit(2);
}
