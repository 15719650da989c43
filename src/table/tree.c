#include "table/tree.h"

pfl_error *pfl_tree_build(const struct pfl_node *nodes, size_t count, struct pfl_tree *out)
{
    *out = (struct pfl_tree){.count = (uint32_t)count};
    SCOPED_FREE uint32_t *sizes = NULL;
    TRY(ALLOCATE(sizes, count));
    TRY(ALLOCATE(out->places, count));
    TRY(ALLOCATE(out->labels, count));
    TRY(ALLOCATE(out->ends, count));
    TRY(ALLOCATE(out->sums, count + 1));
    for (size_t node = count - 1; node > 0; node--)
        sizes[nodes[node].parent] += ++sizes[node];
    // Once a node has its place, its size is no longer needed, and its entry tells where its next child goes.
    uint32_t *next_child = sizes;
    out->labels[0] = nodes[0].label;
    out->ends[0] = (uint32_t)count;
    next_child[0] = 1;
    for (size_t node = 1; node < count; node++) {
        uint32_t place = out->places[node] = next_child[nodes[node].parent];
        out->labels[place] = nodes[node].label;
        out->ends[place] = next_child[nodes[node].parent] = place + sizes[node];
        next_child[node] = place + 1;
    }
    return NULL;
}

void pfl_tree_free(struct pfl_tree *tree)
{
    free(tree->places);
    free(tree->labels);
    free(tree->ends);
    free(tree->sums);
    *tree = (struct pfl_tree){0};
}

void pfl_tree_clear(struct pfl_tree *tree)
{
    memset(tree->sums, 0, ((size_t)tree->count + 1) * sizeof *tree->sums);
}

void pfl_tree_sum(struct pfl_tree *tree)
{
    struct pfl_cost sum = {0};
    for (size_t place = 1; place <= tree->count; place++) {
        pfl_add_cost(&sum, tree->sums[place]);
        tree->sums[place] = sum;
    }
}
