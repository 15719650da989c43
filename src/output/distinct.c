// Shortens the names in a grid so that they can still be told apart.
#include "base/text.h"
#include "output/text_page.h"

enum { NEARBY_ROWS = 64, BYTES_BEFORE_DIFFERENCE = 6 };

// From the first whole character at or after `offset`.
static struct pfl_str text_from(struct pfl_str text, size_t offset)
{
    while (offset < text.size && (text.at[offset] & 0xc0) == 0x80)
        offset++;
    return (struct pfl_str){text.at + offset, text.size - offset};
}

static struct pfl_str tail_of(struct pfl_str text, size_t width)
{
    text = text_from(text, text.size - MIN(text.size, 4 * width));
    while (pfl_text_width(text) > width)
        text = text_from(text, 1);
    return text;
}

/** The most bytes that a cell has in common with another text in its column. */
struct shared {
    size_t start, end;
};

static struct shared find_shared(const struct pfl_grid *grid, size_t cell)
{
    struct pfl_str text = pfl_grid_text(grid, cell);
    struct shared most = {0};
    size_t step = grid->columns.count, last = MIN(cell + NEARBY_ROWS * step, grid->cells.count - 1);
    for (size_t i = cell - MIN(cell / step, NEARBY_ROWS) * step; i <= last; i += step) {
        struct pfl_str other = pfl_grid_text(grid, i);
        size_t size = pfl_str_order(text, other) == 0 ? 0 : MIN(text.size, other.size), start = 0, end = 0;
        while (start < size && text.at[start] == other.at[start])
            start++;
        while (end < size && text.at[text.size - end - 1] == other.at[other.size - end - 1])
            end++;
        most = (struct shared){MAX(most.start, start), MAX(most.end, end)};
    }
    return most;
}

// The grid itself keeps the start. Where that would not do, and for a path, this keeps the end, both or the middle.
static void put_cell(struct pfl_buffer *out, const struct pfl_grid *grid, size_t cell)
{
    struct pfl_str text = pfl_grid_text(grid, cell);
    size_t width = grid->columns.at[cell % grid->columns.count].width;
    if (pfl_text_width(text) <= width || pfl_text_width(pfl_bare_name(text)) <= width) {
        pfl_put_str(out, text);
        return;
    }
    struct shared shared = find_shared(grid, cell);
    struct pfl_str tail = tail_of(text, width - 1);
    bool start_tells = shared.start < pfl_text_head(text, width - 1).size;
    bool is_path = text.at[0] == '/' && !memchr(text.at, ' ', text.size);
    if (shared.end < tail.size && (is_path || !start_tells)) {
        pfl_putf(out, "…%.*s", STR_ARGS(tail));
    } else if (shared.start < width / 2 - 1) {
        pfl_put_str(out, text);
    } else if (start_tells) {
        pfl_putf(out, "%.*s…", STR_ARGS(pfl_text_head(pfl_bare_name(text), width - 1)));
    } else if (text.size - shared.start <= width / 2) {
        tail = tail_of(text, width / 2 - 1);
        pfl_putf(out, "%.*s…%.*s", STR_ARGS(pfl_text_head(text, width - width / 2)), STR_ARGS(tail));
    } else {
        struct pfl_str rest = text_from(text, shared.start - MIN(shared.start, BYTES_BEFORE_DIFFERENCE));
        struct pfl_str middle = pfl_text_head(rest, width - 2);
        pfl_putf(out, "…%.*s%s", STR_ARGS(middle), middle.size < rest.size ? "…" : "");
    }
}

static int discard(void *user, const void *bytes, size_t size)
{
    return 0;
}

// Putting a grid is what settles the widths of its columns, which a copy shares.
static pfl_error *settle_widths(struct pfl_grid grid, const struct pfl_output *output)
{
    struct pfl_output trial = {.sink = {sizeof trial.sink, discard, .width = output->sink.width}};
    pfl_error *error = pfl_grid_put(&grid, &trial);
    pfl_output_free(&trial);
    return error;
}

pfl_error *pfl_grid_put_distinct(struct pfl_grid *grid, struct pfl_output *output)
{
    if (!grid->columns.count)
        return NULL;
    TRY(settle_widths(*grid, output));
    SCOPED_GRID(shortened);
    shortened.fitted = grid->fitted;
    for (size_t i = 0; i < grid->columns.count; i++)
        TRY(VEC_PUSH(&shortened.columns, grid->columns.at[i]));
    for (size_t cell = 0; cell < grid->cells.count; cell++) {
        put_cell(&shortened.text, grid, cell);
        TRY(VEC_PUSH(&shortened.cells, (struct pfl_grid_cell){shortened.text.size}));
    }
    return pfl_grid_put(&shortened, output);
}
