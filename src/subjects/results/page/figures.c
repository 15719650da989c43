#include <stdio.h>
#include <time.h>

#include "base/units.h"
#include "subjects/results/page/results_page.h"

enum { LONGEST_UNIT = 24 };

static struct pfl_human joined(const char *before, const char *middle, const char *gap, struct pfl_str after)
{
    struct pfl_human out;
    if (snprintf(out.text, sizeof out.text, "%s%s%s%.*s", before, middle, gap, STR_ARGS(after)) < 0)
        out.text[0] = 0;
    return out;
}

static struct pfl_human with_decimals(double value, unsigned decimals)
{
    char text[PFL_FIXED_SIZE] = {0};
    if (fabs(value) >= 1e15)
        *pfl_format_double(text, value) = 0;
    else if (decimals)
        *pfl_format_fixed(text, value, decimals) = 0;
    return *text ? joined("", text, "", pfl_cstr("")) : pfl_human_count(llround(value));
}

static struct pfl_human three_digits(double value)
{
    unsigned decimals = 0;
    for (double size = fabs(value); size > 0 && size < 99.95 && decimals < 8; decimals++)
        size *= 10;
    return with_decimals(value, decimals);
}

struct pfl_human pfl_human_value(double value, struct pfl_str unit)
{
    static const char *const times[] = {"ns", "µs", "ms", "s"};
    if (isnan(value))
        return (struct pfl_human){""};
    if (!isnan(pfl_unit_ns(unit))) {
        size_t step = 0;
        for (value *= pfl_unit_ns(unit); fabs(value) >= 999.5 && step + 1 < COUNT_OF(times); step++)
            value /= 1000;
        return joined("", three_digits(value).text, " ", pfl_cstr(times[step]));
    }
    bool is_rate = pfl_str_is(unit, "bytes/s");
    if ((is_rate || pfl_str_is(unit, "bytes") || pfl_str_is(unit, "B/op")) && fabs(value) < 0x1p62)
        return joined(value < 0 ? "-" : "", pfl_human_bytes(llround(fabs(value))).text, "",
                      pfl_cstr(is_rate ? "/s" : ""));
    bool is_bare = !unit.size || unit.size > LONGEST_UNIT || pfl_str_ends(unit, "/op") || pfl_str_is(unit, "events") ||
                   pfl_str_is(unit, "count");
    return joined("", (value == floor(value) ? with_decimals(value, 0) : three_digits(value)).text, is_bare ? "" : " ",
                  is_bare ? pfl_cstr("") : unit);
}

struct pfl_human pfl_human_difference(double value, struct pfl_str unit)
{
    return joined(value > 0 ? "+" : "", pfl_human_value(value, unit).text, "", pfl_cstr(""));
}

struct pfl_human pfl_human_change(double change)
{
    if (isnan(change))
        return (struct pfl_human){""};
    return joined(change > 0 ? "+" : "", with_decimals(change * 100, fabs(change) < 1).text, "%", pfl_cstr(""));
}

struct pfl_human pfl_human_share(double share)
{
    if (isnan(share))
        return (struct pfl_human){""};
    bool is_whole = fabs(share) >= 0.0995 || fabs(share * 100 - round(share * 100)) < 1e-9;
    return joined("", with_decimals(share * 100, !is_whole).text, "%", pfl_cstr(""));
}

struct pfl_human pfl_human_ratio(double ratio)
{
    double size = fabs(ratio);
    return isnan(ratio) ? (struct pfl_human){""}
                        : with_decimals(ratio, size < 0.01  ? 4
                                               : size < 0.1 ? 3
                                               : size < 10  ? 2
                                                            : size < 100);
}

struct pfl_human pfl_human_date(int64_t unix_ns)
{
    struct pfl_human out = {""};
    struct tm date;
    if (unix_ns != PFL_NULL_I64 && gmtime_r(&(time_t){unix_ns / 1000000000}, &date))
        strftime(out.text, sizeof out.text, "%Y-%m-%d", &date);
    return out;
}

double pfl_chart_factor(struct pfl_str unit)
{
    return isnan(pfl_unit_ns(unit)) ? 1 : pfl_unit_ns(unit);
}

struct pfl_str pfl_chart_unit(struct pfl_str unit)
{
    return isnan(pfl_unit_ns(unit)) ? unit : pfl_cstr("ns");
}

void pfl_grid_value(struct pfl_grid *grid, double value, struct pfl_str unit)
{
    pfl_grid_number(grid, pfl_human_value(value, unit).text, value * pfl_chart_factor(unit));
}

enum pfl_style pfl_verdict_style(struct pfl_str verdict)
{
    return pfl_str_is(verdict, "slower") ? PFL_ALARM : pfl_str_is(verdict, "faster") ? PFL_NOTICE : PFL_PLAIN;
}

bool pfl_is_speed(struct pfl_str metric, struct pfl_str unit)
{
    enum pfl_quantity quantity = pfl_quantity_of(metric, unit);
    return quantity == PFL_TIME || quantity == PFL_RATE || pfl_str_is(unit, "cycles");
}

const char *pfl_verdict_words(struct comparison_row row)
{
    static const char *const reasons[][2] = {{"too_few", "too few runs"},
                                             {"summary_only", "no samples"},
                                             {"skipped", "skipped"},
                                             {"failed", "FAILED"},
                                             {"missing", "MISSING"},
                                             {"new", "new"},
                                             {"other_unit", "other unit"},
                                             {"unclear", "needs --gate"},
                                             {"left_running", "work left running"},
                                             {"baseline_failed", "baseline failed"}};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (pfl_str_is(row.reason, reasons[i][0]))
            return reasons[i][1];
    bool is_speed = pfl_is_speed(row.metric, row.unit);
    if (pfl_str_is(row.verdict, "slower"))
        return is_speed ? "slower" : "worse";
    if (pfl_str_is(row.verdict, "faster"))
        return is_speed ? "faster" : "better";
    return pfl_str_is(row.verdict, "same") ? "same" : "inconclusive";
}
