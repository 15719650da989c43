#include "subjects/mpi/threads.h"

#include <inttypes.h>

static bool communicates(const struct pfl_operations *operations, uint32_t track)
{
    return operations->calls.of[track].count || operations->transfers[track].count;
}

static bool is_better_main(const struct pfl_operations *operations, uint32_t a, uint32_t b)
{
    if (communicates(operations, a) != communicates(operations, b))
        return communicates(operations, a);
    return pfl_period_length(operations->lifetimes[a]) > pfl_period_length(operations->lifetimes[b]);
}

// A process that neither is a rank nor communicates, such as a sensor's, has no thread.
pfl_error *pfl_find_threads(const struct pfl_operations *operations, struct pfl_threads *out)
{
    *out =
        (struct pfl_threads){.track_count = operations->track_count, .several_in_a_process = operations->has_threads};
    TRY(ALLOCATE(out->tracks, out->track_count));
    for (uint32_t track = 0; track < out->track_count; track++) {
        struct pfl_track_role *first = &out->tracks[operations->processes[track]];
        if (track == operations->processes[track] || is_better_main(operations, track, first->main))
            first->main = track;
    }
    for (uint32_t track = 0; track < out->track_count; track++) {
        struct pfl_track_role *role = &out->tracks[track];
        role->process = operations->processes[track];
        role->main = out->tracks[role->process].main;
        role->recorded = operations->lifetimes[track];
        role->lifetime = (struct pfl_period){pfl_corrected(&operations->clocks, track, role->recorded.from),
                                             pfl_corrected(&operations->clocks, track, role->recorded.to)};
        bool is_rank = role->main == track && pfl_rank_of(operations->study, track) != PFL_NULL_I64;
        role->is_thread = role->lifetime.from <= role->lifetime.to && (is_rank || communicates(operations, track));
        out->thread_count += role->is_thread;
    }
    return NULL;
}

void pfl_put_rank(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_threads *threads,
                  uint32_t track)
{
    if (threads->tracks[track].main == track && pfl_rank_of(study, track) != PFL_NULL_I64)
        pfl_putf(out, "rank %" PRId64, pfl_rank_of(study, track));
    else
        pfl_put_track(out, study->source, track);
}

pfl_error *pfl_name_rank(const struct pfl_study *study, const struct pfl_threads *threads, uint32_t track,
                         bool as_thread, struct pfl_str *out)
{
    SCOPED_BUFFER(text);
    if (as_thread)
        pfl_put_track(&text, study->source, track);
    else
        pfl_put_rank(&text, study, threads, track);
    TRY(pfl_buffer_check(&text));
    pfl_name name;
    TRY(pfl_intern(&study->source->names, pfl_buffer_str(&text), &name));
    *out = pfl_dict_str(&study->source->names, name);
    return NULL;
}
