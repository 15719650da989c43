// hyperfine's --export-json, in versions 1 and 2.
#include "formats/results/date.h"
#include "formats/results/json_runs.h"

enum { NEWEST_SCHEMA = 2 };

static bool guess(const char *path, struct pfl_str head)
{
    return pfl_head_has_keys(head, "hyperfine_version", "schema_version", NULL) ||
           pfl_head_has_keys(head, "results", "command", "mean", NULL) ||
           pfl_head_has_keys(head, "results", "command", "times", NULL) ||
           pfl_head_has_keys(head, "results", "command", "time_wall_clock", NULL) ||
           pfl_head_has_keys(head, "results", "command", "exit_codes", NULL);
}

struct parameter {
    struct pfl_str key, value;
};

static int by_key(const void *left, const void *right)
{
    return pfl_str_order(((const struct parameter *)left)->key, ((const struct parameter *)right)->key);
}

static pfl_error *put_parameters(struct pfl_parsed_file *file, struct pfl_str object, struct pfl_buffer *out)
{
    SCOPED_VEC VEC(struct parameter) list = {0};
    for (struct pfl_json_items items = {object}; pfl_json_next(&items);) {
        struct pfl_str value = items.value.at[0] == '{' ? pfl_json_get(items.value, "value") : items.value;
        TRY(VEC_PUSH(&list, (struct parameter){pfl_json_text(file, items.key), pfl_json_text(file, value)}));
    }
    VEC_SORT(&list, by_key);
    for (size_t i = 0; i < list.count; i++)
        pfl_putf(out, "%s%.*s=%.*s", i ? ";" : "", STR_ARGS(list.at[i].key), STR_ARGS(list.at[i].value));
    return pfl_buffer_check(out);
}

struct result {
    struct pfl_parsed_file *file;
    struct pfl_str name, config;
    struct pfl_str primary; /**< The metric that decides, by our name. */
    pfl_name command;
};

