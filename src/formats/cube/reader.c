// Opens a profile: finds the members of its tar, and turns the definitions into tracks, metrics and stacks.
#include <inttypes.h>

#include "base/archive.h"
#include "formats/cube/cube.h"
#include "formats/cube/rows.h"
#include "import/stacks.h"
#include "import/tracks.h"
#include "table/schemas/cube.h"

enum { BLOCK = 512, NAME_SIZE = 100, TYPE_AT = 156, MAGIC_AT = 257 };
enum member_kind { ANCHOR, INDEX, DATA, UNUSED };

static const struct pfl_loss_kind unread_metric = {
    "unread_metric", "a metric is a formula, or has values of a type that is not read",
    "metrics are formulas, or have values of a type that is not read", "they are left out; cube_dump shows them", true};

static enum member_kind kind_of(const char *name, uint64_t *id)
{
    char *end;
    name += strncmp(name, "./", 2) == 0 ? 2 : 0;
    *id = strtoull(name, &end, 10);
    if (end == name)
        return strcmp(name, "anchor.xml") == 0 ? ANCHOR : UNUSED;
    return strcmp(end, ".index") == 0 ? INDEX : strcmp(end, ".data") == 0 ? DATA : UNUSED;
}

// The first member tells. An extended header, which takes two blocks, may stand before it.
static bool probe(struct pfl_str head)
{
    size_t at = head.size > TYPE_AT && head.at[TYPE_AT] == 'x' ? 2 * BLOCK : 0;
    if (head.size < at + BLOCK || memcmp(head.at + at + MAGIC_AT, "ustar", 5) != 0)
        return false;
    char name[NAME_SIZE + 1] = {0};
    memcpy(name, head.at + at, NAME_SIZE);
    struct pfl_str content = {head.at + at + BLOCK, head.size - at - BLOCK};
    uint64_t id;
    enum member_kind kind = kind_of(name, &id);
    if (kind == ANCHOR)
        return pfl_str_starts(content, "\x1f\x8b") || memmem(content.at, content.size, "<cube", 5);
    if (kind == UNUSED)
        return strcmp(name, "remapping.spec") == 0;
    return pfl_str_starts(content, "CUBEX.") || pfl_str_starts(content, "ZCUBEX.");
}

struct members {
    const struct pfl_input *input;
    struct pfl_map index; /**< By kind and id. */
    VEC(struct pfl_extent) extents;
};

static void free_members(struct members *members)
{
    pfl_map_free(&members->index);
    free(members->extents.at);
}

static struct pfl_extent find_member(const struct members *members, enum member_kind kind, uint64_t id)
{
    uint32_t index = pfl_map_get(&members->index, kind, id);
    return index == PFL_NONE ? (struct pfl_extent){0} : members->extents.at[index];
}

static pfl_error *take_member(void *context, const char *name, struct pfl_extent extent)
{
    struct members *members = context;
    uint64_t id, size = members->input->size;
    enum member_kind kind = kind_of(name, &id);
    if (extent.size > size - extent.offset)
        return pfl_truncated(members->input->path, size, "the file stops inside %s%s", name,
                             kind == ANCHOR || find_member(members, ANCHOR, 0).offset ? "" : ", before anchor.xml");
    TRY(pfl_map_put(&members->index, kind, id, members->extents.count));
    return VEC_PUSH(&members->extents, extent);
}

static pfl_error *list_members(struct members *members)
{
    const struct pfl_input *input = members->input;
    pfl_error *error = pfl_list_tar(input, take_member, members);
    if (find_member(members, ANCHOR, 0).offset)
        return error;
    if (!error)
        return pfl_corrupt(input->path, PFL_NO_OFFSET, "the member anchor.xml is missing");
    if (error->code != PFL_TRUNCATED || strstr(error->message, "anchor.xml"))
        return error;
    pfl_error_free(error);
    return pfl_truncated(input->path, input->size, "the file stops before anchor.xml");
}

static bool is_named(const struct cube_profile *profile, pfl_name name, const char *text)
{
    return strcmp(pfl_dict_cstr(&profile->source->names, name), text) == 0;
}

