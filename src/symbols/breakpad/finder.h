// Finds each module's Breakpad symbols once: in the stores, then in the cache, then on the servers.
#pragma once

#include "symbols/breakpad/search.h"

struct pfl_breakpad_wish {
    const char *path;        /**< As recorded. Only its base name counts. */
    struct pfl_str build_id; /**< May be padded with zeros, or empty. */
    bool local_only;         /**< Asks no server, since the module has names already. */

    struct pfl_breakpad *found; /**< NULL if there is none. */
    const char *detail;         /**< Where it was found, or what was tried and why that failed. */
    bool in_doubt;              /**< A server failed, a file was of no use, or the one found may be cut. */
};

struct pfl_sym_finder;

/** `options` must outlive it. Fails if a store or a server's address is of no use. */
MUST_USE pfl_error *pfl_sym_finder_create(const struct pfl_open_options *options, struct pfl_sym_finder **out);
void pfl_sym_finder_destroy(struct pfl_sym_finder *finder);

bool pfl_sym_finder_has_places(const struct pfl_sym_finder *finder);

/** Any thread may call it. What it gives lives as long as the finder. */
MUST_USE pfl_error *pfl_sym_find(struct pfl_sym_finder *finder, const struct pfl_job *job,
                                 struct pfl_breakpad_wish *wishes, size_t count);
