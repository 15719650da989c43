#include "formats/perf/scan.h"

#include "formats/perf/commit.h"

/** Committing is serial, so more slots than this only cost memory. */
enum { MOST_SLOTS = 32, RUNS_PER_STEP = 64 };

struct reading {
    const struct perf_recording *recording;
    struct pfl_pool *pool;
    bool with_stacks;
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

    unsigned slots;
    struct perf_decoder decoders[];
};

pfl_error *perf_scan_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    const struct perf_recording *recording = scan->source->state;
    struct pfl_pool *pool = scan->job->caller->pool;
    unsigned slots = pfl_pool_slots(pool, MIN(recording->runs.count, MOST_SLOTS));
    struct reading *reading = calloc(1, sizeof *reading + slots * sizeof reading->decoders[0]);
    if (!reading)
        return pfl_no_memory();
    *cursor = reading;
    reading->recording = recording;
    reading->pool = pool;
    reading->slots = slots;
    reading->segment = PFL_NONE;
    reading->committer.scan = reading->committer.sites.scan = scan;
    reading->with_stacks = scan->audit || scan->tables[TABLE_stacks] || scan->tables[TABLE_frames] ||
                           scan->tables[TABLE_binaries] || pfl_scan_wants(scan, TABLE_samples, samples_stack);
    reading->surveys = reading->surveying = reading->with_stacks && scan->source->settings->options.symbol_servers;
    return VEC_EXTEND(&reading->is_hit, reading->surveys ? recording->binaries.count : 0, 0);
}

void perf_scan_end(void *cursor)
{
    struct reading *reading = cursor;
    for (unsigned i = 0; i < reading->slots; i++)
        perf_decoder_free(&reading->decoders[i]);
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
    return note->has_samples || (note->has_markers && reading->committer.scan->tables[TABLE_markers]);
}

static pfl_error *inflate_run(void *context, size_t index, unsigned slot, bool *end)
{
    struct reading *reading = context;
    struct perf_decoder *decoder = &reading->decoders[slot];
    struct perf_stream *stream = &reading->stream;
    struct perf_run run;
    TRY(perf_stream_next(stream, &run));
    while (!cursor_left(&run.records) && perf_stream_wanted(stream) < stream->segment.end) {
        TRY(perf_block_read(stream, perf_stream_wanted(stream), &reading->block));
        perf_stream_feed(stream, &reading->block);
        TRY(perf_stream_next(stream, &run));
    }
    size_t size = is_needed(reading, index) ? cursor_left(&run.records) : 0;
    TRY(VEC_RESERVE(&decoder->bytes, size + 1));
    if (size)
        memcpy(decoder->bytes.at, run.records.pos, size);
    decoder->bytes.count = size;
    return NULL;
}

static pfl_error *decode_run(void *context, size_t index, unsigned slot)
{
    struct reading *reading = context;
    struct perf_decoder *decoder = &reading->decoders[slot];
    const struct perf_run_note *note = &reading->recording->runs.at[reading->first_run + index];
    if (!reading->recording->compressed) {
        size_t size = is_needed(reading, index) ? note->size : 0;
        TRY(VEC_RESERVE(&decoder->bytes, size + 1));
        TRY(pfl_input_read(&reading->input, note->offset, decoder->bytes.at, size, "the data"));
        decoder->bytes.count = size;
    }
    return perf_decode_run(reading->recording, reading->with_stacks, reading->first_run + index, decoder);
}

static pfl_error *survey_run(struct reading *reading, const struct perf_decoder *decoder)
{
    for (size_t i = 0; i < decoder->steps.count; i++) {
        uint32_t binary = decoder->steps.at[i].binary;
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
    if (reading->surveying)
        return survey_run(reading, &reading->decoders[slot]);
    return perf_commit_run(&reading->committer, &reading->decoders[slot]);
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

pfl_error *perf_scan_next(void *cursor, struct pfl_progress *progress)
{
    struct reading *reading = cursor;
    const struct perf_recording *recording = reading->recording;
    const struct perf_run_note *runs = recording->runs.at;
    size_t first = reading->first_run, end = first;
    while (end < MIN(recording->runs.count, first + RUNS_PER_STEP) && runs[end].segment == runs[first].segment)
        end++;
    if (end > first) {
        TRY(enter_segment(reading, runs[first].segment));
        TRY(pfl_pool_run(reading->pool,
                         &(struct pfl_pipeline){reading, end - first, reading->slots,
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
