#include "sql/query.h"

#include "base/text.h"
#include "engine/survey.h"
#include "sql/connection.h"
#include "sql/parameters.h"
#include "table/arrow.h"

enum { SOURCES_FOR_A_HINT = 16 };

struct query {
    struct pfl_connection *connection;
    duck_script script;
    duck_statement statement;
    duck_result result;
    duck_arrow arrow;
    bool has_all_views;
    uint64_t rows_left; /**< 0 at the end. */
};

static void close_query(void *context)
{
    struct query *query = context;
    pfl_job_cancel(&query->connection->job); // DuckDB reads ahead, and would wait for that.
    pfl_duck.destroy_arrow_options(&query->arrow);
    pfl_duck.destroy_result(&query->result);
    pfl_duck.destroy_prepare(&query->statement);
    pfl_duck.destroy_extracted(&query->script);
    pfl_connection_close(query->connection);
    free(query);
}

static const char no_extensions[] =
    "JSON and Parquet are built in; for other extensions, `export parquet` and use DuckDB";

static pfl_table_bits all_tables(void)
{
    pfl_table_bits tables;
    memset(&tables, 0xff, sizeof tables);
    return tables;
}

// SQL that lists the catalogue needs all views. Any other that needs more than it spells out fails, and gets them then.
static pfl_table_bits tables_named(const char *sql)
{
    static const char *const listings[] = {"show",   "describe", "information_schema", "duckdb_", "pg_", "sqlite_",
                                           "pragma", "database"};
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        if (strcasestr(sql, listings[i]))
            return all_tables();
    pfl_table_bits tables = {0};
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (strcasestr(sql, pfl_schemas[table].name))
            pfl_tables_add(&tables, table);
    return tables;
}

/** For SQL that could not even be planned. */
static pfl_error *refusal(struct pfl_connection *connection, const char *message)
{
    pfl_error *error = pfl_connection_error(connection, message);
    if (error->code != PFL_BAD_QUERY)
        return error;
    if (strstr(error->message, " extension"))
        return pfl_error_with_hint(error, no_extensions);
    pfl_table_bits tables = {0};
    pfl_error_free(pfl_survey_tables(connection->trace, SOURCES_FOR_A_HINT, true, &tables));
    SCOPED_BUFFER(hint);
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (pfl_tables_have(tables, table))
            pfl_putf(&hint, "%s%s", hint.size ? ", " : "the input has the tables ", pfl_schemas[table].name);
    pfl_putf(&hint, "%sDESCRIBE NAME lists a table's columns. Put \"end\", \"offset\" and \"table\" in double quotes",
             hint.size ? ". " : "");
    return pfl_error_with_hint(error, pfl_buffer_cstr(&hint));
}

// Preparing uses a statement of the script up, so a second try needs the SQL again.
static pfl_error *prepare(struct query *query, const char *sql, uint64_t index)
{
    struct pfl_connection *connection = query->connection;
    pfl_duck.destroy_result(&query->result);
    pfl_duck.destroy_prepare(&query->statement);
    while (pfl_duck.prepare_extracted_statement(connection->handle, query->script, index, &query->statement)) {
        const char *message = pfl_duck.prepare_error(query->statement);
        if (query->has_all_views || !pfl_str_starts(pfl_cstr(message), "Catalog Error"))
            return refusal(connection, message);
        pfl_duck.destroy_prepare(&query->statement);
        pfl_duck.destroy_extracted(&query->script);
        TRY(pfl_database_add_views(connection->database, all_tables()));
        query->has_all_views = true;
        pfl_duck.extract_statements(connection->handle, sql, &query->script);
    }
    int type = pfl_duck.prepared_statement_type(query->statement);
    if (type == DUCK_LOAD_STATEMENT || type == DUCK_UPDATE_EXTENSIONS_STATEMENT)
        return pfl_fail(PFL_BAD_QUERY, NULL, no_extensions, "extensions are never installed or loaded");
    return NULL;
}

