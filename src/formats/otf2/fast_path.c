// The loop that nearly all events pass through. It never fails: it stops before whatever it cannot take.
#include "formats/otf2/location.h"

static ALWAYS_INLINE void run(struct otf2_location *location, bool with_calls, bool with_paths)
{
    struct otf2_file *file = &location->file;
    struct otf2_calls *calls = &location->calls;
    const uint8_t *pos = file->pos, *const safe_end = file->end - OTF2_SHORT_SPAN;
    const struct otf2_interval interval = location->interval;
    const struct otf2_clock clock = location->archive->clock;
    const int64_t to = location->scan->filter->to;
    uint64_t raw = location->raw, seen = 0;
    int64_t now = location->now;

    struct otf2_call *const outermost = calls->stack.at + 1, *top = calls->stack.at + calls->stack.count - 1;
    const struct otf2_call *const last = calls->stack.at + calls->stack.capacity - 1;
    const struct otf2_callee *const cache = calls->cache.at;
    const size_t cache_mask = calls->cache.count - 1;
    uint32_t *const open_counts = calls->open_counts.at;
    const struct slices_arrays out = slices_of(calls->slices);
    const size_t first_row = calls->slices->rows, row_limit = calls->slices->capacity;
    size_t row = first_row;

    while (likely(pos < safe_end)) {
        if (likely(pos[0] == OTF2_TIMESTAMP)) {
            uint64_t next = load64(pos + 1, false);
            uint64_t ticks = otf2_correct(&interval, next) - clock.origin;
            int64_t time = otf2_scale(&clock, ticks);
            if (unlikely(next - raw > interval.end - raw || ticks > clock.most_ticks ||
                         (uint64_t)(time - now) >= (uint64_t)to - (uint64_t)now))
                break;
            raw = next;
            now = time;
            pos += 1 + sizeof(uint64_t);
        }
        unsigned id = pos[0], width = pos[1];
        if (with_calls && likely((id | 1) == OTF2_EVENT_LEAVE)) {
            if (unlikely(width > sizeof(uint32_t)))
                break;
            uint64_t key = (load32(pos + 2, false) & ((UINT64_C(1) << 8 * width) - 1)) + 1;
            if (id == OTF2_EVENT_ENTER) {
                struct otf2_callee callee = cache[key & cache_mask];
                if (unlikely(callee.key != key || top == last))
                    break;
                uint32_t path = PFL_NONE;
                if (with_paths) {
                    path = pfl_trie_find(&calls->paths, top->path, callee.name, otf2_path_hash(top->path, callee.name));
                    if (unlikely(path == PFL_NONE))
                        break;
                }
                otf2_push(top++, open_counts, callee, path, now);
            } else {
                if (unlikely(top->callee.key != key || row == row_limit))
                    break;
                otf2_pop(top, open_counts, (uint32_t)(top - outermost), now, &out, row++);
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

    for (size_t i = first_row; i < row; i++)
        out.track[i] = calls->track;
    calls->slices->rows = row;
    calls->stack.count = (size_t)(top - calls->stack.at) + 1;
    location->raw = raw;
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
    if (!location->with_calls)
        run(location, false, false);
    else if (location->calls.with_paths)
        run(location, true, true);
    else
        run(location, true, false);
}
