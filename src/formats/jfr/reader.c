#include "formats/jfr/jfr.h"
#include "formats/jfr/recording.h"

/** Fewer chunks are loaded at once if they would need more. */
#define ROOM_FOR_CHUNKS (UINT64_C(128) << 20)

static const struct pfl_loss_kind unfinished = {"unfinished",
                                                "the JVM did not finish the recording, so its last events are missing",
                                                NULL, "stop or dump the recording before you copy it", false};
static const struct pfl_loss_kind missing = {
    "missing_stacks", "a stack trace or method is missing from its chunk, and shows as [no stack] or [unknown method]",
    "stack traces or methods are missing from their chunks, and show as [no stack] or [unknown method]",
    "if much of the cost is there, record again", true};

static const struct pfl_loss_kind truncated = {
    "truncated_stacks", "a stack is cut off, so its outer callers miss that sample",
    "stacks are cut off, so their outer callers miss those samples", NULL, true};

struct slot {
    struct jfr_chunk chunk;
    struct jfr_traces traces;
    pfl_error *failure;
};

struct reading {
    struct jfr_recording recording;
    VEC(struct jfr_header) headers;
    struct slot *slots;
    unsigned slot_count;
    struct pfl_meter meter;
    int64_t durations[2]; /**< Of the JDK's chunks and of async-profiler's. With both, they cover the same time. */
};

static pfl_error *list_chunks(struct reading *reading)
{
    struct pfl_source *source = reading->recording.loaded->source;
    bool is_unfinished = false;
    for (uint64_t offset = 0; offset < source->input.size || !offset;) {
        struct jfr_header header;
        TRY(pfl_job_check(reading->meter.job));
        pfl_error *error = jfr_read_header(&source->input, offset, &header);
        if (error && is_unfinished && pfl_error_blames_input(error)) { // These are events that were not yet flushed.
            pfl_error_free(error);
            return NULL;
        }
        if (error)
            return pfl_salvage(&source->losses, source->settings->options.salvage && offset, error);
        TRY(VEC_PUSH(&reading->headers, header));
        TRY(pfl_lose(&source->losses, &unfinished, header.is_unfinished, "%s", ""));
        source->origin_unix_ns = offset ? MIN(source->origin_unix_ns, header.start) : header.start;
        is_unfinished = header.is_unfinished;
        offset += header.size;
    }
    return NULL;
}

static pfl_error *load(void *context, size_t index, unsigned slot_number)
{
    struct reading *reading = context;
    struct slot *slot = &reading->slots[slot_number];
    struct pfl_loaded *loaded = reading->recording.loaded;
    slot->traces.chunk = &slot->chunk;
    slot->traces.names = &loaded->source->names;
    slot->failure = jfr_load_chunk(&slot->chunk, &loaded->source->input, loaded->job, reading->headers.at[index]);
    return slot->failure ? NULL : jfr_hash_traces(&slot->traces, loaded->job);
}

static pfl_error *add_chunk(struct reading *reading, struct slot *slot)
{
    struct pfl_source *source = reading->recording.loaded->source;
    TRY(TAKE(slot->failure));
    int64_t *duration = &reading->durations[slot->chunk.types.of_async_profiler];
    *duration += MIN(slot->chunk.header.duration, INT64_MAX - *duration);
    source->duration = MAX(source->duration, *duration);
    TRY(pfl_lose(&source->losses, &missing, slot->traces.missing, "%s", ""));
    TRY(jfr_add_notes(&reading->recording, &slot->chunk));
    TRY(jfr_add_samples(&reading->recording, &slot->traces));
    return pfl_lose_with_remedy(&source->losses, &truncated, slot->traces.truncated,
                                slot->chunk.types.of_async_profiler
                                    ? "record with a larger jstackdepth"
                                    : "start Java with -XX:FlightRecorderOptions:stackdepth=2048");
}

static pfl_error *commit(void *context, size_t index, unsigned slot_number)
{
    struct reading *reading = context;
    struct pfl_source *source = reading->recording.loaded->source;
    bool goes_on = source->settings->options.salvage && reading->headers.count > 1;
    TRY(pfl_salvage(&source->losses, goes_on, add_chunk(reading, &reading->slots[slot_number])));
    return pfl_meter_advance(&reading->meter, reading->headers.at[index].size);
}

static pfl_error *read_chunks(struct reading *reading)
{
    struct pfl_pool *pool = reading->meter.job->caller->pool;
    TRY(list_chunks(reading));
    uint64_t largest = 1;
    for (size_t i = 0; i < reading->headers.count; i++)
        largest = MAX(largest, reading->headers.at[i].size);
    unsigned slots = pfl_pool_slots(pool, reading->headers.count);
    slots = (unsigned)MAX(MIN(slots, ROOM_FOR_CHUNKS / largest), 1);
    TRY(ALLOCATE(reading->slots, slots));
    reading->slot_count = slots;
    return pfl_pool_run(pool, &(struct pfl_pipeline){reading, reading->headers.count, slots, NULL, load, commit});
}

static void free_reading(struct reading *reading)
{
    for (unsigned i = 0; i < reading->slot_count; i++) {
        jfr_chunk_free(&reading->slots[i].chunk);
        jfr_traces_free(&reading->slots[i].traces);
        pfl_error_free(reading->slots[i].failure);
    }
    free(reading->slots);
    free(reading->headers.at);
    struct jfr_recording *recording = &reading->recording;
    jfr_stacks_free(&recording->stacks);
    pfl_buffer_free(&recording->text);
    pfl_buffer_free(&recording->label);
    free(recording->metrics.at);
    pfl_map_free(&recording->tracks);
    free(recording->execution_periods.at);
    free(recording->native_periods.at);
    pfl_map_free(&recording->known);
    free(recording->meanings.at);
    jfr_allocations_free(&recording->allocations);
}

static pfl_error *parse(struct pfl_loaded *loaded)
{
    struct pfl_source *source = loaded->source;
    SCOPED(free_reading)
    struct reading reading = {.recording = {loaded, {&loaded->stacks}, .pid = PFL_NULL_I64},
                              .meter = {loaded->job, "reading", source->input.path, source->input.size, 0}};
    source->sums_samples = true;
    pfl_error *error = read_chunks(&reading);
    return pfl_first_error(jfr_list_metrics(&reading.recording), error);
}

static bool probe(struct pfl_str head)
{
    return head.size >= 5 && memcmp(head.at, "FLR\0", 5) == 0;
}

static pfl_error *open_recording(struct pfl_source *source, const struct pfl_job *job)
{
    return pfl_loaded_open(source, job, parse);
}

const struct pfl_reader pfl_jfr_reader = {
    .name = "jfr",
    .title = "JFR",
    .usual_name = "*.jfr",
    .reads_profiles = true,
    .probe = probe,
    .open = open_recording,
    PFL_LOADED_READER,
};
