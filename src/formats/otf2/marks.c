#include "formats/otf2/location.h"

/** An archive of equal files gets at most MOST_MARKS, and fewer if its stacks are deep. */
enum { LEAST_SPACING = 2048, MOST_MARKS = 1 << 16, CALLS_PER_SPACING = 8 };

/** Its `depth` callees follow it. */
struct mark {
    int64_t time;
    uint64_t raw, offset, chunk_start, chunk_end, next_event, promised, seen;
    size_t depth;
};

void otf2_marks_init(struct otf2_location *location)
{
    struct pfl_revisit *revisits = location->scan->request->revisits;
    struct otf2_marks *marks = &location->marks;
    *marks = (struct otf2_marks){revisits ? &revisits[location->track] : NULL, UINT64_MAX, .pause = INT64_MAX};
    if (!revisits)
        return;
    marks->spacing = MAX(location->file.input.size / MOST_MARKS * location->archive->locations.count, LEAST_SPACING);
    if (marks->revisit->periods.count)
        marks->pause = INT64_MIN;
    else
        marks->next_offset = marks->spacing;
}

static bool has_tasks(const struct otf2_calls *calls)
{
    return calls->task.is_explicit || calls->outer_tasks.count || calls->suspended_index.count;
}

pfl_error *otf2_leave_mark(struct otf2_location *location)
{
    const struct otf2_file *file = &location->file;
    const struct otf2_calls *calls = &location->calls;
    if (location->done || !file->in_chunk || file->big_endian || location->time != location->now || has_tasks(calls))
        return NULL;
    struct mark mark = {location->now,     location->raw,   otf2_file_offset(file),
                        file->chunk_start, file->chunk_end, file->next_event,
                        file->promised,    file->seen,      calls->slices.stack.count - 1};
    struct pfl_buffer *out = &location->marks.revisit->marks;
    pfl_put(out, &mark, sizeof mark);
    for (size_t i = 1; i <= mark.depth; i++)
        pfl_put(out, &calls->slices.stack.at[i].callee, sizeof(struct pfl_callee));
    location->marks.next_offset = mark.offset + location->marks.spacing * (1 + mark.depth / CALLS_PER_SPACING);
    return pfl_buffer_check(out);
}

static void seek(struct otf2_file *file, const struct mark *mark)
{
    if (file->in_chunk && mark->chunk_start == file->chunk_start && mark->offset <= file->end_offset) {
        file->pos = file->end - (file->end_offset - mark->offset);
    } else {
        file->pos = file->end;
        file->end_offset = mark->offset;
    }
    file->in_chunk = true;
    file->big_endian = false;
    file->chunk_start = mark->chunk_start;
    file->chunk_end = mark->chunk_end;
    file->next_event = mark->next_event;
    file->promised = mark->promised;
    file->seen = mark->seen;
}

static pfl_error *jump(struct otf2_location *location, const char *stored)
{
    struct mark mark;
    memcpy(&mark, stored, sizeof mark);
    if (mark.offset <= otf2_file_offset(&location->file) || has_tasks(&location->calls))
        return NULL;
    TRY(otf2_calls_close(&location->calls, location->now, false));
    seek(&location->file, &mark);
    location->raw = mark.raw;
    location->interval = otf2_local_interval(&location->local, mark.raw);
    location->time = location->now = mark.time;
    for (size_t i = 0; i < mark.depth; i++) {
        struct pfl_callee callee;
        memcpy(&callee, stored + sizeof mark + i * sizeof callee, sizeof callee);
        TRY(otf2_calls_enter(&location->calls, callee.key, callee.name, callee.category, mark.time));
    }
    return NULL;
}

pfl_error *otf2_jump_ahead(struct otf2_location *location)
{
    struct otf2_marks *marks = &location->marks;
    const struct pfl_revisit *revisit = marks->revisit;
    while (marks->period < revisit->periods.count && revisit->periods.at[marks->period].to <= location->now)
        marks->period++;
    if (marks->period == revisit->periods.count) {
        location->done = true;
        return otf2_calls_close(&location->calls, location->now, false);
    }
    struct pfl_period period = revisit->periods.at[marks->period];
    marks->pause = period.to;
    const char *last = NULL;
    for (struct mark mark; marks->read < revisit->marks.size;) {
        memcpy(&mark, revisit->marks.at + marks->read, sizeof mark);
        if (mark.time > period.from)
            break;
        last = revisit->marks.at + marks->read;
        marks->read += sizeof mark + mark.depth * sizeof(struct pfl_callee);
    }
    return last ? jump(location, last) : NULL;
}
