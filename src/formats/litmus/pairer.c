#include "formats/litmus/pairer.h"

/** A START that is TOO_EARLY comes before its event's first END. */
enum kind { UNSEEN, NOTHING, CPU_START, TASK_START, SINGLE, TOO_EARLY };

/** What became of a task's pair. */
enum outcome { STILL_OPEN, LOST, SAMPLED };

void ft_pairer_init(struct ft_pairer *pairer, const struct ft_file *file, bool best_effort)
{
    pairer->time_mask = ft_time_mask(file);
    pairer->best_effort = best_effort;
}

void ft_pairer_free(struct ft_pairer *pairer)
{
    for (size_t cpu = 0; cpu < FT_CPUS; cpu++)
        free(pairer->cpus[cpu]);
    free(pairer->tasks.at);
}

static unsigned pid_of(const struct ft_pairer *pairer, uint64_t word)
{
    return (unsigned)((word & ~pairer->time_mask) >> FT_TIME_BITS);
}

static unsigned first_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

// That of a START or an END in `ft_cpu.open`, if it has one.
static uint64_t bit_of(unsigned id)
{
    return id >= FT_BY_CPU && id < FT_SINGLES ? UINT64_C(1) << (id - FT_BY_CPU) / 2 : 0;
}

static void close_pairs(struct ft_pairer *pairer, struct ft_cpu *cpu, uint64_t pairs)
{
    pairer->open_cpus -= pairs && cpu->open == pairs;
    cpu->open &= ~pairs;
}

static void lose_pairs(struct ft_pairer *pairer, struct ft_cpu *cpu, uint64_t pairs, enum ft_loss reason)
{
    close_pairs(pairer, cpu, pairs);
    for (; pairs; pairs &= pairs - 1)
        cpu->lost[cpu->starts[first_bit(pairs)].event][reason]++;
}

static void close_task(struct ft_pairer *pairer, struct ft_task *task)
{
    unsigned pid = pid_of(pairer, task->sample.start);
    const struct ft_task *last = &pairer->tasks.at[--pairer->tasks.count];
    if (task != last) {
        *task = *last;
        pairer->task_of[pid_of(pairer, task->sample.start)] = pairer->task_of[pid];
    }
    pairer->task_of[pid] = 0;
}

static bool was_interrupted(const struct ft_pairer *pairer, const struct ft_task *task)
{
    return task->state == FT_RUNNING && pairer->cpus[task->cpu]->interrupts != task->interrupts;
}

// An interrupt comes first, since ft2csv stops looking when it meets one.
static enum outcome lose_task(struct ft_pairer *pairer, const struct ft_task *task, enum ft_loss reason)
{
    pairer->cpus[task->sample.cpu]->lost[task->sample.event][was_interrupted(pairer, task) ? FT_INTERRUPTED : reason]++;
    return LOST;
}

void ft_pairer_abandon(struct ft_pairer *pairer, enum ft_loss reason)
{
    for (size_t cpu = 0; pairer->open_cpus; cpu++)
        if (pairer->cpus[cpu])
            lose_pairs(pairer, pairer->cpus[cpu], pairer->cpus[cpu]->open, reason);
    while (pairer->tasks.count) {
        lose_task(pairer, &pairer->tasks.at[pairer->tasks.count - 1], reason);
        close_task(pairer, &pairer->tasks.at[pairer->tasks.count - 1]);
    }
}

// From the number and position of a later record. No hole lies between them, or the START would not be open.
static uint64_t position_of(const struct ft_record *start, uint32_t sequence, uint64_t position)
{
    return position - (uint32_t)(sequence - start->sequence);
}

uint64_t ft_earliest_open(const struct ft_pairer *pairer, uint32_t event)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < FT_CPUS; i++)
        for (uint64_t open = pairer->cpus[i] ? pairer->cpus[i]->open : 0; open; open &= open - 1)
            if (event == PFL_NONE || event == pairer->cpus[i]->starts[first_bit(open)].event)
                earliest = MIN(
                    earliest, position_of(&pairer->cpus[i]->starts[first_bit(open)], pairer->wanted, pairer->position));
    for (size_t i = 0; i < pairer->tasks.count; i++)
        if (event == PFL_NONE || event == pairer->tasks.at[i].sample.event)
            earliest = MIN(earliest, pairer->tasks.at[i].sample.position);
    return earliest;
}

