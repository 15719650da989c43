// Reads one table of all sources at the pace of whoever pulls the rows. Several pullers may share the work.
#include "engine/partition.h"
#include "engine/scan.h"
#include "engine/stack_filter.h"

struct partition_losses {
    uint32_t partition;
    struct pfl_losses losses;
};

/** A source that is being read. The last puller to leave it tells what was lost. */
struct visit {
    uint32_t number;
    struct pfl_opened *opened;
    struct pfl_meter meter;
    uint32_t partitions;

    // The samples and stacks of a profile are one long partition. Pullers take turns at it, and use their rows at once.
    atomic_bool has_turns_left;
    pthread_mutex_t turn; /**< Guards the next three. */
    bool has_begun;
    struct pfl_partition common;
    struct pfl_batch common_rows;

    // Under the lock:
    uint32_t next_partition;
    unsigned pullers;
    struct pfl_losses losses;
    VEC(struct partition_losses) later_losses; /**< Added in the end, so that the first case is the source's first. */
};

struct sharing {
    pfl_trace *trace;
    struct pfl_job job;
    pfl_table table;
    struct pfl_request request;

    pthread_mutex_t lock; /**< Guards the rest. */
    pthread_cond_t opened;
    unsigned pullers, opening;
    uint32_t next_source;
    VEC(struct visit *) visits; /**< At most one for each puller. */
};

struct pulling {
    struct sharing *sharing;
    struct visit *visit;
    struct pfl_partition partition;
    uint32_t claimed; /**< The number of that partition. */
    struct pfl_batch batch;
};

static pfl_error *hand_in_losses(struct pulling *pulling, struct visit *visit)
{
    struct pfl_losses losses = pulling->partition.scan.losses;
    pulling->partition.scan.losses = (struct pfl_losses){0};
    if (!losses.list.at)
        return NULL;
    pthread_mutex_lock(&pulling->sharing->lock);
    pfl_error *error = VEC_PUSH(&visit->later_losses, (struct partition_losses){pulling->claimed, losses});
    pthread_mutex_unlock(&pulling->sharing->lock);
    if (error)
        pfl_losses_free(&losses);
    return error;
}

static int by_partition(const void *left, const void *right)
{
    const struct partition_losses *a = left, *b = right;
    return ORDER(a->partition, b->partition);
}

static pfl_error *add_later_losses(struct visit *visit, pfl_error *error)
{
    VEC_SORT(&visit->later_losses, by_partition);
    for (size_t i = 0; i < visit->later_losses.count; i++) {
        error = error ? error : pfl_losses_add(&visit->losses, &visit->later_losses.at[i].losses);
        pfl_losses_free(&visit->later_losses.at[i].losses);
    }
    free(visit->later_losses.at);
    return error;
}

static pfl_error *leave_source(struct pulling *pulling, bool warn)
{
    struct sharing *sharing = pulling->sharing;
    struct visit *visit = TAKE(pulling->visit);
    if (!visit)
        return NULL;
    pfl_partition_end(&pulling->partition);
    pfl_error *error = hand_in_losses(pulling, visit);
    pthread_mutex_lock(&sharing->lock);
    bool last = --visit->pullers == 0;
    for (size_t i = 0; last && i < sharing->visits.count; i++)
        if (sharing->visits.at[i] == visit)
            sharing->visits.at[i] = sharing->visits.at[--sharing->visits.count];
    pthread_mutex_unlock(&sharing->lock);
    if (!last)
        return error;
    pfl_partition_end(&visit->common);
    error = add_later_losses(visit, error);
    error = error ? error : pfl_losses_add(&visit->losses, &visit->common.scan.losses);
    pfl_losses_free(&visit->common.scan.losses);
    pfl_batch_free(&visit->common_rows);
    if (warn)
        pfl_losses_warn(&visit->losses, &sharing->job, visit->opened->source->input.path);
    pfl_losses_free(&visit->losses);
    pfl_source_release(sharing->trace, visit->number);
    free(visit);
    return error;
}

static void stop(void *context)
{
    pfl_error_free(leave_source(context, true));
}

