// The first pass: checks every record, counts losses, and collects the changes to threads and mappings.
#include <inttypes.h>

#include "base/number.h"
#include "formats/perf/descriptions.h"
#include "formats/perf/mappings.h"
#include "formats/perf/skim.h"

static const struct pfl_loss_kind lost_samples = {"lost_samples", "a sample was lost while recording",
                                                  "samples were lost while recording", NULL, false};
static const struct pfl_loss_kind unfinished = {
    "unfinished", "the recorder did not finish this file", NULL,
    "its last samples and its build ids are missing, so names are unchecked; stop perf with Ctrl-C, not kill -9",
    false};
static const struct pfl_loss_kind torn_pipe = {
    "truncated", "the stream stops inside a record, which was left out", NULL,
    "the recorder was killed or the copy is cut short; all records before it were read", false};
static const struct pfl_loss_kind unflushed = {
    "unflushed", "the recorder did not write the last block that it had compressed", NULL,
    "the last few records, at most 128 KiB of them, are missing; all before them were read", true};
const struct pfl_loss_kind perf_unknown_id = {
    "unknown_event_id", "a sample of an event that the file does not describe was left out",
    "samples of events that the file does not describe were left out", "the file may be damaged; record again", false};
static const struct pfl_loss_kind no_ids = {"ambiguous_events",
                                            "samples do not say which event they are of, so all count for the first",
                                            NULL, "record one event at a time, or with a newer perf", false};
static const struct pfl_loss_kind throttled = {"throttled", "the kernel paused sampling once",
                                               "times the kernel paused sampling",
                                               "busy phases have too few samples; record at a lower rate", true};
static const struct pfl_loss_kind unknown_record = {"unknown_record", "a record of an unknown type was skipped",
                                                    "records of unknown types were skipped",
                                                    "a newer perfloom may read them", true};
static const struct pfl_loss_kind hardware_trace = {"hardware_trace",
                                                    "the file holds a hardware trace, which is not decoded", NULL,
                                                    "`perf inject --itrace=i100us` turns perf's into samples", true};

/** After each step it jumps over what the stream has, such as a hardware trace. */
enum { MOST_SLOTS = 32, BLOCKS_PER_STEP = 256 };

/** perf does not compress what it learns from /proc as it starts. */
enum { MOST_BEFORE_COMPRESSED = 1 << 20 };

struct slot {
    struct perf_block block;
    struct perf_skim skim;
    unsigned edition; /**< Of the events that it was skimmed with. */
    char apart[128];  /**< Threads that write to one cache line slow each other. */
};

struct indexing {
    struct perf_recording *recording;
    struct pfl_meter meter;
    struct pfl_map first_samples; /**< (pid, tid) to its CHANGE_SEEN. */
    uint64_t lost, lost_samples;
    uint64_t latest_time;
    const uint8_t *run, *record; /**< Where those under way start. */
    struct perf_tally tally;     /**< Of the run's samples that were not skimmed. */
    struct perf_run_summary *note;

    uint32_t segment;
    struct pfl_input input;
    struct perf_stream stream;
    uint64_t step_start, metered; /**< Offsets in the file. */
    struct slot slots[MOST_SLOTS];
    pthread_rwlock_t events_lock; /**< Skimming reads the events, which a pipe describes among its records. */
    unsigned edition;
    struct perf_spare_page spare;
};

static struct perf_order when_of(const struct indexing *indexing, uint64_t time, const uint8_t *record)
{
    return perf_order_of(indexing->recording, time, indexing->recording->runs.count - 1,
                         (size_t)(record - indexing->run));
}

static pfl_error *note_thread(struct indexing *indexing, struct perf_sighting sighting)
{
    struct perf_history *history = &indexing->recording->history;
    struct perf_change seen = {
        when_of(indexing, sighting.time, sighting.record), CHANGE_SEEN, sighting.pid, sighting.tid, {{0}}};
    uint32_t before = pfl_map_get(&indexing->first_samples, seen.pid, seen.tid);
    if (unlikely(before == PFL_NONE)) {
        TRY(pfl_map_put(&indexing->first_samples, seen.pid, seen.tid, history->changes.count));
        return VEC_PUSH(&history->changes, seen);
    }
    if (unlikely(perf_is_before(seen.when, history->changes.at[before].when)))
        history->changes.at[before] = seen;
    return NULL;
}

