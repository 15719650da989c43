#include "cli/console.h"
#include "cli/destination.h"
#include "cli/run.h"

static pfl_error *run(struct settings *settings)
{
    if (settings->operands.count != 2)
        return pfl_usage("usage: perfloom compare BASELINE CANDIDATE; put the runs of each side into a folder",
                         "compare takes two inputs, not %zu", settings->operands.count);
    struct pfl_open_options open = settings->open;
    open.size = sizeof open;
    open.warn = console_warn;
    open.progress = console_progress;
    open.cache_bytes = filters_stacks(&open) ? 0 : -1;
    settings->compare.size = sizeof settings->compare;
    settings->compare.outcomes = &settings->gate.outcomes;
    settings->compare.fail_on = settings->gate.fail_on;
    struct destination destination;
    pfl_trace *sides[2] = {0};
    pfl_error *error = destination_open(settings, settings->operands.at, &destination);
    for (size_t i = 0; i < COUNT_OF(sides) && !error; i++) {
        error = pfl_open((const char *const[]){settings->operands.at[i], NULL}, &open, &sides[i]);
        error = error ? error : destination_leave_out(&destination, sides[i]);
    }
    if (!error)
        error = pfl_compare(sides[0], sides[1], &settings->compare, &destination.sink);
    pfl_close(sides[0]);
    pfl_close(sides[1]);
    return destination_close(&destination, error);
}

static const struct option_spec options[] = {
    JUDGING_OPTIONS(compare.threshold_percent, compare.gate),
    {"--per", "second|run", "compare profiles as rates, or as whole runs (default: as their lengths suggest)",
     parse_text, SETTING(compare.per)},
    {"--top", "N", "show N rows in each list", parse_positive, SETTING(compare.top)},
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .operands = "BASELINE CANDIDATE",
    .summary = "what changed, by how much, how surely, and where",
    .about = "Compares two files or folders. Benchmark results give each benchmark's change, its\n"
             "interval and a verdict. Profiles, traces, Darshan logs and overhead traces also give\n"
             "the functions, regions, files or events that the change comes from; with several\n"
             "runs on each side, those are tested.",
    .examples = "  perfloom compare old.txt new.txt\n"
                "  perfloom compare main.json pr.json --fail-on slower --threshold 5 -o comment.md\n"
                "  perfloom compare profiles-before/ profiles-after/\n"
                "  perfloom compare monday.darshan tuesday.darshan --gate MPIIO\n",
    .options = options,
    .run = run,
};
