// A Parquet file for each table, written by DuckDB. None gets its name until all are whole.
#include <unistd.h>

#include "base/folder.h"
#include "engine/survey.h"
#include "export/export.h"
#include "sql/connection.h"

struct writing {
    struct pfl_connection *connection;
    struct pfl_folder_file files[PFL_MOST_TABLES];
};

static void end_writing(struct writing **writing)
{
    if (!*writing)
        return;
    pfl_connection_close((*writing)->connection);
    for (pfl_table table = 0; table < pfl_table_count; table++)
        pfl_folder_file_free(&(*writing)->files[table]);
    free(*writing);
}

static pfl_error *choose_tables(pfl_trace *trace, const char *const *names, pfl_table_bits *out)
{
    if (!names)
        return pfl_survey_tables(trace, SIZE_MAX, false, out);
    for (*out = (pfl_table_bits){0}; *names; names++) {
        struct pfl_selection selection;
        TRY(pfl_select(*names, NULL, &selection));
        pfl_tables_add(out, selection.schema->table);
    }
    return !pfl_tables_are_none(*out) ? NULL : pfl_usage("name at least one", "the list of tables is empty");
}

// DuckDB gets the open file and never its path, which it might take for a URL, and which need not be UTF-8.
static pfl_error *copy_table(struct pfl_connection *connection, const char *table, struct pfl_folder_file *file,
                             uint64_t *rows)
{
    SCOPED_BUFFER(sql);
    pfl_buffer_set(&sql, "COPY \"%s\" TO '/proc/self/fd/%d' (FORMAT parquet, USE_TMP_FILE false)", table, file->fd);
    TRY(pfl_buffer_check(&sql));
    pfl_error *error = pfl_connection_run(connection, sql.at, rows);
    if (!error || error->code != PFL_BAD_QUERY)
        return error;
    const char *after_path = strstr(error->message, "\": "); // The path that DuckDB names means nothing to users.
    pfl_error *named = pfl_fail(PFL_WRITE_FAILED, file->path.at, "check that the disk has room",
                                "cannot be written: %s", after_path ? after_path + strlen("\": ") : error->message);
    pfl_error_free(error);
    return named;
}

// An empty table gets a file if it was named, or if an earlier export's rows would stay in its place.
static pfl_error *write_table(struct writing *writing, const struct pfl_export_options *options, pfl_table table,
                              bool may_have_rows)
{
    SCOPED_BUFFER(path);
    const char *name = pfl_schemas[table].name;
    size_t folder_size = strlen(options->folder);
    pfl_buffer_set(&path, "%s/%s.parquet", options->folder, name);
    TRY(pfl_buffer_check(&path));
    bool needed = options->tables ? may_have_rows : access(path.at, F_OK) == 0;
    if (!needed && !may_have_rows)
        return NULL;
    uint64_t rows = 0;
    TRY(pfl_database_add_views(writing->connection->database, PFL_TABLE_BITS(&table)));
    struct pfl_folder_file *file = &writing->files[table];
    TRY(pfl_folder_file_create(options->folder, path.at + folder_size + 1, file));
    TRY(copy_table(writing->connection, name, file, &rows));
    if (!rows && !needed)
        pfl_folder_file_free(file);
    return NULL;
}

static pfl_error *write_all(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output)
{
    SCOPED(end_writing) struct writing *writing = NULL;
    pfl_table_bits tables;
    TRY(ALLOCATE(writing, 1));
    TRY(pfl_connection_open(trace, &writing->connection));
    TRY(choose_tables(trace, options->tables, &tables));
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (pfl_schemas[table].origin != PFL_REPORTED)
            TRY(write_table(writing, options, table, pfl_tables_have(tables, table)));
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (writing->files[table].open)
            TRY(pfl_folder_file_finish(&writing->files[table]));
    return NULL;
}

const struct pfl_exporter pfl_parquet_exporter = {
    .name = "parquet",
    .about = "a file for each table, in -o DIR; it needs DuckDB",
    .writes_folder = true,
    .write_all = write_all,
};
