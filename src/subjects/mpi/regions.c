#include "subjects/mpi/regions.h"

#include "symbols/demangle.h"

/** A longer call path keeps its inner end, so that deep recursion cannot make a table's size quadratic. */
enum { LONGEST_CALL_PATH = 128 };

pfl_error *pfl_track_paths_take(pfl_track_paths *paths, const struct pfl_batch *batch)
{
    struct call_paths_arrays rows = call_paths_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        TRY(VEC_EXTEND(paths, (size_t)rows.path[i] + 1, 0));
        paths->at[rows.path[i]] = (struct pfl_node){rows.parent[i], rows.name[i]};
    }
    return NULL;
}

pfl_error *pfl_merge_paths(struct pfl_tree *merged, pfl_track_paths *paths)
{
    TRY(VEC_EXTEND(&merged->nodes, 1, 0));
    for (size_t i = 0; i < paths->count; i++) {
        struct pfl_node *path = &paths->at[i];
        uint32_t parent = path->parent == PFL_NONE ? PFL_ROOT_NODE : paths->at[path->parent].parent;
        TRY(pfl_tree_child(merged, parent, path->label, &path->parent));
    }
    return NULL;
}

struct pfl_period pfl_period_of_slices(const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    size_t last = batch->rows - 1;
    struct pfl_period period = {rows.start[last], rows.start[last] + rows.duration[last]};
    int64_t odd = period.from; // Two chains of comparisons run side by side.
    for (size_t i = 0; i < last; i += 2) {
        period.from = MIN(period.from, rows.start[i]);
        odd = MIN(odd, rows.start[i + 1]);
    }
    period.from = MIN(period.from, odd);
    return period;
}

pfl_error *pfl_region_text(const struct pfl_study *study, pfl_name name, struct pfl_str *out)
{
    struct pfl_dict *names = &study->source->names;
    if (name && study->questions->demangle_regions) {
        SCOPED_BUFFER(text);
        pfl_put_demangled(&text, pfl_dict_cstr(names, name));
        TRY(pfl_buffer_check(&text));
        TRY(pfl_intern(names, pfl_buffer_str(&text), &name));
    }
    *out = pfl_dict_str(names, name);
    return NULL;
}

pfl_error *pfl_put_call_path(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_tree *tree,
                             uint32_t node)
{
    const struct pfl_node *nodes = tree->nodes.at;
    pfl_name names[LONGEST_CALL_PATH];
    size_t count = 0;
    for (; node && count < COUNT_OF(names); node = nodes[node].parent)
        names[count++] = nodes[node].label;
    pfl_puts(out, node ? "…;" : "");
    while (count--) {
        struct pfl_str name;
        TRY(pfl_region_text(study, names[count], &name));
        pfl_put_str(out, name);
        pfl_puts(out, count ? ";" : "");
    }
    return pfl_buffer_check(out);
}
