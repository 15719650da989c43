#include "engine/study.h"

#include "table/schemas/listings.h"

/** Each open source holds a file or two, and its memory. */
enum { MOST_AT_ONCE = 32 };
enum { MOST_UNSPILLED = 4 };

const struct pfl_analysis *pfl_analyses[PFL_MOST_ANALYSES + 1];
static size_t analysis_count;

void pfl_register_analysis(const struct pfl_analysis *analysis)
{
    if (analysis_count == PFL_MOST_ANALYSES) // A fault of the build, which the first test shows.
        abort();
    pfl_analyses[analysis_count++] = analysis;
}

/** One source, from when it is opened until its tables are kept. */
struct outcome {
    struct pfl_opened *opened;
    uint32_t number;
    struct pfl_questions questions;
    struct pfl_study study;
    void *states[PFL_MOST_ANALYSES];
    struct pfl_table_set tables;
    struct pfl_losses losses;
    pfl_error *error;
    pthread_t maker;
    bool has_maker, in_slot;
};

struct studying {
    pfl_trace *trace;
    const struct pfl_job *job;
    const struct pfl_questions *questions;
    size_t first;
    bool keep_going;
    struct outcome *outcomes; /**< As many as slots. */
    struct pfl_combined *combining;
    struct pfl_answers *answers;
    size_t room;             /**< For sources in the answers. */
    atomic_size_t spillable; /**< The sources so far that may go to disk. */
    unsigned slots;
    pthread_mutex_t lock; /**< Guards the last three members of each outcome. */
    struct outcome *by_slot[MOST_AT_ONCE];
};

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    void *const *states = context;
    for (size_t i = 0; i < analysis_count; i++)
        if (states[i] && pfl_analyses[i]->take)
            TRY(pfl_analyses[i]->take(states[i], worker, batch));
    return NULL;
}

static pfl_error *commit(void *context, unsigned worker)
{
    void *const *states = context;
    for (size_t i = 0; i < analysis_count; i++)
        if (states[i] && pfl_analyses[i]->commit)
            TRY(pfl_analyses[i]->commit(states[i], worker));
    return NULL;
}

pfl_error *pfl_study_again(const struct pfl_study *study, const struct pfl_request *request,
                           const struct pfl_consumer *consumer)
{
    return pfl_scan_again(study->opened, study->job, request, consumer);
}

static const struct pfl_analysis *lead_of(const struct pfl_opened *opened)
{
    for (size_t i = 0; i < analysis_count; i++)
        if (pfl_analyses[i]->write_pages && pfl_tables_have_any(opened->source->fills, pfl_analyses[i]->needs) &&
            (!opened->filter.names || pfl_analyses[i]->of_kept_stacks))
            return pfl_analyses[i];
    size_t general = 0; // The profile's page serves a source that holds nothing.
    while (pfl_analyses[general]->main_table != &TABLE_profile)
        general++;
    return pfl_analyses[general];
}

// Spares the work for tables that the spill file would not keep. Whether a source is spared depends on timing; its part
// in the combined rows does not.
static struct pfl_questions questions_for(const struct studying *studying, const struct pfl_opened *opened)
{
    struct pfl_questions questions = *studying->questions;
    pfl_table_list combined = lead_of(opened)->for_combining;
    if (combined && studying->spillable >= MOST_UNSPILLED) {
        pfl_table_bits needed = pfl_tables_of(combined);
        pfl_tables_join(&needed, questions.spill->tables);
        questions.tables = pfl_tables_in_both(questions.tables, needed);
    }
    return questions;
}

// A report goes without the tables that need whole runs. One that is asked for alone is refused.
static pfl_error *drop_tables_of_whole_runs(const struct pfl_opened *opened, pfl_table_bits *asked)
{
    pfl_table_bits all = {0}, possible = {0};
    for (size_t i = 0; i < analysis_count; i++) {
        if (pfl_tables_have_any(opened->source->fills, pfl_analyses[i]->needs)) {
            pfl_tables_join(&all, pfl_tables_of(pfl_analyses[i]->gives));
            pfl_tables_join(&possible, pfl_tables_of(pfl_analyses[i]->of_kept_stacks));
        }
    }
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        if (!pfl_tables_have(all, table) || pfl_tables_have(possible, table))
            continue;
        if (pfl_tables_are_same(*asked, PFL_TABLE_BITS(&table)))
            return pfl_usage("leave out --focus, --ignore and --hide", "the table %s needs all stacks of a run",
                             pfl_schemas[table].name);
        pfl_tables_remove(asked, table);
    }
    return NULL;
}

