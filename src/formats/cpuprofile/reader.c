#include <inttypes.h>
#include <math.h>

#include "base/encoding.h"
#include "base/lines.h"
#include "formats/cpuprofile/cpuprofile.h"
#include "formats/cpuprofile/nodes.h"
#include "import/loaded.h"

/** V8 writes a sample late now and then. It may pass this many others, and is otherwise counted where it stands. */
enum { SORTED_AT_ONCE = 16 };

#define LATEST_MICROSECOND 4e15L

struct sample {
    int64_t time;
    uint32_t node;
};

struct profile {
    struct pfl_loaded *loaded;
    struct v8_nodes nodes;
    uint64_t samples, times; /**< Where those arrays start, or 0. */
    bool has_deltas;         /**< Otherwise the times are `timestamps`. */
    long double start, end;  /**< In µs, if it has deltas. */
    pfl_name busy, idle, idle_function;
    struct sample held[SORTED_AT_ONCE];
    size_t held_count;
    int64_t latest;
};

static pfl_error *read_document(struct profile *profile, struct pfl_json_stream *in)
{
    for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(in, &members);) {
        if (pfl_json_stream_is_at(in, "nodes")) {
            TRY(v8_read_list(&profile->nodes, in));
        } else if (pfl_json_stream_is_at(in, "head")) {
            TRY(v8_read_nested(&profile->nodes, in));
        } else if (pfl_json_stream_is_at(in, "startTime")) {
            profile->start = pfl_json_stream_number(in, "startTime");
        } else if (pfl_json_stream_is_at(in, "endTime")) {
            profile->end = pfl_json_stream_number(in, "endTime");
        } else {
            if (pfl_json_stream_is_at(in, "samples"))
                profile->samples = in->place;
            if (pfl_json_stream_is_at(in, "timeDeltas") || pfl_json_stream_is_at(in, "timestamps")) {
                profile->times = in->place;
                profile->has_deltas = pfl_json_stream_is_at(in, "timeDeltas");
            }
            pfl_json_stream_skip(in);
        }
    }
    pfl_json_stream_end(in);
    if (!profile->nodes.list.count)
        pfl_json_stream_fail(in, 0, "the profile has no nodes");
    if (profile->samples && !profile->times && !profile->nodes.has_sizes)
        pfl_json_stream_fail(in, profile->samples, "the samples have no timeDeltas");
    TRY(v8_build_stacks(&profile->nodes, in));
    return pfl_json_stream_check(in);
}

// A sample weighs the time until the next, as in Chrome's DevTools.
static pfl_error *add_earliest(struct profile *profile, int64_t end)
{
    struct v8_node *node = &profile->nodes.list.at[profile->held[0].node];
    struct samples_row row = {.time = MAX(profile->held[0].time, profile->latest),
                              .event = node->function == profile->idle_function ? profile->idle : profile->busy,
                              .period = PFL_NULL_I64,
                              .cpu = PFL_NONE};
    memmove(profile->held, profile->held + 1, --profile->held_count * sizeof *profile->held);
    profile->latest = MAX(profile->held_count ? profile->held[0].time : end, row.time);
    row.weight = profile->latest - row.time;
    TRY(v8_next_stack(&profile->nodes, node, &row.stack));
    return pfl_loaded_sample(profile->loaded, row);
}

static pfl_error *hold(struct profile *profile, struct sample sample)
{
    size_t at = profile->held_count++;
    for (; at && profile->held[at - 1].time > sample.time; at--)
        profile->held[at] = profile->held[at - 1];
    profile->held[at] = sample;
    return profile->held_count == SORTED_AT_ONCE ? add_earliest(profile, 0) : NULL;
}

static int64_t to_ns(long double microseconds)
{
    return llroundl(MAX(MIN(microseconds, LATEST_MICROSECOND), 0) * 1000);
}

