// The tree of calling contexts as `stacks` and `frames`.
#include <inttypes.h>

#include "formats/otf2/archive.h"

static const struct pfl_loss_kind context_cycle = {
    "corrupt", "a calling context is its own ancestor", "calling contexts are their own ancestors",
    "their stacks are shown as truncated; report it to the tracer's authors", false};

enum { ON_THE_WAY = PFL_NONE - 1 };

static pfl_error *find_frame(struct otf2_archive *archive, struct pfl_map *known, struct otf2_definition *context,
                             uint32_t *out)
{
    struct pfl_batch *frames = &archive->source->held.of[TABLE_frames];
    uint64_t region_id = context->field[OTF2_FIELD(CALLING_CONTEXT, region)];
    uint64_t place_id = context->field[OTF2_FIELD(CALLING_CONTEXT, place)];
    const struct otf2_definition *region = otf2_find(archive, OTF2_REGION, region_id);
    if (region)
        context->name = region->name;
    else
        TRY(otf2_stand_in_name(archive, OTF2_REGION, region_id, &context->name));
    *out = pfl_map_get(known, (uint32_t)region_id, place_id);
    if (*out != PFL_NONE)
        return NULL;

    *out = (uint32_t)frames->rows;
    struct frames_row row = {.frame = *out,
                             .function = context->name,
                             .address = PFL_NULL_U64,
                             .line = PFL_NONE,
                             .binary = PFL_NONE,
                             .symbol_start = PFL_NULL_U64};
    const struct otf2_definition *place = otf2_find(archive, OTF2_SOURCE_CODE_LOCATION, place_id);
    if (place) {
        row.file = otf2_string(archive, place->field[OTF2_FIELD(SOURCE_CODE_LOCATION, file)]);
        row.line = (uint32_t)place->field[OTF2_FIELD(SOURCE_CODE_LOCATION, line)];
        row.line = row.line ? row.line : PFL_NONE;
    } else if (region) {
        row.file = otf2_string(archive, region->field[OTF2_FIELD(REGION, file)]);
    }
    row.file = pfl_dict_str(&archive->source->names, row.file).size ? row.file : 0;
    TRY(frames_add(frames, row));
    return pfl_map_put(known, (uint32_t)region_id, place_id, *out);
}

static struct otf2_definition *parent_of(const struct otf2_archive *archive, const struct otf2_definition *context)
{
    uint64_t parent = context->field[OTF2_FIELD(CALLING_CONTEXT, parent)];
    return parent == OTF2_UNDEFINED ? NULL : otf2_find(archive, OTF2_CALLING_CONTEXT, parent);
}

static pfl_error *add_stack(struct otf2_archive *archive, struct pfl_map *frames, struct otf2_definition *context)
{
    struct pfl_batch *stacks = &archive->source->held.of[TABLE_stacks];
    const struct otf2_definition *parent = parent_of(archive, context);
    struct stacks_row row = {.stack = (uint32_t)stacks->rows, .parent = parent ? parent->derived : PFL_NONE};
    if (row.parent == ON_THE_WAY) {
        row.parent = PFL_NONE;
        TRY(pfl_lose(&archive->source->losses, &context_cycle, 1, "context %" PRIu64, context->field[0]));
    }
    row.truncated = row.parent == PFL_NONE && context->field[OTF2_FIELD(CALLING_CONTEXT, parent)] != OTF2_UNDEFINED;
    context->derived = row.stack;
    TRY(find_frame(archive, frames, context, &row.frame));
    return stacks_add(stacks, row);
}

pfl_error *otf2_list_contexts(struct otf2_archive *archive)
{
    SCOPED_MAP(frames);
    SCOPED_VEC VEC(struct otf2_definition *) way = {0};
    for (size_t i = 0; i < archive->definitions.count; i++) {
        struct otf2_definition *context = &archive->definitions.at[i];
        if (context->id != OTF2_DEF_CALLING_CONTEXT)
            continue;
        // Ancestors that have no stack yet get theirs first.
        for (; context && context->derived == PFL_NONE; context = parent_of(archive, context)) {
            context->derived = ON_THE_WAY;
            TRY(VEC_PUSH(&way, context));
        }
        while (way.count)
            TRY(add_stack(archive, &frames, way.at[--way.count]));
    }
    return NULL;
}