static void add_reduced_columns(struct pfl_request *request)
{
    const struct pfl_reducer *reducer = request->reducer;
    for (pfl_table table = 0; reducer && table < pfl_table_count; table++) {
        if (reducer->columns[table] && request->columns[table])
            request->reducer = NULL;
        request->columns[table] |= reducer->columns[table];
    }
}

// Sums by name can stand in for the rows of `slices` only if a single analysis reads that table, and sums by path only
// if all that do take them. Tracks, too, are split only for a single analysis.
static pfl_error *create(const struct pfl_analysis *analysis, struct pfl_study *study, void **state)
{
    const struct pfl_path_sum_sink *sinks = study->request.path_sums;
    uint64_t *columns = &study->request.columns[TABLE_slices], earlier = *columns;
    *columns = 0;
    TRY(analysis->create(study, state));
    if (earlier && *columns) {
        study->request.sums = NULL;
        study->request.splits_tracks = false;
    }
    if ((earlier && !sinks) || (*columns && study->request.path_sums == sinks))
        study->request.path_sums = NULL;
    *columns |= earlier;
    return NULL;
}

static pfl_error *study_source(const struct studying *studying, struct outcome *outcome)
{
    struct pfl_source *source = outcome->opened->source;
    struct pfl_table_set *out = &outcome->tables;
    outcome->questions = questions_for(studying, outcome->opened);
    bool unseen = !pfl_tables_are_same(outcome->questions.tables, studying->questions->tables);
    const pfl_table copied[] = {TABLE_sources, TABLE_metadata, TABLE_metrics};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        if (!unseen || pfl_tables_have(outcome->questions.tables, copied[i]))
            TRY(pfl_batch_append(out->of[copied[i]], source->held.of[copied[i]]));

    if (outcome->opened->filter.names)
        TRY(drop_tables_of_whole_runs(outcome->opened, &outcome->questions.tables));
    struct pfl_study *study = &outcome->study;
    *study = (struct pfl_study){.questions = &outcome->questions,
                                .opened = outcome->opened,
                                .source = source,
                                .filter = &outcome->opened->filter,
                                .workers = pfl_worker_count(outcome->opened, studying->job),
                                .out = out,
                                .job = studying->job,
                                .trace = studying->trace,
                                .among = studying->trace->entries.count};
    if (studying->questions->checks_quality ||
        (pfl_tables_have_any(studying->questions->tables, PFL_LIST(&TABLE_diagnostics, &TABLE_findings))))
        study->request.columns[TABLE_diagnostics] = PFL_ALL_COLUMNS;
    // No computed table shows the number of a stack. But `contents` counts them, and `diagnostics` checks them all.
    study->request.hides_stack_numbers =
        !pfl_study_wants(study, TABLE_contents) &&
        !pfl_tables_are_same(study->questions->tables, PFL_TABLE_BITS(&TABLE_diagnostics));
    for (size_t i = 0; i < analysis_count; i++) {
        const struct pfl_analysis *analysis = pfl_analyses[i];
        if (pfl_tables_have_any(study->questions->tables,
                                study->filter->names ? analysis->of_kept_stacks : analysis->gives) &&
            (!analysis->needs || pfl_tables_have_any(source->fills, analysis->needs)))
            TRY(create(analysis, study, &outcome->states[i]));
    }
    add_reduced_columns(&study->request);
    TRY(pfl_scan_source(outcome->opened, studying->job, &study->request,
                        &(struct pfl_consumer){outcome->states, take, commit}, &outcome->losses));
    TRY(pfl_losses_list(&outcome->losses, source->input.path, out->of[TABLE_diagnostics]));
    for (size_t i = 0; i < analysis_count; i++) {
        if (outcome->states[i] && pfl_analyses[i]->finish)
            TRY(pfl_analyses[i]->finish(outcome->states[i]));
        TRY(pfl_job_check(studying->job));
    }
    return pfl_study_checks_quality(study) ? pfl_findings_list(&study->findings, out) : NULL;
}

