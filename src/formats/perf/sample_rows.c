#include "formats/perf/sample_rows.h"

#include <inttypes.h>

static const struct pfl_loss_kind truncated_stacks = {
    "truncated_stacks", "a stack is cut off, so its outer callers miss that sample",
    "stacks are cut off, so their outer callers miss those samples",
    "raise kernel.perf_event_max_stack with sysctl, and record with --call-graph fp,DEPTH", true};
static const struct pfl_loss_kind broken_stacks = {
    "broken_stacks", "a stack ends at its innermost function, so its callers miss that sample",
    "stacks end at their innermost function, so their callers miss those samples",
    "build the program and its libraries with -fno-omit-frame-pointer", true};
static const struct pfl_loss_kind outgrown_stacks = {
    "truncated_stacks", "a stack outgrew its copy, so its outer callers miss that sample",
    "stacks outgrew their copy, so their outer callers miss those samples", NULL, true};
static const struct pfl_loss_kind lost_stacks = {
    "unfinished_stacks", "a stack could not be unwound to its end, so its outer callers miss that sample",
    "stacks could not be unwound to their end, so their outer callers miss those samples",
    "they pass through code without unwind tables or frame pointers; pass --symfs if binaries are missing", true};
static const struct pfl_loss_kind absurd_period = {
    "absurd_period", "a sample has an impossible period", "samples have impossible periods",
    "they are counted, but weigh nothing; the file may be damaged", false};
static const struct pfl_loss_kind lone_period = {
    "lone_period", "one sample weighs over 10,000 times as much as any other",
    "samples each weigh over 10,000 times as much as any other of their event",
    "it counts in full, and so decides the total; the file may be damaged, and --from and --to can leave it out",
    false};
static const struct pfl_loss_kind without_stack = {
    "no_stacks", "a sample was recorded without its stack", "samples were recorded without stacks",
    "only self costs are known; record with -g for totals and callers", true};

/** Months of cycles. One such period would outweigh all true samples, and a few would overflow their sum. */
#define LONGEST_PERIOD (UINT64_C(1) << 56)

enum { LONE_PERIOD_RATIO = 10000 };

enum { LARGEST_COPY = 65528, SAMPLES_PREFETCHED = 16 };

void perf_sample_rows_free(struct perf_sample_rows *rows)
{
    pfl_map_free(&rows->counter_index);
    free(rows->counter_values.at);
    free(rows->longest.at);
    free(rows->waiting.at);
    perf_span_rows_free(&rows->spans);
}

// Gives the sample its off-CPU weight, and adds the slice for which its thread was off the CPU.
static pfl_error *weigh_span(struct perf_sample_rows *rows, uint32_t event, struct samples_row *row)
{
    const struct pfl_scan *scan = rows->scan;
    const struct simpleperf_off_cpu *off_cpu =
        &((const struct perf_recording *)scan->source->state)->simpleperf.off_cpu;
    int64_t span = rows->next_span < off_cpu->spans.count ? off_cpu->spans.at[rows->next_span] : -1;
    rows->next_span++;
    if (!simpleperf_weighs_spans(off_cpu, event))
        return NULL;
    row->weight = span < 0 ? PFL_NULL_I64 : span;
    if (span < 0 || event != off_cpu->event || !scan->tables[TABLE_slices] || row->time == PFL_NULL_I64 ||
        !pfl_filter_keeps_track(scan->filter, row->track) || !pfl_filter_keeps_metric(scan->filter, row->event))
        return NULL;
    int64_t start = MAX(row->time, scan->filter->from), end = MIN(row->time + span, scan->filter->to);
    if (!rows->off_cpu_name)
        TRY(pfl_intern(&scan->source->names, pfl_cstr("off-CPU"), &rows->off_cpu_name));
    pfl_name name = rows->off_cpu_name;
    return end <= start
               ? NULL
               : slices_add(scan->tables[TABLE_slices],
                            (struct slices_row){row->track, name, name, start, end - start, end - start, 0, PFL_NONE});
}

static pfl_error *note_long_period(struct perf_sample_rows *rows, uint32_t event, int64_t period)
{
    TRY(VEC_EXTEND(&rows->longest, (size_t)event + 1, 0));
    struct perf_longest *longest = &rows->longest.at[event];
    *longest = (struct perf_longest){MAX(period, longest->first), MIN(period, longest->first)};
    return NULL;
}

