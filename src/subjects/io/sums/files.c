#include "subjects/io/sums/files.h"

#include <inttypes.h>

#include "base/pages.h"

/** Past a few files, one large page costs less than the small ones that would be touched. */
enum { MOST_FILES = 1 << 30, FEW_FILES = 512, NAMES_AT_ONCE = 64, SHORT_LIST = 64 << 10 };

pfl_error *pfl_io_store_extend(struct pfl_io_file_store *store, size_t block, size_t expected)
{
    if (block < store->blocks.count)
        return NULL;
    TRY(VEC_RESERVE(&store->blocks, block + 1));
    size_t count = block ? 4 * (size_t)(store->blocks.at[block - 1].limit - store->blocks.at[block - 1].at) : expected;
    size_t size = count > FEW_FILES ? PFL_LARGE_PAGE : count * sizeof(struct pfl_io_file);
    struct pfl_io_file *files = pfl_allocate_large(size);
    if (!files)
        return pfl_no_memory();
    store->blocks.at[store->blocks.count++] = (struct pfl_io_file_block){files, files + size / sizeof *files};
    return NULL;
}

void pfl_io_store_free(struct pfl_io_file_store *store)
{
    for (size_t i = 0; i < store->blocks.count; i++)
        free(store->blocks.at[i].at);
    free(store->blocks.at);
}

struct pfl_io_file *pfl_io_find_file(const struct pfl_io_files *files, uint64_t id)
{
    if (!files->count)
        return NULL;
    struct pfl_record_name name;
    files->source->names_of_records(files->source, &id, 1, &(size_t){0}, &name);
    return pfl_io_known_file(files, id, name.text ? name.number : PFL_NONE);
}

// As pfl_grow(), but a list that is not short gets large pages, since it grows in the serial step.
static void *grow(void *items, size_t *capacity, size_t need, size_t item_size)
{
    size_t size = MAX(need, *capacity * 2) * item_size;
    if (size < SHORT_LIST)
        return pfl_grow(items, capacity, need, item_size);
    size = (size + PFL_LARGE_PAGE - 1) / PFL_LARGE_PAGE * PFL_LARGE_PAGE;
    void *moved = pfl_allocate_large(size);
    if (!moved)
        return items;
    if (items)
        memcpy(moved, items, *capacity * item_size);
    free(items);
    *capacity = size / item_size;
    return moved;
}

pfl_error *pfl_io_expect_file(struct pfl_io_files *files, uint64_t id, uint32_t name)
{
    if (files->count == files->capacity && files->count < MOST_FILES)
        files->at = grow(files->at, &files->capacity, files->count + NAMES_AT_ONCE, sizeof(struct pfl_io_file *));
    if (files->count == files->capacity)
        return pfl_no_memory();
    if (name == PFL_NONE)
        return pfl_map_put(&files->unnamed, 0, id, files->count);
    size_t need = (size_t)name + NAMES_AT_ONCE;
    if (need > files->by_name.capacity)
        files->by_name.at = grow(files->by_name.at, &files->by_name.capacity, need, sizeof *files->by_name.at);
    return VEC_EXTEND(&files->by_name, need, 0xff);
}

void pfl_io_files_free(struct pfl_io_files *files)
{
    free(files->at);
    free(files->by_name.at);
    pfl_map_free(&files->unnamed);
}

const char *pfl_io_name_of(const struct pfl_io_file *file, struct pfl_buffer *scratch)
{
    return file->name && *file->name ? file->name : pfl_buffer_set(scratch, "%" PRIu64, file->id);
}
