#include <unistd.h>

#include "cli/run.h"

static pfl_error *write_export(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    return pfl_export(trace, settings->operands.at[0], sink);
}

static pfl_error *run(struct settings *settings)
{
    const char *const *operands = settings->operands.at;
    if (settings->operands.count && access(operands[0], F_OK) == 0 &&
        (settings->operands.count == 1 || strpbrk(operands[0], "./")))
        return pfl_usage("the export formats are firefox, folded", "export needs a format before its input");
    if (settings->operands.count < 2)
        return missing_input(&export_command);
    settings->format = "text"; // So that the output's extension is free.
    return run_on_inputs(settings, operands + 1, write_export);
}

static const struct option_spec options[] = {{0}};

const struct command export_command = {
    .name = "export",
    .operands = "FORMAT INPUT...",
    .summary = "for the Firefox Profiler, or for flame graph tools",
    .about = "Writes a finished, named profile for another tool, to stdout or to -o FILE. A FILE\n"
             "that ends in .gz is compressed.\n\n"
             "  firefox   the Firefox Profiler's JSON; load it at profiler.firefox.com\n"
             "  folded    a line for each stack, for flamegraph.pl, inferno or speedscope",
    .examples = "  perf record --call-graph dwarf ./program\n"
                "  perfloom export firefox perf.data -o profile.json.gz\n"
                "  perfloom export folded perf.data --event cycles | flamegraph.pl > flames.svg\n",
    .options = options,
    .writes_no_rows = true,
    .run = run,
};
