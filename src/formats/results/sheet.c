#include "formats/results/sheet.h"

#include "base/long_work.h"
#include "base/units.h"

enum { ROWS_PER_STEP = 1 << 14, MOST_LINES_NAMED = 10 };

static const struct pfl_loss_kind bad_line = {"bad_line", "a line is not a result, and was skipped",
                                              "lines are not results, and were skipped",
                                              "mend or remove what should have been a result", false};

static const struct pfl_loss_kind open_end = {
    "unended_line", "the last line has no end, so the file may be cut short", NULL,
    "it was read as it stands; if it is whole, add a line break after it", false};

uint32_t pfl_sheet_find(const struct pfl_sheet *sheet, pfl_name benchmark, pfl_name config, pfl_name metric)
{
    return pfl_map_get(&sheet->index, benchmark, (uint64_t)config << 32 | metric);
}

pfl_error *pfl_sheet_series(struct pfl_sheet *sheet, struct pfl_series_names names, struct pfl_sheet_series **out)
{
    struct pfl_sheet_series series = {
        .baseline = PFL_NONE, .stated_count = PFL_NULL_I64, .stated_mean = NAN, .stated_median = NAN};
    TRY(pfl_sheet_name(sheet, names.benchmark, &series.benchmark));
    TRY(pfl_sheet_name(sheet, names.config.at ? names.config : pfl_cstr(""), &series.config));
    TRY(pfl_sheet_name(sheet, names.metric, &series.metric));
    size_t index = MIN(pfl_sheet_find(sheet, series.benchmark, series.config, series.metric), sheet->series.count);
    if (index == sheet->series.count) {
        TRY(pfl_sheet_name(sheet, names.unit.size ? names.unit : (struct pfl_str){0}, &series.unit));
        uint32_t quantity = pfl_map_get(&sheet->quantities, series.metric, series.unit);
        quantity = quantity == PFL_NONE ? pfl_quantity_of(names.metric, names.unit) : quantity;
        TRY(pfl_map_put(&sheet->quantities, series.metric, series.unit, quantity));
        series.higher_is_better = quantity == PFL_RATE;
        series.unclear = quantity == PFL_UNKNOWN_QUANTITY;
        TRY(pfl_map_put(&sheet->index, series.benchmark, (uint64_t)series.config << 32 | series.metric, index));
        TRY(VEC_PUSH(&sheet->series, series));
    }
    *out = &sheet->series.at[index];
    struct pfl_str unit = pfl_dict_str(&sheet->source->names, (*out)->unit);
    (*out)->factor = pfl_unit_factor(names.unit, unit);
    if (isnan((*out)->factor))
        return pfl_fail(PFL_CORRUPT, sheet->source->input.path, "give each metric one unit, or units of one kind",
                        "%.*s has %.*s in '%.*s' and in '%.*s', which cannot be converted", STR_ARGS(names.benchmark),
                        STR_ARGS(names.metric), STR_ARGS(unit), STR_ARGS(names.unit));
    return NULL;
}

pfl_error *pfl_sheet_add(struct pfl_sheet *sheet, struct pfl_sheet_series *series, uint32_t round, double value)
{
    TRY(pfl_check_turn(sheet->meter.job, sheet->samples.count));
    series->samples++;
    return VEC_PUSH(&sheet->samples,
                    (struct pfl_sheet_sample){(uint32_t)(series - sheet->series.at), round ? round : series->samples,
                                              value * series->factor});
}

pfl_error *pfl_sheet_fail(struct pfl_sheet *sheet, struct pfl_sheet_series *series, uint32_t round, struct pfl_str why)
{
    TRY(pfl_sheet_name(sheet, why.size ? why : pfl_cstr("failed"), &series->error));
    return pfl_sheet_add(sheet, series, round, NAN);
}

pfl_error *pfl_sheet_next_line(struct pfl_sheet *sheet, struct pfl_str *out)
{
    pfl_lines_next(&sheet->lines, out);
    return pfl_lines_report(&sheet->lines, &sheet->meter);
}

// A loss keeps the detail of its first case only, so the numbers of the next few lines are added to that.
pfl_error *pfl_sheet_bad_line(struct pfl_sheet *sheet, const char *why)
{
    struct pfl_losses *losses = &sheet->source->losses;
    TRY(pfl_lose(losses, &bad_line, 1, "line %zu: %s", sheet->lines.number, why));
    struct pfl_loss *loss = losses->list.at;
    while (loss->kind != &bad_line)
        loss++;
    if (loss->count == 1 || loss->count > MOST_LINES_NAMED)
        return NULL;
    SCOPED_BUFFER(detail);
    pfl_buffer_set(&detail, "%s%s line %zu", loss->detail, loss->count == 2 ? "; then" : ",", sheet->lines.number);
    TRY(pfl_buffer_check(&detail));
    free(loss->detail);
    loss->detail = TAKE(detail.at);
    return NULL;
}

pfl_error *pfl_sheet_check_end(struct pfl_sheet *sheet)
{
    struct pfl_str text = pfl_buffer_str(&sheet->lines.text);
    bool ended = pfl_str_ends(text, "\n") || pfl_str_ends(text, "\r");
    return pfl_lose(&sheet->source->losses, &open_end, !ended && sheet->series.count, "%s", "");
}

