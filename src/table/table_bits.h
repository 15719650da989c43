// Lists and sets of tables.
#pragma once

#include "table/schema.h"

/** The addresses of tables' numbers, up to a NULL, so that a constant descriptor can hold them. NULL is empty. */
typedef const pfl_table *const *pfl_table_list;
#define PFL_LIST(...) ((const pfl_table *const[]){__VA_ARGS__, NULL})

/** A set of tables. A zeroed one is empty. */
typedef struct {
    uint64_t words[PFL_MOST_TABLES / 64];
} pfl_table_bits;

static inline bool pfl_tables_have(pfl_table_bits tables, pfl_table table)
{
    return tables.words[table / 64] >> table % 64 & 1;
}

static inline void pfl_tables_add(pfl_table_bits *tables, pfl_table table)
{
    tables->words[table / 64] |= PFL_BIT(table % 64);
}

static inline void pfl_tables_remove(pfl_table_bits *tables, pfl_table table)
{
    tables->words[table / 64] &= ~PFL_BIT(table % 64);
}

static inline void pfl_tables_join(pfl_table_bits *tables, pfl_table_bits more)
{
    for (size_t i = 0; i < COUNT_OF(more.words); i++)
        tables->words[i] |= more.words[i];
}

static inline pfl_table_bits pfl_tables_in_both(pfl_table_bits one, pfl_table_bits other)
{
    for (size_t i = 0; i < COUNT_OF(one.words); i++)
        one.words[i] &= other.words[i];
    return one;
}

static inline bool pfl_tables_are_same(pfl_table_bits one, pfl_table_bits other)
{
    return memcmp(&one, &other, sizeof one) == 0;
}

static inline bool pfl_tables_are_none(pfl_table_bits tables)
{
    return pfl_tables_are_same(tables, (pfl_table_bits){0});
}

static inline pfl_table_bits pfl_tables_of(pfl_table_list list)
{
    pfl_table_bits tables = {0};
    for (; list && *list; list++)
        pfl_tables_add(&tables, **list);
    return tables;
}

#define PFL_TABLE_BITS(...) pfl_tables_of(PFL_LIST(__VA_ARGS__))

static inline bool pfl_tables_have_any(pfl_table_bits tables, pfl_table_list list)
{
    for (; list && *list; list++)
        if (pfl_tables_have(tables, **list))
            return true;
    return false;
}
