// The contract between a format and the rest of the library. docs/architecture.md says how to add one.
#pragma once

#include "base/store.h"
#include "import/losses.h"
#include "perfloom/describe.h"
#include "table/schemas/common.h"

struct pfl_name_filter;
struct pfl_sum_sink;
struct pfl_symbols;

/** What the sources of a trace share. */
struct pfl_settings {
    struct pfl_store *store;
    struct pfl_symbols *symbols;
    struct pfl_open_options options; /**< Its strings live as long as the trace. */
    /** The bytes that sources may still spend on keeping what they have decoded. */
    _Atomic int64_t *cache_room;
};

/** The kinds of filter. */
enum { PFL_BY_WINDOW = 1, PFL_BY_TRACK = 2, PFL_BY_EVENT = 4 };

struct pfl_record_name {
    const char *text; /**< NULL if the record has none. It lasts as long as the source, so nobody need keep a copy. */
    uint32_t size;
    uint32_t number; /**< Those of a source are dense, and no two ids have the same. */
};

/**
 * One open recording, which a trace shares with its filtered handles. Scans may run side by side: after `open`, only
 * its dictionary changes, and what a reader caches under a lock of its own.
 */
struct pfl_source {
    const struct pfl_settings *settings;
    uint32_t number;
    size_t among;             /**< How many sources the trace has. */
    struct pfl_input input;   /**< The file that was recognised, with any wrapper removed. */
    const char *const *parts; /**< The other files of a source that `run_of` joined. */
    size_t part_count;
    size_t input_size; /**< How many leading bytes of its path are the input that the user named. */
    bool stays_open;   /**< After a scan, so that caching what was decoded can pay. */
    struct pfl_dict names;

    // Set by `open`:
    struct pfl_table_set held; /**< What is known without a scan: `metadata`, `metrics` and `tracks` at least. */
    struct pfl_losses losses;
    const char *format; /**< For `sources.format`, if that is not the reader's name. A static string. */
    pfl_name version;
    pfl_name labels; /**< A JSON object, as in import/labels.h; 0 for none. */
    int64_t origin_unix_ns;
    pfl_table_bits fills; /**< Decides which analyses apply. It starts as the reader's `scanned`. */
    bool excluded;        /**< The user's options leave the whole source out. */
    bool is_one_rank;     /**< Of a parallel job whose other ranks have their own sources. Its tracks say which. */
    bool sums_samples; /**< A row of `samples` with a period stands for as many samples as its weight holds periods. */
    bool sums_calls;   /**< A row of `samples` is a call path's own cost on a track, and its period counts the calls. */
    int64_t elapsed;   /**< For such a source, how long the run took; 0 if that is unknown. */
    bool is_profile;   /**< Its reader has `reads_profiles`. The engine sets this. */
    int64_t duration;  /**< For how long a profile was recorded, in ns; 0 if it does not tell. */
    size_t summed;     /**< If it is the sum of several profiles, how many. Its rows are filtered by time and track. */
    pfl_name wall, wall_parts[2]; /**< That metric, if it has one, and its events of time on and off the CPU. */
    bool lacks_messages;          /**< Its writer says that MPI events were left out. */
    /**
     * By track, or NULL: its slices are no thread's time, so adding them to the others would count time twice. Such are
     * a GPU's streams and async spans. See pfl_adds_track().
     */
    const bool *tracks_aside;
    VEC(pfl_name) event_types; /**< What `--event` may name besides a metric, to pick rows of a native table. */
    /**
     * For a source of I/O records: the names of records that a scan has given with their `mount`. `*place` starts at 0,
     * and speeds up a pass in the order of the rows.
     */
    void (*names_of_records)(const struct pfl_source *source, const uint64_t *ids, size_t count, size_t *place,
                             struct pfl_record_name *out);
    /** The kinds of filter whose options `open` looks at. A handle that adds one opens the source for itself. */
    unsigned depends_on;
    uint32_t partitions;
    void *state;
};

struct pfl_period {
    int64_t from, to;
};

enum { PFL_MOST_PARTS = 32 };

/**
 * Lets a reader hand over one partition's rows of a table from several threads, in *parts*. A reader may do so for any
 * rows, or for none; the others go to its batches as usual.
 */