pfl_error *pfl_sheet_choose_baselines(struct pfl_sheet *sheet)
{
    SCOPED_MAP(cells);
    SCOPED_MAP(firsts);
    for (uint32_t i = 0; i < sheet->series.count; i++) {
        struct pfl_sheet_series *series = &sheet->series.at[i];
        series->decides = pfl_map_get(&cells, series->benchmark, series->config) == PFL_NONE;
        TRY(pfl_map_put(&cells, series->benchmark, series->config, i));
        uint32_t first = pfl_sheet_find(sheet, series->benchmark, sheet->series.at[0].config, series->metric);
        first = first != PFL_NONE ? first : MIN(pfl_map_get(&firsts, series->benchmark, series->metric), i);
        TRY(pfl_map_put(&firsts, series->benchmark, series->metric, first));
        series->baseline = first == i || series->stands_alone ? PFL_NONE : first;
        series->gated = series->decides && series->baseline != PFL_NONE;
    }
    return NULL;
}

static pfl_error *list_series(const struct pfl_sheet *sheet)
{
    const struct pfl_dict *names = &sheet->source->names;
    for (uint32_t i = 0; i < sheet->series.count; i++) {
        const struct pfl_sheet_series *series = &sheet->series.at[i];
        TRY(benchmark_series_add(
            &sheet->source->held.of[TABLE_benchmark_series],
            (struct benchmark_series_row){pfl_dict_str(names, series->benchmark), pfl_dict_str(names, series->config),
                                          pfl_dict_str(names, series->metric), pfl_dict_str(names, series->unit), i,
                                          series->baseline, series->decides, series->gated, series->higher_is_better,
                                          series->exact, pfl_dict_str(names, series->command),
                                          pfl_dict_str(names, series->error), pfl_dict_str(names, series->error_output),
                                          series->stated_count, series->stated_mean, series->stated_median,
                                          pfl_dict_str(names, series->identity), series->unclear,
                                          pfl_dict_str(names, series->left_running)}));
    }
    return NULL;
}

static pfl_error *no_results(const struct pfl_source *source)
{
    const char *detail = source->losses.list.count ? source->losses.list.at[0].detail : "";
    return pfl_fail(PFL_EMPTY, source->input.path, "the benchmarks may have failed; see what they printed",
                    "it holds no results%s%s%s", *detail ? " (" : "", detail, *detail ? ")" : "");
}

pfl_error *pfl_sheet_open(struct pfl_source *source, const struct pfl_job *job,
                          pfl_error *(*parse)(struct pfl_sheet *sheet))
{
    struct pfl_sheet *sheet;
    TRY(ALLOCATE(sheet, 1));
    source->state = sheet;
    sheet->source = source;
    TRY(pfl_lines_load(&source->input, &sheet->lines));
    sheet->meter = (struct pfl_meter){job, "reading", source->input.path, sheet->lines.text.size, 0};
    TRY(parse(sheet));
    TRY(pfl_buffer_check(&sheet->lines.text));
    pfl_lines_free(&sheet->lines);
    sheet->lines = (struct pfl_lines){0};
    if (!sheet->series.count)
        return no_results(source);
    source->partitions = 1;
    pfl_tables_add(&source->fills, TABLE_benchmark_series);
    if (source->origin_unix_ns == PFL_NULL_I64)
        source->origin_unix_ns = pfl_find_date(pfl_cstr(pfl_base_name(source->input.path)));
    if (source->origin_unix_ns == PFL_NULL_I64)
        source->origin_unix_ns = pfl_find_date(pfl_cstr(source->input.path + source->input_size));
    return list_series(sheet);
}

void pfl_sheet_close(struct pfl_source *source)
{
    struct pfl_sheet *sheet = TAKE(source->state);
    if (!sheet)
        return;
    pfl_lines_free(&sheet->lines);
    pfl_map_free(&sheet->index);
    pfl_map_free(&sheet->quantities);
    free(sheet->series.at);
    free(sheet->samples.at);
    free(sheet);
}

pfl_error *pfl_sheet_first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = PFL_NULL_I64;
    return NULL;
}

struct listing {
    struct pfl_scan *scan;
    size_t next;
};

pfl_error *pfl_sheet_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    if (!scan->tables[TABLE_measurements])
        return NULL;
    struct listing *listing;
    TRY(ALLOCATE(listing, 1));
    listing->scan = scan;
    *cursor = listing;
    return NULL;
}

static struct pfl_str name_if_wanted(const struct pfl_scan *scan, unsigned column, pfl_name name)
{
    return pfl_dict_str(&scan->source->names, pfl_scan_wants(scan, TABLE_measurements, column) ? name : 0);
}

pfl_error *pfl_sheet_next(void *cursor, struct pfl_progress *progress)
{
    struct listing *listing = cursor;
    const struct pfl_scan *scan = listing->scan;
    const struct pfl_sheet *sheet = scan->source->state;
    for (size_t end = MIN(listing->next + ROWS_PER_STEP, sheet->samples.count); listing->next < end; listing->next++) {
        struct pfl_sheet_sample sample = sheet->samples.at[listing->next];
        const struct pfl_sheet_series *series = &sheet->series.at[sample.series];
        TRY(measurements_add(scan->tables[TABLE_measurements],
                             (struct measurements_row){name_if_wanted(scan, measurements_benchmark, series->benchmark),
                                                       name_if_wanted(scan, measurements_config, series->config),
                                                       name_if_wanted(scan, measurements_metric, series->metric),
                                                       name_if_wanted(scan, measurements_unit, series->unit),
                                                       sample.round, sample.value, !isnan(sample.value),
                                                       sample.series}));
    }
    progress->done = listing->next == sheet->samples.count;
    progress->fraction = progress->done ? 1 : (double)listing->next / (double)sheet->samples.count;
    return NULL;
}
