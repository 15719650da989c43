#include "subjects/io/page/combined.h"

#include "subjects/io/page/findings.h"
#include "subjects/io/sums/kinds.h"

enum { MOST_ROWS = 5, MOST_STAKES = 3, LOG_FIGURES_WIDTH = 66, STAKE_FIGURES_WIDTH = 56, FILE_FIGURES_WIDTH = 48 };
/** For each kind of owner. */
enum { MOST_EXTRA_STAKES = 100 };

static const char *const owners[] = {"job", "user", "program"};
static const char *const owner_titles[] = {"Jobs", "Users", "Programs"};

/** The rows of one value of `by`, which lie together. */
struct range {
    const struct pfl_batch *batch;
    size_t first, count;
};

static struct range range_of(const struct pfl_io_section *section, const char *by)
{
    struct range range = {section->tables->of[TABLE_io_combined]};
    for (size_t i = 0; i < range.batch->rows; i++)
        if (pfl_str_is(io_combined_get(range.batch, i).by, by) && !range.count++)
            range.first = i;
    return range;
}

static struct io_combined_row row_of(struct range range, size_t index)
{
    return io_combined_get(range.batch, range.first + index);
}

static void put_opening(struct pfl_io_section *section, struct io_combined_row all)
{
    section->text.size = 0;
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        int64_t count = (int64_t)range_of(section, owners[i]).count;
        pfl_putf(&section->text, "%s%s %s%s", i ? ", " : "", pfl_human_count(count).text, owners[i], pfl_plural(count));
    }
    SCOPED_BUFFER(label);
    pfl_page_title(section->page, pfl_cstr(pfl_buffer_set(&label, "%s Darshan logs", pfl_human_count(all.logs).text)),
                   pfl_buffer_str(&section->text));
    pfl_buffer_set(&label, "%s", pfl_io_verdict(all.run_time > 0 ? (double)all.io_time / (double)all.run_time : 0));
    pfl_buffer_set(&section->text,
                   "summed over the logs, the slowest ranks spent %s in I/O, %s of the run times of %s.",
                   pfl_human_time(all.io_time).text, pfl_human_percent(all.io_time, all.run_time).text,
                   pfl_human_time(all.run_time).text);
    pfl_page_verdict(section->page, pfl_buffer_str(&label), pfl_buffer_str(&section->text));
}

static void put_facts(struct pfl_io_section *section, struct io_combined_row all)
{
    pfl_page_fact(section->page, "Darshan logs", pfl_human_count(all.logs).text);
    pfl_page_fact(section->page, "Run time", pfl_human_time(all.run_time).text);
    pfl_page_fact(section->page, "I/O time", pfl_human_time(all.io_time).text);
    pfl_page_fact(section->page, "At stake", all.at_stake > 0 ? pfl_human_time(all.at_stake).text : "");
    pfl_page_fact(section->page, "Warnings", pfl_human_count(all.warnings).text);
}

static void put_layers(struct pfl_io_section *section, struct range layers)
{
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "layer", false, PFL_PLAIN);
    pfl_io_columns(&grid,
                   (const char *[]){"logs", "read", "written", "I/O time", "reading", "writing", "metadata", NULL});
    for (size_t i = 0; i < layers.count; i++) {
        struct io_combined_row row = row_of(layers, i);
        int64_t time = row.read_time + row.write_time + row.metadata_time;
        pfl_grid_add(&grid, row.name);
        pfl_io_count_cell(&grid, row.logs);
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_time_cell(&grid, row.io_time);
        pfl_io_share_cell(&grid, row.read_time, time);
        pfl_io_share_cell(&grid, row.write_time, time);
        pfl_io_share_cell(&grid, row.metadata_time, time);
    }
    pfl_io_put_table(section, &grid, PFL_CARD("layers", "Layers"));
    if (layers.count > 1)
        pfl_page_remark(section->page, pfl_cstr("Layers overlap, so do not add them up."));
}

static void add_warnings(struct pfl_io_section *section, struct pfl_grid *grid, struct io_combined_row row)
{
    pfl_buffer_set(&section->text, "%s (%.*s)", pfl_human_count(row.warnings).text, STR_ARGS(row.rule));
    pfl_grid_number(grid, row.warnings ? pfl_buffer_cstr(&section->text) : "-", (double)row.warnings);
}

