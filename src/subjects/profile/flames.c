#include "subjects/profile/flames.h"

#include "base/long_work.h"
#include "subjects/profile/tables.h"
#include "table/tree.h"

enum { SOURCES_PER_STEP = 64 };

struct gathering {
    struct pfl_flames *flames;
    const struct pfl_job *job;
    struct pfl_tree tree;          /**< Labelled with names. */
    VEC(struct pfl_flame) by_node; /**< The root's is not used. */
    VEC(uint32_t) path;            /**< The last node at each depth. */
};

static pfl_error *add_row(struct gathering *gathering, unsigned side, struct call_tree_row row)
{
    struct pfl_dict *names = &gathering->flames->names;
    pfl_name name;
    uint32_t node;
    TRY(pfl_intern(names, row.name, &name));
    TRY(pfl_tree_child(&gathering->tree, row.depth ? gathering->path.at[row.depth - 1] : PFL_ROOT_NODE, name, &node));
    if (node >= gathering->by_node.count) {
        TRY(VEC_EXTEND(&gathering->by_node, (size_t)node + 1, 0));
        gathering->by_node.at[node] = (struct pfl_flame){row.depth, name};
        TRY(pfl_intern(names, row.module, &gathering->by_node.at[node].module));
    }
    gathering->by_node.at[node].self[side] += row.self;
    gathering->by_node.at[node].total[side] += row.total;
    TRY(VEC_EXTEND(&gathering->path, (size_t)row.depth + 1, 0));
    gathering->path.at[row.depth] = node;
    return NULL;
}

// The first source that has a call tree picks the metric, since an I/O log would give only one row of boxes.
static pfl_error *pick_metric(struct pfl_flames *flames, const struct pfl_answers *answers)
{
    for (int needs_tree = 1; needs_tree >= 0; needs_tree--) {
        for (size_t i = 0; !flames->metric && i < answers->count; i++) {
            const struct pfl_batch *profile = answers->sources[i].of[TABLE_profile];
            if (!profile->rows || (needs_tree && !answers->sources[i].of[TABLE_call_tree]->rows))
                continue;
            TRY(pfl_intern(&flames->names, profile_get(profile, 0).metric, &flames->metric));
            TRY(pfl_intern(&flames->names, profile_get(profile, 0).unit, &flames->unit));
        }
    }
    return NULL;
}

static pfl_error *add_source(struct gathering *gathering, unsigned side, const struct pfl_table_set *tables, bool *fits)
{
    struct pfl_flames *flames = gathering->flames;
    const struct pfl_batch *tree = tables->of[TABLE_call_tree], *profile = tables->of[TABLE_profile];
    struct pfl_str metric = pfl_dict_str(&flames->names, flames->metric);
    *fits = false;
    for (size_t i = 0; i < profile->rows; i++) {
        struct profile_row row = profile_get(profile, i);
        if (pfl_str_order(row.metric, metric) != 0 || row.self <= 0)
            continue;
        *fits = true;
        flames->whole[side] += row.self;
        if (!tree->rows)
            TRY(add_row(gathering, side,
                        (struct call_tree_row){.name = row.name, .self = row.self, .total = row.self}));
    }
    for (size_t i = 0; i < tree->rows; i++) {
        TRY(pfl_check_turn(gathering->job, i));
        if (pfl_str_order(call_tree_get(tree, i).metric, metric) == 0)
            TRY(add_row(gathering, side, call_tree_get(tree, i)));
    }
    flames->sources[side] += *fits;
    return NULL;
}

static void warn_left_out(const struct pfl_job *job, const struct pfl_flames *flames,
                          const struct pfl_table_set *tables)
{
    SCOPED_BUFFER(path);
    pfl_put_str(&path, sources_get(tables->of[TABLE_sources], 0).path);
    pfl_error *warning =
        pfl_fail(PFL_PARTIAL, pfl_buffer_cstr(&path), "--event picks what a flame graph shows",
                 "it has no %s, so it is not in the flame graph", pfl_dict_cstr(&flames->names, flames->metric));
    pfl_job_warn(job, false, warning);
    pfl_error_free(warning);
}