// A plan is one cell of many lines. As rows, it is readable in every format.
static pfl_error *split_plan(struct query *query)
{
    struct pfl_connection *connection = query->connection;
    duck_chunk chunk = pfl_duck.fetch_chunk(query->result);
    if (!chunk)
        return pfl_connection_error(connection, pfl_duck.result_error(&query->result));
    SCOPED_BUFFER(plan);
    struct duck_text *cells = pfl_duck.vector_get_data(pfl_duck.data_chunk_get_vector(chunk, 1));
    for (uint64_t i = 0; i < pfl_duck.data_chunk_get_size(chunk); i++)
        pfl_put(&plan, pfl_duck.string_t_data(&cells[i]), pfl_duck.string_t_length(cells[i]));
    pfl_duck.destroy_data_chunk(&chunk);
    pfl_duck.destroy_result(&query->result);
    pfl_duck.destroy_prepare(&query->statement);
    const char *text = pfl_buffer_cstr(&plan);
    TRY(pfl_buffer_check(&plan));
    bool failed =
        pfl_duck.prepare(connection->handle, "SELECT unnest(string_split(rtrim($1, chr(10)), chr(10))) AS plan",
                         &query->statement) ||
        pfl_duck.bind_varchar(query->statement, 1, text) || pfl_duck.execute_prepared(query->statement, &query->result);
    return failed ? pfl_connection_error(connection, pfl_duck.result_error(&query->result)) : NULL;
}

// As Arrow, these would be other values: DuckDB's own bytes, a time without its zone, a negative number.
static pfl_error *check_types(duck_result *result)
{
    for (uint64_t i = 0; i < pfl_duck.column_count(result); i++) {
        int type = pfl_duck.column_type(result, i);
        if (type == DUCK_BIT || type == DUCK_BIGNUM || type == DUCK_TIME_TZ || type == DUCK_UHUGEINT)
            return pfl_usage("cast it to text, with ::VARCHAR", "the column '%s' has a type that cannot be passed on",
                             pfl_duck.column_name(result, i));
    }
    return NULL;
}

static pfl_error *split_script(struct query *query, const char *sql, uint64_t *statements)
{
    *statements = pfl_duck.extract_statements(query->connection->handle, sql, &query->script);
    const char *message = *statements ? NULL : pfl_duck.extract_statements_error(query->script);
    return *statements ? NULL : refusal(query->connection, message ? message : "the SQL has no statement");
}

// Leaves the first statement prepared. Tables, attached files and most settings belong to a whole database, so SQL
// that may change any gets one of its own.
static pfl_error *begin_script(struct query *query, const char *sql, pfl_table_bits named, uint64_t *statements)
{
    struct pfl_connection *connection = query->connection;
    TRY(split_script(query, sql, statements));
    if (*statements == 1) {
        TRY(pfl_database_add_views(connection->database, named));
        TRY(prepare(query, sql, 0));
        int type = pfl_duck.prepared_statement_type(query->statement);
        if (type == DUCK_SELECT_STATEMENT || type == DUCK_COPY_STATEMENT)
            return NULL;
    }
    pfl_duck.destroy_prepare(&query->statement);
    pfl_duck.destroy_extracted(&query->script);
    query->has_all_views = false;
    TRY(pfl_connection_isolate(connection));
    TRY(pfl_database_add_views(connection->database, named));
    TRY(split_script(query, sql, statements));
    return prepare(query, sql, 0);
}

static pfl_error *run_script(struct query *query, const char *sql, const char *const *parameters)
{
    struct pfl_connection *connection = query->connection;
    // A parameter may name a table, and is known only after planning.
    pfl_table_bits named = tables_named(sql);
    for (size_t i = 0; parameters && parameters[i]; i++)
        pfl_tables_join(&named, tables_named(parameters[i]));
    uint64_t statements;
    TRY(begin_script(query, sql, named, &statements));
    size_t count = 0, most_used = 0;
    while (parameters && parameters[count])
        count++;
    for (uint64_t i = 0; i < statements; i++) {
        bool last = i + 1 == statements;
        if (i)
            TRY(prepare(query, sql, i));
        TRY(pfl_bind_parameters(query->statement, parameters, count, &most_used));
        if (last && most_used < count)
            return pfl_usage("write $1, $2 and so on where they belong", "the query does not use parameter %zu", count);
        if ((last ? pfl_duck.execute_prepared_streaming : pfl_duck.execute_prepared)(query->statement, &query->result))
            return pfl_connection_error(connection, pfl_duck.result_error(&query->result));
    }
    if (pfl_duck.prepared_statement_type(query->statement) == DUCK_EXPLAIN_STATEMENT)
        TRY(split_plan(query));
    pfl_duck.connection_get_arrow_options(connection->handle, &query->arrow);
    return check_types(&query->result);
}

