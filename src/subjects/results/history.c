#include "subjects/results/history.h"

#include "base/units.h"
#include "engine/findings.h"
#include "import/labels.h"
#include "subjects/results/file_order.h"
#include "subjects/results/judge.h"
#include "subjects/results/name_list.h"
#include "subjects/results/steps.h"
#include "subjects/results/tables.h"

/** With this many files to a series, they are a history. A step trips a gate until so many files have followed it. */
enum { FEWEST_FOR_HISTORY = 6, NEWEST_GATED = 10 };

enum trouble { NO_TROUBLE, FAILED, UNUSABLE };

struct point {
    size_t series, file, place;
    int64_t count;
    double median; /**< NaN if it has none. */
    enum trouble trouble;
};

struct history {
    struct pfl_result_set series; /**< Their names only. */
    struct pfl_result_files files;
    VEC(struct point) points;
};

pfl_error *pfl_history_add(void **combined, const struct pfl_table_set *tables, bool was_found,
                           const struct pfl_result_set *set)
{
    struct history *history = *combined;
    if (!history) {
        TRY(ALLOCATE(history, 1));
        pfl_result_set_init(&history->series, set->criteria);
        *combined = history;
    }
    struct sources_row source = sources_get(tables->of[TABLE_sources], 0);
    struct pfl_result_file file = {source.path, source.origin_unix_ns, pfl_metadata_value(tables, "commit"),
                                   pfl_label_number(pfl_metadata_value(tables, "commit_time")),
                                   pfl_label_number(pfl_metadata_value(tables, "commit_depth"))};
    TRY(pfl_result_set_keep(&history->series, &file.path));
    if (file.commit.size)
        TRY(pfl_result_set_keep(&history->series, &file.commit));
    TRY(VEC_PUSH(&history->files.list, file));
    history->files.any_found |= was_found;
    for (const struct pfl_result *result = set->results.at; result < set->results.at + set->results.count; result++) {
        struct point point = {.file = history->files.list.count - 1,
                              .count =
                                  result->values.count ? (int64_t)result->values.count : result->about.stated_count};
        TRY(pfl_result_set_series(&history->series, result->about, &point.series));
        double factor = pfl_unit_factor(result->about.unit, history->series.results.at[point.series].about.unit);
        const struct pfl_result_cell *cell = &set->cells.at[result->cell];
        point.median = pfl_result_median(result) * factor;
        point.trouble = cell->failed ? FAILED : isnan(factor) || cell->left_running.at ? UNUSABLE : NO_TROUBLE;
        if (!isnan(point.median) || point.trouble)
            TRY(VEC_PUSH(&history->points, point));
    }
    return NULL;
}

static int oldest_first(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->series != b->series ? ORDER(a->series, b->series) : ORDER(a->place, b->place);
}

struct listing {
    const struct history *history;
    double level, threshold;
    struct pfl_table_set *out;
    struct pfl_name_list failed, unusable, missing;
};

static void free_listing(struct listing *listing)
{
    pfl_name_list_free(&listing->failed);
    pfl_name_list_free(&listing->unusable);
    pfl_name_list_free(&listing->missing);
}

// The last slowdown, if the steps after it have left it standing by the threshold or more. Else the last step.
static size_t find_standing(const pfl_steps *steps, bool higher_is_better, double threshold)
{
    double sign = higher_is_better ? -1 : 1;
    for (size_t i = steps->count; i--;) {
        struct pfl_step step = steps->at[i];
        if (sign * (step.after - step.before) <= 0)
            continue;
        if (i + 1 == steps->count ||
            sign * (steps->at[steps->count - 1].after - step.before) >= threshold * fabs(step.before))
            return i;
    }
    return steps->count - 1;
}

static pfl_error *list_series(const struct listing *listing, const struct point *points, size_t count)
{
    const struct benchmark_series_row *about = &listing->history->series.results.at[points->series].about;
    SCOPED_VEC VEC(double) medians = {0};
    SCOPED_VEC VEC(const struct pfl_result_file *) files = {0};
    for (const struct point *point = points; point < points + count; point++) {
        const struct pfl_result_file *file = &listing->history->files.list.at[point->file];
        if (isnan(point->median))
            continue;
        TRY(VEC_PUSH(&medians, point->median));
        TRY(VEC_PUSH(&files, file));
        TRY(history_add(listing->out->of[TABLE_history],
                        (struct history_row){about->benchmark, about->config, about->metric, about->unit, file->path,
                                             file->unix_ns, point->count, point->median, file->commit}));
    }
    SCOPED_VEC pfl_steps steps = {0};
    TRY(pfl_find_steps(medians.at, medians.count, listing->level, listing->threshold, &steps));
    size_t standing = find_standing(&steps, about->higher_is_better, listing->threshold);
    for (size_t i = 0; i < steps.count && files.count; i++) {
        struct pfl_step step = steps.at[i];
        struct pfl_judgement found = pfl_judge_exact(
            step.before, step.after, &(struct pfl_judging){.higher_is_better = about->higher_is_better});
        bool is_unclear = about->unclear && (!about->decides || found.verdict == PFL_FASTER);
        size_t since = files.count - step.at + files.at[files.count - 1]->later;
        TRY(steps_add(
            listing->out->of[TABLE_steps],
            (struct steps_row){about->benchmark, about->config, about->metric, about->unit, files.at[step.at]->path,
                               files.at[step.at]->unix_ns, files.at[step.at - 1]->path, step.before, step.after,
                               found.change, pfl_cstr(is_unclear ? NULL : pfl_verdict_name(found.verdict)), step.p,
                               (int64_t)since, listing->threshold,
                               about->decides && (i + 1 == steps.count || i == standing) && since <= NEWEST_GATED,
                               files.at[step.at]->commit, files.at[step.at - 1]->commit}));
    }
    return NULL;
}

