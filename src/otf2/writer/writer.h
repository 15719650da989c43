// What the files of the writer share. They are also a library of their own, so they use only libc and pfl_grow().
#pragma once

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/vec.h"
#include "otf2/put.h"
#include "perfloom/otf2_writer.h"

enum {
    OTF2_SMALLEST_CHUNK = 256 << 10,
    OTF2_LARGEST_CHUNK = 16 << 20,
    OTF2_HEADER_SIZE = 18,
    OTF2_TIMESTAMP_SIZE = 9,
    OTF2_FLUSH_EVENT_SIZE = 10,
    OTF2_FILE_NAME_SIZE = NAME_MAX + 32, /**< Of any file of an archive, from the archive's folder. */
};

/** Returns from the calling function unless `call` gives PFL_OTF2_OK. */
#define CHECK(call)                        \
    do {                                   \
        pfl_otf2_status checked_ = (call); \
        if (unlikely(checked_))            \
            return checked_;               \
    } while (0)

/** Adds an item to a VEC. False if there is no memory. */
#define APPEND(vec, item)                                                                            \
    ({                                                                                               \
        if ((vec)->count == (vec)->capacity)                                                         \
            (vec)->at = pfl_grow((vec)->at, &(vec)->capacity, (vec)->count + 1, VEC_ITEM_SIZE(vec)); \
        bool room_ = (vec)->count < (vec)->capacity;                                                 \
        if (room_)                                                                                   \
            (vec)->at[(vec)->count++] = (item);                                                      \
        room_;                                                                                       \
    })

typedef VEC(uint8_t *) otf2_chunks;

struct pfl_otf2_writer {
    struct pfl_otf2_cursor at; /**< Its time is that of the last event or clock offset. */
    uint8_t *end;
    pfl_otf2_status status; /**< What every call gives, once the writer is closed or has failed. */
    bool closed, in_callback;
    pfl_otf2_archive *archive;
    pfl_otf2_writer *older;
    pfl_otf2_file file;
    uint64_t location, chunk_size;
    uint64_t flushed; /**< Of `count`. */

    otf2_chunks chunks; /**< Our own are kept after a flush, so there may be more than are in use. */
    size_t chunks_used;
    void *allocator_state;

    uint32_t mapped_types; /**< A bit for each that has a table. */
    bool has_clock_offset;
};

struct otf2_property {
    char *name, *value;
};

struct otf2_defined_location {
    uint64_t id;
    bool has_events;
};

struct pfl_otf2_archive {
    struct pfl_otf2_options options;
    char *folder, *name;
    int folder_fd; /**< So that the program may change its working directory. */
    int marker_fd; /**< Holds the primary's lock. */
    char marker[OTF2_FILE_NAME_SIZE];
    bool closed, finished;
    _Atomic uint64_t dropped;
    VEC(struct otf2_defined_location) locations; /**< Belongs to the writer of global definitions. */

    pthread_mutex_t lock; /**< Guards the rest. */
    pfl_otf2_status status;
    char failure[PATH_MAX + 256];
    pfl_otf2_writer *newest, *global;
    otf2_chunks spare; /**< From a closed writer of events, for the next: new memory costs more than filling it. */
    char *machine, *creator, *description;
    VEC(struct otf2_property) properties;
    uint8_t version[3];
    uint64_t trace_id;
};

/* failure.c */

/** Sets the text of pfl_otf2_failure(). */
void otf2_explain(pfl_otf2_archive *archive, const char *file, const char *cause);
/** Keeps the first failure, which leaves the archive without an anchor. `file` is named from the archive's folder. */
COLD pfl_otf2_status otf2_fail(pfl_otf2_archive *archive, pfl_otf2_status status, const char *file, const char *cause);
COLD pfl_otf2_status otf2_write_failed(pfl_otf2_archive *archive, const char *file, int number);

/* archive.c */

/** Asks `pre_flush`, and gives PFL_OTF2_DROPPED for a refusal. `writer` is NULL for the anchor. */
pfl_otf2_status otf2_ask_to_flush(pfl_otf2_archive *archive, pfl_otf2_writer *writer, bool final);

/* anchor.c */

pfl_otf2_status otf2_write_anchor(pfl_otf2_archive *archive);
void otf2_free_notes(pfl_otf2_archive *archive);

/* chunks.c */

/** Gives a new writer its first chunk. */
pfl_otf2_status otf2_begin_chunks(pfl_otf2_writer *writer);
/** Afterwards more than `size` bytes are free. A new chunk of events starts at `time`. */
pfl_otf2_status otf2_make_room(pfl_otf2_writer *writer, size_t size, uint64_t time);
void otf2_free_chunks(pfl_otf2_writer *writer);
/** Appends what a file has in place of records that were never written. Returns 0 or an errno. */
int otf2_append_empty_chunk(int fd, uint64_t events_before);

