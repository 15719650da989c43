// The table function behind the views. DuckDB says which columns a query uses, and pulls their rows on its threads.
#include "base/c_locale.h"
#include "base/shortage.h"
#include "engine/study.h"
#include "sql/connection.h"
#include "sql/vectors.h"
#include "table/schemas/darshan.h"

/** A view in a query's plan. */
struct binding {
    const struct pfl_schema *schema;
    struct pfl_connection *connection;
};

/** One use of a view. */
struct use {
    struct pfl_connection *connection;
    struct pfl_selection selection;
    struct pfl_producer producer;
    bool shared; /**< Each thread makes a producer of its own from it. */
};

/** One thread's part in it. */
struct share {
    struct pfl_producer own;
    const struct pfl_batch *batch;
    size_t next_row;
    bool ended;
    struct pfl_name_vector names[PFL_MOST_COLUMNS + 1]; /**< By selected column. */
};

/** Returns the text for DuckDB. */
static const char *keep_fault(struct pfl_connection *connection, pfl_error *error)
{
    pfl_error *first = NULL;
    if (!atomic_compare_exchange_strong(&connection->fault, &first, error))
        pfl_error_free(error);
    return "a view could not be read";
}

// DuckDB builds a join's hash table from the side that it takes for the smaller. Nothing is counted before a scan.
static uint64_t guess_rows(const struct pfl_schema *schema)
{
    if (pfl_is_answer(schema) || schema->table == TABLE_sources || schema->table == TABLE_tracks)
        return 1000;
    for (unsigned i = 0; i < schema->column_count; i++)
        if (schema->columns[i].type == PFL_TYPE_TIME)
            return 10000000;
    if (schema->table == TABLE_stacks) // Many stacks end in one frame.
        return 1000000;
    return schema->origin == PFL_NATIVE && schema->table != TABLE_io_logs ? 1000000 : 10000;
}

static void bind(duck_call call)
{
    duck_value parameter = pfl_duck.bind_get_parameter(call, 0);
    uint64_t table = (uint64_t)pfl_duck.get_int64(parameter);
    pfl_duck.destroy_value(&parameter);
    if (table >= pfl_table_count || pfl_schemas[table].origin == PFL_REPORTED) {
        pfl_duck.bind_set_error(call, "there is no such table; use the views");
        return;
    }
    struct pfl_selection all = pfl_select_default(table);
    for (unsigned i = 0; i < all.count; i++) {
        const struct pfl_column *column = pfl_selected_column(&all, i);
        duck_type type = pfl_duck.create_logical_type(pfl_duck_type(column->type));
        pfl_duck.bind_add_result_column(call, column->name, type);
        pfl_duck.destroy_logical_type(&type);
    }
    pfl_duck.bind_set_cardinality(call, guess_rows(all.schema), false);
    struct pfl_connection *connection = pfl_connection_of(call);
    struct binding *binding = malloc(sizeof *binding);
    if (!binding) {
        pfl_duck.bind_set_error(call, connection ? keep_fault(connection, pfl_no_memory()) : "out of memory");
        return;
    }
    *binding = (struct binding){all.schema, connection};
    pfl_duck.bind_set_bind_data(call, binding, free);
}

static void end_producer(struct pfl_producer *producer)
{
    if (producer->stop)
        producer->stop(producer->context);
    if (producer->close)
        producer->close(producer->context);
}

static void end_use(void *context)
{
    struct use *use = context;
    end_producer(&use->producer);
    pfl_connection_count_scan(use->connection, false);
    free(use);
}