static void clear_outcome(pfl_trace *trace, struct outcome *outcome)
{
    for (size_t i = 0; i < analysis_count; i++) {
        void *state = TAKE(outcome->states[i]);
        if (state && pfl_analyses[i]->destroy)
            pfl_analyses[i]->destroy(state);
    }
    pfl_findings_free(&outcome->study.findings);
    outcome->study.findings = (struct pfl_findings){0};
    if (TAKE(outcome->opened))
        pfl_source_release(trace, outcome->number);
    pfl_table_set_free(&outcome->tables);
    pfl_losses_free(&outcome->losses);
    pfl_error_free(TAKE(outcome->error));
}

// A thread prefers one that it made itself: malloc() is slow to take back what another thread got.
static struct outcome *claim_outcome(struct studying *studying)
{
    struct outcome *best = studying->outcomes;
    pthread_mutex_lock(&studying->lock);
    for (struct outcome *outcome = studying->outcomes; outcome < studying->outcomes + studying->slots; outcome++) {
        if (outcome->in_slot)
            continue;
        bool is_own = outcome->has_maker && pthread_equal(outcome->maker, pthread_self());
        best = best->in_slot || is_own || !outcome->has_maker ? outcome : best;
        if (is_own)
            break;
    }
    best->maker = pthread_self();
    best->has_maker = best->in_slot = true;
    pthread_mutex_unlock(&studying->lock);
    return best;
}

static pfl_error *study_one(void *context, size_t index, unsigned slot)
{
    struct studying *studying = context;
    struct outcome *outcome = studying->by_slot[slot] = claim_outcome(studying);
    clear_outcome(studying->trace, outcome);
    outcome->number = (uint32_t)(studying->first + index);
    TRY(pfl_table_set_init(&outcome->tables, outcome->number, NULL));
    outcome->error = pfl_source_acquire(studying->trace, studying->job, outcome->number, &outcome->opened);
    if (!outcome->error && !outcome->opened->source->excluded)
        outcome->error = study_source(studying, outcome);
    bool passable = studying->keep_going && outcome->error && pfl_error_blames_input(outcome->error);
    return passable ? NULL : TAKE(outcome->error);
}

static pfl_error *make_room(struct studying *studying)
{
    struct pfl_answers *answers = studying->answers;
    if (answers->count + analysis_count < studying->room)
        return NULL;
    size_t need = answers->count + analysis_count + 1, for_sources = studying->room, for_leads = studying->room;
    answers->sources = pfl_grow(answers->sources, &for_sources, need, sizeof *answers->sources);
    answers->leads = pfl_grow(answers->leads, &for_leads, need, sizeof(const struct pfl_analysis *));
    studying->room = MIN(for_sources, for_leads);
    return studying->room < need ? pfl_no_memory() : NULL;
}

// Those that were kept before they turned out to be of many.
static pfl_error *spill_first(struct pfl_spill *spill, struct pfl_answers *answers)
{
    for (size_t i = 0; i < answers->count; i++)
        if (answers->leads[i]->for_combining)
            TRY(pfl_spill_tables(spill, &answers->sources[i]));
    size_t kept = 0;
    for (size_t i = 0; i < answers->count; i++) {
        if (answers->leads[i]->for_combining) {
            pfl_table_set_free(&answers->sources[i]);
        } else if (kept++ != i) {
            answers->leads[kept - 1] = answers->leads[i];
            answers->sources[kept - 1] = answers->sources[i];
        }
    }
    answers->count = kept;
    return NULL;
}

static pfl_error *keep_tables(struct studying *studying, struct outcome *outcome)
{
    struct pfl_answers *answers = studying->answers;
    struct pfl_spill *spill = studying->questions->spill;
    const struct pfl_analysis *lead = lead_of(outcome->opened);
    answers->first_lead = answers->first_lead ? answers->first_lead : lead;
    if (spill && lead->for_combining && ++studying->spillable > MOST_UNSPILLED) {
        if (!answers->spilled)
            TRY(spill_first(spill, answers));
        answers->spilled = studying->spillable;
        return pfl_spill_tables(spill, &outcome->tables); // A later source clears the outcome, in parallel.
    }
    TRY(studying->questions->packs ? pfl_table_set_pack(&outcome->tables) : NULL);
    answers->leads[answers->count] = lead;
    answers->sources[answers->count++] = outcome->tables;
    outcome->tables = (struct pfl_table_set){0};
    clear_outcome(studying->trace, outcome);
    return make_room(studying);
}

