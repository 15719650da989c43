// The profile's threads. One holds one table of samples, so each further event of a track gets a thread of its own.
#include <inttypes.h>

#include "base/long_work.h"
#include "base/text.h"
#include "export/firefox.h"

/** One row of a thread's markers. */
struct marker {
    int64_t start, end, amount; /**< `end` is PFL_NULL_I64 for an instant. */
    uint32_t name, stack;
    const char *reason;   /**< Set for a switch. */
    const char *category; /**< Set for a slice. */
};

struct process {
    int64_t id, start, end;
    uint32_t earlier_lives; /**< Processes before it with the same id. */
    uint32_t main_track;
};

struct thread {
    struct firefox *firefox;
    const struct firefox_track *track;
    struct tracks_row row;
    uint32_t earlier_lives; /**< Tracks before it with the same tid. */
    const struct process *process;
    bool takes_trackless, trackless_taken;
    VEC(struct marker) markers;
    struct pfl_buffer text;
};

int firefox_sample_order(const void *left, const void *right)
{
    const struct firefox_sample *a = left, *b = right;
    int order = ORDER(a->time, b->time);
    order = order ? order : ORDER(a->stack, b->stack);
    return order ? order : ORDER(a->weight, b->weight);
}

static int row_order(const void *left, const void *right)
{
    return ORDER(((const struct markers_row *)left)->time, ((const struct markers_row *)right)->time);
}

static int marker_order(const void *left, const void *right)
{
    const struct marker *a = left, *b = right;
    return a->start != b->start                             ? ORDER(a->start, b->start)
           : a->category && b->category && a->end != b->end ? ORDER(b->end, a->end)
                                                            : ORDER(a->name, b->name);
}

// Samples come in file order, which is time order unless the thread moved between CPUs.
static pfl_error *sort_track(void *context, size_t index, unsigned slot)
{
    struct firefox *firefox = context;
    struct firefox_track *track = &firefox->tracks[index];
    TRY(VEC_LONG_SORT(firefox->exporting->job, &track->markers, row_order));
    for (size_t i = 0; i < track->series.count; i++)
        TRY(VEC_LONG_SORT(firefox->exporting->job, &track->series.at[i].samples, firefox_sample_order));
    return NULL;
}

pfl_error *firefox_sort_tracks(struct firefox *firefox)
{
    struct pfl_pool *pool = firefox->exporting->job->caller->pool;
    return pfl_pool_run(pool,
                        &(struct pfl_pipeline){firefox, firefox->track_count,
                                               pfl_pool_slots(pool, firefox->track_count), NULL, sort_track, NULL});
}

static pfl_error *list_instants(struct thread *thread, const struct markers_row *rows, size_t count)
{
    const struct pfl_dict *names = &thread->firefox->exporting->source->names;
    size_t open = SIZE_MAX; // The switch out that waits for its switch in.
    for (size_t i = 0; i < count; i++) {
        struct pfl_str name = pfl_dict_str(names, rows[i].name);
        struct marker marker = {rows[i].time, PFL_NULL_I64, rows[i].count, FIREFOX_LOST_SAMPLES, PFL_NONE, NULL};
        if (pfl_str_is(name, "switch_in") && open != SIZE_MAX) {
            thread->markers.at[open].end = rows[i].time;
            open = SIZE_MAX;
            continue;
        }
        if (pfl_str_is(name, "switch_in")) {
            marker.name = FIREFOX_SWITCHED_IN;
            marker.reason = "unknown";
        } else if (!pfl_str_is(name, "lost_samples") && !pfl_str_is(name, "switch_out") &&
                   !pfl_str_is(name, "preempted")) {
            marker.category = "instant";
            TRY(firefox_string(thread->firefox, rows[i].name, &marker.name));
        } else if (!pfl_str_is(name, "lost_samples")) {
            marker.name = FIREFOX_SWITCHED_OUT;
            marker.reason = pfl_str_is(name, "preempted") ? "preempted" : "blocked";
            open = thread->markers.count;
        }
        TRY(VEC_PUSH(&thread->markers, marker));
    }
    return NULL;
}

