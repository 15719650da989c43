// What the texts of darshan-parser and darshan-dxt-parser have in common.
#pragma once

#include "base/number.h"
#include "subjects/exporter.h"
#include "table/schemas/darshan.h"

/** The comments that open both texts: the job, the regions and the mounts. */
void pfl_darshan_put_header(struct pfl_buffer *out, const struct pfl_source *source);

/** The comments that open a module's part. */
void pfl_darshan_put_banner(struct pfl_buffer *out, struct io_modules_row module);

/** Scans the whole of some tables, and gives `take` their batches in the log's order. */
MUST_USE pfl_error *pfl_darshan_scan(struct pfl_exporting *exporting, pfl_table_bits tables,
                                     pfl_error *(*take)(void *context, unsigned worker, const struct pfl_batch *batch),
                                     void *context);

/** The references print these for what is missing. */
static inline struct pfl_str pfl_darshan_name(struct pfl_str name)
{
    return name.at ? name : pfl_cstr("(null)");
}

struct pfl_darshan_mount {
    struct pfl_str point, type;
};

/** The longest mount point that is a plain prefix of a name, even within a component, as the references have it. */
struct pfl_darshan_mount pfl_darshan_mount_of(const struct pfl_source *source, struct pfl_str name);
