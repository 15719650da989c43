#include "subjects/io/page/log.h"

#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "subjects/io/page/findings.h"
#include "subjects/io/page/heatmap.h"
#include "subjects/io/page/rankings.h"
#include "subjects/io/page/requests.h"

static void put_title(struct pfl_io_section *section, const struct io_overview_row *job)
{
    struct sources_row source = sources_get(section->tables->of[TABLE_sources], 0);
    pfl_buffer_set(&section->text, "job %" PRId64 ", uid %" PRId64 ", %s rank%s", job->jobid, job->uid,
                   pfl_human_count(job->nprocs).text, pfl_plural(job->nprocs));
    char date[32];
    struct tm parts;
    if (source.origin_unix_ns != PFL_NULL_I64 && gmtime_r(&(time_t){source.origin_unix_ns / 1000000000}, &parts) &&
        strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &parts))
        pfl_putf(&section->text, ", %s", date);
    pfl_page_title(section->page, source.path, pfl_buffer_str(&section->text));
    if (!job->program.size)
        return;
    const char *blank = memchr(job->command.at, ' ', job->command.size);
    struct pfl_str command = job->command;
    size_t folder = (blank ? (size_t)(blank - command.at) : command.size) - job->program.size;
    for (command = (struct pfl_str){command.at + folder, command.size - folder}; command.at[command.size - 1] == ' ';)
        command.size--;
    section->text.size = 0;
    pfl_put_printable(&section->text, command);
    size_t whole = section->text.size;
    section->text.size = pfl_text_head(pfl_buffer_str(&section->text), MAX(section->page->width, 2) - 1).size;
    pfl_puts(&section->text, section->text.size < whole ? "…" : "");
    pfl_page_remark(section->page, pfl_buffer_str(&section->text));
}

static bool is_partial(const struct pfl_batch *costs)
{
    for (size_t i = 0; i < costs->rows; i++)
        if (io_costs_of(costs).partial[i])
            return true;
    return false;
}

static void put_verdict(struct pfl_io_section *section, const struct io_overview_row *job)
{
    bool partial = is_partial(section->tables->of[TABLE_io_costs]), timed = job->run_time != PFL_NULL_I64;
    const char *verdict = !job->module.at                  ? "No I/O was counted"
                          : !timed                         ? "The run time is unknown"
                          : partial && job->io_share < 0.1 ? "Records are missing"
                                                           : pfl_io_verdict(job->io_share);
    if (job->module.at)
        pfl_buffer_set(&section->text, "%s spent %s%s in %.*s", job->nprocs > 1 ? "the slowest rank" : "the process",
                       job->overlapping ? "up to "
                       : partial        ? "at least "
                                        : "",
                       pfl_human_time(job->io_time).text, STR_ARGS(job->module));
    else
        pfl_buffer_set(&section->text, "no layer has a record");
    if (timed && job->module.at)
        pfl_putf(&section->text, ", %s of the run time of %s", pfl_human_percent(job->io_time, job->run_time).text,
                 pfl_human_time(job->run_time).text);
    pfl_putc(&section->text, '.');
    pfl_page_verdict(section->page, pfl_cstr(verdict), pfl_buffer_str(&section->text));
}

static void put_facts(struct pfl_io_section *section, const struct io_overview_row *job)
{
    struct pfl_page *page = section->page;
    pfl_page_fact(page, "Ranks", pfl_human_count(job->nprocs).text);
    if (job->run_time != PFL_NULL_I64)
        pfl_page_fact(page, "Run time", pfl_human_time(job->run_time).text);
    struct pfl_io_rows layer = pfl_io_rows_of(section, TABLE_io_costs, job->module);
    if (!layer.count)
        return;
    struct io_costs_row row = io_costs_get(layer.batch, layer.first);
    pfl_page_fact(page,
                  job->overlapping          ? "I/O time, up to"
                  : is_partial(layer.batch) ? "I/O time, at least"
                                            : "I/O time",
                  pfl_human_time(job->io_time).text);
    pfl_page_fact(page, pfl_page_format(page, "Moved by %.*s%s", STR_ARGS(row.module), row.partial ? ", at least" : ""),
                  pfl_human_bytes(row.bytes_read + row.bytes_written).text);
}