static void begin_running(const struct ft_pairer *pairer, struct ft_task *task, const struct ft_record *record)
{
    task->state = FT_RUNNING;
    task->since = record->word & pairer->time_mask;
    task->cpu = record->cpu;
    task->interrupts = pairer->cpus[record->cpu]->interrupts;
}

static enum outcome follow_suspension(struct ft_pairer *pairer, struct ft_task *task, const struct ft_record *record)
{
    uint64_t time = record->word & pairer->time_mask;
    bool fits = task->state == FT_SCHEDULING ? record->event == FT_SCHED_END
                                             : record->event == FT_LOCK_RESUME ||
                                                   (task->state == FT_SUSPENDED && record->event == FT_SCHED_START);
    if (!fits || time < task->since)
        return lose_task(pairer, task, fits ? FT_BAD_TIME : FT_OTHER_RECORD);
    if (record->event == FT_LOCK_RESUME) {
        begin_running(pairer, task, record);
    } else if (record->event == FT_SCHED_START) {
        task->state = FT_SCHEDULING;
        task->since = time;
    } else {
        task->state = FT_SCHEDULED;
    }
    return STILL_OPEN;
}

// Takes a task's next record.
static enum outcome follow_task(struct ft_pairer *pairer, struct ft_task *task, const struct ft_record *record)
{
    if (task->state != FT_RUNNING)
        return follow_suspension(pairer, task, record);
    uint64_t time = record->word & pairer->time_mask;
    bool may_suspend = task->sample.event >= FT_MAY_SUSPEND, ends = record->event == task->sample.event + 1;
    if (!ends && !(may_suspend && record->event == FT_LOCK_SUSPEND))
        return lose_task(pairer, task, record->event == task->sample.event ? FT_RESTARTED : FT_OTHER_RECORD);
    if (was_interrupted(pairer, task) || time < task->since || (time == task->since && !may_suspend))
        return lose_task(pairer, task, FT_BAD_TIME);
    task->sample.value += time - task->since;
    task->sample.end = task->since = time;
    task->state = FT_SUSPENDED;
    return ends ? SAMPLED : STILL_OPEN;
}

static bool is_real_time(const struct ft_record *record)
{
    return (record->flags & FT_TASK_TYPE) == FT_REAL_TIME;
}

// `next` is the next record of the same event and CPU. Tells whether that gave a sample.
static ALWAYS_INLINE bool judge_pair(const struct ft_pairer *pairer, const struct ft_record *start,
                                     const struct ft_record *next, uint64_t position, struct ft_sample *out)
{
    uint64_t from = start->word & pairer->time_mask, to = next->word & pairer->time_mask;
    enum ft_loss loss = next->event == start->event                                           ? FT_RESTARTED
                        : next->flags & FT_INTERRUPT                                          ? FT_INTERRUPTED
                        : to <= from                                                          ? FT_BAD_TIME
                        : !pairer->best_effort && !is_real_time(start) && !is_real_time(next) ? FT_NON_RT
                                                                                              : FT_LOSSES;
    if (unlikely(loss != FT_LOSSES)) {
        pairer->cpus[start->cpu]->lost[start->event][loss]++;
        return false;
    }
    *out = (struct ft_sample){position, start->word, to, to - from, start->event, start->cpu};
    return true;
}

