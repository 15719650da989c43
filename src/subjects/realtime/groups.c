#include "subjects/realtime/groups.h"

#include <inttypes.h>

#include "base/text.h"
#include "import/labels.h"

/** Without --group-by a page still keeps these apart, since pooling over them would mean nothing. */
static const char usual_keys[] = "host,scheduler,locks";

struct groups {
    const struct pfl_open_options *options;
    pfl_table_bits wanted;
    struct pfl_buffer known; /**< Labels with every key that any source has. */
    struct pfl_dict values;  /**< A group's code is its index plus one. */
    VEC(struct pfl_series_set) list;
};

bool pfl_groups_replace_sources(const struct pfl_study *study)
{
    return study->source->settings->options.group_by || study->source->settings->options.equal_samples;
}

void pfl_groups_destroy(void *state)
{
    struct groups *groups = state;
    for (size_t i = 0; i < groups->list.count; i++)
        pfl_series_set_free(&groups->list.at[i]);
    free(groups->list.at);
    pfl_dict_free(&groups->values);
    pfl_buffer_free(&groups->known);
    free(groups);
}

static bool next_key(const char **keys, struct pfl_str *out)
{
    *keys += strspn(*keys, ", ");
    *out = (struct pfl_str){*keys, strcspn(*keys, ",")};
    *keys += out->size;
    while (pfl_str_ends(*out, " "))
        out->size--;
    return out->size != 0;
}

// Cut to one size without --group-by, each source is a group.
static void label_group(const struct groups *groups, const struct pfl_study *study, struct pfl_str all,
                        struct pfl_buffer *out)
{
    const char *chosen = groups->options->group_by, *keys = chosen ? chosen : usual_keys;
    SCOPED_BUFFER(text);
    pfl_puts(out, "{}");
    if (!chosen && groups->options->equal_samples) {
        pfl_labels_set(out, pfl_cstr("source"), pfl_cstr(pfl_buffer_set(&text, "%" PRIu32, study->source->number)));
        for (struct pfl_label label; pfl_labels_next(&all, &label);)
            pfl_labels_set(out, label.key, label.json);
        keys = "";
    }
    for (struct pfl_str key; next_key(&keys, &key);) {
        struct pfl_str json = pfl_labels_find(all, key).json;
        text.size = 0;
        pfl_put_json_string(&text, key);
        if (!text.failed && (json.at || chosen))
            pfl_labels_set(out, (struct pfl_str){text.at + 1, text.size - 2}, json.at ? json : pfl_cstr("null"));
    }
    out->failed |= text.failed;
}

static pfl_error *find_group(struct groups *groups, const struct pfl_study *study, struct pfl_str all,
                             struct pfl_series_set **out)
{
    SCOPED_BUFFER(labels);
    SCOPED_BUFFER(values);
    label_group(groups, study, all, &labels);
    struct pfl_str rest = pfl_buffer_str(&labels);
    for (struct pfl_label label; pfl_labels_next(&rest, &label);)
        pfl_putf(&values, "%.*s\n%.*s\n", STR_ARGS(label.key), STR_ARGS(label.value));
    TRY(pfl_buffer_check(labels.failed ? &labels : &values));
    pfl_name code;
    TRY(pfl_intern(&groups->values, pfl_buffer_str(&values), &code));
    if (code > groups->list.count) {
        TRY(VEC_PUSH(&groups->list, (struct pfl_series_set){.labels = labels}));
        labels = (struct pfl_buffer){0};
    }
    *out = &groups->list.at[code - 1];
    return NULL;
}

pfl_error *pfl_groups_add(void **state, const struct pfl_study *study, const struct pfl_series_set *set)
{
    struct groups *groups = *state;
    if (!groups) {
        TRY(ALLOCATE(groups, 1));
        *state = groups;
        groups->options = &study->source->settings->options;
        groups->wanted = study->questions->tables;
        pfl_dict_init(&groups->values);
    }
    struct pfl_str labels = sources_get(study->out->of[TABLE_sources], 0).labels, rest = labels;
    for (struct pfl_label label; pfl_labels_next(&rest, &label);)
        if (!pfl_labels_find(pfl_buffer_str(&groups->known), label.key).key.at)
            pfl_labels_set(&groups->known, label.key, pfl_cstr("0"));
    if (!set->list.count || pfl_str_is(pfl_source_noted(study->source, "run"), "unfinished"))
        return NULL;
    struct pfl_series_set *group;
    TRY(find_group(groups, study, labels, &group));
    for (size_t i = 0; i < set->list.count; i++)
        TRY(pfl_series_add(group, &set->list.at[i]));
    return pfl_buffer_check(&groups->known);
}

static pfl_error *unknown_key(struct pfl_str key, struct pfl_str known)
{
    SCOPED_BUFFER(word);
    SCOPED_BUFFER(other);
    SCOPED_BUFFER(hint);
    SCOPED_BUFFER(list);
    pfl_buffer_set(&word, "%.*s", STR_ARGS(key));
    for (struct pfl_label label; pfl_labels_next(&known, &label);) {
        struct pfl_guess guess = {.word = pfl_buffer_cstr(&word)};
        pfl_guess_offer(&guess, pfl_buffer_set(&other, "%.*s", STR_ARGS(label.key)));
        if (guess.best && !hint.size)
            pfl_putf(&hint, "did you mean %s? ", guess.best);
        pfl_putf(&list, "%s%.*s", list.size ? ", " : "the labels are ", STR_ARGS(label.key));
    }
    pfl_puts(&hint, list.size ? pfl_buffer_cstr(&list)
                              : "labels come from a params.py beside the trace, and from file names such as "
                                "overheads_scheduler=P-FP_n=4.bin");
    return pfl_usage(pfl_buffer_cstr(&hint), "--group-by: no trace has the label '%.*s'", STR_ARGS(key));
}

