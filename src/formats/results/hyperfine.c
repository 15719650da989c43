// hyperfine's --export-json. Its `memory_usage_byte` is the peak of all earlier commands too, so it is left out.
#include "formats/results/json.h"

static bool guess(const char *path, struct pfl_str head)
{
    return pfl_head_has_keys(head, "results", "command", "mean", NULL) ||
           pfl_head_has_keys(head, "results", "command", "times", NULL) ||
           pfl_head_has_keys(head, "results", "command", "exit_codes", NULL);
}

struct parameter {
    struct pfl_str key, value;
};

static int by_key(const void *left, const void *right)
{
    return pfl_str_order(((const struct parameter *)left)->key, ((const struct parameter *)right)->key);
}

static pfl_error *put_parameters(struct pfl_sheet *sheet, struct pfl_str object, struct pfl_buffer *out)
{
    SCOPED_VEC VEC(struct parameter) list = {0};
    for (struct pfl_json_items items = {object}; pfl_json_next(&items);)
        TRY(VEC_PUSH(&list, (struct parameter){pfl_json_text(sheet, items.key), pfl_json_text(sheet, items.value)}));
    VEC_SORT(&list, by_key);
    for (size_t i = 0; i < list.count; i++)
        pfl_putf(out, "%s%.*s=%.*s", i ? ";" : "", STR_ARGS(list.at[i].key), STR_ARGS(list.at[i].value));
    return pfl_buffer_check(out);
}

static pfl_error *add_result(struct pfl_sheet *sheet, struct pfl_str result)
{
    struct pfl_str command = pfl_json_get_text(sheet, result, "command");
    if (!command.at)
        return pfl_json_bad_value(sheet, pfl_cstr("a result without a command"), result);
    SCOPED_BUFFER(text);
    TRY(put_parameters(sheet, pfl_json_get(result, "parameters"), &text));
    struct pfl_sheet_series *series;
    TRY(pfl_sheet_series(
        sheet, (struct pfl_series_names){command, pfl_buffer_str(&text), pfl_cstr("wall"), pfl_cstr("s")}, &series));
    series->command = series->benchmark;
    series->decides = true;
    series->stated_mean = pfl_json_number(result, "mean");
    series->stated_median = pfl_json_number(result, "median");
    struct pfl_json_items codes = {pfl_json_get(result, "exit_codes")};
    for (struct pfl_json_items times = {pfl_json_get(result, "times")}; pfl_json_next(&times);) {
        double time = pfl_sheet_number(times.value);
        if (pfl_json_next(&codes) && pfl_sheet_number(codes.value) != 0)
            TRY(pfl_sheet_fail(sheet, series, 0,
                               pfl_cstr(pfl_str_is(codes.value, "null")
                                            ? "killed by a signal"
                                            : pfl_buffer_set(&text, "exited with code %.*s", STR_ARGS(codes.value)))));
        else
            TRY(isnan(time) ? pfl_json_bad_value(sheet, command, times.value) : pfl_sheet_add(sheet, series, 0, time));
    }
    return NULL;
}

// The baseline is the first command with the same parameters. In a scan of one command, it is the first of all.
static pfl_error *choose_baselines(struct pfl_sheet *sheet)
{
    SCOPED_MAP(firsts);
    for (size_t i = sheet->series.count; i--;)
        TRY(pfl_map_put(&firsts, 0, sheet->series.at[i].config, i));
    for (size_t i = 0; i < sheet->series.count; i++) {
        struct pfl_sheet_series *series = &sheet->series.at[i];
        uint32_t first = firsts.count == sheet->series.count ? 0 : pfl_map_get(&firsts, 0, series->config);
        series->gated = first != i;
        series->baseline = series->gated ? first : PFL_NONE;
    }
    return NULL;
}

static pfl_error *parse(struct pfl_sheet *sheet)
{
    struct pfl_str document;
    TRY(pfl_json_document(sheet, &document));
    for (struct pfl_json_items results = {pfl_json_get(document, "results")}; pfl_json_next(&results);) {
        TRY(pfl_meter_advance(&sheet->meter, results.value.size));
        TRY(add_result(sheet, results.value));
    }
    return choose_baselines(sheet);
}

PFL_SHEET_READER(pfl_hyperfine_reader, .name = "hyperfine", .usual_name = "");
