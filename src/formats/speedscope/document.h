// The frames may follow the profiles that use them, so a first pass takes all but the long arrays, and notes their
// places.
#pragma once

#include "import/json_stream.h"
#include "import/loaded.h"

enum speedscope_measure { MEASURES_NOTHING_KNOWN, MEASURES_TIME, MEASURES_BYTES, MEASURES };

struct speedscope_profile {
    uint64_t samples, weights, events; /**< Where those arrays start, or 0. */
    long double end;                   /**< Its `endValue`, or NaN. */
    pfl_name name;
    bool is_evented;
    enum speedscope_measure measure;
    int64_t scale; /**< What its numbers are multiplied by: for time, to be in ns. */
};

struct speedscope_document {
    struct pfl_loaded *loaded;
    const struct pfl_input *input;
    VEC(uint32_t) frames; /**< The source's number for each of the file's. */
    VEC(struct speedscope_profile) profiles;
    pfl_name metrics[MEASURES]; /**< Of samples; 0 until one is listed. */
    bool lists_time;
};

MUST_USE pfl_error *speedscope_read_document(struct speedscope_document *document);

/** Adds a profile as a track. */
MUST_USE pfl_error *speedscope_read_profile(struct speedscope_document *document,
                                            const struct speedscope_profile *profile);
