// The Modelverse's TEST:CONFIG:VALUE lines. A test's name may hold colons, and a configuration's commas.
#include "formats/results/parsed_file.h"

struct result {
    struct pfl_str test, config, value;
};

static struct pfl_str take_last_field(struct pfl_str *line)
{
    const char *colon = line->size ? memrchr(line->at, ':', line->size) : NULL;
    if (!colon)
        return (struct pfl_str){0};
    struct pfl_str field = {colon + 1, (size_t)(line->at + line->size - colon - 1)};
    line->size = (size_t)(colon - line->at);
    return pfl_take_line(&field);
}

static bool split(struct pfl_str line, struct result *out)
{
    out->value = take_last_field(&line);
    out->config = take_last_field(&line);
    out->test = pfl_take_line(&line);
    return out->config.at && out->test.size;
}

// A time of day, or a compiler's FILE:LINE:COLUMN, has the same shape.
static bool is_time_or_place(struct result result)
{
    if (isnan(pfl_parsed_number(result.config)))
        return false;
    char last = result.test.at[result.test.size - 1];
    bool follows_hour = result.config.size == 2 && last >= '0' && last <= '9';
    return !memchr(result.value.at, '.', result.value.size) ||
           (follows_hour && result.value.size > 2 && result.value.at[2] == '.');
}

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    size_t good = 0, all = 0;
    struct result result;
    for (struct pfl_str line; pfl_lines_next(&lines, &line); all++)
        good += split(line, &result) && !isnan(pfl_parsed_number(result.value)) && result.value.at[-1] == ':' &&
                !is_time_or_place(result) && !memchr(line.at, '"', line.size);
    return (good && good * 2 >= all) ||
           (all && strncmp(pfl_base_name(path), "perf_data", 9) == 0 && (good || pfl_str_ends(pfl_cstr(path), ".txt")));
}

static pfl_error *add_line(struct pfl_parsed_file *file, struct pfl_str line)
{
    struct result result;
    if (!split(line, &result) || (result.value.size > 2 && is_time_or_place(result) && result.value.at[2] == '.'))
        return pfl_parsed_bad_line(file, "it is not TEST:CONFIG:VALUE");
    double value = pfl_parsed_number(result.value);
    if (isnan(value))
        return pfl_parsed_bad_line(file, memchr(result.value.at, ',', result.value.size)
                                             ? "its value has a comma, where a decimal point is needed"
                                             : "its value is not a finite number");
    struct pfl_parsed_series *series;
    TRY(pfl_parsed_series(file, (struct pfl_series_names){result.test, result.config, pfl_cstr("time"), pfl_cstr("s")},
                          &series));
    return pfl_parsed_add(file, series, 0, value);
}

// The Modelverse writes six decimals, so a line that has them all was not cut.
static bool has_all_decimals(struct pfl_str line)
{
    enum { DECIMALS = 6 };
    struct pfl_str value = take_last_field(&line);
    return value.size > DECIMALS && value.at[value.size - DECIMALS - 1] == '.';
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    struct pfl_str last = {0};
    for (struct pfl_str line;; last = line) {
        TRY(pfl_parsed_next_line(file, &line));
        if (!line.size)
            break;
        TRY(add_line(file, line));
    }
    TRY(has_all_decimals(last) ? NULL : pfl_parsed_check_end(file));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_perf_data_txt_reader, .name = "perf-data-txt", .usual_name = "perf_data.txt");
