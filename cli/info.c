#include "cli/run.h"

static pfl_error *write_info(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    return pfl_info(trace, sink);
}

static pfl_error *run(struct settings *settings)
{
    if (!settings->operands.count)
        return missing_input(&info_command);
    settings->shows_losses = true;
    return run_on_inputs(settings, settings->operands.at, write_info);
}

static const struct option_spec options[] = {{0}};

const struct command info_command = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "what each input is, its tables and columns, what was lost",
    .about = "Reads each input to its end, and says what it is, which tables it fills, and what\nwas lost.",
    .examples = "  perfloom info perf.data\n"
                "  perfloom info results.tar.gz --format json\n",
    .options = options,
    .run = run,
};
