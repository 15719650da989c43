#include "subjects/tally.h"

void pfl_tally_free(struct pfl_tally *tally)
{
    pfl_map_free(&tally->index);
    free(tally->rows.at);
}

pfl_error *pfl_tally_add(struct pfl_tally *tally, struct pfl_tally_row more)
{
    uint64_t key = (uint64_t)more.name << 32 | more.other;
    uint32_t index = pfl_map_get(&tally->index, more.kind, key);
    if (index == PFL_NONE) {
        TRY(VEC_PUSH(&tally->rows, more));
        return pfl_map_put(&tally->index, more.kind, key, tally->rows.count - 1);
    }
    tally->rows.at[index].count += more.count;
    tally->rows.at[index].duration += more.duration;
    tally->rows.at[index].part += more.part;
    return NULL;
}

static int longest_first(const void *left, const void *right, void *names)
{
    const struct pfl_tally_row *a = left, *b = right;
    int order = a->duration != b->duration ? ORDER(b->duration, a->duration) : ORDER(a->kind, b->kind);
    order = order ? order : pfl_str_order(pfl_dict_str(names, a->name), pfl_dict_str(names, b->name));
    return order ? order : pfl_str_order(pfl_dict_str(names, a->other), pfl_dict_str(names, b->other));
}

void pfl_tally_sort(struct pfl_tally *tally, const struct pfl_dict *names)
{
    if (tally->rows.count)
        qsort_r(tally->rows.at, tally->rows.count, sizeof *tally->rows.at, longest_first, (void *)names);
}
