// The tree that experiment-scripts' plots read: METRIC/VARIED_KEY/STATISTIC/STATISTIC_OVER_TRIALS/OTHER_KEYS.csv.
#include "subjects/realtime/export/trials.h"

#include "base/folder.h"
#include "base/number.h"
#include "base/text.h"
#include "import/labels.h"
#include "subjects/exporter.h"
#include "subjects/realtime/subject.h"
#include "table/schemas/litmus.h"

enum statistic { LEAST, GREATEST, MEAN, VARIANCE };

static const char *const statistic_names[] = {"Min", "Max", "Avg", "Var"};

/** Within a trial, and over the trials. */
static const enum statistic leaves[][2] = {{LEAST, LEAST},   {GREATEST, GREATEST}, {LEAST, MEAN},
                                           {GREATEST, MEAN}, {MEAN, MEAN},         {VARIANCE, MEAN}};

/** A trial's place in the files of one varied key. */
struct point {
    const char *line; /**< The file's name. */
    struct pfl_str x;
    const struct pfl_trial *trial;
};

struct tree {
    const char *folder;
    const struct pfl_trials *trials;
    VEC(struct pfl_str) keys; /**< Those that vary, in the order that file names have them. */
    VEC(struct point) points;
    struct pfl_arena names;
    size_t files;
};

static void free_tree(struct tree *tree)
{
    free(tree->keys.at);
    free(tree->points.at);
    pfl_arena_free(&tree->names);
}

// As Python's str() spells it.
static struct pfl_str value_of(const struct pfl_trial *trial, struct pfl_str key)
{
    struct pfl_label label = pfl_labels_find(pfl_cstr(trial->labels), key);
    if (!label.key.at || pfl_str_is(label.json, "null"))
        return pfl_cstr("None");
    return pfl_str_is(label.json, "true")    ? pfl_cstr("True")
           : pfl_str_is(label.json, "false") ? pfl_cstr("False")
                                             : label.value;
}

static int last_first(const void *left, const void *right)
{
    return pfl_str_order(*(const struct pfl_str *)right, *(const struct pfl_str *)left);
}

// Keys that only tell repetitions apart never count.
static bool is_new_key(const struct tree *tree, struct pfl_str key)
{
    for (size_t i = 0; i < tree->keys.count; i++)
        if (pfl_str_order(tree->keys.at[i], key) == 0)
            return false;
    return !pfl_str_is(key, "trial") && !pfl_str_is(key, "seq") && !pfl_str_is(key, "clock-frequency");
}

// A key varies if two trials have different values for it.
static pfl_error *find_keys(struct tree *tree)
{
    SCOPED_BUFFER(first_values);
    for (size_t i = 0; i < tree->trials->list.count; i++) {
        struct pfl_str labels = pfl_cstr(tree->trials->list.at[i].labels);
        for (struct pfl_label label; pfl_labels_next(&labels, &label);) {
            struct pfl_str first = pfl_labels_find(pfl_buffer_str(&first_values), label.key).value;
            if (!first.at) {
                pfl_labels_set(&first_values, label.key, label.json);
            } else if (pfl_str_order(first, label.value) != 0 && is_new_key(tree, label.key)) {
                TRY(VEC_PUSH(&tree->keys, label.key));
            }
        }
    }
    VEC_SORT(&tree->keys, last_first);
    return pfl_buffer_check(&first_values);
}

static void put_name(struct pfl_buffer *out, struct pfl_str text, const char *reserved)
{
    size_t start = out->size;
    pfl_put_printable(out, text);
    for (size_t i = start; i < out->size; i++)
        out->at[i] = strchr(reserved, out->at[i]) ? '-' : out->at[i];
}

static pfl_error *add_point(struct tree *tree, const struct pfl_trial *trial, size_t varied)
{
    SCOPED_BUFFER(line);
    for (size_t i = 0; i < tree->keys.count; i++) {
        if (i == varied)
            continue;
        pfl_puts(&line, line.size ? "_" : "");
        put_name(&line, tree->keys.at[i], "/_=");
        pfl_putc(&line, '=');
        put_name(&line, value_of(trial, tree->keys.at[i]), "/_=");
    }
    pfl_puts(&line, line.size ? "" : "line");
    struct point point = {line.failed ? NULL : pfl_arena_copy(&tree->names, pfl_buffer_str(&line)),
                          value_of(trial, tree->keys.at[varied]), trial};
    return point.line ? VEC_PUSH(&tree->points, point) : pfl_no_memory();
}

static int by_line(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    int order = strcmp(a->line, b->line);
    order = order ? order : pfl_label_order(a->x, b->x);
    return order ? order : ORDER(a->trial, b->trial);
}

