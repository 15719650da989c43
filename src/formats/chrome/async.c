// Async spans overlap freely, so each process has as many tracks for a category as it has such spans at once. Those
// that nest under one id share a track.
#include "base/long_work.h"
#include "formats/chrome/trace.h"

/** An end looks for its begin among so many of the latest with its id. */
enum { MOST_CANDIDATES = 64 };

struct async_span {
    const struct chrome_event *begin, *end; /**< The end is NULL if there is none. */
    int64_t end_time;
    size_t root; /**< The outermost span with its id that was open at its begin, or itself. */
    uint32_t track;
};

struct free_track {
    int64_t from;
    uint32_t track;
};

struct placing {
    struct chrome_trace *trace;
    const struct pfl_job *job;
    VEC(const struct chrome_event *) events;
    VEC(struct async_span) spans;
    VEC(size_t) open;
    VEC(struct async_span *) sorted;
    struct pfl_map heap_index;         /**< By pid and category. */
    VEC(VEC(struct free_track)) heaps; /**< Each has first the track that is free soonest. */
};

static void free_placing(struct placing *placing)
{
    free(placing->events.at);
    free(placing->spans.at);
    free(placing->open.at);
    free(placing->sorted.at);
    pfl_map_free(&placing->heap_index);
    for (size_t i = 0; i < placing->heaps.count; i++)
        free(placing->heaps.at[i].at);
    free(placing->heaps.at);
}

static int by_id(const void *left, const void *right)
{
    const struct chrome_event *a = *(const struct chrome_event *const *)left,
                              *b = *(const struct chrome_event *const *)right;
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->category, b->category);
}

static int by_id_and_time(const void *left, const void *right)
{
    int order = by_id(left, right);
    return order ? order
                 : ORDER((*(const struct chrome_event *const *)left)->time,
                         (*(const struct chrome_event *const *)right)->time);
}

// Processes may use the same ids, and spans of one id may nest. So the same process counts most, and then the name.
static size_t find_begin(const struct placing *placing, const struct chrome_event *end)
{
    size_t best = SIZE_MAX;
    int best_score = -1;
    for (size_t i = placing->open.count; i-- && placing->open.count - i <= MOST_CANDIDATES && best_score < 3;) {
        const struct chrome_event *begin = placing->spans.at[placing->open.at[i]].begin;
        int score = 2 * (begin->pid == end->pid) + (begin->name == end->name);
        best = score > best_score ? i : best;
        best_score = MAX(best_score, score);
    }
    return best;
}

static pfl_error *pair_events(struct placing *placing)
{
    struct pfl_source *source = placing->trace->source;
    const struct chrome_event *first_stray = NULL;
    int64_t strays = 0, last = INT64_MIN;
    for (size_t i = 0; i < placing->events.count; i++)
        last = MAX(last, placing->events.at[i]->time);
    for (size_t i = 0; i < placing->events.count; i++) {
        TRY(pfl_check_turn(placing->job, i));
        const struct chrome_event *event = placing->events.at[i];
        if (i && by_id(&placing->events.at[i - 1], &placing->events.at[i]) != 0)
            placing->open.count = 0;
        if (event->kind == CHROME_ASYNC_BEGIN) {
            TRY(VEC_PUSH(&placing->open, placing->spans.count));
            TRY(VEC_PUSH(&placing->spans, (struct async_span){event, NULL, last, placing->open.at[0], PFL_NONE}));
            continue;
        }
        size_t *open = placing->open.at, found = find_begin(placing, event);
        if (found == SIZE_MAX) {
            first_stray = !strays++ || event < first_stray ? event : first_stray;
            continue;
        }
        struct async_span *span = &placing->spans.at[open[found]];
        span->end = event;
        span->end_time = MAX(event->time, span->begin->time);
        memmove(open + found, open + found + 1, (--placing->open.count - found) * sizeof *open);
    }
    return first_stray ? pfl_lose(&source->losses, &chrome_unmatched, strays, "%s",
                                  pfl_dict_cstr(&source->names, first_stray->name))
                       : NULL;
}