static pfl_error *take_tally(struct indexing *indexing, const struct perf_tally *tally)
{
    struct perf_run_summary *note = indexing->note;
    if (!tally->samples)
        return NULL;
    note->samples += tally->samples;
    note->readings += tally->readings;
    note->earliest = MIN(note->earliest, tally->first_time);
    note->first_time = (int64_t)note->earliest;
    note->last_time = MAX(note->last_time, (int64_t)tally->last_time);
    for (size_t i = 0; i < tally->chains.count; i++) {
        struct perf_event *event = &indexing->recording->events.list.at[i];
        if (!tally->chains.at[i] || (event->sampled && tally->chains.at[i] - 1 <= event->longest_chain))
            continue;
        event->longest_chain = tally->chains.at[i] - 1;
        event->sampled = true;
    }
    for (size_t i = 0; i < tally->sightings.count; i++)
        TRY(note_thread(indexing, tally->sightings.at[i]));
    return NULL;
}

static void begin_changing_events(struct indexing *indexing)
{
    pthread_rwlock_wrlock(&indexing->events_lock);
    indexing->edition++;
}

static pfl_error *take_sample(struct indexing *indexing, struct perf_record *record)
{
    struct perf_recording *recording = indexing->recording;
    struct perf_sample sample;
    if (unlikely(recording->switches.events_seen != recording->events.list.count)) {
        begin_changing_events(indexing);
        perf_find_wait_roles(recording);
        pthread_rwlock_unlock(&indexing->events_lock);
    }
    if (unlikely(!recording->events.list.count || !perf_parse_sample(&recording->events, record, &sample))) {
        record->body.overrun = true;
        return NULL;
    }
    if (unlikely(sample.event == PFL_NONE))
        return pfl_lose(&recording->source->losses, &perf_unknown_id, 1, "%s", "");
    indexing->latest_time = MAX(indexing->latest_time, sample.time);
    if (unlikely(recording->simpleperf.off_cpu.traced))
        TRY(simpleperf_off_cpu_sample(&recording->simpleperf.off_cpu, sample.tid, (int64_t)sample.time));
    if (unlikely(recording->switches.follows_samples))
        TRY(perf_mark_sample(recording, &sample));
    return perf_tally_add(&indexing->tally, recording, &sample, indexing->record);
}

// A thread may be switched, and never sampled.
static pfl_error *take_switch(struct indexing *indexing, struct perf_record *record)
{
    struct simpleperf_off_cpu *off_cpu = &indexing->recording->simpleperf.off_cpu;
    uint64_t time;
    uint32_t pid, tid;
    perf_take_trailer(&indexing->recording->events, record, &pid, &tid, &time);
    off_cpu->has_switches = true;
    if (!(record->misc & MISC_SWITCH_OUT) && time <= INT64_MAX)
        simpleperf_off_cpu_switch_in(off_cpu, tid, (int64_t)time);
    if (!indexing->recording->simpleperf.is_recorder)
        TRY(perf_mark_switch(&indexing->recording->switches, record->misc, tid, time));
    return tid == PFL_NONE ? NULL : note_thread(indexing, (struct perf_sighting){time, indexing->record, pid, tid});
}

static pfl_error *take_change(struct indexing *indexing, struct perf_record *record)
{
    struct perf_recording *recording = indexing->recording;
    struct cursor *in = &record->body;
    struct perf_change change = {0};
    uint64_t time;
    perf_take_trailer(&recording->events, record, &change.pid, &change.tid, &time);
    // simpleperf writes in time order, and puts what it learns from /proc where it applies, without a time.
    if (!time && recording->simpleperf.is_recorder && record->type != RECORD_FORK)
        time = indexing->latest_time;
    indexing->latest_time = MAX(indexing->latest_time, time);
    change.when = when_of(indexing, time, indexing->record);
    change.pid = take32(in);
    if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
        change.parent.pid = take32(in);
        change.tid = take32(in);
        change.parent.tid = take32(in);
        change.kind = record->type == RECORD_EXIT        ? CHANGE_EXIT
                      : record->misc & MISC_MADE_UP_FORK ? CHANGE_LISTED
                                                         : CHANGE_FORK;
    } else if (record->type == RECORD_COMM) {
        change.tid = take32(in);
        // A sample in the midst of an exec has the old program's stack, which simpleperf has unwound.
        change.kind = (record->misc & MISC_EXEC) && !recording->simpleperf.is_recorder ? CHANGE_EXEC : CHANGE_NAME;
        TRY(pfl_intern(&recording->source->names, take_padded(in, cursor_left(in)), &change.name));
    } else {
        change.tid = take32(in);
        return perf_take_mapping(recording, record, &change);
    }
    return in->overrun ? NULL : VEC_PUSH(&recording->history.changes, change);
}

