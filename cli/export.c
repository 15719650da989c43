#include <strings.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/console.h"
#include "cli/run.h"

static pfl_error *write_export(pfl_trace *trace, const struct settings *settings, struct pfl_sink *sink)
{
    struct pfl_export_options options = settings->export;
    options.size = sizeof options;
    return pfl_export(trace, settings->operands.at[0], &options, sink);
}

// A CI job that built no symbols should still get its profiles.
static void drop_missing_stores(const char **stores)
{
    const char **kept = stores;
    for (; stores && *stores; stores++) {
        if (access(*stores, F_OK) == 0) {
            *kept++ = *stores;
            continue;
        }
        pfl_error *warning = pfl_fail(PFL_NOT_FOUND, *stores, "the profiles are written without these symbols",
                                      "no such file or folder");
        console_warn(NULL, false, warning->message, warning->hint);
        pfl_error_free(warning);
    }
    if (kept)
        *kept = NULL;
}

static bool writes_folder(const char *name)
{
    struct pfl_format_description format;
    for (size_t i = 0; pfl_describe_export_format(i, &format); i++)
        if (strcasecmp(name, format.name) == 0)
            return format.is_folder;
    return false;
}

static pfl_error *run(struct settings *settings)
{
    const char *const *operands = settings->operands.at;
    if (settings->operands.count && access(operands[0], F_OK) == 0 &&
        (settings->operands.count == 1 || strpbrk(operands[0], "./")))
        return pfl_usage("`perfloom export --help` lists the formats", "export needs a format before its input");
    if (settings->operands.count < 2)
        return missing_input(&export_command);
    settings->open.for_sql = strcasecmp(operands[0], "parquet") == 0;
    settings->format = "text"; // So that the output's extension is free.
    if (writes_folder(operands[0]))
        settings->export.folder = TAKE(settings->output);
    settings->export_format = operands[0];
    SCOPED_BUFFER(anchor);
    if (strcasecmp(operands[0], "otf2") == 0 && settings->export.folder && *settings->export.folder)
        settings->anchor = pfl_buffer_set(&anchor, "%s/traces.otf2", settings->export.folder);
    TRY(pfl_buffer_check(&anchor));
    settings->export.archive = pfl_str_ends(pfl_cstr(settings->output), ".zip");
    if (settings->export.archive)
        drop_missing_stores((const char **)settings->open.symbols);
    return run_on_inputs(settings, operands + 1, write_export);
}

static void list_formats(struct pfl_buffer *out)
{
    enum { NAME_WIDTH = 20 };
    struct pfl_format_description format;
    for (size_t i = 0; pfl_describe_export_format(i, &format); i++) {
        for (const char *name = format.name, *line = format.about; line; name = "") {
            const char *end = strchrnul(line, '\n');
            pfl_putf(out, "\n  %-*s %.*s", NAME_WIDTH, name, (int)(end - line), line);
            line = *end ? end + 1 : NULL;
        }
    }
}

static const struct option_spec options[] = {
    {"--base", NULL, "darshan-parser: the counters of each record (the default)", parse_flag, SETTING(export.base)},
    {"--total", NULL, "darshan-parser: their totals", parse_flag, SETTING(export.total)},
    {"--perf", NULL, "darshan-parser: times and bandwidth", parse_flag, SETTING(export.perf)},
    {"--file", NULL, "darshan-parser: counts of files", parse_flag, SETTING(export.file)},
    {"--show-incomplete", NULL, "darshan-parser: partial modules too (the default)", parse_flag,
     SETTING(export.show_incomplete)},
    {"--tables", "A,B", "parquet: only these tables", parse_names, SETTING(export.tables)},
    {"--raw", NULL, "ft2csv: float32 values in place of text", parse_flag, SETTING(export.raw)},
    {0},
};

const struct command export_command = {
    .name = "export",
    .operands = "FORMAT INPUT...",
    .summary = "for viewers, and for scripts that expect another tool's output",
    .about = "Writes recordings for another tool, to stdout or to -o FILE. A FILE that ends in .gz\n"
             "is compressed.\n",
    .put_more = list_formats,
    .examples = "  perf record --call-graph dwarf ./program\n"
                "  perfloom export firefox perf.data -o profile.json.gz\n"
                "  perfloom export folded perf.data --event cycles | flamegraph.pl > flames.svg\n",
    .options = options,
    .writes_no_rows = true,
    .run = run,
};
