// Unpacks one region of a log: compressed streams laid end to end, with no index and no stored sizes.
#pragma once

#include "base/bytes.h"
#include "base/input.h"
#include "base/job.h"
#include "formats/darshan/rooms.h"

enum darshan_compression { DARSHAN_ZLIB, DARSHAN_BZIP2, DARSHAN_STORED };

struct darshan_region {
    const struct pfl_input *input;
    const char *what; /**< For messages: "the POSIX module". */
    uint64_t offset, size;
    enum darshan_compression compression;
    bool big_endian;
    bool cut;     /**< The file ends inside it, which was reported. `size` is what is left. */
    bool salvage; /**< Nothing of a stream is given out before all of it has been checked. */
};

struct darshan_piece;

/** Takes the unpacked bytes in order, whatever streams they came in. */
struct darshan_sink {
    void *context;
    /** Takes as many whole items as it likes. If it takes none, it sets `*need` to a length above what `in` has. */
    pfl_error *(*take)(void *context, struct cursor *in, size_t *need);

    // For a sink that can work ahead. Both may be NULL. A `number` is below DARSHAN_MOST_PIECES.

    /** Takes a piece before its turn, by darshan_piece_give(). Several threads call it at once. */
    pfl_error *(*take_ahead)(void *context, unsigned number, struct darshan_piece *piece, bool *whole);
    /** Follows when its turn has come. Unless it `counts`, it is forgotten, and its bytes go to `take`. */
    pfl_error *(*settle)(void *context, unsigned number, bool counts);
};

struct darshan_unpacker;

MUST_USE pfl_error *darshan_unpacker_create(const struct darshan_region *region, const struct pfl_job *job,
                                            struct darshan_rooms *rooms, struct darshan_sink sink,
                                            struct darshan_unpacker **out);
void darshan_unpacker_destroy(struct darshan_unpacker **unpacker);

/** Gives the sink up to `budget` more bytes. `*position` is how much of the stored region is behind. */
MUST_USE pfl_error *darshan_unpack_some(struct darshan_unpacker *unpacker, uint64_t budget, uint64_t *position,
                                        bool *done);
MUST_USE pfl_error *darshan_unpack_all(const struct darshan_region *region, const struct pfl_job *job,
                                       struct darshan_rooms *rooms, struct darshan_sink sink);

/** Refuses a region whose first `packed` bytes gave more than any real one does. */
MUST_USE pfl_error *darshan_check_expansion(const struct darshan_region *region, uint64_t packed, uint64_t unpacked);

/** No region is refused for what it unpacks to below this. */
enum { DARSHAN_FREE_EXPANSION = 16 << 20 };