// A benchmark is missing if the others of its last file have exactly one more. After that, it has been removed.
static void check_newest(struct listing *listing, const struct point *newest)
{
    const struct benchmark_series_row *about = &listing->history->series.results.at[newest->series].about;
    size_t later = listing->history->files.list.at[newest->file].later;
    struct pfl_name_list *list = later == 1 && !newest->trouble ? &listing->missing
                                 : later                        ? NULL
                                 : newest->trouble == FAILED    ? &listing->failed
                                 : newest->trouble == UNUSABLE  ? &listing->unusable
                                                                : NULL;
    if (list && about->decides)
        pfl_name_list_add(list, about->benchmark, about->config);
}

static pfl_error *list_findings(const struct listing *listing, bool order_is_known)
{
    const struct {
        const struct pfl_name_list *names;
        const char *rule, *before, *after;
    } troubles[] = {
        {&listing->failed, "newest_failed", "In the newest file, a run failed of ", "."},
        {&listing->missing, "newest_missing", "The newest file lacks ", ", which the one before it has."},
        {&listing->unusable, "newest_unusable", "The newest file cannot be compared for ",
         ": its unit is another, or its runs left work running."},
    };
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < COUNT_OF(troubles); i++) {
        if (!troubles[i].names->count)
            continue;
        pfl_puts(&message, troubles[i].before);
        pfl_name_list_put(&message, troubles[i].names);
        pfl_puts(&message, troubles[i].after);
        TRY(pfl_findings_add(&findings, (struct pfl_finding){pfl_cstr(troubles[i].rule), .warning = true}, &message));
    }
    if (!order_is_known) {
        pfl_puts(&message, "Not every file has a date, so it is not known which is the newest. Put a date such as "
                           "2024-05-31 into their names, or name the files oldest first.");
        TRY(pfl_findings_add(&findings, (struct pfl_finding){pfl_cstr("undated"), .warning = true}, &message));
    }
    pfl_putf(&message, "A step counts from %g%%%s.", listing->threshold * 100,
             listing->history->series.criteria.has_threshold ? ""
                                                             : ", the allowance for drift, which --threshold replaces");
    TRY(pfl_findings_add(&findings, (struct pfl_finding){pfl_cstr("history")}, &message));
    return pfl_findings_list(&findings, listing->out);
}

static size_t end_of_series(const struct history *history, size_t first)
{
    const struct point *points = history->points.at;
    return FIRST_WITHOUT(i, first, history->points.count, points[i].series == points[first].series);
}

pfl_error *pfl_history_list(void *combined, struct pfl_table_set *out)
{
    struct history *history = combined;
    struct point *points = history->points.at;
    bool order_is_known;
    TRY(pfl_result_set_finish(&history->series));
    TRY(pfl_order_files(&history->files, &order_is_known));
    for (size_t i = 0; i < history->points.count; i++)
        points[i].place = history->files.list.at[points[i].file].place;
    VEC_SORT(&history->points, oldest_first);
    size_t longest = 0;
    for (size_t first = 0, end; first < history->points.count; first = end) {
        end = end_of_series(history, first);
        longest = MAX(longest, end - first);
        for (size_t i = first; i < end; i++)
            history->files.list.at[points[i].file].later =
                MAX(history->files.list.at[points[i].file].later, end - 1 - i);
    }
    const struct pfl_criteria *criteria = &history->series.criteria;
    SCOPED(free_listing)
    struct listing listing = {history, PFL_FALSE_ALARMS / (double)MAX(history->series.cells.count, 1),
                              criteria->has_threshold ? criteria->threshold : PFL_DRIFT_ALLOWANCE, out};
    listing.threshold = longest < FEWEST_FOR_HISTORY ? INFINITY : listing.threshold;
    for (size_t first = 0, end; first < history->points.count; first = end) {
        end = end_of_series(history, first);
        TRY(list_series(&listing, points + first, end - first));
        check_newest(&listing, &points[end - 1]);
    }
    return longest < FEWEST_FOR_HISTORY ? NULL : list_findings(&listing, order_is_known);
}

void pfl_history_destroy(void *combined)
{
    struct history *history = combined;
    pfl_result_set_free(&history->series);
    free(history->files.list.at);
    free(history->points.at);
    free(history);
}
