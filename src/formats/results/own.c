// The JSON Lines that `bench` appends to: a header for each start, then a line for each run and for each profile.
#include "base/units.h"
#include "formats/results/json_values.h"

#define VERSION_KEY "perfloom_results"

static const struct pfl_loss_kind torn = {"truncated", "the last line is cut, and was skipped", NULL,
                                          "`bench --resume` goes on from the runs before it", false};

static const struct pfl_loss_kind unfinished = {
    "unfinished", "its last line is missing: the benchmark was killed or still runs, or the file is cut", NULL,
    "the runs that it has are used; `bench --resume` goes on from them", false};

static const struct pfl_loss_kind unlisted = {"unlisted_cell",
                                              "no header lists a benchmark and configuration, so it has no baseline",
                                              NULL, "check its spelling against the header's `cells`", false};

struct cell {
    struct pfl_str gate, baseline, command;
    bool gated;
    bool is_absent; /**< Only the harness of its baseline reports it. */
};

struct metric {
    struct pfl_str unit;
    struct pfl_str higher_is_better; /**< As JSON. Without it, the name and the unit must tell. */
};

struct parsing {
    struct pfl_parsed_file *file;
    VEC(struct cell) cells;
    VEC(struct metric) metrics;
    struct pfl_map cell_index, metric_index;
    struct pfl_map harnesses; /**< The cells whose benchmarks stand in their place. */
    struct pfl_str first_header, last_header;
    bool awaits_end;
};

/** The members of a line. */
struct line {
    struct pfl_str version, benchmark, config, round, ok, values, error, error_output, profile, end, left_running;
};

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        if (line.at[0] == '{' && pfl_json_get(line, VERSION_KEY).at)
            return true;
    return false;
}

static struct line split(struct pfl_parsed_file *file, struct pfl_str object)
{
    struct line line = {0};
    for (struct pfl_json_items items = {object}; pfl_json_next(&items);) {
        struct pfl_str *member = pfl_json_is(items.key, "benchmark")      ? &line.benchmark
                                 : pfl_json_is(items.key, "config")       ? &line.config
                                 : pfl_json_is(items.key, "round")        ? &line.round
                                 : pfl_json_is(items.key, "ok")           ? &line.ok
                                 : pfl_json_is(items.key, "values")       ? &line.values
                                 : pfl_json_is(items.key, "error")        ? &line.error
                                 : pfl_json_is(items.key, "stderr")       ? &line.error_output
                                 : pfl_json_is(items.key, "profile")      ? &line.profile
                                 : pfl_json_is(items.key, "end")          ? &line.end
                                 : pfl_json_is(items.key, "left_running") ? &line.left_running
                                 : pfl_json_is(items.key, VERSION_KEY)    ? &line.version
                                                                          : NULL;
        if (member)
            *member = items.value;
    }
    line.benchmark = pfl_json_text(file, line.benchmark);
    line.config = pfl_json_text(file, line.config);
    line.config = line.config.at ? line.config : pfl_cstr("");
    return line;
}

static pfl_error *find_series(struct parsing *parsing, const struct line *line, struct pfl_str metric,
                              struct pfl_parsed_series **out)
{
    return pfl_parsed_series(parsing->file, (struct pfl_series_names){line->benchmark, line->config, metric}, out);
}

