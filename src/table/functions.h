// Frames as the functions that people know them by.
#pragma once

#include "base/vec.h"
#include "table/batch.h"
#include "table/schemas/common.h"

/** The columns of `frames` that say which function a frame is in. They need no line tables. */
#define PFL_FUNCTION_COLUMNS                                                                                \
    (PFL_BIT(frames_function) | PFL_BIT(frames_module) | PFL_BIT(frames_address) | PFL_BIT(frames_binary) | \
     PFL_BIT(frames_symbol_start))

/** A function of samples, or a region of slices. */
struct pfl_function {
    pfl_name name, module;
    uint32_t binary; /**< PFL_NONE if there is none. */
    bool unnamed;    /**< The name is made from an address. */
};

/** The functions that every source has. The first labels the root of all trees, and is never shown. */
enum { PFL_ROOT_FUNCTION, PFL_TRUNCATED_FUNCTION, PFL_UNKNOWN_FUNCTION, PFL_FIRST_FUNCTION };

struct pfl_functions {
    struct pfl_dict *names;
    VEC(struct pfl_function) list;
    struct pfl_map index;
    VEC(uint32_t) of_frames;
};

MUST_USE pfl_error *pfl_functions_init(struct pfl_functions *functions, struct pfl_dict *names);
void pfl_functions_free(struct pfl_functions *functions);

/** Takes the next batch of `frames`. */
MUST_USE pfl_error *pfl_functions_take(struct pfl_functions *functions, const struct pfl_batch *frames);
MUST_USE pfl_error *pfl_functions_region(struct pfl_functions *functions, pfl_name name, uint32_t *out);

/** Adds the numbers of the rows of `binaries` that are the kernel's to `out`, as keys. */
MUST_USE pfl_error *pfl_find_kernels(const struct pfl_batch *binaries, struct pfl_map *out);
