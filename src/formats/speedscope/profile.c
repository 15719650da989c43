// Evented profiles of time become slices. All others have no times, and are summed by stack.
#include <inttypes.h>
#include <math.h>

#include "formats/speedscope/document.h"

static const struct pfl_loss_kind rounded = {"rounded_weights", "a stack's weight was rounded to a whole number",
                                             "stacks had their weights rounded to whole numbers",
                                             "write the weights in a smaller unit", false};

static const struct pfl_loss_kind left_open = {"open_frames", "a frame is never closed, and ends with its profile",
                                               "frames are never closed, and end with their profiles",
                                               "the profiler may have been stopped early; record again", false};

struct sum {
    long double weight;
    int64_t count;
    uint32_t stack;
};

struct open_frame {
    uint32_t frame, stack;
};

struct reading {
    struct speedscope_document *document;
    const struct speedscope_profile *profile;
    uint32_t track;
    struct pfl_json_stream in, weights;
    VEC(struct sum) sums;
    struct pfl_map by_stack;
    VEC(struct open_frame) open;
};

static uint32_t take_frame(struct reading *reading)
{
    size_t count = reading->document->frames.count;
    int64_t index = pfl_json_stream_integer(&reading->in, "a frame's index");
    if (index >= 0 && (uint64_t)index < count)
        return reading->document->frames.at[index];
    pfl_json_stream_fail(&reading->in, reading->in.place,
                         "this refers to frame %" PRId64 ", but the file has %zu, from 0 on", index, count);
    return PFL_NONE;
}

static long double take_amount(struct reading *reading, struct pfl_json_stream *in, const char *what)
{
    long double amount = pfl_json_stream_number(in, what) * (long double)reading->profile->scale;
    if (fabsl(amount) >= 0x1p62L)
        pfl_json_stream_fail(in, in->place, "%s is past the limit of 2^62, in ns if it is a time", what);
    return amount;
}

static pfl_error *add_weight(struct reading *reading, uint32_t stack, long double weight)
{
    size_t index = pfl_map_get(&reading->by_stack, 0, stack);
    if (index == PFL_NONE) {
        index = reading->sums.count;
        TRY(VEC_PUSH(&reading->sums, (struct sum){.stack = stack}));
        TRY(pfl_map_put(&reading->by_stack, 0, stack, index));
    }
    reading->sums.at[index].weight += weight;
    reading->sums.at[index].count++;
    return NULL;
}

static pfl_error *read_samples(struct reading *reading)
{
    struct pfl_json_stream *in = &reading->in, *weights = &reading->weights;
    struct pfl_json_level weight_list = {'['};
    for (struct pfl_json_level samples = {'['}; pfl_json_stream_next(in, &samples);) {
        uint32_t stack = PFL_NONE;
        for (struct pfl_json_level frames = {'['}; pfl_json_stream_next(in, &frames);) {
            uint32_t frame = take_frame(reading);
            if (!in->failure)
                TRY(pfl_push_frame(&reading->document->loaded->stacks, frame, &stack));
        }
        if (!pfl_json_stream_next(weights, &weight_list))
            pfl_json_stream_fail(weights, reading->profile->weights, "there are fewer weights than samples");
        long double weight = take_amount(reading, weights, "a weight");
        if (weight < 0)
            pfl_json_stream_fail(weights, weights->place, "a weight is negative");
        TRY(pfl_json_stream_check(in));
        TRY(pfl_json_stream_check(weights));
        TRY(add_weight(reading, stack, weight));
    }
    if (pfl_json_stream_next(weights, &weight_list))
        pfl_json_stream_fail(weights, weights->place, "there are more weights than samples");
    TRY(pfl_json_stream_check(in));
    return pfl_json_stream_check(weights);
}

struct event {
    bool opens;
    uint32_t frame;
    long double at;
};

static pfl_error *take_event(struct reading *reading, long double latest, struct event *out)
{
    struct pfl_json_stream *in = &reading->in;
    uint64_t place = in->place;
    bool closes = false;
    *out = (struct event){false, PFL_NONE, NAN};
    for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(in, &members);) {
        if (pfl_json_stream_is_at(in, "type")) {
            struct pfl_str type = pfl_json_stream_take(in);
            out->opens = pfl_json_is(type, "O");
            closes = pfl_json_is(type, "C");
        } else if (pfl_json_stream_is_at(in, "frame")) {
            out->frame = take_frame(reading);
        } else if (pfl_json_stream_is_at(in, "at")) {
            out->at = take_amount(reading, in, "an event's time");
        } else {
            pfl_json_stream_skip(in);
        }
    }
    if (out->opens == closes || out->frame == PFL_NONE || isnan(out->at))
        pfl_json_stream_fail(in, place, "an event lacks its type O or C, its frame or its time");
    if (out->at < latest)
        pfl_json_stream_fail(in, place, "an event is earlier than the one before it");
    if (closes && (!reading->open.count || reading->open.at[reading->open.count - 1].frame != out->frame))
        pfl_json_stream_fail(in, place, "an event closes a frame that is not the innermost open one");
    return pfl_json_stream_check(in);
}