static void put_ranking(struct pfl_io_section *section, const char *by, const char *title)
{
    struct range range = range_of(section, by);
    bool of_logs = strcmp(by, "log") == 0;
    int64_t count = of_logs ? row_of(range_of(section, "all"), 0).logs : (int64_t)range.count;
    SCOPED_GRID(grid);
    grid.table = "io_combined";
    grid.most_rows = of_logs ? range.count : 0; // The analysis has cut the logs already.
    pfl_io_columns(&grid, (const char *[]){"I/O time", "of run", "moved", of_logs ? NULL : "logs", NULL});
    pfl_grid_column(&grid, "warnings", false, PFL_PLAIN);
    pfl_grid_column(&grid, pfl_buffer_set(&section->text, "%s, of %s", by, pfl_human_count(count).text), false,
                    PFL_PLAIN);
    pfl_grid_extra_column(&grid, "at stake", true);
    pfl_grid_extra_column(&grid, "reads", true);
    pfl_grid_extra_column(&grid, "writes", true);
    for (size_t i = 0; i < range.count; i++) {
        struct io_combined_row row = row_of(range, i);
        if (!pfl_page_row(section->page, &grid, range.count > 1 && i < pfl_io_list_length(section, MOST_ROWS),
                          row.name))
            break;
        pfl_io_time_cell(&grid, row.io_time);
        pfl_io_share_cell(&grid, row.io_time, row.run_time);
        pfl_io_bytes_cell(&grid, row.bytes_read + row.bytes_written);
        if (!of_logs)
            pfl_io_count_cell(&grid, row.logs);
        add_warnings(section, &grid, row);
        pfl_io_path_cell(&grid, section->page, LOG_FIGURES_WIDTH - (of_logs ? 10 : 0), row.name);
        pfl_io_time_cell(&grid, row.at_stake);
        pfl_io_count_cell(&grid, row.reads);
        pfl_io_count_cell(&grid, row.writes);
    }
    pfl_io_put_table(section, &grid, PFL_CARD(by, title));
    pfl_io_remark_dropped(section->page, count - (int64_t)range.count, "io_overview");
}

struct stake {
    int64_t time;
    size_t row;
};

static int largest_first(const void *left, const void *right)
{
    const struct stake *a = left, *b = right;
    int order = ORDER(b->time, a->time);
    return order ? order : ORDER(a->row, b->row);
}

// Adds the rows that text shows, or else the next ones, as extras.
static pfl_error *add_stakes(struct pfl_io_section *section, struct pfl_grid *grid, const char *by, bool extra,
                             size_t *dropped)
{
    struct range range = range_of(section, by);
    SCOPED_VEC VEC(struct stake) stakes = {0};
    for (size_t i = 0; range.count > 1 && i < range.count; i++)
        if (row_of(range, i).at_stake > 0)
            TRY(VEC_PUSH(&stakes, (struct stake){row_of(range, i).at_stake, i}));
    VEC_SORT(&stakes, largest_first);
    size_t shown = MIN(stakes.count, pfl_io_list_length(section, MOST_STAKES));
    size_t end = extra ? MIN(stakes.count, shown + MOST_EXTRA_STAKES) : shown;
    *dropped += extra ? stakes.count - end : 0;
    for (size_t i = extra ? shown : 0; i < end; i++) {
        struct io_combined_row row = row_of(range, stakes.at[i].row);
        pfl_page_row(section->page, grid, !extra, row.name);
        pfl_page_keep(section->page, row.name);
        pfl_io_time_cell(grid, row.at_stake);
        pfl_io_share_cell(grid, row.at_stake, row.io_time);
        add_warnings(section, grid, row);
        pfl_grid_add(grid, row.by);
        pfl_io_path_cell(grid, section->page, STAKE_FIGURES_WIDTH, row.name);
    }
    return NULL;
}

static pfl_error *put_stakes(struct pfl_io_section *section)
{
    SCOPED_GRID(grid);
    pfl_io_columns(&grid, (const char *[]){"at stake", "of I/O", NULL});
    pfl_grid_column(&grid, "warnings", false, PFL_PLAIN);
    pfl_grid_column(&grid, "by", false, PFL_FAINT);
    pfl_grid_column(&grid, "most to gain", false, PFL_PLAIN);
    size_t dropped = 0;
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        TRY(add_stakes(section, &grid, owners[i], false, &dropped));
    for (size_t i = 0; section->pictures && i < COUNT_OF(owners); i++)
        TRY(add_stakes(section, &grid, owners[i], true, &dropped));
    grid.most_rows = grid.rows.count;
    pfl_io_put_table(section, &grid,
                     PFL_CARD("stakes", "Most to gain",
                              "The I/O time that warnings account for. Each log counts only its costliest rule."));
    pfl_io_remark_dropped(section->page, (int64_t)dropped, "io_combined");
    return NULL;
}

