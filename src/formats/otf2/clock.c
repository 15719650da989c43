#include "formats/otf2/clock.h"

// How many ticks on the rounded correction is expected to change.
static double ticks_to_change(const struct otf2_interval *interval, uint64_t raw)
{
    double exact = interval->slope * (double)(int64_t)(raw - interval->begin), past = exact - (double)llrint(exact);
    return interval->slope ? (0.5 - (interval->slope > 0 ? past : -past)) / fabs(interval->slope) : INFINITY;
}

struct otf2_stretch otf2_stretch_from(const struct otf2_clock *clock, const struct otf2_interval *interval,
                                      uint64_t raw, int64_t to)
{
    uint64_t tick = otf2_correct(interval, raw), ticks = tick - clock->origin;
    if (raw > interval->end || tick < clock->origin || ticks > clock->most_ticks)
        return (struct otf2_stretch){.first = raw};
    // Rounding both the remainder and the fraction up keeps a time that is exactly halfway on the right side.
    unsigned __int128 part = otf2_fraction_of(clock, ticks) + 1;
    struct otf2_stretch stretch = {raw,
                                   0,
                                   (int64_t)(ticks * clock->whole + (uint64_t)(part >> 64)),
                                   (uint64_t)part,
                                   clock->whole,
                                   clock->fraction_high + (clock->fraction_low != 0)};
    uint64_t last = MIN(MIN(interval->end - raw, clock->most_ticks - ticks), clock->longest_stretch);
    double expected = ticks_to_change(interval, raw);
    last = expected >= 0 && expected < (double)last ? (uint64_t)expected : last;
    // The correction and the time only ever move one way, so what holds at both ends holds between them.
    while (last && (otf2_correct(interval, raw + last) != tick + last || otf2_stretch_time(&stretch, last) >= to))
        last /= 2;
    stretch.length = stretch.time < to && clock->longest_stretch ? last + 1 : 0;
    return stretch;
}