static pfl_error *read_events(struct reading *reading)
{
    struct pfl_loaded *loaded = reading->document->loaded;
    struct event event = {.at = -INFINITY};
    for (struct pfl_json_level events = {'['}; pfl_json_stream_next(&reading->in, &events);) {
        long double before = event.at;
        TRY(take_event(reading, before, &event));
        uint32_t stack = reading->open.count ? reading->open.at[reading->open.count - 1].stack : PFL_NONE;
        if (reading->profile->measure == MEASURES_TIME) {
            pfl_name name = frames_of(loaded->source->held.of[TABLE_frames]).function[event.frame];
            TRY(event.opens ? pfl_loaded_enter(loaded, reading->track, llroundl(event.at), name, 0)
                            : pfl_loaded_leave(loaded, reading->track, llroundl(event.at), name));
        } else {
            if (stack != PFL_NONE && event.at > before)
                TRY(add_weight(reading, stack, event.at - before));
            if (event.opens)
                TRY(pfl_push_frame(&loaded->stacks, event.frame, &stack));
        }
        if (event.opens)
            TRY(VEC_PUSH(&reading->open, (struct open_frame){event.frame, stack}));
        else
            reading->open.count--;
    }
    TRY(pfl_json_stream_check(&reading->in));
    if (!reading->open.count || reading->profile->measure == MEASURES_TIME)
        return NULL; // The slices that stay open are told of where they end.
    long double rest = reading->profile->end * (long double)reading->profile->scale - event.at;
    TRY(rest > 0 ? add_weight(reading, reading->open.at[reading->open.count - 1].stack, rest) : NULL);
    return pfl_lose(&loaded->source->losses, &left_open, (int64_t)reading->open.count, "%s", "");
}

static pfl_error *list_metric(struct speedscope_document *document, const struct speedscope_profile *profile)
{
    static const struct {
        const char *name, *unit;
    } metrics[] = {[MEASURES_NOTHING_KNOWN] = {"samples", "events"},
                   [MEASURES_TIME] = {"sampled-time", "ns"},
                   [MEASURES_BYTES] = {"memory", "bytes"}};
    struct pfl_source *source = document->loaded->source;
    pfl_name *name = &document->metrics[profile->measure], time;
    if (profile->is_evented && profile->measure == MEASURES_TIME) {
        if (document->lists_time)
            return NULL;
        document->lists_time = true;
        TRY(pfl_intern(&source->names, pfl_cstr("time"), &time));
        return pfl_add_metric(source, time, "ns", TABLE_slices, 1);
    }
    if (*name)
        return NULL;
    TRY(pfl_intern(&source->names, pfl_cstr(metrics[profile->measure].name), name));
    return pfl_add_profile_metric(source, *name, metrics[profile->measure].unit, PFL_MEASURES_UNKNOWN);
}

static pfl_error *add_sum(struct reading *reading, struct sum sum)
{
    struct pfl_loaded *loaded = reading->document->loaded;
    const struct speedscope_profile *profile = reading->profile;
    if (sum.weight >= 0x1p62L)
        return pfl_fail(PFL_LIMIT, loaded->source->input.path, "write them in a larger unit",
                        "the weights of a stack add up to more than the limit of 2^62");
    if (sum.stack == PFL_NONE) {
        struct frames_row frame = pfl_frame_of(0);
        TRY(pfl_intern(&loaded->source->names, pfl_cstr("[no stack]"), &frame.function));
        TRY(pfl_add_frame(&loaded->stacks, frame, &frame.frame));
        TRY(pfl_push_frame(&loaded->stacks, frame.frame, &sum.stack));
    }
    struct samples_row row = {reading->track,
                              PFL_NULL_I64,
                              reading->document->metrics[profile->measure],
                              .weight = llroundl(sum.weight),
                              .stack = sum.stack,
                              .cpu = PFL_NONE};
    bool is_count = profile->measure == MEASURES_NOTHING_KNOWN;
    if (is_count && fabsl(sum.weight - (long double)row.weight) > 1e-6L)
        TRY(pfl_lose(&loaded->source->losses, &rounded, 1, "%s", ""));
    return pfl_loaded_samples(loaded, row, profile->is_evented ? 0 : is_count ? row.weight : sum.count);
}

static void free_reading(struct reading *reading)
{
    pfl_json_stream_free(&reading->in);
    pfl_json_stream_free(&reading->weights);
    free(reading->sums.at);
    pfl_map_free(&reading->by_stack);
    free(reading->open.at);
}

pfl_error *speedscope_read_profile(struct speedscope_document *document, const struct speedscope_profile *profile)
{
    const struct pfl_job *job = document->loaded->job;
    SCOPED(free_reading)
    struct reading reading = {document, profile,
                              .in = {document->input, job, profile->is_evented ? profile->events : profile->samples},
                              .weights = {document->input, job, profile->weights}};
    struct tracks_row track = pfl_blank_track();
    track.name = profile->name;
    TRY(pfl_add_track(document->loaded->source, track, &reading.track));
    TRY(list_metric(document, profile));
    TRY(profile->is_evented ? read_events(&reading) : read_samples(&reading));
    for (size_t i = 0; i < reading.sums.count; i++)
        TRY(add_sum(&reading, reading.sums.at[i]));
    return NULL;
}
