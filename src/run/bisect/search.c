// Confirms the change between the two ends, narrows it down, and confirms each step that it finds.
#include <math.h>

#include "run/bisect/bisect.h"

enum {
    FIRST_LOOK = 10,
    LOOKS = 6,
    LAST_LOOK = FIRST_LOOK << (LOOKS - 1),
    FIRST_LOOK_OF_RETRY = 4 * FIRST_LOOK,
    /** Each level is 0.05 over so many tests. A wrong turn costs only time, but a wrong culprit is believed. */
    TESTS_OF_HALF = 4,
    TESTS_OF_CULPRIT = 2 * LOOKS,
};

/** Commits between which there is a change of about `size`, counted in the direction of the whole. */
struct range {
    size_t from, to;
    double size;
};

typedef VEC(struct range) ranges;

// The number of rounds at which to judge next, or 0 after the last look.
static size_t next_look(const struct pfl_bisect *bisect, size_t rounds, size_t first)
{
    const struct pfl_pace *pace = &bisect->plan.suite.pace;
    size_t last = pace->rounds ? pace->rounds : pace->max_rounds ? MIN(pace->max_rounds, LAST_LOOK) : LAST_LOOK;
    return rounds >= last ? 0 : pace->rounds ? last : MIN(MAX(2 * rounds, first), last);
}

static double size_of(const struct pfl_bisect *bisect, double change)
{
    return bisect->whole.change < 0 ? -change : change;
}

// How far it may go in the direction of the whole change.
static double reach_of(const struct pfl_bisect *bisect, struct pfl_judgement found)
{
    return bisect->whole.change < 0 ? -found.low : found.high;
}

static bool has_step(const struct pfl_bisect *bisect, struct pfl_judgement found)
{
    return found.verdict == bisect->whole.verdict;
}

// A third, so that neither of two equal steps is passed over.
static bool is_clear(const struct pfl_bisect *bisect, struct pfl_judgement found, struct range range)
{
    return reach_of(bisect, found) <= fmax(bisect->plan.judging.threshold, range.size / 3);
}

static void note_judgement(struct pfl_bisect *bisect, size_t baseline, size_t commit, struct pfl_judgement found)
{
    bisect->commits.at[commit].baseline = baseline;
    bisect->commits.at[commit].judgement = found;
}

// The worst news first: slower, faster, unsure, the same; and of two alike, the larger change.
static bool is_more_pressing(struct pfl_judgement one, struct pfl_judgement other)
{
    static const int ranks[] = {[PFL_SLOWER] = 4, [PFL_FASTER] = 3, [PFL_INCONCLUSIVE] = 2, [PFL_SAME] = 1};
    if (one.verdict != other.verdict)
        return ranks[one.verdict] > ranks[other.verdict];
    return !other.rounds || fabs(one.change) > fabs(other.change);
}

// Sets `whole`, and gives the series that it is of.
static pfl_error *judge_ends(struct pfl_bisect *bisect, const struct pfl_trial *trial, size_t *chosen, bool *is_sure)
{
    unsigned tests = (unsigned)bisect->series.count * (bisect->plan.suite.pace.rounds ? 1 : LOOKS);
    size_t changed = 0, unsure = 0;
    bisect->whole = (struct pfl_judgement){0};
    bisect->unjudged = 0;
    for (size_t i = 0; i < bisect->series.count; i++) {
        struct pfl_judgement found;
        TRY(bisect_judge(bisect, trial, bisect->from, bisect->to, i, tests, &found));
        changed += bisect_is_change(found.verdict);
        unsure += found.rounds && (found.verdict == PFL_INCONCLUSIVE || found.verdict == PFL_NO_VERDICT);
        bisect->unjudged += !found.rounds;
        bisect->lost_series |= !found.rounds && !isnan(bisect_value(bisect, trial->rounds.at[0], bisect->from, i));
        if (found.rounds && is_more_pressing(found, bisect->whole)) {
            bisect->whole = found;
            *chosen = i;
        }
    }
    bisect->also_changed = changed ? changed - 1 : 0;
    *is_sure = bisect->whole.verdict == PFL_SLOWER || !unsure;
    return NULL;
}

static pfl_error *confirm_change(struct pfl_bisect *bisect)
{
    bisect->to = bisect->commits.count - 1;
    SCOPED_TRIAL(trial, 2, 0, bisect->to);
    size_t chosen = PFL_NONE;
    bool is_sure = false;
    for (size_t rounds = 0; !is_sure && (rounds = next_look(bisect, rounds, FIRST_LOOK)) != 0;) {
        TRY(bisect_measure(bisect, &trial, rounds));
        TRY(judge_ends(bisect, &trial, &chosen, &is_sure));
    }
    if (chosen == PFL_NONE)
        return pfl_fail(PFL_PROGRAM_FAILED, NULL, "start from a commit that has the benchmark",
                        "the two commits have no benchmark in common");
    bisect->followed = chosen;
    note_judgement(bisect, 0, bisect->to, bisect->whole);
    return NULL;
}

