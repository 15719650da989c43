// What a layer did with each file, found by record id.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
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

/** A zeroed one is empty. */
struct pfl_io_files {
    VEC(struct pfl_io_file *) blocks; /**< The first grows; the others are allocated whole, and never move. */
    size_t count, capacity;
    struct pfl_io_file_place {
        uint32_t hash, stored; /**< The file's number plus one; 0 in a free place. */
    } * places;
    size_t mask;
};

enum { IO_BLOCK_FILES = (2 << 20) / sizeof(struct pfl_io_file) };

static inline struct pfl_io_file *pfl_io_file_at(const struct pfl_io_files *files, size_t number)
{
    return &files->blocks.at[number / IO_BLOCK_FILES][number % IO_BLOCK_FILES];
}

/** The same in a pass over all files. */
static inline struct pfl_io_file *pfl_io_next_file(const struct pfl_io_files *files, size_t number)
{
    enum { LOOK_AHEAD_FILES = 16, CACHE_LINE = 64 };
    if (number + LOOK_AHEAD_FILES < files->capacity)
        for (size_t offset = 0; offset < sizeof(struct pfl_io_file); offset += CACHE_LINE)
            __builtin_prefetch((const char *)pfl_io_file_at(files, number + LOOK_AHEAD_FILES) + offset);
    return pfl_io_file_at(files, number);
}

/** NULL if there is none. */
struct pfl_io_file *pfl_io_find_file(const struct pfl_io_files *files, uint64_t id);

/** Makes room for so many more. */
MUST_USE pfl_error *pfl_io_expect_files(struct pfl_io_files *files, size_t count);

/** Starts to fetch the place of a file that is expected. */
static inline void pfl_io_prefetch_file(const struct pfl_io_files *files, uint64_t id)
{
    __builtin_prefetch(&files->places[(uint32_t)pfl_hash(id, 0) & files->mask]);
}

/** Finds a file that was expected, or adds it with only its id set and says so. */
struct pfl_io_file *pfl_io_enter_file(struct pfl_io_files *files, uint64_t id, bool *added);

void pfl_io_files_free(struct pfl_io_files *files);
