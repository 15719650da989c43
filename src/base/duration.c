#include "base/duration.h"

#include <strings.h>

#define DIGITS "0123456789"

const char *pfl_take_decimal(const char *text, unsigned __int128 *billionths)
{
    size_t whole = strspn(text, DIGITS), fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    if (whole + fraction == 0 || whole > 18)
        return NULL;
    *billionths = 0;
    for (size_t i = 0; i < whole + 9; i++)
        *billionths = *billionths * 10 + (unsigned)(i < whole              ? text[i] - '0'
                                                    : i - whole < fraction ? text[i + 1] - '0'
                                                                           : 0);
    text += whole + (text[whole] == '.') + fraction;
    return text + strspn(text, " ");
}

pfl_error *pfl_parse_duration(const char *name, const char *text, int64_t *out)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1},         {"us", 1000},       {"µs", 1000},         {"ms", 1000000},
                 {"s", 1000000000}, {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000}};
    unsigned __int128 billionths;
    const char *unit = pfl_take_decimal(text, &billionths);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) != 0 && (*unit || billionths))
            continue;
        if (billionths / 1000000000 >= INT64_MAX / units[i].ns)
            return pfl_usage(NULL, "%s %s is more than 292 years", name, text);
        *out = (int64_t)(billionths * units[i].ns / 1000000000);
        return NULL;
    }
    return pfl_usage("the units are ns, us, ms, s, min and h", "%s takes a time with a unit, such as 1.5s, not '%s'",
                     name, text);
}
