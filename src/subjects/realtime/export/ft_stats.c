// The table `overheads` as ft-compute-stats prints it: a line for each event of each trace or group.
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "engine/study.h"
#include "import/labels.h"
#include "subjects/exporter.h"
#include "subjects/realtime/subject.h"
#include "subjects/realtime/tables.h"

static const char *const headings[] = {"Plugin",   "#cores", "Overhead",     "Unit",       "Scale",      "#tasks",
                                       "#samples", "max",    "99.9th perc.", "99th perc.", "95th perc.", "avg",
                                       "med",      "min",    "std",          "var",        "file"};

enum { COLUMNS = COUNT_OF(headings) };

/** The cells of all rows, each with a line break after it. */
struct cells {
    struct pfl_buffer text;
    size_t start, count;
    size_t widths[COLUMNS];
};

// The format has no quoting, so a comma would start a column.
static void put_text(struct cells *cells, struct pfl_str text)
{
    size_t start = cells->text.size;
    pfl_put_unquoted(&cells->text, text);
    for (size_t i = start; i < cells->text.size; i++)
        cells->text.at[i] = cells->text.at[i] == ',' ? ';' : cells->text.at[i];
}

static void end_cell(struct cells *cells)
{
    size_t column = cells->count++ % COLUMNS;
    cells->widths[column] = MAX(cells->widths[column], cells->text.size - cells->start);
    pfl_putc(&cells->text, '\n');
    cells->start = cells->text.size;
}

static void add_text(struct cells *cells, struct pfl_str text)
{
    put_text(cells, text);
    end_cell(cells);
}

static void add_number(struct cells *cells, double value, int decimals)
{
    pfl_putf(&cells->text, "%.*f", decimals, value);
    end_cell(cells);
}

// experiment-scripts has other names for two of the keys.
static void add_label(struct cells *cells, struct pfl_str labels, const char *key, const char *other_key)
{
    struct pfl_str value = pfl_label_value(labels, key);
    value = value.at ? value : pfl_label_value(labels, other_key);
    add_text(cells, value.at && !pfl_str_is(value, "null") ? value : pfl_cstr("*"));
}

static void put_event(struct cells *cells, struct pfl_str event)
{
    for (size_t i = 0; i < event.size; i++)
        pfl_putc(&cells->text, event.at[i] == '_' ? '-' : event.at[i]);
}

static void add_description(struct cells *cells, struct overheads_row row)
{
    struct pfl_str scheduler = pfl_label_value(row.labels, "scheduler"), locks = pfl_label_value(row.labels, "locks");
    put_text(cells, scheduler.at ? scheduler : pfl_cstr("UNKNOWN"));
    pfl_puts(&cells->text, locks.at ? "_locks=" : "");
    add_text(cells, locks);
    add_label(cells, row.labels, "m", "cpus");
    put_event(cells, row.event);
    end_cell(cells);
    bool in_ns = pfl_str_is(row.unit, "ns");
    add_text(cells, pfl_cstr(in_ns ? "microseconds" : "cycles"));
    pfl_puts(&cells->text, in_ns ? "1/" : "1");
    if (row.latency || !isnan(row.cpu_mhz))
        add_number(cells, row.latency ? 1000 : row.cpu_mhz, 2);
    else
        add_text(cells, pfl_cstr(in_ns ? "*" : ""));
    add_label(cells, row.labels, "n", "tasks");
}

// Its `std` divides by n - 1, and its `var` by n.
static void add_figures(struct cells *cells, struct overheads_row row)
{
    double scale = pfl_str_is(row.unit, "ns") ? 1000 : 1, count = (double)row.count;
    const double figures[] = {row.max,
                              row.p999,
                              row.p99,
                              row.p95,
                              row.mean,
                              row.median,
                              row.min,
                              row.count > 1 ? sqrt(row.variance * count / (count - 1)) : NAN,
                              row.variance / scale};
    add_number(cells, count, 0);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_number(cells, row.count ? figures[i] / scale : 0, row.count ? 5 : 0);
}

// A group gets the name that ft-combine-samples would give its file.
static void add_file(struct cells *cells, struct overheads_row row, const struct pfl_batch *sources)
{
    if (sources->rows) {
        add_text(cells, sources_get(sources, 0).path);
        return;
    }
    pfl_puts(&cells->text, "combined-overheads");
    for (struct pfl_label label; pfl_labels_next(&row.labels, &label);) {
        pfl_putc(&cells->text, '_');
        put_text(cells, label.key);
        pfl_putc(&cells->text, '=');
        put_text(cells, label.value);
    }
    pfl_puts(&cells->text, "_overhead=");
    put_event(cells, row.event);
    end_cell(cells);
}

static pfl_error *put_cells(const struct cells *cells, struct pfl_output *output)
{
    TRY(pfl_buffer_check(&cells->text));
    const char *cell = cells->text.at;
    for (size_t i = 0; i < cells->count; i++) {
        size_t column = i % COLUMNS, size = (size_t)((const char *)rawmemchr(cell, '\n') - cell);
        pfl_puts(&output->text, column ? ", " : i ? "  " : "# ");
        pfl_put_repeated(&output->text, ' ', cells->widths[column] - size);
        pfl_put(&output->text, cell, size + (column == COLUMNS - 1));
        cell += size + 1;
        TRY(pfl_output_pause(output));
    }
    return NULL;
}

static pfl_error *write_statistics(pfl_trace *trace, const struct pfl_export_options *options,
                                   struct pfl_output *output)
{
    SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    TRY(pfl_study_sources(trace, output->job, &(struct pfl_questions){.tables = PFL_TABLE_BITS(&TABLE_overheads)}, 0,
                          trace->entries.count, false, &combining, &answers));
    pfl_table_bits fills = {0};
    for (size_t i = 0; i < answers.count; i++)
        pfl_tables_join(&fills, pfl_tables_of(answers.leads[i]->needs));
    if (!pfl_tables_have_any(fills, pfl_ft_stats_exporter.needs))
        return pfl_export_does_not_apply(&pfl_ft_stats_exporter, fills);

    struct cells cells = {0};
    for (size_t i = 0; i < COLUMNS; i++)
        add_text(&cells, pfl_cstr(headings[i]));
    for (const struct pfl_table_set *tables = answers.sources;
         tables < answers.sources + answers.count + answers.combined; tables++) {
        for (size_t i = 0; i < tables->of[TABLE_overheads]->rows; i++) {
            struct overheads_row row = overheads_get(tables->of[TABLE_overheads], i);
            add_description(&cells, row);
            add_figures(&cells, row);
            add_file(&cells, row, tables->of[TABLE_sources]);
        }
    }
    pfl_error *error = put_cells(&cells, output);
    pfl_buffer_free(&cells.text);
    return error;
}

const struct pfl_exporter pfl_ft_stats_exporter = {
    .name = "ft-compute-stats",
    .about = "a line of statistics for each overhead",
    .needs = PFL_LIST(&TABLE_overhead_samples),
    .write_all = write_statistics,
};
