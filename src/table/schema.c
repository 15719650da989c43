#include "table/schema.h"

#include <strings.h>

#include "base/text.h"
#include "table/schemas/listings.h"

enum { LONGEST_LIST = 1200 };

#define AS_INFO(type, storage, format, arrow_name, unit) {#type, PFL_AS_##storage, format, arrow_name, unit},
const struct pfl_type_info pfl_types[PFL_TYPES_END] = {PFL_TYPES(AS_INFO)};

struct pfl_schema pfl_schemas[PFL_MOST_TABLES];
unsigned pfl_table_count;

void pfl_register_tables(const struct pfl_table_definition *group)
{
    for (; group->number && *group->number == PFL_NONE; group++) {
        if (pfl_table_count == PFL_MOST_TABLES) // A fault of the build, which the first test shows.
            abort();
        pfl_schemas[pfl_table_count] = group->schema;
        *group->number = pfl_schemas[pfl_table_count].table = pfl_table_count;
        pfl_table_count++;
    }
}

const struct pfl_column *pfl_selected_column(const struct pfl_selection *selection, unsigned index)
{
    static const struct pfl_column source = {"source", PFL_TYPE_ID,
                                             "The recording's number, from 0; null in a row that combines several."};
    unsigned column = selection->columns[index];
    return column == PFL_SOURCE_COLUMN ? &source : &selection->schema->columns[column];
}

static bool has_source(pfl_table table)
{
    return table != TABLE_columns && table != TABLE_symbols;
}

static struct pfl_selection select_columns(pfl_table table, bool binary)
{
    struct pfl_selection selection = {&pfl_schemas[table], 0, {0}};
    if (has_source(table))
        selection.columns[selection.count++] = PFL_SOURCE_COLUMN;
    for (unsigned i = 0; i < selection.schema->column_count; i++)
        if (binary || selection.schema->columns[i].type != PFL_TYPE_BYTES)
            selection.columns[selection.count++] = i;
    return selection;
}

struct pfl_selection pfl_select_default(pfl_table table)
{
    return select_columns(table, false);
}

struct pfl_selection pfl_select_all(pfl_table table)
{
    return select_columns(table, true);
}

// Finds `word` among `names`, or says what it might have been. `owner` is the table, if the names are of columns.
static pfl_error *look_up(const char *word, const char *const *names, unsigned count, const char *owner, unsigned *out)
{
    for (*out = 0; *out < count; ++*out)
        if (names[*out] && strcasecmp(word, names[*out]) == 0)
            return NULL;
    struct pfl_guess guess = {.word = word};
    SCOPED_BUFFER(list);
    for (unsigned i = 0; i < count; i++) {
        if (!names[i])
            continue;
        pfl_guess_offer(&guess, names[i]);
        if (list.size < LONGEST_LIST)
            pfl_putf(&list, "%s%s", list.size ? ", " : "", names[i]);
    }
    pfl_puts(&list, list.size < LONGEST_LIST ? "" : " and more, which `perfloom table --list` shows");
    SCOPED_BUFFER(hint);
    if (guess.best)
        pfl_putf(&hint, "did you mean %s? ", guess.best);
    pfl_putf(&hint, "%s are %s", owner ? "its columns" : "the tables", pfl_buffer_cstr(&list));
    if (owner)
        return pfl_usage(pfl_buffer_cstr(&hint), "the table %s has no column '%s'", owner, word);
    return pfl_usage(pfl_buffer_cstr(&hint), "there is no table '%s'", word);
}

pfl_error *pfl_select(const char *table, const char *const *columns, struct pfl_selection *out)
{
    const char *names[MAX((int)PFL_MOST_TABLES, PFL_MOST_COLUMNS + 1)];
    for (unsigned i = 0; i < pfl_table_count; i++)
        names[i] = pfl_schemas[i].origin == PFL_REPORTED ? NULL : pfl_schemas[i].name;
    unsigned found = 0;
    for (pfl_table i = 0; i < pfl_table_count; i++)
        if (pfl_schemas[i].origin == PFL_REPORTED && pfl_schemas[i].doc && has_source(i) &&
            strcasecmp(table, pfl_schemas[i].name) == 0)
            return pfl_usage(pfl_schemas[i].doc, "the table %s comes only from a command", table);
    TRY(look_up(table, names, pfl_table_count, NULL, &found));
    *out = pfl_select_default(found);
    if (!columns)
        return NULL;
    if (!*columns)
        return pfl_usage("name at least one", "the list of columns is empty");

    struct pfl_selection all = pfl_select_all(found);
    for (unsigned i = 0; i < all.count; i++)
        names[i] = pfl_selected_column(&all, i)->name;
    bool taken[PFL_MOST_COLUMNS + 1] = {0};
    for (out->count = 0; *columns; columns++) {
        // A long list is mostly in the table's order.
        if (++found >= all.count || strcmp(*columns, names[found]) != 0)
            TRY(look_up(*columns, names, all.count, all.schema->name, &found));
        if (taken[found])
            return pfl_usage("name each column once", "the column '%s' is named twice", *columns);
        taken[found] = true;
        out->columns[out->count++] = all.columns[found];
    }
    return NULL;
}
