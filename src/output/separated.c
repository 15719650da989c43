// CSV as RFC 4180 quotes it, and TSV with backslash escapes. Null is an empty field.
#include "base/text.h"
#include "output/rows.h"

static bool is_special(char letter)
{
    return (uint8_t)letter < 0x20 || letter == ',' || letter == '"' || letter == '\\' || letter == ';';
}

static void put_csv(struct pfl_buffer *out, struct pfl_str text)
{
    pfl_puts(out, pfl_looks_like_formula(text) ? "\"'" : "\"");
    for (size_t i = 0; i < text.size; i++)
        pfl_put(out, (char[]){text.at[i], '"'}, text.at[i] == '"' ? 2 : 1);
    pfl_putc(out, '"');
}

static void put_tsv(struct pfl_buffer *out, struct pfl_str text)
{
    static const char special[] = "\t\n\r\\", escapes[] = "tnr\\";
    // Spreadsheets take a quote at the start for quoting, and would look for a formula behind it.
    pfl_puts(out, pfl_looks_like_formula(text) || pfl_str_starts(text, "\"") ? "'" : "");
    for (size_t i = 0; i < text.size; i++) {
        const char *found = memchr(special, text.at[i], sizeof special - 1);
        if (found)
            pfl_put(out, (char[]){'\\', escapes[found - special]}, 2);
        else
            pfl_putc(out, text.at[i]);
    }
}

static void put_text(struct pfl_output *output, struct pfl_str text, struct pfl_buffer *scratch)
{
    if (output->sink.terminal) {
        scratch->size = 0;
        pfl_put_printable(scratch, text);
        text = pfl_buffer_str(scratch);
    }
    bool plain = text.size && !pfl_looks_like_formula(text);
    for (size_t i = 0; i < text.size; i++)
        plain &= !is_special(text.at[i]);
    if (plain)
        pfl_put_str(&output->text, text);
    else if (output->sink.format == PFL_CSV)
        put_csv(&output->text, text);
    else
        put_tsv(&output->text, text);
}

pfl_error *pfl_write_separated(struct pfl_cells *cells, struct pfl_output *output)
{
    struct pfl_buffer *out = &output->text;
    char separator = output->sink.format == PFL_CSV ? ',' : '\t';
    SCOPED_BUFFER(scratch);
    for (size_t i = 0; i < cells->field_count; i++) {
        put_text(output, pfl_cstr(cells->fields[i].name), &scratch);
        pfl_putc(out, i + 1 < cells->field_count ? separator : '\n');
    }
    while (cells->array.release) {
        for (int64_t row = 0; row < cells->array.length; row++) {
            for (size_t i = 0; i < cells->field_count; i++) {
                struct pfl_cell cell = pfl_cell_at(cells, i, row);
                if (cell.kind == PFL_CELL_NULL && cells->field_count == 1 && separator == ',')
                    pfl_puts(out, "\"\""); // Readers skip empty lines.
                else if (cell.kind != PFL_CELL_TEXT)
                    pfl_put_exact(out, cell);
                else if (cells->fields[i].type == PFL_TYPE_BYTES)
                    pfl_put_hex(out, cell.text);
                else
                    put_text(output, cell.text, &scratch);
                pfl_putc(out, i + 1 < cells->field_count ? separator : '\n');
            }
            TRY(pfl_output_pause(output));
        }
        TRY(pfl_cells_next(cells));
    }
    return pfl_buffer_check(&scratch);
}
