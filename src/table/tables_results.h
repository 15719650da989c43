// The tables of benchmark results, and of comparisons. See tables.h.
#pragma once

// clang-format off

#define PFL_RESULT_TABLES(T)

// clang-format on