static pfl_error *begin_use(const struct binding *binding, duck_call call)
{
    const struct pfl_schema *schema = binding->schema;
    struct pfl_connection *connection = binding->connection;
    struct pfl_selection all = pfl_select_default(schema->table);
    struct use *use;
    TRY(ALLOCATE(use, 1));
    use->connection = connection;
    pfl_connection_count_scan(connection, true);
    pfl_duck.init_set_init_data(call, use, end_use);
    use->selection.schema = schema;
    for (uint64_t i = 0; i < pfl_duck.init_get_column_count(call); i++) {
        uint64_t column = pfl_duck.init_get_column_index(call, i);
        if (column >= all.count || i >= all.count)
            return pfl_usage(NULL, "DuckDB asks for a column that the table %s lacks", schema->name);
        use->selection.columns[use->selection.count++] = all.columns[column];
    }
    TRY(pfl_job_check(&connection->job));
    use->shared = !pfl_is_answer(schema);
    if (!use->shared)
        return pfl_produce_answers(connection->trace, &connection->job, schema->table, &use->producer);
    pfl_duck.init_set_max_threads(call, pfl_pool_threads(connection->trace->caller.pool));
    // Counting rows needs no column, but a reader must be asked for one.
    struct pfl_selection asked = use->selection;
    if (!asked.count)
        asked.columns[asked.count++] = PFL_SOURCE_COLUMN;
    return pfl_produce_table(connection->trace, &connection->job, &asked, &use->producer);
}

static void end_share(void *context)
{
    struct share *share = context;
    end_producer(&share->own);
    for (size_t i = 0; i < COUNT_OF(share->names); i++)
        pfl_name_vector_free(&share->names[i]);
    free(share);
}

static pfl_error *begin_share(const struct binding *binding, duck_call call)
{
    struct share *share;
    TRY(ALLOCATE(share, 1));
    pfl_duck.init_set_init_data(call, share, end_share);
    return NULL;
}

static pfl_error *give_rows(struct use *use, duck_call call, duck_chunk chunk)
{
    struct share *share = pfl_duck.function_get_local_init_data(call);
    if (use->shared && !share->own.context)
        TRY(pfl_share_table(&use->producer, &share->own));
    const struct pfl_producer *producer = use->shared ? &share->own : &use->producer;
    while (!share->ended && (!share->batch || share->next_row == share->batch->rows)) {
        share->next_row = 0;
        TRY(producer->next(producer->context, &share->batch));
        share->ended = !share->batch;
    }
    size_t rows = share->ended ? 0 : MIN(share->batch->rows - share->next_row, pfl_duck.vector_size());
    for (unsigned i = 0; rows && i < use->selection.count; i++)
        TRY(pfl_fill_vector(share->batch, use->selection.columns[i], share->next_row, rows, &share->names[i],
                            pfl_duck.data_chunk_get_vector(chunk, i)));
    share->next_row += rows;
    pfl_duck.data_chunk_set_size(chunk, rows);
    return NULL;
}

static void begin(duck_call call, pfl_error *(*what)(const struct binding *, duck_call))
{
    IN_C_LOCALE;
    const struct binding *binding = pfl_duck.init_get_bind_data(call);
    pfl_error *error = pfl_check_shortage(what(binding, call));
    if (error)
        pfl_duck.init_set_error(call, keep_fault(binding->connection, error));
}

static void on_use(duck_call call)
{
    begin(call, begin_use);
}

static void on_share(duck_call call)
{
    begin(call, begin_share);
}

static void on_pull(duck_call call, duck_chunk chunk)
{
    IN_C_LOCALE;
    struct use *use = pfl_duck.function_get_init_data(call);
    pfl_error *error = pfl_check_shortage(give_rows(use, call, chunk));
    if (error)
        pfl_duck.function_set_error(call, keep_fault(use->connection, error));
}

pfl_error *pfl_database_add_scanner(struct pfl_database *database)
{
    duck_function function = pfl_duck.create_table_function();
    duck_type number = pfl_duck.create_logical_type(DUCK_BIGINT);
    pfl_duck.table_function_set_name(function, PFL_SCAN_FUNCTION);
    pfl_duck.table_function_add_parameter(function, number);
    pfl_duck.table_function_set_extra_info(function, database, NULL);
    pfl_duck.table_function_set_bind(function, bind);
    pfl_duck.table_function_set_init(function, on_use);
    pfl_duck.table_function_set_local_init(function, on_share);
    pfl_duck.table_function_set_function(function, on_pull);
    pfl_duck.table_function_supports_projection_pushdown(function, true);
    bool failed = pfl_duck.register_table_function(database->own, function) != 0;
    pfl_duck.destroy_logical_type(&number);
    pfl_duck.destroy_table_function(&function);
    return failed ? pfl_fail(PFL_UNSUPPORTED, NULL, "try another libduckdb", "DuckDB does not take our tables") : NULL;
}
