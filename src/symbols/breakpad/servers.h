// Downloads symbols from the servers that the user named, and keeps them in the cache.
#pragma once

#include "base/http.h"
#include "symbols/breakpad/search.h"

/** How many run at once. */
enum { PFL_SYM_DOWNLOADS = 8 };

/** A zeroed one has no servers. */
struct pfl_sym_servers {
    struct pfl_sym_server *list;
    size_t count;
    int64_t patience_ms;
    struct pfl_http *clients[PFL_SYM_DOWNLOADS]; /**< By worker; made on first use. */
    atomic_bool pruned;
};

/** `urls` ends with NULL, may be NULL, and must outlive `out`. Makes no request. */
MUST_USE pfl_error *pfl_sym_servers_init(const char *const *urls, struct pfl_sym_servers *out);
void pfl_sym_servers_free(struct pfl_sym_servers *servers);

/** Asks each server in turn. Sets what is found, or else notes why nothing is. One thread at a time may use a worker.
 */
MUST_USE pfl_error *pfl_sym_servers_search(struct pfl_sym_servers *servers, unsigned worker,
                                           const struct pfl_sym_name *name, const struct pfl_job *job,
                                           struct pfl_sym_outcome *outcome);
