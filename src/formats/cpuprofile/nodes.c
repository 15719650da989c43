#include "formats/cpuprofile/nodes.h"

#include <inttypes.h>

#include "base/lines.h"

/** A prime, so that as many samples as a node has ticks meet each tick once. */
#define STRIDE UINT64_C(2654435761)

struct v8_link {
    uint64_t place;
    int64_t other; /**< An id. */
    uint32_t node;
    bool is_parent;
};

struct v8_line {
    uint32_t line;
    uint64_t ticks; /**< With those of the node's lines before it. */
};

void v8_nodes_free(struct v8_nodes *nodes)
{
    free(nodes->list.at);
    pfl_map_free(&nodes->by_id);
    free(nodes->links.at);
    free(nodes->lines.at);
}

static bool take_of_function(struct v8_nodes *nodes, struct pfl_json_stream *in, struct v8_node *node)
{
    struct pfl_dict *names = &nodes->builder->source->names;
    if (pfl_json_stream_is_at(in, "functionName"))
        node->function = pfl_json_stream_name(in, names, "a function's name");
    else if (pfl_json_stream_is_at(in, "url"))
        node->url = pfl_json_stream_name(in, names, "a URL");
    else if (pfl_json_stream_is_at(in, "scriptId"))
        node->has_no_script = pfl_json_is(pfl_json_stream_take(in), "0");
    else if (pfl_json_stream_is_at(in, "lineNumber"))
        node->line = pfl_json_stream_position(in);
    else if (pfl_json_stream_is_at(in, "columnNumber"))
        node->column = pfl_json_stream_position(in);
    else
        return false;
    return true;
}

static pfl_error *take_lines(struct v8_nodes *nodes, struct pfl_json_stream *in, struct v8_node *node)
{
    node->first_line = (uint32_t)nodes->lines.count;
    uint64_t sum = 0;
    for (struct pfl_json_level list = {'['}; pfl_json_stream_next(in, &list);) {
        int32_t line = -1, ticks = -1;
        for (struct pfl_json_level item = {'{'}; pfl_json_stream_next(in, &item);) {
            int32_t number = pfl_json_stream_position(in);
            line = pfl_json_stream_is_at(in, "line") ? number : line;
            ticks = pfl_json_stream_is_at(in, "ticks") ? number : ticks;
        }
        if (ticks > 0)
            TRY(VEC_PUSH(&nodes->lines,
                         (struct v8_line){line > 0 ? (uint32_t)line : PFL_NONE, sum += (uint32_t)ticks}));
    }
    node->line_count = (uint32_t)nodes->lines.count - node->first_line;
    return NULL;
}

static pfl_error *take_link(struct v8_nodes *nodes, struct pfl_json_stream *in, uint32_t node, bool is_parent)
{
    int64_t id = pfl_json_stream_integer(in, "a node's id");
    return VEC_PUSH(&nodes->links, (struct v8_link){in->place, id, node, is_parent});
}

static int64_t take_amount(struct pfl_json_stream *in, const char *what)
{
    int64_t amount = pfl_json_stream_integer(in, what);
    if (amount < 0)
        pfl_json_stream_fail(in, in->place, "%s is negative", what);
    return amount;
}

// Any but `children`.
static pfl_error *take_member(struct v8_nodes *nodes, struct pfl_json_stream *in, uint32_t number)
{
    struct v8_node *node = &nodes->list.at[number];
    if (pfl_json_stream_is_at(in, "id")) {
        int64_t id = pfl_json_stream_integer(in, "a node's id");
        if (pfl_map_get(&nodes->by_id, 0, (uint64_t)id) != PFL_NONE)
            pfl_json_stream_fail(in, in->place, "a second node has the id %" PRId64, id);
        return pfl_map_put(&nodes->by_id, 0, (uint64_t)id, number);
    }
    if (pfl_json_stream_is_at(in, "parent"))
        return take_link(nodes, in, number, true);
    if (pfl_json_stream_is_at(in, "positionTicks"))
        return take_lines(nodes, in, node);
    if (pfl_json_stream_is_at(in, "hitCount")) {
        node->hits = take_amount(in, "a node's hitCount");
    } else if (pfl_json_stream_is_at(in, "selfSize")) {
        node->bytes = take_amount(in, "a node's selfSize");
        nodes->has_sizes = true;
    } else if (pfl_json_stream_is_at(in, "callFrame")) {
        for (struct pfl_json_level frame = {'{'}; pfl_json_stream_next(in, &frame);)
            if (!take_of_function(nodes, in, node))
                pfl_json_stream_skip(in);
    } else if (pfl_json_stream_is_at(in, "lineNumber")) { // Outside a `callFrame`, lines count from 1.
        node->line = pfl_json_stream_position(in) - 1;
    } else if (!take_of_function(nodes, in, node)) {
        pfl_json_stream_skip(in);
    }
    return NULL;
}

