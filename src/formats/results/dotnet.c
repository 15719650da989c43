// BenchmarkDotNet's JSON, full or brief.
#include "formats/results/json_runs.h"

static bool guess(const char *path, struct pfl_str head)
{
    return pfl_head_has_keys(head, "Title", "HostEnvironmentInfo", NULL);
}

// Each run also writes its table as CSV.
static bool is_part(const char *path, struct pfl_str head)
{
    return (pfl_str_ends(pfl_cstr(path), "-report.csv") || pfl_str_ends(pfl_cstr(path), "-measurements.csv")) &&
           head.size && memmem(head.at, head.size, "AnalyzeLaunchVariance", strlen("AnalyzeLaunchVariance"));
}

// NAME-report-brief.json and NAME-report-full.json with one title are one run, which must not count twice.
static uint32_t run_of(const char *path, struct pfl_str head, struct pfl_buffer *key)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    const char *end = strstr(pfl_base_name(path), "-report");
    static const char *const endings[] = {
        "-report.json",      "-report-brief.json",          "-report-brief-compressed.json", "-report-compressed.json",
        "-report-full.json", "-report-full-compressed.json"};
    bool is_usual = false;
    for (size_t i = 0; end && i < COUNT_OF(endings); i++)
        is_usual |= strcmp(end, endings[i]) == 0;
    struct pfl_str title = {0};
    if (pfl_head_as_text(head, &lines))
        title = pfl_json_get(pfl_buffer_str(&lines.text), "Title");
    pfl_putf(key, "benchmarkdotnet %.*s %.*s", (int)(is_usual ? (size_t)(end - path) : strlen(path)), path,
             STR_ARGS(title));
    return PFL_NONE;
}

static struct pfl_str after(struct pfl_str text, size_t size)
{
    return (struct pfl_str){text.at + size, text.size - size};
}

// DisplayInfo is "Type.Title: JOB [A=1]". A job without a name gets one such as Job-QWERTY, which may differ by run.
static struct pfl_str job_of(struct pfl_parsed_file *file, struct pfl_str entry)
{
    struct pfl_str text = pfl_json_get_text(file, entry, "DisplayInfo");
    struct pfl_str title = pfl_json_get_text(file, entry, "MethodTitle");
    const char *at = title.size && text.size ? memmem(text.at, text.size, title.at, title.size) : NULL;
    text = at ? after(text, (size_t)(at - text.at) + title.size) : text;
    at = text.size ? memmem(text.at, text.size, ": ", 2) : NULL;
    if (!at)
        return pfl_cstr("");
    text = after(text, (size_t)(at - text.at) + 2);
    at = pfl_json_get_text(file, entry, "Parameters").size ? memmem(text.at, text.size, " [", 2) : NULL;
    text.size = at ? (size_t)(at - text.at) : text.size;
    at = pfl_str_starts(text, "Job-") ? memchr(text.at, '(', text.size) : NULL;
    return at && at == text.at + strlen("Job-QWERTY") ? after(text, (size_t)(at - text.at)) : text;
}

// Old versions have no FullName.
static pfl_error *name_of(struct pfl_parsed_file *file, struct pfl_str entry, pfl_name *out)
{
    struct pfl_str full = pfl_json_get_text(file, entry, "FullName"), method = pfl_json_get_text(file, entry, "Method");
    struct pfl_str parameters = pfl_json_get_text(file, entry, "Parameters");
    if (full.at || !method.at)
        return pfl_parsed_name(file, full, out);
    return pfl_internf(&file->source->names, out, "%.*s.%.*s%s%.*s", STR_ARGS(pfl_json_get_text(file, entry, "Type")),
                       STR_ARGS(method), parameters.size ? " " : "", STR_ARGS(parameters));
}

// A launch is a process, and so one sample. Adds nothing unless there are several.
static pfl_error *add_launches(struct pfl_parsed_file *file, struct pfl_parsed_series *series, struct pfl_str rows)
{
    uint32_t launch = 0;
    double sum = 0, count = 0;
    for (struct pfl_json_items items = {rows}; pfl_json_next(&items);) {
        if (!pfl_json_is(pfl_json_get(items.value, "IterationStage"), "Result") ||
            !pfl_json_is(pfl_json_get(items.value, "IterationMode"), "Workload"))
            continue;
        double operations = pfl_json_number(items.value, "Operations");
        double time = pfl_json_number(items.value, "Nanoseconds");
        if (!(operations >= 1) || isnan(time)) {
            TRY(pfl_json_bad_value(file, pfl_dict_str(&file->source->names, series->benchmark), items.value));
            continue;
        }
        uint32_t own = pfl_json_count(pfl_json_get(items.value, "LaunchIndex"));
        if (count > 0 && own != launch) {
            TRY(pfl_parsed_add(file, series, 0, sum / count));
            sum = count = 0;
        }
        launch = own;
        sum += time / operations;
        count++;
    }
    return series->samples ? pfl_parsed_add(file, series, 0, sum / count) : NULL;
}

static pfl_error *add_times(struct pfl_parsed_file *file, struct pfl_parsed_series *series, struct pfl_str entry)
{
    struct pfl_str statistics = pfl_json_get(entry, "Statistics");
    if (!pfl_str_starts(statistics, "{"))
        return pfl_parsed_fail(file, series, 0, pfl_cstr("it has no statistics; see BenchmarkDotNet's log"));
    uint32_t count = pfl_json_count(pfl_json_get(statistics, "N"));
    series->stated_count = count ? count : PFL_NULL_I64;
    series->stated_mean = pfl_json_number(statistics, "Mean");
    series->stated_median = pfl_json_number(statistics, "Median");
    TRY(add_launches(file, series, pfl_json_get(entry, "Measurements")));
    if (series->samples)
        return NULL;
    for (struct pfl_json_items items = {pfl_json_get(statistics, "OriginalValues")}; pfl_json_next(&items);) {
        double time = pfl_parsed_number(items.value);
        TRY(isnan(time) ? pfl_json_bad_value(file, pfl_dict_str(&file->source->names, series->benchmark), items.value)
                        : pfl_parsed_add(file, series, 0, time));
    }
    return NULL;
}

