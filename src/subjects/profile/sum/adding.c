// Adds profiles to a sum, one at a time. Its memory grows with the distinct stacks, and by a few shares for each file.
#include "subjects/profile/sum/parts.h"

enum { PREFETCH_DISTANCE = 24, NAMES_PER_STEP = 1024, FRAMES_AT_ONCE = 32 };

static void free_scaffolding(struct pfl_sum *sum)
{
    pfl_stack_builder_free(&sum->loaded.stacks);
    pfl_trie_free(&sum->stacks);
    struct pfl_map *maps[] = {&sum->tracks, &sum->binaries, &sum->named_frames,
                              &sum->places, &sum->groups,   &sum->cost_index};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        pfl_map_free(maps[i]);
    free(TAKE(sum->names.at));
    free(TAKE(sum->frame_numbers.at));
    free(TAKE(sum->stack_numbers.at));
    free(TAKE(sum->hashes.at));
}

static void close_sum(struct pfl_source *source)
{
    struct pfl_sum *sum = source->state;
    if (!sum)
        return;
    free_scaffolding(sum);
    free(sum->costs.at);
    free(sum->first_costs.at);
    free(sum->members.at);
    free(sum->shares.at);
    pfl_loaded_close(source);
}

const struct pfl_reader pfl_sum_reader = {
    .name = "sum",
    .scanned = PFL_LIST(&TABLE_samples),
    .close = close_sum,
    .first_time = pfl_loaded_first_time,
    .begin = pfl_loaded_begin,
    .next = pfl_loaded_next,
    .end = pfl_loaded_end,
};

pfl_error *pfl_sum_create(const struct pfl_part *first, const struct pfl_job *job, struct pfl_source **out)
{
    const struct pfl_source *like = first->opened->source;
    TRY(ALLOCATE(*out, 1));
    struct pfl_source *source = *out;
    *source = (struct pfl_source){.settings = like->settings,
                                  .input.path = like->input.path,
                                  .format = like->format,
                                  .origin_unix_ns = PFL_NULL_I64,
                                  .sums_samples = true,
                                  .is_profile = true};
    pfl_dict_init(&source->names);
    TRY(pfl_table_set_init(&source->held, 0, &source->names));
    struct pfl_sum *sum;
    TRY(ALLOCATE(sum, 1));
    source->state = sum;
    sum->loaded = (struct pfl_loaded){source, job, {source}, .first_time = PFL_NULL_I64};
    return pfl_intern(&source->names, first->lead.metric, &sum->lead);
}

void pfl_sum_destroy(struct pfl_source *source)
{
    if (!source)
        return;
    close_sum(source);
    pfl_table_set_free(&source->held);
    pfl_losses_free(&source->losses);
    pfl_dict_free(&source->names);
    free(source);
}

bool pfl_sum_takes(const struct pfl_source *source, const struct pfl_part *part)
{
    const struct pfl_sum *sum = source->state;
    const struct pfl_batch *ours = source->held.of[TABLE_metrics];
    const struct pfl_batch *theirs = part->opened->source->held.of[TABLE_metrics];
    if (strcmp(source->format, part->opened->source->format) != 0 ||
        pfl_str_order(pfl_dict_str(&source->names, sum->lead), part->lead.metric) != 0 ||
        !sum->members.at[0].duration != !part->duration ||
        (sum->has_costs && part->whole.weight && sum->ends_in_unlocks != part->ends_in_unlocks))
        return false;
    for (size_t i = 0; i < ours->rows; i++)
        for (size_t j = 0; j < theirs->rows; j++)
            if (pfl_str_order(metrics_get(ours, i).metric, metrics_get(theirs, j).metric) == 0 &&
                pfl_str_order(metrics_get(ours, i).unit, metrics_get(theirs, j).unit) != 0)
                return false;
    return true;
}

// Replaces a name of the part with the sum's.
static inline pfl_error *rename_code(struct pfl_sum *sum, const struct pfl_part *part, pfl_name *name)
{
    if (unlikely(*name >= sum->names.count))
        TRY(VEC_EXTEND(&sum->names, (size_t)*name + NAMES_PER_STEP, 0));
    if (*name && !sum->names.at[*name])
        TRY(pfl_intern(&sum->loaded.source->names, pfl_dict_str(&part->opened->source->names, *name),
                       &sum->names.at[*name]));
    *name = sum->names.at[*name];
    return NULL;
}

