// V8's profiles, as Node, Deno and Chrome write them: a tree of calls, and either the node of each sample and the
// times between them (.cpuprofile), or the bytes that each node has on the heap (.heapprofile).
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_cpuprofile_reader;