struct pfl_reducer {
    void *context;
    uint64_t columns[PFL_MOST_TABLES]; /**< As in a request, to which the engine adds them. */
    /**
     * Adds rows to a part, whose number is below PFL_MOST_PARTS. Several threads call it at once, each for its own. The
     * cells of 64-bit columns lie `stride` bytes apart, so that a reader can show records where they are.
     */
    pfl_error *(*take)(void *context, unsigned part, const struct pfl_batch *batch, size_t stride);
    /**
     * Empties a part, so that it can be used again. If it `counts`, its rows follow all that were drained or counted
     * before. One call at a time, but beside calls of `take` for other parts.
     */
    pfl_error *(*settle)(void *context, unsigned part, pfl_table table, bool counts);
};

/** For each table, the set of columns that will be read. The others may hold anything, so work can be skipped. */
struct pfl_request {
    uint64_t columns[PFL_MOST_TABLES];
    bool ordered;             /**< Samples must come in time order. */
    bool best_effort;         /**< As that option, whatever the user chose. */
    bool hides_stack_numbers; /**< Stacks, frames and binaries that no kept sample has may be left out. */
    bool adds_slices;         /**< They will be summed, so only tracks that pfl_adds_track() are wanted. */
    bool splits_tracks; /**< A track's slices may come from several partitions, each of which resumes the open calls. */
    const struct pfl_transfer_sink
        *transfers;                   /**< For a scan without a filter; see import/transfer_sink.h. May be NULL. */
    const struct pfl_filter *filter;  /**< In place of the user's. May be NULL. */
    const struct pfl_work_sink *work; /**< For a scan without a filter; see import/work_log.h. May be NULL. */
    const struct pfl_path_sum_sink *path_sums; /**< A list; see import/path_sums.h. May be NULL. */
    /** One analysis may set it. The engine takes it away if another asks for the same tables. */
    const struct pfl_reducer *reducer;
    const struct pfl_sum_sink *sums; /**< Lets a reader add `slices` up; see import/slices.h. May be NULL. */
};

/** The rows that the user wants. It changes no number of a track, stack or frame that is shown. */
struct pfl_filter {
    int64_t from, to;      /**< Times in [from, to). Slices are clipped to it. */
    const bool *tracks;    /**< By track; NULL for all. */
    pfl_name metric;       /**< 0 for all. */
    bool picks_event_type; /**< `metric` is one of the source's `event_types`. */
    pfl_name parts[2];     /**< If `metric` is `wall`, the events that it adds up. */
    /** --focus, --ignore and --hide, or NULL. The engine and the builder of slices apply them; no reader need. */
    const struct pfl_name_filter *names;
};

/** Where one partition's rows go. */
struct pfl_scan {
    struct pfl_source *source;
    const struct pfl_job *job;
    const struct pfl_request *request;
    const struct pfl_filter *filter;
    struct pfl_batch *tables[PFL_MOST_TABLES]; /**< NULL for those not asked for. */
    struct pfl_losses losses;
    bool audit;      /**< `diagnostics` is asked for: check even what no other table needs. */
    unsigned worker; /**< For the request's sinks. */
};

struct pfl_progress {
    double fraction;
    bool done;
};

/** The start of a `struct pfl_option` whose keyword is the name of its field. */
#define PFL_OPTION(field, kind) #field, offsetof(struct pfl_open_options, field), PFL_OPTION_##kind

/** A format's descriptor. Help, the manual, completions, messages and Python's keywords derive from it. */
struct pfl_reader {
    const char *name;
    const char *title; /**< Stands in "perfloom reads ... files". NULL if an earlier reader's covers it. */
    struct pfl_option_group options; /**< Those that only it heeds. May be zeroed. */
    const char *alias;               /**< Another name for `--input-format`. May be NULL. */
    /** An extended shell pattern for the base names of files that are meant to be in this format, whatever they hold.
     */
    const char *usual_name;
    /** Its files may be made from other recordings. A search that also finds one with stacks or regions leaves them
     * out. */
    bool is_export;
    /** Its files are other profilers' profiles, of which a report adds several up. It must use pfl_loaded_open(). */
    bool reads_profiles;
    /** Its profiles of one metric may be of kinds that do not compare, as Go's mutex and block profiles are. */
    bool has_profile_kinds;
    /** Its recordings have samples of the kernel, unless their metadata has `user_space_only`. */
    bool samples_kernel;
    /** Each rank of an MPI job may write one into a folder, which then also holds those of earlier jobs. */
    bool is_written_by_ranks;
    /** `open` gets the file with any wrapper still on, and reads it with pfl_load_unwrapped() (base/codec.h). */
    bool loads_whole;
    /** The format of fuller recordings of the same run. A search leaves out its files in a folder that has one. */
    const char *yields_to;
    /** The tables that partitions fill. A scan that wants none of them reads no partition. */
    pfl_table_list scanned;
    pfl_table_groups tables; /**< Those that it fills besides the common ones. May be NULL. */

