#include "formats/litmus/sorter.h"

enum { LOOK_AHEAD = 1024, MOST_FAR = 5, STRAY_DISTANCE = 1 << 24 };

_Static_assert((int)FT_HELD >= LOOK_AHEAD, "a move must stay within the block");

void ft_sorter_init(struct ft_sorter *sorter, const struct ft_file *file)
{
    sorter->file = file;
    for (size_t cpu = 0; cpu < COUNT_OF(sorter->clocks); cpu++)
        sorter->clocks[cpu] = (struct ft_clock){UINT64_MAX, UINT64_MAX, UINT64_MAX};
}

void ft_sorter_free(struct ft_sorter *sorter)
{
    free(sorter->ahead_records);
    for (size_t cpu = 0; cpu < FT_CPUS; cpu++)
        free(sorter->first_times[cpu].at);
}

static bool is_outlier(const struct ft_clock *clock, uint64_t next)
{
    return clock->before < next && !(clock->before < clock->latest && clock->latest < next);
}

static void strike_out(struct ft_sorter *sorter, struct ft_record *record)
{
    sorter->struck++;
    sorter->struck_starts[record->cpu][record->event / 2] += ft_is_event(record->event);
    record->event = FT_STRUCK_OUT;
}

// Each record judges the one before it on its CPU.
static void judge_times(struct ft_sorter *sorter, struct ft_record *records, size_t from, size_t to)
{
    uint64_t base = sorter->given, mask = ft_time_mask(sorter->file);
    for (size_t i = from; i < to; i++) {
        if (!ft_is_on_clock(records[i].event))
            continue;
        struct ft_clock *clock = &sorter->clocks[records[i].cpu];
        uint64_t time = records[i].word & mask;
        if (likely(!is_outlier(clock, time)))
            clock->before = clock->latest;
        else if (clock->position != UINT64_MAX)
            strike_out(sorter, &records[clock->position - base]);
        clock->latest = time;
        clock->position = base + i;
    }
}

// A CPU's next record finds no fault with the one before if its time is above this.
static uint64_t floor_of(const struct ft_clock *clock)
{
    return clock->before < clock->latest ? clock->latest : UINT64_MAX;
}

// Raises the floors as far as the times rise on each CPU, and returns where that ends.
static size_t follow_rising_times(const struct ft_record *records, size_t from, size_t to, uint64_t mask,
                                  uint64_t *restrict floors)
{
    enum { AT_ONCE = 8 };
    const struct ft_record *record = records + from;
    for (size_t groups = (to - from) / AT_ONCE; groups; groups--) {
#pragma GCC unroll 8
        for (size_t i = 0; i < AT_ONCE; i++, record++) {
            if (unlikely(record->event >= FT_SEND_RESCHED) && !ft_is_on_clock(record->event))
                continue;
            uint64_t time = record->word & mask;
            if (unlikely(time <= floors[record->cpu]))
                return (size_t)(record - records);
            floors[record->cpu] = time;
        }
    }
    return (size_t)(record - records);
}

// Of records whose times rose, only each CPU's last two leave a mark on its clock. Returns where those begin.
static size_t find_last_times(const struct ft_sorter *sorter, const struct ft_record *records, size_t from, size_t to,
                              const uint64_t *floors)
{
    if (to - from < FT_CPUS)
        return from;
    size_t lacking = 0;
    for (size_t cpu = 0; cpu < FT_CPUS; cpu++)
        lacking += floors[cpu] != floor_of(&sorter->clocks[cpu]);
    for (uint16_t found[FT_CPUS] = {0}; lacking && to > from;)
        if (ft_is_on_clock(records[--to].event))
            lacking -= ++found[records[to].cpu] == 2;
    return to;
}

static void check_times(struct ft_sorter *sorter, struct ft_record *records, size_t from, size_t to)
{
    uint64_t floors[FT_CPUS];
    for (size_t cpu = 0; cpu < FT_CPUS; cpu++)
        floors[cpu] = floor_of(&sorter->clocks[cpu]);
    while (from < to) {
        size_t end = follow_rising_times(records, from, to, ft_time_mask(sorter->file), floors);
        judge_times(sorter, records, find_last_times(sorter, records, from, end, floors), MIN(end + 1, to));
        if (end < to)
            floors[records[end].cpu] = floor_of(&sorter->clocks[records[end].cpu]);
        from = end + 1;
    }
}

