#include "formats/perf/decoding.h"

#include "base/shortage.h"

/** Numbering is serial, so more threads than this would only cost memory. */
enum { MOST_BUSY_SLOTS = 32, RUNS_PER_STEP = 64 };
/** How far decoding may run ahead while naming takes long, as when it opens a module's DWARF. */
enum { SAMPLES_AHEAD = 48 << 10, MOST_SLOTS = 512 };

typedef VEC(uint8_t) record_bytes;

struct slot {
    record_bytes inflated;
    struct perf_decoded_run decoded;
    char apart[128]; /**< Threads that write to one cache line slow each other. */
};

/** It stays with one thread, and so in that one's cache. */
struct worker {
    pthread_t thread;
    record_bytes bytes;
    struct perf_decoder decoder;
    char apart[128];
};

/** What decoding needs only until its last run. */
struct perf_pass {
    struct perf_decoding *decoding;
    struct pfl_pool *pool;
    struct perf_numbering numbering;
    size_t first_run; /**< Of this step. */
    size_t numbered;  /**< So many runs have their stacks. */
    /** Downloads are best made all at once. So with a symbol server, a survey first finds the binaries that are hit. */
    bool surveying;
    const struct pfl_job *job; /**< Of this step, as is the next. */
    struct perf_run_listener listener;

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

static bool must_inflate(const struct perf_recording *recording)
{
    return recording->compressed && recording->digest.given_up;
}

static unsigned count_slots(const struct perf_recording *recording, const struct pfl_pool *pool)
{
    unsigned busy = pfl_pool_slots(pool, MIN(recording->runs.count, MOST_BUSY_SLOTS));
    if (busy == 1 || must_inflate(recording))
        return busy;
    size_t samples = 0;
    for (size_t i = 0; i < recording->runs.count; i++)
        samples += recording->runs.at[i].samples;
    size_t ahead = recording->runs.count * SAMPLES_AHEAD / MAX(samples, SAMPLES_AHEAD);
    return (unsigned)MAX(busy, MIN(ahead, MOST_SLOTS));
}

static void end_pass(struct perf_pass *pass)
{
    if (!pass)
        return;
    for (unsigned i = 0; i < pass->slot_count; i++) {
        free(pass->slots[i].inflated.at);
        perf_decoded_run_free(&pass->slots[i].decoded);
    }
    for (unsigned i = 0; pass->workers && i < pfl_pool_threads(pass->pool); i++) {
        free(pass->workers[i].bytes.at);
        perf_decoder_free(&pass->workers[i].decoder);
    }
    free(pass->workers);
    perf_numbering_free(&pass->numbering);
    perf_stream_close(&pass->stream);
    free(pass->block.bytes);
    pfl_input_close(&pass->input);
    free(pass);
}

static pfl_error *begin_pass(struct perf_decoding *decoding, struct pfl_pool *pool)
{
    unsigned slots = count_slots(decoding->recording, pool);
    struct perf_pass *pass = decoding->pass = calloc(1, sizeof *pass + slots * sizeof pass->slots[0]);
    if (!pass)
        return pfl_no_memory();
    pass->decoding = decoding;
    pass->pool = pool;
    pass->slot_count = slots;
    pass->workers_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pass->segment = PFL_NONE;
    pass->surveying = decoding->needs.stacks && decoding->recording->source->settings->options.symbol_servers;
    TRY(perf_numbering_init(&pass->numbering, &decoding->raw));
    return ALLOCATE(pass->workers, pfl_pool_threads(pool));
}

void perf_decoding_destroy(struct perf_decoding *decoding)
{
    if (!decoding)
        return;
    end_pass(decoding->pass);
    for (size_t i = 0; decoding->runs && i < decoding->recording->runs.count; i++)
        perf_run_contents_free(&decoding->runs[i]);
    free(decoding->runs);
    perf_naming_free(&decoding->naming);
    pfl_raw_stacks_free(&decoding->raw);
    free(decoding);
}

pfl_error *perf_decoding_create(const struct perf_recording *recording, struct perf_needs needs,
                                struct perf_decoding **out)
{
    struct perf_decoding *decoding;
    TRY(ALLOCATE(decoding, 1));
    *decoding = (struct perf_decoding){.recording = recording,
                                       .needs = needs,
                                       .naming = {recording, &decoding->raw, needs.names, needs.lines},
                                       .lock = PTHREAD_MUTEX_INITIALIZER};
    pfl_error *error = ALLOCATE(decoding->runs, recording->runs.count);
    error = error ? error : perf_naming_init(&decoding->naming);
    if (error)
        perf_decoding_destroy(decoding);
    else
        *out = decoding;
    return error;
}

static bool is_needed(const struct perf_pass *pass, size_t index)
{
    return perf_is_run_needed(pass->decoding->recording, &pass->decoding->needs, pass->first_run + index);
}

static pfl_error *inflate_run(void *context, size_t index, unsigned slot, bool *end)
{
    struct perf_pass *pass = context;
    record_bytes *bytes = &pass->slots[slot].inflated;
    struct perf_stream *stream = &pass->stream;
    struct perf_run run;
    TRY(perf_stream_next(stream, &run));
    while (!cursor_left(&run.records) && perf_stream_wanted(stream) < stream->segment.end) {
        TRY(perf_block_read(stream, perf_stream_wanted(stream), &pass->block));
        perf_stream_feed(stream, &pass->block);
        TRY(perf_stream_next(stream, &run));
    }
    size_t size = is_needed(pass, index) ? cursor_left(&run.records) : 0;
    TRY(VEC_RESERVE(bytes, size + 1));
    if (size)
        memcpy(bytes->at, run.records.pos, size);
    bytes->count = size;
    return NULL;
}

static struct worker *this_worker(struct perf_pass *pass)
{
    pthread_mutex_lock(&pass->workers_lock);
    struct worker *worker = pass->workers, *untaken = worker + pass->workers_taken;
    while (worker < untaken && !pthread_equal(worker->thread, pthread_self()))
        worker++;
    if (worker == untaken)
        pass->workers[pass->workers_taken++].thread = pthread_self();
    pthread_mutex_unlock(&pass->workers_lock);
    return worker;
}

// The sites of earlier runs are named here too, so that naming is never part of the serial step.
static pfl_error *decode_run(void *context, size_t index, unsigned slot)
{
    struct perf_pass *pass = context;
    const struct perf_recording *recording = pass->decoding->recording;
    if (!pass->surveying)
        TRY(perf_name_queued(&pass->decoding->naming, pass->job));
    struct worker *worker = this_worker(pass);
    record_bytes *bytes = must_inflate(recording) ? &pass->slots[slot].inflated : &worker->bytes;
    if (!must_inflate(recording)) {
        const struct perf_run_summary *note = &recording->runs.at[pass->first_run + index];
        size_t size = is_needed(pass, index) ? note->size : 0;
        TRY(VEC_RESERVE(bytes, size + 1));
        if (recording->compressed)
            perf_digest_restore(&recording->digest, pass->first_run + index, bytes->at, size);
        else
            TRY(pfl_input_read(&pass->input, note->offset, bytes->at, size, "the data"));
        bytes->count = size;
    }
    return perf_decode_run(recording, &pass->decoding->needs, &pass->numbering, pass->first_run + index,
                           cursor_over(bytes->at, bytes->count, recording->big_endian), &worker->decoder,
                           &pass->slots[slot].decoded);
}

static pfl_error *publish_named_runs(struct perf_pass *pass)
{
    struct perf_decoding *decoding = pass->decoding;
    TRY(perf_queue_sites(&decoding->naming));
    size_t ready = decoding->ready;
    while (ready < pass->numbered && decoding->runs[ready].sites_end <= decoding->naming.named)
        ready++;
    decoding->ready = ready;
    return pass->listener.on_ready(pass->listener.context);
}

static pfl_error *number_run(void *context, size_t index, unsigned slot)
{
    struct perf_pass *pass = context;
    struct perf_decoded_run *decoded = &pass->slots[slot].decoded;
    TRY(pfl_job_check(pass->job));
    TRY(perf_number_stacks(&pass->numbering, &decoded->fresh));
    if (pass->surveying)
        return NULL;
    decoded->contents.stacks_end = pass->decoding->raw.stacks.count;
    decoded->contents.sites_end = pass->decoding->raw.sites.count;
    pass->decoding->runs[pass->numbered++] = decoded->contents;
    decoded->contents = (struct perf_run_contents){0};
    return publish_named_runs(pass);
}

static pfl_error *name_rest(void *context, size_t index, unsigned slot)
{
    struct perf_pass *pass = context;
    return perf_name_queued(&pass->decoding->naming, pass->job);
}

static pfl_error *enter_segment(struct perf_pass *pass, uint32_t segment)
{
    const struct perf_recording *recording = pass->decoding->recording;
    if (segment == pass->segment)
        return NULL;
    pass->segment = segment;
    perf_stream_close(&pass->stream);
    pfl_input_close(&pass->input);
    TRY(perf_open_segment(recording, segment, &pass->input));
    if (!must_inflate(recording))
        return NULL;
    return perf_stream_open(&pass->stream, &pass->input, &recording->segments.at[segment], recording->big_endian);
}

// Threads wait for each other at the end of a step, so it should fill the slots several times. But a stream holds all
// of its rows.
static size_t end_of_step(const struct perf_pass *pass)
{
    enum { ROUNDS = 4 };
    const struct perf_run_summary *runs = pass->decoding->recording->runs.at;
    size_t first = pass->first_run, end = first, samples = 0;
    while (end < pass->decoding->recording->runs.count && runs[end].segment == runs[first].segment &&
           (end - first < RUNS_PER_STEP ||
            ((end - first) / ROUNDS < pass->slot_count && samples / ROUNDS < SAMPLES_AHEAD)))
        samples += runs[end++].samples;
    return end;
}

static pfl_error *step(struct perf_decoding *decoding, const struct pfl_job *job, struct perf_run_listener listener)
{
    const struct perf_recording *recording = decoding->recording;
    if (!decoding->pass)
        TRY(begin_pass(decoding, job->caller->pool));
    struct perf_pass *pass = decoding->pass;
    pass->job = job;
    pass->listener = listener;
    pass->workers_taken = 0;
    size_t first = pass->first_run, end = end_of_step(pass);
    TRY(enter_segment(pass, recording->runs.at[first].segment));
    TRY(pfl_pool_run(pass->pool, &(struct pfl_pipeline){pass, end - first, pass->slot_count,
                                                        must_inflate(recording) ? inflate_run : NULL, decode_run,
                                                        number_run, .commits_on_caller = true}));
    pass->first_run = end;
    perf_numbering_tidy(&pass->numbering);
    if (end < recording->runs.count)
        return NULL;
    if (pass->surveying) {
        pass->surveying = false;
        pass->first_run = 0;
        pass->segment = PFL_NONE;
        return perf_find_all_symbols(&decoding->naming, job);
    }
    size_t queues = decoding->naming.waiting.count;
    TRY(pfl_pool_run(pass->pool,
                     &(struct pfl_pipeline){pass, queues, pfl_pool_slots(pass->pool, queues), NULL, name_rest, NULL}));
    TRY(publish_named_runs(pass));
    end_pass(TAKE(decoding->pass));
    return NULL;
}

pfl_error *perf_decoding_step(struct perf_decoding *decoding, const struct pfl_job *job, size_t seen,
                              struct perf_run_listener listener, bool *failed)
{
    TRY(pfl_job_lock(job, &decoding->lock, decoding->recording->source->input.path));
    bool is_due = decoding->ready <= seen;
    *failed = is_due && decoding->failed;
    pfl_error *error = is_due && !*failed ? pfl_check_shortage(step(decoding, job, listener)) : NULL;
    if (error)
        decoding->failed = true;
    pthread_mutex_unlock(&decoding->lock);
    return error;
}
