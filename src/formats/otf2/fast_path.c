// The loop that nearly all events pass through. It never fails: it stops before whatever it cannot take.
//
// Whether an entry or an exit comes next is hard to predict. So the next record's first bytes are loaded before each
// such branch, and are at hand when the processor finds that it guessed wrong. Doing both an entry's and an exit's work
// to save the branch is slower.
#include "formats/otf2/location.h"

/** The loop looks at a record's first two bytes before it knows that there is one. */
enum { TIMESTAMP_SIZE = 9, MARGIN = OTF2_SHORT_SPAN + TIMESTAMP_SIZE + 2 };

/** What the loop makes of calls. Each set in use has a copy of it. */
enum { SUMS = 1, BY_KEY = 2, ROWS = 4, RECURSION = 8, ALL_COLUMNS = 16, PATHS = 32, LOG = 64 };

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

/** What the loop only reads. It is kept on the stack, where instructions reach it, so that registers are left for the
 * rest. */
struct givens {
    struct otf2_location *location;
    struct otf2_linear_clock clock;
    const uint8_t *safe_end;
    const struct pfl_open_call *first_top, *last;
    /** With LOG, the calls above this one get their depth, and are counted as open, only if they outlast the loop. */
    struct pfl_open_call *last_old;
    const struct pfl_callee *cache;
    size_t cache_mask, first_row, row_limit;
    uint32_t *open_counts;
    struct pfl_slice_sum *sums;
    uint32_t masks[5]; /**< By the width of an id. */
};

static ALWAYS_INLINE struct givens givens_of(struct otf2_location *location)
{
    const struct pfl_slice_builder *calls = &location->calls.slices;
    size_t row = calls->rows->rows, capacity = calls->rows->capacity;
    return (struct givens){
        .location = location,
        .clock = location->linear,
        .safe_end = location->file.end - MARGIN,
        .first_top = pfl_slices_top(calls),
        .last = calls->stack.at + calls->stack.capacity - 1,
        .last_old = pfl_slices_top(calls),
        .cache = location->calls.cache.at,
        .cache_mask = location->calls.cache.count - 1,
        .first_row = row,
        .row_limit = row < PFL_BATCH_ROWS ? MIN(capacity, PFL_BATCH_ROWS) : capacity,
        .open_counts = calls->open_counts.at,
        .sums = calls->sums.at,
        .masks = {0, 0xff, 0xffff, 0xffffff, 0xffffffff},
    };
}