// Version 2's metrics go by the names that `bench` gives them.
static struct pfl_str our_name(struct pfl_str name)
{
    static const char *const names[][2] = {
        {"time_wall_clock", "wall"},     {"time_cpu", "cpu"}, {"time_user", "user"}, {"time_system", "system"},
        {"memory_peak_resident", "rss"}, {"second", "s"},     {"byte", "bytes"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (pfl_str_is(name, names[i][0]))
            return pfl_cstr(names[i][1]);
    return name;
}

static pfl_error *find_series(const struct result *result, struct pfl_str metric, struct pfl_str unit,
                              struct pfl_parsed_series **out)
{
    TRY(pfl_parsed_series(result->file, (struct pfl_series_names){result->name, result->config, metric, unit}, out));
    (*out)->command = result->command;
    (*out)->decides = pfl_str_order(metric, result->primary) == 0;
    return NULL;
}

static pfl_error *add_run(const struct result *result, struct pfl_parsed_series *series, struct pfl_str value,
                          struct pfl_str exit_code)
{
    if (exit_code.at && pfl_parsed_number(exit_code) != 0) {
        SCOPED_BUFFER(why);
        return pfl_parsed_fail(result->file, series, 0,
                               pfl_cstr(pfl_str_is(exit_code, "null")
                                            ? "killed by a signal"
                                            : pfl_buffer_set(&why, "exited with code %.*s", STR_ARGS(exit_code))));
    }
    double number = pfl_parsed_number(value);
    return isnan(number) ? pfl_json_bad_value(result->file, result->name, value.at ? value : pfl_cstr("no value"))
                         : pfl_parsed_add(result->file, series, 0, number);
}

// `memory_usage_byte` is the peak of all earlier commands too, so it is left out.
static pfl_error *add_version_1(const struct result *result, struct pfl_str object)
{
    struct pfl_parsed_series *series;
    TRY(find_series(result, pfl_cstr("wall"), pfl_cstr("s"), &series));
    series->stated_mean = pfl_json_number(object, "mean");
    series->stated_median = pfl_json_number(object, "median");
    struct pfl_json_items codes = {pfl_json_get(object, "exit_codes")};
    for (struct pfl_json_items times = {pfl_json_get(object, "times")}; pfl_json_next(&times);)
        TRY(add_run(result, series, times.value, pfl_json_next(&codes) ? codes.value : (struct pfl_str){0}));
    return NULL;
}

static pfl_error *add_version_2(const struct result *result, struct pfl_str measurements)
{
    struct pfl_parsed_file *file = result->file;
    struct pfl_parsed_series *series;
    bool has_primary = false;
    for (struct pfl_json_items runs = {measurements}; pfl_json_next(&runs);) {
        struct pfl_str exit_code = pfl_json_get(runs.value, "exit_code");
        for (struct pfl_json_items items = {runs.value}; pfl_json_next(&items) && items.key.at;) {
            if (items.value.at[0] != '{')
                continue;
            TRY(find_series(result, our_name(pfl_json_text(file, items.key)),
                            our_name(pfl_json_get_text(file, items.value, "unit")), &series));
            TRY(add_run(result, series, pfl_json_get(items.value, "value"), exit_code));
            has_primary |= series->decides;
        }
    }
    if (has_primary)
        return NULL;
    // The result must still show, as unmeasured.
    return find_series(result, result->primary, pfl_cstr(pfl_str_is(result->primary, "wall") ? "s" : ""), &series);
}

// The file does not record --prepare and the like, so results may differ in nothing but their place.
static pfl_error *add_result(struct pfl_parsed_file *file, struct pfl_str object, struct pfl_str primary,
                             struct pfl_map *taken)
{
    struct pfl_str command = pfl_json_get_text(file, object, "command");
    if (!command.at)
        return pfl_json_bad_value(file, pfl_cstr("a result without a command"), object);
    SCOPED_BUFFER(config);
    TRY(put_parameters(file, pfl_json_get(object, "parameters"), &config));
    struct pfl_str name = pfl_json_get_text(file, object, "name"), runs = pfl_json_get(object, "measurements");
    struct result result = {file, name.size ? name : command, pfl_buffer_str(&config),
                            runs.at && primary.size ? primary : pfl_cstr("wall")};
    pfl_name group;
    TRY(pfl_parsed_name(file, command, &result.command));
    TRY(pfl_parsed_name(file, result.config, &group));
    TRY(pfl_take_unused_name(file, taken, group, &result.name));
    return runs.at ? add_version_2(&result, runs) : add_version_1(&result, object);
}

// The baseline is the first command with the same parameters. In a scan of one command, it is the first of all.
static pfl_error *choose_baselines(struct pfl_parsed_file *file)
{
    SCOPED_MAP(firsts);
    const struct pfl_parsed_series *all = file->series.at;
    bool is_scan = true;
    for (size_t i = 0; i < file->series.count; i++) {
        if (pfl_map_get(&firsts, 0, all[i].config) == PFL_NONE)
            TRY(pfl_map_put(&firsts, 0, all[i].config, i));
        is_scan &= all[pfl_map_get(&firsts, 0, all[i].config)].benchmark == all[i].benchmark;
    }
    for (size_t i = 0; i < file->series.count; i++) {
        struct pfl_parsed_series *series = &file->series.at[i];
        const struct pfl_parsed_series *first = &all[is_scan ? 0 : pfl_map_get(&firsts, 0, series->config)];
        uint32_t baseline = pfl_parsed_find(file, first->benchmark, first->config, series->metric);
        series->baseline = baseline == i ? PFL_NONE : baseline;
        series->gated = series->decides && series->baseline != PFL_NONE;
    }
    return NULL;
}

static pfl_error *note_metadata(struct pfl_parsed_file *file, struct pfl_str metadata)
{
    file->source->origin_unix_ns = pfl_find_date(pfl_json_get_text(file, metadata, "start_time"));
    TRY(pfl_parsed_name(file, pfl_json_get_text(file, metadata, "hyperfine_version"), &file->source->version));
    return pfl_json_note_all(file, pfl_json_get(metadata, "platform"));
}

static pfl_error *add_results(struct pfl_parsed_file *file, struct pfl_str run, bool is_first)
{
    struct pfl_str results = {0}, primary = {0};
    struct pfl_json_items items = {run};
    for (bool whole = true; whole;) {
        whole = pfl_json_next(&items);
        if (whole && pfl_json_is(items.key, "schema_version") && pfl_parsed_number(items.value) > NEWEST_SCHEMA)
            return pfl_fail(PFL_UNSUPPORTED, file->source->input.path, "use a newer perfloom, or hyperfine 1 or 2",
                            "this is version %.*s of hyperfine's JSON, and the newest that perfloom reads is %d",
                            STR_ARGS(items.value), NEWEST_SCHEMA);
        if (is_first && pfl_json_is(items.key, "metadata"))
            TRY(note_metadata(file, items.value));
        if (whole && pfl_json_is(items.key, "primary_metric"))
            primary = our_name(pfl_json_text(file, items.value));
        if (pfl_json_is(items.key, "results"))
            results = items.value;
    }
    SCOPED_MAP(taken);
    for (items = (struct pfl_json_items){results}; pfl_json_next(&items);) {
        TRY(pfl_meter_advance(&file->meter, items.value.size));
        TRY(add_result(file, items.value, primary, &taken));
    }
    return NULL;
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    SCOPED_VEC pfl_json_runs runs = {0};
    TRY(pfl_json_find_runs(file, "\"results\"", &runs));
    for (size_t i = 0; i < runs.count; i++)
        TRY(add_results(file, runs.at[i], i == 0));
    TRY(pfl_json_check_measured(file));
    return choose_baselines(file);
}

PFL_RESULTS_READER(pfl_hyperfine_reader, .name = "hyperfine", .usual_name = "");
