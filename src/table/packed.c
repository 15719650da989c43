#include "table/packed.h"

pfl_error *pfl_pack_tables(struct pfl_table_set *tables, struct pfl_packed_tables *out)
{
    size_t count = 0;
    for (pfl_table table = 0; table < pfl_table_count; table++)
        count += tables->of[table].rows != 0;
    TRY(ALLOCATE(out->batches, count));
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        if (!tables->of[table].rows)
            continue;
        pfl_batch_trim(&tables->of[table]);
        out->batches[out->count++] = tables->of[table];
        tables->of[table] = pfl_batch_of(table, 0, NULL);
    }
    pfl_table_set_free(tables);
    return NULL;
}

void pfl_packed_tables_free(struct pfl_packed_tables *packed)
{
    while (packed->count)
        pfl_batch_free(&packed->batches[--packed->count]);
    free(TAKE(packed->batches));
}

struct pfl_batch *pfl_packed_table(const struct pfl_packed_tables *packed, pfl_table table)
{
    for (size_t i = 0; i < packed->count; i++)
        if (packed->batches[i].schema->table == table)
            return &packed->batches[i];
    return NULL;
}

struct pfl_table_set pfl_view_packed(const struct pfl_packed_tables *packed, struct pfl_batch *room)
{
    for (pfl_table table = 0; table < pfl_table_count; table++)
        room[table] = pfl_batch_of(table, packed->batches[0].source, packed->batches[0].names);
    for (size_t i = 0; i < packed->count; i++)
        room[packed->batches[i].schema->table] = packed->batches[i];
    return (struct pfl_table_set){room};
}
