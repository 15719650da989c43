#include "base/arena.h"

#include "base/pages.h"

/** After these, blocks are large pages. */
enum { FIRST_BLOCK = 1024, LAST_SMALL_BLOCK = 128 << 10 };

struct pfl_arena_block {
    struct pfl_arena_block *older;
    char bytes[];
};

char *pfl_arena_copy(struct pfl_arena *arena, struct pfl_str text)
{
    if (arena->size - arena->used <= text.size) {
        size_t size = arena->size < LAST_SMALL_BLOCK ? MAX(arena->size * 2, FIRST_BLOCK)
                                                     : PFL_LARGE_PAGE - sizeof(struct pfl_arena_block);
        size = MAX(size, text.size + 1);
        struct pfl_arena_block *block = pfl_allocate_large(sizeof *block + size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        *arena = (struct pfl_arena){block, 0, size};
    }
    char *copy = arena->newest->bytes + arena->used;
    if (text.size)
        memcpy(copy, text.at, text.size);
    copy[text.size] = '\0';
    arena->used += text.size + 1;
    return copy;
}

void pfl_arena_free(struct pfl_arena *arena)
{
    while (arena->newest) {
        struct pfl_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    *arena = (struct pfl_arena){0};
}
