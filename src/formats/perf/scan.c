// One scan of a recording: takes the decoded runs in order, from the cache or from a decoding of its own, and adds
// rows.
#include "formats/perf/scan.h"

#include "formats/perf/cache.h"
#include "formats/perf/sample_rows.h"

/** A stream holds all the rows of one step. */
enum { SAMPLES_PER_STEP = 16 << 10 };

struct reading {
    struct pfl_scan *scan;
    const struct perf_recording *recording;
    struct perf_needs needs;
    struct perf_cached *cached; /**< NULL if the decoding is this scan's own. */
    struct perf_decoding *decoding;
    size_t next_run;
    struct perf_stack_rows stacks;
    struct perf_sample_rows samples;
};

static struct perf_needs needs_of(const struct pfl_scan *scan)
{
    struct perf_needs needs = {.stacks = scan->audit || scan->tables[TABLE_stacks] || scan->tables[TABLE_frames] ||
                                         scan->tables[TABLE_binaries] ||
                                         pfl_scan_wants(scan, TABLE_samples, samples_stack) ||
                                         pfl_scan_wants(scan, TABLE_thread_spans, thread_spans_stack),
                               .names = perf_scan_wants_names(scan),
                               .lines = perf_scan_wants_lines(scan),
                               .markers = scan->tables[TABLE_markers] != NULL};
    const struct pfl_filter *filter = scan->filter;
    // A span may have the stack of a sample from any time.
    const struct perf_recording *recording = scan->source->state;
    bool narrows = (pfl_filter_has_window(filter) || filter->tracks || filter->metric) && !recording->switches.weighed;
    needs.filter = narrows && (!needs.stacks || scan->request->hides_stack_numbers) ? filter : NULL;
    return needs;
}

// Only a scan that would unwind everything anyway fills the cache.
static pfl_error *find_decoding(struct reading *reading)
{
    const struct perf_needs *needs = &reading->needs;
    TRY(perf_cache_acquire(reading->recording->cache, needs->stacks && !needs->filter, &reading->cached));
    if (reading->cached)
        reading->decoding = reading->cached->decoding;
    else
        TRY(perf_decoding_create(reading->recording, *needs, &reading->decoding));
    return perf_stack_rows_attach(&reading->stacks, reading->scan, &reading->decoding->naming);
}

static void leave_decoding(struct reading *reading)
{
    if (reading->cached)
        perf_cache_release(reading->recording->cache, TAKE(reading->cached));
    else
        perf_decoding_destroy(reading->decoding);
    reading->decoding = NULL;
}

pfl_error *perf_scan_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    struct reading *reading;
    TRY(ALLOCATE(reading, 1));
    *cursor = reading;
    *reading = (struct reading){.scan = scan, .recording = scan->source->state, .needs = needs_of(scan)};
    reading->samples = (struct perf_sample_rows){.scan = scan,
                                                 .stacks = reading->needs.stacks ? &reading->stacks.writer : NULL,
                                                 .numbers_all_stacks = !reading->needs.filter};
    TRY(perf_span_rows_begin(&reading->samples.spans, scan));
    return find_decoding(reading);
}

void perf_scan_end(void *cursor)
{
    struct reading *reading = cursor;
    perf_sample_rows_free(&reading->samples);
    perf_stack_rows_free(&reading->stacks);
    leave_decoding(reading);
    free(reading);
}

static pfl_error *add_ready_runs(struct reading *reading, size_t most_samples)
{
    struct perf_decoding *decoding = reading->decoding;
    for (size_t samples = 0; reading->next_run < decoding->ready && samples < most_samples; reading->next_run++) {
        struct perf_run_contents *run = &decoding->runs[reading->next_run];
        if (perf_is_run_needed(reading->recording, &reading->needs, reading->next_run)) {
            TRY(perf_add_run_rows(&reading->samples, run));
            samples += run->samples.count;
        }
        if (!reading->cached)
            perf_run_contents_free(run);
    }
    return NULL;
}

static pfl_error *on_ready(void *context)
{
    return add_ready_runs(context, SIZE_MAX);
}

// Another scan's error ends a shared decoding. This one goes on with a new one, which gives the same numbers.
static pfl_error *replace_decoding(struct reading *reading)
{
    leave_decoding(reading);
    return find_decoding(reading);
}

pfl_error *perf_scan_next(void *cursor, struct pfl_progress *progress)
{
    struct reading *reading = cursor;
    const struct perf_recording *recording = reading->recording;
    size_t count = recording->runs.count;
    bool failed = false;
    if (reading->next_run < count && reading->next_run >= reading->decoding->ready)
        TRY(perf_decoding_step(reading->decoding, reading->scan->job, reading->next_run,
                               (struct perf_run_listener){on_ready, reading}, &failed));
    TRY(failed ? replace_decoding(reading) : add_ready_runs(reading, SAMPLES_PER_STEP));
    progress->done = reading->next_run == count;
    progress->fraction = progress->done ? 1 : (double)reading->next_run / (double)count;
    TRY(perf_release_samples(&reading->samples,
                             progress->done ? UINT64_MAX : recording->runs.at[reading->next_run].earliest));
    if (progress->done && reading->scan->tables[TABLE_thread_spans])
        TRY(perf_add_span_rows(&reading->samples.spans, reading->scan, reading->samples.stacks, &progress->done));
    if (!progress->done)
        return NULL;
    TRY(perf_count_stack_losses(&reading->samples));
    TRY(perf_count_lone_periods(&reading->samples));
    return perf_count_name_losses(&reading->stacks);
}
