#include "formats/darshan/piece.h"

#include <libdeflate.h>

#include "base/pages.h"
#include "formats/darshan/adler.h"

enum { LONGEST_PIECE = 6 << 20, READ_STEP = 32 << 10 };
/** RFC 1950 has the bytes before and after the data of a stream. */
enum { HEADER = 2, TRAILER = 4 };
enum { MOST_INFLATED = 20 << 20, USUAL_EXPANSION = 32, LEAST_ROOM = 32 << 10 };
/** A guess is tried on this many bytes. Other data stops making sense well before. */
enum { TRIAL_SIZE = 2048, MOST_TRIALS = 1024 };
/** The checksum runs this far ahead of a sink, and so fetches its bytes into the cache. */
enum { CHECKSUM_STEP = 8 << 10, CHECKSUM_LEAD = 16 << 10 };

// Past a large page, a room gets the largest size at once: what is never touched costs nothing.
static pfl_error *make_room(struct darshan_piece *piece, size_t wanted, size_t kept)
{
    return darshan_room_reserve(&piece->room, wanted < PFL_LARGE_PAGE ? wanted : LONGEST_PIECE + MOST_INFLATED, kept);
}

static bool seems_a_stream(const struct darshan_room *room, size_t at, size_t end)
{
    char out[TRIAL_SIZE];
    size_t used, made;
    return libdeflate_zlib_decompress_ex(room->inflater, room->bytes + at, end - at, out, sizeof out, &used, &made) !=
           LIBDEFLATE_BAD_DATA;
}

enum { SEARCH_STEP = 64 };

static bool may_have_pair(const char *bytes, const char *pair)
{
    typedef char lanes __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t halves __attribute__((vector_size(16)));
    halves found = {0};
#pragma GCC unroll 4
    for (size_t at = 0; at < SEARCH_STEP; at += sizeof(lanes))
        found |= (halves)((*(const lanes *)(bytes + at) == pair[0]) & (*(const lanes *)(bytes + at + 1) == pair[1]));
    return found[0] | found[1];
}

// The streams of a log have the same two first bytes. Returns the first likely one from `from` on that is followed by
// enough for a trial, or 0.
static size_t find_stream(const struct darshan_room *room, const char *header, size_t from, size_t end,
                          unsigned *trials)
{
    for (size_t to = end - TRIAL_SIZE; from < to; from += SEARCH_STEP) {
        if (likely(!may_have_pair(room->bytes + from, header)))
            continue;
        for (size_t at = from; at < MIN(from + SEARCH_STEP, to) && *trials < MOST_TRIALS; at++) {
            if (memcmp(room->bytes + at, header, HEADER) != 0)
                continue;
            if (seems_a_stream(room, at, end))
                return at;
            ++*trials;
        }
    }
    return 0;
}

pfl_error *darshan_piece_read(struct darshan_piece *piece, const struct darshan_region *region, uint64_t start)
{
    char header[HEADER] = {0};
    if (region->size > DARSHAN_SHORTEST_PIECE)
        TRY(pfl_input_read(region->input, region->offset, header, sizeof header, region->what));
    size_t most = MIN(region->size - start, LONGEST_PIECE), searched = DARSHAN_SHORTEST_PIECE, found = 0, size = 0;
    TRY(make_room(piece, most * USUAL_EXPANSION + LEAST_ROOM, 0));
    for (unsigned trials = 0; !found && size < most;) {
        size_t step = MIN(most - size, READ_STEP);
        TRY(pfl_input_read(region->input, region->offset + start + size, piece->room.bytes + size, step, region->what));
        size += step;
        if (size > searched + TRIAL_SIZE) {
            found = find_stream(&piece->room, header, searched, size, &trials);
            searched = size - TRIAL_SIZE;
        }
    }
    size = found ? found : size;
    *piece = (struct darshan_piece){piece->room, start, start + size, start, !found && start + size < region->size};
    return NULL;
}

/** A stream that is inflated, but not yet checked. */
struct inflated {
    size_t packed_size; /**< 0 if it is damaged, too long, or not all in the piece. */
    const char *bytes;
    size_t size;
    uint32_t checksum;
};

