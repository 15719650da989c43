// Gives one computed table as a stream, by studying some sources at a time.
#include "engine/study.h"

enum { SOURCES_PER_STEP = 256 };

struct answering {
    pfl_trace *trace;
    struct pfl_job job;
    pfl_table table;
    struct pfl_questions questions;
    struct pfl_combined combining;
    struct pfl_answers answers;
    size_t studied, given;
};

static pfl_error *next_answer(void *context, const struct pfl_batch **out)
{
    struct answering *answering = context;
    const struct pfl_answers *answers = &answering->answers;
    while (answering->given == answers->count + answers->combined) {
        size_t count = MIN(answering->trace->entries.count - answering->studied, SOURCES_PER_STEP);
        *out = NULL;
        if (!count)
            return NULL;
        pfl_answers_free(&answering->answers);
        answering->given = 0;
        TRY(pfl_study_sources(answering->trace, &answering->job, &answering->questions, answering->studied, count,
                              false, &answering->combining, &answering->answers));
        answering->studied += count;
    }
    *out = answers->sources[answering->given++].of[answering->table];
    return NULL;
}

static void close_answering(void *context)
{
    struct answering *answering = context;
    pfl_answers_free(&answering->answers);
    pfl_combined_free(&answering->combining);
    pfl_trace_release(answering->trace);
    free(answering);
}

pfl_error *pfl_produce_answers(pfl_trace *trace, const struct pfl_job *whole, pfl_table table, struct pfl_producer *out)
{
    struct answering *answering;
    TRY(ALLOCATE(answering, 1));
    *answering =
        (struct answering){.trace = trace,
                           .job = pfl_job_begin_step(&trace->caller, whole),
                           .table = table,
                           .questions = {.tables = PFL_TABLE_BITS(&table), .least_share = PFL_DEFAULT_LEAST_SHARE}};
    pfl_trace_retain(trace);
    *out = (struct pfl_producer){answering, next_answer, close_answering, NULL, &answering->job};
    return NULL;
}
