// pytest-benchmark's JSON. Saved runs hold only a summary, unless --benchmark-save-data was given.
#include "formats/results/date.h"
#include "formats/results/json_runs.h"

static bool guess(const char *path, struct pfl_str head)
{
    return pfl_head_has_keys(head, "machine_info", "python_version", NULL) ||
           pfl_head_has_keys(head, "machine_info", "benchmarks", NULL) ||
           pfl_head_has_keys(head, "benchmarks", "fullname", "stats", NULL);
}

struct test {
    struct pfl_str object, name, full_name;
};

typedef VEC(struct test) test_list;

static pfl_error *add_test(struct pfl_parsed_file *file, const struct test *test, struct pfl_str name)
{
    struct pfl_str stats = pfl_json_get(test->object, "stats");
    struct pfl_parsed_series *series;
    TRY(pfl_parsed_series(file, (struct pfl_series_names){name, {0}, pfl_cstr("wall"), pfl_cstr("s")}, &series));
    TRY(pfl_parsed_name(file, test->full_name, &series->identity));
    uint32_t rounds = pfl_json_count(pfl_json_get(stats, "rounds"));
    series->stated_count = rounds ? rounds : PFL_NULL_I64;
    series->stated_mean = pfl_json_number(stats, "mean");
    series->stated_median = pfl_json_number(stats, "median");
    for (struct pfl_json_items data = {pfl_json_get(stats, "data")}; pfl_json_next(&data);) {
        double time = pfl_parsed_number(data.value);
        TRY(isnan(time) ? pfl_json_bad_value(file, name, data.value) : pfl_parsed_add(file, series, 0, time));
    }
    return NULL;
}

static pfl_error *list_tests(struct pfl_parsed_file *file, struct pfl_str run, test_list *out)
{
    SCOPED_MAP(taken);
    for (struct pfl_json_items items = {pfl_json_get(run, "benchmarks")}; pfl_json_next(&items);) {
        TRY(pfl_job_check(file->meter.job));
        struct test test = {items.value, pfl_json_get_text(file, items.value, "name"),
                            pfl_json_get_text(file, items.value, "fullname")};
        struct pfl_str *longest = test.full_name.at ? &test.full_name : &test.name;
        if (!longest->at) {
            TRY(pfl_json_bad_value(file, pfl_cstr("a benchmark without a name"), items.value));
            continue;
        }
        TRY(pfl_take_unused_name(file, &taken, 0, longest));
        TRY(VEC_PUSH(out, test));
    }
    return NULL;
}

// A test goes by its short name, unless another has the same.
static pfl_error *add_tests(struct pfl_parsed_file *file, const test_list *tests)
{
    SCOPED_MAP(owners); // The full name of each short one, or 0 if it has several.
    pfl_name name, full_name;
    for (size_t i = 0; i < tests->count; i++) {
        TRY(pfl_parsed_name(file, tests->at[i].name, &name));
        TRY(pfl_parsed_name(file, tests->at[i].full_name, &full_name));
        uint32_t owner = pfl_map_get(&owners, 0, name);
        TRY(pfl_map_put(&owners, 0, name, name && (owner == PFL_NONE || owner == full_name) ? full_name : 0));
    }
    for (size_t i = 0; i < tests->count; i++) {
        const struct test *test = &tests->at[i];
        TRY(pfl_meter_advance(&file->meter, test->object.size));
        TRY(pfl_parsed_name(file, test->name, &name));
        TRY(add_test(file, test, pfl_map_get(&owners, 0, name) || !test->full_name.at ? test->name : test->full_name));
    }
    return NULL;
}

static pfl_error *note_run(struct pfl_parsed_file *file, struct pfl_str run)
{
    struct pfl_source *source = file->source;
    struct pfl_str machine = pfl_json_get(run, "machine_info");
    TRY(pfl_source_note(source, "host", pfl_json_get_text(file, machine, "node")));
    TRY(pfl_source_note(source, "cpu", pfl_json_get_text(file, pfl_json_get(machine, "cpu"), "brand_raw")));
    TRY(pfl_source_note(source, "commit", pfl_json_get_text(file, pfl_json_get(run, "commit_info"), "id")));
    TRY(pfl_json_note_all(file, machine));
    TRY(pfl_meter_advance(&file->meter, 0)); // Each of the next two keys is found by passing over all benchmarks.
    TRY(pfl_parsed_name(file, pfl_json_get_text(file, run, "version"), &source->version));
    TRY(pfl_meter_advance(&file->meter, 0));
    source->origin_unix_ns = pfl_find_date(pfl_json_get_text(file, run, "datetime"));
    return pfl_meter_advance(&file->meter, 0);
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    SCOPED_VEC pfl_json_runs runs = {0};
    SCOPED_VEC test_list tests = {0};
    TRY(pfl_json_find_runs(file, "\"benchmarks\"", &runs));
    if (runs.count)
        TRY(note_run(file, runs.at[0]));
    for (size_t i = 0; i < runs.count; i++)
        TRY(list_tests(file, runs.at[i], &tests));
    TRY(add_tests(file, &tests));
    TRY(pfl_json_check_measured(file));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_pytest_benchmark_reader, .name = "pytest-benchmark", .usual_name = "");
