// The file header, and the attrs and features that it points to.
#include <inttypes.h>

#include "formats/perf/recording.h"

enum { PIPE_HEADER_SIZE = 16, OLD_HEADER_SIZE = 72, HEADER_SIZE = 104, SECTION_SIZE = 16, SMALLEST_ATTR = 64 };
enum { LARGEST_SECTION = 256 << 20, MOST_IDS = 1 << 24, DATA_SECTION_AT = 40, WIDEST_GAP = 256 };

struct section {
    uint64_t offset, size;
};

static struct section take_section(struct cursor *in)
{
    uint64_t offset = take64(in);
    return (struct section){offset, take64(in)};
}

static pfl_error *load_section(const struct perf_recording *recording, struct section section, const char *what,
                               uint8_t **bytes, struct cursor *out)
{
    const struct pfl_input *input = &recording->source->input;
    TRY(pfl_input_require(input, section.offset, section.size, what));
    if (section.size > LARGEST_SECTION)
        return pfl_corrupt(input->path, section.offset, "%s claims %" PRIu64 " bytes; the limit is 256 MiB", what,
                           section.size);
    TRY(pfl_input_load(input, section.offset, section.size, what, bytes));
    *out = cursor_over(*bytes, section.size, recording->big_endian);
    return NULL;
}

static pfl_error *read_attrs(struct perf_recording *recording, struct section section, uint64_t entry_size)
{
    const char *path = recording->source->input.path;
    if (entry_size < SMALLEST_ATTR + SECTION_SIZE || !section.size || section.size % entry_size)
        return pfl_corrupt(path, PIPE_HEADER_SIZE, "%" PRIu64 " bytes cannot hold events of %" PRIu64 " bytes each",
                           section.size, entry_size);
    SCOPED_FREE uint8_t *bytes = NULL;
    struct cursor table = {0};
    TRY(load_section(recording, section, "the table of events", &bytes, &table));
    for (uint64_t offset = section.offset, id_bytes = 0; cursor_left(&table); offset += entry_size) {
        struct cursor entry = cursor_over(take_bytes(&table, entry_size), entry_size, recording->big_endian);
        TRY(perf_events_add(&recording->events, &entry));
        struct section id_section = take_section(&entry);
        id_bytes += MIN(id_section.size, LARGEST_SECTION);
        if (entry.overrun || id_bytes > MOST_IDS * sizeof(uint64_t))
            return pfl_corrupt(path, offset, "this event's description does not fit its place");
        SCOPED_FREE uint8_t *ids = NULL;
        struct cursor id_list = {0};
        TRY(load_section(recording, id_section, "an event's list of ids", &ids, &id_list));
        TRY(perf_events_add_ids(&recording->events, id_list));
    }
    return NULL;
}

// The bitmap is an array of the recorder's longs, whose width a big-endian file does not state. The host name, which
// is always there, tells.
static void read_feature_bits(const uint8_t *bitmap, bool big_endian, bool *features)
{
    unsigned flip = !big_endian ? 0 : bitmap[3] >> FEATURE_HOSTNAME & 1 && !(bitmap[7] >> FEATURE_HOSTNAME & 1) ? 3 : 7;
    for (unsigned i = 0; i < FEATURE_COUNT; i++)
        features[i] = bitmap[i / 8 ^ flip] >> i % 8 & 1;
}

static pfl_error *read_feature(struct perf_recording *recording, unsigned feature, uint64_t entry_offset)
{
    const struct pfl_input *input = &recording->source->input;
    uint8_t entry[SECTION_SIZE];
    TRY(pfl_input_read(input, entry_offset, entry, sizeof entry, "the table of features"));
    struct cursor in = cursor_over(entry, sizeof entry, recording->big_endian);
    struct section section = take_section(&in);
    if (!perf_is_feature_used(feature) || !section.size)
        return pfl_input_require(input, section.offset, section.size, "a feature section");
    SCOPED_FREE uint8_t *bytes = NULL;
    TRY(load_section(recording, section, "a feature section", &bytes, &in));
    TRY(perf_take_feature(recording, feature, &in));
    return in.overrun ? pfl_corrupt(input->path, section.offset, "feature %u does not fit its section", feature) : NULL;
}

static pfl_error *read_features(struct perf_recording *recording, const bool *features, uint64_t offset)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (features[feature])
            TRY(read_feature(recording, feature, offset));
        offset += features[feature] ? SECTION_SIZE : 0;
    }
    return NULL;
}

// `perf record --threads` writes data.0, data.1 and so on beside the main file, and does not say how many.
static pfl_error *find_other_files(struct perf_recording *recording)
{
    struct pfl_source *source = recording->source;
    int folder = (int)(pfl_base_name(source->input.path) - source->input.path);
    SCOPED_BUFFER(path);
    pfl_error *missing = NULL; // It is a loss if it is the first, or if a later one is there.
    for (unsigned number = 0, misses = 0; misses <= WIDEST_GAP; number++) {
        SCOPED_INPUT(input);
        pfl_buffer_set(&path, "%.*sdata.%u", folder, source->input.path, number);
        pfl_error *error = pfl_store_open(source->settings->store, pfl_buffer_cstr(&path), &input);
        if (error && !pfl_error_blames_input(error))
            return pfl_first_error(error, missing);
        bool absent = error && error->code == PFL_NOT_FOUND;
        misses = absent ? misses + 1 : 0;
        missing = pfl_first_error(missing, error);
        if (missing && (!absent || number == 0))
            TRY(pfl_salvage(
                &source->losses, source->settings->options.salvage,
                pfl_error_with_hint(TAKE(missing),
                                    "a recording made with --threads is a folder; copy all of it, or use --salvage")));
        if (!input.path)
            continue;
        pfl_name name;
        TRY(pfl_intern(&source->names, pfl_buffer_str(&path), &name));
        TRY(VEC_PUSH(&recording->segments,
                     (struct perf_segment){pfl_dict_cstr(&source->names, name), 0, input.size, recording->killed}));
    }
    pfl_error_free(missing);
    return pfl_buffer_check(&path);
}