static ALWAYS_INLINE pfl_error *add_sample(struct perf_sample_rows *rows, const struct perf_decoded *sample,
                                           uint32_t event_index, uint64_t period)
{
    const struct pfl_scan *scan = rows->scan;
    const struct perf_recording *recording = scan->source->state;
    const struct perf_event *event = &recording->events.list.at[event_index];
    uint64_t fields = recording->events.list.at[sample->event].sample_type;
    int64_t weight = period < LONGEST_PERIOD ? (int64_t)period : PFL_NULL_I64;
    struct samples_row row = {sample->track, fields & SAMPLE_TIME ? (int64_t)sample->time : PFL_NULL_I64,
                              event->name,   weight,
                              weight,        PFL_NONE,
                              sample->cpu};
    if (unlikely(!(fields & SAMPLE_PERIOD) && !sample->has_counters && weight != PFL_NULL_I64))
        row.weight = (int64_t)perf_event_weight(event);
    if (unlikely(recording->simpleperf.off_cpu.traced))
        TRY(weigh_span(rows, event_index, &row));
    if (unlikely(event->wait_role) && !perf_weigh_wait(&rows->spans, scan, sample, &row))
        return NULL;
    if (!pfl_filter_keeps_time(scan->filter, row.time) || !pfl_filter_keeps_track(scan->filter, row.track) ||
        !pfl_filter_keeps_metric(scan->filter, row.event))
        return NULL;
    if (unlikely(weight == PFL_NULL_I64))
        TRY(pfl_lose(&rows->scan->losses, &absurd_period, 1, "%s", ""));
    else if (unlikely(event_index >= rows->longest.count || weight > rows->longest.at[event_index].second))
        TRY(note_long_period(rows, event_index, weight));
    if (rows->stacks) {
        if (scan->tables[TABLE_samples] || !rows->numbers_all_stacks)
            TRY(pfl_write_stack(rows->stacks, sample->stack, &row.stack));
        // A thread is often switched in the midst of an exec or an exit, where it has no stack to unwind.
        rows->cut[sample->cut] += !event->wait_role || sample->cut != CUT_BY_UNWINDING;
        if (sample->cut == CUT_BY_COPY)
            rows->copy_size = sample->copy_size;
        rows->broken += sample->broken;
    }
    rows->without_stack += !(fields & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) && event->wait_role < WAIT_WAKING;
    if (!scan->tables[TABLE_samples])
        return NULL;
    if (scan->request->ordered)
        return VEC_PUSH(&rows->waiting, (struct perf_waiting){row, rows->turn++});
    return samples_add(scan->tables[TABLE_samples], row);
}

static pfl_error *add_counter(const struct pfl_scan *scan, const struct perf_decoded *sample, pfl_name name,
                              uint64_t value)
{
    struct counters_row row = {sample->track, name, (int64_t)sample->time, (double)value};
    bool kept = pfl_filter_keeps_time(scan->filter, row.time) && pfl_filter_keeps_track(scan->filter, row.track) &&
                pfl_filter_keeps_metric(scan->filter, name);
    return kept && scan->tables[TABLE_counters] ? counters_add(scan->tables[TABLE_counters], row) : NULL;
}

// A READ field holds running totals. To perf, each counter that rose gives a sample that weighs the rise. To
// simpleperf they are only readings, taken with a sample of the first event.
static pfl_error *add_readings(struct perf_sample_rows *rows, const struct perf_decoded *sample,
                               const struct perf_run_contents *run, size_t first)
{
    const struct perf_recording *recording = rows->scan->source->state;
    const struct perf_events *events = &recording->events;
    uint32_t owner = perf_event_has(&events->list.at[sample->event], FLAG_INHERIT) ? sample->track : PFL_NONE;
    for (size_t i = first; i < first + sample->readings; i++) {
        uint64_t value = run->readings.at[i].value, id = run->readings.at[i].id;
        uint32_t event = events->list.count == 1 ? 0 : pfl_map_get(&events->by_id, 0, id);
        if (event == PFL_NONE) {
            TRY(pfl_lose(&rows->scan->losses, &perf_unknown_id, 1, "%s", ""));
            continue;
        }
        if (recording->simpleperf.is_recorder) {
            TRY(add_counter(rows->scan, sample, events->list.at[event].name, value));
            continue;
        }
        size_t index = pfl_map_get(&rows->counter_index, owner, id);
        if (index == PFL_NONE) {
            index = rows->counter_values.count;
            TRY(VEC_PUSH(&rows->counter_values, 0));
            TRY(pfl_map_put(&rows->counter_index, owner, id, index));
        }
        uint64_t before = rows->counter_values.at[index];
        rows->counter_values.at[index] = value;
        if (value > before)
            TRY(add_sample(rows, sample, event, value - before));
    }
    return recording->simpleperf.is_recorder ? add_sample(rows, sample, sample->event, sample->period) : NULL;
}

