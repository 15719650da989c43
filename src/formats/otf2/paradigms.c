// Tells from the definitions whether an archive can hold MPI, OpenMP, counters or I/O, so that others pay nothing.
#include "formats/otf2/archive.h"
#include "table/schemas/parallel.h"

enum { BARRIER_ROLE = 15, IMPLICIT_BARRIER_ROLE = 16 };

// Old archives have no roles, but OPARI2's names.
static bool is_omp_barrier(const struct otf2_definition *region, const char *name)
{
    uint64_t role = region->field[OTF2_FIELD(REGION, role)];
    return (region->field[OTF2_FIELD(REGION, paradigm)] == OTF2_OPENMP &&
            (role == BARRIER_ROLE || role == IMPLICIT_BARRIER_ROLE)) ||
           pfl_str_starts(pfl_cstr(name), "!$omp barrier") || pfl_str_starts(pfl_cstr(name), "!$omp ibarrier") ||
           pfl_str_starts(pfl_cstr(name), "!$omp implicit barrier");
}

pfl_error *otf2_survey_paradigms(struct otf2_archive *archive)
{
    struct pfl_source *source = archive->source;
    TRY(pfl_intern(&source->names, pfl_cstr("MPI"), &archive->mpi));
    TRY(pfl_name_patterns(&source->names, archive->patterns));
    TRY(pfl_name_accesses(&source->names, archive->accesses));
    bool parallel = archive->worlds[OTF2_MPI], counters = false, files = false;
    for (size_t i = 0; i < archive->definitions.count; i++) {
        struct otf2_definition *definition = &archive->definitions.at[i];
        counters |= definition->id == OTF2_DEF_METRIC_MEMBER;
        files |= definition->id == OTF2_DEF_IO_HANDLE;
        if (definition->id != OTF2_DEF_REGION)
            continue;
        const char *name = pfl_dict_cstr(&source->names, definition->name);
        definition->is_barrier = is_omp_barrier(definition, name);
        parallel |= definition->is_barrier || definition->derived == archive->mpi || pfl_is_mpi_name(name);
    }
    if (!parallel) {
        pfl_tables_remove(&source->fills, TABLE_transfers);
        pfl_tables_remove(&source->fills, TABLE_collectives);
    }
    if (!counters)
        pfl_tables_remove(&source->fills, TABLE_readings);
    if (!files)
        pfl_tables_remove(&source->fills, TABLE_file_accesses);
    return NULL;
}
