// Puts result files in the order of time.
#pragma once

#include "base/vec.h"

struct pfl_result_file {
    struct pfl_str path;
    int64_t unix_ns;
    struct pfl_str commit;
    double commit_time, commit_depth; /**< The time is NaN unless `bench --rev` wrote the file. */
    size_t place;                     /**< In the order of time. */
    size_t later;                     /**< The most files that follow it in any of its series. */
};

struct pfl_result_files {
    VEC(struct pfl_result_file) list;
    bool any_found; /**< A search found some, so their order is not the user's choice. */
};

/**
 * Sets each file's place: by date, or else as the user named them, or else by the number in their names. Any other
 * order would be a guess, and `is_known` is then false.
 */
MUST_USE pfl_error *pfl_order_files(struct pfl_result_files *files, bool *is_known);
