// A table as text, which is for people, or as Markdown, which has every row in base units.
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "output/grid.h"
#include "output/rows.h"

enum {
    DEFAULT_ROWS = 40,
    WIDEST_CELL = 100,
    CELLS_PER_PAGE = 100000,
    SIGNIFICANT_DIGITS = 6,
    LEAST_PLAIN_EXPONENT = -9
};

static size_t unit_column(const struct pfl_cells *cells)
{
    for (size_t i = 0; i < cells->field_count; i++)
        if (strcmp(cells->fields[i].name, "unit") == 0 && cells->fields[i].format == 'u')
            return i;
    return SIZE_MAX;
}

// Digits before the point are all kept.
static void put_rounded(struct pfl_buffer *out, double value)
{
    double carry = log10(1 + 0.5 * pow(10, -SIGNIFICANT_DIGITS)); // 9.9999999 counts as 10.
    int exponent = isnormal(value) ? (int)floor(log10(fabs(value)) + carry) : 0;
    bool tiny = exponent < LEAST_PLAIN_EXPONENT;
    double scale = pow(10, MAX(SIGNIFICANT_DIGITS - 1 - (tiny ? 0 : exponent), 0));
    pfl_put_double(out, rint((tiny ? value / pow(10, exponent) : value) * scale) / scale);
    if (tiny)
        pfl_putf(out, "e%d", exponent);
}

static void put_for_people(struct pfl_buffer *out, struct pfl_cell cell, enum pfl_type type, struct pfl_str unit)
{
    if (type == PFL_TYPE_ADDRESS)
        pfl_putf(out, "0x%" PRIx64, cell.natural);
    else if (type == PFL_TYPE_TIME)
        pfl_puts(out, pfl_human_instant(cell.integer).text);
    else if (type == PFL_TYPE_DURATION || type == PFL_TYPE_SIZE || type == PFL_TYPE_COUNT)
        pfl_puts(out, pfl_human_amount(cell.integer, pfl_cstr(pfl_types[type].unit)).text);
    else if (type == PFL_TYPE_AMOUNT)
        pfl_puts(out, pfl_human_amount(cell.integer, unit).text);
    else if (cell.kind == PFL_CELL_REAL)
        put_rounded(out, cell.real);
    else
        pfl_put_exact(out, cell);
}

static void add_row(struct pfl_grid *grid, const struct pfl_cells *cells, int64_t row, bool for_people,
                    struct pfl_buffer *text)
{
    size_t units = unit_column(cells);
    struct pfl_cell unit = units == SIZE_MAX ? (struct pfl_cell){0} : pfl_cell_at(cells, units, row);
    for (size_t i = 0; i < cells->field_count; i++) {
        struct pfl_cell cell = pfl_cell_at(cells, i, row);
        text->size = 0;
        if (cell.kind == PFL_CELL_NULL)
            pfl_puts(text, for_people ? "-" : "");
        else if (cells->fields[i].type == PFL_TYPE_BYTES)
            pfl_put_hex(text, cell.text);
        else if (cell.kind == PFL_CELL_TEXT)
            pfl_put_printable(text, cell.text);
        else if (for_people)
            put_for_people(text, cell, cells->fields[i].type, unit.kind == PFL_CELL_TEXT ? unit.text : pfl_cstr(""));
        else
            pfl_put_exact(text, cell);
        // A long cell would push the next column out of sight in every row. The last has none after it.
        if (for_people && i + 1 < cells->field_count && pfl_text_width(pfl_buffer_str(text)) > WIDEST_CELL) {
            text->size = pfl_text_head(pfl_buffer_str(text), WIDEST_CELL - 1).size;
            pfl_puts(text, "…");
        }
        pfl_grid_add(grid, pfl_buffer_str(text));
    }
}

pfl_error *pfl_write_aligned(struct pfl_cells *cells, struct pfl_output *output)
{
    bool for_people = output->sink.format == PFL_TEXT;
    uint64_t most = !for_people              ? UINT64_MAX
                    : output->sink.text_rows ? output->sink.text_rows
                                             : DEFAULT_ROWS,
             count = 0;
    SCOPED_GRID(grid);
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < cells->field_count; i++)
        pfl_grid_column(&grid, cells->fields[i].name, cells->fields[i].is_number, PFL_PLAIN);
    while (cells->array.release) {
        for (int64_t row = 0; row < cells->array.length && count + (uint64_t)row < most; row++)
            add_row(&grid, cells, row, for_people, &text);
        count += (uint64_t)cells->array.length;
        if (grid.cells.count >= CELLS_PER_PAGE || (count >= most && grid.cells.count)) {
            TRY(pfl_grid_put(&grid, output));
            TRY(pfl_output_flush(output));
        }
        TRY(pfl_cells_next(cells));
    }
    TRY(pfl_grid_put(&grid, output));
    if (count > most)
        pfl_buffer_set(&text, "… and %s more row%s; see them with --limit N or --format csv",
                       pfl_human_count((int64_t)(count - most)).text, pfl_plural((int64_t)(count - most)));
    if (for_people && (count > most || !count)) {
        pfl_output_styled(output, PFL_FAINT, count ? pfl_buffer_str(&text) : pfl_cstr("(no rows)"));
        pfl_putc(&output->text, '\n');
    }
    return pfl_buffer_check(&text);
}
