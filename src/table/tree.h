// The call tree. It is used in two steps:
//
// 1. It grows. Nodes are found or added by parent and label, and numbered in the order of their arrival.
// 2. It is laid out depth first, so that each node's descendants are the range of *places* that follows its own. With
//    running sums of the costs in that order, any total is one subtraction, and a pass over the tree is one over
//    arrays.
#pragma once

#include "base/trie.h"
#include "base/vec.h"

/** The node above the true roots. Its label is 0, and it is its own parent. Any other parent precedes its children. */
enum { PFL_ROOT_NODE };

/** The label is whatever tells siblings apart: a name, a frame or a function. */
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

/** A zeroed one is empty: even the root comes only with the first node, or with the layout. */
struct pfl_tree {
    VEC(struct pfl_node) nodes;
    VEC(int64_t) weights; /**< By node, up to the last that was given any. */
    struct pfl_trie index;

    // The layout, by place:
    uint32_t count;
    uint32_t *places; /**< By node. */
    uint32_t *labels;
    uint32_t *ends;        /**< The place after the last descendant, which is also that of the next sibling. */
    struct pfl_cost *sums; /**< Of all places before this one; one longer than the others. */
};

void pfl_tree_free(struct pfl_tree *tree);

static inline uint32_t pfl_tree_hash(uint32_t parent, uint32_t label)
{
    return (uint32_t)(((uint64_t)parent << 32 | label) * 0x9e3779b97f4a7c15 >> 32) + parent * 0x85ebca6bU;
}

/** The child with that label, or PFL_NONE. */
static inline uint32_t pfl_tree_find(const struct pfl_tree *tree, uint32_t parent, uint32_t label)
{
    return tree->index.entries ? pfl_trie_find(&tree->index, parent, label, pfl_tree_hash(parent, label)) : PFL_NONE;
}

static inline uint32_t pfl_tree_next_node(const struct pfl_tree *tree)
{
    return tree->nodes.count ? (uint32_t)tree->nodes.count : PFL_ROOT_NODE + 1;
}

/** Adds a child that pfl_tree_find() did not find. */
MUST_USE pfl_error *pfl_tree_insert(struct pfl_tree *tree, uint32_t parent, uint32_t label, uint32_t *out);

/** Finds or adds a child. A new one has the next number, so an array by node grows along with the tree. */
MUST_USE static inline pfl_error *pfl_tree_child(struct pfl_tree *tree, uint32_t parent, uint32_t label, uint32_t *out)
{
    *out = pfl_tree_find(tree, parent, label);
    return likely(*out != PFL_NONE) ? NULL : pfl_tree_insert(tree, parent, label, out);
}

/** Adds a node that no search will find. This is for rows that form a tree already, as those of `stacks` do. */
MUST_USE static inline pfl_error *pfl_tree_append(struct pfl_tree *tree, uint32_t parent, uint32_t label)
{
    TRY(VEC_EXTEND(&tree->nodes, 1, 0));
    return VEC_PUSH(&tree->nodes, (struct pfl_node){parent, label});
}

/** Adds to a node's own weight, while the tree grows. */
MUST_USE static inline pfl_error *pfl_tree_add_weight(struct pfl_tree *tree, uint32_t node, int64_t weight)
{
    TRY(VEC_EXTEND(&tree->weights, (size_t)node + 1, 0));
    tree->weights.at[node] += weight;
    return NULL;
}

typedef int pfl_label_order(uint32_t a, uint32_t b, const void *context);

/**
 * Ends the tree's growth, and sums the weights that it has. Labels may be replaced before this call. Siblings come in
 * the `order` of their labels, or if that is NULL, in that of their numbers.
 */
MUST_USE pfl_error *pfl_tree_lay_out(struct pfl_tree *tree, pfl_label_order *order, const void *context);

/** To weigh a laid-out tree by other costs: clear it, add the nodes' own costs, and sum. */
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
