// Parses anchor.xml, which defines the metrics, the regions, the call tree and the locations.
#include <inttypes.h>

#include "base/codec.h"
#include "formats/cube/expat_library.h"
#include "formats/cube/profile.h"

enum { MOST_DEFINITIONS = 1 << 24, LONGEST_TEXT = 1 << 20, DEEPEST = 1 << 16, LONGEST_BLOCK = 1 << 20 };

enum kind { OTHER, CUBE, METRIC, REGION, NODE, MACHINE_PART, PROCESS, LOCATION };

struct element {
    enum kind kind;
    uint32_t index; /**< In the profile's list of that kind. For a part of the machine, its name. */
};

struct parsing {
    struct cube_profile *profile;
    struct cube_expat xml;
    XML_Parser parser;
    VEC(struct element) open;
    size_t open_nodes;
    struct pfl_map regions; /**< By id. */
    struct pfl_buffer text;
    pfl_error *error;
};

static void free_parsing(struct parsing *parsing)
{
    if (parsing->parser)
        parsing->xml.ParserFree(parsing->parser);
    free(parsing->open.at);
    pfl_map_free(&parsing->regions);
    pfl_buffer_free(&parsing->text);
    pfl_error_free(parsing->error);
}

static bool is(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0;
}

#define FAULT(parsing, code, hint, format, ...)                                                   \
    pfl_fail(code, (parsing)->profile->source->input.path, hint, "anchor.xml, line %lu: " format, \
             (unsigned long)(parsing)->xml.GetCurrentLineNumber((parsing)->parser), __VA_ARGS__)
#define BAD(parsing, ...) FAULT(parsing, PFL_CORRUPT, pfl_corrupt_hint, __VA_ARGS__)
#define TOO_LARGE(parsing, ...) FAULT(parsing, PFL_LIMIT, "measure with a filter, or use cube_cut", __VA_ARGS__)

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (is(*attributes, name))
            return attributes[1];
    return NULL;
}

/** PFL_NONE for what is not a number that can be an id. */
static uint32_t number_of(const char *text)
{
    char *end = NULL;
    long long value = text ? strtoll(text, &end, 10) : -1;
    return value < 0 || value >= PFL_NONE || end == text || (*end && end[strspn(end, " \t\r\n")]) ? PFL_NONE
                                                                                                  : (uint32_t)value;
}

static pfl_error *id_of(const struct parsing *parsing, const char *tag, const char **attributes, const char *name,
                        uint32_t *out)
{
    *out = number_of(attribute(attributes, name));
    return *out == PFL_NONE ? BAD(parsing, "<%s> has no valid %s", tag, name) : NULL;
}

