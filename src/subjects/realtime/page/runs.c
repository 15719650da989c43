#include "subjects/realtime/page/runs.h"

#include "import/labels.h"
#include "table/schemas/answers.h"

enum { MOST_RULES = 32 };

static void add_keys(struct pfl_buffer *keys, struct pfl_str labels, struct pfl_str other)
{
    for (struct pfl_label label; pfl_labels_next(&labels, &label);) {
        struct pfl_str value = pfl_labels_find(other, label.key).value;
        if ((!value.at || pfl_str_order(value, label.value) != 0) &&
            !pfl_labels_find(pfl_buffer_str(keys), label.key).key.at)
            pfl_labels_set(keys, label.key, label.json);
    }
}

void pfl_add_differing_keys(struct pfl_buffer *keys, struct pfl_str first, struct pfl_str labels)
{
    add_keys(keys, first, labels);
    add_keys(keys, labels, first);
}

struct pfl_str pfl_common_folder(const struct pfl_pages *pages)
{
    struct pfl_str common = pfl_page_source(pages->sources[0]).path;
    for (size_t i = 1; i < pages->count; i++) {
        struct pfl_str path = pfl_page_source(pages->sources[i]).path;
        size_t size = 0;
        while (size < MIN(common.size, path.size) && common.at[size] == path.at[size])
            size++;
        common.size = size;
    }
    while (common.size && !pfl_str_ends(common, "/"))
        common.size--;
    return common;
}

struct rule {
    struct findings_row gravest;
    size_t source; /**< Of that finding. */
    size_t sources, last_source;
};

static size_t gather_rules(const struct pfl_pages *pages, bool with_subjects, struct rule *rules)
{
    size_t count = 0;
    for (size_t source = 0; source < pages->count; source++) {
        const struct pfl_batch *findings = pages->sources[source]->of[TABLE_findings];
        for (size_t i = 0; i < findings->rows; i++) {
            struct findings_row row = findings_get(findings, i);
            size_t at = 0;
            while (at < count && pfl_str_order(rules[at].gravest.rule, row.rule) != 0)
                at++;
            if (at == MOST_RULES || (row.subject.at && !with_subjects))
                continue;
            if (at == count || row.share > rules[at].gravest.share) {
                rules[at].gravest = row;
                rules[at].source = source;
            }
            rules[at].sources += at == count || rules[at].last_source != source;
            rules[at].last_source = source;
            count += at == count;
        }
    }
    return count;
}

void pfl_page_common_findings(const struct pfl_pages *pages, bool with_subjects, pfl_find_source_evidence *find,
                              const void *context, struct pfl_page *output)
{
    struct rule rules[MOST_RULES] = {0};
    size_t count = gather_rules(pages, with_subjects, rules), folder = pfl_common_folder(pages).size;
    SCOPED_BUFFER(text);
    if (count)
        pfl_page_gap(output);
    for (int warnings = 1; warnings >= 0; warnings--) {
        for (const struct rule *rule = rules; rule < rules + count; rule++) {
            if (pfl_str_is(rule->gravest.severity, "warning") != warnings)
                continue;
            struct pfl_str path = pfl_page_source(pages->sources[rule->source]).path;
            struct pfl_evidence evidence = {0};
            find(context, rule->source, rule->gravest, &evidence);
            pfl_buffer_set(&text, "%.*s", (int)(path.size - folder), path.at + folder);
            if (rule->sources > 1)
                pfl_putf(&text, ", and likewise %zu more", rule->sources - 1);
            pfl_putf(&text, ": %.*s", STR_ARGS(rule->gravest.message));
            pfl_page_finding(output, rule->gravest.severity, pfl_buffer_str(&text), &evidence);
        }
    }
    output->failed |= text.failed;
}

void pfl_put_group(struct pfl_buffer *out, struct pfl_str keys, struct pfl_str labels, struct pfl_str except)
{
    for (struct pfl_label key; pfl_labels_next(&keys, &key);) {
        struct pfl_str value = pfl_labels_find(labels, key.key).value;
        if (!except.at || pfl_str_order(key.key, except) != 0)
            pfl_putf(out, "%s%.*s=%.*s", out->size ? " " : "", STR_ARGS(key.key),
                     STR_ARGS(value.at ? value : pfl_cstr("none")));
    }
}

void pfl_grid_label_columns(struct pfl_grid *grid, struct pfl_str keys)
{
    SCOPED_BUFFER(heading);
    for (struct pfl_label key; pfl_labels_next(&keys, &key);)
        pfl_grid_column(grid, pfl_buffer_set(&heading, "%.*s", STR_ARGS(key.key)), !isnan(pfl_label_number(key.value)),
                        PFL_PLAIN);
    grid->text.failed |= heading.failed;
}

void pfl_grid_add_labels(struct pfl_grid *grid, struct pfl_str keys, struct pfl_str labels)
{
    for (struct pfl_label key; pfl_labels_next(&keys, &key);) {
        struct pfl_label label = pfl_labels_find(labels, key.key);
        pfl_grid_add(grid, label.key.at && !pfl_str_is(label.json, "null") ? label.value : pfl_cstr("-"));
    }
}