// This and those that follow add the samples at `out`, and return their end.
static struct ft_sample *follow_open_pairs(struct ft_pairer *pairer, const struct ft_stretch *stretch,
                                           struct ft_sample *out)
{
    for (size_t i = 0; i < stretch->count && (pairer->open_cpus | pairer->tasks.count); i++) {
        const struct ft_record *record = &stretch->records[i];
        struct ft_cpu *cpu = pairer->cpus[record->cpu];
        cpu->interrupts += record->flags & FT_INTERRUPT;
        if (unlikely(cpu->open)) {
            uint64_t own = cpu->open & bit_of(record->event);
            if (own) {
                const struct ft_record *start = &cpu->starts[first_bit(own)];
                out +=
                    judge_pair(pairer, start, record, position_of(start, record->sequence, pairer->position + i), out);
                close_pairs(pairer, cpu, own);
            }
            if (record->flags & FT_INTERRUPT)
                lose_pairs(pairer, cpu, cpu->open, FT_INTERRUPTED_BETWEEN);
        }
        uint32_t number = pairer->task_of[stretch->pids[i]];
        if (likely(!number))
            continue;
        struct ft_task *task = &pairer->tasks.at[number - 1];
        enum outcome outcome = follow_task(pairer, task, record);
        if (outcome == SAMPLED)
            *out++ = task->sample;
        if (outcome != STILL_OPEN)
            close_task(pairer, task);
    }
    return out;
}

static void keep_open(struct ft_pairer *pairer, const struct ft_record *start)
{
    struct ft_cpu *cpu = pairer->cpus[start->cpu];
    pairer->open_cpus += !cpu->open;
    cpu->open |= bit_of(start->event);
    cpu->starts[first_bit(bit_of(start->event))] = *start;
}

static ALWAYS_INLINE struct ft_sample *pair_by_cpu(struct ft_pairer *pairer, const struct ft_stretch *stretch, size_t i,
                                                   struct ft_sample *out)
{
    const struct ft_record *start = &stretch->records[i];
    for (size_t at = i; likely((at = ft_next_of_cpu(stretch, at + 1, stretch->cpus[i])) < stretch->count);) {
        const struct ft_record *next = &stretch->records[at];
        if (likely((next->event & ~1) == start->event))
            return out + judge_pair(pairer, start, next, pairer->position + i, out);
        if (next->flags & FT_INTERRUPT) {
            pairer->cpus[start->cpu]->lost[start->event][FT_INTERRUPTED_BETWEEN]++;
            return out;
        }
    }
    keep_open(pairer, start);
    return out;
}

// Among the records from `from` up to `end`.
static bool has_interrupt(const struct ft_stretch *stretch, size_t from, size_t end, uint8_t cpu)
{
    for (; (from = ft_next_of_cpu(stretch, from, cpu)) < end; from++)
        if (stretch->records[from].flags & FT_INTERRUPT)
            return true;
    return false;
}

// There must be room to keep the task.
static struct ft_sample *follow_new_task(struct ft_pairer *pairer, const struct ft_stretch *stretch, size_t i,
                                         struct ft_sample *out)
{
    const struct ft_record *start = &stretch->records[i];
    struct ft_task task = {{pairer->position + i, start->word, .event = start->event, .cpu = start->cpu}};
    begin_running(pairer, &task, start);
    for (size_t from = i + 1, at;; from = at + 1) {
        at = ft_next_of_task(stretch, from, stretch->pids[i]);
        if (task.state == FT_RUNNING) // The count of its CPU stands still, so its own goes back.
            task.interrupts -= has_interrupt(stretch, from, MIN(at + 1, stretch->count), task.cpu);
        if (at >= stretch->count)
            break;
        enum outcome outcome = follow_task(pairer, &task, &stretch->records[at]);
        if (outcome == SAMPLED)
            *out++ = task.sample;
        if (outcome != STILL_OPEN)
            return out;
    }
    pairer->tasks.at[pairer->tasks.count++] = task;
    pairer->task_of[stretch->pids[i]] = (uint32_t)pairer->tasks.count;
    return out;
}

