#include "formats/otf2/clock.h"

// How many ticks on the rounded correction is expected to change.
static double ticks_to_change(const struct otf2_interval *interval, uint64_t raw)
{
    double exact = interval->slope * (double)(int64_t)(raw - interval->begin), past = exact - (double)llrint(exact);
    return interval->slope ? (0.5 - (interval->slope > 0 ? past : -past)) / fabs(interval->slope) : INFINITY;
}

static bool reaches(struct otf2_linear_clock linear, const struct otf2_interval *interval, int64_t to)
{
    uint64_t first = linear.raw, last = linear.last;
    return otf2_correct(interval, last) - last == otf2_correct(interval, first) - first &&
           otf2_linear_clock_advance(&linear, last) && linear.time < to;
}

struct otf2_linear_clock otf2_linear_clock_from(const struct otf2_clock *clock, const struct otf2_interval *interval,
                                                uint64_t raw, int64_t time, int64_t to)
{
    struct otf2_linear_clock linear = {.raw = raw, .last = raw, .time = time, .first_time = time};
    uint64_t tick = otf2_correct(interval, raw), ticks = tick - clock->origin;
    if (raw > interval->end || tick < clock->origin || ticks > clock->most_ticks || !clock->most_linear_ticks)
        return linear;
    // Rounding both the remainder and the fraction up keeps a time that is exactly halfway on the right side.
    linear.remainder = (uint64_t)otf2_fraction_of(clock, ticks) + 1;
    linear.factor = clock->whole + 1;
    linear.origin = raw * linear.factor;
    unsigned __int128 tick_ns =
        ((unsigned __int128)clock->whole << 64) + clock->fraction_high + (clock->fraction_low != 0);
    linear.fraction = (uint64_t)(clock->whole ? (tick_ns + clock->whole) / linear.factor : tick_ns);
    uint64_t left = MIN(MIN(interval->end - raw, clock->most_ticks - ticks), clock->most_linear_ticks);
    double expected = ticks_to_change(interval, raw);
    left = expected >= 0 && expected < (double)left ? (uint64_t)expected : left;
    // The correction and the time only ever move one way, so what holds at both ends holds between them.
    for (linear.last = raw + left; left && !reaches(linear, interval, to); linear.last = raw + left)
        left /= 2;
    return linear;
}