static double statistic_of(struct pfl_moments moments, enum statistic statistic)
{
    const double values[] = {moments.min, moments.max, (double)moments.mean, (double)(moments.squares / moments.count)};
    return values[statistic];
}

// Tells how many rows it has put.
static size_t put_rows(struct pfl_buffer *out, const struct point *points, size_t count, size_t metric,
                       const enum statistic *leaf)
{
    size_t rows = 0;
    struct pfl_moments over_trials = {0};
    for (size_t i = 0; i < count; i++) {
        if (points[i].trial->of[metric].count)
            pfl_moments_add(&over_trials, pfl_moments_of(statistic_of(points[i].trial->of[metric], leaf[0])));
        if (!over_trials.count || (i + 1 < count && pfl_str_order(points[i].x, points[i + 1].x) == 0))
            continue;
        pfl_putf(out, "%.*s,", STR_ARGS(points[i].x));
        pfl_put_double(out, statistic_of(over_trials, leaf[1]));
        pfl_putc(out, '\n');
        over_trials = (struct pfl_moments){0};
        rows++;
    }
    return rows;
}

// The plots cannot read a file with a single row.
static pfl_error *write_line(struct tree *tree, struct pfl_str key, const struct point *points, size_t count)
{
    SCOPED_BUFFER(rows);
    SCOPED_BUFFER(name);
    for (size_t metric = 0; metric < PFL_PLOTTED; metric++) {
        for (size_t i = 0; i < COUNT_OF(leaves); i++) {
            rows.size = 0;
            if (put_rows(&rows, points, count, metric, leaves[i]) < 2)
                break;
            pfl_buffer_set(&name, "%s/", pfl_plotted_names[metric]);
            put_name(&name, key, pfl_str_starts(key, ".") ? "/." : "/");
            pfl_putf(&name, "/%s/%s/%s.csv", statistic_names[leaves[i][0]], statistic_names[leaves[i][1]],
                     points->line);
            TRY(pfl_buffer_check(rows.failed ? &rows : &name));
            TRY(pfl_folder_write(tree->folder, pfl_buffer_cstr(&name), pfl_buffer_str(&rows)));
            tree->files++;
        }
    }
    return NULL;
}

// Only numbers make an axis.
static pfl_error *write_key(struct tree *tree, size_t varied)
{
    tree->points.count = 0;
    for (size_t i = 0; i < tree->trials->list.count; i++)
        if (!isnan(pfl_label_number(value_of(&tree->trials->list.at[i], tree->keys.at[varied]))))
            TRY(add_point(tree, &tree->trials->list.at[i], varied));
    VEC_SORT(&tree->points, by_line);
    const struct point *points = tree->points.at;
    for (size_t first = 0, end; first < tree->points.count; first = end) {
        end = FIRST_WITHOUT(i, first, tree->points.count, strcmp(points[i].line, points[first].line) == 0);
        TRY(write_line(tree, tree->keys.at[varied], points + first, end - first));
    }
    return NULL;
}

static pfl_error *nothing_to_plot(const struct tree *tree)
{
    SCOPED_BUFFER(hint);
    for (size_t i = tree->keys.count; i--;)
        pfl_putf(&hint, "%s%.*s", hint.size ? ", " : "what varies here is ", STR_ARGS(tree->keys.at[i]));
    pfl_putf(&hint, "%s`perfloom report` has the figures, and takes --group-by", hint.size ? "; " : "");
    return pfl_fail(PFL_EMPTY, NULL, pfl_buffer_cstr(&hint),
                    "there is nothing to plot: no two experiments differ in just one number, such as tasks");
}

static pfl_error *write_tree(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output)
{
    SCOPED(pfl_trials_free) struct pfl_trials trials = {0};
    TRY(pfl_measure_trials(trace, &trials));
    if (!pfl_tables_have_any(trials.fills, pfl_parse_exps_exporter.needs))
        return pfl_export_does_not_apply(&pfl_parse_exps_exporter, trials.fills);
    SCOPED(free_tree) struct tree tree = {options->folder, &trials};
    TRY(find_keys(&tree));
    for (size_t i = 0; i < tree.keys.count; i++)
        TRY(write_key(&tree, i));
    return tree.files ? NULL : nothing_to_plot(&tree);
}

const struct pfl_exporter pfl_parse_exps_exporter = {
    .name = "parse-exps",
    .about = "the tree of CSV files that experiment-scripts plots, in -o DIR",
    .needs = PFL_LIST(&TABLE_overhead_samples, &TABLE_jobs),
    .writes_folder = true,
    .write_all = write_tree,
};