// Only a later header can tell that a command is a harness, so they are all looked at first.
static pfl_error *find_harnesses(struct parsing *parsing)
{
    struct pfl_parsed_file *file = parsing->file;
    struct pfl_lines lines = file->lines;
    struct pfl_str channel = {0};
    for (struct pfl_str text; pfl_lines_next(&lines, &text);) {
        if (!memmem(text.at, text.size, "\"harness\"", strlen("\"harness\"")))
            continue;
        TRY(pfl_job_check(file->meter.job));
        for (struct pfl_json_items cells = {pfl_json_get(pfl_json_value(text), "cells")}; pfl_json_next(&cells);) {
            struct pfl_str harness = pfl_json_get_text(file, cells.value, "harness");
            if (!harness.at)
                continue;
            struct line line = split(file, cells.value);
            pfl_name benchmark, config;
            TRY(pfl_parsed_name(file, line.benchmark, &benchmark));
            TRY(pfl_parsed_name(file, line.config, &config));
            TRY(pfl_map_put(&parsing->harnesses, benchmark, config, 0));
            channel = pfl_str_is(channel, "stdout") ? channel : harness;
        }
    }
    return pfl_source_note(file->source, "harness", channel);
}

static bool is_harness(const struct parsing *parsing, const struct line *line)
{
    struct pfl_dict *names = &parsing->file->source->names;
    return parsing->harnesses.count && pfl_map_get(&parsing->harnesses, pfl_dict_find(names, line->benchmark),
                                                   pfl_dict_find(names, line->config)) != PFL_NONE;
}

static pfl_error *add_cell(struct parsing *parsing, struct pfl_str object, struct pfl_str gate)
{
    struct pfl_parsed_file *file = parsing->file;
    struct line line = split(file, object);
    if (!line.benchmark.at)
        return pfl_parsed_bad_line(file, "a cell has no benchmark");
    if (is_harness(parsing, &line))
        return NULL;
    struct cell cell = {pfl_json_get_text(file, object, "gate"), pfl_json_get_text(file, object, "baseline"),
                        pfl_json_get_text(file, object, "command"), pfl_str_is(pfl_json_get(object, "gated"), "true")};
    cell.is_absent = pfl_str_is(pfl_json_get(object, "reported_as"), "null");
    cell.gate = cell.gate.at ? cell.gate : gate;
    struct pfl_parsed_series *series;
    TRY(find_series(parsing, &line, cell.gate, &series));
    TRY(pfl_map_put(&parsing->cell_index, series->benchmark, series->config, parsing->cells.count));
    return VEC_PUSH(&parsing->cells, cell);
}

static pfl_error *add_header(struct parsing *parsing, struct pfl_str header, struct pfl_str version)
{
    struct pfl_parsed_file *file = parsing->file;
    if (pfl_json_count(version) != 1)
        return pfl_fail(PFL_UNSUPPORTED, file->source->input.path, "use a newer perfloom",
                        "line %zu: this is version %.*s of the results file, and only 1 is known", file->lines.number,
                        STR_ARGS(version));
    parsing->first_header = parsing->first_header.at ? parsing->first_header : header;
    parsing->last_header = header;
    parsing->awaits_end = pfl_str_is(pfl_json_get(header, "end_line"), "true");
    for (struct pfl_json_items items = {pfl_json_get(header, "metrics")}; pfl_json_next(&items);) {
        pfl_name name;
        TRY(pfl_parsed_name(file, pfl_json_text(file, items.key), &name));
        TRY(pfl_map_put(&parsing->metric_index, 0, name, parsing->metrics.count));
        TRY(VEC_PUSH(&parsing->metrics, (struct metric){pfl_json_get_text(file, items.value, "unit"),
                                                        pfl_json_get(items.value, "higher_is_better")}));
    }
    struct pfl_str gate = pfl_json_get_text(file, header, "gate");
    for (struct pfl_json_items cells = {pfl_json_get(header, "cells")}; pfl_json_next(&cells);)
        TRY(add_cell(parsing, cells.value, gate.at ? gate : pfl_cstr("wall")));
    return NULL;
}

static struct cell cell_of(const struct parsing *parsing, pfl_name benchmark, pfl_name config)
{
    uint32_t index = pfl_map_get(&parsing->cell_index, benchmark, config);
    return index < parsing->cells.count ? parsing->cells.at[index] : (struct cell){pfl_cstr("wall")};
}

