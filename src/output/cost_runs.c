#include "output/cost_runs.h"

enum { MOST_CELLS = 1 << 20, FEWEST_CELLS = 4 };

void pfl_cost_runs_free(struct pfl_cost_runs *runs)
{
    for (size_t i = 0; i < runs->list.count; i++)
        free(runs->list.at[i].costs.at);
    free(runs->list.at);
    free(runs->sums.at);
}

// Grains are 1, 5, 10, 50... ns, so that the ends of a span are round numbers.
int64_t pfl_next_grain(const struct pfl_cost_runs *runs, int64_t grain)
{
    int64_t next = 1;
    for (int factor = 5; next <= grain || runs->duration / next > MOST_CELLS; factor = factor == 5 ? 2 : 5)
        next *= factor;
    return !grain || runs->duration / next >= FEWEST_CELLS ? next : 0;
}

pfl_error *pfl_cost_run_add_slow(struct pfl_cost_run *run, pfl_open_sums *sums, struct pfl_timed_cost cost)
{
    if (!run->grain)
        return VEC_PUSH(&run->costs, cost);
    int64_t offset = cost.time % run->grain;
    offset += offset < 0 ? run->grain : 0;
    if (cost.lasts && cost.weight > run->grain - offset)
        return VEC_PUSH(&run->costs, cost);
    cost.time = (int64_t)((uint64_t)cost.time - (uint64_t)offset);
    cost.lasts = false;
    TRY(VEC_EXTEND(sums, (size_t)cost.node + 1, 0));
    struct pfl_timed_cost *sum = sums->at[cost.node] ? &run->costs.at[sums->at[cost.node] - 1] : NULL;
    if (sum && sum->time == cost.time) {
        sum->weight += cost.weight;
        sum->count += cost.count;
        return NULL;
    }
    TRY(VEC_PUSH(&run->costs, cost));
    sums->at[cost.node] = (uint32_t)run->costs.count;
    return NULL;
}

void pfl_cost_run_close(const struct pfl_cost_run *run, pfl_open_sums *sums)
{
    for (size_t i = 0; run->grain && i < run->costs.count; i++)
        if (run->costs.at[i].node < sums->count)
            sums->at[run->costs.at[i].node] = 0;
}

pfl_error *pfl_cost_run_coarsen(struct pfl_cost_run *run, pfl_open_sums *sums, int64_t grain)
{
    size_t count = run->costs.count;
    pfl_cost_run_close(run, sums);
    run->grain = grain;
    run->costs.count = 0;
    for (size_t i = 0; i < count; i++) // In place: no cost moves to a later index.
        TRY(pfl_cost_run_add_slow(run, sums, run->costs.at[i]));
    return NULL;
}

static pfl_error *coarsen_one(struct pfl_cost_runs *runs, struct pfl_cost_run *run)
{
    runs->count -= run->costs.count;
    TRY(pfl_cost_run_coarsen(run, &runs->sums, runs->grain));
    pfl_cost_run_close(run, &runs->sums);
    runs->count += run->costs.count;
    return NULL;
}

pfl_error *pfl_cost_runs_coarsen(struct pfl_cost_runs *runs, int64_t grain)
{
    __atomic_store_n(&runs->grain, grain, __ATOMIC_RELAXED);
    for (size_t i = 0; i < runs->list.count; i++)
        TRY(coarsen_one(runs, &runs->list.at[i]));
    return NULL;
}

pfl_error *pfl_cost_runs_take(struct pfl_cost_runs *runs, struct pfl_cost_run *run)
{
    if (!run->costs.count)
        return NULL;
    TRY(VEC_PUSH(&runs->list, *run));
    runs->count += run->costs.count;
    int64_t grain = run->grain;
    *run = (struct pfl_cost_run){0};
    if (grain > runs->grain)
        return pfl_cost_runs_coarsen(runs, grain);
    return runs->grain ? coarsen_one(runs, &runs->list.at[runs->list.count - 1]) : NULL;
}

pfl_error *pfl_cost_runs_fit(struct pfl_cost_runs *runs)
{
    while (runs->count > runs->room && pfl_next_grain(runs, runs->grain))
        TRY(pfl_cost_runs_coarsen(runs, pfl_next_grain(runs, runs->grain)));
    return NULL;
}
