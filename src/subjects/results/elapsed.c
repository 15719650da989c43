#include "subjects/results/elapsed.h"

#include <math.h>

#include "base/number.h"

/** The share of the elapsed time from which waits count. Below it CPU time tells the same, with less noise. */
#define LEAST_WAITING 0.01

static bool has_parallel_run(const struct pfl_side *side)
{
    for (size_t i = 0; i < side->runs.list.count; i++) {
        const struct pfl_parallel_run *run = &side->runs.list.at[i];
        if (run->ranks > 1 || (run->of_regions && run->threads > 1))
            return true;
    }
    return false;
}

// A function's cost is its mean on a thread, so the causes add up to the change of the elapsed time.
static pfl_error *add_series(struct pfl_side *side)
{
    struct pfl_result_set *set = &side->set;
    bool is_chosen = set->criteria.metric.at;
    for (size_t i = 0; !is_chosen && i < set->results.count; i++)
        set->results.at[i].about.decides = false;
    for (size_t i = 0; !is_chosen && i < set->cells.count; i++)
        set->cells.at[i].deciding = PFL_NONE;
    struct pfl_profiles names = {pfl_cstr("total"), pfl_cstr(""), pfl_cstr("elapsed"), pfl_cstr("ns")}, *profiles;
    TRY(pfl_result_set_profiles(set, names, &profiles));
    size_t index;
    TRY(pfl_result_set_series(set,
                              (struct benchmark_series_row){names.benchmark, names.config, names.metric, names.unit,
                                                            PFL_NONE, PFL_NONE, .decides = true},
                              &index));
    for (uint32_t place = 0; place < side->runs.list.count; place++) {
        const struct pfl_parallel_run *run = &side->runs.list.at[place];
        TRY(VEC_PUSH(&profiles->rounds, (int64_t)place + 1));
        for (size_t i = 0; i < run->costs.count; i++) {
            struct pfl_run_cost cost = run->costs.at[i];
            TRY(VEC_PUSH(&profiles->costs,
                         (struct pfl_round_cost){cost.name, cost.module, place, cost.self / (double)run->threads}));
        }
        TRY(VEC_PUSH(&set->results.at[index].values, (double)run->elapsed));
        TRY(VEC_PUSH(&set->results.at[index].file_medians, (double)run->elapsed));
        TRY(measurements_add(side->answers.sources[run->source].of[TABLE_measurements],
                             (struct measurements_row){names.benchmark, names.config, names.metric, names.unit,
                                                       (int64_t)place + 1, (double)run->elapsed, true, PFL_NONE}));
    }
    return NULL;
}

static bool has_same_size(const struct pfl_parallel_run *a, const struct pfl_parallel_run *b)
{
    return a->ranks == b->ranks && (a->threads == b->threads || !a->of_regions || !b->of_regions);
}

static const struct pfl_parallel_run *of_other_size(const struct pfl_side *side)
{
    for (size_t i = 1; i < side->runs.list.count; i++)
        if (!has_same_size(side->runs.list.at, &side->runs.list.at[i]))
            return &side->runs.list.at[i];
    return NULL;
}

static void put_sizes(struct pfl_buffer *out, const struct pfl_side *side)
{
    const struct pfl_parallel_run *first = side->runs.list.at, *other = of_other_size(side);
    pfl_put_run_size(out, first->ranks, first->threads);
    if (other) {
        pfl_puts(out, " and also on ");
        pfl_put_run_size(out, other->ranks, other->threads);
    }
}

// A recording that was cut off lasts as long as the user chose, which says nothing of the program.
static bool has_whole_commands(const struct pfl_side *side)
{
    size_t count = 0;
    for (size_t i = 0; i < side->answers.count; i++) {
        const struct pfl_table_set *tables = &side->answers.sources[i];
        struct pfl_str command = pfl_metadata_value(tables, "command"), mark = pfl_cstr(".perfloom-timed");
        bool is_whole = tables->of[TABLE_tracks]->rows && tables->of[TABLE_wall_time]->rows;
        if ((tables->of[TABLE_profile]->rows && !is_whole) ||
            (command.size && memmem(command.at, command.size, mark.at, mark.size)))
            return false;
        count += is_whole;
    }
    return count;
}

static bool waits(const struct pfl_side *side)
{
    int64_t whole = 0, waited = 0;
    for (size_t source = 0; source < side->answers.count; source++) {
        const struct pfl_batch *rows = side->answers.sources[source].of[TABLE_wall_time];
        for (size_t i = 0; i < rows->rows; i++) {
            struct wall_time_row row = wall_time_get(rows, i);
            whole += row.duration;
            if (row.waiter_kind.at || !(pfl_str_is(row.kind, "running") || pfl_str_is(row.kind, "runnable")))
                waited += row.duration;
        }
    }
    return pfl_share(waited, whole) >= LEAST_WAITING;
}

