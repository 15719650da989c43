// The figures of a parallel program that take a line each.
#include "base/text.h"
#include "engine/findings.h"
#include "subjects/mpi/page/parts.h"

enum { INDENT = sizeof "critical path  " - 1, MOST_ON_PATH = 3, WIDEST_NAME = 32, PARTS = 1000000 };

/** A region is not worth naming below this part of the path, or of the runtime. */
enum { ONE_IN = 100 };

static void put_item(const struct pfl_mpi_section *section, struct pfl_buffer *text, const char *label)
{
    pfl_page_item(section->page, PFL_STRONG, pfl_cstr(label), INDENT, pfl_buffer_str(text));
}

static void put_region(struct pfl_buffer *out, struct pfl_str region)
{
    SCOPED_BUFFER(name);
    pfl_put_printable(&name, region.at ? pfl_bare_name(region) : pfl_cstr("no region"));
    struct pfl_str head = pfl_text_head(pfl_buffer_str(&name), WIDEST_NAME);
    pfl_putf(out, "%.*s%s", STR_ARGS(head), head.size < name.size ? "…" : "");
}

static struct pfl_human percent(double fraction)
{
    return pfl_human_percent(llround(fraction * PARTS), PARTS);
}

static void put_efficiency(const struct pfl_mpi_section *section, struct pfl_buffer *text, struct efficiency_row row)
{
    pfl_buffer_set(text, "%s parallel = %s load balance × %s communication", percent(row.parallel).text,
                   percent(row.load_balance).text, percent(row.communication).text);
    put_item(section, text, "efficiency");
}

static void put_unexplained(const struct pfl_mpi_section *section, struct pfl_buffer *text, struct efficiency_row row)
{
    if (pfl_share(row.unexplained, row.total) < PFL_WORTH_A_WARNING)
        return;
    pfl_buffer_set(text, "%s in MPI (%s of all time) is transfer, overhead or unknown waiting",
                   pfl_human_time(row.unexplained).text, pfl_human_percent(row.unexplained, row.total).text);
    put_item(section, text, "unexplained");
}

static void put_critical_path(const struct pfl_mpi_section *section, struct pfl_buffer *text)
{
    const struct pfl_batch *regions = section->tables->of[TABLE_critical_profile];
    int64_t length = 0;
    for (size_t i = 0; i < regions->rows; i++)
        length += critical_profile_get(regions, i).duration;
    if (!length)
        return;
    if (!pfl_knows_critical_path(section)) {
        pfl_buffer_set(text, "unknown, since the trace does not show all waits");
        put_item(section, text, "critical path");
        return;
    }
    pfl_buffer_set(text, "%s:", pfl_human_time(length).text);
    for (size_t i = 0; i < MIN(section->top ? section->top : MOST_ON_PATH, regions->rows); i++) {
        struct critical_profile_row row = critical_profile_get(regions, i);
        if (i && row.duration < length / ONE_IN)
            break;
        pfl_putf(text, "%s %s in ", i ? "," : "", pfl_human_percent(row.duration, length).text);
        put_region(text, row.name);
        pfl_page_keep(section->page, pfl_bare_name(row.name));
    }
    put_item(section, text, "critical path");
}

static void put_imbalance(const struct pfl_mpi_section *section, struct pfl_buffer *text, int64_t runtime)
{
    const struct pfl_batch *regions = section->tables->of[TABLE_imbalance];
    for (size_t i = 0; i < regions->rows && imbalance_get(regions, i).excess > runtime / ONE_IN; i++) {
        struct imbalance_row row = imbalance_get(regions, i);
        if (!row.useful)
            continue;
        pfl_page_keep(section->page, pfl_bare_name(row.name));
        text->size = 0;
        put_region(text, row.name);
        pfl_putf(text, " takes %s on %.*s, %s on average", pfl_human_time(row.most).text, STR_ARGS(row.most_name),
                 pfl_human_time(row.mean).text);
        put_item(section, text, "imbalance");
        return;
    }
}

static void put_messages(const struct pfl_mpi_section *section, struct pfl_buffer *text)
{
    const struct pfl_batch *sizes = section->tables->of[TABLE_message_sizes];
    int64_t count = 0, bytes = 0, pairs = (int64_t)section->tables->of[TABLE_message_matrix]->rows;
    for (size_t i = 0; i < sizes->rows; i++) {
        count += message_sizes_get(sizes, i).count;
        bytes += MAX(message_sizes_get(sizes, i).bytes, 0);
    }
    if (!count)
        return;
    struct message_sizes_row middle = message_sizes_get(sizes, 0);
    for (int64_t i = 1, passed = middle.count; passed * 2 < count; passed += middle.count)
        middle = message_sizes_get(sizes, (size_t)i++);
    pfl_buffer_set(text, "%s between %s pair%s, %s in all", pfl_human_count(count).text, pfl_human_count(pairs).text,
                   pfl_plural(pairs), pfl_human_bytes(bytes).text);
    if (middle.bytes != PFL_NULL_I64)
        pfl_putf(text, ", typically %s", pfl_human_bytes(middle.bytes / middle.count).text);
    put_item(section, text, "messages");
}

static void put_files(const struct pfl_mpi_section *section, struct pfl_buffer *text)
{
    const struct pfl_batch *files = section->tables->of[TABLE_file_totals];
    if (!files->rows || !file_totals_get(files, 0).duration)
        return;
    struct file_totals_row row = file_totals_get(files, 0);
    pfl_buffer_set(text, "%.*s: %s, %s read, %s written", STR_ARGS(row.file), pfl_human_time(row.duration).text,
                   pfl_human_bytes(row.bytes_read).text, pfl_human_bytes(row.bytes_written).text);
    put_item(section, text, "slowest file");
}

static void put_facts(struct pfl_page *page, struct efficiency_row row)
{
    pfl_page_fact(page, "Parallel efficiency", percent(row.parallel).text);
    pfl_page_fact(page, "Load balance", percent(row.load_balance).text);
    pfl_page_fact(page, "Communication", percent(row.communication).text);
    pfl_page_fact(page, "In MPI", row.in_mpi ? pfl_human_percent(row.in_mpi, row.total).text : NULL);
    pfl_page_fact(page, "Waiting", row.waiting == PFL_NULL_I64 ? NULL : pfl_human_percent(row.waiting, row.total).text);
}

pfl_error *pfl_page_parallel_figures(const struct pfl_mpi_section *section)
{
    struct efficiency_row efficiency = efficiency_get(section->tables->of[TABLE_efficiency], 0);
    SCOPED_BUFFER(text);
    put_facts(section->page, efficiency);
    pfl_page_gap(section->page);
    put_efficiency(section, &text, efficiency);
    put_unexplained(section, &text, efficiency);
    put_critical_path(section, &text);
    put_imbalance(section, &text, efficiency.runtime);
    put_messages(section, &text);
    put_files(section, &text);
    return pfl_buffer_check(&text);
}
