#include "formats/darshan/region.h"

#include "base/buffer.h"
#include "formats/darshan/piece.h"
#include "formats/darshan/stream.h"

/** Real logs pack up to about 50 times, and zeros 1,000 times. */
enum { MOST_EXPANSION = 400 };
/** Pieces in work. Unless the sink works ahead, it takes one at a time, so many would only hold memory. */
enum {
    MOST_WAITING_PIECES = 3,
    MOST_SMALL_PIECES = 6,
    SMALL_PIECE = 256 << 10,
    FEWEST_PIECES_AHEAD = 4,
    MOST_PACKED_AHEAD = 4 << 20
};

struct slot {
    struct darshan_piece piece;
    bool taken_ahead, whole;
};

struct darshan_unpacker {
    const struct darshan_region *region;
    const struct pfl_job *job;
    struct darshan_rooms *rooms;
    struct darshan_sink sink;

    /** A ring. Those from `taken` up to `read` are inflated, and wait for their turn. */
    struct slot *slots;
    unsigned slot_count;
    size_t read, taken, first_of_run;
    uint64_t read_to;

    struct darshan_stream *stream; /**< Open where the pieces do not serve. */
    bool stream_ended;
    uint64_t position, unpacked; /**< How far the region is unpacked, and to how many bytes. */
    struct pfl_str ready;        /**< Unpacked, but not yet given to the sink. */
    _Atomic uint64_t budget;
    struct pfl_buffer torn; /**< The start of an item whose end is yet to come. */
    size_t need;
};

pfl_error *darshan_check_expansion(const struct darshan_region *region, uint64_t packed, uint64_t unpacked)
{
    if (unpacked <= DARSHAN_FREE_EXPANSION || unpacked / MOST_EXPANSION <= packed)
        return NULL;
    return pfl_error_at(PFL_LIMIT, region->input->path, region->offset,
                        "no real log packs so well; use --salvage to read the other modules",
                        "%s inflates to more than %d times its size", region->what, MOST_EXPANSION);
}

pfl_error *darshan_unpacker_create(const struct darshan_region *region, const struct pfl_job *job,
                                   struct darshan_rooms *rooms, struct darshan_sink sink, struct darshan_unpacker **out)
{
    TRY(ALLOCATE(*out, 1));
    **out = (struct darshan_unpacker){region, job, rooms, sink};
    return NULL;
}

void darshan_unpacker_destroy(struct darshan_unpacker **unpacker)
{
    if (!*unpacker)
        return;
    for (unsigned i = 0; i < (*unpacker)->slot_count; i++)
        darshan_rooms_take_back((*unpacker)->rooms, &(*unpacker)->slots[i].piece.room);
    free((*unpacker)->slots);
    darshan_stream_close(&(*unpacker)->stream);
    pfl_buffer_free(&(*unpacker)->torn);
    free(TAKE(*unpacker));
}

// Gives the sink all the whole items in `in`.
static pfl_error *give_whole(struct darshan_unpacker *unpacker, struct cursor *in)
{
    for (unpacker->need = 0; cursor_left(in) && !unpacker->need;)
        TRY(unpacker->sink.take(unpacker->sink.context, in, &unpacker->need));
    return NULL;
}

static pfl_error *give(struct darshan_unpacker *unpacker, struct cursor in)
{
    struct pfl_buffer *torn = &unpacker->torn;
    while (torn->size && cursor_left(&in)) {
        size_t more = MIN(unpacker->need - torn->size, cursor_left(&in));
        pfl_put(torn, take_bytes(&in, more), more);
        TRY(pfl_buffer_check(torn));
        if (torn->size < unpacker->need)
            return NULL;
        struct cursor mended = cursor_over(torn->at, torn->size, in.big_endian);
        TRY(give_whole(unpacker, &mended));
        torn->size = cursor_left(&mended);
        memmove(torn->at, mended.pos, torn->size);
    }
    if (!cursor_left(&in))
        return NULL;
    TRY(give_whole(unpacker, &in));
    pfl_put(torn, in.pos, cursor_left(&in));
    return pfl_buffer_check(torn);
}