/* folder.c */

void otf2_file_name(const pfl_otf2_archive *archive, pfl_otf2_file file, uint64_t location,
                    char name[OTF2_FILE_NAME_SIZE]);
/** Makes the caller the primary, or lets it join. */
pfl_otf2_status otf2_claim_folder(pfl_otf2_archive *archive);
/** The file that keeps the archive from being whole, if any. Otherwise makes the files that locations lack. */
pfl_otf2_status otf2_check_folder(pfl_otf2_archive *archive, char missing[OTF2_FILE_NAME_SIZE]);
/** Removes the files of an unfinished archive, as its primary. */
void otf2_discard(pfl_otf2_archive *archive);
/** Returns 0 or an errno. */
int otf2_write_all(int fd, const void *bytes, size_t size);
/** Closes `fd`, and returns `number` or else the errno of that. */
int otf2_close_after(int fd, int number);

/* records.c */

/** Checks an event of at most `size` bytes, makes room for it, and stores its timestamp and attributes. */
pfl_otf2_status otf2_begin_event(pfl_otf2_writer *writer, const struct pfl_otf2_attributes *attributes, uint64_t time,
                                 size_t size);
/** Counts a definition of at most `size` bytes, and makes room for it. */
pfl_otf2_status otf2_begin_definition(pfl_otf2_writer *writer, size_t size);
/** Remembers a location of the global definitions, for the anchor. */
pfl_otf2_status otf2_note_location(pfl_otf2_writer *writer, uint64_t id, uint64_t events);

/** Whether the writer takes a record now. */
static inline pfl_otf2_status otf2_writer_status(const pfl_otf2_writer *writer)
{
    return !writer || writer->in_callback ? PFL_OTF2_INVALID : writer->status;
}

/** Whether an event of `size` bytes can be stored right away. Like libotf2, it always leaves room for a timestamp. */
static ALWAYS_INLINE bool otf2_event_fits(const pfl_otf2_writer *writer, size_t size)
{
    return (uintptr_t)writer->at.pos + OTF2_TIMESTAMP_SIZE + size < writer->at.limit;
}

/** Counts an event, and returns where it goes. Time 0 is stored again for each event, as readers expect. */
static ALWAYS_INLINE uint8_t *otf2_stamp_event(struct pfl_otf2_cursor *at, uint64_t time)
{
    uint8_t *pos = at->pos;
    size_t step = (size_t)((time != at->time) | !time) * OTF2_TIMESTAMP_SIZE;
    at->time = time;
    at->count++;
    pos[0] = OTF2_TIMESTAMP;
    store_le64(pos + 1, time);
    return pos + step;
}

/** So many bytes can be moved without a call. */
enum { OTF2_SHORT_EVENT = 32 };

/** Adds an event that is already encoded, with its attribute list. For a faithful copy, time may go backwards. */
static inline pfl_otf2_status otf2_append_event(pfl_otf2_writer *writer, uint64_t time, const void *bytes, size_t size)
{
    if (unlikely(!otf2_event_fits(writer, MAX(size, OTF2_SHORT_EVENT))))
        CHECK(otf2_make_room(writer, OTF2_TIMESTAMP_SIZE + MAX(size, OTF2_SHORT_EVENT), time));
    writer->at.pos = mempcpy(otf2_stamp_event(&writer->at, time), bytes, size);
    return PFL_OTF2_OK;
}

/**
 * The same through a copy of a writer's cursor, which stays in registers. False if the event is long or the chunk is
 * full. OTF2_SHORT_EVENT bytes are loaded.
 */
static ALWAYS_INLINE bool otf2_append_short_event(struct pfl_otf2_cursor *at, uint64_t time, const void *bytes,
                                                  size_t size)
{
    if (unlikely(size > OTF2_SHORT_EVENT || (uintptr_t)at->pos + OTF2_TIMESTAMP_SIZE + OTF2_SHORT_EVENT >= at->limit))
        return false;
    at->pos = (uint8_t *)memcpy(otf2_stamp_event(at, time), bytes, OTF2_SHORT_EVENT) + size;
    return true;
}

static inline pfl_otf2_status otf2_append_definition(pfl_otf2_writer *writer, const void *bytes, size_t size)
{
    CHECK(otf2_begin_definition(writer, size));
    writer->at.pos = mempcpy(writer->at.pos, bytes, size);
    return PFL_OTF2_OK;
}
