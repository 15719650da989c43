// The section of a Cube profile: that of any profile, with the figures of a parallel run and Score-P's filter.
#include "base/text.h"
#include "subjects/mpi/cube/cube.h"
#include "subjects/mpi/page/parts.h"
#include "subjects/profile/page/profile.h"

enum { INDENT = sizeof "critical path  " - 1 };

static void put_time_in_mpi(struct pfl_profile_page *profile, struct efficiency_row efficiency)
{
    const struct pfl_batch *visits = profile->tables->of[TABLE_region_visits];
    struct region_visits_row costliest = {0};
    for (size_t i = 0; i < visits->rows; i++) {
        struct region_visits_row row = region_visits_get(visits, i);
        costliest = pfl_str_is(row.paradigm, "mpi") && row.self > costliest.self ? row : costliest;
    }
    if (!efficiency.in_mpi)
        return;
    pfl_buffer_set(&profile->text, "%s of the time", pfl_human_percent(efficiency.in_mpi, efficiency.total).text);
    if (costliest.self)
        pfl_putf(&profile->text, "; %s is in %.*s", pfl_human_percent(costliest.self, efficiency.total).text,
                 STR_ARGS(costliest.name));
    pfl_page_item(profile->output, PFL_STRONG, pfl_cstr("in MPI"), INDENT, pfl_buffer_str(&profile->text));
}

static void put_line(struct pfl_profile_page *profile, const char *start, struct pfl_str rest)
{
    size_t from = profile->text.size;
    pfl_puts(&profile->text, start);
    pfl_put_printable(&profile->text, rest);
    struct pfl_str all = pfl_buffer_str(&profile->text);
    pfl_page_quote(profile->output, (struct pfl_str){all.at + from, all.size - from})->forms = PFL_EXTRA;
    pfl_putc(&profile->text, '\n');
}

// Its lines are to be copied, so they are never wrapped or cut.
static void put_filter(struct pfl_profile_page *profile)
{
    const struct pfl_batch *visits = profile->tables->of[TABLE_region_visits];
    profile->text.size = 0;
    for (size_t i = 0; i < visits->rows; i++) {
        struct pfl_str pattern = region_visits_get(visits, i).filter;
        if (pattern.at && !profile->text.size) {
            pfl_page_gap(profile->output);
            pfl_page_sentence(profile->output, pfl_cstr("To leave the small regions out, save this filter, and set "
                                                        "SCOREP_FILTERING_FILE to its path."));
            put_line(profile, "SCOREP_REGION_NAMES_BEGIN", pfl_cstr(""));
            put_line(profile, "  EXCLUDE MANGLED", pfl_cstr(""));
        }
        if (pattern.at)
            put_line(profile, "    ", pattern);
    }
    if (!profile->text.size)
        return;
    put_line(profile, "SCOREP_REGION_NAMES_END", pfl_cstr(""));
    pfl_page_drawing(profile->output, pfl_buffer_str(&profile->text));
}

pfl_error *pfl_write_cube_section(const struct pfl_pages *pages, size_t index, struct pfl_page *page)
{
    const struct pfl_table_set *tables = pages->sources[index];
    struct pfl_mpi_section section = {.page = page, .tables = tables, .top = pages->top, .parts = pages->parts};
    SCOPED(pfl_profile_page_end) struct pfl_profile_page profile;
    pfl_profile_page_begin(&profile, pages, index, page);
    profile.with_waits = tables->of[TABLE_efficiency]->rows;
    bool in_full = page->pictures || !pfl_shows_details(pages);
    pfl_page_findings(page, (struct pfl_finding_list){tables->of[TABLE_findings], MAX(pages->top, PFL_PROFILE_FINDINGS),
                                                      .find = pfl_find_profile_evidence});
    if (profile.with_waits && in_full) {
        TRY(pfl_page_parallel_figures(&section));
        put_time_in_mpi(&profile, efficiency_get(tables->of[TABLE_efficiency], 0));
    }
    if (profile.pictured)
        pfl_page_imbalance(&section);
    TRY(pfl_page_costs(&profile));
    if (in_full)
        put_filter(&profile);
    return NULL;
}
