// A study answers questions about one source: it runs the analyses that they need over a single pass of its tables.
#pragma once

#include "engine/findings.h"
#include "engine/scan.h"
#include "engine/spill.h"
#include "table/schemas/answers.h"

struct pfl_questions {
    pfl_table_bits tables;         /**< The computed tables wanted; also `diagnostics`. */
    bool for_page;                 /**< People will read them, so rows that no page shows may be left out. */
    const char *callers;           /**< The function whose `callers` are wanted. */
    const char *lines;             /**< The function whose `lines` are wanted. */
    const char *callees, *by;      /**< For `callees` and `breakdown`, as in `struct pfl_report_options`. */
    const char *source, *annotate; /**< For `source_lines` and `instructions`. */
    double least_share;            /**< Trees leave out what costs less. */
    unsigned depth;                /**< Levels of a tree; 0 for the default. */
    bool demangle_regions;         /**< Tables keep their names as stored; pages need not. */
    size_t most_rows;              /**< For each metric, in the flat tables; 0 for all. */
    const char *gate;              /**< For benchmark results, as in `struct pfl_report_options`. */
    double threshold_percent;      /**< Likewise. */
    /** With many sources, each one's tables go here, to disk, and not into the answers. May be NULL. */
    struct pfl_spill *spill;
    bool packs;                    /**< The answers will only be read, so each source's tables are packed. */
    bool charges_waits_to_program; /**< In `profile`, `self` of a metric with waits goes to the program's own function.
                                    */
    bool checks_quality; /**< Fill `findings` with what casts doubt on a source, without the analyses that only it
                            needs. */
};

#define PFL_DEFAULT_LEAST_SHARE 0.01

struct pfl_study {
    const struct pfl_questions *questions;
    struct pfl_opened *opened;
    struct pfl_source *source;
    const struct pfl_filter *filter;
    unsigned workers;
    struct pfl_request request;
    struct pfl_table_set *out; /**< `diagnostics` is filled before any analysis finishes. */
    struct pfl_findings findings;
    const struct pfl_job *job;
    pfl_trace *trace;
    size_t among; /**< How many sources the trace has. */
};

static inline bool pfl_study_wants(const struct pfl_study *study, pfl_table table)
{
    return pfl_tables_have(study->questions->tables, table);
}

static inline bool pfl_study_checks_quality(const struct pfl_study *study)
{
    return study->questions->checks_quality || pfl_study_wants(study, TABLE_findings);
}

static inline size_t pfl_rows_to_list(const struct pfl_study *study, size_t count)
{
    return study->questions->most_rows ? MIN(count, study->questions->most_rows) : count;
}

/** Reads the source again, for what only the results of the first pass make possible. Losses are not counted twice. */
MUST_USE pfl_error *pfl_study_again(const struct pfl_study *study, const struct pfl_request *request,
                                    const struct pfl_consumer *consumer);

struct pfl_page;
struct pfl_pages;

/** `take` and `commit` are as for a pfl_consumer; `take` also gets tables that only other analyses asked for. */
struct pfl_analysis {
    pfl_table_list needs; /**< It applies to the sources that fill one of these; if 0, to all. */
    pfl_table_list gives;
    pfl_table_list reported;     /**< What a report holds, besides the tables that every report has. */
    const pfl_table *main_table; /**< What a report holds in the formats that take one table. */

    /** Adds what it needs to the study's request. The others are called if this sets `*state`, and may be NULL. */
    pfl_error *(*create)(struct pfl_study *study, void **state);
    pfl_error *(*take)(void *state, unsigned worker, const struct pfl_batch *batch);
    pfl_error *(*commit)(void *state, unsigned worker);
    pfl_error *(*finish)(void *state);
    void (*destroy)(void *state);

