#include "formats/perf/scan.h"

#include "formats/perf/commit.h"

/** Committing is serial, so more threads than this would only cost memory. */
enum { MOST_BUSY_SLOTS = 32, RUNS_PER_STEP = 64 };
/** How far decoding may run ahead while a commit takes long, as when it opens a module's DWARF. */
enum { SAMPLES_AHEAD = 48 << 10, MOST_SLOTS = 512 };

typedef VEC(uint8_t) record_bytes;

struct slot {
    record_bytes inflated;
    struct perf_decoded_run decoded;
};

/** It stays with one thread, and so in that one's cache. */
struct worker {
    pthread_t thread;
    record_bytes bytes;
    struct perf_decoder decoder;
};

struct reading {
    const struct perf_recording *recording;
    struct pfl_pool *pool;
    bool with_stacks;
    struct perf_known known;
    struct perf_committer committer;
    size_t first_run; /**< Of this step. */

    // Downloads are best made all at once. So with a symbol server, a survey first finds the binaries that samples hit.
    bool surveys, surveying;
    VEC(bool) is_hit;
    VEC(uint32_t) hit;

    // A step stays within one segment.
    uint32_t segment;
    struct pfl_input input;
    struct perf_stream stream; /**< Only for compressed recordings, whose runs have no place in the file. */
    struct perf_block block;

    pthread_mutex_t workers_lock;
    struct worker *workers; /**< One for each of the pool's threads. */
    unsigned workers_taken; /**< In this step; the next may be driven by another thread. */

    unsigned slot_count;
    struct slot slots[];
};

static unsigned count_slots(const struct perf_recording *recording, const struct pfl_pool *pool)
{
    unsigned busy = pfl_pool_slots(pool, MIN(recording->runs.count, MOST_BUSY_SLOTS));
    if (busy == 1 || recording->compressed)
        return busy;
    size_t samples = 0;
    for (size_t i = 0; i < recording->runs.count; i++)
        samples += recording->runs.at[i].samples;
    size_t ahead = recording->runs.count * SAMPLES_AHEAD / MAX(samples, SAMPLES_AHEAD);
    return (unsigned)MAX(busy, MIN(ahead, MOST_SLOTS));
}

pfl_error *perf_scan_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    const struct perf_recording *recording = scan->source->state;
    struct pfl_pool *pool = scan->job->caller->pool;
    unsigned slots = count_slots(recording, pool);
    struct reading *reading = calloc(1, sizeof *reading + slots * sizeof reading->slots[0]);
    if (!reading)
        return pfl_no_memory();
    *cursor = reading;
    reading->recording = recording;
    reading->pool = pool;
    reading->slot_count = slots;
    reading->workers_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    reading->known.lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    reading->committer.known = &reading->known;
    reading->segment = PFL_NONE;
    reading->committer.scan = reading->committer.sites.scan = scan;
    reading->with_stacks = scan->audit || scan->tables[TABLE_stacks] || scan->tables[TABLE_frames] ||
                           scan->tables[TABLE_binaries] || pfl_scan_wants(scan, TABLE_samples, samples_stack);
    reading->surveys = reading->surveying = reading->with_stacks && scan->source->settings->options.symbol_servers;
    TRY(ALLOCATE(reading->workers, pfl_pool_threads(pool)));
    return VEC_EXTEND(&reading->is_hit, reading->surveys ? recording->binaries.count : 0, 0);
}

void perf_scan_end(void *cursor)
{
    struct reading *reading = cursor;
    for (unsigned i = 0; i < reading->slot_count; i++) {
        free(reading->slots[i].inflated.at);
        perf_decoded_run_free(&reading->slots[i].decoded);
    }
    for (unsigned i = 0; reading->workers && i < pfl_pool_threads(reading->pool); i++) {
        free(reading->workers[i].bytes.at);
        perf_decoder_free(&reading->workers[i].decoder);
    }
    free(reading->workers);
    pfl_trie_free(&reading->known.trie);
    perf_stream_close(&reading->stream);
    free(reading->block.bytes);
    pfl_input_close(&reading->input);
    perf_committer_free(&reading->committer);
    free(reading->is_hit.at);
    free(reading->hit.at);
    free(reading);
}

static bool is_needed(const struct reading *reading, size_t index)
{
    const struct perf_run_note *note = &reading->recording->runs.at[reading->first_run + index];
    return note->samples || (note->has_markers && reading->committer.scan->tables[TABLE_markers]);
}

static pfl_error *inflate_run(void *context, size_t index, unsigned slot, bool *end)
{
    struct reading *reading = context;
    record_bytes *bytes = &reading->slots[slot].inflated;
    struct perf_stream *stream = &reading->stream;
    struct perf_run run;
    TRY(perf_stream_next(stream, &run));
    while (!cursor_left(&run.records) && perf_stream_wanted(stream) < stream->segment.end) {
        TRY(perf_block_read(stream, perf_stream_wanted(stream), &reading->block));
        perf_stream_feed(stream, &reading->block);
        TRY(perf_stream_next(stream, &run));
    }
    size_t size = is_needed(reading, index) ? cursor_left(&run.records) : 0;
    TRY(VEC_RESERVE(bytes, size + 1));
    if (size)
        memcpy(bytes->at, run.records.pos, size);
    bytes->count = size;
    return NULL;
}

