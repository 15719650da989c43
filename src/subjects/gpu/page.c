// The report of one trace, or of the ranks of a job together.
#include <inttypes.h>

#include "base/number.h"
#include "subjects/gpu/run.h"
#include "subjects/gpu/subject.h"
#include "subjects/profile/page/profile.h"

enum { MOST_FINDINGS = 4, MOST_DEVICES = 8, MOST_STALLS = 6, MOST_KERNELS = 8, MOST_BARS = 1024 };

/** Less idle time or communication is not what a report leads with. */
#define WORTH_A_HEADLINE PFL_WORTH_A_WARNING

struct section {
    const struct pfl_pages *pages;
    struct pfl_page *page;
    const struct pfl_table_set *job; /**< The combined rows, or NULL for one trace. */
    VEC(const struct pfl_table_set *) sources;
    VEC(struct gpu_summary_row) devices;
    struct gpu_summary_row sum;
    struct pfl_dict names;
    struct pfl_tally stalls, kernels;
    int64_t causes[GPU_STALLS_END], steps, step_time;
    struct pfl_buffer text;
};

static void free_section(struct section *section)
{
    free(section->sources.at);
    free(section->devices.at);
    pfl_dict_free(&section->names);
    pfl_tally_free(&section->stalls);
    pfl_tally_free(&section->kernels);
    section->page->failed |= section->text.failed;
    pfl_buffer_free(&section->text);
}

static pfl_error *add_source(struct section *section, const struct pfl_table_set *tables)
{
    TRY(VEC_PUSH(&section->sources, tables));
    for (size_t i = 0; i < tables->of[TABLE_gpu_summary]->rows; i++) {
        struct gpu_summary_row row = gpu_summary_get(tables->of[TABLE_gpu_summary], i);
        TRY(VEC_PUSH(&section->devices, row));
        section->sum.span += row.span;
        section->sum.idle += row.idle;
        section->sum.compute += row.compute;
        section->sum.exposed_communication += row.exposed_communication;
    }
    for (size_t i = 0; i < tables->of[TABLE_gpu_stalls]->rows; i++) {
        struct gpu_stalls_row row = gpu_stalls_get(tables->of[TABLE_gpu_stalls], i);
        struct pfl_tally_row stall = {.duration = row.duration};
        while (stall.kind < GPU_STALL_UNKNOWN && !pfl_str_is(row.cause, gpu_stall_names[stall.kind]))
            stall.kind++;
        section->causes[stall.kind] += row.duration;
        TRY(pfl_intern(&section->names, row.name, &stall.name));
        TRY(pfl_tally_add(&section->stalls, stall));
    }
    for (size_t i = 0; i < tables->of[TABLE_gpu_kernels]->rows; i++) {
        struct gpu_kernels_row row = gpu_kernels_get(tables->of[TABLE_gpu_kernels], i);
        struct pfl_tally_row kernel = {.count = row.count, .duration = row.duration};
        TRY(pfl_intern(&section->names, row.name, &kernel.name));
        TRY(pfl_intern(&section->names, row.operator, & kernel.other));
        TRY(pfl_tally_add(&section->kernels, kernel));
    }
    const struct pfl_open_options *options = &section->pages->trace->settings.options;
    bool has_whole_steps = !options->from_ns && !options->to_ns;
    for (size_t i = 0; has_whole_steps && i < tables->of[TABLE_gpu_steps]->rows; i++, section->steps++)
        section->step_time += gpu_steps_get(tables->of[TABLE_gpu_steps], i).duration;
    return NULL;
}

