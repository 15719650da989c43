// Reads OTF2 archives, as Score-P, EZTrace and lo2s write them. Each location is a track and a partition.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_otf2_reader;
