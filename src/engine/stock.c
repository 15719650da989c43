#include "engine/stock.h"

#include "engine/partition.h"
#include "engine/study.h"
#include "table/schemas/listings.h"

struct pfl_stock {
    atomic_uint references;
    struct pfl_dict names; /**< Those of all sources, which are closed when their rows are streamed. */
    struct pfl_spill spill;
};

struct filling {
    struct pfl_stock *stock;
    pfl_trace *trace;
    struct pfl_job job;
    struct pfl_questions questions;
    struct pfl_request request;
};

/** The rows of one source, on their way from its reader into the stock. */
struct reading {
    struct pfl_stock *stock;
    struct pfl_partition partition;
    struct pfl_table_set rows;
    VEC(pfl_name) codes; /**< The stock's, by the source's. 0 until one is needed. */
};

void pfl_stock_release(struct pfl_stock *stock)
{
    if (!stock || atomic_fetch_sub(&stock->references, 1) != 1)
        return;
    pfl_spill_free(&stock->spill);
    pfl_dict_free(&stock->names);
    free(stock);
}

static void end_reading(struct reading *reading)
{
    pfl_partition_end(&reading->partition);
    pfl_losses_free(&reading->partition.scan.losses);
    pfl_table_set_free(&reading->rows);
    free(reading->codes.at);
}

static pfl_error *recode(struct reading *reading, pfl_name *cells, size_t count)
{
    const struct pfl_dict *own = &reading->partition.scan.source->names;
    for (pfl_name *cell = cells; cell < cells + count; cell++) {
        TRY(VEC_EXTEND(&reading->codes, (size_t)*cell + 1, 0));
        pfl_name *code = &reading->codes.at[*cell];
        if (*cell && !*code)
            TRY(pfl_intern(&reading->stock->names, pfl_dict_str(own, *cell), code));
        *cell = *code;
    }
    return NULL;
}

static pfl_error *stock_rows(struct reading *reading)
{
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        struct pfl_batch *batch = reading->rows.of[table];
        if (!batch->rows)
            continue;
        for (unsigned i = 0; i < batch->schema->column_count; i++) // Those that were not asked for may hold anything.
            if (pfl_types[batch->schema->columns[i].type].storage == PFL_AS_NAME &&
                pfl_scan_wants(&reading->partition.scan, table, i))
                TRY(recode(reading, batch->columns[i], batch->rows));
        struct pfl_batch recoded = *batch;
        recoded.names = &reading->stock->names;
        TRY(pfl_spill_batch(&reading->stock->spill, &recoded));
        pfl_batch_clear(batch);
    }
    return NULL;
}

static pfl_error *read_source(struct filling *filling, struct pfl_opened *opened)
{
    struct pfl_source *source = opened->source;
    struct pfl_meter meter = pfl_source_meter(opened, &filling->job);
    SCOPED(end_reading)
    struct reading reading = {filling->stock, pfl_partition_for(opened, &filling->job, &filling->request, &meter)};
    TRY(pfl_table_set_init(&reading.rows, source->number, &source->names));
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        if (!filling->request.columns[table])
            continue;
        for (uint32_t row = 0; row < source->held.of[table]->rows; row++)
            if (table != TABLE_tracks || pfl_filter_keeps_track(&opened->filter, row))
                TRY(pfl_batch_copy_row(reading.rows.of[table], source->held.of[table], row));
        if (opened->reader && pfl_tables_have(pfl_tables_of(opened->reader->scanned), table))
            reading.partition.scan.tables[table] = reading.rows.of[table];
    }
    for (uint32_t i = 0, count = pfl_partitions_to_read(opened, &filling->request); i < count; i++) {
        TRY(pfl_partition_begin(&reading.partition, i));
        while (!reading.partition.done) {
            TRY(pfl_partition_step(&reading.partition));
            TRY(stock_rows(&reading));
        }
    }
    return stock_rows(&reading);
}

static pfl_error *study_source(struct filling *filling, uint32_t number)
{
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
    TRY(pfl_study_sources(filling->trace, &filling->job, &filling->questions, number, 1, false, &combining, &answers));
    struct pfl_spill *spill = &filling->stock->spill;
    for (pfl_table table = 0; answers.count && table < pfl_table_count; table++)
        if (pfl_tables_have(spill->tables, table) && pfl_is_answer(&pfl_schemas[table]))
            TRY(pfl_spill_batch(spill, answers.sources[0].of[table]));
    return NULL;
}

static pfl_error *fill(struct filling *filling)
{
    // With `contents` among the questions, `diagnostics` checks all stacks, as it does when it is asked for alone.
    pfl_tables_add(&filling->questions.tables, TABLE_contents);
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        if (!pfl_tables_have(filling->stock->spill.tables, table))
            continue;
        struct pfl_selection selection = pfl_select_default(table);
        if (pfl_is_answer(selection.schema))
            pfl_tables_add(&filling->questions.tables, table);
        for (unsigned i = 0; !pfl_is_answer(selection.schema) && i < selection.count; i++)
            filling->request.columns[table] |= PFL_COLUMN_BIT(selection.columns[i]);
    }
    for (uint32_t number = 0; number < filling->trace->entries.count; number++) {
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(filling->trace, &filling->job, number, &opened));
        pfl_error *error = study_source(filling, number);
        error = error ? error : read_source(filling, opened);
        pfl_source_release(filling->trace, number);
        TRY(error);
    }
    return NULL;
}

pfl_error *pfl_stock_create(pfl_trace *trace, pfl_table_bits tables, struct pfl_stock **out)
{
    struct pfl_stock *stock;
    TRY(ALLOCATE(stock, 1));
    stock->references = 1;
    stock->spill.tables = tables;
    pfl_dict_init(&stock->names);
    pfl_error *error = fill(&(struct filling){
        stock, trace, pfl_job_begin(&trace->caller), {.least_share = PFL_DEFAULT_LEAST_SHARE}, {.ordered = true}});
    if (error)
        pfl_stock_release(stock);
    else
        *out = stock;
    return error;
}

bool pfl_stock_has_rows(const struct pfl_stock *stock, pfl_table table)
{
    return stock->spill.of[table].runs.count || stock->spill.of[table].latest.size;
}

struct serving {
    struct pfl_stock *stock;
    struct pfl_producer rows;
};

static pfl_error *next_batch(void *context, const struct pfl_batch **out)
{
    const struct serving *serving = context;
    return serving->rows.next(serving->rows.context, out);
}

static void end_serving(void *context)
{
    struct serving *serving = context;
    serving->rows.close(serving->rows.context);
    pfl_stock_release(serving->stock);
    free(serving);
}

pfl_error *pfl_stock_stream(struct pfl_stock *stock, pfl_table table, struct ArrowArrayStream *out)
{
    SCOPED_FREE struct serving *serving = NULL;
    TRY(ALLOCATE(serving, 1));
    TRY(pfl_spill_produce(&stock->spill, NULL, 0, table, &serving->rows));
    serving->stock = stock;
    stock->references++;
    struct pfl_selection selection = pfl_select_default(table);
    return pfl_arrow_stream((struct pfl_producer){TAKE(serving), next_batch, end_serving}, &selection, UINT64_MAX, out);
}
