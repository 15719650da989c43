// The values that a command prints or a server sends: as measurements, or beside those that are expected.
#include "base/lines.h"
#include "base/number.h"
#include "base/units.h"
#include "import/json.h"
#include "import/labels.h"
#include "run/bench/bench.h"

enum { SHOWN_SIZE = 80 };

#define BLANKS " \t\r\n"
#define SHOWN(text) (int)MIN(strlen(text), SHOWN_SIZE), text

static struct pfl_str trimmed(const char *text)
{
    struct pfl_str rest = pfl_cstr(text + strspn(text, BLANKS));
    while (rest.size && strchr(BLANKS, rest.at[rest.size - 1]))
        rest.size--;
    return rest;
}

static bool is_integer(struct pfl_str word)
{
    return strspn(word.at, "-0123456789") >= word.size;
}

static size_t count_items(struct pfl_str value)
{
    size_t count = 0;
    for (struct pfl_json_items items = {value}; pfl_json_next(&items);)
        count++;
    return count;
}

// The order of keys, and how numbers and strings are spelt, make no difference.
static bool is_same_json(struct pfl_str got, struct pfl_str expected)
{
    SCOPED_BUFFER(text);
    if (pfl_str_order(got, expected) == 0)
        return true;
    if (!got.at || !expected.at)
        return false;
    if (pfl_json_unescape(expected, &text))
        return pfl_json_is(got, pfl_buffer_cstr(&text));
    if (expected.at[0] != '{' && expected.at[0] != '[') // Integers too large for a double differ if their texts do.
        return !(is_integer(got) && is_integer(expected)) && pfl_label_number(got) == pfl_label_number(expected);
    if (got.at[0] != expected.at[0] || count_items(got) != count_items(expected))
        return false;
    for (struct pfl_json_items left = {got}, right = {expected}; pfl_json_next(&left) && pfl_json_next(&right);) {
        text.size = 0;
        pfl_json_unescape(right.key, &text);
        bool in_step = pfl_str_order(left.key, right.key) == 0;
        if (!is_same_json(in_step ? left.value : pfl_json_get(got, pfl_buffer_cstr(&text)), right.value))
            return false;
    }
    return true;
}

static bool is_equal(const char *got, const char *expected)
{
    struct pfl_str left = trimmed(got), right = trimmed(expected);
    return pfl_str_order(left, right) == 0 ||
           (pfl_json_is_standard(left) && pfl_json_is_standard(right) && is_same_json(left, right));
}

static pfl_error *compare(const struct pfl_words *got, const struct pfl_words *expected)
{
    for (size_t i = 0; i < MIN(got->list.count, expected->list.count); i++)
        if (!is_equal(got->list.at[i], expected->list.at[i]))
            return bench_cell_fails(NULL, "value %zu of the output is '%.*s', where '%.*s' was expected", i + 1,
                                    SHOWN(got->list.at[i]), SHOWN(expected->list.at[i]));
    if (got->list.count == expected->list.count)
        return NULL;
    return bench_cell_fails(NULL, "the output has %zu value%s, and not the expected %zu", got->list.count,
                            pfl_plural((int64_t)got->list.count), expected->list.count);
}

static void add_lines(struct pfl_lines *lines, struct pfl_words *out)
{
    SCOPED_BUFFER(text);
    for (struct pfl_str line; pfl_lines_next(lines, &line);)
        pfl_words_add(out, pfl_buffer_set(&text, "%.*s", STR_ARGS(line)));
    out->failed |= text.failed || lines->text.failed;
}

static pfl_error *check_lines(struct pfl_bench_run *run, const struct pfl_words *got)
{
    SCOPED_WORDS(texts);
    SCOPED_WORDS(expected);
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    struct pfl_scope scope = run->scope;
    scope.unique = run->unique;
    TRY(pfl_expand_words(&scope, scope.entry.benchmark->expect, &texts));
    for (size_t i = 0; i < texts.list.count; i++)
        pfl_putf(&lines.text, "%s\n", texts.list.at[i]);
    add_lines(&lines, &expected);
    TRY(pfl_words_check(&expected));
    return compare(got, &expected);
}

// A line such as "speed: 12.5 MB/s" or "speed=12.5". The text has no address if this is none.
static struct pfl_str match_name(const char *name, const char *line)
{
    size_t size = strlen(name), gap = strncmp(line, name, size) == 0 ? strspn(line + size, " \t:=") : 0;
    const char *number = line + (gap ? size + gap : 0);
    if (!gap || !strspn(number, "0123456789+-."))
        return (struct pfl_str){0};
    return bench_leading_number(number);
}

