// Google Benchmark's JSON. Times are turned into nanoseconds, since rows may differ in their unit.
#include "base/units.h"
#include "formats/results/json.h"

static bool guess(const char *path, struct pfl_str head)
{
    return pfl_head_has_keys(head, "context", "num_cpus", NULL) ||
           pfl_head_has_keys(head, "benchmarks", "real_time", NULL) ||
           pfl_head_has_keys(head, "benchmarks", "cpu_time", "iterations", NULL);
}

struct row {
    struct pfl_str object, name, aggregate;
    double unit_ns;
};

static bool is_counter(struct pfl_str key, struct pfl_str value)
{
    static const char *const others[] = {"family_index",     "per_family_instance_index",
                                         "repetitions",      "threads",
                                         "repetition_index", "iterations",
                                         "real_time",        "cpu_time"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (pfl_json_is(key, others[i]))
            return false;
    return !strchr("\"{[tf", value.at[0]) && !pfl_str_is(value, "null");
}

static pfl_error *add_value(struct pfl_sheet *sheet, const struct row *row, struct pfl_str metric, const char *unit,
                            struct pfl_str text)
{
    if (!text.at)
        return NULL;
    double value = pfl_sheet_number(text) * (unit ? row->unit_ns : 1);
    if (isnan(value))
        return row->aggregate.at ? NULL : pfl_json_bad_value(sheet, row->name, text);
    unit = pfl_str_is(metric, "bytes_per_second")   ? "bytes/s"
           : pfl_str_is(metric, "items_per_second") ? "items/s"
                                                    : unit;
    struct pfl_sheet_series *series;
    TRY(pfl_sheet_series(sheet, (struct pfl_series_names){row->name, {0}, metric, pfl_cstr(unit)}, &series));
    if (!row->aggregate.at)
        return pfl_sheet_add(sheet, series, 0, value);
    *(pfl_str_is(row->aggregate, "mean") ? &series->stated_mean : &series->stated_median) = value;
    uint32_t count = pfl_json_count(pfl_json_get(row->object, "repetitions"));
    series->stated_count = count ? count : PFL_NULL_I64;
    return NULL;
}

static pfl_error *add_unmeasured(struct pfl_sheet *sheet, const struct row *row, bool failed)
{
    struct pfl_sheet_series *series;
    TRY(pfl_sheet_series(sheet, (struct pfl_series_names){row->name, {0}, pfl_cstr("wall"), pfl_cstr("ns")}, &series));
    if (failed)
        return pfl_sheet_fail(sheet, series, 0, pfl_json_get_text(sheet, row->object, "error_message"));
    return pfl_internf(&sheet->source->names, &series->error, "skipped: %.*s",
                       STR_ARGS(pfl_json_get_text(sheet, row->object, "skip_message")));
}

static pfl_error *add_row(struct pfl_sheet *sheet, struct pfl_str object)
{
    struct pfl_str unit = pfl_json_get_text(sheet, object, "time_unit");
    struct row row = {object, pfl_json_get_text(sheet, object, "run_name"),
                      pfl_json_get_text(sheet, object, "aggregate_name"), unit.at ? pfl_unit_ns(unit) : 1};
    row.name = row.name.at ? row.name : pfl_json_get_text(sheet, object, "name");
    if (!row.name.at || isnan(row.unit_ns))
        return pfl_json_bad_value(sheet, pfl_cstr("a row without a name or a known unit"), object);
    row.aggregate = row.aggregate.size ? row.aggregate : (struct pfl_str){0};
    if (row.aggregate.at && !pfl_str_is(row.aggregate, "mean") && !pfl_str_is(row.aggregate, "median"))
        return NULL;
    bool failed = pfl_str_is(pfl_json_get(object, "error_occurred"), "true");
    if (failed || pfl_str_is(pfl_json_get(object, "skipped"), "true"))
        return add_unmeasured(sheet, &row, failed);
    TRY(add_value(sheet, &row, pfl_cstr("wall"), "ns", pfl_json_get(object, "real_time")));
    TRY(add_value(sheet, &row, pfl_cstr("cpu"), "ns", pfl_json_get(object, "cpu_time")));
    for (struct pfl_json_items items = {object}; pfl_json_next(&items);)
        if (is_counter(items.key, items.value))
            TRY(add_value(sheet, &row, pfl_json_text(sheet, items.key), NULL, items.value));
    return NULL;
}

static pfl_error *parse(struct pfl_sheet *sheet)
{
    struct pfl_str document;
    TRY(pfl_json_document(sheet, &document));
    struct pfl_str context = pfl_json_get(document, "context");
    TRY(pfl_source_note(sheet->source, "host", pfl_json_get_text(sheet, context, "host_name")));
    TRY(pfl_json_note_all(sheet, context));
    TRY(pfl_sheet_name(sheet, pfl_json_get_text(sheet, context, "library_version"), &sheet->source->version));
    sheet->source->origin_unix_ns = pfl_find_date(pfl_json_get_text(sheet, context, "date"));
    for (struct pfl_json_items rows = {pfl_json_get(document, "benchmarks")}; pfl_json_next(&rows);) {
        TRY(add_row(sheet, rows.value));
        TRY(pfl_meter_advance(&sheet->meter, rows.value.size));
    }
    return pfl_sheet_choose_baselines(sheet);
}

PFL_SHEET_READER(pfl_google_benchmark_reader, .name = "google-benchmark", .alias = "gbench", .usual_name = "");