static struct pfl_run_cost cost_by_state(struct wall_time_row row)
{
    row.name = pfl_str_is(row.kind, "running") ? pfl_cstr("[on a CPU]") : (struct pfl_str){0};
    row.module = (struct pfl_str){0};
    return pfl_wall_time_cost(row);
}

// `wall_time` counts each instant once, so it is like the run of a single thread.
static pfl_error *add_series_of_wall_time(struct pfl_side *side, struct pfl_run_cost cost_of(struct wall_time_row))
{
    pfl_parallel_runs_free(&side->runs);
    side->runs = (struct pfl_parallel_runs){0};
    for (size_t source = 0; source < side->answers.count; source++) {
        const struct pfl_table_set *tables = &side->answers.sources[source];
        const struct pfl_batch *rows = tables->of[TABLE_wall_time];
        if (!rows->rows || !tables->of[TABLE_tracks]->rows)
            continue;
        TRY(VEC_PUSH(&side->runs.list, (struct pfl_parallel_run){source, .ranks = 1, .threads = 1}));
        struct pfl_parallel_run *run = &side->runs.list.at[side->runs.list.count - 1];
        for (size_t i = 0; i < rows->rows; i++) {
            run->elapsed += wall_time_get(rows, i).duration;
            TRY(VEC_PUSH(&run->costs, cost_of(wall_time_get(rows, i))));
        }
    }
    return add_series(side);
}

static pfl_error *keep_only_states(struct pfl_side *side)
{
    struct pfl_criteria criteria = side->set.criteria;
    pfl_result_set_free(&side->set);
    pfl_result_set_init(&side->set, criteria);
    return add_series_of_wall_time(side, cost_by_state);
}

// Without the kernel, CPU time lacks the system calls, and waits have no stacks. The states mean the same on both
// sides.
static pfl_error *compare_by_state(struct pfl_side *baseline, struct pfl_side *candidate, struct pfl_scopes scopes,
                                   struct pfl_findings *findings)
{
    struct pfl_str gate = baseline->set.criteria.metric;
    if (!has_whole_commands(baseline) || !has_whole_commands(candidate) || (gate.at && !pfl_str_is(gate, "elapsed")))
        return pfl_usage("record both sides as the same user, with the same options",
                         "%.*s has samples of the kernel and %.*s has none, so their costs cannot be compared",
                         STR_ARGS(scopes.with_kernel), STR_ARGS(scopes.without));
    TRY(keep_only_states(baseline));
    TRY(keep_only_states(candidate));
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "%.*s has samples of the kernel and %.*s has none, so only their elapsed times can be compared, and no "
             "function is named. Record both sides as the same user.",
             STR_ARGS(scopes.with_kernel), STR_ARGS(scopes.without));
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("other_scope"), .warning = true, .share = INFINITY},
                            &message);
}

pfl_error *pfl_add_elapsed(struct pfl_side *baseline, struct pfl_side *candidate, struct pfl_findings *findings)
{
    bool is_parallel = has_parallel_run(baseline) || has_parallel_run(candidate);
    struct pfl_scopes scopes = candidate->scopes;
    scopes.with_kernel = scopes.with_kernel.at ? scopes.with_kernel : baseline->scopes.with_kernel;
    scopes.without = scopes.without.at ? scopes.without : baseline->scopes.without;
    if (!is_parallel && scopes.with_kernel.at && scopes.without.at)
        return compare_by_state(baseline, candidate, scopes, findings);
    if (!is_parallel && has_whole_commands(baseline) && has_whole_commands(candidate) &&
        (waits(baseline) || waits(candidate))) {
        TRY(add_series_of_wall_time(baseline, pfl_wall_time_cost));
        return add_series_of_wall_time(candidate, pfl_wall_time_cost);
    }
    if (!baseline->runs.list.count || !candidate->runs.list.count || baseline->runs.timeless.at ||
        candidate->runs.timeless.at || !is_parallel)
        return NULL;
    TRY(add_series(baseline));
    TRY(add_series(candidate));
    bool is_mixed = of_other_size(baseline) || of_other_size(candidate);
    if (!is_mixed && has_same_size(baseline->runs.list.at, candidate->runs.list.at))
        return NULL;
    SCOPED_BUFFER(message);
    pfl_puts(&message, "The baseline ran on ");
    put_sizes(&message, baseline);
    pfl_puts(&message, ", and the candidate on ");
    put_sizes(&message, candidate);
    pfl_puts(&message, ", so the size may be what differs. `perfloom scale` shows how the program scales.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("other_size"), .warning = true, .share = INFINITY},
                            &message);
}