static void put_title(struct section *section)
{
    int64_t devices = (int64_t)section->devices.count, traces = (int64_t)section->sources.count;
    struct pfl_str model = {0};
    for (size_t i = 0; i < section->sources.at[0]->of[TABLE_metadata]->rows; i++) {
        struct metadata_row row = metadata_get(section->sources.at[0]->of[TABLE_metadata], i);
        model = pfl_str_is(row.key, "gpu") ? row.value : model;
    }
    pfl_buffer_set(&section->text, "%.*s%s%s of GPU time", STR_ARGS(model), model.size ? ", " : "",
                   pfl_human_time(section->sum.span).text);
    if (devices > traces)
        pfl_putf(&section->text, " on %" PRId64 " GPUs", devices);
    if (section->steps) {
        int64_t each = (section->steps + traces / 2) / traces;
        pfl_putf(&section->text, ", %s step%s of %s", pfl_human_count(each).text, pfl_plural(each),
                 pfl_human_time(section->step_time / section->steps).text);
    }
    int64_t ranks = section->job ? (int64_t)section->job->of[TABLE_gpu_waits]->rows : 0;
    pfl_page_title(section->page,
                   section->job ? pfl_cstr(pfl_page_format(section->page, "%s rank%s", pfl_human_count(ranks).text,
                                                           pfl_plural(ranks)))
                                : sources_get(section->sources.at[0]->of[TABLE_sources], 0).path,
                   pfl_buffer_str(&section->text));
    pfl_page_fact(section->page, "Idle", pfl_human_percent(section->sum.idle, section->sum.span).text);
    pfl_page_fact(section->page, "Computing", pfl_human_percent(section->sum.compute, section->sum.span).text);
    if (section->sum.exposed_communication)
        pfl_page_fact(section->page, "Only communicating",
                      pfl_human_percent(section->sum.exposed_communication, section->sum.span).text);
    if (section->steps)
        pfl_page_fact(section->page, "Step", pfl_human_time(section->step_time / section->steps).text);
}

static void put_idle_cause(struct section *section)
{
    static const char *const words[] = {
        [GPU_STALL_INPUT] = "the host is in ",
        [GPU_STALL_SYNCHRONIZATION] = "the host catches up after waiting in ",
        [GPU_STALL_LAUNCHES] = "the host is slow to launch the next kernel",
        [GPU_STALL_HOST] = "the host is in ",
        [GPU_STALL_QUEUED] = "the next work has been launched already",
        [GPU_STALL_UNKNOWN] = "the trace does not show why",
    };
    unsigned cause = 0;
    for (unsigned i = 0; i < GPU_STALLS_END; i++)
        cause = section->causes[i] > section->causes[cause] ? i : cause;
    const struct pfl_tally_row *row = section->stalls.rows.at;
    while (row->kind != cause)
        row++;
    bool is_named = cause != GPU_STALL_LAUNCHES && row->name;
    pfl_putf(
        &section->text, "; for %s of that %s",
        pfl_human_percent(cause == GPU_STALL_LAUNCHES ? section->causes[cause] : row->duration, section->sum.idle).text,
        cause == GPU_STALL_HOST && !is_named ? "the host is busy outside any operator" : words[cause]);
    if (is_named)
        pfl_put_code(&section->text, pfl_dict_str(&section->names, row->name));
}

static struct findings_row gravest_of(const struct pfl_batch *findings)
{
    for (size_t i = 0; i < findings->rows; i++)
        if (!isnan(findings_get(findings, i).share))
            return findings_get(findings, i);
    return (struct findings_row){0};
}