static pfl_error *conversion_error(struct query *query, duck_failure failure)
{
    pfl_error *error = failure ? pfl_connection_error(query->connection, pfl_duck.error_data_message(failure)) : NULL;
    pfl_duck.destroy_error_data(&failure);
    return error;
}

// A join may give several columns of one name, of which JSON and most libraries keep one. Later ones get _1, _2...
static pfl_error *name_columns(duck_result *result, struct pfl_dict *taken, const char **names)
{
    size_t count = pfl_duck.column_count(result);
    pfl_name code;
    for (size_t i = 0; i < count; i++) {
        const char *name = pfl_duck.column_name(result, i);
        names[i] = pfl_dict_find(taken, pfl_cstr(name)) ? NULL : name;
        TRY(pfl_intern(taken, pfl_cstr(name), &code));
    }
    SCOPED_BUFFER(name);
    for (size_t i = 0; i < count; i++) {
        for (size_t suffix = 1; !names[i]; suffix++) {
            pfl_buffer_set(&name, "%s_%zu", pfl_duck.column_name(result, i), suffix);
            TRY(pfl_buffer_check(&name));
            if (pfl_dict_find(taken, pfl_buffer_str(&name)))
                continue;
            TRY(pfl_intern(taken, pfl_buffer_str(&name), &code));
            names[i] = pfl_dict_str(taken, code).at;
        }
    }
    return NULL;
}

static pfl_error *give_schema(void *context, struct ArrowSchema *out)
{
    struct query *query = context;
    size_t count = pfl_duck.column_count(&query->result);
    SCOPED_FREE duck_type *types = NULL;
    SCOPED_FREE const char **names = NULL;
    TRY(ALLOCATE(types, count));
    TRY(ALLOCATE(names, count));
    SCOPED(pfl_dict_free) struct pfl_dict taken;
    pfl_dict_init(&taken);
    TRY(name_columns(&query->result, &taken, names));
    for (size_t i = 0; i < count; i++)
        types[i] = pfl_duck.column_logical_type(&query->result, i);
    duck_failure failure = pfl_duck.to_arrow_schema(query->arrow, types, names, count, out);
    for (size_t i = 0; i < count; i++)
        pfl_duck.destroy_logical_type(&types[i]);
    return conversion_error(query, failure);
}

static pfl_error *give_array(void *context, struct ArrowArray *out)
{
    struct query *query = context;
    struct pfl_connection *connection = query->connection;
    if (!query->rows_left)
        return NULL;
    pfl_connection_busy(connection, true);
    pfl_error *cancelled = pfl_job_check(&connection->job);
    duck_chunk chunk = cancelled ? NULL : pfl_duck.fetch_chunk(query->result);
    pfl_connection_busy(connection, false);
    TRY(cancelled);
    if (chunk) {
        uint64_t rows = MIN(pfl_duck.data_chunk_get_size(chunk), query->rows_left);
        pfl_duck.data_chunk_set_size(chunk, rows);
        query->rows_left -= rows;
        duck_failure failure = pfl_duck.data_chunk_to_arrow(query->arrow, chunk, out);
        pfl_duck.destroy_data_chunk(&chunk);
        return conversion_error(query, failure);
    }
    // The end and a failure look alike.
    query->rows_left = 0;
    const char *message = pfl_duck.result_error(&query->result);
    return message || connection->fault ? pfl_connection_error(connection, message) : pfl_job_check(&connection->job);
}

pfl_error *pfl_run_query(pfl_trace *trace, const char *sql, const struct pfl_query_options *options,
                         struct ArrowArrayStream *out)
{
    if (!sql || !pfl_is_utf8(pfl_cstr(sql)))
        return pfl_usage("write a stray byte as the tables do, such as \\xE9", "the SQL is not UTF-8 text");
    SCOPED_FREE struct query *fresh = NULL;
    TRY(ALLOCATE(fresh, 1));
    TRY(pfl_connection_open(trace, &fresh->connection));
    struct query *query = TAKE(fresh);
    query->rows_left = options->limited ? options->limit : UINT64_MAX;
    pfl_connection_busy(query->connection, true);
    pfl_error *error = run_script(query, sql, options->parameters);
    pfl_connection_busy(query->connection, false);
    if (error) {
        close_query(query);
        return error;
    }
    return pfl_arrow_stream_from((struct pfl_arrays){query, give_schema, give_array, close_query, trace->caller.pool},
                                 out);
}
