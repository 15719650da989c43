#include "subjects/io/export/darshan_lines.h"

#include <inttypes.h>

#include "subjects/pieces.h"

/** Text is copied in whole blocks, past its end. A piece of output stays in the second-level cache. */
enum { BLOCK = 32, LABEL_SIZE = 2 * BLOCK, LINES_PER_PIECE = 4096, MOST_PIECES = 16 };

struct counter {
    char label[LABEL_SIZE];
    unsigned label_size, column;
    enum pfl_type type;
};

struct piece {
    struct pfl_buffer text;
    struct pfl_darshan_record record;
};

struct pfl_darshan_rows {
    struct pfl_exporting *exporting;
    struct pfl_str module;
    const struct pfl_schema *schema;
    VEC(struct counter) counters;
    bool bare; /**< AutoPerf's lines have no name or mount, and it leaves out what it did not time. */
    const struct pfl_batch *batch;
    size_t rows_per_piece;
    struct piece pieces[MOST_PIECES];
};

void pfl_darshan_record_free(struct pfl_darshan_record *record)
{
    pfl_buffer_free(&record->head);
    pfl_buffer_free(&record->tail);
}

void pfl_darshan_begin_record(struct pfl_darshan_record *record, struct pfl_str module, int64_t rank, uint64_t id,
                              struct pfl_str name, struct pfl_str mount, struct pfl_str type)
{
    record->head.size = record->tail.size = 0;
    pfl_put_str(&record->head, module);
    pfl_putc(&record->head, '\t');
    pfl_put_i64(&record->head, rank);
    pfl_putc(&record->head, '\t');
    pfl_put_u64(&record->head, id);
    pfl_putc(&record->head, '\t');
    const struct pfl_str fields[] = {name, mount, type};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        pfl_putc(&record->tail, '\t');
        pfl_put_str(&record->tail, fields[i]);
    }
    pfl_putc(&record->tail, '\n');
    pfl_buffer_reserve(&record->head, 2 * BLOCK);
    pfl_buffer_reserve(&record->tail, 2 * BLOCK);
}

static pfl_error *add_counter(struct pfl_darshan_rows *rows, unsigned column)
{
    struct counter counter = {.column = column, .type = rows->schema->columns[column].type};
    char *end = stpncpy(counter.label, rows->schema->columns[column].name, LABEL_SIZE - 1);
    *end = '\t';
    counter.label_size = (unsigned)(end + 1 - counter.label);
    return VEC_PUSH(&rows->counters, counter);
}

// Darshan's counters are in capitals. Two are not printed in the order in which they are stored.
static pfl_error *list_counters(struct pfl_darshan_rows *rows, const struct pfl_schema *schema)
{
    pfl_table table = schema->table;
    rows->schema = schema;
    rows->counters.count = 0;
    rows->bare = table == TABLE_apmpi || table == TABLE_apmpi_job || table == TABLE_apxc || table == TABLE_apxc_job;
    unsigned first = table == TABLE_apmpi ? apmpi_MPI_PROCESSOR_NAME : 0;
    unsigned last = table == TABLE_h5d || table == TABLE_pnetcdf_var ? RECORD_COUNTERS : 0;
    if (first)
        TRY(add_counter(rows, first));
    for (unsigned column = RECORD_COUNTERS; column < schema->column_count; column++)
        if (column != first && column != last && schema->columns[column].name[0] < 'a')
            TRY(add_counter(rows, column));
    rows->rows_per_piece = MAX(LINES_PER_PIECE / schema->column_count, 1);
    return last ? add_counter(rows, last) : NULL;
}

static struct pfl_str text_at(const struct pfl_batch *batch, unsigned column, size_t row)
{
    return pfl_batch_text(batch, ((const struct pfl_span *)batch->columns[column])[row]);
}

static uint64_t word_at(const struct pfl_batch *batch, unsigned column, size_t row)
{
    return ((const uint64_t *)batch->columns[column])[row];
}

// For DAOS the pool and the container stand in for the mount point, and an object's id for its name.
static void locate_in_daos(const struct pfl_batch *batch, size_t row, struct pfl_buffer *name, struct pfl_buffer *mount)
{
    static const char nil[] = "00000000-0000-0000-0000-000000000000";
    bool object = batch->schema->table == TABLE_daos;
    struct pfl_str pool = text_at(batch, object ? daos_pool : dfs_pool, row);
    struct pfl_str container = text_at(batch, object ? daos_container : dfs_container, row);
    if (object)
        pfl_putf(name, "%" PRIu64 ".%" PRIu64, word_at(batch, daos_oid_hi, row), word_at(batch, daos_oid_lo, row));
    else
        pfl_put_str(name, pfl_darshan_name(text_at(batch, RECORD_NAME, row)));
    if (!object && (pfl_str_is(pool, nil) || pfl_str_is(container, nil)))
        pfl_puts(mount, "UNKNOWN");
    else
        pfl_putf(mount, "%.*s:%.*s", STR_ARGS(pool), STR_ARGS(container));
}

static void begin_row(const struct pfl_darshan_rows *rows, size_t row, struct pfl_darshan_record *record)
{
    const struct pfl_batch *batch = rows->batch;
    pfl_table table = batch->schema->table;
    SCOPED_BUFFER(own_name);
    SCOPED_BUFFER(own_mount);
    struct pfl_str name = {0}, mount = {0}, type = {0};
    if (table == TABLE_dfs || table == TABLE_daos) {
        locate_in_daos(batch, row, &own_name, &own_mount);
        name = pfl_buffer_str(&own_name);
        mount = pfl_buffer_str(&own_mount);
        type = pfl_cstr("N/A");
    } else if (!rows->bare) {
        name = text_at(batch, RECORD_NAME, row);
        struct pfl_darshan_mount found = pfl_darshan_mount_of(rows->exporting->source, name);
        name = !name.at && table == TABLE_bgq ? pfl_cstr("darshan-bgq-record") : pfl_darshan_name(name);
        mount = found.point;
        type = found.type;
    }
    pfl_darshan_begin_record(record, rows->module, (int64_t)word_at(batch, RECORD_RANK, row),
                             word_at(batch, RECORD_ID, row), name, mount, type);
    record->tail.failed |= own_name.failed || own_mount.failed;
}

