// A site is a distinct place in code: an offset in a binary. Each is named once, by the thread that meets it first.
// Its frame gets a number later, when samples are committed in order, so that numbers never depend on threads.
#pragma once

#include "formats/perf/recording.h"

struct perf_site {
    uint32_t frame; /**< PFL_NONE until it has its row. Only the committing thread touches it. */
    uint32_t binary;
    uint64_t address;
    pfl_name function;
};

struct perf_sites {
    struct pfl_scan *scan;
    const struct perf_recording *recording;

    pthread_mutex_t lock; /**< Guards the next two. */
    struct pfl_map index;
    VEC(struct perf_site *) pages;

    uint32_t frame_count;
    bool *binary_listed;
};

/** One worker's view of the sites, which takes no lock for those it has seen. A zeroed one is empty. */
struct perf_site_cache {
    struct pfl_map index;
    VEC(struct perf_site *) sites;
};

MUST_USE pfl_error *perf_sites_init(struct perf_sites *sites, struct pfl_scan *scan);
void perf_sites_free(struct perf_sites *sites);
void perf_site_cache_free(struct perf_site_cache *cache);

MUST_USE pfl_error *perf_site_fetch(struct perf_sites *sites, struct perf_site_cache *cache, uint32_t binary,
                                    uint64_t offset, struct perf_site **out);

/** `binary` is PFL_NONE for an address that nothing maps. Where there is no file, `offset` is the address. */
MUST_USE static inline pfl_error *perf_site_at(struct perf_sites *sites, struct perf_site_cache *cache, uint32_t binary,
                                               uint64_t offset, struct perf_site **out)
{
    uint32_t index = pfl_map_get(&cache->index, binary, offset);
    if (unlikely(index == PFL_NONE))
        return perf_site_fetch(sites, cache, binary, offset, out);
    *out = cache->sites.at[index];
    return NULL;
}

/** Numbers a site's frame, and adds its rows to `frames` and `binaries`. */
MUST_USE pfl_error *perf_site_commit(struct perf_sites *sites, struct perf_site *site);