static void put_headline(struct section *section, struct findings_row gravest)
{
    struct pfl_buffer *text = &section->text;
    struct gpu_summary_row sum = section->sum;
    bool several = section->devices.count > 1;
    const char *gpu = several ? "The GPUs are" : "The GPU is";
    if (pfl_str_is(gravest.rule, "late_rank")) {
        pfl_buffer_set(
            text, "The other ranks wait for " PFL_STRESS "%.*s" PFL_STRESS ", which costs %s of the GPUs' time",
            STR_ARGS(gravest.subject), pfl_human_percent(llround(gravest.share * (double)sum.span), sum.span).text);
    } else if (pfl_str_is(gravest.rule, "input_bound") && gravest.share > pfl_share(sum.idle, sum.span) + 1e-9) {
        pfl_buffer_set(text, "%s idle for " PFL_STRESS "%.0f%%" PFL_STRESS " of the step while the host is in ", gpu,
                       gravest.share * 100);
        pfl_put_code(text, gravest.subject);
    } else if (pfl_str_is(gravest.rule, "idle_outside_span")) {
        pfl_buffer_set(
            text, "%s idle for " PFL_STRESS "%s" PFL_STRESS " of the time, before the first activity or after the last",
            gpu, pfl_human_percent(llround(gravest.share * 1e9), 1000000000).text);
    } else if (pfl_share(MAX(sum.idle, sum.exposed_communication), sum.span) < WORTH_A_HEADLINE) {
        pfl_buffer_set(text, "%s busy for " PFL_STRESS "%s" PFL_STRESS " of the time", gpu,
                       pfl_human_percent(sum.span - sum.idle, sum.span).text);
    } else if (sum.exposed_communication > sum.idle) {
        pfl_buffer_set(text,
                       "%s communicating, with no compute beside it, for " PFL_STRESS "%s" PFL_STRESS " of the time",
                       gpu, pfl_human_percent(sum.exposed_communication, sum.span).text);
    } else {
        pfl_buffer_set(text, "%s idle for " PFL_STRESS "%s" PFL_STRESS " of the time", gpu,
                       pfl_human_percent(sum.idle, sum.span).text);
        put_idle_cause(section);
    }
    pfl_putc(text, '.');
    pfl_page_headline(section->page, pfl_buffer_str(text));
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    bool of_ranks = pfl_str_ends(finding.rule, "_rank") || pfl_str_ends(finding.rule, "_ranks");
    evidence->cards = of_ranks || pfl_str_is(finding.rule, "exposed_communication")           ? "gpus"
                      : isnan(finding.share) || pfl_str_is(finding.rule, "idle_outside_span") ? "timeline gpus"
                                                                                              : "stalls";
}

static size_t length_of(const struct section *section, size_t usual)
{
    return section->pages->top ? section->pages->top : usual;
}

static const char *name_device(struct section *section, struct gpu_summary_row row)
{
    if (row.rank == PFL_NULL_I64)
        return row.device == PFL_NULL_I64 ? "GPU" : pfl_page_format(section->page, "GPU %" PRId64, row.device);
    return section->devices.count > section->sources.count
               ? pfl_page_format(section->page, "rank %" PRId64 ", GPU %" PRId64, row.rank, row.device)
               : pfl_page_format(section->page, "rank %" PRId64, row.rank);
}

static struct gpu_waits_row waits_of(const struct section *section, int64_t rank)
{
    const struct pfl_batch *waits = section->job->of[TABLE_gpu_waits];
    return gpu_waits_get(waits, FIRST_WITHOUT(i, 0, waits->rows - 1, gpu_waits_get(waits, i).rank < rank));
}

// Where text has no room for all, the ranks that cause the most waiting come first.
static int by_importance(const void *left, const void *right, void *context)
{
    const struct section *section = context;
    const struct gpu_summary_row *a = left, *b = right;
    int order = section->job && section->devices.count > length_of(section, MOST_DEVICES)
                    ? ORDER(waits_of(section, b->rank).caused, waits_of(section, a->rank).caused)
                    : 0;
    return order                    ? order
           : a->rank != b->rank     ? ORDER(a->rank, b->rank)
           : a->device != b->device ? ORDER(a->device, b->device)
                                    : ORDER(a->span, b->span);
}

