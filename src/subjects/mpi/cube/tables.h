// The computed table of Cube profiles.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_VISIT_TABLES(T) \
    T(region_visits, COMPUTED, "How often each region of a Cube profile is called, the most frequent first, and " \
                               "whether to filter it out; see [cube.md](cube.md).")

#define PFL_COLUMNS_region_visits(X, t) \
    X(t, name, TEXT, "The region.") \
    X(t, paradigm, TEXT, "As in `cube_regions`.") \
    X(t, count, COUNT, "Its visits on all tracks.") \
    X(t, self, DURATION, "Its own time on all tracks.") \
    X(t, filter, TEXT, "Its pattern for a Score-P filter, if it is small and frequent; else null.")

// clang-format on

PFL_VISIT_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_visit_tables[];
