// pytest-benchmark's JSON. Saved runs hold only a summary, unless --benchmark-save-data was given.
#include "formats/results/json.h"

static bool guess(const char *path, struct pfl_str head)
{
    return pfl_head_has_keys(head, "machine_info", "python_version", NULL) ||
           pfl_head_has_keys(head, "machine_info", "benchmarks", NULL) ||
           pfl_head_has_keys(head, "benchmarks", "fullname", "stats", NULL);
}

static pfl_error *add_benchmark(struct pfl_sheet *sheet, struct pfl_str name, struct pfl_str stats)
{
    struct pfl_sheet_series *series;
    TRY(pfl_sheet_series(sheet, (struct pfl_series_names){name, {0}, pfl_cstr("wall"), pfl_cstr("s")}, &series));
    uint32_t rounds = pfl_json_count(pfl_json_get(stats, "rounds"));
    series->stated_count = rounds ? rounds : PFL_NULL_I64;
    series->stated_mean = pfl_json_number(stats, "mean");
    series->stated_median = pfl_json_number(stats, "median");
    for (struct pfl_json_items data = {pfl_json_get(stats, "data")}; pfl_json_next(&data);) {
        double time = pfl_sheet_number(data.value);
        TRY(isnan(time) ? pfl_json_bad_value(sheet, name, data.value) : pfl_sheet_add(sheet, series, 0, time));
    }
    return NULL;
}

// A test goes by its short name, unless another file has one of the same.
static pfl_error *add_benchmarks(struct pfl_sheet *sheet, struct pfl_str list)
{
    SCOPED_MAP(is_shared);
    pfl_name code;
    for (struct pfl_json_items items = {list}; pfl_json_next(&items);) {
        TRY(pfl_job_check(sheet->meter.job));
        TRY(pfl_sheet_name(sheet, pfl_json_get_text(sheet, items.value, "name"), &code));
        TRY(pfl_map_put(&is_shared, 0, code, !code || pfl_map_get(&is_shared, 0, code) != PFL_NONE));
    }
    for (struct pfl_json_items items = {list}; pfl_json_next(&items);) {
        TRY(pfl_meter_advance(&sheet->meter, items.value.size));
        struct pfl_str name = pfl_json_get_text(sheet, items.value, "name");
        TRY(pfl_sheet_name(sheet, name, &code));
        name = pfl_map_get(&is_shared, 0, code) ? pfl_json_get_text(sheet, items.value, "fullname") : name;
        TRY(name.at ? add_benchmark(sheet, name, pfl_json_get(items.value, "stats"))
                    : pfl_json_bad_value(sheet, pfl_cstr("a benchmark without a name"), items.value));
    }
    return NULL;
}

static pfl_error *parse(struct pfl_sheet *sheet)
{
    struct pfl_source *source = sheet->source;
    struct pfl_str document;
    TRY(pfl_json_document(sheet, &document));
    struct pfl_str machine = pfl_json_get(document, "machine_info");
    TRY(pfl_source_note(source, "host", pfl_json_get_text(sheet, machine, "node")));
    TRY(pfl_source_note(source, "cpu", pfl_json_get_text(sheet, pfl_json_get(machine, "cpu"), "brand_raw")));
    TRY(pfl_source_note(source, "commit", pfl_json_get_text(sheet, pfl_json_get(document, "commit_info"), "id")));
    TRY(pfl_json_note_all(sheet, machine));
    TRY(pfl_meter_advance(&sheet->meter, 0)); // Each of the next three keys is found by passing over all benchmarks.
    TRY(pfl_sheet_name(sheet, pfl_json_get_text(sheet, document, "version"), &source->version));
    TRY(pfl_meter_advance(&sheet->meter, 0));
    source->origin_unix_ns = pfl_find_date(pfl_json_get_text(sheet, document, "datetime"));
    TRY(pfl_meter_advance(&sheet->meter, 0));
    TRY(add_benchmarks(sheet, pfl_json_get(document, "benchmarks")));
    return pfl_sheet_choose_baselines(sheet);
}

PFL_SHEET_READER(pfl_pytest_benchmark_reader, .name = "pytest-benchmark", .usual_name = "");
