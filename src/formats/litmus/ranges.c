#include "formats/litmus/ranges.h"

enum { RUN_UP = FT_BLOCK / 2, RANGES_PER_STEP = 128, MOST_MISSES_IN_A_ROW = 4 };
/** In blocks. A range whose samples wait is the shortest. Others are longer, since each part has to be added up. */
enum { SHORTEST_RANGE = 16, LONGEST_RANGE = 64 };

_Static_assert((int)RUN_UP > FT_HELD, "the run-up must give some records");

/** What may last for long, and so is taken from the true pass and not left to the run-up. */
struct hints {
    struct ft_clock clocks[FT_CPUS];
    bool ended[FT_IDS];
};

struct step {
    struct ft_ranges *ranges;
    const struct ft_file *file;
    bool best_effort;
    uint64_t first, length;
    struct pfl_buffer state;
    atomic_uint misses;
    pthread_mutex_t lock; /**< Guards the hints. */
    struct hints hints;
};

pfl_error *ft_pass_create(const struct ft_file *file, bool best_effort, struct ft_pass **out)
{
    TRY(ALLOCATE(*out, 1));
    ft_sorter_init(&(*out)->sorter, file);
    ft_pairer_init(&(*out)->pairer, file, best_effort);
    return NULL;
}

void ft_pass_destroy(struct ft_pass *pass)
{
    if (!pass)
        return;
    ft_sorter_free(&pass->sorter);
    ft_pairer_free(&pass->pairer);
    free(pass);
}

void ft_ranges_free(struct ft_ranges *ranges)
{
    for (struct ft_guess *guess = ranges->guesses; guess < ranges->guesses + FT_MOST_RANGES_AT_ONCE; guess++) {
        ft_pass_destroy(guess->pass);
        pfl_buffer_free(&guess->start);
        pfl_batch_free(&guess->samples);
    }
}

static pfl_error *read_up_to(const struct ft_ranges *ranges, struct ft_pass *pass, uint64_t end, struct pfl_batch *out)
{
    while (pass->sorter.read < MIN(end, pass->sorter.file->records)) {
        TRY(pfl_job_check(ranges->job));
        TRY(ft_sorter_next(&pass->sorter, &pass->block));
        TRY(ranges->pair(ranges->context, &pass->pairer, &pass->block, out));
    }
    return NULL;
}

static pfl_error *describe(struct ft_pass *pass, struct pfl_buffer *out)
{
    out->size = 0;
    ft_sorter_describe(&pass->sorter, out);
    ft_pairer_describe(&pass->pairer, out);
    return pfl_buffer_check(out);
}

static void give_hints(struct step *step, const struct ft_pass *pass)
{
    pthread_mutex_lock(&step->lock);
    memcpy(step->hints.clocks, pass->sorter.clocks, sizeof step->hints.clocks);
    memcpy(step->hints.ended, pass->pairer.ended, sizeof step->hints.ended);
    pthread_mutex_unlock(&step->lock);
}

static pfl_error *make_guess(struct step *step, struct ft_guess *guess, uint64_t start)
{
    const struct ft_ranges *ranges = step->ranges;
    if (!guess->pass)
        TRY(ft_pass_create(step->file, step->best_effort, &guess->pass));
    struct ft_pass *pass = guess->pass;
    pthread_mutex_lock(&step->lock);
    ft_sorter_jump(&pass->sorter, start - RUN_UP, step->hints.clocks);
    ft_pairer_jump(&pass->pairer, start - RUN_UP, step->hints.ended);
    pthread_mutex_unlock(&step->lock);
    TRY(read_up_to(ranges, pass, start, NULL));
    ft_sorter_clear_counts(&pass->sorter);
    ft_pairer_clear_counts(&pass->pairer);
    TRY(describe(pass, &guess->start));
    pfl_batch_clear(&guess->samples);
    TRY(read_up_to(ranges, pass, start + step->length, ranges->samples ? &guess->samples : NULL));
    return pfl_batch_flush(&guess->samples);
}

static pfl_error *check_misses(void *context, size_t index, unsigned slot, bool *end)
{
    *end = ((struct step *)context)->misses >= MOST_MISSES_IN_A_ROW;
    return NULL;
}

