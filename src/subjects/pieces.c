#include "subjects/pieces.h"

enum { MOST_PIECES = 16 };

struct writing {
    struct pfl_output *output;
    size_t count, per_piece;
    pfl_row_writer *put_row;
    const void *context;
    struct pfl_buffer pieces[MOST_PIECES];
};

static pfl_error *format_piece(void *context, size_t index, unsigned slot)
{
    struct writing *writing = context;
    struct pfl_buffer text = writing->pieces[slot]; // Those of other threads share its cache line.
    size_t first = index * writing->per_piece, end = MIN(first + writing->per_piece, writing->count);
    for (size_t row = first; row < end; row++)
        writing->put_row(writing->context, row, &text);
    writing->pieces[slot] = text;
    return pfl_buffer_check(&text);
}

// The piece takes the place of the output's own text for one flush, which saves copying it.
pfl_error *pfl_write_piece(struct pfl_output *output, struct pfl_buffer *piece)
{
    TRY(pfl_output_flush(output));
    struct pfl_buffer own = output->text;
    output->text = *piece;
    pfl_error *error = pfl_output_flush(output);
    *piece = output->text;
    output->text = own;
    return error;
}

static pfl_error *write_piece(void *context, size_t index, unsigned slot)
{
    struct writing *writing = context;
    return pfl_write_piece(writing->output, &writing->pieces[slot]);
}

pfl_error *pfl_export_rows(const struct pfl_exporting *exporting, size_t count, size_t per_piece,
                           pfl_row_writer *put_row, const void *context)
{
    struct pfl_output *output = exporting->output;
    if (count <= per_piece) {
        for (size_t row = 0; row < count; row++)
            put_row(context, row, &output->text);
        return pfl_output_pause(output);
    }
    struct writing writing = {output, count, per_piece, put_row, context};
    struct pfl_pool *pool = exporting->job->caller->pool;
    size_t pieces = (count - 1) / per_piece + 1;
    pfl_error *error =
        pfl_pool_run(pool, &(struct pfl_pipeline){&writing, pieces, pfl_pool_slots(pool, MIN(pieces, MOST_PIECES)),
                                                  NULL, format_piece, write_piece});
    for (size_t i = 0; i < MOST_PIECES; i++)
        pfl_buffer_free(&writing.pieces[i]);
    return error;
}
