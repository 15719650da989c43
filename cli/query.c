#include <unistd.h>

#include "cli/run.h"

static pfl_error *write_rows(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    struct pfl_query_options options = {sizeof options, settings->parameters, settings->limit != UINT64_MAX,
                                        settings->limit};
    struct ArrowArrayStream stream;
    TRY(pfl_query(trace, settings->operands.at[0], &options, &stream));
    sink->text_rows = settings->limit != UINT64_MAX || settings->output ? UINT64_MAX : 0;
    return pfl_write(&stream, sink);
}

static pfl_error *run(struct settings *settings)
{
    const char *const *operands = settings->operands.at;
    if (settings->operands.count && access(operands[0], F_OK) == 0)
        return pfl_usage("usage: perfloom query SQL INPUT...", "query needs SQL before its input");
    if (settings->operands.count < 2)
        return missing_input(&query_command);
    settings->open.for_sql = true;
    return run_on_inputs(settings, operands + 1, write_rows);
}

static const struct option_spec options[] = {
    {"--param", "VALUE", "the value of $1, then of $2; may be repeated", parse_list, SETTING(parameters)},
    {"--limit", "N", "give the first N rows (text shows 40 without it)", parse_count, SETTING(limit)},
    {0},
};

const struct command query_command = {
    .name = "query",
    .operands = "SQL INPUT...",
    .summary = "any question, in SQL",
    .about = "Runs DuckDB's SQL, in which every table of the inputs is a view.\n"
             "`perfloom info INPUT` shows which tables an input fills, and DESCRIBE NAME their columns.\n"
             "It needs libduckdb, on the loader's path or in $PERFLOOM_DUCKDB.",
    .examples = "  perfloom query 'select name, sum(self) from slices group by name' traces.otf2\n"
                "  perfloom query 'select name, POSIX_BYTES_READ from posix order by 2 desc' logs/\n"
                "  perfloom query 'from profile where name like $1' perf.data --param '%alloc%'\n",
    .options = options,
    .run = run,
};
