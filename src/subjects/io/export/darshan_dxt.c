// The text of darshan-dxt-parser. The reader hands over the Lustre layouts first, and a record before its segments.
#include <inttypes.h>
#include <stdio.h>

#include "base/digits.h"
#include "subjects/io/export/darshan_text.h"
#include "subjects/io/subject.h"
#include "subjects/io/sums/striping.h"
#include "subjects/pieces.h"

/** Room for a line, less its OSTs. */
enum { LONGEST_LINE = 2 * PFL_FIXED_SIZE + 6 * PFL_NUMBER_SIZE, OPENING_SIZE = 48 };

/** Segments wait until there are enough for all threads to format a few pieces. */
enum { LINES_PER_PIECE = 512, MOST_WAITING_LINES = 48 * LINES_PER_PIECE, MOST_COMMENTS = 1 << 20 };

struct segment {
    int64_t number, offset, length;
    double start, end;
    uint64_t thread;
    uint32_t section;
    bool reads;
};

/** Waiting segments of one record. */
struct section {
    size_t first, comments_start, comments_end; /**< The comments come before its first segment. */
    bool threaded;
    struct pfl_stripe_layout layout;
    char openings[2][OPENING_SIZE]; /**< What the lines of its writes and of its reads start with. */
    size_t opening_size;
};

struct tracer {
    struct pfl_exporting *exporting;
    struct pfl_striping striping;
    VEC(int64_t) threads; /**< By record. */
    struct pfl_map seen;  /**< The threads of the record at hand. */
    VEC(struct dxt_records_row) waiting;
    size_t next_waiting, modules_entered;

    // Of the record at hand:
    struct dxt_records_row record;
    struct section section;

    // Not yet written:
    struct pfl_buffer comments;
    VEC(struct section) sections;
    VEC(struct segment) segments;
};

static pfl_error *count_threads(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct tracer *tracer = context;
    struct dxt_arrays rows = dxt_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        if ((size_t)rows.record[i] >= tracer->threads.count) {
            pfl_map_free(&tracer->seen);
            TRY(VEC_EXTEND(&tracer->threads, (size_t)rows.record[i] + 1, 0));
        }
        if (pfl_map_get(&tracer->seen, 0, rows.thread[i]) == PFL_NONE) {
            TRY(pfl_map_put(&tracer->seen, 0, rows.thread[i], 0));
            tracer->threads.at[rows.record[i]]++;
        }
    }
    return NULL;
}

static void put_layout(struct pfl_buffer *out, struct pfl_stripe_layout layout)
{
    pfl_puts(out, "# DXT, Lustre stripe components:\n");
    for (size_t i = 0; i < layout.count; i++) {
        const struct pfl_stripe_component *component = &layout.components[i];
        pfl_putf(out, "#\t[Component %zu] stripe_ext: %" PRId64 " - ", i + 1, component->start);
        if (component->end == INT64_MAX)
            pfl_puts(out, "EOF");
        else
            pfl_put_i64(out, component->end);
        pfl_putf(out, ", stripe_size: %" PRId64 ", stripe_count: %" PRId64 ", OSTs:", component->size,
                 component->count);
        for (int64_t stripe = 0; stripe < component->count; stripe++)
            pfl_putf(out, " %" PRId64, component->osts[stripe]);
        pfl_putc(out, '\n');
    }
}

// Opens the DXT modules up to the one of this name, or all that are left.
static void enter_modules(struct tracer *tracer, const char *name)
{
    const struct pfl_batch *modules = tracer->exporting->source->held.of[TABLE_io_modules];
    while (tracer->modules_entered < modules->rows) {
        struct io_modules_row module = io_modules_get(modules, tracer->modules_entered++);
        if (pfl_str_is(module.table, "dxt"))
            pfl_darshan_put_banner(&tracer->comments, module);
        if (name && pfl_str_is(module.module, name))
            return;
    }
}

static void enter_record(struct tracer *tracer, struct dxt_records_row record)
{
    const struct pfl_dict *names = &tracer->exporting->source->names;
    struct pfl_buffer *out = &tracer->comments;
    const char *module = pfl_dict_cstr(names, record.module);
    if (!tracer->record.module)
        pfl_striping_conclude(&tracer->striping);
    if (record.module != tracer->record.module)
        enter_modules(tracer, module);
    tracer->record = record;
    tracer->section.threaded = record.threaded;
    tracer->section.layout =
        strcmp(module, "DXT_POSIX") == 0 ? pfl_layout_of(&tracer->striping, record.id) : (struct pfl_stripe_layout){0};
    for (int reads = 0; reads < 2; reads++)
        tracer->section.opening_size =
            (size_t)snprintf(tracer->section.openings[reads], OPENING_SIZE, " X%s%8" PRId64 "%7s",
                             module + strlen("DXT"), record.rank, reads ? "read" : "write");
    struct pfl_darshan_mount mount = pfl_darshan_mount_of(tracer->exporting->source, pfl_dict_str(names, record.name));
    int64_t threads = (size_t)record.record < tracer->threads.count ? tracer->threads.at[record.record] : 1;
    pfl_putf(out,
             "\n# DXT, file_id: %" PRIu64 ", file_name: %.*s\n# DXT, rank: %" PRId64 ", hostname: %s\n"
             "# DXT, number of threads: %" PRId64 "\n# DXT, write_count: %" PRId64 ", read_count: %" PRId64 "\n"
             "# DXT, mnt_pt: %.*s, fs_type: %.*s\n",
             record.id, STR_ARGS(pfl_darshan_name(pfl_dict_str(names, record.name))), record.rank,
             pfl_dict_cstr(names, record.host), MAX(threads, 1), record.writes, record.reads, STR_ARGS(mount.point),
             STR_ARGS(mount.type));
    if (tracer->section.layout.count)
        put_layout(out, tracer->section.layout);
    pfl_putf(
        out,
        "# Module    Rank  Wt/Rd  Segment          Offset          Length    Start(s)      End(s)%s   Pthread-ID\n",
        tracer->section.layout.count ? "   [OST]" : "");
}

