// What a stack says about waiting: which of the program's own functions it is in, and what kind of wait it is.
#pragma once

#include "subjects/profile/costs.h"
#include "subjects/profile/waiting/runtimes.h"

/** From the least telling to the most: a stack has the last that any of its frames shows. */
enum pfl_activity {
    PFL_DOES_WAIT,
    PFL_DOES_LOCK,
    PFL_DOES_CONDITION,
    PFL_DOES_POLL,
    PFL_DOES_SLEEP,
    PFL_DOES_CHILD,
    PFL_DOES_TERMINAL,
    PFL_DOES_PIPE,
    PFL_DOES_NETWORK,
    PFL_DOES_DISK,
    PFL_IS_RUNNABLE,
    PFL_IS_RUNNING,
    PFL_ACTIVITIES
};

/** As the tables' column `kind` has it. */
extern const char *const pfl_activity_names[PFL_ACTIVITIES];

/** A function is PFL_ROOT_FUNCTION where there is none. */
struct pfl_place {
    uint32_t runs_in;  /**< The innermost of the program's own functions, or else the innermost of all. */
    uint32_t waits_in; /**< The same, but a caller with a name is preferred to code without one. */
    uint8_t runs_rank, waits_rank;
    uint8_t kind;      /**< An `enum pfl_activity`. */
    uint8_t hidden_by; /**< An `enum pfl_runtime`. If there is one, `waits_in` stands for it. */
    bool in_openmp;    /**< The innermost frame outside the kernel is of GCC's OpenMP library. */
};

/** Gives a place for each node of the stacks, which must still be labelled with frames. It may add functions. */
MUST_USE pfl_error *pfl_find_places(struct pfl_costs *costs, struct pfl_place **out);

/** Whether a function belongs to the library of a system or a language, and whether a module runs scripts. */
bool pfl_is_runtime_function(const char *name, const char *module);
bool pfl_is_interpreter(const char *module);
