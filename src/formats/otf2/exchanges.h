// Follows one location's MPI requests and thread teams, and gives `transfers` and `collectives`.
//
// A row tells of the call that completes it, so it is held back until that call returns.
#pragma once

#include "formats/otf2/calls.h"
#include "import/transfer_sink.h"

/** What a rank of a communicator was last found to stand for. */
struct otf2_peer {
    uint64_t key; /**< The communicator and the rank. */
    uint32_t track;
    bool known;
};

struct otf2_team {
    uint32_t communicator, members;
};

/** A blocking probe whose message has not been received yet. */
struct otf2_probe {
    int64_t call, turn; /**< Its own number as a call, and the first turn that its receive may have. */
    uint32_t peer, communicator, tag;
    bool described; /**< It had an event. Without one, it is taken to have found what is received next. */
};

/** A non-blocking collective that has not completed yet. */
struct otf2_posting {
    int64_t turn, posted;
};

enum { OTF2_REQUEST_SLOT_BITS = 6, OTF2_REQUEST_SLOTS = 1 << OTF2_REQUEST_SLOT_BITS };

/** Few requests are open at a time, so most find the slot free that their id hashes to. */
struct otf2_request_slot {
    uint64_t id;
    uint32_t stored; /**< An index of `open` plus one; 0 in a free slot. */
};

/** A zeroed one may be freed. */
struct otf2_exchanges {
    int64_t turns, call_count;
    struct otf2_request_slot slots[OTF2_REQUEST_SLOTS];
    struct pfl_map requests; /**< By the id of a probed message, or of a request without a slot, an index of `open`. */
    VEC(struct transfers_row) open;
    VEC(uint32_t) free_open;
    VEC(struct otf2_probe) probes;
    int64_t collective_turns;
    struct pfl_map posting_index; /**< (I/O handle or PFL_NONE, request) to an index of `postings`. */
    VEC(struct otf2_posting) postings;
    VEC(uint32_t) free_postings;
    VEC(struct otf2_team) teams;
    struct otf2_team counted; /**< The last communicator whose members were counted. */
    int64_t collective_start; /**< PFL_NULL_I64 outside a collective. */
    struct otf2_peer peers[64];

    // The call under way, if it has completed anything:
    size_t height; /**< Of the stack while it is on top; 0 if there is no such call. */
    struct pfl_open_call call;
    VEC(struct transfers_row) transfers;
    VEC(struct collectives_row) collectives;
    int64_t last_end; /**< Of the MPI call before it. */
};

struct otf2_location;

void otf2_exchanges_free(struct otf2_exchanges *exchanges);

/** Whether `transfers` or `collectives` have a use for events of this type, besides exits. */
bool otf2_is_exchange(uint8_t id);
/** Takes the location's decoded record. */
MUST_USE pfl_error *otf2_take_exchange(struct otf2_location *location, uint8_t id);
/** The same for the events that give rows of `collectives`. */
MUST_USE pfl_error *otf2_take_collective(struct otf2_location *location, uint8_t id);
/** Comes before the exit from a region that has a meaning, which must be the innermost one. */
MUST_USE pfl_error *otf2_leave_meaningful(struct otf2_location *location, enum otf2_meaning meaning);
/** Keeps a probe for its receive, if the innermost region is a blocking one. Its `call` is filled in. */
MUST_USE pfl_error *otf2_keep_probe(struct otf2_location *location, struct otf2_probe probe);
bool otf2_is_in_mpi(const struct otf2_location *location);
/** When the MPI call under way was entered, or now if there is none. Others may wait for that moment. */
MUST_USE pfl_error *otf2_post_now(struct otf2_location *location, int64_t *out);
/** otf2_find_peer() with a cache. */
MUST_USE pfl_error *otf2_peer_of(struct otf2_location *location, uint32_t communicator, uint32_t rank, uint32_t *out);

/** Makes the innermost region the call under way, from `start` on. */
MUST_USE pfl_error *otf2_begin_exchange_call(struct otf2_location *location, int64_t start);
/** The same from its entry, unless it already is. */
MUST_USE pfl_error *otf2_join_exchange_call(struct otf2_location *location, int64_t start_outside_mpi);
/** Ends it at once if it is no MPI call. The tracer then recorded no region for that, and its events stand for it. */
MUST_USE pfl_error *otf2_end_bare_call(struct otf2_location *location);
/** Gives the rows of the call under way, which has returned. */
MUST_USE pfl_error *otf2_end_exchange_call(struct otf2_location *location, int64_t now);
/** The same at the end of the location, with those of the requests that never completed. */
MUST_USE pfl_error *otf2_close_exchanges(struct otf2_location *location, int64_t now);
