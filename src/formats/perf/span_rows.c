#include "formats/perf/span_rows.h"

enum { SPANS_PER_STEP = 16 << 10 };

static int64_t length_within(const struct perf_span *span, const struct pfl_filter *filter)
{
    int64_t start = MAX(span->start, filter->from), end = MIN(span->end, filter->to);
    return end > start ? end - start : 0;
}

pfl_error *perf_span_rows_begin(struct perf_span_rows *rows, const struct pfl_scan *scan)
{
    const struct perf_switches *switches = &((const struct perf_recording *)scan->source->state)->switches;
    if (!switches->weighed)
        return NULL;
    TRY(ALLOCATE(rows->samples, switches->sample_count));
    for (size_t i = 0; i < switches->sample_count; i++)
        rows->samples[i] = (struct perf_switch_sample){PFL_NULL_I64, PFL_NONE};
    for (size_t i = 0; i < switches->spans.count; i++) {
        const struct perf_span *span = &switches->spans.at[i];
        if (span->sample == PFL_NONE)
            continue;
        int64_t *weight = &rows->samples[span->sample].weight;
        *weight = MAX(*weight, 0) + length_within(span, scan->filter);
    }
    return NULL;
}

void perf_span_rows_free(struct perf_span_rows *rows)
{
    free(rows->samples);
}

bool perf_weigh_wait(struct perf_span_rows *rows, const struct pfl_scan *scan, const struct perf_decoded *sample,
                     struct samples_row *row)
{
    const struct perf_recording *recording = scan->source->state;
    const struct perf_event *event = &recording->events.list.at[sample->event];
    if (event->wait_role == WAIT_MEASURED) {
        row->weight = row->period;
        row->time = row->time == PERF_TIMELESS ? PFL_NULL_I64 : row->time;
    }
    if (!rows->samples || !perf_event_samples_switches(event) || rows->next_sample == recording->switches.sample_count)
        return true;
    struct perf_switch_sample *known = &rows->samples[rows->next_sample++];
    known->stack = sample->stack;
    row->weight = known->weight;
    if (row->weight > 0) // Its wait reaches into the window.
        row->time = MIN(MAX(row->time, scan->filter->from), scan->filter->to - 1);
    return row->weight != PFL_NULL_I64 || !event->part_of; // Else two events have sampled one switch.
}

pfl_error *perf_add_span_rows(struct perf_span_rows *rows, const struct pfl_scan *scan, struct pfl_stack_writer *stacks,
                              bool *done)
{
    static const char *const states[STATE_COUNT] = {"running", "runnable", "blocked"};
    const struct perf_switches *switches = &((const struct perf_recording *)scan->source->state)->switches;
    size_t end = MIN(rows->next_span + SPANS_PER_STEP, switches->spans.count);
    pfl_name names[STATE_COUNT];
    for (size_t i = 0; i < STATE_COUNT; i++)
        TRY(pfl_intern(&scan->source->names, pfl_cstr(states[i]), &names[i]));
    for (; rows->next_span < end; rows->next_span++) {
        const struct perf_span *span = &switches->spans.at[rows->next_span];
        struct thread_spans_row row = {span->track,
                                       MAX(span->start, scan->filter->from),
                                       length_within(span, scan->filter),
                                       names[span->state],
                                       PFL_NONE,
                                       span->waker,
                                       span->by_exit};
        if (!row.duration || !pfl_filter_keeps_track(scan->filter, row.track))
            continue;
        if (stacks && rows->samples && span->sample != PFL_NONE && rows->samples[span->sample].stack != PFL_NONE)
            TRY(pfl_write_stack(stacks, rows->samples[span->sample].stack, &row.stack));
        TRY(thread_spans_add(scan->tables[TABLE_thread_spans], row));
    }
    *done = end == switches->spans.count;
    return NULL;
}
