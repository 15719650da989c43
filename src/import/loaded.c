#include "import/loaded.h"

#include "base/long_work.h"
#include "import/slices.h"

enum { ROWS_PER_STEP = 16 << 10 };

struct call_event {
    int64_t time;
    pfl_name name, category;
    bool enters;
};

/** Each is a partition. */
struct pfl_loaded_track {
    VEC(struct samples_row) samples;
    VEC(struct call_event) calls;
    pfl_spooled spooled; /**< Its earlier samples. */
};

static pfl_error *note_event(struct pfl_loaded *loaded, uint32_t track, int64_t time)
{
    if (time != PFL_NULL_I64 && (loaded->first_time == PFL_NULL_I64 || time < loaded->first_time))
        loaded->first_time = time;
    return VEC_EXTEND(&loaded->tracks, (size_t)track + 1, 0);
}

static int by_time(const void *left, const void *right)
{
    return ORDER(((const struct samples_row *)left)->time, ((const struct samples_row *)right)->time);
}

// Each track keeps its latest sample, by which it is known to have any.
static pfl_error *put_samples_away(struct pfl_loaded *loaded)
{
    for (struct pfl_loaded_track *track = loaded->tracks.at; track < loaded->tracks.at + loaded->tracks.count;
         track++) {
        if (track->samples.count < 2)
            continue;
        VEC_SORT(&track->samples, by_time);
        TRY(pfl_spool_put(&loaded->spool, &track->spooled, track->samples.at, track->samples.count - 1));
        struct samples_row latest = track->samples.at[track->samples.count - 1];
        free(TAKE(track->samples.at));
        track->samples.count = track->samples.capacity = 0;
        TRY(VEC_PUSH(&track->samples, latest));
    }
    return NULL;
}

pfl_error *pfl_loaded_sample(struct pfl_loaded *loaded, struct samples_row sample)
{
    int64_t weight = sample.weight == PFL_NULL_I64 ? 0 : llabs(sample.weight);
    if (weight > INT64_MAX - loaded->total_weight)
        return pfl_fail(PFL_LIMIT, loaded->source->input.path, "write them in a larger unit",
                        "the weights add up to more than the limit of 2^63 - 1");
    loaded->total_weight += weight;
    if (sample.time != PFL_NULL_I64 && pfl_spool_is_due(&loaded->spool, loaded->source->input.path))
        TRY(put_samples_away(loaded));
    TRY(note_event(loaded, sample.track, sample.time));
    return VEC_PUSH(&loaded->tracks.at[sample.track].samples, sample);
}

// Where no period gives that count, some of the samples get a row of their own, with a period that is one longer.
pfl_error *pfl_loaded_samples(struct pfl_loaded *loaded, struct samples_row sum, int64_t count)
{
    sum.period = count > 0 && sum.weight > 0 ? sum.weight / count : 0;
    if (!sum.period || sum.weight / sum.period == count)
        return pfl_loaded_sample(loaded, sum);
    struct samples_row longer = sum;
    longer.weight = sum.weight % count * ++longer.period;
    sum.weight -= longer.weight;
    TRY(pfl_loaded_sample(loaded, sum));
    return pfl_loaded_sample(loaded, longer);
}

static pfl_error *add_call_event(struct pfl_loaded *loaded, uint32_t number, struct call_event event)
{
    TRY(note_event(loaded, number, event.time));
    struct pfl_loaded_track *track = &loaded->tracks.at[number];
    if (track->calls.count)
        event.time = MAX(event.time, track->calls.at[track->calls.count - 1].time);
    return VEC_PUSH(&track->calls, event);
}

pfl_error *pfl_loaded_enter(struct pfl_loaded *loaded, uint32_t track, int64_t time, pfl_name name, pfl_name category)
{
    return add_call_event(loaded, track, (struct call_event){time, name, category, true});
}

pfl_error *pfl_loaded_leave(struct pfl_loaded *loaded, uint32_t track, int64_t time, pfl_name name)
{
    return add_call_event(loaded, track, (struct call_event){time, name});
}

