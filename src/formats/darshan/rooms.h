// Memory to inflate in. New pages cost a third as much as inflating into them, so rooms go from piece to piece, and
// from one region of a log to the next.
#pragma once

#include <pthread.h>

#include "base/error.h"

enum { DARSHAN_MOST_PIECES = 32 };

/** A zeroed one is none. */
struct darshan_room {
    char *bytes;
    size_t capacity;
    struct libdeflate_decompressor *inflater;
    size_t last_size; /**< Of what was last inflated in it to wait for its turn. */
};

/** Gives it at least that capacity, and keeps its first bytes. */
MUST_USE pfl_error *darshan_room_reserve(struct darshan_room *room, size_t capacity, size_t kept);

/** Those that are not in use. Initialise it with DARSHAN_NO_ROOMS. */
struct darshan_rooms {
    pthread_mutex_t lock;
    size_t count;
    struct darshan_room spare[DARSHAN_MOST_PIECES];
};

#define DARSHAN_NO_ROOMS ((struct darshan_rooms){PTHREAD_MUTEX_INITIALIZER})

/** Up to DARSHAN_MOST_PIECES may be out at once. Give `out` back after a failure too. */
MUST_USE pfl_error *darshan_rooms_lend(struct darshan_rooms *rooms, struct darshan_room *out);
/** Accepts none, and leaves none. */
void darshan_rooms_take_back(struct darshan_rooms *rooms, struct darshan_room *room);
void darshan_rooms_free(struct darshan_rooms *rooms);
