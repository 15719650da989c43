#include "formats/results/parsed_file.h"

#include "base/long_work.h"
#include "base/units.h"
#include "formats/results/date.h"

enum { ROWS_PER_STEP = 1 << 14, MOST_LINES_NAMED = 10 };

static const struct pfl_loss_kind bad_line = {"bad_line", "a line is not a result, and was skipped",
                                              "lines are not results, and were skipped",
                                              "mend or remove what should have been a result", false};

static const struct pfl_loss_kind open_end = {
    "unended_line", "the last line has no end, so the file may be cut short", NULL,
    "it was read as it stands; if it is whole, add a line break after it", false};

uint32_t pfl_parsed_find(const struct pfl_parsed_file *file, pfl_name benchmark, pfl_name config, pfl_name metric)
{
    return pfl_map_get(&file->index, benchmark, (uint64_t)config << 32 | metric);
}

pfl_error *pfl_parsed_series(struct pfl_parsed_file *file, struct pfl_series_names names,
                             struct pfl_parsed_series **out)
{
    struct pfl_parsed_series series = {
        .baseline = PFL_NONE, .stated_count = PFL_NULL_I64, .stated_mean = NAN, .stated_median = NAN};
    TRY(pfl_parsed_name(file, names.benchmark, &series.benchmark));
    TRY(pfl_parsed_name(file, names.config.at ? names.config : pfl_cstr(""), &series.config));
    TRY(pfl_parsed_name(file, names.metric, &series.metric));
    size_t index = MIN(pfl_parsed_find(file, series.benchmark, series.config, series.metric), file->series.count);
    if (index == file->series.count) {
        TRY(pfl_parsed_name(file, names.unit.size ? names.unit : (struct pfl_str){0}, &series.unit));
        uint32_t quantity = pfl_map_get(&file->quantities, series.metric, series.unit);
        quantity = quantity == PFL_NONE ? pfl_quantity_of(names.metric, names.unit) : quantity;
        TRY(pfl_map_put(&file->quantities, series.metric, series.unit, quantity));
        series.higher_is_better = quantity == PFL_RATE;
        series.unclear = quantity == PFL_UNKNOWN_QUANTITY;
        TRY(pfl_map_put(&file->index, series.benchmark, (uint64_t)series.config << 32 | series.metric, index));
        TRY(VEC_PUSH(&file->series, series));
    }
    *out = &file->series.at[index];
    struct pfl_str unit = pfl_dict_str(&file->source->names, (*out)->unit);
    (*out)->factor = pfl_unit_factor(names.unit, unit);
    if (isnan((*out)->factor))
        return pfl_fail(PFL_CORRUPT, file->source->input.path, "give each metric one unit, or units of one kind",
                        "%.*s has %.*s in '%.*s' and in '%.*s', which cannot be converted", STR_ARGS(names.benchmark),
                        STR_ARGS(names.metric), STR_ARGS(unit), STR_ARGS(names.unit));
    return NULL;
}

pfl_error *pfl_parsed_add(struct pfl_parsed_file *file, struct pfl_parsed_series *series, uint32_t round, double value)
{
    TRY(pfl_check_turn(file->meter.job, file->samples.count));
    series->samples++;
    return VEC_PUSH(&file->samples,
                    (struct pfl_parsed_sample){(uint32_t)(series - file->series.at), round ? round : series->samples,
                                               value * series->factor});
}

pfl_error *pfl_parsed_fail(struct pfl_parsed_file *file, struct pfl_parsed_series *series, uint32_t round,
                           struct pfl_str why)
{
    TRY(pfl_parsed_name(file, why.size ? why : pfl_cstr("failed"), &series->error));
    return pfl_parsed_add(file, series, round, NAN);
}

pfl_error *pfl_parsed_next_line(struct pfl_parsed_file *file, struct pfl_str *out)
{
    pfl_lines_next(&file->lines, out);
    return pfl_lines_report(&file->lines, &file->meter);
}

// A loss keeps the detail of its first case only, so the numbers of the next few lines are added to that.
pfl_error *pfl_parsed_bad_line(struct pfl_parsed_file *file, const char *why)
{
    struct pfl_losses *losses = &file->source->losses;
    TRY(pfl_lose(losses, &bad_line, 1, "line %zu: %s", file->lines.number, why));
    struct pfl_loss *loss = losses->list.at;
    while (loss->kind != &bad_line)
        loss++;
    if (loss->count == 1 || loss->count > MOST_LINES_NAMED)
        return NULL;
    SCOPED_BUFFER(detail);
    pfl_buffer_set(&detail, "%s%s line %zu", loss->detail, loss->count == 2 ? "; then" : ",", file->lines.number);
    TRY(pfl_buffer_check(&detail));
    free(loss->detail);
    loss->detail = TAKE(detail.at);
    return NULL;
}

