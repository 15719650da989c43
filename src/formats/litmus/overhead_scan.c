// Scans an overhead trace. If the order of its samples does not matter, ranges of it are read side by side. Otherwise
// one thread may read and sort a block while another pairs the one before.
#include "formats/litmus/overheads.h"
#include "formats/litmus/ranges.h"
#include "table/schemas/litmus.h"

enum { MOST_SLOTS = 4, BLOCKS_PER_STEP = 256, STREAMED_BLOCKS_PER_STEP = 4, FURTHEST_INSERTION = 32 };
/** These come before any range, so that the guesses know the common events. */
enum { FIRST_BLOCKS = 2 };

static const struct pfl_loss_kind lost_records = {
    "lost_records", "a record is missing", "records are missing",
    "maxima may be too low; trace fewer events, or raise CONFIG_SCHED_OVERHEAD_TRACE_SHIFT", false};
static const struct pfl_loss_kind strays = {"stray_records", "a record is blank, or has a number far out of sequence",
                                            "records are blank, or have numbers far out of sequence",
                                            "the file may be damaged; copy it again", false};
static const struct pfl_loss_kind holes = {"holes", "there is a hole in the sequence numbers",
                                           "holes break the sequence numbers",
                                           "pairs that span one count as incomplete", true};
static const struct pfl_loss_kind reordered = {"reordered", "a record was put back in order",
                                               "records were put back in order",
                                               "that is normal where CPUs share a buffer", true};
static const struct pfl_loss_kind refused = {
    "refused_moves", "a late record was left out of order", "moves of late records were refused",
    "it would have overtaken a record of its own CPU or task, so it counts as a hole", true};
static const struct pfl_loss_kind struck_out = {"struck_out", "a record was struck out for its time",
                                                "records were struck out for their times",
                                                "that happens when a trace point is preempted", true};
static const struct pfl_loss_kind dropped = {"dropped_samples", "a sample was dropped", "samples were dropped",
                                             "`perfloom table overhead_losses` gives the reasons", true};

struct scanning {
    struct pfl_scan *scan;
    const struct ft_trace *trace;
    uint32_t event; /**< The only one wanted, or PFL_NONE. */
    unsigned slots;
    struct ft_block *blocks;
    VEC(struct ft_sample) waiting; /**< For earlier STARTs to end, if the order matters. */
    uint64_t released;
    struct ft_pass *pass;
    struct ft_ranges ranges; /**< Without a `job` if the scan cannot use them. */
    bool guessed_badly;      /**< In the step before. */
};

static double rate_of(const struct ft_trace *trace, unsigned event)
{
    return event < FT_SINGLES ? trace->cpu_mhz : NAN;
}

static pfl_name unit_of(const struct ft_trace *trace, unsigned event)
{
    return event < FT_SINGLES && isnan(trace->cpu_mhz) ? trace->cycles : trace->ns;
}

static void fill_details(const struct ft_trace *trace, const struct ft_sample *samples, size_t count,
                         struct pfl_batch *batch)
{
    struct overhead_samples_arrays out = overhead_samples_of(batch);
    for (size_t row = batch->rows; count--; row++, samples++) {
        bool single = samples->event >= FT_SINGLES;
        double rate = rate_of(trace, samples->event);
        out.event[row] = trace->events[samples->event];
        out.pid[row] = trace->file.old ? PFL_NULL_I64 : (int64_t)(samples->start >> FT_TIME_BITS);
        out.value[row] = isnan(rate) ? (double)samples->value : (double)samples->value * 1000 / rate;
        out.unit[row] = unit_of(trace, samples->event);
        out.start[row] = single ? PFL_NULL_U64 : samples->start & ft_time_mask(&trace->file);
        out.end[row] = single ? PFL_NULL_U64 : samples->end;
    }
}

static pfl_error *add_samples(const struct scanning *scanning, const struct ft_sample *samples, size_t count,
                              struct pfl_batch *batch)
{
    static const uint64_t bare = PFL_BIT(overhead_samples_id) | PFL_BIT(overhead_samples_cpu) |
                                 PFL_BIT(overhead_samples_raw) | PFL_COLUMN_BIT(PFL_SOURCE_COLUMN);
    for (size_t some; count; count -= some, samples += some) {
        TRY(pfl_batch_reserve(batch));
        some = MIN(count, batch->capacity - batch->rows);
        struct overhead_samples_arrays out = overhead_samples_of(batch);
        size_t first = batch->rows;
#pragma GCC unroll 4
        for (size_t i = 0; i < some; i++)
            out.id[first + i] = samples[i].event;
#pragma GCC unroll 4
        for (size_t i = 0; i < some; i++)
            out.raw[first + i] = samples[i].value;
        for (size_t i = 0; pfl_scan_wants(scanning->scan, TABLE_overhead_samples, overhead_samples_cpu) && i < some;
             i++)
            out.cpu[first + i] = samples[i].cpu;
        if (scanning->scan->request->columns[TABLE_overhead_samples] & ~bare)
            fill_details(scanning->trace, samples, some, batch);
        batch->rows += some;
    }
    return NULL;
}

