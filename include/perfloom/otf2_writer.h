/**
 * Writes OTF2 archives. Link with -lperfloom_otf2, which needs only libc, or with -lperfloom.
 *
 *     pfl_otf2_open(folder, "traces", NULL, &archive);
 *     pfl_otf2_open_events(archive, location, &events);
 *     pfl_otf2_enter(events, NULL, time, region);               and the others of otf2_records.h
 *     pfl_otf2_open_global_definitions(archive, &definitions);
 *     pfl_otf2_define_string(definitions, 0, "main");           likewise
 *     status = pfl_otf2_close(archive);
 *     pfl_otf2_free(archive);
 *
 * Ownership: the archive owns its writers. Both stay valid, though closed, until pfl_otf2_free(). Strings and arrays
 * are copied before a call returns.
 *
 * Threads: a writer is for one thread at a time, and writing to it takes no lock. Any thread may call the functions
 * of an archive, but pfl_otf2_close() and pfl_otf2_free() must come after every other use of it and of its writers.
 * Callbacks run on the thread whose call caused them, so those of different writers can run at once.
 *
 * Nothing here prints, exits, starts a thread or keeps global state.
 */
#ifndef PERFLOOM_OTF2_WRITER_H
#define PERFLOOM_OTF2_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "otf2_constants.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PFL_API __attribute__((visibility("default")))

typedef struct pfl_otf2_archive pfl_otf2_archive;
/** Writes one file: the events or the local definitions of a location, or the global definitions. */
typedef struct pfl_otf2_writer pfl_otf2_writer;

/* Errors */

typedef enum pfl_otf2_status {
    PFL_OTF2_OK = 0,

    /* The call did nothing, and the archive is as good as before. */
    PFL_OTF2_INVALID = 1,        /**< An argument is wrong, or the record is not for this kind of writer. */
    PFL_OTF2_TIME_BACKWARDS = 2, /**< The time is before that of the writer's last event or clock offset. */
    PFL_OTF2_TOO_LARGE = 3,      /**< The record does not fit in a chunk. */
    PFL_OTF2_CLOSED = 4,         /**< The writer or the archive has been closed. */
    PFL_OTF2_EXISTS = 5,         /**< The archive or the location has been written, or is being written. */
    PFL_OTF2_NO_PRIMARY = 6,     /**< There is no open archive to join. */
    PFL_OTF2_INCOMPLETE = 7,     /**< A process that joined has not closed, or a location's events are missing. */

    PFL_OTF2_DROPPED = 8, /**< `pre_flush` refused a flush, and records were lost. pfl_otf2_dropped() counts them. */

    /* The writer takes nothing more, and the archive gets no anchor file. */
    PFL_OTF2_WRITE_FAILED = 9,
    PFL_OTF2_NO_MEMORY = 10,
    PFL_OTF2_CALLBACK_FAILED = 11
} pfl_otf2_status;

/** What a status means, and what to do about it. A static string. */
PFL_API const char *pfl_otf2_status_text(pfl_otf2_status status);

/**
 * The file and the cause of what keeps the archive from being opened or finished, or NULL if nothing does. The text
 * belongs to the archive, and is valid until it is closed again or freed.
 */
PFL_API const char *pfl_otf2_failure(pfl_otf2_archive *archive);

/* Callbacks */

/** Numbered as OTF2_FileType. */
typedef enum pfl_otf2_file {
    PFL_OTF2_ANCHOR = 0,
    PFL_OTF2_GLOBAL_DEFINITIONS = 1,
    PFL_OTF2_LOCAL_DEFINITIONS = 2,
    PFL_OTF2_EVENTS = 3
} pfl_otf2_file;

typedef enum pfl_otf2_flush {
    PFL_OTF2_NO_FLUSH = 0,
    PFL_OTF2_FLUSH = 1,
    PFL_OTF2_FLUSH_FAILED = 2 /**< The callback failed: the call that caused it gives PFL_OTF2_CALLBACK_FAILED. */
} pfl_otf2_flush;

