// Puts each track's events in order of time, and makes spans of its begins and ends.
#include "base/long_work.h"
#include "formats/chrome/trace.h"

const struct pfl_loss_kind chrome_unclosed = {
    "unclosed_regions", "a slice begins but never ends", "slices begin but never end",
    "each ends at the last event of its track, so its time is a guess; this is usual for what ran when tracing stopped",
    false};
const struct pfl_loss_kind chrome_unmatched = {
    "unmatched_leaves", "a slice ends but never began", "slices end but never began",
    "they were left out; this is usual for what ran when tracing started", false};
static const struct pfl_loss_kind misnested = {
    "misnested_regions", "an end names another slice than the innermost one",
    "ends name another slice than the innermost one",
    "each ended the innermost one, so time may be charged to a neighbour; check the instrumentation", false};
static const struct pfl_loss_kind crossing = {
    "crossing_slices", "a slice overlaps another without nesting", "slices overlap others without nesting",
    "each is kept whole, and the time that two share is self time of the one that ends first", true};

struct ordering {
    struct chrome_trace *trace;
    const struct pfl_job *job;
};

static int by_start(const void *left, const void *right)
{
    return ORDER(((const struct chrome_span *)left)->start, ((const struct chrome_span *)right)->start);
}

static int outer_first(const void *left, const void *right)
{
    const struct chrome_span *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->end, a->end);
}

static int by_time(const void *left, const void *right)
{
    return ORDER(((const struct chrome_point *)left)->time, ((const struct chrome_point *)right)->time);
}

static pfl_error *lose(const struct chrome_trace *trace, struct chrome_track *track, const struct pfl_loss_kind *kind,
                       const struct chrome_span *span)
{
    return pfl_lose(&track->losses, kind, 1, "%s", pfl_dict_cstr(&trace->source->names, span->name));
}

pfl_error *chrome_add_end_args(struct chrome_track *track, struct chrome_span *span, struct chrome_args args)
{
    if (!args.size || !span->args.size) {
        span->args = args.size ? args : span->args;
        return NULL;
    }
    TRY(VEC_PUSH(&track->arg_pairs, (struct chrome_arg_pair){{span->args, args}}));
    span->args = (struct chrome_args){track->arg_pairs.count};
    return NULL;
}

// The spans are sorted by their start alone. Takes the ends out.
static pfl_error *pair_edges(const struct chrome_trace *trace, struct chrome_track *track, bool with_depths)
{
    SCOPED_VEC VEC(size_t) open = {0};
    struct chrome_span *spans = track->spans.at;
    size_t kept = 0;
    for (size_t i = 0; i < track->spans.count; i++) {
        struct chrome_span span = spans[i];
        if (span.end != CHROME_ENDS) {
            TRY(with_depths ? VEC_PUSH(&track->depths, (uint32_t)open.count) : NULL);
            TRY(span.end == CHROME_BEGINS ? VEC_PUSH(&open, kept) : NULL);
            spans[kept++] = span;
        } else if (!open.count) {
            TRY(lose(trace, track, &chrome_unmatched, &span));
        } else {
            struct chrome_span *begun = &spans[open.at[--open.count]];
            begun->end = span.start;
            if (span.name != begun->name && span.name != trace->no_name &&
                *pfl_dict_cstr(&trace->source->names, span.name))
                TRY(lose(trace, track, &misnested, &span));
            TRY(chrome_add_end_args(track, begun, span.args));
        }
    }
    track->spans.count = kept;
    return NULL;
}

static pfl_error *count_crossings(const struct chrome_trace *trace, struct chrome_track *track)
{
    SCOPED_VEC VEC(int64_t) ends = {0};
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct chrome_span *span = &track->spans.at[i];
        bool crosses = false;
        for (; ends.count && (ends.at[ends.count - 1] <= span->start || ends.at[ends.count - 1] < span->end);
             ends.count--)
            crosses |= ends.at[ends.count - 1] > span->start;
        TRY(unlikely(crosses) ? lose(trace, track, &crossing, span) : NULL);
        TRY(VEC_PUSH(&ends, span->end));
    }
    return NULL;
}

static pfl_error *order_track(void *context, size_t index, unsigned slot)
{
    const struct ordering *ordering = context;
    struct chrome_track *track = &ordering->trace->tracks.at[index];
    TRY(VEC_LONG_SORT(ordering->job, &track->points, by_time));
    int64_t last = track->points.count ? track->points.at[track->points.count - 1].time : INT64_MIN;
    size_t edges = 0, unfinished = 0;
    for (size_t i = 0; i < track->spans.count; i++) {
        const struct chrome_span *span = &track->spans.at[i];
        edges += span->end == CHROME_BEGINS || span->end == CHROME_ENDS;
        unfinished += span->end >= CHROME_UNFINISHED;
        last = MAX(last, span->end < CHROME_UNFINISHED ? MAX(span->start, span->end) : span->start);
    }
    bool only_edges = edges == track->spans.count;
    if (edges) {
        TRY(VEC_LONG_SORT(ordering->job, &track->spans, by_start));
        TRY(pair_edges(ordering->trace, track, only_edges));
    }
    for (size_t i = 0; unfinished && i < track->spans.count; i++) {
        if (track->spans.at[i].end >= CHROME_UNFINISHED) {
            track->spans.at[i].end = last;
            TRY(lose(ordering->trace, track, &chrome_unclosed, &track->spans.at[i]));
        }
    }
    if (only_edges)
        return NULL;
    TRY(VEC_LONG_SORT(ordering->job, &track->spans, outer_first));
    return count_crossings(ordering->trace, track);
}

static pfl_error *add_losses(void *context, size_t index, unsigned slot)
{
    struct chrome_trace *trace = ((const struct ordering *)context)->trace;
    TRY(pfl_losses_add(&trace->source->losses, &trace->tracks.at[index].losses));
    pfl_losses_free(&trace->tracks.at[index].losses);
    return NULL;
}

pfl_error *chrome_order_tracks(struct chrome_trace *trace, const struct pfl_job *job)
{
    struct pfl_pool *pool = job->caller->pool;
    return pfl_pool_run(pool, &(struct pfl_pipeline){&(struct ordering){trace, job}, trace->tracks.count,
                                                     pfl_pool_slots(pool, trace->tracks.count), NULL, order_track,
                                                     add_losses});
}