// Most STARTs lie in the chunk that their pair ends in, and go straight to their place there. The few from earlier
// chunks are inserted, so that little or nothing is left to sort.
static pfl_error *hold_samples(struct scanning *scanning, const struct ft_sample *samples, size_t count, uint64_t first,
                               size_t records)
{
    TRY(VEC_RESERVE(&scanning->waiting, scanning->waiting.count + count));
    struct ft_sample *waiting = scanning->waiting.at;
    uint16_t places[FT_CHUNK];
    memset(places, 0, records * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        if (samples[i].position >= first) {
            places[samples[i].position - first] = (uint16_t)(i + 1);
            continue;
        }
        size_t at = scanning->waiting.count++, least = at - MIN(at, FURTHEST_INSERTION);
        for (; at > least && waiting[at - 1].position > samples[i].position; at--)
            waiting[at] = waiting[at - 1];
        waiting[at] = samples[i];
    }
    size_t placed = 0;
    for (size_t i = 0; i < records; i++) {
        places[placed] = places[i];
        placed += places[i] != 0;
    }
    for (size_t i = 0; i < placed; i++)
        waiting[scanning->waiting.count++] = samples[places[i] - 1];
    return NULL;
}

static int by_position(const void *left, const void *right)
{
    return ORDER(((const struct ft_sample *)left)->position, ((const struct ft_sample *)right)->position);
}

static pfl_error *release_samples(struct scanning *scanning)
{
    uint64_t limit = ft_earliest_open(&scanning->pass->pairer, scanning->event);
    if (!scanning->waiting.count || (limit == scanning->released && limit != UINT64_MAX))
        return NULL;
    scanning->released = limit;
    VEC_SORT(&scanning->waiting, by_position);
    struct ft_sample *waiting = scanning->waiting.at;
    size_t count = FIRST_WITHOUT(i, 0, scanning->waiting.count, waiting[i].position < limit);
    TRY(add_samples(scanning, waiting, count, scanning->scan->tables[TABLE_overhead_samples]));
    scanning->waiting.count -= count;
    memmove(waiting, waiting + count, scanning->waiting.count * sizeof *waiting);
    return NULL;
}

static pfl_error *sort_block(void *context, size_t index, unsigned slot, bool *end)
{
    struct scanning *scanning = context;
    *end = ft_sorter_is_done(&scanning->pass->sorter);
    return *end ? NULL : ft_sorter_next(&scanning->pass->sorter, &scanning->blocks[slot]);
}

static size_t keep_event(struct ft_sample *samples, size_t count, uint32_t event)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        samples[kept] = samples[i];
        kept += samples[i].event == event;
    }
    return kept;
}

static pfl_error *pair_records(void *context, struct ft_pairer *pairer, const struct ft_block *block,
                               struct pfl_batch *out)
{
    struct scanning *scanning = context;
    struct ft_sample samples[FT_CHUNK];
    const uint16_t *hole = block->holes;
    for (size_t first = 0, records, count; first < block->count; first += records, hole += first == *hole) {
        uint64_t position = pairer->position;
        records = MIN(*hole - first, FT_CHUNK);
        TRY(ft_pair(pairer, block->records + first, records, samples, &count));
        if (!out)
            continue;
        count = scanning->event == PFL_NONE ? count : keep_event(samples, count, scanning->event);
        TRY(scanning->scan->request->ordered ? hold_samples(scanning, samples, count, position, records)
                                             : add_samples(scanning, samples, count, out));
    }
    return NULL;
}

static pfl_error *pair_block(void *context, size_t index, unsigned slot)
{
    struct scanning *scanning = context;
    TRY(pair_records(scanning, &scanning->pass->pairer, &scanning->blocks[slot],
                     scanning->scan->tables[TABLE_overhead_samples]));
    return scanning->waiting.count ? release_samples(scanning) : NULL;
}

