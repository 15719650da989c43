// This is the one place that lists the subjects.
#include "api/start.h"

#include <pthread.h>

#include "engine/detect.h"
#include "export/export.h"
#include "subjects/build/subject.h"
#include "subjects/gpu/subject.h"
#include "subjects/io/subject.h"
#include "subjects/mpi/subject.h"
#include "subjects/profile/subject.h"
#include "subjects/realtime/subject.h"
#include "subjects/results/subject.h"
#include "table/schemas/listings.h"

static const struct pfl_subject *const subjects[] = {
    &pfl_viewer_exports, &pfl_gpu_subject,     &pfl_build_subject, &pfl_profile_subject,
    &pfl_mpi_subject,    &pfl_results_subject, &pfl_io_subject,    &pfl_realtime_subject,
};

const struct pfl_subject *pfl_subject_at(size_t index)
{
    return index < COUNT_OF(subjects) ? subjects[index] : NULL;
}

static void register_all(void)
{
    pfl_register_tables(pfl_common_tables);
    pfl_register_formats();
    pfl_register_subjects(subjects, COUNT_OF(subjects));
    pfl_register_tables(pfl_listing_tables);
    pfl_register_analysis(&pfl_contents_analysis);
}

void pfl_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_all);
}
