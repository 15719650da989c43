// pprof's profile.proto, as Go, gperftools' converter, continuous profilers and our own export write it.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_pprof_reader;
