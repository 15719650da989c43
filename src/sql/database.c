#include "sql/database.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"

enum { WATCH_NS = 20 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };

// No extension is ever fetched: DuckDB makes their folder before it asks for one, and this one cannot be made.
static const char *const settings[][2] = {{"autoinstall_known_extensions", "false"},
                                          {"autoload_known_extensions", "false"},
                                          {"allow_community_extensions", "false"},
                                          {"extension_directory", "/dev/null/extensions"}};

static void *watch(void *context)
{
    struct pfl_database *database = context;
    struct pfl_meter meter = {&database->job, "running", "the query"};
    pthread_mutex_lock(&database->lock);
    while (database->watching) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += (due.tv_nsec + WATCH_NS) / SECOND_NS;
        due.tv_nsec = (due.tv_nsec + WATCH_NS) % SECOND_NS;
        pthread_cond_timedwait(&database->changed, &database->lock, &due);
        pfl_error *cancelled = database->busy ? pfl_meter_advance(&meter, 0) : NULL;
        if (cancelled)
            pfl_duck.interrupt(database->connection);
        pfl_error_free(cancelled);
    }
    pthread_mutex_unlock(&database->lock);
    return NULL;
}

static pfl_error *start_watching(struct pfl_database *database)
{
    database->watching = true;
    if (pthread_create(&database->watcher, NULL, watch, database) == 0)
        return NULL;
    database->watching = false;
    return pfl_no_memory();
}

bool pfl_database_busy(struct pfl_database *database, bool busy)
{
    pthread_mutex_lock(&database->lock);
    bool before = database->busy;
    database->busy = busy;
    pthread_mutex_unlock(&database->lock);
    return before;
}

pfl_error *pfl_database_error(struct pfl_database *database, const char *message)
{
    TRY(atomic_exchange(&database->fault, NULL));
    TRY(pfl_job_check(&database->job));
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

pfl_error *pfl_database_run(struct pfl_database *database, const char *sql, uint64_t *changed)
{
    duck_result result = {0};
    bool was_busy = pfl_database_busy(database, true);
    bool failed = pfl_duck.query(database->connection, sql, &result) != 0;
    pfl_database_busy(database, was_busy);
    pfl_error *error = failed ? pfl_database_error(database, pfl_duck.result_error(&result)) : NULL;
    if (changed && !failed)
        *changed = pfl_duck.rows_changed(&result);
    pfl_duck.destroy_result(&result);
    return error;
}

static pfl_error *start_engine(struct pfl_database *database)
{
    // DuckDB makes this folder if rows do not fit in memory, and removes it. Its default is in the working folder.
    SCOPED_BUFFER(spill);
    uint64_t unique = (uint64_t)getpid();
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    pfl_buffer_set(&spill, "%s/perfloom-sql-%016" PRIx64, pfl_temporary_folder(), unique);
    TRY(pfl_buffer_check(&spill));
    char threads[PFL_NUMBER_SIZE];
    *pfl_format_u64(threads, pfl_pool_threads(database->trace->caller.pool)) = 0;

    duck_config config = NULL;
    bool failed = pfl_duck.create_config(&config) || pfl_duck.set_config(config, "threads", threads) ||
                  pfl_duck.set_config(config, "temp_directory", spill.at);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        failed = failed || pfl_duck.set_config(config, settings[i][0], settings[i][1]);
    char *reason = NULL;
    failed = failed || pfl_duck.open_ext(NULL, &database->instance, config, &reason) ||
             pfl_duck.connect(database->instance, &database->connection);
    pfl_duck.destroy_config(&config);
    pfl_error *error = failed ? pfl_fail(PFL_UNSUPPORTED, NULL, "try fewer --threads, or another libduckdb",
                                         "DuckDB did not start: %s", reason ? reason : "it refused a setting")
                              : NULL;
    pfl_duck.free(reason);
    return error;
}

static pfl_error *lock_settings(struct pfl_database *database)
{
    // DuckDB 1.4 has no exceptions to the lock.
    pfl_error *refusal = pfl_database_run(
        database, "SET allowed_configs = ['memory_limit', 'max_memory', 'preserve_insertion_order', 'TimeZone']", NULL);
    if (refusal && refusal->code != PFL_BAD_QUERY)
        return refusal;
    pfl_error_free(refusal);
    return pfl_database_run(database, "SET enable_progress_bar = false; SET lock_configuration = true", NULL);
}

// Threads inherit the mask, and signals are for the caller's threads to take.
static pfl_error *start_threads(struct pfl_database *database)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pfl_error *error = start_engine(database);
    error = error ? error : start_watching(database);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

pfl_error *pfl_database_open(pfl_trace *trace, struct pfl_database **out)
{
    struct pfl_database *database;
    struct pfl_job job = pfl_job_begin(&trace->caller);
    TRY(pfl_trace_check(trace));
    TRY(pfl_duck_load(trace->settings.options.duckdb));
    TRY(ALLOCATE(database, 1));
    *database = (struct pfl_database){.trace = trace, .job = job, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&database->changed, &steady);
    pfl_trace_retain(trace);

    pfl_error *error = start_threads(database);
    error = error ? error : pfl_database_add_scanner(database);
    error = error ? error : lock_settings(database);
    if (error)
        pfl_database_close(database);
    else
        *out = database;
    return error;
}

void pfl_database_close(struct pfl_database *database)
{
    if (!database)
        return;
    if (database->watching) {
        pthread_mutex_lock(&database->lock);
        database->watching = false;
        pthread_cond_signal(&database->changed);
        pthread_mutex_unlock(&database->lock);
        pthread_join(database->watcher, NULL);
    }
    pfl_duck.disconnect(&database->connection);
    pfl_duck.close(&database->instance);
    pfl_error_free(database->fault);
    pfl_trace_release(database->trace);
    free(database);
}