static pfl_error *add_failure(struct parsing *parsing, const struct line *line, uint32_t round)
{
    struct pfl_parsed_file *file = parsing->file;
    struct pfl_dict *names = &file->source->names;
    struct cell cell = cell_of(parsing, pfl_dict_find(names, line->benchmark), pfl_dict_find(names, line->config));
    struct pfl_parsed_series *series;
    TRY(find_series(parsing, line, cell.gate, &series));
    TRY(pfl_parsed_name(file, pfl_json_text(file, line->error_output), &series->error_output));
    return pfl_parsed_fail(file, series, round, pfl_json_text(file, line->error));
}

static pfl_error *add_values(struct parsing *parsing, const struct line *line, uint32_t round)
{
    struct pfl_parsed_file *file = parsing->file;
    for (struct pfl_json_items items = {line->values}; pfl_json_next(&items) && items.key.at;) {
        struct pfl_parsed_series *series;
        TRY(find_series(parsing, line, pfl_json_text(file, items.key), &series));
        if (line->left_running.at && !series->left_running)
            TRY(pfl_parsed_name(file, pfl_json_text(file, line->left_running), &series->left_running));
        struct pfl_json_items several = {items.value, .value = items.value};
        for (bool more = items.value.at[0] != '[' || pfl_json_next(&several); more; more = pfl_json_next(&several)) {
            double value = pfl_parsed_number(several.value);
            TRY(isnan(value) ? pfl_json_bad_value(file, line->benchmark, several.value)
                             : pfl_parsed_add(file, series, round, value));
        }
    }
    return NULL;
}

static pfl_error *add_profile(struct pfl_parsed_file *file, const struct line *line, uint32_t round)
{
    struct benchmark_profiles_row row = {line->benchmark, line->config,
                                         pfl_json_get_text(file, line->profile, "metric"),
                                         pfl_json_get_text(file, line->profile, "unit"), round};
    pfl_tables_add(&file->source->fills, TABLE_benchmark_profiles);
    for (struct pfl_json_items costs = {pfl_json_get(line->profile, "self")}; pfl_json_next(&costs);) {
        struct pfl_json_items cost = {costs.value};
        row.name = pfl_json_next(&cost) ? pfl_json_text(file, cost.value) : (struct pfl_str){0};
        row.module = pfl_json_next(&cost) ? pfl_json_text(file, cost.value) : (struct pfl_str){0};
        row.self = pfl_json_next(&cost) ? pfl_parsed_number(cost.value) : NAN;
        TRY(isnan(row.self) ? pfl_json_bad_value(file, line->benchmark, costs.value)
                            : benchmark_profiles_add(file->source->held.of[TABLE_benchmark_profiles], row));
    }
    return NULL;
}

static pfl_error *add_line(struct parsing *parsing, struct pfl_str text)
{
    struct pfl_parsed_file *file = parsing->file;
    if (text.at[0] != '{' || !pfl_json_value(text).at) {
        if (text.at[0] != '{' || file->lines.next <= file->lines.text.size)
            return pfl_parsed_bad_line(file, "it is not a whole JSON object");
        parsing->awaits_end = false; // One warning is enough.
        return pfl_lose(&file->source->losses, &torn, 1, "line %zu", file->lines.number);
    }
    struct line line = split(file, text);
    if (line.version.at)
        return add_header(parsing, text, line.version);
    if (line.end.at && !line.benchmark.at) {
        parsing->awaits_end = false;
        return NULL;
    }
    if (!line.profile.at && is_harness(parsing, &line))
        return NULL;
    uint32_t round = pfl_json_count(line.round);
    if (line.benchmark.at && pfl_str_is(line.ok, "false"))
        return add_failure(parsing, &line, round);
    if (!line.benchmark.at || !round || (!line.values.at && !line.profile.at))
        return pfl_parsed_bad_line(file, "it lacks a benchmark, a round or values");
    return line.profile.at ? add_profile(file, &line, round) : add_values(parsing, &line, round);
}

