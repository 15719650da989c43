// A call tree laid out depth first, so that each node's descendants are the range that follows it. With running sums
// of the costs in that order, any node's total is one subtraction, and a pass over the tree is a pass over arrays.
#pragma once

#include "base/vec.h"

/** A node as it is collected. Node 0 is a root above the true ones, and a parent comes before its children. */
struct pfl_node {
    uint32_t parent, label;
};

struct pfl_cost {
    int64_t count, weight;
};

static inline void pfl_add_cost(struct pfl_cost *sum, struct pfl_cost more)
{
    sum->count += more.count;
    sum->weight += more.weight;
}

/** Indexed by *place*, the position in depth-first order. A zeroed one may be freed. */
struct pfl_tree {
    uint32_t count;
    uint32_t *places; /**< By collected node. */
    uint32_t *labels;
    uint32_t *ends;        /**< The place after the last descendant, which is also that of the next sibling. */
    struct pfl_cost *sums; /**< Of all places before this one; one longer than the others. */
};

MUST_USE pfl_error *pfl_tree_build(const struct pfl_node *nodes, size_t count, struct pfl_tree *out);
void pfl_tree_free(struct pfl_tree *tree);

/** To weigh the tree: clear it, add the nodes' own costs, and sum. */
void pfl_tree_clear(struct pfl_tree *tree);
void pfl_tree_sum(struct pfl_tree *tree);

static inline void pfl_tree_add(struct pfl_tree *tree, uint32_t node, struct pfl_cost cost)
{
    pfl_add_cost(&tree->sums[tree->places[node] + 1], cost);
}

static inline struct pfl_cost pfl_tree_range(const struct pfl_tree *tree, uint32_t from, uint32_t to)
{
    return (struct pfl_cost){tree->sums[to].count - tree->sums[from].count,
                             tree->sums[to].weight - tree->sums[from].weight};
}

static inline struct pfl_cost pfl_tree_self(const struct pfl_tree *tree, uint32_t place)
{
    return pfl_tree_range(tree, place, place + 1);
}

static inline struct pfl_cost pfl_tree_total(const struct pfl_tree *tree, uint32_t place)
{
    return pfl_tree_range(tree, place, tree->ends[place]);
}