static ALWAYS_INLINE void run(struct otf2_location *location, unsigned makes)
{
    struct otf2_file *file = &location->file;
    struct pfl_slice_builder *calls = &location->calls.slices;
    struct givens given = givens_of(location);
    const uint8_t *pos = file->pos;
    uint64_t raw = location->linear.raw;
    struct pfl_open_call *top = pfl_slices_top(calls);
    const struct pfl_path_index paths = calls->paths; // A copy stays in registers.
    int64_t charged = calls->charged;
    const struct slices_arrays out = slices_of(calls->rows);
    size_t row = calls->rows->rows;
    struct pfl_work_log *const log = &location->work;
    struct pfl_logged_path *const logged = log->paths.at;
    struct pfl_work *pieces = makes & LOG ? log->pieces.at + log->pieces.count : NULL;

    size_t next_id = pos[TIMESTAMP_SIZE], next_width = pos[TIMESTAMP_SIZE + 1];
    for (size_t width; likely(pos < given.safe_end); pos += 2 + width) {
        if (likely(pos[0] == OTF2_TIMESTAMP)) {
            uint64_t next_raw = load64(pos + 1, false);
            if (unlikely(next_raw < raw || next_raw > given.clock.last))
                break;
            raw = next_raw;
            pos += TIMESTAMP_SIZE;
        } else {
            next_id = pos[0];
            next_width = pos[1];
        }
        size_t id = next_id;
        width = next_width;
        next_id = pos[2 + width + TIMESTAMP_SIZE];
        next_width = pos[2 + width + TIMESTAMP_SIZE + 1];
        __asm__ volatile(""
                         : "+r"(next_id), "+r"(next_width),
                           "+m"(given)); // Keeps the loads here, and the givens in memory.
        if (makes && id == OTF2_EVENT_ENTER) {
            if (unlikely(width > sizeof(uint32_t)))
                break;
            uint64_t key = (load32(pos + 2, false) & given.masks[width]) + UINT64_C(1);
            const struct pfl_callee *callee =
                makes & BY_KEY ? &given.sums[key % PFL_SUMS_BY_KEY].callee : &given.cache[key & given.cache_mask];
            if (unlikely(callee->key != key || top == given.last))
                break;
            if (makes & PATHS) {
                uint32_t hash = pfl_path_hash(top->hash, callee->name);
                uint32_t path = makes & LOG
                                    ? pfl_find_logged_path(logged, &paths, pfl_path_key(top->path, (uint32_t)key), hash)
                                    : pfl_path_find(&paths, pfl_path_key(top->path, callee->name), hash);
                if (unlikely(path == PFL_NONE))
                    break;
                top[1].hash = hash;
                top[1].path = path;
            }
            if (makes & ALL_COLUMNS)
                top[1].depth = top->depth + 1;
            if (makes & RECURSION)
                given.open_counts[callee->slot]++;
            int64_t time = otf2_linear_time(&given.clock, raw);
            top++;
            if (makes & SUMS)
                top->total = (makes & BY_KEY ? &given.sums[key % PFL_SUMS_BY_KEY]
                                             : pfl_slices_sum(&given.location->calls.slices, *callee))
                                 ->total;
            top->callee = *callee;
            top->start = time;
            top->uncharged = time - charged;
        } else if (makes && likely(id == OTF2_EVENT_LEAVE)) {
            if (unlikely(width > sizeof(uint32_t)))
                break;
            uint64_t key = (load32(pos + 2, false) & given.masks[width]) + UINT64_C(1);
            if (unlikely(top->callee.key != key || (makes & ROWS && row == given.row_limit)))
                break;
            bool is_old = makes & LOG && top == given.last_old;
            if (unlikely(is_old) && !pfl_may_end_stretch(log, pieces))
                break;
            int64_t time = otf2_linear_time(&given.clock, raw), self = time - top->uncharged - charged;
            charged = time - top->uncharged;
            if (makes & SUMS)
                pfl_add_to_sum(makes & BY_KEY ? &given.sums[key % PFL_SUMS_BY_KEY]
                                              : pfl_slices_sum(&given.location->calls.slices, top->callee),
                               top, true, self, time);
            if (makes & ROWS) {
                out.name[row] = top->callee.name;
                out.duration[row] = time - top->start;
                out.self[row] = self;
            }
            if (makes & RECURSION)
                out.recursive[row] = --given.open_counts[top->callee.slot] != 0;
            if (makes & LOG) {
                struct pfl_logged_path *own = &logged[top->path + 1];
                pfl_sum_by_path(log, own, top->path, time - top->start);
                if (unlikely(is_old)) {
                    given.last_old--;
                    given.open_counts[top->callee.slot]--;
                    pieces = pfl_log_exit(log, pieces, own, top->path, top->depth, self);
                } else {
                    pieces = pfl_log_own_time(log, pieces, own, top->path, self);
                }
            }
            if (makes & ALL_COLUMNS) {
                out.category[row] = top->callee.category;
                out.start[row] = top->start;
                out.depth[row] = top->depth;
                out.path[row] = top->path;
            }
            row++;
            top--;
        } else if (width < given.location->skip_below[id]) {
            given.location->file.seen += id != OTF2_ATTRIBUTE_LIST;
        } else if (makes != ROWS && id == OTF2_EVENT_METRIC && otf2_may_skip_metric(given.location, pos)) {
            given.location->file.seen++;
        } else {
            break;
        }
    }

    location = given.location; // So that the loop need not keep them.
    file = &location->file;
    calls = &location->calls.slices;
    if (makes & ROWS) {
        fill_constants(slices_of(calls->rows), given.first_row, row, calls->rows->capacity, calls->track,
                       makes & ALL_COLUMNS);
        calls->rows->rows = row;
    }
    if (makes & LOG) {
        for (struct pfl_open_call *call = given.last_old; call < top; call++) {
            call[1].depth = call->depth + 1;
            given.open_counts[call[1].callee.slot]++;
        }
        log->pieces.count = (size_t)(pieces - log->pieces.at);
        if (top == calls->stack.at && row != given.first_row) // Otherwise another exit is yet to come.
            log->last_end = charged + top[1].uncharged;
    }
    calls->charged = charged;
    calls->stack.count = (size_t)(top - calls->stack.at) + 1;
    file->seen += (row - given.first_row) * 2 + (uint64_t)(top - given.first_top); // The entries and exits.
    file->pos = pos;
    location->raw = location->linear.raw = raw;
    location->time = location->now = location->linear.time = otf2_linear_time(&given.clock, raw);
}

#define DEFINE_LOOP(name, makes)                                               \
    __attribute__((noinline)) static void name(struct otf2_location *location) \
    {                                                                          \
        run(location, makes);                                                  \
    }

DEFINE_LOOP(skip_calls, 0)
DEFINE_LOOP(sum_calls, SUMS)
DEFINE_LOOP(sum_calls_by_key, SUMS | BY_KEY)
DEFINE_LOOP(list_costs, ROWS) // It checks no metrics, and is faster without that call.
DEFINE_LOOP(list_recursive_costs, ROWS | RECURSION)
DEFINE_LOOP(list_slices, ROWS | RECURSION | ALL_COLUMNS)
DEFINE_LOOP(list_slices_with_paths, ROWS | RECURSION | ALL_COLUMNS | PATHS)
DEFINE_LOOP(log_work, PATHS | LOG)

void otf2_fast_path(struct otf2_location *location)
{
    const struct otf2_file *file = &location->file;
    const struct pfl_filter *filter = location->scan->filter;
    const struct pfl_slice_builder *calls = &location->calls.slices;
    if (!file->in_chunk || file->big_endian || file->end - file->pos <= MARGIN || location->now <= filter->from ||
        location->time != location->now)
        return;
    if (location->with_calls &&
        ((calls->with_paths && !calls->paths.slots) || (calls->with_sums && !calls->sums.count)))
        return;
    if (location->linear.raw != location->raw || location->linear.time != location->now)
        location->linear = otf2_linear_clock_from(&location->archive->clock, &location->interval, location->raw,
                                                  location->now, MIN(filter->to, location->pause));
    if (!location->with_calls)
        skip_calls(location);
    else if (location->work.with_sums)
        log_work(location);
    else if (calls->with_paths)
        list_slices_with_paths(location);
    else if (calls->with_sums && calls->has_displaced_sum)
        sum_calls(location);
    else if (calls->with_sums)
        sum_calls_by_key(location);
    else if (location->calls.all_columns)
        list_slices(location);
    else if (location->scan->audit || pfl_scan_wants(location->scan, TABLE_slices, slices_recursive))
        list_recursive_costs(location);
    else
        list_costs(location);
}
