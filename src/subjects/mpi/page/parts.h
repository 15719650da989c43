// The parts that the page of a trace gains if the program is parallel. Each is left out if it has no rows.
#pragma once

#include "base/number.h"
#include "subjects/mpi/hidden_waits.h"
#include "subjects/mpi/page/tracks.h"
#include "subjects/mpi/tables.h"

struct pfl_mpi_section {
    struct pfl_page *page;
    const struct pfl_table_set *tables;
    unsigned top;               /**< As in `struct pfl_pages`. */
    size_t parts;               /**< Likewise. */
    pfl_page_track_list tracks; /**< Empty unless the section has pictures. */
    int64_t shift;              /**< Puts its times on the axis of the report's time line. */
};

/** This section's part of a limit that all sources share. */
static inline size_t pfl_mpi_room(const struct pfl_mpi_section *section, size_t most, size_t least)
{
    return MAX(most / section->parts, least);
}

/** The path cannot cross at a wait that the trace hides, so it would follow a rank that only waited. */
static inline bool pfl_knows_critical_path(const struct pfl_mpi_section *section)
{
    const struct pfl_batch *findings = section->tables->of[TABLE_findings];
    for (size_t i = 0; i < findings->rows; i++)
        if (pfl_str_is(findings_get(findings, i).rule, PFL_HIDDEN_WAITS))
            return false;
    return true;
}

static inline void pfl_add_time(struct pfl_grid *grid, int64_t time)
{
    pfl_grid_amount(grid, time, pfl_cstr("ns"));
}

static inline void pfl_add_count(struct pfl_grid *grid, int64_t count)
{
    pfl_grid_number(grid, pfl_human_count(count).text, (double)count);
}

// In all forms. These two need a row of `efficiency`.

/** The costliest waits, by kind and call path. */
MUST_USE pfl_error *pfl_page_waits(const struct pfl_mpi_section *section);
/** A line each for the efficiencies, the critical path, imbalance, messages and files. */
MUST_USE pfl_error *pfl_page_parallel_figures(const struct pfl_mpi_section *section);

// Only where the section has pictures.

/** The card `waited-for`. It has a variant for each kind of wait, and the labels of the tracks as the rows' keys. */
MUST_USE pfl_error *pfl_page_waited_for(const struct pfl_mpi_section *section);
#define PFL_ALL_KINDS "all"
MUST_USE pfl_error *pfl_page_wait_bars(const struct pfl_mpi_section *section);
MUST_USE pfl_error *pfl_page_critical_timeline(const struct pfl_mpi_section *section);
void pfl_page_critical_regions(const struct pfl_mpi_section *section);
/** The card `matrix`. */
MUST_USE pfl_error *pfl_page_message_matrix(const struct pfl_mpi_section *section);
void pfl_page_imbalance(const struct pfl_mpi_section *section);
void pfl_page_file_totals(const struct pfl_mpi_section *section);
