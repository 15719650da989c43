// A buffer that cannot grow drops text, and much code uses one only for a moment: for a label, a path or a figure.
// So that none of that can go wrong unnoticed, the thread notes the shortage, as a stream does an error. It is looked
// at wherever work ends or leaves the library, and any error made meanwhile becomes "out of memory", its likely cause.
#pragma once

#include "base/error.h"

/** Stays set until pfl_no_memory() is called on this thread. */
extern _Thread_local bool pfl_short_of_memory;

/** `outcome`, unless that is a success and the thread has dropped text. */
MUST_USE static inline pfl_error *pfl_check_shortage(pfl_error *outcome)
{
    return !outcome && unlikely(pfl_short_of_memory) ? pfl_no_memory() : outcome;
}
