#include "subjects/io/page/heatmap.h"

#include <inttypes.h>

#include "subjects/io/sums/heatmap.h"

enum { MOST_ROWS = 8, MOST_COLUMNS = 100, FEWEST_COLUMNS = 20, LABEL_WIDTH = 14 };
enum { MOST_CHART_ROWS = 64, FEWEST_CHART_ROWS = 8 };

struct drawing {
    struct pfl_str module;
    int64_t ranks, ranks_per_row, rows, columns, end;
    double cells[MOST_ROWS][MOST_COLUMNS], most;
};

static int64_t bytes_of(struct io_heatmap_row row)
{
    return row.bytes_read + row.bytes_written;
}

static struct pfl_str choose_layer(const struct pfl_batch *cells, struct pfl_str wanted)
{
    struct pfl_str best = {0};
    double most = -1, sum = 0;
    for (size_t i = 0; i < cells->rows; i++) {
        struct io_heatmap_row row = io_heatmap_get(cells, i);
        if (pfl_str_order(row.module, wanted) == 0)
            return wanted;
        sum = (i && pfl_str_order(io_heatmap_get(cells, i - 1).module, row.module) == 0 ? sum : 0) +
              (double)bytes_of(row);
        best = sum > most ? row.module : best;
        most = MAX(most, sum);
    }
    return best;
}

// A row holds whole cells of the table, each of `group` ranks.
static int64_t ranks_per_row(int64_t ranks, int64_t group, int64_t most_rows)
{
    return ((ranks + group - 1) / group + most_rows - 1) / most_rows * group;
}

static void lay_out(struct drawing *drawing, const struct pfl_batch *cells, int64_t run_time, size_t width)
{
    int64_t group = 1;
    drawing->end = MAX(run_time, 1);
    for (size_t i = 0; i < cells->rows; i++) {
        struct io_heatmap_row row = io_heatmap_get(cells, i);
        if (pfl_str_order(row.module, drawing->module) != 0)
            continue;
        drawing->end = MAX(drawing->end, row.start + 1);
        group = MAX(group, row.ranks);
    }
    drawing->columns = MIN((int64_t)MAX(width, LABEL_WIDTH + FEWEST_COLUMNS + 2) - LABEL_WIDTH - 2, MOST_COLUMNS);
    drawing->ranks_per_row = ranks_per_row(drawing->ranks, group, MOST_ROWS);
    drawing->rows = (drawing->ranks + drawing->ranks_per_row - 1) / drawing->ranks_per_row;
}

static void paint(struct drawing *drawing, struct io_heatmap_row row)
{
    double scale = (double)drawing->columns / (double)drawing->end;
    double from = (double)row.start * scale,
           to = MIN((double)row.start + (double)row.duration, (double)drawing->end) * scale;
    double *cells = drawing->cells[MIN(row.rank / drawing->ranks_per_row, drawing->rows - 1)];
    for (int64_t column = (int64_t)from; column < drawing->columns && (double)column < to; column++) {
        cells[column] +=
            (double)bytes_of(row) * (MIN(to, (double)column + 1) - MAX(from, (double)column)) / (to - from);
        drawing->most = MAX(drawing->most, cells[column]);
    }
}

static void put_row(struct pfl_io_section *section, const struct drawing *drawing, int64_t row, struct pfl_buffer *out)
{
    static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
    int64_t first = row * drawing->ranks_per_row, last = MIN(first + drawing->ranks_per_row, drawing->ranks) - 1;
    pfl_buffer_set(&section->text, "%" PRId64, first);
    if (last > first)
        pfl_putf(&section->text, "-%" PRId64, last);
    pfl_putf(out, "%*s │", LABEL_WIDTH - 1, pfl_buffer_cstr(&section->text));
    for (int64_t column = 0; column < drawing->columns; column++) {
        double share = drawing->most > 0 ? drawing->cells[row][column] / drawing->most : 0;
        pfl_puts(out, !(share > 1e-12) ? " " : shades[share < 0.01 ? 0 : 1 + (int)(MIN(share, 0.99) * 4)]);
    }
    pfl_puts(out, "│\n");
}

