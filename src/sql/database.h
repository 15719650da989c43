// A DuckDB database in memory. It holds only views: each connection brings the trace that they read.
#pragma once

#include <pthread.h>

#include "sql/duckdb.h"
#include "table/table_bits.h"

struct pfl_database {
    duck_database instance;

    pthread_mutex_t views_lock; /**< Guards the next two. */
    duck_connection own;        /**< Makes the views, so that no query's cancel or transaction undoes one. */
    pfl_table_bits views;

    pthread_mutex_t connections_lock;
    struct pfl_connection *connections; /**< A list of those that are open. */
};

/** DuckDB must be loaded, and signals blocked, since this starts threads. */
MUST_USE pfl_error *pfl_database_open(unsigned threads, struct pfl_database **out);
/** Accepts NULL. Its connections must be closed first. */
void pfl_database_close(struct pfl_database *database);

/** Makes those of these views that are missing. Making all takes longer than a small query. */
MUST_USE pfl_error *pfl_database_add_views(struct pfl_database *database, pfl_table_bits tables);

/** The table function behind the views, which takes a table's number. */
#define PFL_SCAN_FUNCTION "perfloom_scan"
MUST_USE pfl_error *pfl_database_add_scanner(struct pfl_database *database);
