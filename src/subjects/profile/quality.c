// What to know before trusting a profile.
#include "subjects/profile/costs.h"

#include "base/number.h"
#include "engine/stack_filter.h"
#include "import/tracks.h"
#include "subjects/profile/mpi_calls.h"
#include "subjects/profile/page/profile.h"

/** A function without a name that this share of the stacks pass through is missed, whatever its own cost. */
#define PROMINENT 0.10

enum { FEW_SAMPLES = 100 };

/** The samples of one binary that have no name. */
struct nameless {
    int64_t self, most_total;
    int64_t most_named; /**< The highest total of a function that has one. */
};

static const char *hint_for_generated_code(const struct pfl_batch *binaries)
{
    static const struct {
        const char *module, *hint;
    } runtimes[] = {
        {"libjvm.", "Start Java under `perfloom record`, or run `jcmd PID Compiler.perfmap` while it lives."},
        {"node", "Start Node under `perfloom record`, or with --perf-basic-prof-only-functions."},
        {"libnode.", "Start Node under `perfloom record`, or with --perf-basic-prof-only-functions."},
        {"libcoreclr.",
         "Start .NET under `perfloom record`, or with DOTNET_PerfMapEnabled=3 DOTNET_EnableWriteXorExecute=0."},
    };
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        for (size_t row = 0; row < binaries->rows; row++)
            if (pfl_str_starts(pfl_dict_str(binaries->names, binaries_get(binaries, row).module), runtimes[i].module))
                return runtimes[i].hint;
    return "Have the runtime write a perf map, and pass --symfs if it is not in /tmp.";
}

static const char *explain(const struct pfl_batch *binaries, struct binaries_row binary, const struct pfl_dict *names,
                           struct pfl_buffer *out)
{
    struct pfl_str state = pfl_dict_str(names, binary.symbols);
    struct pfl_str kind = pfl_dict_str(names, binary.kind);
    if (pfl_str_is(state, "recorded") || pfl_str_is(kind, "java")) {
        pfl_putf(out, ", which has no symbols there: %.*s. %s", STR_ARGS(binary.detail),
                 pfl_str_is(kind, "user") ? "Pass --symbols or --symfs with those of this build."
                                          : "Record as root, or with a debuggable app.");
        return "no_symbols";
    }
    if (!pfl_str_is(kind, "user")) {
        pfl_putf(out, ", which has no symbols: %.*s. %s", STR_ARGS(binary.detail),
                 pfl_str_is(kind, "kernel")
                     ? "Pass --kallsyms with a copy of /proc/kallsyms, made as root on the recording machine."
                     : hint_for_generated_code(binaries));
        return "no_symbols";
    }
    if (pfl_str_is(state, "mismatch")) {
        pfl_putf(out,
                 ", which was rebuilt or updated since: %.*s. Pass --symfs with the recorded build, or record again.",
                 STR_ARGS(binary.detail));
        return "build_id_mismatch";
    }
    pfl_putf(out, ", which has no symbols%s: %.*s. %s", pfl_str_is(state, "full") ? " there" : "",
             STR_ARGS(pfl_str_is(state, "full") ? pfl_cstr("its symbol table has gaps") : binary.detail),
             pfl_str_is(state, "missing") || pfl_str_is(state, "unreadable")
                 ? "Pass --symfs with a folder that holds a copy, or --symbols."
                 : "Install its debug package or pass --symfs.");
    return "no_symbols";
}

