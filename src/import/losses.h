// Counts what a reader lost, skipped or had to assume. Each kind becomes one row of `diagnostics`.
#pragma once

#include "base/job.h"
#include "base/vec.h"
#include "table/batch.h"

struct pfl_loss_kind {
    const char *kind;
    const char *one;    /**< "a sample was lost" */
    const char *many;   /**< "samples were lost", after the count; NULL if `one` serves for any count. */
    const char *remedy; /**< NULL if each case brings its own. */
    bool note;          /**< Not worth a warning. */
};

struct pfl_loss {
    const struct pfl_loss_kind *kind;
    int64_t count;
    char *detail; /**< Of the first case. May be empty. */
    char *remedy; /**< If it is not the kind's. */
};

/** A zeroed one is empty. */
struct pfl_losses {
    VEC(struct pfl_loss) list;
};

void pfl_losses_free(struct pfl_losses *losses);

/** Adds to the count of a kind. The detail is kept for the first case only. A count of 0 does nothing. */
MUST_USE pfl_error *pfl_lose(struct pfl_losses *losses, const struct pfl_loss_kind *kind, int64_t count,
                             const char *detail_format, ...) PRINTF(4);
/** The same for a remedy that depends on the case. */
MUST_USE pfl_error *pfl_lose_with_remedy(struct pfl_losses *losses, const struct pfl_loss_kind *kind, int64_t count,
                                         const char *remedy);
MUST_USE pfl_error *pfl_losses_add(struct pfl_losses *losses, const struct pfl_losses *more);

/** With `salvage`, turns an error that blames the input into a loss and returns NULL. Returns any other as it is. */
MUST_USE pfl_error *pfl_salvage(struct pfl_losses *losses, bool salvage, pfl_error *error);

/** Adds the rows of `diagnostics`. */
MUST_USE pfl_error *pfl_losses_list(const struct pfl_losses *losses, const char *path, struct pfl_batch *diagnostics);
void pfl_losses_warn(const struct pfl_losses *losses, const struct pfl_job *job, const char *path);
