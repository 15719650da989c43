#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_darshan_reader;
