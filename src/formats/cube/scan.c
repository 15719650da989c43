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
    struct pfl_batch unwanted; /**< Takes the samples of a scan that only checks them. */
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

static inline void fill(void *cells, size_t size, uint64_t pattern)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(4), may_alias));
    char *at = cells, *end = at + size;
#pragma GCC unroll 4
    for (; end - at >= (ptrdiff_t)sizeof(pair); at += sizeof(pair))
        *(pair *)at = (pair){pattern, pattern};
    if (at < end)
        memcpy(at, &(pair){pattern, pattern}, (size_t)(end - at));
}

// The columns that are the same for all locations of a call path.
static void fill_constants(struct pfl_batch *samples, size_t count, pfl_name event, uint32_t stack)
{
    const uint64_t twice = (UINT64_C(1) << 32) + 1;
    struct samples_arrays out = samples_of(samples);
    size_t row = samples->rows;
    fill(out.time + row, count * sizeof *out.time, (uint64_t)PFL_NULL_I64);
    fill(out.event + row, count * sizeof *out.event, event * twice);
    fill(out.stack + row, count * sizeof *out.stack, stack * twice);
    fill(out.cpu + row, count * sizeof *out.cpu, PFL_NONE * twice);
    fill(out.labels + row, count * sizeof *out.labels, 0);
    samples->rows += count;
}

// How many locations from the first on have a cost, and no value so large that their sums could overflow.
static size_t sum_usual(const int64_t *costs, const int64_t *calls, size_t count, int64_t *total, int64_t *all_calls)
{
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    enum { AT_ONCE = 8, USUAL_BITS = 48 };
    _Static_assert(PFL_BATCH_ROWS <= 1 << (62 - USUAL_BITS), "the sums must fit");
    pair cost_sums = {0}, call_sums = {0};
    size_t done = 0;
    for (; done + AT_ONCE <= MIN(count, PFL_BATCH_ROWS) && (*total | *all_calls) >> 62 == 0; done += AT_ONCE) {
        const pair *a = (const pair *)(costs + done), *b = (const pair *)(calls + done);
        pair bits = (a[0] - 1) | (a[1] - 1) | (a[2] - 1) | (a[3] - 1) | b[0] | b[1] | b[2] | b[3];
        if ((bits[0] | bits[1]) >> USUAL_BITS)
            break;
        cost_sums += a[0] + a[1] + a[2] + a[3];
        call_sums += b[0] + b[1] + b[2] + b[3];
    }
    *total += (int64_t)(cost_sums[0] + cost_sums[1]);
    *all_calls += (int64_t)(call_sums[0] + call_sums[1]);
    return done;
}

// Takes locations from `*next` on, as far as the batch has room. It stops before one whose sums would not fit.
static pfl_error *add_locations(struct cursor *cursor, const struct cube_metric *metric, struct pfl_batch *samples,
                                uint32_t *next)
{
    TRY(pfl_batch_reserve(samples));
    const struct samples_arrays out = samples_of(samples);
    const struct pfl_filter filter = *cursor->scan->filter;
    const int64_t *costs = cursor->costs, *calls = cursor->calls, least = metric->in_seconds ? -ROUNDING_NS : 0;
    const int64_t lists_calls = -(int64_t)(metric == cursor->profile->time);
    int64_t total = cursor->total, all_calls = cursor->all_calls;
    const struct cube_rows *too_large = NULL;
    size_t row = samples->rows, track = *next;
    size_t end = MIN(cursor->profile->locations.count, track + samples->capacity - row);
    size_t usual = filter.tracks ? 0 : sum_usual(costs + track, calls + track, end - track, &total, &all_calls);
    memcpy(out.weight + row, costs + track, usual * sizeof *costs);
    memcpy(out.period + row, calls + track, usual * sizeof *calls);
#pragma GCC unroll 8
    for (size_t i = 0; i < usual; i++)
        out.track[row + i] = (uint32_t)(track + i);
    for (row += usual, track += usual; track < end; track++) {
        int64_t weight = costs[track], period = calls[track];
        if (unlikely((weight | period) < 0)) {
            cursor->negative += weight < least;
            weight = MAX(weight, 0);
            period = MAX(period, 0);
        }
        total += weight;
        all_calls += period;
        if (unlikely((total | all_calls) < 0)) {
            too_large = total < 0 ? &cursor->rows : &cursor->visits;
            break;
        }
        out.track[row] = (uint32_t)track;
        out.weight[row] = weight;
        out.period[row] = period;
        row += (weight | (period & lists_calls)) && pfl_filter_keeps_track(&filter, (uint32_t)track);
    }
    fill_constants(samples, row - samples->rows, metric->name, cursor->profile->nodes.at[cursor->node].stack);
    cursor->total = total;
    cursor->all_calls = all_calls;
    *next = (uint32_t)track;
    return too_large ? cube_too_large(too_large) : NULL;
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
    for (uint32_t track = 0; track < count; pfl_batch_clear(&cursor->unwanted))
        TRY(add_locations(cursor, metric, samples ? samples : &cursor->unwanted, &track));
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
    *cursor = (struct cursor){scan, profile,
                              .unwanted = pfl_batch_of(TABLE_samples, scan->source->number, &scan->source->names)};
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
    pfl_batch_free(&cursor->unwanted);
    free(cursor->costs);
    free(cursor->calls);
    free(cursor);
}
