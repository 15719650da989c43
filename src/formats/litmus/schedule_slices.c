// What ran on each CPU: a slice lasts from a switch to a task until the switch away from it.
#include "base/long_work.h"
#include "formats/litmus/schedule.h"
#include "import/slices.h"

struct cpu {
    const struct st_record *running; /**< The switch to the task that has it, or NULL. */
    uint64_t seen;                   /**< When that task last showed there. */
};

static pfl_error *add_slice(struct pfl_scan *scan, const struct cpu *cpu)
{
    const struct st_schedule *schedule = scan->source->state;
    struct pfl_flat_slice slice = {schedule->track_of[cpu->running->cpu],
                                   st_task_of(schedule, cpu->running->pid)->row.name,
                                   .start = (int64_t)cpu->running->time, .end = (int64_t)cpu->seen};
    return slice.start < slice.end ? pfl_add_flat_slice(scan, slice) : NULL;
}

// A task enters real-time mode while it runs and leaves it likewise, so its first and last switch may lack a partner.
// A slice without an end lasts as long as there is evidence for it.
pfl_error *st_list_slices(struct pfl_scan *scan, struct tasks_row *tasks)
{
    const struct st_schedule *schedule = scan->source->state;
    struct cpu cpus[ST_CPUS] = {0};
    SCOPED_FREE enum { UNSEEN, AWAY, RUNNING } *states = NULL;
    TRY(ALLOCATE(states, schedule->tasks.count));
    for (size_t i = 0; i < schedule->records.count; i++) {
        TRY(pfl_check_turn(scan->job, i));
        const struct st_record *record = &schedule->records.at[i];
        struct cpu *cpu = &cpus[record->cpu];
        bool own = cpu->running && cpu->running->pid == record->pid, arrives = record->type == ST_SWITCH_TO;
        if (own && (record->type == ST_SWITCH_AWAY || record->type == ST_COMPLETION || record->type == ST_BLOCK))
            cpu->seen = record->time;
        if (!arrives && record->type != ST_SWITCH_AWAY)
            continue;
        size_t task = schedule->task_of[record->pid] - 1;
        tasks[task].lost_switches += states[task] == (arrives ? RUNNING : AWAY);
        states[task] = arrives ? RUNNING : AWAY;
        if (cpu->running && (own || arrives))
            TRY(add_slice(scan, cpu));
        if (own || arrives)
            *cpu = (struct cpu){arrives ? record : NULL, record->time};
    }
    for (size_t i = 0; i < ST_CPUS; i++)
        if (cpus[i].running)
            TRY(add_slice(scan, &cpus[i]));
    return NULL;
}
