#include "formats/darshan/names.h"

#include "base/pages.h"

enum {
    LONGEST_NAME = 16 << 10,
    NUMBER_AT = 8,
    SIZE_AT = 12,
    ENTRY_HEAD = 14,
    LOOK_AHEAD = 48,
    BYTES_AHEAD = 1024,
    USUAL_EXPANSION = 5
};
/** For the first size of the index. Long names make it a poor guess, so it is trusted for 4 MiB at most. */
enum { SHORT_PACKED_NAME = 12, MOST_EXPECTED = 250000 };

struct reading {
    const struct darshan_region *region;
    struct darshan_names *names;
    bool counted;
};

static pfl_error *too_long(const struct darshan_region *region, const char *what, const char *limit)
{
    return pfl_error_at(PFL_LIMIT, region->input->path, region->offset,
                        "the log is probably damaged; use --salvage to read it without the later names",
                        "%s has %s longer than %s", region->what, what, limit);
}

static pfl_error *add_entry(const struct reading *reading, uint64_t id, struct pfl_str name)
{
    struct pfl_buffer *entries = &reading->names->entries;
    if (entries->size > UINT32_MAX - 2 * LONGEST_NAME)
        return too_long(reading->region, "names that together are", "4 GiB");
    if (!pfl_buffer_reserve(entries, ENTRY_HEAD + name.size + 1))
        return pfl_no_memory();
    char *at = entries->at + entries->size;
    store_le64(at, id);
    memcpy(at + NUMBER_AT, &(uint32_t){(uint32_t)reading->names->count}, sizeof(uint32_t));
    memcpy(at + SIZE_AT, &(uint16_t){(uint16_t)name.size}, sizeof(uint16_t));
    memcpy(at + ENTRY_HEAD, name.at, name.size);
    at[ENTRY_HEAD + name.size] = '\0';
    entries->size += ENTRY_HEAD + name.size + 1;
    reading->names->count++;
    return NULL;
}

static pfl_error *add_entries(const struct reading *reading, struct cursor *in, size_t *need)
{
    while (cursor_left(in)) {
        struct cursor entry = *in;
        uint64_t id = take64(&entry);
        size_t size = reading->counted ? take32(&entry) : pfl_padded_str(entry.pos, cursor_left(&entry)).size;
        if (size > LONGEST_NAME)
            return too_long(reading->region, "a name", "16 KiB");
        const char *name = (const char *)take_bytes(&entry, size + !reading->counted);
        if (entry.overrun) {
            *need = cursor_left(in) + 1;
            return NULL;
        }
        TRY(add_entry(reading, id, reading->counted ? pfl_padded_str(name, size) : (struct pfl_str){name, size}));
        *in = entry;
    }
    return NULL;
}

static uint64_t id_at(const struct darshan_names *names, size_t offset)
{
    return load64(names->entries.at + offset - ENTRY_HEAD, false);
}

static struct pfl_str name_at(const struct darshan_names *names, size_t offset)
{
    const char *name = names->entries.at + offset;
    return (struct pfl_str){name, load16(name - ENTRY_HEAD + SIZE_AT, false)};
}

static size_t offset_after(const struct darshan_names *names, size_t offset)
{
    return offset + name_at(names, offset).size + 1 + ENTRY_HEAD;
}

// PFL_NONE if another entry of the same id counts instead.
static uint32_t number_at(const struct darshan_names *names, size_t offset)
{
    return load32(names->entries.at + offset - ENTRY_HEAD + NUMBER_AT, false);
}

static struct pfl_record_name record_name_at(const struct darshan_names *names, size_t offset)
{
    struct pfl_str name = name_at(names, offset);
    return (struct pfl_record_name){name.at, (uint32_t)name.size, number_at(names, offset)};
}

static struct darshan_name_place *home_of(const struct darshan_names *names, uint64_t id)
{
    return &names->index[(uint32_t)pfl_hash(id, 0) & names->mask];
}

static inline struct darshan_name_place *seek(const struct darshan_names *names, uint64_t id)
{
    uint32_t hash = (uint32_t)pfl_hash(id, 0);
    for (size_t i = hash;; i++) {
        struct darshan_name_place *place = &names->index[i & names->mask];
        if (!place->offset || (place->hash == hash && id_at(names, place->offset) == id))
            return place;
    }
}

// Of an id's names the first counts, unless it is empty.
static void index_name(struct darshan_names *names, size_t offset)
{
    struct darshan_name_place *place = seek(names, id_at(names, offset));
    bool wins = !place->offset || !name_at(names, place->offset).size;
    if (place->offset)
        memset(names->entries.at + (wins ? place->offset : offset) - ENTRY_HEAD + NUMBER_AT, 0xff, sizeof(uint32_t));
    if (wins)
        *place = (struct darshan_name_place){(uint32_t)pfl_hash(id_at(names, offset), 0), (uint32_t)offset};
}

