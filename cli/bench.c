#include "cli/run.h"

static pfl_error *run(struct settings *settings)
{
    return missing_input(&bench_command);
}

const struct command bench_command = {
    .name = "bench",
    .operands = "'CMD'...",
    .summary = "measure commands in turn, then compare them",
    .about = "",
    .examples = "",
    .run = run,
};