static pfl_error *list_markers(struct thread *thread)
{
    struct firefox *firefox = thread->firefox;
    TRY(list_instants(thread, thread->track->markers.at, thread->track->markers.count));
    if (thread->takes_trackless)
        TRY(list_instants(thread, firefox->trackless_markers.at, firefox->trackless_markers.count));
    for (size_t i = 0; i < thread->track->series.count; i++) {
        const struct firefox_series *series = &thread->track->series.at[i];
        uint32_t name;
        if (!pfl_source_metric(firefox->exporting->source, series->metric).tracepoint)
            continue;
        TRY(firefox_string(firefox, series->metric, &name));
        for (const struct firefox_sample *sample = series->samples.at;
             sample < series->samples.at + series->samples.count; sample++)
            TRY(VEC_PUSH(&thread->markers,
                         (struct marker){sample->time, PFL_NULL_I64, sample->weight, name, sample->stack, NULL}));
    }
    for (size_t i = 0; i < thread->track->slices.count; i++) {
        const struct pfl_slice *slice = &thread->track->slices.at[i];
        struct marker marker = {slice->start, slice->end,
                                .category = pfl_dict_cstr(&firefox->exporting->source->names, slice->category)};
        TRY(firefox_string(firefox, slice->name, &marker.name));
        TRY(VEC_PUSH(&thread->markers, marker));
    }
    return VEC_LONG_SORT(firefox->exporting->job, &thread->markers, marker_order);
}

static void put_time(const struct firefox *firefox, int64_t time, const char *unknown)
{
    if (time == PFL_NULL_I64)
        pfl_puts(firefox->out, unknown);
    else
        firefox_put_ms(firefox->out, MAX(time, firefox->start) - firefox->start);
}

static void put_stack(struct pfl_buffer *out, uint32_t stack)
{
    firefox_put_index(out, stack == PFL_NONE ? PFL_NONE : FIREFOX_FIRST_ROW + stack, "null");
}

static void put_payload(const struct firefox *firefox, const struct marker *marker)
{
    if (marker->category) {
        pfl_puts(firefox->out, "{\"type\":\"Slice\",\"kind\":");
        pfl_put_json_string(firefox->out, pfl_cstr(marker->category));
        pfl_putc(firefox->out, '}');
    } else if (marker->reason) {
        pfl_putf(firefox->out, "{\"type\":\"Switch\",\"reason\":\"%s\"}", marker->reason);
    } else if (marker->name == FIREFOX_LOST_SAMPLES) {
        pfl_putf(firefox->out, "{\"type\":\"Lost\",\"count\":%" PRId64 "}", marker->amount);
    } else {
        pfl_putf(firefox->out, "{\"type\":\"Tracepoint\",\"period\":%" PRId64 ",\"cause\":{\"stack\":", marker->amount);
        put_stack(firefox->out, marker->stack);
        pfl_puts(firefox->out, "}}");
    }
}

static pfl_error *put_markers(struct firefox *firefox, const struct marker *markers, size_t count)
{
    struct pfl_buffer *out = firefox->out;
    pfl_puts(out, "\"markers\":{");
    FIREFOX_COLUMN(firefox, "name", count, pfl_put_u64(out, markers[i].name));
    FIREFOX_COLUMN(firefox, "startTime", count, put_time(firefox, markers[i].start, "null"));
    FIREFOX_COLUMN(firefox, "endTime", count, put_time(firefox, markers[i].end, "null"));
    FIREFOX_COLUMN(firefox, "phase", count, pfl_put_u64(out, markers[i].end != PFL_NULL_I64));
    FIREFOX_COLUMN(firefox, "data", count, put_payload(firefox, &markers[i]));
    TRY(firefox_put_constant(firefox, "category", "0", count));
    pfl_putf(out, "\"length\":%zu}", count);
    return NULL;
}

struct sample_rows {
    const struct firefox_sample *at;
    int64_t start;
    bool in_ms;
    const struct firefox_series *series;
};

static void put_sample_stack(const void *context, size_t row, struct pfl_buffer *out)
{
    const struct sample_rows *rows = context;
    firefox_separate(out, row);
    put_stack(out, rows->at[row].stack);
}

static void put_sample_time(const void *context, size_t row, struct pfl_buffer *out)
{
    const struct sample_rows *rows = context;
    firefox_separate(out, row);
    firefox_put_ms(out, rows->at[row].time - rows->start);
}

static void put_sample_weight(const void *context, size_t row, struct pfl_buffer *out)
{
    const struct sample_rows *rows = context;
    firefox_separate(out, row);
    (rows->in_ms ? firefox_put_ms : pfl_put_i64)(out, rows->at[row].weight);
}

// The CPU time since the sample before, in µs.
static void put_sample_cpu(const void *context, size_t row, struct pfl_buffer *out)
{
    const struct sample_rows *rows = context;
    firefox_separate(out, row);
    pfl_put_i64(out, rows->at[row].is_off_cpu ? 0 : firefox_length_of(rows->series, &rows->at[row]) / 1000);
}

