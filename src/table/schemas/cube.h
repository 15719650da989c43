// What a Cube profile holds besides its `samples`, `stacks` and `frames`.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_CUBE_TABLES(T) \
    T(cube_regions, NATIVE, "The regions of a Cube profile that are on any call path; see [cube.md](cube.md).") \
    T(cube_locations, NATIVE, "The locations of a Cube profile.") \
    T(cube_values, NATIVE, "Every value of a Cube profile that is not 0, as stored. It includes minima and maxima.")

#define PFL_COLUMNS_cube_regions(X, t) \
    X(t, frame, ID, "Row of `frames`.") \
    X(t, name, NAME, "As in `frames.function`.") \
    X(t, mangled_name, NAME, "The linker's name for it, if the file has one.") \
    X(t, paradigm, NAME, "Such as `compiler`, `user`, `mpi` or `openmp`.") \
    X(t, role, NAME, "Such as `function`, `barrier` or `artificial`.")

#define PFL_COLUMNS_cube_locations(X, t) \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, kind, NAME, "`thread`, or the file's word for a GPU's stream or a sensor.") \
    X(t, main, ID, "The first track of its process.") \
    X(t, node, NAME, "The part of the machine that the process ran on.")

#define PFL_COLUMNS_cube_values(X, t) \
    X(t, metric, NAME, "Its unique name.") \
    X(t, track, ID, "Row of `tracks`.") \
    X(t, stack, ID, "The call path's row of `stacks`.") \
    X(t, value, REAL, "In the file's own unit.") \
    X(t, unit, NAME, "That unit, such as `sec`.") \
    X(t, inclusive, FLAG, "The file says that the value includes those of the callees.")

// clang-format on

PFL_CUBE_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_cube_tables[];
