#include <unistd.h>

#include "cli/run.h"

static pfl_error *write_table(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    bool limited = settings->limit != UINT64_MAX;
    struct pfl_scan_options options = {sizeof options, settings->columns, limited, settings->limit};
    struct ArrowArrayStream stream;
    TRY(pfl_scan(trace, settings->operands.at[0], &options, &stream));
    sink->text_rows = limited || settings->output ? UINT64_MAX : 0;
    return pfl_write(&stream, sink);
}

static pfl_error *write_catalogue(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    struct ArrowArrayStream stream;
    TRY(pfl_tables(&stream));
    sink->text_rows = UINT64_MAX;
    return pfl_write(&stream, sink);
}

static pfl_error *run(struct settings *settings)
{
    const char *const *operands = settings->operands.at;
    if (settings->list && settings->operands.count)
        return pfl_usage("`perfloom info INPUT` shows the tables of one input", "--list takes no table or input");
    if (settings->list)
        return run_on_inputs(settings, (const char *[]){NULL}, write_catalogue);
    if (settings->operands.count == 1 && access(operands[0], F_OK) == 0)
        return pfl_usage("`perfloom info INPUT` shows which tables it has",
                         "table needs a table's name before its input");
    if (settings->operands.count < 2)
        return missing_input(&table_command);
    return run_on_inputs(settings, operands + 1, write_table);
}

static const struct option_spec options[] = {
    {"--columns", "A,B", "give these columns, in this order", parse_names, SETTING(columns)},
    {"--limit", "N", "give the first N rows (text shows 40 without it)", parse_count, SETTING(limit)},
    {"--list", NULL, "describe every table and column instead", parse_flag, SETTING(list)},
    {0},
};

const struct command table_command = {
    .name = "table",
    .operands = "NAME INPUT...",
    .summary = "one table, for people or for programs",
    .about = "Prints one table of the inputs, such as profile, samples, slices or messages.\n"
             "`perfloom info INPUT` shows which tables an input fills.",
    .examples = "  perfloom table profile perf.data\n"
                "  perfloom table samples perf.data --columns time,track,weight --limit 5\n"
                "  perfloom table slices traces.otf2 --track 'rank 3' -o slices.csv\n"
                "  perfloom table events traces.otf2 --event MPI_SEND --format jsonl\n",
    .options = options,
    .run = run,
};
