// Sums by call path, which may stand for most rows of `slices` while a track's work is logged.
#pragma once

#include "base/dict.h"

/** Slices that are like an earlier row in all that is not summed here. None of them is `resumed`. */
struct pfl_path_sum {
    uint32_t path;
    pfl_name name, category;
    bool recursive;
    int64_t count, self, duration;
};

struct pfl_path_sums {
    uint32_t track;
    int64_t end; /**< Of the track's last slice. */
    const struct pfl_path_sum *at;
    size_t count;
};

/** Each analysis that reads `slices` puts one at the head of the request's list. If one does not, all get only rows. */
struct pfl_path_sum_sink {
    void *context;
    /** Follows all rows of the track. Several workers may call it at once. */
    pfl_error *(*take)(void *context, unsigned worker, const struct pfl_path_sums *sums);
    const struct pfl_path_sum_sink *next;
};
