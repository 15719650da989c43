// Google Benchmark's JSON. Times are turned into nanoseconds, since rows may differ in their unit.
#include "base/units.h"
#include "formats/results/date.h"
#include "formats/results/json_runs.h"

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

static pfl_error *add_value(struct pfl_parsed_file *file, const struct row *row, struct pfl_str metric,
                            const char *unit, struct pfl_str text)
{
    if (!text.at)
        return NULL;
    double value = pfl_parsed_number(text) * (unit ? row->unit_ns : 1);
    if (isnan(value))
        return row->aggregate.at ? NULL : pfl_json_bad_value(file, row->name, text);
    unit = pfl_str_is(metric, "bytes_per_second")   ? "bytes/s"
           : pfl_str_is(metric, "items_per_second") ? "items/s"
                                                    : unit;
    struct pfl_parsed_series *series;
    TRY(pfl_parsed_series(file, (struct pfl_series_names){row->name, {0}, metric, pfl_cstr(unit)}, &series));
    if (!row->aggregate.at)
        return pfl_parsed_add(file, series, 0, value);
    *(pfl_str_is(row->aggregate, "mean") ? &series->stated_mean : &series->stated_median) = value;
    uint32_t count = pfl_json_count(pfl_json_get(row->object, "repetitions"));
    series->stated_count = count ? count : PFL_NULL_I64;
    return NULL;
}

static pfl_error *add_unmeasured(struct pfl_parsed_file *file, const struct row *row, bool failed)
{
    struct pfl_parsed_series *series;
    TRY(pfl_parsed_series(file, (struct pfl_series_names){row->name, {0}, pfl_cstr("wall"), pfl_cstr("ns")}, &series));
    if (failed)
        return pfl_parsed_fail(file, series, 0, pfl_json_get_text(file, row->object, "error_message"));
    return pfl_internf(&file->source->names, &series->error, "skipped: %.*s",
                       STR_ARGS(pfl_json_get_text(file, row->object, "skip_message")));
}

static pfl_error *add_row(struct pfl_parsed_file *file, struct pfl_str object, struct pfl_str name)
{
    struct pfl_str unit = pfl_json_get_text(file, object, "time_unit");
    struct row row = {object, name, pfl_json_get_text(file, object, "aggregate_name"), unit.at ? pfl_unit_ns(unit) : 1};
    if (!row.name.at || isnan(row.unit_ns))
        return pfl_json_bad_value(file, pfl_cstr("a row without a name or a known unit"), object);
    row.aggregate = row.aggregate.size ? row.aggregate : (struct pfl_str){0};
    if (row.aggregate.at && !pfl_str_is(row.aggregate, "mean") && !pfl_str_is(row.aggregate, "median"))
        return NULL;
    bool failed = pfl_str_is(pfl_json_get(object, "error_occurred"), "true");
    if (failed || pfl_str_is(pfl_json_get(object, "skipped"), "true"))
        return add_unmeasured(file, &row, failed);
    TRY(add_value(file, &row, pfl_cstr("wall"), "ns", pfl_json_get(object, "real_time")));
    TRY(add_value(file, &row, pfl_cstr("cpu"), "ns", pfl_json_get(object, "cpu_time")));
    for (struct pfl_json_items items = {object}; pfl_json_next(&items);)
        if (is_counter(items.key, items.value))
            TRY(add_value(file, &row, pfl_json_text(file, items.key), NULL, items.value));
    return NULL;
}

/** A row, and what tells it from those of another benchmark with the same name. */
struct listed {
    struct pfl_str object, name, program;
    uint32_t run, family, instance;
    uint32_t place; /**< Among its namesakes, from 1. */
};

typedef VEC(struct listed) row_list;

static pfl_error *list_rows(struct pfl_parsed_file *file, struct pfl_str run, uint32_t number, row_list *out)
{
    struct pfl_str program = pfl_json_get_text(file, pfl_json_get(run, "context"), "executable");
    for (size_t i = program.size; i--;)
        if (program.at[i] == '/' || program.at[i] == '\\') {
            program = (struct pfl_str){program.at + i + 1, program.size - i - 1};
            break;
        }
    for (struct pfl_json_items rows = {pfl_json_get(run, "benchmarks")}; pfl_json_next(&rows);) {
        TRY(pfl_meter_advance(&file->meter, 0));
        struct pfl_str name = pfl_json_get_text(file, rows.value, "run_name");
        TRY(VEC_PUSH(out, (struct listed){rows.value, name.at ? name : pfl_json_get_text(file, rows.value, "name"),
                                          program, number, pfl_json_count(pfl_json_get(rows.value, "family_index")),
                                          pfl_json_count(pfl_json_get(rows.value, "per_family_instance_index"))}));
    }
    return NULL;
}

static int by_origin(const void *left, const void *right)
{
    const struct listed *a = *(const struct listed *const *)left, *b = *(const struct listed *const *)right;
    int order = pfl_str_order(a->name, b->name);
    order = order ? order : pfl_str_order(a->program, b->program);
    if (order || a->run != b->run)
        return order ? order : a->run < b->run ? -1 : 1;
    if (a->family != b->family)
        return a->family < b->family ? -1 : 1;
    return (a->instance > b->instance) - (a->instance < b->instance);
}

// Namesakes are numbered by program, then as they were registered: rows may come in any order, and a filter moves
// indexes.
static pfl_error *place_namesakes(row_list *rows)
{
    SCOPED_VEC VEC(struct listed *) sorted = {0};
    for (size_t i = 0; i < rows->count; i++)
        TRY(VEC_PUSH(&sorted, &rows->at[i]));
    VEC_SORT(&sorted, by_origin);
    uint32_t first = 1, highest = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        struct listed *row = sorted.at[i];
        const struct listed *last =
            i && pfl_str_order(sorted.at[i - 1]->name, row->name) == 0 ? sorted.at[i - 1] : NULL;
        highest = last ? MAX(highest, last->place) : 0;
        if (!last || pfl_str_order(last->program, row->program) != 0)
            row->place = first = highest + 1;
        else
            row->place = last->run != row->run ? first : last->place + (by_origin(&last, &row) != 0);
    }
    return NULL;
}

static pfl_error *note_context(struct pfl_parsed_file *file, struct pfl_str context)
{
    TRY(pfl_source_note(file->source, "host", pfl_json_get_text(file, context, "host_name")));
    TRY(pfl_json_note_all(file, context));
    file->source->origin_unix_ns = pfl_find_date(pfl_json_get_text(file, context, "date"));
    return pfl_parsed_name(file, pfl_json_get_text(file, context, "library_version"), &file->source->version);
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    SCOPED_VEC pfl_json_runs runs = {0};
    SCOPED_VEC row_list rows = {0};
    TRY(pfl_json_find_runs(file, "\"benchmarks\"", &runs));
    if (runs.count)
        TRY(note_context(file, pfl_json_get(runs.at[0], "context")));
    for (uint32_t i = 0; i < runs.count; i++)
        TRY(list_rows(file, runs.at[i], i, &rows));
    TRY(place_namesakes(&rows));
    for (size_t i = 0; i < rows.count; i++) {
        struct pfl_str name = rows.at[i].name;
        TRY(name.at ? pfl_numbered_name(file, name, rows.at[i].place, &name) : NULL);
        TRY(add_row(file, rows.at[i].object, name));
        TRY(pfl_meter_advance(&file->meter, rows.at[i].object.size));
    }
    TRY(pfl_json_check_measured(file));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_google_benchmark_reader, .name = "google-benchmark", .alias = "gbench", .usual_name = "");
