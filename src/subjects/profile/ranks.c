// Combines the recordings of an MPI job, one for each process, and says how evenly the ranks work. Of
// several jobs, it takes the newest.
#include <inttypes.h>

#include "base/number.h"
#include "subjects/profile/mpi_calls.h"
#include "subjects/profile/rank_jobs.h"
#include "subjects/profile/tables.h"

struct function_share {
    pfl_name name, module;
    int64_t self, total;
    int64_t busy; /**< The part of `self` that is not under an MPI call. */
};

struct pfl_rank_costs {
    struct rank_totals_row row;
    VEC(struct function_share) functions;
};

struct combined_function {
    struct function_share sum;
    int64_t least, most, most_rank, ranks;
    int64_t busy_on_busiest;
    size_t busiest; /**< The value of `changes_of_busiest` for which that holds. */
};

struct shared_finding {
    pfl_name rule, subject, message;
    bool warning;
    int64_t first_rank, ranks;
};

/** Its functions and findings are those up to these counts that follow the previous rank's. */
struct kept_rank {
    pfl_name path;
    size_t functions_end, findings_end;
};

/** Which job a rank is of shows only when all are known, so each is kept until then. */
struct all_ranks {
    struct pfl_dict names;
    struct pfl_questions questions;
    struct pfl_batch totals;
    bool has_some_stacks; /**< Only those that a filter keeps, which do not tell how busy a rank is. */
    VEC(struct kept_rank) kept;
    VEC(struct pfl_rank_origin) origins;
    VEC(struct function_share) functions;
    VEC(struct shared_finding) findings;
};

struct job {
    struct pfl_dict *names;
    struct pfl_batch ranks;
    int64_t size;  /**< How many ranks were launched; 0 if unknown. */
    bool is_mixed; /**< The ranks have different events. */
    size_t busiest, changes_of_busiest;
    struct pfl_map function_index, finding_index;
    VEC(struct combined_function) functions;
    VEC(struct shared_finding) findings;
};

pfl_error *pfl_keep_rank_costs(const struct pfl_metric_costs *metric, struct pfl_rank_costs **out)
{
    const struct pfl_source *source = metric->costs->study->source;
    const struct pfl_functions *functions = &metric->costs->functions;
    TRY(ALLOCATE(*out, 1));
    struct pfl_rank_costs *rank = *out;
    rank->row = (struct rank_totals_row){metric->name,
                                         metric->unit,
                                         tracks_get(source->held.of[TABLE_tracks], 0).rank,
                                         pfl_source_noted(source, "host"),
                                         metric->whole.count,
                                         metric->whole.weight,
                                         .whole = metric->unfiltered.weight};
    SCOPED_FREE struct pfl_function_cost *by_call = NULL;
    TRY(pfl_weigh_mpi_calls(metric, &by_call));
    const struct pfl_function_cost *costs = by_call ? by_call : metric->functions;
    for (size_t i = 0; i < functions->list.count; i++)
        TRY(VEC_PUSH(&rank->functions, (struct function_share){functions->list.at[i].name, functions->list.at[i].module,
                                                               costs[i].self.weight, costs[i].total.weight}));
    const struct pfl_tree *tree = metric->tree;
    for (uint32_t place = 1; place < tree->count;) {
        struct pfl_function function = functions->list.at[tree->labels[place]];
        bool in_mpi = pfl_is_mpi_function(pfl_dict_str(&source->names, function.name),
                                          pfl_dict_str(&source->names, function.module));
        int64_t busy = in_mpi ? 0 : pfl_tree_self(tree, place).weight;
        rank->functions.at[tree->labels[place]].busy += busy;
        rank->row.busy += busy;
        place = in_mpi ? tree->ends[place] : place + 1;
    }
    return NULL;
}

void pfl_rank_costs_destroy(struct pfl_rank_costs *rank)
{
    if (rank)
        free(rank->functions.at);
    free(rank);
}

