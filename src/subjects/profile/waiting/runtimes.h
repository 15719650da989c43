// Runtimes in which a thread may wait with no function of the program on its stack.
#pragma once

#include "base/text.h"

enum pfl_runtime { PFL_NO_RUNTIME, PFL_IN_GO, PFL_IN_NODE, PFL_IN_JAVA, PFL_IN_PYTHON, PFL_IN_DOTNET, PFL_RUNTIMES };

struct pfl_hiding_runtime {
    const char *name;   /**< What the tables have in place of a function. */
    const char *place;  /**< The same in a sentence, after "in". */
    const char *advice; /**< Why the program's function is unknown, and what would name it. */
};

extern const struct pfl_hiding_runtime pfl_hiding_runtimes[PFL_RUNTIMES];

/** The runtime that a frame shows its thread to be in. */
enum pfl_runtime pfl_runtime_of_frame(const char *function, const char *module);

/** The runtime that a name in a table stands for, if any. */
enum pfl_runtime pfl_runtime_named(struct pfl_str name);