static pfl_error *add_node(struct v8_nodes *nodes, const struct pfl_json_stream *in, uint32_t parent)
{
    return VEC_PUSH(&nodes->list, (struct v8_node){in->place, .line = -1, .column = -1, .parent = parent});
}

pfl_error *v8_read_list(struct v8_nodes *nodes, struct pfl_json_stream *in)
{
    for (struct pfl_json_level list = {'['}; pfl_json_stream_next(in, &list);) {
        uint32_t node = (uint32_t)nodes->list.count;
        TRY(add_node(nodes, in, PFL_NONE));
        for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(in, &members);) {
            if (!pfl_json_stream_is_at(in, "children"))
                TRY(take_member(nodes, in, node));
            else
                for (struct pfl_json_level children = {'['}; pfl_json_stream_next(in, &children);)
                    TRY(take_link(nodes, in, node, false));
        }
    }
    return NULL;
}

// It may be as deep as the program's stack, so this does not recurse.
pfl_error *v8_read_nested(struct v8_nodes *nodes, struct pfl_json_stream *in)
{
    uint32_t node = (uint32_t)nodes->list.count;
    TRY(add_node(nodes, in, PFL_NONE));
    for (struct pfl_json_level level = {'{'}; node != PFL_NONE && !in->failure;) {
        bool in_node = level.bracket == '{';
        if (!pfl_json_stream_next(in, &level)) {
            node = in_node ? nodes->list.at[node].parent : node;
            level = (struct pfl_json_level){in_node ? '[' : '{', .begun = true};
        } else if (!in_node) {
            TRY(add_node(nodes, in, node));
            node = (uint32_t)nodes->list.count - 1;
            level = (struct pfl_json_level){'{'};
        } else if (pfl_json_stream_is_at(in, "children")) {
            level = (struct pfl_json_level){'['};
        } else {
            TRY(take_member(nodes, in, node));
        }
    }
    return NULL;
}

static void follow_links(struct v8_nodes *nodes, struct pfl_json_stream *in)
{
    for (size_t i = 0; i < nodes->links.count && !in->failure; i++) {
        struct v8_link link = nodes->links.at[i];
        uint32_t other = pfl_map_get(&nodes->by_id, 0, (uint64_t)link.other);
        uint32_t parent = link.is_parent ? other : link.node, child = link.is_parent ? link.node : other;
        if (other == PFL_NONE)
            pfl_json_stream_fail(in, link.place, "no node has the id %" PRId64, link.other);
        else if (nodes->list.at[child].parent != PFL_NONE && nodes->list.at[child].parent != parent)
            pfl_json_stream_fail(in, link.place, "this gives a node a second parent");
        else
            nodes->list.at[child].parent = parent;
    }
}

static void put_path(struct pfl_buffer *out, struct pfl_str url)
{
    bool is_file = pfl_str_starts(url, "file:///");
    for (size_t i = is_file ? strlen("file://") : 0; i < url.size; i++) {
        uint64_t byte = (uint8_t)url.at[i];
        if (is_file && byte == '%' && i + 2 < url.size && pfl_parse_hex((struct pfl_str){url.at + i + 1, 2}, &byte))
            i += 2;
        pfl_putc(out, (char)byte);
    }
}