static pfl_error *read_samples(struct profile *profile, const struct pfl_input *input)
{
    struct pfl_loaded *loaded = profile->loaded;
    SCOPED_JSON_STREAM ids = {input, loaded->job, profile->samples};
    SCOPED_JSON_STREAM times = {input, loaded->job, profile->times};
    struct pfl_json_level id_list = {'['}, time_list = {'['};
    long double time = profile->start;
    while (pfl_json_stream_next(&ids, &id_list)) {
        int64_t id = pfl_json_stream_integer(&ids, "a sample");
        uint32_t node = pfl_map_get(&profile->nodes.by_id, 0, (uint64_t)id);
        if (node == PFL_NONE)
            pfl_json_stream_fail(&ids, ids.place, "a sample is of node %" PRId64 ", but no node has that id", id);
        if (!pfl_json_stream_next(&times, &time_list))
            pfl_json_stream_fail(&times, profile->times, "there are fewer times than samples");
        time = pfl_json_stream_number(&times, "a sample's time") + (profile->has_deltas ? time : 0);
        if (time < 0 || time > LATEST_MICROSECOND)
            pfl_json_stream_fail(&times, times.place, "a sample's time is negative, or past the limit of 126 years");
        TRY(pfl_json_stream_check(&ids));
        TRY(pfl_json_stream_check(&times));
        TRY(hold(profile, (struct sample){to_ns(time), node}));
    }
    if (profile->has_deltas && pfl_json_stream_next(&times, &time_list)) // `timestamps` may have one to spare.
        pfl_json_stream_fail(&times, times.place, "there are more times than samples");
    TRY(pfl_json_stream_check(&ids));
    TRY(pfl_json_stream_check(&times));
    // The writers of `timestamps` do not agree on the unit of the start and the end.
    while (profile->held_count)
        TRY(add_earliest(profile, profile->has_deltas ? to_ns(profile->end) : 0));
    if (loaded->first_time != PFL_NULL_I64)
        loaded->source->duration = profile->latest - loaded->first_time;
    return NULL;
}

// For a heap, and for a profile that was saved without its samples.
static pfl_error *add_sums(struct profile *profile)
{
    struct pfl_source *source = profile->loaded->source;
    bool of_heap = profile->nodes.has_sizes;
    struct samples_row row = {.time = PFL_NULL_I64, .period = !of_heap, .cpu = PFL_NONE};
    source->sums_samples = true;
    TRY(pfl_intern(&source->names, pfl_cstr(of_heap ? "inuse_space" : "samples"), &row.event));
    TRY(pfl_add_profile_metric(source, row.event, of_heap ? "bytes" : "events",
                               of_heap ? PFL_MEASURES_SNAPSHOT : PFL_MEASURES_UNKNOWN));
    for (size_t i = 0; i < profile->nodes.list.count; i++) {
        struct v8_node *node = &profile->nodes.list.at[i];
        row.weight = of_heap ? node->bytes : node->hits;
        node->line_count = 0;
        if (!row.weight || node->function == profile->idle_function)
            continue;
        TRY(v8_next_stack(&profile->nodes, node, &row.stack));
        TRY(pfl_loaded_sample(profile->loaded, row));
    }
    return NULL;
}

static pfl_error *read_profile(struct profile *profile)
{
    struct pfl_source *source = profile->loaded->source;
    SCOPED(pfl_input_close) struct pfl_input input = source->input;
    input.owns_fd = false;
    TRY(pfl_decode_input(&input, profile->loaded->job));
    SCOPED_JSON_STREAM in = {&input, profile->loaded->job};
    TRY(read_document(profile, &in));
    TRY(pfl_add_track(source, pfl_blank_track(), NULL));
    TRY(pfl_intern(&source->names, pfl_cstr("(idle)"), &profile->idle_function));
    if (profile->nodes.has_sizes || !profile->samples)
        return add_sums(profile);
    // A thread that is blocked in a call is sampled as one that runs, so this is not CPU time.
    TRY(pfl_intern(&source->names, pfl_cstr("busy-time"), &profile->busy));
    TRY(pfl_intern(&source->names, pfl_cstr("idle-time"), &profile->idle));
    TRY(pfl_add_profile_metric(source, profile->busy, "ns", PFL_MEASURES_WALL));
    TRY(pfl_add_profile_metric(source, profile->idle, "ns", PFL_MEASURES_UNKNOWN));
    return read_samples(profile, &input);
}

static pfl_error *parse(struct pfl_loaded *loaded)
{
    struct profile profile = {loaded, {&loaded->stacks}};
    pfl_error *error = read_profile(&profile);
    v8_nodes_free(&profile.nodes);
    return error;
}

static pfl_error *open_profile(struct pfl_source *source, const struct pfl_job *job)
{
    return pfl_loaded_open(source, job, parse);
}

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_lines_of_head(head, &lines))
        return false;
    struct pfl_str text = pfl_buffer_str(&lines.text), root = pfl_json_get(text, "head");
    struct pfl_json_items nodes = {pfl_json_get(text, "nodes")};
    pfl_json_next(&nodes);
    root = root.at ? root : nodes.value;
    return pfl_json_get(root, "callFrame").at ||
           (pfl_json_get(root, "functionName").at && pfl_json_get(root, "url").at) ||
           pfl_json_get(text, "timeDeltas").at ||
           (pfl_str_ends(pfl_cstr(path), ".cpuprofile") && pfl_json_get(text, "samples").at);
}

const struct pfl_reader pfl_cpuprofile_reader = {
    .name = "cpuprofile",
    .title = "V8 profile",
    .usual_name = "*.@(cpuprofile|heapprofile)",
    .reads_profiles = true,
    .guess = guess,
    .open = open_profile,
    PFL_LOADED_READER,
};
