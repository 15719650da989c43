#include "subjects/mpi/scaling/scaling.h"

#include <math.h>

#include "subjects/profile/parallel_runs.h"
#include "subjects/profile/rank_jobs.h"
#include "table/schemas/mpi_terms.h"

/** Two runs are of one program if either spends this share of its work in functions that the other has too. */
#define LEAST_SHARED 0.5

struct function {
    struct pfl_str name;
    double self, lost;
};

struct scaling {
    struct pfl_parallel_runs runs;
    struct pfl_dict names;
    VEC(double) smallest, current; /**< By name, the time per rank. */
    VEC(struct function) functions;
};

static void free_scaling(struct scaling *scaling)
{
    pfl_parallel_runs_free(&scaling->runs);
    pfl_dict_free(&scaling->names);
    free(scaling->smallest.at);
    free(scaling->current.at);
    free(scaling->functions.at);
}

static bool is_own_work(struct pfl_dict *names, pfl_name name)
{
    const char *text = pfl_dict_cstr(names, name);
    return !pfl_is_mpi_name(text) && strcmp(text, PFL_IDLE) != 0;
}

static pfl_error *share_in_common(struct scaling *scaling, const struct pfl_parallel_run *run,
                                  const struct pfl_parallel_run *other, double *out)
{
    SCOPED_MAP(known);
    pfl_name name;
    for (size_t i = 0; i < other->costs.count; i++) {
        TRY(pfl_intern(&scaling->names, other->costs.at[i].name, &name));
        TRY(pfl_map_put(&known, 0, name, 0));
    }
    double shared = 0, all = 0;
    for (size_t i = 0; i < run->costs.count; i++) {
        TRY(pfl_intern(&scaling->names, run->costs.at[i].name, &name));
        double self = is_own_work(&scaling->names, name) ? run->costs.at[i].self : 0;
        all += self;
        shared += pfl_map_get(&known, 0, name) != PFL_NONE ? self : 0;
    }
    *out = all > 0 ? shared / all : 1;
    return NULL;
}

static pfl_error *check_program(struct scaling *scaling, const struct pfl_parallel_run *run)
{
    const struct pfl_parallel_run *first = scaling->runs.list.at;
    const char *hint = "name only the runs of one program, all measured in the same way";
    if (first->program.size && run->program.size && pfl_str_order(first->program, run->program) != 0)
        return pfl_usage(hint, "%.*s is a run of %.*s, but %.*s of %.*s", STR_ARGS(run->path), STR_ARGS(run->program),
                         STR_ARGS(first->path), STR_ARGS(first->program));
    double ours, theirs;
    TRY(share_in_common(scaling, run, first, &ours));
    TRY(share_in_common(scaling, first, run, &theirs));
    if (MAX(ours, theirs) >= LEAST_SHARED)
        return NULL;
    return pfl_usage(hint, "%.*s and %.*s are runs of different programs: each works mostly in what the other lacks",
                     STR_ARGS(run->path), STR_ARGS(first->path));
}

static int by_size(const struct pfl_parallel_run *a, const struct pfl_parallel_run *b)
{
    return a->threads != b->threads ? ORDER(a->threads, b->threads) : ORDER(a->ranks, b->ranks);
}

static int by_size_and_time(const void *left, const void *right)
{
    const struct pfl_parallel_run *a = left, *b = right;
    return by_size(a, b)              ? by_size(a, b)
           : a->elapsed != b->elapsed ? ORDER(a->elapsed, b->elapsed)
                                      : ORDER(a->source, b->source);
}

static int by_loss(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return a->lost != b->lost ? ORDER(b->lost, a->lost) : pfl_str_order(a->name, b->name);
}

static pfl_error *add_half(struct scaling *scaling, const struct pfl_parallel_run *run)
{
    for (size_t i = 0; i < run->costs.count; i++) {
        pfl_name name;
        TRY(pfl_intern(&scaling->names, run->costs.at[i].name, &name));
        TRY(VEC_EXTEND(&scaling->current, (size_t)name + 1, 0));
        scaling->current.at[name] += run->costs.at[i].self / (double)run->ranks / 2;
    }
    return NULL;
}

