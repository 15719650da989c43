// One query's connection to DuckDB. Its job is cancelled apart from those of other connections.
#pragma once

#include "engine/trace.h"
#include "sql/database.h"

struct pfl_connection {
    pfl_trace *trace;
    struct pfl_job job;
    struct pfl_database *database; /**< The trace's, until pfl_connection_isolate(). */
    duck_connection handle;
    uint64_t id; /**< DuckDB's, by which a view finds the connection that reads it. */
    struct pfl_connection *next;
    /** The first failure of a view. DuckDB passes only its text on. */
    pfl_error *_Atomic fault;

    // DuckDB may compute for long without reading a view, so a thread watches for the job to be cancelled.
    pthread_t watcher;
    pthread_mutex_t lock; /**< Guards the rest. */
    pthread_cond_t changed;
    bool watching, busy;
    unsigned scans; /**< Of views, begun and not yet freed by DuckDB. */
};

/** Starts the trace's database if this is its first query. The connection keeps the trace alive. */
MUST_USE pfl_error *pfl_connection_open(pfl_trace *trace, struct pfl_connection **out);
/** Moves to a database that ends with the connection. Statements must be destroyed first. */
MUST_USE pfl_error *pfl_connection_isolate(struct pfl_connection *connection);
/** Accepts NULL. Results and statements must be destroyed first. */
void pfl_connection_close(struct pfl_connection *connection);

/** The connection whose query is being planned in `call`. NULL for the database's own. */
struct pfl_connection *pfl_connection_of(duck_call call);
void pfl_connection_count_scan(struct pfl_connection *connection, bool begins);

/** Brackets each call that makes DuckDB work. Only then is progress reported, and the work interrupted. */
void pfl_connection_busy(struct pfl_connection *connection, bool busy);

/** Runs SQL of our own, and counts the rows that it changed. */
MUST_USE pfl_error *pfl_connection_run(struct pfl_connection *connection, const char *sql, uint64_t *changed);

/** The cause of a failure that DuckDB has told of in `message`. */
FAILURE pfl_connection_error(struct pfl_connection *connection, const char *message);
