// The tables of I/O logs, and of their analysis. See tables.h.
#pragma once

// clang-format off

#define PFL_IO_TABLES(T, W)

// clang-format on
