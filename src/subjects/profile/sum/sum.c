// Reads a trace's profiles on all threads, adds each to the sum of its kind, and makes a handle with those sums.
#include "subjects/profile/sum/sum.h"

#include "base/archive.h"
#include "engine/adopt.h"
#include "subjects/profile/sum/parts.h"

/** Each keeps a file open. */
enum { MOST_AT_ONCE = 32 };

struct slot {
    struct pfl_part part;
    struct pfl_losses losses;
};

struct summing {
    pfl_trace *trace;
    struct pfl_job job;
    VEC(uint32_t) numbers; /**< Of the sources that are profiles. */
    struct slot *slots;
    unsigned slot_count;
    VEC(struct pfl_source *) sums;
    struct pfl_meter meter;
};

static void empty_slot(struct summing *summing, struct slot *slot)
{
    if (slot->part.opened)
        pfl_source_release(summing->trace, slot->part.opened->source->number);
    pfl_part_clear(&slot->part);
    pfl_losses_free(&slot->losses);
}

static void free_summing(struct summing *summing)
{
    for (unsigned i = 0; summing->slots && i < summing->slot_count; i++) {
        empty_slot(summing, &summing->slots[i]);
        pfl_part_free(&summing->slots[i].part);
    }
    for (size_t i = 0; i < summing->sums.count; i++)
        pfl_sum_destroy(summing->sums.at[i]);
    free(summing->sums.at);
    free(summing->slots);
    free(summing->numbers.at);
}

// A file at fault is left for the report, which names it and goes on.
static pfl_error *read_profile(void *context, size_t index, unsigned slot_number)
{
    struct summing *summing = context;
    struct slot *slot = &summing->slots[slot_number];
    struct pfl_opened *opened;
    pfl_error *error = pfl_source_acquire(summing->trace, &summing->job, summing->numbers.at[index], &opened);
    slot->part.opened = error ? NULL : opened;
    if (!error && opened->reader)
        error = pfl_part_read(&slot->part, &summing->job, &slot->losses);
    if (error && !pfl_error_blames_input(error))
        return error;
    if (error || !opened->reader)
        empty_slot(summing, slot);
    pfl_error_free(error);
    return NULL;
}

static pfl_error *add_profile(void *context, size_t index, unsigned slot_number)
{
    struct summing *summing = context;
    struct slot *slot = &summing->slots[slot_number];
    if (slot->part.opened) {
        size_t kind = 0;
        while (kind < summing->sums.count && !pfl_sum_takes(summing->sums.at[kind], &slot->part))
            kind++;
        if (kind == summing->sums.count) {
            TRY(VEC_PUSH(&summing->sums, NULL));
            TRY(pfl_sum_create(&slot->part, &summing->job, &summing->sums.at[kind]));
        }
        TRY(pfl_sum_add(summing->sums.at[kind], &slot->part, &slot->losses));
    }
    empty_slot(summing, slot);
    return pfl_meter_advance(&summing->meter, 1);
}

// A sum goes by the folder that holds all of its files.
static const char *common_folder(const struct pfl_sum *sum, struct pfl_buffer *out)
{
    const char *first = sum->members.at[0].path;
    size_t size = (size_t)(pfl_base_name(first) - first);
    for (size_t i = 1; i < sum->members.count; i++)
        while (size && (first[size - 1] != '/' || strncmp(first, sum->members.at[i].path, size) != 0))
            size--;
    return size ? pfl_buffer_set(out, "%.*s", (int)(size > 1 ? size - 1 : size), first) : ".";
}

static pfl_error *adopt_sums(struct summing *summing, const bool *left_out, pfl_trace *handle)
{
    SCOPED_BUFFER(folder);
    for (size_t i = 0; i < summing->sums.count; i++) {
        struct pfl_source *source = summing->sums.at[i];
        const struct pfl_sum *sum = source->state;
        if (source->summed < 2)
            continue;
        uint32_t number = 0;
        for (uint32_t before = 0; before < sum->members.at[0].number; before++)
            number += !left_out[before];
        TRY(pfl_sum_finish(source));
        source->input.path = common_folder(sum, &folder);
        TRY(pfl_buffer_check(&folder));
        TRY(pfl_source_adopt(handle, &summing->job, number, &summing->sums.at[i], &pfl_sum_reader));
    }
    return NULL;
}

// Each sum takes the place of its first profile.
static pfl_error *make_handle(struct summing *summing, pfl_trace **out)
{
    SCOPED_FREE bool *left_out = NULL;
    TRY(ALLOCATE(left_out, summing->trace->entries.count));
    bool any = false;
    for (size_t i = 0; i < summing->sums.count; i++) {
        const struct pfl_sum *sum = summing->sums.at[i]->state;
        for (size_t member = 1; member < sum->members.count; member++)
            any = left_out[sum->members.at[member].number] = true;
    }
    if (!any)
        return NULL;
    TRY(pfl_trace_narrow(summing->trace, &(struct pfl_filter_options){0}, left_out, out));
    pfl_error *error = adopt_sums(summing, left_out, *out);
    if (error)
        pfl_trace_release(TAKE(*out));
    return error;
}

pfl_error *pfl_sum_profiles(pfl_trace *trace, const struct pfl_job *job, pfl_trace **out)
{
    SCOPED(free_summing) struct summing summing = {trace, pfl_job_begin_step(&trace->caller, job)};
    for (uint32_t number = 0; number < trace->entries.count; number++)
        if (trace->entries.at[number].reader && trace->entries.at[number].reader->reads_profiles)
            TRY(VEC_PUSH(&summing.numbers, number));
    size_t count = summing.numbers.count;
    if (count < 2)
        return NULL;
    summing.meter = (struct pfl_meter){job, "adding up", trace->entries.at[summing.numbers.at[0]].path, count, 0};
    summing.slot_count = pfl_pool_slots(job->caller->pool, MIN(count, MOST_AT_ONCE));
    TRY(ALLOCATE(summing.slots, summing.slot_count));
    TRY(pfl_pool_run(job->caller->pool,
                     &(struct pfl_pipeline){&summing, count, summing.slot_count, NULL, read_profile, add_profile}));
    return make_handle(&summing, out);
}

size_t pfl_count_files_read(const pfl_trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->entries.count; i++)
        count += trace->entries.at[i].is_sum ? trace->entries.at[i].opened->source->summed : 1;
    return count;
}
