/**
 * perfloom: read recordings of profilers and tracers as typed tables.
 *
 * A function that can fail returns NULL or an error, which the caller passes to pfl_error_free(). After a failure
 * its outputs are untouched. An options pointer may be NULL. Otherwise set its `size` to sizeof the struct; zero
 * elsewhere means the default, and fields are only ever appended.
 *
 * The library never prints, exits or installs signal handlers, and keeps no global state but for the one DuckDB that it
 * may load. The program's locale does not change its results: for the length of a call, callbacks included, the calling
 * thread is in the "C" locale.
 */
#ifndef PERFLOOM_PERFLOOM_H
#define PERFLOOM_PERFLOOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PFL_API __attribute__((visibility("default")))

/* The structs of Apache Arrow's C data and C stream interfaces, under the guards that their ABI prescribes. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

/** The library's version, as "MAJOR.MINOR.PATCH". */
PFL_API const char *pfl_version(void);

/* Errors */

typedef struct pfl_error pfl_error;

enum pfl_code {
    PFL_NOT_FOUND = 1,      /**< A file is missing. */
    PFL_UNREADABLE = 2,     /**< The system would not let a file be read. */
    PFL_EMPTY = 3,          /**< A file has no bytes, or a folder or archive no recordings. */
    PFL_UNKNOWN_FORMAT = 4, /**< A file is not a recording. */
    PFL_UNSUPPORTED = 5,    /**< A known kind of input that this library cannot read. */
    PFL_TRUNCATED = 6,      /**< A file ends too soon. */
    PFL_CORRUPT = 7,        /**< A file's bytes break the rules of its format. */
    PFL_LIMIT = 8,          /**< An input passes a documented limit. */
    PFL_USAGE = 9,          /**< An argument is wrong. */
    PFL_WRITE_FAILED = 10,  /**< A sink or a temporary file did not take the data. */
    PFL_NO_MEMORY = 11,
    PFL_CANCELLED = 12,
    PFL_PARTIAL = 13,        /**< The output is whole, but leaves out sources that were named to the `warn` callback. */
    PFL_PROGRAM_FAILED = 14, /**< A recorder, or the command that it records, failed. */
    PFL_NOT_PERMITTED = 15,  /**< Recording needs a privilege that is not to be had. */
    PFL_NO_DEVICE = 16,      /**< There is no Android device to use: none, several, or one that is not authorised. */
    PFL_LINK_LOST = 17,      /**< The device stopped answering. */
    PFL_WRONG_STATE = 18,    /**< The device is already recording, or is not. */
    PFL_BAD_QUERY = 19,      /**< DuckDB refused the SQL, or a value that it met. The message may have several lines. */
};

PFL_API enum pfl_code pfl_error_code(const pfl_error *error);
/** "PATH: byte OFFSET: CAUSE", less what is unknown. Safe for a terminal; lives as long as the error. */
PFL_API const char *pfl_error_message(const pfl_error *error);
/** What to do about it, or NULL. */
PFL_API const char *pfl_error_hint(const pfl_error *error);
/** The file at fault as raw bytes, or NULL. */
PFL_API const char *pfl_error_path(const pfl_error *error);
/** The byte offset in that file (after unpacking), or -1. */
PFL_API int64_t pfl_error_offset(const pfl_error *error);
/** Accepts NULL. */
PFL_API void pfl_error_free(pfl_error *error);

/* Traces */

/** One or more recordings, each of them a *source*. Several threads may use a trace at once. */
typedef struct pfl_trace pfl_trace;

struct pfl_open_options {
    size_t size;
    const char *input_format; /**< Skips detection. The names are those of `sources.format`. */
    const char *track;        /**< Keeps the tracks that a shell pattern or a number matches. */
    const char *event;        /**< Keeps one row of the `metrics` table, by name. */
    const char *symfs;        /**< The folder under which recorded binaries are looked for. */
    const char *kallsyms;     /**< A copy of the recording machine's /proc/kallsyms. */
    int64_t from_ns, to_ns;   /**< Keeps [from, to), counted from each source's first event. `to_ns` 0: the end. */
    unsigned threads;         /**< Threads to work on, the caller's included. 0: the CPUs allowed. */
    bool salvage;             /**< Uses what is readable of a damaged source, and reports the loss. */
    bool no_inline;           /**< Leaves inlined frames out of stacks. */
    bool no_demangle;         /**< Keeps symbol names as they are stored. */

