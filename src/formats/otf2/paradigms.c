// Tells from the definitions whether an archive can hold MPI, OpenMP, counters or I/O, so that others pay nothing.
#include "formats/otf2/archive.h"
#include "table/schemas/parallel.h"

enum { BARRIER_ROLE = 15, IMPLICIT_BARRIER_ROLE = 16 };

// Old archives have no roles, but OPARI2's names. EZTrace has no roles either, and names of its own.
static bool is_omp_barrier(const struct otf2_definition *region, const char *name)
{
    uint64_t role = region->field[OTF2_FIELD(REGION, role)];
    return (region->field[OTF2_FIELD(REGION, paradigm)] == OTF2_OPENMP &&
            (role == BARRIER_ROLE || role == IMPLICIT_BARRIER_ROLE)) ||
           pfl_str_starts(pfl_cstr(name), "!$omp barrier") || pfl_str_starts(pfl_cstr(name), "!$omp ibarrier") ||
           pfl_str_starts(pfl_cstr(name), "!$omp implicit barrier") || strcmp(name, "OpenMP barrier") == 0 ||
           strcmp(name, "OpenMP implicit barrier") == 0;
}

enum otf2_meaning otf2_meaning_of_call(const char *name)
{
    static const struct {
        const char *name;
        enum otf2_meaning meaning;
    } calls[] = {{"init", OTF2_INIT},
                 {"init_thread", OTF2_INIT},
                 {"finalize", OTF2_FINALIZE},
                 {"probe", OTF2_BLOCKING_PROBE},
                 {"mprobe", OTF2_BLOCKING_PROBE}};
    if (!pfl_is_mpi_name(name))
        return OTF2_PLAIN;
    const char *call = strchr(name, '_') + 1;
    size_t length = strlen(call) - pfl_str_ends(pfl_cstr(call), "_");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strlen(calls[i].name) == length && strncasecmp(call, calls[i].name, length) == 0)
            return calls[i].meaning;
    return OTF2_PLAIN;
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
        definition->meaning = is_omp_barrier(definition, name) ? OTF2_OMP_BARRIER : otf2_meaning_of_call(name);
        parallel |= definition->meaning || definition->derived == archive->mpi || pfl_is_mpi_name(name);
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