// The kernel announces BPF programs and trampolines as it makes them.
static pfl_error *take_kernel_symbol(struct indexing *indexing, struct perf_record *record)
{
    enum { BPF = 1, UNREGISTERED = 1 };
    struct perf_recording *recording = indexing->recording;
    struct cursor *in = &record->body;
    struct perf_change change = {.kind = CHANGE_KERNEL_MAP};
    uint64_t time;
    perf_take_trailer(&recording->events, record, &change.pid, &change.tid, &time);
    change.when = when_of(indexing, time, indexing->record);
    change.mapping.start = take64(in);
    uint32_t size = take32(in), type = take16(in), flags = take16(in);
    if (in->overrun || (flags & UNREGISTERED))
        return NULL;
    TRY(perf_add_binary(recording, pfl_cstr(type == BPF ? "[bpf]" : "[kernel.generated]"), (struct pfl_str){0},
                        BINARY_KERNEL_JIT, &change.mapping.binary));
    return perf_add_jit_function(recording, change, size, take_padded(in, cursor_left(in)));
}

// Chains repeat, so each distinct one is kept once, as a name.
static pfl_error *take_deferred_chain(struct perf_recording *recording, struct perf_record *record)
{
    uint32_t pid, tid;
    uint64_t time;
    perf_take_trailer(&recording->events, record, &pid, &tid, &time);
    uint64_t cookie = take64(&record->body), length = take64(&record->body);
    const uint8_t *chain = take_items(&record->body, length, sizeof(uint64_t));
    if (record->body.overrun)
        return NULL;
    pfl_name bytes;
    TRY(pfl_intern(&recording->source->names, (struct pfl_str){(const char *)chain, length * sizeof(uint64_t)},
                   &bytes));
    return pfl_map_put(&recording->deferred, tid, cookie, bytes);
}

static void add_lost(uint64_t *total, struct cursor *in)
{
    uint64_t count = take64(in);
    *total = count > INT64_MAX - *total ? INT64_MAX : *total + count;
}

static pfl_error *take_record(struct indexing *indexing, struct perf_record *record)
{
    struct perf_recording *recording = indexing->recording;
    indexing->note->markers += perf_is_marker(record->type);
    switch (record->type) {
    case RECORD_KSYMBOL:
        return take_kernel_symbol(indexing, record);
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        return take_switch(indexing, record);
    case RECORD_SAMPLE:
        return take_sample(indexing, record);
    case RECORD_MMAP:
    case RECORD_MMAP2:
    case RECORD_COMM:
    case RECORD_FORK:
    case RECORD_EXIT:
        return take_change(indexing, record);
    case RECORD_LOST:
        take64(&record->body);
        add_lost(&indexing->lost, &record->body);
        return NULL;
    case RECORD_LOST_SAMPLES:
        if (!(record->misc & MISC_DROPPED_BY_FILTER))
            add_lost(&indexing->lost_samples, &record->body);
        return NULL;
    case RECORD_THROTTLE:
        return pfl_lose(&recording->source->losses, &throttled, 1, "%s", "");
    case RECORD_CALLCHAIN_DEFERRED:
        return take_deferred_chain(recording, record);
    default:
        if (perf_describes_events(record->type)) {
            begin_changing_events(indexing);
            pfl_error *error = perf_take_description(recording, record);
            pthread_rwlock_unlock(&indexing->events_lock);
            return error;
        }
        if (record->type <= RECORD_LAST_OF_KERNEL ||
            (record->type >= RECORD_ATTR && record->type <= RECORD_LAST_OF_TOOL))
            return NULL;
        return pfl_lose(&recording->source->losses, &unknown_record, 1, "type %" PRIu32, record->type);
    }
}

static pfl_error *take_next_record(struct indexing *indexing, struct perf_run *run)
{
    struct pfl_source *source = indexing->recording->source;
    indexing->record = run->records.pos;
    struct perf_record record = perf_take_record(&run->records);
    TRY(take_record(indexing, &record));
    if (likely(!record.body.overrun))
        return NULL;
    uint64_t offset = run->offset + (run->inflated ? 0 : (uint64_t)(indexing->record - indexing->run));
    return pfl_salvage(&source->losses, source->settings->options.salvage,
                       pfl_corrupt(indexing->input.path, offset,
                                   "the fields of a record of type %" PRIu32 " do not fit its length", record.type));
}

