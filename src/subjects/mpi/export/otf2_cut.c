// Tasks interleave on a location, so each has a stack of its own. An entry from before the window is made again when
// its task first runs in the window.
#include "subjects/mpi/export/otf2_cut.h"

/** Of an event that the cut makes. Those that it does not have are ignored. */
struct fields {
    uint64_t at[OTF2_MOST_FIELDS];
};

static void keep_status(struct otf2_cut *cut, pfl_otf2_status status)
{
    cut->status = cut->status ? cut->status : status;
}

static void make_event(struct otf2_cut *cut, uint8_t id, uint64_t tick, struct fields fields)
{
    struct pfl_otf2_argument arguments[OTF2_MOST_FIELDS] = {0};
    for (unsigned i = 0; i < otf2_events[id].field_count; i++)
        arguments[i].value.bits = fields.at[i];
    tick = MAX(tick, cut->writer->at.time); // The input's clock may have gone backwards.
    keep_status(cut, pfl_otf2_write(cut->writer, id, NULL, tick, otf2_events[id].field_count, arguments));
}

static void make_switch(struct otf2_cut *cut, const struct otf2_task_stack *to, uint64_t tick)
{
    struct fields apart = {{to->team, to->task >> 32, (uint32_t)to->task}}, packed = {{to->task}};
    make_event(cut, to->switch_id, tick, to->switch_id == OTF2_EVENT_OMP_TASK_SWITCH ? packed : apart);
}

static void make_entries(struct otf2_cut *cut, struct otf2_task_stack *stack, uint64_t tick)
{
    for (; stack->written < stack->frames.count; stack->written++) {
        struct otf2_frame frame = stack->frames.at[stack->written];
        make_event(cut, frame.entry, tick, (struct fields){{frame.what, frame.unwind_distance}});
    }
}

static uint8_t exit_of(struct otf2_frame frame)
{
    return frame.entry == OTF2_EVENT_ENTER ? OTF2_EVENT_LEAVE : OTF2_EVENT_CALLING_CONTEXT_LEAVE;
}

static void make_exits(struct otf2_cut *cut, struct otf2_task_stack *stack, uint64_t tick)
{
    while (stack->written) {
        struct otf2_frame frame = stack->frames.at[--stack->written];
        make_event(cut, exit_of(frame), tick, (struct fields){{frame.what}});
    }
}

static void open_window(struct otf2_cut *cut, uint64_t tick)
{
    cut->inside = true;
    make_entries(cut, &cut->stacks.at[0], tick);
    if (cut->current) {
        make_switch(cut, &cut->stacks.at[cut->current], tick);
        make_entries(cut, &cut->stacks.at[cut->current], tick);
    }
}

static pfl_error *find_stack(struct otf2_cut *cut, struct otf2_task_stack ids, uint32_t *out)
{
    *out = pfl_map_get(&cut->stack_of, ids.team, ids.task);
    if (*out != PFL_NONE)
        return NULL;
    if (!cut->unused.count) {
        TRY(VEC_EXTEND(&cut->stacks, cut->stacks.count + 1, 0));
        TRY(VEC_PUSH(&cut->unused, (uint32_t)cut->stacks.count - 1));
    }
    *out = cut->unused.at[--cut->unused.count];
    ids.frames = cut->stacks.at[*out].frames;
    cut->stacks.at[*out] = ids;
    return pfl_map_put(&cut->stack_of, ids.team, ids.task, *out);
}

// A task is its creating thread and a generation, which is 0 for the implicit one. OMP_TASK_SWITCH packs both in one.
static pfl_error *switch_task(struct otf2_cut *cut, uint8_t id)
{
    const struct otf2_value *values = cut->record.values;
    struct otf2_task_stack next = {.switch_id = id, .task = values[0].bits};
    if (id == OTF2_EVENT_THREAD_TASK_SWITCH) {
        next.team = (uint32_t)values[OTF2_FIELD(THREAD_TASK_SWITCH, team)].bits;
        next.task = values[OTF2_FIELD(THREAD_TASK_SWITCH, creator)].bits << 32 |
                    values[OTF2_FIELD(THREAD_TASK_SWITCH, generation)].bits;
    }
    const struct otf2_task_stack *last = &cut->stacks.at[cut->current];
    if (cut->current && !last->frames.count && pfl_map_get(&cut->stack_of, last->team, last->task) == cut->current) {
        pfl_map_remove(&cut->stack_of, last->team, last->task);
        TRY(VEC_PUSH(&cut->unused, cut->current));
    }
    cut->current = 0;
    if ((uint32_t)next.task)
        return find_stack(cut, next, &cut->current);
    cut->last_implicit = next;
    return NULL;
}

static bool ends(const struct otf2_cut *cut, uint8_t id, const struct otf2_task_stack *stack)
{
    const struct otf2_frame *top = stack->frames.count ? &stack->frames.at[stack->frames.count - 1] : NULL;
    return top && exit_of(*top) == id && top->what == cut->record.values[0].bits;
}