/** Set `size` to sizeof the struct. Zero elsewhere means the default; fields are only appended. */
struct pfl_otf2_options {
    size_t size;
    /** Adds locations to the archive that another process, the primary, has open. Its chunk sizes apply. */
    bool join;
    uint64_t event_chunk_size;      /**< 256 KiB to 16 MiB. The default is 1 MiB. */
    uint64_t definition_chunk_size; /**< Likewise; the default is 4 MiB. */
    uint64_t memory_budget;         /**< For each writer, in bytes: at least one chunk. The default is 128 MiB. */

    void *user; /**< Passed to every callback. Global files have the location PFL_OTF2_UNDEFINED_64. */
    /**
     * Decides on a flush: when a writer is refused memory, and once as it closes (`final`). `caller` is the writer,
     * or NULL for the anchor; it takes no records during the call. Without the callback, every flush is made.
     * PFL_OTF2_NO_FLUSH drops the record that did not fit or, if `final`, all that were not flushed before.
     */
    pfl_otf2_flush (*pre_flush)(void *user, pfl_otf2_file file, uint64_t location, void *caller, bool final);
    /**
     * Follows a flush of events that was not final, and gives the stop time of a BufferFlush event. Without the
     * callback there is no such event. PFL_OTF2_UNDEFINED_64 says that the callback failed.
     */
    uint64_t (*post_flush)(void *user, pfl_otf2_file file, uint64_t location);

    /**
     * In place of `memory_budget`: gives a chunk, or NULL to ask for a flush. `*per_writer` starts as NULL, and is the
     * allocator's to use. Set both or neither.
     */
    void *(*allocate)(void *user, pfl_otf2_file file, uint64_t location, void **per_writer, uint64_t chunk_size);
    /** Takes back all chunks of a writer: after a flush, and as it closes (`final`). */
    void (*free_all)(void *user, pfl_otf2_file file, uint64_t location, void **per_writer, bool final);
};

/* Archives */

/**
 * Begins FOLDER/NAME.otf2, FOLDER/NAME.def and FOLDER/NAME/, making the folders if need be. `options` may be NULL.
 * A finished archive is never replaced; one that this library left unfinished is.
 * After a failure `*out` is an archive that serves only pfl_otf2_failure() and pfl_otf2_free(), or NULL.
 */
PFL_API pfl_otf2_status pfl_otf2_open(const char *folder, const char *name, const struct pfl_otf2_options *options,
                                      pfl_otf2_archive **out);

/**
 * Closes the writers that are still open: events, local definitions, global definitions. The primary then writes the
 * anchor, so it must close last; after PFL_OTF2_INCOMPLETE it may try again. PFL_OTF2_DROPPED tells of any records
 * that were dropped; the archive is finished without them, unless they were global definitions or the anchor.
 */
PFL_API pfl_otf2_status pfl_otf2_close(pfl_otf2_archive *archive);

/** Writes nothing, so an archive that was not closed stays unfinished. Takes NULL. */
PFL_API void pfl_otf2_free(pfl_otf2_archive *archive);

/** How many records `pre_flush` has dropped in this process. */
PFL_API uint64_t pfl_otf2_dropped(const pfl_otf2_archive *archive);

/* What the anchor says. Only the primary sets these. */
PFL_API pfl_otf2_status pfl_otf2_set_machine(pfl_otf2_archive *archive, const char *text);
PFL_API pfl_otf2_status pfl_otf2_set_creator(pfl_otf2_archive *archive, const char *text);
PFL_API pfl_otf2_status pfl_otf2_set_description(pfl_otf2_archive *archive, const char *text);
/** `name` is like MY_TOOL::VERSION, and is kept in upper case. Replaces an earlier value; "" removes it. */
PFL_API pfl_otf2_status pfl_otf2_set_property(pfl_otf2_archive *archive, const char *name, const char *value);

/* Writers. Opening one that is open gives it again. */

PFL_API pfl_otf2_status pfl_otf2_open_events(pfl_otf2_archive *archive, uint64_t location, pfl_otf2_writer **out);
PFL_API pfl_otf2_status pfl_otf2_open_local_definitions(pfl_otf2_archive *archive, uint64_t location,
                                                        pfl_otf2_writer **out);
