// Reads a number that a command has printed or a server has sent, and brings it into its metric's unit.
#include "base/units.h"
#include "run/bench/bench.h"

enum { SHOWN_SIZE = 80 };

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SHOWN(text) (int)MIN((text).size, SHOWN_SIZE), (text).at

struct pfl_str bench_leading_number(const char *text)
{
    struct pfl_str number = {text, strspn(text, DIGITS "+-.,eE")};
    while (number.size && strchr(",eE", text[number.size - 1]))
        number.size--;
    return number;
}

// Other words may follow a number too. One is a unit if it is known, scales the number, or is joined to it.
static struct pfl_str find_unit(const char *rest, const char *expected)
{
    const char *start = rest + strspn(rest, " \t([");
    struct pfl_str known = pfl_unit_after_number(pfl_cstr(start)), word = {start, strspn(start, LETTERS)};
    size_t size = expected ? strlen(expected) : 0;
    if (size >= known.size && size && strncmp(start, expected, size) == 0 && !strspn(start + size, LETTERS "/"))
        return (struct pfl_str){start, size};
    if (known.size)
        return known;
    if (start != rest && !pfl_word_in(word, "k m g t thousand million billion d day days week weeks"))
        return (struct pfl_str){0};
    struct pfl_str scaled = pfl_unit_after_number(pfl_cstr(start + word.size));
    word.size = word.size && scaled.size ? (size_t)(scaled.at + scaled.size - start) : word.size;
    return word;
}

// Such as 1:02.5, 1m30s or 1 min 30 s.
static bool has_several_parts(const char *rest, struct pfl_str unit)
{
    if (!unit.size)
        return *rest == ':' && strspn(rest + 1, DIGITS);
    const char *next = unit.at + unit.size;
    if (strspn(next, DIGITS))
        return true;
    struct pfl_str number = bench_leading_number(next + strspn(next, " "));
    double first = pfl_str_is(unit, "m") ? 60e9 : pfl_unit_ns(unit);
    return number.size && pfl_unit_ns(pfl_unit_after_number(pfl_cstr(number.at + number.size))) < first;
}

static struct pfl_str singular(struct pfl_str unit)
{
    unit.size -= unit.size > strlen("mins") && pfl_str_ends(unit, "s");
    return unit;
}

// What the value is multiplied by, or NaN. A bare number is in the unit that the user gave, but in no printed one.
static double factor_into(const struct pfl_measure *measure, struct pfl_str unit)
{
    struct pfl_str ours = pfl_cstr(measure->written.unit);
    if (!unit.size)
        return measure->unit_was_printed ? NAN : 1;
    return pfl_str_order(singular(unit), singular(ours)) == 0 ? 1 : pfl_unit_factor(unit, ours);
}

static pfl_error *other_unit(const struct pfl_measure *measure, struct pfl_str shown)
{
    const char *name = measure->written.name, *unit = measure->written.unit;
    if (!unit)
        return bench_cell_fails("give the metric the unit of its bare numbers, as in --metric time:ms",
                                "its '%s' is '%.*s', while other values have no unit", name, SHOWN(shown));
    return bench_cell_fails(measure->unit_was_printed ? "print every value with a unit of the same kind"
                                                      : "give the metric the unit that is printed, or none",
                            "its '%s' is '%.*s', which cannot be converted to %s", name, SHOWN(shown), unit);
}

pfl_error *bench_add_number(struct pfl_bench_run *run, const char *metric, struct pfl_str text)
{
    struct pfl_measure *measure = bench_find_measure(run->bench, metric);
    struct pfl_written_value value = {metric};
    struct pfl_str number = bench_leading_number(text.at);
    number.size = MIN(number.size, text.size);
    const char *rest = text.at + number.size;
    struct pfl_str unit = find_unit(rest, measure->written.unit);
    if (!pfl_suite_number(number, &value.value) || (number.size < text.size && !unit.size))
        return bench_cell_fails("a number is written as 1234.5 or 1.2e3", "its '%s' is '%.*s', which is not a number",
                                metric, SHOWN(text));
    if (has_several_parts(rest, unit))
        return bench_cell_fails("print one number with one unit, such as 90.5 s",
                                "its '%s' is '%.*s', which has several parts", metric, SHOWN(pfl_cstr(text.at)));
    if (unit.size && !measure->written.unit && !measure->has_values) {
        TRY(bench_adopt_unit(run->bench, measure, unit));
        TRY(bench_write_header(run->bench));
    }
    value.value *= factor_into(measure, unit);
    if (!isfinite(value.value))
        return other_unit(measure,
                          unit.size ? (struct pfl_str){text.at, (size_t)(unit.at + unit.size - text.at)} : text);
    measure->has_values = true;
    return VEC_PUSH(&run->values, value);
}
