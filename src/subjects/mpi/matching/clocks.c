// Each pair of processes that met gets a line. The surest pairs that join all processes then carry one clock to the
// rest.
#include "subjects/mpi/matching/clocks.h"

#include <math.h>

#include "base/long_work.h"

/** Two processes that both have so many partners are not compared with each other as well. */
enum { ENOUGH_PARTNERS = 32 };

/** Corrected times stay this near to 0, so that any two can be subtracted. */
#define FURTHEST_TIME 4e18

static void free_evidence(struct pfl_rank_clocks *clocks)
{
    while (clocks->pairs.count)
        pfl_clock_pair_free(&clocks->pairs.at[--clocks->pairs.count]);
    pfl_map_free(&clocks->pair_index);
}

void pfl_rank_clocks_free(struct pfl_rank_clocks *clocks)
{
    free_evidence(clocks);
    free(clocks->pairs.at);
    free(clocks->partners);
    free(clocks->lines);
}

pfl_error *pfl_begin_clock_evidence(struct pfl_rank_clocks *clocks, uint32_t track_count, struct pfl_period run)
{
    clocks->gathering = true;
    clocks->middle = run.from / 2 + run.to / 2;
    return ALLOCATE(clocks->partners, track_count);
}

static pfl_error *add_clue(struct pfl_rank_clocks *clocks, enum pfl_clock_clue clue, uint32_t first, int64_t first_time,
                           uint32_t second, int64_t second_time)
{
    uint32_t index = pfl_map_get(&clocks->pair_index, first, second);
    if (index == PFL_NONE) {
        if (first == second || MIN(clocks->partners[first], clocks->partners[second]) >= ENOUGH_PARTNERS)
            return NULL;
        index = (uint32_t)clocks->pairs.count;
        clocks->partners[first]++;
        clocks->partners[second]++;
        TRY(VEC_PUSH(&clocks->pairs, (struct pfl_clock_pair){first, second}));
        TRY(pfl_map_put(&clocks->pair_index, first, second, index));
    }
    return pfl_clock_pair_add(
        &clocks->pairs.at[index], clue,
        (struct pfl_clock_point){(double)(second_time - clocks->middle), (double)(first_time - second_time)});
}

pfl_error *pfl_gather_order(struct pfl_rank_clocks *clocks, uint32_t first, int64_t cause, uint32_t second,
                            int64_t effect)
{
    uint32_t a = clocks->processes[first], b = clocks->processes[second];
    return a < b ? add_clue(clocks, PFL_AT_LEAST, a, cause, b, effect)
                 : add_clue(clocks, PFL_AT_MOST, b, effect, a, cause);
}

pfl_error *pfl_note_exits(struct pfl_rank_clocks *clocks, uint32_t first, int64_t first_exit, uint32_t second,
                          int64_t second_exit)
{
    uint32_t a = clocks->processes[first], b = clocks->processes[second];
    return a < b ? add_clue(clocks, PFL_NEAR, a, first_exit, b, second_exit)
                 : add_clue(clocks, PFL_NEAR, b, second_exit, a, first_exit);
}

/** First `inner` is applied to a time, and then `outer`. */
static struct pfl_clock_line compose(struct pfl_clock_line outer, struct pfl_clock_line inner)
{
    return (struct pfl_clock_line){inner.offset + outer.offset + outer.drift * inner.offset,
                                   inner.drift + outer.drift + outer.drift * inner.drift};
}

static struct pfl_clock_line invert(struct pfl_clock_line line)
{
    return (struct pfl_clock_line){-line.offset / (1 + line.drift), -line.drift / (1 + line.drift)};
}

/** A node of a forest of processes. Its line leads to its parent's clock. */
struct node {
    uint32_t parent, size;
    struct pfl_clock_line line;
};

static uint32_t find_root(const struct node *nodes, uint32_t process, struct pfl_clock_line *out)
{
    for (*out = (struct pfl_clock_line){0}; nodes[process].parent != process; process = nodes[process].parent)
        *out = compose(nodes[process].line, *out);
    return process;
}

// The smaller tree goes under the larger, which keeps them shallow.
static bool join(struct node *nodes, const struct pfl_clock_pair *pair)
{
    struct pfl_clock_line from_first, from_second;
    uint32_t first = find_root(nodes, pair->first, &from_first), second = find_root(nodes, pair->second, &from_second);
    if (first == second)
        return false;
    struct pfl_clock_line line = compose(compose(from_first, pair->line), invert(from_second));
    bool swaps = nodes[second].size > nodes[first].size;
    uint32_t root = swaps ? second : first, child = swaps ? first : second;
    nodes[root].size += nodes[child].size;
    nodes[child] = (struct node){root, 0, swaps ? invert(line) : line};
    return true;
}