pfl_error *pfl_parsed_check_end(struct pfl_parsed_file *file)
{
    struct pfl_str text = pfl_buffer_str(&file->lines.text);
    bool ended = pfl_str_ends(text, "\n") || pfl_str_ends(text, "\r");
    return pfl_lose(&file->source->losses, &open_end, !ended && file->series.count, "%s", "");
}

pfl_error *pfl_parsed_choose_baselines(struct pfl_parsed_file *file)
{
    SCOPED_MAP(cells);
    SCOPED_MAP(firsts);
    for (uint32_t i = 0; i < file->series.count; i++) {
        struct pfl_parsed_series *series = &file->series.at[i];
        series->decides = pfl_map_get(&cells, series->benchmark, series->config) == PFL_NONE;
        TRY(pfl_map_put(&cells, series->benchmark, series->config, i));
        uint32_t first = pfl_parsed_find(file, series->benchmark, file->series.at[0].config, series->metric);
        first = first != PFL_NONE ? first : MIN(pfl_map_get(&firsts, series->benchmark, series->metric), i);
        TRY(pfl_map_put(&firsts, series->benchmark, series->metric, first));
        series->baseline = first == i || series->stands_alone ? PFL_NONE : first;
        series->gated = series->decides && series->baseline != PFL_NONE;
    }
    return NULL;
}

static pfl_error *list_series(const struct pfl_parsed_file *file)
{
    const struct pfl_dict *names = &file->source->names;
    for (uint32_t i = 0; i < file->series.count; i++) {
        const struct pfl_parsed_series *series = &file->series.at[i];
        TRY(benchmark_series_add(
            file->source->held.of[TABLE_benchmark_series],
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

pfl_error *pfl_parsed_open(struct pfl_source *source, const struct pfl_job *job,
                           pfl_error *(*parse)(struct pfl_parsed_file *file))
{
    struct pfl_parsed_file *file;
    TRY(ALLOCATE(file, 1));
    source->state = file;
    file->source = source;
    TRY(pfl_lines_load(&source->input, &file->lines));
    file->meter = (struct pfl_meter){job, "reading", source->input.path, file->lines.text.size, 0};
    TRY(parse(file));
    TRY(pfl_buffer_check(&file->lines.text));
    pfl_lines_free(&file->lines);
    file->lines = (struct pfl_lines){0};
    if (!file->series.count)
        return no_results(source);
    source->partitions = 1;
    pfl_tables_add(&source->fills, TABLE_benchmark_series);
    if (source->origin_unix_ns == PFL_NULL_I64)
        source->origin_unix_ns = pfl_find_date(pfl_cstr(pfl_base_name(source->input.path)));
    if (source->origin_unix_ns == PFL_NULL_I64)
        source->origin_unix_ns = pfl_find_date(pfl_cstr(source->input.path + source->input_size));
    return list_series(file);
}

void pfl_parsed_close(struct pfl_source *source)
{
    struct pfl_parsed_file *file = TAKE(source->state);
    if (!file)
        return;
    pfl_lines_free(&file->lines);
    pfl_map_free(&file->index);
    pfl_map_free(&file->quantities);
    free(file->series.at);
    free(file->samples.at);
    free(file);
}

pfl_error *pfl_parsed_first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = PFL_NULL_I64;
    return NULL;
}

struct listing {
    struct pfl_scan *scan;
    size_t next;
};

pfl_error *pfl_parsed_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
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

pfl_error *pfl_parsed_next(void *cursor, struct pfl_progress *progress)
{
    struct listing *listing = cursor;
    const struct pfl_scan *scan = listing->scan;
    const struct pfl_parsed_file *file = scan->source->state;
    for (size_t end = MIN(listing->next + ROWS_PER_STEP, file->samples.count); listing->next < end; listing->next++) {
        struct pfl_parsed_sample sample = file->samples.at[listing->next];
        const struct pfl_parsed_series *series = &file->series.at[sample.series];
        TRY(measurements_add(scan->tables[TABLE_measurements],
                             (struct measurements_row){name_if_wanted(scan, measurements_benchmark, series->benchmark),
                                                       name_if_wanted(scan, measurements_config, series->config),
                                                       name_if_wanted(scan, measurements_metric, series->metric),
                                                       name_if_wanted(scan, measurements_unit, series->unit),
                                                       sample.round, sample.value, !isnan(sample.value),
                                                       sample.series}));
    }
    progress->done = listing->next == file->samples.count;
    progress->fraction = progress->done ? 1 : (double)listing->next / (double)file->samples.count;
    return NULL;
}
