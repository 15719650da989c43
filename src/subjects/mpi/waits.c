#include "subjects/mpi/waits.h"

#include "subjects/mpi/tables.h"

struct sum {
    uint32_t group, track, cause;
    int64_t duration, count, longest;
};

struct summing {
    const struct pfl_study *study;
    const struct pfl_calls *calls;
    struct pfl_wait_sums *out;
    struct pfl_map group_index;
    VEC(struct sum) sums;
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

static pfl_error *sum_track(struct summing *summing, uint32_t track)
{
    const struct pfl_calls *calls = summing->calls;
    SCOPED_MAP(index);
    for (uint32_t i = 0; i < calls->of[track].count; i++) {
        const struct pfl_mpi_call *call = pfl_call_at(calls, track, i);
        int64_t duration = pfl_wait_within(call, pfl_window(summing->study));
        if (!duration)
            continue;
        uint32_t group;
        TRY(find_group(summing, call->kind, pfl_call_node(calls, track, call), &group));
        size_t found = pfl_map_get(&index, group, call->cause);
        if (found == PFL_NONE) {
            found = summing->sums.count;
            TRY(VEC_PUSH(&summing->sums, (struct sum){group, track, call->cause}));
            TRY(pfl_map_put(&index, group, call->cause, found));
        }
        struct sum *sum = &summing->sums.at[found];
        sum->duration += duration;
        sum->count++;
        sum->longest = MAX(sum->longest, duration);
        summing->out->groups.at[group].duration += duration;
        summing->out->total += duration;
        summing->out->between_processes += !pfl_is_among_threads(call->kind);
    }
    return pfl_record_store_check(calls->store);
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
        TRY(waits_add(&summing->study->out->of[TABLE_waits], row));
    }
    return NULL;
}

pfl_error *pfl_sum_waits(const struct pfl_study *study, const struct pfl_calls *calls, struct pfl_wait_sums *out)
{
    struct summing summing = {.study = study, .calls = calls, .out = out};
    pfl_error *error = NULL;
    for (uint32_t track = 0; !error && track < calls->track_count; track++)
        if (pfl_filter_keeps_track(study->filter, track))
            error = sum_track(&summing, track);
    if (!error && summing.sums.count && pfl_study_wants(study, TABLE_waits))
        error = list_sums(&summing);
    VEC_SORT(&out->groups, costliest_first);
    pfl_map_free(&summing.group_index);
    free(summing.sums.at);
    return error;
}
