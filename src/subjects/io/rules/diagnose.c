#include "subjects/io/rules/diagnose.h"

#include "subjects/io/rules/rules.h"

// Within one file, files.c has done this already, before it joined the files that have one fault.
static bool explains(const struct pfl_io_finding *cause, const struct pfl_io_finding *symptom)
{
    static const struct {
        const char *cause, *symptom;
        bool of_one_file;
    } pairs[] = {{"many_files", "metadata_heavy", false},
                 {"metadata_heavy", "straggler", true},
                 {"hot_ost", "straggler", true},
                 {"amplification", "straggler", true}};
    if (cause->layer != symptom->layer || cause->stake < symptom->stake / 2 || (cause->mild && !symptom->mild))
        return false;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strcmp(cause->rule, pairs[i].cause) == 0 && strcmp(symptom->rule, pairs[i].symptom) == 0)
            return !pairs[i].of_one_file || (cause->file && cause->file == symptom->file);
    return false;
}

static void silence_symptoms(struct pfl_io_findings *findings)
{
    struct pfl_io_finding *list = findings->list.at;
    for (size_t i = 0; i < findings->list.count;) {
        bool explained = false;
        for (size_t cause = 0; cause < findings->list.count; cause++)
            explained |= explains(&list[cause], &list[i]);
        if (explained)
            list[i] = list[--findings->list.count];
        else
            i++;
    }
}

pfl_error *pfl_io_diagnose(const struct pfl_io_job *job, struct pfl_io_findings *out)
{
    out->io_time = job->io_time;
    out->run_time = job->header.run_time;
    for (size_t i = 0; i < IO_LAYERS; i++)
        out->partial |= job->layers[i].partial;
    TRY(pfl_io_examine_files(job, out));
    TRY(pfl_io_examine_ranks(job, out));
    TRY(pfl_io_examine_osts(job, out));
    TRY(pfl_io_examine_layers(job, out));
    TRY(pfl_io_examine_evidence(job, out));
    silence_symptoms(out);
    return pfl_io_grade_findings(out);
}
