// Java Flight Recorder files, as the JDK and async-profiler write them. A file is a row of *chunks*, and each is
// complete in itself: its *metadata* describes the types, and its *pools* hold what its events refer to by key.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_jfr_reader;