/** Perfect scaling multiplies the smallest size's time per rank by `perfect`. */
static pfl_error *list_functions(struct scaling *scaling, struct scaling_row size, double perfect, size_t most_rows,
                                 struct pfl_batch *out)
{
    TRY(VEC_EXTEND(&scaling->current, scaling->smallest.count, 0));
    TRY(VEC_EXTEND(&scaling->smallest, scaling->current.count, 0));
    scaling->functions.count = 0;
    for (pfl_name name = 1; name < scaling->current.count; name++) {
        double self = scaling->current.at[name], before = scaling->smallest.at[name];
        if (self != 0 || before != 0)
            TRY(VEC_PUSH(&scaling->functions,
                         (struct function){pfl_dict_str(&scaling->names, name), self, self - before * perfect}));
    }
    VEC_SORT(&scaling->functions, by_loss);
    for (size_t i = 0; i < scaling->functions.count && (!most_rows || i < most_rows); i++) {
        struct function function = scaling->functions.at[i];
        TRY(scaling_profile_add(out, (struct scaling_profile_row){function.name, size.ranks, size.threads,
                                                                  llround(function.self), llround(function.lost)}));
    }
    return NULL;
}

// The functions are those of the middle run, or of the two in the middle, so their losses add up to the whole's.
static pfl_error *list_size(struct scaling *scaling, const struct pfl_parallel_run *runs, size_t count, bool weak,
                            size_t most_rows, struct pfl_table_set *out)
{
    const struct pfl_parallel_run *lower = &runs[(count - 1) / 2], *upper = &runs[count / 2];
    struct scaling_row row = {runs->ranks,
                              runs->threads,
                              (int64_t)count,
                              lower->elapsed + (upper->elapsed - lower->elapsed) / 2,
                              .least = runs->elapsed,
                              .most = runs[count - 1].elapsed};
    scaling->current.count = 0;
    TRY(add_half(scaling, lower));
    TRY(add_half(scaling, upper));
    bool is_first = !out->of[TABLE_scaling]->rows;
    for (size_t i = 0; is_first && i < scaling->current.count; i++)
        TRY(VEC_PUSH(&scaling->smallest, scaling->current.at[i]));
    struct scaling_row first = is_first ? row : scaling_get(out->of[TABLE_scaling], 0);
    double growth = (double)row.threads / (double)first.threads, work = weak ? growth : 1;
    row.speedup = (double)first.elapsed / (double)row.elapsed * work;
    row.efficiency = row.speedup / growth;
    TRY(scaling_add(out->of[TABLE_scaling], row));
    return list_functions(scaling, row, work * (double)first.ranks / (double)row.ranks, most_rows,
                          out->of[TABLE_scaling_profile]);
}

pfl_error *pfl_list_scaling(const struct pfl_answers *answers, const struct pfl_job *job, bool weak, size_t most_rows,
                            struct pfl_table_set *out)
{
    SCOPED(free_scaling) struct scaling scaling = {0};
    pfl_dict_init(&scaling.names);
    SCOPED_FREE uint32_t *jobs = NULL;
    TRY(pfl_find_whole_jobs(answers->sources, answers->count, job, &jobs));
    TRY(pfl_gather_parallel_runs(answers, jobs, &scaling.runs));
    struct pfl_parallel_run *runs = scaling.runs.list.at;
    size_t count = scaling.runs.list.count;
    if (scaling.runs.timeless.at || !count)
        return pfl_usage("scale takes traces, Cube profiles and sampled recordings",
                         "%.*s does not tell how long its run took",
                         STR_ARGS(scaling.runs.timeless.at ? scaling.runs.timeless : pfl_cstr("the input")));
    for (size_t i = 1; i < count; i++)
        TRY(check_program(&scaling, &runs[i]));
    VEC_SORT(&scaling.runs.list, by_size_and_time);
    if (by_size(runs, &runs[count - 1]) == 0) {
        SCOPED_BUFFER(size);
        pfl_put_run_size(&size, runs->ranks, runs->threads);
        return pfl_usage("add a run of another size; `perfloom compare` is for runs of one size",
                         "scale needs two sizes or more, but every run has %s", pfl_buffer_cstr(&size));
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_size(&runs[first], &runs[end]) == 0)
            end++;
        TRY(list_size(&scaling, &runs[first], end - first, weak, most_rows, out));
    }
    return NULL;
}
