#include "export/newest_jobs.h"

#include "subjects/profile/rank_jobs.h"

struct ranks {
    VEC(struct pfl_rank_origin) origins;
    VEC(uint32_t) sources;
};

static void free_ranks(struct ranks *ranks)
{
    free(ranks->origins.at);
    free(ranks->sources.at);
}

static struct pfl_str input_of(const struct pfl_entry *entry)
{
    return (struct pfl_str){entry->path, entry->input_size};
}

static pfl_error *list_ranks(pfl_trace *trace, const struct pfl_job *job, struct ranks *out)
{
    for (uint32_t number = 0; number < trace->entries.count; number++) {
        const struct pfl_entry *entry = &trace->entries.at[number];
        if (!entry->reader || !entry->reader->is_written_by_ranks || !entry->path[entry->input_size])
            continue;
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(trace, job, number, &opened));
        struct pfl_rank_origin origin = pfl_rank_origin_of(&opened->source->held);
        pfl_source_release(trace, number);
        if (origin.rank < 0)
            continue;
        TRY(VEC_PUSH(&out->origins, origin));
        TRY(VEC_PUSH(&out->sources, number));
    }
    return NULL;
}

// The sources of one input follow each other.
static size_t mark_earlier(const pfl_trace *trace, const struct ranks *ranks, bool *is_earlier)
{
    size_t marked = 0;
    for (size_t first = 0, end; first < ranks->sources.count; first = end) {
        struct pfl_str input = input_of(&trace->entries.at[ranks->sources.at[first]]);
        uint32_t newest = 0;
        for (end = first; end < ranks->sources.count; end++) {
            if (pfl_str_order(input, input_of(&trace->entries.at[ranks->sources.at[end]])) != 0)
                break;
            newest = MAX(newest, ranks->origins.at[end].job);
        }
        for (size_t i = first; i < end; i++) {
            is_earlier[ranks->sources.at[i]] = ranks->origins.at[i].job != newest;
            marked += ranks->origins.at[i].job != newest;
        }
    }
    return marked;
}

static void warn_left_out(const struct pfl_job *job, const char *path, size_t count)
{
    pfl_error *warning = pfl_fail(PFL_PARTIAL, path, "name a job's files to export it",
                                  "is of an earlier MPI job, and is left out (%zu in all)", count);
    pfl_job_warn(job, false, warning);
    pfl_error_free(warning);
}

pfl_error *pfl_keep_newest_jobs(pfl_trace *trace, const struct pfl_job *job, pfl_trace **out)
{
    SCOPED(free_ranks) struct ranks ranks = {0};
    TRY(list_ranks(trace, job, &ranks));
    uint32_t jobs;
    TRY(pfl_number_jobs(ranks.origins.at, ranks.origins.count, &jobs));
    SCOPED_FREE bool *is_earlier = NULL;
    TRY(ALLOCATE(is_earlier, trace->entries.count));
    size_t left_out = mark_earlier(trace, &ranks, is_earlier);
    if (!left_out)
        return NULL;
    size_t first = 0;
    while (!is_earlier[first])
        first++;
    warn_left_out(job, trace->entries.at[first].path, left_out);
    return pfl_trace_narrow(trace, &(struct pfl_filter_options){0}, is_earlier, out);
}