// Inflates the stream at `start`, after the `kept` bytes of those before it.
static pfl_error *inflate_stream(struct darshan_piece *piece, uint64_t start, size_t kept, struct inflated *out)
{
    enum { DEFLATE = 8, LARGEST_WINDOW = 7, HAS_DICTIONARY = 0x20, HEADER_DIVISOR = 31 };
    const uint8_t *in = (const uint8_t *)piece->room.bytes + (start - piece->start);
    size_t size = piece->end - start, used, made;
    *out = (struct inflated){0};
    if (piece->endless || size < HEADER + TRAILER || load16(in, true) % HEADER_DIVISOR || (in[0] & 0xf) != DEFLATE ||
        in[0] >> 4 > LARGEST_WINDOW || (in[1] & HAS_DICTIONARY))
        return NULL;
    for (size_t gap = darshan_piece_gap(piece);;) {
        size_t capacity = MIN(piece->room.capacity - gap, MOST_INFLATED);
        char *bytes = piece->room.bytes + gap + kept;
        enum libdeflate_result result = libdeflate_deflate_decompress_ex(
            piece->room.inflater, in + HEADER, size - HEADER - TRAILER, bytes, capacity - kept, &used, &made);
        if (result == LIBDEFLATE_SUCCESS)
            *out = (struct inflated){HEADER + used + TRAILER, bytes, made, load32(in + HEADER + used, true)};
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE || capacity == MOST_INFLATED)
            return NULL;
        TRY(make_room(piece, piece->room.capacity * 8, gap + kept));
        in = (const uint8_t *)piece->room.bytes + (start - piece->start);
    }
}

pfl_error *darshan_piece_inflate(struct darshan_piece *piece)
{
    // Another core may have read the room. Taking its lines back one by one would double the time of inflating.
    size_t gap = darshan_piece_gap(piece);
    memset(piece->room.bytes + gap, 0, MIN(piece->room.last_size, piece->room.capacity - gap));
    for (piece->size = 0; piece->reached < piece->end;) {
        struct inflated stream;
        TRY(inflate_stream(piece, piece->reached, piece->size, &stream));
        if (!stream.packed_size || darshan_adler32(DARSHAN_EMPTY_ADLER, stream.bytes, stream.size) != stream.checksum)
            break;
        piece->reached += stream.packed_size;
        piece->size += stream.size;
    }
    piece->room.last_size = piece->size;
    return NULL;
}

static pfl_error *give_stream(struct inflated stream, bool big_endian, struct darshan_sink sink, bool *whole)
{
    struct cursor in = cursor_over(stream.bytes, stream.size, big_endian);
    uint32_t checksum = DARSHAN_EMPTY_ADLER;
    size_t summed = 0, need = 0;
    while (cursor_left(&in) && !need) {
        while (summed < MIN(stream.size - cursor_left(&in) + CHECKSUM_LEAD, stream.size)) {
            size_t step = MIN(stream.size - summed, CHECKSUM_STEP);
            checksum = darshan_adler32(checksum, stream.bytes + summed, step);
            summed += step;
        }
        pfl_error *error = sink.take(sink.context, &in, &need);
        if (error && !pfl_error_blames_input(error))
            return error;
        need |= error != NULL; // The careful way will tell what is wrong.
        pfl_error_free(error);
    }
    *whole = !need && darshan_adler32(checksum, stream.bytes + summed, stream.size - summed) == stream.checksum;
    return NULL;
}

pfl_error *darshan_piece_give(struct darshan_piece *piece, const struct darshan_region *region,
                              struct darshan_sink sink, bool *whole)
{
    *whole = true;
    for (uint64_t start = piece->start; *whole && start < piece->end;) {
        struct inflated stream;
        TRY(inflate_stream(piece, start, 0, &stream));
        start += stream.packed_size;
        piece->size += stream.size;
        *whole = stream.packed_size && piece->size <= MOST_INFLATED;
        if (*whole)
            TRY(give_stream(stream, region->big_endian, sink, whole));
    }
    return NULL;
}