    /*
     * The callbacks run on any thread, but one call at a time. They must not call the library, pfl_cancel() aside.
     * Their strings are safe for a terminal and live until they return.
     */

    /** Hears of each loss that did not stop the work, and (with `failed` set) of each source left out. */
    void (*warn)(void *user, bool failed, const char *message, const char *hint);
    /**
     * Hears how far the work on one file is. `fraction` is negative when unknown. Returns false to cancel the call or
     * stream that this work is for; others go on.
     */
    bool (*progress)(void *user, const char *activity, const char *path, double fraction);
    void *user;

    /* Lists end with NULL, and may be NULL. */

    const char *const *symbols;        /**< Folders and zip files of Breakpad symbols. */
    const char *const *symbol_servers; /**< URLs of Breakpad symbol servers. Without one, no request is made. */
    const char *proguard;              /**< A ProGuard or R8 mapping file. */
    bool show_art_frames;              /**< Keeps the frames of Android's interpreter between Java frames. */

    const char *job, *uid;            /**< Keep the I/O logs of these jobs and users: numbers, with commas between. */
    const char *const *include_names; /**< Keeps the I/O records whose names match one of these patterns. */
    const char *const *exclude_names; /**< Leaves those out that do. */

    const char *group_by; /**< Pools overheads over all labels but these, which have commas between. */
    double cpu_mhz;       /**< The clock rate of the machine that overheads were traced on. */
    bool best_effort;     /**< Overheads count even where no real-time task is involved. */
    bool equal_samples;   /**< Cuts groups at random, by `seed`, to the size of the smallest. */
    uint64_t seed;

    /** Each moves a source (its number, path or base name) on the common time line, as in "1=-2ms". */
    const char *const *align;

    /** libduckdb, for SQL and Parquet. NULL: $PERFLOOM_DUCKDB, or else one beside us or on the loader's path. */
    const char *duckdb;
    /** Loads it first, and so fails early. A build with a C++ library of its own must load before libarchive does. */
    bool for_sql;

    /** How much memory may hold decoded samples and stacks for later scans. 0: 256 MiB. Negative: none. */
    int64_t cache_bytes;

    /* Extended regular expressions, which may match any part of the name of a function or region. */

    const char *focus;  /**< Keeps the stacks that have a match. */
    const char *ignore; /**< Drops those that have one. */
    const char *hide;   /**< Then takes matching frames out, so that their cost goes to the caller. */
};

/**
 * Finds the recordings in `inputs`, a NULL-terminated list of files, folders, zip or tar archives, or "-" for the
 * standard input. Fails if none is usable. Recordings are decoded when first scanned, so damage shows there.
 * Nothing that `inputs` and `options` point to has to outlive the call, except `user`.
 */
PFL_API pfl_error *pfl_open(const char *const *inputs, const struct pfl_open_options *options, pfl_trace **out);

/** What pfl_list() has found. It lives until the callback returns. */
struct pfl_found {
    const char *const *files; /**< NULL-terminated. As the inputs of pfl_open(), they give this source. */
    bool is_archive;          /**< It is still packed, and may hold any number of sources. */
    bool has_parts;           /**< The reader may use other files besides, so the size of these says little. */
};

/**
 * Searches as pfl_open() does, but unpacks no archive, so that the reading can be shared out among processes.
 * `found` gets the options' `user`. It also hears of inputs that are no recording: opening those tells why.
 */
PFL_API pfl_error *pfl_list(const char *const *inputs, const struct pfl_open_options *options,
                            void (*found)(void *user, const struct pfl_found *source));

struct pfl_filter_options {
    size_t size;
    const char *track, *event; /**< As in `struct pfl_open_options`. */
    int64_t from_ns, to_ns;    /**< Likewise. They count from each source's first event, whatever `trace` keeps. */
    void *user;                /**< What the callbacks get for work on the new handle. NULL: the same as for `trace`. */
    const char *focus, *ignore, *hide; /**< As in `struct pfl_open_options`. They also see what `trace` hides. */
};

