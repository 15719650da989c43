// Loads the global definitions. Their ids are neither dense nor in order, and one may refer to a later one.
#include <inttypes.h>

#include "base/number.h"
#include "formats/otf2/archive.h"

const struct pfl_loss_kind otf2_missing_definition = {
    "missing_definition", "a reference names a definition that the archive lacks",
    "references name definitions that the archive lacks",
    "such names and peers are unknown; check that the tracer finished and wrote its definitions", false};
static const struct pfl_loss_kind unknown_definition = {
    "unknown_definition", "a definition of an unknown type was skipped", "definitions of unknown types were skipped",
    "a newer perfloom may read them", true};
static const struct pfl_loss_kind no_clock = {
    "no_clock", "the archive does not define its clock, so a tick counts as 1 ns", NULL,
    "shares are right, but times may be off by a factor; have the tracer write ClockProperties", false};

enum { RECORDS_PER_REPORT = 1 << 16, USER = 1 };

struct loading {
    struct otf2_archive *archive;
    uint64_t count;
    bool has_clock;
};

// OTF2 1.5 had calling contexts under the same ids, with other fields.
static bool is_known(const struct otf2_archive *archive, uint8_t id)
{
    bool redesigned = id >= OTF2_DEF_CALLING_CONTEXT && id <= OTF2_DEF_INTERRUPT_GENERATOR;
    return otf2_definitions[id].name && !(redesigned && archive->major_version < 2);
}

pfl_error *otf2_each_definition(const struct otf2_archive *archive, const struct pfl_job *job,
                                pfl_error *(*visit)(void *context, uint8_t id, const struct otf2_record *),
                                void *context)
{
    SCOPED(otf2_file_close) struct otf2_file file = {0};
    pfl_putf(&file.path, "%.*s.def", STR_ARGS(archive->stem));
    TRY(otf2_file_open(&file, archive->source->settings->store, archive->definition_chunk_size, false));
    struct pfl_meter meter = {job, "reading", file.input.path, file.input.size, 0};
    struct otf2_record record = {0};
    pfl_error *error = NULL;
    for (uint64_t count = 1; !error; count++) {
        struct otf2_raw raw;
        error = otf2_file_next(&file, &raw);
        if (error || raw.id == OTF2_END_OF_FILE)
            break;
        bool known = is_known(archive, raw.id);
        error = known ? otf2_file_decode(&file, &raw, &otf2_definitions[raw.id], &record) : NULL;
        error = error ? error : visit(context, raw.id, known ? &record : NULL);
        if (!error && count % RECORDS_PER_REPORT == 0)
            error = pfl_meter_advance(&meter, raw.offset - meter.done);
    }
    free(record.list.at);
    return error;
}

// The type by which a definition is referred to, or 0 if nothing that we read refers to it.
static enum otf2_type reference_type(uint8_t id)
{
    static const enum otf2_type types[256] = {
        [OTF2_DEF_ATTRIBUTE] = OTF2_ATTRIBUTE,
        [OTF2_DEF_LOCATION_GROUP] = OTF2_LOCATION_GROUP,
        [OTF2_DEF_LOCATION] = OTF2_LOCATION,
        [OTF2_DEF_REGION] = OTF2_REGION,
        [OTF2_DEF_GROUP] = OTF2_GROUP,
        [OTF2_DEF_METRIC_MEMBER] = OTF2_METRIC_MEMBER,
        [OTF2_DEF_METRIC_CLASS] = OTF2_METRIC,
        [OTF2_DEF_METRIC_INSTANCE] = OTF2_METRIC,
        [OTF2_DEF_COMM] = OTF2_COMM,
        [OTF2_DEF_INTER_COMM] = OTF2_COMM,
        [OTF2_DEF_PARAMETER] = OTF2_PARAMETER,
        [OTF2_DEF_RMA_WIN] = OTF2_RMA_WIN,
        [OTF2_DEF_SOURCE_CODE_LOCATION] = OTF2_SOURCE_CODE_LOCATION,
        [OTF2_DEF_CALLING_CONTEXT] = OTF2_CALLING_CONTEXT,
        [OTF2_DEF_INTERRUPT_GENERATOR] = OTF2_INTERRUPT_GENERATOR,
        [OTF2_DEF_IO_REGULAR_FILE] = OTF2_IO_FILE,
        [OTF2_DEF_IO_DIRECTORY] = OTF2_IO_FILE,
        [OTF2_DEF_IO_HANDLE] = OTF2_IO_HANDLE,
    };
    return types[id];
}

