// The merged call tree of a comparison's recordings, for its differential flame graph.
#include "api/html/parts.h"

#include "base/number.h"
#include "subjects/profile/flames.h"

#define LEAST_SHARE 0.0002

enum { MOST_BOXES = 30000 };

static bool is_shown(const struct pfl_flames *flames, const struct pfl_flame *flame, double share)
{
    return pfl_share(flame->total[PFL_BASELINE], flames->whole[PFL_BASELINE]) >= share ||
           pfl_share(flame->total[PFL_CANDIDATE], flames->whole[PFL_CANDIDATE]) >= share;
}

static size_t count_shown(const struct pfl_flames *flames, double share)
{
    size_t count = 0;
    for (size_t i = 0; i < flames->list.count; i++)
        count += is_shown(flames, &flames->list.at[i], share);
    return count;
}

// A box is its parent's number, its name, its module, and its mean total on each side.
static pfl_error *put_box(struct pfl_buffer *json, const struct pfl_flames *flames, struct pfl_dict *names,
                          const struct pfl_flame *flame, uint32_t parent)
{
    pfl_name name, module;
    TRY(pfl_intern(names, pfl_dict_str(&flames->names, flame->name), &name));
    TRY(pfl_intern(names, pfl_dict_str(&flames->names, flame->module), &module));
    PUT_INTEGERS(json, parent, name, module);
    for (int side = 0; side < PFL_SIDES; side++) {
        pfl_html_next(json);
        pfl_put_json_double(json, (double)flame->total[side] / (double)flames->sources[side]);
    }
    return NULL;
}

static pfl_error *put_boxes(struct pfl_buffer *json, const struct pfl_flames *flames, double share)
{
    SCOPED(pfl_dict_free) struct pfl_dict names;
    pfl_dict_init(&names);
    SCOPED_VEC VEC(uint32_t) parents = {0}; // By depth.
    struct pfl_flame root = {.total = {flames->whole[PFL_BASELINE], flames->whole[PFL_CANDIDATE]}};
    pfl_puts(json, ",\"boxes\":[");
    TRY(put_box(json, flames, &names, &root, 0));
    for (uint32_t i = 0, number = 1; i < flames->list.count; i++) {
        const struct pfl_flame *flame = &flames->list.at[i];
        if (!is_shown(flames, flame, share))
            continue;
        TRY(VEC_EXTEND(&parents, (size_t)flame->depth + 2, 0));
        TRY(put_box(json, flames, &names, flame, parents.at[flame->depth]));
        parents.at[flame->depth + 1] = number++;
    }
    pfl_puts(json, "],\"names\":[");
    for (pfl_name name = 0; name <= names.count; name++) {
        pfl_html_next(json);
        pfl_html_put_name(json, pfl_dict_str(&names, name));
    }
    pfl_putc(json, ']');
    return NULL;
}

pfl_error *pfl_html_put_difference(struct pfl_buffer *json, pfl_trace *baseline, pfl_trace *candidate,
                                   const struct pfl_job *job)
{
    SCOPED(pfl_flames_free) struct pfl_flames flames = {0};
    TRY(pfl_gather_flames(baseline, candidate, job, LEAST_SHARE, &flames));
    if (flames.whole[PFL_BASELINE] <= 0 || flames.whole[PFL_CANDIDATE] <= 0)
        return NULL;
    double share = LEAST_SHARE;
    while (count_shown(&flames, share) > MOST_BOXES)
        share *= 2;
    pfl_html_key(json, "difference");
    pfl_puts(json, "{\"metric\":");
    pfl_html_put_name(json, pfl_dict_str(&flames.names, flames.metric));
    pfl_html_key(json, "unit");
    pfl_html_put_name(json, pfl_dict_str(&flames.names, flames.unit));
    pfl_html_key(json, "least_share");
    pfl_put_json_double(json, share);
    TRY(put_boxes(json, &flames, share));
    pfl_putc(json, '}');
    return NULL;
}
