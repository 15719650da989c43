// The layouts of Lustre files. Version 1 knows one component; version 2 has a list.
#include "formats/darshan/scan.h"

enum { OLD_HEAD_SIZE = 56, HEAD_SIZE = 32, COMPONENT_SIZE = 72, POOL_NAME_SIZE = 16 };
/** Lustre allows 2,000 stripes in a component. */
enum { MOST_COMPONENTS = 1 << 12, MOST_STRIPES = 1 << 20 };

struct layout {
    struct darshan_record record;
    struct lustre_row row;
    struct cursor stripes;
};

static pfl_error *add_component(struct darshan_scan *scan, struct layout *layout, struct lustre_components_row row)
{
    struct pfl_batch *const *tables = scan->scan->tables;
    row.id = layout->record.id;
    row.rank = layout->record.rank;
    row.component = (uint32_t)++layout->row.LUSTRE_NUM_COMPONENTS;
    layout->row.LUSTRE_NUM_STRIPES += row.LUSTRE_COMP_STRIPE_COUNT;
    if (tables[TABLE_lustre_components])
        TRY(lustre_components_add(tables[TABLE_lustre_components], row));
    for (uint32_t i = 0; tables[TABLE_lustre_stripes] && i < row.LUSTRE_COMP_STRIPE_COUNT; i++)
        TRY(lustre_stripes_add(
            tables[TABLE_lustre_stripes],
            (struct lustre_stripes_row){row.id, row.rank, row.component, i, (int64_t)take64(&layout->stripes)}));
    return NULL;
}

static pfl_error *add_layout(struct darshan_scan *scan, struct layout *layout)
{
    struct mounts_row mount = darshan_find_mount(scan, layout->record.name);
    layout->row.id = layout->record.id;
    layout->row.rank = layout->record.rank;
    layout->row.name = layout->record.name;
    layout->row.mount = mount.mount;
    layout->row.fs_type = mount.fs_type;
    return scan->scan->tables[TABLE_lustre] ? lustre_add(scan->scan->tables[TABLE_lustre], layout->row) : NULL;
}

static pfl_error *take_old_layout(struct darshan_scan *scan, struct cursor *in, size_t *need)
{
    if (darshan_lacks(in, OLD_HEAD_SIZE, need))
        return NULL;
    struct layout layout = {.stripes = *in};
    TRY(darshan_take_record(scan, &layout.stripes, &layout.record));
    layout.row.LUSTRE_OSTS = (int64_t)take64(&layout.stripes);
    layout.row.LUSTRE_MDTS = (int64_t)take64(&layout.stripes);
    layout.row.LUSTRE_STRIPE_OFFSET = (int64_t)take64(&layout.stripes);
    int64_t size = (int64_t)take64(&layout.stripes), count = (int64_t)take64(&layout.stripes);
    TRY(darshan_check_count(scan, count, MOST_STRIPES, "stripes"));
    size_t length = OLD_HEAD_SIZE + (size_t)count * sizeof(uint64_t);
    if (darshan_lacks(in, length, need) || !take_bytes(in, length) || !layout.record.kept)
        return NULL;
    TRY(add_component(scan, &layout,
                      (struct lustre_components_row){.LUSTRE_COMP_STRIPE_SIZE = size,
                                                     .LUSTRE_COMP_STRIPE_COUNT = count,
                                                     .LUSTRE_COMP_STRIPE_PATTERN = -1,
                                                     .LUSTRE_COMP_FLAGS = -1,
                                                     .LUSTRE_COMP_EXT_END = -1,
                                                     .LUSTRE_COMP_MIRROR_ID = -1}));
    return add_layout(scan, &layout);
}

static struct lustre_components_row take_component(struct cursor *in)
{
    struct lustre_components_row row = {0};
    row.LUSTRE_COMP_STRIPE_SIZE = (int64_t)take64(in);
    row.LUSTRE_COMP_STRIPE_COUNT = (int64_t)take64(in);
    row.LUSTRE_COMP_STRIPE_PATTERN = (int64_t)take64(in);
    row.LUSTRE_COMP_FLAGS = (int64_t)take64(in);
    row.LUSTRE_COMP_EXT_START = (int64_t)take64(in);
    row.LUSTRE_COMP_EXT_END = (int64_t)take64(in);
    row.LUSTRE_COMP_MIRROR_ID = (int64_t)take64(in);
    struct pfl_str pool = take_padded(in, POOL_NAME_SIZE);
    row.LUSTRE_COMP_POOL_NAME = pool.size ? pool : (struct pfl_str){0};
    return row;
}

// Components from the first with a stripe size of -1 on were never instantiated. Leaves the others in `*count`.
static pfl_error *check_components(const struct darshan_scan *scan, struct cursor in, int64_t stripes, int64_t *count)
{
    for (int64_t i = 0; i < *count; i++) {
        struct lustre_components_row row = take_component(&in);
        if (row.LUSTRE_COMP_STRIPE_SIZE == -1) {
            *count = i;
            break;
        }
        TRY(darshan_check_count(scan, row.LUSTRE_COMP_STRIPE_COUNT, stripes, "stripes in a component"));
        stripes -= row.LUSTRE_COMP_STRIPE_COUNT;
    }
    return NULL;
}

pfl_error *darshan_take_lustre(void *context, struct cursor *in, size_t *need)
{
    struct darshan_scan *scan = context;
    if (scan->part->version == 1)
        return take_old_layout(scan, in, need);
    if (darshan_lacks(in, HEAD_SIZE, need))
        return NULL;
    struct layout layout = {.row = {.LUSTRE_OSTS = -1, .LUSTRE_MDTS = -1, .LUSTRE_STRIPE_OFFSET = -1}};
    struct cursor body = *in;
    TRY(darshan_take_record(scan, &body, &layout.record));
    int64_t components = (int64_t)take64(&body), stripes = (int64_t)take64(&body);
    TRY(darshan_check_count(scan, components, MOST_COMPONENTS, "components"));
    TRY(darshan_check_count(scan, stripes, MOST_STRIPES, "stripes"));
    size_t length = HEAD_SIZE + (size_t)components * COMPONENT_SIZE + (size_t)stripes * sizeof(uint64_t);
    if (darshan_lacks(in, length, need))
        return NULL;
    take_bytes(in, length);
    layout.stripes = body;
    take_items(&layout.stripes, (uint64_t)components, COMPONENT_SIZE);
    TRY(check_components(scan, body, stripes, &components));
    if (!layout.record.kept)
        return NULL;
    for (int64_t i = 0; i < components; i++)
        TRY(add_component(scan, &layout, take_component(&body)));
    return add_layout(scan, &layout);
}
