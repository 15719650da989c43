#include "subjects/io/sums/files.h"

#include <inttypes.h>

#include "base/pages.h"

/** Past a few, one large page costs less than the small ones that would be touched. */
enum { MOST_FILES = 1 << 30, FEW_FILES = 512 };

static struct pfl_io_file_place *seek(const struct pfl_io_files *files, uint64_t id)
{
    uint32_t hash = (uint32_t)pfl_hash(id, 0);
    for (size_t i = hash;; i++) {
        struct pfl_io_file_place *place = &files->places[i & files->mask];
        if (!place->stored || (place->hash == hash && pfl_io_file_at(files, place->stored - 1)->id == id))
            return place;
    }
}

struct pfl_io_file *pfl_io_find_file(const struct pfl_io_files *files, uint64_t id)
{
    uint32_t stored = files->places ? seek(files, id)->stored : 0;
    return stored ? pfl_io_file_at(files, stored - 1) : NULL;
}

static pfl_error *grow_places(struct pfl_io_files *files, size_t need)
{
    size_t size = (size_t)4 << (63 - __builtin_clzll(need));
    if (size * sizeof *files->places < 2 * PFL_LARGE_PAGE) // While memory is no concern, rehash less often.
        size = MIN(size * 4, 2 * PFL_LARGE_PAGE / sizeof *files->places);
    struct pfl_io_file_place *places = need < MOST_FILES ? pfl_allocate_large(size * sizeof *places) : NULL;
    if (!places)
        return pfl_no_memory();
    memset(places, 0, size * sizeof *places);
    for (size_t old = 0; files->places && old <= files->mask; old++) {
        size_t i = files->places[old].hash;
        while (files->places[old].stored && places[i & (size - 1)].stored)
            i++;
        if (files->places[old].stored)
            places[i & (size - 1)] = files->places[old];
    }
    free(files->places);
    files->places = places;
    files->mask = size - 1;
    return NULL;
}

static pfl_error *grow_blocks(struct pfl_io_files *files, size_t need)
{
    if (files->capacity < IO_BLOCK_FILES) {
        TRY(VEC_EXTEND(&files->blocks, 1, 0));
        size_t capacity = need > FEW_FILES ? IO_BLOCK_FILES : MAX(need, files->capacity * 2);
        struct pfl_io_file *moved = pfl_allocate_large(need > FEW_FILES ? PFL_LARGE_PAGE : capacity * sizeof *moved);
        if (!moved)
            return pfl_no_memory();
        if (files->count)
            memcpy(moved, files->blocks.at[0], files->count * sizeof *moved);
        free(files->blocks.at[0]);
        files->blocks.at[0] = moved;
        files->capacity = capacity;
        return NULL;
    }
    TRY(VEC_RESERVE(&files->blocks, files->blocks.count + 1));
    struct pfl_io_file *block = pfl_allocate_large(PFL_LARGE_PAGE);
    if (!block)
        return pfl_no_memory();
    files->blocks.at[files->blocks.count++] = block;
    files->capacity += IO_BLOCK_FILES;
    return NULL;
}

pfl_error *pfl_io_expect_files(struct pfl_io_files *files, size_t count)
{
    size_t need = files->count + count;
    if (need * 2 > files->mask)
        TRY(grow_places(files, need));
    while (need > files->capacity)
        TRY(grow_blocks(files, need));
    return NULL;
}

struct pfl_io_file *pfl_io_enter_file(struct pfl_io_files *files, uint64_t id, bool *added)
{
    struct pfl_io_file_place *place = seek(files, id);
    *added = !place->stored;
    if (*added)
        *place = (struct pfl_io_file_place){(uint32_t)pfl_hash(id, 0), (uint32_t)++files->count};
    struct pfl_io_file *file = pfl_io_next_file(files, place->stored - 1);
    file->id = id;
    return file;
}

void pfl_io_files_free(struct pfl_io_files *files)
{
    for (size_t i = 0; i < files->blocks.count; i++)
        free(files->blocks.at[i]);
    free(files->blocks.at);
    free(files->places);
}

const char *pfl_io_name_of(const struct pfl_io_file *file, struct pfl_buffer *scratch)
{
    return file->name && *file->name ? file->name : pfl_buffer_set(scratch, "%" PRIu64, file->id);
}
