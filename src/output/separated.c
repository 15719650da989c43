// CSV as RFC 4180 quotes it, and TSV with backslash escapes. Null is an empty field.
#include "base/text.h"
#include "output/rows.h"

typedef uint8_t letters __attribute__((vector_size(16)));

#define IS_SPECIAL(letter) \
    (((letter) < 0x20) | ((letter) == ',') | ((letter) == '"') | ((letter) == '\\') | ((letter) == ';'))

static bool has_special(struct pfl_str text)
{
    letters some, found = {0};
    size_t i = 0;
    for (; i + sizeof some <= text.size; i += sizeof some) {
        memcpy(&some, text.at + i, sizeof some);
        found |= (letters)IS_SPECIAL(some);
    }
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    for (; i < text.size; i++)
        halves[0] |= (uint64_t)IS_SPECIAL((uint8_t)text.at[i]);
    return halves[0] | halves[1];
}

// With the special letters, these are all that pfl_looks_like_formula() knows.
static bool starts_formula(char letter)
{
    return (letter == '=') | (letter == '+') | (letter == '-') | (letter == '@');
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

static void put_text(const struct pfl_sink *sink, struct pfl_buffer *out, struct pfl_str text,
                     struct pfl_buffer *scratch)
{
    if (sink->terminal) {
        scratch->size = 0;
        pfl_put_printable(scratch, text);
        text = pfl_buffer_str(scratch);
    }
    if (text.size && !starts_formula(text.at[0]) && !has_special(text))
        pfl_put_str(out, text);
    else if (sink->format == PFL_CSV)
        put_csv(out, text);
    else
        put_tsv(out, text);
}

static bool are_plain(const char *bytes, const int32_t *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (offsets[i] == offsets[i + 1] || starts_formula(bytes[offsets[i]]))
            return false;
    return !has_special((struct pfl_str){bytes + offsets[0], (size_t)(offsets[count] - offsets[0])});
}

static void put_cell(const struct pfl_row_style *style, struct pfl_buffer *out, struct pfl_cell cell,
                     enum pfl_type type, struct pfl_buffer *scratch)
{
    if (cell.kind == PFL_CELL_NULL && style->cells->field_count == 1 && style->separator == ',')
        pfl_puts(out, "\"\""); // Readers skip empty lines.
    else if (cell.kind != PFL_CELL_TEXT)
        pfl_put_exact(out, cell);
    else if (type == PFL_TYPE_BYTES)
        pfl_put_hex(out, cell.text);
    else
        put_text(style->sink, out, cell.text, scratch);
}

pfl_error *pfl_write_separated(struct pfl_cells *cells, struct pfl_output *output)
{
    SCOPED(pfl_row_style_free)
    struct pfl_row_style style = {cells, &output->sink, put_cell, output->sink.terminal ? NULL : are_plain,
                                  .separator = output->sink.format == PFL_CSV ? ',' : '\t'};
    TRY(pfl_row_style_finish(&style));
    SCOPED_BUFFER(scratch);
    for (size_t i = 0; i < cells->field_count; i++) {
        put_text(&output->sink, &output->text, pfl_cstr(cells->fields[i].name), &scratch);
        pfl_putc(&output->text, i + 1 < cells->field_count ? style.separator : '\n');
    }
    TRY(pfl_buffer_check(&scratch));
    return pfl_write_styled(cells, &style, output, &(bool){false});
}
