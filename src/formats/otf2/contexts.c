// The tree of calling contexts as `stacks` and `frames`.
#include <inttypes.h>

#include "formats/otf2/archive.h"
#include "import/stacks.h"

static const struct pfl_loss_kind context_cycle = {
    "corrupt", "a calling context is its own ancestor", "calling contexts are their own ancestors",
    "their stacks are shown as truncated; report it to the tracer's authors", false};

/** In place of a context's stack, while those of its ancestors are made. */
#define PENDING PFL_LOST_CALLERS

static pfl_error *find_frame(struct otf2_archive *archive, struct pfl_stack_builder *builder,
                             struct otf2_definition *context, uint32_t *out)
{
    uint64_t region_id = context->field[OTF2_FIELD(CALLING_CONTEXT, region)];
    uint64_t place_id = context->field[OTF2_FIELD(CALLING_CONTEXT, place)];
    const struct otf2_definition *region = otf2_find(archive, OTF2_REGION, region_id);
    if (region)
        context->name = region->name;
    else
        TRY(otf2_stand_in_name(archive, OTF2_REGION, region_id, &context->name));
    struct frames_row row = pfl_frame_of(context->name);
    const struct otf2_definition *place = otf2_find(archive, OTF2_SOURCE_CODE_LOCATION, place_id);
    if (place) {
        row.file = otf2_string(archive, place->field[OTF2_FIELD(SOURCE_CODE_LOCATION, file)]);
        row.line = (uint32_t)place->field[OTF2_FIELD(SOURCE_CODE_LOCATION, line)];
        row.line = row.line ? row.line : PFL_NONE;
    } else if (region) {
        row.file = otf2_string(archive, region->field[OTF2_FIELD(REGION, file)]);
    }
    row.file = pfl_dict_str(&archive->source->names, row.file).size ? row.file : 0;
    return pfl_add_frame(builder, row, out);
}

static struct otf2_definition *parent_of(const struct otf2_archive *archive, const struct otf2_definition *context)
{
    uint64_t parent = context->field[OTF2_FIELD(CALLING_CONTEXT, parent)];
    return parent == OTF2_UNDEFINED ? NULL : otf2_find(archive, OTF2_CALLING_CONTEXT, parent);
}

static pfl_error *add_stack(struct otf2_archive *archive, struct pfl_stack_builder *builder,
                            struct otf2_definition *context)
{
    const struct otf2_definition *parent = parent_of(archive, context);
    bool is_root = context->field[OTF2_FIELD(CALLING_CONTEXT, parent)] == OTF2_UNDEFINED;
    if (parent && parent->derived == PENDING)
        TRY(pfl_lose(&archive->source->losses, &context_cycle, 1, "context %" PRIu64, context->field[0]));
    uint32_t frame;
    TRY(find_frame(archive, builder, context, &frame));
    context->derived = parent ? parent->derived : is_root ? PFL_NONE : PFL_LOST_CALLERS;
    return pfl_push_frame(builder, frame, &context->derived);
}

pfl_error *otf2_list_contexts(struct otf2_archive *archive)
{
    SCOPED(pfl_stack_builder_free) struct pfl_stack_builder builder = {archive->source};
    SCOPED_VEC VEC(struct otf2_definition *) pending = {0};
    for (size_t i = 0; i < archive->definitions.count; i++) {
        struct otf2_definition *context = &archive->definitions.at[i];
        if (context->id != OTF2_DEF_CALLING_CONTEXT)
            continue;
        // Ancestors that have no stack yet get theirs first.
        for (; context && context->derived == PFL_NONE; context = parent_of(archive, context)) {
            context->derived = PENDING;
            TRY(VEC_PUSH(&pending, context));
        }
        while (pending.count)
            TRY(add_stack(archive, &builder, pending.at[--pending.count]));
    }
    return NULL;
}