/**
 * Makes a handle that keeps what both `trace` and the options keep, and shares what `trace` has decoded. A track or an
 * event that a source lacks shows when that is first scanned. The two handles are cancelled and closed apart, in any
 * order, and their callbacks still run one at a time.
 */
PFL_API pfl_error *pfl_trace_filter(pfl_trace *trace, const struct pfl_filter_options *options, pfl_trace **out);

/** Gives up the caller's handle. Streams that are still open keep working. Accepts NULL. */
PFL_API void pfl_close(pfl_trace *trace);

/** Makes the scans and reports begun so far fail with PFL_CANCELLED. Safe in a signal handler. */
PFL_API void pfl_cancel(pfl_trace *trace);

/* Tables */

/** Streams the schemas of all tables, a row per table and per column: table, column, type, unit, description. */
PFL_API pfl_error *pfl_tables(struct ArrowArrayStream *out);

struct pfl_scan_options {
    size_t size;
    const char *const *columns; /**< NULL-terminated names. NULL selects all but the binary `record` columns. */
    bool limited;               /**< Whether `limit` applies. */
    uint64_t limit;             /**< The most rows to give. */
};

/**
 * Streams one table, source after source. Rows keep their order within a track; tracks are not merged by time.
 * The caller releases `out`, which keeps `trace` alive. Arrays may outlive their stream. Text is valid UTF-8.
 */
PFL_API pfl_error *pfl_scan(pfl_trace *trace, const char *table, const struct pfl_scan_options *options,
                            struct ArrowArrayStream *out);

struct pfl_query_options {
    size_t size;
    const char *const *parameters; /**< NULL-terminated values of $1, $2 and so on. Each acts as a quoted literal. */
    bool limited;                  /**< Whether `limit` applies. */
    uint64_t limit;                /**< The most rows to give. */
};

/**
 * Runs DuckDB's SQL, in which every table is a view, and streams the rows of its last statement. The caller releases
 * `out`, which keeps `trace` alive. A source is read, and warns of its losses, once for each use of a view.
 * What the SQL creates or sets ends with the stream, and no other query sees it.
 */
PFL_API pfl_error *pfl_query(pfl_trace *trace, const char *sql, const struct pfl_query_options *options,
                             struct ArrowArrayStream *out);

/** Why a stream of this library failed, or NULL. The stream owns the error. */
PFL_API const pfl_error *pfl_stream_error(const struct ArrowArrayStream *stream);

/* Output */

enum pfl_format {
    PFL_TEXT = 0,
    PFL_CSV = 1,
    PFL_TSV = 2,
    PFL_JSON = 3,
    PFL_JSONL = 4,
    PFL_MARKDOWN = 5,
    PFL_HTML = 6, /**< One page that needs no server. For reports and comparisons. */
    PFL_SVG = 7,  /**< A differential flame graph. For comparisons. */
};

/** Where output goes and how it looks. `size` is as for options. */
struct pfl_sink {
    size_t size;
    /** Takes all the bytes and returns 0, or returns an errno value. Called on the caller's thread. */
    int (*write)(void *user, const void *bytes, size_t count);
    void *user;
    const char *name; /**< For error messages. */
    enum pfl_format format;
    unsigned width;     /**< Columns that a text report may fill. 0: 100. */
    bool color;         /**< Text may hold ANSI colours. */
    bool terminal;      /**< Control characters are escaped in CSV and TSV too. */
    bool gzip;          /**< The bytes are compressed. */
    uint64_t text_rows; /**< Rows of a table that text shows before it counts the rest. 0: 40. */
};

/** Renders a stream of record batches, and releases it, after a failure too. Nested values are written as JSON. */
PFL_API pfl_error *pfl_write(struct ArrowArrayStream *stream, const struct pfl_sink *sink);

