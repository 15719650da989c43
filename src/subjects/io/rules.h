// The rules that diagnose a job's I/O. docs/darshan.md gives each with its thresholds.
#pragma once

#include "base/number.h"
#include "subjects/io/io.h"

/** A finding in the making. */
struct pfl_io_case {
    const char *rule, *subject;
    double stake; /**< Seconds of the slowest rank's time. */
    bool mild;    /**< Worth knowing, but often as it should be: never a warning. */
    const char *remedy;
};

/** Whether so much time is worth a finding. */
bool pfl_io_matters(const struct pfl_io *io, double stake);

/** Adds a finding if it matters: the evidence, then what is at stake, then the remedy. Empties `evidence`. */
MUST_USE pfl_error *pfl_io_report(struct pfl_io *io, struct pfl_io_case found, struct pfl_buffer *evidence);

MUST_USE pfl_error *pfl_io_apply_rules(struct pfl_io *io);
MUST_USE pfl_error *pfl_io_examine_files(struct pfl_io *io);
MUST_USE pfl_error *pfl_io_examine_ranks(struct pfl_io *io);
MUST_USE pfl_error *pfl_io_examine_osts(struct pfl_io *io);

static inline struct pfl_human pfl_human_seconds(double seconds)
{
    return pfl_human_time(pfl_seconds_to_ns(seconds));
}

static inline struct pfl_human pfl_human_share(double share)
{
    return pfl_human_percent(pfl_seconds_to_ns(share), pfl_seconds_to_ns(1));
}

/** Bytes that were worked out, and so may be anything. */
static inline struct pfl_human pfl_human_volume(double bytes)
{
    return pfl_human_bytes(bytes < 0x1p62 ? llrint(MAX(bytes, 0)) : INT64_MAX);
}