static bool is_sooner(struct free_track a, struct free_track b)
{
    return a.from != b.from ? a.from < b.from : a.track < b.track;
}

static pfl_error *find_free_track(struct placing *placing, struct async_span *span)
{
    const struct chrome_event *begin = span->begin;
    size_t index = MIN(pfl_map_get(&placing->heap_index, begin->pid, begin->category), placing->heaps.count);
    TRY(pfl_map_put(&placing->heap_index, begin->pid, begin->category, index));
    TRY(VEC_EXTEND(&placing->heaps, index + 1, 0));
    __auto_type heap = &placing->heaps.at[index];
    bool is_new = !heap->count || heap->at[0].from > begin->time;
    span->track = is_new ? (uint32_t)placing->trace->tracks.count : heap->at[0].track;
    struct free_track taken = {span->end_time + (span->end_time == begin->time), span->track};
    size_t place = is_new ? heap->count : 0;
    if (is_new) {
        TRY(VEC_PUSH(&placing->trace->tracks, (struct chrome_track){CHROME_ASYNC, begin->pid, begin->category}));
        TRY(VEC_PUSH(heap, taken));
    }
    for (; place && is_sooner(taken, heap->at[(place - 1) / 2]); place = (place - 1) / 2)
        heap->at[place] = heap->at[(place - 1) / 2];
    for (size_t child; !is_new && (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && is_sooner(heap->at[child + 1], heap->at[child]);
        if (!is_sooner(heap->at[child], taken))
            break;
        heap->at[place] = heap->at[child];
    }
    heap->at[place] = taken;
    return NULL;
}

// Among equal times the file's order decides, so that no number depends on the codes of names.
static int by_begin(const void *left, const void *right)
{
    const struct chrome_event *a = (*(struct async_span *const *)left)->begin,
                              *b = (*(struct async_span *const *)right)->begin;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a, b);
}

static pfl_error *place_span(struct placing *placing, struct async_span *span)
{
    struct chrome_trace *trace = placing->trace;
    const struct chrome_event *begin = span->begin;
    const struct async_span *root = &placing->spans.at[span->root];
    if (trace->is_of_llvm)
        TRY(chrome_find_track(trace, begin->pid, begin->tid, CHROME_THREAD, &span->track));
    else if (root->track != PFL_NONE && root->begin->pid == begin->pid && root->end_time >= span->end_time)
        span->track = root->track;
    else
        TRY(find_free_track(placing, span));
    struct chrome_track *track = &trace->tracks.at[span->track];
    struct chrome_span placed = {begin->time, span->end_time, begin->name ? begin->name : trace->no_name,
                                 begin->category, begin->args};
    TRY(span->end ? chrome_add_end_args(track, &placed, span->end->args)
                  : pfl_lose(&trace->source->losses, &chrome_unclosed, 1, "%s",
                             pfl_dict_cstr(&trace->source->names, placed.name)));
    return VEC_PUSH(&track->spans, placed);
}

// clang writes each `Source` as a begin and its end, one after the other and all with one id. They are its thread's
// work.
pfl_error *chrome_place_async(struct chrome_trace *trace, const struct pfl_job *job)
{
    SCOPED(free_placing) struct placing placing = {trace, job};
    for (size_t i = 0; i < trace->async.count; i++)
        TRY(VEC_PUSH(&placing.events, &trace->async.at[i]));
    TRY(VEC_LONG_SORT(job, &placing.events, trace->is_of_llvm ? by_id : by_id_and_time));
    TRY(pair_events(&placing));
    for (size_t i = 0; i < placing.spans.count; i++)
        TRY(VEC_PUSH(&placing.sorted, &placing.spans.at[i]));
    TRY(VEC_LONG_SORT(job, &placing.sorted, by_begin));
    for (size_t i = 0; i < placing.sorted.count; i++) {
        TRY(pfl_check_turn(job, i));
        TRY(place_span(&placing, placing.sorted.at[i]));
    }
    return NULL;
}
