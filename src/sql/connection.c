#include "sql/connection.h"

#include <signal.h>
#include <time.h>

#include "base/text.h"

enum { WATCH_NS = 20 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

static void *watch(void *context)
{
    struct pfl_connection *connection = context;
    struct pfl_meter meter = {&connection->job, "running", "the query"};
    pthread_mutex_lock(&connection->lock);
    while (connection->watching) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += (due.tv_nsec + WATCH_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + WATCH_NS) % SECOND_NS;
        pthread_cond_timedwait(&connection->changed, &connection->lock, &due);
        pfl_error *cancelled = connection->busy ? pfl_meter_advance(&meter, 0) : NULL;
        if (cancelled)
            pfl_duck.interrupt(connection->handle);
        pfl_error_free(cancelled);
    }
    pthread_mutex_unlock(&connection->lock);
    return NULL;
}

void pfl_connection_busy(struct pfl_connection *connection, bool busy)
{
    pthread_mutex_lock(&connection->lock);
    connection->busy = busy;
    pfl_job_set_waiting(&connection->job, busy);
    pthread_mutex_unlock(&connection->lock);
}

void pfl_connection_count_scan(struct pfl_connection *connection, bool begins)
{
    pthread_mutex_lock(&connection->lock);
    connection->scans = begins ? connection->scans + 1 : connection->scans - 1;
    if (!connection->watching)
        pthread_cond_broadcast(&connection->changed);
    pthread_mutex_unlock(&connection->lock);
}

pfl_error *pfl_connection_error(struct pfl_connection *connection, const char *message)
{
    TRY(atomic_exchange(&connection->fault, NULL));
    TRY(pfl_job_check(&connection->job));
    // One of its threads that fails interrupts the others. If rows are being fetched, that may be all that is told.
    if (pfl_str_starts(pfl_cstr(message), "INTERRUPT Error"))
        return pfl_fail(PFL_BAD_QUERY, NULL, "run it with --threads 1 to see the cause",
                        "the query failed on one of DuckDB's threads, which did not say why");
    // DuckDB points at the place with a line of its own, so line breaks stay.
    SCOPED_BUFFER(text);
    for (const char *line = message ? message : "DuckDB failed, and gave no reason"; *line;) {
        bool indented = *line == '\t';
        line += indented;
        size_t size = strcspn(line, "\n");
        pfl_puts(&text, !text.size || !size ? "" : indented ? "\n    " : "\n  ");
        pfl_put_printable(&text, (struct pfl_str){line, size});
        line += size + (line[size] != 0);
    }
    bool exhausted = pfl_str_starts(pfl_buffer_str(&text), "Out of Memory");
    pfl_error error = {exhausted ? PFL_NO_MEMORY : PFL_BAD_QUERY, -1, NULL, NULL, pfl_buffer_cstr(&text)};
    return text.failed ? pfl_no_memory() : pfl_error_copy(&error);
}

pfl_error *pfl_connection_run(struct pfl_connection *connection, const char *sql, uint64_t *changed)
{
    duck_result result = {0};
    pfl_connection_busy(connection, true);
    bool failed = pfl_duck.query(connection->handle, sql, &result) != 0;
    pfl_connection_busy(connection, false);
    pfl_error *error = failed ? pfl_connection_error(connection, pfl_duck.result_error(&result)) : NULL;
    if (!failed)
        *changed = pfl_duck.rows_changed(&result);
    pfl_duck.destroy_result(&result);
    return error;
}

static uint64_t take_id(duck_context context)
{
    uint64_t id = pfl_duck.client_context_get_connection_id(context);
    pfl_duck.destroy_client_context(&context);
    return id;
}

struct pfl_connection *pfl_connection_of(duck_call call)
{
    struct pfl_database *database = pfl_duck.bind_get_extra_info(call);
    duck_context context;
    pfl_duck.table_function_get_client_context(call, &context);
    uint64_t id = take_id(context);
    pthread_mutex_lock(&database->connections_lock);
    struct pfl_connection *connection = database->connections;
    while (connection && connection->id != id)
        connection = connection->next;
    pthread_mutex_unlock(&database->connections_lock);
    return connection;
}

