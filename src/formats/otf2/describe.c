#include "formats/otf2/describe.h"

#include "base/number.h"
#include "base/text.h"
#include "table/schemas/otf2.h"

static void put_value(const struct otf2_archive *archive, struct otf2_value value, struct pfl_buffer *out)
{
    pfl_name text = value.type == OTF2_STRING ? otf2_string(archive, value.bits) : 0;
    if (text)
        pfl_put_json_string(out, pfl_dict_str(&archive->source->names, text));
    else if (value.type == OTF2_STRING || (otf2_is_reference(value.type) && otf2_is_undefined(value)))
        pfl_puts(out, "null");
    else if (value.type == OTF2_FLOAT || value.type == OTF2_DOUBLE)
        pfl_put_json_double(out, otf2_as_double(value));
    else if (value.type >= OTF2_I8 && value.type <= OTF2_I64)
        pfl_put_i64(out, (int64_t)value.bits);
    else
        pfl_put_u64(out, value.bits);
}

static void put_list(const struct otf2_archive *archive, const struct otf2_record *record, bool keyed,
                     struct pfl_buffer *out)
{
    pfl_putc(out, keyed ? '{' : '[');
    for (size_t i = 0; i < record->list.count; i++) {
        struct otf2_value item = record->list.at[i];
        pfl_puts(out, i ? "," : "");
        pfl_name name = record->kind == &otf2_attribute_list ? otf2_name_of(archive, OTF2_ATTRIBUTE, item.key) : 0;
        if (name)
            pfl_put_json_string(out, pfl_dict_str(&archive->source->names, name));
        else if (keyed)
            pfl_putf(out, "\"%u\"", item.key);
        pfl_puts(out, keyed ? ":" : "");
        put_value(archive, item, out);
    }
    pfl_putc(out, keyed ? '}' : ']');
}

struct pfl_str otf2_describe_fields(const struct otf2_archive *archive, const struct otf2_record *record,
                                    struct pfl_buffer *out)
{
    out->size = 0;
    pfl_putc(out, '{');
    for (unsigned i = 0; i < record->present; i++) {
        const struct otf2_field *field = &record->kind->fields[i];
        pfl_puts(out, i ? ",\"" : "\"");
        pfl_puts(out, field->name);
        pfl_puts(out, "\":");
        if (field->count_type)
            put_list(archive, record, field->type == OTF2_PROPERTY, out);
        else if (field->type == OTF2_TEXT)
            pfl_put_json_string(out, record->text);
        else if (otf2_is_undefined(record->values[i]) &&
                 strcmp(field->name, "value") != 0) // A user's value is never undefined.
            pfl_puts(out, "null");
        else
            put_value(archive, record->values[i], out);
    }
    pfl_putc(out, '}');
    return pfl_buffer_str(out);
}

struct pfl_str otf2_describe_attributes(const struct otf2_archive *archive, const struct otf2_record *list,
                                        struct pfl_buffer *out)
{
    out->size = 0;
    put_list(archive, list, true, out);
    return pfl_buffer_str(out);
}

struct listing {
    struct pfl_scan *scan;
    struct pfl_buffer fields, bytes;
    uint64_t visited;
    struct otf2_file file; /**< Follows behind, for the bytes of definitions that the catalogue does not have. */
    uint64_t passed;
};

static pfl_error *find_bytes(struct listing *listing, struct otf2_raw *out)
{
    const struct otf2_archive *archive = listing->scan->source->state;
    if (!listing->passed) {
        pfl_putf(&listing->file.path, "%.*s.def", STR_ARGS(archive->stem));
        TRY(otf2_file_open(&listing->file, archive->source->settings->store, archive->definition_chunk_size, false));
    }
    for (; listing->passed < listing->visited; listing->passed++)
        TRY(otf2_file_next(&listing->file, out));
    return NULL;
}

static pfl_error *add_definition(struct listing *listing, uint8_t id, const struct otf2_record *record)
{
    struct pfl_scan *scan = listing->scan;
    const struct otf2_archive *archive = scan->source->state;
    struct definitions_row row = {.id = PFL_NULL_U64};
    TRY(pfl_intern(&scan->source->names, pfl_cstr(record->kind->name), &row.type));
    for (unsigned i = 0; i < record->present; i++) {
        const struct otf2_field *field = &record->kind->fields[i];
        if (strcmp(field->name, "id") == 0)
            row.id = record->values[i].bits;
        else if (strcmp(field->name, "name") == 0)
            row.name = otf2_string(archive, record->values[i].bits);
        else if (field->type == OTF2_TEXT)
            TRY(pfl_intern(&scan->source->names, record->text, &row.name));
    }
    if (pfl_scan_wants(scan, TABLE_definitions, definitions_fields))
        row.fields = otf2_describe_fields(archive, record, &listing->fields);
    if (pfl_scan_wants(scan, TABLE_definitions, definitions_record)) {
        listing->bytes.size = 0;
        otf2_encode(&listing->bytes, id, record);
        row.record = pfl_buffer_str(&listing->bytes);
    }
    TRY(pfl_buffer_check(listing->fields.failed ? &listing->fields : &listing->bytes));
    return definitions_add(scan->tables[TABLE_definitions], row);
}

// One of an unknown type has nothing to show but its bytes, so it is a row only where those are asked for.
static pfl_error *list_definition(void *context, uint8_t id, const struct otf2_record *record)
{
    static const struct otf2_kind no_fields = {.name = "UNKNOWN"};
    struct listing *listing = context;
    listing->visited++;
    if (record)
        return add_definition(listing, id, record);
    if (!pfl_scan_wants(listing->scan, TABLE_definitions, definitions_record))
        return NULL;
    struct otf2_raw raw = {0};
    TRY(find_bytes(listing, &raw));
    struct pfl_str body = {(const char *)raw.body.pos, cursor_left(&raw.body)};
    return add_definition(listing, id, &(struct otf2_record){.kind = &no_fields, .tail = body});
}

pfl_error *otf2_list_definitions(struct pfl_scan *scan)
{
    struct listing listing = {.scan = scan};
    pfl_error *error = otf2_each_definition(scan->source->state, scan->job, list_definition, &listing);
    pfl_buffer_free(&listing.fields);
    pfl_buffer_free(&listing.bytes);
    otf2_file_close(&listing.file);
    if (error && scan->source->settings->options.salvage && pfl_error_blames_input(error))
        pfl_error_free(TAKE(error)); // Opening the archive met the same damage, and counted it.
    return error;
}
