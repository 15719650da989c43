#include "subjects/profile/page/recorded.h"

#include "engine/scan.h"
#include "engine/stack_filter.h"
#include "import/stacks.h"
#include "subjects/profile/page/timeline.h"
#include "subjects/profile/tables.h"
#include "symbols/demangle.h"

enum { MOST_COSTS = 1000000 };

struct path {
    uint32_t parent;
    pfl_name name;
};

/** What one thread of the scan has collected of its partition. */
struct collected {
    VEC(struct path) paths;
    struct pfl_cost_run calls; /**< Its nodes are paths until it is committed. */
    pfl_open_sums sums;
    VEC(struct pfl_cost_run) samples; /**< Their nodes are rows of `stacks` until the scan is over. */
    struct pfl_map sample_index;
};

/** Marks the runs that are made of `thread_spans`, until the scan is over. */
enum { OF_SPANS = 16 };

struct scanning {
    struct pfl_recorded *recorded;
    struct collected *collected;
    unsigned threads;
    struct pfl_batch frames, stacks;
    VEC(struct pfl_cost_run) samples;
    pfl_name waiting; /**< The event whose samples weigh time off the CPU, or 0. */
    unsigned whole;   /**< PFL_RUN_WHOLE in the scan that passes over --focus, --ignore and --hide. */
};

static void free_runs(struct pfl_cost_run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(runs[i].costs.at);
    free(runs);
}

static void end_scanning(struct scanning *scanning)
{
    for (unsigned i = 0; scanning->collected && i < scanning->threads; i++) {
        struct collected *collected = &scanning->collected[i];
        free(collected->paths.at);
        free(collected->calls.costs.at);
        free(collected->sums.at);
        free_runs(collected->samples.at, collected->samples.count);
        pfl_map_free(&collected->sample_index);
    }
    free_runs(scanning->samples.at, scanning->samples.count);
    free(scanning->collected);
    pfl_batch_free(&scanning->frames);
    pfl_batch_free(&scanning->stacks);
}

void pfl_recorded_free(struct pfl_recorded *recorded)
{
    pfl_functions_free(&recorded->functions);
    free(recorded->regions.at);
    free(recorded->shown.at);
    pfl_tree_free(&recorded->tree);
    pfl_cost_runs_free(&recorded->runs);
    for (size_t i = 0; i < recorded->timed.count; i++)
        pfl_spans_free(&recorded->timed.at[i].spans);
    free(recorded->timed.at);
    pfl_map_free(&recorded->timed_index);
    pfl_rescan_close(&recorded->rescan);
}

pfl_error *pfl_recorded_region(struct pfl_recorded *recorded, pfl_name name, uint32_t *function)
{
    TRY(VEC_EXTEND(&recorded->regions, (size_t)name + 1, 0));
    if (!recorded->regions.at[name]) {
        pfl_name shown = name;
        if (!recorded->source->settings->options.no_demangle) {
            SCOPED_BUFFER(text);
            pfl_put_demangled(&text, pfl_dict_cstr(&recorded->source->names, name));
            TRY(pfl_buffer_check(&text));
            TRY(pfl_intern(&recorded->source->names, pfl_buffer_str(&text), &shown));
        }
        TRY(pfl_functions_region(&recorded->functions, shown, &recorded->regions.at[name]));
    }
    *function = recorded->regions.at[name];
    return NULL;
}

static pfl_name show_name(struct pfl_recorded *recorded, pfl_name name)
{
    if (VEC_EXTEND(&recorded->shown, (size_t)name + 1, 0)) {
        recorded->page->failed = true;
        return 0;
    }
    if (!recorded->shown.at[name])
        recorded->shown.at[name] = pfl_page_name(recorded->page, pfl_dict_str(&recorded->source->names, name));
    return recorded->shown.at[name];
}

struct pfl_function pfl_recorded_function(struct pfl_recorded *recorded, uint32_t function)
{
    struct pfl_function shown = recorded->functions.list.at[function];
    shown.name = show_name(recorded, shown.name);
    shown.module = show_name(recorded, shown.module);
    return shown;
}

static int64_t on_time_line(const struct pfl_recorded *recorded, int64_t time)
{
    return (int64_t)((uint64_t)time + (uint64_t)recorded->clock.shift);
}

