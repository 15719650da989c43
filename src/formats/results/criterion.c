// The folder of Rust's criterion. Each benchmark's newest run is in new/, and all of them together are one source.
#include "formats/results/json_runs.h"

#define DESCRIPTION "benchmark.json"

static bool is_named(const char *path, const char *name)
{
    return strcmp(pfl_base_name(path), name) == 0;
}

static bool is_description(const char *path, struct pfl_str head)
{
    return is_named(path, DESCRIPTION) && pfl_head_has_keys(head, "group_id", "full_id", NULL);
}

static bool guess(const char *path, struct pfl_str head)
{
    return (pfl_str_ends(pfl_cstr(path), "/new/" DESCRIPTION) || strcmp(path, "new/" DESCRIPTION) == 0) &&
           is_description(path, head);
}

// Saved baselines have the same files as the newest run.
static bool is_part(const char *path, struct pfl_str head)
{
    if (is_named(path, "sample.json"))
        return pfl_str_starts(head, "[[") || pfl_head_has_keys(head, "iters", NULL);
    if (is_named(path, "estimates.json"))
        return pfl_head_has_keys(head, "point_estimate", NULL);
    if (is_named(path, "raw.csv"))
        return pfl_str_starts(head, "group,function,value,");
    return is_description(path, head) && !guess(path, head);
}

// The key is criterion's folder, which lies above new/ and the levels of `directory_name`.
static uint32_t run_of(const char *path, struct pfl_str head, struct pfl_buffer *key)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    struct pfl_str folder = {0};
    if (pfl_head_as_text(head, &lines))
        folder = pfl_json_get(pfl_json_value(pfl_buffer_str(&lines.text)), "directory_name");
    size_t levels = 3, size = strlen(path);
    for (size_t i = 0; i < folder.size; i++)
        levels += folder.at[i] == '/';
    while (size && levels)
        levels -= path[--size] == '/';
    pfl_putf(key, "criterion %.*s", (int)size, path);
    return PFL_NONE;
}

static pfl_error *load_json(struct pfl_parsed_file *file, const char *path, struct pfl_lines *lines,
                            struct pfl_str *out)
{
    SCOPED_INPUT(input);
    TRY(pfl_source_open_file(file->source, file->meter.job, path, &input));
    TRY(pfl_lines_load(&input, lines));
    *out = pfl_json_value(pfl_buffer_str(&lines->text));
    return out->at ? NULL : pfl_fail(PFL_CORRUPT, path, "run the benchmark again", "it is not whole, valid JSON");
}

// Old versions write [[iters], [times]].
static struct pfl_str column_of(struct pfl_str sample, const char *key, unsigned place)
{
    if (sample.at[0] != '[')
        return pfl_json_get(sample, key);
    for (struct pfl_json_items items = {sample}; pfl_json_next(&items);)
        if (!place--)
            return items.value;
    return (struct pfl_str){0};
}

static size_t count_items(struct pfl_str list)
{
    size_t count = 0;
    for (struct pfl_json_items items = {list}; pfl_json_next(&items);)
        count++;
    return count;
}

static pfl_error *add_benchmark(struct pfl_parsed_file *file, const char *path, struct pfl_map *taken)
{
    SCOPED(pfl_lines_free) struct pfl_lines description_text = {0}, sample_text = {0};
    SCOPED_BUFFER(sample_path);
    struct pfl_str description, sample;
    pfl_buffer_set(&sample_path, "%.*ssample.json", (int)(pfl_base_name(path) - path), path);
    TRY(pfl_buffer_check(&sample_path));
    TRY(load_json(file, path, &description_text, &description));
    struct pfl_str name = pfl_json_get_text(file, description, "full_id");
    if (!name.at)
        return pfl_fail(PFL_CORRUPT, path, "name criterion's folder, such as target/criterion", "it has no full_id");
    TRY(load_json(file, sample_path.at, &sample_text, &sample));
    struct pfl_json_items counts = {column_of(sample, "iters", 0)}, times = {column_of(sample, "times", 1)};
    if (!count_items(times.rest) || count_items(times.rest) != count_items(counts.rest))
        return pfl_fail(PFL_CORRUPT, sample_path.at, "run the benchmark again",
                        "it lacks times, or a number of iterations for each");
    struct pfl_parsed_series *series;
    TRY(pfl_take_unused_name(file, taken, 0, &name));
    TRY(pfl_parsed_series(file, (struct pfl_series_names){name, {0}, pfl_cstr("wall"), pfl_cstr("ns")}, &series));
    while (pfl_json_next(&counts) && pfl_json_next(&times)) {
        double count = pfl_parsed_number(counts.value), time = pfl_parsed_number(times.value);
        TRY(count >= 1 && !isnan(time) ? pfl_parsed_add(file, series, 0, time / count)
                                       : pfl_json_bad_value(file, name, isnan(time) ? times.value : counts.value));
    }
    return NULL;
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    struct pfl_source *source = file->source;
    SCOPED_MAP(taken);
    for (size_t i = 0; i <= source->part_count; i++) {
        TRY(pfl_job_check(file->meter.job));
        TRY(pfl_salvage(&source->losses, source->settings->options.salvage,
                        add_benchmark(file, i ? source->parts[i - 1] : source->input.path, &taken)));
    }
    TRY(pfl_json_check_measured(file));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_criterion_reader, .name = "criterion", .usual_name = "", .run_of = run_of, .is_part = is_part);
