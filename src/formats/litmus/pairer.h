// Pairs sorted records as ft2csv does, by looking forward from each START, but for all events in one pass. A START
// that is still open at the end of a stretch of records is kept, and follows the next stretch record by record.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "formats/litmus/stretch.h"

struct ft_sample {
    uint64_t position; /**< Of its START among the sorted records. */
    uint64_t start;    /**< The word of the START. */
    uint64_t end, value;
    uint8_t event, cpu;
};

/** Why a START gave no sample. */
enum ft_loss {
    FT_HOLE,
    FT_TRACE_ENDED,
    FT_RESTARTED,
    FT_OTHER_RECORD,
    FT_BAD_TIME,
    FT_INTERRUPTED,
    FT_NON_RT,
    FT_INTERRUPTED_BETWEEN,
    FT_BEFORE_FIRST_END,
    FT_LOSSES
};

struct ft_cpu {
    uint64_t open;                                         /**< A bit for each pair by CPU. */
    uint64_t interrupts;                                   /**< They are counted only while a pair is kept open. */
    struct ft_record starts[(FT_SINGLES - FT_BY_CPU) / 2]; /**< By bit. */
    int64_t lost[FT_IDS][FT_LOSSES];
};

/** A pair by pid that is open. A task has at most one, since any START ends the one before. */
struct ft_task {
    struct ft_sample sample;
    uint64_t since;      /**< The time that the next record must not precede. */
    uint64_t interrupts; /**< Those of `cpu`, when the stretch began there. */
    uint8_t cpu;
    enum { FT_RUNNING, FT_SUSPENDED, FT_SCHEDULING, FT_SCHEDULED } state;
};

struct ft_pairer {
    uint64_t time_mask, position; /**< Of the next record. */
    uint32_t wanted;
    bool best_effort;
    struct ft_cpu *cpus[FT_CPUS];   /**< NULL for those not seen. */
    size_t cpu_count;               /**< One more than the highest seen. */
    size_t open_cpus;               /**< How many have an open pair. */
    bool ended[FT_IDS];             /**< By the id of a START. Nothing opens before its first END. */
    uint8_t kinds[FT_IDS][FT_CPUS]; /**< What such a record calls for; 0 if none was seen. */

    struct ft_stretch stretch;
    VEC(struct ft_task) tasks;
    uint32_t task_of[FT_PIDS]; /**< The index plus one, or 0. */
};

static inline bool ft_has_seen(const struct ft_pairer *pairer, unsigned cpu, unsigned id)
{
    return pairer->kinds[id][cpu];
}

/** `pairer` must be zeroed. */
void ft_pairer_init(struct ft_pairer *pairer, const struct ft_file *file, bool best_effort);
void ft_pairer_free(struct ft_pairer *pairer);

/** Takes 1 to FT_CHUNK records with no hole between them, and gives the samples that they end, in no order. `out` has
 * room for one for each. */
MUST_USE pfl_error *ft_pair(struct ft_pairer *pairer, const struct ft_record *records, size_t count,
                            struct ft_sample *out, size_t *found);
/** Gives up every open START, at a hole or at the end. */
void ft_pairer_abandon(struct ft_pairer *pairer, enum ft_loss reason);
/** The position of the earliest open START of an event, or of any for PFL_NONE; else UINT64_MAX. */
uint64_t ft_earliest_open(const struct ft_pairer *pairer, uint32_t event);

// For pairing ranges of the file side by side; see ranges.h.

/** Goes on at a later record, with nothing open, as if the events in `ended` had had their first END. */
void ft_pairer_jump(struct ft_pairer *pairer, uint64_t position, const bool *ended);
/** Appends all that decides what it will give from here on. */
void ft_pairer_describe(struct ft_pairer *pairer, struct pfl_buffer *out);
void ft_pairer_clear_counts(struct ft_pairer *pairer);
/** Adds the losses, and the events seen, of a pairer that stopped where this one's were cleared. */
MUST_USE pfl_error *ft_pairer_add_counts(struct ft_pairer *pairer, const struct ft_pairer *earlier);