static pfl_error *examine_binary(struct pfl_findings *findings, const struct pfl_metric_costs *metric,
                                 struct binaries_row binary, struct nameless nameless)
{
    const struct pfl_dict *names = &metric->costs->study->source->names;
    struct pfl_str state = pfl_dict_str(names, binary.symbols);
    double share = pfl_share(nameless.self, metric->unfiltered.weight);
    bool mismatch = pfl_str_is(state, "mismatch") && nameless.most_total;
    // Every stack starts in the C library, and a C++ thread's in libstdc++. They are often stripped.
    // Nobody misses those names.
    struct pfl_str module = pfl_dict_str(names, binary.module);
    bool starts_stacks = pfl_str_starts(module, "libc.so") || pfl_str_starts(module, "libpthread") ||
                         pfl_str_starts(module, "libstdc++");
    double reach = pfl_share(nameless.most_total, metric->unfiltered.weight);
    bool missed = reach >= PROMINENT && !starts_stacks;
    if (share < PFL_WORTH_A_NOTE && !missed && !mismatch)
        return NULL;
    SCOPED_BUFFER(message);
    bool by_self = share >= PFL_WORTH_A_NOTE;
    pfl_putf(&message, "%s%s of samples %s %s", by_self ? "" : "At least ",
             pfl_human_percent(by_self ? nameless.self : nameless.most_total, metric->unfiltered.weight).text,
             by_self ? "are in" : "pass through", pfl_dict_cstr(names, binary.module));
    const char *rule = explain(&metric->costs->binaries, binary, names, &message);
    return pfl_findings_add(
        findings,
        (struct pfl_finding){pfl_cstr(rule), pfl_dict_str(names, binary.module), NULL,
                             (mismatch && reach >= PFL_WORTH_A_NOTE) || share >= PFL_WORTH_A_WARNING, share},
        &message);
}

static pfl_error *examine_replaced(struct pfl_findings *findings, const struct pfl_metric_costs *metric,
                                   struct binaries_row binary, int64_t reach)
{
    const struct pfl_dict *names = &metric->costs->study->source->names;
    double share = pfl_share(reach, metric->unfiltered.weight);
    if (!binary.replaced || share < PFL_WORTH_A_NOTE)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "The names in %s may be wrong: it is not the file that was mapped, and the recording has no build id to "
             "check it by. Pass --symfs with the recorded build, or record with --buildid-all.",
             pfl_dict_cstr(names, binary.module));
    return pfl_findings_add(
        findings,
        (struct pfl_finding){pfl_cstr("unchecked_names"), pfl_dict_str(names, binary.module), NULL, true, share},
        &message);
}

static pfl_error *examine_names(struct pfl_findings *findings, const struct pfl_metric_costs *metric)
{
    const struct pfl_costs *costs = metric->costs;
    SCOPED_VEC VEC(struct nameless) by_binary = {0};
    for (size_t i = PFL_FIRST_FUNCTION; i < costs->functions.list.count; i++) {
        const struct pfl_function *function = &costs->functions.list.at[i];
        if (function->binary == PFL_NONE)
            continue;
        TRY(VEC_EXTEND(&by_binary, (size_t)function->binary + 1, 0));
        struct nameless *nameless = &by_binary.at[function->binary];
        if (!function->unnamed) {
            nameless->most_named = MAX(nameless->most_named, metric->functions[i].total.weight);
            continue;
        }
        nameless->self += metric->functions[i].self.weight;
        nameless->most_total = MAX(nameless->most_total, metric->functions[i].total.weight);
    }
    for (size_t i = 0; i < costs->binaries.rows; i++) {
        struct binaries_row binary = binaries_get(&costs->binaries, i);
        if (binary.binary >= by_binary.count)
            continue;
        TRY(examine_binary(findings, metric, binary, by_binary.at[binary.binary]));
        TRY(examine_replaced(findings, metric, binary, by_binary.at[binary.binary].most_named));
    }

    int64_t unmapped = metric->functions[PFL_UNKNOWN_FUNCTION].self.weight;
    double share = pfl_share(unmapped, metric->unfiltered.weight);
    if (share < PFL_WORTH_A_NOTE)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s of samples are in code that the recording says nothing about, and show as [unknown].%s",
             pfl_human_percent(unmapped, metric->unfiltered.weight).text,
             costs->study->source->is_profile
                 ? ""
                 : " Records were lost, or the recorder could not read the process; record again as its owner.");
    return pfl_findings_add(
        findings, (struct pfl_finding){pfl_cstr("unknown_code"), {0}, NULL, share >= PFL_WORTH_A_WARNING, share},
        &message);
}