static pfl_error *combine_function(struct job *job, struct function_share share, int64_t rank)
{
    size_t index = MIN(pfl_map_get(&job->function_index, share.module, share.name), job->functions.count);
    if (index == job->functions.count) {
        TRY(pfl_map_put(&job->function_index, share.module, share.name, index));
        TRY(VEC_PUSH(&job->functions, (struct combined_function){{share.name, share.module}, INT64_MAX, -1}));
    }
    struct combined_function *function = &job->functions.at[index];
    function->sum.self += share.self;
    function->sum.total += share.total;
    function->sum.busy += share.busy;
    function->least = MIN(function->least, share.self);
    function->most_rank = share.self > function->most ? rank : function->most_rank;
    function->most = MAX(function->most, share.self);
    function->ranks++;
    if (job->busiest == job->ranks.rows - 1) {
        function->busy_on_busiest = share.busy;
        function->busiest = job->changes_of_busiest;
    }
    return NULL;
}

// Ranks run the same program, so they mostly have the same findings.
static pfl_error *combine_finding(struct job *job, struct shared_finding finding)
{
    size_t index = MIN(pfl_map_get(&job->finding_index, finding.rule, finding.subject), job->findings.count);
    if (index == job->findings.count) {
        TRY(pfl_map_put(&job->finding_index, finding.rule, finding.subject, index));
        TRY(VEC_PUSH(&job->findings, finding));
    }
    job->findings.at[index].ranks++;
    return NULL;
}

static pfl_error *keep_function(struct all_ranks *all, const struct pfl_dict *names, struct function_share share)
{
    TRY(pfl_intern(&all->names, pfl_dict_str(names, share.name), &share.name));
    TRY(pfl_intern(&all->names, pfl_dict_str(names, share.module), &share.module));
    return VEC_PUSH(&all->functions, share);
}

static pfl_error *keep_finding(struct all_ranks *all, struct findings_row row, int64_t rank)
{
    struct shared_finding finding = {.warning = pfl_str_is(row.severity, "warning"), .first_rank = rank};
    TRY(pfl_intern(&all->names, row.rule, &finding.rule));
    TRY(pfl_intern(&all->names, row.subject, &finding.subject));
    TRY(pfl_intern(&all->names, row.message, &finding.message));
    return VEC_PUSH(&all->findings, finding);
}

pfl_error *pfl_combine_rank(void **combined, void *state)
{
    const struct pfl_costs *costs = state;
    const struct pfl_rank_costs *rank = costs->rank;
    const struct pfl_source *source = costs->study->source;
    struct all_ranks *all = *combined;
    if (!rank)
        return NULL;
    if (!all) {
        TRY(ALLOCATE(all, 1));
        *combined = all;
        pfl_dict_init(&all->names);
        all->questions = *costs->study->questions;
        all->has_some_stacks = costs->study->filter->names != NULL;
        all->totals = pfl_batch_of(TABLE_rank_totals, PFL_NONE, NULL);
    }
    TRY(rank_totals_add(&all->totals, rank->row));
    TRY(VEC_PUSH(&all->origins, pfl_rank_origin_of(&source->held)));
    for (size_t i = PFL_UNKNOWN_FUNCTION; i < rank->functions.count; i++)
        if (rank->functions.at[i].total)
            TRY(keep_function(all, &source->names, rank->functions.at[i]));
    const struct pfl_batch *findings = costs->study->out->of[TABLE_findings];
    for (size_t i = 0; all->questions.for_page && i < findings->rows; i++)
        TRY(keep_finding(all, findings_get(findings, i), rank->row.rank));
    struct kept_rank kept = {0, all->functions.count, all->findings.count};
    TRY(pfl_intern(&all->names, pfl_cstr(source->input.path), &kept.path));
    return VEC_PUSH(&all->kept, kept);
}