// The rounds that led here were picked for showing a step, so it must show again in fresh ones.
static pfl_error *confirm_step(struct pfl_bisect *bisect, struct range range, size_t first_look)
{
    SCOPED_TRIAL(trial, 2, range.from, range.to);
    struct pfl_judgement found = {0};
    for (size_t rounds = 0; (rounds = next_look(bisect, rounds, first_look)) != 0;) {
        TRY(bisect_measure(bisect, &trial, rounds));
        TRY(bisect_judge(bisect, &trial, range.from, range.to, bisect->followed, TESTS_OF_CULPRIT, &found));
        if (has_step(bisect, found) || is_clear(bisect, found, range))
            break;
    }
    note_judgement(bisect, range.from, range.to, found);
    if (!has_step(bisect, found))
        bisect->met_dead_end = true;
    else if (range.to == range.from + 1)
        bisect->commits.at[range.to].culprit = true;
    else
        for (size_t i = range.from + 1; i <= range.to; i++)
            bisect->commits.at[i].suspect = true;
    return NULL;
}

// The middle of the longest stretch that is not known to be broken, since broken commits come in runs. 0 if none is
// left.
static size_t choose_middle(const struct pfl_bisect *bisect, struct range range)
{
    size_t middle = 0, longest = 1;
    for (size_t start = range.from, end = start + 1; end <= range.to; end++) {
        if (end < range.to && !bisect->commits.at[end].error)
            continue;
        if (end - start > longest) {
            longest = end - start;
            middle = start + longest / 2;
        }
        start = end;
    }
    return middle;
}

static bool is_decided(const struct pfl_bisect *bisect, const struct pfl_judgement halves[2], struct pfl_judgement both,
                       struct range range)
{
    for (size_t i = 0; i < 2; i++)
        if (!has_step(bisect, halves[i]) && !is_clear(bisect, halves[i], range))
            return false;
    return has_step(bisect, halves[0]) || has_step(bisect, halves[1]) || !has_step(bisect, both) ||
           fmax(reach_of(bisect, halves[0]), reach_of(bisect, halves[1])) <= bisect->plan.judging.threshold;
}

/** A commit within a range, and how it compares with the two ends. */
struct probe {
    size_t middle;
    struct pfl_judgement halves[2], both;
};

// Runs a commit in turn with both ends. If it cannot be measured, it gets an error and no judgements.
static pfl_error *probe_commit(struct pfl_bisect *bisect, struct range range, size_t middle, size_t first_look,
                               struct probe *out)
{
    SCOPED_TRIAL(trial, 3, range.from, middle, range.to);
    const size_t *commits = trial.commits.of;
    *out = (struct probe){middle};
    for (size_t rounds = 0; (rounds = next_look(bisect, rounds, first_look)) != 0;) {
        TRY(bisect_measure(bisect, &trial, rounds));
        if (bisect->commits.at[middle].error)
            return NULL;
        for (size_t i = 0; i < 2; i++)
            TRY(bisect_judge(bisect, &trial, commits[i], commits[i + 1], bisect->followed, TESTS_OF_HALF,
                             out->halves + i));
        TRY(bisect_judge(bisect, &trial, range.from, range.to, bisect->followed, TESTS_OF_HALF, &out->both));
        if (is_decided(bisect, out->halves, out->both, range))
            break;
    }
    note_judgement(bisect, range.from, middle, out->halves[0]);
    return NULL;
}

// The commit has changed more than the range's end has, so a later one has undone something.
static bool overshoots(const struct pfl_bisect *bisect, const struct probe *probe, struct range range)
{
    struct pfl_judgement later = probe->halves[1];
    return !bisect->commits.at[probe->middle].error && bisect_is_change(later.verdict) && !has_step(bisect, later) &&
           fabs(later.change) > range.size / 3;
}

// Moves a probe that overshoots to the nearest commit toward one end that does not. It stays if there is none.
static pfl_error *leave_overshoot(struct pfl_bisect *bisect, struct range range, size_t end, size_t first_look,
                                  struct probe *probe)
{
    for (size_t inside = probe->middle, next;
         (next = choose_middle(bisect, (struct range){MIN(inside, end), MAX(inside, end)})) != 0;) {
        struct probe tried;
        TRY(probe_commit(bisect, range, next, first_look, &tried));
        if (overshoots(bisect, &tried, range)) {
            inside = next;
        } else if (!bisect->commits.at[next].error) {
            end = next;
            *probe = tried;
        }
    }
    return NULL;
}