static pfl_error *add_metrics(struct pfl_source *source, const struct pfl_part *part)
{
    const struct pfl_batch *metrics = part->opened->source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        struct metrics_row row = metrics_get(metrics, i);
        pfl_name name;
        TRY(pfl_intern(&source->names, row.metric, &name));
        row.table = pfl_cstr("samples");
        if (!pfl_source_metric(source, name).metric.at)
            TRY(metrics_add(source->held.of[TABLE_metrics], row));
    }
    return NULL;
}

static pfl_error *find_binary(struct pfl_sum *sum, const struct pfl_part *part, uint32_t *binary)
{
    struct pfl_source *source = sum->loaded.source;
    struct binaries_row row = binaries_get(part->rows.of[TABLE_binaries], *binary);
    pfl_name build_id, *names[] = {&row.module, &row.path, &row.kind, &row.symbols};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        TRY(rename_code(sum, part, names[i]));
    TRY(pfl_intern(&source->names, row.build_id, &build_id));
    *binary = pfl_map_get(&sum->binaries, build_id, row.path);
    if (*binary != PFL_NONE)
        return NULL;
    *binary = row.binary = (uint32_t)source->held.of[TABLE_binaries]->rows;
    TRY(binaries_add(source->held.of[TABLE_binaries], row));
    return pfl_map_put(&sum->binaries, build_id, row.path, *binary);
}

// Its names are the sum's.
static pfl_error *take_frame(struct pfl_sum *sum, const struct pfl_part *part, size_t index, struct frames_row *out)
{
    *out = frames_get(part->frames, index);
    TRY(rename_code(sum, part, &out->function));
    TRY(rename_code(sum, part, &out->module));
    TRY(rename_code(sum, part, &out->file));
    return out->binary == PFL_NONE ? NULL : find_binary(sum, part, &out->binary);
}

struct frame_key {
    uint32_t place; /**< PFL_NONE for a frame that is known by its address. */
    uint64_t line;
};

// It starts to fetch the frame's entry of `named_frames`.
static pfl_error *find_key(struct pfl_sum *sum, const struct frames_row *frame, struct frame_key *out)
{
    *out = (struct frame_key){PFL_NONE, (uint64_t)frame->function << 32 | frame->line};
    if (!frame->function || frame->binary != PFL_NONE)
        return NULL;
    uint64_t files = (uint64_t)frame->module << 32 | frame->file;
    out->place = (uint32_t)MIN(pfl_map_get(&sum->places, frame->inline_depth, files), sum->places.count);
    if (sum->named_frames.entries)
        __builtin_prefetch(&sum->named_frames.entries[pfl_hash(out->line, out->place) & sum->named_frames.mask]);
    return out->place == sum->places.count ? pfl_map_put(&sum->places, frame->inline_depth, files, out->place) : NULL;
}

// It loses its address, which differs between processes if their code is loaded at random places.
static pfl_error *add_named_frame(struct pfl_sum *sum, struct frames_row *frame, struct frame_key key, uint32_t *out)
{
    struct pfl_batch *frames = sum->loaded.source->held.of[TABLE_frames];
    *out = pfl_map_get(&sum->named_frames, key.place, key.line);
    if (*out != PFL_NONE)
        return NULL;
    *out = frame->frame = (uint32_t)frames->rows;
    frame->address = PFL_NULL_U64;
    TRY(frames_add(frames, *frame));
    return pfl_map_put(&sum->named_frames, key.place, key.line, *out);
}

static pfl_error *add_frames(struct pfl_sum *sum, const struct pfl_part *part)
{
    TRY(VEC_RESERVE(&sum->frame_numbers, part->frames->rows));
    for (size_t first = 0; first < part->frames->rows; first += FRAMES_AT_ONCE) {
        struct frames_row frames[FRAMES_AT_ONCE];
        struct frame_key keys[FRAMES_AT_ONCE];
        size_t count = MIN(part->frames->rows - first, FRAMES_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            TRY(take_frame(sum, part, first + i, &frames[i]));
            TRY(find_key(sum, &frames[i], &keys[i]));
        }
        uint32_t *numbers = sum->frame_numbers.at + first;
        for (size_t i = 0; i < count; i++)
            TRY(keys[i].place == PFL_NONE ? pfl_add_frame(&sum->loaded.stacks, frames[i], &numbers[i])
                                          : add_named_frame(sum, &frames[i], keys[i], &numbers[i]));
    }
    return NULL;
}

