// Reads many tables of all sources, and stocks their rows until they are streamed. Each source is opened once, and
// scanned at most twice: for all analyses, and for all tables that its reader fills.
#pragma once

#include "engine/trace.h"
#include "table/arrow.h"

struct pfl_stock;

/** The trace must have no filter of stacks. `contents` cannot be stocked, as its counts depend on the other tables. */
MUST_USE pfl_error *pfl_stock_create(pfl_trace *trace, pfl_table_bits tables, struct pfl_stock **out);
/** Its streams last. Accepts NULL. */
void pfl_stock_release(struct pfl_stock *stock);

bool pfl_stock_has_rows(const struct pfl_stock *stock, pfl_table table);
/** The rows that pfl_scan() gives, less those that combine several sources. */
MUST_USE pfl_error *pfl_stock_stream(struct pfl_stock *stock, pfl_table table, struct ArrowArrayStream *out);
