// The part of DuckDB's C ABI that we use. The library is loaded at run time, so nothing else needs it.
// It is declared here because neither Debian nor the packages that bring the library (conda-forge's, npm's and PyPI's)
// have DuckDB's header, and a build must be able to use a DuckDB that is installed later.
#pragma once

#include "base/error.h"

// Handles. A "destroy" takes the address of one, accepts a NULL there, and leaves one.
typedef struct duck_config *duck_config;
typedef struct duck_database *duck_database;
typedef struct duck_connection *duck_connection;
typedef struct duck_context *duck_context; /**< What a connection and a call have in common. */
typedef struct duck_script *duck_script;
typedef struct duck_statement *duck_statement;
typedef struct duck_type *duck_type;
typedef struct duck_value *duck_value;
typedef struct duck_function *duck_function;
typedef struct duck_call *duck_call; /**< What a table function's callback is given. */
typedef struct duck_chunk *duck_chunk;
typedef struct duck_vector *duck_vector;
typedef struct duck_selection *duck_selection;
typedef struct duck_arrow *duck_arrow; /**< Options. */
typedef struct duck_failure *duck_failure;

typedef struct {
    uint64_t unused[5];
    void *handle;
} duck_result;

/** A cell of text. Short text stands in it, and long text in its vector's heap. */
struct duck_text {
    uint64_t opaque[2];
};

struct duck_decimal {
    uint8_t width, scale;
    uint64_t low;
    int64_t high;
};

enum { DUCK_BIT = 29, DUCK_TIME_TZ = 30, DUCK_UHUGEINT = 32, DUCK_BIGNUM = 35 };
enum { DUCK_BOOLEAN = 1, DUCK_BIGINT = 5, DUCK_UINTEGER = 8, DUCK_UBIGINT = 9, DUCK_DOUBLE = 11, DUCK_VARCHAR = 17 };
enum { DUCK_SELECT_STATEMENT = 1, DUCK_EXPLAIN_STATEMENT = 4, DUCK_COPY_STATEMENT = 11 };
enum { DUCK_LOAD_STATEMENT = 21, DUCK_UPDATE_EXTENSIONS_STATEMENT = 29 };

