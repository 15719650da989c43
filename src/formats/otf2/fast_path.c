// The loop that nearly all events pass through. It never fails: it stops before whatever it cannot take.
//
// It is bound by its count of instructions. Doing both an entry's and an exit's work to save the branch is slower.
#include "formats/otf2/location.h"

/** A compressed id of at most four bytes, plus one. */
static ALWAYS_INLINE uint64_t key_at(const uint8_t *bytes, size_t width)
{
    static const uint32_t masks[] = {0, 0xff, 0xffff, 0xffffff, 0xffffffff};
    return (load32(bytes, false) & masks[width]) + UINT64_C(1);
}

// The columns that are the same in every row. Whole groups are written where there is room, since that is faster.
static ALWAYS_INLINE void fill_constants(struct slices_arrays out, size_t row, size_t end, size_t capacity,
                                         uint32_t track, bool all_columns)
{
    typedef uint32_t group __attribute__((vector_size(32), aligned(4), may_alias));
    enum { GROUP = sizeof(group) / sizeof(uint32_t) };
    for (; row < end && row + GROUP <= capacity; row += GROUP) {
        memset(out.resumed + row, false, GROUP);
        if (all_columns) {
            *(group *)(out.track + row) = (group){0} + track;
            *(group *)(out.args + row) = (group){0};
        }
    }
    for (; row < end; row++) {
        out.resumed[row] = false;
        out.track[row] = track;
        out.args[row] = 0;
    }
}

static ALWAYS_INLINE void run(struct otf2_location *location, bool with_calls, bool all_columns, bool with_paths)
{
    struct otf2_file *file = &location->file;
    struct pfl_slice_builder *calls = &location->calls.slices;
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    struct otf2_linear_clock clock = location->linear;

    struct pfl_open_call *const first_top = calls->stack.at + calls->stack.count - 1, *top = first_top;
    const struct pfl_open_call *const last = calls->stack.at + calls->stack.capacity - 1;
    const struct pfl_callee *const cache = location->calls.cache.at;
    const size_t cache_mask = location->calls.cache.count - 1;
    uint32_t *const open_counts = calls->open_counts.at;
    const struct pfl_path_index paths = calls->paths; // A copy stays in registers.
    int64_t charged = calls->charged;
    const struct slices_arrays out = slices_of(calls->rows);
    const size_t first_row = calls->rows->rows, row_limit = calls->rows->capacity;
    size_t row = first_row;

    for (size_t width; likely(pos < safe_end); pos += 2 + width) {
        if (likely(pos[0] == OTF2_TIMESTAMP)) {
            if (unlikely(!otf2_linear_clock_advance(&clock, load64(pos + 1, false))))
                break;
            pos += 1 + sizeof(uint64_t);
        }
        width = pos[1];
        if (with_calls && pos[0] == OTF2_EVENT_ENTER) {
            if (unlikely(width > sizeof(uint32_t)))
                break;
            uint64_t key = key_at(pos + 2, width);
            const struct pfl_callee *callee = &cache[key & cache_mask];
            if (unlikely(callee->key != key || top == last))
                break;
            if (with_paths) {
                uint32_t hash = pfl_path_hash(top->hash, callee->name);
                uint32_t path = pfl_path_find(&paths, pfl_path_key(top->path, callee->name), hash);
                if (unlikely(path == PFL_NONE))
                    break;
                top[1].hash = hash;
                top[1].path = path;
            }
            if (all_columns)
                top[1].depth = top->depth + 1;
            open_counts[callee->slot]++;
            top++;
            top->callee = *callee;
            top->start = clock.time;
            top->uncharged = clock.time - charged;
        } else if (with_calls && likely(pos[0] == OTF2_EVENT_LEAVE)) {
            if (unlikely(width > sizeof(uint32_t) || top->callee.key != key_at(pos + 2, width) || row == row_limit))
                break;
            out.name[row] = top->callee.name;
            out.duration[row] = clock.time - top->start;
            out.self[row] = clock.time - top->uncharged - charged;
            charged = clock.time - top->uncharged;
            out.recursive[row] = --open_counts[top->callee.slot] != 0;
            if (all_columns) {
                out.category[row] = top->callee.category;
                out.start[row] = top->start;
                out.depth[row] = top->depth;
                out.path[row] = top->path;
            }
            row++;
            top--;
        } else if (width < location->skip_below[pos[0]]) {
            file->seen += pos[0] != OTF2_ATTRIBUTE_LIST;
        } else if (pos[0] == OTF2_EVENT_METRIC && otf2_may_skip_metric(location, pos)) {
            file->seen++;
        } else {
            break;
        }
    }

    fill_constants(out, first_row, row, row_limit, calls->track, all_columns);
    calls->rows->rows = row;
    calls->charged = charged;
    calls->stack.count = (size_t)(top - calls->stack.at) + 1;
    file->seen += (row - first_row) * 2 + (uint64_t)(top - first_top); // The entries and exits.
    file->pos = pos;
    location->linear = clock;
    location->raw = clock.raw;
    location->time = location->now = clock.time;
}

void otf2_fast_path(struct otf2_location *location)
{
    const struct otf2_file *file = &location->file;
    const struct pfl_filter *filter = location->scan->filter;
    if (!file->in_chunk || file->big_endian || file->end - file->pos <= OTF2_SHORT_SPAN ||
        location->now <= filter->from || location->time != location->now || (filter->names && location->with_calls))
        return;
    if (location->linear.raw != location->raw || location->linear.time != location->now)
        location->linear = otf2_linear_clock_from(&location->archive->clock, &location->interval, location->raw,
                                                  location->now, MIN(filter->to, location->pause));
    if (!location->with_calls)
        run(location, false, false, false);
    else if (!location->calls.all_columns)
        run(location, true, false, false);
    else if (!location->calls.slices.with_paths)
        run(location, true, true, false);
    else if (location->calls.slices.paths.slots)
        run(location, true, true, true);
}