static pfl_error *give_ready(struct darshan_unpacker *unpacker)
{
    struct pfl_str ready = unpacker->ready;
    size_t size = MIN(ready.size, unpacker->budget);
    unpacker->ready = (struct pfl_str){ready.at + size, ready.size - size};
    TRY(give(unpacker, cursor_over(ready.at, size, unpacker->region->big_endian)));
    unpacker->budget -= size;
    return pfl_job_check(unpacker->job);
}

static pfl_error *unpack_carefully(struct darshan_unpacker *unpacker, const struct darshan_piece *piece)
{
    if (!unpacker->stream)
        TRY(darshan_stream_open(unpacker->region, unpacker->job, unpacker->position, unpacker->unpacked,
                                piece && piece->endless, &unpacker->stream));
    bool ended;
    uint64_t position;
    TRY(darshan_stream_next(unpacker->stream, &unpacker->ready, &position, &ended));
    unpacker->unpacked += unpacker->ready.size;
    unpacker->position = position;
    unpacker->stream_ended = ended;
    return NULL;
}

// Goes on until the budget is spent or a stream ends at `end` or later. `piece` may be NULL.
static pfl_error *advance(struct darshan_unpacker *unpacker, const struct darshan_piece *piece, uint64_t end,
                          bool *reached)
{
    for (*reached = false; unpacker->budget && !*reached;) {
        if (unpacker->ready.size) {
            TRY(give_ready(unpacker));
        } else if (unpacker->stream && unpacker->stream_ended) {
            darshan_stream_close(&unpacker->stream);
        } else if (!unpacker->stream && unpacker->position >= end) {
            *reached = true;
        } else if (!unpacker->stream && piece && piece->start == unpacker->position && piece->reached > piece->start) {
            unpacker->ready = (struct pfl_str){piece->room.bytes + darshan_piece_gap(piece), piece->size};
            unpacker->position = piece->reached;
            unpacker->unpacked += piece->size;
            TRY(darshan_check_expansion(unpacker->region, unpacker->position, unpacker->unpacked));
        } else {
            TRY(unpack_carefully(unpacker, piece));
        }
    }
    return NULL;
}

static unsigned count_slots(const struct darshan_unpacker *unpacker, const struct darshan_piece *first)
{
    const struct pfl_pool *pool = unpacker->job->caller->pool;
    if (first->end == unpacker->region->size) // One piece wakes no other thread.
        return 1;
    size_t size = first->end - first->start;
    if (unpacker->sink.take_ahead)
        return pfl_pool_slots(pool, MIN(MAX(MOST_PACKED_AHEAD / size, FEWEST_PIECES_AHEAD), DARSHAN_MOST_PIECES));
    // With a large piece for each thread, none waits so long that it leaves the cache.
    unsigned threads = pfl_pool_threads(pool);
    return size < SMALL_PIECE ? MIN(threads + (threads > 1), MOST_SMALL_PIECES) : MIN(threads, MOST_WAITING_PIECES);
}

static pfl_error *read_from(struct darshan_unpacker *unpacker, uint64_t start, struct darshan_piece *piece)
{
    TRY(darshan_rooms_lend(unpacker->rooms, &piece->room));
    return darshan_piece_read(piece, unpacker->region, start);
}

// The first piece tells how large they are.
static pfl_error *make_slots(struct darshan_unpacker *unpacker)
{
    struct darshan_piece first = {0};
    pfl_error *error = read_from(unpacker, 0, &first);
    unsigned count = error ? 0 : count_slots(unpacker, &first);
    error = error ? error : ALLOCATE(unpacker->slots, count);
    if (error) {
        darshan_rooms_take_back(unpacker->rooms, &first.room);
        return error;
    }
    unpacker->slot_count = count;
    unpacker->slots[0].piece = first;
    return NULL;
}

static unsigned slot_of(const struct darshan_unpacker *unpacker, size_t piece)
{
    return (unsigned)(piece % unpacker->slot_count);
}

// Once the budget is spent no piece is read, so those that wait keep their places in the ring.
static pfl_error *read_piece(void *context, size_t index, unsigned slot, bool *end)
{
    struct darshan_unpacker *unpacker = context;
    *end = unpacker->read_to == unpacker->region->size || !unpacker->budget;
    if (*end)
        return NULL;
    struct darshan_piece *piece = &unpacker->slots[slot_of(unpacker, unpacker->read)].piece;
    if (unpacker->read++)
        TRY(read_from(unpacker, unpacker->read_to, piece));
    unpacker->read_to = piece->end;
    return NULL;
}