static void put_layers(struct pfl_io_section *section)
{
    const struct pfl_batch *costs = section->tables->of[TABLE_io_costs];
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "layer", false, PFL_PLAIN);
    pfl_io_columns(&grid, (const char *[]){"files", "read", "written", "I/O time", "rate", "reading", "writing",
                                           "metadata", NULL});
    for (size_t i = 0; i < costs->rows; i++) {
        struct io_costs_row row = io_costs_get(costs, i);
        int64_t writing = row.write_time + MAX(row.wait_time, 0), time = row.read_time + writing + row.metadata_time;
        pfl_page_row(section->page, &grid, true, row.module);
        pfl_grid_adds(&grid,
                      pfl_buffer_set(&section->text, "%.*s%s", STR_ARGS(row.module), row.partial ? " (partial)" : ""));
        pfl_io_count_cell(&grid, row.files);
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_time_cell(&grid, row.time_by_slowest);
        pfl_io_rate_cell(&grid, row.bytes_read + row.bytes_written, row.time_by_slowest);
        pfl_io_share_cell(&grid, row.read_time, time);
        pfl_io_share_cell(&grid, writing, time);
        pfl_io_share_cell(&grid, row.metadata_time, time);
    }
    pfl_io_put_table(section, &grid, PFL_CARD("layers", "Layers"));
    if (costs->rows > 1)
        pfl_page_remark(section->page,
                        pfl_cstr("I/O time is the slowest rank's. Layers overlap, so do not add them up."));
}

static void put_cost_chart(struct pfl_io_section *section)
{
    static const char *const series[] = {"read", "write", "metadata", "wait"};
    const struct pfl_batch *costs = section->tables->of[TABLE_io_costs];
    if (!section->pictures || !costs->rows)
        return;
    bool waited = false;
    for (size_t i = 0; i < costs->rows; i++)
        waited |= io_costs_of(costs).wait_time[i] > 0;
    size_t count = COUNT_OF(series) - !waited;
    struct pfl_block *bars = pfl_page_bars(
        section->page, PFL_CARD("costs", "Cost per layer", "Layers call each other, so their times overlap."),
        (struct pfl_axis){"Time, summed over the ranks", "ns"});
    for (size_t i = 0; i < count; i++)
        pfl_bars_series(bars, pfl_cstr(series[i]));
    for (size_t i = 0; i < costs->rows; i++) {
        struct io_costs_row row = io_costs_get(costs, i);
        pfl_bars_add(bars, row.module,
                     (double[]){(double)row.read_time, (double)row.write_time, (double)row.metadata_time,
                                (double)MAX(row.wait_time, 0)},
                     count);
    }
}

// The costliest of the layers whose records are files, or else `lead`. Only `sized` ones count their requests by size.
static struct pfl_str costliest_layer(const struct pfl_io_section *section, struct pfl_str lead, bool sized)
{
    const struct pfl_batch *costs = section->tables->of[TABLE_io_costs];
    int64_t most = -1;
    for (size_t i = 0; i < costs->rows; i++) {
        struct io_costs_row row = io_costs_get(costs, i);
        bool fits = pfl_str_is(row.module, "POSIX") || pfl_str_is(row.module, "DFS") ||
                    (!sized && (pfl_str_is(row.module, "MPI-IO") || pfl_str_is(row.module, "STDIO")));
        if (fits && row.time_by_slowest > most) {
            most = row.time_by_slowest;
            lead = row.module;
        }
    }
    return lead;
}

pfl_error *pfl_io_put_log(struct pfl_io_section *section)
{
    struct io_overview_row job = io_overview_get(section->tables->of[TABLE_io_overview], 0);
    struct pfl_str of_files = costliest_layer(section, job.module, false),
                   of_sizes = costliest_layer(section, job.module, true);
    put_title(section, &job);
    put_verdict(section, &job);
    put_facts(section, &job);
    pfl_io_put_findings(section);
    put_layers(section);
    put_cost_chart(section);
    TRY(pfl_io_put_heatmap(section, of_files, job.nprocs, job.run_time));
    pfl_io_put_requests(section, of_sizes);
    pfl_io_put_rankings(section, of_files);
    return NULL;
}
