// A trace is the recordings found in a list of inputs. Each is opened when it is first used.
//
// A filtered handle is a trace with a parent. It has its own list of entries, filters and cancellation, and borrows the
// rest: the threads, the symbols, and each open source with what that has decoded.
#pragma once

#include "engine/lookalike.h"
#include "import/name_filter.h"
#include "import/reader.h"

/** An open source as one handle sees it: with the handle's filters in the source's terms. */
struct pfl_opened {
    struct pfl_source *source;
    bool is_borrowed;                /**< The source belongs to the parent, and stays acquired there. */
    const struct pfl_reader *reader; /**< NULL if nothing of it could be salvaged. */
    struct pfl_filter filter;
    struct pfl_stack_filter *stacks; /**< Set along with `filter.names`. */
    struct pfl_losses losses;        /**< The source's, and those of filters that match nothing. */
};

struct pfl_entry {
    const char *path;
    size_t input_size; /**< How many leading bytes of `path` are the input that the user named. */
    int64_t offset;    /**< By which the user has moved it on the common time line. */
    bool is_aligned;
    const struct pfl_reader *reader;
    pfl_error *fault;         /**< Why it is no recording; then there is no reader. */
    struct pfl_losses losses; /**< Of the archive that it came from. */
    VEC(const char *) parts;  /**< The other files of its run. */
    bool is_sum;              /**< It is a sum of profiles, which cannot be opened again (engine/adopt.h). */

    // For pfl_gather(), as the reader's functions of these names gave them:
    const char *run;
    uint32_t member;
    bool describes_run;

    pthread_mutex_t lock; /**< Guards the next two. */
    unsigned users;
    struct pfl_opened *opened;
};

/** A file in a folder or an archive that seems to be benchmark results, and was not read. */
struct pfl_passed_over {
    const char *path, *why; /**< `why` is a clause, such as "it is empty". */
};

struct pfl_suspect {
    const char *path;
    struct pfl_lookalike kind;
};

struct pfl_trace {
    atomic_uint references;
    pfl_trace *parent; /**< NULL unless it is a filtered handle. */
    /** What this handle adds to its ancestors' filters. The options have their common window, and the first names. */
    struct pfl_filter_options filter;
    struct pfl_name_filter names; /**< Its own expressions and those of its ancestors. */
    _Atomic int64_t cache_room;
    struct pfl_caller caller;
    struct pfl_store store;
    struct pfl_settings settings;
    struct pfl_arena strings;
    VEC(const char **) lists;      /**< Of the options. */
    bool keeps_packed;             /**< Each archive is an entry with neither a reader nor a fault. */
    VEC(struct pfl_entry) entries; /**< By source number. */
    VEC(struct pfl_suspect) suspects;
    VEC(struct pfl_passed_over) passed_over; /**< The suspects that count, given what else was found. */

    struct pfl_database *_Atomic database; /**< Started by the first query. A filtered handle has none. */
    void (*close_database)(struct pfl_database *database);
};

MUST_USE pfl_error *pfl_trace_create(const char *const *inputs, const struct pfl_open_options *options,
                                     pfl_trace **out);
MUST_USE pfl_error *pfl_trace_list(const char *const *inputs, const struct pfl_open_options *options,
                                   void (*found)(void *user, const struct pfl_found *source));
/** Makes a filtered handle. It lacks the sources that are set in `left_out`, which may be NULL, and renumbers the rest.
 */
MUST_USE pfl_error *pfl_trace_narrow(pfl_trace *parent, const struct pfl_filter_options *filter, const bool *left_out,
                                     pfl_trace **out);
MUST_USE pfl_error *pfl_check_window(int64_t from_ns, int64_t to_ns);
void pfl_trace_retain(pfl_trace *trace);
void pfl_trace_release(pfl_trace *trace);

/** Fails if an input is known to be no recording, unless salvaging: better before the first row than after many. */
MUST_USE pfl_error *pfl_trace_check(const pfl_trace *trace);

/** The list lasts as long as the trace. The user has been warned when it was created. */
size_t pfl_trace_passed_over(const pfl_trace *trace, const struct pfl_passed_over **out);
/** Does nothing for a `kind` without a reason. */
MUST_USE pfl_error *pfl_note_passed_over(pfl_trace *trace, const char *path, struct pfl_lookalike kind);
/** Follows the last input: lists the suspects that count, and warns of them. */
MUST_USE pfl_error *pfl_settle_passed_over(pfl_trace *trace, const struct pfl_job *job);

/** Adds the entries of one input. `only` may be NULL. */
MUST_USE pfl_error *pfl_discover(pfl_trace *trace, const struct pfl_job *job, const char *input,
                                 const struct pfl_reader *only);
/** Of the entries from `first` on, which one input gave, drops those that may be exports of the others. */
void pfl_drop_exports(pfl_trace *trace, const struct pfl_job *job, size_t first);
/** Follows the last input: joins the files of each run. At least one entry remains. */
MUST_USE pfl_error *pfl_gather(pfl_trace *trace);
MUST_USE pfl_error *pfl_reader_named(const char *name, const struct pfl_reader **out);

/** Opens a source, or shares it if it is open. */
MUST_USE pfl_error *pfl_source_acquire(pfl_trace *trace, const struct pfl_job *job, uint32_t number,
                                       struct pfl_opened **out);
void pfl_source_release(pfl_trace *trace, uint32_t number);
/** Does nothing if it is not open. */
void pfl_source_close(pfl_trace *trace, uint32_t number);

/** Sets `opened->filter` from the filters of the trace and its ancestors. */
MUST_USE pfl_error *pfl_resolve_filter(const pfl_trace *trace, const struct pfl_job *job, struct pfl_opened *opened);