static pfl_error *look_ahead(struct ft_sorter *sorter)
{
    if (!sorter->ahead_records)
        TRY(ALLOCATE(sorter->ahead_records, FT_BLOCK));
    uint64_t block = sorter->ahead++;
    size_t count = MIN(sorter->file->records - block * FT_BLOCK, FT_BLOCK);
    TRY(ft_read(sorter->file, block * FT_BLOCK, count, sorter->ahead_records));
    bool seen[FT_CPUS] = {0};
    for (const struct ft_record *record = sorter->ahead_records; count--; record++) {
        if (seen[record->cpu] || !ft_is_on_clock(record->event))
            continue;
        seen[record->cpu] = true;
        TRY(VEC_PUSH(&sorter->first_times[record->cpu],
                     (struct ft_first_time){block, record->word & ft_time_mask(sorter->file)}));
    }
    return NULL;
}

// A CPU may be silent for longer than the window. The look-ahead looks for all CPUs at once, so it reads no block
// twice.
static pfl_error *judge_from_afar(struct ft_sorter *sorter, unsigned cpu, struct ft_record *record)
{
    uint64_t block = sorter->read / FT_BLOCK;
    sorter->ahead = MAX(sorter->ahead, block);
    size_t next = FIRST_WITHOUT(i, 0, sorter->first_times[cpu].count, sorter->first_times[cpu].at[i].block < block);
    while (next == sorter->first_times[cpu].count && sorter->ahead * FT_BLOCK < sorter->file->records)
        TRY(look_ahead(sorter));
    if (next < sorter->first_times[cpu].count &&
        is_outlier(&sorter->clocks[cpu], sorter->first_times[cpu].at[next].time))
        strike_out(sorter, record);
    sorter->clocks[cpu].position = UINT64_MAX;
    return NULL;
}

