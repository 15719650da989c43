// Names the sites of a recording: several binaries at once, and the many sites of one on several threads.
#pragma once

#include "formats/perf/kernel.h"
#include "formats/perf/symbolizer.h"
#include "import/raw_stacks.h"

/** What one thread needs to name sites. A zeroed one is ready. */
struct perf_naming_scratch {
    struct pfl_places places;
    struct pfl_map known_names; /**< By the address of a stored name or file, which many sites share. */
    struct pfl_buffer text;
    VEC(struct frames_row) frames;
};

void perf_naming_scratch_free(struct perf_naming_scratch *scratch);

struct perf_naming_queue;

/** Zero it, set the first group of members, and call perf_naming_init(). */
struct perf_naming {
    const struct perf_recording *recording;
    struct pfl_raw_stacks *raw;
    bool with_names; /**< Otherwise only inlined calls are looked for, since they count for the numbering. */
    bool with_lines;

    struct perf_symbolizer *symbolizers; /**< By binary. */
    struct perf_kernel kernel;
    struct perf_naming_queue *queues; /**< By binary, and then one for the sites that are in none. */
    uint32_t queued, named;           /**< All sites below these are. Only for the thread that numbers stacks. */

    pthread_mutex_t lock;
    VEC(struct perf_naming_queue *) waiting; /**< The queues that have sites, and no thread that names them. */
};

MUST_USE pfl_error *perf_naming_init(struct perf_naming *naming);
/** Also frees the frames of the sites. */
void perf_naming_free(struct perf_naming *naming);

/** For the thread that numbers stacks: queues the new sites, and advances `named`. */
MUST_USE pfl_error *perf_queue_sites(struct perf_naming *naming);
/** For any thread: names queued sites, until those that are left belong to other threads. */
MUST_USE pfl_error *perf_name_queued(struct perf_naming *naming, const struct pfl_job *job);

/** Finds the symbols of all binaries that have sites, at once. No other thread may be using `naming`. */
MUST_USE pfl_error *perf_find_all_symbols(struct perf_naming *naming, const struct pfl_job *job);
/** These find what they give when it is first asked for. The first is for a BINARY_FILE. */
MUST_USE pfl_error *perf_symbolizer_of(struct perf_naming *naming, const struct pfl_job *job, uint32_t binary,
                                       const struct perf_symbolizer **out);
MUST_USE pfl_error *perf_kernel_of(struct perf_naming *naming, const struct perf_kernel **out);

/** The binary that names a site, or PFL_NONE. For Java's JIT code it is the dex file of the method. */
uint32_t perf_naming_binary(const struct perf_recording *recording, const struct pfl_site *site);

/** Appends the frames of a site to those of `scratch`, and sets the `trouble` of its places. */
MUST_USE pfl_error *perf_name_site(struct perf_naming *naming, const struct pfl_job *job, const struct pfl_site *site,
                                   bool with_lines, struct perf_naming_scratch *scratch);
