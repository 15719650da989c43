// `io_functions`: what was running while each file was read or written. It joins I/O logs with profiles and traces,
// so it reads them again once all are known.
#include "subjects/io/page/overlap.h"
#include "engine/study.h"
#include "subjects/io/overlap/bursts.h"
#include "subjects/io/subject.h"
#include "subjects/io/tables.h"
#include "table/functions.h"

#define PROFILE_TABLES &TABLE_samples, &TABLE_call_paths

struct joining {
    pfl_trace *trace;
    const struct pfl_job *job;
    pfl_table_bits fills;
    bool *sound; /**< By source: it was read without a failure. */
};

struct function_cost {
    uint32_t file, function, depth;
    int64_t self, total;
};

struct stack_cost {
    uint32_t file, stack;
    int64_t weight;
};

/** One profile or trace. */
struct matching {
    const struct pfl_busy_files *files;
    const struct pfl_source *source;
    int64_t shift;
    pthread_mutex_t lock;
    struct metrics_row metric;
    pfl_name event; /**< 0 for regions. */

    struct pfl_functions functions;
    VEC(struct stacks_row) stacks;
    struct pfl_map stack_index, function_index, callee_index;
    VEC(struct stack_cost) stack_costs;
    VEC(struct function_cost) costs;
    VEC(int64_t) callee_times; /**< By (track, depth, file): of the slices at that depth whose caller is still open. */
    int64_t wholes[PFL_MOST_BUSY_FILES];
};

static pfl_error *charge(struct matching *matching, struct function_cost cost)
{
    size_t index = MIN(pfl_map_get(&matching->function_index, cost.file, cost.function), matching->costs.count);
    if (index == matching->costs.count) {
        TRY(pfl_map_put(&matching->function_index, cost.file, cost.function, index));
        TRY(VEC_PUSH(&matching->costs, (struct function_cost){cost.file, cost.function, cost.depth}));
    }
    struct function_cost *sum = &matching->costs.at[index];
    sum->depth = MIN(sum->depth, cost.depth);
    sum->self += cost.self;
    sum->total += cost.total;
    matching->wholes[cost.file] += cost.self;
    return NULL;
}

static pfl_error *take_sample(struct matching *matching, struct samples_row row)
{
    if (row.event != matching->event || row.time == PFL_NULL_I64 || row.weight == PFL_NULL_I64 || row.stack == PFL_NONE)
        return NULL;
    int64_t rank = tracks_of(matching->source->held.of[TABLE_tracks]).rank[row.track],
            time = row.time + matching->shift;
    for (uint32_t file = 0; file < matching->files->list.count; file++) {
        if (!pfl_time_in_bursts(&matching->files->list.at[file], rank, time, time + 1))
            continue;
        size_t index = MIN(pfl_map_get(&matching->stack_index, file, row.stack), matching->stack_costs.count);
        if (index == matching->stack_costs.count) {
            TRY(pfl_map_put(&matching->stack_index, file, row.stack, index));
            TRY(VEC_PUSH(&matching->stack_costs, (struct stack_cost){file, row.stack}));
        }
        matching->stack_costs.at[index].weight += row.weight;
    }
    return NULL;
}

static pfl_error *find_callee_time(struct matching *matching, uint32_t file, uint32_t track, uint32_t depth,
                                   size_t *out)
{
    uint64_t key = (uint64_t)track << 32 | depth;
    *out = MIN(pfl_map_get(&matching->callee_index, file, key), matching->callee_times.count);
    if (*out < matching->callee_times.count)
        return NULL;
    TRY(VEC_PUSH(&matching->callee_times, 0));
    return pfl_map_put(&matching->callee_index, file, key, *out);
}

// A slice comes after its callees.
static pfl_error *take_slice(struct matching *matching, struct slices_row row)
{
    int64_t rank = tracks_of(matching->source->held.of[TABLE_tracks]).rank[row.track],
            start = row.start + matching->shift;
    for (uint32_t file = 0; file < matching->files->list.count; file++) {
        int64_t time = pfl_time_in_bursts(&matching->files->list.at[file], rank, start, start + row.duration);
        if (!time)
            continue;
        size_t own, callees;
        struct function_cost cost = {file, 0, row.depth, .total = row.recursive ? 0 : time};
        TRY(find_callee_time(matching, file, row.track, row.depth, &own));
        TRY(find_callee_time(matching, file, row.track, row.depth + 1, &callees));
        cost.self = time - matching->callee_times.at[callees];
        matching->callee_times.at[callees] = 0;
        matching->callee_times.at[own] += time;
        TRY(pfl_functions_region(&matching->functions, row.name, &cost.function));
        TRY(charge(matching, cost));
    }
    return NULL;
}

