#include "formats/chrome/flows.h"

#include "base/long_work.h"
#include "import/slices.h"

typedef VEC(struct chrome_bound_point *) point_list;

static int by_track_and_time(const void *left, const void *right)
{
    const struct chrome_bound_point *a = *(struct chrome_bound_point *const *)left,
                                    *b = *(struct chrome_bound_point *const *)right;
    return a->track != b->track ? ORDER(a->track, b->track) : ORDER(a->point->time, b->point->time);
}

static int order_of_ids(const struct chrome_flow_point *a, const struct chrome_flow_point *b)
{
    return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->category, b->category);
}

static int by_id_and_time(const void *left, const void *right)
{
    const struct chrome_flow_point *a = (*(struct chrome_bound_point *const *)left)->point,
                                   *b = (*(struct chrome_bound_point *const *)right)->point;
    int order = order_of_ids(a, b);
    return order ? order : a->time != b->time ? ORDER(a->time, b->time) : ORDER(a, b);
}

// The slice around a time is the one that started last among those that are not over.
static pfl_error *find_spans(const struct chrome_trace *trace, const point_list *points)
{
    SCOPED_VEC VEC(const struct chrome_span *) open = {0};
    for (size_t i = 0, next = 0; i < points->count; i++) {
        struct chrome_bound_point *bound = points->at[i];
        if (i && bound->track != points->at[i - 1]->track)
            next = open.count = 0;
        const struct chrome_span *spans = trace->tracks.at[bound->track].spans.at;
        size_t count = trace->tracks.at[bound->track].spans.count;
        int64_t time = bound->point->time;
        if (bound->point->kind == CHROME_FLOW_END_AT_NEXT) {
            size_t after = FIRST_WITHOUT(j, 0, count, spans[j].start < time);
            bound->span = after < count ? &spans[after] : NULL;
            continue;
        }
        for (; next < count && spans[next].start <= time; next++)
            TRY(spans[next].end >= time ? VEC_PUSH(&open, &spans[next]) : NULL);
        while (open.count && open.at[open.count - 1]->end < time)
            open.count--;
        size_t inner = open.count; // One that ends at this very time yields to a slice that goes on.
        while (inner > 1 && open.at[inner - 1]->end == time && open.at[inner - 1]->start < time &&
               open.at[inner - 2]->end > time)
            inner--;
        bound->span = inner ? open.at[inner - 1] : NULL;
    }
    return NULL;
}

// A GPU's clock may be behind, so an end may come before its start. The kernels of a graph all end one flow.
static void link_points(const point_list *points)
{
    for (size_t first = 0, end; first < points->count; first = end) {
        const struct chrome_bound_point *from = NULL;
        for (end = first; end < points->count && order_of_ids(points->at[first]->point, points->at[end]->point) == 0;
             end++)
            from = !from && points->at[end]->point->kind == CHROME_FLOW_START ? points->at[end] : from;
        for (size_t i = first; i < end; i++) {
            enum chrome_kind kind = points->at[i]->point->kind;
            points->at[i]->from = kind == CHROME_FLOW_START ? NULL : from;
            from = kind == CHROME_FLOW_START || kind == CHROME_FLOW_STEP ? points->at[i] : from;
        }
    }
}

pfl_error *chrome_bind_flows(const struct chrome_trace *trace, const struct pfl_job *job,
                             struct chrome_bound_point **out)
{
    SCOPED_VEC point_list points = {0};
    TRY(ALLOCATE(*out, trace->flow_points.count));
    for (size_t i = 0; i < trace->flow_points.count; i++) {
        const struct chrome_flow_point *point = &trace->flow_points.at[i];
        const uint32_t *tracks = trace->threads.at[point->thread].tracks;
        (*out)[i] = (struct chrome_bound_point){
            point, .track = tracks[tracks[CHROME_STREAM] != PFL_NONE ? CHROME_STREAM : CHROME_THREAD]};
        TRY((*out)[i].track != PFL_NONE ? VEC_PUSH(&points, &(*out)[i]) : NULL);
    }
    TRY(VEC_LONG_SORT(job, &points, by_track_and_time));
    TRY(find_spans(trace, &points));
    TRY(VEC_LONG_SORT(job, &points, by_id_and_time));
    link_points(&points);
    return NULL;
}

static bool is_kept(const struct pfl_filter *filter, const struct chrome_bound_point *bound)
{
    return bound && bound->span && pfl_filter_keeps_track(filter, bound->track) &&
           pfl_filter_keeps_span(filter, bound->span->start, bound->span->end);
}

pfl_error *chrome_add_flow(struct pfl_scan *scan, const struct chrome_bound_point *to)
{
    const struct pfl_filter *filter = scan->filter;
    const struct chrome_bound_point *from = to->from;
    if (!is_kept(filter, from) || !is_kept(filter, to) || from->span == to->span)
        return NULL;
    int64_t from_start = MAX(from->span->start, filter->from), to_start = MAX(to->span->start, filter->from);
    return flows_add(scan->tables[TABLE_flows],
                     (struct flows_row){from->point->name, from->point->category, from->track, from_start,
                                        MIN(from->span->end, filter->to) - from_start, to->track, to_start,
                                        MIN(to->span->end, filter->to) - to_start});
}
