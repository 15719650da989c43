// The lines of the records that hold lists: Lustre layouts and heatmaps.
#include <inttypes.h>

#include "subjects/io/export/darshan_lines.h"

struct lines {
    struct pfl_buffer *out;
    struct pfl_darshan_record record;
    struct pfl_buffer prefix; /**< What the counters at hand start with. */
};

static void lines_free(struct lines *lines)
{
    lines->out->failed |= lines->prefix.failed;
    pfl_darshan_record_free(&lines->record);
    pfl_buffer_free(&lines->prefix);
}

// `index` follows the counter's name, unless it is negative.
static void open_line(struct lines *lines, const char *counter, int64_t index)
{
    pfl_darshan_open_line(lines->out, &lines->record);
    pfl_put_str(lines->out, pfl_buffer_str(&lines->prefix));
    pfl_puts(lines->out, counter);
    if (index >= 0)
        pfl_put_i64(lines->out, index);
    pfl_putc(lines->out, '\t');
}

static void put_number(struct lines *lines, const char *counter, int64_t index, int64_t value)
{
    open_line(lines, counter, index);
    pfl_put_i64(lines->out, value);
    pfl_darshan_close_line(lines->out, &lines->record);
}

static void put_text(struct lines *lines, const char *counter, struct pfl_str text)
{
    open_line(lines, counter, -1);
    pfl_put_str(lines->out, text.at ? text : pfl_cstr("N/A"));
    pfl_darshan_close_line(lines->out, &lines->record);
}

static void put_flags(struct lines *lines, int64_t flags)
{
    static const char *const names[] = {"stale",     "prefrd", "prefwr",   "offline", "init",    "nosync",
                                        "extension", "parity", "compress", "partial", "nocompr", "neg"};
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (flags >> i & 1)
            pfl_putf(&text, "%s%s", text.size ? "," : "", names[i]);
    lines->out->failed |= text.failed;
    put_text(lines, "FLAGS", flags == -1 ? (struct pfl_str){0} : text.size ? pfl_buffer_str(&text) : pfl_cstr("0"));
}

static void put_component(struct lines *lines, struct lustre_components_row row)
{
    static const char *const patterns[] = {[0] = "raid0", [2] = "mdt", [4] = "raid0,overstriped", [8] = "foreign"};
    uint64_t pattern = (uint64_t)row.LUSTRE_COMP_STRIPE_PATTERN;
    pfl_buffer_set(&lines->prefix, "LUSTRE_COMP%" PRIu32 "_", row.component);
    put_number(lines, "STRIPE_SIZE", -1, row.LUSTRE_COMP_STRIPE_SIZE);
    put_number(lines, "STRIPE_COUNT", -1, row.LUSTRE_COMP_STRIPE_COUNT);
    put_text(lines, "STRIPE_PATTERN", pfl_cstr(pattern < COUNT_OF(patterns) ? patterns[pattern] : NULL));
    put_flags(lines, row.LUSTRE_COMP_FLAGS);
    put_number(lines, "EXT_START", -1, row.LUSTRE_COMP_EXT_START);
    put_number(lines, "EXT_END", -1, row.LUSTRE_COMP_EXT_END);
    put_number(lines, "MIRROR_ID", -1, row.LUSTRE_COMP_MIRROR_ID);
    put_text(lines, "POOL_NAME", row.LUSTRE_COMP_POOL_NAME);
}

// The three tables are in the log's order, so each row has the next so many of the table below it.
static pfl_error *write_layouts(struct pfl_darshan_lists *lists, struct pfl_exporting *exporting)
{
    SCOPED(lines_free) struct lines lines = {&exporting->output->text};
    for (size_t i = 0, component = 0, stripe = 0; i < lists->layouts.rows; i++) {
        struct lustre_row row = lustre_get(&lists->layouts, i);
        struct pfl_darshan_mount mount = pfl_darshan_mount_of(exporting->source, row.name);
        pfl_darshan_begin_record(&lines.record, pfl_cstr("LUSTRE"), row.rank, row.id, pfl_darshan_name(row.name),
                                 mount.point, mount.type);
        pfl_buffer_set(&lines.prefix, "LUSTRE_NUM_");
        put_number(&lines, "COMPONENTS", -1, row.LUSTRE_NUM_COMPONENTS);
        put_number(&lines, "STRIPES", -1, row.LUSTRE_NUM_STRIPES);
        for (int64_t left = row.LUSTRE_NUM_COMPONENTS; left > 0; left--) {
            struct lustre_components_row part = lustre_components_get(&lists->components, component++);
            put_component(&lines, part);
            for (int64_t number = 0; number < part.LUSTRE_COMP_STRIPE_COUNT; number++)
                put_number(&lines, "OST_ID_", number, lists->osts.at[stripe++]);
        }
        TRY(pfl_output_pause(exporting->output));
    }
    pfl_batch_clear(&lists->layouts);
    return NULL;
}