pfl_error *pfl_loaded_open(struct pfl_source *source, const struct pfl_job *job,
                           pfl_error *(*parse)(struct pfl_loaded *loaded))
{
    struct pfl_loaded *loaded;
    TRY(ALLOCATE(loaded, 1));
    *loaded = (struct pfl_loaded){source, job, {source}, .first_time = PFL_NULL_I64};
    source->state = loaded;
    pfl_error *error = parse(loaded);
    pfl_stack_builder_free(&loaded->stacks);
    TRY(pfl_salvage(&source->losses, source->settings->options.salvage && loaded->tracks.count, error));
    return pfl_loaded_finish(loaded);
}

pfl_error *pfl_loaded_finish(struct pfl_loaded *loaded)
{
    struct pfl_source *source = loaded->source;
    source->partitions = (uint32_t)loaded->tracks.count;
    source->fills = (pfl_table_bits){0};
    for (size_t i = 0; i < loaded->tracks.count; i++) {
        struct pfl_loaded_track *track = &loaded->tracks.at[i];
        if (loaded->first_time != PFL_NULL_I64)
            TRY(VEC_LONG_SORT(loaded->job, &track->samples, by_time));
        if (track->samples.count)
            pfl_tables_join(&source->fills, PFL_TABLE_BITS(&TABLE_samples));
        if (track->calls.count)
            pfl_tables_join(&source->fills, PFL_TABLE_BITS(&TABLE_slices, &TABLE_call_paths));
    }
    return NULL;
}

void pfl_loaded_close(struct pfl_source *source)
{
    struct pfl_loaded *loaded = source->state;
    if (!loaded)
        return;
    for (size_t i = 0; i < loaded->tracks.count; i++) {
        free(loaded->tracks.at[i].samples.at);
        free(loaded->tracks.at[i].calls.at);
        free(loaded->tracks.at[i].spooled.at);
    }
    pfl_input_close(&loaded->spool.file);
    free(loaded->tracks.at);
    free(loaded);
}

pfl_error *pfl_loaded_first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = ((const struct pfl_loaded *)source->state)->first_time;
    return NULL;
}

struct replay {
    struct pfl_scan *scan;
    const struct pfl_loaded_track *track;
    struct pfl_slice_builder slices;
    size_t next_extent;
    size_t next; /**< Counts the samples, and then the entries and exits. */
};

pfl_error *pfl_loaded_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    if (!pfl_filter_keeps_track(scan->filter, partition))
        return NULL;
    const struct pfl_loaded *loaded = scan->source->state;
    struct replay *replay;
    TRY(ALLOCATE(replay, 1));
    *replay = (struct replay){scan, &loaded->tracks.at[partition]};
    *cursor = replay;
    return pfl_slices_init(&replay->slices, scan, partition);
}

static pfl_error *replay_call_event(struct pfl_slice_builder *slices, struct call_event event)
{
    if (!event.enters)
        return pfl_slices_leave(slices, event.name, event.time, 0);
    struct pfl_callee callee;
    TRY(pfl_slices_callee(slices, event.name, event.category, &callee));
    return pfl_slices_enter(slices, callee, event.time, false);
}

pfl_error *pfl_loaded_next(void *cursor, struct pfl_progress *progress)
{
    struct replay *replay = cursor;
    const struct pfl_loaded_track *track = replay->track;
    if (replay->next_extent < track->spooled.count) {
        const struct pfl_loaded *loaded = replay->scan->source->state;
        *progress = (struct pfl_progress){0};
        return pfl_spool_replay(&loaded->spool, track->spooled.at[replay->next_extent++], replay->scan);
    }
    size_t samples = track->samples.count, count = samples + track->calls.count;
    for (size_t stop = MIN(replay->next + ROWS_PER_STEP, count); replay->next < stop; replay->next++)
        TRY(replay->next < samples ? pfl_add_sample(replay->scan, track->samples.at[replay->next])
                                   : replay_call_event(&replay->slices, track->calls.at[replay->next - samples]));
    *progress = (struct pfl_progress){count ? (double)replay->next / (double)count : 1, replay->next == count};
    if (!progress->done || !track->calls.count)
        return NULL;
    return pfl_slices_leave_all(&replay->slices, track->calls.at[track->calls.count - 1].time, true);
}

void pfl_loaded_end(void *cursor)
{
    pfl_slices_free(&((struct replay *)cursor)->slices);
    free(cursor);
}