static pfl_error *add_stacks(struct pfl_sum *sum, const struct pfl_part *part)
{
    struct pfl_batch *out = sum->loaded.source->held.of[TABLE_stacks];
    size_t count = part->stacks->rows;
    struct stacks_arrays rows = stacks_of(part->stacks);
    TRY(VEC_RESERVE(&sum->stack_numbers, count));
    TRY(VEC_RESERVE(&sum->hashes, count));
    TRY(pfl_trie_reserve(&sum->stacks, count));
    const uint32_t *frames = sum->frame_numbers.at;
    uint32_t *hashes = sum->hashes.at, *numbers = sum->stack_numbers.at;
    for (size_t i = 0; i < count; i++)
        hashes[i] = pfl_stack_hash(rows.parent[i] == PFL_NONE ? 0 : hashes[rows.parent[i]], frames[rows.frame[i]]);
    for (size_t i = 0; i < count; i++) {
        uint32_t ahead = hashes[MIN(i + PREFETCH_DISTANCE, count - 1)];
        pfl_trie_prefetch(&sum->stacks, ahead);
        pfl_trie_prefetch(&sum->stacks, ahead + 2); // A search often runs into the next cache line.
        struct stacks_row row = {(uint32_t)out->rows, rows.parent[i] == PFL_NONE ? PFL_NONE : numbers[rows.parent[i]],
                                 frames[rows.frame[i]], rows.truncated[i]};
        uint64_t label = (uint64_t)row.frame << 1 | row.truncated;
        numbers[i] = pfl_trie_find(&sum->stacks, row.parent, label, hashes[i]);
        if (numbers[i] != PFL_NONE)
            continue;
        TRY(stacks_add(out, row));
        pfl_trie_put(&sum->stacks, row.parent, label, hashes[i], numbers[i] = row.stack);
    }
    return NULL;
}

// Threads of one name are one track.
static pfl_error *find_track(struct pfl_sum *sum, const struct pfl_part *part, uint32_t number, uint32_t *out)
{
    struct tracks_row track = pfl_blank_track();
    track.name = tracks_get(part->opened->source->held.of[TABLE_tracks], number).name;
    TRY(rename_code(sum, part, &track.name));
    *out = pfl_map_get(&sum->tracks, 0, track.name);
    if (*out != PFL_NONE)
        return NULL;
    TRY(pfl_add_track(sum->loaded.source, track, out));
    return pfl_map_put(&sum->tracks, 0, track.name, *out);
}

static pfl_error *add_costs(struct pfl_sum *sum, const struct pfl_part *part)
{
    size_t track_count = part->opened->source->held.of[TABLE_tracks]->rows;
    SCOPED_FREE uint32_t *tracks = NULL;
    TRY(ALLOCATE(tracks, track_count));
    for (uint32_t i = 0; i < track_count; i++)
        TRY(find_track(sum, part, i, &tracks[i]));
    TRY(VEC_EXTEND(&sum->first_costs, sum->loaded.source->held.of[TABLE_stacks]->rows, 0));
    for (size_t i = 0; i < part->costs.count; i++) {
        uint32_t ahead = part->costs.at[MIN(i + PREFETCH_DISTANCE, part->costs.count - 1)].stack;
        if (ahead != PFL_NONE)
            __builtin_prefetch(&sum->first_costs.at[sum->stack_numbers.at[ahead]]);
        struct pfl_part_cost cost = part->costs.at[i];
        if (llabs(cost.cost.weight) > INT64_MAX - sum->loaded.total_weight)
            return pfl_fail(PFL_LIMIT, part->opened->source->input.path, "report on fewer profiles at a time",
                            "with this profile, the weights add up to more than the limit of 2^63 - 1");
        sum->loaded.total_weight += llabs(cost.cost.weight);
        TRY(rename_code(sum, part, &cost.metric));
        TRY(rename_code(sum, part, &cost.labels));
        cost.track = tracks[cost.track];
        cost.stack = cost.stack == PFL_NONE ? PFL_NONE : sum->stack_numbers.at[cost.stack];
        uint64_t kind = (uint64_t)cost.metric << 32 | cost.labels;
        uint32_t group = (uint32_t)MIN(pfl_map_get(&sum->groups, cost.track, kind), sum->groups.count);
        if (group == sum->groups.count)
            TRY(pfl_map_put(&sum->groups, cost.track, kind, group));
        if (group == 0 && cost.stack != PFL_NONE) {
            sum->first_group = cost;
            pfl_add_cost(&sum->first_costs.at[cost.stack], cost.cost);
            continue;
        }
        uint32_t index = pfl_map_get(&sum->cost_index, group, cost.stack);
        if (index != PFL_NONE) {
            pfl_add_cost(&sum->costs.at[index].cost, cost.cost);
            continue;
        }
        TRY(pfl_map_put(&sum->cost_index, group, cost.stack, sum->costs.count));
        TRY(VEC_PUSH(&sum->costs, cost));
    }
    return NULL;
}

