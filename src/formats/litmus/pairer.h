// Pairs sorted records as ft2csv does. That looks forward from each START; this keeps the STARTs that are open, and so
// needs one pass for all events.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "formats/litmus/timestamp.h"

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
    uint64_t open; /**< A bit for each pair by CPU. */
    uint64_t interrupts;
    struct ft_record latest[FT_IDS];
    int64_t lost[FT_IDS][FT_LOSSES];
};

static inline bool ft_has_seen(const struct ft_cpu *cpu, unsigned id)
{
    return cpu->latest[id].event == id;
}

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
    struct ft_cpu *cpus[FT_CPUS]; /**< NULL for those not seen. */
    size_t cpu_count;             /**< One more than the highest seen. */

    // By id:
    uint64_t closes[FT_IDS], opens[FT_IDS]; /**< A bit of `ft_cpu.open`. Nothing opens before its first END. */
    uint8_t special[FT_IDS];                /**< The record needs more than the pairing by CPU. */
    bool ended[FT_IDS];

    VEC(struct ft_task) tasks;
    uint32_t task_of[FT_PIDS]; /**< The index plus one, or 0. */
};

/** `pairer` must be zeroed. */
void ft_pairer_init(struct ft_pairer *pairer, const struct ft_file *file, bool best_effort);
void ft_pairer_free(struct ft_pairer *pairer);

enum { FT_CHUNK = 512 };

/** Gives the samples that up to FT_CHUNK records end, in no order. `out` has room for one for each. */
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
