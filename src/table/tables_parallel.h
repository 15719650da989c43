// The tables of the analysis of parallel programs: waits, the critical path, communication. See tables.h.
#pragma once

// clang-format off

#define PFL_PARALLEL_TABLES(T)

// clang-format on