// Before OTF2 1.2, one byte told both what a group or region is and which paradigm it belongs to.
static void upgrade(struct otf2_definition *definition, unsigned present)
{
    uint64_t *field = definition->field;
    if (definition->id == OTF2_DEF_GROUP && present <= OTF2_FIELD(GROUP, type)) {
        uint64_t old = field[OTF2_FIELD(GROUP, old_type)];
        field[OTF2_FIELD(GROUP, type)] = old == 4   ? OTF2_COMM_GROUP
                                         : old == 5 ? OTF2_COMM_SELF
                                         : old == 6 ? OTF2_COMM_LOCATIONS
                                                    : 0;
        field[OTF2_FIELD(GROUP, paradigm)] = OTF2_MPI;
    } else if (definition->id == OTF2_DEF_REGION && present <= OTF2_FIELD(REGION, paradigm)) {
        uint64_t old = field[OTF2_FIELD(REGION, old_type)];
        bool user = old == 2 || old == 4 || (old >= 27 && old <= 32);
        bool openmp = (old >= 5 && old <= 21) || (old >= 33 && old <= 35);
        field[OTF2_FIELD(REGION, paradigm)] = openmp                   ? OTF2_OPENMP
                                              : old >= 22 && old <= 26 ? OTF2_MPI
                                              : user                   ? USER
                                                                       : 0;
    }
}

static bool is_world(const struct otf2_definition *definition)
{
    uint64_t type = definition->field[OTF2_FIELD(GROUP, type)];
    return definition->id == OTF2_DEF_GROUP && (type == OTF2_COMM_LOCATIONS || type == OTF2_COMM_LOCATION_GROUPS);
}

static pfl_error *keep(struct otf2_archive *archive, uint8_t id, const struct otf2_record *record)
{
    struct otf2_definition definition = {.id = id, .items = archive->items.count, .derived = PFL_NONE};
    for (unsigned i = 0; i < record->kind->field_count; i++)
        definition.field[i] = record->values[i].bits;
    upgrade(&definition, record->present);
    for (size_t i = 0; i < record->list.count; i++)
        TRY(VEC_PUSH(&archive->items, record->list.at[i].bits));
    size_t index = archive->definitions.count;
    TRY(VEC_PUSH(&archive->definitions, definition));
    if (is_world(&definition))
        archive->worlds[definition.field[OTF2_FIELD(GROUP, paradigm)]] = (uint32_t)index + 1;
    // The first of an id stands. But EZTrace gives the group of all locations the id of a communicator's group.
    const struct otf2_definition *earlier = otf2_find(archive, reference_type(id), definition.field[0]);
    if (earlier && !is_world(earlier))
        return NULL;
    return pfl_map_put(&archive->index, reference_type(id), definition.field[0], index);
}

static pfl_error *set_clock(struct loading *loading, const struct otf2_record *record)
{
    struct pfl_source *source = loading->archive->source;
    uint64_t resolution = record->values[OTF2_FIELD(CLOCK_PROPERTIES, resolution)].bits;
    uint64_t origin = record->values[OTF2_FIELD(CLOCK_PROPERTIES, offset)].bits;
    uint64_t unix_ns = record->values[OTF2_FIELD(CLOCK_PROPERTIES, unix_ns)].bits;
    if (loading->has_clock || resolution == 0 || resolution == UINT64_MAX)
        return NULL;
    loading->has_clock = true;
    loading->archive->clock = otf2_clock_of(resolution, origin == UINT64_MAX ? 0 : origin);
    if (unix_ns && unix_ns <= INT64_MAX)
        source->origin_unix_ns = (int64_t)unix_ns;
    char text[PFL_NUMBER_SIZE];
    TRY(pfl_source_note(source, "timer_resolution",
                        (struct pfl_str){text, (size_t)(pfl_format_u64(text, resolution) - text)}));
    return pfl_source_note(source, "global_offset",
                           (struct pfl_str){text, (size_t)(pfl_format_u64(text, origin) - text)});
}

static pfl_error *load(void *context, uint8_t id, const struct otf2_record *record)
{
    struct loading *loading = context;
    struct otf2_archive *archive = loading->archive;
    loading->count++;
    if (!record)
        return pfl_lose(&archive->source->losses, &unknown_definition, 1, "type %u", id);
    if (id == OTF2_DEF_CLOCK_PROPERTIES)
        return set_clock(loading, record);
    if (id == OTF2_DEF_IO_PARADIGM)
        archive->io_paradigms[record->values[0].bits] = (uint32_t)record->values[OTF2_FIELD(IO_PARADIGM, name)].bits;
    if (id == OTF2_DEF_STRING && !otf2_string(archive, record->values[0].bits)) {
        pfl_name name;
        TRY(pfl_intern(&archive->source->names, record->text, &name));
        return pfl_map_put(&archive->index, OTF2_STRING, record->values[0].bits, name);
    }
    return reference_type(id) ? keep(archive, id, record) : NULL;
}

pfl_error *otf2_stand_in_name(const struct otf2_archive *archive, enum otf2_type type, uint64_t id, pfl_name *out)
{
    return pfl_internf(&archive->source->names, out, "<%s %" PRIu64 ">", otf2_reference_noun(type), id);
}

