#include "symbols/address_sort.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static ALWAYS_INLINE void copy_item(char *to, const char *from, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        store_le64(to + at, load64(from + at, false));
}

static void swap_with_next(char *item, size_t size)
{
    for (char *at = item; at < item + size; at += sizeof(uint64_t)) {
        uint64_t word = load64(at, false);
        store_le64(at, load64(at + size, false));
        store_le64(at + size, word);
    }
}

static void sort_few(char *items, size_t count, size_t size)
{
    for (size_t i = 1; i < count; i++)
        for (char *at = items + i * size; at > items && load64(at - size, false) > load64(at, false); at -= size)
            swap_with_next(at - size, size);
}

static void sort_by_digit(const char *from, char *to, size_t count, size_t size, uint64_t lowest, unsigned shift)
{
    size_t next[DIGITS] = {0};
    const char *end = from + count * size;
    for (const char *at = from; at < end; at += size)
        next[(load64(at, false) - lowest) >> shift & (DIGITS - 1)] += size;
    for (size_t digit = 0, before = 0; digit < DIGITS; digit++) {
        size_t bytes = next[digit];
        next[digit] = before;
        before += bytes;
    }
    for (const char *at = from; at < end; at += size) {
        size_t *place = &next[(load64(at, false) - lowest) >> shift & (DIGITS - 1)];
        copy_item(to + *place, at, size);
        *place += size;
    }
}

// A radix sort, by those bits in which the addresses differ.
pfl_error *pfl_sort_by_address(void *items, size_t count, size_t item_size)
{
    if (count <= FEW) {
        sort_few(items, count, item_size);
        return NULL;
    }
    uint64_t lowest = UINT64_MAX, highest = 0;
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = load64((char *)items + i * item_size, false);
        in_order &= address >= highest;
        lowest = MIN(lowest, address);
        highest = MAX(highest, address);
    }
    if (in_order)
        return NULL;
    SCOPED_FREE char *scratch = malloc(count * item_size);
    if (!scratch)
        return pfl_no_memory();
    char *from = items;
    for (unsigned shift = 0; shift < 64 && (highest - lowest) >> shift; shift += DIGIT_BITS) {
        char *to = from == scratch ? items : scratch;
        sort_by_digit(from, to, count, item_size, lowest, shift);
        from = to;
    }
    if (from == scratch)
        memcpy(items, scratch, count * item_size);
    return NULL;
}

pfl_error *pfl_address_guide_make(const void *items, size_t count, size_t item_size, struct pfl_address_guide *guide)
{
    enum { ITEMS_PER_STRETCH = 2 };
    free(TAKE(guide->below));
    if (count <= FEW || count > UINT32_MAX)
        return NULL;
    *guide = (struct pfl_address_guide){.lowest = load64(items, false)};
    uint64_t span = load64((const char *)items + (count - 1) * item_size, false) - guide->lowest;
    while (span >> guide->shift > count / ITEMS_PER_STRETCH)
        guide->shift++;
    guide->last_stretch = (uint32_t)(span >> guide->shift);
    TRY(ALLOCATE(guide->below, (size_t)guide->last_stretch + 2));
    uint32_t *below = guide->below;
    for (size_t i = 0; i < count; i++)
        below[((load64((const char *)items + i * item_size, false) - guide->lowest) >> guide->shift) + 1] =
            (uint32_t)i + 1;
    for (size_t stretch = 0; stretch <= guide->last_stretch; stretch++)
        below[stretch + 1] = MAX(below[stretch + 1], below[stretch]);
    return NULL;
}
