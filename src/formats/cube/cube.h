// Cube 4 profiles, which Score-P and Scalasca write.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_cube_reader;