static int surest_first(const void *left, const void *right)
{
    const struct pfl_clock_pair *a = left, *b = right;
    int order = ORDER(a->doubt, b->doubt);
    order = order ? order : ORDER(a->first, b->first);
    return order ? order : ORDER(a->second, b->second);
}

struct placed {
    uint32_t root, process;
    struct pfl_clock_line line;
};

static int by_root_and_offset(const void *left, const void *right)
{
    const struct placed *a = left, *b = right;
    int order = ORDER(a->root, b->root);
    order = order ? order : ORDER(a->line.offset, b->line.offset);
    return order ? order : ORDER(a->process, b->process);
}

// In each tree the median clock stays as it is. So if most clocks agree, only the others move.
static pfl_error *set_lines(struct pfl_rank_clocks *clocks, const struct node *nodes, uint32_t track_count,
                            const struct pfl_job *job)
{
    SCOPED_VEC VEC(struct placed) all = {0};
    for (uint32_t process = 0; process < track_count; process++) {
        struct placed placed = {.process = process};
        placed.root = find_root(nodes, process, &placed.line);
        TRY(VEC_PUSH(&all, placed));
    }
    TRY(VEC_LONG_SORT(job, &all, by_root_and_offset));
    TRY(ALLOCATE(clocks->lines, track_count));
    for (size_t first = 0, end; first < all.count; first = end) {
        end = first + nodes[all.at[first].root].size;
        struct pfl_clock_line to_median = invert(all.at[first + (end - first - 1) / 2].line);
        for (size_t i = first; i < end; i++)
            clocks->lines[all.at[i].process] = compose(to_median, all.at[i].line);
    }
    return NULL;
}

pfl_error *pfl_fit_clocks(struct pfl_rank_clocks *clocks, uint32_t track_count, const struct pfl_job *job)
{
    clocks->gathering = false;
    double skew = (double)clocks->disorder.worst, widest = skew;
    for (size_t i = 0; i < clocks->pairs.count; i++) {
        struct pfl_clock_pair *pair = &clocks->pairs.at[i];
        pfl_clock_pair_fit(pair, skew);
        widest = MAX(widest, fabs(pair->line.offset));
        TRY(pfl_job_check(job));
    }
    // If one pair's exits are taken for skew, like ones must not pass for ragged, or clocks that agree would be parted.
    for (size_t i = 0; widest > skew && i < clocks->pairs.count; i++) {
        if (clocks->pairs.at[i].line.offset == 0)
            pfl_clock_pair_fit(&clocks->pairs.at[i], widest);
        TRY(pfl_job_check(job));
    }
    TRY(VEC_LONG_SORT(job, &clocks->pairs, surest_first));
    SCOPED_FREE struct node *nodes = NULL;
    TRY(ALLOCATE(nodes, track_count));
    for (uint32_t process = 0; process < track_count; process++)
        nodes[process] = (struct node){process, 1};
    for (size_t i = 0; i < clocks->pairs.count; i++)
        if (join(nodes, &clocks->pairs.at[i]))
            clocks->doubt = MIN(clocks->pairs.at[i].doubt, skew);
    free_evidence(clocks);
    return set_lines(clocks, nodes, track_count, job);
}

static int64_t apply(const struct pfl_rank_clocks *clocks, struct pfl_clock_line line, int64_t time)
{
    if (fabs((double)time) > FURTHEST_TIME)
        return time;
    double shift = round(line.offset + line.drift * (double)(time - clocks->middle)), moved = (double)time + shift;
    return fabs(moved) < FURTHEST_TIME ? time + (int64_t)shift : (int64_t)copysign(FURTHEST_TIME, moved);
}

int64_t pfl_corrected(const struct pfl_rank_clocks *clocks, uint32_t track, int64_t time)
{
    return clocks->lines ? apply(clocks, clocks->lines[clocks->processes[track]], time) : time;
}

int64_t pfl_uncorrected(const struct pfl_rank_clocks *clocks, uint32_t track, int64_t time)
{
    return clocks->lines ? apply(clocks, invert(clocks->lines[clocks->processes[track]]), time) : time;
}
