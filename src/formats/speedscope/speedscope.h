// speedscope's own JSON, as py-spy, rbspy, pyinstrument and dotnet-trace write it: shared frames, and for each thread a
// profile that is either *sampled*, with stacks and weights, or *evented*, with the opening and closing of frames.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_speedscope_reader;
