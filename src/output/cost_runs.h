// The samples and calls of a profile, each with its time and its node of the call tree, in bounded room.
//
// To save room, time is cut into cells of one *grain*. The costs of a node that lie within one cell are added up, and
// those that reach across cells are kept as they are. So any span that starts and ends between cells stays exact.
#pragma once

#include "base/vec.h"

struct pfl_timed_cost {
    int64_t time, weight, count;
    uint32_t node;
    bool lasts; /**< It takes as long as it weighs, and a span gets the part that lies in it. Else it is an instant. */
};

enum pfl_run_flags {
    PFL_RUN_UNTIMED = 1, /**< Its times are 0, and it lies in no span. */
    PFL_RUN_NESTED = 2,  /**< Each cost is also part of one of the node's parent. */
    PFL_RUN_WAITING = 4,
    PFL_RUN_WHOLE = 8, /**< It is on the root, and tells what shares are of, where the other runs are filtered. */
};

/** Costs of one track and one series. A metric adds up one or more series. */
struct pfl_cost_run {
    uint32_t track, series;
    unsigned flags;
    int64_t grain; /**< 0: nothing is added up. */
    VEC(struct pfl_timed_cost) costs;
};

/** By node: the sum that was last added to in one run, plus one. A zeroed one is empty; free `at` when done. */
typedef VEC(uint32_t) pfl_open_sums;

/** A zeroed one is empty. Set `room` and `duration` before adding to it. */
struct pfl_cost_runs {
    VEC(struct pfl_cost_run) list;
    size_t count, room; /**< Of costs. */
    int64_t duration;   /**< Of the recording. It decides which grains are tried. */
    int64_t grain;      /**< That of all runs. Other threads may load it atomically while runs are added. */
    pfl_open_sums sums;
};

void pfl_cost_runs_free(struct pfl_cost_runs *runs);

/** The grain to try after this one, which is a multiple of it; 0 if it would leave too few cells. */
int64_t pfl_next_grain(const struct pfl_cost_runs *runs, int64_t grain);

MUST_USE pfl_error *pfl_cost_run_add_slow(struct pfl_cost_run *run, pfl_open_sums *sums, struct pfl_timed_cost cost);

/** Adds a cost that lasts. `sums` serves one run at a time. */
MUST_USE static ALWAYS_INLINE pfl_error *pfl_cost_run_add(struct pfl_cost_run *run, pfl_open_sums *sums, uint32_t node,
                                                          int64_t start, int64_t duration, int64_t count)
{
    if (likely(node < sums->count && sums->at[node])) {
        struct pfl_timed_cost *sum = &run->costs.at[sums->at[node] - 1];
        uint64_t offset = (uint64_t)start - (uint64_t)sum->time, grain = (uint64_t)run->grain;
        if (likely(offset < grain && (uint64_t)duration <= grain - offset)) {
            sum->weight += duration;
            sum->count += count;
            return NULL;
        }
    }
    return pfl_cost_run_add_slow(run, sums, (struct pfl_timed_cost){start, duration, count, node, true});
}

/** Adds the costs up anew. `grain` is a multiple of the run's. */
MUST_USE pfl_error *pfl_cost_run_coarsen(struct pfl_cost_run *run, pfl_open_sums *sums, int64_t grain);
/** Readies `sums` for another run. Call it before the nodes of `run` change. */
void pfl_cost_run_close(const struct pfl_cost_run *run, pfl_open_sums *sums);

/** Takes the costs of `run`, and leaves it empty. */
MUST_USE pfl_error *pfl_cost_runs_take(struct pfl_cost_runs *runs, struct pfl_cost_run *run);
/** Adds all costs up anew. */
MUST_USE pfl_error *pfl_cost_runs_coarsen(struct pfl_cost_runs *runs, int64_t grain);
/** Coarsens until the costs fit the room, or there is no coarser grain. */
MUST_USE pfl_error *pfl_cost_runs_fit(struct pfl_cost_runs *runs);
