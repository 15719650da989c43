// The fast way through zlib streams: guess where they start, and inflate the pieces between the guesses in parallel.
// A wrong guess costs only time, since a piece counts only if the one before it ended exactly where it starts.
#pragma once

#include "formats/darshan/region.h"

enum { DARSHAN_SHORTEST_PIECE = 64 << 10 };

/** Offsets count from the region's start. */
struct darshan_piece {
    struct darshan_room room; /**< It holds the piece, and then what that inflates to. */
    uint64_t start, end;
    uint64_t reached; /**< Where the last stream that inflated ends. */
    bool endless;     /**< It is cut at the longest length, so it lies in a stream too long to inflate whole. */
    size_t size;      /**< Of what it inflated to. */
};

/** Reads from `start` up to what seems to be the start of a later stream. The piece must have a room. */
MUST_USE pfl_error *darshan_piece_read(struct darshan_piece *piece, const struct darshan_region *region,
                                       uint64_t start);

/** Where its inflated bytes start in the room. */
static inline size_t darshan_piece_gap(const struct darshan_piece *piece)
{
    enum { CACHE_LINE = 64 };
    return (piece->end - piece->start + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
}

/** Inflates streams until one is damaged, too long, or not all in the piece. */
MUST_USE pfl_error *darshan_piece_inflate(struct darshan_piece *piece);

/**
 * Gives a sink each stream as soon as it is inflated, and keeps none. The sink must be able to forget them, since they
 * are checked meanwhile. `*whole` tells that all were sound, and that the sink took them to the last byte.
 */
MUST_USE pfl_error *darshan_piece_give(struct darshan_piece *piece, const struct darshan_region *region,
                                       struct darshan_sink sink, bool *whole);