static void put_places(struct pfl_io_section *section, const char *by, const char *heading,
                       struct io_combined_row layer, const struct pfl_card *card)
{
    struct range range = range_of(section, by);
    SCOPED_GRID(grid);
    grid.most_rows = range.count;
    pfl_io_columns(&grid, (const char *[]){"I/O time", "read", "written", "logs", NULL});
    pfl_grid_column(&grid, pfl_buffer_set(&section->text, "%s in %.*s", heading, STR_ARGS(layer.name)), false,
                    PFL_PLAIN);
    pfl_io_traffic_columns(&grid);
    for (size_t i = 0, listed = 0; i < range.count; i++) {
        struct io_combined_row row = row_of(range, i);
        if (pfl_str_order(row.module, layer.name) != 0)
            continue;
        if (!pfl_page_row(section->page, &grid, listed++ < pfl_io_list_length(section, MOST_ROWS), row.name))
            break;
        pfl_io_share_cell(&grid, row.io_time, layer.io_time);
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_count_cell(&grid, row.logs);
        pfl_io_path_cell(&grid, section->page, FILE_FIGURES_WIDTH, row.name.at ? row.name : pfl_cstr("unknown"));
        IO_ADD_TRAFFIC(&grid, row);
    }
    if (pfl_io_put_table(section, &grid, card) && strcmp(by, "file") == 0 && range.count >= IO_MOST_COMBINED_ROWS)
        pfl_io_extra_remark(section, pfl_buffer_set(&section->text,
                                                    "Only the %s costliest files of all layers are listed, and those "
                                                    "that findings name. “perfloom table io_files” has all.",
                                                    pfl_human_count(IO_MOST_COMBINED_ROWS).text));
}

// Text has the costliest layer only.
static void put_places_by_layer(struct pfl_io_section *section, const char *by, const char *heading, const char *title)
{
    struct range layers = range_of(section, "layer");
    for (size_t i = 0; i < layers.count && (!i || section->pictures); i++) {
        struct io_combined_row layer = row_of(layers, i);
        put_places(section, by, heading, layer,
                   PFL_CARD(by, title, NULL, {pfl_io_layer_choice(layer.name)}, .extra = i > 0));
    }
}

static void put_sizes(struct pfl_io_section *section, struct pfl_str module, bool extra)
{
    struct range sizes = range_of(section, "size");
    struct pfl_io_size_bin bins[IO_SIZE_BINS];
    size_t count = 0;
    for (size_t i = 0; i < sizes.count && count < COUNT_OF(bins); i++) {
        struct io_combined_row row = row_of(sizes, i);
        if (pfl_str_order(row.module, module) == 0)
            bins[count++] = (struct pfl_io_size_bin){row.name, row.reads, row.writes};
    }
    pfl_io_put_sizes(section, module, extra, bins, count);
}

pfl_error *pfl_io_put_combined(struct pfl_io_section *section)
{
    struct io_combined_row all = row_of(range_of(section, "all"), 0);
    put_opening(section, all);
    put_facts(section, all);
    pfl_io_put_findings(section);
    struct range layers = range_of(section, "layer");
    put_layers(section, layers);
    TRY(put_stakes(section));
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        put_ranking(section, owners[i], owner_titles[i]);
    put_ranking(section, "log", "Logs");
    put_sizes(section, pfl_cstr("POSIX"), false);
    for (size_t i = 0; section->pictures && i < layers.count; i++)
        if (!pfl_str_is(row_of(layers, i).name, "POSIX"))
            put_sizes(section, row_of(layers, i).name, true);
    put_places_by_layer(section, "file", "costliest", "Costliest files");
    put_places_by_layer(section, "file_system", "file system", "File systems");
    pfl_page_gap(section->page);
    pfl_page_remark(section->page, pfl_cstr("Name one log for its own report, or narrow these with --job or --uid."));
    return NULL;
}
