#include "subjects/profile/breakdown.h"

#include "import/json.h"
#include "import/stacks.h"
#include "subjects/profile/chosen.h"
#include "subjects/profile/tables.h"

enum { MOST_OFFERS = 12 };

struct part {
    pfl_name name;
    uint32_t key, counted_up_to;
    struct pfl_function_cost cost;
};

struct parts {
    struct pfl_map index;
    VEC(struct part) list;
};

static void free_parts(struct parts *parts)
{
    pfl_map_free(&parts->index);
    free(parts->list.at);
}

enum pfl_breakdown pfl_breakdown_named(const char *by)
{
    static const char *const names[PFL_BY_LABEL] = {"module", "file", "process", "thread"};
    enum pfl_breakdown kind = 0;
    while (kind < PFL_BY_LABEL && strcmp(by, names[kind]) != 0)
        kind++;
    return kind;
}

pfl_error *pfl_take_labels(const struct pfl_costs *costs, struct pfl_cost_worker *worker,
                           const struct pfl_batch *samples)
{
    struct samples_arrays rows = samples_of(samples);
    for (size_t i = 0; i < samples->rows; i++) {
        size_t index = MIN(pfl_map_get(&worker->label_index, rows.event[i], rows.labels[i]), worker->label_costs.count);
        if (index == worker->label_costs.count) {
            TRY(VEC_PUSH(&worker->label_costs, (struct pfl_label_cost){rows.labels[i], rows.event[i]}));
            TRY(pfl_map_put(&worker->label_index, rows.event[i], rows.labels[i], index));
        }
        int64_t weight = rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i];
        int64_t count = costs->study->source->sums_samples ? pfl_samples_summed(weight, rows.period[i]) : 1;
        pfl_add_cost(&worker->label_costs.at[index].cost, (struct pfl_cost){count, weight});
    }
    return NULL;
}

static pfl_error *find_part(struct parts *parts, uint32_t key, pfl_name name, struct part **out)
{
    size_t index = MIN(pfl_map_get(&parts->index, 0, key), parts->list.count);
    if (index == parts->list.count) {
        TRY(VEC_PUSH(&parts->list, (struct part){name, key}));
        TRY(pfl_map_put(&parts->index, 0, key, index));
    }
    *out = &parts->list.at[index];
    return NULL;
}

static pfl_error *add_to_part(struct parts *parts, uint32_t key, pfl_name name, struct pfl_cost cost)
{
    struct part *part;
    TRY(find_part(parts, key, name, &part));
    pfl_add_cost(&part->cost.self, cost);
    pfl_add_cost(&part->cost.total, cost);
    return NULL;
}

static pfl_error *weigh_frames(const struct pfl_metric_costs *metric, bool by_file, struct parts *parts)
{
    SCOPED_VEC pfl_chosen_frames frames = {0};
    TRY(pfl_choose_frames(metric, NULL, &frames));
    for (size_t i = 0; i < frames.count; i++) {
        pfl_name name = by_file ? frames.at[i].frame.file : frames.at[i].frame.module;
        struct part *part;
        TRY(find_part(parts, name, name, &part));
        pfl_charge_place(metric->tree, frames.at[i].place, &part->counted_up_to, &part->cost);
    }
    struct pfl_cost stackless = pfl_tree_self(metric->tree, metric->tree->places[PFL_UNKNOWN_FUNCTION]);
    return stackless.count || stackless.weight ? add_to_part(parts, 0, 0, stackless) : NULL;
}

static pfl_error *weigh_tracks(const struct pfl_metric_costs *metric, bool by_process, struct parts *parts)
{
    struct pfl_source *source = metric->costs->study->source;
    SCOPED_VEC pfl_track_costs tracks = {0};
    TRY(pfl_gather_tracks(metric, &tracks));
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < tracks.count; i++) {
        uint32_t track = tracks.at[i].track;
        pfl_name name = pfl_program_of(tracks_get(source->held.of[TABLE_tracks], track));
        if (!by_process) {
            text.size = 0;
            pfl_put_track(&text, source, track);
            TRY(pfl_intern(&source->names, pfl_buffer_str(&text), &name));
        }
        TRY(add_to_part(parts, by_process ? name : track, name, tracks.at[i].cost));
    }
    return pfl_buffer_check(&text);
}

