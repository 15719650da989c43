#pragma once

#include "table/reader.h"

extern const struct pfl_reader pfl_darshan_reader;

/** Explains a log that Darshan did not finish writing. */
FAILURE pfl_darshan_unfinished(const char *path);
