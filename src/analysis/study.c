#include "analysis/study.h"

/** Each open source holds a file or two, and its memory. */
enum { MOST_AT_ONCE = 32, SOURCES_PER_STEP = 256 };

static const struct pfl_analysis *const analyses[] = {&pfl_costs_analysis, &pfl_contents_analysis};

struct states {
    void *of[COUNT_OF(analyses)];
};

static void destroy_states(struct states *states)
{
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        if (states->of[i])
            analyses[i]->destroy(states->of[i]);
}

static pfl_error *take(void *context, unsigned lane, const struct pfl_batch *batch)
{
    const struct states *states = context;
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        if (states->of[i])
            TRY(analyses[i]->take(states->of[i], lane, batch));
    return NULL;
}

static pfl_error *commit(void *context, unsigned lane)
{
    const struct states *states = context;
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        if (states->of[i] && analyses[i]->commit)
            TRY(analyses[i]->commit(states->of[i], lane));
    return NULL;
}

static pfl_error *study_source(struct pfl_opened *opened, const struct pfl_job *job,
                               const struct pfl_questions *questions, struct pfl_table_set *out,
                               struct pfl_losses *losses)
{
    static const enum pfl_table copied[] = {TABLE_sources, TABLE_metadata, TABLE_metrics};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        TRY(pfl_batch_append(&out->of[copied[i]], &opened->source.held.of[copied[i]]));

    struct pfl_study study = {questions, &opened->source, &opened->filter, pfl_lane_count(opened, job), {{0}}, out};
    if (pfl_study_wants(&study, TABLE_diagnostics))
        study.request.columns[TABLE_diagnostics] = PFL_ALL_COLUMNS;
    SCOPED(destroy_states) struct states states = {0};
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        if (analyses[i]->gives & questions->tables)
            TRY(analyses[i]->create(&study, &states.of[i]));
    TRY(pfl_scan_source(opened, job, &study.request, &(struct pfl_consumer){&states, take, commit}, losses));
    TRY(pfl_losses_list(losses, opened->source.input.path, &out->of[TABLE_diagnostics]));
    for (size_t i = 0; i < COUNT_OF(analyses); i++)
        if (states.of[i])
            TRY(analyses[i]->finish(states.of[i]));
    return NULL;
}

struct outcome {
    struct pfl_table_set tables;
    struct pfl_losses losses;
    pfl_error *error;
};

struct studying {
    pfl_trace *trace;
    const struct pfl_job *job;
    const struct pfl_questions *questions;
    size_t first;
    bool keep_going;
    struct outcome *outcomes; /**< By slot. */
    struct pfl_answers *answers;
};

static void clear_outcome(struct outcome *outcome)
{
    pfl_table_set_free(&outcome->tables);
    pfl_losses_free(&outcome->losses);
    pfl_error_free(TAKE(outcome->error));
}

static pfl_error *study_one(void *context, size_t index, unsigned slot)
{
    struct studying *studying = context;
    struct outcome *outcome = &studying->outcomes[slot];
    uint32_t number = (uint32_t)(studying->first + index);
    pfl_table_set_init(&outcome->tables, number, NULL);
    struct pfl_opened *opened;
    outcome->error = pfl_source_acquire(studying->trace, studying->job, number, &opened);
    if (!outcome->error) {
        outcome->error = study_source(opened, studying->job, studying->questions, &outcome->tables, &outcome->losses);
        pfl_source_release(studying->trace, number);
    }
    bool passable = studying->keep_going && outcome->error && pfl_error_blames_input(outcome->error);
    return passable ? NULL : TAKE(outcome->error);
}

static pfl_error *keep_one(void *context, size_t index, unsigned slot)
{
    struct studying *studying = context;
    struct outcome *outcome = &studying->outcomes[slot];
    struct pfl_answers *answers = studying->answers;
    if (outcome->error) {
        pfl_job_warn(studying->job, true, outcome->error);
        answers->failed++;
    } else {
        pfl_losses_warn(&outcome->losses, studying->job, studying->trace->entries.at[studying->first + index].path);
        answers->sources[answers->count++] = outcome->tables;
        outcome->tables = (struct pfl_table_set){0};
    }
    clear_outcome(outcome);
    return NULL;
}

void pfl_answers_free(struct pfl_answers *answers)
{
    for (size_t i = 0; i < answers->count; i++)
        pfl_table_set_free(&answers->sources[i]);
    free(answers->sources);
    *answers = (struct pfl_answers){0};
}

pfl_error *pfl_study_sources(pfl_trace *trace, const struct pfl_job *job, const struct pfl_questions *questions,
                             size_t first, size_t count, bool keep_going, struct pfl_answers *out)
{
    unsigned slots = pfl_pool_slots(trace->caller.pool, MIN(count, MOST_AT_ONCE));
    SCOPED_FREE struct outcome *outcomes = NULL;
    TRY(ALLOCATE(outcomes, slots));
    *out = (struct pfl_answers){0};
    TRY(ALLOCATE(out->sources, count));
    struct studying studying = {trace, job, questions, first, keep_going, outcomes, out};
    pfl_error *error =
        pfl_pool_run(trace->caller.pool, &(struct pfl_pipeline){&studying, count, slots, NULL, study_one, keep_one});
    for (unsigned i = 0; i < slots; i++)
        clear_outcome(&outcomes[i]);
    if (error)
        pfl_answers_free(out);
    return error;
}

struct answering {
    pfl_trace *trace;
    struct pfl_job job;
    enum pfl_table table;
    struct pfl_answers answers;
    size_t studied, given;
};

static pfl_error *next_answer(void *context, const struct pfl_batch **out)
{
    struct answering *answering = context;
    if (answering->given == answering->answers.count) {
        struct pfl_questions questions = {.tables = PFL_BIT(answering->table), .least_share = PFL_DEFAULT_LEAST_SHARE};
        size_t count = MIN(answering->trace->entries.count - answering->studied, SOURCES_PER_STEP);
        pfl_answers_free(&answering->answers);
        answering->given = 0;
        TRY(pfl_study_sources(answering->trace, &answering->job, &questions, answering->studied, count, false,
                              &answering->answers));
        answering->studied += count;
    }
    *out = answering->answers.count ? &answering->answers.sources[answering->given++].of[answering->table] : NULL;
    return NULL;
}

static void close_answering(void *context)
{
    struct answering *answering = context;
    pfl_answers_free(&answering->answers);
    pfl_trace_release(answering->trace);
    free(answering);
}

pfl_error *pfl_produce_answers(pfl_trace *trace, enum pfl_table table, struct pfl_producer *out)
{
    struct answering *answering;
    TRY(ALLOCATE(answering, 1));
    *answering = (struct answering){.trace = trace, .job = pfl_job_begin(&trace->caller), .table = table};
    pfl_trace_retain(trace);
    *out = (struct pfl_producer){answering, next_answer, close_answering, NULL, &answering->job};
    return NULL;
}