// Every package has an index.js, so a dependency's file keeps the package's name.
static struct pfl_str module_of(const char *path)
{
    const char *name = pfl_str_starts(pfl_cstr(path), "node:") ? path : NULL;
    for (const char *at = path; (at = strstr(at, "/node_modules/")); at++)
        name = at + strlen("/node_modules/");
    size_t size = strcspn(path, strstr(path, "://") ? "?#" : "");
    const char *slash = memrchr(path, '/', size);
    name = name && name < path + size ? name : slash && slash + 1 < path + size ? slash + 1 : path;
    return (struct pfl_str){name, size - (size_t)(name - path)};
}

static pfl_error *push_node(struct v8_nodes *nodes, struct v8_node *node, struct pfl_buffer *path)
{
    struct pfl_dict *names = &nodes->builder->source->names;
    node->state = NODE_DONE;
    node->stack = node->parent == PFL_NONE ? PFL_NONE : nodes->list.at[node->parent].stack;
    if (node->parent == PFL_NONE && pfl_str_is(pfl_dict_str(names, node->function), "(root)"))
        return NULL;
    struct frames_row frame = pfl_frame_of(node->function);
    path->size = 0;
    put_path(path, pfl_dict_str(names, node->url));
    TRY(pfl_buffer_check(path));
    struct pfl_str module = module_of(pfl_buffer_cstr(path));
    if (path->size) {
        TRY(pfl_intern(names, pfl_buffer_str(path), &frame.file));
        TRY(pfl_intern(names, module, &frame.module));
    } else if (node->has_no_script) {
        TRY(pfl_intern(names, pfl_cstr("[builtin]"), &frame.module));
    }
    if (!pfl_dict_str(names, node->function).size)
        TRY(node->line < 0 ? pfl_intern(names, pfl_cstr("(anonymous)"), &frame.function)
                           : pfl_internf(names, &frame.function, "(anonymous %.*s:%d:%d)", STR_ARGS(module),
                                         node->line + 1, MAX(node->column, 0) + 1));
    TRY(pfl_add_frame(nodes->builder, frame, &frame.frame));
    return pfl_push_frame(nodes->builder, frame.frame, &node->stack);
}

pfl_error *v8_build_stacks(struct v8_nodes *nodes, struct pfl_json_stream *in)
{
    follow_links(nodes, in);
    SCOPED_VEC VEC(uint32_t) path = {0};
    SCOPED_BUFFER(text);
    struct v8_node *list = nodes->list.at;
    for (uint32_t i = 0; i < nodes->list.count && !in->failure; i++) {
        TRY(pfl_job_check(in->job));
        uint32_t node = i;
        for (; node != PFL_NONE && list[node].state == NODE_NEW; node = list[node].parent) {
            list[node].state = NODE_ON_PATH;
            TRY(VEC_PUSH(&path, node));
        }
        if (node != PFL_NONE && list[node].state == NODE_ON_PATH)
            pfl_json_stream_fail(in, list[node].place, "this node is among its own callers");
        while (path.count && !in->failure)
            TRY(push_node(nodes, &list[path.at[--path.count]], &text));
    }
    return NULL;
}

// The file tells how many of a node's samples each line has, but not which. So they are dealt out in those proportions.
pfl_error *v8_next_stack(struct v8_nodes *nodes, struct v8_node *node, uint32_t *out)
{
    struct pfl_source *source = nodes->builder->source;
    *out = node->stack;
    if (node->stack != PFL_NONE && !node->line_count)
        return NULL;
    struct frames_row frame = pfl_frame_of(0);
    if (node->stack == PFL_NONE) {
        TRY(pfl_intern(&source->names, pfl_cstr("[no stack]"), &frame.function));
    } else {
        struct stacks_row row = stacks_get(source->held.of[TABLE_stacks], node->stack);
        const struct v8_line *lines = nodes->lines.at + node->first_line;
        uint64_t tick = node->samples++ * STRIDE % lines[node->line_count - 1].ticks;
        frame = frames_get(source->held.of[TABLE_frames], row.frame);
        frame.line = lines[FIRST_WITHOUT(i, 0, node->line_count, lines[i].ticks <= tick)].line;
        *out = row.parent;
    }
    TRY(pfl_add_frame(nodes->builder, frame, &frame.frame));
    return pfl_push_frame(nodes->builder, frame.frame, out);
}