/** What became of the gated comparisons. Several are joined by `|`. */
enum pfl_outcome {
    PFL_GOT_SLOWER = 1,
    PFL_GOT_FASTER = 2,
    PFL_GOT_SAME = 4,
    PFL_GOT_INCONCLUSIVE = 8,
    PFL_GOT_NO_VERDICT = 16,   /**< One has no verdict, as with too few samples. */
    PFL_GOT_FAILED = 32,       /**< A run of the candidate failed. */
    PFL_GOT_MISSING = 64,      /**< The candidate lacks a benchmark that the baseline has. */
    PFL_GOT_NOTHING = 128,     /**< Nothing was compared. */
    PFL_GOT_PASSED_OVER = 256, /**< A file that looks like results was not read. */
    PFL_GOT_UNCLEAR = 512,     /**< It is not known which metric decides, or which way is better. */
};

struct pfl_report_options {
    size_t size;
    const char *callers; /**< Shows who calls this function. */
    const char *lines;   /**< Shows the hottest source lines of this function. */
    unsigned top;        /**< Rows in each list. 0: what fits a screen in text, all rows in formats for programs. */
    unsigned depth;      /**< Levels of a tree. 0: all of the call tree, 3 of callers and callees. */
    bool tree;           /**< Shows the call tree. */
    double min_percent;  /**< Trees leave out what costs less. 0: 1%. Negative: nothing. */
    unsigned *outcomes;  /**< Gets the set of `enum pfl_outcome` that benchmark results have. May be NULL. */
    const char *gate;    /**< For benchmark results, as in `struct pfl_compare_options`. */
    double threshold_percent; /**< Likewise. 0: the one that `bench` used, or else the allowance for drift. */
    unsigned fail_on;         /**< Likewise. */
    const char *callees;      /**< Shows what this function calls. */
    const char *by;           /**< Shows the cost of each "module", "file", "process", "thread", or value of a label. */
    const char *source;       /**< Shows the source text of this function, with costs. */
    const char *annotate;     /**< Shows its instructions. It runs objdump. */
};

/** Says where the time went in each source. */
PFL_API pfl_error *pfl_report(pfl_trace *trace, const struct pfl_report_options *options, const struct pfl_sink *sink);

struct pfl_compare_options {
    size_t size;
    const char
        *gate; /**< The metric that decides, as "NAME", "NAME:higher" or "NAME:lower". NULL: the files' choice. */
    double threshold_percent; /**< The least change that counts. 0: 2%, or the allowance for drift. Negative: any. */
    unsigned top;             /**< As for a report. */
    unsigned *outcomes;       /**< Gets a set of `enum pfl_outcome`. May be NULL. */
    unsigned fail_on; /**< A set of them. Each that is met is told to the trace's `warn`, with what is needed. */
    const char *per;  /**< Profiles are compared per "second" or per "run". NULL: as their lengths suggest. */
};

/** Says what changed between two sets of benchmark results or of recordings: by how much, how surely, and where. */
PFL_API pfl_error *pfl_compare(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_compare_options *options,
                               const struct pfl_sink *sink);

struct pfl_scale_options {
    size_t size;
    bool weak;    /**< The work grows with the size of a run, so its time should stay the same. */
    unsigned top; /**< Functions for each size. 0: what fits a screen in text, and all in formats for programs. */
};

/** Says how a program scales, from its runs of several sizes, and which functions lose the most time. */
PFL_API pfl_error *pfl_scale(pfl_trace *runs, const struct pfl_scale_options *options, const struct pfl_sink *sink);

/** Says what each source is, which tables it fills, and what was lost. */
PFL_API pfl_error *pfl_info(pfl_trace *trace, const struct pfl_sink *sink);

struct pfl_export_options {
    size_t size;
    const char *folder;                            /**< Where a format of many files goes. It is made if need be. */
    bool archive;                                  /**< "firefox": a zip with a profile for each source. */
    bool raw;                                      /**< "ft2csv": float32 values in place of text. */
    bool base, total, perf, file, show_incomplete; /**< "darshan-parser": as that program's options. */
    const char *const *tables;                     /**< "parquet": NULL-terminated names. NULL: all that have rows. */
};

/**
 * Writes the trace for another tool, in a format that `perfloom export --help` lists. The sink's `format` plays no
 * part, and a format of many files needs no sink.
 */
PFL_API pfl_error *pfl_export(pfl_trace *trace, const char *format, const struct pfl_export_options *options,
                              const struct pfl_sink *sink);