static pfl_error *grow_index(struct darshan_names *names, size_t count)
{
    size_t size = (size_t)4 << (63 - __builtin_clzll(count));
    struct darshan_name_place *index = pfl_allocate_large(size * sizeof *index);
    if (!index)
        return pfl_no_memory();
    memset(index, 0, size * sizeof *index);
    for (size_t old = 0; names->index && old <= names->mask; old++) {
        if (!names->index[old].offset)
            continue;
        size_t i = names->index[old].hash;
        while (index[i & (size - 1)].offset)
            i++;
        index[i & (size - 1)] = names->index[old];
    }
    free(names->index);
    names->index = index;
    names->mask = size - 1;
    return NULL;
}

// For the entries that start at `first` or later.
static pfl_error *index_names(const struct reading *reading, size_t first)
{
    struct darshan_names *names = reading->names;
    if (names->count * 2 > names->mask)
        TRY(grow_index(names, MAX(names->count, MIN(reading->region->size / SHORT_PACKED_NAME, MOST_EXPECTED))));
    for (size_t i = 0, offset = first + ENTRY_HEAD, ahead = offset; offset < names->entries.size; i++) {
        if (ahead < names->entries.size) {
            __builtin_prefetch(home_of(names, id_at(names, ahead)));
            ahead = offset_after(names, ahead);
        }
        if (i >= LOOK_AHEAD) {
            index_name(names, offset);
            offset = offset_after(names, offset);
        }
    }
    return NULL;
}

// Names are indexed while they are in the cache, and other threads inflate the next.
static pfl_error *take_names(void *context, struct cursor *in, size_t *need)
{
    const struct reading *reading = context;
    size_t first = reading->names->entries.size;
    pfl_error *error = add_entries(reading, in, need);
    return pfl_first_error(index_names(reading, first), error);
}

pfl_error *darshan_names_read(const struct darshan_region *region, bool counted, const struct pfl_job *job,
                              struct darshan_rooms *rooms, struct darshan_names *out)
{
    size_t room = MIN(region->size * USUAL_EXPANSION, 256 << 20) + 1;
    out->entries = (struct pfl_buffer){.at = pfl_allocate_large(room), .capacity = room};
    if (!out->entries.at)
        return pfl_no_memory();
    struct reading reading = {region, out, counted};
    return darshan_unpack_all(region, job, rooms, (struct darshan_sink){&reading, take_names});
}

void darshan_names_free(struct darshan_names *names)
{
    pfl_buffer_free(&names->entries);
    free(names->index);
    *names = (struct darshan_names){0};
}

struct pfl_str darshan_name_of(const struct darshan_names *names, uint64_t id)
{
    uint32_t offset = names->index ? seek(names, id)->offset : 0;
    return offset ? name_at(names, offset) : (struct pfl_str){0};
}

void darshan_names_of(const struct darshan_names *names, const uint64_t *ids, size_t count, size_t *guess,
                      struct pfl_record_name *out)
{
    const struct darshan_names copy = *names; // No store to `out` can change it.
    size_t done = 0, offset = *guess + ENTRY_HEAD;
    for (; done < count; done++) {
        if (offset >= copy.entries.size || id_at(&copy, offset) != ids[done] || number_at(&copy, offset) == PFL_NONE)
            break;
        __builtin_prefetch(copy.entries.at + MIN(offset + BYTES_AHEAD, copy.entries.size));
        struct pfl_record_name name = out[done] = record_name_at(&copy, offset);
        offset += name.size + 1 + ENTRY_HEAD;
    }
    *guess = offset - ENTRY_HEAD;
    for (size_t i = done; names->index && i < count; i++)
        __builtin_prefetch(home_of(names, ids[i]));
    for (size_t i = done; names->index && i < count; i++)
        __builtin_prefetch(names->entries.at + home_of(names, ids[i])->offset);
    for (size_t i = done; i < count; i++) {
        offset = names->index ? seek(names, ids[i])->offset : 0;
        out[i] = offset ? record_name_at(names, offset) : (struct pfl_record_name){0};
        *guess = offset ? offset + out[i].size + 1 : *guess;
    }
}

bool darshan_names_next(const struct darshan_names *names, size_t *place, struct io_names_row *out)
{
    for (size_t offset = *place + ENTRY_HEAD; offset < names->entries.size; offset = offset_after(names, offset)) {
        if (number_at(names, offset) != PFL_NONE) {
            *out = (struct io_names_row){id_at(names, offset), name_at(names, offset)};
            *place = offset_after(names, offset) - ENTRY_HEAD;
            return true;
        }
    }
    return false;
}

struct mounts_row darshan_search_mounts(struct darshan_mount_finder *finder, const struct pfl_batch *mounts,
                                        struct pfl_str name)
{
    *finder = (struct darshan_mount_finder){{name.at, 0}};
    for (size_t i = 0; i < mounts->rows && !finder->found.mount; i++) {
        struct pfl_str mount = pfl_dict_str(mounts->names, mounts_of(mounts).mount[i]);
        size_t same = 0;
        while (same < mount.size && name.at[same] == mount.at[same])
            same++;
        finder->deciding.size = MAX(finder->deciding.size, same + 1);
        if (same == mount.size && (!name.at[same] || name.at[same] == '/' || (same && mount.at[same - 1] == '/')))
            finder->found = mounts_get(mounts, i);
    }
    return finder->found;
}
