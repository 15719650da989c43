// Turns a track's spans into the entries and exits of the slice builder.
#pragma once

#include "formats/chrome/args.h"
#include "import/slices.h"

struct chrome_open_span {
    int64_t end;
    uint32_t first_waiting, last_waiting; /**< A list in `waiting`, each plus one: the spans that cross it. */
};

struct chrome_waiting_span {
    const struct chrome_span *span;
    uint32_t next;
};

/** Start with {track}, and set up `slices`. */
struct chrome_replay {
    const struct chrome_track *track;
    struct pfl_slice_builder slices;
    struct chrome_args_reader args;
    VEC(struct chrome_open_span) open;
    VEC(struct chrome_waiting_span) waiting;
    uint32_t first_unused; /**< A list in `waiting` too. */
    VEC(const struct chrome_span *) resuming;
};

void chrome_replay_free(struct chrome_replay *replay);

/** Replays spans that follow the earlier ones. After the track's last, it ends those that are open. */
MUST_USE pfl_error *chrome_replay_spans(struct chrome_replay *replay, size_t from, size_t to);
