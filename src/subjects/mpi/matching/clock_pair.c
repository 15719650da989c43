#include "subjects/mpi/matching/clock_pair.h"

#include <math.h>

enum { MOST_POINTS = 32, SEARCH_STEPS = 80, FEWEST_FOR_DRIFT = 4 };

/** Quartz is off by parts in a million. What looks like more than this is a jump. */
#define STEEPEST_DRIFT 0.005
/** Drift is believed if it cuts the scatter of the exits by this factor, and an offset if it is that far above it. */
#define CLEARLY 4
/** Exits that lie this many times further apart than any skew that was seen are merely ragged. */
#define RAGGED 100
/** In ns: what the scatter of exits is taken to be, where too few show it. */
#define USUAL_SCATTER 1e5

void pfl_clock_pair_free(struct pfl_clock_pair *pair)
{
    for (unsigned clue = 0; clue < PFL_CLOCK_CLUES; clue++)
        free(pair->series[clue].points.at);
}

static struct pfl_clock_point tighter(enum pfl_clock_clue clue, struct pfl_clock_point a, struct pfl_clock_point b)
{
    return (clue == PFL_AT_LEAST && b.difference > a.difference) || (clue == PFL_AT_MOST && b.difference < a.difference)
               ? b
               : a;
}

pfl_error *pfl_clock_pair_add(struct pfl_clock_pair *pair, enum pfl_clock_clue clue, struct pfl_clock_point point)
{
    struct pfl_clock_series *series = &pair->series[clue];
    struct pfl_clock_point *points = series->points.at;
    if (series->seen >> series->halvings == MOST_POINTS) {
        series->points.count = MOST_POINTS / 2;
        series->halvings++;
        for (size_t i = 0; i < series->points.count; i++)
            points[i] = tighter(clue, points[2 * i], points[2 * i + 1]);
    }
    size_t index = series->seen++ >> series->halvings;
    if (index == series->points.count)
        return VEC_PUSH(&series->points, point);
    points[index] = tighter(clue, points[index], point);
    return NULL;
}

/** The offsets that keep every order at some drift. There are none if `least` is above `most`. */
struct room {
    double least, most;
};

static struct room room_at(const struct pfl_clock_pair *pair, double drift)
{
    struct room room = {-INFINITY, INFINITY};
    const struct pfl_clock_series *lower = &pair->series[PFL_AT_LEAST], *upper = &pair->series[PFL_AT_MOST];
    for (size_t i = 0; i < lower->points.count; i++)
        room.least = MAX(room.least, lower->points.at[i].difference - drift * lower->points.at[i].time);
    for (size_t i = 0; i < upper->points.count; i++)
        room.most = MIN(room.most, upper->points.at[i].difference - drift * upper->points.at[i].time);
    return room;
}

static double width_at(const struct pfl_clock_pair *pair, double drift)
{
    struct room room = room_at(pair, drift);
    return room.most - room.least;
}

// The width is concave in the drift.
static double widest_drift(const struct pfl_clock_pair *pair)
{
    double low = -STEEPEST_DRIFT, high = STEEPEST_DRIFT;
    for (unsigned step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (width_at(pair, low + third) < width_at(pair, high - third))
            low += third;
        else
            high -= third;
    }
    return low;
}

// For a pair that has no room without drift. If the bounds leave the drift open on one side, this takes the least.
static double drift_with_room(const struct pfl_clock_pair *pair)
{
    double low = widest_drift(pair);
    if (width_at(pair, low) < 0)
        return width_at(pair, low) * CLEARLY > width_at(pair, 0) ? low : 0;
    if (fabs(low) < STEEPEST_DRIFT / 2)
        return low;
    double enough = low, lacking = 0;
    for (unsigned step = 0; step < SEARCH_STEPS; step++)
        *(width_at(pair, (enough + lacking) / 2) >= 0 ? &enough : &lacking) = (enough + lacking) / 2;
    return enough;
}

static int ascending(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

static double median(double *values, size_t count)
{
    pfl_sort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/** A line through the exits, and their median distance from it. */
struct fit {
    struct pfl_clock_line line;
    double scatter;
};

static struct fit fit_offset(const struct pfl_clock_series *exits, double drift)
{
    double values[MOST_POINTS];
    size_t count = exits->points.count;
    for (size_t i = 0; i < count; i++)
        values[i] = exits->points.at[i].difference - drift * exits->points.at[i].time;
    double offset = median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - offset);
    return (struct fit){{offset, drift}, median(values, count)};
}

// The median slope between points that lie half the series apart, so that a few late exits do not tilt it.
static double drift_of_exits(const struct pfl_clock_series *exits)
{
    double slopes[MOST_POINTS];
    size_t count = 0, half = (exits->points.count + 1) / 2;
    for (const struct pfl_clock_point *a = exits->points.at; a + half < exits->points.at + exits->points.count; a++)
        if (a[half].time > a->time)
            slopes[count++] = (a[half].difference - a->difference) / (a[half].time - a->time);
    double drift = count ? median(slopes, count) : 0;
    return fabs(drift) <= STEEPEST_DRIFT ? drift : 0;
}

static struct fit fit_exits(const struct pfl_clock_pair *pair)
{
    const struct pfl_clock_series *exits = &pair->series[PFL_NEAR];
    struct fit level = fit_offset(exits, 0), tilted = fit_offset(exits, drift_of_exits(exits));
    bool needs_drift = width_at(pair, 0) < 0;
    if (needs_drift ? width_at(pair, tilted.line.drift) * CLEARLY > width_at(pair, 0)
                    : exits->points.count >= FEWEST_FOR_DRIFT && tilted.scatter * CLEARLY < level.scatter &&
                          width_at(pair, tilted.line.drift) >= 0)
        return tilted;
    return needs_drift ? fit_offset(exits, drift_with_room(pair)) : level;
}

void pfl_clock_pair_fit(struct pfl_clock_pair *pair, double skew)
{
    bool has_exits = pair->series[PFL_NEAR].points.count;
    struct fit fit =
        has_exits ? fit_exits(pair) : (struct fit){{0, width_at(pair, 0) < 0 ? drift_with_room(pair) : 0}, INFINITY};
    struct room room = room_at(pair, fit.line.drift);
    double width = room.most - room.least, size = fabs(fit.line.offset);
    bool may_agree = fit.line.drift == 0 && room.least <= 0 && room.most >= 0;
    if (may_agree && (size <= CLEARLY * fit.scatter || size > RAGGED * skew))
        fit.line.offset = 0;
    else if (!has_exits && isfinite(width))
        fit.line.offset = (room.least + room.most) / 2;
    else if (width >= 0)
        fit.line.offset = MIN(MAX(fit.line.offset, room.least), room.most);
    pair->line = fit.line;
    if (has_exits)
        pair->doubt = MAX(width < 0 ? fit.scatter : MIN(fit.scatter, width),
                          pair->series[PFL_NEAR].points.count < FEWEST_FOR_DRIFT ? USUAL_SCATTER : 0);
    else
        pair->doubt = isfinite(width) ? fabs(width_at(pair, widest_drift(pair))) : INFINITY;
}
