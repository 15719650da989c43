// What a layer did with each file, found by record id.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "import/reader.h"
#include "table/schemas/darshan_columns.h"

/** Times are seconds, summed over ranks. */
struct pfl_io_traffic {
    int64_t bytes_read, bytes_written, reads, writes;
    double read_time, write_time, metadata_time;
};

/** The members of a row that has PFL_TRAFFIC_COLUMNS. */
#define IO_TRAFFIC_CELLS(traffic)                                                                           \
    .bytes_read = (traffic).bytes_read, .bytes_written = (traffic).bytes_written, .reads = (traffic).reads, \
    .writes = (traffic).writes, .read_time = pfl_seconds_to_ns((traffic).read_time),                        \
    .write_time = pfl_seconds_to_ns((traffic).write_time), .metadata_time = pfl_seconds_to_ns((traffic).metadata_time)

static inline void pfl_io_add(struct pfl_io_traffic *sum, const struct pfl_io_traffic *more)
{
    sum->bytes_read += more->bytes_read;
    sum->bytes_written += more->bytes_written;
    sum->reads += more->reads;
    sum->writes += more->writes;
    sum->read_time += more->read_time;
    sum->write_time += more->write_time;
    sum->metadata_time += more->metadata_time;
}

static inline int64_t pfl_io_bytes(const struct pfl_io_traffic *traffic)
{
    return traffic->bytes_read + traffic->bytes_written;
}

static inline int64_t pfl_io_requests(const struct pfl_io_traffic *traffic)
{
    return traffic->reads + traffic->writes;
}

static inline double pfl_io_data_time(const struct pfl_io_traffic *traffic)
{
    return traffic->read_time + traffic->write_time;
}

static inline double pfl_io_time(const struct pfl_io_traffic *traffic)
{
    return traffic->metadata_time + traffic->read_time + traffic->write_time;
}

/** Seconds, or factors, for each kind of call. */
struct pfl_io_times {
    double read, write, metadata;
};

static inline double pfl_io_total(struct pfl_io_times times)
{
    return times.metadata + times.read + times.write;
}

struct pfl_io_file {
    uint64_t id;
    const char *name; /**< The source's; NULL if it has none. */
    pfl_name mount;
    int32_t rank;     /**< Of its first record. */
    uint32_t sharing; /**< PFL_NONE if one rank opened it. */
    uint32_t syncs;
    struct pfl_io_traffic traffic;
    int64_t small, misaligned, out_of_order, collective, last_read, last_written;
};

/** A file's name, or for want of one its id, which is then put in `scratch`. */
const char *pfl_io_name_of(const struct pfl_io_file *file, struct pfl_buffer *scratch);

static inline bool pfl_io_is_module(struct pfl_str name)
{
    return (name.size >= 3 && memcmp(name.at + name.size - 3, ".py", 3) == 0) ||
           (name.size >= 4 && memcmp(name.at + name.size - 4, ".pyc", 4) == 0);
}

/** Whether the file is one that Python imports, with calls that the program cannot change. */
static inline bool pfl_io_is_import(const struct pfl_io_file *file)
{
    return file->traffic.bytes_written <= 0 && pfl_io_is_module(pfl_cstr(file->name));
}

static inline void pfl_io_prefetch_file(const struct pfl_io_file *file)
{
    enum { CACHE_LINE = 64 };
    for (size_t offset = 0; offset < sizeof *file; offset += CACHE_LINE)
        __builtin_prefetch((const char *)file + offset);
}

struct pfl_io_file_block {
    struct pfl_io_file *at, *limit;
};

/** Room for files, in blocks that never move. A zeroed one is empty. */
struct pfl_io_file_store {
    VEC(struct pfl_io_file_block) blocks;
};

/** A zeroed one is at the start of a store. */
struct pfl_io_file_cursor {
    struct pfl_io_file *at, *limit;
    size_t block; /**< The one that follows. */
};

/** Makes sure that there is such a block, or adds the next. The first has room for the `expected` files. */
MUST_USE pfl_error *pfl_io_store_extend(struct pfl_io_file_store *store, size_t block, size_t expected);
void pfl_io_store_free(struct pfl_io_file_store *store);

/** Steps over a file, for which there must be room. */
static inline struct pfl_io_file *pfl_io_store_next(const struct pfl_io_file_store *store,
                                                    struct pfl_io_file_cursor *cursor)
{
    if (unlikely(cursor->at == cursor->limit)) {
        struct pfl_io_file_block block = store->blocks.at[cursor->block];
        *cursor = (struct pfl_io_file_cursor){block.at, block.limit, cursor->block + 1};
    }
    return cursor->at++;
}

/** The files of a layer, in the order of their first records. It does not own them. A zeroed one is empty. */
struct pfl_io_files {
    struct pfl_io_file **at;
    size_t count, capacity;
    const struct pfl_source *source;
    VEC(uint32_t) by_name;  /**< By the number of a name: that of its file, or PFL_NONE. */
    struct pfl_map unnamed; /**< The same by id. */
};

static inline struct pfl_io_file *pfl_io_file_at(const struct pfl_io_files *files, size_t number)
{
    return files->at[number];
}

/** NULL if there is none. */
struct pfl_io_file *pfl_io_find_file(const struct pfl_io_files *files, uint64_t id);

/** The same where the number of its name is at hand, or PFL_NONE for none. */
static inline struct pfl_io_file *pfl_io_known_file(const struct pfl_io_files *files, uint64_t id, uint32_t name)
{
    uint32_t number = name < files->by_name.count ? files->by_name.at[name]
                      : name == PFL_NONE          ? pfl_map_get(&files->unnamed, 0, id)
                                                  : PFL_NONE;
    return number == PFL_NONE ? NULL : files->at[number];
}

/** Makes room for one more, and notes it if it has no name. */
MUST_USE pfl_error *pfl_io_expect_file(struct pfl_io_files *files, uint64_t id, uint32_t name);

/** Adds one that is not known. */
MUST_USE static inline pfl_error *pfl_io_enter_file(struct pfl_io_files *files, struct pfl_io_file *file, uint32_t name)
{
    if (unlikely(files->count == files->capacity || name >= files->by_name.count))
        TRY(pfl_io_expect_file(files, file->id, name));
    if (likely(name != PFL_NONE))
        files->by_name.at[name] = (uint32_t)files->count;
    files->at[files->count++] = file;
    return NULL;
}

void pfl_io_files_free(struct pfl_io_files *files);