// As in `slices`, an exit ends the innermost region whatever it names, and one with nothing to end is left out.
static void leave(struct otf2_cut *cut, uint8_t id, uint64_t tick, bool *keep)
{
    struct otf2_task_stack *stack = &cut->stacks.at[cut->current];
    if (!stack->frames.count && ends(cut, id, &cut->stacks.at[0])) // Some tracers never switch back from a task.
        stack = &cut->stacks.at[0];
    *keep = ends(cut, id, stack);
    if (!stack->frames.count)
        return;
    struct otf2_frame frame = stack->frames.at[--stack->frames.count];
    stack->written = MIN(stack->written, stack->frames.count);
    if (!*keep && cut->inside)
        make_event(cut, exit_of(frame), tick, (struct fields){{frame.what}});
}

static pfl_error *enter(struct otf2_cut *cut, uint8_t id)
{
    const struct otf2_value *values = cut->record.values;
    struct otf2_task_stack *stack = &cut->stacks.at[cut->current];
    uint64_t distance = values[OTF2_FIELD(CALLING_CONTEXT_ENTER, unwind_distance)].bits;
    TRY(VEC_PUSH(&stack->frames, (struct otf2_frame){id, (uint32_t)values[0].bits, (uint32_t)distance}));
    stack->written += cut->inside;
    return NULL;
}

static pfl_error *begin_team(struct otf2_cut *cut)
{
    if (cut->current || cut->outer.count)
        TRY(VEC_PUSH(&cut->outer, cut->current));
    cut->current = 0;
    return NULL;
}

static pfl_error *follow(struct otf2_cut *cut, uint8_t id, struct cursor body, uint64_t tick, bool *keep)
{
    switch (id) {
    case OTF2_EVENT_ENTER:
    case OTF2_EVENT_CALLING_CONTEXT_ENTER:
        TRY(otf2_decode(&otf2_events[id], &body, &cut->record));
        return enter(cut, id);
    case OTF2_EVENT_LEAVE:
    case OTF2_EVENT_CALLING_CONTEXT_LEAVE:
        TRY(otf2_decode(&otf2_events[id], &body, &cut->record));
        leave(cut, id, tick, keep);
        return NULL;
    case OTF2_EVENT_OMP_TASK_SWITCH:
    case OTF2_EVENT_THREAD_TASK_SWITCH:
        TRY(otf2_decode(&otf2_events[id], &body, &cut->record));
        return switch_task(cut, id);
    case OTF2_EVENT_THREAD_TEAM_BEGIN:
        return begin_team(cut);
    case OTF2_EVENT_THREAD_TEAM_END:
        cut->current = cut->outer.count ? cut->outer.at[--cut->outer.count] : 0;
        return NULL;
    default:
        return NULL;
    }
}

pfl_error *otf2_cut_take(struct otf2_cut *cut, struct events_row event)
{
    TRY(VEC_EXTEND(&cut->stacks, 1, 0));
    if (!cut->inside && event.time >= cut->window.from)
        open_window(cut, MIN(cut->window.from_tick, event.tick));
    cut->past = event.time >= cut->window.to;
    cut->last_tick = cut->past ? cut->window.to_tick : event.tick;
    if (cut->past)
        return NULL;
    struct cursor bytes = cursor_over(event.record.at, event.record.size, false), body;
    uint8_t id = otf2_take_encoded(&bytes, otf2_events, &body);
    if (id == OTF2_ATTRIBUTE_LIST)
        id = otf2_take_encoded(&bytes, otf2_events, &body);
    bool keep = true;
    if (event.type != cut->unknown)
        TRY(follow(cut, id, body, event.tick, &keep));
    if (cut->inside && keep)
        keep_status(cut, otf2_append_event(cut->writer, event.tick, event.record.at, event.record.size));
    if (cut->inside)
        make_entries(cut, &cut->stacks.at[cut->current], event.tick);
    return NULL;
}

void otf2_cut_finish(struct otf2_cut *cut)
{
    if (!cut->inside)
        return;
    if (cut->current)
        make_exits(cut, &cut->stacks.at[cut->current], cut->last_tick);
    for (uint32_t i = 1; i < cut->stacks.count; i++) {
        if (cut->stacks.at[i].written) {
            cut->current = i;
            make_switch(cut, &cut->stacks.at[i], cut->last_tick);
            make_exits(cut, &cut->stacks.at[i], cut->last_tick);
        }
    }
    if (cut->current) {
        const struct otf2_task_stack *last = &cut->stacks.at[cut->current];
        struct otf2_task_stack implicit = {.switch_id = last->switch_id, .team = last->team};
        implicit.task = cut->last_implicit.switch_id ? cut->last_implicit.task : last->task >> 32 << 32;
        make_switch(cut, &implicit, cut->last_tick);
    }
    make_exits(cut, &cut->stacks.at[0], cut->last_tick);
}

void otf2_cut_free(struct otf2_cut *cut)
{
    for (size_t i = 0; i < cut->stacks.count; i++)
        free(cut->stacks.at[i].frames.at);
    free(cut->stacks.at);
    free(cut->unused.at);
    free(cut->outer.at);
    free(cut->record.list.at);
    pfl_map_free(&cut->stack_of);
}
