// The features that we use: the machine, the command, event names, build ids and the wall clock.
#include <inttypes.h>

#include "formats/perf/recording.h"
#include "formats/perf/tracepoints.h"

static struct pfl_str take_sized_string(struct cursor *in)
{
    return take_padded(in, take32(in));
}

// The digits after a mark that `perfloom record` has left in the command line of an MPI process's recording.
static struct pfl_str marked_number(const char *line, const char *mark)
{
    const char *found = strstr(line, mark), *digits = found ? found + strlen(mark) : "";
    return (struct pfl_str){digits, strspn(digits, "0123456789")};
}

// The oldest recordings of simpleperf show only in its name.
static pfl_error *take_command(struct perf_recording *recording, struct cursor *in)
{
    SCOPED_BUFFER(line);
    for (uint32_t count = take32(in); count && !in->overrun; count--) {
        pfl_puts(&line, line.size ? " " : "");
        struct pfl_str word = take_sized_string(in);
        recording->simpleperf.is_recorder |= !line.size && pfl_str_ends(word, "simpleperf");
        pfl_put_str(&line, word);
    }
    const char *text = pfl_buffer_cstr(&line);
    TRY(pfl_buffer_check(&line));
    recording->ran_to_end = strstr(text, ".perfloom-") && !strstr(text, ".perfloom-timed");
    struct pfl_str rank = marked_number(text, "perfloom-rank=");
    if (rank.size) {
        recording->rank = strtoll(rank.at, NULL, 10);
        TRY(pfl_source_note(recording->source, "mpi_rank", rank));
        TRY(pfl_source_note(recording->source, "mpi_job", marked_number(text, "perfloom-job=")));
        TRY(pfl_source_note(recording->source, "mpi_size", marked_number(text, "perfloom-size=")));
    }
    return pfl_source_note(recording->source, "command", pfl_buffer_str(&line));
}

static pfl_error *take_event_names(struct perf_recording *recording, struct cursor *in)
{
    struct perf_events *events = &recording->events;
    uint32_t count = take32(in), attr_size = take32(in);
    for (uint32_t i = 0; i < count && !in->overrun; i++) {
        take_bytes(in, attr_size);
        uint32_t id_count = take32(in);
        struct pfl_str name = take_sized_string(in);
        const uint8_t *ids = take_items(in, id_count, sizeof(uint64_t));
        uint32_t event = ids && id_count ? pfl_map_get(&events->by_id, 0, load64(ids, in->big_endian)) : PFL_NONE;
        event = event == PFL_NONE && count == events->list.count ? i : event;
        if (event != PFL_NONE && !in->overrun)
            TRY(pfl_intern(&recording->source->names, name, &events->list.at[event].name));
    }
    return NULL;
}

static bool is_kernel_module(struct pfl_str path)
{
    return pfl_str_ends(path, ".ko") || pfl_str_ends(path, ".ko.gz") || pfl_str_ends(path, ".ko.xz") ||
           pfl_str_ends(path, ".ko.zst");
}

pfl_error *perf_take_build_id(struct perf_recording *recording, uint16_t misc, struct cursor *in)
{
    take32(in); // The machine's pid.
    const uint8_t *id = take_bytes(in, BUILD_ID_SIZE + 4);
    struct pfl_str path = take_padded(in, cursor_left(in));
    if (!id || (misc & MISC_MODE_MASK) >= MODE_GUEST_KERNEL)
        return NULL;
    size_t size = misc & MISC_BUILD_ID_SIZE ? MIN(id[BUILD_ID_SIZE], BUILD_ID_SIZE) : BUILD_ID_SIZE;
    // perf files the kernel under the path of a vmlinux, if it has found one.
    if ((misc & MISC_MODE_MASK) == MODE_KERNEL && pfl_str_starts(path, "/") && !is_kernel_module(path))
        path = pfl_cstr("[kernel.kallsyms]");
    pfl_name path_code, id_code;
    TRY(pfl_intern(&recording->source->names, path, &path_code));
    TRY(pfl_intern(&recording->source->names, (struct pfl_str){(const char *)id, size}, &id_code));
    bool listed = pfl_map_get(&recording->build_ids, 0, path_code) != PFL_NONE;
    static const uint8_t none[BUILD_ID_SIZE];
    return listed || memcmp(id, none, size) == 0 ? NULL : pfl_map_put(&recording->build_ids, 0, path_code, id_code);
}