    /** For `contents`: takes those out of `given` that a source with so many `rows` of each table lacks. May be NULL.
     */
    void (*drop_empty)(const int64_t *rows, pfl_table_bits *given);
    /** Adds to a report the sections of the sources that it leads. NULL if it leads none. */
    pfl_error *(*write_pages)(const struct pfl_pages *pages, struct pfl_page *page);
    pfl_table_list pictured;     /**< The tables that its page needs for pictures, besides those it reports. */
    pfl_table_list stands_alone; /**< Combined rows in any of these get a page, even if it leads no source. */
    /** For one that builds on profiles: it writes the section of each source that has rows in one of these tables. */
    pfl_table_list leads_section;
    pfl_error *(*write_section)(const struct pfl_pages *pages, size_t index, struct pfl_page *page);

    // For rows that combine several sources, and so have no `source`. All three may be NULL.

    /** Follows `finish`, one call at a time and in the order of the sources. `*combined` is NULL until it is set. */
    pfl_error *(*combine)(void **combined, void *state);
    /** Follows the last source. `out` has no dictionary. */
    pfl_error *(*conclude)(void *combined, struct pfl_table_set *out);
    void (*destroy_combined)(void *combined);
    /** If set, more than a few sources that it leads are spilled, and only these tables of each are made. */
    pfl_table_list for_combining;
    /** Those of `gives` that hold under --focus, --ignore and --hide. The others need whole runs, and are not made. */
    pfl_table_list of_kept_stacks;
};

/** What an analysis can give under a filter. */
static inline pfl_table_bits pfl_tables_given(const struct pfl_analysis *analysis, const struct pfl_filter *filter)
{
    return pfl_tables_of(filter->names ? analysis->of_kept_stacks : analysis->gives);
}

enum { PFL_MOST_ANALYSES = 32 };

/** Up to a NULL. The first with a page that applies to a source *leads* it: its page is the source's report. */
extern const struct pfl_analysis *pfl_analyses[PFL_MOST_ANALYSES + 1];
extern const struct pfl_analysis pfl_contents_analysis;

/** Only while the library starts. */
void pfl_register_analysis(const struct pfl_analysis *analysis);

/** What the analyses carry from source to source. A zeroed one is empty. */
struct pfl_combined {
    void *of[PFL_MOST_ANALYSES];
};

void pfl_combined_free(struct pfl_combined *combining);

/** The tables of several sources. They always include `sources`, `metadata` and `metrics`. */
struct pfl_answers {
    struct pfl_table_set *sources;
    const struct pfl_analysis **leads; /**< One for each of `sources`. */
    size_t count;
    size_t
        combined; /**< How many sets of combined rows follow the `count` sources: one for each analysis that has any. */
    pfl_table_bits reported;               /**< By the analyses that applied to any of them. */
    size_t spilled;                        /**< Sources that are not among the `count`. */
    const struct pfl_analysis *first_lead; /**< Of any source that was read. */
    size_t failed;                         /**< Sources that were left out. */
};

void pfl_answers_free(struct pfl_answers *answers);
/** Fails if no source was read. */
MUST_USE pfl_error *pfl_answers_require(const struct pfl_answers *answers);

/**
 * Studies `count` sources from `first` on, in parallel, and warns of their losses in order.
 * With `keep_going`, a source at fault is named to the caller and left out; otherwise it fails the whole.
 * The call that takes the trace's last source also concludes `combining`.
 */
MUST_USE pfl_error *pfl_study_sources(pfl_trace *trace, const struct pfl_job *job,
                                      const struct pfl_questions *questions, size_t first, size_t count,
                                      bool keep_going, struct pfl_combined *combining, struct pfl_answers *out);

/** Whether a table's rows come from a study, and not straight from the readers. */
static inline bool pfl_is_answer(const struct pfl_schema *schema)
{
    return schema->origin == PFL_COMPUTED || schema->table == TABLE_diagnostics;
}

/** Produces such a table for all sources in turn. It keeps the trace alive. */
MUST_USE pfl_error *pfl_produce_answers(pfl_trace *trace, const struct pfl_job *whole, pfl_table table,
                                        struct pfl_producer *out);
