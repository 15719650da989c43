// The records are taken a window of time at a time, array by array, and put in order by a stable radix sort. A window
// has room for several records of each array, so the cost of a record does not grow with the number of arrays.
#include "subjects/mpi/matching/merge.h"

enum { LEAST_ROOM = 1 << 13, ROOM_PER_ARRAY = 4, NARROWING = 4 };
enum { MOST_DIGIT_BITS = 11, DIGITS_AT_ONCE = 2 };
enum { ROUND = 8192, MOST_ROUNDS = 4 };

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

static void sort_by_digits(struct pfl_record_merge *merge, unsigned shift, unsigned digit_bits)
{
    const size_t mask = ((size_t)1 << digit_bits) - 1, count = merge->listed;
    uint32_t starts[DIGITS_AT_ONCE][1 << MOST_DIGIT_BITS], sums[DIGITS_AT_ONCE] = {0};
    for (unsigned pass = 0; pass < DIGITS_AT_ONCE; pass++)
        memset(starts[pass], 0, (mask + 1) * sizeof **starts);
    for (const struct pfl_merge_item *item = merge->items, *end = item + count; item < end; item++) {
        starts[0][item->key >> shift & mask]++;
        starts[1][item->key >> shift >> digit_bits & mask]++;
    }
    for (size_t digit = 0; digit <= mask; digit++) {
#pragma GCC unroll 2
        for (unsigned pass = 0; pass < DIGITS_AT_ONCE; pass++) {
            uint32_t own = starts[pass][digit];
            starts[pass][digit] = sums[pass];
            sums[pass] += own;
        }
    }
    struct pfl_merge_item *items = merge->items, *spare = merge->spare;
    for (size_t i = 0; i < count; i++)
        spare[starts[0][items[i].key >> shift & mask]++] = items[i];
    for (size_t i = 0; i < count; i++)
        items[starts[1][spare[i].key >> shift >> digit_bits & mask]++] = spare[i];
}

static void sort_items(struct pfl_record_merge *merge)
{
    enum { BITS_AT_ONCE = DIGITS_AT_ONCE * MOST_DIGIT_BITS };
    unsigned bits = merge->width ? 64 - (unsigned)__builtin_clzll(merge->width) : 0;
    unsigned digits = (bits + BITS_AT_ONCE - 1) / BITS_AT_ONCE * DIGITS_AT_ONCE;
    for (unsigned shift = 0; shift < bits; shift += (bits + digits - 1) / digits * DIGITS_AT_ONCE)
        sort_by_digits(merge, shift, (bits + digits - 1) / digits);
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
    // A wider window may need more digits, which pays only if this one was nearly empty.
    bool is_full_width = merge->width == ((uint64_t)1 << DIGITS_AT_ONCE * MOST_DIGIT_BITS) - 1;
    if (merge->listed <= merge->room / (is_full_width ? 2 * NARROWING : NARROWING))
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

struct round {
    struct pfl_record_place places[ROUND];
    size_t count;
};

struct visiting {
    struct pfl_record_merge merge;
    struct round *rounds; /**< By slot. */
    pfl_merge_visitor *visit;
    void *context;
};

static pfl_error *list_round(void *context, size_t index, unsigned slot, bool *end)
{
    struct visiting *visiting = context;
    struct round *round = &visiting->rounds[slot];
    round->count = 0;
    for (size_t count = 1; count && round->count < ROUND; round->count += count)
        TRY(pfl_merge_next(&visiting->merge, round->places + round->count, ROUND - round->count, &count));
    *end = !round->count;
    return NULL;
}

static pfl_error *visit_round(void *context, size_t index, unsigned slot)
{
    const struct visiting *visiting = context;
    return visiting->visit(visiting->context, visiting->rounds[slot].places, visiting->rounds[slot].count);
}

pfl_error *pfl_merge_visit(struct pfl_record_store *store, struct pfl_records *arrays, uint32_t count, size_t size,
                           pfl_merge_visitor *visit, void *context)
{
    struct visiting visiting = {{store, arrays, count, size}, .visit = visit, .context = context};
    unsigned slots = pfl_pool_slots(store->job->caller->pool, MOST_ROUNDS);
    TRY(ALLOCATE(visiting.rounds, slots));
    pfl_error *error =
        pfl_record_store_run(store, &(struct pfl_pipeline){&visiting, SIZE_MAX, slots, list_round, NULL, visit_round});
    pfl_merge_free(&visiting.merge);
    free(visiting.rounds);
    return error;
}
