// What is known of a profile once it is open: the members of its tar, and what anchor.xml defines.
#pragma once

#include "import/reader.h"

enum cube_type { CUBE_DOUBLE, CUBE_UNSIGNED, CUBE_SIGNED };

struct cube_metric {
    uint32_t id;
    pfl_name name, unit, type_name;
    enum cube_type type;
    bool inclusive, derived;
    bool readable, summable, in_seconds;
    struct pfl_extent index, data; /**< Zeroed if the member is missing. */
};

struct cube_region {
    pfl_name name, mangled_name, paradigm, role, file;
    uint32_t line;
    uint32_t frame; /**< PFL_NONE until a call path has it. */
};

/** A call path. They are kept depth first, so the callees of a node are those after it, up to its `end`. */
struct cube_node {
    uint32_t region, parent, end, stack;
};

struct cube_process {
    pfl_name name, kind, node;
    uint32_t rank, first_track;
};

struct cube_location {
    uint32_t id, process;
    pfl_name name, kind;
};

struct cube_profile {
    struct pfl_source *source;
    VEC(struct cube_metric) metrics;
    VEC(struct cube_region) regions;
    VEC(struct cube_node) nodes;
    VEC(struct cube_process) processes;
    VEC(struct cube_location) locations;     /**< By id, which is also the track. */
    const struct cube_metric *time, *visits; /**< Either may be NULL. */
};

/** Fills the lists. A node's `region` is an index of `regions`. */
MUST_USE pfl_error *cube_read_anchor(struct cube_profile *profile, struct pfl_extent member, const struct pfl_job *job);

pfl_error *cube_begin_scan(struct pfl_scan *scan, uint32_t partition, void **cursor);
pfl_error *cube_continue_scan(void *cursor, struct pfl_progress *progress);
void cube_end_scan(void *cursor);
