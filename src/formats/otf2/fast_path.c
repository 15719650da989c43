// The loop that nearly all events pass through. It never fails: it stops before whatever it cannot take.
#include "formats/otf2/location.h"

static ALWAYS_INLINE void run(struct otf2_location *location, bool with_calls, bool whole, bool with_paths)
{
    struct otf2_file *file = &location->file;
    struct otf2_calls *calls = &location->calls;
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    const struct otf2_stretch stretch = location->stretch;
    uint64_t step = location->raw - stretch.first, seen = 0;
    int64_t now = location->now;

    struct otf2_call *top = calls->stack.at + calls->stack.count - 1;
    const struct otf2_call *const last = calls->stack.at + calls->stack.capacity - 1;
    const struct otf2_callee *const cache = calls->cache.at;
    const size_t cache_mask = calls->cache.count - 1;
    uint32_t *const open_counts = calls->open_counts.at;
    const struct slices_arrays out = slices_of(calls->slices);
    const size_t first_row = calls->slices->rows, row_limit = calls->slices->capacity;
    size_t row = first_row;

    static const uint32_t masks[] = {0, 0xff, 0xffff, 0xffffff, 0xffffffff};
    while (likely(pos < safe_end)) {
        if (likely(pos[0] == OTF2_TIMESTAMP)) {
            uint64_t next = load64(pos + 1, false) - stretch.first;
            if (unlikely(next < step || next >= stretch.length))
                break;
            step = next;
            now = otf2_stretch_time(&stretch, step);
            pos += 1 + sizeof(uint64_t);
        }
        unsigned id = pos[0], width = pos[1];
        if (with_calls && likely((id | 1) == OTF2_EVENT_LEAVE)) {
            if (unlikely(width > sizeof(uint32_t)))
                break;
            uint64_t key = (load32(pos + 2, false) & masks[width]) + UINT64_C(1);
            if (id == OTF2_EVENT_ENTER) {
                const struct otf2_callee *callee = &cache[key & cache_mask];
                if (unlikely(callee->key != key || top == last))
                    break;
                uint32_t path = PFL_NONE;
                if (with_paths) {
                    path =
                        pfl_trie_find(&calls->paths, top->path, callee->name, otf2_path_hash(top->path, callee->name));
                    if (unlikely(path == PFL_NONE))
                        break;
                }
                otf2_push(top++, open_counts, callee, path, now, whole);
            } else {
                if (unlikely(top->callee.key != key || row == row_limit))
                    break;
                otf2_pop(top, open_counts, now, &out, row++, whole);
                top--;
            }
        } else if (width < location->skip_below[id]) {
            seen -= id == OTF2_ATTRIBUTE_LIST;
        } else {
            break;
        }
        seen++;
        pos += 2 + width;
    }

    for (size_t i = first_row; whole && i < row; i++)
        out.track[i] = calls->track;
    calls->slices->rows = row;
    calls->stack.count = (size_t)(top - calls->stack.at) + 1;
    location->raw = stretch.first + step;
    location->time = location->now = now;
    file->seen += seen;
    file->pos = pos;
}

void otf2_fast_path(struct otf2_location *location)
{
    const struct otf2_file *file = &location->file;
    if (!file->in_chunk || file->big_endian || file->end - file->pos <= OTF2_SHORT_SPAN ||
        location->now <= location->scan->filter->from || location->time != location->now)
        return;
    if (location->raw - location->stretch.first >= location->stretch.length)
        location->stretch = otf2_stretch_from(&location->archive->clock, &location->interval, location->raw,
                                              location->scan->filter->to);
    if (!location->with_calls)
        run(location, false, false, false);
    else if (location->calls.with_paths)
        run(location, true, true, true);
    else if (location->calls.whole)
        run(location, true, true, false);
    else
        run(location, true, false, false);
}