static pfl_error *describe_series(const struct parsing *parsing, struct pfl_parsed_series *series)
{
    struct pfl_parsed_file *file = parsing->file;
    struct pfl_dict *names = &file->source->names;
    uint32_t index = pfl_map_get(&parsing->metric_index, 0, series->metric);
    struct metric metric = index < parsing->metrics.count ? parsing->metrics.at[index] : (struct metric){0};
    TRY(pfl_parsed_name(file, metric.unit, &series->unit));
    enum pfl_quantity quantity = pfl_quantity_of(pfl_dict_str(names, series->metric), metric.unit);
    series->higher_is_better =
        metric.higher_is_better.at ? pfl_str_is(metric.higher_is_better, "true") : quantity == PFL_RATE;
    series->unclear = !metric.higher_is_better.at && quantity == PFL_UNKNOWN_QUANTITY;
    struct cell cell = cell_of(parsing, series->benchmark, series->config);
    TRY(pfl_lose(&file->source->losses, &unlisted,
                 pfl_map_get(&parsing->cell_index, series->benchmark, series->config) == PFL_NONE, "%s / %s",
                 pfl_dict_cstr(names, series->benchmark), pfl_dict_cstr(names, series->config)));
    pfl_name baseline = cell.baseline.at ? pfl_dict_find(names, cell.baseline) : 0;
    if (baseline != series->config)
        series->baseline = pfl_parsed_find(file, series->benchmark, baseline, series->metric);
    series->decides = pfl_str_order(cell.gate, pfl_dict_str(names, series->metric)) == 0;
    series->gated = series->decides && cell.gated && series->baseline != PFL_NONE;
    if (cell.is_absent && !series->samples)
        TRY(pfl_parsed_name(file, pfl_cstr("its harness did not report it"), &series->error));
    return pfl_parsed_name(file, cell.command, &series->command);
}

static pfl_error *describe_source(const struct parsing *parsing)
{
    struct pfl_parsed_file *file = parsing->file;
    struct pfl_source *source = file->source;
    TRY(pfl_source_note(source, "design", pfl_cstr("interleaved")));
    TRY(pfl_json_note_all(file, parsing->last_header));
    TRY(pfl_json_note_all(file, pfl_json_get(parsing->last_header, "machine")));
    struct pfl_str started = pfl_json_get(parsing->first_header, "started_unix_ns");
    if (pfl_parsed_number(started) > 0) // The text goes on after the number, so strtoll() stops in it.
        source->origin_unix_ns = strtoll(started.at + (started.at[0] == '"'), NULL, 10);
    return pfl_parsed_name(file, pfl_json_get(parsing->last_header, VERSION_KEY), &source->version);
}

static void free_parsing(struct parsing *parsing)
{
    free(parsing->cells.at);
    free(parsing->metrics.at);
    pfl_map_free(&parsing->cell_index);
    pfl_map_free(&parsing->metric_index);
    pfl_map_free(&parsing->harnesses);
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    SCOPED(free_parsing) struct parsing parsing = {file};
    TRY(find_harnesses(&parsing));
    for (struct pfl_str line;;) {
        TRY(pfl_parsed_next_line(file, &line));
        if (!line.size)
            break;
        TRY(add_line(&parsing, line));
    }
    if (!parsing.first_header.at)
        return pfl_fail(PFL_CORRUPT, file->source->input.path, "run the benchmarks again",
                        "it has no whole header line");
    TRY(pfl_lose(&file->source->losses, &unfinished, parsing.awaits_end, "%s", ""));
    for (size_t i = 0; i < file->series.count; i++)
        TRY(describe_series(&parsing, &file->series.at[i]));
    return describe_source(&parsing);
}

PFL_RESULTS_READER(pfl_own_results_reader, .name = "perfloom-results", .title = "benchmark result", .usual_name = "");
