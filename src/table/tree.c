#include "table/tree.h"

#include "base/pages.h"

pfl_error *pfl_tree_insert(struct pfl_tree *tree, uint32_t parent, uint32_t label, uint32_t *out)
{
    TRY(pfl_trie_reserve(&tree->index, 1));
    TRY(pfl_tree_append(tree, parent, label));
    *out = (uint32_t)tree->nodes.count - 1;
    pfl_trie_put(&tree->index, parent, label, pfl_tree_hash(parent, label), *out);
    return NULL;
}

enum { AHEAD = 24 };

struct sibling_order {
    const struct pfl_node *nodes;
    pfl_label_order *order;
    const void *context;
};

static int by_parent_then_label(const void *left, const void *right, void *context)
{
    const struct sibling_order *siblings = context;
    struct pfl_node a = siblings->nodes[*(const uint32_t *)left], b = siblings->nodes[*(const uint32_t *)right];
    return a.parent != b.parent ? ORDER(a.parent, b.parent) : siblings->order(a.label, b.label, siblings->context);
}

// `sequence` lists the nodes with parents before their children, and siblings in order. NULL stands for 0, 1, 2...
static pfl_error *place_nodes(struct pfl_tree *tree, const uint32_t *sequence)
{
    const struct pfl_node *nodes = tree->nodes.at;
    size_t count = tree->nodes.count;
    // One block, since the arrays of a large tree are read at random, and smaller ones would get few huge pages.
    size_t size = (count + 1) * sizeof *tree->sums + 3 * count * sizeof(uint32_t);
    tree->sums = pfl_allocate_large(size);
    if (!tree->sums)
        return pfl_no_memory();
    tree->places = (uint32_t *)(tree->sums + count + 1);
    tree->labels = tree->places + count;
    tree->ends = tree->labels + count;
    tree->places[0] = tree->labels[0] = 0;
    uint32_t *sizes = memset(tree->sums, 0, count * sizeof *sizes); // Until the sums need the room.
    for (size_t node = count - 1; node > 0; node--) {
        __builtin_prefetch(&sizes[nodes[node - MIN(node, AHEAD)].parent], 1);
        sizes[nodes[node].parent] += ++sizes[node];
    }
    // Once a node has its place, its size is no longer needed, and its entry tells where its next child goes.
    uint32_t *next_child = sizes, *places = tree->places, *labels = tree->labels, *ends = tree->ends;
    ends[0] = tree->count = (uint32_t)count;
    next_child[0] = 1;
    for (size_t i = 1; i < count; i++) {
        __builtin_prefetch(&next_child[nodes[MIN(i + AHEAD, count - 1)].parent], 1);
        size_t node = sequence ? sequence[i] : i;
        uint32_t place = places[node] = next_child[nodes[node].parent];
        next_child[nodes[node].parent] = place + sizes[node];
        next_child[node] = place + 1;
    }
    // By now that is after its last child.
    for (size_t node = 1; node < count; node++) {
        uint32_t later = places[MIN(node + AHEAD, count - 1)];
        __builtin_prefetch(&labels[later], 1);
        __builtin_prefetch(&ends[later], 1);
        labels[places[node]] = nodes[node].label;
        ends[places[node]] = next_child[node];
    }
    pfl_tree_clear(tree);
    return NULL;
}

pfl_error *pfl_tree_lay_out(struct pfl_tree *tree, pfl_label_order *order, const void *context)
{
    pfl_trie_free(&tree->index);
    TRY(VEC_EXTEND(&tree->nodes, 1, 0));
    SCOPED_FREE uint32_t *sequence = NULL;
    if (order) {
        TRY(ALLOCATE(sequence, tree->nodes.count));
        for (uint32_t node = 0; node < tree->nodes.count; node++)
            sequence[node] = node;
        qsort_r(sequence + 1, tree->nodes.count - 1, sizeof *sequence, by_parent_then_label,
                &(struct sibling_order){tree->nodes.at, order, context});
    }
    TRY(place_nodes(tree, sequence));
    for (uint32_t node = 0; node < tree->weights.count; node++)
        pfl_tree_add(tree, node, (struct pfl_cost){0, tree->weights.at[node]});
    if (tree->weights.count)
        pfl_tree_sum(tree);
    return NULL;
}

void pfl_tree_free(struct pfl_tree *tree)
{
    free(tree->nodes.at);
    free(tree->weights.at);
    pfl_trie_free(&tree->index);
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