static enum kind kind_of(const char *tag)
{
    static const struct {
        const char *tag;
        enum kind kind;
    } kinds[] = {{"cnode", NODE},
                 {"region", REGION},
                 {"location", LOCATION},
                 {"locationgroup", PROCESS},
                 {"metric", METRIC},
                 {"systemtreenode", MACHINE_PART},
                 {"thread", LOCATION},
                 {"process", PROCESS},
                 {"machine", MACHINE_PART},
                 {"node", MACHINE_PART},
                 {"cube", CUBE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (is(tag, kinds[i].tag))
            return kinds[i].kind;
    return OTHER;
}

static pfl_error *add_metric(struct parsing *parsing, const char **attributes)
{
    const char *type = attribute(attributes, "type");
    struct cube_metric metric = {.inclusive = type && is(type, "INCLUSIVE"),
                                 .derived = type && strstr(type, "DERIVED")};
    TRY(id_of(parsing, "metric", attributes, "id", &metric.id));
    return VEC_PUSH(&parsing->profile->metrics, metric);
}

static pfl_error *add_region(struct parsing *parsing, const char **attributes)
{
    struct cube_profile *profile = parsing->profile;
    const char *file = attribute(attributes, "mod");
    struct cube_region region = {.line = number_of(attribute(attributes, "begin")), .frame = PFL_NONE};
    uint32_t id;
    TRY(id_of(parsing, "region", attributes, "id", &id));
    if (pfl_map_get(&parsing->regions, 0, id) != PFL_NONE)
        return BAD(parsing, "two regions have the id %" PRIu32, id);
    TRY(pfl_intern(&profile->source->names, pfl_cstr(file && *file ? file : NULL), &region.file));
    TRY(pfl_map_put(&parsing->regions, 0, id, profile->regions.count));
    return VEC_PUSH(&profile->regions, region);
}

static pfl_error *add_node(struct parsing *parsing, const char **attributes, struct element parent)
{
    uint32_t id;
    TRY(id_of(parsing, "cnode", attributes, "calleeId", &id));
    struct cube_node node = {pfl_map_get(&parsing->regions, 0, id), parent.kind == NODE ? parent.index : PFL_NONE};
    if (node.region == PFL_NONE)
        return BAD(parsing, "a call path ends in region %" PRIu32 ", which is not defined", id);
    if (parent.kind != NODE && parsing->open_nodes)
        return BAD(parsing, "%s", "a call path lies in another element of its caller");
    parsing->open_nodes++;
    return VEC_PUSH(&parsing->profile->nodes, node);
}

static pfl_error *add_location(struct parsing *parsing, const char **attributes, struct element parent)
{
    struct cube_location location = {.process = parent.index};
    if (parent.kind != PROCESS)
        return BAD(parsing, "%s", "a location lies outside any process");
    TRY(id_of(parsing, "location", attributes, "Id", &location.id));
    return VEC_PUSH(&parsing->profile->locations, location);
}

static pfl_error *add_note(const struct parsing *parsing, const char **attributes)
{
    struct pfl_source *source = parsing->profile->source;
    const char *key = attribute(attributes, "key");
    struct pfl_str value = pfl_cstr(attribute(attributes, "value"));
    if (!key || !is(key, "Creator"))
        return key ? pfl_source_note(source, key, value) : NULL;
    TRY(pfl_intern(&source->names, value, &source->version));
    return pfl_source_note(source, "creator", value);
}

static pfl_error *begin_element(struct parsing *parsing, const char *tag, const char **attributes)
{
    struct cube_profile *profile = parsing->profile;
    struct element parent = parsing->open.count ? parsing->open.at[parsing->open.count - 1] : (struct element){0};
    const size_t counts[] = {[METRIC] = profile->metrics.count,
                             [REGION] = profile->regions.count,
                             [NODE] = profile->nodes.count,
                             [PROCESS] = profile->processes.count,
                             [LOCATION] = profile->locations.count};
    enum kind kind = parent.kind == REGION || parent.kind == LOCATION ? OTHER : kind_of(tag);
    if (!parsing->open.count && kind != CUBE)
        return BAD(parsing, "it starts with <%s>, not <cube>", tag);
    if (counts[kind] == MOST_DEFINITIONS)
        return TOO_LARGE(parsing, "there are more than %d of <%s>", MOST_DEFINITIONS, tag);
    if (parsing->open.count == DEEPEST)
        return TOO_LARGE(parsing, "elements nest more than %d deep", DEEPEST);
    parsing->text.size = 0;
    TRY(VEC_PUSH(&parsing->open, (struct element){kind, (uint32_t)counts[kind]}));
    switch (kind) {
    case METRIC:
        return add_metric(parsing, attributes);
    case REGION:
        return add_region(parsing, attributes);
    case NODE:
        return add_node(parsing, attributes, parent);
    case PROCESS:
        return VEC_PUSH(&profile->processes,
                        (struct cube_process){.node = parent.kind == MACHINE_PART ? parent.index : 0,
                                              .rank = PFL_NONE,
                                              .first_track = PFL_NONE});
    case LOCATION:
        return add_location(parsing, attributes, parent);
    default:
        return parent.kind == CUBE && is(tag, "attr") ? add_note(parsing, attributes) : NULL;
    }
}

/** Where the text of an element goes, or NULL. */
static pfl_name *field_of(struct cube_profile *profile, struct element *owner, const char *tag)
{
    switch (owner->kind) {
    case METRIC: {
        struct cube_metric *metric = &profile->metrics.at[owner->index];
        return is(tag, "uniq_name") ? &metric->name
               : is(tag, "dtype")   ? &metric->type_name
               : is(tag, "uom")     ? &metric->unit
                                    : NULL;
    }
    case REGION: { // Before Score-P 1.4, the description is the paradigm.
        struct cube_region *region = &profile->regions.at[owner->index];
        bool is_paradigm = is(tag, "paradigm") || (!region->paradigm && is(tag, "descr"));
        return is(tag, "name")           ? &region->name
               : is(tag, "mangled_name") ? &region->mangled_name
               : is(tag, "role")         ? &region->role
               : is_paradigm             ? &region->paradigm
                                         : NULL;
    }
    case MACHINE_PART:
        return is(tag, "name") ? &owner->index : NULL;
    case PROCESS: {
        struct cube_process *process = &profile->processes.at[owner->index];
        return is(tag, "name") ? &process->name : is(tag, "type") ? &process->kind : NULL;
    }
    case LOCATION: {
        struct cube_location *location = &profile->locations.at[owner->index];
        return is(tag, "name") ? &location->name : is(tag, "type") ? &location->kind : NULL;
    }
    default:
        return NULL;
    }
}

static pfl_error *end_element(struct parsing *parsing, const char *tag)
{
    struct cube_profile *profile = parsing->profile;
    struct element element = parsing->open.at[--parsing->open.count];
    if (element.kind == NODE) {
        profile->nodes.at[element.index].end = (uint32_t)profile->nodes.count;
        parsing->open_nodes--;
    }
    if (element.kind != OTHER || !parsing->text.size)
        return pfl_buffer_check(&parsing->text);
    struct element *owner = &parsing->open.at[parsing->open.count - 1];
    if (owner->kind == PROCESS && is(tag, "rank"))
        profile->processes.at[owner->index].rank = number_of(pfl_buffer_cstr(&parsing->text));
    pfl_name *field = field_of(profile, owner, tag);
    if (field && parsing->text.size > LONGEST_TEXT)
        return TOO_LARGE(parsing, "<%s> is longer than 1 MiB", tag);
    return field ? pfl_intern(&profile->source->names, pfl_buffer_str(&parsing->text), field) : NULL;
}

// Expat may make a few more calls after it is stopped.
static void stop_at(struct parsing *parsing, pfl_error *error)
{
    parsing->error = error;
    if (error)
        parsing->xml.StopParser(parsing->parser, false);
}

static void on_start(void *context, const char *tag, const char **attributes)
{
    struct parsing *parsing = context;
    if (!parsing->error)
        stop_at(parsing, begin_element(parsing, tag, attributes));
}

static void on_end(void *context, const char *tag)
{
    struct parsing *parsing = context;
    if (!parsing->error)
        stop_at(parsing, end_element(parsing, tag));
}

static void on_text(void *context, const char *text, int size)
{
    struct parsing *parsing = context;
    if (parsing->text.size <= LONGEST_TEXT)
        pfl_put(&parsing->text, text, (size_t)size);
}

// Only a document type can define entities, which may expand without bound.
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset)
{
    struct parsing *parsing = context;
    if (!parsing->error)
        stop_at(parsing, BAD(parsing, "%s", "it declares a document type, which Cube never does"));
}

static int by_id(const void *left, const void *right)
{
    return ORDER(((const struct cube_location *)left)->id, ((const struct cube_location *)right)->id);
}

static pfl_error *order_locations(struct cube_profile *profile)
{
    const char *path = profile->source->input.path;
    VEC_SORT(&profile->locations, by_id);
    for (size_t i = 0; i < profile->locations.count; i++)
        if (profile->locations.at[i].id != i)
            return pfl_corrupt(path, PFL_NO_OFFSET, "anchor.xml does not number its %zu locations from 0, each once",
                               profile->locations.count);
    return profile->locations.count ? NULL : pfl_corrupt(path, PFL_NO_OFFSET, "anchor.xml defines no location");
}

static pfl_error *parse_failure(struct parsing *parsing)
{
    enum XML_Error code = parsing->xml.GetErrorCode(parsing->parser);
    return parsing->error                ? TAKE(parsing->error)
           : code == XML_ERROR_NO_MEMORY ? pfl_no_memory()
                                         : BAD(parsing, "%s", parsing->xml.ErrorString(code));
}

static pfl_error *parse_wrapped(struct parsing *parsing, const struct pfl_input *input, const struct pfl_job *job)
{
    SCOPED_DECODER(decoder);
    TRY(pfl_decoder_create(input, job, &decoder));
    for (struct pfl_str block = {0, 1}; block.size;) {
        TRY(pfl_decoder_next(decoder, &block));
        if (parsing->xml.Parse(parsing->parser, block.at, (int)block.size, !block.size) != XML_STATUS_OK)
            return parse_failure(parsing);
    }
    return NULL;
}

// Expat passes over each block again to count its lines, unless it is the last. So blocks are long.
static pfl_error *parse_plain(struct parsing *parsing, const struct pfl_input *input, const struct pfl_job *job)
{
    uint64_t done = 0;
    do {
        TRY(pfl_job_check(job));
        int size = (int)MIN(input->size - done, LONGEST_BLOCK);
        void *block = parsing->xml.GetBuffer(parsing->parser, MAX(size, 1));
        if (!block)
            return parse_failure(parsing);
        TRY(pfl_input_read(input, done, block, (size_t)size, "the definitions"));
        done += (size_t)size;
        if (parsing->xml.ParseBuffer(parsing->parser, size, done == input->size) != XML_STATUS_OK)
            return parse_failure(parsing);
    } while (done < input->size);
    return NULL;
}

pfl_error *cube_read_anchor(struct cube_profile *profile, struct pfl_extent member, const struct pfl_job *job)
{
    const struct pfl_input *file = &profile->source->input;
    SCOPED_BUFFER(path);
    struct pfl_input input = {pfl_buffer_set(&path, "%s/anchor.xml", file->path), file->fd, false,
                              file->base + member.offset, member.size};
    SCOPED(free_parsing) struct parsing parsing = {profile};
    TRY(cube_load_expat(file->path, &parsing.xml));
    parsing.parser = parsing.xml.ParserCreate(NULL);
    if (!parsing.parser || path.failed)
        return pfl_no_memory();
    parsing.xml.SetUserData(parsing.parser, &parsing);
    parsing.xml.SetElementHandler(parsing.parser, on_start, on_end);
    parsing.xml.SetCharacterDataHandler(parsing.parser, on_text);
    parsing.xml.SetStartDoctypeDeclHandler(parsing.parser, on_doctype);
    char head[4] = {0};
    TRY(pfl_input_read(&input, 0, head, MIN(sizeof head, input.size), "the header"));
    TRY(pfl_is_wrapped((struct pfl_str){head, sizeof head}) ? parse_wrapped(&parsing, &input, job)
                                                            : parse_plain(&parsing, &input, job));
    return order_locations(profile);
}