// Adds the halves that hold a step. They meet outside any step that was reverted, which would else take the blame.
static pfl_error *split(struct pfl_bisect *bisect, struct range range, size_t middle, size_t first_look, ranges *open)
{
    struct probe probe;
    TRY(probe_commit(bisect, range, middle, first_look, &probe));
    if (bisect->commits.at[middle].error)
        return VEC_PUSH(open, range);
    if (overshoots(bisect, &probe, range))
        TRY(leave_overshoot(bisect, range, range.to, first_look, &probe));
    if (overshoots(bisect, &probe, range))
        TRY(leave_overshoot(bisect, range, range.from, first_look, &probe));
    const size_t commits[] = {range.from, probe.middle, range.to};
    const struct pfl_judgement *halves = probe.halves;
    size_t known = open->count;
    for (size_t i = 2; i--;) { // The older half is searched first.
        double size = size_of(bisect, halves[i].change);
        bool is_likelier = !is_clear(bisect, halves[i], range) && size >= bisect->plan.judging.threshold &&
                           size >= size_of(bisect, halves[!i].change);
        if (has_step(bisect, halves[i]) || is_likelier)
            TRY(VEC_PUSH(open, (struct range){commits[i], commits[i + 1], size}));
    }
    bisect->met_dead_end |= open->count == known && !has_step(bisect, probe.both);
    return NULL;
}

static pfl_error *search_range(struct pfl_bisect *bisect, struct range whole, size_t first_look)
{
    SCOPED_VEC ranges open = {0};
    TRY(whole.from < whole.to ? VEC_PUSH(&open, whole) : NULL);
    while (open.count) {
        struct range range = open.at[--open.count];
        bisect->from = range.from;
        bisect->to = range.to;
        size_t middle = choose_middle(bisect, range);
        TRY(middle ? split(bisect, range, middle, first_look, &open) : confirm_step(bisect, range, first_look));
    }
    return NULL;
}

// The later commit whose message says that it reverts this one, or 0.
static size_t find_revert(const struct pfl_bisect *bisect, size_t commit)
{
    for (size_t i = commit + 1; i < bisect->commits.count; i++)
        if (bisect->commits.at[i].reverts &&
            pfl_str_starts(pfl_cstr(bisect->commits.at[commit].hash), bisect->commits.at[i].reverts))
            return i;
    return 0;
}

// Whether the revert takes back two thirds of the culprit's step or more. Its message alone does not prove that.
static pfl_error *measure_revert(struct pfl_bisect *bisect, size_t culprit, size_t revert, size_t first_look,
                                 bool *undoes)
{
    double step = bisect->commits.at[culprit].judgement.change;
    struct range rest = {culprit, bisect->commits.count - 1, fabs(step)};
    for (size_t i = revert - 1; i <= revert; i++) { // Only in the middle of a trial may a commit turn out broken.
        struct probe probe;
        if (i > rest.from && i < rest.to && !bisect->commits.at[i].judgement.rounds && !bisect->commits.at[i].error)
            TRY(probe_commit(bisect, rest, i, first_look, &probe));
        if (bisect->commits.at[i].error)
            return NULL;
    }
    SCOPED_TRIAL(trial, 2, revert - 1, revert);
    struct pfl_judgement found = {0};
    for (size_t rounds = 0; (rounds = next_look(bisect, rounds, first_look)) != 0;) {
        TRY(bisect_measure(bisect, &trial, rounds));
        TRY(bisect_judge(bisect, &trial, revert - 1, revert, bisect->followed, TESTS_OF_HALF, &found));
        if (found.verdict != PFL_INCONCLUSIVE)
            break;
    }
    *undoes = bisect_is_change(found.verdict) && !has_step(bisect, found) &&
              size_of(bisect, (1 + step) * (1 + found.change) - 1) < fabs(step) / 3;
    if (*undoes)
        note_judgement(bisect, revert - 1, revert, found);
    return NULL;
}

// A step that was reverted looks like one that lasts if a like step follows. That one lies on either side of the
// revert.
static pfl_error *narrow_down(struct pfl_bisect *bisect, size_t first_look)
{
    size_t last = bisect->commits.count - 1;
    TRY(search_range(bisect, (struct range){0, last, fabs(bisect->whole.change)}, first_look));
    for (size_t i = 1; i < last; i++) {
        size_t revert = bisect->commits.at[i].culprit ? find_revert(bisect, i) : 0;
        bool undoes = false;
        TRY(revert ? measure_revert(bisect, i, revert, first_look, &undoes) : NULL);
        if (!undoes)
            continue;
        double size = fabs(bisect->commits.at[i].judgement.change);
        for (size_t later = i; later <= last; later++) // The other steps are found again.
            bisect->commits.at[later].culprit = bisect->commits.at[later].suspect = false;
        TRY(search_range(bisect, (struct range){i, revert - 1, size}, first_look));
        TRY(search_range(bisect, (struct range){revert, last, size}, first_look));
    }
    return NULL;
}

pfl_error *bisect_search(struct pfl_bisect *bisect)
{
    TRY(confirm_change(bisect));
    if (!bisect_is_change(bisect->whole.verdict))
        return NULL;
    TRY(narrow_down(bisect, FIRST_LOOK));
    for (size_t i = 0; i < bisect->commits.count; i++)
        if (bisect->commits.at[i].culprit || bisect->commits.at[i].suspect)
            return NULL;
    // Noise may have led it astray.
    return bisect->met_dead_end ? narrow_down(bisect, FIRST_LOOK_OF_RETRY) : NULL;
}