static pfl_error *join_rank(struct job *job, const struct all_ranks *all, size_t index)
{
    struct rank_totals_row row = rank_totals_get(&all->totals, index);
    TRY(rank_totals_add(&job->ranks, row));
    job->size = all->origins.at[index].size;
    job->is_mixed |= pfl_str_order(rank_totals_get(&job->ranks, 0).metric, row.metric) != 0;
    if (row.busy > rank_totals_get(&job->ranks, job->busiest).busy) {
        job->busiest = job->ranks.rows - 1;
        job->changes_of_busiest++;
    }
    struct kept_rank previous = index ? all->kept.at[index - 1] : (struct kept_rank){0}, kept = all->kept.at[index];
    for (size_t i = previous.functions_end; i < kept.functions_end; i++)
        TRY(combine_function(job, all->functions.at[i], row.rank));
    for (size_t i = previous.findings_end; i < kept.findings_end; i++)
        TRY(combine_finding(job, all->findings.at[i]));
    return NULL;
}

static void free_job(struct job *job)
{
    pfl_batch_free(&job->ranks);
    pfl_map_free(&job->function_index);
    pfl_map_free(&job->finding_index);
    free(job->functions.at);
    free(job->findings.at);
}

static int by_self(const void *left, const void *right, void *names)
{
    const struct function_share *a = left, *b = right;
    int order = a->self != b->self ? ORDER(b->self, a->self) : ORDER(b->total, a->total);
    order = order ? order : pfl_str_order(pfl_dict_str(names, a->name), pfl_dict_str(names, b->name));
    return order ? order : pfl_str_order(pfl_dict_str(names, a->module), pfl_dict_str(names, b->module));
}

static int by_busy_time(const void *left, const void *right, void *ranks)
{
    struct rank_totals_row a = rank_totals_get(ranks, *(const size_t *)left),
                           b = rank_totals_get(ranks, *(const size_t *)right);
    return a.busy != b.busy ? ORDER(b.busy, a.busy) : ORDER(a.rank, b.rank);
}

static pfl_error *examine_balance(const struct job *job, struct pfl_findings *findings, struct pfl_buffer *subject)
{
    struct rank_totals_row busiest = rank_totals_get(&job->ranks, job->busiest);
    int64_t count = (int64_t)MAX(job->ranks.rows, 1), sum = 0, most_excess = 0;
    for (size_t i = 0; i < job->ranks.rows; i++)
        sum += rank_totals_get(&job->ranks, i).busy;
    double share = pfl_share(busiest.busy - sum / count, busiest.busy);
    if (share < PFL_WORTH_A_WARNING || share < 2 / sqrt((double)busiest.count)) // The latter is the samples' own noise.
        return NULL;
    pfl_name cause = 0;
    for (const struct combined_function *function = job->functions.at;
         function < job->functions.at + job->functions.count; function++) {
        int64_t excess =
            (function->busiest == job->changes_of_busiest ? function->busy_on_busiest : 0) - function->sum.busy / count;
        cause = excess > most_excess ? function->sum.name : cause;
        most_excess = MAX(most_excess, excess);
    }
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "Rank %" PRId64 " works for %s, and the average rank for %s; the largest excess is in %s. "
             "Spreading the work evenly would save %s of it.",
             busiest.rank, pfl_human_amount(busiest.busy, busiest.unit).text,
             pfl_human_amount(sum / count, busiest.unit).text, pfl_dict_cstr(job->names, cause),
             pfl_human_percent(busiest.busy - sum / count, busiest.busy).text);
    pfl_buffer_set(subject, "rank %" PRId64, busiest.rank);
    return pfl_findings_add(
        findings, (struct pfl_finding){pfl_cstr("rank_imbalance"), pfl_buffer_str(subject), NULL, true, share},
        &message);
}

// Says which recordings are not part of the page, and which ranks it lacks.
static pfl_error *examine_members(const struct job *job, const struct all_ranks *all, uint32_t jobs,
                                  struct pfl_findings *findings)
{
    SCOPED_BUFFER(message);
    if (jobs > 1) {
        size_t other = 0;
        while (all->origins.at[other].job == jobs - 1)
            other++;
        int64_t left_out = (int64_t)(all->kept.count - job->ranks.rows);
        pfl_putf(&message,
                 "This is the newest of %" PRIu32 " jobs. It leaves out %s recording%s of earlier ranks%s%s. "
                 "Name a job's files for its own report.",
                 jobs, pfl_human_count(left_out).text, pfl_plural(left_out), left_out > 1 ? ", such as " : ", ",
                 pfl_dict_cstr(job->names, all->kept.at[other].path));
        TRY(pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("several_jobs"), {0}, NULL, true, INFINITY},
                             &message));
    }
    if ((int64_t)job->ranks.rows >= job->size)
        return NULL;
    pfl_putf(&message, "The figures are of only %s of the job's %s ranks; there are no samples of the others.",
             pfl_human_count((int64_t)job->ranks.rows).text, pfl_human_count(job->size).text);
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("missing_ranks"), {0}, NULL, true, INFINITY},
                            &message);
}

