#include "run/suite/yaml.h"

#include <yaml.h>

#include "base/dict.h"
#include "base/encoding.h"
#include "base/lines.h"

enum { DEEPEST = 32, HEAVIEST = 16 << 20, NODE_WEIGHT = 16, MOST_KEYS = 10000 };

typedef VEC(const struct pfl_yaml *) nodes;

struct anchor {
    const char *name;
    const struct pfl_yaml *node;
};

struct loader {
    const char *path;
    struct pfl_str text;
    struct pfl_heap *heap;
    yaml_parser_t parser;
    yaml_event_t event;
    VEC(struct anchor) anchors;
};

#define MISTAKE(line, ...) pfl_yaml_mistake(loader->path, line, __VA_ARGS__)

bool pfl_yaml_is_null(const struct pfl_yaml *node)
{
    return node->plain && (!*node->text || strcmp(node->text, "~") == 0 || strcasecmp(node->text, "null") == 0);
}

const struct pfl_yaml *pfl_yaml_find(const struct pfl_yaml *mapping, struct pfl_str key)
{
    for (size_t i = 0; mapping && i < mapping->count; i += 2)
        if (pfl_str_is(key, mapping->items[i]->text))
            return mapping->items[i + 1];
    return NULL;
}

static unsigned line_of_event(const struct loader *loader)
{
    return (unsigned)loader->event.start_mark.line + 1;
}

static pfl_error *advance(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event))
        return NULL;
    if (parser->error == YAML_MEMORY_ERROR)
        return pfl_no_memory();
    if (parser->error == YAML_READER_ERROR) {
        unsigned line = 1;
        for (size_t i = 0; i < MIN(parser->problem_offset, loader->text.size); i++)
            line += loader->text.at[i] == '\n';
        return MISTAKE(line, "a suite is a YAML text in UTF-8", "%s", parser->problem);
    }
    return MISTAKE((unsigned)parser->problem_mark.line + 1,
                   "indent with blanks, not tabs; quote a value that starts with one of {[*&!%@, or holds ': ' or ' #'",
                   "this is not valid YAML: %s", parser->problem);
}

static pfl_error *take_node(struct loader *loader, unsigned depth, const struct pfl_yaml **out);

struct pairs {
    nodes list;
    struct pfl_dict keys;
};

static void free_pairs(struct pairs *pairs)
{
    free(pairs->list.at);
    pfl_dict_free(&pairs->keys);
}

static pfl_error *add_pair(struct loader *loader, struct pairs *pairs, const struct pfl_yaml *const *pair, bool merged)
{
    if (pair[0]->kind != PFL_SCALAR)
        return MISTAKE(pair[0]->line, "put it in quotes", "a key must be text");
    pfl_name key;
    TRY(pfl_intern(&pairs->keys, pfl_cstr(pair[0]->text), &key));
    if (key <= pairs->list.count / 2)
        return merged ? NULL : MISTAKE(pair[0]->line, "remove one of them", "'%s' is given twice", pair[0]->text);
    if (pairs->list.count == 2 * MOST_KEYS)
        return MISTAKE(pair[0]->line, "split the suite", "a mapping has more than 10,000 keys");
    TRY(VEC_PUSH(&pairs->list, pair[0]));
    return VEC_PUSH(&pairs->list, pair[1]);
}

static pfl_error *merge(struct loader *loader, struct pairs *pairs, const struct pfl_yaml *from)
{
    if (from->kind == PFL_SCALAR)
        return MISTAKE(from->line, "write <<: *anchor", "'<<' takes a mapping");
    for (size_t i = 0; i < from->count; i += from->kind == PFL_LIST ? 1 : 2)
        TRY(from->kind == PFL_LIST ? merge(loader, pairs, from->items[i])
                                   : add_pair(loader, pairs, from->items + i, true));
    return NULL;
}

static pfl_error *check_pairs(struct loader *loader, nodes *items)
{
    SCOPED(free_pairs) struct pairs pairs = {0};
    pfl_dict_init(&pairs.keys);
    for (int merging = 0; merging < 2; merging++)
        for (size_t i = 0; i + 1 < items->count; i += 2)
            if ((items->at[i]->plain && strcmp(items->at[i]->text, "<<") == 0) == merging)
                TRY(merging ? merge(loader, &pairs, items->at[i + 1]) : add_pair(loader, &pairs, items->at + i, false));
    nodes unchecked = *items;
    *items = pairs.list;
    pairs.list = unchecked;
    return NULL;
}

