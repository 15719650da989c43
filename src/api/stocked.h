// Many tables from one reading of each source, for Python's sweep. engine/stock.h says what they hold.
#pragma once

#include "perfloom/perfloom.h"

struct pfl_stock;

/** `tables` ends with NULL. Without it, all that can be stocked are. */
pfl_error *pfl_stock_tables(pfl_trace *trace, const char *const *tables, struct pfl_stock **out);
/** The name of the next table that has rows, or NULL. `*next` starts at 0. */
const char *pfl_stocked_table(const struct pfl_stock *stock, unsigned *next);
pfl_error *pfl_scan_stock(struct pfl_stock *stock, const char *table, struct ArrowArrayStream *out);
void pfl_close_stock(struct pfl_stock *stock);
