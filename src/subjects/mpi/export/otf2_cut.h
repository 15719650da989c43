// Cuts one location's events to a window of time, so that every region that is entered is also left.
#pragma once

#include "base/map.h"
#include "otf2/record.h"
#include "otf2/writer/writer.h"
#include "table/batch.h"
#include "table/schemas/otf2.h"

/** Times in [from, to), and the ticks nearest to them. */
struct otf2_window {
    int64_t from, to;
    uint64_t from_tick, to_tick;
};

/** A region that is open. */
struct otf2_frame {
    uint8_t entry; /**< The id of the event that entered it. */
    uint32_t what, unwind_distance;
};

/** The regions of an explicit task, or those of all implicit ones. */
struct otf2_task_stack {
    VEC(struct otf2_frame) frames;
    size_t written; /**< So many of them, from the bottom, have their entry in the output. */
    uint8_t switch_id;
    uint32_t team;
    uint64_t task;
};

/** Set the first three, and zero the rest. */
struct otf2_cut {
    struct otf2_window window;
    pfl_otf2_writer *writer;
    pfl_name unknown;       /**< The `type` of events that the catalogue does not describe, whatever their id. */
    pfl_otf2_status status; /**< The first that was not OK. */
    bool inside, past;
    uint64_t last_tick;

    VEC(struct otf2_task_stack) stacks; /**< The first is the implicit tasks'. */
    struct pfl_map stack_of;            /**< (team, task) to an index of `stacks`. */
    VEC(uint32_t) unused, outer;        /**< Likewise: stacks to use again, and those under teams that they began. */
    uint32_t current;
    struct otf2_task_stack last_implicit; /**< For its ids. */
    struct otf2_record record;
};

/** Takes the location's events in order, from its first on, until `past` is set. */
MUST_USE pfl_error *otf2_cut_take(struct otf2_cut *cut, struct events_row event);
/** Leaves what is still open. */
void otf2_cut_finish(struct otf2_cut *cut);
void otf2_cut_free(struct otf2_cut *cut);