// Darshan 3.4.0 to 3.4.3 could leave ranks one bin apart, and darshan-parser gives them all the first one's length.
static int64_t bins_to_print(struct pfl_darshan_lists *lists, struct heatmap_row row)
{
    if (!lists->first_heatmap.bins)
        lists->first_heatmap = row;
    bool near = row.bin_width == lists->first_heatmap.bin_width && llabs(row.bins - lists->first_heatmap.bins) == 1;
    return near ? lists->first_heatmap.bins : row.bins;
}

static pfl_error *write_heatmap(struct pfl_darshan_lists *lists, struct pfl_exporting *exporting)
{
    if (!lists->bins.count)
        return NULL;
    const struct heatmap_row *bins = lists->bins.at, *last = &bins[lists->bins.count - 1];
    SCOPED(lines_free) struct lines lines = {&exporting->output->text};
    struct pfl_str unknown = pfl_cstr("UNKNOWN");
    pfl_darshan_begin_record(&lines.record, pfl_cstr("HEATMAP"), bins->rank, bins->id,
                             pfl_darshan_name(pfl_dict_str(&exporting->source->names, bins->name)), unknown, unknown);
    open_line(&lines, "HEATMAP_F_BIN_WIDTH_SECONDS", -1);
    pfl_put_fixed(lines.out, bins->bin_width, 6);
    pfl_darshan_close_line(lines.out, &lines.record);
    int64_t count = bins_to_print(lists, *bins);
    for (int writes = 0; writes < 2; writes++) {
        const char *counter = writes ? "HEATMAP_WRITE_BIN_" : "HEATMAP_READ_BIN_";
        for (const struct heatmap_row *bin = bins; bin <= last && bin->bin < count; bin++)
            put_number(&lines, counter, bin->bin, writes ? bin->bytes_written : bin->bytes_read);
        if (count > bins->bins)
            put_number(&lines, counter, bins->bins, 0);
    }
    lists->bins.count = 0;
    return pfl_output_pause(exporting->output);
}

static pfl_error *keep_rows(struct pfl_batch *kept, const struct pfl_batch *batch)
{
    if (!kept->schema)
        *kept = pfl_batch_of(batch->schema->table, batch->source, batch->names);
    return pfl_batch_append(kept, batch);
}

pfl_error *pfl_darshan_take_lists(struct pfl_darshan_lists *lists, const struct pfl_batch *batch,
                                  struct pfl_exporting *exporting)
{
    pfl_table table = batch->schema->table;
    if (table == TABLE_lustre || table == TABLE_lustre_components)
        return keep_rows(table == TABLE_lustre ? &lists->layouts : &lists->components, batch);
    for (size_t i = 0; table == TABLE_lustre_stripes && i < batch->rows; i++)
        TRY(VEC_PUSH(&lists->osts, lustre_stripes_of(batch).ost[i]));
    for (size_t i = 0; table == TABLE_heatmap && i < batch->rows; i++) {
        struct heatmap_row row = heatmap_get(batch, i);
        const struct heatmap_row *last = lists->bins.count ? &lists->bins.at[lists->bins.count - 1] : NULL;
        if (last && (row.id != last->id || row.rank != last->rank || row.bin != (uint64_t)last->bin + 1))
            TRY(write_heatmap(lists, exporting));
        TRY(VEC_PUSH(&lists->bins, row));
    }
    return NULL;
}

pfl_error *pfl_darshan_finish_lists(struct pfl_darshan_lists *lists, struct pfl_exporting *exporting)
{
    TRY(write_layouts(lists, exporting));
    return write_heatmap(lists, exporting);
}

void pfl_darshan_lists_free(struct pfl_darshan_lists *lists)
{
    pfl_batch_free(&lists->layouts);
    pfl_batch_free(&lists->components);
    free(lists->osts.at);
    free(lists->bins.at);
}
