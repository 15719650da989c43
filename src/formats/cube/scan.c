// Gives `samples` and `cube_values`, one metric after another. It holds only a few rows at a time.
#include "formats/cube/rows.h"
#include "table/schemas/cube.h"

enum { VALUES_PER_STEP = 1 << 17 };
/** Times are rounded one by one, so a caller may have a little less than its callees. */
enum { ROUNDING_NS = 1000 };

static const struct pfl_loss_kind negative_values = {
    "negative_values", "a value is below 0, or below that of its callees",
    "values are below 0, or below those of their callees",
    "their own cost counts as 0; the table `cube_values` has them as stored", true};
static const struct pfl_loss_kind rounded_values = {"rounded_values", "a value was rounded to a whole number",
                                                    "values were rounded to whole numbers",
                                                    "the table `cube_values` has them as stored", true};

struct cursor {
    struct pfl_scan *scan;
    const struct cube_profile *profile;
    size_t metric;
    uint32_t node;
    struct cube_rows rows, visits;
    int64_t *costs, *calls; /**< By location. */
    int64_t total, all_calls, negative;
};

// What an inclusive metric has for a call path includes its callees.
static pfl_error *read_own(struct cube_rows *rows, uint32_t node, size_t count, int64_t *out)
{
    memset(out, 0, count * sizeof *out);
    if (!cube_has_row(rows, node))
        return NULL;
    const struct cube_node *tree = rows->profile->nodes.at;
    TRY(cube_add_row(rows, node, 1, out));
    for (uint32_t callee = node + 1; rows->metric->inclusive && callee < tree[node].end; callee = tree[callee].end)
        TRY(cube_add_row(rows, callee, -1, out));
    return NULL;
}

static pfl_error *add_samples(struct cursor *cursor, const struct cube_metric *metric)
{
    const struct cube_profile *profile = cursor->profile;
    bool is_time = metric == profile->time; // It alone lists the calls that cost nothing.
    if (!cube_has_row(&cursor->rows, cursor->node) && !(is_time && cube_has_row(&cursor->visits, cursor->node)))
        return NULL;
    size_t count = profile->locations.count;
    TRY(read_own(&cursor->rows, cursor->node, count, cursor->costs));
    TRY(read_own(&cursor->visits, cursor->node, count, cursor->calls));
    struct pfl_batch *samples = cursor->scan->tables[TABLE_samples];
    const struct pfl_filter *filter = cursor->scan->filter;
    struct samples_row row = {
        .time = PFL_NULL_I64, .event = metric->name, .stack = profile->nodes.at[cursor->node].stack, .cpu = PFL_NONE};
    for (; row.track < count; row.track++) {
        row.weight = MAX(cursor->costs[row.track], 0);
        row.period = MAX(cursor->calls[row.track], 0);
        cursor->negative += cursor->costs[row.track] < (metric->in_seconds ? -ROUNDING_NS : 0);
        if (__builtin_add_overflow(cursor->total, row.weight, &cursor->total))
            return cube_too_large(&cursor->rows);
        if (__builtin_add_overflow(cursor->all_calls, row.period, &cursor->all_calls))
            return cube_too_large(&cursor->visits);
        if (samples && (row.weight || (is_time && row.period)) && pfl_filter_keeps_track(filter, row.track))
            TRY(samples_add(samples, row));
    }
    return NULL;
}

static pfl_error *add_values(struct cursor *cursor, const struct cube_metric *metric)
{
    struct pfl_batch *values = cursor->scan->tables[TABLE_cube_values];
    if (!cube_has_row(&cursor->rows, cursor->node))
        return NULL;
    TRY(cube_read_row(&cursor->rows, cursor->node));
    for (uint32_t track = 0; values && track < cursor->profile->locations.count; track++) {
        struct cube_values_row row = {metric->name,
                                      track,
                                      cursor->profile->nodes.at[cursor->node].stack,
                                      cube_value(&cursor->rows, track),
                                      metric->unit,
                                      metric->inclusive};
        if (row.value != 0 && pfl_filter_keeps_track(cursor->scan->filter, track))
            TRY(cube_values_add(values, row));
    }
    return NULL;
}

static pfl_error *read_some(struct cursor *cursor, const struct cube_metric *metric, bool *done)
{
    const struct cube_profile *profile = cursor->profile;
    const struct pfl_scan *scan = cursor->scan;
    bool sums = metric->summable && (scan->tables[TABLE_samples] || scan->audit);
    bool lists = scan->tables[TABLE_cube_values] || (scan->audit && !sums);
    *done = true;
    if (!metric->readable || !pfl_filter_keeps_metric(scan->filter, metric->name) || !(sums || lists))
        return NULL;
    if (!cursor->rows.metric)
        TRY(cube_rows_open(&cursor->rows, profile, metric, true));
    size_t step = MAX(VALUES_PER_STEP / profile->locations.count, 1);
    size_t count = cursor->rows.of_node || metric == profile->time ? profile->nodes.count : 0;
    for (size_t end = MIN(cursor->node + step, count); cursor->node < end; cursor->node++) {
        TRY(sums ? add_samples(cursor, metric) : NULL);
        TRY(lists ? add_values(cursor, metric) : NULL);
    }
    *done = cursor->node == count;
    return NULL;
}

static pfl_error *end_metric(struct cursor *cursor, const struct cube_metric *metric)
{
    struct pfl_scan *scan = cursor->scan;
    const char *name = pfl_dict_cstr(&scan->source->names, metric->name);
    TRY(pfl_lose(&scan->losses, &negative_values, cursor->negative, "%s", name));
    TRY(pfl_lose(&scan->losses, &rounded_values, cursor->rows.rounded, "%s", name));
    cube_rows_close(&cursor->rows);
    cursor->total = cursor->all_calls = cursor->negative = cursor->node = 0;
    cursor->metric++;
    return NULL;
}

pfl_error *cube_continue_scan(void *state, struct pfl_progress *progress)
{
    struct cursor *cursor = state;
    const struct cube_profile *profile = cursor->profile;
    const struct cube_metric *metric = &profile->metrics.at[cursor->metric];
    bool done;
    TRY(pfl_salvage(&cursor->scan->losses, profile->source->settings->options.salvage,
                    read_some(cursor, metric, &done)));
    if (done)
        TRY(end_metric(cursor, metric));
    double within = (double)cursor->node / (double)MAX(profile->nodes.count, 1);
    *progress = (struct pfl_progress){((double)cursor->metric + within) / (double)profile->metrics.count,
                                      cursor->metric == profile->metrics.count};
    return NULL;
}

pfl_error *cube_begin_scan(struct pfl_scan *scan, uint32_t partition, void **state)
{
    const struct cube_profile *profile = scan->source->state;
    if (pfl_filter_has_window(scan->filter) || !profile->metrics.count)
        return NULL;
    struct cursor *cursor;
    TRY(ALLOCATE(cursor, 1));
    *cursor = (struct cursor){scan, profile};
    *state = cursor;
    TRY(ALLOCATE(cursor->costs, profile->locations.count));
    TRY(ALLOCATE(cursor->calls, profile->locations.count));
    pfl_error *error = profile->visits ? cube_rows_open(&cursor->visits, profile, profile->visits, true) : NULL;
    if (error)
        cube_rows_close(&cursor->visits);
    return pfl_salvage(&scan->losses, scan->source->settings->options.salvage, error);
}

void cube_end_scan(void *state)
{
    struct cursor *cursor = state;
    cube_rows_close(&cursor->rows);
    cube_rows_close(&cursor->visits);
    free(cursor->costs);
    free(cursor->calls);
    free(cursor);
}
