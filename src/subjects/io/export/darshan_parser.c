// The text of darshan-parser, from one scan. The reader hands over one module after another.
#include "subjects/io/export/darshan_lines.h"
#include "subjects/io/export/darshan_totals.h"
#include "subjects/io/subject.h"

struct parser {
    struct pfl_exporting *exporting;
    const struct pfl_export_options *options;
    const struct pfl_batch *modules;
    bool base;
    struct pfl_darshan_rows *rows;
    struct pfl_darshan_lists lists;

    // Of the module at hand:
    size_t entered; /**< One more than its row of `modules`. */
    struct io_modules_row module;
    struct pfl_io_layer layer; /**< It has no `kind` if the module has no totals. */
    struct pfl_darshan_totals totals;
};

// The tables of a module are its own, and those whose names start with its own and an underscore.
static bool belongs_to(struct io_modules_row module, pfl_table table)
{
    const char *name = pfl_schemas[table].name;
    return module.table.at && strncmp(name, module.table.at, module.table.size) == 0 &&
           (!name[module.table.size] || name[module.table.size] == '_');
}

static const struct pfl_io_kind *kind_of(struct io_modules_row module)
{
    for (const struct pfl_io_kind *kind = pfl_io_kinds; kind < pfl_io_kinds + IO_LAYERS; kind++)
        if (kind->summarised && belongs_to(module, *kind->table))
            return kind;
    return NULL;
}

static bool is_shown(const struct parser *parser, struct io_modules_row module)
{
    return module.table.at && !belongs_to(module, TABLE_dxt) && (parser->base || kind_of(module));
}

static void forget_module(struct parser *parser)
{
    pfl_io_layer_free(&parser->layer);
    free(parser->totals.columns);
    parser->layer = (struct pfl_io_layer){0};
    parser->totals = (struct pfl_darshan_totals){0};
}

static pfl_error *leave_module(struct parser *parser)
{
    struct pfl_buffer *out = &parser->exporting->output->text;
    TRY(pfl_darshan_finish_lists(&parser->lists, parser->exporting));
    if (parser->layer.kind && parser->module.bytes) {
        pfl_io_layer_conclude(&parser->layer);
        if (parser->options->total)
            pfl_darshan_put_totals(out, &parser->totals);
        if (parser->options->file)
            TRY(pfl_darshan_put_files(out, &parser->layer, parser->exporting->job->caller->pool));
        if (parser->options->perf)
            pfl_darshan_put_performance(out, &parser->layer);
    }
    forget_module(parser);
    return NULL;
}

static pfl_error *next_module(struct parser *parser)
{
    TRY(leave_module(parser));
    parser->module = io_modules_get(parser->modules, parser->entered++);
    if (!is_shown(parser, parser->module))
        return NULL;
    struct pfl_buffer *out = &parser->exporting->output->text;
    pfl_darshan_put_banner(out, parser->module);
    if (parser->base && parser->module.bytes)
        pfl_puts(out, "#<module>\t<rank>\t<record id>\t<counter>\t<value>\t<file name>\t<mount pt>\t<fs type>\n");
    parser->layer.kind = kind_of(parser->module);
    parser->layer.source = parser->exporting->source;
    parser->layer.as_stored = true;
    parser->layer.job_ranks = io_logs_get(parser->exporting->source->held.of[TABLE_io_logs], 0).nprocs;
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct parser *parser = context;
    pfl_table table = batch->schema->table;
    while (!belongs_to(parser->module, table) && parser->entered < parser->modules->rows)
        TRY(next_module(parser));
    if (parser->layer.kind && (parser->options->file || parser->options->perf))
        TRY(pfl_io_layer_take(&parser->layer, batch));
    if (parser->layer.kind && parser->options->total)
        TRY(pfl_darshan_add_totals(&parser->totals, parser->layer.kind, batch));
    if (belongs_to(parser->module, TABLE_lustre) || table == TABLE_heatmap)
        return pfl_darshan_take_lists(&parser->lists, batch, parser->exporting);
    return parser->base ? pfl_darshan_write_rows(parser->rows, parser->module.module, batch) : NULL;
}

static pfl_error *write_modules(struct parser *parser)
{
    pfl_table_bits tables = {0};
    for (size_t i = 0; i < parser->modules->rows; i++) {
        struct io_modules_row module = io_modules_get(parser->modules, i);
        for (pfl_table table = 0; is_shown(parser, module) && table < pfl_table_count; table++)
            if (belongs_to(module, table))
                pfl_tables_add(&tables, table);
    }
    TRY(pfl_darshan_rows_create(parser->exporting, &parser->rows));
    TRY(pfl_darshan_scan(parser->exporting, tables, take, parser));
    while (parser->entered < parser->modules->rows)
        TRY(next_module(parser));
    return leave_module(parser);
}

static pfl_error *write_log(struct pfl_exporting *exporting)
{
    const struct pfl_export_options *options = exporting->options;
    struct parser parser = {exporting, options, exporting->source->held.of[TABLE_io_modules],
                            options->base || !(options->total || options->file || options->perf)};
    pfl_darshan_put_header(&exporting->output->text, exporting->source);
    if (!parser.modules->rows)
        pfl_puts(&exporting->output->text, "\n# no module data available.\n");
    else if (parser.base)
        pfl_puts(&exporting->output->text,
                 "\n# Each line below gives one counter of one record. Rank -1 stands for all ranks together, a value\n"
                 "# of -1 was not recorded, and times are seconds from the start of the job.\n");
    pfl_error *error = write_modules(&parser);
    forget_module(&parser);
    pfl_darshan_rows_destroy(parser.rows);
    pfl_darshan_lists_free(&parser.lists);
    return error;
}

const struct pfl_exporter pfl_darshan_parser_exporter = {
    .name = "darshan-parser",
    .about = "a Darshan log's counters, as that program prints them",
    .needs = PFL_LIST(&TABLE_io_logs),
    .takes_several = true,
    .write = write_log,
};
