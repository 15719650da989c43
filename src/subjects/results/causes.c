#include "subjects/results/causes.h"

#include "engine/findings.h"
#include "subjects/results/judge.h"
#include "subjects/results/tables.h"

/** Only what holds this much on either side is tested, since each test makes the others stricter. */
#define LEAST_SHARE_TESTED 0.005

/** A named cause is in doubt if this much of its difference may be code that has only lost or gained its name. */
#define MOST_RENAMED 0.1

enum { BASELINE, CANDIDATE, SIDES };

struct cause {
    struct causes_row row;
    double *runs; /**< If it is tested: its cost in the baseline's runs, then in the candidate's. */
    struct pfl_mean_difference difference;
};

struct explaining {
    const struct pfl_profiles *sides[SIDES];
    uint32_t *places[SIDES]; /**< By run: its place among those that are used, or PFL_NONE. */
    uint32_t *keys[SIDES];   /**< By cost: its cause. */
    size_t runs[SIDES];
    double totals[SIDES];
    struct pfl_dict names;
    struct pfl_map index, modules[SIDES];
    VEC(struct cause) causes;
};

static void free_explaining(struct explaining *explaining)
{
    for (size_t side = 0; side < SIDES; side++) {
        free(explaining->places[side]);
        free(explaining->keys[side]);
        pfl_map_free(&explaining->modules[side]);
    }
    for (size_t i = 0; i < explaining->causes.count; i++)
        free(explaining->causes.at[i].runs);
    free(explaining->causes.at);
    pfl_map_free(&explaining->index);
    pfl_dict_free(&explaining->names);
}

// Pairs need a round on both sides. Of a round that was recorded twice, the last counts.
static pfl_error *place_runs(struct explaining *explaining, bool paired)
{
    for (size_t side = 0; side < SIDES; side++) {
        size_t count = explaining->sides[side]->rounds.count;
        TRY(ALLOCATE(explaining->places[side], count));
        for (uint32_t run = 0; run < count; run++)
            explaining->places[side][run] = paired ? PFL_NONE : run;
        explaining->runs[side] = paired ? 0 : count;
    }
    SCOPED_MAP(baseline_runs);
    for (size_t run = 0; paired && run < explaining->sides[BASELINE]->rounds.count; run++)
        TRY(pfl_map_put(&baseline_runs, 0, (uint64_t)explaining->sides[BASELINE]->rounds.at[run], run));
    for (size_t run = explaining->sides[CANDIDATE]->rounds.count; paired && run--;) {
        uint32_t other = pfl_map_get(&baseline_runs, 0, (uint64_t)explaining->sides[CANDIDATE]->rounds.at[run]);
        if (other == PFL_NONE || explaining->places[BASELINE][other] != PFL_NONE)
            continue;
        explaining->places[BASELINE][other] = (uint32_t)explaining->runs[BASELINE]++;
        explaining->places[CANDIDATE][run] = (uint32_t)explaining->runs[CANDIDATE]++;
    }
    return NULL;
}

static pfl_error *list_modules(struct explaining *explaining, size_t side)
{
    for (size_t i = 0; i < explaining->sides[side]->costs.count; i++) {
        pfl_name module;
        TRY(pfl_intern(&explaining->names, explaining->sides[side]->costs.at[i].module, &module));
        TRY(pfl_map_put(&explaining->modules[side], 0, module, 0));
    }
    return NULL;
}

// Keys are names, since a build moves addresses and may rename its program. Code without a name goes by its module,
// if both sides have that.
static pfl_error *find_cause(struct explaining *explaining, size_t side, struct pfl_round_cost cost, uint32_t *out)
{
    pfl_name name, module = 0;
    if (pfl_is_unnamed(cost)) {
        cost.name = pfl_cstr("[unknown]");
        TRY(pfl_intern(&explaining->names, cost.module, &module));
        module = pfl_map_get(&explaining->modules[!side], 0, module) == PFL_NONE ? 0 : module;
    }
    TRY(pfl_intern(&explaining->names, cost.name, &name));
    *out = (uint32_t)MIN(pfl_map_get(&explaining->index, module, name), explaining->causes.count);
    if (*out < explaining->causes.count)
        return NULL;
    const struct pfl_profiles *about = explaining->sides[CANDIDATE];
    TRY(pfl_map_put(&explaining->index, module, name, *out));
    return VEC_PUSH(&explaining->causes,
                    (struct cause){{cost.name, cost.module, about->metric, .low = NAN, .high = NAN, .unit = about->unit,
                                    .p_value = NAN, .benchmark = about->benchmark, .config = about->config}});
}