    /** Looks for a magic number. NULL if the format has none. */
    bool (*probe)(struct pfl_str head);
    /** In place of `probe`, and tried after every probe. A `head` too short to tell is the whole file. */
    bool (*guess)(const char *path, struct pfl_str head);
    /**
     * For a format with several files to a source and none that leads. Appends a key that the files of one run share,
     * and returns a number that no two of them share, or PFL_NONE. May be NULL.
     */
    uint32_t (*run_of)(const char *path, struct pfl_str head, struct pfl_buffer *key);
    /** Whether a file says that a run was made in its folder. If that left no recording, `open` gets it. May be NULL.
     */
    bool (*describes_run)(const char *path, struct pfl_str head);
    /** Whether a file belongs to a source that starts at another. May be NULL. */
    bool (*is_part)(const char *path, struct pfl_str head);

    /** `close` is called after a failure too. */
    pfl_error *(*open)(struct pfl_source *source, const struct pfl_job *job);
    void (*close)(struct pfl_source *source);
    /** The time of the first event, or PFL_NULL_I64. */
    pfl_error *(*first_time)(struct pfl_source *source, const struct pfl_job *job, int64_t *out);

    /** Comes before the partitions of a scan that `splits_tracks`. The scan has no `tables` yet. May be NULL. */
    pfl_error *(*prepare)(const struct pfl_scan *scan);
    /**
     * A partition is what decodes alone; several are read at once. `stacks`, `frames` and `binaries` come from one
     * partition only, and a partition's `call_paths` are of one track. The rows of a track come from one partition,
     * unless the request `splits_tracks`.
     * `begin` leaves `*cursor` NULL if nothing more is to be done. Otherwise `end` is called, after a failure too.
     */
    pfl_error *(*begin)(struct pfl_scan *scan, uint32_t partition, void **cursor);
    /** Does a few milliseconds of work, and adds rows to every table that is asked for. */
    pfl_error *(*next)(void *cursor, struct pfl_progress *progress);
    void (*end)(void *cursor);
};

static inline bool pfl_scan_wants(const struct pfl_scan *scan, pfl_table table, unsigned column)
{
    return scan->request->columns[table] & PFL_COLUMN_BIT(column);
}

static inline bool pfl_filter_has_window(const struct pfl_filter *filter)
{
    return filter->from != INT64_MIN || filter->to != INT64_MAX;
}

static inline bool pfl_filter_keeps_track(const struct pfl_filter *filter, uint32_t track)
{
    return !filter->tracks || (track != PFL_NONE && filter->tracks[track]);
}

static inline bool pfl_filter_keeps_time(const struct pfl_filter *filter, int64_t time)
{
    return time >= filter->from && time < filter->to;
}

static inline bool pfl_filter_keeps_metric(const struct pfl_filter *filter, pfl_name metric)
{
    return !filter->metric || filter->metric == metric ||
           (filter->parts[0] && (filter->parts[0] == metric || filter->parts[1] == metric));
}

/** Whether a sum of slices takes a track. One that stands aside counts only if the filter keeps no other kind. */
bool pfl_adds_track(const struct pfl_source *source, const struct pfl_filter *filter, uint32_t track);

/** Opens a file of the source, with any wrapper removed. Close `out` after a failure too. */
MUST_USE pfl_error *pfl_source_open_file(struct pfl_source *source, const struct pfl_job *job, const char *path,
                                         struct pfl_input *out);
/** Adds a row of `metadata`, unless the value is empty. */
MUST_USE pfl_error *pfl_source_note(struct pfl_source *source, const char *key, struct pfl_str value);
/** The value of a key of `metadata`. It has no address if there is none. */
struct pfl_str pfl_source_noted(const struct pfl_source *source, const char *key);
/** A row of `metrics`; zeroed if there is none. */
struct metrics_row pfl_source_metric(const struct pfl_source *source, pfl_name metric);
/** Appends what people call a track: "rank 3", "rank 3 (OMP thread 1)", "worker (tid 812)". */
void pfl_put_track(struct pfl_buffer *out, const struct pfl_source *source, uint32_t track);
