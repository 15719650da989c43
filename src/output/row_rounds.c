// Writes a stream's rows in rounds. While other threads turn one round into text, the caller's thread writes the round
// before and fetches the next, and then helps. So no other thread ever calls the stream or the sink.
#include "output/rows.h"
#include "table/arrow.h"

/** The weight of rows is about the bytes that they take. A round has so much for each thread, up to MOST_THREADS. */
enum { PIECE_WEIGHT = 256 << 10, ROUND_WEIGHT = 3 << 19, MOST_THREADS = 8, MOST_PIECES = 128 };
/** More text than this is handed to the sink as it lies, and a piece does not keep more room than the next. */
enum { LONG_TEXT = 64 << 10, MOST_KEPT_ROOM = 2 << 20 };

/** Some rows of an array. */
struct piece {
    struct ArrowArray array; /**< Only its last piece has a `release`. */
    size_t first, count;
    struct pfl_buffer text;
};

struct round {
    struct piece pieces[MOST_PIECES];
    size_t count;
};

struct writing {
    struct pfl_cells *cells;
    const struct pfl_row_style *style;
    struct pfl_output *output;
    size_t round_weight, next_row;
    pfl_error *stream_error; /**< It waits until the rows before it have been written. */
    bool has_rows;
    struct round *current, *other;
    struct round rounds[2];
};

static void release_rows(struct piece *piece)
{
    if (piece->array.release)
        piece->array.release(&piece->array);
}

static void end_writing(struct writing **writing)
{
    for (size_t i = 0; *writing && i < COUNT_OF((*writing)->rounds) * MOST_PIECES; i++) {
        struct piece *piece = &(*writing)->rounds[i / MOST_PIECES].pieces[i % MOST_PIECES];
        release_rows(piece);
        pfl_buffer_free(&piece->text);
    }
    if (*writing)
        pfl_error_free((*writing)->stream_error);
    free(*writing);
}

// The array must have rows.
static size_t mean_row_weight(const struct pfl_cells *cells)
{
    size_t weight = 1;
    for (size_t i = 0; i < cells->field_count; i++) {
        const struct ArrowArray *column = cells->array.children[i];
        weight += sizeof(uint64_t);
        if (cells->fields[i].format == 'u' || cells->fields[i].format == 'z') {
            const int32_t *offsets = (const int32_t *)column->buffers[1] + column->offset;
            weight += (size_t)((offsets[column->length] - offsets[0]) / column->length);
        }
    }
    return weight;
}

static void fetch_round(struct writing *writing, struct round *round)
{
    struct pfl_cells *cells = writing->cells;
    for (size_t weight = 0; cells->array.release && weight < writing->round_weight && round->count < MOST_PIECES;) {
        size_t left = (size_t)cells->array.length - writing->next_row;
        if (left) {
            size_t row_weight = mean_row_weight(cells), count = left / (left * row_weight / PIECE_WEIGHT / 2 + 1);
            struct piece *piece = &round->pieces[round->count++];
            *piece = (struct piece){cells->array, writing->next_row, MAX(count, 1), piece->text};
            writing->next_row += piece->count;
            weight += piece->count * row_weight;
            if (piece->count < left) {
                piece->array.release = NULL;
                continue;
            }
            cells->array.release = NULL;
        }
        writing->next_row = 0;
        writing->stream_error = pfl_cells_next(cells);
    }
}

static pfl_error *write_piece(struct writing *writing, struct piece *piece)
{
    struct pfl_output *output = writing->output;
    size_t skipped = writing->has_rows ? 0 : writing->style->first_skips;
    writing->has_rows = true;
    if (piece->text.size < LONG_TEXT || skipped) {
        pfl_put(&output->text, pfl_buffer_str(&piece->text).at + skipped, piece->text.size - skipped);
        return pfl_output_pause(output);
    }
    TRY(pfl_output_flush(output));
    struct pfl_buffer own = output->text;
    output->text = piece->text;
    pfl_error *error = pfl_output_flush(output);
    output->text = own;
    return error;
}

static pfl_error *write_round(struct writing *writing, struct round *round)
{
    for (struct piece *piece = round->pieces; piece < round->pieces + round->count; piece++) {
        release_rows(piece);
        TRY(write_piece(writing, piece));
        piece->text.size = 0;
        if (piece->text.capacity > MOST_KEPT_ROOM)
            pfl_buffer_free(&piece->text);
    }
    round->count = 0;
    return NULL;
}

// The thread that runs a pipeline takes its first item.
static pfl_error *work(void *context, size_t index, unsigned slot)
{
    struct writing *writing = context;
    if (index) {
        struct piece *piece = &writing->current->pieces[index - 1];
        return pfl_put_rows(writing->style, &piece->array, piece->first, piece->count, &piece->text);
    }
    TRY(write_round(writing, writing->other));
    fetch_round(writing, writing->other);
    return NULL;
}

static pfl_error *run_round(struct writing *writing, struct pfl_pool *pool)
{
    size_t count = writing->current->count + 1;
    if (pool && (count > 2 || writing->cells->array.release))
        return pfl_pool_run(pool, &(struct pfl_pipeline){writing, count, (unsigned)count, NULL, work});
    for (size_t i = 0; i < count; i++)
        TRY(work(writing, i, 0));
    return NULL;
}

pfl_error *pfl_write_styled(struct pfl_cells *cells, const struct pfl_row_style *style, struct pfl_output *output,
                            bool *has_rows)
{
    struct pfl_pool *pool = output->job ? output->job->caller->pool : pfl_stream_pool(cells->stream);
    size_t threads = pool ? MIN(pfl_pool_threads(pool), MOST_THREADS) : 1;
    SCOPED(end_writing) struct writing *writing = NULL;
    TRY(ALLOCATE(writing, 1));
    writing->cells = cells;
    writing->style = style;
    writing->output = output;
    writing->round_weight = threads > 1 ? threads * ROUND_WEIGHT : 1;
    writing->current = &writing->rounds[0];
    writing->other = &writing->rounds[1];
    fetch_round(writing, writing->current);
    while (writing->current->count) {
        TRY(run_round(writing, threads > 1 ? pool : NULL));
        struct round *formatted = writing->current;
        writing->current = writing->other;
        writing->other = formatted;
    }
    TRY(write_round(writing, writing->other));
    *has_rows = writing->has_rows;
    return TAKE(writing->stream_error);
}
