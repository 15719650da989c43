// The tables of overhead traces and schedules, and of their analysis. See tables.h.
#pragma once

// clang-format off

#define PFL_REALTIME_TABLES(T)

// clang-format on