static void put_devices(struct section *section)
{
    qsort_r(section->devices.at, section->devices.count, sizeof *section->devices.at, by_importance, section);
    bool with_waits = false;
    for (size_t i = 0; section->job && i < section->devices.count; i++)
        with_waits |= waits_of(section, section->devices.at[i].rank).collectives != 0;
    SCOPED_GRID(grid);
    static const char *const headings[] = {"span",          "idle",    "compute", "memory",
                                           "communication", "exposed", "waited",  "caused"};
    pfl_grid_column(&grid, "GPU", false, PFL_PLAIN);
    for (size_t i = 0; i < COUNT_OF(headings) - (with_waits ? 0 : 2); i++)
        pfl_grid_column(&grid, headings[i], true, PFL_PLAIN);
    for (size_t i = 0; i < section->devices.count; i++) {
        struct gpu_summary_row row = section->devices.at[i];
        const char *name = name_device(section, row);
        if (!pfl_page_row(section->page, &grid, i < length_of(section, MOST_DEVICES), pfl_cstr(name)))
            continue;
        pfl_grid_adds(&grid, name);
        pfl_grid_amount(&grid, row.span, pfl_cstr("ns"));
        const int64_t parts[] = {row.idle, row.compute, row.memory, row.communication, row.exposed_communication};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            pfl_grid_percent(&grid, parts[part], row.span);
        if (with_waits) {
            pfl_grid_amount(&grid, waits_of(section, row.rank).waited, pfl_cstr("ns"));
            pfl_grid_amount(&grid, waits_of(section, row.rank).caused, pfl_cstr("ns"));
        }
    }
    grid.table = "gpu_summary";
    pfl_page_table(
        section->page, &grid,
        PFL_CARD("gpus", "GPUs", "Streams run side by side, so the shares may add up to more than the span."));
    if (section->devices.count > length_of(section, MOST_DEVICES))
        pfl_page_remarkf(section->page, "`perfloom table gpu_summary` lists all %zu.", section->devices.count)->forms =
            PFL_TEXT_ONLY;
}

static void put_bars(struct section *section)
{
    struct pfl_block *bars =
        pfl_page_bars(section->page, PFL_CARD("gpu-bars", "Time of each GPU", "Each instant counts once."),
                      (struct pfl_axis){"time", "ns"});
    static const char *const series[] = {"compute", "only communication", "only memory", "idle"};
    for (size_t i = 0; i < COUNT_OF(series); i++)
        pfl_bars_series(bars, pfl_cstr(series[i]));
    for (size_t i = 0; i < MIN(section->devices.count, MOST_BARS); i++) {
        struct gpu_summary_row row = section->devices.at[i];
        int64_t memory = row.span - row.idle - row.compute - row.exposed_communication;
        pfl_bars_add(
            bars, pfl_cstr(name_device(section, row)),
            (double[]){(double)row.compute, (double)row.exposed_communication, (double)memory, (double)row.idle},
            COUNT_OF(series));
    }
}

static void put_stalls(struct section *section)
{
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "of idle", true, PFL_PLAIN);
    pfl_grid_column(&grid, "time", true, PFL_PLAIN);
    pfl_grid_column(&grid, "cause", false, PFL_PLAIN);
    pfl_grid_column(&grid, "the host is in", false, PFL_PLAIN);
    bool any_shown = false;
    for (size_t i = 0; i < section->stalls.rows.count; i++) {
        struct pfl_tally_row row = section->stalls.rows.at[i];
        bool shown = i < length_of(section, MOST_STALLS) &&
                     (section->pages->top || pfl_share(row.duration, section->sum.span) >= PFL_WORTH_A_NOTE);
        any_shown |= shown;
        if (!pfl_page_row(section->page, &grid, shown, pfl_dict_str(&section->names, row.name)))
            continue;
        pfl_grid_percent(&grid, row.duration, section->sum.idle);
        pfl_grid_amount(&grid, row.duration, pfl_cstr("ns"));
        pfl_grid_adds(&grid, gpu_stall_names[row.kind]);
        pfl_grid_adds(&grid, row.name                      ? pfl_dict_cstr(&section->names, row.name)
                             : row.kind < GPU_STALL_QUEUED ? "[no operator]"
                                                           : "");
    }
    grid.table = "gpu_stalls";
    if (section->stalls.rows.count)
        pfl_page_table(section->page, &grid, PFL_CARD("stalls", "Why the GPU is idle", .extra = !any_shown));
}

