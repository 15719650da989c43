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

pfl_error *pfl_write_json(struct pfl_cells *cells, const char *table, struct pfl_output *output)
{
    // What stands before each value is put together once.
    SCOPED_BUFFER(keys);
    SCOPED_FREE size_t *key_ends = NULL;
    TRY(ALLOCATE(key_ends, cells->field_count + 1));
    bool lines = output->sink.format == PFL_JSONL;
    if (lines && table)
        pfl_putf(&keys, "\"row_of\":\"%s\",", table);
    for (size_t i = 0; i < cells->field_count; i++) {
        pfl_puts(&keys, i ? "," : "");
        pfl_put_json_string(&keys, pfl_cstr(cells->fields[i].name));
        pfl_putc(&keys, ':');
        key_ends[i + 1] = keys.size;
    }
    TRY(pfl_buffer_check(&keys));

    struct pfl_buffer *out = &output->text;
    bool any = false;
    pfl_puts(out, lines ? "" : "[");
    while (cells->array.release) {
        for (int64_t row = 0; row < cells->array.length; row++, any = true) {
            pfl_puts(out, lines ? "{" : any ? ",\n{" : "\n{");
            for (size_t i = 0; i < cells->field_count; i++) {
                pfl_put(out, keys.at + key_ends[i], key_ends[i + 1] - key_ends[i]);
                pfl_put_json_cell(out, pfl_cell_at(cells, i, row), cells->fields[i].type);
            }
            pfl_put(out, "}\n", lines ? 2 : 1);
            TRY(pfl_output_pause(output));
        }
        TRY(pfl_cells_next(cells));
    }
    pfl_puts(out, lines ? "" : any ? "\n]" : "]");
    return NULL;
}
