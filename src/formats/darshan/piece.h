// The fast way through zlib streams: guess where they start, and inflate the pieces between the guesses in parallel.
// A wrong guess costs only time, since a piece counts only if the one before it ended exactly where it starts.
#pragma once

#include "base/buffer.h"
#include "formats/darshan/region.h"

enum { DARSHAN_SHORTEST_PIECE = 64 << 10 };

/** Offsets count from the region's start. A zeroed piece is ready for use, and can be used again. */
struct darshan_piece {
    uint64_t start, end;
    uint64_t reached; /**< Where the last stream that inflated ends. */
    bool endless;     /**< It is cut at the longest length, so it lies in a stream too long to inflate whole. */
    char header[2];   /**< Of the region's first stream. */
    struct pfl_buffer packed;
    char *bytes;
    size_t size, capacity;
    struct libdeflate_decompressor *inflater;
};

void darshan_piece_free(struct darshan_piece *piece);

/** Reads from `start` up to what seems to be the start of a later stream. */
MUST_USE pfl_error *darshan_piece_read(struct darshan_piece *piece, const struct darshan_region *region,
                                       uint64_t start);

/** Inflates streams until one is damaged, too long, or not all in the piece. */
MUST_USE pfl_error *darshan_piece_inflate(struct darshan_piece *piece);
