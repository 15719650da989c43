// Column indices of the wide tables, such as `posix_POSIX_OPENS`, for the code that reads or fills them.
#pragma once

#include "table/schemas/darshan.h"
#include "table/schemas/darshan_counters.h"

PFL_DARSHAN_TABLES(PFL_SKIP_TABLE, PFL_COLUMN_INDICES)

/** Every table of records starts with these. A wide one ends with `mount` and `fs_type`. */
enum { RECORD_ID, RECORD_RANK, RECORD_NAME, RECORD_COUNTERS };

static inline unsigned pfl_mount_column(const struct pfl_schema *schema)
{
    return schema->column_count - 2;
}

/** Stored seconds may be anything. What is not a number becomes 0, and the rest stays within a century. */
static inline int64_t pfl_seconds_to_ns(double seconds)
{
    const double century = 3.2e9;
    return likely(fabs(seconds) < century) ? llrint(seconds * 1e9)
           : isnan(seconds)                ? 0
                                           : llrint(copysign(century, seconds) * 1e9);
}
