#include "api/stocked.h"

#include "api/start.h"
#include "engine/stock.h"
#include "table/schemas/listings.h"

pfl_error *pfl_stock_tables(pfl_trace *trace, const char *const *tables, struct pfl_stock **out)
{
    ENTER_LIBRARY;
    pfl_table_bits wanted = {0};
    for (pfl_table table = 0; !tables && table < pfl_table_count; table++)
        if (pfl_schemas[table].origin != PFL_REPORTED && pfl_schemas[table].doc && table != TABLE_contents)
            pfl_tables_add(&wanted, table);
    for (; tables && *tables; tables++) {
        struct pfl_selection selection;
        TRY(pfl_select(*tables, NULL, &selection));
        pfl_tables_add(&wanted, selection.schema->table);
    }
    TRY(pfl_trace_check(trace));
    return pfl_stock_create(trace, wanted, out);
}

const char *pfl_stocked_table(const struct pfl_stock *stock, unsigned *next)
{
    for (; *next < pfl_table_count; ++*next)
        if (pfl_stock_has_rows(stock, *next))
            return pfl_schemas[(*next)++].name;
    return NULL;
}

pfl_error *pfl_scan_stock(struct pfl_stock *stock, const char *table, struct ArrowArrayStream *out)
{
    ENTER_LIBRARY;
    struct pfl_selection selection;
    TRY(pfl_select(table, NULL, &selection));
    return pfl_stock_stream(stock, selection.schema->table, out);
}

void pfl_close_stock(struct pfl_stock *stock)
{
    pfl_stock_release(stock);
}