static struct pfl_str match(const struct pfl_bench *bench, const struct pfl_metric *metric, const char *line)
{
    if (!metric->pattern)
        return match_name(metric->name, line);
    const struct pfl_bench_pattern *pattern = bench->patterns.at;
    while (strcmp(pattern->text, metric->pattern) != 0)
        pattern++;
    regmatch_t groups[2];
    if (regexec(pattern->compiled, line, COUNT_OF(groups), groups, 0) != 0 || groups[1].rm_so < 0)
        return (struct pfl_str){0};
    return (struct pfl_str){line + groups[1].rm_so, (size_t)(groups[1].rm_eo - groups[1].rm_so)};
}

static pfl_error *take_metric(struct pfl_bench_run *run, const struct pfl_metric *metric, const struct pfl_words *lines)
{
    size_t before = run->values.count;
    for (size_t i = 0; i < lines->list.count; i++) {
        struct pfl_str text = match(run->bench, metric, lines->list.at[i]);
        if (text.at)
            TRY(bench_add_number(run, metric->name, text));
    }
    if (run->values.count > before)
        return NULL;
    SCOPED_BUFFER(hint);
    return bench_cell_fails(metric->pattern
                                ? pfl_buffer_set(&hint, "a line of its stdout must match %s", metric->pattern)
                                : pfl_buffer_set(&hint, "its stdout needs a line such as '%s: 12.5'", metric->name),
                            "printed no value of '%s'", metric->name);
}

pfl_error *bench_take_output(struct pfl_bench_run *run)
{
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    struct pfl_keeper *keeper = &run->bench->keepers[PFL_MEASURED];
    SCOPED(pfl_lines_free) struct pfl_lines output = {0};
    SCOPED_WORDS(lines);
    if (pfl_keeper_output_size(keeper))
        TRY(pfl_lines_load(&keeper->output, &output));
    add_lines(&output, &lines);
    TRY(pfl_words_check(&lines));
    for (size_t i = 0; i < benchmark->metrics.count; i++)
        TRY(take_metric(run, benchmark->metrics.at + i, &lines));
    return benchmark->expect && !benchmark->collect.request.line ? check_lines(run, &lines) : NULL;
}

// Adds a reply's value as text. A JSON string loses its quotes, so "1.5" is a number too.
// With `with_unit`, a field `value` is followed by the `unit` beside it.
static pfl_error *unwrap(const char *reply, const char *field, bool with_unit, struct pfl_words *out)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(unit);
    struct pfl_str value = pfl_json_value(pfl_cstr(reply)), parent = {0};
    for (const char *key = field; key; key = strchr(key, '.') ? strchr(key, '.') + 1 : NULL) {
        parent = value;
        value = pfl_json_get(value, pfl_buffer_set(&text, "%.*s", (int)strcspn(key, "."), key));
    }
    if (field && !value.at)
        return bench_cell_fails(NULL, "the reply has no field '%s': %.*s", field, SHOWN(reply));
    if (with_unit && pfl_str_is(pfl_buffer_str(&text), "value"))
        pfl_json_unescape(pfl_json_get(parent, "unit"), &unit);
    text.size = 0;
    if (pfl_json_is_string(value))
        pfl_json_unescape(value, &text);
    else
        pfl_put_str(&text, field ? value : pfl_cstr(reply));
    if (unit.size && pfl_unit_after_number(pfl_buffer_str(&unit)).size)
        pfl_putf(&text, " %s", pfl_buffer_cstr(&unit));
    TRY(pfl_buffer_check(&unit));
    TRY(pfl_buffer_check(&text));
    pfl_words_add(out, pfl_buffer_cstr(&text));
    return pfl_words_check(out);
}

pfl_error *bench_take_replies(struct pfl_bench_run *run)
{
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    SCOPED_WORDS(got);
    SCOPED_WORDS(expected);
    for (size_t i = 0; i < run->collected.list.count; i++)
        TRY(unwrap(run->collected.list.at[i], benchmark->collect.field, pfl_measures_replies(benchmark), &got));
    if (pfl_measures_replies(benchmark) && !got.list.count)
        return bench_cell_fails(NULL, "the server exited without a value");
    for (size_t i = 0; pfl_measures_replies(benchmark) && i < got.list.count; i++)
        TRY(bench_add_number(run, benchmark->collect.metric.name, trimmed(got.list.at[i])));
    if (!benchmark->expect || !benchmark->collect.request.line)
        return NULL;
    TRY(pfl_expand_words(&run->scope, benchmark->expect, &expected));
    return compare(&got, &expected);
}