static pfl_error *list_findings(const struct job *job, const struct all_ranks *all, uint32_t jobs,
                                struct pfl_table_set *out)
{
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    SCOPED_BUFFER(subject);
    SCOPED_BUFFER(message);
    TRY(examine_members(job, all, jobs, &findings));
    if (!all->has_some_stacks)
        TRY(examine_balance(job, &findings, &subject));
    for (size_t i = 0; i < job->findings.count; i++) {
        const struct shared_finding *shared = &job->findings.at[i];
        pfl_putf(&message, "Rank %" PRId64, shared->first_rank);
        if (shared->ranks > 1)
            pfl_putf(&message, ", like %s more", pfl_human_count(shared->ranks - 1).text);
        pfl_putf(&message, ": %s", pfl_dict_cstr(job->names, shared->message));
        TRY(pfl_findings_add(&findings,
                             (struct pfl_finding){pfl_dict_str(job->names, shared->rule),
                                                  pfl_dict_str(job->names, shared->subject), NULL, shared->warning},
                             &message));
    }
    return pfl_findings_list(&findings, out);
}

static pfl_error *list_costs(struct job *job, size_t most, struct pfl_table_set *out)
{
    SCOPED_FREE size_t *order = NULL;
    TRY(ALLOCATE(order, job->ranks.rows));
    for (size_t i = 0; i < job->ranks.rows; i++)
        order[i] = i;
    qsort_r(order, job->ranks.rows, sizeof *order, by_busy_time, &job->ranks);
    for (size_t i = 0; i < job->ranks.rows; i++)
        TRY(pfl_batch_copy_row(out->of[TABLE_rank_totals], &job->ranks, order[i]));
    if (job->functions.count)
        qsort_r(job->functions.at, job->functions.count, sizeof *job->functions.at, by_self, job->names);
    struct rank_totals_row first = rank_totals_get(&job->ranks, 0);
    for (size_t i = 0; i < MIN(job->functions.count, most); i++) {
        const struct combined_function *function = &job->functions.at[i];
        TRY(rank_profile_add(out->of[TABLE_rank_profile],
                             (struct rank_profile_row){
                                 first.metric, first.unit, pfl_dict_str(job->names, function->sum.name),
                                 pfl_dict_str(job->names, function->sum.module), function->sum.self,
                                 function->sum.total, function->ranks < (int64_t)job->ranks.rows ? 0 : function->least,
                                 function->most, function->most_rank}));
    }
    return NULL;
}

pfl_error *pfl_conclude_ranks(void *combined, struct pfl_table_set *out)
{
    struct all_ranks *all = combined;
    uint32_t jobs;
    TRY(pfl_number_jobs(all->origins.at, all->origins.count, &jobs));
    SCOPED(free_job) struct job job = {&all->names, pfl_batch_of(TABLE_rank_totals, PFL_NONE, NULL)};
    for (size_t i = 0; i < all->kept.count; i++)
        if (all->origins.at[i].job == jobs - 1)
            TRY(join_rank(&job, all, i));
    if (job.is_mixed || job.ranks.rows < 2)
        return NULL;
    TRY(list_costs(&job, all->questions.most_rows ? all->questions.most_rows : SIZE_MAX, out));
    return list_findings(&job, all, jobs, out);
}

void pfl_destroy_ranks(void *combined)
{
    struct all_ranks *all = combined;
    pfl_dict_free(&all->names);
    pfl_batch_free(&all->totals);
    free(all->kept.at);
    free(all->origins.at);
    free(all->functions.at);
    free(all->findings.at);
    free(all);
}