static pfl_error *count_missing(struct otf2_archive *archive, const struct otf2_definition *definition,
                                enum otf2_type type, uint64_t id)
{
    if (pfl_map_get(&archive->index, type, id) != PFL_NONE)
        return NULL;
    return pfl_lose(&archive->source->losses, &otf2_missing_definition, 1, "%s %" PRIu64 " in %s %" PRIu64,
                    otf2_reference_noun(type), id, otf2_definitions[definition->id].name, definition->field[0]);
}

static pfl_error *check_members(struct otf2_archive *archive, const struct otf2_definition *definition)
{
    bool is_class = definition->id == OTF2_DEF_METRIC_CLASS;
    uint64_t count = is_class               ? definition->field[OTF2_FIELD(METRIC_CLASS, members)]
                     : is_world(definition) ? definition->field[OTF2_FIELD(GROUP, members)]
                                            : 0;
    for (uint64_t i = 0; i < count; i++)
        TRY(count_missing(archive, definition, is_class ? OTF2_METRIC_MEMBER : OTF2_LOCATION,
                          archive->items.at[definition->items + i]));
    return NULL;
}

// Names a definition, and counts what it refers to in vain.
static pfl_error *link_definition(struct otf2_archive *archive, struct otf2_definition *definition)
{
    const struct otf2_kind *kind = &otf2_definitions[definition->id];
    for (unsigned i = 0; i < kind->field_count; i++) {
        struct otf2_value value = {definition->field[i], 0, kind->fields[i].type};
        if (!otf2_is_reference(value.type) || otf2_is_undefined(value))
            continue;
        TRY(count_missing(archive, definition, value.type, value.bits));
        if (strcmp(kind->fields[i].name, "name") == 0)
            definition->name = otf2_string(archive, value.bits);
    }
    TRY(check_members(archive, definition));
    if (definition->id == OTF2_DEF_REGION) {
        const char *paradigm = otf2_paradigm_name(definition->field[OTF2_FIELD(REGION, paradigm)]);
        TRY(pfl_intern(&archive->source->names, pfl_cstr(paradigm), &definition->derived));
    }
    bool needs_name = definition->id == OTF2_DEF_REGION || definition->id == OTF2_DEF_INTERRUPT_GENERATOR ||
                      definition->id == OTF2_DEF_ATTRIBUTE || definition->id == OTF2_DEF_METRIC_MEMBER;
    if (needs_name && !definition->name)
        return otf2_stand_in_name(archive, reference_type(definition->id), definition->field[0], &definition->name);
    return NULL;
}

// Attributes become the keys of a JSON object, so each needs a name of its own.
static pfl_error *tell_attributes_apart(struct otf2_archive *archive)
{
    struct pfl_dict *names = &archive->source->names;
    SCOPED_MAP(taken);
    for (size_t i = 0; i < archive->definitions.count; i++) {
        struct otf2_definition *attribute = &archive->definitions.at[i];
        if (attribute->id != OTF2_DEF_ATTRIBUTE)
            continue;
        if (pfl_map_get(&taken, 0, attribute->name) != PFL_NONE)
            TRY(pfl_internf(names, &attribute->name, "%s#%" PRIu64, pfl_dict_cstr(names, attribute->name),
                            attribute->field[0]));
        TRY(pfl_map_put(&taken, 0, attribute->name, 0));
    }
    return NULL;
}

pfl_error *otf2_read_definitions(struct otf2_archive *archive, const struct pfl_job *job)
{
    struct pfl_source *source = archive->source;
    struct loading loading = {.archive = archive};
    archive->clock = otf2_clock_of(1000000000, 0);
    memset(archive->io_paradigms, OTF2_ALL_ONES, sizeof archive->io_paradigms);
    pfl_error *error = otf2_each_definition(archive, job, load, &loading);
    if (!error && loading.count < archive->definition_count) {
        SCOPED_BUFFER(path);
        error = pfl_corrupt(pfl_buffer_set(&path, "%.*s.def", STR_ARGS(archive->stem)), PFL_NO_OFFSET,
                            "there are %" PRIu64 " definitions, but the anchor counts %" PRIu64, loading.count,
                            archive->definition_count);
    }
    if (error && !loading.count)
        return pfl_error_with_hint(error,
                                   "nothing can be read without the definitions; an OTF2 archive is NAME.otf2, "
                                   "NAME.def and the folder NAME, so copy all three again, or pipe in their tar");
    TRY(pfl_salvage(&source->losses, source->settings->options.salvage, error));
    for (size_t i = 0; i < archive->definitions.count; i++)
        TRY(link_definition(archive, &archive->definitions.at[i]));
    TRY(tell_attributes_apart(archive));
    return pfl_lose(&source->losses, &no_clock, !loading.has_clock, "%s", "");
}
