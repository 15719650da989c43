// An object for each row: in an array for JSON, on a line each for JSONL.
#include "base/number.h"
#include "base/text.h"
#include "output/rows.h"

void pfl_put_json_cell(struct pfl_buffer *out, struct pfl_cell cell, enum pfl_type type)
{
    if (cell.kind == PFL_CELL_NULL) {
        pfl_puts(out, "null");
    } else if (cell.kind == PFL_CELL_REAL) {
        pfl_put_json_double(out, cell.real);
    } else if (cell.kind != PFL_CELL_TEXT) {
        pfl_put_exact(out, cell);
    } else if (type == PFL_TYPE_JSON || type == PFL_TYPE_OBJECT) {
        pfl_put_str(out, cell.text);
    } else if (type == PFL_TYPE_BYTES) {
        pfl_putc(out, '"');
        pfl_put_hex(out, cell.text);
        pfl_putc(out, '"');
    } else {
        pfl_put_json_string(out, cell.text);
    }
}

static void put_cell(const struct pfl_row_style *style, struct pfl_buffer *out, struct pfl_cell cell,
                     enum pfl_type type, struct pfl_buffer *scratch)
{
    pfl_put_json_cell(out, cell, type);
}

pfl_error *pfl_write_json(struct pfl_cells *cells, const char *table, struct pfl_output *output)
{
    bool lines = output->sink.format == PFL_JSONL, has_rows;
    SCOPED(pfl_row_style_free) struct pfl_row_style style = {cells, &output->sink, put_cell, .first_skips = !lines};
    struct pfl_buffer *between = &style.between;
    pfl_puts(between, lines ? "{" : ",\n{");
    if (lines && table)
        pfl_putf(between, "\"row_of\":\"%s\",", table);
    for (size_t i = 0; i < cells->field_count; i++) {
        pfl_puts(between, i ? "," : "");
        pfl_put_json_string(between, pfl_cstr(cells->fields[i].name));
        pfl_putc(between, ':');
        TRY(VEC_PUSH(&style.between_ends, between->size));
    }
    pfl_puts(between, lines ? "}\n" : "}");
    TRY(VEC_PUSH(&style.between_ends, between->size));
    TRY(pfl_row_style_finish(&style));

    pfl_puts(&output->text, lines ? "" : "[");
    TRY(pfl_write_styled(cells, &style, output, &has_rows));
    pfl_puts(&output->text, lines ? "" : has_rows ? "\n]" : "]");
    return NULL;
}
