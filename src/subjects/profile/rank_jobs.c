#include "subjects/profile/rank_jobs.h"

#include "base/map.h"

struct job {
    uint32_t found; /**< Its place among the jobs before they are sorted. */
    int64_t start;
    int64_t ranks, size; /**< How many it has, and how many it had at least. */
    bool is_remnant;
};

typedef VEC(struct job) job_list;

static int64_t noted_number(const struct pfl_batch *metadata, const char *key, int64_t otherwise)
{
    for (size_t i = 0; i < metadata->rows; i++) {
        struct metadata_row row = metadata_get(metadata, i);
        if (!pfl_str_is(row.key, key))
            continue;
        char digits[24] = {0};
        memcpy(digits, row.value.at, MIN(row.value.size, sizeof digits - 1));
        return strtoll(digits, NULL, 10);
    }
    return otherwise;
}

struct pfl_rank_origin pfl_rank_origin_of(const struct pfl_table_set *tables)
{
    const struct pfl_batch *metadata = tables->of[TABLE_metadata];
    return (struct pfl_rank_origin){noted_number(metadata, "mpi_rank", -1), noted_number(metadata, "mpi_size", 0),
                                    noted_number(metadata, "mpi_job", 0), noted_number(metadata, "start_unix_ns", 0),
                                    noted_number(metadata, "end_unix_ns", INT64_MAX)};
}

static int by_launch(const struct pfl_rank_origin *a, const struct pfl_rank_origin *b)
{
    return a->launch != b->launch ? ORDER(a->launch, b->launch) : ORDER(a->size, b->size);
}

static int by_source(const void *left, const void *right)
{
    return ORDER(*(struct pfl_rank_origin *const *)left, *(struct pfl_rank_origin *const *)right);
}

static int by_launch_and_start(const void *left, const void *right)
{
    const struct pfl_rank_origin *a = *(struct pfl_rank_origin *const *)left,
                                 *b = *(struct pfl_rank_origin *const *)right;
    return by_launch(a, b) ? by_launch(a, b) : a->start != b->start ? ORDER(a->start, b->start) : ORDER(a, b);
}

// How many ranks at the front were launched together. Without the launcher's word, those are the ones that overlap in
// time, as the ranks of a job do once they have met in MPI_Init.
static size_t count_launched_together(struct pfl_rank_origin *const *sorted, size_t count)
{
    const struct pfl_rank_origin *first = sorted[0];
    size_t taken = 1;
    for (int64_t end = first->end; taken < count && by_launch(first, sorted[taken]) == 0; taken++) {
        if (!first->launch && (first->start ? sorted[taken]->start > end : sorted[taken]->start != 0))
            break;
        end = MAX(end, sorted[taken]->end);
    }
    return taken;
}

// A rank that comes again is of the next job.
static pfl_error *deal_out(struct pfl_rank_origin *const *together, size_t count, job_list *jobs)
{
    SCOPED_MAP(turns);
    uint32_t first = (uint32_t)jobs->count;
    for (size_t i = 0; i < count; i++) {
        struct pfl_rank_origin *rank = together[i];
        uint32_t turn = pfl_map_get(&turns, 0, (uint64_t)rank->rank) + 1; // PFL_NONE wraps to 0.
        TRY(pfl_map_put(&turns, 0, (uint64_t)rank->rank, turn));
        rank->job = first + turn;
        if (rank->job == jobs->count)
            TRY(VEC_PUSH(jobs, (struct job){.found = rank->job, .start = rank->start}));
        struct job *job = &jobs->at[rank->job];
        job->ranks++;
        job->size = MAX(job->size, MAX(rank->size, MIN(rank->rank, INT64_MAX - 1) + 1));
    }
    return NULL;
}