static pfl_error *find_run(struct collected *collected, uint32_t track, pfl_name event, unsigned flags,
                           struct pfl_cost_run **out)
{
    uint64_t key = (uint64_t)flags << 32 | track;
    size_t index = pfl_map_get(&collected->sample_index, event, key);
    if (index == PFL_NONE) {
        index = collected->samples.count;
        TRY(VEC_PUSH(&collected->samples, (struct pfl_cost_run){track, event, flags}));
        TRY(pfl_map_put(&collected->sample_index, event, key, index));
    }
    *out = &collected->samples.at[index];
    return NULL;
}

static pfl_error *take_samples(const struct scanning *scanning, struct collected *collected,
                               const struct pfl_batch *batch)
{
    const struct pfl_source *source = scanning->recorded->source;
    struct samples_arrays rows = samples_of(batch);
    struct pfl_cost_run *run = NULL;
    for (size_t i = 0; i < batch->rows; i++) {
        bool timed = rows.time[i] != PFL_NULL_I64;
        unsigned flags = scanning->whole | (timed ? 0 : PFL_RUN_UNTIMED) |
                         (rows.event[i] == scanning->waiting ? PFL_RUN_WAITING : 0);
        if (!run || run->track != rows.track[i] || run->series != rows.event[i] || run->flags != flags)
            TRY(find_run(collected, rows.track[i], rows.event[i], flags, &run));
        int64_t weight = rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i];
        int64_t count = source->sums_calls     ? rows.period[i]
                        : source->sums_samples ? pfl_samples_summed(weight, rows.period[i])
                                               : 1;
        TRY(VEC_PUSH(&run->costs, (struct pfl_timed_cost){timed ? on_time_line(scanning->recorded, rows.time[i]) : 0,
                                                          weight, count, rows.stack[i]}));
    }
    return NULL;
}

static pfl_error *take_waits(const struct scanning *scanning, struct collected *collected,
                             const struct pfl_batch *batch)
{
    struct thread_spans_arrays rows = thread_spans_of(batch);
    const struct pfl_stack_filter *filter = scanning->whole ? NULL : scanning->recorded->rescan.opened->stacks;
    for (size_t i = 0; i < batch->rows; i++) {
        uint32_t stack = rows.stack[i];
        if (filter && stack < filter->verdicts.count)
            stack = filter->verdicts.at[stack].is_kept ? filter->verdicts.at[stack].shown : PFL_NONE;
        if (stack == PFL_NONE)
            continue;
        struct pfl_cost_run *run;
        TRY(find_run(collected, rows.track[i], scanning->waiting, scanning->whole | PFL_RUN_WAITING | OF_SPANS, &run));
        TRY(VEC_PUSH(&run->costs, (struct pfl_timed_cost){on_time_line(scanning->recorded, rows.start[i]),
                                                          rows.duration[i], 0, stack, true}));
    }
    return NULL;
}

// A partition of calls is one track. Starting at the grain that earlier ones have reached only saves work.
static pfl_error *take_calls(const struct scanning *scanning, struct collected *collected,
                             const struct pfl_batch *batch)
{
    const struct pfl_recorded *recorded = scanning->recorded;
    struct slices_arrays rows = slices_of(batch);
    struct pfl_cost_run *run = &collected->calls;
    if (batch->rows && !run->costs.count)
        *run = (struct pfl_cost_run){rows.track[0], 0, scanning->whole ? scanning->whole : PFL_RUN_NESTED,
                                     __atomic_load_n(&recorded->runs.grain, __ATOMIC_RELAXED), run->costs};
    for (size_t i = 0, count = batch->rows; i < count; i++)
        if (likely(rows.path[i] != PFL_NONE) && !(scanning->whole && rows.depth[i]))
            TRY(pfl_cost_run_add(run, &collected->sums, scanning->whole ? 0 : rows.path[i],
                                 on_time_line(recorded, rows.start[i]), rows.duration[i], !rows.resumed[i]));
    while (run->costs.count > recorded->runs.room && pfl_next_grain(&recorded->runs, run->grain))
        TRY(pfl_cost_run_coarsen(run, &collected->sums, pfl_next_grain(&recorded->runs, run->grain)));
    return NULL;
}