// Names each OST that a request touches, once for each component.
static void put_osts(struct pfl_buffer *out, struct pfl_stripe_layout layout, int64_t offset, int64_t length)
{
    int64_t end = offset + length;
    for (const struct pfl_stripe_component *part = layout.components; part < layout.components + layout.count; part++) {
        if (part->count <= 0 || part->size <= 0 || part->start < 0 || offset < part->start)
            continue;
        int64_t stripe = (offset - part->start) / part->size;
        for (int64_t named = 1; offset < MIN(end, part->end); named++, stripe++) {
            pfl_puts(out, " [");
            pfl_put_i64(out, part->osts[stripe % part->count]);
            pfl_putc(out, ']');
            __int128 next = part->start + (__int128)(stripe + 1) * part->size;
            offset = named == part->count ? part->end : (int64_t)MIN(next, INT64_MAX);
        }
    }
    pfl_puts(out, "  ");
}

// Puts the text that ends at `end` at the right of a field.
static char *align(char *out, const char *text, const char *end, size_t width)
{
    size_t size = (size_t)(end - text), blanks = width - MIN(size, width);
    return mempcpy((char *)memset(out, ' ', blanks) + blanks, text, size);
}

// `width` is from 8 to 16.
static ALWAYS_INLINE char *format_count(char *out, int64_t value, size_t width)
{
    if (likely((uint64_t)value < PFL_EIGHT_DIGITS)) {
        memset(out, ' ', 8);
        store_le64(out + width - 8, pfl_blank_zeros(pfl_eight_digits((uint32_t)value), 1));
        return out + width;
    }
    char text[PFL_NUMBER_SIZE];
    return align(out, text, pfl_format_i64(text, value), width);
}

// As "%12.4f".
static ALWAYS_INLINE char *format_seconds(char *out, double value)
{
    uint32_t rounded;
    if (likely(pfl_round_quickly(value, 1e4, &rounded))) {
        uint64_t digits = pfl_blank_zeros(pfl_eight_digits(rounded), 5);
        store_le64(out, 0x202020 | (digits & UINT32_MAX) << 24 | (uint64_t)'.' << 56);
        store_le64(out + 8, digits >> 32);
        return out + 12;
    }
    char text[PFL_FIXED_SIZE];
    return align(out, text, pfl_format_fixed(text, value, 4), 12);
}

static void put_segment(const struct section *section, const struct segment *segment, struct pfl_buffer *text)
{
    if (!pfl_buffer_reserve(text, LONGEST_LINE))
        return;
    char *out = text->at + text->size;
    memcpy(out, section->openings[segment->reads], OPENING_SIZE);
    out = format_count(out + section->opening_size, segment->number, 9);
    out = format_count(out, segment->offset, 16);
    out = format_count(out, segment->length, 16);
    out = format_seconds(out, segment->start);
    out = format_seconds(out, segment->end);
    text->size = (size_t)(stpcpy(out, "  ") - text->at);
    if (section->layout.count)
        put_osts(text, section->layout, segment->offset, segment->length);
    if (!section->threaded) {
        pfl_put(text, " N/A\n", strlen(" N/A\n"));
        return;
    }
    char thread[PFL_NUMBER_SIZE];
    size_t size = (size_t)(pfl_format_u64(thread, segment->thread) - thread);
    pfl_put_repeated(text, ' ', 5 - MIN(size, 4));
    pfl_put(text, thread, size);
    pfl_putc(text, '\n');
}

static void put_line(const void *context, size_t line, struct pfl_buffer *out)
{
    const struct tracer *tracer = context;
    const struct segment *segment = &tracer->segments.at[line];
    const struct section *section = &tracer->sections.at[segment->section];
    if (line == section->first && section->comments_start < section->comments_end)
        pfl_put(out, tracer->comments.at + section->comments_start, section->comments_end - section->comments_start);
    put_segment(section, segment, out);
}

