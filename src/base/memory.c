#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"

enum { HUGE_PAGE = 2 << 20 };

// Large tables are read at random, and with small pages most of that time goes to page faults and the TLB.
static void *prefer_huge_pages(void *memory, size_t size)
{
    if (memory && size >= HUGE_PAGE) {
        size_t before = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - before, size + before, MADV_HUGEPAGE);
    }
    return memory;
}

void *pfl_allocate(size_t count, size_t item_size)
{
    return prefer_huge_pages(calloc(MAX(count, 1), item_size), count * item_size);
}

void *pfl_grow(void *items, size_t *capacity, size_t need, size_t item_size)
{
    size_t count = MAX(MAX(need, *capacity * 2), 4);
    void *moved = reallocarray(items, count, item_size);
    if (!moved)
        return items;
    *capacity = count;
    return prefer_huge_pages(moved, count * item_size);
}
