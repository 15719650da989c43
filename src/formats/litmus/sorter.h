// Strikes out bad times and restores the order of sequence numbers, as ftsort does, but in a window on the file.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "formats/litmus/timestamp.h"

/** A block is read at a time. The last FT_HELD records wait for the next, since later ones decide their fate. */
enum { FT_BLOCK = 16384, FT_HELD = 2048 };

struct ft_block {
    size_t count; /**< The records that are final. Those held back follow them. */
    /** The places after the first where a number does not follow the one before, and then `count`. */
    uint16_t holes[FT_HELD + FT_BLOCK];
    struct ft_record records[FT_HELD + FT_BLOCK];
};

struct ft_clock {
    uint64_t before, latest; /**< The times of the last record that was kept, and of the one not yet judged. */
    uint64_t position;       /**< Of that one; UINT64_MAX if there is none, or if the look-ahead has judged it. */
};

/** A CPU's first time in a block that lies ahead. */
struct ft_first_time {
    uint64_t block, time;
};

struct ft_sorter {
    const struct ft_file *file;
    uint64_t read, given; /**< Records. */
    const struct ft_record *held;
    uint32_t wanted;
    struct ft_clock clocks[FT_CPUS];

    uint64_t ahead; /**< The first block that the look-ahead has not seen. */
    struct ft_record *ahead_records;
    VEC(struct ft_first_time) first_times[FT_CPUS];

    int64_t holes, moved, refused, struck, strays;
    uint32_t jumps;   /**< Their sum, in which those to and from a misplaced record cancel. */
    int32_t missing;  /**< The same, up to the last record that was no stray. */
    bool has_missing; /**< There was such a record. */
    int64_t struck_starts[FT_CPUS][FT_SINGLES / 2];
};

/** `sorter` must be zeroed. */
void ft_sorter_init(struct ft_sorter *sorter, const struct ft_file *file);
void ft_sorter_free(struct ft_sorter *sorter);

static inline bool ft_sorter_is_done(const struct ft_sorter *sorter)
{
    return sorter->given == sorter->file->records;
}

/** The block of the call before must still be there. It may be the same one. */
MUST_USE pfl_error *ft_sorter_next(struct ft_sorter *sorter, struct ft_block *out);

// For sorting ranges of the file side by side; see ranges.h.

/** Goes on at a later record as if the `clocks` were right there. It keeps what it has counted, and seen ahead. */
void ft_sorter_jump(struct ft_sorter *sorter, uint64_t position, const struct ft_clock *clocks);
/** Appends all that decides what it will give from here on. */
void ft_sorter_describe(const struct ft_sorter *sorter, struct pfl_buffer *out);
void ft_sorter_clear_counts(struct ft_sorter *sorter);
/** Adds the counts of a sorter that stopped where this one's were cleared. */
void ft_sorter_add_counts(struct ft_sorter *sorter, const struct ft_sorter *earlier);
