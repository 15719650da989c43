#include "subjects/realtime/page/overheads.h"

#include "base/number.h"
#include "engine/findings.h"
#include "import/labels.h"
#include "subjects/realtime/page/distributions.h"
#include "subjects/realtime/page/runs.h"
#include "subjects/realtime/page/trends.h"
#include "subjects/realtime/tables.h"

enum { MOST_FINDINGS = 3 };

struct page {
    const struct pfl_batch *rows;
    struct pfl_page *output;
    unsigned top;
    struct pfl_buffer keys; /**< The labels that get a column. */
    struct pfl_buffer text;
    bool has_cycles, has_time, has_doubtful_maximum;
    int64_t samples, cut, best_effort;
};

static void free_page(struct page *page)
{
    page->output->failed |= page->keys.failed || page->text.failed;
    pfl_buffer_free(&page->keys);
    pfl_buffer_free(&page->text);
}

static void sum_up_rows(struct page *page)
{
    for (size_t i = 0; i < page->rows->rows; i++) {
        struct overheads_row row = overheads_get(page->rows, i);
        *(pfl_str_is(row.unit, "ns") ? &page->has_time : &page->has_cycles) = true;
        page->has_doubtful_maximum |= row.doubtful && row.count;
        page->samples += row.count;
        page->cut += row.cut;
        page->best_effort += row.latency ? 0 : row.non_rt;
    }
}

// Times are in µs, to the ns, so that a column has one scale.
static void add_figure(struct page *page, struct pfl_grid *grid, double value, bool in_ns, const char *mark)
{
    int64_t whole = fabs(value) < 0x1p63 ? llround(value) : INT64_MAX;
    if (isnan(value))
        pfl_buffer_set(&page->text, "-");
    else if (in_ns)
        pfl_buffer_set(&page->text, "%s%s.%03d", mark, pfl_human_count(whole / 1000).text, (int)(whole % 1000));
    else
        pfl_buffer_set(&page->text, "%s%s", mark, pfl_human_count(whole).text);
    pfl_grid_number(grid, pfl_buffer_cstr(&page->text), value);
}

static void add_row(struct page *page, struct pfl_grid *grid, struct overheads_row row)
{
    bool in_ns = pfl_str_is(row.unit, "ns");
    pfl_grid_add(grid, row.event);
    pfl_grid_add_labels(grid, pfl_buffer_str(&page->keys), row.labels);
    if (page->has_cycles && page->has_time)
        pfl_grid_adds(grid, in_ns ? "µs" : "cycles");
    pfl_grid_number(grid, pfl_human_count(row.count).text, (double)row.count);
    if (!page->keys.size)
        add_figure(page, grid, row.min, in_ns, "");
    const double figures[] = {row.median, row.mean, row.stddev, row.p99, row.p999};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_figure(page, grid, figures[i], in_ns, "");
    add_figure(page, grid, row.max, in_ns, row.doubtful ? "≥" : "");
    int64_t lost = row.incomplete + row.interrupted + row.silent + row.struck_out;
    int64_t all = lost + row.count + row.cut + row.non_rt;
    pfl_grid_number(grid, lost ? pfl_human_percent(lost, all).text : "0", pfl_share(lost, all));
    pfl_grid_tint(grid, row.doubtful ? PFL_ALARM : PFL_PLAIN);
}

static void put_legend(struct page *page, size_t shown)
{
    struct pfl_buffer *text = &page->text;
    text->size = 0;
    if (shown < page->rows->rows && !page->output->pictures)
        pfl_putf(text, "… and %zu more, which --top N shows. ", page->rows->rows - shown);
    pfl_puts(text, page->has_cycles && page->has_time ? ""
                   : page->has_time                   ? "Times are in µs. "
                                                      : "Figures are in cycles. ");
    pfl_puts(text, page->has_cycles ? "Give --cpu-mhz to turn cycles into µs. " : "");
    pfl_puts(text, page->has_doubtful_maximum ? "≥ marks a maximum that losses put in doubt. " : "");
    if (page->best_effort)
        pfl_putf(text, "--best-effort adds %s sample%s. ", pfl_human_count(page->best_effort).text,
                 pfl_plural(page->best_effort));
    if (page->cut)
        pfl_putf(text, "%s samples were cut at random. ", pfl_human_count(page->cut).text);
    text->size -= text->size != 0;
    pfl_page_remark(page->output, pfl_buffer_str(text));
}

static pfl_error *put_table(struct page *page)
{
    static const char *const figures[] = {"median", "mean", "std", "p99", "p99.9", "max", "lost"};
    if (!page->rows->rows)
        return NULL;
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "event", false, PFL_PLAIN);
    pfl_grid_label_columns(&grid, pfl_buffer_str(&page->keys));
    if (page->has_cycles && page->has_time)
        pfl_grid_column(&grid, "unit", false, PFL_FAINT);
    pfl_grid_column(&grid, "samples", true, PFL_PLAIN);
    if (!page->keys.size)
        pfl_grid_column(&grid, "min", true, PFL_PLAIN);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        pfl_grid_column(&grid, figures[i], true, PFL_PLAIN);
    size_t shown = page->top ? MIN(page->top, page->rows->rows) : page->rows->rows;
    for (size_t i = 0;
         i < page->rows->rows && pfl_page_row(page->output, &grid, i < shown, overheads_get(page->rows, i).event); i++)
        add_row(page, &grid, overheads_get(page->rows, i));
    grid.table = "overheads";
    pfl_page_table(page->output, &grid, PFL_CARD("overheads", "Overheads"));
    put_legend(page, shown);
    return NULL;
}