static pfl_error *take_locked(struct matching *matching, const struct pfl_batch *batch)
{
    pfl_table table = batch->schema->table;
    for (size_t i = 0; table != TABLE_frames && i < batch->rows; i++)
        TRY(table == TABLE_samples  ? take_sample(matching, samples_get(batch, i))
            : table == TABLE_slices ? take_slice(matching, slices_get(batch, i))
                                    : VEC_PUSH(&matching->stacks, stacks_get(batch, i)));
    return table == TABLE_frames ? pfl_functions_take(&matching->functions, batch) : NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct matching *matching = context;
    pthread_mutex_lock(&matching->lock);
    pfl_error *error = take_locked(matching, batch);
    pthread_mutex_unlock(&matching->lock);
    return error;
}

static pfl_error *charge_stacks(struct matching *matching)
{
    SCOPED_FREE size_t *last_charged = NULL; // By function, so that recursion counts once.
    SCOPED_VEC VEC(uint32_t) path = {0};
    TRY(ALLOCATE(last_charged, matching->functions.list.count));
    for (size_t i = 0; i < matching->stack_costs.count; i++) {
        struct stack_cost cost = matching->stack_costs.at[i];
        for (uint32_t stack = cost.stack; stack != PFL_NONE; stack = matching->stacks.at[stack].parent)
            TRY(VEC_PUSH(&path, matching->functions.of_frames.at[matching->stacks.at[stack].frame]));
        for (uint32_t depth = 0; path.count; depth++) {
            uint32_t function = path.at[--path.count];
            TRY(charge(matching, (struct function_cost){cost.file, function, depth, path.count ? 0 : cost.weight,
                                                        last_charged[function] == i + 1 ? 0 : cost.weight}));
            last_charged[function] = i + 1;
        }
    }
    return NULL;
}

static int by_file_then_total(const void *left, const void *right, void *context)
{
    const struct function_cost *a = left, *b = right;
    const struct pfl_functions *functions = context;
    int order = a->file != b->file ? ORDER(a->file, b->file) : ORDER(b->total, a->total);
    order = order ? order : ORDER(a->depth, b->depth);
    order = order ? order
                  : pfl_str_order(pfl_dict_str(functions->names, functions->list.at[a->function].name),
                                  pfl_dict_str(functions->names, functions->list.at[b->function].name));
    return order ? order
                 : pfl_str_order(pfl_dict_str(functions->names, functions->list.at[a->function].module),
                                 pfl_dict_str(functions->names, functions->list.at[b->function].module));
}

static pfl_error *list_costs(struct matching *matching, struct pfl_batch *out)
{
    const struct pfl_dict *names = matching->functions.names;
    if (matching->costs.count)
        qsort_r(matching->costs.at, matching->costs.count, sizeof *matching->costs.at, by_file_then_total,
                &matching->functions);
    for (size_t i = 0; i < matching->costs.count; i++) {
        const struct function_cost *cost = &matching->costs.at[i];
        const struct pfl_busy_file *file = &matching->files->list.at[cost->file];
        const struct pfl_function *function = &matching->functions.list.at[cost->function];
        TRY(io_functions_add(
            out, (struct io_functions_row){pfl_dict_str(&matching->files->names, file->name), file->traced,
                                           matching->source->number, matching->metric.metric, matching->metric.unit,
                                           pfl_dict_str(names, function->name), pfl_dict_str(names, function->module),
                                           cost->depth, cost->self, cost->total,
                                           pfl_share(cost->total, matching->wholes[cost->file])}));
    }
    return NULL;
}

// As in a report, the first metric counts, unless the user has picked one.
static pfl_error *match(struct matching *matching, struct pfl_opened *opened, const struct pfl_job *job,
                        struct pfl_batch *out)
{
    struct pfl_source *source = opened->source;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    matching->metric = opened->filter.metric ? pfl_source_metric(source, opened->filter.metric)
                       : metrics->rows       ? metrics_get(metrics, 0)
                                             : (struct metrics_row){0};
    struct pfl_request request = {0};
    if (pfl_str_is(matching->metric.table, "samples")) {
        matching->event = pfl_dict_find(&source->names, matching->metric.metric);
        request.columns[TABLE_samples] = request.columns[TABLE_stacks] = PFL_ALL_COLUMNS;
        request.columns[TABLE_frames] = PFL_FUNCTION_COLUMNS;
    }
    request.columns[TABLE_slices] = pfl_str_is(matching->metric.table, "slices") ? PFL_ALL_COLUMNS : 0;
    TRY(pfl_functions_init(&matching->functions, &source->names));
    TRY(pfl_scan_again(opened, job, &request, &(struct pfl_consumer){matching, take}));
    TRY(charge_stacks(matching));
    return list_costs(matching, out);
}