static pfl_error *take_paths(struct collected *collected, const struct pfl_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct call_paths_row row = call_paths_get(batch, i);
        TRY(VEC_EXTEND(&collected->paths, (size_t)row.path + 1, 0));
        collected->paths.at[row.path] = (struct path){row.parent, row.name};
    }
    return NULL;
}

static pfl_error *take(void *context, unsigned thread, const struct pfl_batch *batch)
{
    struct scanning *scanning = context;
    struct collected *collected = &scanning->collected[thread];
    pfl_table table = batch->schema->table;
    if (table == TABLE_frames)
        return pfl_batch_append(&scanning->frames, batch);
    if (table == TABLE_stacks)
        return pfl_batch_append(&scanning->stacks, batch);
    if (table == TABLE_samples)
        return take_samples(scanning, collected, batch);
    if (table == TABLE_thread_spans)
        return take_waits(scanning, collected, batch);
    if (table == TABLE_slices) {
        if (pfl_tables_have(scanning->recorded->source->fills, TABLE_call_paths))
            TRY(take_calls(scanning, collected, batch));
        return scanning->whole ? NULL : pfl_take_timed_slices(scanning->recorded, batch);
    }
    if (table == TABLE_call_paths)
        return take_paths(collected, batch);
    return NULL;
}

// Each path's `parent` is overwritten with its node.
static pfl_error *commit_calls(struct pfl_recorded *recorded, struct collected *collected)
{
    struct pfl_cost_run *run = &collected->calls;
    for (size_t i = 0; i < collected->paths.count; i++) {
        struct path *path = &collected->paths.at[i];
        uint32_t function, parent = path->parent == PFL_NONE ? 0 : collected->paths.at[path->parent].parent;
        TRY(pfl_recorded_region(recorded, path->name, &function));
        TRY(pfl_tree_child(&recorded->tree, parent, function, &path->parent));
    }
    pfl_cost_run_close(run, &collected->sums);
    for (size_t i = 0; run->flags & PFL_RUN_NESTED && i < run->costs.count; i++)
        run->costs.at[i].node = collected->paths.at[run->costs.at[i].node].parent;
    collected->paths.count = 0;
    TRY(pfl_cost_runs_take(&recorded->runs, run));
    return pfl_cost_runs_fit(&recorded->runs);
}

static pfl_error *commit(void *context, unsigned thread)
{
    struct scanning *scanning = context;
    struct collected *collected = &scanning->collected[thread];
    TRY(VEC_RESERVE(&scanning->samples, scanning->samples.count + collected->samples.count));
    for (size_t i = 0; i < collected->samples.count; i++)
        scanning->samples.at[scanning->samples.count++] = collected->samples.at[i];
    collected->samples.count = 0;
    pfl_map_free(&collected->sample_index);
    collected->sample_index = (struct pfl_map){0};
    return commit_calls(scanning->recorded, collected);
}

// Where a switch sample weighs its thread's waits, a window takes a part of each. So the page needs the waits.
static bool are_waits_the_samples(const struct scanning *scanning)
{
    uint64_t sums[2] = {0};
    for (size_t i = 0; i < scanning->samples.count; i++) {
        const struct pfl_cost_run *run = &scanning->samples.at[i];
        for (size_t at = 0; run->flags & PFL_RUN_WAITING && at < run->costs.count; at++)
            sums[(run->flags & OF_SPANS) != 0] += (uint64_t)run->costs.at[at].weight;
    }
    return sums[0] && sums[0] == sums[1];
}

static pfl_error *merge_stacks(struct scanning *scanning)
{
    struct pfl_recorded *recorded = scanning->recorded;
    SCOPED_FREE uint32_t *nodes = NULL;
    TRY(ALLOCATE(nodes, scanning->stacks.rows));
    TRY(pfl_functions_take(&recorded->functions, &scanning->frames));
    uint32_t truncated, unknown;
    TRY(pfl_tree_child(&recorded->tree, 0, PFL_TRUNCATED_FUNCTION, &truncated));
    TRY(pfl_tree_child(&recorded->tree, 0, PFL_UNKNOWN_FUNCTION, &unknown));
    for (size_t i = 0; i < scanning->stacks.rows; i++) {
        struct stacks_row row = stacks_get(&scanning->stacks, i);
        uint32_t parent = row.parent != PFL_NONE ? nodes[row.parent] : row.truncated ? truncated : 0;
        TRY(pfl_tree_child(&recorded->tree, parent, recorded->functions.of_frames.at[row.frame], &nodes[i]));
    }
    recorded->split_event = are_waits_the_samples(scanning) ? scanning->waiting : 0;
    for (size_t i = 0; i < scanning->samples.count; i++) {
        struct pfl_cost_run *run = &scanning->samples.at[i];
        if (run->flags & PFL_RUN_WAITING && !(run->flags & OF_SPANS) != !recorded->split_event)
            continue;
        run->flags &= ~OF_SPANS;
        for (struct pfl_timed_cost *cost = run->costs.at; cost < run->costs.at + run->costs.count; cost++)
            cost->node = run->flags & PFL_RUN_WHOLE ? 0 : cost->node == PFL_NONE ? unknown : nodes[cost->node];
        TRY(pfl_cost_runs_take(&recorded->runs, run));
    }
    return NULL;
}