/** A string's text, or else the value as it is written. */
static pfl_error *intern_value(struct pfl_dict *names, struct pfl_str value, pfl_name *out)
{
    SCOPED_BUFFER(text);
    if (pfl_json_is_string(value))
        pfl_json_unescape(value, &text);
    TRY(pfl_buffer_check(&text));
    return pfl_intern(names, pfl_json_is_string(value) ? pfl_buffer_str(&text) : value, out);
}

static pfl_error *refuse_label(const struct pfl_costs *costs)
{
    struct pfl_dict *names = &costs->study->source->names;
    SCOPED_BUFFER(hint);
    SCOPED_MAP(offered);
    pfl_puts(&hint, "--by takes module, file, process, thread or a label");
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++) {
        for (size_t i = 0; i < worker->label_costs.count; i++) {
            struct pfl_json_items items = {pfl_dict_str(names, worker->label_costs.at[i].labels)};
            while (items.rest.size && offered.count < MOST_OFFERS && pfl_json_next(&items)) {
                pfl_name key;
                TRY(intern_value(names, items.key, &key));
                if (pfl_map_get(&offered, 0, key) == PFL_NONE)
                    pfl_putf(&hint, "%s%s", offered.count ? ", " : ": ", pfl_dict_cstr(names, key));
                TRY(pfl_map_put(&offered, 0, key, 0));
            }
        }
    }
    pfl_puts(&hint, offered.count ? "" : ", and these samples have no labels");
    return pfl_usage(pfl_buffer_cstr(&hint), "no sample has the label '%s'", costs->study->questions->by);
}

static pfl_error *weigh_labels(const struct pfl_metric_costs *metric, struct parts *parts)
{
    const struct pfl_costs *costs = metric->costs;
    struct pfl_source *source = costs->study->source;
    bool is_known = false;
    for (const struct pfl_cost_worker *worker = costs->workers; worker < costs->workers + costs->study->workers;
         worker++) {
        for (size_t i = 0; i < worker->label_costs.count; i++) {
            struct pfl_label_cost sum = worker->label_costs.at[i];
            pfl_name name = 0;
            if (sum.labels)
                TRY(intern_value(&source->names,
                                 pfl_json_get(pfl_dict_str(&source->names, sum.labels), costs->study->questions->by),
                                 &name));
            is_known |= name != 0;
            if (pfl_counts_for(source, sum.metric, metric->code))
                TRY(add_to_part(parts, name, name, sum.cost));
        }
    }
    return is_known || costs->study->among > 1 ? NULL : refuse_label(costs);
}

static int by_cost(const void *left, const void *right, void *names)
{
    const struct part *a = left, *b = right;
    int order = ORDER(b->cost.self.weight, a->cost.self.weight);
    order = order ? order : ORDER(b->cost.total.weight, a->cost.total.weight);
    order = order ? order : pfl_str_order(pfl_dict_str(names, a->name), pfl_dict_str(names, b->name));
    return order ? order : ORDER(a->key, b->key);
}

pfl_error *pfl_list_breakdown(const struct pfl_metric_costs *metric)
{
    const struct pfl_study *study = metric->costs->study;
    enum pfl_breakdown kind = pfl_breakdown_named(study->questions->by);
    SCOPED(free_parts) struct parts parts = {0};
    if (kind == PFL_BY_PROCESS || kind == PFL_BY_THREAD)
        TRY(weigh_tracks(metric, kind == PFL_BY_PROCESS, &parts));
    else if (metric->code)
        TRY(kind == PFL_BY_LABEL ? weigh_labels(metric, &parts) : weigh_frames(metric, kind == PFL_BY_FILE, &parts));
    if (parts.list.count)
        qsort_r(parts.list.at, parts.list.count, sizeof *parts.list.at, by_cost, &study->source->names);
    for (size_t i = 0; i < pfl_rows_to_list(study, parts.list.count); i++) {
        const struct part *part = &parts.list.at[i];
        TRY(breakdown_add(study->out->of[TABLE_breakdown],
                          (struct breakdown_row){metric->name, metric->unit, pfl_cstr(study->questions->by),
                                                 pfl_dict_str(&study->source->names, part->name), part->cost.self.count,
                                                 part->cost.self.weight, part->cost.total.weight}));
    }
    return NULL;
}
