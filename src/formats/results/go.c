// What `go test -bench` prints. A first pass finds the keys whose values tell one result from another.
#include "formats/results/sheet.h"

enum { MOST_KEYS = 256 };

#define PREFIX "Benchmark"

struct key {
    struct pfl_str name, value;
    struct pfl_str first; /**< Its value at the first result. */
    bool varies;
};

struct parsing {
    struct pfl_sheet *sheet;
    struct key keys[MOST_KEYS];
    size_t key_count, results;
    struct pfl_map packages;      /**< The first one of each benchmark, or 0 if it is in several. */
    struct pfl_map exact, higher; /**< By unit. */
    struct pfl_str running;       /**< A benchmark that has been named and has no result yet. */
    struct pfl_buffer config;
};

// Takes the name that starts a line, and gives it without its prefix.
static struct pfl_str take_name(struct pfl_str *line)
{
    struct pfl_str word = pfl_take_word(line);
    size_t size = strlen(PREFIX);
    if (!pfl_str_starts(word, PREFIX) || word.size == size || (word.at[size] >= 'a' && word.at[size] <= 'z'))
        return (struct pfl_str){0};
    return (struct pfl_str){word.at + size, word.size - size};
}

// What follows the name: the iterations, then values with their units.
static bool is_result(struct pfl_str rest)
{
    if (!(pfl_sheet_number(pfl_take_word(&rest)) >= 0) || !rest.size)
        return false;
    while (rest.size)
        if (isnan(pfl_sheet_number(pfl_take_word(&rest))) || !pfl_take_word(&rest).size)
            return false;
    return true;
}

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        if (pfl_str_starts(line, "goarch: ") || (take_name(&line).at && is_result(line)))
            return true;
    return false;
}

static struct key *find_key(struct parsing *parsing, struct pfl_str name)
{
    for (size_t i = 0; i < parsing->key_count; i++)
        if (pfl_str_order(parsing->keys[i].name, name) == 0)
            return &parsing->keys[i];
    if (parsing->key_count == MOST_KEYS)
        return NULL;
    parsing->keys[parsing->key_count].name = name;
    return &parsing->keys[parsing->key_count++];
}

static bool is_indented(const struct parsing *parsing, struct pfl_str line)
{
    return line.at > parsing->sheet->lines.text.at && (line.at[-1] == ' ' || line.at[-1] == '\t');
}

// What a benchmark logs is indented, and a panic is no setting either.
static pfl_error *take_setting(struct parsing *parsing, struct pfl_str line)
{
    if (line.at[0] < 'a' || line.at[0] > 'z' || is_indented(parsing, line))
        return NULL;
    struct pfl_str name = pfl_take_word(&line);
    for (size_t i = 0; i < name.size; i++)
        if ((name.at[i] >= 'A' && name.at[i] <= 'Z') || (name.at[i] == ':') != (i == name.size - 1))
            return NULL;
    if (pfl_str_is(name, "panic:"))
        return NULL;
    struct key *key = find_key(parsing, (struct pfl_str){name.at, name.size - 1});
    if (!key)
        return pfl_fail(PFL_LIMIT, parsing->sheet->source->input.path, "remove the lines that are not settings",
                        "line %zu: there are more than %d keys", parsing->sheet->lines.number, MOST_KEYS);
    key->value = line;
    return NULL;
}

static pfl_error *take_unit(struct parsing *parsing, struct pfl_str rest)
{
    pfl_name unit;
    TRY(pfl_sheet_name(parsing->sheet, pfl_take_word(&rest), &unit));
    while (rest.size) {
        struct pfl_str word = pfl_take_word(&rest);
        if (pfl_str_starts(word, "assume="))
            TRY(pfl_map_put(&parsing->exact, 0, unit, pfl_str_is(word, "assume=exact")));
        if (pfl_str_starts(word, "better="))
            TRY(pfl_map_put(&parsing->higher, 0, unit, pfl_str_is(word, "better=higher")));
    }
    return NULL;
}

static pfl_error *survey_line(struct parsing *parsing, struct pfl_str line)
{
    if (pfl_str_starts(line, "Unit ") && pfl_take_word(&line).size)
        return take_unit(parsing, line);
    struct pfl_str name = take_name(&line);
    if (!name.at || !is_result(line))
        return NULL;
    pfl_name benchmark, package = 0;
    for (size_t i = 0; i < parsing->key_count; i++) {
        struct key *key = &parsing->keys[i];
        key->first = parsing->results ? key->first : key->value;
        key->varies |= pfl_str_order(key->first, key->value) != 0;
        if (pfl_str_is(key->name, "pkg"))
            TRY(pfl_sheet_name(parsing->sheet, key->value, &package));
    }
    parsing->results++;
    TRY(pfl_sheet_name(parsing->sheet, name, &benchmark));
    uint32_t first = pfl_map_get(&parsing->packages, 0, benchmark);
    return pfl_map_put(&parsing->packages, 0, benchmark, first == PFL_NONE || first == package + 1 ? package + 1 : 0);
}