/**
 * Looks up ELF addresses in a program, a library, a debug file or a Breakpad .sym, and streams the table `symbols`.
 * Of `options`, it heeds `symfs`, `symbols`, `symbol_servers`, `no_inline`, `no_demangle`, `threads`, `warn` and
 * `progress`.
 */
PFL_API pfl_error *pfl_symbolize(const char *path, const uint64_t *addresses, size_t count,
                                 const struct pfl_open_options *options, struct ArrowArrayStream *out);

/* Recording */

enum pfl_record_action {
    PFL_RECORD_WHOLE = 0, /**< Starts, waits for the command or the duration, stops and saves. */
    PFL_RECORD_START = 1, /**< Returns once the device records. Its state is on the device: any process may stop it. */
    PFL_RECORD_STOP = 2,  /**< Stops that recording, saves it and cleans the device. */
    PFL_RECORD_RESET = 3, /**< Discards whatever an earlier call has left on the device. */
};

enum pfl_urge {
    PFL_GO_ON = 0,
    PFL_FINISH = 1,  /**< End the command and the recording now, save what there is, and clean up. */
    PFL_ABANDON = 2, /**< Return at once. A device then needs PFL_RECORD_STOP or PFL_RECORD_RESET. */
};

struct pfl_record_options {
    size_t size;
    const char *const *command; /**< NULL-terminated. It runs on this machine, with the caller's standard streams. */
    /** With perf: a file or folder, in which %r is the MPI rank and %h the host. With `android`: a folder. */
    const char *output;
    const char *recorder_options; /**< Replaces the default options of perf or simpleperf. Quotes work as in a shell. */

    /* The callbacks run on the caller's thread. Their strings live until they return. */

    /** As in pfl_open_options. */
    void (*warn)(void *user, bool failed, const char *message, const char *hint);
    /** Hears what a person would like to know. The text is safe for a terminal. */
    void (*note)(void *user, const char *message);
    /** Hears of each recording once it is whole, even if the call then fails. `rank` is -1 outside a parallel job. */
    void (*saved)(void *user, const char *path, int64_t rank);
    /**
     * Called about 20 times a second. `activity` is NULL while the command runs, and `fraction` negative when unknown.
     * An urge cannot be taken back, and makes the call fail with PFL_CANCELLED unless its work is done anyway.
     */
    enum pfl_urge (*progress)(void *user, const char *activity, double fraction);
    void *user;

    bool android; /**< Records with simpleperf, through the adb on PATH. This group needs it, but for the duration. */
    enum pfl_record_action action;
    const char *serial; /**< NULL: $ANDROID_SERIAL, or the only device. */
    const char *ndk;    /**< Whose simpleperf to push. NULL: $ANDROID_NDK_HOME, or else the device's own is used. */
    const char *app;    /**< Records this package in place of the whole system. */
    const char *const *pull; /**< NULL-terminated patterns of the device's files to save beside each recording. */
    int64_t duration_ns;     /**< 0: no limit; on a device 30 seconds, without a command or PFL_RECORD_START. */
    unsigned repeat;         /**< How many recordings to make. 0: one. */
    bool indexed;            /**< Whether `index` applies. Otherwise the next free number is taken. */
    uint64_t index;          /**< The N of the first perf-N.data. */

    /* These are for perf. Each changes one default, and keeps the rest. */

    /** NULL-terminated ids of running processes, in decimal, to record in place of a command. They get no signal. */
    const char *const *pids;
    const char *call_graph;  /**< As perf's --call-graph. NULL: "dwarf,16384". */
    unsigned frequency;      /**< Samples per second of CPU time. 0: 999. */
    bool no_off_cpu;         /**< Records nothing of waiting. */
    bool no_runtime_options; /**< Leaves the settings of Node, Java, Python and .NET as they are. */
    int *exit_code;          /**< Gets that of a command that fails, or 128 plus its signal. May be NULL. */
};

/** Records `command` with the perf on PATH, or an Android device. The caller must not ignore SIGCHLD. */
PFL_API pfl_error *pfl_record(const struct pfl_record_options *options);

#ifdef __cplusplus
}
#endif

#include "bench.h"

#endif
