#include "cli/run.h"

static pfl_error *write_report(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    struct pfl_report_options options = settings->report;
    options.size = sizeof options;
    options.tree |= !options.callers && !options.callees && (options.min_percent || options.depth);
    return pfl_report(trace, &options, sink);
}

static pfl_error *run(struct settings *settings)
{
    if (!settings->operands.count)
        return missing_input(&report_command);
    settings->shows_losses = true;
    settings->report.outcomes = &settings->gate.outcomes;
    settings->report.fail_on = settings->gate.fail_on;
    return run_on_inputs(settings, settings->operands.at, write_report);
}

const struct option_spec report_options[] = {
    {"--top", "N", "show N rows in each list", parse_positive, SETTING(report.top)},
    {"--tree", NULL, "show the call tree", parse_flag, SETTING(report.tree)},
    {"--callers", "FUNCTION", "show who calls FUNCTION", parse_text, SETTING(report.callers)},
    {"--callees", "FUNCTION", "show what FUNCTION calls", parse_text, SETTING(report.callees)},
    {"--by", "KEY", "add up by module, file, process, thread or a label", parse_text, SETTING(report.by)},
    {"--lines", "FUNCTION", "show the hottest source lines of FUNCTION", parse_text, SETTING(report.lines)},
    {"--source", "FUNCTION", "show its source text, with costs", parse_text, SETTING(report.source)},
    {"--annotate", "FUNCTION", "show its instructions, with costs", parse_text, SETTING(report.annotate)},
    {"--min-percent", "P", "leave out branches under P% (default: 1)", parse_percent, SETTING(report.min_percent)},
    {"--depth", "N", "show N levels (default: all of --tree, else 3)", parse_positive, SETTING(report.depth)},
    JUDGING_OPTIONS(report.threshold_percent, report.gate),
    {0},
};

const struct command report_command = {
    .name = "report",
    .operands = "INPUT...",
    .summary = "where the time went: findings, hot functions, the hottest path",
    .about = "Says where the time went: what was recorded, reasons not to trust it, the hottest\n"
             "functions by self and by total cost, the hottest call path, and the busiest threads\n"
             "or ranks. `perfloom INPUT` means the same. Benchmark results get their statistics and\n"
             "comparisons, and many dated results the steps in their history.",
    .examples = "  perf record -g ./program && perfloom report perf.data\n"
                "  perfloom report scorep-run/ --top 30\n"
                "  perfloom report perf.data --tree --min-percent 5\n"
                "  perfloom report perf.data --callers malloc --track 'worker*' --from 2s\n"
                "  perfloom report perf.data --focus parse --hide '^std::' --by file\n"
                "  perfloom report perf.data --source parse_row\n"
                "  perfloom report perf.data -o report.json\n",
    .options = report_options,
    .run = run,
};
