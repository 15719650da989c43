// The words that a reader and the analysis of parallel programs must agree on.
#pragma once

#include <strings.h>

#include "base/dict.h"

/** The values of `collectives.pattern`. */
enum pfl_pattern {
    PFL_OTHER_PATTERN,
    PFL_BARRIER,
    PFL_ALL_TO_ALL,
    PFL_ONE_TO_ALL,
    PFL_ALL_TO_ONE,
    PFL_OMP_BARRIER,
    PFL_OMP_FORK,
    PFL_SOME_TO_SOME,
    PFL_SCAN,
    PFL_INIT,
    PFL_FINALIZE,
    PFL_FENCE,
    PFL_FILE_COLLECTIVE,
    PFL_PROBE,
    PFL_WINDOW_LOCK,
    PFL_SHARED_WINDOW_LOCK,
    PFL_WINDOW_UNLOCK,
    PFL_OMP_LOCK,
    PFL_OMP_UNLOCK,
    PFL_PATTERNS
};

/** The values of `file_accesses.operation`. */
enum pfl_access { PFL_READ, PFL_WRITE, PFL_FLUSH, PFL_OPEN, PFL_SEEK, PFL_ACCESSES };

MUST_USE static inline pfl_error *pfl_name_patterns(struct pfl_dict *names, pfl_name out[PFL_PATTERNS])
{
    static const char *const words[] = {"other",         "barrier",     "all_to_all",  "one_to_all",
                                        "all_to_one",    "omp_barrier", "omp_fork",    "some_to_some",
                                        "scan",          "init",        "finalize",    "fence",
                                        "file",          "probe",       "window_lock", "shared_window_lock",
                                        "window_unlock", "omp_lock",    "omp_unlock"};
    for (size_t i = 0; i < PFL_PATTERNS; i++)
        TRY(pfl_intern(names, pfl_cstr(words[i]), &out[i]));
    return NULL;
}

MUST_USE static inline pfl_error *pfl_name_accesses(struct pfl_dict *names, pfl_name out[PFL_ACCESSES])
{
    static const char *const words[] = {"read", "write", "flush", "open", "seek"};
    for (size_t i = 0; i < PFL_ACCESSES; i++)
        TRY(pfl_intern(names, pfl_cstr(words[i]), &out[i]));
    return NULL;
}

/** Some tracers give MPI's functions no paradigm. The standard reserves these prefixes; Fortran's are lower case. */
static inline bool pfl_is_mpi_name(const char *region)
{
    return strncmp(region, "MPI_", 4) == 0 || strncasecmp(region, "PMPI_", 5) == 0 ||
           (strncmp(region, "mpi_", 4) == 0 && pfl_str_ends(pfl_cstr(region), "_"));
}
