// The names that result files give to units of time.
#pragma once

#include <math.h>

#include "base/common.h"

/** The nanoseconds in a unit such as "ms" or "ns/op". NaN if it is no unit of time. */
static inline double pfl_unit_ns(struct pfl_str unit)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3},  {"µs", 1e3},      {"μs", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"sec", 1e9}, {"seconds", 1e9}, {"min", 60e9}};
    unit.size -= pfl_str_ends(unit, "/op") ? strlen("/op") : 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (pfl_str_is(unit, units[i].name))
            return units[i].ns;
    return NAN;
}

/** What a value in one unit is multiplied by to be in another, or NaN. */
static inline double pfl_unit_factor(struct pfl_str from, struct pfl_str to)
{
    return pfl_str_order(from, to) == 0 ? 1 : pfl_unit_ns(from) / pfl_unit_ns(to);
}