static void classify(const struct cube_profile *profile, struct cube_metric *metric)
{
    static const struct {
        const char *name;
        enum cube_type type;
        bool summable;
    } types[] = {{"DOUBLE", CUBE_DOUBLE, true},    {"FLOAT", CUBE_DOUBLE, true},   {"UINT64", CUBE_UNSIGNED, true},
                 {"INT64", CUBE_SIGNED, true},     {"INTEGER", CUBE_SIGNED, true}, {"MINDOUBLE", CUBE_DOUBLE, false},
                 {"MAXDOUBLE", CUBE_DOUBLE, false}};
    for (size_t i = 0; i < COUNT_OF(types) && !metric->derived; i++) {
        if (!is_named(profile, metric->type_name, types[i].name))
            continue;
        metric->type = types[i].type;
        metric->summable = types[i].summable;
        metric->readable = true;
    }
    metric->in_seconds = is_named(profile, metric->unit, "sec");
}

static pfl_error *list_metric(const struct cube_profile *profile, const struct cube_metric *metric)
{
    const char *unit = pfl_dict_cstr(&profile->source->names, metric->unit);
    bool counts = !*unit || strcmp(unit, "occ") == 0 || strcmp(unit, "#") == 0;
    if (!metric->summable)
        return pfl_add_metric(profile->source, metric->name, unit, TABLE_cube_values, 1);
    return pfl_add_metric(profile->source, metric->name,
                          metric->in_seconds ? "ns"
                          : counts           ? "events"
                                             : unit,
                          TABLE_samples, 1);
}

static pfl_error *list_metrics(struct cube_profile *profile, const struct members *members)
{
    struct pfl_source *source = profile->source;
    struct cube_metric *metrics = profile->metrics.at;
    SCOPED_MAP(seen);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        struct cube_metric *metric = &metrics[i];
        if (!metric->name || pfl_map_get(&seen, 0, metric->name) != PFL_NONE ||
            pfl_map_get(&seen, 1, metric->id) != PFL_NONE)
            return pfl_corrupt(source->input.path, PFL_NO_OFFSET,
                               "in anchor.xml, metric %" PRIu32 " has no name or id of its own", metric->id);
        TRY(pfl_map_put(&seen, 0, metric->name, 0));
        TRY(pfl_map_put(&seen, 1, metric->id, 0));
        classify(profile, metric);
        metric->index = find_member(members, INDEX, metric->id);
        metric->data = find_member(members, DATA, metric->id);
        TRY(pfl_lose(&source->losses, &unread_metric, !metric->readable, "%s",
                     pfl_dict_cstr(&source->names, metric->name)));
        if (metric->summable && metric->in_seconds && is_named(profile, metric->name, "time"))
            profile->time = metric;
        if (metric->summable && is_named(profile, metric->name, "visits"))
            profile->visits = metric;
    }
    TRY(profile->time ? list_metric(profile, profile->time) : NULL);
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (metrics[i].readable && &metrics[i] != profile->time)
            TRY(list_metric(profile, &metrics[i]));
    return NULL;
}

static pfl_error *add_frame(struct pfl_stack_builder *builder, struct cube_region *region)
{
    struct frames_row frame = pfl_frame_of(region->name);
    frame.file = region->file;
    frame.line = region->line ? region->line : PFL_NONE;
    TRY(pfl_add_frame(builder, frame, &region->frame));
    struct pfl_batch *regions = builder->source->held.of[TABLE_cube_regions];
    if (region->frame < regions->rows)
        return NULL;
    return cube_regions_add(regions, (struct cube_regions_row){region->frame, region->name, region->mangled_name,
                                                               region->paradigm, region->role});
}

static pfl_error *list_stacks(struct cube_profile *profile, bool *uses_mpi)
{
    SCOPED(pfl_stack_builder_free) struct pfl_stack_builder builder = {profile->source};
    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct cube_node *node = &profile->nodes.at[i];
        struct cube_region *region = &profile->regions.at[node->region];
        if (region->frame == PFL_NONE) {
            TRY(region->name ? NULL : pfl_internf(&profile->source->names, &region->name, "<region %u>", node->region));
            TRY(add_frame(&builder, region));
            *uses_mpi |= is_named(profile, region->paradigm, "mpi");
        }
        node->stack = node->parent == PFL_NONE ? PFL_NONE : profile->nodes.at[node->parent].stack;
        TRY(pfl_push_frame(&builder, region->frame, &node->stack));
    }
    return NULL;
}