/** Only for the primary. */
PFL_API pfl_otf2_status pfl_otf2_open_global_definitions(pfl_otf2_archive *archive, pfl_otf2_writer **out);
PFL_API pfl_otf2_status pfl_otf2_close_writer(pfl_otf2_writer *writer);

/** The writer's events or definitions, BufferFlush events included and dropped ones not. Also after closing. */
PFL_API uint64_t pfl_otf2_count(const pfl_otf2_writer *writer);

/* Values */

/** An attribute, a metric's reading, or a property. */
struct pfl_otf2_value {
    uint32_t key;  /**< The id of an attribute, or the property of an I/O paradigm. Otherwise unused. */
    uint8_t type;  /**< A PFL_OTF2_TYPE_*. Readings are UINT64, INT64 or DOUBLE. */
    uint64_t bits; /**< An integer or a reference. The functions below make the others. */
};

/** No two have the same key. Unlike an OTF2_AttributeList, it is not emptied by use. */
struct pfl_otf2_attributes {
    uint32_t count;
    const struct pfl_otf2_value *values;
};

static inline struct pfl_otf2_value pfl_otf2_double(uint32_t key, double number)
{
    struct pfl_otf2_value value = {key, PFL_OTF2_TYPE_DOUBLE, 0};
    memcpy(&value.bits, &number, sizeof number);
    return value;
}

static inline struct pfl_otf2_value pfl_otf2_float(uint32_t key, float number)
{
    struct pfl_otf2_value value = {key, PFL_OTF2_TYPE_FLOAT, 0};
    memcpy(&value.bits, &number, sizeof number);
    return value;
}

/* Local definitions that have no global form */

/**
 * Says which global ids the location's events mean, once for each `type` from PFL_OTF2_TYPE_STRING on. With
 * `local_ids` NULL the local ids count from 0; otherwise they ascend. An id that is not listed means itself.
 */
PFL_API pfl_otf2_status pfl_otf2_define_mapping_table(pfl_otf2_writer *writer, uint8_t type, size_t count,
                                                      const uint64_t *local_ids, const uint64_t *global_ids);
/** At the location's `time`, the global clock is `offset` ticks ahead. Readers need two, at ascending times. */
PFL_API pfl_otf2_status pfl_otf2_define_clock_offset(pfl_otf2_writer *writer, uint64_t time, int64_t offset,
                                                     double deviation);

/* For bindings: any record of otf2_records.h by its id, from 0 to 255. Fields come in the order they have on disk. */

enum pfl_otf2_shape {
    PFL_OTF2_NUMBER, /**< Of the field's `type`. In a list, a uint64_t if the type has 64 bits, or else a uint32_t. */
    PFL_OTF2_VALUE,  /**< A struct pfl_otf2_value. */
    PFL_OTF2_TEXT
};

struct pfl_otf2_field {
    const char *name;
    enum pfl_otf2_shape shape;
    uint8_t type;
    bool is_list;
};

struct pfl_otf2_argument {
    struct pfl_otf2_value value; /**< A VALUE; or in `bits` a NUMBER, or the length of a list. */
    const void *at;              /**< A TEXT, or the items of a list. */
};

/** As otf2-print spells it, or NULL if such a file has no such record. */
PFL_API const char *pfl_otf2_record_name(pfl_otf2_file file, unsigned id);
/** False after the record's last field. */
PFL_API bool pfl_otf2_record_field(pfl_otf2_file file, unsigned id, unsigned index, struct pfl_otf2_field *out);
/** Takes an argument for each field, and checks its range. Definitions ignore `attributes` and `time`. */
PFL_API pfl_otf2_status pfl_otf2_write(pfl_otf2_writer *writer, unsigned id,
                                       const struct pfl_otf2_attributes *attributes, uint64_t time, size_t count,
                                       const struct pfl_otf2_argument *arguments);

#ifdef __cplusplus
}
#endif

#include "otf2_records.h"

#endif
