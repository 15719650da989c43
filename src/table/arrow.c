#include "table/arrow.h"

#include "base/bytes.h"
#include "base/text.h"
#include "table/nulls.h"

enum { MOST_ROWS = 8192, MOST_TEXT = 16 << 20 };
enum { RECENT_NAMES = 512, SHORT_NAME = 32 };

// A consumer may move a child out and release it after its parent, so every child owns its memory. The parent owns
// one block: the children, and then the pointers to them.

struct column_buffers {
    const void *buffers[3];
    struct pfl_buffer text;
    uint64_t validity[MOST_ROWS / 64];
    uint64_t values[]; /**< Or offsets into `text`. */
};

struct stream {
    struct pfl_producer producer;
    struct pfl_selection selection;
    const struct pfl_batch *batch;
    size_t next_row;
    uint64_t rows_left;
    bool ended;
};

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

static void put_sized(struct pfl_buffer *out, const char *text)
{
    pfl_put(out, &(int32_t){(int32_t)strlen(text)}, sizeof(int32_t));
    pfl_puts(out, text);
}

static pfl_error *export_field(const struct pfl_column *column, struct ArrowSchema *out)
{
    const struct pfl_type_info *type = &pfl_types[column->type];
    SCOPED_BUFFER(metadata);
    pfl_put(&metadata, &(int32_t){type->unit ? 2 : 1}, sizeof(int32_t));
    put_sized(&metadata, PFL_ARROW_TYPE_KEY);
    put_sized(&metadata, type->name);
    if (type->unit) {
        put_sized(&metadata, "unit");
        put_sized(&metadata, type->unit);
    }
    TRY(pfl_buffer_check(&metadata));
    *out = (struct ArrowSchema){.format = type->arrow_format,
                                .name = column->name,
                                .metadata = metadata.at,
                                .flags = ARROW_FLAG_NULLABLE,
                                .release = release_schema};
    out->private_data = TAKE(metadata.at);
    return NULL;
}

static pfl_error *export_schema(const struct pfl_selection *selection, struct ArrowSchema *out)
{
    struct ArrowSchema *fields;
    TRY(ALLOCATE(fields, (size_t)selection->count * 2));
    *out = (struct ArrowSchema){.format = "+s",
                                .name = selection->schema->name,
                                .children = (struct ArrowSchema **)(fields + selection->count),
                                .release = release_schema,
                                .private_data = fields};
    for (unsigned i = 0; i < selection->count; i++, out->n_children++) {
        out->children[i] = &fields[i];
        pfl_error *error = export_field(pfl_selected_column(selection, i), &fields[i]);
        if (error) {
            release_schema(out);
            return error;
        }
    }
    return NULL;
}

static void release_column(struct ArrowArray *array)
{
    struct column_buffers *owned = array->private_data;
    pfl_buffer_free(&owned->text);
    free(owned);
    array->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    free(array->private_data);
    array->release = NULL;
}

static void mark_null(struct ArrowArray *array, size_t row)
{
    struct column_buffers *owned = array->private_data;
    owned->validity[row / 64] &= ~PFL_BIT(row % 64);
    owned->buffers[0] = owned->validity;
    array->null_count++;
}

static struct pfl_str text_cell(const struct pfl_batch *batch, unsigned column, size_t row, bool *as_it_is)
{
    enum pfl_type type = batch->schema->columns[column].type;
    if (pfl_types[type].storage != PFL_AS_NAME) {
        *as_it_is = type != PFL_TYPE_TEXT;
        return pfl_batch_text(batch, ((const struct pfl_span *)batch->columns[column])[row]);
    }
    pfl_name code = ((const pfl_name *)batch->columns[column])[row];
    *as_it_is = !code || pfl_dict_entry(batch->names, code)->utf8;
    return pfl_dict_str(batch->names, code);
}

