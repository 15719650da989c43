#include "formats/litmus/pairer.h"

static void forget_ends(struct ft_pairer *pairer)
{
    memset(pairer->special, true, FT_STRUCK_OUT);
    memset(pairer->ended, 0, sizeof pairer->ended);
    memset(pairer->opens, 0, sizeof pairer->opens);
}

void ft_pairer_init(struct ft_pairer *pairer, const struct ft_file *file, bool best_effort)
{
    pairer->time_mask = ft_time_mask(file);
    pairer->best_effort = best_effort;
    forget_ends(pairer);
    for (unsigned id = FT_BY_CPU; id < FT_SINGLES; id++)
        pairer->closes[id] = UINT64_C(1) << (id - FT_BY_CPU) / 2;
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

static unsigned first_open(uint64_t open)
{
    return FT_BY_CPU + 2 * (unsigned)__builtin_ctzll(open);
}

static void lose_pairs(struct ft_cpu *cpu, uint64_t pairs, enum ft_loss reason)
{
    cpu->open &= ~pairs;
    for (; pairs; pairs &= pairs - 1)
        cpu->lost[first_open(pairs)][reason]++;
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
static void lose_task(struct ft_pairer *pairer, struct ft_task *task, enum ft_loss reason)
{
    pairer->cpus[task->sample.cpu]->lost[task->sample.event][was_interrupted(pairer, task) ? FT_INTERRUPTED : reason]++;
    close_task(pairer, task);
}

void ft_pairer_abandon(struct ft_pairer *pairer, enum ft_loss reason)
{
    for (size_t cpu = 0; cpu < pairer->cpu_count; cpu++)
        if (pairer->cpus[cpu])
            lose_pairs(pairer->cpus[cpu], pairer->cpus[cpu]->open, reason);
    while (pairer->tasks.count)
        lose_task(pairer, &pairer->tasks.at[pairer->tasks.count - 1], reason);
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
            if (event == PFL_NONE || event == first_open(open))
                earliest = MIN(earliest, position_of(&pairer->cpus[i]->latest[first_open(open)], pairer->wanted,
                                                     pairer->position));
    for (size_t i = 0; i < pairer->tasks.count; i++)
        if (event == PFL_NONE || event == pairer->tasks.at[i].sample.event)
            earliest = MIN(earliest, pairer->tasks.at[i].sample.position);
    return earliest;
}

static void begin_stretch(const struct ft_pairer *pairer, struct ft_task *task, const struct ft_record *record)
{
    task->state = FT_RUNNING;
    task->since = record->word & pairer->time_mask;
    task->cpu = record->cpu;
    task->interrupts = pairer->cpus[record->cpu]->interrupts;
}

static void follow_suspension(struct ft_pairer *pairer, struct ft_task *task, const struct ft_record *record)
{
    uint64_t time = record->word & pairer->time_mask;
    bool fits = task->state == FT_SCHEDULING ? record->event == FT_SCHED_END
                                             : record->event == FT_LOCK_RESUME ||
                                                   (task->state == FT_SUSPENDED && record->event == FT_SCHED_START);
    if (!fits || time < task->since) {
        lose_task(pairer, task, fits ? FT_BAD_TIME : FT_OTHER_RECORD);
    } else if (record->event == FT_LOCK_RESUME) {
        begin_stretch(pairer, task, record);
    } else if (record->event == FT_SCHED_START) {
        task->state = FT_SCHEDULING;
        task->since = time;
    } else {
        task->state = FT_SCHEDULED;
    }
}

// Takes a task's next record, and tells whether that gave a sample.
static bool follow_task(struct ft_pairer *pairer, struct ft_task *task, const struct ft_record *record,
                        struct ft_sample *out)
{
    if (task->state != FT_RUNNING) {
        follow_suspension(pairer, task, record);
        return false;
    }
    uint64_t time = record->word & pairer->time_mask;
    bool may_suspend = task->sample.event >= FT_MAY_SUSPEND, ends = record->event == task->sample.event + 1;
    if (!ends && !(may_suspend && record->event == FT_LOCK_SUSPEND)) {
        lose_task(pairer, task, record->event == task->sample.event ? FT_RESTARTED : FT_OTHER_RECORD);
        return false;
    }
    if (was_interrupted(pairer, task) | (time < task->since) | ((time == task->since) & !may_suspend)) {
        lose_task(pairer, task, FT_BAD_TIME);
        return false;
    }
    task->sample.value += time - task->since;
    if (!ends) {
        task->state = FT_SUSPENDED;
        task->since = time;
        return false;
    }
    const struct ft_sample *open = &task->sample;
    *out = (struct ft_sample){open->position, open->start, time, open->value, open->event, open->cpu};
    close_task(pairer, task);
    return true;
}

static pfl_error *open_task(struct ft_pairer *pairer, const struct ft_record *record, uint64_t position)
{
    TRY(VEC_RESERVE(&pairer->tasks, pairer->tasks.count + 1));
    struct ft_task *task = &pairer->tasks.at[pairer->tasks.count++];
    task->sample = (struct ft_sample){position, record->word, .event = record->event, .cpu = record->cpu};
    begin_stretch(pairer, task, record);
    pairer->task_of[pid_of(pairer, record->word)] = (uint32_t)pairer->tasks.count;
    return NULL;
}

static void note_first_end(struct ft_pairer *pairer, unsigned start)
{
    pairer->ended[start] = true;
    pairer->opens[start] = pairer->closes[start];
    pairer->special[start] = start < FT_BY_CPU && ft_is_event(start);
    pairer->special[start + 1] = false;
}

static pfl_error *take_special(struct ft_pairer *pairer, const struct ft_record *record, uint64_t position,
                               struct ft_sample **out)
{
    unsigned event = record->event;
    int64_t *lost = pairer->cpus[record->cpu]->lost[event];
    if (pairer->ended[event])
        return open_task(pairer, record, position);
    if (event >= FT_SINGLES && (record->flags & FT_TASK_TYPE) == FT_REAL_TIME)
        *(*out)++ = (struct ft_sample){position, record->word, 0, record->word & pairer->time_mask, event, record->cpu};
    else if (event >= FT_SINGLES)
        lost[FT_NON_RT]++;
    else if (event % 2)
        note_first_end(pairer, event - 1);
    else
        lost[FT_BEFORE_FIRST_END]++;
    return NULL;
}

/** A START that was open on a CPU, and the record of the same event that came next there. */
struct closing {
    struct ft_record start;
    const struct ft_record *next;
};

// Which event comes next is close to random, so this takes no branch on it. It writes `out` for every record, and
// tells whether to keep it.
static ALWAYS_INLINE bool follow_cpu(const struct ft_pairer *pairer, struct ft_cpu *cpu, const struct ft_record *record,
                                     struct closing *out)
{
    size_t event = record->event;
    uint64_t open = cpu->open, own = pairer->closes[event], interrupt = record->flags / FT_INTERRUPT % 2;
    *out = (struct closing){cpu->latest[event & ~1U], record};
    if (unlikely(open & ~own & -interrupt))
        lose_pairs(cpu, open & ~own, FT_INTERRUPTED_BETWEEN);
    cpu->open = (cpu->open & ~own) | pairer->opens[event];
    cpu->interrupts += interrupt;
    cpu->latest[event] = *record;
    return open & own;
}

static bool judge_pair(struct ft_pairer *pairer, const struct closing *pair, uint64_t position, struct ft_sample *out)
{
    const struct ft_record *start = &pair->start, *next = pair->next;
    uint64_t from = start->word & pairer->time_mask, to = next->word & pairer->time_mask;
    bool counts = pairer->best_effort ||
                  ((start->flags & FT_TASK_TYPE) == FT_REAL_TIME) | ((next->flags & FT_TASK_TYPE) == FT_REAL_TIME);
    enum ft_loss loss = next->event == start->event  ? FT_RESTARTED
                        : next->flags & FT_INTERRUPT ? FT_INTERRUPTED
                        : to <= from                 ? FT_BAD_TIME
                        : !counts                    ? FT_NON_RT
                                                     : FT_LOSSES;
    if (unlikely(loss != FT_LOSSES)) {
        pairer->cpus[start->cpu]->lost[start->event][loss]++;
        return false;
    }
    *out = (struct ft_sample){
        position_of(start, next->sequence, position), start->word, to, to - from, start->event, start->cpu};
    return true;
}

static pfl_error *add_cpu(struct ft_pairer *pairer, unsigned cpu)
{
    TRY(ALLOCATE(pairer->cpus[cpu], 1));
    pairer->cpu_count = MAX(pairer->cpu_count, cpu + 1);
    pairer->cpus[cpu]->latest[0].event = FT_STRUCK_OUT; // So that ft_has_seen() is false for id 0 too.
    return NULL;
}

pfl_error *ft_pair(struct ft_pairer *pairer, const struct ft_record *records, size_t count, struct ft_sample *out,
                   size_t *found)
{
    struct closing closings[FT_CHUNK], *closed = closings;
    struct ft_sample *next = out;
    uint32_t wanted = pairer->wanted;
    for (const struct ft_record *record = records; record < records + count; record++) {
        if (unlikely(record->sequence != wanted))
            ft_pairer_abandon(pairer, FT_HOLE);
        wanted = record->sequence + 1;
        if (unlikely(!pairer->cpus[record->cpu]))
            TRY(add_cpu(pairer, record->cpu));
        closed += follow_cpu(pairer, pairer->cpus[record->cpu], record, closed);
        uint32_t task = pairer->task_of[pid_of(pairer, record->word)];
        if (task)
            next += follow_task(pairer, &pairer->tasks.at[task - 1], record, next);
        if (pairer->special[record->event])
            TRY(take_special(pairer, record, pairer->position + (uint64_t)(record - records), &next));
    }
    for (const struct closing *pair = closings; pair < closed; pair++)
        next += judge_pair(pairer, pair, pairer->position + (uint64_t)(pair->next - records), next);
    pairer->position += count;
    pairer->wanted = wanted;
    *found = (size_t)(next - out);
    return NULL;
}

void ft_pairer_jump(struct ft_pairer *pairer, uint64_t position, const bool *ended)
{
    ft_pairer_abandon(pairer, FT_HOLE);
    pairer->position = position;
    forget_ends(pairer);
    for (unsigned id = 0; id < FT_SINGLES; id += 2)
        if (ended[id])
            note_first_end(pairer, id);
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
            pfl_put(out, &pairer->cpus[i]->latest[first_open(open)], sizeof(struct ft_record));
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
    for (size_t i = 0; i < pairer->cpu_count; i++) {
        struct ft_cpu *cpu = pairer->cpus[i];
        if (!cpu)
            continue;
        memset(cpu->lost, 0, sizeof cpu->lost);
        for (unsigned id = 0; id < FT_IDS; id++)
            if (id % 2 || !(cpu->open & pairer->closes[id]))
                cpu->latest[id].event = (uint8_t)~id; // So that ft_has_seen() is false.
    }
}

pfl_error *ft_pairer_add_counts(struct ft_pairer *pairer, const struct ft_pairer *earlier)
{
    for (unsigned i = 0; i < earlier->cpu_count; i++) {
        const struct ft_cpu *from = earlier->cpus[i];
        if (from && !pairer->cpus[i])
            TRY(add_cpu(pairer, i));
        struct ft_cpu *cpu = pairer->cpus[i];
        for (unsigned id = 0; from && id < FT_IDS; id++) {
            if (!ft_has_seen(from, id))
                continue;
            cpu->latest[id].event = (uint8_t)id;
            for (enum ft_loss reason = 0; reason < FT_LOSSES; reason++)
                cpu->lost[id][reason] += from->lost[id][reason];
        }
    }
    return NULL;
}
