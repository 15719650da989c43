#include "subjects/profile/chosen.h"

#include "base/text.h"
#include "subjects/profile/tables.h"

enum { MOST_OFFERS = 5 };

/** In the order in which they are tried. */
enum fit { FITS_WHOLE, FITS_BARE, FITS_PART_OF_BARE, FITS_PART, FITS_END };

static struct pfl_str name_of(const struct pfl_metric_costs *metric, size_t function)
{
    return pfl_dict_str(metric->costs->functions.names, metric->costs->functions.list.at[function].name);
}

static bool fits(struct pfl_str own, const char *name, enum fit fit)
{
    own = fit == FITS_BARE || fit == FITS_PART_OF_BARE ? pfl_bare_name(own) : own;
    return fit <= FITS_BARE ? pfl_str_is(own, name) : own.size && memmem(own.at, own.size, name, strlen(name));
}

static bool has_several_names(const struct pfl_metric_costs *metric, const bool *chosen)
{
    struct pfl_str first = {0};
    for (size_t i = 0; i < metric->costs->functions.list.count; i++) {
        if (!chosen[i])
            continue;
        first = first.at ? first : pfl_bare_name(name_of(metric, i));
        if (pfl_str_order(first, pfl_bare_name(name_of(metric, i))) != 0)
            return true;
    }
    return false;
}

// Unmarks the costliest function and its overloads, and gives their name. It has no address if none is left.
static struct pfl_str take_costliest(const struct pfl_metric_costs *metric, bool *chosen)
{
    size_t count = metric->costs->functions.list.count, best = count;
    for (size_t i = 0; i < count; i++)
        if (chosen[i] && (best == count || metric->functions[i].total.weight > metric->functions[best].total.weight))
            best = i;
    struct pfl_str name = best < count ? pfl_bare_name(name_of(metric, best)) : (struct pfl_str){0};
    for (size_t i = 0; i < count; i++)
        chosen[i] = chosen[i] && pfl_str_order(name, pfl_bare_name(name_of(metric, i))) != 0;
    return name;
}

static pfl_error *refuse_part(const struct pfl_metric_costs *metric, const char *part, bool *chosen)
{
    SCOPED_BUFFER(hint);
    struct pfl_str name = take_costliest(metric, chosen);
    for (size_t i = 0; name.at && i < MOST_OFFERS; i++, name = take_costliest(metric, chosen))
        pfl_putf(&hint, "%s'%.*s'", i ? ", " : "did you mean ", STR_ARGS(name));
    pfl_puts(&hint, name.at ? " or another? `perfloom table profile` lists the names" : "?");
    return pfl_usage(pfl_buffer_cstr(&hint), "'%s' fits several functions", part);
}

pfl_error *pfl_choose_functions(const struct pfl_metric_costs *metric, const char *name, bool **out)
{
    const struct pfl_study *study = metric->costs->study;
    size_t count = metric->costs->functions.list.count;
    TRY(ALLOCATE(*out, count));
    for (enum fit fit = 0; fit < FITS_END; fit++) {
        bool any = false, is_known = false;
        for (size_t i = PFL_UNKNOWN_FUNCTION; i < count; i++) {
            bool does_fit = fits(name_of(metric, i), name, fit);
            (*out)[i] = does_fit && metric->functions[i].total.weight;
            any |= (*out)[i];
            is_known |= does_fit;
        }
        if (any && fit > FITS_BARE && has_several_names(metric, *out)) {
            if (metric->is_first && study->among == 1)
                return refuse_part(metric, name, *out);
            memset(*out, false, count);
        }
        if (any || (is_known && fit == FITS_BARE)) // A whole name without any cost does not stand for a longer one.
            break;
    }
    return NULL;
}

pfl_error *pfl_choose_frames(const struct pfl_metric_costs *metric, const char *name, pfl_chosen_frames *out)
{
    const struct pfl_costs *costs = metric->costs;
    const struct pfl_tree *tree = metric->tree;
    SCOPED_FREE bool *chosen = NULL;
    SCOPED_FREE uint32_t *nodes = NULL; // By place.
    if (name)
        TRY(pfl_choose_functions(metric, name, &chosen));
    TRY(ALLOCATE(nodes, tree->count));
    for (uint32_t node = 0; node < tree->count; node++)
        nodes[tree->places[node]] = node;
    for (uint32_t place = 1; place < tree->count; place++) {
        uint32_t function = tree->labels[place];
        struct pfl_cost total = pfl_tree_total(tree, place);
        if ((!chosen || chosen[function]) && nodes[place] >= PFL_FIRST_STACK && (total.count || total.weight))
            TRY(VEC_PUSH(out, (struct pfl_chosen_frame){place, function,
                                                        frames_get(&costs->frames, costs->node_frames[nodes[place]])}));
    }
    return NULL;
}

pfl_error *pfl_weigh_lines(const struct pfl_metric_costs *metric, const char *name, pfl_line_costs *out)
{
    SCOPED_VEC pfl_chosen_frames frames = {0};
    TRY(pfl_choose_frames(metric, name, &frames));
    SCOPED_MAP(index);
    for (size_t i = 0; i < frames.count; i++) {
        struct pfl_chosen_frame chosen = frames.at[i];
        uint64_t key = (uint64_t)chosen.frame.file << 32 | chosen.frame.line;
        size_t known = MIN(pfl_map_get(&index, chosen.function, key), out->count);
        if (known == out->count) {
            TRY(VEC_PUSH(out, (struct pfl_line_cost){chosen.function, chosen.frame.line, chosen.frame.binary,
                                                     chosen.frame.file, .address = chosen.frame.address}));
            TRY(pfl_map_put(&index, chosen.function, key, known));
        }
        pfl_charge_place(metric->tree, chosen.place, &out->at[known].counted_up_to, &out->at[known].cost);
    }
    return NULL;
}