// The index of the record with the nearest number, or 0 for no move.
static size_t find_nearest(const struct ft_record *records, size_t count, uint32_t wanted)
{
    size_t best = 0, far = 0;
    uint32_t least = LOOK_AHEAD - 1;
    for (size_t i = 0; i < MIN(count, LOOK_AHEAD) && least; i++) {
        uint32_t distance = records[i].sequence - wanted;
        if (distance >= LOOK_AHEAD && ++far > MOST_FAR)
            return 0;
        if (distance <= least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

static bool may_overtake(const struct ft_sorter *sorter, struct ft_record late, struct ft_record other)
{
    uint64_t pid = late.word & ~ft_time_mask(sorter->file);
    return late.event == FT_SEND_RESCHED || other.event == FT_SEND_RESCHED ||
           (late.cpu != other.cpu && (!pid || pid != (other.word & ~ft_time_mask(sorter->file))));
}

static bool are_far_apart(uint32_t a, uint32_t b)
{
    return MIN(a - b, b - a) > STRAY_DISTANCE;
}

// Zeros or noise in place of records leave the count right, so they need a test of their own.
static bool is_stray(const struct ft_record *records, size_t count, uint32_t wanted)
{
    uint32_t own = records[0].sequence;
    return (!own && !records[0].word) ||
           (are_far_apart(own, wanted) && (count == 1 || are_far_apart(own, records[1].sequence)));
}

static void fill_gap(struct ft_sorter *sorter, struct ft_record *records, size_t count, uint32_t wanted)
{
    size_t nearest = find_nearest(records, count, wanted), passed = 0;
    struct ft_record late = records[nearest];
    while (passed < nearest && may_overtake(sorter, late, records[passed]))
        passed++;
    if (passed < nearest) {
        sorter->refused++;
    } else if (nearest) {
        memmove(records + 1, records, nearest * sizeof *records);
        records[0] = late;
        sorter->moved++;
    }
}

// A first record has no jump to it that would cancel the one from it.
static void count_hole(struct ft_sorter *sorter, const struct ft_record *records, size_t count, uint32_t wanted,
                       bool after_first)
{
    sorter->holes++;
    if (after_first && are_far_apart(records[0].sequence, wanted)) {
        sorter->strays++;
        return;
    }
    sorter->jumps += records[0].sequence - wanted;
    if (is_stray(records, count, wanted)) {
        sorter->strays++;
        return;
    }
    sorter->missing = (int32_t)sorter->jumps;
    sorter->has_missing = true;
}

// How many records from the first on have the numbers that follow each other from `wanted`.
static size_t count_in_order(const struct ft_record *records, size_t count, uint32_t wanted)
{
    size_t i = 0;
#pragma GCC unroll 8
    for (; i < count; i++, wanted++)
        if (unlikely(records[i].sequence != wanted))
            break;
    return i;
}

static void restore_order(struct ft_sorter *sorter, struct ft_block *block, size_t count)
{
    struct ft_record *records = block->records;
    size_t final = block->count, holes = 0;
    uint32_t wanted = sorter->given ? sorter->wanted : records[0].sequence;
    for (size_t i = 0; i < final; wanted = records[i++].sequence + 1) {
        size_t in_order = count_in_order(records + i, final - i, wanted);
        i += in_order;
        wanted += (uint32_t)in_order;
        if (i == final)
            break;
        fill_gap(sorter, records + i, count - i, wanted);
        if (records[i].sequence == wanted)
            continue;
        count_hole(sorter, records + i, count - i, wanted, sorter->given + i == 1);
        block->holes[holes] = (uint16_t)i;
        holes += i != 0;
    }
    block->holes[holes] = (uint16_t) final;
    sorter->wanted = wanted;
}

pfl_error *ft_sorter_next(struct ft_sorter *sorter, struct ft_block *out)
{
    size_t held = sorter->read - sorter->given;
    size_t count = held + MIN(sorter->file->records - sorter->read, FT_BLOCK - sorter->read % FT_BLOCK);
    if (held)
        memmove(out->records, sorter->held, held * sizeof *out->records);
    TRY(ft_read(sorter->file, sorter->read, count - held, out->records + held));
    sorter->read += count - held;
    check_times(sorter, out->records, held, count);

    bool last = sorter->read == sorter->file->records;
    out->count = last ? count : count - FT_HELD;
    for (unsigned cpu = 0; cpu < FT_CPUS && !last; cpu++) // Whatever may move must have been judged.
        if (sorter->clocks[cpu].position < sorter->given + out->count + LOOK_AHEAD)
            TRY(judge_from_afar(sorter, cpu, &out->records[sorter->clocks[cpu].position - sorter->given]));
    restore_order(sorter, out, count);
    sorter->held = out->records + out->count;
    sorter->given += out->count;
    return NULL;
}

void ft_sorter_jump(struct ft_sorter *sorter, uint64_t position, const struct ft_clock *clocks)
{
    sorter->read = sorter->given = position;
    for (size_t i = 0; i < COUNT_OF(sorter->clocks); i++)
        sorter->clocks[i] = (struct ft_clock){clocks[i].before, clocks[i].latest, UINT64_MAX};
}

void ft_sorter_describe(const struct ft_sorter *sorter, struct pfl_buffer *out)
{
    pfl_put(out, (uint64_t[]){sorter->read, sorter->given, sorter->wanted}, 3 * sizeof(uint64_t));
    pfl_put(out, sorter->clocks, sizeof sorter->clocks);
    pfl_put(out, sorter->held, (sorter->read - sorter->given) * sizeof *sorter->held);
}

void ft_sorter_clear_counts(struct ft_sorter *sorter)
{
    if (sorter->struck)
        memset(sorter->struck_starts, 0, sizeof sorter->struck_starts);
    sorter->holes = sorter->moved = sorter->refused = sorter->struck = sorter->strays = 0;
    sorter->jumps = 0;
    sorter->has_missing = false;
}

void ft_sorter_add_counts(struct ft_sorter *sorter, const struct ft_sorter *earlier)
{
    sorter->holes += earlier->holes;
    sorter->moved += earlier->moved;
    sorter->refused += earlier->refused;
    sorter->struck += earlier->struck;
    sorter->strays += earlier->strays;
    sorter->missing = sorter->has_missing ? (int32_t)(earlier->jumps + (uint32_t)sorter->missing) : earlier->missing;
    sorter->has_missing |= earlier->has_missing;
    sorter->jumps += earlier->jumps;
    for (size_t cpu = 0; cpu < FT_CPUS; cpu++)
        for (size_t i = 0; earlier->struck && i < FT_SINGLES / 2; i++)
            sorter->struck_starts[cpu][i] += earlier->struck_starts[cpu][i];
}
