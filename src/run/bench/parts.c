// The benchmarks that a harness reports: their names and metrics, their runs, and whether their verdicts are sure.
#include "base/number.h"
#include "base/units.h"
#include "run/bench/harness.h"

#define FOR_EACH_PART(cell, name)                                   \
    for (struct pfl_bench_part * (name) = (cell)->harness.parts.at; \
         (name) && (name) < (cell)->harness.parts.at + (cell)->harness.parts.count; (name)++)

static struct pfl_bench_part *look_up(const struct pfl_bench_cell *cell, const char *text, bool is_key)
{
    const struct pfl_bench_harness *harness = &cell->harness;
    pfl_name code = harness->parts.count ? pfl_dict_find(harness->texts, pfl_cstr(text)) : 0;
    uint32_t index = code ? pfl_map_get(&harness->index, is_key, code) : PFL_NONE;
    return index == PFL_NONE ? NULL : harness->parts.at + index;
}

struct pfl_bench_part *bench_find_part(const struct pfl_bench_cell *cell, const char *name)
{
    return look_up(cell, name, false);
}

static pfl_error *index_text(struct pfl_bench_harness *harness, const char *text, bool is_key)
{
    pfl_name code;
    TRY(pfl_intern(harness->texts, pfl_cstr(text), &code));
    return pfl_map_put(&harness->index, is_key, code, harness->parts.count - 1);
}

pfl_error *bench_add_part(struct pfl_bench *bench, struct pfl_bench_cell *cell, struct pfl_written_cell names,
                          struct pfl_bench_part **out)
{
    struct pfl_bench_harness *harness = &cell->harness;
    struct pfl_bench_part part = {cell->names};
    if (!harness->texts) {
        TRY(ALLOCATE(harness->texts, 1));
        pfl_dict_init(harness->texts);
    }
    part.names.part_of = cell->names.benchmark;
    TRY(pfl_heap_copy(&bench->suite.heap, pfl_cstr(names.benchmark), &part.names.benchmark));
    TRY(pfl_heap_copy(&bench->suite.heap, pfl_cstr(names.reported_as), &part.names.reported_as));
    TRY(pfl_heap_copy(&bench->suite.heap, pfl_cstr(names.gate), &part.names.gate));
    TRY(VEC_PUSH(&harness->parts, part));
    *out = harness->parts.at + harness->parts.count - 1;
    TRY(index_text(harness, part.names.benchmark, false));
    return index_text(harness, part.names.reported_as, true);
}

void bench_free_parts(struct pfl_bench_cell *cell)
{
    FOR_EACH_PART(cell, part)
    free(part->figures.at);
    free(cell->harness.parts.at);
    pfl_map_free(&cell->harness.index);
    if (cell->harness.texts)
        pfl_dict_free(cell->harness.texts);
    free(cell->harness.texts);
}

static void put_name(struct pfl_buffer *out, const struct pfl_result_cell *reported)
{
    pfl_putf(out, "%.*s%s%.*s", STR_ARGS(reported->benchmark), reported->config.size ? " " : "",
             STR_ARGS(reported->config));
}

// A reader's name for a benchmark depends on what else its file holds, and its identity does not. So the first name
// that any cell has for an identity stays.
static pfl_error *choose_name(const struct pfl_bench_run *run, const struct pfl_result_cell *reported, const char *key,
                              struct pfl_buffer *out)
{
    const struct pfl_bench_cell *cell = run->cell;
    const char *whole = cell->names.benchmark;
    if (run->bench->suite.path || strcmp(whole, "bench") != 0)
        pfl_putf(out, "%s/", whole);
    size_t prefix = out->size;
    put_name(out, reported);
    FOR_EACH_CELL (run->bench, other) {
        const struct pfl_bench_part *twin = look_up(other, key, true);
        if (twin && strcmp(other->names.benchmark, whole) == 0)
            pfl_buffer_set(out, "%s", twin->names.benchmark);
    }
    for (unsigned number = 1;
         !out->failed && (bench_find_part(cell, pfl_buffer_cstr(out)) || pfl_str_is(pfl_buffer_str(out), whole));
         number++) {
        out->size = prefix;
        pfl_puts(out, key);
        if (number > 1)
            pfl_putf(out, " #%u", number);
    }
    return pfl_buffer_check(out);
}