struct entry {
    struct pfl_str object, job, identity;
    pfl_name name;
};

typedef VEC(struct entry) entry_list;

static pfl_error *add_entry(struct pfl_parsed_file *file, const struct entry *entry, struct pfl_str name)
{
    struct pfl_parsed_series *series;
    TRY(pfl_parsed_series(file, (struct pfl_series_names){name, {0}, pfl_cstr("wall"), pfl_cstr("ns")}, &series));
    TRY(pfl_parsed_name(file, entry->identity, &series->identity));
    TRY(add_times(file, series, entry->object));
    double bytes = pfl_json_number(pfl_json_get(entry->object, "Memory"), "BytesAllocatedPerOperation");
    if (isnan(bytes) || series->error)
        return NULL;
    TRY(pfl_parsed_series(file, (struct pfl_series_names){name, {0}, pfl_cstr("allocated"), pfl_cstr("B/op")},
                          &series));
    series->exact = true;
    TRY(pfl_parsed_name(file, entry->identity, &series->identity));
    return pfl_parsed_add(file, series, 0, bytes);
}

static pfl_error *list_entries(struct pfl_parsed_file *file, struct pfl_str run, entry_list *out)
{
    struct pfl_dict *names = &file->source->names;
    SCOPED_MAP(taken);
    for (struct pfl_json_items items = {pfl_json_get(run, "Benchmarks")}; pfl_json_next(&items);) {
        TRY(pfl_job_check(file->meter.job));
        struct entry entry = {items.value};
        TRY(name_of(file, items.value, &entry.name));
        if (!entry.name) {
            TRY(pfl_json_bad_value(file, pfl_cstr("a benchmark without a name"), items.value));
            continue;
        }
        struct pfl_str job = entry.job = job_of(file, items.value);
        pfl_name identity;
        TRY(pfl_internf(names, &identity, "%.*s%s%.*s", STR_ARGS(pfl_dict_str(names, entry.name)), job.size ? " " : "",
                        STR_ARGS(job)));
        entry.identity = pfl_dict_str(names, identity);
        TRY(pfl_take_unused_name(file, &taken, 0, &entry.identity));
        TRY(VEC_PUSH(out, entry));
    }
    return NULL;
}

// A benchmark's name has its job only if the file has several jobs.
static pfl_error *add_entries(struct pfl_parsed_file *file, const entry_list *entries)
{
    struct pfl_dict *names = &file->source->names;
    SCOPED_MAP(owners); // The identity of each name, or 0 if it has several.
    bool has_one_job = true;
    for (size_t i = 0; i < entries->count; i++) {
        has_one_job &= pfl_str_order(entries->at[i].job, entries->at[0].job) == 0;
        pfl_name identity = pfl_dict_find(names, entries->at[i].identity);
        uint32_t owner = pfl_map_get(&owners, 0, entries->at[i].name);
        TRY(pfl_map_put(&owners, 0, entries->at[i].name, owner == PFL_NONE || owner == identity ? identity : 0));
    }
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = entries->at + i;
        TRY(pfl_meter_advance(&file->meter, entry->object.size));
        bool is_enough = has_one_job && pfl_map_get(&owners, 0, entry->name);
        TRY(add_entry(file, entry, is_enough ? pfl_dict_str(names, entry->name) : entry->identity));
    }
    return NULL;
}

// Only a full report tells the launches apart.
static pfl_error *prefer_full_report(struct pfl_parsed_file *file)
{
    struct pfl_source *source = file->source;
    for (size_t i = 0; i < source->part_count; i++) {
        if (!strstr(pfl_base_name(source->parts[i]), "-report-full"))
            continue;
        SCOPED_INPUT(input);
        TRY(pfl_source_open_file(source, file->meter.job, source->parts[i], &input));
        pfl_lines_free(&file->lines);
        file->lines = (struct pfl_lines){0};
        TRY(pfl_lines_load(&input, &file->lines));
        file->meter.total = file->lines.text.size;
        break;
    }
    return NULL;
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    SCOPED_VEC pfl_json_runs runs = {0};
    SCOPED_VEC entry_list entries = {0};
    TRY(prefer_full_report(file));
    TRY(pfl_json_find_runs(file, "\"Benchmarks\"", &runs));
    struct pfl_str host = runs.count ? pfl_json_get(runs.at[0], "HostEnvironmentInfo") : (struct pfl_str){0};
    TRY(pfl_source_note(file->source, "cpu", pfl_json_get_text(file, host, "ProcessorName")));
    TRY(pfl_json_note_all(file, host));
    TRY(pfl_parsed_name(file, pfl_json_get_text(file, host, "BenchmarkDotNetVersion"), &file->source->version));
    for (size_t i = 0; i < runs.count; i++)
        TRY(list_entries(file, runs.at[i], &entries));
    TRY(add_entries(file, &entries));
    TRY(pfl_json_check_measured(file));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_benchmarkdotnet_reader, .name = "benchmarkdotnet", .usual_name = "", .run_of = run_of,
                   .is_part = is_part);