static pfl_error *match_source(const struct joining *joining, struct matching matching, uint32_t number,
                               struct pfl_batch *out)
{
    struct pfl_opened *opened;
    TRY(pfl_source_acquire(joining->trace, joining->job, number, &opened));
    matching.source = opened->source;
    pfl_error *error = match(&matching, opened, joining->job, out);
    pfl_source_release(joining->trace, number);
    pfl_functions_free(&matching.functions);
    free(matching.stacks.at);
    pfl_map_free(&matching.stack_index);
    pfl_map_free(&matching.function_index);
    pfl_map_free(&matching.callee_index);
    free(matching.stack_costs.at);
    free(matching.costs.at);
    free(matching.callee_times.at);
    return error;
}

static pfl_error *warn_of_clock(const struct pfl_entry *entry, struct pfl_batch *findings)
{
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "%s has no common clock with the other sources, so they are taken to start together. Move it with --align "
             "SOURCE=OFFSET; perf needs -k mono to record the time of day.",
             entry->path);
    TRY(pfl_buffer_check(&message));
    return findings_add(findings, (struct findings_row){pfl_cstr("no_common_clock"), pfl_cstr("warning"),
                                                        pfl_cstr(entry->path), pfl_buffer_str(&message), NAN});
}

static pfl_error *conclude(void *combined, struct pfl_table_set *out)
{
    const struct joining *joining = combined;
    if (!pfl_tables_have_any(joining->fills, PFL_LIST(PROFILE_TABLES)) ||
        !pfl_tables_have(joining->fills, TABLE_io_logs))
        return NULL;
    SCOPED(pfl_clocks_free) struct pfl_clocks clocks = {0};
    SCOPED(pfl_busy_files_free) struct pfl_busy_files files = {0};
    TRY(pfl_align_clocks(joining->trace, joining->job, PFL_LIST(PROFILE_TABLES, &TABLE_io_logs), &clocks));
    for (size_t i = 0; i < joining->trace->entries.count; i++)
        clocks.of[i].kind = joining->sound[i] ? clocks.of[i].kind : PFL_CLOCK_NONE;
    TRY(pfl_find_busy_files(joining->trace, joining->job, &clocks, &files));
    for (uint32_t number = 0; files.list.count && number < joining->trace->entries.count; number++) {
        const struct pfl_clock *clock = &clocks.of[number];
        if (clock->kind == PFL_CLOCK_ASSUMED && clocks.assumed)
            TRY(warn_of_clock(&joining->trace->entries.at[number], out->of[TABLE_findings]));
        if (clock->kind != PFL_CLOCK_NONE && pfl_tables_have_any(clock->fills, PFL_LIST(PROFILE_TABLES)))
            TRY(match_source(joining,
                             (struct matching){&files, .shift = clock->shift, .lock = PTHREAD_MUTEX_INITIALIZER},
                             number, out->of[TABLE_io_functions]));
    }
    return NULL;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    *state = study->among > 1 ? study : NULL;
    return NULL;
}

static pfl_error *combine(void **combined, void *state)
{
    const struct pfl_study *study = state;
    struct joining *joining = *combined;
    if (!joining) {
        TRY(ALLOCATE(joining, 1));
        *joining = (struct joining){study->trace, study->job};
        *combined = joining;
        TRY(ALLOCATE(joining->sound, study->among));
    }
    pfl_tables_join(&joining->fills, study->source->fills);
    joining->sound[study->source->number] = true;
    return NULL;
}

static void destroy_combined(void *combined)
{
    free(((struct joining *)combined)->sound);
    free(combined);
}

static void drop_empty(const int64_t *rows, pfl_table_bits *given)
{
    pfl_tables_remove(given, TABLE_io_functions); // It takes a log and a profile.
}

const struct pfl_analysis pfl_overlap_analysis = {
    .needs = PFL_LIST(PROFILE_TABLES, &TABLE_io_logs),
    .gives = PFL_LIST(&TABLE_io_functions, &TABLE_findings),
    .reported = PFL_LIST(&TABLE_io_functions),
    .create = create,
    .combine = combine,
    .conclude = conclude,
    .destroy_combined = destroy_combined,
    .drop_empty = drop_empty,
    .write_pages = pfl_write_overlap_page,
    .stands_alone = PFL_LIST(&TABLE_io_functions),
};
