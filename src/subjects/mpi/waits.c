#include "subjects/mpi/waits.h"

#include "subjects/mpi/by_track.h"
#include "subjects/mpi/tables.h"

struct sum {
    enum pfl_wait_kind kind;
    uint32_t node, track, cause;
    uint32_t group; /**< Of its kind and node. */
    int64_t duration, count, longest;
};

typedef VEC(struct sum) sum_list;

struct summing {
    const struct pfl_study *study;
    const struct pfl_calls *calls;
    struct pfl_wait_sums *out;
    struct pfl_map group_index;
    VEC(struct sum) sums;
    sum_list *parts; /**< By slot. */
};

static pfl_error *find_group(struct summing *summing, enum pfl_wait_kind kind, uint32_t node, uint32_t *out)
{
    *out = pfl_map_get(&summing->group_index, kind, node);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)summing->out->groups.count;
    TRY(VEC_PUSH(&summing->out->groups, (struct pfl_wait_group){kind, node}));
    return pfl_map_put(&summing->group_index, kind, node, *out);
}

static pfl_error *sum_calls(const struct summing *summing, uint32_t track, sum_list *sums)
{
    const struct pfl_calls *calls = summing->calls;
    const struct pfl_period window = pfl_window(summing->study);
    SCOPED_MAP(index);
    for (uint32_t i = 0; i < calls->of[track].count; i++) {
        const struct pfl_mpi_call *call = pfl_call_at(calls, track, i);
        int64_t duration = pfl_wait_within(call, window);
        if (duration) {
            uint32_t node = pfl_call_node(calls, track, call);
            uint64_t key = (uint64_t)node << 32 | call->cause;
            size_t found = pfl_map_get(&index, call->kind, key);
            if (found == PFL_NONE) {
                found = sums->count;
                TRY(VEC_PUSH(sums, (struct sum){call->kind, node, track, call->cause}));
                TRY(pfl_map_put(&index, call->kind, key, found));
            }
            struct sum *sum = &sums->at[found];
            sum->duration += duration;
            sum->count++;
            sum->longest = MAX(sum->longest, duration);
        }
        TRY(pfl_records_pass(calls->store, &calls->of[track], i));
    }
    return NULL;
}

static pfl_error *sum_track(void *context, uint32_t track, unsigned slot)
{
    const struct summing *summing = context;
    sum_list own = summing->parts[slot]; // In place, it would share a cache line with another thread's.
    pfl_error *error = pfl_filter_keeps_track(summing->study->filter, track) ? sum_calls(summing, track, &own) : NULL;
    summing->parts[slot] = own;
    return error;
}

static pfl_error *add_part(void *context, unsigned slot)
{
    struct summing *summing = context;
    sum_list *part = &summing->parts[slot];
    for (size_t i = 0; i < part->count; i++) {
        struct sum sum = part->at[i];
        TRY(find_group(summing, sum.kind, sum.node, &sum.group));
        TRY(VEC_PUSH(&summing->sums, sum));
        summing->out->groups.at[sum.group].duration += sum.duration;
        summing->out->total += sum.duration;
        summing->out->between_processes += pfl_is_among_threads(sum.kind) ? 0 : sum.count;
    }
    part->count = 0;
    return NULL;
}

static int costliest_first(const void *left, const void *right)
{
    const struct pfl_wait_group *a = left, *b = right;
    int order = ORDER(b->duration, a->duration);
    order = order ? order : ORDER(a->kind, b->kind);
    return order ? order : ORDER(a->node, b->node);
}

static int by_group(const void *left, const void *right, void *context)
{
    const struct sum *a = left, *b = right;
    const struct pfl_wait_group *groups = context;
    int order = costliest_first(&groups[a->group], &groups[b->group]);
    order = order ? order : ORDER(a->track, b->track);
    return order ? order : ORDER(a->cause, b->cause);
}

static pfl_error *describe_group(const struct summing *summing, const struct pfl_wait_group *group,
                                 struct pfl_buffer *path, struct waits_row *row)
{
    const struct pfl_node *nodes = summing->calls->tree.nodes.at;
    path->size = 0;
    TRY(pfl_put_call_path(path, summing->study, &summing->calls->tree, group->node));
    row->kind = pfl_cstr(pfl_wait_kinds[group->kind].name);
    row->call_path = group->node ? pfl_buffer_str(path) : (struct pfl_str){0};
    TRY(pfl_region_text(summing->study, nodes[group->node].label, &row->name));
    return pfl_region_text(summing->study, nodes[nodes[group->node].parent].label, &row->caller);
}

static pfl_error *list_sums(struct summing *summing)
{
    struct sum *sums = summing->sums.at;
    qsort_r(sums, summing->sums.count, sizeof *sums, by_group, summing->out->groups.at);
    SCOPED_BUFFER(path);
    struct waits_row row = {0};
    for (size_t i = 0; i < summing->sums.count; i++) {
        if (!i || sums[i].group != sums[i - 1].group)
            TRY(describe_group(summing, &summing->out->groups.at[sums[i].group], &path, &row));
        row.track = sums[i].track;
        row.duration = sums[i].duration;
        row.count = sums[i].count;
        row.longest = sums[i].longest;
        row.cause = sums[i].cause;
        row.rank = pfl_rank_of(summing->study, row.track);
        row.cause_rank = pfl_rank_of(summing->study, row.cause);
        TRY(waits_add(summing->study->out->of[TABLE_waits], row));
    }
    return NULL;
}

pfl_error *pfl_sum_waits(const struct pfl_study *study, const struct pfl_calls *calls, struct pfl_wait_sums *out)
{
    struct summing summing = {.study = study, .calls = calls, .out = out};
    unsigned slots = pfl_track_slots(study, calls->track_count);
    TRY(ALLOCATE(summing.parts, slots));
    pfl_error *error =
        pfl_visit_tracks(study, &(struct pfl_track_visitor){&summing, calls->track_count, sum_track, add_part});
    if (!error && summing.sums.count && pfl_study_wants(study, TABLE_waits))
        error = list_sums(&summing);
    VEC_SORT(&out->groups, costliest_first);
    pfl_map_free(&summing.group_index);
    for (unsigned slot = 0; slot < slots; slot++)
        free(summing.parts[slot].at);
    free(summing.parts);
    free(summing.sums.at);
    return error;
}