static pfl_error *inflate_piece(void *context, size_t index, unsigned slot)
{
    struct darshan_unpacker *unpacker = context;
    unsigned number = slot_of(unpacker, unpacker->first_of_run + index);
    struct slot *own = &unpacker->slots[number];
    if (!unpacker->sink.take_ahead)
        return darshan_piece_inflate(&own->piece);
    TRY(unpacker->sink.take_ahead(unpacker->sink.context, number, &own->piece, &own->whole));
    own->taken_ahead = true;
    if (!own->whole)
        return darshan_piece_inflate(&own->piece);
    darshan_rooms_take_back(unpacker->rooms, &own->piece.room); // So there are no more rooms than threads.
    return NULL;
}

// What was taken ahead counts if the piece before ended just there, and with a whole item.
static pfl_error *settle_piece(struct darshan_unpacker *unpacker, unsigned number)
{
    struct slot *own = &unpacker->slots[number];
    struct darshan_piece *piece = &own->piece;
    bool follows = piece->start == unpacker->position, counts = own->whole && follows && !unpacker->torn.size;
    own->taken_ahead = false;
    if (counts) {
        unpacker->position = piece->end;
        unpacker->unpacked += piece->size;
        unpacker->budget -= MIN(piece->size, unpacker->budget);
        TRY(darshan_check_expansion(unpacker->region, unpacker->position, unpacker->unpacked));
    } else if (own->whole && follows) {
        TRY(read_from(unpacker, piece->start, piece));
        TRY(darshan_piece_inflate(piece));
    }
    TRY(unpacker->sink.settle(unpacker->sink.context, number, counts));
    return pfl_job_check(unpacker->job);
}

static pfl_error *take_piece(void *context, size_t index, unsigned slot)
{
    struct darshan_unpacker *unpacker = context;
    unsigned number = slot_of(unpacker, unpacker->taken);
    struct darshan_piece *piece = &unpacker->slots[number].piece;
    if (unpacker->budget && unpacker->slots[number].taken_ahead)
        TRY(settle_piece(unpacker, number));
    bool reached;
    TRY(advance(unpacker, piece, piece->end, &reached));
    if (reached)
        darshan_rooms_take_back(unpacker->rooms, &piece->room);
    unpacker->taken += reached;
    return NULL;
}

static pfl_error *unpack_pieces(struct darshan_unpacker *unpacker, bool *done)
{
    if (!unpacker->slots)
        TRY(make_slots(unpacker));
    while (unpacker->budget && unpacker->taken < unpacker->read)
        TRY(take_piece(unpacker, 0, 0));
    if (unpacker->budget) {
        unpacker->first_of_run = unpacker->read;
        TRY(pfl_pool_run(unpacker->job->caller->pool, &(struct pfl_pipeline){unpacker, SIZE_MAX, unpacker->slot_count,
                                                                             read_piece, inflate_piece, take_piece}));
    }
    *done = unpacker->taken == unpacker->read && unpacker->read_to == unpacker->region->size;
    return NULL;
}

pfl_error *darshan_unpack_some(struct darshan_unpacker *unpacker, uint64_t budget, uint64_t *position, bool *done)
{
    const struct darshan_region *region = unpacker->region;
    unpacker->budget = budget;
    *done = false;
    pfl_error *error = region->compression == DARSHAN_ZLIB ? unpack_pieces(unpacker, done)
                                                           : advance(unpacker, NULL, region->size, done);
    *position = unpacker->position;
    if (!error && *done && unpacker->torn.size)
        error =
            pfl_truncated(region->input->path, region->offset + region->size, "%s ends inside a record", region->what);
    if (!error || !region->cut || error->code != PFL_TRUNCATED)
        return error;
    pfl_error_free(error);
    *done = true;
    return NULL;
}

pfl_error *darshan_unpack_all(const struct darshan_region *region, const struct pfl_job *job,
                              struct darshan_rooms *rooms, struct darshan_sink sink)
{
    SCOPED(darshan_unpacker_destroy) struct darshan_unpacker *unpacker = NULL;
    TRY(darshan_unpacker_create(region, job, rooms, sink, &unpacker));
    uint64_t position;
    bool done;
    return darshan_unpack_some(unpacker, UINT64_MAX, &position, &done);
}