static pfl_error *put_samples(struct firefox *firefox, const struct firefox_series *series)
{
    struct pfl_buffer *out = firefox->out;
    size_t count = series->samples.count;
    struct pfl_str unit = pfl_source_metric(firefox->exporting->source, series->metric).unit;
    bool in_ms = !firefox->period && (series->metric == firefox->slice_metric || pfl_str_is(unit, "ns"));
    const char *weight_type = in_ms                                           ? "tracing-ms"
                              : !firefox->period && pfl_str_is(unit, "bytes") ? "bytes"
                                                                              : "samples";
    struct sample_rows rows = {series->samples.at, firefox->start, in_ms, series};
    pfl_puts(out, "\"samples\":{");
    TRY(firefox_put_column(firefox, "stack", count, put_sample_stack, &rows));
    TRY(firefox_put_column(firefox, "time", count, put_sample_time, &rows));
    if (series->is_of_cpu)
        TRY(firefox_put_column(firefox, "threadCPUDelta", count, put_sample_cpu, &rows));
    if (firefox->period)
        pfl_puts(out, "\"weight\":null,");
    else
        TRY(firefox_put_column(firefox, "weight", count, put_sample_weight, &rows));
    pfl_putf(out, "\"weightType\":\"%s\",\"length\":%zu}", weight_type, count);
    return NULL;
}

// The profiler wants every tid to be its own, so one that is taken becomes text with a suffix.
static void put_identity(struct thread *thread, const char *event)
{
    const struct pfl_source *source = thread->firefox->exporting->source;
    struct pfl_buffer *out = thread->firefox->out, *text = &thread->text;
    struct tracks_row row = thread->row;
    int64_t tid = row.tid != PFL_NULL_I64 ? row.tid : row.track;
    pfl_buffer_set(text, "%s", pfl_dict_cstr(&source->names, row.name));
    if (!text->size || (row.rank != PFL_NULL_I64 && !thread->firefox->exporting->merge)) {
        text->size = 0;
        pfl_put_track(text, source, row.track);
    }
    if (event)
        pfl_putf(text, " [%s]", event);
    pfl_puts(out, "\"name\":");
    pfl_put_json_string(out, pfl_buffer_str(text));
    pfl_puts(out, ",\"processName\":");
    pfl_put_json_string(out, row.process || row.name
                                 ? pfl_dict_str(&source->names, row.process ? row.process : row.name)
                                 : pfl_buffer_str(text));
    pfl_putf(out, ",\"pid\":\"%" PRId64, thread->process->id);
    if (thread->process->earlier_lives)
        pfl_putf(out, ".%" PRIu32, thread->process->earlier_lives);
    pfl_puts(out, "\",\"tid\":");
    pfl_buffer_set(text, "%" PRId64, tid);
    if (thread->earlier_lives)
        pfl_putf(text, ".%" PRIu32, thread->earlier_lives);
    if (event)
        pfl_putf(text, " %s", event);
    (event || thread->earlier_lives ? pfl_put_json_string : pfl_put_str)(out, pfl_buffer_str(text));
    pfl_putf(out, ",\"isMainThread\":%s", !event && row.track == thread->process->main_track ? "true" : "false");
}

static pfl_error *put_thread(struct thread *thread, const struct firefox_series *series, bool is_main, bool first)
{
    struct firefox *firefox = thread->firefox;
    struct pfl_buffer *out = firefox->out;
    pfl_puts(out, first ? "{" : ",{");
    put_identity(thread, is_main ? NULL : pfl_dict_cstr(&firefox->exporting->source->names, series->metric));
    pfl_puts(out, ",\"processType\":\"default\",\"pausedRanges\":[],\"processStartupTime\":");
    put_time(firefox, thread->process->start, "0");
    pfl_puts(out, ",\"processShutdownTime\":");
    put_time(firefox, thread->process->end, "null");
    pfl_puts(out, ",\"registerTime\":");
    put_time(firefox, thread->row.start, "0");
    pfl_puts(out, ",\"unregisterTime\":");
    put_time(firefox, thread->row.end, "null");
    pfl_putc(out, ',');
    TRY(put_samples(firefox, series));
    pfl_putc(out, ',');
    TRY(put_markers(firefox, thread->markers.at, is_main ? thread->markers.count : 0));
    pfl_putc(out, '}');
    return pfl_buffer_check(&thread->text);
}

