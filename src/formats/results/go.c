// What `go test -bench` prints. A first pass finds the keys whose values tell one result from another.
#include "formats/results/date.h"
#include "formats/results/go_events.h"
#include "formats/results/go_output.h"

enum { MOST_KEYS = 256 };

static const struct pfl_loss_kind failed_package = {
    "failed_package", "a package failed outside any benchmark, so results may be missing",
    "packages failed outside any benchmark, so results may be missing", "see what go test printed", false};

struct key {
    struct pfl_str name, value;
    struct pfl_str first; /**< Its value at the first result. */
    bool varies;
};

struct parsing {
    struct pfl_parsed_file *file;
    pfl_go_line_numbers line_numbers;
    struct key keys[MOST_KEYS];
    size_t key_count, results;
    struct pfl_map printed;       /**< The keys that benchmarks print. */
    struct pfl_map packages;      /**< The first one of each benchmark, or 0 if it is in several. */
    struct pfl_map exact, higher; /**< By unit. */
    struct pfl_map configs;       /**< The first one of each identity, or 0 if it has several. */
    struct pfl_buffer config, identity;
};

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        if (pfl_go_shows_benchmarks(line))
            return true;
    return false;
}

static struct key *find_key(struct parsing *parsing, struct pfl_str name)
{
    for (size_t i = 0; i < parsing->key_count; i++)
        if (pfl_str_order(parsing->keys[i].name, name) == 0)
            return &parsing->keys[i];
    return NULL;
}

static struct pfl_str value_of(struct parsing *parsing, const char *name)
{
    const struct key *key = find_key(parsing, pfl_cstr(name));
    return key ? key->value : (struct pfl_str){0};
}

static size_t line_in_file(const struct parsing *parsing, const struct pfl_go_item *item)
{
    return item->line - 1 < parsing->line_numbers.count ? parsing->line_numbers.at[item->line - 1] : item->line;
}

static pfl_error *take_setting(struct parsing *parsing, const struct pfl_go_item *item)
{
    struct key *key = find_key(parsing, item->name);
    if (!key && parsing->key_count == MOST_KEYS)
        return pfl_fail(PFL_LIMIT, parsing->file->source->input.path, "remove the lines that are not settings",
                        "line %zu: there are more than %d keys", line_in_file(parsing, item), MOST_KEYS);
    if (!key) {
        key = &parsing->keys[parsing->key_count++];
        key->name = item->name;
    }
    key->value = item->text;
    return NULL;
}

static pfl_error *take_unit(struct parsing *parsing, struct pfl_str rest)
{
    pfl_name unit;
    TRY(pfl_parsed_name(parsing->file, pfl_take_word(&rest), &unit));
    while (rest.size) {
        struct pfl_str word = pfl_take_word(&rest);
        if (pfl_str_starts(word, "assume="))
            TRY(pfl_map_put(&parsing->exact, 0, unit, pfl_str_is(word, "assume=exact")));
        if (pfl_str_starts(word, "better="))
            TRY(pfl_map_put(&parsing->higher, 0, unit, pfl_str_is(word, "better=higher")));
    }
    return NULL;
}

// Keeps the first value that comes with a name, plus 1, or 0 once another has come.
static pfl_error *note_sole_value(struct pfl_map *map, pfl_name name, uint32_t value)
{
    uint32_t first = pfl_map_get(map, 0, name);
    return pfl_map_put(map, 0, name, first == PFL_NONE || first == value + 1 ? value + 1 : 0);
}

static pfl_error *survey_benchmark(struct parsing *parsing, struct pfl_str name)
{
    for (struct key *key = parsing->keys; key < parsing->keys + parsing->key_count; key++) {
        key->first = parsing->results ? key->first : key->value;
        key->varies |= pfl_str_order(key->first, key->value) != 0;
    }
    parsing->results++;
    pfl_name benchmark, package;
    TRY(pfl_parsed_name(parsing->file, name, &benchmark));
    TRY(pfl_parsed_name(parsing->file, value_of(parsing, "pkg"), &package));
    return note_sole_value(&parsing->packages, benchmark, package);
}

