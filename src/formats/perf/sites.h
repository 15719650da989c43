// A site is a distinct place in code: an offset in a binary. Each is named once, when a stack first reaches it.
#pragma once

#include "formats/perf/kernel.h"
#include "formats/perf/namers.h"

/** The rows of `frames` for one site, outermost first. */
struct perf_site {
    uint32_t first_frame, frame_count;
};

/** Zero it and set `scan`. */
struct perf_sites {
    struct pfl_scan *scan;
    struct pfl_map index;
    VEC(struct perf_site) list;
    uint32_t frame_count;
    VEC(struct perf_namer) namers; /**< By binary, as is the next. */
    VEC(bool) listed;

    struct pfl_places places;
    struct pfl_map known_names; /**< By the address of a stored name or file, which many sites share. */
    struct pfl_buffer text;
    struct perf_kernel kernel;
};

void perf_sites_free(struct perf_sites *sites);

/** Finds what names these BINARY_FILEs, all at once. Otherwise that is done for each when a site first lies in it. */
MUST_USE pfl_error *perf_sites_prepare(struct perf_sites *sites, const uint32_t *binaries, size_t count);
MUST_USE pfl_error *perf_count_name_losses(const struct perf_sites *sites);

/** Names a new site, and adds its rows to `frames` and `binaries`. */
MUST_USE pfl_error *perf_sites_add(struct perf_sites *sites, uint32_t binary, uint64_t offset);

/**
 * Gives an index of `list`. `binary` is PFL_NONE for an address that nothing maps. Where there is no file, `offset` is
 * the address.
 */
MUST_USE static inline pfl_error *perf_site_at(struct perf_sites *sites, uint32_t binary, uint64_t offset,
                                               uint32_t *out)
{
    *out = pfl_map_get(&sites->index, binary, offset);
    if (likely(*out != PFL_NONE))
        return NULL;
    *out = (uint32_t)sites->list.count;
    return perf_sites_add(sites, binary, offset);
}