// The markers go to the thread of the main event, which is there for them even if it has no samples.
static pfl_error *put_track(struct thread *thread, size_t *written)
{
    const struct firefox_track *track = thread->track;
    struct firefox_series main = {.metric = thread->firefox->main_metric};
    for (size_t i = 0; i < track->series.count; i++)
        main = track->series.at[i].metric == main.metric ? track->series.at[i] : main;
    if (!main.samples.count && track->series.count &&
        track->series.at[track->series.count - 1].metric == thread->firefox->slice_metric)
        main = track->series.at[track->series.count - 1];
    thread->markers.count = 0;
    thread->takes_trackless = !thread->trackless_taken && main.samples.count;
    thread->trackless_taken |= thread->takes_trackless;
    TRY(list_markers(thread));
    if (main.samples.count || thread->markers.count)
        TRY(put_thread(thread, &main, true, (*written)++ == 0));
    for (size_t i = 0; i < track->series.count; i++)
        if (track->series.at[i].metric != main.metric)
            TRY(put_thread(thread, &track->series.at[i], false, (*written)++ == 0));
    return NULL;
}

// A process is known by its pid, its rank or its name. A pid stands for a new one when it gets a second main thread.
static pfl_error *list_processes(const struct pfl_batch *tracks, struct process *processes, uint32_t *of_tracks)
{
    SCOPED_MAP(latest);
    uint32_t count = 0;
    for (uint32_t number = 0; number < tracks->rows; number++) {
        struct tracks_row row = tracks_get(tracks, number);
        uint32_t by = row.pid != PFL_NULL_I64 ? 0 : row.rank != PFL_NULL_I64 ? 1 : row.process ? 2 : 3;
        int64_t key = (int64_t[]){row.pid, row.rank, row.process, number}[by];
        uint32_t known = pfl_map_get(&latest, by, (uint64_t)key);
        bool is_main = by == 0 ? row.tid == row.pid : known == PFL_NONE;
        if (known == PFL_NONE || (is_main && processes[known].main_track != PFL_NONE)) {
            // Ranks and made-up ids may coincide, so the latter count on from the tracks.
            processes[count] = (struct process){by < 2 ? key : (int64_t)(tracks->rows + count), PFL_NULL_I64, row.end,
                                                known == PFL_NONE ? 0 : processes[known].earlier_lives + 1, PFL_NONE};
            known = count++;
            TRY(pfl_map_put(&latest, by, (uint64_t)key, known));
        }
        struct process *process = &processes[of_tracks[number] = known];
        process->main_track = is_main ? number : process->main_track;
        process->start = is_main ? row.start : process->start;
        process->end =
            process->end == PFL_NULL_I64 || row.end == PFL_NULL_I64 ? PFL_NULL_I64 : MAX(process->end, row.end);
    }
    return NULL;
}

static pfl_error *put_tracks(struct thread *thread)
{
    struct firefox *firefox = thread->firefox;
    const struct pfl_batch *rows = firefox->exporting->source->held.of[TABLE_tracks];
    SCOPED_FREE struct process *processes = NULL;
    SCOPED_FREE uint32_t *of_tracks = NULL;
    TRY(ALLOCATE(processes, rows->rows));
    TRY(ALLOCATE(of_tracks, rows->rows));
    TRY(list_processes(rows, processes, of_tracks));
    SCOPED_MAP(lives);
    size_t written = 0;
    for (uint32_t number = 0; number < rows->rows; number++) {
        thread->track = &firefox->tracks[number];
        thread->row = tracks_get(rows, number);
        thread->process = &processes[of_tracks[number]];
        uint64_t tid = thread->row.tid != PFL_NULL_I64 ? (uint64_t)thread->row.tid : number;
        thread->earlier_lives = pfl_map_get(&lives, 0, tid) + 1;
        TRY(pfl_map_put(&lives, 0, tid, thread->earlier_lives));
        TRY(put_track(thread, &written));
    }
    if (written)
        return NULL;
    // The profiler refuses a profile without a thread.
    static const struct process no_process = {0, PFL_NULL_I64, PFL_NULL_I64};
    thread->process = &no_process;
    thread->row = (struct tracks_row){.start = PFL_NULL_I64, .end = PFL_NULL_I64};
    thread->markers.count = thread->earlier_lives = 0;
    TRY(pfl_intern(&firefox->exporting->source->names, pfl_cstr("no samples"), &thread->row.name));
    return put_thread(thread, &(struct firefox_series){0}, true, true);
}

pfl_error *firefox_put_threads(struct firefox *firefox)
{
    struct thread thread = {.firefox = firefox};
    pfl_puts(firefox->out, "\"threads\":[");
    pfl_error *error = put_tracks(&thread);
    pfl_putc(firefox->out, ']');
    free(thread.markers.at);
    pfl_buffer_free(&thread.text);
    return error;
}