static pfl_error *take_items(struct loader *loader, unsigned depth, struct pfl_yaml *node)
{
    bool in_braces = node->kind == PFL_MAPPING && loader->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    SCOPED_VEC nodes items = {0};
    for (;;) {
        TRY(advance(loader));
        if (loader->event.type == YAML_SEQUENCE_END_EVENT || loader->event.type == YAML_MAPPING_END_EVENT)
            break;
        const struct pfl_yaml *item;
        TRY(take_node(loader, depth + 1, &item));
        TRY(VEC_PUSH(&items, item));
        node->weight += item->weight;
        if (node->weight > HEAVIEST)
            return MISTAKE(node->line, "split the suite", "this is more than 16 MiB, with its aliases written out");
    }
    // To YAML, a placeholder without quotes is a mapping of one key to nothing.
    if (in_braces && items.count == 2 && items.at[0]->plain && items.at[1]->plain && !*items.at[1]->text) {
        node->kind = PFL_SCALAR;
        return pfl_heap_format(loader->heap, &node->text, "{%s}", items.at[0]->text);
    }
    if (node->kind == PFL_MAPPING)
        TRY(check_pairs(loader, &items));
    TRY(HEAP_ALLOCATE(loader->heap, node->items, items.count));
    for (; node->count < items.count; node->count++)
        node->items[node->count] = items.at[node->count];
    return NULL;
}

static pfl_error *take_scalar(struct loader *loader, struct pfl_yaml *node)
{
    struct pfl_str text = {(const char *)loader->event.data.scalar.value, loader->event.data.scalar.length};
    if (memchr(text.at, 0, text.size))
        return MISTAKE(node->line, "remove the \\0", "a value holds a NUL");
    node->plain = loader->event.data.scalar.plain_implicit;
    node->weight += text.size;
    return pfl_heap_copy(loader->heap, text, &node->text);
}

static pfl_error *take_alias(struct loader *loader, const struct pfl_yaml **out)
{
    const char *name = (const char *)loader->event.data.alias.anchor;
    for (size_t i = loader->anchors.count; i--;) {
        *out = loader->anchors.at[i].node;
        if (strcmp(loader->anchors.at[i].name, name) == 0)
            return NULL;
    }
    return MISTAKE(line_of_event(loader), "quote a value that starts with *", "no anchor &%s comes before", name);
}

static pfl_error *take_node(struct loader *loader, unsigned depth, const struct pfl_yaml **out)
{
    const yaml_event_t *event = &loader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return take_alias(loader, out);
    if (depth > DEEPEST || loader->anchors.count > MOST_KEYS)
        return MISTAKE(line_of_event(loader), "simplify the suite", "the limits are 32 levels and 10,000 anchors");
    struct pfl_yaml *node;
    TRY(HEAP_ALLOCATE(loader->heap, node, 1));
    *node = (struct pfl_yaml){event->type == YAML_SCALAR_EVENT           ? PFL_SCALAR
                              : event->type == YAML_SEQUENCE_START_EVENT ? PFL_LIST
                                                                         : PFL_MAPPING,
                              line_of_event(loader), .weight = NODE_WEIGHT};
    const char *anchor = (const char *)(node->kind == PFL_SCALAR ? event->data.scalar.anchor
                                        : node->kind == PFL_LIST ? event->data.sequence_start.anchor
                                                                 : event->data.mapping_start.anchor);
    if (anchor)
        TRY(pfl_heap_copy(loader->heap, pfl_cstr(anchor), &anchor));
    TRY(node->kind == PFL_SCALAR ? take_scalar(loader, node) : take_items(loader, depth, node));
    *out = node;
    return anchor ? VEC_PUSH(&loader->anchors, (struct anchor){anchor, node}) : NULL;
}

static pfl_error *take_documents(struct loader *loader, const struct pfl_yaml **out)
{
    for (*out = NULL; loader->event.type != YAML_STREAM_END_EVENT;) {
        TRY(advance(loader));
        if (loader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct pfl_yaml *root;
        TRY(advance(loader));
        TRY(take_node(loader, 0, &root));
        if (pfl_yaml_is_null(root))
            continue;
        if (*out)
            return MISTAKE(root->line, "remove the --- before it", "a second document starts here");
        *out = root;
    }
    return NULL;
}

pfl_error *pfl_yaml_load(const char *path, const struct pfl_job *job, struct pfl_heap *heap,
                         const struct pfl_yaml **out)
{
    SCOPED_BUFFER(text);
    TRY(pfl_read_file(path, HEAVIEST, job, &text));
    TRY(pfl_decode_text(path, &text));
    struct loader loader = {path, pfl_buffer_str(&text), heap};
    if (!yaml_parser_initialize(&loader.parser))
        return pfl_no_memory();
    yaml_parser_set_encoding(&loader.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.text.at, loader.text.size);
    pfl_error *error = take_documents(&loader, out);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    free(loader.anchors.at);
    return error;
}