// An int that is returned is 0 for success, unless it is a type.
#define DUCK_FUNCTIONS(X)                                                                                    \
    X(void, free, void *)                                                                                    \
    X(int, create_config, duck_config *)                                                                     \
    X(int, set_config, duck_config, const char *, const char *)                                              \
    X(void, destroy_config, duck_config *)                                                                   \
    X(int, open_ext, const char *, duck_database *, duck_config, char **)                                    \
    X(void, close, duck_database *)                                                                          \
    X(int, connect, duck_database, duck_connection *)                                                        \
    X(void, disconnect, duck_connection *)                                                                   \
    X(void, interrupt, duck_connection)                                                                      \
    X(void, connection_get_client_context, duck_connection, duck_context *)                                  \
    X(void, table_function_get_client_context, duck_call, duck_context *)                                    \
    X(uint64_t, client_context_get_connection_id, duck_context)                                              \
    X(void, destroy_client_context, duck_context *)                                                          \
    X(int, query, duck_connection, const char *, duck_result *)                                              \
    X(uint64_t, extract_statements, duck_connection, const char *, duck_script *)                            \
    X(const char *, extract_statements_error, duck_script)                                                   \
    X(void, destroy_extracted, duck_script *)                                                                \
    X(int, prepare_extracted_statement, duck_connection, duck_script, uint64_t, duck_statement *)            \
    X(int, prepare, duck_connection, const char *, duck_statement *)                                         \
    X(const char *, prepare_error, duck_statement)                                                           \
    X(int, prepared_statement_type, duck_statement)                                                          \
    X(uint64_t, nparams, duck_statement)                                                                     \
    X(int, param_type, duck_statement, uint64_t)                                                             \
    X(int, bind_decimal, duck_statement, uint64_t, struct duck_decimal)                                      \
    X(int, bind_double, duck_statement, uint64_t, double)                                                    \
    X(int, bind_varchar, duck_statement, uint64_t, const char *)                                             \
    X(void, destroy_prepare, duck_statement *)                                                               \
    X(int, execute_prepared, duck_statement, duck_result *)                                                  \
    X(int, execute_prepared_streaming, duck_statement, duck_result *)                                        \
    X(const char *, result_error, duck_result *)                                                             \
    X(uint64_t, rows_changed, duck_result *)                                                                 \
    X(uint64_t, column_count, duck_result *)                                                                 \
    X(const char *, column_name, duck_result *, uint64_t)                                                    \
    X(int, column_type, duck_result *, uint64_t)                                                             \
    X(duck_type, column_logical_type, duck_result *, uint64_t)                                               \
    X(duck_chunk, fetch_chunk, duck_result)                                                                  \
    X(void, destroy_result, duck_result *)                                                                   \
    X(void, connection_get_arrow_options, duck_connection, duck_arrow *)                                     \
    X(void, destroy_arrow_options, duck_arrow *)                                                             \
    X(duck_failure, to_arrow_schema, duck_arrow, duck_type *, const char **, uint64_t, struct ArrowSchema *) \
    X(duck_failure, data_chunk_to_arrow, duck_arrow, duck_chunk, struct ArrowArray *)                        \
    X(const char *, error_data_message, duck_failure)                                                        \
    X(void, destroy_error_data, duck_failure *)                                                              \
    X(duck_type, create_logical_type, int)                                                                   \
    X(void, destroy_logical_type, duck_type *)                                                               \
    X(int64_t, get_int64, duck_value)                                                                        \
    X(void, destroy_value, duck_value *)                                                                     \
    X(duck_function, create_table_function, void)                                                            \
    X(void, table_function_set_name, duck_function, const char *)                                            \
    X(void, table_function_add_parameter, duck_function, duck_type)                                          \
    X(void, table_function_set_extra_info, duck_function, void *, void (*)(void *))                          \
    X(void, table_function_set_bind, duck_function, void (*)(duck_call))                                     \
    X(void, table_function_set_init, duck_function, void (*)(duck_call))                                     \
    X(void, table_function_set_local_init, duck_function, void (*)(duck_call))                               \
    X(void, table_function_set_function, duck_function, void (*)(duck_call, duck_chunk))                     \
    X(void, table_function_supports_projection_pushdown, duck_function, bool)                                \
    X(int, register_table_function, duck_connection, duck_function)                                          \
    X(void, destroy_table_function, duck_function *)                                                         \
    X(void *, bind_get_extra_info, duck_call)                                                                \
    X(duck_value, bind_get_parameter, duck_call, uint64_t)                                                   \
    X(void, bind_add_result_column, duck_call, const char *, duck_type)                                      \
    X(void, bind_set_bind_data, duck_call, void *, void (*)(void *))                                         \
    X(void, bind_set_cardinality, duck_call, uint64_t, bool)                                                 \
    X(void, bind_set_error, duck_call, const char *)                                                         \
    X(void *, init_get_bind_data, duck_call)                                                                 \
    X(uint64_t, init_get_column_count, duck_call)                                                            \
    X(uint64_t, init_get_column_index, duck_call, uint64_t)                                                  \
    X(void, init_set_init_data, duck_call, void *, void (*)(void *))                                         \
    X(void, init_set_max_threads, duck_call, uint64_t)                                                       \
    X(void, init_set_error, duck_call, const char *)                                                         \
    X(void *, function_get_init_data, duck_call)                                                             \
    X(void *, function_get_local_init_data, duck_call)                                                       \
    X(void, function_set_error, duck_call, const char *)                                                     \
    X(uint64_t, vector_size, void)                                                                           \
    X(duck_vector, data_chunk_get_vector, duck_chunk, uint64_t)                                              \
    X(uint64_t, data_chunk_get_size, duck_chunk)                                                             \
    X(void, data_chunk_set_size, duck_chunk, uint64_t)                                                       \
    X(void, destroy_data_chunk, duck_chunk *)                                                                \
    X(const char *, string_t_data, struct duck_text *)                                                       \
    X(uint32_t, string_t_length, struct duck_text)                                                           \
    X(duck_vector, create_vector, duck_type, uint64_t)                                                       \
    X(void, destroy_vector, duck_vector *)                                                                   \
    X(duck_selection, create_selection_vector, uint64_t)                                                     \
    X(uint32_t *, selection_vector_get_data_ptr, duck_selection)                                             \
    X(void, destroy_selection_vector, duck_selection)                                                        \
    X(void *, vector_get_data, duck_vector)                                                                  \
    X(void, vector_ensure_validity_writable, duck_vector)                                                    \
    X(uint64_t *, vector_get_validity, duck_vector)                                                          \
    X(void, vector_assign_string_element_len, duck_vector, uint64_t, const char *, uint64_t)

struct duck {
#define AS_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
    DUCK_FUNCTIONS(AS_POINTER)
#undef AS_POINTER
    /** Makes `out` a dictionary vector over the first `size` cells of another. NULL if this DuckDB cannot. */
    void (*make_dictionary)(duck_vector out, duck_vector cells, uint64_t size, duck_selection places, uint64_t rows);
};

/** Set by the first pfl_duck_load(), and never again. DuckDB's callbacks have no other way to find its functions. */
extern struct duck pfl_duck;

/** Loads the library at `path`, or finds one if that is NULL. A process uses only one, which stays loaded. */
MUST_USE pfl_error *pfl_duck_load(const char *path);