// With the lock held, unless no other puller knows of the visit.
static void join(struct pulling *pulling, struct visit *visit)
{
    struct sharing *sharing = pulling->sharing;
    visit->pullers++;
    pulling->visit = visit;
    pulling->partition = pfl_partition_for(visit->opened, &sharing->job, &sharing->request, &visit->meter);
    pulling->partition.scan.tables[sharing->table] = &pulling->batch;
    pulling->batch.source = visit->number;
    pulling->batch.names = &visit->opened->source->names;
}

static void offer_turns(struct sharing *sharing, struct visit *visit)
{
    visit->has_turns_left = true;
    visit->turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    visit->next_partition = visit->partitions;
    visit->common = pfl_partition_for(visit->opened, &sharing->job, &sharing->request, &visit->meter);
    visit->common_rows = pfl_batch_of(sharing->table, visit->number, &visit->opened->source->names);
    visit->common.scan.tables[sharing->table] = &visit->common_rows;
}

// Exchanges the puller's empty batch for the next rows.
static pfl_error *take_turn(struct pulling *pulling)
{
    struct visit *visit = pulling->visit;
    TRY(pfl_job_lock(&pulling->sharing->job, &visit->turn, visit->opened->source->input.path));
    pfl_error *error = visit->has_begun ? NULL : pfl_partition_begin(&visit->common, 0);
    visit->has_begun = true;
    while (!error && !visit->common.done && visit->common_rows.rows < PFL_BATCH_ROWS)
        error = pfl_partition_step(&visit->common);
    if (error)
        pfl_partition_end(&visit->common);
    visit->has_turns_left = !visit->common.done;
    struct pfl_batch empty = pulling->batch;
    pulling->batch = visit->common_rows;
    visit->common_rows = empty;
    pthread_mutex_unlock(&visit->turn);
    return error;
}

static pfl_error *open_source(struct pulling *pulling, uint32_t number)
{
    struct sharing *sharing = pulling->sharing;
    SCOPED_FREE struct visit *visit = NULL;
    struct pfl_opened *opened;
    TRY(ALLOCATE(visit, 1));
    TRY(pfl_source_acquire(sharing->trace, &sharing->job, number, &opened));
    *visit = (struct visit){.number = number,
                            .opened = opened,
                            .meter = pfl_source_meter(opened, &sharing->job),
                            .partitions = pfl_partitions_to_read(opened, &sharing->request)};
    if (visit->partitions == 1 && (sharing->table == TABLE_samples || sharing->table == TABLE_stacks))
        offer_turns(sharing, visit);
    join(pulling, TAKE(visit));
    TRY(pfl_losses_add(&pulling->visit->losses, &opened->losses));

    const struct pfl_batch *held = opened->source->held.of[sharing->table];
    bool by_stack = pfl_filters_rows_of(opened, &opened->filter, sharing->table);
    if (by_stack)
        TRY(pfl_filter_stack_rows(opened, held, &pulling->batch));
    for (uint32_t row = 0; !by_stack && row < held->rows; row++)
        if (sharing->table != TABLE_tracks || pfl_filter_keeps_track(&opened->filter, row))
            TRY(pfl_batch_copy_row(&pulling->batch, held, row));
    return pfl_meter_advance(&pulling->visit->meter, 0);
}

// Takes a source of its own, or else helps with another's. Without a `visit` afterwards, nothing is left.
static pfl_error *enter_source(struct pulling *pulling)
{
    struct sharing *sharing = pulling->sharing;
    pfl_error *error = NULL;
    pthread_mutex_lock(&sharing->lock);
    if (sharing->next_source < sharing->trace->entries.count) {
        uint32_t number = sharing->next_source++;
        sharing->opening++;
        pthread_mutex_unlock(&sharing->lock);
        error = open_source(pulling, number);
        pthread_mutex_lock(&sharing->lock);
        error = error ? error : VEC_PUSH(&sharing->visits, pulling->visit);
        sharing->opening--;
        pthread_cond_broadcast(&sharing->opened);
    }
    while (!error && !pulling->visit) {
        for (size_t i = 0; !pulling->visit && i < sharing->visits.count; i++)
            if (sharing->visits.at[i]->next_partition < sharing->visits.at[i]->partitions ||
                sharing->visits.at[i]->has_turns_left)
                join(pulling, sharing->visits.at[i]);
        if (pulling->visit || !sharing->opening)
            break;
        pthread_cond_wait(&sharing->opened, &sharing->lock);
    }
    pthread_mutex_unlock(&sharing->lock);
    return error;
}

