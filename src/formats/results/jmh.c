// JMH's JSON. Its CSV holds only a summary, and is left to the parser of tables.
#include "base/archive.h"
#include "formats/results/csv_header.h"
#include "formats/results/json_runs.h"

static bool is_table(struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    struct pfl_csv_header header;
    return pfl_head_as_text(head, &lines) && strcasestr(pfl_buffer_cstr(&lines.text), "score") &&
           pfl_csv_take_header(&lines, false, &header) && header.harness == PFL_CSV_JMH;
}

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    const char *text = pfl_buffer_cstr(&lines.text);
    if (text[strspn(text, " \t\r\n")] != '[')
        return is_table(head);
    return strstr(text, "\"benchmark\"") && (strstr(text, "\"jmhVersion\"") || strstr(text, "\"primaryMetric\""));
}

struct parameter {
    struct pfl_str key, value;
};

static int by_key(const void *left, const void *right)
{
    return pfl_str_order(((const struct parameter *)left)->key, ((const struct parameter *)right)->key);
}

static pfl_error *put_name(struct pfl_parsed_file *file, struct pfl_str entry, struct pfl_buffer *out)
{
    SCOPED_VEC VEC(struct parameter) parameters = {0};
    for (struct pfl_json_items items = {pfl_json_get(entry, "params")}; pfl_json_next(&items) && items.key.at;)
        TRY(VEC_PUSH(&parameters,
                     (struct parameter){pfl_json_text(file, items.key), pfl_json_text(file, items.value)}));
    VEC_SORT(&parameters, by_key);
    pfl_put_str(out, pfl_json_get_text(file, entry, "benchmark"));
    for (size_t i = 0; i < parameters.count; i++)
        pfl_putf(out, "/%.*s=%.*s", STR_ARGS(parameters.at[i].key), STR_ARGS(parameters.at[i].value));
    pfl_putf(out, "/mode=%.*s", STR_ARGS(pfl_json_get_text(file, entry, "mode")));
    uint32_t threads = pfl_json_count(pfl_json_get(entry, "threads"));
    if (threads > 1)
        pfl_putf(out, "/threads=%u", threads);
    return pfl_buffer_check(out);
}

struct total {
    double sum, weight;
};

// An iteration is a number, or in the mode `sample` a histogram of [value, count].
static struct total total_of(struct pfl_str iteration)
{
    if (iteration.at[0] != '[')
        return (struct total){pfl_parsed_number(iteration), 1};
    struct total total = {0};
    for (struct pfl_json_items bins = {iteration}; pfl_json_next(&bins);) {
        struct pfl_json_items pair = {bins.value};
        double value = pfl_json_next(&pair) ? pfl_parsed_number(pair.value) : NAN;
        double count = pfl_json_next(&pair) ? pfl_parsed_number(pair.value) : NAN;
        total.sum += value * count;
        total.weight += count >= 0 ? count : NAN;
    }
    return total;
}

// A fork is a process, and so one sample. Only a single fork gives its iterations, as repeats within a process.
static pfl_error *add_samples(struct pfl_parsed_file *file, struct pfl_parsed_series *series, struct pfl_str forks,
                              bool is_primary)
{
    struct pfl_json_items ahead = {forks};
    size_t count = 0;
    while (count < 2 && pfl_json_next(&ahead))
        count++;
    for (struct pfl_json_items fork = {forks}; pfl_json_next(&fork);) {
        struct total whole = {0};
        for (struct pfl_json_items iterations = {fork.value}; pfl_json_next(&iterations);) {
            struct total total = total_of(iterations.value);
            if (isnan(total.sum + total.weight))
                TRY(is_primary ? pfl_json_bad_value(file, pfl_dict_str(&file->source->names, series->benchmark),
                                                    iterations.value)
                               : NULL);
            else if (count == 1 && total.weight > 0)
                TRY(pfl_parsed_add(file, series, 0, total.sum / total.weight));
            else
                whole = (struct total){whole.sum + total.sum, whole.weight + total.weight};
        }
        if (whole.weight > 0)
            TRY(pfl_parsed_add(file, series, 0, whole.sum / whole.weight));
    }
    return NULL;
}

// `mode` has an address only for the primary metric.
static pfl_error *add_metric(struct pfl_parsed_file *file, struct pfl_series_names names, struct pfl_str metric,
                             struct pfl_str mode)
{
    struct pfl_parsed_series *series;
    names.unit = pfl_json_get_text(file, metric, "scoreUnit");
    TRY(pfl_parsed_series(file, names, &series));
    if (mode.at) {
        series->higher_is_better = pfl_str_is(mode, "thrpt");
        series->unclear = false;
    }
    series->stated_mean = pfl_json_number(metric, "score");
    struct pfl_str forks = pfl_json_get(metric, "rawDataHistogram");
    return add_samples(file, series, forks.at ? forks : pfl_json_get(metric, "rawData"), mode.at != NULL);
}

static pfl_error *add_entry(struct pfl_parsed_file *file, struct pfl_str entry, struct pfl_map *taken)
{
    struct pfl_str mode = pfl_json_get_text(file, entry, "mode"), primary = pfl_json_get(entry, "primaryMetric");
    if (!mode.at || !primary.at || !pfl_json_get_text(file, entry, "benchmark").at)
        return pfl_json_bad_value(file, pfl_cstr("an entry without a benchmark, a mode or a score"), entry);
    SCOPED_BUFFER(name);
    TRY(put_name(file, entry, &name));
    struct pfl_series_names names = {pfl_buffer_str(&name), .metric = pfl_cstr("score")};
    TRY(pfl_take_unused_name(file, taken, 0, &names.benchmark));
    TRY(add_metric(file, names, primary, mode));
    for (struct pfl_json_items items = {pfl_json_get(entry, "secondaryMetrics")};
         pfl_json_next(&items) && items.key.at;) {
        names.metric = pfl_json_text(file, items.key);
        if (pfl_str_starts(names.metric, "·")) // Older versions start a profiler's metrics with this dot.
            names.metric = (struct pfl_str){names.metric.at + strlen("·"), names.metric.size - strlen("·")};
        if (pfl_str_is(names.metric, "score")) // A counter may have any name.
            names.metric = pfl_cstr("secondary score");
        TRY(add_metric(file, names, items.value, (struct pfl_str){0}));
    }
    return NULL;
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    struct pfl_str text = pfl_buffer_str(&file->lines.text);
    if (is_table((struct pfl_str){text.at, MIN(text.size, (size_t)PFL_HEAD_SIZE)}))
        return pfl_csv_parse(file);
    SCOPED_VEC pfl_json_runs entries = {0};
    SCOPED_MAP(taken);
    TRY(pfl_json_find_entries(file, "\"benchmark\"", &entries));
    for (size_t i = 0; i < entries.count; i++) {
        TRY(add_entry(file, entries.at[i], &taken));
        TRY(pfl_meter_advance(&file->meter, entries.at[i].size));
    }
    static const char *const notes[] = {"jdkVersion", "vmName", "vmVersion"};
    for (size_t i = 0; entries.count && i < COUNT_OF(notes); i++)
        TRY(pfl_source_note(file->source, notes[i], pfl_json_get_text(file, entries.at[0], notes[i])));
    if (entries.count)
        TRY(pfl_parsed_name(file, pfl_json_get_text(file, entries.at[0], "jmhVersion"), &file->source->version));
    TRY(pfl_json_check_measured(file));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_jmh_reader, .name = "jmh", .usual_name = "");
