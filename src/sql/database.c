#include "sql/database.h"

#include <inttypes.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/input.h"
#include "base/number.h"
#include "table/schema.h"

// No extension is ever fetched: DuckDB makes their folder before it asks for one, and this one cannot be made.
// A user's file may change between two queries, so none is cached.
static const char *const settings[][2] = {{"autoinstall_known_extensions", "false"},
                                          {"autoload_known_extensions", "false"},
                                          {"allow_community_extensions", "false"},
                                          {"extension_directory", "/dev/null/extensions"},
                                          {"enable_external_file_cache", "false"}};

static pfl_error *start_engine(struct pfl_database *database, unsigned thread_count)
{
    // DuckDB makes this folder if rows do not fit in memory, and removes it. Its default is in the working folder.
    SCOPED_BUFFER(spill);
    uint64_t unique = (uint64_t)getpid();
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    pfl_buffer_set(&spill, "%s/perfloom-sql-%016" PRIx64, pfl_temporary_folder(), unique);
    TRY(pfl_buffer_check(&spill));
    char threads[PFL_NUMBER_SIZE];
    *pfl_format_u64(threads, thread_count) = 0;

    duck_config config = NULL;
    bool failed = pfl_duck.create_config(&config) || pfl_duck.set_config(config, "threads", threads) ||
                  pfl_duck.set_config(config, "temp_directory", spill.at);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        failed = failed || pfl_duck.set_config(config, settings[i][0], settings[i][1]);
    char *reason = NULL;
    failed = failed || pfl_duck.open_ext(NULL, &database->instance, config, &reason) ||
             pfl_duck.connect(database->instance, &database->own);
    pfl_duck.destroy_config(&config);
    pfl_error *error = failed ? pfl_fail(PFL_UNSUPPORTED, NULL, "try fewer --threads, or another libduckdb",
                                         "DuckDB did not start: %s", reason ? reason : "it refused a setting")
                              : NULL;
    pfl_duck.free(reason);
    return error;
}

static pfl_error *run(struct pfl_database *database, const char *sql)
{
    duck_result result = {0};
    bool failed = pfl_duck.query(database->own, sql, &result) != 0;
    const char *reason = failed ? pfl_duck.result_error(&result) : NULL;
    pfl_error *error = failed ? pfl_fail(PFL_UNSUPPORTED, NULL, "try another libduckdb",
                                         "DuckDB could not be set up: %s", reason ? reason : "it gave no reason")
                              : NULL;
    pfl_duck.destroy_result(&result);
    return error;
}

static pfl_error *lock_settings(struct pfl_database *database)
{
    // DuckDB 1.4 has no exceptions to the lock, and refuses this.
    pfl_error_free(
        run(database, "SET allowed_configs = ['memory_limit', 'max_memory', 'preserve_insertion_order', 'TimeZone']"));
    return run(database, "SET lock_configuration = true");
}

pfl_error *pfl_database_open(unsigned threads, struct pfl_database **out)
{
    struct pfl_database *database;
    TRY(ALLOCATE(database, 1));
    *database =
        (struct pfl_database){.views_lock = PTHREAD_MUTEX_INITIALIZER, .connections_lock = PTHREAD_MUTEX_INITIALIZER};
    pfl_error *error = start_engine(database, threads);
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
    pfl_duck.disconnect(&database->own);
    pfl_duck.close(&database->instance);
    free(database);
}

pfl_error *pfl_database_add_views(struct pfl_database *database, pfl_table_bits tables)
{
    SCOPED_BUFFER(sql);
    pthread_mutex_lock(&database->views_lock);
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (pfl_tables_have(tables, table) && !pfl_tables_have(database->views, table) &&
            pfl_schemas[table].origin != PFL_REPORTED)
            pfl_putf(&sql, "CREATE VIEW IF NOT EXISTS memory.main.\"%s\" AS FROM " PFL_SCAN_FUNCTION "(%u);",
                     pfl_schemas[table].name, table);
    const char *text = pfl_buffer_cstr(&sql);
    pfl_error *error = pfl_buffer_check(&sql);
    error = error || !*text ? error : run(database, text);
    if (!error)
        pfl_tables_join(&database->views, tables);
    pthread_mutex_unlock(&database->views_lock);
    return error;
}
