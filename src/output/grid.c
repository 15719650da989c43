#include "output/grid.h"

#include "base/number.h"
#include "base/text.h"
#include "output/cut_name.h"
#include "table/schema.h"

enum { GAP = 2, NARROWEST = 20 };

void pfl_grid_free(struct pfl_grid *grid)
{
    free(grid->columns.at);
    free(grid->cells.at);
    free(grid->rows.at);
    pfl_buffer_free(&grid->text);
}

void pfl_grid_column(struct pfl_grid *grid, const char *heading, bool right, enum pfl_style style)
{
    grid->text.failed |= VEC_PUSH(&grid->columns, (struct pfl_grid_column){0, right, style}) != NULL;
    pfl_grid_adds(grid, heading);
}

void pfl_grid_add_indented(struct pfl_grid *grid, size_t indent, struct pfl_str text)
{
    pfl_put_printable(&grid->text, text);
    grid->text.failed |= VEC_PUSH(&grid->cells, (struct pfl_grid_cell){grid->text.size, indent}) != NULL;
}

void pfl_grid_add(struct pfl_grid *grid, struct pfl_str text)
{
    pfl_grid_add_indented(grid, 0, text);
}

void pfl_grid_extra_column(struct pfl_grid *grid, const char *heading, bool right)
{
    pfl_grid_column(grid, heading, right, PFL_PLAIN);
    if (!grid->text.failed)
        grid->columns.at[grid->columns.count - 1].extra = true;
}

static void add_value(struct pfl_grid *grid, const char *text, double value, bool is_share)
{
    pfl_grid_adds(grid, text);
    if (!grid->text.failed)
        grid->cells.at[grid->cells.count - 1] = (struct pfl_grid_cell){grid->text.size, 0, value, true, is_share};
}

void pfl_grid_number(struct pfl_grid *grid, const char *text, double value)
{
    add_value(grid, text, value, false);
}

void pfl_grid_amount(struct pfl_grid *grid, int64_t amount, struct pfl_str unit)
{
    if (amount == PFL_NULL_I64)
        pfl_grid_adds(grid, "");
    else
        add_value(grid, pfl_human_amount(amount, unit).text, (double)amount, false);
}

void pfl_grid_percent(struct pfl_grid *grid, int64_t part, int64_t whole)
{
    add_value(grid, pfl_human_percent(part, whole).text, whole ? (double)part / (double)whole : 0, true);
}

void pfl_grid_tint(struct pfl_grid *grid, enum pfl_style style)
{
    if (grid->cells.count)
        grid->cells.at[grid->cells.count - 1].style = style;
}

struct pfl_str pfl_grid_text(const struct pfl_grid *grid, size_t cell)
{
    size_t start = cell ? grid->cells.at[cell - 1].end : 0;
    return (struct pfl_str){pfl_buffer_str(&grid->text).at + start, grid->cells.at[cell].end - start};
}

static void measure(struct pfl_grid *grid, size_t line_width)
{
    struct pfl_grid_column *columns = grid->columns.at;
    for (size_t cell = 0; cell < grid->cells.count; cell++) {
        size_t width = grid->cells.at[cell].indent + pfl_text_width(pfl_grid_text(grid, cell));
        columns[cell % grid->columns.count].width = MAX(columns[cell % grid->columns.count].width, width);
    }
    while (grid->fitted) {
        size_t total = 0;
        struct pfl_grid_column *widest = NULL;
        for (size_t i = 0; i < grid->columns.count; i++) {
            total += columns[i].width + (i ? GAP : 0);
            if (!columns[i].right && (!widest || columns[i].width > widest->width))
                widest = &columns[i];
        }
        if (total <= line_width || !widest || widest->width <= NARROWEST)
            break;
        widest->width = MIN(widest->width - 1, line_width);
    }
}

// A function that does not fit first loses its parameters.
static struct pfl_str shorten(struct pfl_str text, size_t width, struct pfl_buffer *scratch)
{
    if (pfl_text_width(text) <= width)
        return text;
    text = pfl_bare_name(text);
    if (pfl_text_width(text) <= width)
        return text;
    scratch->size = 0;
    pfl_put_cut_name(scratch, text, width);
    return pfl_buffer_str(scratch);
}

static void put_aligned(const struct pfl_grid *grid, size_t first, bool heading, struct pfl_output *output)
{
    SCOPED_BUFFER(scratch);
    size_t blanks = 0; // Held back, so that no line ends in any.
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct pfl_grid_column *column = &grid->columns.at[i];
        size_t indent = MIN(grid->cells.at[first + i].indent, column->width - MIN(column->width, 1));
        struct pfl_str text = shorten(pfl_grid_text(grid, first + i), column->width - indent, &scratch);
        size_t spare = column->width - indent - pfl_text_width(text);
        blanks += indent + (column->right ? spare : 0);
        if (text.size) {
            pfl_put_repeated(&output->text, ' ', blanks);
            pfl_output_styled(output, heading ? PFL_STRONG : column->style, text);
            blanks = 0;
        }
        blanks += (column->right ? 0 : spare) + GAP;
    }
    pfl_putc(&output->text, '\n');
}

static void put_markdown(const struct pfl_grid *grid, size_t first, bool heading, struct pfl_buffer *out)
{
    for (size_t i = 0; i < grid->columns.count; i++) {
        pfl_puts(out, "| ");
        for (size_t blank = 0; blank < grid->cells.at[first + i].indent; blank++)
            pfl_puts(out, "&nbsp;");
        pfl_put_markdown(out, pfl_grid_text(grid, first + i));
        pfl_putc(out, ' ');
    }
    pfl_puts(out, "|\n");
    for (size_t i = 0; heading && i < grid->columns.count; i++)
        pfl_puts(out, grid->columns.at[i].right ? "|--:" : "|---");
    pfl_puts(out, heading ? "|\n" : "");
}

pfl_error *pfl_grid_put(struct pfl_grid *grid, struct pfl_output *output)
{
    TRY(pfl_buffer_check(&grid->text));
    if (!grid->columns.count)
        return NULL;
    measure(grid, output->sink.width);
    for (size_t first = 0; first + grid->columns.count <= grid->cells.count; first += grid->columns.count) {
        if (output->sink.format == PFL_MARKDOWN)
            put_markdown(grid, first, !grid->headed, &output->text);
        else
            put_aligned(grid, first, !grid->headed, output);
        grid->headed = true;
        TRY(pfl_output_pause(output));
    }
    grid->cells.count = grid->text.size = 0;
    return NULL;
}
