#include "subjects/io/page/overlap.h"

#include "base/number.h"
#include "base/text.h"
#include "engine/trace.h"
#include "subjects/io/page/parts.h"

enum {
    MOST_FILES = 8,
    MOST_STEPS = 3,
    MOST_FINDINGS = 3,
    MOST_RECORDINGS = 4,
    MOST_FUNCTIONS = 2000,
    PER_MILLE = 1000
};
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

static const char *path_of_recording(const struct pfl_pages *pages, uint32_t recording)
{
    return pages->trace->entries.at[recording].path;
}

static void put_files(const struct pfl_pages *pages, const struct pfl_batch *rows, struct pfl_page *page)
{
    SCOPED_GRID(grid);
    SCOPED_BUFFER(text);
    grid.fitted = true;
    grid.table = "io_functions";
    pfl_grid_column(&grid, "file", false, PFL_PLAIN);
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "running", false, PFL_PLAIN);
    pfl_grid_column(&grid, "of", false, PFL_FAINT);
    pfl_grid_extra_column(&grid, "recording", false);
    bool any_untraced = false, any_left_out = false;
    for (size_t first = 0, end, files = 0, recordings = 0; first < rows->rows; first = end) {
        struct io_functions_row row = io_functions_get(rows, first);
        bool is_next = !first || io_functions_get(rows, first - 1).recording != row.recording;
        recordings += is_next;
        files = is_next ? 1 : files + 1;
        end = end_of_file(rows, first);
        bool shown = files <= (pages->top ? pages->top : MOST_FILES) && recordings <= MAX(pages->top, MOST_RECORDINGS);
        if (!pfl_page_row(page, &grid, shown, row.file)) {
            any_left_out = true;
            continue;
        }
        any_untraced |= !row.traced;
        pfl_grid_adds(&grid, pfl_buffer_set(&text, "%.*s%s", STR_ARGS(row.file), row.traced ? "" : " †"));
        pfl_grid_percent(&grid, llround(put_path(&text, rows, first, end) * PER_MILLE), PER_MILLE);
        pfl_grid_add(&grid, pfl_buffer_str(&text));
        pfl_grid_add(&grid, pfl_str_is(row.metric, "time") ? pfl_cstr("time in regions") : row.metric);
        pfl_grid_adds(&grid, page->pictures ? path_of_recording(pages, row.recording) : "");
    }
    pfl_page_table(page, &grid, PFL_CARD("io-files", "Running during each file's I/O"));
    if (any_untraced)
        pfl_page_remark(page,
                        pfl_cstr("† From its first access to its last. DXT_ENABLE_IO_TRACE=1 records each request."));
    if (any_left_out)
        pfl_page_remark(page, pfl_cstr("… and more, which `perfloom table io_functions` lists"));
}

// Every file of every recording gets as many rows. Those of the functions that text names are always among them.
static void put_functions(const struct pfl_pages *pages, const struct pfl_batch *rows, struct pfl_page *page)
{
    size_t files = 0, dropped = 0;
    for (size_t first = 0; first < rows->rows; first = end_of_file(rows, first))
        files++;
    SCOPED_GRID(grid);
    grid.most_rows = rows->rows;
    pfl_grid_column(&grid, "file", false, PFL_PLAIN);
    pfl_grid_column(&grid, "function", false, PFL_PLAIN);
    pfl_grid_column(&grid, "self", true, PFL_PLAIN);
    pfl_grid_column(&grid, "total", true, PFL_PLAIN);
    pfl_grid_column(&grid, "share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "module", false, PFL_FAINT);
    pfl_grid_column(&grid, "recording", false, PFL_FAINT);
    for (size_t first = 0, end; first < rows->rows; first = end) {
        end = end_of_file(rows, first);
        for (size_t i = first; i < end; i++) {
            struct io_functions_row row = io_functions_get(rows, i);
            if (i - first > MOST_FUNCTIONS / files && row.share <= PROMINENT) {
                dropped += end - i;
                break;
            }
            pfl_page_row(page, &grid, false, row.name);
            pfl_grid_add(&grid, row.file);
            pfl_grid_add(&grid, row.name);
            pfl_grid_amount(&grid, row.self, row.unit);
            pfl_grid_amount(&grid, row.total, row.unit);
            pfl_grid_percent(&grid, llround(row.share * PER_MILLE), PER_MILLE);
            pfl_grid_add(&grid, row.module);
            pfl_grid_adds(&grid, path_of_recording(pages, row.recording));
        }
    }
    pfl_page_table(page, &grid,
                   PFL_CARD("io-functions", "Functions during I/O",
                            "What was running while each file was read or written.", .extra = true));
    pfl_io_remark_dropped(page, (int64_t)dropped, "io_functions");
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    evidence->cards = "timeline";
}

pfl_error *pfl_write_overlap_page(const struct pfl_pages *pages, struct pfl_page *page)
{
    const struct pfl_batch *rows = pages->combined->of[TABLE_io_functions];
    pfl_page_title(page, pfl_cstr("One time line"), pfl_cstr("what was running during each file's I/O"));
    pfl_page_findings(page, (struct pfl_finding_list){pages->combined->of[TABLE_findings],
                                                      MAX(pages->top, MOST_FINDINGS), .find = find_evidence});
    if (rows->rows)
        put_files(pages, rows, page);
    if (rows->rows && page->pictures)
        put_functions(pages, rows, page);
    return NULL;
}
