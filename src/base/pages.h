// Large blocks of memory. Faulting them in page by page can cost more than the work that fills them.
#pragma once

#include <sys/mman.h>

#include "base/common.h"

enum { PFL_LARGE_PAGE = 2 << 20 };

/** malloc() that asks for huge pages if the block is large enough for one. */
MUST_USE static inline void *pfl_allocate_large(size_t size)
{
    if (size < PFL_LARGE_PAGE)
        return malloc(size);
    void *block;
    if (posix_memalign(&block, PFL_LARGE_PAGE, size) != 0)
        return NULL;
    madvise(block, size, MADV_HUGEPAGE); // Only a hint.
    return block;
}

/**
 * Claims the pages of a zeroed table that will be probed. A page that is read before it is written faults twice, and
 * the second fault interrupts every other thread.
 */
static inline void pfl_claim_pages(void *zeroed, size_t size)
{
    enum { SMALLEST_PAGE = 4096 };
    for (size_t at = 0; at < size; at += SMALLEST_PAGE)
        ((volatile char *)zeroed)[at] = 0;
}