static bool claim_partition(struct pulling *pulling, uint32_t *out)
{
    struct visit *visit = pulling->visit;
    pthread_mutex_lock(&pulling->sharing->lock);
    bool claimed = visit->next_partition < visit->partitions;
    *out = visit->next_partition;
    visit->next_partition += claimed;
    pthread_mutex_unlock(&pulling->sharing->lock);
    return claimed;
}

// Stops with a batch of rows, or with none after the last source. A source stays open while its rows are out.
static pfl_error *gather(struct pulling *pulling)
{
    while (pulling->batch.rows < PFL_BATCH_ROWS) {
        uint32_t partition;
        if (!pulling->visit) {
            TRY(enter_source(pulling));
            if (!pulling->visit)
                break;
        } else if (!pulling->partition.done) {
            TRY(pfl_partition_step(&pulling->partition));
        } else if (claim_partition(pulling, &partition)) {
            TRY(hand_in_losses(pulling, pulling->visit));
            pulling->claimed = partition;
            TRY(pfl_partition_begin(&pulling->partition, partition));
        } else if (pulling->batch.rows) {
            break;
        } else if (pulling->visit->has_turns_left) {
            TRY(take_turn(pulling));
        } else {
            TRY(leave_source(pulling, true));
        }
    }
    return NULL;
}

static pfl_error *next(void *context, const struct pfl_batch **out)
{
    struct pulling *pulling = context;
    pfl_batch_clear(&pulling->batch);
    TRY(gather(pulling));
    *out = pulling->batch.rows ? &pulling->batch : NULL;
    return NULL;
}

static void close_pulling(void *context)
{
    struct pulling *pulling = context;
    struct sharing *sharing = pulling->sharing;
    pfl_error_free(leave_source(pulling, false));
    pfl_batch_free(&pulling->batch);
    free(pulling);
    pthread_mutex_lock(&sharing->lock);
    bool last = --sharing->pullers == 0;
    pthread_mutex_unlock(&sharing->lock);
    if (!last)
        return;
    pfl_trace_release(sharing->trace);
    free(sharing->visits.at);
    free(sharing);
}

static pfl_error *add_puller(struct sharing *sharing, struct pfl_producer *out)
{
    struct pulling *pulling;
    TRY(ALLOCATE(pulling, 1));
    pulling->sharing = sharing;
    pulling->batch = pfl_batch_of(sharing->table, 0, NULL);
    pthread_mutex_lock(&sharing->lock);
    sharing->pullers++;
    pthread_mutex_unlock(&sharing->lock);
    *out = (struct pfl_producer){pulling, next, close_pulling, stop, &sharing->job};
    return NULL;
}

pfl_error *pfl_produce_table(pfl_trace *trace, const struct pfl_job *whole, const struct pfl_selection *selection,
                             struct pfl_producer *out)
{
    SCOPED_FREE struct sharing *sharing = NULL;
    TRY(ALLOCATE(sharing, 1));
    *sharing = (struct sharing){.trace = trace,
                                .job = pfl_job_begin_step(&trace->caller, whole),
                                .table = selection->schema->table,
                                .request.ordered = true,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .opened = PTHREAD_COND_INITIALIZER};
    for (unsigned i = 0; i < selection->count; i++)
        sharing->request.columns[sharing->table] |= PFL_COLUMN_BIT(selection->columns[i]);
    TRY(add_puller(sharing, out));
    pfl_trace_retain(TAKE(sharing)->trace);
    return NULL;
}

pfl_error *pfl_share_table(const struct pfl_producer *table, struct pfl_producer *out)
{
    return add_puller(((struct pulling *)table->context)->sharing, out);
}
