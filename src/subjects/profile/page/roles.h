// What a function is to the program's author, which decides whether a short list has room for it.
#pragma once

#include "base/buffer.h"

enum pfl_role {
    PFL_ROLE_OWN,
    PFL_ROLE_LIBRARY,     /**< A system's or a language's library, or the kernel. */
    PFL_ROLE_INTERPRETER, /**< It runs the program's scripts. */
    PFL_ROLE_START_UP,    /**< It starts a program, a thread or a system call, and says nothing of the work. */
};

/** `self` and `total` are its costs. Start-up code that does much of its work itself counts as a library's. */
enum pfl_role pfl_role_of(struct pfl_str name, struct pfl_str module, int64_t self, int64_t total);