static pfl_error *list_event(const struct scanning *scanning, unsigned id, int64_t *lost_in_all)
{
    const struct ft_trace *trace = scanning->trace;
    struct pfl_batch *losses = scanning->scan->tables[TABLE_overhead_losses],
                     *metrics = scanning->scan->tables[TABLE_metrics];
    const struct ft_pairer *pairer = &scanning->pass->pairer;
    bool single = id >= FT_SINGLES, present = false;
    for (unsigned number = 0; number < FT_CPUS; number++) {
        const struct ft_cpu *cpu = pairer->cpus[number];
        int64_t struck = cpu && !single ? scanning->pass->sorter.struck_starts[number][id / 2] : 0;
        if (!cpu || !(struck || ft_has_seen(pairer, number, id) || (!single && ft_has_seen(pairer, number, id + 1))))
            continue;
        present = true;
        const int64_t *lost = cpu->lost[id];
        *lost_in_all += struck;
        for (enum ft_loss reason = 0; reason < FT_LOSSES; reason++)
            *lost_in_all += lost[reason];
        if (losses)
            TRY(overhead_losses_add(
                losses, (struct overhead_losses_row){trace->events[id], number, id, unit_of(trace, id),
                                                     rate_of(trace, id), lost[FT_HOLE], lost[FT_TRACE_ENDED],
                                                     lost[FT_RESTARTED], lost[FT_OTHER_RECORD], lost[FT_BAD_TIME],
                                                     lost[FT_INTERRUPTED], lost[FT_NON_RT],
                                                     lost[FT_INTERRUPTED_BETWEEN], lost[FT_BEFORE_FIRST_END], struck}));
    }
    if (!present || !metrics)
        return NULL;
    const struct pfl_dict *names = &scanning->scan->source->names;
    return metrics_add(metrics, (struct metrics_row){pfl_dict_str(names, trace->events[id]),
                                                     pfl_dict_str(names, unit_of(trace, id)),
                                                     pfl_cstr("overhead_samples"), NAN, false});
}

static pfl_error *conclude(struct scanning *scanning)
{
    ft_pairer_abandon(&scanning->pass->pairer, FT_TRACE_ENDED);
    TRY(release_samples(scanning));
    int64_t lost = 0;
    for (unsigned id = 0; id < FT_IDS; id++)
        if (ft_is_event(id) && (scanning->event == PFL_NONE || scanning->event == id))
            TRY(list_event(scanning, id, &lost));
    const struct ft_sorter *sorter = &scanning->pass->sorter;
    struct pfl_losses *losses = &scanning->scan->losses;
    TRY(pfl_lose(losses, &lost_records, sorter->missing, "%s", ""));
    TRY(pfl_lose(losses, &strays, sorter->strays, "%s", ""));
    TRY(pfl_lose(losses, &holes, sorter->holes, "%s", ""));
    TRY(pfl_lose(losses, &reordered, sorter->moved, "%s", ""));
    TRY(pfl_lose(losses, &refused, sorter->refused, "%s", ""));
    TRY(pfl_lose(losses, &struck_out, sorter->struck, "%s", ""));
    return pfl_lose(losses, &dropped, lost, "%s", "");
}

pfl_error *ft_scan_begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    const struct ft_trace *trace = scan->source->state;
    if (scan->filter->metric == PFL_NONE || pfl_filter_has_window(scan->filter) || scan->filter->tracks)
        return NULL;
    struct scanning *scanning;
    TRY(ALLOCATE(scanning, 1));
    *cursor = scanning;
    scanning->scan = scan;
    scanning->trace = trace;
    scanning->event = trace->event;
    scanning->slots = pfl_pool_slots(scan->job->caller->pool, MIN(trace->file.records / FT_BLOCK, MOST_SLOTS));
    TRY(ft_pass_create(&trace->file, scan->source->settings->options.best_effort || scan->request->best_effort,
                       &scanning->pass));
    struct pfl_batch *samples = scan->tables[TABLE_overhead_samples];
    if (scanning->slots > 1 && (!samples || (samples->drain && !scan->request->ordered)))
        scanning->ranges = (struct ft_ranges){
            scan->job, &scanning->pass, samples, samples ? scan->request->reducer : NULL, scanning, pair_records};
    return ALLOCATE(scanning->blocks, scanning->slots);
}

// A stream's batch grows until the step is over, so its steps are short.
pfl_error *ft_scan_next(void *cursor, struct pfl_progress *progress)
{
    struct scanning *scanning = cursor;
    const struct pfl_batch *samples = scanning->scan->tables[TABLE_overhead_samples];
    size_t blocks = samples && !samples->drain ? STREAMED_BLOCKS_PER_STEP : BLOCKS_PER_STEP;
    uint64_t read = scanning->pass->sorter.read;
    if (scanning->ranges.job && read && !scanning->guessed_badly) {
        TRY(ft_ranges_next(&scanning->ranges, &scanning->guessed_badly));
    } else {
        scanning->guessed_badly = false;
        blocks = scanning->ranges.job && !read ? FIRST_BLOCKS : blocks;
        TRY(pfl_pool_run(scanning->scan->job->caller->pool,
                         &(struct pfl_pipeline){scanning, blocks, scanning->slots, sort_block, NULL, pair_block}));
    }
    progress->fraction = (double)scanning->pass->sorter.given / (double)scanning->trace->file.records;
    progress->done = ft_sorter_is_done(&scanning->pass->sorter);
    return progress->done ? conclude(scanning) : NULL;
}

void ft_scan_end(void *cursor)
{
    struct scanning *scanning = cursor;
    ft_pass_destroy(scanning->pass);
    ft_ranges_free(&scanning->ranges);
    free(scanning->blocks);
    free(scanning->waiting.at);
    free(scanning);
}
