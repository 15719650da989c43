// What the units and the names of metrics mean.
#pragma once

#include <math.h>

#include "base/common.h"

/** A rate is better when higher, and the other known ones when lower. Other costs are such as cycles or allocs/op. */
enum pfl_quantity { PFL_UNKNOWN_QUANTITY, PFL_TIME, PFL_RATE, PFL_MEMORY, PFL_OTHER_COST };

/** Goes by the unit, or else by the words of the name. Either may be empty. */
enum pfl_quantity pfl_quantity_of(struct pfl_str metric, struct pfl_str unit);

/** What a value in one unit is multiplied by to be in another, or NaN. A kB is 1000 bytes, and a KiB 1024. */
double pfl_unit_factor(struct pfl_str from, struct pfl_str to);

/** The nanoseconds in a unit such as "ms" or "ns/op". NaN if it is no unit of time. */
double pfl_unit_ns(struct pfl_str unit);

/** The known unit that the text after a number starts with, after any blanks; or an empty string. */
struct pfl_str pfl_unit_after_number(struct pfl_str rest);

/** Takes the next word off a name such as "peakRSS" or "wall_time (ms)". It is empty at the end. */
struct pfl_str pfl_next_name_word(struct pfl_str *name);
/** Whether a word is in a lower-case list such as "min max mean", whatever its case. */
bool pfl_word_in(struct pfl_str word, const char *list);
/** Whether any word of a name is in such a list. */
bool pfl_name_has(struct pfl_str name, const char *list);