static pfl_error *add_losses(struct pfl_source *source, const char *path, const struct pfl_losses *losses)
{
    SCOPED_BUFFER(detail);
    for (size_t i = 0; i < losses->list.count; i++) {
        struct pfl_loss loss = losses->list.at[i];
        bool has_path = pfl_str_starts(pfl_cstr(loss.detail), path);
        pfl_buffer_set(&detail, "%s%s%s", has_path ? "" : path, has_path || !*loss.detail ? "" : ": ", loss.detail);
        TRY(pfl_buffer_check(&detail));
        loss.detail = detail.at;
        TRY(pfl_losses_add(&source->losses, &(struct pfl_losses){{&loss, 1, 1}}));
    }
    return NULL;
}

pfl_error *pfl_sum_add(struct pfl_source *source, const struct pfl_part *part, const struct pfl_losses *losses)
{
    struct pfl_sum *sum = source->state;
    const struct pfl_source *own = part->opened->source;
    sum->names.count = 0;
    TRY(add_metrics(source, part));
    TRY(add_frames(sum, part));
    TRY(add_stacks(sum, part));
    TRY(add_costs(sum, part));
    TRY(add_losses(source, own->input.path, losses));
    TRY(VEC_PUSH(&sum->members, (struct pfl_member){own->number, own->input.path, part->whole, part->draws,
                                                    part->duration, sum->shares.count, part->shares.count}));
    for (size_t i = 0; i < part->shares.count; i++) {
        struct pfl_function_share share = part->shares.at[i];
        TRY(rename_code(sum, part, &share.name));
        TRY(VEC_PUSH(&sum->shares, share));
    }
    sum->has_costs |= part->whole.weight != 0;
    sum->ends_in_unlocks |= part->ends_in_unlocks;
    source->summed++;
    return NULL;
}

static pfl_error *add_row(struct pfl_sum *sum, struct pfl_part_cost cost)
{
    struct samples_row row = {.track = cost.track,
                              .time = PFL_NULL_I64,
                              .event = cost.metric,
                              .weight = cost.cost.weight,
                              .stack = cost.stack,
                              .cpu = PFL_NONE,
                              .labels = cost.labels};
    return cost.cost.weight ? pfl_loaded_samples(&sum->loaded, row, cost.cost.count) : NULL;
}

// That a filter keeps nothing of some profiles is no fault of their sum.
static void forget_mismatches(struct pfl_losses *losses)
{
    size_t kept = 0;
    for (size_t i = 0; i < losses->list.count; i++) {
        struct pfl_loss loss = losses->list.at[i];
        if (strcmp(loss.kind->kind, "no_match") != 0) {
            losses->list.at[kept++] = loss;
            continue;
        }
        free(loss.detail);
        free(loss.remedy);
    }
    losses->list.count = kept;
}

pfl_error *pfl_sum_finish(struct pfl_source *source)
{
    struct pfl_sum *sum = source->state;
    free_scaffolding(sum);
    if (sum->loaded.total_weight)
        forget_mismatches(&source->losses);
    sum->loaded.total_weight = 0;
    struct pfl_part_cost first = sum->first_group;
    for (first.stack = 0; first.stack < sum->first_costs.count; first.stack++) {
        first.cost = sum->first_costs.at[first.stack];
        TRY(add_row(sum, first));
    }
    for (size_t i = 0; i < sum->costs.count; i++)
        TRY(add_row(sum, sum->costs.at[i]));
    free(TAKE(sum->first_costs.at));
    free(TAKE(sum->costs.at));
    TRY(pfl_loaded_finish(&sum->loaded));
    source->fills = PFL_TABLE_BITS(&TABLE_samples);
    return NULL;
}