// The size of the data is written last. But it is 0 in a finished file without records too.
static pfl_error *was_killed(const struct perf_recording *recording, uint64_t data_offset, const bool *features,
                             bool *out)
{
    const struct pfl_input *input = &recording->source->input;
    uint64_t table_size = 0;
    for (unsigned i = 0; i < FEATURE_COUNT; i++)
        table_size += features[i] ? SECTION_SIZE : 0;
    uint8_t first[sizeof(uint64_t)] = {0};
    if (input->size - data_offset >= sizeof first)
        TRY(pfl_input_read(input, data_offset, first, sizeof first, "the data"));
    *out = table_size ? load64(first, recording->big_endian) != data_offset + table_size : data_offset < input->size;
    return NULL;
}

static pfl_error *read_file_header(struct perf_recording *recording, uint64_t header_size)
{
    struct pfl_source *source = recording->source;
    const struct pfl_input *input = &source->input;
    uint8_t header[HEADER_SIZE] = {0};
    TRY(pfl_input_read(input, 0, header, header_size, "the header"));
    struct cursor in = cursor_over(header + PIPE_HEADER_SIZE, HEADER_SIZE - PIPE_HEADER_SIZE, recording->big_endian);
    uint64_t entry_size = take64(&in);
    struct section attrs = take_section(&in), data = take_section(&in);
    bool features[FEATURE_COUNT];
    read_feature_bits(header + OLD_HEADER_SIZE, recording->big_endian, features);
    recording->simpleperf.is_recorder = features[FEATURE_FILES] || features[FEATURE_META];
    recording->announces_compression = features[FEATURE_COMPRESSED];
    TRY(read_attrs(recording, attrs, entry_size));
    if (data.offset < header_size)
        return pfl_corrupt(input->path, DATA_SECTION_AT, "the data is said to start inside the header");
    TRY(pfl_input_require(input, data.offset, 0, "the data"));
    if (!data.size)
        TRY(was_killed(recording, data.offset, features, &recording->killed));

    bool salvage = source->settings->options.salvage, cut = data.size > input->size - data.offset;
    TRY(pfl_salvage(&source->losses, salvage, pfl_input_require(input, data.offset, data.size, "the data")));
    bool open_ended = cut || recording->killed;
    struct perf_segment segment = {NULL, data.offset, open_ended ? input->size : data.offset + data.size, open_ended};
    TRY(VEC_PUSH(&recording->segments, segment));
    if (!open_ended)
        TRY(pfl_salvage(&source->losses, salvage, read_features(recording, features, segment.end)));
    return features[FEATURE_DIRECTORY] ? find_other_files(recording) : NULL;
}

pfl_error *perf_read_header(struct perf_recording *recording)
{
    const struct pfl_input *input = &recording->source->input;
    uint8_t start[PIPE_HEADER_SIZE];
    TRY(pfl_input_read(input, 0, start, sizeof start, "the header"));
    if (memcmp(start, "PERFFILE", 8) == 0)
        return pfl_fail(PFL_UNSUPPORTED, input->path, "rewrite it with `perf inject -i FILE -o NEW`",
                        "this is the perf.data format from before Linux 3.4, which perfloom does not read");
    recording->big_endian = recording->events.big_endian = memcmp(start, "2ELIFREP", 8) == 0;
    if (!recording->big_endian && memcmp(start, "PERFILE2", 8) != 0)
        return pfl_error_at(PFL_UNKNOWN_FORMAT, input->path, 0, "name a file that `perf record` wrote",
                            "this is not perf.data: it does not start with PERFILE2");
    uint64_t size = load64(start + 8, recording->big_endian);
    recording->piped = size == PIPE_HEADER_SIZE;
    if (recording->piped)
        return VEC_PUSH(&recording->segments, (struct perf_segment){NULL, PIPE_HEADER_SIZE, input->size, true});
    if (size < OLD_HEADER_SIZE || size > PERF_LARGEST_RECORD)
        return pfl_corrupt(input->path, 8, "the header's size is %" PRIu64 ", not 16 or 104", size);
    return read_file_header(recording, size < HEADER_SIZE ? OLD_HEADER_SIZE : HEADER_SIZE);
}

pfl_error *perf_open_segment(const struct perf_recording *recording, uint32_t segment, struct pfl_input *out)
{
    const char *path = recording->segments.at[segment].path;
    if (path)
        return pfl_store_open(recording->source->settings->store, path, out);
    *out = recording->source->input;
    out->owns_fd = false;
    return NULL;
}
