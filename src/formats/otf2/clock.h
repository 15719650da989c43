// From a location's raw timestamps to corrected ticks, and from those to nanoseconds.
#pragma once

#include <math.h>

#include "base/common.h"

/** The line through two neighbouring clock offsets. It serves for timestamps up to `end`. */
struct otf2_interval {
    uint64_t begin, end;
    int64_t offset;
    double slope;
};

/** The order of operations and the rounding (half to even) are libotf2's, so the two agree to the tick. */
static inline uint64_t otf2_correct(const struct otf2_interval *interval, uint64_t raw)
{
    return raw + (uint64_t)interval->offset +
           (uint64_t)llrint(interval->slope * (double)(int64_t)(raw - interval->begin));
}

struct otf2_clock {
    uint64_t origin;
    uint64_t whole, fraction_high, fraction_low; /**< Nanoseconds in a tick, with 128 bits after the point. */
    uint64_t most_linear_ticks; /**< Over more ticks, 64 bits of the fraction could round the wrong way. */
    uint64_t most_ticks;        /**< From the origin; keeps times, and their differences, in 63 bits. */
};

/** `resolution` is ticks per second, and not 0. */
static inline struct otf2_clock otf2_clock_of(uint64_t resolution, uint64_t origin)
{
    const uint64_t second = 1000000000;
    unsigned __int128 rest = (unsigned __int128)(second % resolution) << 64;
    unsigned __int128 fraction = rest / resolution << 64;
    fraction += ((rest % resolution << 64) + resolution - 1) / resolution;
    unsigned __int128 most = (unsigned __int128)(INT64_MAX / 2) * resolution / second;
    return (struct otf2_clock){origin,
                               second / resolution,
                               (uint64_t)(fraction >> 64),
                               (uint64_t)fraction,
                               (UINT64_C(1) << 61) / resolution / (second / resolution + 1),
                               (uint64_t)MIN(most, (unsigned __int128)INT64_MAX)};
}

/** The fraction's part of so many ticks plus one half, with 64 bits after the point. */
static inline unsigned __int128 otf2_fraction_of(const struct otf2_clock *clock, uint64_t ticks)
{
    return (unsigned __int128)ticks * clock->fraction_high + ((unsigned __int128)ticks * clock->fraction_low >> 64) +
           (UINT64_C(1) << 63);
}

/** Ticks, at most `most_ticks`, to the nearest nanosecond. Exact, and without a division. */
static inline int64_t otf2_scale(const struct otf2_clock *clock, uint64_t ticks)
{
    return (int64_t)(ticks * clock->whole + (uint64_t)(otf2_fraction_of(clock, ticks) >> 64));
}

/** The time of a tick, which may lie before the origin. False if it is too far from it. */
static inline bool otf2_time_of(const struct otf2_clock *clock, uint64_t tick, int64_t *out)
{
    bool early = tick < clock->origin;
    uint64_t ticks = early ? clock->origin - tick : tick - clock->origin;
    if (ticks > clock->most_ticks)
        return false;
    *out = early ? -otf2_scale(clock, ticks) : otf2_scale(clock, ticks);
    return true;
}

/**
 * Clocks drift slowly, so the correction stays the same for thousands of events. Over such a range, the time of a
 * timestamp is one short multiplication, and is still what the functions above give.
 */
struct otf2_linear_clock {
    uint64_t raw, last; /**< It holds from this timestamp to that one. */
    int64_t time;       /**< Of `raw`. */
    /** A time is `first_time`.`remainder` + (timestamp * `factor` - `origin`) * 0.`fraction`. */
    uint64_t factor, origin, fraction, remainder;
    int64_t first_time;
};

/** The time of a timestamp in its range. */
static ALWAYS_INLINE int64_t otf2_linear_time(const struct otf2_linear_clock *linear, uint64_t raw)
{
    uint64_t low = raw * linear->factor - linear->origin, high;
#ifdef __x86_64__ // GCC passes 128-bit values through the stack when registers are short.
    __asm__("mulq %2; addq %3, %0; adcq %4, %1"
            : "+&a"(low), "=&d"(high)
            : "m"(linear->fraction), "m"(linear->remainder), "m"(linear->first_time)
            : "cc");
#else
    high = (uint64_t)(((unsigned __int128)low * linear->fraction + linear->remainder) >> 64) +
           (uint64_t)linear->first_time;
#endif
    return (int64_t)high;
}

/** Moves the clock on to a timestamp. False if that is not in its range. */
static inline bool otf2_linear_clock_advance(struct otf2_linear_clock *linear, uint64_t raw)
{
    if (unlikely(raw < linear->raw || raw > linear->last))
        return false;
    linear->time = otf2_linear_time(linear, raw);
    linear->raw = raw;
    return true;
}

/** A linear clock from `raw`, whose time is `time`, on. It stays within the interval, and its later times before `to`.
 */
struct otf2_linear_clock otf2_linear_clock_from(const struct otf2_clock *clock, const struct otf2_interval *interval,
                                                uint64_t raw, int64_t time, int64_t to);
