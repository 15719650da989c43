#include "formats/otf2/clock.h"

// How many ticks on the rounded correction is expected to change.
static double ticks_to_change(const struct otf2_interval *interval, uint64_t raw)
{
    double exact = interval->slope * (double)(int64_t)(raw - interval->begin), past = exact - (double)llrint(exact);
    return interval->slope ? (0.5 - (interval->slope > 0 ? past : -past)) / fabs(interval->slope) : INFINITY;
}

static bool reaches(struct otf2_stretch stretch, const struct otf2_interval *interval, int64_t to)
{
    uint64_t first = stretch.raw, last = stretch.raw + stretch.left;
    return otf2_correct(interval, last) - last == otf2_correct(interval, first) - first &&
           otf2_stretch_advance(&stretch, last) && stretch.time < to;
}

struct otf2_stretch otf2_stretch_from(const struct otf2_clock *clock, const struct otf2_interval *interval,
                                      uint64_t raw, int64_t time, int64_t to)
{
    struct otf2_stretch stretch = {.raw = raw, .time = time};
    uint64_t tick = otf2_correct(interval, raw), ticks = tick - clock->origin;
    if (raw > interval->end || tick < clock->origin || ticks > clock->most_ticks || !clock->longest_stretch)
        return stretch;
    // Rounding both the remainder and the fraction up keeps a time that is exactly halfway on the right side.
    stretch.remainder = (uint64_t)otf2_fraction_of(clock, ticks) + 1;
    stretch.fraction = clock->fraction_high + (clock->fraction_low != 0);
    stretch.whole = clock->whole;
    stretch.left = MIN(MIN(interval->end - raw, clock->most_ticks - ticks), clock->longest_stretch);
    double expected = ticks_to_change(interval, raw);
    stretch.left = expected >= 0 && expected < (double)stretch.left ? (uint64_t)expected : stretch.left;
    // The correction and the time only ever move one way, so what holds at both ends holds between them.
    while (stretch.left && !reaches(stretch, interval, to))
        stretch.left /= 2;
    return stretch;
}
