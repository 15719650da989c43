#include "subjects/io/rules/diagnose.h"

#include "subjects/io/rules/rules.h"

pfl_error *pfl_io_diagnose(const struct pfl_io_job *job, struct pfl_io_findings *out)
{
    out->io_time = job->io_time;
    out->run_time = job->header.run_time;
    TRY(pfl_io_examine_files(job, out));
    TRY(pfl_io_examine_ranks(job, out));
    TRY(pfl_io_examine_osts(job, out));
    TRY(pfl_io_examine_layers(job, out));
    // Here the list is whole and not yet graded: the place to weigh findings of one layer or file against each other.
    return pfl_io_grade_findings(out);
}
