// The communication matrix: a row for each sending rank, and a column for each receiving one.
#include "subjects/mpi/page/parts.h"

/** Rows and columns. Past that, neighbouring ranks share one. */
enum { MOST_RANKS = 128, FEWEST_RANKS = 8 };

struct cell {
    int64_t bytes, count;
};

pfl_error *pfl_page_message_matrix(const struct pfl_mpi_section *section)
{
    struct pfl_page *page = section->page;
    const struct pfl_batch *pairs = section->tables->of[TABLE_message_matrix];
    int64_t ranks = 0, bytes = 0, unplaced = 0;
    for (size_t track = 0; track < section->tracks.count; track++)
        ranks = MAX(ranks, MAX(section->tracks.at[track].rank, -1) + 1);
    if (!pairs->rows || !ranks)
        return NULL;
    int64_t most = (int64_t)pfl_mpi_room(section, MOST_RANKS, FEWEST_RANKS);
    int64_t step = (ranks + most - 1) / most, side = (ranks + step - 1) / step;
    SCOPED_FREE struct cell *cells = NULL;
    TRY(ALLOCATE(cells, (size_t)(side * side)));
    for (size_t i = 0; i < pairs->rows; i++) {
        struct message_matrix_row row = message_matrix_get(pairs, i);
        if (row.sender_rank < 0 || row.receiver_rank < 0) {
            unplaced += row.count;
            continue;
        }
        struct cell *cell = &cells[row.sender_rank / step * side + row.receiver_rank / step];
        cell->bytes += row.bytes;
        cell->count += row.count;
        bytes += row.bytes;
    }

    struct pfl_axis across = {"Receiving rank", .high = (double)ranks, .step = (double)step}, down = across;
    down.title = "Sending rank";
    for (int counts = bytes == 0; counts <= 1; counts++) {
        struct pfl_card card = {.id = "matrix",
                                .title = "Communication matrix",
                                .about = "Point-to-point messages.",
                                .choices = {{"Show", pfl_cstr(counts ? "Messages" : "Bytes")}},
                                .half = section->tables->of[TABLE_critical_profile]->rows};
        struct pfl_block *heatmap = pfl_page_heatmap(page, &card, across, down, counts ? NULL : "bytes");
        for (int64_t sender = 0; sender < ranks; sender += step) {
            for (int64_t receiver = 0; receiver < ranks; receiver += step) {
                struct cell cell = cells[sender / step * side + receiver / step];
                pfl_heatmap_add(heatmap, (double)receiver, (double)sender, (double)(counts ? cell.count : cell.bytes));
            }
        }
        if (step > 1)
            pfl_page_remarkf(page, "Each row and column sums %s neighbouring ranks.", pfl_human_count(step).text);
        if (unplaced)
            pfl_page_remarkf(page, "This leaves out %s message%s from or to an unknown rank.",
                             pfl_human_count(unplaced).text, pfl_plural(unplaced));
    }
    return NULL;
}