// The results file has one unit and direction for a metric's name. `*factor` brings a value into that unit.
static pfl_error *find_metric(struct pfl_bench_run *run, const struct benchmark_series_row *about, const char **name,
                              double *factor)
{
    struct pfl_bench *bench = run->bench;
    SCOPED_BUFFER(text);
    pfl_put_str(&text, about->metric);
    for (const struct pfl_measure *known; (known = bench_find_measure(bench, pfl_buffer_cstr(&text)));) {
        *name = known->written.name;
        *factor = pfl_unit_factor(about->unit, pfl_cstr(known->written.unit));
        if (!isnan(*factor) && known->written.higher_is_better == about->higher_is_better)
            return NULL;
        pfl_putf(&text, " (%.*s)", STR_ARGS(about->unit.size ? about->unit : pfl_cstr("no unit")));
        TRY(pfl_buffer_check(&text));
    }
    TRY(pfl_buffer_check(&text));
    struct pfl_written_metric metric = {.higher_is_better = about->higher_is_better, .has_direction = !about->unclear};
    TRY(pfl_heap_copy(&bench->suite.heap, pfl_buffer_str(&text), &metric.name));
    if (about->unit.size)
        TRY(pfl_heap_copy(&bench->suite.heap, about->unit, &metric.unit));
    *name = metric.name;
    *factor = 1;
    run->has_news = true;
    return VEC_PUSH(&bench->measures, (struct pfl_measure){metric});
}

// The repeats within one process share its luck, so they give one figure.
static double figure_of(const struct pfl_result *result)
{
    return pfl_quantile(result->file_medians.at, result->file_medians.count, 0.5);
}

static pfl_error *find_or_add_part(struct pfl_bench_run *run, const struct pfl_result_cell *reported,
                                   const struct pfl_result *deciding, struct pfl_bench_part **out)
{
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(name);
    if (reported->identity.at)
        pfl_put_str(&key, reported->identity);
    else
        put_name(&key, reported);
    struct pfl_written_cell names = {.reported_as = pfl_buffer_cstr(&key), .gate = run->cell->names.gate};
    TRY(pfl_buffer_check(&key));
    *out = look_up(run->cell, names.reported_as, true);
    if (*out)
        return NULL;
    TRY(choose_name(run, reported, names.reported_as, &name));
    names.benchmark = pfl_buffer_cstr(&name);
    if (deciding)
        TRY(find_metric(run, &deciding->about, &names.gate, &(double){0}));
    run->has_news = true;
    return bench_add_part(run->bench, run->cell, names, out);
}

static pfl_error *add_value(struct pfl_bench_run *run, const struct pfl_result *result, struct pfl_bench_report *report)
{
    struct pfl_written_value value;
    if (result->failed && !report->error)
        TRY(pfl_heap_copy(&run->bench->suite.heap, result->about.error.size ? result->about.error : pfl_cstr("failed"),
                          &report->error));
    if (!result->file_medians.count)
        return NULL;
    TRY(find_metric(run, &result->about, &value.metric, &value.value));
    value.value *= figure_of(result);
    return VEC_PUSH(&report->values, value);
}

static pfl_error *nothing_decides(const struct pfl_bench_run *run, const struct pfl_result_set *set)
{
    SCOPED_BUFFER(hint);
    for (size_t i = 0; i < set->results.count; i++)
        if (set->results.at[i].cell == 0)
            pfl_putf(&hint, "%s%.*s", hint.size ? ", " : "give --gate one of ",
                     STR_ARGS(set->results.at[i].about.metric));
    return run->cell->harness.gate
               ? bench_cell_fails(pfl_buffer_cstr(&hint), "its results have no metric '%.*s'",
                                  STR_ARGS(set->criteria.metric))
               : bench_cell_fails(pfl_buffer_cstr(&hint), "its results do not say which metric decides");
}

pfl_error *bench_add_reports(struct pfl_bench_run *run, struct pfl_result_set *set)
{
    SCOPED_MAP(places);
    bool is_first = !run->cell->harness.parts.count;
    size_t ungated = 0;
    for (uint32_t i = 0; i < set->cells.count; i++) {
        const struct pfl_result_cell *reported = set->cells.at + i;
        const struct pfl_result *deciding = pfl_find_result(set, reported, (struct pfl_str){0});
        ungated += !deciding && !reported->failed;
        if (!reported->failed && !(deciding && deciding->file_medians.count))
            continue;
        struct pfl_bench_part *part;
        TRY(find_or_add_part(run, reported, deciding, &part));
        TRY(pfl_map_put(&places, 0, i, run->reports.count));
        TRY(VEC_PUSH(&run->reports, (struct pfl_bench_report){(size_t)(part - run->cell->harness.parts.at)}));
    }
    if (!run->reports.count)
        return nothing_decides(run, set);
    if (ungated && is_first)
        bench_note(run->bench, "%s: left out %zu benchmark%s without a deciding metric", run->cell->label, ungated,
                   pfl_plural((int64_t)ungated));
    for (size_t i = 0; i < set->results.count; i++) {
        uint32_t place = pfl_map_get(&places, 0, set->results.at[i].cell);
        if (place != PFL_NONE)
            TRY(add_value(run, set->results.at + i, run->reports.at + place));
    }
    return NULL;
}

