// Pairs the start of each I/O operation of one location with its completion, and gives `file_accesses`.
#pragma once

#include "formats/otf2/archive.h"
#include "table/schemas/parallel.h"

/** A zeroed one is empty. */
struct otf2_accesses {
    struct pfl_map index; /**< (handle, matching id) to an index of `open`. */
    VEC(struct file_accesses_row) open;
    VEC(uint32_t) free_open;
};

struct otf2_location;

void otf2_accesses_free(struct otf2_accesses *accesses);

bool otf2_is_access(uint8_t id);
/** Takes the location's decoded record. */
MUST_USE pfl_error *otf2_take_access(struct otf2_location *location, uint8_t id);
/** Gives the rows of the operations that never completed. */
MUST_USE pfl_error *otf2_close_accesses(struct otf2_location *location);
