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