static pfl_error *take_records(struct indexing *indexing, struct perf_run run, const struct slot *slot)
{
    while (cursor_left(&run.records)) {
        if (run.records.pos != slot->block.plain.start || slot->edition != indexing->edition) {
            TRY(take_next_record(indexing, &run));
            continue;
        }
        for (size_t i = 0; i < slot->skim.others.count; i++) {
            run.records.pos = slot->skim.others.at[i];
            TRY(take_next_record(indexing, &run));
        }
        TRY(take_tally(indexing, &slot->skim.tally));
        run.records.pos = slot->block.plain.end;
    }
    return NULL;
}

static pfl_error *take_run(struct indexing *indexing, struct perf_run run, const struct slot *slot)
{
    const char *path = indexing->input.path;
    struct perf_recording *recording = indexing->recording;
    struct perf_run_summary note = {
        run.offset, (uint32_t)cursor_left(&run.records), indexing->segment, UINT64_MAX, INT64_MAX, INT64_MIN};
    TRY(VEC_PUSH(&recording->runs, note));
    indexing->note = &recording->runs.at[recording->runs.count - 1];
    recording->compressed |= run.inflated;
    if (run.is_piece) {
        bool fits = true;
        begin_changing_events(indexing);
        pfl_error *error = simpleperf_take_piece(recording, run.records, &fits);
        pthread_rwlock_unlock(&indexing->events_lock);
        TRY(error);
        return fits ? NULL : pfl_corrupt(path, run.offset, "the fields of a large record do not fit its length");
    }
    indexing->run = run.records.pos;
    perf_tally_clear(&indexing->tally);
    pfl_error *error = take_records(indexing, run, slot); // What came before it may be salvaged.
    pfl_error *shortage = take_tally(indexing, &indexing->tally);
    if (shortage)
        pfl_error_free(error);
    return shortage ? shortage : error;
}

// A pipe describes its events among its records, and a run with a large record is not cut as others are.
static pfl_error *digest_run(struct indexing *indexing, struct perf_run run)
{
    struct perf_recording *recording = indexing->recording;
    bool has_copies = false;
    for (size_t i = 0; i < recording->events.list.count && !recording->digest.given_up; i++)
        has_copies |= (recording->events.list.at[i].sample_type & SAMPLE_STACK_USER) != 0;
    if (!has_copies || recording->piped || run.is_piece ||
        (!recording->compressed && !run.inflated && run.offset > MOST_BEFORE_COMPRESSED))
        perf_digest_give_up(&recording->digest);
    return perf_digest_add(&recording->digest, &recording->events, run.records, &indexing->spare);
}

static pfl_error *skim_block(void *context, size_t index, unsigned slot_number)
{
    struct indexing *indexing = context;
    struct slot *slot = &indexing->slots[slot_number];
    TRY(perf_block_read(&indexing->stream, indexing->step_start + index * PERF_BLOCK_SIZE, &slot->block));
    perf_supply_page(&indexing->spare);
    pthread_rwlock_rdlock(&indexing->events_lock);
    slot->edition = indexing->edition;
    pfl_error *error = perf_skim_block(indexing->recording, &slot->block, &slot->skim);
    pthread_rwlock_unlock(&indexing->events_lock);
    return error;
}

static pfl_error *take_block(void *context, size_t index, unsigned slot_number)
{
    struct indexing *indexing = context;
    struct slot *slot = &indexing->slots[slot_number];
    struct perf_stream *stream = &indexing->stream;
    perf_stream_feed(stream, &slot->block);
    for (;;) {
        struct perf_run run;
        TRY(perf_stream_next(stream, &run));
        if (!cursor_left(&run.records))
            return NULL;
        TRY(digest_run(indexing, run));
        TRY(take_run(indexing, run, slot));
        TRY(pfl_meter_advance(&indexing->meter, stream->offset - indexing->metered));
        indexing->metered = stream->offset;
    }
}