static void put_samples(struct page *page)
{
    pfl_putf(&page->text, "%s overhead sample%s", pfl_human_count(page->samples).text, pfl_plural(page->samples));
    double rate = NAN;
    for (size_t i = 0; i < page->rows->rows; i++) {
        double own = overheads_get(page->rows, i).cpu_mhz;
        if (!isnan(own) && !isnan(rate) && own != rate)
            return;
        rate = isnan(own) ? rate : own;
    }
    if (isnan(rate))
        return;
    pfl_puts(&page->text, " at ");
    pfl_put_double(&page->text, rate);
    pfl_puts(&page->text, " MHz");
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    evidence->cards = pfl_str_is(finding.rule, "untrusted_maximum") ? "tail overheads" : "overheads";
}

static void find_source_evidence(const void *context, size_t source, struct findings_row finding,
                                 struct pfl_evidence *evidence)
{
    evidence->cards = pfl_str_is(finding.rule, "lost_records") ? "overheads" : "sources";
}

static pfl_error *put_source(const struct pfl_table_set *tables, unsigned top, struct pfl_page *output)
{
    SCOPED(free_page) struct page page = {tables->of[TABLE_overheads], output, top};
    sum_up_rows(&page);
    put_samples(&page);
    struct pfl_str scheduler = pfl_label_value(pfl_page_source(tables).labels, "scheduler");
    pfl_putf(&page.text, "%s%.*s", scheduler.size ? ", under " : "", STR_ARGS(scheduler));
    pfl_page_title(output, pfl_page_source(tables).path, pfl_buffer_str(&page.text));
    pfl_page_findings(
        output, (struct pfl_finding_list){tables->of[TABLE_findings], MAX(top, MOST_FINDINGS), .find = find_evidence});
    TRY(put_table(&page));
    if (output->pictures)
        pfl_draw_distributions(tables, pfl_cstr(""), output);
    return NULL;
}

// Keys that the user chose get a column even if they do not vary.
static void choose_keys(struct page *page, bool chosen)
{
    struct pfl_str first = page->rows->rows && !chosen ? overheads_get(page->rows, 0).labels : pfl_cstr("{}");
    for (size_t i = 0; i < page->rows->rows; i++)
        pfl_add_differing_keys(&page->keys, first, overheads_get(page->rows, i).labels);
}

static bool is_unfinished(const struct pfl_table_set *tables)
{
    for (size_t i = 0; i < tables->of[TABLE_diagnostics]->rows; i++)
        if (pfl_str_is(diagnostics_get(tables->of[TABLE_diagnostics], i).kind, "unfinished_run"))
            return true;
    return false;
}

static void describe_groups(struct page *page, const struct pfl_pages *pages)
{
    SCOPED_BUFFER(differing);
    struct pfl_str first = {0};
    int64_t traces = 0;
    for (size_t i = 0; i < pages->count; i++) {
        if (is_unfinished(pages->sources[i]))
            continue;
        first = traces++ ? first : pfl_page_source(pages->sources[i]).labels;
        pfl_add_differing_keys(&differing, first, pfl_page_source(pages->sources[i]).labels);
    }
    pfl_putf(&page->text, "%s trace%s, ", pfl_human_count(traces).text, pfl_plural(traces));
    put_samples(page);
    struct pfl_str rest = pfl_buffer_str(&differing);
    const char *gap = ", pooled over ";
    for (struct pfl_label label; pfl_labels_next(&rest, &label);) {
        if (pfl_labels_find(pfl_buffer_str(&page->keys), label.key).key.at)
            continue;
        pfl_putf(&page->text, "%s%.*s", gap, STR_ARGS(label.key));
        gap = ", ";
    }
    page->text.failed |= differing.failed;
}

static pfl_error *put_groups(const struct pfl_pages *pages, bool chosen, struct pfl_page *output)
{
    SCOPED(free_page) struct page page = {pages->combined->of[TABLE_overheads], output, pages->top};
    sum_up_rows(&page);
    choose_keys(&page, chosen);
    describe_groups(&page, pages);
    struct pfl_str path = pages->count > 1 ? pfl_common_folder(pages) : pfl_page_source(pages->sources[0]).path;
    pfl_page_title(output, path.size ? path : pfl_cstr("./"), pfl_buffer_str(&page.text));
    pfl_page_common_findings(pages, false, find_source_evidence, NULL, output);
    pfl_page_findings(output, (struct pfl_finding_list){pages->combined->of[TABLE_findings],
                                                        MAX(pages->top, MOST_FINDINGS), .find = find_evidence});
    TRY(put_table(&page));
    if (!chosen)
        pfl_page_remark(output,
                        pfl_cstr("--group-by KEY,... picks the groups; `perfloom table overheads` has each trace."));
    if (!output->pictures)
        return NULL;
    pfl_draw_distributions(pages->combined, pfl_buffer_str(&page.keys), output);
    return chosen ? pfl_draw_trends(&pages->combined, 1, NULL, output)
                  : pfl_draw_trends(pages->sources, pages->count, NULL, output);
}

pfl_error *pfl_write_overhead_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    bool chosen = true, pieces = false; // Groups that the user chose take the place of the sources' rows.
    for (size_t i = 0; i < pages->count; i++) {
        struct pfl_str labels = pfl_page_source(pages->sources[i]).labels;
        chosen &= !pages->sources[i]->of[TABLE_overheads]->rows;
        pieces |= i && (pfl_label_value(labels, "cpu").at || pfl_label_value(labels, "msg").at);
    }
    if (pages->combined && (chosen || pieces || pages->count > PFL_MOST_PAGES))
        return put_groups(pages, chosen, output);
    for (size_t i = 0; i < pages->count; i++)
        TRY(put_source(pages->sources[i], pages->top, output));
    return output->pictures ? pfl_draw_trends(pages->sources, pages->count, "All traces", output) : NULL;
}