static pfl_error *write_waiting(struct tracer *tracer)
{
    TRY(pfl_buffer_check(&tracer->comments));
    size_t placed = tracer->section.comments_end, left = tracer->comments.size - placed;
    pfl_error *error = pfl_export_rows(tracer->exporting, tracer->segments.count, LINES_PER_PIECE, put_line, tracer);
    if (!error && left)
        pfl_put(&tracer->exporting->output->text, tracer->comments.at + placed, left);
    tracer->segments.count = tracer->sections.count = tracer->comments.size = tracer->section.comments_end = 0;
    return error ? error : pfl_output_pause(tracer->exporting->output);
}

static pfl_error *enter_records(struct tracer *tracer, int64_t last)
{
    while (tracer->next_waiting < tracer->waiting.count && tracer->waiting.at[tracer->next_waiting].record <= last) {
        enter_record(tracer, tracer->waiting.at[tracer->next_waiting++]);
        TRY(tracer->comments.size < MOST_COMMENTS ? NULL : write_waiting(tracer));
    }
    if (tracer->next_waiting == tracer->waiting.count)
        tracer->next_waiting = tracer->waiting.count = 0;
    return NULL;
}

// Takes the segments of one record, from `*row` on.
static pfl_error *add_section(struct tracer *tracer, const struct pfl_batch *batch, size_t *row)
{
    struct section *section = &tracer->section;
    section->first = tracer->segments.count;
    section->comments_start = section->comments_end;
    section->comments_end = tracer->comments.size;
    TRY(VEC_RESERVE(&tracer->segments, tracer->segments.count + batch->rows - *row));
    TRY(VEC_PUSH(&tracer->sections, *section));
    struct dxt_arrays rows = dxt_of(batch);
    pfl_name read = pfl_dict_find(&tracer->exporting->source->names, pfl_cstr("read"));
    struct segment *out = tracer->segments.at + tracer->segments.count;
    size_t i = *row;
    for (int64_t record = rows.record[i]; i < batch->rows && rows.record[i] == record; i++)
        *out++ = (struct segment){rows.segment[i],
                                  rows.offset[i],
                                  rows.length[i],
                                  rows.start_seconds[i],
                                  rows.end_seconds[i],
                                  rows.thread[i],
                                  (uint32_t)tracer->sections.count - 1,
                                  rows.operation[i] == read};
    tracer->segments.count += i - *row;
    *row = i;
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct tracer *tracer = context;
    for (size_t i = 0; batch->schema->table == TABLE_dxt_records && i < batch->rows; i++)
        TRY(VEC_PUSH(&tracer->waiting, dxt_records_get(batch, i)));
    if (batch->schema->table != TABLE_dxt)
        return pfl_striping_take(&tracer->striping, batch);
    for (size_t row = 0; row < batch->rows;) {
        TRY(enter_records(tracer, dxt_of(batch).record[row]));
        TRY(add_section(tracer, batch, &row));
    }
    return tracer->segments.count < MOST_WAITING_LINES ? NULL : write_waiting(tracer);
}

// A record's comments count its threads, which takes a scan of its own.
static bool has_threads(const struct pfl_source *source)
{
    const struct pfl_batch *modules = source->held.of[TABLE_io_modules];
    for (size_t i = 0; i < modules->rows; i++) {
        struct io_modules_row row = io_modules_get(modules, i);
        if (pfl_str_is(row.table, "dxt") && row.version >= (pfl_str_is(row.module, "DXT_POSIX") ? 2 : 3))
            return true;
    }
    return false;
}

static pfl_error *write_records(struct tracer *tracer)
{
    struct pfl_exporting *exporting = tracer->exporting;
    if (!pfl_tables_have(exporting->source->fills, TABLE_dxt)) {
        pfl_puts(&exporting->output->text, "\n# no DXT module data available for this Darshan log.\n");
        return pfl_losses_add(&exporting->losses, &exporting->opened->losses);
    }
    if (has_threads(exporting->source))
        TRY(pfl_darshan_scan(exporting, PFL_TABLE_BITS(&TABLE_dxt), count_threads, tracer));
    pfl_error *error = pfl_darshan_scan(
        exporting, PFL_TABLE_BITS(&TABLE_dxt, &TABLE_dxt_records, &TABLE_lustre_components, &TABLE_lustre_stripes),
        take, tracer);
    error = error ? error : enter_records(tracer, INT64_MAX);
    if (!error)
        enter_modules(tracer, NULL);
    return pfl_first_error(error, write_waiting(tracer));
}

static pfl_error *write_log(struct pfl_exporting *exporting)
{
    struct tracer tracer = {exporting};
    pfl_darshan_put_header(&exporting->output->text, exporting->source);
    pfl_error *error = write_records(&tracer);
    pfl_striping_free(&tracer.striping);
    pfl_map_free(&tracer.seen);
    free(tracer.threads.at);
    free(tracer.waiting.at);
    pfl_buffer_free(&tracer.comments);
    free(tracer.sections.at);
    free(tracer.segments.at);
    return error;
}

const struct pfl_exporter pfl_darshan_dxt_exporter = {
    .name = "darshan-dxt-parser",
    .about = "its DXT segments, likewise",
    .needs = PFL_LIST(&TABLE_io_logs),
    .takes_several = true,
    .write = write_log,
};