static pfl_error *add_markers(struct perf_sample_rows *rows, const struct perf_run_contents *run)
{
    static const char *const names[MARKER_KINDS] = {"switch_in", "switch_out", "preempted", "lost_samples"};
    const struct pfl_scan *scan = rows->scan;
    for (size_t i = 0; i < run->markers.count; i++) {
        const struct perf_marker *marker = &run->markers.at[i];
        pfl_name *name = &rows->marker_names[marker->kind];
        if (!*name)
            TRY(pfl_intern(&scan->source->names, pfl_cstr(names[marker->kind]), name));
        if (pfl_filter_keeps_time(scan->filter, marker->time) && pfl_filter_keeps_track(scan->filter, marker->track))
            TRY(markers_add(scan->tables[TABLE_markers],
                            (struct markers_row){marker->track, marker->time, *name, marker->count}));
    }
    return NULL;
}

// Does what add_sample() would, for as many samples as are usual, of the first one's event, and fit the batch.
static size_t add_usual_samples(struct perf_sample_rows *rows, const struct perf_decoded *samples, size_t count)
{
    const struct perf_recording *recording = rows->scan->source->state;
    const uint64_t fields = SAMPLE_TIME | SAMPLE_PERIOD;
    uint32_t index = samples->event;
    const struct perf_event *event = &recording->events.list.at[index];
    struct pfl_batch *batch = rows->scan->tables[TABLE_samples];
    if (event->wait_role || (event->sample_type & fields) != fields || index >= rows->longest.count ||
        !(event->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) || batch->rows == batch->capacity)
        return 0;
    const struct samples_arrays out = samples_of(batch);
    const uint32_t *numbers = rows->stacks->numbers.at;
    const uint32_t unchanged = rows->stacks->unchanged;
    const uint64_t longest = (uint64_t)rows->longest.at[index].second;
    const pfl_name name = event->name;
    size_t row = batch->rows, end = MIN(row + count, batch->capacity), broken = 0;
    for (const struct perf_decoded *sample = samples; row < end; sample++, row++) {
        if (unlikely(sample->event != index || sample->has_counters || sample->period > longest ||
                     sample->time == PERF_TIMELESS))
            break;
        out.track[row] = sample->track;
        out.time[row] = (int64_t)sample->time;
        out.event[row] = name;
        out.period[row] = out.weight[row] = (int64_t)sample->period;
        out.stack[row] =
            sample->stack < unchanged || sample->stack == PFL_NONE ? sample->stack : numbers[sample->stack];
        out.cpu[row] = sample->cpu;
        out.labels[row] = 0;
        broken += sample->broken;
        if (unlikely(sample->cut)) {
            rows->cut[sample->cut]++;
            rows->copy_size = sample->cut == CUT_BY_COPY ? sample->copy_size : rows->copy_size;
        }
    }
    rows->broken += (int64_t)broken;
    count = row - batch->rows;
    batch->rows = row;
    return count;
}

static bool keeps_all_as_they_come(const struct perf_sample_rows *rows)
{
    const struct pfl_scan *scan = rows->scan;
    const struct perf_recording *recording = scan->source->state;
    return rows->stacks && rows->numbers_all_stacks && scan->tables[TABLE_samples] && !scan->request->ordered &&
           !pfl_filter_has_window(scan->filter) && !scan->filter->tracks && !scan->filter->metric &&
           !recording->simpleperf.off_cpu.traced;
}

