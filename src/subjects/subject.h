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
};

#define PFL_ANALYSES(...) ((const struct pfl_analysis *const[]){__VA_ARGS__, NULL})
#define PFL_EXPORTERS(...) ((const struct pfl_exporter *const[]){__VA_ARGS__, NULL})

/** Those of all subjects, up to a NULL. */
extern const struct pfl_exporter *pfl_exporters[];

/** Only while the library starts. Of two subjects that apply to a source, the earlier leads it. */
void pfl_register_subjects(const struct pfl_subject *const *subjects, size_t count);
