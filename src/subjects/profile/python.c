// In Python, every sample ends in the interpreter's own code. The author wants to know which of theirs it was running.
#include "subjects/profile/costs.h"

#include "base/number.h"

#define PREFIX "py::"

enum { MOST_LISTED = 4 };

// A name is `py::FUNCTION:PATH`.
static void put_function(struct pfl_buffer *out, const char *name)
{
    name += strnlen(name, strlen(PREFIX));
    int size = (int)strcspn(name, ":");
    pfl_putf(out, "%.*s", size, name);
    if (name[size])
        pfl_putf(out, " (%s)", pfl_base_name(name + size + 1));
}

static const char *name_of(const struct pfl_costs *costs, uint32_t function)
{
    return pfl_dict_cstr(&costs->study->source->names, costs->functions.list.at[function].name);
}

// Gives each cost to the innermost Python function on its stack, or else to the root.
static pfl_error *weigh(const struct pfl_tree *tree, const bool *is_python, int64_t *weights)
{
    SCOPED_FREE uint32_t *owners = NULL;
    TRY(ALLOCATE(owners, tree->count));
    for (uint32_t place = 0; place < tree->count; place++) {
        weights[owners[place]] += pfl_tree_self(tree, place).weight;
        for (uint32_t child = place + 1; child < tree->ends[place]; child = tree->ends[child])
            owners[child] = is_python[tree->labels[child]] ? tree->labels[child] : owners[place];
    }
    return NULL;
}

pfl_error *pfl_examine_python(const struct pfl_metric_costs *metric)
{
    const struct pfl_costs *costs = metric->costs;
    uint32_t count = (uint32_t)costs->functions.list.count;
    SCOPED_FREE bool *is_python = NULL;
    SCOPED_FREE int64_t *weights = NULL;
    TRY(ALLOCATE(is_python, count));
    bool has_any = false;
    for (uint32_t i = PFL_FIRST_FUNCTION; i < count; i++)
        has_any |= is_python[i] =
            strncmp(name_of(costs, i), PREFIX, strlen(PREFIX)) == 0 &&
            pfl_str_is(pfl_dict_str(&costs->study->source->names, costs->functions.list.at[i].module), "[jit]");
    if (!has_any)
        return NULL;
    TRY(ALLOCATE(weights, count));
    TRY(weigh(metric->tree, is_python, weights));
    SCOPED_BUFFER(message);
    int64_t listed = 0;
    for (unsigned turn = 0; turn < MOST_LISTED; turn++) {
        uint32_t top = PFL_FIRST_FUNCTION;
        for (uint32_t i = top + 1; i < count; i++)
            if (weights[i] > weights[top] ||
                (weights[i] && weights[i] == weights[top] && pfl_function_order(costs, i, top) < 0))
                top = i;
        if (pfl_share(weights[top], metric->unfiltered.weight) < PFL_WORTH_A_NOTE)
            break;
        pfl_putf(&message, "%s%s ", turn ? ", " : "By Python function, with the native code that each calls: ",
                 pfl_human_percent(weights[top], metric->unfiltered.weight).text);
        put_function(&message, name_of(costs, top));
        listed += weights[top];
        weights[top] = 0;
    }
    if (!listed)
        return NULL;
    pfl_putc(&message, '.');
    return pfl_findings_add(&costs->study->findings,
                            (struct pfl_finding){pfl_cstr("python_functions"), metric->name, NULL, false,
                                                 pfl_share(listed, metric->unfiltered.weight)},
                            &message);
}
