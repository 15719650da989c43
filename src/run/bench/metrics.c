// What is measured in each cell, and which measure decides.
#include "base/text.h"
#include "base/units.h"
#include "run/bench/bench.h"

typedef VEC(struct pfl_metric) metrics;

static pfl_error *mistake(const struct pfl_bench_cell *cell, const char *hint, const char *text)
{
    const struct pfl_benchmark *benchmark = cell->scope.entry.benchmark;
    return benchmark->line
               ? pfl_yaml_mistake(cell->scope.suite->path, benchmark->line, hint, "%s: %s", benchmark->name, text)
               : pfl_usage(hint, "%s", text);
}

static pfl_error *list_metrics(const struct pfl_bench *bench, const struct pfl_benchmark *benchmark, metrics *out)
{
    if (pfl_measures_replies(benchmark))
        TRY(VEC_PUSH(out, benchmark->collect.metric));
    for (size_t i = 0; i < benchmark->metrics.count; i++)
        TRY(VEC_PUSH(out, benchmark->metrics.at[i]));
    TRY(VEC_PUSH(out, (struct pfl_metric){"wall", "ns"}));
    TRY(VEC_PUSH(out, (struct pfl_metric){"cpu", "ns"}));
    TRY(VEC_PUSH(out, (struct pfl_metric){"rss", "bytes"}));
    for (unsigned i = 0; i < PFL_COUNTER_COUNT; i++)
        if (bench->counters >> i & 1)
            TRY(VEC_PUSH(out, (struct pfl_metric){pfl_counter_names[i], "count"}));
    return NULL;
}

struct pfl_measure *bench_find_measure(const struct pfl_bench *bench, const char *name)
{
    for (size_t i = 0; i < bench->measures.count; i++)
        if (strcmp(bench->measures.at[i].written.name, name) == 0)
            return bench->measures.at + i;
    return NULL;
}

// A `value` without a unit is better when lower, as in a CSV file.
static struct pfl_written_metric describe(const char *name, const char *unit, enum pfl_better better)
{
    enum pfl_quantity quantity = pfl_quantity_of(pfl_cstr(name), pfl_cstr(unit));
    return (struct pfl_written_metric){
        name, unit, .higher_is_better = better ? better == PFL_BETTER_HIGHER : quantity == PFL_RATE,
        .has_direction = better || quantity != PFL_UNKNOWN_QUANTITY || (!unit && strcmp(name, "value") == 0)};
}

pfl_error *bench_adopt_unit(struct pfl_bench *bench, struct pfl_measure *measure, struct pfl_str unit)
{
    struct pfl_written_metric *written = &measure->written;
    TRY(pfl_heap_copy(&bench->suite.heap, unit, &written->unit));
    *written = describe(written->name, written->unit, measure->better);
    measure->unit_was_printed = true;
    return NULL;
}

static pfl_error *declare(struct pfl_bench *bench, const struct pfl_bench_cell *cell, const struct pfl_metric *metric)
{
    SCOPED_BUFFER(text);
    struct pfl_written_metric written = describe(metric->name, metric->unit, metric->better);
    struct pfl_measure *known = bench_find_measure(bench, metric->name);
    if (!known)
        return VEC_PUSH(&bench->measures, (struct pfl_measure){written, metric->better});
    known->better = known->better ? known->better : metric->better;
    known->written.has_direction |= written.has_direction;
    if (pfl_str_order(pfl_cstr(known->written.unit), pfl_cstr(metric->unit)) == 0 &&
        known->written.higher_is_better == written.higher_is_better)
        return NULL;
    return mistake(cell, "give it another name",
                   pfl_buffer_set(&text, "the metric '%s' has another unit or direction elsewhere", metric->name));
}

static pfl_error *compile(struct pfl_bench *bench, const struct pfl_bench_cell *cell, const char *pattern)
{
    for (size_t i = 0; i < bench->patterns.count; i++)
        if (strcmp(bench->patterns.at[i].text, pattern) == 0)
            return NULL;
    regex_t *compiled;
    TRY(HEAP_ALLOCATE(&bench->suite.heap, compiled, 1));
    TRY(VEC_RESERVE(&bench->patterns, bench->patterns.count + 1));
    char reason[128] = "it needs a group, in ( ), for the number";
    int fault = regcomp(compiled, pattern, REG_EXTENDED);
    if (fault)
        regerror(fault, compiled, reason, sizeof reason);
    else
        bench->patterns.at[bench->patterns.count++] = (struct pfl_bench_pattern){pattern, compiled};
    if (!fault && compiled->re_nsub && !strstr(pattern, "\\d"))
        return NULL;
    SCOPED_BUFFER(text);
    return mistake(cell, "write it as for grep -E, such as 'took ([0-9.]+) ms'",
                   pfl_buffer_set(&text, "the pattern '%s' cannot be used: %s", pattern,
                                  strstr(pattern, "\\d") ? "a digit is [0-9], not \\d" : reason));
}

// A direction after the gate's name replaces the metric's own.
static pfl_error *choose_gate(struct pfl_bench_cell *cell, metrics *all)
{
    const char *gate = cell->harness.gate ? NULL : cell->scope.entry.benchmark->gate; // That is for its parts.
    const char *colon = gate ? strrchr(gate, ':') : NULL;
    enum pfl_better better = pfl_better_named(colon ? colon + 1 : NULL);
    SCOPED_BUFFER(name);
    if (colon && better)
        gate = pfl_buffer_set(&name, "%.*s", (int)(colon - gate), gate);
    SCOPED_BUFFER(hint);
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < all->count; i++) {
        if (!gate || strcmp(gate, all->at[i].name) == 0) {
            cell->names.gate = all->at[i].name;
            all->at[i].better = better ? better : all->at[i].better;
            return NULL;
        }
        pfl_putf(&hint, "%s%s", i ? ", " : "the measures are ", all->at[i].name);
    }
    for (size_t i = 0; gate && i < PFL_COUNTER_COUNT; i++)
        if (strcmp(gate, pfl_counter_names[i]) == 0)
            return mistake(cell, "use --gate cpu; counters need a PMU, and kernel.perf_event_paranoid at most 2",
                           pfl_buffer_set(&text, "this machine does not count %s", gate));
    pfl_puts(&hint, colon && !better ? "; only :higher or :lower may follow"
                                     : "; --metric NAME adds one that the command prints");
    return mistake(cell, pfl_buffer_cstr(&hint), pfl_buffer_set(&text, "there is no measure '%s' to gate on", gate));
}

pfl_error *bench_plan_metrics(struct pfl_bench *bench, struct pfl_bench_cell *cell)
{
    SCOPED_VEC metrics all = {0};
    SCOPED_BUFFER(text);
    TRY(list_metrics(bench, cell->scope.entry.benchmark, &all));
    TRY(choose_gate(cell, &all));
    for (size_t i = 0; i < all.count; i++) {
        for (size_t j = 0; j < i; j++)
            if (strcmp(all.at[i].name, all.at[j].name) == 0)
                return mistake(cell, "give yours another name",
                               pfl_buffer_set(&text, "there are two metrics '%s'", all.at[i].name));
        TRY(declare(bench, cell, all.at + i));
        if (all.at[i].pattern)
            TRY(compile(bench, cell, all.at[i].pattern));
    }
    return NULL;
}