// A trace's filtered handles use its database.
static pfl_trace *owner_of_database(pfl_trace *trace)
{
    while (trace->parent)
        trace = trace->parent;
    return trace;
}

static pfl_error *start_shared_database(pfl_trace *trace)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct pfl_database *database = NULL;
    pthread_mutex_lock(&lock);
    pfl_error *error = trace->database ? NULL : pfl_database_open(pfl_pool_threads(trace->caller.pool), &database);
    if (database) {
        trace->close_database = pfl_database_close;
        trace->database = database;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

static pfl_error *join(struct pfl_connection *connection, bool shared)
{
    pfl_trace *trace = owner_of_database(connection->trace);
    if (shared) {
        TRY(start_shared_database(trace));
        connection->database = trace->database;
    } else {
        TRY(pfl_database_open(pfl_pool_threads(trace->caller.pool), &connection->database));
    }
    struct pfl_database *database = connection->database;
    if (pfl_duck.connect(database->instance, &connection->handle))
        return pfl_no_memory();
    duck_context context;
    pfl_duck.connection_get_client_context(connection->handle, &context);
    connection->id = take_id(context);
    pthread_mutex_lock(&database->connections_lock);
    connection->next = database->connections;
    database->connections = connection;
    pthread_mutex_unlock(&database->connections_lock);

    connection->watching = true;
    if (pthread_create(&connection->watcher, NULL, watch, connection) == 0)
        return NULL;
    connection->watching = false;
    return pfl_no_memory();
}

// Threads inherit the mask, and signals are for the caller's threads to take.
static pfl_error *join_without_signals(struct pfl_connection *connection, bool shared)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pfl_error *error = join(connection, shared);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void leave(struct pfl_connection *connection)
{
    struct pfl_database *database = TAKE(connection->database);
    if (!database)
        return;
    if (connection->watching) {
        pthread_mutex_lock(&connection->lock);
        connection->watching = false;
        pthread_cond_broadcast(&connection->changed);
        pthread_mutex_unlock(&connection->lock);
        pthread_join(connection->watcher, NULL);
    }
    pfl_duck.disconnect(&connection->handle);
    // One of DuckDB's threads may be the last to hold a scan, which uses the job and the trace.
    pthread_mutex_lock(&connection->lock);
    while (connection->scans)
        pthread_cond_wait(&connection->changed, &connection->lock);
    pthread_mutex_unlock(&connection->lock);

    pthread_mutex_lock(&database->connections_lock);
    struct pfl_connection **link = &database->connections;
    while (*link && *link != connection)
        link = &(*link)->next;
    if (*link)
        *link = connection->next;
    pthread_mutex_unlock(&database->connections_lock);
    if (database != owner_of_database(connection->trace)->database)
        pfl_database_close(database);
}

pfl_error *pfl_connection_open(pfl_trace *trace, struct pfl_connection **out)
{
    struct pfl_connection *connection;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    TRY(pfl_trace_check(trace));
    TRY(pfl_duck_load(trace->settings.options.duckdb));
    TRY(ALLOCATE(connection, 1));
    *connection = (struct pfl_connection){.trace = trace, .job = job, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&connection->changed, &steady);
    pfl_trace_retain(trace);

    pfl_error *error = join_without_signals(connection, true);
    if (error)
        pfl_connection_close(connection);
    else
        *out = connection;
    return error;
}

pfl_error *pfl_connection_isolate(struct pfl_connection *connection)
{
    leave(connection);
    return join_without_signals(connection, false);
}

void pfl_connection_close(struct pfl_connection *connection)
{
    if (!connection)
        return;
    leave(connection);
    pfl_error_free(connection->fault);
    pfl_trace_release(connection->trace);
    free(connection);
}
