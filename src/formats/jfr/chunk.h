// One chunk in memory: its events that have a role, and an index of its pools.
#pragma once

#include "base/input.h"
#include "base/job.h"
#include "formats/jfr/types.h"

struct jfr_header {
    uint64_t offset, size, metadata;
    int64_t start, duration; /**< In ns; the start since 1970. */
    uint64_t start_ticks;
    double ns_per_tick;
    bool is_unfinished; /**< Its writer was still at work, so more may follow it than a chunk. */
};

/** Reads and checks the header at `offset`. */
MUST_USE pfl_error *jfr_read_header(const struct pfl_input *input, uint64_t offset, struct jfr_header *out);

/** A zeroed one is empty. It can be loaded again and again. */
struct jfr_chunk {
    const char *path;
    struct jfr_header header;
    struct pfl_buffer bytes;
    struct jfr_types types;
    struct pfl_map pools;         /**< (number of a type, key) to how far before the chunk's end the value starts. */
    VEC(uint32_t) samples, notes; /**< The offsets of the events that are samples, and of the others with a role. */
    bool has[JFR_ROLES];
};

void jfr_chunk_free(struct jfr_chunk *chunk);

/** Reads the chunk, and checks all that the functions below will look at. */
MUST_USE pfl_error *jfr_load_chunk(struct jfr_chunk *chunk, const struct pfl_input *input, const struct pfl_job *job,
                                   struct jfr_header header);

/** An event, or a value from a pool. If there is none, all is zero. */
struct jfr_record {
    const struct jfr_type *type;
    struct jfr_values values;
};

struct jfr_record jfr_event_at(const struct jfr_chunk *chunk, uint32_t offset);

/** What a slot's key leads to, if that has this role. */
struct jfr_record jfr_follow(const struct jfr_chunk *chunk, const struct jfr_record *from, unsigned slot,
                             enum jfr_role role);

/** Appends the text that a slot holds or leads to, if there is any. */
void jfr_put_text(const struct jfr_chunk *chunk, const struct jfr_record *from, unsigned slot, struct pfl_buffer *out);

/** A cursor on a value that starts this far before the chunk's end. */
static inline struct cursor jfr_cursor_at(const struct jfr_chunk *chunk, uint64_t before_end)
{
    return cursor_over(chunk->bytes.at + chunk->header.size - before_end, before_end, true);
}

/** Keeps the map's room, which the next chunk will need too. */
static inline void jfr_clear_map(struct pfl_map *map)
{
    if (map->count)
        memset(map->entries, 0, (map->mask + 1) * sizeof *map->entries);
    map->count = 0;
}

/** Turns ticks into ns. `offset` is that of their event, for the message. */
MUST_USE pfl_error *jfr_to_ns(const struct jfr_chunk *chunk, uint32_t offset, uint64_t ticks, int64_t *out);