static void read_summary(struct scanning *scanning)
{
    struct pfl_recorded *recorded = scanning->recorded;
    const struct pfl_batch *summary = recorded->tables->of[TABLE_summary];
    const struct pfl_batch *metrics = recorded->source->held.of[TABLE_metrics];
    recorded->runs.room = MOST_COSTS / recorded->parts;
    for (size_t i = 0; i < summary->rows; i++)
        recorded->runs.duration = MAX(recorded->runs.duration, summary_get(summary, i).duration);
    for (size_t i = 0; i < metrics->rows; i++)
        if (metrics_get(metrics, i).off_cpu)
            scanning->waiting = pfl_dict_find(&recorded->source->names, metrics_get(metrics, i).metric);
}

// Shares stay of what the other filters keep, in any span and for any threads.
static pfl_error *scan_whole(struct scanning *scanning, struct pfl_request request)
{
    struct pfl_filter filter = scanning->recorded->rescan.opened->filter;
    filter.names = NULL;
    request.filter = &filter;
    request.columns[TABLE_stacks] = request.columns[TABLE_frames] = request.columns[TABLE_call_paths] = 0;
    scanning->whole = PFL_RUN_WHOLE;
    return pfl_rescan_run(&scanning->recorded->rescan, &request, &(struct pfl_consumer){scanning, take, commit});
}

pfl_error *pfl_read_recorded(const struct pfl_pages *pages, const struct pfl_table_set *tables, struct pfl_page *page,
                             struct pfl_recorded *out)
{
    *out = (struct pfl_recorded){.tables = tables, .parts = pages->parts, .page = page};
    TRY(pfl_rescan_open(pages, tables, &out->rescan));
    struct pfl_source *source = out->source = out->rescan.opened->source;
    out->clock = pages->timeline->clocks.of[source->number];
    out->shares_time_line = pages->timeline->timed > 1;
    SCOPED(end_scanning)
    struct scanning scanning = {
        .recorded = out,
        .threads = out->rescan.workers,
        .frames = pfl_batch_of(TABLE_frames, source->number, &source->names),
        .stacks = pfl_batch_of(TABLE_stacks, source->number, &source->names),
    };
    TRY(ALLOCATE(scanning.collected, scanning.threads));
    TRY(pfl_functions_init(&out->functions, &source->names));
    TRY(pfl_choose_timed_tracks(out));
    read_summary(&scanning);
    struct pfl_request request = {.hides_stack_numbers = !out->rescan.opened->stacks};
    request.columns[TABLE_thread_spans] = scanning.waiting ? PFL_ALL_COLUMNS : 0;
    request.columns[TABLE_samples] = request.columns[TABLE_stacks] = request.columns[TABLE_call_paths] =
        PFL_ALL_COLUMNS;
    request.columns[TABLE_frames] = PFL_FUNCTION_COLUMNS;
    request.columns[TABLE_slices] = PFL_ALL_COLUMNS & ~(PFL_BIT(slices_recursive) | PFL_BIT(slices_args));
    request.adds_slices = true;
    TRY(pfl_rescan_run(&out->rescan, &request, &(struct pfl_consumer){&scanning, take, commit}));
    if (out->rescan.opened->stacks)
        TRY(scan_whole(&scanning, request));
    TRY(pfl_take_tracks_aside(out));
    TRY(merge_stacks(&scanning));
    return pfl_tree_lay_out(&out->tree, NULL, NULL);
}