static void put_kernels(struct section *section)
{
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "of span", true, PFL_PLAIN);
    pfl_grid_column(&grid, "time", true, PFL_PLAIN);
    pfl_grid_column(&grid, "count", true, PFL_PLAIN);
    pfl_grid_column(&grid, "operator", false, PFL_PLAIN);
    pfl_grid_column(&grid, "kernel", false, PFL_PLAIN);
    for (size_t i = 0; i < section->kernels.rows.count; i++) {
        struct pfl_tally_row row = section->kernels.rows.at[i];
        if (!pfl_page_row(section->page, &grid, i < length_of(section, MOST_KERNELS),
                          pfl_dict_str(&section->names, row.name)))
            continue;
        pfl_grid_percent(&grid, row.duration, section->sum.span);
        pfl_grid_amount(&grid, row.duration, pfl_cstr("ns"));
        pfl_grid_number(&grid, pfl_human_count(row.count).text, (double)row.count);
        pfl_grid_adds(&grid, pfl_dict_cstr(&section->names, row.other));
        section->text.size = 0;
        gpu_put_kernel(&section->text, pfl_dict_cstr(&section->names, row.name));
        pfl_grid_add(&grid, pfl_buffer_str(&section->text));
    }
    grid.table = "gpu_kernels";
    pfl_page_table(section->page, &grid, PFL_CARD("kernels", "Kernels and copies"));
}

static void put_section(struct section *section, const struct pfl_batch *findings)
{
    pfl_tally_sort(&section->stalls, &section->names);
    pfl_tally_sort(&section->kernels, &section->names);
    put_title(section);
    put_headline(section, gravest_of(findings));
    pfl_page_findings(section->page, (struct pfl_finding_list){findings, MAX(section->pages->top, MOST_FINDINGS),
                                                               .find = find_evidence});
    put_devices(section);
    if (section->page->pictures)
        put_bars(section);
    put_stalls(section);
    put_kernels(section);
}

static bool is_of_job(const struct pfl_pages *pages, size_t index)
{
    return pages->combined && pages->sources[index]->of[TABLE_gpu_summary]->rows &&
           pfl_rank_origin_of(pages->sources[index]).size > 1;
}

// Host time has a section of its own, in HTML or when it is asked for.
static pfl_error *put_host(const struct pfl_pages *pages, size_t index, bool with_findings, struct pfl_page *page)
{
    SCOPED(pfl_profile_page_end) struct pfl_profile_page host;
    size_t title = page->blocks.count;
    pfl_profile_page_begin(&host, pages, index, page);
    if (title < page->blocks.count && !pages->trace->settings.options.track)
        page->blocks.at[title]->label =
            pfl_cstr(pfl_page_format(page, "%.*s (host)", STR_ARGS(page->blocks.at[title]->label)));
    if (with_findings)
        pfl_page_findings(page, (struct pfl_finding_list){host.tables->of[TABLE_findings], MOST_FINDINGS,
                                                          .find = pfl_find_profile_evidence});
    return pfl_page_costs(&host);
}

static pfl_error *put_trace(const struct pfl_pages *pages, size_t index, struct pfl_page *page)
{
    const struct pfl_table_set *tables = pages->sources[index];
    if (!tables->of[TABLE_gpu_summary]->rows || pfl_shows_details(pages) || pages->trace->settings.options.track)
        return put_host(pages, index, true, page);
    if (!is_of_job(pages, index)) {
        SCOPED(free_section) struct section section = {pages, page};
        pfl_dict_init(&section.names);
        TRY(add_source(&section, tables));
        put_section(&section, tables->of[TABLE_findings]);
    }
    return pfl_wants_pictures(pages, index, page) ? put_host(pages, index, is_of_job(pages, index), page) : NULL;
}

pfl_error *gpu_write_pages(const struct pfl_pages *pages, struct pfl_page *page)
{
    SCOPED(free_section) struct section job = {pages, page, pages->combined};
    pfl_dict_init(&job.names);
    for (size_t i = 0; i < pages->count && !pfl_shows_details(pages); i++)
        TRY(is_of_job(pages, i) ? add_source(&job, pages->sources[i]) : NULL);
    if (job.devices.count)
        put_section(&job, pages->combined->of[TABLE_findings]);
    for (size_t i = 0; i < pages->count; i++)
        TRY(put_trace(pages, i, page));
    return NULL;
}
