// `file_totals`: the I/O of a trace for each file.
#include "subjects/mpi/regions.h"
#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"
#include "table/schemas/mpi_terms.h"

struct file {
    pfl_name name, interface;
    int64_t counts[PFL_ACCESSES], bytes[PFL_ACCESSES];
    int64_t duration, tracks;
};

struct files {
    struct pfl_map index;
    VEC(struct file) list;
};

struct file_totals {
    struct pfl_study *study;
    pfl_name operations[PFL_ACCESSES];
    struct files *workers; /**< Each of the track under way. */
    struct files all;
};

static void free_files(struct files *files)
{
    pfl_map_free(&files->index);
    free(files->list.at);
    *files = (struct files){0};
}

static pfl_error *find_file(struct files *files, pfl_name name, pfl_name interface, struct file **out)
{
    size_t index = MIN(pfl_map_get(&files->index, interface, name), files->list.count);
    if (index == files->list.count) {
        TRY(VEC_PUSH(&files->list, (struct file){name, interface}));
        TRY(pfl_map_put(&files->index, interface, name, index));
    }
    *out = &files->list.at[index];
    return NULL;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    if (study->questions->for_page && !pfl_tables_have(study->source->fills, TABLE_transfers))
        return NULL; // Only the page of a parallel program shows files.
    struct file_totals *totals;
    TRY(ALLOCATE(totals, 1));
    *state = totals;
    totals->study = study;
    study->request.columns[TABLE_file_accesses] = PFL_ALL_COLUMNS;
    TRY(pfl_name_accesses(&study->source->names, totals->operations));
    return ALLOCATE(totals->workers, study->workers);
}

static void destroy(void *state)
{
    struct file_totals *totals = state;
    for (unsigned i = 0; totals->workers && i < totals->study->workers; i++)
        free_files(&totals->workers[i]);
    free(totals->workers);
    free_files(&totals->all);
    free(totals);
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct file_totals *totals = state;
    for (size_t i = 0; batch->schema->table == TABLE_file_accesses && i < batch->rows; i++) {
        struct file_accesses_row row = file_accesses_get(batch, i);
        struct file *file;
        TRY(find_file(&totals->workers[worker], row.file, row.interface, &file));
        file->duration += MAX(row.duration, 0);
        for (size_t access = 0; access < PFL_ACCESSES; access++) {
            file->counts[access] += row.operation == totals->operations[access];
            file->bytes[access] += row.operation == totals->operations[access] ? MAX(row.bytes, 0) : 0;
        }
    }
    return NULL;
}

static pfl_error *commit(void *state, unsigned worker)
{
    struct file_totals *totals = state;
    for (size_t i = 0; i < totals->workers[worker].list.count; i++) {
        const struct file *part = &totals->workers[worker].list.at[i];
        struct file *file;
        TRY(find_file(&totals->all, part->name, part->interface, &file));
        file->duration += part->duration;
        file->tracks++;
        for (size_t access = 0; access < PFL_ACCESSES; access++) {
            file->counts[access] += part->counts[access];
            file->bytes[access] += part->bytes[access];
        }
    }
    free_files(&totals->workers[worker]);
    return NULL;
}

static int longest_first(const void *left, const void *right, void *study)
{
    const struct file *a = left, *b = right;
    int order = ORDER(b->duration, a->duration);
    order = order ? order : pfl_name_order(study, a->name, b->name);
    return order ? order : pfl_name_order(study, a->interface, b->interface);
}

static pfl_error *finish(void *state)
{
    struct file_totals *totals = state;
    struct pfl_study *study = totals->study;
    if (totals->all.list.count)
        qsort_r(totals->all.list.at, totals->all.list.count, sizeof(struct file), longest_first, study);
    for (size_t i = 0; i < pfl_rows_to_list(study, totals->all.list.count); i++) {
        const struct file *file = &totals->all.list.at[i];
        TRY(file_totals_add(study->out->of[TABLE_file_totals],
                            (struct file_totals_row){.file = pfl_dict_str(&study->source->names, file->name),
                                                     .interface = pfl_dict_str(&study->source->names, file->interface),
                                                     .duration = file->duration,
                                                     .reads = file->counts[PFL_READ],
                                                     .bytes_read = file->bytes[PFL_READ],
                                                     .writes = file->counts[PFL_WRITE],
                                                     .bytes_written = file->bytes[PFL_WRITE],
                                                     .opens = file->counts[PFL_OPEN],
                                                     .seeks = file->counts[PFL_SEEK],
                                                     .tracks = file->tracks}));
    }
    return NULL;
}

const struct pfl_analysis pfl_file_totals_analysis = {
    .needs = PFL_LIST(&TABLE_file_accesses),
    .gives = PFL_LIST(&TABLE_file_totals),
    .reported = PFL_LIST(&TABLE_file_totals),
    .create = create,
    .take = take,
    .commit = commit,
    .finish = finish,
    .destroy = destroy,
};
