// Steps through the records of one chunked file: global or local definitions, or events.
#pragma once

#include "base/store.h"
#include "otf2/record.h"

/** A timestamp and a record with a short length fit in this many bytes. */
enum { OTF2_SHORT_SPAN = 9 + 2 + 255 };

/** A zeroed one may be closed. */
struct otf2_file {
    struct pfl_buffer path;
    struct pfl_input input;
    uint64_t chunk_size;
    bool has_events;

    // A window on the current chunk, much smaller than one, so that it is decoded from the cache it was copied to.
    VEC(uint8_t) window;
    const uint8_t *pos, *end;
    uint64_t end_offset, chunk_start, chunk_end;
    bool in_chunk, big_endian, finished;
    uint64_t next_event;     /**< The number that the next chunk should start with; 0 if that is not known. */
    uint64_t promised, seen; /**< Events of this chunk: by its header, and so far. */
};

struct otf2_raw {
    uint8_t id; /**< OTF2_END_OF_FILE after the last. */
    uint64_t offset;
    struct cursor body; /**< Valid until the next record is taken. */
};

/** The path is set beforehand, in `file->path`. */
MUST_USE pfl_error *otf2_file_open(struct otf2_file *file, struct pfl_store *store, uint64_t chunk_size,
                                   bool has_events);
void otf2_file_close(struct otf2_file *file);

MUST_USE pfl_error *otf2_file_next(struct otf2_file *file, struct otf2_raw *out);

/** Goes on with the chunk at this offset. */
void otf2_file_go_to(struct otf2_file *file, uint64_t chunk);
/** After damage: goes on with the next chunk, which decodes on its own. */
void otf2_file_skip_chunk(struct otf2_file *file);

static inline uint64_t otf2_file_offset(const struct otf2_file *file)
{
    return file->in_chunk ? file->end_offset - (uint64_t)(file->end - file->pos) : file->chunk_end;
}

/** Decodes a record of the catalogue, and fails if its fields do not fit. */
MUST_USE pfl_error *otf2_file_decode(const struct otf2_file *file, struct otf2_raw *raw, const struct otf2_kind *kind,
                                     struct otf2_record *out);
