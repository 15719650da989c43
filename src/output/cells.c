#include "output/cells.h"

#include "table/arrow.h"

static pfl_error *stream_failure(struct ArrowArrayStream *stream)
{
    const pfl_error *own = pfl_stream_error(stream);
    if (own)
        return pfl_error_copy(own);
    const char *message = stream->get_last_error(stream);
    return pfl_fail(PFL_UNREADABLE, NULL, NULL, "the stream failed: %s", message ? message : "it gave no reason");
}

static struct pfl_str take_sized(const char **at)
{
    struct pfl_str text = {*at + sizeof(int32_t), load32(*at, false)};
    *at = text.at + text.size;
    return text;
}

static enum pfl_type type_of(const struct ArrowSchema *field)
{
    const char *at = field->metadata ? field->metadata + sizeof(int32_t) : NULL;
    for (uint32_t pairs = at ? load32(field->metadata, false) : 0; pairs; pairs--) {
        struct pfl_str key = take_sized(&at), value = take_sized(&at);
        for (enum pfl_type type = 0; pfl_str_is(key, PFL_ARROW_TYPE_KEY) && type < PFL_TYPES_END; type++)
            if (pfl_str_is(value, pfl_types[type].name) && strcmp(field->format, pfl_types[type].arrow_format) == 0)
                return type;
    }
    for (enum pfl_type type = 0; type < PFL_TYPES_END; type++)
        if (strcmp(field->format, pfl_types[type].arrow_format) == 0)
            return type;
    return PFL_TYPE_INT;
}

pfl_error *pfl_cells_open(struct ArrowArrayStream *stream, struct pfl_cells *out)
{
    *out = (struct pfl_cells){.stream = stream};
    if (stream->get_schema(stream, &out->schema) != 0) {
        out->schema.release = NULL;
        return stream_failure(stream);
    }
    if (strcmp(out->schema.format, "+s") != 0)
        return pfl_usage("give a stream of record batches", "the stream's arrays are not structs");
    out->field_count = (size_t)out->schema.n_children;
    TRY(ALLOCATE(out->fields, out->field_count));
    for (size_t i = 0; i < out->field_count; i++) {
        const struct ArrowSchema *field = out->schema.children[i];
        const char *name = field->name ? field->name : "";
        out->fields[i] = (struct pfl_field){name, PFL_OTHER_FORMAT};
        if (pfl_is_plain(field))
            out->fields[i] = (struct pfl_field){name, field->format[0], type_of(field), !strchr("uzb", *field->format)};
        else if (!pfl_describe_any(field, &out->fields[i]))
            return pfl_usage("cast it to text", "the column '%s' has Arrow format '%s'", name, field->format);
    }
    return pfl_cells_next(out);
}

pfl_error *pfl_cells_next(struct pfl_cells *cells)
{
    for (size_t i = 0; i < cells->field_count; i++)
        TRY(pfl_buffer_check(&cells->fields[i].text));
    if (cells->array.release)
        cells->array.release(&cells->array);
    if (cells->stream->get_next(cells->stream, &cells->array) == 0)
        return NULL;
    cells->array.release = NULL;
    return stream_failure(cells->stream);
}

void pfl_cells_close(struct pfl_cells *cells)
{
    if (cells->array.release)
        cells->array.release(&cells->array);
    if (cells->schema.release)
        cells->schema.release(&cells->schema);
    if (cells->stream && cells->stream->release)
        cells->stream->release(cells->stream);
    for (size_t i = 0; cells->fields && i < cells->field_count; i++)
        pfl_buffer_free(&cells->fields[i].text);
    free(cells->fields);
}