static struct worker *this_worker(struct reading *reading)
{
    pthread_mutex_lock(&reading->workers_lock);
    struct worker *worker = reading->workers, *untaken = worker + reading->workers_taken;
    while (worker < untaken && !pthread_equal(worker->thread, pthread_self()))
        worker++;
    if (worker == untaken)
        reading->workers[reading->workers_taken++].thread = pthread_self();
    pthread_mutex_unlock(&reading->workers_lock);
    return worker;
}

static pfl_error *decode_run(void *context, size_t index, unsigned slot)
{
    struct reading *reading = context;
    const struct perf_recording *recording = reading->recording;
    struct worker *worker = this_worker(reading);
    record_bytes *bytes = recording->compressed ? &reading->slots[slot].inflated : &worker->bytes;
    if (!recording->compressed) {
        const struct perf_run_note *note = &recording->runs.at[reading->first_run + index];
        size_t size = is_needed(reading, index) ? note->size : 0;
        TRY(VEC_RESERVE(bytes, size + 1));
        TRY(pfl_input_read(&reading->input, note->offset, bytes->at, size, "the data"));
        bytes->count = size;
    }
    struct perf_decoded_run *decoded = &reading->slots[slot].decoded;
    TRY(perf_decode_run(recording, reading->with_stacks, reading->first_run + index,
                        cursor_over(bytes->at, bytes->count, recording->big_endian), &worker->decoder, decoded));
    return perf_skip_known(&reading->known, &worker->decoder, decoded);
}

static pfl_error *survey_run(struct reading *reading, const struct perf_decoded_run *run)
{
    for (size_t i = 0; i < run->steps.count; i++) {
        uint32_t binary = run->steps.at[i].binary;
        if (binary == PFL_NONE || reading->is_hit.at[binary])
            continue;
        reading->is_hit.at[binary] = true;
        if (perf_may_have_elf(&reading->recording->binaries.at[binary]))
            TRY(VEC_PUSH(&reading->hit, binary));
    }
    return NULL;
}

static pfl_error *end_survey(struct reading *reading)
{
    reading->surveying = false;
    reading->first_run = 0;
    reading->segment = PFL_NONE;
    return perf_sites_prepare(&reading->committer.sites, reading->hit.at, reading->hit.count);
}

static pfl_error *commit_run(void *context, size_t index, unsigned slot)
{
    struct reading *reading = context;
    TRY(pfl_job_check(reading->committer.scan->job));
    if (reading->surveying)
        return survey_run(reading, &reading->slots[slot].decoded);
    return perf_commit_run(&reading->committer, &reading->slots[slot].decoded);
}

static pfl_error *enter_segment(struct reading *reading, uint32_t segment)
{
    const struct perf_recording *recording = reading->recording;
    if (segment == reading->segment)
        return NULL;
    reading->segment = segment;
    perf_stream_close(&reading->stream);
    pfl_input_close(&reading->input);
    TRY(perf_open_segment(recording, segment, &reading->input));
    if (!recording->compressed)
        return NULL;
    return perf_stream_open(&reading->stream, &reading->input, &recording->segments.at[segment], recording->big_endian);
}

// Threads wait for each other at the end of a step, so it should fill the slots several times. But a stream holds all
// of its rows.
static size_t end_of_step(const struct reading *reading)
{
    enum { ROUNDS = 4 };
    const struct perf_run_note *runs = reading->recording->runs.at;
    size_t first = reading->first_run, end = first, samples = 0;
    while (end < reading->recording->runs.count && runs[end].segment == runs[first].segment &&
           (end - first < RUNS_PER_STEP ||
            ((end - first) / ROUNDS < reading->slot_count && samples / ROUNDS < SAMPLES_AHEAD)))
        samples += runs[end++].samples;
    return end;
}

pfl_error *perf_scan_next(void *cursor, struct pfl_progress *progress)
{
    struct reading *reading = cursor;
    const struct perf_recording *recording = reading->recording;
    const struct perf_run_note *runs = recording->runs.at;
    size_t first = reading->first_run, end = end_of_step(reading);
    if (end > first) {
        TRY(enter_segment(reading, runs[first].segment));
        reading->workers_taken = 0;
        TRY(pfl_pool_run(reading->pool,
                         &(struct pfl_pipeline){reading, end - first, reading->slot_count,
                                                recording->compressed ? inflate_run : NULL, decode_run, commit_run}));
    }
    reading->first_run = end;
    double part = end == recording->runs.count ? 1 : (double)end / (double)recording->runs.count;
    progress->fraction = reading->surveys ? (part + !reading->surveying) / 2 : part;
    if (reading->surveying)
        return end == recording->runs.count ? end_survey(reading) : NULL;
    progress->done = end == recording->runs.count;
    TRY(perf_release_samples(&reading->committer, progress->done ? UINT64_MAX : runs[end].earliest));
    if (!progress->done)
        return NULL;
    TRY(perf_count_stack_losses(&reading->committer));
    TRY(perf_count_lone_periods(&reading->committer));
    return perf_count_name_losses(&reading->committer.sites);
}
