#include "output/html/data.h"

#include "base/number.h"
#include "base/text.h"

/** In columns. Templates make some C++ names far longer than anyone reads. */
enum { LONGEST_NAME = 600, LONGEST_TEXT = 4000 };

static void put_text(struct pfl_buffer *json, struct pfl_str text, size_t longest)
{
    if (!text.at) {
        pfl_puts(json, "null");
        return;
    }
    SCOPED_BUFFER(shown);
    pfl_put_printable(&shown, text);
    size_t kept = shown.size > longest ? pfl_text_head(pfl_buffer_str(&shown), longest).size : shown.size;
    if (kept < shown.size) {
        shown.size = kept;
        pfl_puts(&shown, "…");
    }
    pfl_put_json_string(json, pfl_buffer_str(&shown));
    json->failed |= shown.failed;
}

void pfl_html_put_name(struct pfl_buffer *json, struct pfl_str name)
{
    put_text(json, name, LONGEST_NAME);
}

void pfl_html_put_text(struct pfl_buffer *json, struct pfl_str text)
{
    put_text(json, text, LONGEST_TEXT);
}

void pfl_html_next(struct pfl_buffer *json)
{
    if (json->size && !strchr("[{:", json->at[json->size - 1]))
        pfl_putc(json, ',');
}

void pfl_html_key(struct pfl_buffer *json, const char *key)
{
    pfl_html_next(json);
    pfl_putf(json, "\"%s\":", key);
}

static void put_integer(struct pfl_buffer *json, int64_t value, int64_t null)
{
    if (value == null)
        pfl_puts(json, "null");
    else
        pfl_put_i64(json, value);
}

void pfl_html_put_integers(struct pfl_buffer *json, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pfl_html_next(json);
        put_integer(json, values[i], PFL_NULL_I64);
    }
}

static struct pfl_str text_at(const struct pfl_batch *table, unsigned column, size_t row)
{
    if (table->schema->columns[column].type == PFL_TYPE_NAME)
        return pfl_dict_str(table->names, ((const pfl_name *)table->columns[column])[row]);
    return pfl_batch_text(table, ((const struct pfl_span *)table->columns[column])[row]);
}

static void put_cell(struct pfl_buffer *json, const struct pfl_batch *table, unsigned column, size_t row)
{
    const struct pfl_column *about = &table->schema->columns[column];
    const void *values = table->columns[column];
    switch (pfl_types[about->type].storage) {
    case PFL_AS_U32:
        put_integer(json, ((const uint32_t *)values)[row], PFL_NONE);
        break;
    case PFL_AS_I64:
        put_integer(json, ((const int64_t *)values)[row], PFL_NULL_I64);
        break;
    case PFL_AS_U64:
        pfl_put_u64(json, ((const uint64_t *)values)[row]);
        break;
    case PFL_AS_F64:
        pfl_put_json_double(json, ((const double *)values)[row]);
        break;
    case PFL_AS_BOOL:
        pfl_puts(json, ((const bool *)values)[row] ? "true" : "false");
        break;
    case PFL_AS_NAME:
    case PFL_AS_SPAN: {
        struct pfl_str text = text_at(table, column, row);
        if (about->type == PFL_TYPE_JSON && text.size)
            pfl_put_str(json, text);
        else
            put_text(json, text, strcmp(about->name, "name") == 0 ? LONGEST_NAME : LONGEST_TEXT);
        break;
    }
    }
}

// Tables that list each metric or layer in turn, the costliest rows first, have it in their first column.
static bool starts_group(const struct pfl_batch *table, size_t row)
{
    const char *first = table->schema->columns[0].name;
    return row && (strcmp(first, "metric") == 0 || strcmp(first, "module") == 0 || strcmp(first, "by") == 0) &&
           pfl_str_order(text_at(table, 0, row), text_at(table, 0, row - 1)) != 0;
}

void pfl_html_put_table(struct pfl_buffer *json, const struct pfl_batch *table, size_t most)
{
    if (!table->rows)
        return;
    const struct pfl_schema *schema = table->schema;
    pfl_html_key(json, schema->name);
    pfl_puts(json, "{\"columns\":[");
    for (unsigned i = 0; i < schema->column_count; i++)
        pfl_putf(json, "%s\"%s\"", i ? "," : "", schema->columns[i].name);
    pfl_puts(json, "],\"rows\":[");
    size_t left_out = 0;
    for (size_t row = 0, place = 0; row < table->rows; row++, place++) {
        place = starts_group(table, row) ? 0 : place;
        if (place >= most) {
            left_out++;
            continue;
        }
        pfl_html_next(json);
        pfl_putc(json, '[');
        for (unsigned i = 0; i < schema->column_count; i++) {
            pfl_html_next(json);
            put_cell(json, table, i, row);
        }
        pfl_putc(json, ']');
    }
    pfl_putf(json, "],\"left_out\":%zu}", left_out);
}
