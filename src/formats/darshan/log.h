// An open log: what its header and its job record say.
#pragma once

#include "formats/darshan/modules.h"
#include "formats/darshan/names.h"
#include "formats/darshan/narrow.h"
#include "import/reader.h"

/** What a log holds of one module. */
struct darshan_part {
    struct darshan_region region; /**< Its size is 0 if there is nothing to read. */
    uint64_t stored_size;
    uint32_t version;
    bool partial;
    char what[32];
};

struct darshan_log {
    char version[9];
    unsigned minor; /**< 41 for format 3.41. */
    size_t header_size;
    struct darshan_region job_region, name_region;
    struct darshan_part parts[DARSHAN_SLOTS]; /**< By the slots of format 3.41. */
    int64_t ranks;
    struct darshan_patterns patterns;

    pthread_mutex_t lock; /**< Guards the rest, which the first scan that needs names fills. */
    bool has_names;
    struct darshan_names names;
    struct pfl_losses name_losses;
};

/** Whether these first bytes are the header of a log of any version, or the blank that stands for it until the end. */
bool darshan_is_log(struct pfl_str head);
/** Whether the name is that of a log which Darshan has not finished. */
bool darshan_is_partial(const char *path, struct pfl_str head);

MUST_USE pfl_error *darshan_read_header(struct pfl_source *source, struct darshan_log *log);
/** Fills `io_logs`, `mounts` and `metadata`, or finds that the source is excluded. */
MUST_USE pfl_error *darshan_read_job(struct pfl_source *source, const struct pfl_job *job, struct darshan_log *log);
/** Checks the regions against the file's length, and fills `io_modules`, `metrics` and `tracks`. */
MUST_USE pfl_error *darshan_list_modules(struct pfl_source *source, struct darshan_log *log);

/** Fails if the file ends before the region does. With --salvage, shortens the region. */
MUST_USE pfl_error *darshan_fit_region(struct pfl_source *source, struct darshan_region *region);