// Only the first metric is examined: it is the one that a report shows, and --event picks another.
pfl_error *pfl_examine_metric(const struct pfl_metric_costs *metric, bool first)
{
    struct pfl_findings *findings = &metric->costs->study->findings;
    const struct pfl_study *study = metric->costs->study;
    bool is_wall = metric->code == study->source->wall;
    findings->samples += metric->code && (first || !is_wall) ? metric->unfiltered.count : 0;
    if (!first || !metric->code || metric->costs->study->source->sums_calls)
        return NULL;
    // Nobody misses the names of what lies under an MPI call.
    SCOPED_FREE struct pfl_function_cost *by_call = NULL;
    TRY(pfl_weigh_mpi_calls(metric, &by_call));
    struct pfl_metric_costs shown = *metric;
    shown.functions = by_call ? by_call : metric->functions;
    TRY(examine_names(findings, &shown));
    TRY(pfl_examine_python(metric));
    if (metric->unfiltered.count >= FEW_SAMPLES || metric->off_cpu ||
        is_wall) // Off-CPU spans are all recorded, not drawn.
        return NULL;
    enum pfl_metric_kind kind = pfl_metric_kind(pfl_source_metric(study->source, metric->code));
    if ((!metric->whole.count && study->source->is_profile) || kind == PFL_MEASURES_WAIT) // No count, or none drawn.
        return NULL;
    struct pfl_elapsed elapsed = pfl_elapsed_of(study->out);
    if (elapsed.blocked > elapsed.running) // The answer is in the waits.
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "With only %s sample%s, a share may be off by %d points. Record for longer, or at a higher rate.",
             pfl_human_count(metric->unfiltered.count).text, pfl_plural(metric->unfiltered.count),
             (int)lround(
                 100 / sqrt((double)MAX(metric->unfiltered.count, 1)))); // Two standard errors of a share of one half.
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("few_samples"), metric->name, NULL, false, 0},
                            &message);
}

static pfl_error *examine_nothing_kept(struct pfl_study *study)
{
    const pfl_metric_wholes *wholes = &study->opened->stacks->wholes;
    for (size_t i = 0; i < wholes->count; i++)
        study->findings.samples += wholes->at[i].metric ? wholes->at[i].cost.count : 0;
    TRY(VEC_PUSH(&study->findings.covered, "no_match"));
    SCOPED_BUFFER(message);
    pfl_puts(&message, "No samples or regions pass the filter. `perfloom table profile` without --focus, --ignore and "
                       "--hide lists the names.");
    return pfl_findings_add(&study->findings, (struct pfl_finding){pfl_cstr("no_samples"), {0}, NULL, true, 0},
                            &message);
}

static bool was_attached(const struct pfl_source *source)
{
    const struct pfl_batch *metadata = source->held.of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++) {
        struct metadata_row row = metadata_get(metadata, i);
        if (!pfl_str_is(row.key, "command") || !row.value.size)
            continue;
        const char *end = memmem(row.value.at, row.value.size, " -- ", 4);
        return end && memmem(row.value.at, (size_t)(end - row.value.at), " -p ", 4);
    }
    return false;
}

pfl_error *pfl_examine_nothing(struct pfl_study *study)
{
    if (study->filter->names && study->opened->stacks->wholes.count)
        return examine_nothing_kept(study);
    bool filtered = study->filter->tracks || study->filter->metric || pfl_filter_has_window(study->filter);
    bool attached = was_attached(study->source);
    SCOPED_BUFFER(message);
    pfl_puts(&message, filtered ? "No samples or regions pass the filter. Widen --from, --to, --track or --event; "
                                  "`perfloom table` shows counters and other events."
                       : attached
                           ? "The recording has no samples, so the process hardly ran, or not at all. A wait that "
                             "began before the recording has no stack; `gdb -p PID` shows where it is."
                           : "The recording has no samples or regions. Check that the program ran for long "
                             "enough; `perfloom info` shows what else is in it.");
    return pfl_findings_add(&study->findings, (struct pfl_finding){pfl_cstr("no_samples"), {0}, NULL, true, 0},
                            &message);
}