static pfl_error *survey(void *user, const struct pfl_go_item *item)
{
    struct parsing *parsing = user;
    pfl_name key;
    switch (item->kind) {
    case PFL_GO_RESULT:
    case PFL_GO_FAILURE:
        return survey_benchmark(parsing, item->name);
    case PFL_GO_SETTING:
        return take_setting(parsing, item);
    case PFL_GO_PRINTED_KEY:
        TRY(pfl_parsed_name(parsing->file, item->name, &key));
        return pfl_map_put(&parsing->printed, 0, key, 1);
    case PFL_GO_UNIT:
        return take_unit(parsing, item->text);
    default:
        return NULL;
    }
}

// A benchmark's first trial runs before its name is printed, so what it prints then has passed for a setting.
static void forget_values(struct parsing *parsing)
{
    size_t kept = 0;
    for (struct key *key = parsing->keys; key < parsing->keys + parsing->key_count; key++) {
        key->value = (struct pfl_str){0};
        if (pfl_map_get(&parsing->printed, 0, pfl_dict_find(&parsing->file->source->names, key->name)) == PFL_NONE)
            parsing->keys[kept++] = *key;
    }
    parsing->key_count = kept;
}

static pfl_error *identify(struct parsing *parsing, struct pfl_str name, struct pfl_parsed_series *series)
{
    struct pfl_str package = value_of(parsing, "pkg"), note = value_of(parsing, "note");
    struct pfl_buffer *text = &parsing->identity;
    pfl_buffer_set(text, "%.*s%s%.*s", STR_ARGS(package), package.size ? "." : "", STR_ARGS(name));
    if (note.size)
        pfl_putf(text, " note=%.*s", STR_ARGS(note));
    TRY(pfl_buffer_check(text));
    TRY(pfl_parsed_name(parsing->file, pfl_buffer_str(text), &series->identity));
    return note_sole_value(&parsing->configs, series->identity, series->config);
}

// Other keys are part of an identity only where they tell the runs of that very benchmark apart.
static pfl_error *complete_identities(struct parsing *parsing)
{
    struct pfl_dict *names = &parsing->file->source->names;
    for (size_t i = 0; i < parsing->file->series.count; i++) {
        struct pfl_parsed_series *series = &parsing->file->series.at[i];
        if (pfl_map_get(&parsing->configs, 0, series->identity) != 0)
            continue;
        struct pfl_str config = pfl_dict_str(names, series->config);
        pfl_buffer_set(&parsing->identity, "%.*s", STR_ARGS(pfl_dict_str(names, series->identity)));
        while (config.size) {
            const char *end = memchr(config.at, ';', config.size);
            struct pfl_str pair = {config.at, end ? (size_t)(end - config.at) : config.size};
            if (!pfl_str_starts(pair, "pkg=") && !pfl_str_starts(pair, "note="))
                pfl_putf(&parsing->identity, " %.*s", STR_ARGS(pair));
            config = end ? (struct pfl_str){end + 1, config.size - pair.size - 1} : (struct pfl_str){0};
        }
        TRY(pfl_buffer_check(&parsing->identity));
        TRY(pfl_parsed_name(parsing->file, pfl_buffer_str(&parsing->identity), &series->identity));
    }
    return NULL;
}

static pfl_error *find_series(struct parsing *parsing, struct pfl_str name, struct pfl_str unit,
                              struct pfl_parsed_series **out)
{
    bool has_namesake = pfl_map_get(&parsing->packages, 0, pfl_dict_find(&parsing->file->source->names, name)) == 0;
    struct pfl_buffer *config = &parsing->config;
    config->size = 0;
    for (const struct key *key = parsing->keys; key < parsing->keys + parsing->key_count; key++)
        if (key->value.size &&
            (pfl_str_is(key->name, "pkg") ? has_namesake : key->varies || pfl_str_is(key->name, "note")))
            pfl_putf(config, "%s%.*s=%.*s", config->size ? ";" : "", STR_ARGS(key->name), STR_ARGS(key->value));
    TRY(pfl_buffer_check(config));
    TRY(pfl_parsed_series(parsing->file, (struct pfl_series_names){name, pfl_buffer_str(config), unit, unit}, out));
    if ((*out)->identity)
        return NULL;
    uint32_t higher = pfl_map_get(&parsing->higher, 0, (*out)->unit);
    (*out)->higher_is_better = higher == PFL_NONE ? (*out)->higher_is_better : higher;
    (*out)->unclear &= higher == PFL_NONE;
    (*out)->exact = pfl_map_get(&parsing->exact, 0, (*out)->unit) == true;
    (*out)->stands_alone = has_namesake;
    return identify(parsing, name, *out);
}

