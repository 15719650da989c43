// Combines the recordings of an MPI job, one for each process, and says how evenly the ranks work.
#include <inttypes.h>
#include <strings.h>

#include "analysis/costs.h"
#include "base/number.h"

struct function_share {
    pfl_name name, module;
    int64_t self, total;
    int64_t busy; /**< The part of `self` that is not under an MPI call. */
};

struct pfl_rank_costs {
    struct rank_totals_row row;
    VEC(struct function_share) functions;
};

struct pooled_function {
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

struct job {
    struct pfl_dict names;
    struct pfl_questions questions;
    struct pfl_batch ranks;
    bool is_mixed; /**< A rank comes twice, or with another event, so these are several jobs. */
    size_t busiest, changes_of_busiest;
    struct pfl_map seen_ranks, function_index, finding_index;
    VEC(struct pooled_function) functions;
    VEC(struct shared_finding) findings;
};

static bool is_mpi(const struct pfl_dict *names, const struct pfl_function *function)
{
    const char *name = pfl_dict_cstr(names, function->name);
    struct pfl_str module = pfl_dict_str(names, function->module);
    return strncmp(name, "MPI_", 4) == 0 || strncasecmp(name, "PMPI_", 5) == 0 || pfl_str_starts(module, "libmpi") ||
           pfl_str_starts(module, "libopen-pal");
}

pfl_error *pfl_keep_rank_costs(const struct pfl_metric_costs *metric, struct pfl_rank_costs **out)
{
    const struct pfl_source *source = metric->costs->study->source;
    const struct pfl_functions *functions = &metric->costs->functions;
    TRY(ALLOCATE(*out, 1));
    struct pfl_rank_costs *rank = *out;
    rank->row = (struct rank_totals_row){metric->name,
                                         metric->unit,
                                         tracks_get(&source->held.of[TABLE_tracks], 0).rank,
                                         pfl_source_noted(source, "host"),
                                         metric->whole.count,
                                         metric->whole.weight};
    for (size_t i = 0; i < functions->list.count; i++)
        TRY(VEC_PUSH(&rank->functions,
                     (struct function_share){functions->list.at[i].name, functions->list.at[i].module,
                                             metric->functions[i].self.weight, metric->functions[i].total.weight}));
    const struct pfl_tree *tree = metric->tree;
    for (uint32_t place = 1; place < tree->count;) {
        bool in_mpi = is_mpi(&source->names, &functions->list.at[tree->labels[place]]);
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

static pfl_error *pool_function(struct job *job, const struct pfl_dict *names, struct function_share share,
                                int64_t rank)
{
    TRY(pfl_intern(&job->names, pfl_dict_str(names, share.name), &share.name));
    TRY(pfl_intern(&job->names, pfl_dict_str(names, share.module), &share.module));
    size_t index = MIN(pfl_map_get(&job->function_index, share.module, share.name), job->functions.count);
    if (index == job->functions.count) {
        TRY(pfl_map_put(&job->function_index, share.module, share.name, index));
        TRY(VEC_PUSH(&job->functions, (struct pooled_function){{share.name, share.module}, INT64_MAX, -1}));
    }
    struct pooled_function *function = &job->functions.at[index];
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
static pfl_error *pool_finding(struct job *job, struct findings_row row, int64_t rank)
{
    struct shared_finding finding = {.warning = pfl_str_is(row.severity, "warning"), .first_rank = rank};
    TRY(pfl_intern(&job->names, row.rule, &finding.rule));
    TRY(pfl_intern(&job->names, row.subject, &finding.subject));
    size_t index = MIN(pfl_map_get(&job->finding_index, finding.rule, finding.subject), job->findings.count);
    if (index == job->findings.count) {
        TRY(pfl_intern(&job->names, row.message, &finding.message));
        TRY(pfl_map_put(&job->finding_index, finding.rule, finding.subject, index));
        TRY(VEC_PUSH(&job->findings, finding));
    }
    job->findings.at[index].ranks++;
    return NULL;
}

pfl_error *pfl_pool_rank(void **pooled, void *state)
{
    const struct pfl_costs *costs = state;
    const struct pfl_rank_costs *rank = costs->rank;
    struct job *job = *pooled;
    if (!rank)
        return NULL;
    if (!job) {
        TRY(ALLOCATE(job, 1));
        *pooled = job;
        pfl_dict_init(&job->names);
        job->questions = *costs->study->questions;
        job->ranks = pfl_batch_of(TABLE_rank_totals, PFL_NONE, NULL);
    }
    TRY(rank_totals_add(&job->ranks, rank->row));
    job->is_mixed |= pfl_map_get(&job->seen_ranks, 0, (uint64_t)rank->row.rank) != PFL_NONE ||
                     pfl_str_order(rank_totals_get(&job->ranks, 0).metric, rank->row.metric) != 0;
    TRY(pfl_map_put(&job->seen_ranks, 0, (uint64_t)rank->row.rank, 0));
    if (rank->row.busy > rank_totals_get(&job->ranks, job->busiest).busy) {
        job->busiest = job->ranks.rows - 1;
        job->changes_of_busiest++;
    }
    for (size_t i = PFL_UNKNOWN_FUNCTION; i < rank->functions.count; i++)
        if (rank->functions.at[i].total)
            TRY(pool_function(job, &costs->study->source->names, rank->functions.at[i], rank->row.rank));
    const struct pfl_batch *findings = &costs->study->out->of[TABLE_findings];
    for (size_t i = 0; job->questions.for_page && i < findings->rows; i++)
        TRY(pool_finding(job, findings_get(findings, i), rank->row.rank));
    return NULL;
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
    for (const struct pooled_function *function = job->functions.at;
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
             pfl_human_amount(sum / count, busiest.unit).text, pfl_dict_cstr(&job->names, cause),
             pfl_human_percent(busiest.busy - sum / count, busiest.busy).text);
    pfl_buffer_set(subject, "rank %" PRId64, busiest.rank);
    return pfl_findings_add(
        findings, (struct pfl_finding){pfl_cstr("rank_imbalance"), pfl_buffer_str(subject), NULL, true, share},
        &message);
}

static pfl_error *list_findings(const struct job *job, struct pfl_table_set *out)
{
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    SCOPED_BUFFER(subject);
    SCOPED_BUFFER(message);
    TRY(examine_balance(job, &findings, &subject));
    for (size_t i = 0; i < job->findings.count; i++) {
        const struct shared_finding *shared = &job->findings.at[i];
        pfl_putf(&message, "Rank %" PRId64, shared->first_rank);
        if (shared->ranks > 1)
            pfl_putf(&message, ", like %s more", pfl_human_count(shared->ranks - 1).text);
        pfl_putf(&message, ": %s", pfl_dict_cstr(&job->names, shared->message));
        TRY(pfl_findings_add(&findings,
                             (struct pfl_finding){pfl_dict_str(&job->names, shared->rule),
                                                  pfl_dict_str(&job->names, shared->subject), NULL, shared->warning},
                             &message));
    }
    return pfl_findings_list(&findings, out);
}

pfl_error *pfl_conclude_ranks(void *pooled, struct pfl_table_set *out)
{
    struct job *job = pooled;
    if (job->is_mixed || job->ranks.rows < 2)
        return NULL;
    SCOPED_FREE size_t *order = NULL;
    TRY(ALLOCATE(order, job->ranks.rows));
    for (size_t i = 0; i < job->ranks.rows; i++)
        order[i] = i;
    qsort_r(order, job->ranks.rows, sizeof *order, by_busy_time, &job->ranks);
    for (size_t i = 0; i < job->ranks.rows; i++)
        TRY(pfl_batch_copy_row(&out->of[TABLE_rank_totals], &job->ranks, order[i]));
    if (job->functions.count)
        qsort_r(job->functions.at, job->functions.count, sizeof *job->functions.at, by_self, &job->names);
    size_t most = job->questions.most_rows ? job->questions.most_rows : SIZE_MAX;
    struct rank_totals_row first = rank_totals_get(&job->ranks, 0);
    for (size_t i = 0; i < MIN(job->functions.count, most); i++) {
        const struct pooled_function *function = &job->functions.at[i];
        TRY(rank_profile_add(&out->of[TABLE_rank_profile],
                             (struct rank_profile_row){
                                 first.metric, first.unit, pfl_dict_str(&job->names, function->sum.name),
                                 pfl_dict_str(&job->names, function->sum.module), function->sum.self,
                                 function->sum.total, function->ranks < (int64_t)job->ranks.rows ? 0 : function->least,
                                 function->most, function->most_rank}));
    }
    return list_findings(job, out);
}

void pfl_destroy_ranks(void *pooled)
{
    struct job *job = pooled;
    pfl_dict_free(&job->names);
    pfl_batch_free(&job->ranks);
    pfl_map_free(&job->seen_ranks);
    pfl_map_free(&job->function_index);
    pfl_map_free(&job->finding_index);
    free(job->functions.at);
    free(job->findings.at);
    free(job);
}
