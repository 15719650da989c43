// What is known of a recording once it is open.
#pragma once

#include "formats/perf/events.h"
#include "formats/perf/history.h"
#include "formats/perf/stream.h"
#include "table/reader.h"

enum perf_binary_kind { BINARY_FILE, BINARY_ANONYMOUS, BINARY_KERNEL, BINARY_KERNEL_MODULE };

struct perf_binary {
    pfl_name path, module;
    pfl_name build_id; /**< Raw bytes, or 0. */
    uint64_t inode;    /**< 0 if it was not recorded. */
    enum perf_binary_kind kind;
};

/** The first two binaries of every recording. */
enum { PERF_KERNEL_BINARY = 0, PERF_GUEST_BINARY = 1 };

/** What the first pass learnt of a run of records. */
struct perf_run_note {
    uint64_t offset;
    uint32_t size, segment;
    uint64_t earliest; /**< The least time of a sample in this run or any later one. */
    bool has_samples;
};

struct perf_recording {
    struct pfl_source *source;
    bool big_endian;
    bool piped, killed, compressed;
    bool ordered_by_time;  /**< Else only the place in the file orders records. */
    unsigned branch_depth; /**< How many calls the CPU's branch record holds. */

    VEC(struct perf_segment) segments;
    VEC(struct perf_run_note) runs;
    struct perf_events events;
    struct perf_history history;
    int64_t first_sample;

    VEC(struct perf_binary) binaries;
    struct pfl_map binary_index; /**< (build id, path) to an index of `binaries`. */
    struct pfl_map build_ids;    /**< Path to build id, from the file's table of them. */
    struct pfl_map deferred;     /**< (tid, cookie) to the bytes of a user call chain that was sent later. */
};

extern const struct pfl_loss_kind perf_unknown_id;

MUST_USE pfl_error *perf_read_header(struct perf_recording *recording);
/** Takes a feature from the end of a file or from a record of a pipe. If it does not fit, `in->overrun` is set. */
MUST_USE pfl_error *perf_take_feature(struct perf_recording *recording, unsigned feature, struct cursor *in);
bool perf_is_feature_used(unsigned feature);
MUST_USE pfl_error *perf_take_build_id(struct perf_recording *recording, uint16_t misc, struct cursor *in);

/** The first pass. */
MUST_USE pfl_error *perf_index(struct perf_recording *recording, const struct pfl_job *job);

MUST_USE pfl_error *perf_add_binary(struct perf_recording *recording, struct pfl_str path, struct pfl_str build_id,
                                    bool in_kernel, uint32_t *out);
/** Gives the binaries that have no build id of their own the one that is listed for their path. */
void perf_apply_build_ids(struct perf_recording *recording);

/** Opens the file of a segment. */
MUST_USE pfl_error *perf_open_segment(const struct perf_recording *recording, uint32_t segment, struct pfl_input *out);

static inline struct perf_when perf_when_of(const struct perf_recording *recording, uint64_t time, size_t run,
                                            size_t position)
{
    return (struct perf_when){recording->ordered_by_time ? time : 0, (uint64_t)run << 24 | position};
}
