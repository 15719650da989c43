// The records are taken a window of time at a time, array by array, and put in order by a stable radix sort. A window
// has room for several records of each array, so the cost of a record does not grow with the number of arrays.
#include "subjects/mpi/matching/merge.h"

enum { LEAST_ROOM = 1 << 13, ROOM_PER_ARRAY = 4, MOST_DIGIT_BITS = 11, NARROWING = 4 };

/** A key is a record's time as a number that rises in the merge's order. */
struct pfl_merge_head {
    uint64_t key; /**< Of the array's next record. */
    uint32_t array, left;
    uint64_t key_after; /**< These two replace `key` and `left` if the window is taken. */
    uint32_t left_after;
};

struct pfl_merge_item {
    uint64_t key; /**< Counted from the window's floor. */
    struct pfl_record_place place;
};

void pfl_merge_free(struct pfl_record_merge *merge)
{
    free(merge->heads.at);
    free(merge->items);
    free(merge->spare);
}

static uint64_t flip_of(const struct pfl_record_merge *merge)
{
    return merge->backwards ? INT64_MAX : UINT64_C(1) << 63;
}

static pfl_error *begin(struct pfl_record_merge *merge)
{
    size_t total = 0;
    merge->floor = UINT64_MAX;
    for (uint32_t array = 0; array < merge->count; array++) {
        struct pfl_records *records = &merge->arrays[array];
        if (!records->count)
            continue;
        const uint64_t *time =
            pfl_record_at(merge->store, records, merge->size, merge->backwards ? records->count - 1 : 0);
        TRY(VEC_PUSH(&merge->heads, (struct pfl_merge_head){*time ^ flip_of(merge), array, records->count}));
        merge->floor = MIN(merge->floor, *time ^ flip_of(merge));
        total += records->count;
    }
    merge->room = MIN(total, MAX(LEAST_ROOM, merge->heads.count * ROOM_PER_ARRAY));
    merge->width = total == merge->room ? UINT64_MAX : 0;
    TRY(ALLOCATE(merge->spare, merge->room));
    return ALLOCATE(merge->items, merge->room);
}

// Lists an array's records that lie in the window, and says whether there was room for them all.
static bool gather(struct pfl_record_merge *merge, struct pfl_merge_head *head)
{
    struct pfl_records *records = &merge->arrays[head->array];
    struct pfl_merge_item *item = merge->items + merge->listed, *const end = merge->items + merge->room;
    const uint64_t flip = flip_of(merge), floor = merge->floor, width = merge->width;
    const uint32_t array = head->array, step = merge->backwards ? UINT32_MAX : 1;
    const ptrdiff_t stride = (int32_t)step * (ptrdiff_t)merge->size;
    uint64_t key = head->key;
    uint32_t left = head->left;
    for (uint32_t run = 0; left && !run && key - floor <= width;) {
        uint32_t index = merge->backwards ? left - 1 : records->count - left;
        struct pfl_record_span span = pfl_record_span(merge->store, records, merge->size, index);
        ptrdiff_t offset = (ptrdiff_t)((index - span.first) * merge->size);
        for (run = merge->backwards ? index - span.first + 1 : span.end - index; run; run--, left--) {
            uint64_t own = *(const uint64_t *)(span.at + offset) ^ flip;
            key = MAX(key, own);
            if (key - floor > width || item == end)
                break;
            *item++ = (struct pfl_merge_item){key - floor, {array, index}};
            index += step;
            offset += stride;
        }
    }
    head->key_after = key;
    head->left_after = left;
    merge->listed = (size_t)(item - merge->items);
    return !left || key - floor > width;
}

static void sort_items(struct pfl_record_merge *merge)
{
    if (!merge->width)
        return;
    unsigned bits = 64 - (unsigned)__builtin_clzll(merge->width);
    unsigned passes = (bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS, digit_bits = (bits + passes - 1) / passes;
    const size_t mask = ((size_t)1 << digit_bits) - 1, count = merge->listed;
    uint32_t starts[1 << MOST_DIGIT_BITS];
    for (unsigned shift = 0; shift < bits; shift += digit_bits) {
        struct pfl_merge_item *from = merge->items, *to = merge->spare;
        memset(starts, 0, (mask + 1) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[from[i].key >> shift & mask]++;
        for (uint32_t digit = 0, sum = 0; digit <= mask; digit++) {
            sum += starts[digit];
            starts[digit] = sum - starts[digit];
        }
        for (size_t i = 0; i < count; i++)
            to[starts[from[i].key >> shift & mask]++] = from[i];
        merge->items = to;
        merge->spare = from;
    }
}

// A window that overflows is narrowed. One of a single moment is in order as it comes, and so may end anywhere.
static void take_window(struct pfl_record_merge *merge)
{
    struct pfl_merge_head *heads = merge->heads.at;
    size_t gathered;
    for (bool fits;; merge->width /= NARROWING) {
        merge->listed = merge->given = 0;
        for (gathered = 0, fits = true; fits && gathered < merge->heads.count; gathered++)
            fits = gather(merge, &heads[gathered]);
        if (fits || !merge->width)
            break;
    }
    sort_items(merge);
    size_t kept = 0;
    merge->floor = UINT64_MAX;
    for (size_t i = 0; i < merge->heads.count; i++) {
        struct pfl_merge_head head = heads[i];
        if (i < gathered)
            head = (struct pfl_merge_head){head.key_after, head.array, head.left_after};
        if (head.left) {
            merge->floor = MIN(merge->floor, head.key);
            heads[kept++] = head;
        }
    }
    merge->heads.count = kept;
    if (merge->listed <= merge->room / NARROWING)
        merge->width = merge->width * 2 + 1;
}

pfl_error *pfl_merge_next(struct pfl_record_merge *merge, struct pfl_record_place *out, size_t most, size_t *count)
{
    TRY(merge->items ? NULL : begin(merge));
    if (merge->given == merge->listed)
        take_window(merge);
    *count = MIN(most, merge->listed - merge->given);
    for (size_t i = 0, end = *count; i < end; i++)
        out[i] = merge->items[merge->given + i].place;
    merge->given += *count;
    return pfl_record_store_check(merge->store);
}
