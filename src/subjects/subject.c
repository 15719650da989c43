#include "subjects/subject.h"

enum { MOST_SUBJECTS = 32, MOST_EXPORTERS = 64 };

const struct pfl_subject *pfl_subjects[MOST_SUBJECTS + 1];
const struct pfl_exporter *pfl_exporters[MOST_EXPORTERS + 1];

void pfl_register_subjects(const struct pfl_subject *const *subjects, size_t count)
{
    size_t exporters = 0;
    if (count > MOST_SUBJECTS) // A fault of the build, which the first test shows.
        abort();
    for (size_t i = 0; i < count; i++) {
        pfl_subjects[i] = subjects[i];
        for (const struct pfl_analysis *const *analysis = subjects[i]->analyses; analysis && *analysis; analysis++)
            pfl_register_analysis(*analysis);
        for (const struct pfl_exporter *const *exporter = subjects[i]->exporters; exporter && *exporter; exporter++) {
            if (exporters == MOST_EXPORTERS)
                abort();
            pfl_exporters[exporters++] = *exporter;
        }
    }
    // The first subject is the most general, so listings of tables end with its own.
    for (size_t i = count; i--;)
        for (pfl_table_groups group = subjects[i]->tables; group && *group; group++)
            pfl_register_tables(*group);
}
