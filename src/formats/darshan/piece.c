#include "formats/darshan/piece.h"

#include <libdeflate.h>

#include "base/pages.h"
#include "formats/darshan/adler.h"

enum { LONGEST_PIECE = 6 << 20, READ_STEP = 128 << 10 };
enum { MOST_INFLATED = 20 << 20, USUAL_EXPANSION = 32, LEAST_ROOM = 32 << 10 };
/** A guess is tried on this many bytes. Other data stops making sense well before. */
enum { TRIAL_SIZE = 2048, MOST_TRIALS = 1024 };

void darshan_piece_free(struct darshan_piece *piece)
{
    pfl_buffer_free(&piece->packed);
    free(piece->bytes);
    if (piece->inflater)
        libdeflate_free_decompressor(piece->inflater);
}

static bool seems_a_stream(struct darshan_piece *piece, size_t at)
{
    char out[TRIAL_SIZE];
    size_t used, made;
    return libdeflate_zlib_decompress_ex(piece->inflater, piece->packed.at + at, piece->packed.size - at, out,
                                         sizeof out, &used, &made) != LIBDEFLATE_BAD_DATA;
}

// The streams of a log have the same two first bytes. Returns the first likely one in [from, to), or 0.
static size_t find_stream(struct darshan_piece *piece, size_t from, size_t to, unsigned *trials)
{
    const char *bytes = piece->packed.at;
    for (size_t at = from; at < to && *trials < MOST_TRIALS; at++) {
        const char *found = memchr(bytes + at, piece->header[0], to - at);
        if (!found)
            break;
        at = (size_t)(found - bytes);
        if (found[1] != piece->header[1])
            continue;
        if (seems_a_stream(piece, at))
            return at;
        ++*trials;
    }
    return 0;
}

pfl_error *darshan_piece_read(struct darshan_piece *piece, const struct darshan_region *region, uint64_t start)
{
    if (!piece->inflater && region->size > DARSHAN_SHORTEST_PIECE)
        TRY(pfl_input_read(region->input, region->offset, piece->header, sizeof piece->header, region->what));
    piece->inflater = piece->inflater ? piece->inflater : libdeflate_alloc_decompressor();
    if (!piece->inflater)
        return pfl_no_memory();
    struct pfl_buffer *packed = &piece->packed;
    size_t most = MIN(region->size - start, LONGEST_PIECE), searched = DARSHAN_SHORTEST_PIECE, found = 0;
    unsigned trials = 0;
    for (packed->size = 0; !found && packed->size < most;) {
        size_t step = MIN(most - packed->size, READ_STEP);
        if (!pfl_buffer_reserve(packed, step))
            return pfl_no_memory();
        TRY(pfl_input_read(region->input, region->offset + start + packed->size, packed->at + packed->size, step,
                           region->what));
        packed->size += step;
        if (packed->size > searched + TRIAL_SIZE) {
            found = find_stream(piece, searched, packed->size - TRIAL_SIZE, &trials);
            searched = packed->size - TRIAL_SIZE;
        }
    }
    packed->size = found ? found : packed->size;
    piece->endless = !found && start + packed->size < region->size;
    piece->start = piece->reached = start;
    piece->end = start + packed->size;
    piece->size = 0;
    return NULL;
}

static pfl_error *make_room(struct darshan_piece *piece, size_t wanted)
{
    wanted = MIN(wanted, MOST_INFLATED);
    if (wanted <= piece->capacity)
        return NULL;
    wanted = wanted >= PFL_LARGE_PAGE ? MOST_INFLATED : wanted; // What is never touched costs nothing.
    char *bytes = pfl_allocate_large(wanted);
    if (!bytes)
        return pfl_no_memory();
    if (piece->size)
        memcpy(bytes, piece->bytes, piece->size);
    free(piece->bytes);
    piece->bytes = bytes;
    piece->capacity = wanted;
    return NULL;
}

// As libdeflate_zlib_decompress_ex(), but with our checksum. RFC 1950 has the two bytes before, and the four after.
static enum libdeflate_result inflate_stream(struct darshan_piece *piece, size_t *used, size_t *made)
{
    enum { HEADER = 2, TRAILER = 4, DEFLATE = 8, LARGEST_WINDOW = 7, HAS_DICTIONARY = 0x20, HEADER_DIVISOR = 31 };
    const uint8_t *in = (const uint8_t *)piece->packed.at + (piece->reached - piece->start);
    size_t size = piece->end - piece->reached;
    if (size < HEADER + TRAILER || load16(in, true) % HEADER_DIVISOR || (in[0] & 0xf) != DEFLATE ||
        in[0] >> 4 > LARGEST_WINDOW || (in[1] & HAS_DICTIONARY))
        return LIBDEFLATE_BAD_DATA;
    char *out = piece->bytes + piece->size;
    enum libdeflate_result result = libdeflate_deflate_decompress_ex(
        piece->inflater, in + HEADER, size - HEADER - TRAILER, out, piece->capacity - piece->size, used, made);
    if (result != LIBDEFLATE_SUCCESS)
        return result;
    *used += HEADER + TRAILER;
    return load32(in + *used - TRAILER, true) == darshan_adler32(out, *made) ? LIBDEFLATE_SUCCESS : LIBDEFLATE_BAD_DATA;
}

pfl_error *darshan_piece_inflate(struct darshan_piece *piece)
{
    if (piece->endless)
        return NULL;
    TRY(make_room(piece, piece->packed.size * USUAL_EXPANSION + LEAST_ROOM));
    while (piece->reached < piece->end) {
        size_t used, made;
        enum libdeflate_result result = inflate_stream(piece, &used, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            piece->reached += used;
            piece->size += made;
        } else if (result == LIBDEFLATE_INSUFFICIENT_SPACE && piece->capacity < MOST_INFLATED) {
            TRY(make_room(piece, piece->capacity * 8));
        } else {
            break;
        }
    }
    return NULL;
}