// The rows of a metric follow each other.
static pfl_error *list_others(const struct pfl_job *job, struct pfl_flames *flames, const struct pfl_table_set *tables)
{
    const struct pfl_batch *tree = tables->of[TABLE_call_tree];
    struct pfl_str shown = pfl_dict_str(&flames->names, flames->metric), last = shown;
    for (size_t i = 0; i < tree->rows; i++) {
        struct pfl_str metric = call_tree_get(tree, i).metric;
        if (pfl_str_order(metric, last) != 0 && pfl_str_order(metric, shown) != 0)
            pfl_putf(&flames->others, "%s%.*s", flames->others.size ? ", " : "", STR_ARGS(metric));
        last = metric;
    }
    if (flames->others.size) {
        pfl_error *warning =
            pfl_fail(PFL_PARTIAL, NULL, "choose another with --event", "the flame graph shows only %.*s, and not %s",
                     STR_ARGS(shown), pfl_buffer_cstr(&flames->others));
        pfl_job_warn(job, false, warning);
        pfl_error_free(warning);
    }
    return pfl_buffer_check(&flames->others);
}

static pfl_error *add_trace(struct gathering *gathering, unsigned side, pfl_trace *trace, double least_share)
{
    struct pfl_questions questions = {.tables = PFL_TABLE_BITS(&TABLE_call_tree, &TABLE_profile),
                                      .least_share = least_share,
                                      .demangle_regions = !trace->settings.options.no_demangle};
    struct pfl_job job = pfl_job_begin_step(&trace->caller, gathering->job);
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    for (size_t first = 0; first < trace->entries.count; first += SOURCES_PER_STEP) {
        SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
        TRY(pfl_study_sources(trace, &job, &questions, first, MIN(trace->entries.count - first, SOURCES_PER_STEP),
                              false, &combining, &answers));
        TRY(pick_metric(gathering->flames, &answers));
        for (size_t i = 0; i < answers.count; i++) {
            bool fits;
            TRY(add_source(gathering, side, &answers.sources[i], &fits));
            if (fits && !gathering->flames->others.size)
                TRY(list_others(&job, gathering->flames, &answers.sources[i]));
            if (!fits && answers.sources[i].of[TABLE_profile]->rows)
                warn_left_out(&job, gathering->flames, &answers.sources[i]);
        }
    }
    return NULL;
}

static int by_name(pfl_name a, pfl_name b, const void *names)
{
    return pfl_str_order(pfl_dict_str(names, a), pfl_dict_str(names, b));
}

static pfl_error *lay_out(struct gathering *gathering)
{
    struct pfl_tree *tree = &gathering->tree;
    TRY(pfl_tree_lay_out(tree, by_name, &gathering->flames->names));
    TRY(VEC_EXTEND(&gathering->flames->list, tree->count - 1, 0));
    for (uint32_t node = 1; node < tree->count; node++)
        gathering->flames->list.at[tree->places[node] - 1] = gathering->by_node.at[node];
    return pfl_job_check(gathering->job);
}

pfl_error *pfl_gather_flames(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job, double least_share,
                             struct pfl_flames *out)
{
    *out = (struct pfl_flames){0};
    pfl_dict_init(&out->names);
    struct gathering gathering = {.flames = out, .job = job};
    pfl_error *error = baseline ? add_trace(&gathering, PFL_BASELINE, baseline, least_share) : NULL;
    error = error ? error : add_trace(&gathering, PFL_CANDIDATE, candidate, least_share);
    error = error ? error : lay_out(&gathering);
    free(gathering.by_node.at);
    free(gathering.path.at);
    pfl_tree_free(&gathering.tree);
    return error;
}

void pfl_flames_free(struct pfl_flames *flames)
{
    pfl_dict_free(&flames->names);
    free(flames->list.at);
    pfl_buffer_free(&flames->others);
}
