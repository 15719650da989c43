// The part of a report that joins I/O logs with profiles and traces.
#include "base/number.h"
#include "base/text.h"
#include "subjects/io/page/io_page.h"
#include "subjects/io/tables.h"

enum { MOST_FILES = 8, MOST_STEPS = 3, MOST_FINDINGS = 3 };
#define PROMINENT 0.5

// The functions that ran for most of the time call each other, and come outermost first. The innermost say most.
static double put_path(struct pfl_buffer *out, const struct pfl_batch *rows, size_t first, size_t end)
{
    size_t last = first;
    while (last + 1 < end && io_functions_get(rows, last + 1).share > PROMINENT)
        last++;
    out->size = 0;
    for (size_t i = last - MIN(last - first, MOST_STEPS - 1); i <= last; i++)
        pfl_putf(out, "%s%.*s", out->size ? " → " : "", STR_ARGS(pfl_bare_name(io_functions_get(rows, i).name)));
    return io_functions_get(rows, last).share;
}

static size_t end_of_file(const struct pfl_batch *rows, size_t first)
{
    struct io_functions_row row = io_functions_get(rows, first);
    size_t end = first + 1;
    while (end < rows->rows && io_functions_get(rows, end).recording == row.recording &&
           pfl_str_order(io_functions_get(rows, end).file, row.file) == 0)
        end++;
    return end;
}

pfl_error *pfl_write_overlap_page(const struct pfl_pages *pages, struct pfl_page *output)
{
    enum { MOST_RECORDINGS = 4, PER_MILLE = 1000 };
    const struct pfl_batch *rows = &pages->combined->of[TABLE_io_functions];
    pfl_page_title(output, pfl_cstr("One time line"), pfl_cstr("what was running during each file's I/O"));
    pfl_page_findings(output,
                      (struct pfl_finding_list){&pages->combined->of[TABLE_findings], MAX(pages->top, MOST_FINDINGS)});
    SCOPED_GRID(grid);
    SCOPED_BUFFER(text);
    grid.fitted = true;
    pfl_grid_column(&grid, "file", false, PFL_PLAIN);
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "running", false, PFL_PLAIN);
    pfl_grid_column(&grid, "of", false, PFL_FAINT);
    bool any_untraced = false, any_left_out = false;
    for (size_t first = 0, end, files = 0, recordings = 0; first < rows->rows; first = end) {
        struct io_functions_row row = io_functions_get(rows, first);
        bool is_next = !first || io_functions_get(rows, first - 1).recording != row.recording;
        recordings += is_next;
        files = is_next ? 1 : files + 1;
        end = end_of_file(rows, first);
        if (files > (pages->top ? pages->top : MOST_FILES) || recordings > MAX(pages->top, MOST_RECORDINGS)) {
            any_left_out = true;
            continue;
        }
        any_untraced |= !row.traced;
        pfl_grid_adds(&grid, pfl_buffer_set(&text, "%.*s%s", STR_ARGS(row.file), row.traced ? "" : " †"));
        pfl_grid_adds(&grid, pfl_human_percent(llround(put_path(&text, rows, first, end) * PER_MILLE), PER_MILLE).text);
        pfl_grid_add(&grid, pfl_buffer_str(&text));
        pfl_grid_add(&grid, pfl_str_is(row.metric, "time") ? pfl_cstr("time in regions") : row.metric);
    }
    if (rows->rows)
        pfl_page_table(output, &grid, PFL_CARD(0));
    if (any_untraced)
        pfl_page_remark(output,
                        pfl_cstr("† From its first access to its last. DXT_ENABLE_IO_TRACE=1 records each request."));
    if (any_left_out)
        pfl_page_remark(output, pfl_cstr("… and more, which `perfloom table io_functions` lists"));
    return NULL;
}