pfl_error *perf_add_run_rows(struct perf_sample_rows *rows, const struct perf_run_contents *run)
{
    if (rows->scan->tables[TABLE_markers])
        TRY(add_markers(rows, run));
    struct pfl_stack_writer *stacks = rows->stacks;
    bool shows_stacks = rows->scan->tables[TABLE_samples] != NULL;
    if (stacks && rows->numbers_all_stacks)
        TRY(stacks->stacks || shows_stacks ? pfl_write_stacks_below(stacks, run->stacks_end)
                                           : pfl_write_sites_below(stacks, run->sites_end));
    bool keeps_all = keeps_all_as_they_come(rows);
    for (size_t i = 0, first_reading = 0; i < run->samples.count; i++) {
        if (keeps_all &&
            (i += add_usual_samples(rows, &run->samples.at[i], run->samples.count - i)) == run->samples.count)
            break;
        const struct perf_decoded *sample = &run->samples.at[i];
        uint32_t later = i + SAMPLES_PREFETCHED < run->samples.count ? sample[SAMPLES_PREFETCHED].stack : PFL_NONE;
        if (stacks && shows_stacks && later >= stacks->unchanged && later < stacks->numbers.count)
            __builtin_prefetch(&stacks->numbers.at[later]);
        if (unlikely(sample->has_counters))
            TRY(add_readings(rows, sample, run, first_reading));
        else
            TRY(add_sample(rows, sample, sample->event, sample->period));
        first_reading += sample->readings;
    }
    return NULL;
}

static int by_time(const void *left, const void *right)
{
    const struct perf_waiting *a = left, *b = right;
    return a->row.time != b->row.time ? ORDER(a->row.time, b->row.time) : ORDER(a->turn, b->turn);
}

pfl_error *perf_release_samples(struct perf_sample_rows *rows, uint64_t time)
{
    struct perf_waiting *waiting = rows->waiting.at;
    if (!rows->waiting.count || (time && time == rows->released_up_to))
        return NULL;
    rows->released_up_to = time;
    size_t ready = 0;
    for (size_t i = 0; i < rows->waiting.count; i++) {
        struct perf_waiting sample = waiting[i];
        if (sample.row.time >= 0 && (uint64_t)sample.row.time > time)
            continue;
        waiting[i] = waiting[ready];
        waiting[ready++] = sample;
    }
    pfl_sort(waiting, ready, sizeof *waiting, by_time);
    for (size_t i = 0; i < ready; i++)
        TRY(samples_add(rows->scan->tables[TABLE_samples], waiting[i].row));
    rows->waiting.count -= ready;
    memmove(waiting, waiting + ready, rows->waiting.count * sizeof *waiting);
    return NULL;
}

pfl_error *perf_count_stack_losses(const struct perf_sample_rows *rows)
{
    struct pfl_losses *losses = &rows->scan->losses;
    TRY(pfl_lose(losses, &truncated_stacks, rows->cut[CUT_BY_DEPTH], "%s", ""));
    SCOPED_BUFFER(remedy);
    if (rows->copy_size < LARGEST_COPY)
        pfl_putf(&remedy, "record with --call-graph dwarf,%u", MIN(rows->copy_size * 2, (unsigned)LARGEST_COPY));
    else
        pfl_puts(&remedy, "no copy can be larger; build with -fno-omit-frame-pointer and record with --call-graph fp");
    TRY(pfl_lose_with_remedy(losses, &outgrown_stacks, rows->cut[CUT_BY_COPY], pfl_buffer_cstr(&remedy)));
    TRY(pfl_lose(losses, &broken_stacks, rows->broken, "%s", ""));
    TRY(pfl_lose(losses, &lost_stacks, rows->cut[CUT_BY_UNWINDING], "%s", ""));
    return pfl_lose(losses, &without_stack, rows->without_stack, "%s", "");
}

pfl_error *perf_count_lone_periods(const struct perf_sample_rows *rows)
{
    const struct pfl_source *source = rows->scan->source;
    const struct perf_recording *recording = source->state;
    for (size_t i = 0; i < rows->longest.count; i++) {
        const struct perf_event *event = &recording->events.list.at[i];
        struct perf_longest longest = rows->longest.at[i];
        // A tracepoint's period may be a delay, of any length.
        if (longest.second && longest.first / LONE_PERIOD_RATIO > longest.second && !perf_event_is_tracepoint(event) &&
            !event->wait_role)
            TRY(pfl_lose(&rows->scan->losses, &lone_period, 1, "%s, period %" PRId64,
                         pfl_dict_cstr(&source->names, event->name), longest.first));
    }
    return NULL;
}