static bool is_process(const struct cube_profile *profile, const struct cube_process *group)
{
    return !group->kind || is_named(profile, group->kind, "process");
}

// The only process of a program without MPI has a rank in the file too.
static pfl_error *list_tracks(struct cube_profile *profile, bool uses_mpi)
{
    struct pfl_source *source = profile->source;
    size_t processes = 0;
    for (size_t i = 0; i < profile->processes.count; i++)
        processes += is_process(profile, &profile->processes.at[i]);
    pfl_name thread;
    TRY(pfl_intern(&source->names, pfl_cstr("thread"), &thread));
    for (uint32_t i = 0; i < profile->locations.count; i++) {
        const struct cube_location *location = &profile->locations.at[i];
        struct cube_process *group = &profile->processes.at[location->process];
        struct tracks_row track = pfl_blank_track();
        track.name = location->name;
        track.process = group->name;
        track.location = i;
        if ((uses_mpi || processes > 1) && group->rank != PFL_NONE && is_process(profile, group))
            track.rank = group->rank;
        TRY(pfl_add_track(source, track, NULL));
        group->first_track = MIN(group->first_track, i);
        TRY(cube_locations_add(
            source->held.of[TABLE_cube_locations],
            (struct cube_locations_row){i, location->kind ? location->kind : thread, group->first_track, group->node}));
    }
    return NULL;
}

// Roots are not added up, since that of the tasks repeats time that the main one has.
static pfl_error *find_elapsed(const struct cube_profile *profile, int64_t *out)
{
    SCOPED(cube_rows_close) struct cube_rows rows = {0};
    TRY(cube_rows_open(&rows, profile, profile->time, !profile->time->inclusive));
    SCOPED_FREE int64_t *sums = NULL;
    TRY(ALLOCATE(sums, profile->locations.count));
    for (uint32_t root = 0; root < profile->nodes.count; root = profile->nodes.at[root].end) {
        bool any = false;
        for (uint32_t node = root; node < (profile->time->inclusive ? root + 1 : profile->nodes.at[root].end); node++) {
            any |= cube_has_row(&rows, node);
            TRY(cube_add_row(&rows, node, 1, sums));
        }
        for (size_t i = 0; any && i < profile->locations.count; sums[i++] = 0)
            *out = MAX(*out, sums[i]);
    }
    return NULL;
}

static pfl_error *open_profile(struct pfl_source *source, const struct pfl_job *job)
{
    struct cube_profile *profile;
    TRY(ALLOCATE(profile, 1));
    source->state = profile;
    profile->source = source;
    bool salvage = source->settings->options.salvage, uses_mpi = false;
    SCOPED(free_members) struct members members = {&source->input};
    pfl_error *damage = list_members(&members);
    TRY(pfl_salvage(&source->losses, salvage && find_member(&members, ANCHOR, 0).offset, damage));
    TRY(cube_read_anchor(profile, find_member(&members, ANCHOR, 0), job));
    TRY(list_metrics(profile, &members));
    TRY(list_stacks(profile, &uses_mpi));
    TRY(list_tracks(profile, uses_mpi));
    source->sums_calls = true;
    source->partitions = 1;
    return profile->time ? pfl_salvage(&source->losses, salvage, find_elapsed(profile, &source->elapsed)) : NULL;
}

static void close_profile(struct pfl_source *source)
{
    struct cube_profile *profile = source->state;
    if (!profile)
        return;
    free(profile->metrics.at);
    free(profile->regions.at);
    free(profile->nodes.at);
    free(profile->processes.at);
    free(profile->locations.at);
    free(profile);
}

static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = PFL_NULL_I64;
    return NULL;
}

const struct pfl_reader pfl_cube_reader = {
    .name = "cube",
    .title = "Cube",
    .usual_name = "*.cubex",
    .yields_to = "otf2",
    .scanned = PFL_LIST(&TABLE_samples, &TABLE_cube_values),
    .tables = PFL_TABLE_GROUPS(pfl_cube_tables),
    .probe = probe,
    .open = open_profile,
    .close = close_profile,
    .first_time = first_time,
    .begin = cube_begin_scan,
    .next = cube_continue_scan,
    .end = cube_end_scan,
};