static pfl_error *take_build_ids(struct perf_recording *recording, struct cursor *in)
{
    while (cursor_left(in) && !in->overrun) {
        take32(in);
        uint16_t misc = take16(in);
        size_t size = (size_t)take16(in) - PERF_RECORD_HEADER_SIZE;
        const uint8_t *body = take_bytes(in, size);
        if (!body)
            break;
        struct cursor entry = cursor_over(body, size, in->big_endian);
        TRY(perf_take_build_id(recording, misc, &entry));
        in->overrun = entry.overrun;
    }
    return NULL;
}

static void take_capabilities(struct perf_recording *recording, struct cursor *in)
{
    for (uint32_t count = take32(in); count && !in->overrun; count--) {
        struct pfl_str key = take_sized_string(in), value = take_sized_string(in);
        char digits[8] = {0};
        memcpy(digits, value.at, MIN(value.size, sizeof digits - 1));
        if (pfl_str_is(key, "branches"))
            recording->branch_depth = (unsigned)strtoul(digits, NULL, 10);
    }
}

// perf reads both clocks as it starts.
static void take_clock(struct perf_recording *recording, struct cursor *in)
{
    uint32_t version = take32(in);
    take32(in); // Which clock.
    uint64_t unix_ns = take64(in), clock_ns = take64(in);
    if (version != 1 || in->overrun)
        return;
    recording->source->origin_unix_ns = (int64_t)(unix_ns - clock_ns);
    recording->start_unix_ns = (int64_t)unix_ns;
}

static const char *key_of(unsigned feature)
{
    static const char *const keys[] = {
        [FEATURE_HOSTNAME] = "host", [FEATURE_OS_RELEASE] = "kernel", [FEATURE_ARCH] = "arch", [FEATURE_CPU] = "cpu"};
    return feature < COUNT_OF(keys) ? keys[feature] : NULL;
}

bool perf_is_feature_used(unsigned feature)
{
    return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_CPU) || feature == FEATURE_COMMAND ||
           feature == FEATURE_EVENT_NAMES || feature == FEATURE_CPU_CAPABILITIES || feature == FEATURE_CLOCK_DATA ||
           feature == FEATURE_FILES || feature == FEATURE_META || feature == FEATURE_PROTOBUF_FILES;
}

pfl_error *perf_take_feature(struct perf_recording *recording, unsigned feature, struct cursor *in)
{
    struct pfl_source *source = recording->source;
    SCOPED_BUFFER(text);
    switch (feature) {
    case FEATURE_TRACING_DATA: { // Samples can be read without it, so damage here only costs the payloads.
        struct cursor formats = *in;
        return perf_take_tracing_data(recording, &formats);
    }
    case FEATURE_BUILD_ID:
        return take_build_ids(recording, in);
    case FEATURE_VERSION: {
        struct pfl_str version = take_sized_string(in);
        return version.size ? pfl_intern(&source->names, version, &source->version) : NULL;
    }
    case FEATURE_CPU_COUNT:
        take32(in); // Those that are configured; then come those that are on line.
        return pfl_source_note(source, "cpus", pfl_cstr(pfl_buffer_set(&text, "%" PRIu32, take32(in))));
    case FEATURE_COMMAND:
        return take_command(recording, in);
    case FEATURE_EVENT_NAMES:
        return take_event_names(recording, in);
    case FEATURE_CPU_CAPABILITIES:
        take_capabilities(recording, in);
        return NULL;
    case FEATURE_CLOCK_DATA:
        take_clock(recording, in);
        return NULL;
    case FEATURE_FILES:
    case FEATURE_PROTOBUF_FILES:
        return simpleperf_take_files(&recording->simpleperf.files, &source->names, feature != FEATURE_FILES, in);
    case FEATURE_META:
        return simpleperf_take_meta(recording, in);
    default: {
        struct pfl_str value = key_of(feature) ? take_sized_string(in) : (struct pfl_str){0};
        if (feature == FEATURE_ARCH)
            TRY(pfl_intern(&source->names, value, &recording->arch));
        return pfl_source_note(source, key_of(feature), value);
    }
    }
}