// Mostly the END is the next record both of the task and of its CPU.
static ALWAYS_INLINE struct ft_sample *pair_by_task(struct ft_pairer *pairer, const struct ft_stretch *stretch,
                                                    size_t i, struct ft_sample *out)
{
    const struct ft_record *start = &stretch->records[i];
    size_t at = ft_next_of_task(stretch, i + 1, stretch->pids[i]);
    if (unlikely(at >= stretch->count || at != ft_next_of_cpu(stretch, i + 1, start->cpu)))
        return follow_new_task(pairer, stretch, i, out);
    const struct ft_record *end = &stretch->records[at];
    if (unlikely(end->event != start->event + 1 || end->flags & FT_INTERRUPT || end->word <= start->word))
        return follow_new_task(pairer, stretch, i, out);
    *out = (struct ft_sample){pairer->position + i,    start->word,  end->word & pairer->time_mask,
                              end->word - start->word, start->event, start->cpu};
    return out + 1;
}

static struct ft_sample *take_single(struct ft_pairer *pairer, const struct ft_stretch *stretch, size_t i,
                                     struct ft_sample *out)
{
    const struct ft_record *record = &stretch->records[i];
    if (stretch->kinds[i] == SINGLE && is_real_time(record))
        *out++ = (struct ft_sample){pairer->position + i, record->word, 0, record->word & pairer->time_mask,
                                    record->event,        record->cpu};
    else
        pairer->cpus[record->cpu]->lost[record->event][stretch->kinds[i] == SINGLE ? FT_NON_RT : FT_BEFORE_FIRST_END]++;
    return out;
}

static struct ft_sample *pair_starts(struct ft_pairer *restrict pairer, const struct ft_stretch *restrict stretch,
                                     struct ft_sample *restrict out)
{
    for (size_t first = 0; first < stretch->count; first += FT_MASK_BITS) {
        for (uint64_t bits = ft_of_kind(stretch, first, CPU_START); bits; bits &= bits - 1)
            out = pair_by_cpu(pairer, stretch, first + first_bit(bits), out);
        for (uint64_t bits = ft_of_kind(stretch, first, TASK_START); bits; bits &= bits - 1)
            out = pair_by_task(pairer, stretch, first + first_bit(bits), out);
        for (uint64_t bits = ft_of_kind(stretch, first, SINGLE) | ft_of_kind(stretch, first, TOO_EARLY); bits;
             bits &= bits - 1)
            out = take_single(pairer, stretch, first + first_bit(bits), out);
    }
    return out;
}

static enum kind kind_of(const struct ft_pairer *pairer, unsigned id)
{
    return !ft_is_event(id)     ? NOTHING
           : id >= FT_SINGLES   ? SINGLE
           : !pairer->ended[id] ? TOO_EARLY
           : id >= FT_BY_CPU    ? CPU_START
                                : TASK_START;
}

static pfl_error *note_seen(struct ft_pairer *pairer, unsigned cpu, unsigned id)
{
    if (!pairer->cpus[cpu])
        TRY(ALLOCATE(pairer->cpus[cpu], 1));
    pairer->cpu_count = MAX(pairer->cpu_count, cpu + 1);
    pairer->kinds[id][cpu] = kind_of(pairer, id);
    return NULL;
}

static pfl_error *note_first_of_its_kind(struct ft_pairer *pairer, const struct ft_record *record)
{
    if (record->event % 2 && record->event < FT_SINGLES && !pairer->ended[record->event - 1]) {
        unsigned start = record->event - 1U;
        pairer->ended[start] = true;
        for (unsigned cpu = 0; cpu < pairer->cpu_count; cpu++)
            if (ft_has_seen(pairer, cpu, start))
                pairer->kinds[start][cpu] = kind_of(pairer, start);
    }
    return note_seen(pairer, record->cpu, record->event);
}

// A first END changes the kind of later STARTs, so from the first record that is new, all are looked up again.
static pfl_error *note_new_kinds(struct ft_pairer *pairer, struct ft_stretch *stretch)
{
    const uint8_t *first = memchr(stretch->kinds, UNSEEN, stretch->count);
    for (size_t i = first ? (size_t)(first - stretch->kinds) : stretch->count; i < stretch->count; i++) {
        const struct ft_record *record = &stretch->records[i];
        if (unlikely(!ft_has_seen(pairer, record->cpu, record->event)))
            TRY(note_first_of_its_kind(pairer, record));
        stretch->kinds[i] = pairer->kinds[record->event][record->cpu];
    }
    return NULL;
}

