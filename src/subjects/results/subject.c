#include "subjects/results/subject.h"

#include "subjects/results/gate.h"
#include "subjects/results/tables.h"

static pfl_error *check_answers(const struct pfl_questions *questions, const struct pfl_answers *answers)
{
    struct pfl_criteria criteria = pfl_criteria_of(questions->gate, questions->threshold_percent);
    return pfl_require_gated_metric(&criteria, answers->sources, answers->count);
}

static pfl_error *judge(const struct pfl_answers *answers, unsigned fail_on, const struct pfl_job *job,
                        unsigned *outcomes)
{
    struct pfl_gate gate = {fail_on, job};
    TRY(pfl_gate_check(&gate, answers->sources, answers->count + answers->combined));
    *outcomes |= gate.outcomes;
    return NULL;
}

const struct pfl_subject pfl_results_subject = {
    .name = "results",
    .tables = PFL_TABLE_GROUPS(pfl_results_tables),
    .analyses = PFL_ANALYSES(&pfl_results_analysis),
    .exporters = PFL_EXPORTERS(&pfl_perf_data_txt_exporter),
    .check_answers = check_answers,
    .judge = judge,
};
