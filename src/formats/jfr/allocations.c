#include "formats/jfr/allocations.h"

/** A first sample is left out if it has this many bytes, and more than twice those of any later one. */
enum { LEAST_PAST = 8 << 20 };

static const struct pfl_loss_kind earlier = {
    "earlier_allocations", "a thread's first allocation sample is left out, since it counts from the thread's start",
    "threads' first allocation samples are left out, since they count from the threads' starts",
    "to see what was allocated before the recording, start Java with -XX:StartFlightRecording", true};

struct jfr_first_allocation {
    enum { UNSEEN, HELD, SETTLED } state;
    struct samples_row row;
};

// A thread's events need not be in the order of their times.
pfl_error *jfr_add_allocation(struct jfr_allocations *allocations, struct pfl_loaded *loaded, uint64_t thread,
                              struct samples_row row)
{
    TRY(VEC_EXTEND(&allocations->firsts, (size_t)row.track + 1, 0));
    struct jfr_first_allocation *first = &allocations->firsts.at[row.track];
    if (first->state == UNSEEN && pfl_map_get(&allocations->new_threads, 0, thread) == PFL_NONE) {
        *first = (struct jfr_first_allocation){HELD, row};
        return NULL;
    }
    if (first->state == HELD && row.time < first->row.time) {
        struct samples_row later = first->row;
        first->row = row;
        row = later;
    }
    allocations->heaviest = MAX(allocations->heaviest, row.weight);
    return pfl_loaded_sample(loaded, row);
}

pfl_error *jfr_settle_allocations(struct jfr_allocations *allocations, struct pfl_loaded *loaded)
{
    for (size_t i = 0; i < allocations->firsts.count; i++) {
        struct jfr_first_allocation *first = &allocations->firsts.at[i];
        if (first->state != HELD)
            continue;
        first->state = SETTLED;
        bool is_past = first->row.weight >= LEAST_PAST && first->row.weight / 2 > allocations->heaviest;
        TRY(is_past ? pfl_lose(&loaded->source->losses, &earlier, 1, "%s", "") : pfl_loaded_sample(loaded, first->row));
    }
    return NULL;
}

void jfr_allocations_free(struct jfr_allocations *allocations)
{
    pfl_map_free(&allocations->new_threads);
    free(allocations->firsts.at);
}
