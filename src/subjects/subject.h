// A subject is one field of analysis: its computed tables, its analyses with their pages, and the exports that only it
// can feed. docs/architecture.md says how to add one.
#pragma once

#include "engine/study.h"
#include "subjects/exporter.h"

/** Each list ends with NULL, and may be NULL. */
struct pfl_subject {
    const char *name;
    struct pfl_option_group options; /**< Those that only it heeds. May be zeroed. */
    pfl_table_groups tables;
    const struct pfl_analysis *const *analyses;
    const struct pfl_exporter *const *exporters;

    // Its part in `report`, besides that of its analyses. Each may be NULL.

    pfl_table_list always; /**< The tables that every report has, even if they are empty. */
    /** Lists the tables that `options` ask for in particular, and returns how many they are. */
    size_t (*list_asked)(const struct pfl_report_options *options, pfl_table *out);
    /** Fails if an option names what no source has. It is called before anything is written. */
    pfl_error *(*check_answers)(const struct pfl_questions *questions, const struct pfl_answers *answers);
    /** Adds to a set of `enum pfl_outcome`, and tells the job's caller of those in `fail_on`. */
    pfl_error *(*judge)(const struct pfl_answers *answers, unsigned fail_on, const struct pfl_job *job,
                        unsigned *outcomes);
};

#define PFL_ANALYSES(...) ((const struct pfl_analysis *const[]){__VA_ARGS__, NULL})
#define PFL_EXPORTERS(...) ((const struct pfl_exporter *const[]){__VA_ARGS__, NULL})

/** Up to a NULL. */
extern const struct pfl_subject *pfl_subjects[];
/** Those of all subjects, up to a NULL. */
extern const struct pfl_exporter *pfl_exporters[];

/** Only while the library starts. Of two subjects that apply to a source, the earlier leads it. */
void pfl_register_subjects(const struct pfl_subject *const *subjects, size_t count);
