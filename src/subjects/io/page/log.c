// The page of one I/O log.
#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "subjects/io/page/io_page.h"
#include "subjects/io/tables.h"
#include "table/schemas/darshan_columns.h"

enum { MOST_FILES = 5, MOST_FILE_SYSTEMS = 4, MOST_RANKS = 3, MOST_OSTS = 3, MOST_COMMON_SIZES = 4 };
enum { LABEL_WIDTH = 14, FILE_FIGURES_WIDTH = 48 };

static void put_title(struct pfl_io_page *page, const struct io_overview_row *job)
{
    struct sources_row source = sources_get(&page->tables->of[TABLE_sources], 0);
    pfl_buffer_set(&page->text, "job %" PRId64 ", uid %" PRId64 ", %s rank%s", job->jobid, job->uid,
                   pfl_human_count(job->nprocs).text, pfl_plural(job->nprocs));
    char date[32];
    struct tm parts;
    if (source.origin_unix_ns != PFL_NULL_I64 && gmtime_r(&(time_t){source.origin_unix_ns / 1000000000}, &parts) &&
        strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &parts))
        pfl_putf(&page->text, ", %s", date);
    pfl_page_title(page->output, source.path, pfl_buffer_str(&page->text));
    if (!job->program.size)
        return;
    const char *blank = memchr(job->command.at, ' ', job->command.size);
    struct pfl_str command = job->command;
    size_t folder = (blank ? (size_t)(blank - command.at) : command.size) - job->program.size;
    for (command = (struct pfl_str){command.at + folder, command.size - folder}; command.at[command.size - 1] == ' ';)
        command.size--;
    page->text.size = 0;
    pfl_put_printable(&page->text, command);
    size_t whole = page->text.size;
    page->text.size = pfl_text_head(pfl_buffer_str(&page->text), MAX(page->output->width, 2) - 1).size;
    pfl_puts(&page->text, page->text.size < whole ? "…" : "");
    pfl_page_remark(page->output, pfl_buffer_str(&page->text));
}

static bool is_partial(const struct pfl_batch *costs)
{
    for (size_t i = 0; i < costs->rows; i++)
        if (io_costs_of(costs).partial[i])
            return true;
    return false;
}

static void put_verdict(struct pfl_io_page *page, const struct io_overview_row *job)
{
    bool partial = is_partial(&page->tables->of[TABLE_io_costs]), timed = job->run_time != PFL_NULL_I64;
    const char *verdict = !job->module.at                  ? "No I/O was counted"
                          : !timed                         ? "The run time is unknown"
                          : partial && job->io_share < 0.1 ? "Records are missing"
                                                           : pfl_io_verdict(job->io_share);
    if (job->module.at)
        pfl_buffer_set(&page->text, "%s spent %s%s in %.*s", job->nprocs > 1 ? "the slowest rank" : "the process",
                       partial ? "at least " : "", pfl_human_time(job->io_time).text, STR_ARGS(job->module));
    else
        pfl_buffer_set(&page->text, "no layer has a record");
    if (timed && job->module.at)
        pfl_putf(&page->text, ", %s of the run time of %s", pfl_human_percent(job->io_time, job->run_time).text,
                 pfl_human_time(job->run_time).text);
    pfl_putc(&page->text, '.');
    SCOPED_BUFFER(label);
    pfl_buffer_set(&label, "%s", verdict);
    pfl_page_verdict(page->output, pfl_buffer_str(&label), pfl_buffer_str(&page->text));
}

static pfl_error *put_layers(struct pfl_io_page *page)
{
    const struct pfl_batch *costs = &page->tables->of[TABLE_io_costs];
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "layer", false, PFL_PLAIN);
    pfl_grid_figures(&grid, (const char *[]){"files", "read", "written", "I/O time", "rate", "reading", "writing",
                                             "metadata", NULL});
    for (size_t i = 0; i < costs->rows; i++) {
        struct io_costs_row row = io_costs_get(costs, i);
        int64_t writing = row.write_time + MAX(row.wait_time, 0), time = row.read_time + writing + row.metadata_time;
        pfl_grid_adds(&grid,
                      pfl_buffer_set(&page->text, "%.*s%s", STR_ARGS(row.module), row.partial ? " (partial)" : ""));
        pfl_grid_count(&grid, row.files);
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_time(&grid, row.time_by_slowest);
        pfl_grid_rate(&grid, row.bytes_read + row.bytes_written, row.time_by_slowest);
        pfl_grid_share(&grid, row.read_time, time);
        pfl_grid_share(&grid, writing, time);
        pfl_grid_share(&grid, row.metadata_time, time);
    }
    TRY(pfl_io_put_grid(page, &grid));
    if (costs->rows > 1)
        pfl_page_remark(page->output,
                        pfl_cstr("I/O time is the slowest rank's. Layers overlap, so do not add them up."));
    return NULL;
}

static void put_item(struct pfl_io_page *page, struct pfl_str label)
{
    if (page->text.size)
        pfl_page_item(page->output, PFL_STRONG, label, LABEL_WIDTH, pfl_buffer_str(&page->text));
    page->text.size = 0;
}

