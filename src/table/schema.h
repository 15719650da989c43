// Column types, and the register of tables. Each format and subject lists its own tables, as schemas/common.h shows.
#pragma once

#include <math.h>

#include "base/dict.h"

/** How a column is held. Null is a reserved value, so the hot loops keep no bitmaps. */
enum pfl_storage {
    PFL_AS_U32,  /**< Null is PFL_NONE. */
    PFL_AS_I64,  /**< Null is PFL_NULL_I64. */
    PFL_AS_U64,  /**< Null is PFL_NULL_U64. */
    PFL_AS_F64,  /**< Null is NaN. */
    PFL_AS_BOOL, /**< Never null. */
    PFL_AS_NAME, /**< A code of the source's dictionary, for text that repeats. Null is 0. */
    PFL_AS_SPAN, /**< Bytes in the batch's own heap. */
};

#define PFL_NULL_I64 INT64_MIN
#define PFL_NULL_U64 UINT64_MAX

// What a column means decides how people see it. The fields: type, storage, Arrow format, Arrow name, unit.
#define PFL_TYPES(X)                       \
    X(ID, U32, "I", "uint32", NULL)        \
    X(INT, I64, "l", "int64", NULL)        \
    X(COUNT, I64, "l", "int64", NULL)      \
    X(TIME, I64, "l", "int64", "ns")       \
    X(DURATION, I64, "l", "int64", "ns")   \
    X(SIZE, I64, "l", "int64", "bytes")    \
    X(AMOUNT, I64, "l", "int64", NULL)     \
    X(U64, U64, "L", "uint64", NULL)       \
    X(KEY, U64, "L", "uint64", NULL)       \
    X(ADDRESS, U64, "L", "uint64", NULL)   \
    X(REAL, F64, "g", "float64", NULL)     \
    X(FLAG, BOOL, "b", "bool", NULL)       \
    X(TEXT, SPAN, "u", "string", NULL)     \
    X(NAME, NAME, "u", "string", NULL)     \
    X(JSON, SPAN, "u", "string", "JSON")   \
    X(OBJECT, NAME, "u", "string", "JSON") \
    X(BYTES, SPAN, "z", "binary", NULL)

/**
 * An AMOUNT is in the unit that its row's `unit` column names. A KEY may have any value, and is never null. An OBJECT
 * is JSON that repeats, and so is held as a name.
 */
enum pfl_type {
#define AS_TYPE(type, ...) PFL_TYPE_##type,
    PFL_TYPES(AS_TYPE)
#undef AS_TYPE
        PFL_TYPES_END
};

struct pfl_type_info {
    const char *name;
    enum pfl_storage storage;
    const char *arrow_format, *arrow_name, *unit;
};

extern const struct pfl_type_info pfl_types[PFL_TYPES_END];

struct pfl_column {
    const char *name;
    enum pfl_type type;
    const char *doc;
};

/** Readers fill the common and native tables, analyses the computed ones. The rest cannot be scanned. */
enum pfl_origin { PFL_COMMON, PFL_NATIVE, PFL_COMPUTED, PFL_REPORTED };

/** A table's number, such as `TABLE_slices`. It is given out when the library starts, so it is no constant. */
typedef unsigned pfl_table;

/** There is room for more than twice the tables that there are. */
enum { PFL_MOST_TABLES = 256 };

enum { PFL_MOST_COLUMNS = 700 };

// Column indices: `slices_start`, and `slices_column_count`.
#define PFL_COLUMN_INDEX(table, column, ...) table##_##column,
#define PFL_COLUMN_INDICES(table, ...) enum { PFL_COLUMNS_##table(PFL_COLUMN_INDEX, table) table##_column_count };
#define PFL_SKIP_TABLE(...)

struct pfl_schema {
    pfl_table table;
    enum pfl_origin origin;
    const char *name, *doc;
    const struct pfl_column *columns;
    unsigned column_count;
};

/** By number. Only pfl_register_tables() writes them. */
extern struct pfl_schema pfl_schemas[PFL_MOST_TABLES];
extern unsigned pfl_table_count;

struct pfl_table_definition {
    pfl_table *number;
    struct pfl_schema schema;
};

/** Numbers the tables of a group, unless they have their numbers. Tables are listed in the order of their numbers. */
void pfl_register_tables(const struct pfl_table_definition *group);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define PFL_DECLARE_TABLE_NUMBER(table, ...) extern pfl_table TABLE_##table __asm__("pfl_table_" #table);
#define PFL_COLUMN_DEFINITION(table, column, type, doc) {#column, PFL_TYPE_##type, doc},
#define PFL_TABLE_STORAGE(table, ...)                                                                     \
    pfl_table TABLE_##table = PFL_NONE;                                                                   \
    static const struct pfl_column columns_of_##table[] = {PFL_COLUMNS_##table(PFL_COLUMN_DEFINITION, )}; \
    _Static_assert(COUNT_OF(columns_of_##table) <= PFL_MOST_COLUMNS, "raise PFL_MOST_COLUMNS");
#define PFL_TABLE_DEFINITION(table, origin, doc) \
    {&TABLE_##table, {0, PFL_##origin, #table, doc, columns_of_##table, COUNT_OF(columns_of_##table)}},

/** Defines the tables that `LIST` names, and `group` for pfl_register_tables(). */
#define PFL_DEFINE_TABLES(group, LIST) \
    LIST(PFL_TABLE_STORAGE)            \
    const struct pfl_table_definition group[] = {LIST(PFL_TABLE_DEFINITION){0}}
// NOLINTEND(bugprone-macro-parentheses)

/** The groups of tables that a format or a subject fills, up to a NULL. */
typedef const struct pfl_table_definition *const *pfl_table_groups;
#define PFL_TABLE_GROUPS(...) ((const struct pfl_table_definition *const[]){__VA_ARGS__, NULL})

#define PFL_BIT(index) (UINT64_C(1) << (index))

/** Sets of one table's columns. Those from the 63rd on share a bit; for the earlier ones PFL_BIT serves too. */
#define PFL_COLUMN_BIT(column) PFL_BIT((unsigned)(column) == PFL_SOURCE_COLUMN ? 63 : MIN((unsigned)(column), 62))
#define PFL_ALL_COLUMNS UINT64_MAX

/** Columns in the order a user asked for them. PFL_SOURCE_COLUMN stands for `source`. */
struct pfl_selection {
    const struct pfl_schema *schema;
    unsigned count;
    uint16_t columns[PFL_MOST_COLUMNS + 1];
};

enum { PFL_SOURCE_COLUMN = PFL_MOST_COLUMNS };

const struct pfl_column *pfl_selected_column(const struct pfl_selection *selection, unsigned index);

/** `source` and all columns but the binary ones. */
struct pfl_selection pfl_select_default(pfl_table table);
struct pfl_selection pfl_select_all(pfl_table table);

/** Looks up a table that can be scanned, and `columns` (NULL for the default), whatever their case. */
MUST_USE pfl_error *pfl_select(const char *table, const char *const *columns, struct pfl_selection *out);
