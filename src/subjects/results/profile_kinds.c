#include "subjects/results/profile_kinds.h"

#include "import/tracks.h"
#include "subjects/profile/origins/origins.h"
#include "subjects/profile/tables.h"

enum kind { OTHER = 1, MUTEX = 2, BLOCK = 4, UNCONTENDED = 8, HEAP = 16, ALLOCS = 32 };

static enum kind kind_of(const struct pfl_table_set *tables, const pfl_trace *trace)
{
    const struct pfl_reader *reader = trace->entries.at[tables->of[TABLE_sources]->source].reader;
    if (!tables->of[TABLE_metrics]->rows || !reader || !reader->has_profile_kinds)
        return OTHER;
    struct metrics_row lead = metrics_get(tables->of[TABLE_metrics], 0);
    if (pfl_metric_kind(lead) != PFL_MEASURES_WAIT)
        return pfl_str_is(lead.metric, "inuse_space") ? HEAP : pfl_str_is(lead.metric, "alloc_space") ? ALLOCS : OTHER;
    if (trace->names.patterns.count)
        return OTHER; // The frames that tell may be hidden.
    const struct pfl_batch *profile = tables->of[TABLE_profile];
    for (size_t i = 0; i < profile->rows; i++)
        if (profile_get(profile, i).self > 0 && pfl_is_unlock(profile_get(profile, i).name))
            return MUTEX;
    return profile->rows ? BLOCK : UNCONTENDED;
}

pfl_error *pfl_note_kinds(struct pfl_side *side, const pfl_trace *trace)
{
    for (size_t i = 0; i < side->answers.count; i++)
        TRY(VEC_PUSH(&side->kinds, (struct pfl_source_kind){kind_of(&side->answers.sources[i], trace), "total"}));
    return NULL;
}

static unsigned kinds_of(const struct pfl_side *side)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < side->answers.count; i++)
        kinds |= side->kinds.at[i].kind;
    return kinds;
}

static bool has_all(unsigned kinds, unsigned wanted)
{
    return (kinds & wanted) == wanted;
}

// Only its name can tell the kind of an empty profile.
static void name_benchmarks(struct pfl_side *side, bool splits_waits, bool splits_heaps)
{
    for (size_t i = 0; i < side->answers.count; i++) {
        enum kind kind = side->kinds.at[i].kind;
        struct pfl_str path = sources_get(side->answers.sources[i].of[TABLE_sources], 0).path;
        if (kind == UNCONTENDED)
            kind = memmem(path.at, path.size, "block", strlen("block")) ? BLOCK : MUTEX;
        side->kinds.at[i].benchmark = kind == MUTEX && splits_waits    ? "mutex"
                                      : kind == BLOCK && splits_waits  ? "block"
                                      : kind == ALLOCS && splits_heaps ? "allocs"
                                                                       : "total";
    }
}

pfl_error *pfl_keep_kinds_apart(struct pfl_side *baseline, struct pfl_side *candidate)
{
    unsigned before = kinds_of(baseline), after = kinds_of(candidate);
    bool splits_waits = has_all(before | after, MUTEX | BLOCK);
    bool splits_heaps = has_all(before, HEAP | ALLOCS) || has_all(after, HEAP | ALLOCS);
    if (splits_waits && (before | after) == (MUTEX | BLOCK) && !(before & after))
        return pfl_usage("give both sides profiles of one kind",
                         "the baseline has %s profiles and the candidate %s profiles, which count different waits",
                         before == MUTEX ? "mutex" : "block", after == MUTEX ? "mutex" : "block");
    name_benchmarks(baseline, splits_waits, splits_heaps);
    name_benchmarks(candidate, splits_waits, splits_heaps);
    return NULL;
}
