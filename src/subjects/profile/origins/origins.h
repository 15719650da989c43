// Memory is allocated, and locks are taken, inside libraries. What a user can change is the function that called them.
#pragma once

#include "engine/study.h"

/** From the least to the most that a user can do about it. The compiler's functions only pass a call on. */
enum pfl_owner { PFL_OF_COMPILER, PFL_OF_RUNTIME, PFL_OF_STANDARD_LIBRARY, PFL_OF_DEPENDENCY, PFL_OF_PROGRAM };

/** Judges by the conventions of Go, Java, JavaScript, Python, C++ and Rust. */
enum pfl_owner pfl_owner_of(const struct pfl_dict *names, struct frames_row frame);

/** Whether a function releases a lock. A mutex profile ends in those, and charges them with what others waited. */
static inline bool pfl_is_unlock(struct pfl_str name)
{
    return name.size && (memmem(name.at, name.size, "Unlock", 6) || pfl_str_is(name, "runtime.unlock") ||
                         pfl_str_is(name, "runtime._LostContendedRuntimeLock"));
}

extern const struct pfl_analysis pfl_origins_analysis;