static pfl_error *find_series(struct parsing *parsing, struct pfl_str name, struct pfl_str unit,
                              struct pfl_sheet_series **out)
{
    bool has_namesake = pfl_map_get(&parsing->packages, 0, pfl_dict_find(&parsing->sheet->source->names, name)) == 0;
    struct pfl_buffer *config = &parsing->config;
    config->size = 0;
    for (const struct key *key = parsing->keys; key < parsing->keys + parsing->key_count; key++)
        if (key->value.size &&
            (pfl_str_is(key->name, "pkg") ? has_namesake : key->varies || pfl_str_is(key->name, "note")))
            pfl_putf(config, "%s%.*s=%.*s", config->size ? ";" : "", STR_ARGS(key->name), STR_ARGS(key->value));
    TRY(pfl_buffer_check(config));
    TRY(pfl_sheet_series(parsing->sheet, (struct pfl_series_names){name, pfl_buffer_str(config), unit, unit}, out));
    uint32_t higher = pfl_map_get(&parsing->higher, 0, (*out)->unit);
    (*out)->higher_is_better = higher == PFL_NONE ? (*out)->higher_is_better : higher;
    (*out)->unclear &= higher == PFL_NONE;
    (*out)->exact = pfl_map_get(&parsing->exact, 0, (*out)->unit) == true;
    (*out)->stands_alone = has_namesake;
    return NULL;
}

static pfl_error *add_failure(struct parsing *parsing, struct pfl_str name, struct pfl_str why)
{
    struct pfl_sheet_series *series;
    parsing->running = (struct pfl_str){0};
    if (!name.at)
        return NULL;
    TRY(find_series(parsing, name, pfl_cstr("ns/op"), &series));
    return pfl_sheet_fail(parsing->sheet, series, 0, why);
}

static pfl_error *add_line(struct parsing *parsing, struct pfl_str line)
{
    struct pfl_str rest = line, name = take_name(&rest);
    if (name.at && pfl_str_starts(rest, "--- SKIP"))
        return NULL;
    if (name.at && (pfl_str_starts(rest, "--- FAIL") || pfl_str_starts(rest, "panic:")))
        return add_failure(parsing, name, rest);
    if (pfl_str_starts(line, "--- FAIL: ") && pfl_take_word(&rest).size)
        return add_failure(parsing, take_name(&rest), line);
    if (pfl_str_starts(line, "panic: "))
        return add_failure(parsing, parsing->running, line);
    if (!name.at)
        return NULL;
    parsing->running = name;
    if (!is_result(rest))
        return rest.size ? pfl_sheet_bad_line(parsing->sheet, "it is not NAME ITERATIONS VALUE UNIT") : NULL;
    parsing->running = (struct pfl_str){0};
    for (pfl_take_word(&rest); rest.size;) {
        double value = pfl_sheet_number(pfl_take_word(&rest));
        struct pfl_sheet_series *series;
        TRY(find_series(parsing, name, pfl_take_word(&rest), &series));
        TRY(pfl_sheet_add(parsing->sheet, series, 0, value));
    }
    return NULL;
}

static pfl_error *pass_over_lines(struct parsing *parsing, pfl_error *(*take)(struct parsing *, struct pfl_str))
{
    struct pfl_lines *lines = &parsing->sheet->lines;
    size_t start = lines->next;
    for (struct pfl_str line;;) {
        TRY(pfl_sheet_next_line(parsing->sheet, &line));
        if (!line.size)
            break;
        TRY(take_setting(parsing, line));
        TRY(take(parsing, line));
    }
    lines->next = start;
    lines->number = 0;
    for (size_t i = 0; i < parsing->key_count; i++)
        parsing->keys[i].value = (struct pfl_str){0};
    return NULL;
}

static void free_parsing(struct parsing *parsing)
{
    pfl_map_free(&parsing->packages);
    pfl_map_free(&parsing->exact);
    pfl_map_free(&parsing->higher);
    pfl_buffer_free(&parsing->config);
}

static pfl_error *parse(struct pfl_sheet *sheet)
{
    SCOPED(free_parsing) struct parsing parsing = {sheet};
    sheet->meter.total *= 2;
    TRY(pass_over_lines(&parsing, survey_line));
    TRY(pass_over_lines(&parsing, add_line));
    TRY(pfl_sheet_check_end(sheet));
    for (const struct key *key = parsing.keys; key < parsing.keys + parsing.key_count; key++)
        if (!key->varies)
            TRY(pfl_source_note(sheet->source, pfl_buffer_set(&parsing.config, "%.*s", STR_ARGS(key->name)),
                                key->first));
    sheet->source->origin_unix_ns = pfl_find_date(pfl_source_noted(sheet->source, "date"));
    if (sheet->source->origin_unix_ns == PFL_NULL_I64)
        sheet->source->origin_unix_ns = pfl_find_date(pfl_source_noted(sheet->source, "commit-time"));
    return pfl_sheet_choose_baselines(sheet);
}

PFL_SHEET_READER(pfl_go_benchmark_reader, .name = "go-benchmark", .alias = "go", .usual_name = "");