static pfl_error *keep_outcome(struct studying *studying, struct outcome *outcome)
{
    struct pfl_answers *answers = studying->answers;
    if (outcome->error) {
        pfl_job_warn(studying->job, true, outcome->error);
        answers->failed++;
    } else if (!outcome->opened->source->excluded) {
        pfl_losses_warn(&outcome->losses, studying->job, studying->trace->entries.at[outcome->number].path);
        for (size_t i = 0; i < analysis_count; i++) {
            if (outcome->states[i])
                pfl_tables_join(&answers->reported, pfl_tables_of(pfl_analyses[i]->reported));
            if (outcome->states[i] && pfl_analyses[i]->combine)
                TRY(pfl_analyses[i]->combine(&studying->combining->of[i], outcome->states[i]));
        }
        return keep_tables(studying, outcome);
    }
    clear_outcome(studying->trace, outcome);
    return NULL;
}

static pfl_error *keep_one(void *context, size_t index, unsigned slot)
{
    struct studying *studying = context;
    TRY(keep_outcome(studying, studying->by_slot[slot]));
    pthread_mutex_lock(&studying->lock);
    studying->by_slot[slot]->in_slot = false;
    pthread_mutex_unlock(&studying->lock);
    return NULL;
}

static pfl_error *conclude(const struct pfl_combined *combining, struct pfl_answers *answers)
{
    for (size_t i = 0; i < analysis_count; i++) {
        if (!combining->of[i])
            continue;
        size_t at = answers->count + answers->combined;
        answers->leads[at] = pfl_analyses[i];
        TRY(pfl_table_set_init(&answers->sources[at], PFL_NONE, NULL));
        answers->combined++;
        TRY(pfl_analyses[i]->conclude(combining->of[i], &answers->sources[at]));
    }
    return NULL;
}

void pfl_combined_free(struct pfl_combined *combining)
{
    for (size_t i = 0; i < analysis_count; i++)
        if (combining->of[i])
            pfl_analyses[i]->destroy_combined(TAKE(combining->of[i]));
}

void pfl_answers_free(struct pfl_answers *answers)
{
    for (size_t i = 0; i < answers->count + answers->combined; i++)
        pfl_table_set_free(&answers->sources[i]);
    free(answers->sources);
    free(answers->leads);
    *answers = (struct pfl_answers){0};
}

pfl_error *pfl_answers_require(const struct pfl_answers *answers)
{
    if (answers->first_lead)
        return NULL;
    if (answers->failed)
        return pfl_fail(PFL_UNREADABLE, NULL, NULL, "none of the %zu sources could be read", answers->failed);
    return pfl_fail(PFL_EMPTY, NULL, "without --job and --uid, `perfloom table metadata` shows what there is",
                    "the options leave no source");
}

pfl_error *pfl_study_sources(pfl_trace *trace, const struct pfl_job *job, const struct pfl_questions *questions,
                             size_t first, size_t count, bool keep_going, struct pfl_combined *combining,
                             struct pfl_answers *out)
{
    unsigned slots = pfl_pool_slots(trace->caller.pool, MIN(count, MOST_AT_ONCE));
    SCOPED_FREE struct outcome *outcomes = NULL;
    TRY(ALLOCATE(outcomes, slots));
    SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
    size_t room = (questions->spill ? 0 : count) + analysis_count + 1;
    TRY(ALLOCATE(answers.sources, room));
    TRY(ALLOCATE(answers.leads, room));
    struct studying studying = {trace,
                                job,
                                questions,
                                first,
                                keep_going,
                                outcomes,
                                combining,
                                &answers,
                                room,
                                .slots = slots,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    pfl_error *error =
        pfl_pool_run(trace->caller.pool, &(struct pfl_pipeline){&studying, count, slots, NULL, study_one, keep_one});
    for (unsigned i = 0; i < slots; i++)
        clear_outcome(trace, &outcomes[i]);
    TRY(error);
    if (first + count == trace->entries.count)
        TRY(conclude(combining, &answers));
    *out = answers;
    answers = (struct pfl_answers){0};
    return NULL;
}
