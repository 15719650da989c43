#include "table/paths.h"

#include "table/schemas/common.h"

static pfl_error *take_self_times(pfl_paths *paths, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0, count = batch->rows; i < count; i++) {
        if (unlikely(rows.path[i] >= paths->count))
            TRY(VEC_EXTEND(paths, (size_t)rows.path[i] + 1, 0));
        paths->at[rows.path[i]].self += rows.self[i];
    }
    return NULL;
}

pfl_error *pfl_paths_take(pfl_paths *paths, const struct pfl_batch *batch)
{
    if (batch->schema->table == TABLE_slices)
        return take_self_times(paths, batch);
    struct call_paths_arrays rows = call_paths_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        TRY(VEC_EXTEND(paths, (size_t)rows.path[i] + 1, 0));
        paths->at[rows.path[i]].parent = rows.parent[i];
        paths->at[rows.path[i]].label = rows.name[i];
    }
    return NULL;
}

pfl_error *pfl_paths_merge(pfl_paths *paths, struct pfl_tree *tree)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct pfl_track_path *path = &paths->at[i];
        uint32_t parent = path->parent == PFL_NONE ? PFL_ROOT_NODE : paths->at[path->parent].node;
        TRY(pfl_tree_child(tree, parent, path->label, &path->node));
        TRY(pfl_tree_add_weight(tree, path->node, path->self));
    }
    return NULL;
}
