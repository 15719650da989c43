// Runs each cell once a round, in a fresh order, until its verdict is sure.
#include <math.h>

#include "base/number.h"
#include "run/bench/harness.h"

/** A slow round is not waited for before the duration is guessed. */
#define TIME_TO_GUESS (2 * PFL_SECOND)
#define WORTH_TELLING (5 * PFL_SECOND)

struct schedule {
    struct pfl_bench *bench;
    unsigned first_look, last_round, warmups_left;
    int64_t started, time_limit;
    bool has_measured, told_duration, out_of_time;
};

uint64_t bench_random(struct pfl_bench *bench)
{
    uint64_t mixed = bench->random += UINT64_C(0x9e3779b97f4a7c15); // SplitMix64.
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

pfl_error *bench_shuffle(struct pfl_bench *bench, struct pfl_bench_cell ***out)
{
    TRY(ALLOCATE(*out, bench->cells.count + 1));
    size_t count = 0;
    FOR_EACH_CELL (bench, cell) {
        if (!cell->wanted)
            continue;
        size_t place = bench_random(bench) % (count + 1);
        (*out)[count++] = (*out)[place];
        (*out)[place] = cell;
    }
    return NULL;
}

int64_t bench_time_limit(const struct pfl_bench *bench)
{
    return bench->suite.pace.max_time ? pfl_now() + bench->suite.pace.max_time : BENCH_NEVER;
}

static bool has_run(const struct pfl_bench_cell *cell, unsigned round)
{
    return round <= cell->figures.count && !isnan(cell->figures.at[round - 1]);
}

static bool is_open(const struct pfl_bench_cell *cell)
{
    return bench_is_comparable(cell) && !cell->settled;
}

// Marks the cells that need a round. One that is in no comparison has as many as the first look.
static bool choose_cells(const struct schedule *schedule, unsigned round)
{
    bool any = false;
    FOR_EACH_CELL (schedule->bench, cell) {
        cell->wanted = is_open(cell) || (!cell->failed && round <= schedule->first_look);
        if (is_open(cell))
            cell->baseline->wanted = true;
        any |= cell->wanted;
    }
    return any && round <= schedule->last_round;
}

static bool leave_out_finished(struct pfl_bench *bench, unsigned round)
{
    bool any = false;
    FOR_EACH_CELL (bench, cell) {
        cell->wanted &= !has_run(cell, round);
        any |= cell->wanted;
    }
    return any;
}

static pfl_error *look(struct pfl_bench *bench, unsigned round)
{
    unsigned comparisons = bench_count_comparisons(bench);
    FOR_EACH_CELL (bench, cell) {
        if (!is_open(cell))
            continue;
        if (cell->harness.parts.count || cell->baseline->harness.parts.count) {
            TRY(bench_look_at_parts(bench, cell, round));
            continue;
        }
        struct pfl_judging judging = bench->judging;
        judging.comparisons = comparisons;
        struct pfl_judgement judgement;
        judging.higher_is_better = bench_find_measure(bench, cell->names.gate)->written.higher_is_better;
        TRY(pfl_judge_rounds(cell->baseline->figures.at, cell->figures.at, round, &judging, &judgement));
        cell->settled = judgement.verdict != PFL_NO_VERDICT && judgement.verdict != PFL_INCONCLUSIVE;
    }
    return NULL;
}

static void tell_duration(struct schedule *schedule, unsigned round)
{
    struct pfl_bench *bench = schedule->bench;
    double sum = 0, timed = 0, cells = 0;
    FOR_EACH_CELL (bench, cell) {
        sum += (double)cell->last_duration;
        timed += cell->last_duration > 0;
        cells += cell->wanted;
    }
    double each = sum / MAX(timed, 1) * cells, warmups = schedule->warmups_left;
    double limit = MIN((double)(schedule->time_limit - schedule->started), 1e18);
    unsigned next_look = (unsigned)MIN(pfl_next_look(round - 1, &bench->judging), schedule->last_round);
    int64_t least = (int64_t)MIN(each * (next_look - round + 1 + warmups), MAX(limit, each));
    int64_t most = (int64_t)MIN(each * (schedule->last_round - round + 1 + warmups), MAX(limit, each));
    schedule->told_duration = true;
    if (!timed || (!bench->suite.path && least < WORTH_TELLING))
        return;
    bool is_known = most == least || !bench->judging.comparisons;
    bench_note(bench, "%.0f cell%s, %s a round: expected duration %s%s%s", cells, pfl_plural((int64_t)cells),
               pfl_human_time((int64_t)each).text, pfl_human_time(least).text,
               is_known ? "" : ", or while verdicts stay unsure up to ", is_known ? "" : pfl_human_time(most).text);
}

static void show_progress(const struct schedule *schedule, const struct pfl_bench_cell *cell, unsigned round,
                          double part)
{
    struct pfl_bench *bench = schedule->bench;
    unsigned goal = (unsigned)MIN(pfl_next_look(round - 1, &bench->judging), schedule->last_round);
    bool may_go_on = goal < schedule->last_round && bench->judging.comparisons;
    bench->fraction = schedule->warmups_left ? -1 : (round - 1 + part) / goal;
    if (schedule->warmups_left)
        pfl_buffer_set(&bench->activity, "warming up: %s", cell->label);
    else
        pfl_buffer_set(&bench->activity, "round %u of %u%s: %s", round, goal, may_go_on ? " or more" : "", cell->label);
}

// While there are warm-ups left, it is one of them.
static pfl_error *run_round(struct schedule *schedule, unsigned round)
{
    struct pfl_bench *bench = schedule->bench;
    SCOPED_FREE struct pfl_bench_cell **cells = NULL;
    TRY(bench_shuffle(bench, &cells));
    bench_vary_environment(bench);
    unsigned count = 0;
    while (cells[count])
        count++;
    for (unsigned order = 0; order < count; order++) {
        int64_t started = pfl_now();
        schedule->out_of_time = started >= schedule->time_limit && schedule->has_measured;
        if (schedule->out_of_time)
            return NULL;
        show_progress(schedule, cells[order], round, (double)order / count);
        SCOPED_RUN(run, bench, cells[order]);
        run.takes_fingerprints = bench->options.save && !schedule->warmups_left && !run.cell->fingerprinted;
        TRY(bench_record(&run, schedule->warmups_left ? 0 : round, order, bench_run_cell(&run)));
        cells[order]->last_duration = cells[order]->failed ? 0 : pfl_now() - started;
        if (!schedule->told_duration && (order + 1 == count || pfl_now() - schedule->started > TIME_TO_GUESS))
            tell_duration(schedule, round);
    }
    schedule->has_measured |= !schedule->warmups_left;
    return NULL;
}

static struct schedule make_schedule(struct pfl_bench *bench)
{
    const struct pfl_pace *pace = &bench->suite.pace;
    struct schedule schedule = {bench, (unsigned)pfl_next_look(0, &bench->judging),
                                .warmups_left = pace->warmup ? (unsigned)MAX(pace->warmup, 0) : 1, .started = pfl_now(),
                                .time_limit = bench_time_limit(bench)};
    for (size_t next = schedule.first_look; next; next = pfl_next_look(next, &bench->judging))
        schedule.last_round = (unsigned)next;
    if (pace->max_rounds)
        schedule.last_round = MIN(schedule.last_round, pace->max_rounds);
    return schedule;
}

pfl_error *bench_run_rounds(struct pfl_bench *bench)
{
    struct schedule schedule = make_schedule(bench);
    for (unsigned round = 1; choose_cells(&schedule, round);) {
        bool has_work = leave_out_finished(bench, round);
        if (has_work)
            TRY(run_round(&schedule, round));
        if (schedule.out_of_time) {
            bench_note(bench, "the time is up after %u round%s", round - 1, pfl_plural(round - 1));
            break;
        }
        if (has_work && schedule.warmups_left) {
            schedule.warmups_left = pfl_now() < schedule.time_limit ? schedule.warmups_left - 1 : 0;
            continue;
        }
        if (round == pfl_next_look(round - 1, &bench->judging) && round < schedule.last_round)
            TRY(look(bench, round));
        round++;
    }
    return NULL;
}
