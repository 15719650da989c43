#include "output/rows.h"

#include "base/number.h"

void pfl_put_exact(struct pfl_buffer *out, struct pfl_cell cell)
{
    if (cell.kind == PFL_CELL_SIGNED)
        pfl_put_i64(out, cell.integer);
    else if (cell.kind == PFL_CELL_UNSIGNED)
        pfl_put_u64(out, cell.natural);
    else if (cell.kind == PFL_CELL_REAL)
        pfl_put_double(out, cell.real);
    else if (cell.kind == PFL_CELL_DECIMAL)
        pfl_put_str(out, cell.text);
    else if (cell.kind == PFL_CELL_FLAG)
        pfl_put(out, cell.natural ? "true" : "false", cell.natural ? 4 : 5);
}

pfl_error *pfl_write_rows(struct ArrowArrayStream *stream, const char *table, struct pfl_output *output)
{
    SCOPED(pfl_cells_close) struct pfl_cells cells = {0};
    TRY(pfl_cells_open(stream, &cells));
    switch (output->sink.format) {
    case PFL_CSV:
    case PFL_TSV:
        return pfl_write_separated(&cells, output);
    case PFL_JSON:
    case PFL_JSONL:
        return pfl_write_json(&cells, table, output);
    default:
        return pfl_write_aligned(&cells, output);
    }
}
