#include "subjects/mpi/page/report.h"

#include "subjects/mpi/page/parts.h"
#include "subjects/profile/page/profile.h"
#include "subjects/profile/page/timeline.h"

static bool is_about_waits(struct findings_row finding)
{
    for (enum pfl_wait_kind kind = PFL_NO_WAIT + 1; kind < PFL_WAIT_KINDS; kind++)
        if (pfl_str_is(finding.rule, pfl_wait_kinds[kind].name))
            return true;
    return false;
}

// A message has the regions that it names between backticks.
static void keep_regions(struct pfl_page *page, struct pfl_str message)
{
    const char *start = NULL;
    for (const char *at = message.at; at < message.at + message.size; at++) {
        if (*at != '`')
            continue;
        if (start)
            pfl_page_keep(page, (struct pfl_str){start, (size_t)(at - start)});
        start = start ? NULL : at + 1;
    }
}

// The root of a chain of waits need not be the direct cause of any wait of the finding's kind.
static bool is_direct_cause(const struct pfl_batch *waits, uint32_t track, struct pfl_str kind)
{
    for (size_t i = 0; i < waits->rows; i++)
        if (waits_get(waits, i).cause == track && pfl_str_order(waits_get(waits, i).kind, kind) == 0)
            return true;
    return false;
}

static void find_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    const struct pfl_mpi_section *section = context;
    if (is_about_waits(finding)) {
        uint32_t track = pfl_track_of_finding(&section->tracks, section->tables, finding);
        bool direct = is_direct_cause(section->tables->of[TABLE_waits], track, finding.rule);
        *evidence = (struct pfl_evidence){"waited-for waits", direct ? finding.rule : pfl_cstr(PFL_ALL_KINDS)};
        if (track != PFL_NONE) {
            evidence->row = section->tracks.at[track].label;
            pfl_page_keep(section->page, section->tracks.at[track].name);
        }
        keep_regions(section->page, finding.message);
    } else if (pfl_str_ends(finding.rule, "_messages") || pfl_str_is(finding.rule, "receive_before_send")) {
        *evidence = (struct pfl_evidence){"matrix timeline", pfl_cstr("Messages")};
    } else if (pfl_str_is(finding.rule, "unmatched_collectives") || pfl_str_is(finding.rule, PFL_HIDDEN_WAITS)) {
        evidence->cards = "timeline";
        keep_regions(section->page, finding.message);
    } else {
        pfl_find_profile_evidence(NULL, finding, evidence);
    }
}

// The findings are ranked, so the first about waits tells of their costliest cause.
static size_t find_cause(const struct pfl_table_set *tables)
{
    const struct pfl_batch *findings = tables->of[TABLE_findings];
    for (size_t i = 0; i < findings->rows; i++)
        if (is_about_waits(findings_get(findings, i)) || pfl_str_is(findings_get(findings, i).rule, PFL_HIDDEN_WAITS))
            return i;
    return 0;
}

// That finding comes first.
static pfl_error *put_findings(const struct pfl_mpi_section *section)
{
    const struct pfl_batch *findings = section->tables->of[TABLE_findings];
    SCOPED(pfl_batch_free) struct pfl_batch ordered = pfl_batch_of(TABLE_findings, findings->source, NULL);
    size_t cause = find_cause(section->tables);
    for (size_t i = 0; i < findings->rows; i++)
        TRY(pfl_batch_copy_row(&ordered, findings, !i ? cause : i - (i <= cause)));
    pfl_page_findings(section->page, (struct pfl_finding_list){&ordered, MAX(section->top, PFL_PROFILE_FINDINGS),
                                                               .find = find_evidence, .context = section});
    return NULL;
}

static pfl_error *put_pictures(const struct pfl_mpi_section *section)
{
    TRY(pfl_page_waited_for(section));
    TRY(pfl_page_wait_bars(section));
    if (pfl_knows_critical_path(section)) {
        TRY(pfl_page_critical_timeline(section));
        pfl_page_critical_regions(section);
    }
    TRY(pfl_page_message_matrix(section));
    pfl_page_imbalance(section);
    pfl_page_file_totals(section);
    return NULL;
}

static void free_section(struct pfl_mpi_section *section)
{
    free(section->tracks.at);
}

pfl_error *pfl_write_mpi_section(const struct pfl_pages *pages, size_t index, struct pfl_page *page)
{
    const struct pfl_table_set *tables = pages->sources[index];
    SCOPED(pfl_profile_page_end) struct pfl_profile_page profile;
    pfl_profile_page_begin(&profile, pages, index, page);
    profile.with_waits = tables->of[TABLE_efficiency]->rows;

    SCOPED(free_section) struct pfl_mpi_section section = {page, tables, pages->top, pages->parts};
    SCOPED_RESCAN(rescan);
    if (profile.pictured) {
        TRY(pfl_rescan_open(pages, tables, &rescan));
        TRY(pfl_list_page_tracks(page, tables, rescan.opened->source, pages->top, &section.tracks));
        section.shift = pages->timeline->clocks.of[tables->of[TABLE_sources]->source].shift;
    }
    TRY(put_findings(&section));
    if (profile.with_waits && tables->of[TABLE_summary]->rows && (page->pictures || !pfl_shows_details(pages))) {
        TRY(pfl_page_waits(&section));
        TRY(pfl_page_parallel_figures(&section));
    }
    if (profile.pictured)
        TRY(put_pictures(&section));
    return pfl_page_costs(&profile);
}
