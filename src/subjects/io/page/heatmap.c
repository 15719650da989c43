// Draws bytes by time and rank in shades of one character each.
#include <inttypes.h>

#include "subjects/io/page/io_page.h"
#include "subjects/io/tables.h"

enum { MOST_ROWS = 8, MOST_COLUMNS = 100, FEWEST_COLUMNS = 20, LABEL_WIDTH = 14 };

struct picture {
    struct pfl_str module;
    int64_t ranks, ranks_per_row, rows, columns, end;
    double cells[MOST_ROWS][MOST_COLUMNS], most;
};

static int64_t bytes_of(struct io_heatmap_row row)
{
    return row.bytes_read + row.bytes_written;
}

static struct pfl_str choose_layer(const struct pfl_batch *heat, struct pfl_str wanted)
{
    struct pfl_str best = {0};
    double most = -1, sum = 0;
    for (size_t i = 0; i < heat->rows; i++) {
        struct io_heatmap_row row = io_heatmap_get(heat, i);
        if (pfl_str_order(row.module, wanted) == 0)
            return wanted;
        sum =
            (i && pfl_str_order(io_heatmap_get(heat, i - 1).module, row.module) == 0 ? sum : 0) + (double)bytes_of(row);
        best = sum > most ? row.module : best;
        most = MAX(most, sum);
    }
    return best;
}

// A row holds whole cells of the table.
static void frame(struct picture *picture, const struct pfl_batch *heat, int64_t run_time, size_t width)
{
    int64_t group = 1;
    picture->end = MAX(run_time, 1);
    for (size_t i = 0; i < heat->rows; i++) {
        struct io_heatmap_row row = io_heatmap_get(heat, i);
        if (pfl_str_order(row.module, picture->module) != 0)
            continue;
        picture->end = MAX(picture->end, row.start + 1);
        group = MAX(group, row.ranks);
    }
    picture->columns = MIN((int64_t)MAX(width, LABEL_WIDTH + FEWEST_COLUMNS + 2) - LABEL_WIDTH - 2, MOST_COLUMNS);
    picture->ranks_per_row = ((picture->ranks + group - 1) / group + MOST_ROWS - 1) / MOST_ROWS * group;
    picture->rows = (picture->ranks + picture->ranks_per_row - 1) / picture->ranks_per_row;
}

static void paint(struct picture *picture, struct io_heatmap_row row)
{
    double scale = (double)picture->columns / (double)picture->end;
    double from = (double)row.start * scale,
           to = MIN((double)row.start + (double)row.duration, (double)picture->end) * scale;
    double *cells = picture->cells[MIN(row.rank / picture->ranks_per_row, picture->rows - 1)];
    for (int64_t column = (int64_t)from; column < picture->columns && (double)column < to; column++) {
        cells[column] +=
            (double)bytes_of(row) * (MIN(to, (double)column + 1) - MAX(from, (double)column)) / (to - from);
        picture->most = MAX(picture->most, cells[column]);
    }
}

static void put_row(struct pfl_io_page *page, const struct picture *picture, int64_t row, struct pfl_buffer *out)
{
    static const char *const shades[] = {"·", "░", "▒", "▓", "█"};
    int64_t first = row * picture->ranks_per_row, last = MIN(first + picture->ranks_per_row, picture->ranks) - 1;
    pfl_buffer_set(&page->text, "%" PRId64, first);
    if (last > first)
        pfl_putf(&page->text, "-%" PRId64, last);
    pfl_putf(out, "%*s │", LABEL_WIDTH - 1, pfl_buffer_cstr(&page->text));
    for (int64_t column = 0; column < picture->columns; column++) {
        double share = picture->most > 0 ? picture->cells[row][column] / picture->most : 0;
        pfl_puts(out, !(share > 1e-12) ? " " : shades[share < 0.01 ? 0 : 1 + (int)(MIN(share, 0.99) * 4)]);
    }
    pfl_puts(out, "│\n");
}

pfl_error *pfl_put_heatmap(struct pfl_io_page *page, struct pfl_str module, int64_t ranks, int64_t run_time)
{
    const struct pfl_batch *heat = &page->tables->of[TABLE_io_heatmap];
    if (!heat->rows)
        return NULL;
    struct picture picture = {choose_layer(heat, module), ranks};
    frame(&picture, heat, run_time, page->output->width);
    for (size_t i = 0; i < heat->rows; i++)
        if (pfl_str_order(io_heatmap_get(heat, i).module, picture.module) == 0)
            paint(&picture, io_heatmap_get(heat, i));

    SCOPED_BUFFER(lines);
    pfl_page_gap(page->output);
    pfl_buffer_set(&page->text, "%.*s bytes by rank and time; █ is up to %s, · under 1%% of that",
                   STR_ARGS(picture.module), pfl_human_bytes(llrint(MIN(picture.most, 0x1p62))).text);
    pfl_page_item(page->output, PFL_STRONG, pfl_cstr("heatmap"), LABEL_WIDTH, pfl_buffer_str(&page->text))->forms =
        PFL_TEXT_ONLY;
    for (int64_t row = 0; row < picture.rows; row++)
        put_row(page, &picture, row, &lines);
    pfl_putf(&lines, "%*s0%*s\n", LABEL_WIDTH, "", (int)picture.columns + 1, pfl_human_time(picture.end).text);
    pfl_page_drawing(page->output, pfl_buffer_str(&lines));
    return pfl_buffer_check(&lines);
}
