#include "import/sample_spool.h"

#include "import/stacks.h"

enum { MOST_IN_MEMORY = 256 << 10, ROWS_PER_EXTENT = 4 << 10 };

bool pfl_spool_is_due(struct pfl_sample_spool *spool, const char *path)
{
    if (likely(++spool->unspooled < MOST_IN_MEMORY) || spool->is_unusable)
        return false;
    spool->unspooled = 0;
    pfl_error *error = spool->file.owns_fd ? NULL : pfl_input_create_temporary(path, &spool->file);
    spool->is_unusable = error != NULL;
    pfl_error_free(error);
    return !spool->is_unusable;
}

pfl_error *pfl_spool_put(struct pfl_sample_spool *spool, pfl_spooled *spooled, const struct samples_row *rows,
                         size_t count)
{
    for (size_t done = 0; done < count; done += ROWS_PER_EXTENT) {
        struct pfl_extent extent = {spool->file.size, MIN(count - done, ROWS_PER_EXTENT) * sizeof *rows};
        TRY(pfl_input_append(&spool->file, rows + done, extent.size));
        TRY(VEC_PUSH(spooled, extent));
    }
    return NULL;
}

pfl_error *pfl_spool_replay(const struct pfl_sample_spool *spool, struct pfl_extent extent, struct pfl_scan *scan)
{
    if (!scan->tables[TABLE_samples])
        return NULL;
    size_t count = extent.size / sizeof(struct samples_row);
    SCOPED_FREE struct samples_row *rows = NULL;
    TRY(ALLOCATE(rows, count));
    TRY(pfl_input_read(&spool->file, extent.offset, rows, extent.size, "the samples that were put away"));
    for (size_t i = 0; i < count; i++)
        TRY(pfl_add_sample(scan, rows[i]));
    return NULL;
}