static pfl_error *add_up(struct explaining *explaining, size_t side)
{
    const struct pfl_profiles *profiles = explaining->sides[side];
    TRY(ALLOCATE(explaining->keys[side], profiles->costs.count));
    for (size_t i = 0; i < profiles->costs.count; i++) {
        struct pfl_round_cost cost = profiles->costs.at[i];
        explaining->keys[side][i] = PFL_NONE;
        if (explaining->places[side][cost.run] == PFL_NONE || cost.self == 0)
            continue;
        TRY(find_cause(explaining, side, cost, &explaining->keys[side][i]));
        struct causes_row *row = &explaining->causes.at[explaining->keys[side][i]].row;
        *(side == BASELINE ? &row->baseline : &row->candidate) += cost.self;
        explaining->totals[side] += cost.self;
    }
    return NULL;
}

static pfl_error *gather_runs(struct explaining *explaining)
{
    for (size_t i = 0; i < explaining->causes.count; i++) {
        struct cause *cause = &explaining->causes.at[i];
        if (cause->row.baseline / explaining->totals[BASELINE] >= LEAST_SHARE_TESTED ||
            cause->row.candidate / explaining->totals[CANDIDATE] >= LEAST_SHARE_TESTED)
            TRY(ALLOCATE(cause->runs, explaining->runs[BASELINE] + explaining->runs[CANDIDATE]));
    }
    for (size_t side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < explaining->sides[side]->costs.count; i++) {
            struct pfl_round_cost cost = explaining->sides[side]->costs.at[i];
            uint32_t key = explaining->keys[side][i];
            if (key < explaining->causes.count && explaining->causes.at[key].runs)
                explaining->causes.at[key]
                    .runs[side * explaining->runs[BASELINE] + explaining->places[side][cost.run]] += cost.self;
        }
    }
    return NULL;
}

static struct pfl_mean_difference difference_of(double *runs, const size_t counts[SIDES], bool paired)
{
    double *after = runs + counts[BASELINE];
    if (!paired)
        return pfl_welch_difference((struct pfl_two_samples){runs, after, counts[BASELINE], counts[CANDIDATE]});
    for (size_t i = 0; i < counts[CANDIDATE]; i++)
        after[i] -= runs[i];
    return pfl_paired_difference(after, counts[CANDIDATE]);
}

static pfl_error *test_causes(struct explaining *explaining, bool paired)
{
    TRY(gather_runs(explaining));
    SCOPED_VEC VEC(struct cause *) tested = {0};
    SCOPED_VEC VEC(double) p = {0};
    for (size_t i = 0; i < explaining->causes.count; i++) {
        struct cause *cause = &explaining->causes.at[i];
        if (!cause->runs)
            continue;
        cause->difference = difference_of(cause->runs, explaining->runs, paired);
        cause->row.p_value = pfl_t_test(cause->difference);
        TRY(VEC_PUSH(&tested, cause));
        TRY(VEC_PUSH(&p, cause->row.p_value));
    }
    SCOPED_FREE double *levels = NULL;
    TRY(ALLOCATE(levels, p.count));
    TRY(pfl_holm_levels(p.at, p.count, PFL_FALSE_ALARMS, levels));
    for (size_t i = 0; i < tested.count; i++) {
        struct cause *cause = tested.at[i];
        double reach = cause->difference.error * pfl_t_critical(levels[i], cause->difference.freedom);
        cause->row.low = cause->difference.mean - reach;
        cause->row.high = cause->difference.mean + reach;
        cause->row.significant = cause->row.p_value <= levels[i];
    }
    return NULL;
}

static int largest_first(const void *left, const void *right)
{
    const struct causes_row *a = &((const struct cause *)left)->row, *b = &((const struct cause *)right)->row;
    int order = ORDER(fabs(b->difference), fabs(a->difference));
    order = order ? order : pfl_str_order(a->name, b->name);
    return order ? order : pfl_str_order(a->module, b->module);
}

