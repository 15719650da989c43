// The findings of one log. Rules add them as data, and they are graded and worded only when all rules have run.
#pragma once

#include "base/number.h"
#include "subjects/io/sums/layer.h"

/** Below this share of the run time I/O is not the problem, and there is no advice. */
#define IO_SHARE_THAT_MATTERS 0.01

struct pfl_io_finding {
    const char *rule, *subject;
    const struct pfl_io_layer *layer; /**< Where the fault shows; NULL if in none. */
    const struct pfl_io_file *file;   /**< The file of that layer that the evidence names; may be NULL. */
    double stake;                     /**< Seconds of the slowest rank's time. */
    bool mild;                        /**< Worth knowing, but often as it should be: never a warning. */
    const char *remedy;
    bool unmeasured;      /**< It is about the log, and has no stake. Its evidence is the whole message. */
    const char *evidence; /**< Set by pfl_io_add_finding(), like `number`. */
    size_t number;

    // Set by pfl_io_grade_findings():
    bool warning;
    double share;        /**< Of the I/O time; 0 if it is unmeasured. */
    const char *message; /**< The evidence, then what is at stake, then the remedy. */
};

/** Set the two times, in seconds, in a zeroed one. */
struct pfl_io_findings {
    double io_time, run_time;
    bool partial; /**< Records are missing, so the I/O time may be far more. */
    VEC(struct pfl_io_finding) list;
    struct pfl_arena texts;
};

/** Whether so much time is worth a finding. */
bool pfl_io_matters(const struct pfl_io_findings *findings, double stake);

/** Adds a finding if its stake matters. Copies its subject and remedy, and empties `evidence`. */
MUST_USE pfl_error *pfl_io_add_finding(struct pfl_io_findings *findings, struct pfl_io_finding finding,
                                       struct pfl_buffer *evidence);

/** Gives each its severity and message, and puts the gravest first. */
MUST_USE pfl_error *pfl_io_grade_findings(struct pfl_io_findings *findings);
void pfl_io_findings_free(struct pfl_io_findings *findings);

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