// What only the baseline reports is listed too, so that a gate knows that it is missing.
pfl_error *bench_list_cell(const struct pfl_bench_cell *cell, pfl_written_cells *out)
{
    const struct pfl_bench_cell *baseline = cell->baseline;
    struct pfl_written_cell whole = cell->names;
    if (cell->harness.parts.count)
        whole.harness = cell->harness.channel == PFL_IN_FILES ? "results" : "stdout";
    TRY(VEC_PUSH(out, whole));
    FOR_EACH_PART(cell, part)
    TRY(VEC_PUSH(out, part->names));
    for (size_t i = 0; baseline && i < baseline->harness.parts.count; i++) {
        struct pfl_written_cell absent = cell->names, theirs = baseline->harness.parts.at[i].names;
        absent.benchmark = theirs.benchmark;
        absent.gate = theirs.gate;
        absent.part_of = whole.benchmark;
        if (!bench_find_part(cell, absent.benchmark))
            TRY(VEC_PUSH(out, absent));
    }
    return NULL;
}

static pfl_error *record_report(struct pfl_bench_run *run, const struct pfl_bench_report *report,
                                const struct pfl_written_run *whole)
{
    struct pfl_bench_part *part = run->cell->harness.parts.at + report->part;
    struct pfl_written_run line = {&part->names,  MAX(whole->round, 1),        whole->order,
                                   report->error, .values = report->values.at, .value_count = report->values.count};
    if (part->failed || (!whole->round && !report->error))
        return NULL;
    if (report->error) {
        bench_warn(run->bench, true,
                   bench_cell_fails(NULL, "%s: %s: %s", run->cell->label, part->names.benchmark, report->error));
        part->failed = run->cell->harness.has_failure = true;
    }
    for (size_t i = 0; !report->error && i < report->values.count; i++)
        if (strcmp(report->values.at[i].metric, part->names.gate) == 0)
            TRY(bench_set_figure(&part->figures, line.round, report->values.at[i].value));
    return pfl_results_write_run(&run->bench->writer, &line);
}

pfl_error *bench_record_parts(struct pfl_bench_run *run, const struct pfl_written_run *whole)
{
    if (run->has_news)
        TRY(bench_write_header(run->bench));
    for (size_t i = 0; !whole->error && i < run->reports.count; i++)
        TRY(record_report(run, run->reports.at + i, whole));
    for (size_t i = 0; whole->error && i < run->cell->harness.parts.count; i++) {
        struct pfl_written_run line = *whole;
        line.cell = &run->cell->harness.parts.at[i].names;
        TRY(pfl_results_write_run(&run->bench->writer, &line));
    }
    return NULL;
}

unsigned bench_count_comparisons(const struct pfl_bench *bench)
{
    size_t count = bench->judging.comparisons;
    FOR_EACH_CELL (bench, cell)
        if (cell->baseline && cell->baseline->harness.parts.count)
            count += cell->baseline->harness.parts.count - 1;
    return (unsigned)count;
}

static bool has_run(const struct pfl_bench_part *part, unsigned round)
{
    return part && !part->failed && round <= part->figures.count && !isnan(part->figures.at[round - 1]);
}

pfl_error *bench_look_at_parts(struct pfl_bench *bench, struct pfl_bench_cell *cell, unsigned round)
{
    struct pfl_judging judging = bench->judging;
    judging.comparisons = bench_count_comparisons(bench);
    SCOPED_FREE double *before = NULL;
    TRY(ALLOCATE(before, 2 * (size_t)round));
    double *after = before + round;
    cell->settled = true;
    FOR_EACH_PART(cell, part)
    {
        const struct pfl_bench_part *baseline = bench_find_part(cell->baseline, part->names.benchmark);
        const struct pfl_measure *measure = bench_find_measure(bench, part->names.gate);
        if (!measure || !has_run(part, round) || !has_run(baseline, round))
            continue;
        size_t pairs = 0;
        for (unsigned i = 0; i < round; i++) {
            before[pairs] = baseline->figures.at[i];
            after[pairs] = part->figures.at[i];
            pairs += !isnan(before[pairs] + after[pairs]);
        }
        struct pfl_judgement judgement;
        judging.higher_is_better = measure->written.higher_is_better;
        TRY(pfl_judge_rounds(before, after, pairs, &judging, &judgement));
        cell->settled &= judgement.verdict != PFL_NO_VERDICT && judgement.verdict != PFL_INCONCLUSIVE;
    }
    return NULL;
}