static void put_operations(struct pfl_io_page *page)
{
    const struct pfl_batch *operations = &page->tables->of[TABLE_io_operations];
    page->text.size = 0;
    if (operations->rows)
        pfl_page_gap(page->output);
    for (size_t i = 0; i < operations->rows; i++) {
        struct io_operations_row row = io_operations_get(operations, i);
        bool hisses =
            pfl_str_ends(row.operation, "sh") || pfl_str_ends(row.operation, "ch") || pfl_str_ends(row.operation, "x");
        if (row.count > 0)
            pfl_putf(&page->text, "%s%s %.*s%s", page->text.size ? ", " : "", pfl_human_count(row.count).text,
                     STR_ARGS(row.operation), hisses && row.count > 1 ? "es" : pfl_plural(row.count));
        if (i + 1 == operations->rows || pfl_str_order(io_operations_get(operations, i + 1).module, row.module))
            put_item(page, row.module);
    }
}

static void put_patterns(struct pfl_io_page *page, struct pfl_str module)
{
    const struct pfl_batch *patterns = &page->tables->of[TABLE_io_patterns],
                           *sizes = &page->tables->of[TABLE_io_common_sizes];
    for (size_t i = 0; i < patterns->rows; i++) {
        struct io_patterns_row row = io_patterns_get(patterns, i);
        if (row.count > 0 && !pfl_str_is(row.operation, "all"))
            pfl_putf(&page->text, "%s%.*ss %s (%s consecutive)", page->text.size ? ", " : "POSIX ",
                     STR_ARGS(row.operation), pfl_human_percent(row.sequential, row.count).text,
                     pfl_human_percent(row.consecutive, row.count).text);
    }
    put_item(page, pfl_cstr("sequential"));
    for (size_t i = 0, shown = 0; i < sizes->rows && shown < MOST_COMMON_SIZES; i++) {
        struct io_common_sizes_row row = io_common_sizes_get(sizes, i);
        if (pfl_str_order(row.module, module) != 0)
            continue;
        pfl_putf(&page->text, "%.*s%s %s B × %s", shown ? 0 : (int)module.size, module.at, shown ? "," : "",
                 pfl_human_count(row.size).text, pfl_human_count(row.count).text);
        shown++;
    }
    put_item(page, pfl_cstr("common sizes"));
}

static pfl_error *put_sizes(struct pfl_io_page *page, struct pfl_str module)
{
    const struct pfl_batch *sizes = &page->tables->of[TABLE_io_sizes];
    int64_t requests = 0;
    for (size_t i = 0; i < sizes->rows; i++) {
        struct io_sizes_row row = io_sizes_get(sizes, i);
        requests += pfl_str_order(row.module, module) == 0 ? MAX(row.reads, 0) + MAX(row.writes, 0) : 0;
    }
    SCOPED_GRID(grid);
    pfl_begin_sizes(page, &grid, module);
    for (size_t i = 0; i < sizes->rows; i++) {
        struct io_sizes_row row = io_sizes_get(sizes, i);
        if (pfl_str_order(row.module, module) == 0)
            pfl_grid_size_bin(&grid, row.bin, row.reads, row.writes, requests);
    }
    return pfl_io_put_grid(page, &grid);
}

static pfl_error *put_files(struct pfl_io_page *page, struct pfl_str module)
{
    const struct pfl_batch *files = &page->tables->of[TABLE_io_files];
    SCOPED_GRID(grid);
    pfl_grid_figures(&grid, (const char *[]){"I/O time", "read", "written", "ranks", NULL});
    pfl_grid_column(&grid, pfl_buffer_set(&page->text, "costliest in %.*s", STR_ARGS(module)), false, PFL_PLAIN);
    for (size_t i = 0, left = pfl_io_list_length(page, MOST_FILES); i < files->rows && left; i++) {
        struct io_files_row row = io_files_get(files, i);
        if (pfl_str_order(row.module, module) != 0)
            continue;
        left--;
        pfl_grid_share(&grid, pfl_seconds_to_ns(row.share), pfl_seconds_to_ns(1));
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_count(&grid, row.ranks);
        pfl_grid_path(&grid, page->output, FILE_FIGURES_WIDTH,
                      row.name.size ? row.name : pfl_cstr(pfl_buffer_set(&page->text, "%" PRIu64, row.id)));
    }
    return pfl_io_put_grid(page, &grid);
}