// Users may record only some ranks of each job. Then no job has a rank that another one lacks.
static pfl_error *find_remnants(const struct pfl_rank_origin *ranks, size_t count, job_list *jobs)
{
    SCOPED_MAP(seen);
    SCOPED_VEC VEC(int64_t) distinct = {0};
    for (size_t i = 0; i < count; i++) {
        if (pfl_map_get(&seen, 0, (uint64_t)ranks[i].rank) == PFL_NONE)
            TRY(VEC_PUSH(&distinct, ranks[i].rank));
        TRY(pfl_map_put(&seen, 0, (uint64_t)ranks[i].rank, 0));
    }
    for (size_t i = 0; i < jobs->count; i++) {
        struct job *job = &jobs->at[i];
        int64_t expected = 0;
        for (size_t j = 0; job->ranks < job->size && j < distinct.count; j++)
            expected += distinct.at[j] < job->size;
        job->is_remnant = job->ranks < expected;
    }
    return NULL;
}

static int by_age(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->found, b->found);
}

pfl_error *pfl_number_jobs(struct pfl_rank_origin *ranks, size_t count, uint32_t *job_count)
{
    SCOPED_VEC VEC(struct pfl_rank_origin *) sorted = {0};
    SCOPED_VEC job_list jobs = {0};
    for (size_t i = 0; i < count; i++)
        TRY(VEC_PUSH(&sorted, &ranks[i]));
    pfl_sort(sorted.at, count, sizeof(struct pfl_rank_origin *), by_launch_and_start);
    for (size_t first = 0, together; first < count; first += together) {
        together = count_launched_together(sorted.at + first, count - first);
        if (!sorted.at[first]->launch) // Of jobs that ran side by side, only the files' names tell which is which.
            pfl_sort(sorted.at + first, together, sizeof(struct pfl_rank_origin *), by_source);
        TRY(deal_out(sorted.at + first, together, &jobs));
    }
    TRY(find_remnants(ranks, count, &jobs));
    VEC_SORT(&jobs, by_age);
    SCOPED_FREE uint32_t *numbers = NULL;
    TRY(ALLOCATE(numbers, jobs.count + 1));
    for (uint32_t i = 0; i < jobs.count; i++)
        numbers[jobs.at[i].found] = i;
    for (size_t i = 0; jobs.count && i < count; i++) {
        ranks[i].job = numbers[ranks[i].job];
        ranks[i].is_remnant = jobs.at[ranks[i].job].is_remnant;
    }
    *job_count = (uint32_t)jobs.count;
    return NULL;
}

static pfl_error *warn_of_remnant(const struct pfl_table_set *source, const struct pfl_job *work)
{
    SCOPED_BUFFER(path);
    pfl_put_str(&path, sources_get(source->of[TABLE_sources], 0).path);
    TRY(pfl_buffer_check(&path));
    pfl_error *warning = pfl_fail(PFL_PARTIAL, pfl_buffer_cstr(&path), "record each run into a folder of its own",
                                  "its job is not compared, since some of that job's ranks are missing");
    pfl_job_warn(work, false, warning);
    pfl_error_free(warning);
    return NULL;
}

pfl_error *pfl_find_whole_jobs(const struct pfl_table_set *sources, size_t count, const struct pfl_job *work,
                               uint32_t **out)
{
    SCOPED_VEC VEC(struct pfl_rank_origin) ranks = {0};
    SCOPED_VEC VEC(size_t) places = {0};
    TRY(ALLOCATE(*out, count + 1));
    for (size_t i = 0; i < count; i++) {
        struct pfl_rank_origin origin = pfl_rank_origin_of(&sources[i]);
        (*out)[i] = PFL_NOT_A_RANK;
        if (origin.rank < 0)
            continue;
        TRY(VEC_PUSH(&ranks, origin));
        TRY(VEC_PUSH(&places, i));
    }
    uint32_t job_count;
    TRY(pfl_number_jobs(ranks.at, ranks.count, &job_count));
    SCOPED_MAP(warned);
    for (size_t i = 0; i < places.count; i++) {
        struct pfl_rank_origin rank = ranks.at[i];
        (*out)[places.at[i]] = rank.is_remnant ? PFL_REMNANT : rank.job;
        if (!rank.is_remnant || pfl_map_get(&warned, 0, rank.job) != PFL_NONE)
            continue;
        TRY(pfl_map_put(&warned, 0, rank.job, 0));
        TRY(warn_of_remnant(&sources[places.at[i]], work));
    }
    return NULL;
}