// Neighbouring ranks share a row. The table's cells are in the order of ranks.
static void put_chart(struct pfl_io_section *section, struct pfl_io_rows rows, const char *direction, bool reads,
                      bool writes)
{
    struct io_overview_row job = io_overview_get(section->tables->of[TABLE_io_overview], 0);
    int64_t group = 1, end = MAX(job.run_time, 0), width = io_heatmap_get(rows.batch, rows.first).duration;
    for (size_t i = 0; i < rows.count; i++) {
        struct io_heatmap_row row = io_heatmap_get(rows.batch, rows.first + i);
        group = MAX(group, row.ranks);
        end = MAX(end, row.start + width);
    }
    int64_t most_rows = (int64_t)MAX(MOST_CHART_ROWS / section->parts, FEWEST_CHART_ROWS);
    int64_t step = ranks_per_row(job.nprocs, group, most_rows);
    struct pfl_block *chart = pfl_page_heatmap(
        section->page,
        PFL_CARD("heatmap", "Heatmap",
                 pfl_page_format(section->page, "%.*s bytes by rank, in bins of %s.", STR_ARGS(rows.module),
                                 pfl_human_time(width).text),
                 {pfl_io_layer_choice(rows.module), {"Bytes", pfl_cstr(direction)}}),
        (struct pfl_axis){"Time from the job's start", "ns", .high = (double)end, .step = (double)width},
        (struct pfl_axis){"Rank", .high = (double)job.nprocs, .step = (double)step}, "bytes");
    for (size_t i = 0; i < rows.count;) {
        double bytes[IO_MOST_HEATMAP_BINS] = {0};
        struct io_heatmap_row row = io_heatmap_get(rows.batch, rows.first + i);
        int64_t rank = row.rank / step * step, starts[IO_MOST_HEATMAP_BINS] = {0};
        for (; i < rows.count && (row = io_heatmap_get(rows.batch, rows.first + i)).rank < rank + step; i++) {
            // A layer's bins follow each other, so no two of them fall on one place.
            size_t bin = (size_t)(row.start / width % IO_MOST_HEATMAP_BINS);
            starts[bin] = row.start;
            bytes[bin] += (double)(reads ? row.bytes_read : 0) + (double)(writes ? row.bytes_written : 0);
        }
        for (size_t bin = 0; bin < IO_MOST_HEATMAP_BINS; bin++)
            pfl_heatmap_add(chart, (double)starts[bin], (double)rank, bytes[bin]);
    }
    if (step > 1)
        pfl_io_extra_remark(section,
                            pfl_buffer_set(&section->text, "Each row sums %s ranks.", pfl_human_count(step).text));
}

static void put_charts(struct pfl_io_section *section, struct pfl_io_rows rows)
{
    bool read = false, written = false;
    for (size_t i = rows.first; i < rows.first + rows.count; i++) {
        read |= io_heatmap_of(rows.batch).bytes_read[i] > 0;
        written |= io_heatmap_of(rows.batch).bytes_written[i] > 0;
    }
    if (read && written)
        put_chart(section, rows, "Read and written", true, true);
    if (read)
        put_chart(section, rows, "Read", true, false);
    if (written)
        put_chart(section, rows, "Written", false, true);
}

pfl_error *pfl_io_put_heatmap(struct pfl_io_section *section, struct pfl_str module, int64_t ranks, int64_t run_time)
{
    const struct pfl_batch *cells = section->tables->of[TABLE_io_heatmap];
    if (!cells->rows)
        return NULL;
    struct drawing drawing = {choose_layer(cells, module), ranks};
    if (section->pictures) {
        pfl_io_for_each_layer(section, TABLE_io_heatmap, drawing.module, put_charts);
        return NULL;
    }
    lay_out(&drawing, cells, run_time, section->page->width);
    for (size_t i = 0; i < cells->rows; i++)
        if (pfl_str_order(io_heatmap_get(cells, i).module, drawing.module) == 0)
            paint(&drawing, io_heatmap_get(cells, i));

    SCOPED_BUFFER(lines);
    pfl_page_gap(section->page);
    pfl_buffer_set(&section->text, "%.*s bytes by rank and time; █ is up to %s, · under 1%% of that",
                   STR_ARGS(drawing.module), pfl_human_bytes(llrint(MIN(drawing.most, 0x1p62))).text);
    pfl_page_item(section->page, PFL_STRONG, pfl_cstr("heatmap"), LABEL_WIDTH, pfl_buffer_str(&section->text))->forms =
        PFL_TEXT_ONLY;
    for (int64_t row = 0; row < drawing.rows; row++)
        put_row(section, &drawing, row, &lines);
    pfl_putf(&lines, "%*s0%*s\n", LABEL_WIDTH, "", (int)drawing.columns + 1, pfl_human_time(drawing.end).text);
    pfl_page_drawing(section->page, pfl_buffer_str(&lines));
    return pfl_buffer_check(&lines);
}
