#include "sql/parameters.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

enum { WIDEST_DECIMAL = 38 };

static const char digits[] = "0123456789";

/** Accepts only what a decimal prints again as it was, such as "-1.50" but not "01.5". */
static bool parse_decimal(const char *text, struct duck_decimal *out)
{
    const char *start = text + (*text == '-');
    size_t whole = strspn(start, digits), scale = start[whole] == '.' ? strspn(start + whole + 1, digits) : 0;
    if (!scale || start[whole + 1 + scale] || whole + scale > WIDEST_DECIMAL || (whole > 1 && *start == '0'))
        return false;
    __int128 value = 0;
    for (const char *at = start; *at; at++)
        value = *at == '.' ? value : value * 10 + (*at - '0');
    value = start == text ? value : -value;
    *out = (struct duck_decimal){(uint8_t)(whole + scale), (uint8_t)scale, (uint64_t)value, (int64_t)(value >> 64)};
    return true;
}

/** The exponent needs its sign, since "12e45" may be a hash. */
static bool parse_scientific(const char *text, double *out)
{
    char *end;
    *out = strtod(text, &end);
    return !*end && !text[strspn(text, "0123456789.e+-")] && (strstr(text, "e-") || strstr(text, "e+"));
}

// A quoted literal takes the type of what it meets, so beside a column of integers '0.5' would be rounded.
static int bind_value(duck_statement statement, uint64_t number, const char *text)
{
    int wanted = pfl_duck.param_type(statement, number);
    bool may_round = wanted != DUCK_VARCHAR && wanted != DUCK_DOUBLE;
    struct duck_decimal decimal;
    double real;
    if (may_round && parse_decimal(text, &decimal))
        return pfl_duck.bind_decimal(statement, number, decimal);
    if (may_round && parse_scientific(text, &real))
        return pfl_duck.bind_double(statement, number, real);
    return pfl_duck.bind_varchar(statement, number, text);
}

pfl_error *pfl_bind_parameters(duck_statement statement, const char *const *parameters, size_t count, size_t *most_used)
{
    uint64_t used = pfl_duck.nparams(statement);
    if (used > count)
        return pfl_usage("give a value for each, in order", "the query has %" PRIu64 " parameter%s, and %zu %s given",
                         used, pfl_plural((int64_t)used), count, count == 1 ? "is" : "are");
    for (uint64_t i = 0; i < used; i++)
        if (!pfl_is_utf8(pfl_cstr(parameters[i])) || bind_value(statement, i + 1, parameters[i]))
            return pfl_usage("write a stray byte as the tables do, such as \\xE9", "parameter %" PRIu64 " is not UTF-8",
                             i + 1);
    *most_used = MAX(*most_used, used);
    return NULL;
}