pfl_error *ft_pair(struct ft_pairer *pairer, const struct ft_record *records, size_t count, struct ft_sample *out,
                   size_t *found)
{
    if (records->sequence != pairer->wanted)
        ft_pairer_abandon(pairer, FT_HOLE);
    struct ft_stretch *stretch = &pairer->stretch;
    ft_stretch_fill(stretch, records, count, (const uint8_t *)pairer->kinds, pid_of(pairer, UINT64_MAX));
    TRY(note_new_kinds(pairer, stretch));
    TRY(VEC_RESERVE(&pairer->tasks, pairer->tasks.count + count));
    *found = (size_t)(pair_starts(pairer, stretch, follow_open_pairs(pairer, stretch, out)) - out);
    pairer->position += count;
    pairer->wanted = records->sequence + (uint32_t)count;
    return NULL;
}

void ft_pairer_jump(struct ft_pairer *pairer, uint64_t position, const bool *ended)
{
    ft_pairer_abandon(pairer, FT_HOLE);
    ft_pairer_clear_counts(pairer);
    pairer->position = position;
    memcpy(pairer->ended, ended, sizeof pairer->ended);
}

static int by_start(const void *left, const void *right)
{
    return ORDER(((const struct ft_task *)left)->sample.position, ((const struct ft_task *)right)->sample.position);
}

static void put_word(struct pfl_buffer *out, uint64_t word)
{
    pfl_put(out, &word, sizeof word);
}

// The order of the tasks and the count of interrupts depend on the past, and decide nothing.
void ft_pairer_describe(struct ft_pairer *pairer, struct pfl_buffer *out)
{
    put_word(out, pairer->position);
    put_word(out, pairer->wanted);
    pfl_put(out, pairer->ended, sizeof pairer->ended);
    for (size_t i = 0; i < FT_CPUS; i++) {
        uint64_t open = pairer->cpus[i] ? pairer->cpus[i]->open : 0;
        for (put_word(out, open); open; open &= open - 1)
            pfl_put(out, &pairer->cpus[i]->starts[first_bit(open)], sizeof(struct ft_record));
    }
    VEC_SORT(&pairer->tasks, by_start);
    for (size_t i = 0; i < pairer->tasks.count; i++) {
        const struct ft_task *task = &pairer->tasks.at[i];
        const struct ft_sample *sample = &task->sample;
        pairer->task_of[pid_of(pairer, sample->start)] = (uint32_t)i + 1;
        uint64_t words[] = {sample->position, sample->start, sample->value,
                            sample->event,    sample->cpu,   task->since,
                            task->cpu,        task->state,   was_interrupted(pairer, task)};
        pfl_put(out, words, sizeof words);
    }
}

void ft_pairer_clear_counts(struct ft_pairer *pairer)
{
    for (size_t i = 0; i < pairer->cpu_count; i++)
        if (pairer->cpus[i])
            memset(pairer->cpus[i]->lost, 0, sizeof pairer->cpus[i]->lost);
    memset(pairer->kinds, UNSEEN, sizeof pairer->kinds);
}

pfl_error *ft_pairer_add_counts(struct ft_pairer *pairer, const struct ft_pairer *earlier)
{
    for (unsigned id = 0; id < FT_IDS; id++) {
        for (unsigned cpu = 0; cpu < earlier->cpu_count; cpu++) {
            if (!ft_has_seen(earlier, cpu, id))
                continue;
            TRY(note_seen(pairer, cpu, id));
            for (enum ft_loss reason = 0; reason < FT_LOSSES; reason++)
                pairer->cpus[cpu]->lost[id][reason] += earlier->cpus[cpu]->lost[id][reason];
        }
    }
    return NULL;
}
