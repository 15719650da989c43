// The tree of calls. It is a list, `nodes`, whose items name their children or their parent; or it is nested, as
// `head`.
#pragma once

#include "import/json_stream.h"
#include "import/stacks.h"

struct v8_node {
    uint64_t place; /**< In the file. */
    pfl_name function, url;
    int32_t line, column; /**< Where the function starts, from 0; -1 if that is unknown. */
    bool has_no_script;
    int64_t hits, bytes;
    uint32_t parent;
    uint32_t stack; /**< PFL_NONE for `(root)`. */
    enum { NODE_NEW, NODE_ON_PATH, NODE_DONE } state;
    uint32_t first_line, line_count; /**< Its part of `lines`. */
    uint64_t samples;                /**< How many it has been given. */
};

/** Start with {the source's builder}. */
struct v8_nodes {
    struct pfl_stack_builder *builder;
    VEC(struct v8_node) list;
    struct pfl_map by_id;
    VEC(struct v8_link) links;
    VEC(struct v8_line) lines;
    bool has_sizes;
};

void v8_nodes_free(struct v8_nodes *nodes);

MUST_USE pfl_error *v8_read_list(struct v8_nodes *nodes, struct pfl_json_stream *in);
MUST_USE pfl_error *v8_read_nested(struct v8_nodes *nodes, struct pfl_json_stream *in);

/** Checks that the nodes form a tree, and gives each its stack. Faults go to the stream. */
MUST_USE pfl_error *v8_build_stacks(struct v8_nodes *nodes, struct pfl_json_stream *in);

/** The stack of a node's next sample, with a line if the node counts its samples by line. */
MUST_USE pfl_error *v8_next_stack(struct v8_nodes *nodes, struct v8_node *node, uint32_t *out);