// The difference of the code without names in a module; for module 0, in those that only one side has.
static double unnamed_difference(struct explaining *explaining, pfl_name module)
{
    pfl_name unknown = pfl_dict_find(&explaining->names, pfl_cstr("[unknown]"));
    uint32_t index = unknown ? pfl_map_get(&explaining->index, module, unknown) : PFL_NONE;
    return index == PFL_NONE ? 0 : explaining->causes.at[index].row.difference;
}

// A function seems to grow by all that it cost on a side where it had no name.
static bool lacks_names(struct explaining *explaining, const struct causes_row *row)
{
    if (pfl_str_is(row->name, "[unknown]"))
        return true;
    size_t cheaper = row->difference > 0 ? BASELINE : CANDIDATE;
    double against = cheaper == BASELINE ? -1 : 1;
    pfl_name module = row->module.at ? pfl_dict_find(&explaining->names, row->module) : 0;
    double hidden = MAX(against * unnamed_difference(explaining, 0), 0) +
                    (module ? MAX(against * unnamed_difference(explaining, module), 0) : 0);
    return hidden > MOST_RENAMED * fabs(row->difference) ||
           hidden > PFL_WORTH_A_WARNING * explaining->totals[cheaper] / (double)explaining->runs[cheaper];
}

// What lacks names is listed, but is no cause and has no share. If that is the largest difference, nothing is a cause.
static void withdraw_nameless(struct explaining *explaining)
{
    double largest[2] = {0}; // Among the sound causes, and among the others.
    for (size_t i = 0; i < explaining->causes.count; i++) {
        const struct causes_row *row = &explaining->causes.at[i].row;
        bool lacks = lacks_names(explaining, row);
        largest[lacks] = MAX(largest[lacks], fabs(row->difference));
    }
    for (size_t i = 0; i < explaining->causes.count; i++) {
        struct causes_row *row = &explaining->causes.at[i].row;
        if (largest[true] > largest[false] || lacks_names(explaining, row)) {
            row->significant = false;
            row->share = NAN;
        }
    }
}

pfl_error *pfl_list_causes(const struct pfl_profiles *baseline, const struct pfl_profiles *candidate, bool paired,
                           const double *measured, size_t most_rows, struct pfl_batch *out)
{
    SCOPED(free_explaining) struct explaining explaining = {{baseline, candidate}};
    pfl_dict_init(&explaining.names);
    TRY(place_runs(&explaining, paired));
    TRY(list_modules(&explaining, BASELINE));
    TRY(list_modules(&explaining, CANDIDATE));
    TRY(add_up(&explaining, CANDIDATE));
    TRY(add_up(&explaining, BASELINE));
    if (MIN(explaining.runs[BASELINE], explaining.runs[CANDIDATE]) > 1)
        TRY(test_causes(&explaining, paired));
    double before = (double)explaining.runs[BASELINE], after = (double)explaining.runs[CANDIDATE];
    double change = explaining.totals[CANDIDATE] / after - explaining.totals[BASELINE] / before;
    change = measured ? measured[CANDIDATE] - measured[BASELINE] : change;
    for (size_t i = 0; i < explaining.causes.count; i++) {
        struct causes_row *row = &explaining.causes.at[i].row;
        row->baseline /= before;
        row->candidate /= after;
        row->difference = row->candidate - row->baseline;
        row->share = change != 0 ? row->difference / change : NAN;
    }
    withdraw_nameless(&explaining);
    VEC_SORT(&explaining.causes, largest_first);
    for (size_t i = 0; i < explaining.causes.count && (!most_rows || i < most_rows); i++)
        TRY(causes_add(out, explaining.causes.at[i].row));
    if (!measured || !explaining.causes.count)
        return NULL;
    struct causes_row rest = {pfl_cstr(PFL_UNEXPLAINED),
                              {0},
                              candidate->metric,
                              .low = NAN,
                              .high = NAN,
                              .unit = candidate->unit,
                              .p_value = NAN,
                              .benchmark = candidate->benchmark,
                              .config = candidate->config};
    rest.baseline = measured[BASELINE] - explaining.totals[BASELINE] / before;
    rest.candidate = measured[CANDIDATE] - explaining.totals[CANDIDATE] / after;
    rest.difference = rest.candidate - rest.baseline;
    rest.share = change != 0 ? rest.difference / change : NAN;
    return causes_add(out, rest);
}
