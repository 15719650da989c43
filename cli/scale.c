#include "cli/run.h"

static pfl_error *write_scaling(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    struct pfl_scale_options options = settings->scale;
    options.size = sizeof options;
    return pfl_scale(trace, &options, sink);
}

static pfl_error *run(struct settings *settings)
{
    if (!settings->operands.count)
        return missing_input(&scale_command);
    return run_on_inputs(settings, settings->operands.at, write_scaling);
}

static const struct option_spec options[] = {
    {"--weak", NULL, "the work grows with the size, so the time should stay", parse_flag, SETTING(scale.weak)},
    {"--top", "N", "show N functions", parse_positive, SETTING(scale.top)},
    {0},
};

const struct command scale_command = {
    .name = "scale",
    .operands = "INPUT...",
    .summary = "how a parallel program scales, and what stops it",
    .about = "Takes runs of one program on different numbers of ranks or threads: traces, Cube\n"
             "profiles, or the recordings of ranks. Gives the elapsed time, speed-up and efficiency\n"
             "of each size, and ranks the functions by the time that they lose. Runs of one size\n"
             "are pooled.",
    .examples = "  perfloom scale runs/\n"
                "  perfloom scale --weak n1/profile.cubex n8/profile.cubex n64/profile.cubex\n"
                "  perfloom scale runs/ -o scaling.html\n",
    .options = options,
    .run = run,
};
