#include "base/vec.h"

void *pfl_grow(void *items, size_t *capacity, size_t need, size_t item_size)
{
    size_t count = MAX(MAX(need, *capacity * 2), 4);
    void *moved = reallocarray(items, count, item_size);
    if (!moved)
        return items;
    *capacity = count;
    return moved;
}
