// The builder needs calls that nest. A span that starts inside another and ends after it therefore waits, and is
// entered when the other has ended. Its row still gets its true start.
#include "formats/chrome/replay.h"

/** If more spans wait for one, they are nested by their ends. Making each wait for the next takes quadratic time. */
enum { MOST_WAITING = 64 };

void chrome_replay_free(struct chrome_replay *replay)
{
    pfl_slices_free(&replay->slices);
    chrome_args_reader_free(&replay->args);
    free(replay->open.at);
    free(replay->waiting.at);
    free(replay->resuming.at);
}

static ALWAYS_INLINE pfl_error *enter(struct chrome_replay *replay, const struct chrome_span *span, int64_t now,
                                      int64_t end)
{
    struct pfl_scan *scan = replay->slices.scan;
    struct pfl_callee callee;
    TRY(pfl_slices_callee(&replay->slices, span->name, span->category, &callee));
    TRY(pfl_slices_enter(&replay->slices, callee, now, false));
    struct pfl_open_call *call = pfl_slices_top(&replay->slices);
    if (unlikely(now != span->start))
        call->start = MAX(span->start, scan->filter->from);
    if (pfl_scan_wants(scan, TABLE_slices, slices_args) && pfl_filter_keeps_span(scan->filter, span->start, end))
        TRY(chrome_read_args(&replay->args, scan->source, replay->track, span->args, &call->args));
    return VEC_PUSH(&replay->open, (struct chrome_open_span){end});
}

static pfl_error *make_wait(struct chrome_replay *replay, struct chrome_open_span *crossed,
                            const struct chrome_span *span)
{
    if (!replay->first_unused) {
        TRY(VEC_PUSH(&replay->waiting, (struct chrome_waiting_span){0}));
        replay->first_unused = (uint32_t)replay->waiting.count;
    }
    uint32_t entry = replay->first_unused;
    replay->first_unused = replay->waiting.at[entry - 1].next;
    replay->waiting.at[entry - 1] = (struct chrome_waiting_span){span};
    *(crossed->last_waiting ? &replay->waiting.at[crossed->last_waiting - 1].next : &crossed->first_waiting) = entry;
    crossed->last_waiting = entry;
    return NULL;
}

// All open spans end after `now`. What lies beyond the window makes no difference, so a span is cut to fit there.
static ALWAYS_INLINE pfl_error *place(struct chrome_replay *replay, const struct chrome_span *span, int64_t now)
{
    struct chrome_open_span *open = replay->open.at;
    size_t depth = replay->open.count;
    if (likely(!depth || open[depth - 1].end >= span->end))
        return enter(replay, span, now, span->end);
    int64_t end = MIN(span->end, replay->slices.scan->filter->to);
    size_t crossed = FIRST_WITHOUT(i, 0, depth, open[i].end >= end);
    return crossed == depth ? enter(replay, span, now, open[depth - 1].end) : make_wait(replay, &open[crossed], span);
}

static int latest_end_first(const void *left, const void *right)
{
    const struct chrome_span *a = *(const struct chrome_span *const *)left,
                             *b = *(const struct chrome_span *const *)right;
    return a->end != b->end ? ORDER(b->end, a->end) : ORDER(a, b);
}

static pfl_error *resume(struct chrome_replay *replay, struct chrome_open_span ended)
{
    replay->resuming.count = 0;
    for (uint32_t entry = ended.first_waiting; entry; entry = replay->waiting.at[entry - 1].next)
        TRY(VEC_PUSH(&replay->resuming, replay->waiting.at[entry - 1].span));
    replay->waiting.at[ended.last_waiting - 1].next = replay->first_unused;
    replay->first_unused = ended.first_waiting;
    if (replay->resuming.count > MOST_WAITING)
        VEC_SORT(&replay->resuming, latest_end_first);
    for (size_t i = 0; i < replay->resuming.count; i++)
        TRY(place(replay, replay->resuming.at[i], ended.end));
    return NULL;
}

static ALWAYS_INLINE pfl_error *leave(struct chrome_replay *replay)
{
    struct chrome_open_span ended = replay->open.at[--replay->open.count];
    TRY(pfl_slices_leave(&replay->slices, 0, ended.end, 0));
    return unlikely(ended.first_waiting) ? resume(replay, ended) : NULL;
}

pfl_error *chrome_replay_spans(struct chrome_replay *replay, size_t from, size_t to)
{
    const struct chrome_track *track = replay->track;
    const uint32_t *depths = track->depths.at;
    for (size_t i = from; i < to && track->spans.at[i].start < replay->slices.scan->filter->to; i++) {
        const struct chrome_span *span = &track->spans.at[i];
        while (depths ? replay->open.count > depths[i]
                      : replay->open.count && replay->open.at[replay->open.count - 1].end <= span->start)
            TRY(leave(replay));
        TRY(place(replay, span, span->start));
    }
    while (to == track->spans.count && replay->open.count)
        TRY(leave(replay));
    return NULL;
}