static ALWAYS_INLINE char *copy_blocks(char *out, const char *text, size_t size)
{
    memcpy(out, text, 2 * BLOCK);
    for (size_t done = 2 * BLOCK; done < size; done += BLOCK)
        memcpy(out + done, text + done, BLOCK);
    return out + size;
}

// Returns NULL for a line that is left out.
static ALWAYS_INLINE char *format_value(const struct pfl_darshan_rows *rows, const struct counter *counter, size_t row,
                                        char *out)
{
    const void *cells = rows->batch->columns[counter->column];
    if (counter->type == PFL_TYPE_REAL) {
        double value = ((const double *)cells)[row];
        if (((const uint64_t *)cells)[row] == 0)
            return mempcpy(out, "0.000000", strlen("0.000000"));
        return rows->bare && isnan(value) ? NULL : pfl_format_fixed(out, value, 6);
    }
    if (unlikely(counter->type == PFL_TYPE_TEXT)) {
        struct pfl_str text = text_at(rows->batch, counter->column, row);
        return text.at ? mempcpy(out, text.at, MIN(text.size, PFL_FIXED_SIZE)) : out;
    }
    uint64_t value = ((const uint64_t *)cells)[row];
    if (likely(value < 10)) {
        *out = (char)('0' + value);
        return out + 1;
    }
    return counter->type == PFL_TYPE_KEY ? pfl_format_u64(out, value) : pfl_format_i64(out, (int64_t)value);
}

static void put_counters(const struct pfl_darshan_rows *rows, size_t row, struct piece *piece)
{
    const struct pfl_str head = pfl_buffer_str(&piece->record.head), tail = pfl_buffer_str(&piece->record.tail);
    piece->text.failed |= piece->record.head.failed || piece->record.tail.failed;
    size_t longest = head.size + LABEL_SIZE + PFL_FIXED_SIZE + tail.size + 2 * BLOCK;
    if (piece->text.failed || !pfl_buffer_reserve(&piece->text, longest * rows->counters.count))
        return;
    char *out = piece->text.at + piece->text.size;
    const struct counter *end = rows->counters.at + rows->counters.count;
    for (const struct counter *counter = rows->counters.at; counter < end; counter++) {
        char *label = copy_blocks(out, head.at, head.size);
        memcpy(label, counter->label, LABEL_SIZE);
        char *after = format_value(rows, counter, row, label + counter->label_size);
        out = after ? copy_blocks(after, tail.at, tail.size) : out;
    }
    piece->text.size = (size_t)(out - piece->text.at);
}

static void put_servers(struct pfl_str array, struct piece *piece)
{
    for (size_t start = 1, end = 1, server = 0; start + 1 < array.size; start = ++end, server++) {
        while (array.at[end] != ',' && array.at[end] != ']')
            end++;
        pfl_darshan_open_line(&piece->text, &piece->record);
        pfl_putf(&piece->text, "MDHIM_SERVER_%zu\t%.*s", server, (int)(end - start), array.at + start);
        pfl_darshan_close_line(&piece->text, &piece->record);
    }
}

static pfl_error *format_piece(void *context, size_t index, unsigned slot)
{
    struct pfl_darshan_rows *rows = context;
    struct piece own = rows->pieces[slot], *piece = &own; // Those of other threads share its cache lines.
    size_t first = index * rows->rows_per_piece;
    for (size_t row = first; row < MIN(first + rows->rows_per_piece, rows->batch->rows); row++) {
        begin_row(rows, row, &piece->record);
        put_counters(rows, row, piece);
        if (rows->schema->table == TABLE_mdhim)
            put_servers(text_at(rows->batch, mdhim_servers, row), piece);
    }
    rows->pieces[slot] = own;
    return pfl_buffer_check(&piece->text);
}

static pfl_error *write_piece(void *context, size_t index, unsigned slot)
{
    struct pfl_darshan_rows *rows = context;
    return pfl_write_piece(rows->exporting->output, &rows->pieces[slot].text);
}

pfl_error *pfl_darshan_write_rows(struct pfl_darshan_rows *rows, struct pfl_str module, const struct pfl_batch *batch)
{
    if (rows->schema != batch->schema)
        TRY(list_counters(rows, batch->schema));
    rows->module = module;
    rows->batch = batch;
    struct pfl_pool *pool = rows->exporting->job->caller->pool;
    size_t count = (batch->rows + rows->rows_per_piece - 1) / rows->rows_per_piece;
    return pfl_pool_run(pool, &(struct pfl_pipeline){rows, count, pfl_pool_slots(pool, MIN(count, MOST_PIECES)), NULL,
                                                     format_piece, write_piece});
}

pfl_error *pfl_darshan_rows_create(struct pfl_exporting *exporting, struct pfl_darshan_rows **out)
{
    TRY(ALLOCATE(*out, 1));
    (*out)->exporting = exporting;
    return NULL;
}

void pfl_darshan_rows_destroy(struct pfl_darshan_rows *rows)
{
    for (size_t i = 0; rows && i < MOST_PIECES; i++) {
        pfl_buffer_free(&rows->pieces[i].text);
        pfl_darshan_record_free(&rows->pieces[i].record);
    }
    free(rows ? rows->counters.at : NULL);
    free(rows);
}