static pfl_error *put_file_systems(struct pfl_io_page *page, struct pfl_str module)
{
    const struct pfl_batch *systems = &page->tables->of[TABLE_io_file_systems];
    int64_t whole = 0;
    for (size_t i = 0; i < systems->rows; i++) {
        struct io_file_systems_row row = io_file_systems_get(systems, i);
        whole += pfl_str_order(row.module, module) == 0 ? row.read_time + row.write_time + row.metadata_time : 0;
    }
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_figures(&grid, (const char *[]){"    time", "read", "written", "files", NULL});
    pfl_grid_column(&grid, pfl_buffer_set(&page->text, "file system in %.*s", STR_ARGS(module)), false, PFL_PLAIN);
    pfl_grid_column(&grid, "type", false, PFL_FAINT);
    for (size_t i = 0, left = pfl_io_list_length(page, MOST_FILE_SYSTEMS); i < systems->rows && left; i++) {
        struct io_file_systems_row row = io_file_systems_get(systems, i);
        if (pfl_str_order(row.module, module) != 0)
            continue;
        left--;
        pfl_grid_share(&grid, row.read_time + row.write_time + row.metadata_time, whole);
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_count(&grid, row.files);
        pfl_grid_add(&grid, row.mount.at ? row.mount : pfl_cstr("unknown"));
        pfl_grid_add(&grid, row.fs_type);
    }
    return pfl_io_put_grid(page, &grid);
}

// Lists the first few of `count` rows, and the one in the middle to compare them with.
static bool is_listed(const struct pfl_io_page *page, size_t usual, size_t place, size_t count)
{
    return count > 1 && (place < pfl_io_list_length(page, usual) || place == count / 2);
}

static const char *median_mark(size_t place, size_t count)
{
    return place == count / 2 && count > MOST_RANKS ? " (the median)" : "";
}

// Ranks are known one by one only for the files that not all of them opened, so those have to matter.
static pfl_error *put_ranks(struct pfl_io_page *page, struct pfl_str module)
{
    const struct pfl_batch *ranks = &page->tables->of[TABLE_io_ranks];
    size_t first = 0, count = 0;
    int64_t own = 0, shared = 0;
    for (size_t i = 0; i < ranks->rows; i++) {
        struct io_ranks_row row = io_ranks_get(ranks, i);
        if (pfl_str_order(row.module, module) != 0)
            continue;
        first = count ? first : i;
        count += row.rank >= 0;
        *(row.rank >= 0 ? &own : &shared) += row.read_time + row.write_time + row.metadata_time;
    }
    SCOPED_GRID(grid);
    pfl_grid_figures(&grid, (const char *[]){"    time", "read", "written", "files", NULL});
    pfl_grid_column(&grid,
                    pfl_buffer_set(&page->text, "slowest of %s ranks in %.*s%s", pfl_human_count((int64_t)count).text,
                                   STR_ARGS(module), shared ? ", less shared files" : ""),
                    false, PFL_PLAIN);
    for (size_t i = 0; i < count && own > shared / 10; i++) {
        if (!is_listed(page, MOST_RANKS, i, count))
            continue;
        struct io_ranks_row row = io_ranks_get(ranks, first + i);
        pfl_grid_time(&grid, row.read_time + row.write_time + row.metadata_time);
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_count(&grid, row.files);
        pfl_grid_adds(&grid, pfl_buffer_set(&page->text, "rank %" PRId64 "%s", row.rank, median_mark(i, count)));
    }
    return pfl_io_put_grid(page, &grid);
}

static pfl_error *put_osts(struct pfl_io_page *page)
{
    const struct pfl_batch *osts = &page->tables->of[TABLE_io_osts];
    SCOPED_GRID(grid);
    pfl_grid_figures(&grid, (const char *[]){"    time", "read", "written", "files", NULL});
    pfl_grid_column(&grid,
                    pfl_buffer_set(&page->text, "costliest of %s OSTs, all ranks summed",
                                   pfl_human_count((int64_t)osts->rows).text),
                    false, PFL_PLAIN);
    for (size_t i = 0; i < osts->rows; i++) {
        if (!is_listed(page, MOST_OSTS, i, osts->rows))
            continue;
        struct io_osts_row row = io_osts_get(osts, i);
        pfl_grid_time(&grid, row.time);
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_count(&grid, row.files);
        pfl_grid_adds(&grid, pfl_buffer_set(&page->text, "OST %" PRId64 "%s", row.ost, median_mark(i, osts->rows)));
    }
    return pfl_io_put_grid(page, &grid);
}

// The costliest of the layers whose records are files, or else `lead`. Only `sized` ones count their requests by size.
static struct pfl_str costliest_layer(const struct pfl_io_page *page, struct pfl_str lead, bool sized)
{
    const struct pfl_batch *costs = &page->tables->of[TABLE_io_costs];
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

pfl_error *pfl_put_log_page(struct pfl_io_page *page)
{
    struct io_overview_row job = io_overview_get(&page->tables->of[TABLE_io_overview], 0);
    struct pfl_str of_files = costliest_layer(page, job.module, false),
                   of_sizes = costliest_layer(page, job.module, true);
    put_title(page, &job);
    put_verdict(page, &job);
    pfl_put_io_findings(page);
    TRY(put_layers(page));
    TRY(pfl_put_heatmap(page, of_files, job.nprocs, job.run_time));
    put_operations(page);
    put_patterns(page, of_sizes);
    TRY(put_sizes(page, of_sizes));
    TRY(put_files(page, of_files));
    TRY(put_file_systems(page, of_files));
    TRY(put_ranks(page, of_files));
    return put_osts(page);
}