static pfl_error *add_result(struct parsing *parsing, struct pfl_str name, struct pfl_str values)
{
    while (values.size) {
        double value = pfl_parsed_number(pfl_take_word(&values));
        struct pfl_parsed_series *series;
        TRY(find_series(parsing, name, pfl_take_word(&values), &series));
        TRY(pfl_parsed_add(parsing->file, series, 0, value));
    }
    return NULL;
}

static pfl_error *add_bad_line(struct parsing *parsing, const struct pfl_go_item *item)
{
    struct pfl_lines *lines = &parsing->file->lines;
    size_t current = lines->number;
    lines->number = line_in_file(parsing, item);
    pfl_error *error = pfl_parsed_bad_line(parsing->file, item->text.at);
    lines->number = current;
    return error;
}

static pfl_error *add(void *user, const struct pfl_go_item *item)
{
    struct parsing *parsing = user;
    struct pfl_parsed_series *series;
    struct pfl_str text = item->text;
    switch (item->kind) {
    case PFL_GO_RESULT:
        return add_result(parsing, item->name, text);
    case PFL_GO_FAILURE:
        TRY(find_series(parsing, item->name, pfl_cstr("ns/op"), &series));
        return pfl_parsed_fail(parsing->file, series, 0, text);
    case PFL_GO_PACKAGE_FAILED:
        text = pfl_take_word(&text);
        return pfl_lose(&parsing->file->source->losses, &failed_package, 1, "%.*s", STR_ARGS(text));
    case PFL_GO_SETTING:
        return find_key(parsing, item->name) ? take_setting(parsing, item) : NULL;
    case PFL_GO_BAD_LINE:
        return add_bad_line(parsing, item);
    default:
        return NULL;
    }
}

static void free_parsing(struct parsing *parsing)
{
    free(parsing->line_numbers.at);
    pfl_map_free(&parsing->printed);
    pfl_map_free(&parsing->packages);
    pfl_map_free(&parsing->exact);
    pfl_map_free(&parsing->higher);
    pfl_map_free(&parsing->configs);
    pfl_buffer_free(&parsing->config);
    pfl_buffer_free(&parsing->identity);
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    SCOPED(free_parsing) struct parsing parsing = {file};
    TRY(pfl_go_unwrap_events(file, &parsing.line_numbers));
    file->meter.total *= 2;
    TRY(pfl_go_parse_output(file, survey, &parsing));
    forget_values(&parsing);
    TRY(pfl_go_parse_output(file, add, &parsing));
    TRY(complete_identities(&parsing));
    TRY(pfl_parsed_check_end(file));
    for (const struct key *key = parsing.keys; key < parsing.keys + parsing.key_count; key++)
        if (!key->varies)
            TRY(pfl_source_note(file->source, pfl_buffer_set(&parsing.config, "%.*s", STR_ARGS(key->name)),
                                key->first));
    file->source->origin_unix_ns = pfl_find_date(pfl_source_noted(file->source, "date"));
    if (file->source->origin_unix_ns == PFL_NULL_I64)
        file->source->origin_unix_ns = pfl_find_date(pfl_source_noted(file->source, "commit-time"));
    return pfl_parsed_choose_baselines(file);
}

PFL_RESULTS_READER(pfl_go_benchmark_reader, .name = "go-benchmark", .alias = "go", .usual_name = "");
