// A DuckDB database in memory, in which the tables of a trace are views.
#pragma once

#include "engine/trace.h"
#include "sql/duckdb.h"

struct pfl_database {
    pfl_trace *trace;
    struct pfl_job job;
    duck_database instance;
    duck_connection connection;
    pfl_table_bits views;
    /** The first failure of a view. DuckDB passes only its text on. */
    pfl_error *_Atomic fault;

    // DuckDB may compute for long without reading a view, so a thread watches for the job to be cancelled.
    pthread_t watcher;
    pthread_mutex_t lock; /**< Guards the flags. */
    pthread_cond_t changed;
    bool watching, busy;
};

/** It keeps the trace alive. */
MUST_USE pfl_error *pfl_database_open(pfl_trace *trace, struct pfl_database **out);
/** Accepts NULL. Results and statements must be destroyed first. */
void pfl_database_close(struct pfl_database *database);

/** Brackets each call that makes DuckDB work. Only then is progress reported, and the work interrupted. Returns the
 * state before. */
bool pfl_database_busy(struct pfl_database *database, bool busy);

/** Runs SQL of our own. `changed` may be NULL. */
MUST_USE pfl_error *pfl_database_run(struct pfl_database *database, const char *sql, uint64_t *changed);

/** The cause of a failure that DuckDB has told of in `message`. */
FAILURE pfl_database_error(struct pfl_database *database, const char *message);

MUST_USE pfl_error *pfl_database_add_scanner(struct pfl_database *database);
/** Makes those of these views that are missing. Making all takes longer than a small query. */
MUST_USE pfl_error *pfl_database_add_views(struct pfl_database *database, pfl_table_bits tables);
