// A set is one block: a pointer for each table, and then the batches that are its own.
#include <pthread.h>

#include "table/batch.h"

/** What new sets start from, and what packed ones have for their tables without rows. */
static struct pfl_batch no_rows[PFL_MOST_TABLES];

static void make_no_rows(void)
{
    for (pfl_table table = 0; table < pfl_table_count; table++)
        no_rows[table] = pfl_batch_of(table, PFL_NONE, NULL);
}

static pfl_error *allocate(struct pfl_table_set *tables, size_t batch_count, struct pfl_batch **batches)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_no_rows);
    tables->of = malloc(MAX(pfl_table_count, 1) * sizeof(struct pfl_batch *) + batch_count * sizeof **batches);
    if (!tables->of)
        return pfl_no_memory();
    *batches = (struct pfl_batch *)(tables->of + pfl_table_count);
    return NULL;
}

pfl_error *pfl_table_set_init(struct pfl_table_set *tables, uint32_t source, const struct pfl_dict *names)
{
    struct pfl_batch *batches;
    TRY(allocate(tables, pfl_table_count, &batches));
    memcpy(batches, no_rows, pfl_table_count * sizeof *batches); // Many times faster than pfl_batch_of() for each.
    for (size_t table = 0, count = pfl_table_count; table < count; table++) {
        batches[table].source = source;
        batches[table].names = names;
        tables->of[table] = &batches[table];
    }
    return NULL;
}

pfl_error *pfl_table_set_pack(struct pfl_table_set *tables)
{
    size_t count = 0;
    for (pfl_table table = 0; table < pfl_table_count; table++)
        count += tables->of[table]->rows != 0;
    struct pfl_table_set packed;
    struct pfl_batch *next;
    TRY(allocate(&packed, count, &next));
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        struct pfl_batch *batch = tables->of[table];
        packed.of[table] = batch->rows ? next++ : &no_rows[table];
        if (!batch->rows)
            continue;
        pfl_batch_trim(batch);
        *packed.of[table] = *batch;
        tables->of[table] = &no_rows[table];
    }
    pfl_table_set_free(tables);
    *tables = packed;
    return NULL;
}

void pfl_table_set_renumber(struct pfl_table_set *tables, uint32_t source)
{
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (tables->of[table] != &no_rows[table])
            tables->of[table]->source = source;
}

void pfl_table_set_clear(struct pfl_table_set *tables)
{
    for (pfl_table table = 0; tables->of && table < pfl_table_count; table++)
        if (tables->of[table] != &no_rows[table])
            pfl_batch_free(tables->of[table]);
}

void pfl_table_set_free(struct pfl_table_set *tables)
{
    pfl_table_set_clear(tables);
    free(TAKE(tables->of));
}
