#include "import/slices.h"

#include "import/work_log.h"

enum { DEEPEST_STACK = 1 << 18 };

static const struct pfl_loss_kind unclosed = {
    "unclosed_regions", "a region was never left", "regions were never left",
    "each ends at its track's last event, so its time is a guess; check that the program ended and the tracer flushed",
    false};
static const struct pfl_loss_kind misnested = {
    "misnested_regions", "an exit names another region than the innermost one",
    "exits name another region than the innermost one",
    "each ended the innermost one, so time may be charged to a neighbour; check the instrumentation", false};
static const struct pfl_loss_kind stray = {
    "unmatched_leaves", "an exit has no entry", "exits have no entry",
    "they were left out; this is usual when recording starts late, or a task moves between threads", false};

bool pfl_filter_keeps_slices(const struct pfl_scan *scan, pfl_name other_metric)
{
    pfl_name metric = scan->filter->metric;
    return !metric || metric == other_metric ||
           (metric != PFL_NONE && pfl_str_is(pfl_dict_str(&scan->source->names, metric), "time"));
}

static int64_t clip(const struct pfl_filter *filter, int64_t time)
{
    return MIN(MAX(time, filter->from), filter->to);
}

static pfl_error *discard(void *consumer, const struct pfl_batch *batch)
{
    return NULL;
}

pfl_error *pfl_slices_init(struct pfl_slice_builder *builder, struct pfl_scan *scan, uint32_t track)
{
    bool wanted =
        scan->tables[TABLE_slices] && pfl_filter_keeps_track(scan->filter, track) && pfl_filter_keeps_slices(scan, 0);
    *builder = (struct pfl_slice_builder){
        .scan = scan,
        .track = track,
        .rows = wanted ? scan->tables[TABLE_slices] : &builder->unwanted,
        .unwanted = pfl_batch_of(TABLE_slices, scan->source->number, &scan->source->names),
        .with_paths = scan->tables[TABLE_call_paths] || pfl_scan_wants(scan, TABLE_slices, slices_path),
    };
    builder->unwanted.drain = discard;
    builder->pieces = (struct pfl_slice_pieces){scan->filter, &scan->source->names, builder->rows};
    return VEC_PUSH(&builder->stack, (struct pfl_open_call){.path = PFL_NONE, .depth = PFL_NONE});
}

void pfl_slices_free(struct pfl_slice_builder *builder)
{
    pfl_batch_free(&builder->unwanted);
    free(builder->stack.at);
    free(builder->open_counts.at);
    free(builder->sums.at);
    free(builder->sum_places.at);
    pfl_map_free(&builder->slots);
    pfl_path_index_free(&builder->paths);
    pfl_pieces_free(&builder->pieces);
}

bool pfl_slices_may_sum(const struct pfl_slice_builder *builder)
{
    const struct pfl_scan *scan = builder->scan;
    return scan->request->sums && builder->rows != &builder->unwanted && !builder->with_paths && !scan->filter->names;
}

pfl_error *pfl_slices_give_sums(struct pfl_slice_builder *builder)
{
    if (!builder->with_sums)
        return NULL;
    for (; pfl_slices_depth(builder); builder->stack.count--) {
        const struct pfl_open_call *call = pfl_slices_top(builder);
        pfl_slices_sum(builder, call->callee)->total = call->total;
    }
    const struct pfl_sum_sink *sink = builder->scan->request->sums;
    return sink->take(sink->context, builder->scan->worker, builder->sums.at, builder->sums.count);
}

static pfl_error *lose(struct pfl_slice_builder *builder, const struct pfl_loss_kind *kind, size_t count, pfl_name name)
{
    const struct pfl_source *source = builder->scan->source;
    SCOPED_BUFFER(track);
    pfl_put_track(&track, source, builder->track);
    return pfl_lose(&builder->scan->losses, kind, (int64_t)count, "%s on %s", pfl_dict_cstr(&source->names, name),
                    pfl_buffer_cstr(&track));
}

pfl_error *pfl_slices_lose_unclosed(struct pfl_slice_builder *builder, size_t count, pfl_name name)
{
    return count ? lose(builder, &unclosed, count, name) : NULL;
}

pfl_error *pfl_slices_callee(struct pfl_slice_builder *builder, pfl_name name, pfl_name category,
                             struct pfl_callee *out)
{
    *out = (struct pfl_callee){0, name, category, pfl_map_get(&builder->slots, 0, name)};
    if (out->slot != PFL_NONE)
        return NULL;
    out->slot = (uint32_t)builder->open_counts.count;
    TRY(VEC_PUSH(&builder->open_counts, 0));
    if (builder->scan->filter->names)
        TRY(pfl_pieces_add_name(&builder->pieces, name));
    return pfl_map_put(&builder->slots, 0, name, out->slot);
}

static pfl_error *find_path(struct pfl_slice_builder *builder, struct pfl_open_call *call)
{
    const struct pfl_open_call *caller = pfl_slices_top(builder);
    pfl_name name = call->callee.name;
    call->hash = pfl_path_hash(caller->hash, name);
    uint64_t key = pfl_path_key(caller->path, name);
    call->path = builder->paths.slots ? pfl_path_find(&builder->paths, key, call->hash) : PFL_NONE;
    if (call->path != PFL_NONE)
        return NULL;
    call->path = pfl_path_count(&builder->paths);
    TRY(pfl_path_add(&builder->paths, key, call->hash));
    struct pfl_batch *rows = builder->scan->tables[TABLE_call_paths];
    if (!rows || !pfl_filter_keeps_track(builder->scan->filter, builder->track))
        return NULL;
    return call_paths_add(rows, (struct call_paths_row){builder->track, call->path, caller->path, name});
}