// Most names are short, and a call of memcpy() would cost more than copying them.
static ALWAYS_INLINE void copy_text(char *to, const char *from, size_t size)
{
    if (size - 8 <= 24) {
        size_t second = MIN(size - 8, 8), third = MIN(size - 8, 16);
        memcpy(to, from, 8);
        memcpy(to + second, from + second, 8);
        memcpy(to + third, from + third, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size - 2 < 6) {
        size_t second = MIN(size - 2, 2), third = MIN(size - 2, 4);
        memcpy(to, from, 2);
        memcpy(to + second, from + second, 2);
        memcpy(to + third, from + third, 2);
        memcpy(to + size - 2, from + size - 2, 2);
    } else {
        memcpy(to, from, size);
    }
}

// Many a column has only nulls. Returns how many rows it took, in whole words of the bitmap.
static size_t export_leading_nulls(const pfl_name *codes, struct ArrowArray *out)
{
    static const pfl_name nulls[64];
    struct column_buffers *owned = out->private_data;
    size_t rows = 0;
    for (; rows + 64 <= (size_t)out->length && memcmp(codes + rows, nulls, sizeof nulls) == 0; rows += 64) {
        owned->validity[rows / 64] = 0;
        owned->buffers[0] = owned->validity;
    }
    memset(owned->values, 0, (rows + 1) * sizeof(int32_t));
    out->null_count += (int64_t)rows;
    return rows;
}

// The quick way for a column of names. It returns how many rows it took, and stops at one that is long or not UTF-8.
static size_t export_short_names(const struct pfl_dict *names, const pfl_name *codes, struct ArrowArray *out)
{
    struct column_buffers *owned = out->private_data;
    int32_t *offsets = (int32_t *)owned->values;
    size_t rows = (size_t)out->length, size = 0, row = export_leading_nulls(codes, out);
    pfl_name recent[RECENT_NAMES] = {0}; // Looking a name up takes longer than copying it.
    uint8_t sizes[RECENT_NAMES];
    char texts[RECENT_NAMES][SHORT_NAME];
    for (struct pfl_buffer text = owned->text; row < rows; offsets[++row] = (int32_t)size) {
        pfl_name code = codes[row];
        size_t place = code % RECENT_NAMES;
        if (!code) {
            mark_null(out, row);
            continue;
        }
        if (likely(recent[place] == code && text.capacity - size > SHORT_NAME)) {
            memcpy(text.at + size, texts[place], SHORT_NAME);
            size += sizes[place];
            continue;
        }
        struct pfl_dict_entry name = *pfl_dict_entry(names, code);
        if (unlikely(!name.utf8 || name.size > MOST_TEXT / MOST_ROWS))
            break;
        if (unlikely(text.capacity - size <= name.size)) {
            owned->text.size = size;
            if (!pfl_buffer_grow(&owned->text, (rows - row) * MIN(name.size, 32) + name.size))
                break;
            text = owned->text;
        }
        copy_text(text.at + size, name.at, name.size);
        size += name.size;
        if (name.size <= SHORT_NAME) {
            recent[place] = code;
            sizes[place] = (uint8_t)name.size;
            copy_text(texts[place], name.at, name.size);
        }
    }
    owned->text.size = size;
    return row;
}

// Stops early where the text grows long, which shortens the array.
static pfl_error *export_text(const struct pfl_batch *batch, unsigned column, size_t first, struct ArrowArray *out)
{
    struct column_buffers *owned = out->private_data;
    int32_t *offsets = (int32_t *)owned->values;
    offsets[0] = 0;
    bool has_names = pfl_types[batch->schema->columns[column].type].storage == PFL_AS_NAME;
    size_t row =
        has_names ? export_short_names(batch->names, (const pfl_name *)batch->columns[column] + first, out) : 0;
    for (; row < (size_t)out->length && owned->text.size < MOST_TEXT; row++) {
        bool as_it_is;
        struct pfl_str text = text_cell(batch, column, first + row, &as_it_is);
        if (!text.at)
            mark_null(out, row);
        else if (as_it_is)
            pfl_put_str(&owned->text, text);
        else
            pfl_put_utf8(&owned->text, text);
        offsets[row + 1] = (int32_t)owned->text.size;
    }
    out->length = (int64_t)row;
    out->n_buffers = 3;
    owned->buffers[2] = pfl_buffer_str(&owned->text).at;
    return owned->text.size > INT32_MAX ? pfl_no_memory() : pfl_buffer_check(&owned->text);
}

#define MARK_NULLS(type, is_null)                                         \
    for (size_t row = 0; row < rows; row++) {                             \
        type value = ((const type *)batch->columns[column])[first + row]; \
        if (unlikely(is_null))                                            \
            mark_null(out, row);                                          \
    }

// A multiplication gathers the lowest bits of eight bytes in the top one.
static void pack_flags(const bool *flags, size_t count, uint8_t *out)
{
    size_t row = 0;
    for (; row + 8 <= count; row += 8)
        out[row / 8] = (uint8_t)(load64(flags + row, false) * 0x0102040810204080 >> 56);
    for (; row < count; row++)
        out[row / 8] |= (uint8_t)(flags[row] << row % 8);
}

static pfl_error *export_column(const struct pfl_batch *batch, unsigned column, size_t first, size_t rows,
                                struct ArrowArray *out)
{
    struct column_buffers *owned = malloc(sizeof *owned + (rows + 1) * sizeof(uint64_t));
    if (!owned)
        return pfl_no_memory();
    *owned = (struct column_buffers){.buffers = {NULL, owned->values}};
    memset(owned->validity, 0xff, sizeof owned->validity);
    *out = (struct ArrowArray){.length = (int64_t)rows,
                               .n_buffers = 2,
                               .buffers = owned->buffers,
                               .release = release_column,
                               .private_data = owned};
    if (column == PFL_SOURCE_COLUMN) {
        for (uint64_t i = 0, pair = batch->source * UINT64_C(0x100000001); i * 2 < rows; i++)
            owned->values[i] = pair;
        for (size_t row = 0; batch->source == PFL_NONE && row < rows; row++)
            mark_null(out, row);
        return NULL;
    }
    switch (pfl_types[batch->schema->columns[column].type].storage) {
    case PFL_AS_U32:
        if (pfl_copy_ids(owned->values, (const uint32_t *)batch->columns[column] + first, rows))
            MARK_NULLS(uint32_t, value == PFL_NONE)
        return NULL;
    case PFL_AS_I64:
        if (pfl_copy_integers(owned->values, (const int64_t *)batch->columns[column] + first, rows))
            MARK_NULLS(int64_t, value == PFL_NULL_I64)
        return NULL;
    case PFL_AS_U64:
        memcpy(owned->values, (const uint64_t *)batch->columns[column] + first, rows * sizeof(uint64_t));
        MARK_NULLS(uint64_t, value == PFL_NULL_U64 && batch->schema->columns[column].type != PFL_TYPE_KEY)
        return NULL;
    case PFL_AS_F64:
        memcpy(owned->values, (const double *)batch->columns[column] + first, rows * sizeof(double));
        MARK_NULLS(double, isnan(value))
        return NULL;
    case PFL_AS_BOOL:
        memset(owned->values, 0, (rows / 64 + 1) * sizeof(uint64_t));
        pack_flags((const bool *)batch->columns[column] + first, rows, (uint8_t *)owned->values);
        return NULL;
    default:
        return export_text(batch, column, first, out);
    }
}

// The array is as long as its shortest column. Arrow lets the others be longer, but not every consumer does.
static pfl_error *export_rows(const struct stream *stream, size_t rows, struct ArrowArray *out)
{
    static const void *const no_buffer;
    struct ArrowArray *columns;
    TRY(ALLOCATE(columns, (size_t)stream->selection.count * 2));
    *out = (struct ArrowArray){.length = (int64_t)rows,
                               .n_buffers = 1,
                               .buffers = (const void **)&no_buffer,
                               .children = (struct ArrowArray **)(columns + stream->selection.count),
                               .release = release_array,
                               .private_data = columns};
    for (unsigned i = 0; i < stream->selection.count; i++) {
        struct ArrowArray *column = out->children[out->n_children++] = &columns[i];
        pfl_error *error =
            export_column(stream->batch, stream->selection.columns[i], stream->next_row, (size_t)out->length, column);
        if (error) {
            release_array(out);
            return error;
        }
        out->length = column->length;
    }
    for (unsigned i = 0; i < stream->selection.count; i++) {
        struct ArrowArray *column = &columns[i];
        for (; column->length > out->length; column->length--) {
            const uint64_t *validity = column->buffers[0];
            size_t last = (size_t)column->length - 1;
            column->null_count -= validity && !(validity[last / 64] & PFL_BIT(last % 64));
        }
    }
    return NULL;
}

static pfl_error *read_array(struct stream *stream, struct ArrowArray *out)
{
    if (stream->producer.job && !stream->ended)
        TRY(pfl_job_check(stream->producer.job));
    while (!stream->ended && (!stream->batch || stream->next_row == stream->batch->rows)) {
        stream->next_row = 0;
        TRY(stream->producer.next(stream->producer.context, &stream->batch));
        stream->ended = !stream->batch;
    }
    if (!stream->ended && !stream->rows_left) {
        stream->ended = true;
        if (stream->producer.stop)
            stream->producer.stop(stream->producer.context);
    }
    if (stream->ended)
        return NULL;
    TRY(export_rows(stream, MIN(MIN(stream->batch->rows - stream->next_row, MOST_ROWS), stream->rows_left), out));
    stream->next_row += (size_t)out->length;
    stream->rows_left -= (uint64_t)out->length;
    return NULL;
}

static pfl_error *next_array(void *context, struct ArrowArray *out)
{
    struct stream *stream = context;
    pfl_job_set_waiting(stream->producer.job, true);
    pfl_error *error = read_array(stream, out);
    pfl_job_set_waiting(stream->producer.job, false);
    return error;
}

static pfl_error *give_schema(void *context, struct ArrowSchema *out)
{
    return export_schema(&((struct stream *)context)->selection, out);
}

static void close_stream(void *context)
{
    struct stream *stream = context;
    stream->producer.close(stream->producer.context);
    free(stream);
}

pfl_error *pfl_arrow_stream(struct pfl_producer producer, const struct pfl_selection *selection, uint64_t limit,
                            struct ArrowArrayStream *out)
{
    struct stream *stream = malloc(sizeof *stream);
    if (!stream) {
        producer.close(producer.context);
        return pfl_no_memory();
    }
    *stream = (struct stream){.producer = producer, .selection = *selection, .rows_left = limit};
    struct pfl_pool *pool = producer.job ? producer.job->caller->pool : NULL;
    return pfl_arrow_stream_from((struct pfl_arrays){stream, give_schema, next_array, close_stream, pool}, out);
}

struct listing {
    const struct pfl_table_set *sources;
    size_t count, next;
    pfl_table table;
};

static pfl_error *next_listed(void *context, const struct pfl_batch **out)
{
    struct listing *listing = context;
    *out = listing->next < listing->count ? listing->sources[listing->next++].of[listing->table] : NULL;
    return NULL;
}

pfl_error *pfl_arrow_stream_of(const struct pfl_table_set *sources, size_t count, pfl_table table,
                               struct ArrowArrayStream *out)
{
    struct listing *listing;
    TRY(ALLOCATE(listing, 1));
    *listing = (struct listing){sources, count, 0, table};
    struct pfl_selection selection = pfl_select_default(table);
    return pfl_arrow_stream((struct pfl_producer){listing, next_listed, free, NULL}, &selection, UINT64_MAX, out);
}

struct single {
    struct pfl_batch batch;
    bool given;
};

static pfl_error *next_single(void *context, const struct pfl_batch **out)
{
    struct single *single = context;
    *out = single->given ? NULL : &single->batch;
    single->given = true;
    return NULL;
}

static void close_single(void *context)
{
    pfl_batch_free(&((struct single *)context)->batch);
    free(context);
}

pfl_error *pfl_arrow_stream_taking(struct pfl_batch *batch, struct ArrowArrayStream *out)
{
    struct single *single;
    TRY(ALLOCATE(single, 1));
    single->batch = *batch;
    *batch = pfl_batch_of(batch->schema->table, batch->source, NULL);
    struct pfl_selection selection = pfl_select_default(batch->schema->table);
    return pfl_arrow_stream((struct pfl_producer){single, next_single, close_single}, &selection, UINT64_MAX, out);
}