static pfl_error *index_segment(struct indexing *indexing, uint32_t segment)
{
    struct perf_recording *recording = indexing->recording;
    struct pfl_losses *losses = &recording->source->losses;
    struct perf_stream *stream = &indexing->stream;
    TRY(perf_open_segment(recording, segment, &indexing->input));
    TRY(perf_stream_open(stream, &indexing->input, &recording->segments.at[segment], recording->big_endian));
    indexing->segment = segment;
    indexing->metered = stream->offset;
    struct pfl_pool *pool = indexing->meter.job->caller->pool;
    // Compressed blocks are soon read, and the inflater's window had better stay in one CPU's cache.
    unsigned slots = pfl_pool_slots(pool, recording->announces_compression ? 3 : MOST_SLOTS);
    while ((indexing->step_start = perf_stream_wanted(stream)) < stream->segment.end) {
        size_t count = MIN((stream->segment.end - indexing->step_start - 1) / PERF_BLOCK_SIZE + 1, BLOCKS_PER_STEP);
        TRY(pfl_pool_run(pool, &(struct pfl_pipeline){indexing, count, slots, NULL, skim_block, take_block,
                                                      .commits_on_caller = recording->announces_compression}));
    }
    recording->unflushed |= stream->unflushed;
    TRY(pfl_lose(losses, &unflushed, stream->unflushed, "%s", ""));
    TRY(pfl_lose(losses, &hardware_trace, stream->has_hardware_trace, "%s", ""));
    return pfl_lose(losses, &torn_pipe, stream->torn && recording->piped, "%s", "");
}

static pfl_error *index_segments(struct indexing *indexing)
{
    struct perf_recording *recording = indexing->recording;
    struct pfl_source *source = recording->source;
    for (uint32_t i = 0; i < recording->segments.count; i++)
        indexing->meter.total += recording->segments.at[i].end - recording->segments.at[i].start;
    for (uint32_t i = 0; i < recording->segments.count; i++) {
        uint64_t before = indexing->meter.done, size = recording->segments.at[i].end - recording->segments.at[i].start;
        pfl_error *error = index_segment(indexing, i);
        perf_stream_close(&indexing->stream);
        pfl_input_close(&indexing->input);
        if (error && error->code == PFL_CORRUPT && source->settings->options.salvage) {
            // Records have no marks by which the next one could be found.
            pfl_error *told = pfl_error_at(
                PFL_CORRUPT, NULL, PFL_NO_OFFSET, NULL, "%s; that is the last %s of the data", error->message,
                pfl_human_percent((int64_t)(size - (indexing->meter.done - before)), (int64_t)size).text);
            pfl_error_free(error);
            error = told;
        }
        TRY(pfl_salvage(&source->losses, source->settings->options.salvage && error && error->code != PFL_UNSUPPORTED,
                        error));
    }
    if (!recording->events.list.count)
        return pfl_error_at(PFL_TRUNCATED, source->input.path, source->input.size,
                            "see what perf printed, and record again", "the stream ends before it describes any event");
    TRY(pfl_lose(&source->losses, &unfinished, recording->killed, "%s", ""));
    TRY(pfl_lose(&source->losses, &no_ids,
                 recording->events.list.count > 1 && !perf_events_have_ids(&recording->events), "%s", ""));
    // Newer versions of perf report one loss in both kinds of record.
    return pfl_lose_with_remedy(&source->losses, &lost_samples, (int64_t)MAX(indexing->lost, indexing->lost_samples),
                                recording->simpleperf.is_recorder
                                    ? "record with a larger buffer (simpleperf record -m) or a lower rate (-f)"
                                    : "record with a larger buffer (perf record -m) or a lower rate (-F)");
}

pfl_error *perf_index(struct perf_recording *recording, const struct pfl_job *job)
{
    struct indexing indexing = {.recording = recording,
                                .meter = {job, "indexing", recording->source->input.path, 0, 0},
                                .events_lock = PTHREAD_RWLOCK_INITIALIZER};
    perf_choose_order(recording);
    pfl_error *error = index_segments(&indexing);
    pfl_map_free(&indexing.first_samples);
    perf_tally_free(&indexing.tally);
    free(indexing.spare.bytes);
    for (size_t i = 0; i < MOST_SLOTS; i++) {
        free(indexing.slots[i].block.bytes);
        perf_skim_free(&indexing.slots[i].skim);
    }
    TRY(error);
    if (!recording->compressed)
        perf_digest_give_up(&recording->digest);
    uint64_t earliest = UINT64_MAX;
    for (size_t i = recording->runs.count; i--;)
        earliest = recording->runs.at[i].earliest = MIN(earliest, recording->runs.at[i].earliest);
    recording->first_sample = earliest <= INT64_MAX ? (int64_t)earliest : PFL_NULL_I64;
    return NULL;
}