static pfl_error *place_sum(struct pfl_slice_builder *builder, struct pfl_callee callee)
{
    TRY(VEC_EXTEND(&builder->sum_places, (size_t)callee.slot + 1, 0xff));
    if (builder->sum_places.at[callee.slot] != PFL_NONE)
        return NULL;
    TRY(VEC_EXTEND(&builder->sums, PFL_SUMS_BY_KEY, 0));
    size_t place = callee.key % PFL_SUMS_BY_KEY;
    if (!callee.key || builder->sums.at[place].callee.key)
        place = builder->sums.count;
    TRY(VEC_EXTEND(&builder->sums, place + 1, 0));
    builder->sums.at[place].callee = callee;
    builder->sum_places.at[callee.slot] = (uint32_t)place;
    return NULL;
}

pfl_error *pfl_slices_enter(struct pfl_slice_builder *builder, struct pfl_callee callee, int64_t now, bool resumed)
{
    const struct pfl_scan *scan = builder->scan;
    if (pfl_slices_depth(builder) == DEEPEST_STACK) {
        SCOPED_BUFFER(track);
        pfl_put_track(&track, scan->source, builder->track);
        return pfl_fail(PFL_LIMIT, scan->source->input.path, "check that the tracer records exits too",
                        "regions nest more than %d deep on %s", DEEPEST_STACK, pfl_buffer_cstr(&track));
    }
    int64_t start = clip(scan->filter, now);
    struct pfl_open_call call = {.callee = callee,
                                 .start = start,
                                 .uncharged = start - builder->charged,
                                 .path = PFL_NONE,
                                 .depth = (uint32_t)pfl_slices_depth(builder),
                                 .resumed = resumed,
                                 .early = now < scan->filter->from,
                                 .late = now >= scan->filter->to};
    if (call.resumed || call.early || call.late || scan->filter->names)
        call.callee.key = 0;
    if (scan->filter->names && pfl_pieces_hide(&builder->pieces, callee.slot)) {
        call.path = pfl_slices_top(builder)->path;
        call.hash = pfl_slices_top(builder)->hash;
    } else if (builder->with_paths && !call.late) {
        TRY(find_path(builder, &call));
    }
    if (scan->filter->names) {
        pfl_pieces_set_args(&builder->pieces, pfl_slices_top(builder)->args);
        TRY(pfl_pieces_enter(&builder->pieces, callee.slot,
                             (struct slices_row){builder->track, callee.name, callee.category, now, .path = call.path,
                                                 .recursive = builder->open_counts.at[callee.slot] != 0,
                                                 .resumed = resumed}));
        call.depth = (uint32_t)builder->pieces.shown.count - 1;
    }
    if (builder->with_sums) {
        TRY(place_sum(builder, callee));
        call.total = pfl_slices_sum(builder, callee)->total;
        builder->has_displaced_sum |=
            callee.key && builder->sums.at[callee.key % PFL_SUMS_BY_KEY].callee.key != callee.key;
    }
    TRY(builder->work ? pfl_work_log_enter(builder->work, &call) : NULL);
    builder->open_counts.at[callee.slot]++;
    return VEC_PUSH(&builder->stack, call);
}

static pfl_error *pop(struct pfl_slice_builder *builder, int64_t now)
{
    const struct pfl_filter *filter = builder->scan->filter;
    pfl_slices_clear_key(builder);
    struct pfl_open_call call = builder->stack.at[--builder->stack.count];
    int64_t end = clip(filter, now), self = end - builder->charged - call.uncharged;
    builder->charged += self;
    bool recursive = --builder->open_counts.at[call.callee.slot] != 0;
    if (filter->names) {
        pfl_pieces_set_args(&builder->pieces, call.args);
        return pfl_pieces_leave(&builder->pieces, now);
    }
    bool is_outside = call.late || (call.early && end <= filter->from);
    if (builder->with_sums)
        pfl_add_to_sum(pfl_slices_sum(builder, call.callee), &call, !is_outside && !call.resumed, self, end);
    if (is_outside || builder->with_sums)
        return NULL;
    struct slices_row row = {
        builder->track, call.callee.name, call.callee.category, call.start, end - call.start, self, call.depth,
        call.path,      recursive,        call.resumed,         call.args};
    return builder->work ? pfl_work_log_leave(builder->work, &row) : slices_add(builder->rows, row);
}

pfl_error *pfl_slices_leave(struct pfl_slice_builder *builder, pfl_name name, int64_t now, size_t floor)
{
    size_t depth = pfl_slices_depth(builder);
    bool matches = !name || pfl_slices_top(builder)->callee.name == name;
    if (!depth || (depth <= floor && !matches))
        return lose(builder, &stray, 1, name);
    if (!matches)
        TRY(lose(builder, &misnested, 1, name));
    return pop(builder, now);
}

pfl_error *pfl_slices_leave_all(struct pfl_slice_builder *builder, int64_t now, bool unexpected)
{
    if (unexpected)
        TRY(pfl_slices_lose_unclosed(builder, pfl_slices_depth(builder), pfl_slices_top(builder)->callee.name));
    while (pfl_slices_depth(builder))
        TRY(pop(builder, now));
    return NULL;
}