static int by_labels(const void *left, const void *right)
{
    struct pfl_str a = pfl_buffer_str(&((const struct pfl_series_set *)left)->labels);
    struct pfl_str b = pfl_buffer_str(&((const struct pfl_series_set *)right)->labels);
    for (struct pfl_label x, y;;) {
        bool has_a = pfl_labels_next(&a, &x), has_b = pfl_labels_next(&b, &y);
        if (!has_a || !has_b)
            return ORDER(has_a, has_b);
        int order = pfl_str_order(x.key, y.key);
        order = order ? order : pfl_label_order(x.value, y.value);
        if (order)
            return order;
    }
}

// `whole` follows the series of its CPUs, from `first` on.
static pfl_error *cut_event(struct pfl_series *first, struct pfl_series *whole, struct pfl_draw draw)
{
    whole->cut = draw.left - draw.wanted;
    pfl_distribution_free(&whole->distribution);
    for (struct pfl_series *cpu = first; cpu < whole; cpu++) {
        TRY(pfl_distribution_sort(&cpu->distribution));
        cpu->cut = cpu->distribution.count;
        pfl_distribution_draw(&cpu->distribution, &draw);
        cpu->cut -= cpu->distribution.count;
        TRY(pfl_distribution_merge(&whole->distribution, &cpu->distribution));
    }
    return NULL;
}

// Each event has its own size. A group without samples does not set it.
static pfl_error *cut_groups(struct groups *groups)
{
    int64_t sizes[PFL_EVENT_IDS] = {0};
    for (size_t group = 0; group < groups->list.count; group++) {
        for (size_t i = 0; i < groups->list.at[group].list.count; i++) {
            const struct pfl_series *series = &groups->list.at[group].list.at[i];
            if (series->cpu == PFL_NONE && series->distribution.count &&
                (!sizes[series->id] || series->distribution.count < sizes[series->id]))
                sizes[series->id] = series->distribution.count;
        }
    }
    for (size_t group = 0; group < groups->list.count; group++) {
        struct pfl_series *list = groups->list.at[group].list.at;
        for (size_t i = 0, first = 0; i < groups->list.at[group].list.count; i++) {
            uint64_t seed = pfl_hash(groups->options->seed, (group + 1) * PFL_EVENT_IDS + list[i].id);
            if (list[i].cpu == PFL_NONE && list[i].distribution.count > sizes[list[i].id])
                TRY(cut_event(&list[first], &list[i],
                              (struct pfl_draw){seed, sizes[list[i].id], list[i].distribution.count}));
            first = list[i].cpu == PFL_NONE ? i + 1 : first;
        }
    }
    return NULL;
}

static pfl_error *note_mixed_units(struct pfl_findings *findings)
{
    SCOPED_BUFFER(message);
    pfl_puts(&message, "Some traces have a clock rate and some have none, so cycles and ns are in rows of their own. "
                       "Add clock-frequency to each params.py, or give --cpu-mhz.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("mixed_units"), {0}, NULL, true, INFINITY},
                            &message);
}

// Rows go by event first, so that those to be compared stand together.
static pfl_error *list_groups(struct groups *groups, struct pfl_findings *findings, struct pfl_table_set *out)
{
    SCOPED_BUFFER(name);
    bool has_unit[2] = {0};
    for (uint32_t id = 0; id < PFL_EVENT_IDS; id++) {
        for (struct pfl_series_set *group = groups->list.at; group && group < groups->list.at + groups->list.count;
             group++) {
            struct pfl_series *list = group->list.at;
            for (size_t i = FIRST_WITHOUT(at, 0, group->list.count, list[at].id < id);
                 i < group->list.count && list[i].id == id; i++) {
                name.size = 0;
                pfl_put_labels(&name, pfl_buffer_str(&group->labels));
                TRY(pfl_series_list(&list[i], pfl_buffer_str(&group->labels), groups->wanted, out));
                TRY(pfl_series_examine(&list[i], groups->list.count > 1 ? pfl_buffer_str(&name) : (struct pfl_str){0},
                                       findings));
                has_unit[list[i].in_ns] |= !pfl_is_latency(&list[i]);
            }
        }
    }
    return has_unit[0] && has_unit[1] ? note_mixed_units(findings) : pfl_buffer_check(&name);
}

pfl_error *pfl_groups_list(void *state, struct pfl_table_set *out)
{
    struct groups *groups = state;
    const char *keys = groups->options->group_by ? groups->options->group_by : "";
    for (struct pfl_str key; next_key(&keys, &key);)
        if (!pfl_labels_find(pfl_buffer_str(&groups->known), key).key.at)
            return unknown_key(key, pfl_buffer_str(&groups->known));
    VEC_SORT(&groups->list, by_labels);
    if (groups->options->equal_samples)
        TRY(cut_groups(groups));
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    TRY(list_groups(groups, &findings, out));
    return pfl_findings_list(&findings, out);
}