// If the file is at fault, reading a range again tells so.
static pfl_error *guess_range(void *context, size_t index, unsigned slot)
{
    struct step *step = context;
    struct ft_guess *guess = &step->ranges->guesses[slot];
    guess->start.size = 0;
    pfl_error *error = make_guess(step, guess, step->first + index * step->length);
    if (!error || !pfl_error_blames_input(error))
        return error;
    pfl_error_free(error);
    guess->start.size = 0;
    return NULL;
}

static pfl_error *accept_guess(struct ft_ranges *ranges, struct ft_guess *guess)
{
    struct ft_pass *earlier = *ranges->pass;
    *ranges->pass = guess->pass;
    guess->pass = earlier;
    ft_sorter_add_counts(&(*ranges->pass)->sorter, &earlier->sorter);
    TRY(ft_pairer_add_counts(&(*ranges->pass)->pairer, &earlier->pairer));
    if (!ranges->samples || !guess->samples.rows)
        return NULL;
    TRY(pfl_batch_flush(ranges->samples));
    return ranges->samples->drain(ranges->samples->consumer, &guess->samples);
}

static pfl_error *settle_range(void *context, size_t index, unsigned slot)
{
    struct step *step = context;
    struct ft_ranges *ranges = step->ranges;
    struct ft_guess *guess = &ranges->guesses[slot];
    TRY(describe(*ranges->pass, &step->state));
    bool is_right = pfl_str_order(pfl_buffer_str(&guess->start), pfl_buffer_str(&step->state)) == 0;
    step->misses = is_right ? 0 : step->misses + 1;
    if (ranges->reducer) {
        TRY(pfl_batch_flush(ranges->samples));
        TRY(ranges->reducer->settle(ranges->reducer->context, slot, ranges->samples->schema->table, is_right));
    }
    TRY(is_right ? accept_guess(ranges, guess)
                 : read_up_to(ranges, *ranges->pass, step->first + (index + 1) * step->length, ranges->samples));
    give_hints(step, *ranges->pass);
    return NULL;
}

static pfl_error *drain_into_part(void *context, const struct pfl_batch *batch)
{
    const struct ft_guess *guess = context;
    const struct pfl_reducer *reducer = guess->ranges->reducer;
    return reducer->take(reducer->context, (unsigned)(guess - guess->ranges->guesses), batch, sizeof(uint64_t));
}

static void prepare_samples(struct ft_ranges *ranges, struct ft_guess *guess)
{
    const struct pfl_batch *samples = ranges->samples;
    guess->ranges = ranges;
    guess->samples = pfl_batch_of(samples->schema->table, samples->source, samples->names);
    guess->samples.drain = ranges->reducer ? drain_into_part : NULL;
    guess->samples.consumer = guess;
}

// Long ranges are made equal, and a multiple of the threads, so that all of those end together.
static uint64_t choose_length(const struct ft_ranges *ranges, uint64_t records)
{
    if (ranges->samples && !ranges->reducer)
        return SHORTEST_RANGE * FT_BLOCK;
    uint64_t threads = MIN(pfl_pool_threads(ranges->job->caller->pool), FT_MOST_RANGES_AT_ONCE);
    uint64_t blocks = records / FT_BLOCK + 1, count = (blocks / (threads * LONGEST_RANGE) + 1) * threads;
    return MAX((blocks + count - 1) / count, SHORTEST_RANGE) * FT_BLOCK;
}

pfl_error *ft_ranges_next(struct ft_ranges *ranges, bool *gave_up)
{
    const struct ft_pass *pass = *ranges->pass;
    uint64_t left = pass->sorter.file->records - pass->sorter.read;
    struct step step = {ranges,
                        pass->sorter.file,
                        pass->pairer.best_effort,
                        pass->sorter.read,
                        choose_length(ranges, left),
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    give_hints(&step, pass);
    size_t count = MIN((left + step.length - 1) / step.length, RANGES_PER_STEP);
    struct pfl_pool *pool = ranges->job->caller->pool;
    unsigned slots = pfl_pool_slots(pool, MIN(count, FT_MOST_RANGES_AT_ONCE));
    for (unsigned i = 0; ranges->samples && i < slots; i++)
        if (!ranges->guesses[i].samples.schema)
            prepare_samples(ranges, &ranges->guesses[i]);
    pfl_error *error =
        pfl_pool_run(pool, &(struct pfl_pipeline){&step, count, slots, check_misses, guess_range, settle_range});
    pfl_buffer_free(&step.state);
    *gave_up = step.misses >= MOST_MISSES_IN_A_ROW;
    return error;
}
