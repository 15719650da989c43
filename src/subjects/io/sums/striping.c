#include "subjects/io/sums/striping.h"

#include "table/schemas/darshan.h"

static pfl_error *take_component(struct pfl_striping *striping, struct lustre_components_row row)
{
    if (row.component == 1) {
        TRY(pfl_map_put(&striping->by_id, 0, row.id, striping->firsts.count));
        TRY(VEC_PUSH(&striping->firsts, striping->components.count));
    }
    return VEC_PUSH(&striping->components,
                    (struct pfl_stripe_component){row.LUSTRE_COMP_STRIPE_SIZE, row.LUSTRE_COMP_STRIPE_COUNT,
                                                  row.LUSTRE_COMP_EXT_START,
                                                  row.LUSTRE_COMP_EXT_END == -1 ? INT64_MAX : row.LUSTRE_COMP_EXT_END});
}

pfl_error *pfl_striping_take(struct pfl_striping *striping, const struct pfl_batch *batch)
{
    for (size_t i = 0; batch->schema->table == TABLE_lustre_components && i < batch->rows; i++)
        TRY(take_component(striping, lustre_components_get(batch, i)));
    for (size_t i = 0; batch->schema->table == TABLE_lustre_stripes && i < batch->rows; i++)
        TRY(VEC_PUSH(&striping->osts, lustre_stripes_of(batch).ost[i]));
    return NULL;
}

// Both tables are in the log's order, so each component has the next so many stripes.
void pfl_striping_conclude(struct pfl_striping *striping)
{
    size_t used = 0;
    for (size_t i = 0; i < striping->components.count; i++) {
        struct pfl_stripe_component *component = &striping->components.at[i];
        component->osts = component->count ? striping->osts.at + used : NULL;
        used += (size_t)component->count;
    }
}

void pfl_striping_free(struct pfl_striping *striping)
{
    free(striping->components.at);
    free(striping->osts.at);
    free(striping->firsts.at);
    pfl_map_free(&striping->by_id);
}

struct pfl_stripe_layout pfl_layout_of(const struct pfl_striping *striping, uint64_t id)
{
    uint32_t layout = pfl_map_get(&striping->by_id, 0, id);
    if (layout == PFL_NONE)
        return (struct pfl_stripe_layout){0};
    size_t first = striping->firsts.at[layout];
    size_t end = layout + 1 < striping->firsts.count ? striping->firsts.at[layout + 1] : striping->components.count;
    return (struct pfl_stripe_layout){&striping->components.at[first], end - first};
}
