#include "subjects/mpi/page/tracks.h"

#include <inttypes.h>
#include <stdio.h>

#include "subjects/mpi/tables.h"
#include "subjects/profile/tables.h"

/** So many lead each ranking of tracks. */
enum { USUAL_TOP = 4 };

// Findings call the main thread of a rank "rank 3". Of that rank's threads, this takes the first that the waits of the
// finding's kind have as their cause; they are listed with the costliest call path first.
uint32_t pfl_track_of_finding(const pfl_page_track_list *tracks, const struct pfl_table_set *tables,
                              struct findings_row finding)
{
    for (uint32_t track = 0; finding.subject.size && track < tracks->count; track++)
        if (pfl_str_order(tracks->at[track].label, finding.subject) == 0 ||
            pfl_str_order(tracks->at[track].name, finding.subject) == 0)
            return track;
    const struct pfl_batch *waits = tables->of[TABLE_waits];
    for (size_t i = 0; i < waits->rows; i++) {
        struct waits_row row = waits_get(waits, i);
        if (pfl_str_order(row.kind, finding.rule) != 0)
            continue;
        char rank[sizeof "rank -9223372036854775808"];
        snprintf(rank, sizeof rank, "rank %" PRId64, row.cause_rank);
        if (pfl_str_is(finding.subject, rank))
            return row.cause;
    }
    return PFL_NONE;
}

static pfl_error *label_tracks(struct pfl_page *page, const struct pfl_source *source, pfl_page_track_list *out)
{
    const struct pfl_batch *tracks = source->held.of[TABLE_tracks];
    SCOPED_MAP(firsts);
    SCOPED_BUFFER(text);
    for (uint32_t track = 0; track < tracks->rows; track++) {
        text.size = 0;
        pfl_put_track(&text, source, track);
        struct pfl_str name = pfl_cstr(pfl_page_format(page, "%s", pfl_buffer_cstr(&text))), label = name;
        int64_t rank = tracks_get(tracks, track).rank;
        uint32_t first = pfl_map_get(&firsts, 0, (uint64_t)rank);
        if (first != PFL_NONE) {
            out->at[first].label = out->at[first].name;
        } else if (rank != PFL_NULL_I64) {
            label = pfl_cstr(pfl_page_format(page, "rank %" PRId64, rank));
            TRY(pfl_map_put(&firsts, 0, (uint64_t)rank, track));
        }
        TRY(VEC_PUSH(out, (struct pfl_page_track){label, name, rank, .busy = PFL_NULL_I64}));
    }
    return pfl_buffer_check(&text);
}

// The page has one line on imbalance, which is about the first useful region.
static void name_most_loaded(const struct pfl_batch *imbalance, pfl_page_track_list *tracks)
{
    for (size_t i = 0; i < imbalance->rows; i++) {
        if (imbalance_get(imbalance, i).useful) {
            tracks->at[imbalance_get(imbalance, i).most_track].named = true;
            return;
        }
    }
}

pfl_error *pfl_list_page_tracks(struct pfl_page *page, const struct pfl_table_set *tables,
                                const struct pfl_source *source, unsigned top, pfl_page_track_list *out)
{
    TRY(label_tracks(page, source, out));
    const struct pfl_batch *waits = tables->of[TABLE_waits], *busiest = tables->of[TABLE_track_profile],
                           *findings = tables->of[TABLE_findings];
    for (size_t i = 0; i < waits->rows; i++)
        out->at[waits_get(waits, i).track].waited += waits_get(waits, i).duration;
    for (size_t i = 0, place = 0; i < busiest->rows; i++) {
        struct track_profile_row row = track_profile_get(busiest, i);
        if (!pfl_str_is(row.metric, "time"))
            continue;
        out->at[row.track].busy = row.busy;
        out->at[row.track].named = place++ < (top ? top : USUAL_TOP);
    }
    for (size_t i = 0; i < findings->rows; i++) {
        uint32_t track = pfl_track_of_finding(out, tables, findings_get(findings, i));
        if (track != PFL_NONE)
            out->at[track].named = true;
    }
    name_most_loaded(tables->of[TABLE_imbalance], out);
    return NULL;
}
