#include "api/pages.h"

#include "base/number.h"
#include "subjects/profile/page/timeline.h"
#include "table/schemas/common.h"

enum { MOST_NAMED_INPUTS = 3, MOST_METADATA = 1000, FEWEST_METADATA = 20 };

static struct pfl_str input_of(const struct pfl_entry *entry)
{
    return (struct pfl_str){entry->path, strnlen(entry->path, entry->input_size)};
}

// The inputs as the user named them.
static const char *name_inputs(struct pfl_page *page, const pfl_trace *trace)
{
    SCOPED_BUFFER(text);
    size_t count = 0;
    for (size_t i = 0; i < trace->entries.count; i++) {
        struct pfl_str input = input_of(&trace->entries.at[i]);
        if ((!i || pfl_str_order(input, input_of(&trace->entries.at[i - 1])) != 0) && ++count <= MOST_NAMED_INPUTS)
            pfl_putf(&text, "%s%.*s", count > 1 ? ", " : "", STR_ARGS(input));
    }
    if (count > MOST_NAMED_INPUTS)
        pfl_putf(&text, " and %zu more", count - MOST_NAMED_INPUTS);
    page->failed |= text.failed;
    return pfl_page_format(page, "%s", pfl_buffer_cstr(&text));
}

static void put_filter(struct pfl_buffer *out, const char *option, const char *value)
{
    if (value)
        pfl_putf(out, "%s--%s %s", out->size ? " " : "", option, value);
}

// To the last digit, as it can be typed.
static void put_time_filter(struct pfl_buffer *out, const char *option, int64_t ns)
{
    if (!ns)
        return;
    bool in_seconds = ns >= 1000000000;
    put_filter(out, option, "");
    pfl_put_double(out, (double)ns / (in_seconds ? 1e9 : 1e6));
    pfl_puts(out, in_seconds ? "s" : "ms");
}

const char *pfl_describe_filters(struct pfl_page *page, const pfl_trace *trace)
{
    const struct pfl_open_options *options = &trace->settings.options;
    SCOPED_BUFFER(text);
    put_time_filter(&text, "from", options->from_ns);
    put_time_filter(&text, "to", options->to_ns);
    for (const pfl_trace *handle = trace; handle; handle = handle->parent)
        put_filter(&text, "track", handle->filter.track);
    for (const pfl_trace *handle = trace; handle; handle = handle->parent)
        put_filter(&text, "event", handle->filter.event);
    for (size_t i = 0; i < trace->names.patterns.count; i++)
        pfl_putf(&text, "%s%s '%s'", text.size ? " " : "", pfl_name_rule_options[trace->names.patterns.at[i].rule],
                 trace->names.patterns.at[i].text);
    put_filter(&text, "job", options->job);
    put_filter(&text, "uid", options->uid);
    for (const char *const *name = options->include_names; name && *name; name++)
        put_filter(&text, "include-names", *name);
    for (const char *const *name = options->exclude_names; name && *name; name++)
        put_filter(&text, "exclude-names", *name);
    page->failed |= text.failed;
    return pfl_page_format(page, "%s", pfl_buffer_cstr(&text));
}

static void add_note(struct pfl_page *page, struct pfl_grid *grid, struct pfl_str source, struct pfl_str key,
                     struct pfl_str value)
{
    pfl_page_row(page, grid, false, key);
    pfl_grid_add(grid, source);
    pfl_grid_add(grid, key);
    pfl_grid_add(grid, value);
}

static void add_source(struct pfl_page *page, struct pfl_grid *grid, const struct pfl_table_set *tables, bool is_alone)
{
    if (!tables->of[TABLE_sources]->rows)
        return;
    struct sources_row source = sources_get(tables->of[TABLE_sources], 0);
    struct pfl_str name = is_alone ? pfl_cstr("") : source.path;
    add_note(page, grid, name, pfl_cstr("path"), source.path);
    add_note(page, grid, name, pfl_cstr("format"), source.format);
    const struct pfl_batch *metadata = tables->of[TABLE_metadata];
    for (size_t i = 0; i < metadata->rows; i++)
        add_note(page, grid, name, metadata_get(metadata, i).key, metadata_get(metadata, i).value);
}

void pfl_add_sources_card(struct pfl_page *page, const struct pfl_table_set *sources, size_t count)
{
    if (!page->pictures)
        return;
    SCOPED_GRID(grid);
    grid.wraps = true;
    grid.table = "metadata";
    grid.most_rows = MAX(MOST_METADATA, MIN(count * FEWEST_METADATA, 4 * MOST_METADATA));
    pfl_grid_extra_column(&grid, "source", false);
    pfl_grid_column(&grid, "key", false, PFL_FAINT);
    pfl_grid_column(&grid, "value", false, PFL_PLAIN);
    for (size_t i = 0; i < count; i++)
        add_source(page, &grid, &sources[i], count == 1);
    pfl_page_title(page, pfl_cstr(""), pfl_cstr(""));
    pfl_page_table(page, &grid, PFL_CARD("sources", "Sources"));
}

static bool stands_alone(const struct pfl_analysis *analysis, const struct pfl_table_set *combined)
{
    for (pfl_table_list table = analysis->stands_alone; combined && table && *table; table++)
        if (combined->of[**table]->rows)
            return true;
    return combined && combined->of[TABLE_findings]->rows;
}

pfl_error *pfl_build_report_page(pfl_trace *trace, const struct pfl_answers *answers, pfl_table_bits shown,
                                 unsigned top, const struct pfl_job *job, struct pfl_page *page)
{
    const char *filters = pfl_describe_filters(page, trace);
    if (*filters)
        page->filters = pfl_cstr(pfl_page_format(page, "Filtered by %s", filters));
    SCOPED(pfl_shared_timeline_free) struct pfl_shared_timeline timeline = {0};
    if (page->pictures && answers->count)
        TRY(pfl_shared_timeline_begin(trace, job, page, &timeline));
    const struct pfl_pages common = {.shown = shown,
                                     .top = top,
                                     .trace = trace,
                                     .job = job,
                                     .timeline = &timeline,
                                     .parts = MAX(MIN(answers->count, PFL_MOST_PICTURED), 1)};
    SCOPED_FREE const struct pfl_table_set **sources = NULL;
    TRY(ALLOCATE(sources, answers->count));
    for (const struct pfl_analysis *const *lead = pfl_analyses; *lead; lead++) {
        struct pfl_pages pages = common;
        pages.sources = sources;
        for (size_t i = 0; i < answers->count + answers->combined; i++)
            if (answers->leads[i] == *lead)
                *(i < answers->count ? &sources[pages.count++] : &pages.combined) = &answers->sources[i];
        if (!(*lead)->write_pages || (!pages.count && !stands_alone(*lead, pages.combined)))
            continue;
        TRY((*lead)->write_pages(&pages, page));
    }
    if (timeline.block)
        TRY(pfl_shared_timeline_end(&common, answers->sources, answers->count));
    // The results that `bench` has just measured have no name.
    if (!page->title.size && strcmp(trace->entries.at[0].path, "<bench>") != 0)
        page->title = pfl_cstr(name_inputs(page, trace));
    if (answers->failed)
        page->notice = pfl_cstr(
            pfl_page_format(page, "%zu of %zu sources could not be read.", answers->failed, trace->entries.count));
    pfl_add_sources_card(page, answers->sources, answers->count);
    return NULL;
}
