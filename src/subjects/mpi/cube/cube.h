// What a Cube profile says about a parallel run: its efficiencies, its imbalance, and the regions that distort it.
#pragma once

#include "engine/study.h"
#include "subjects/mpi/cube/tables.h"
#include "table/schemas/cube.h"

extern const struct pfl_analysis pfl_cube_analysis;

struct pfl_visited_region {
    struct cube_regions_row about;
    int64_t visits, self;
};

/** Fills `region_visits`, and adds the finding `small_regions`. It sorts `regions`. */
MUST_USE pfl_error *pfl_list_region_visits(struct pfl_study *study, struct pfl_visited_region *regions, size_t count);

MUST_USE pfl_error *pfl_write_cube_section(const struct pfl_pages *pages, size_t index, struct pfl_page *page);
