// Cuts the data of a file into runs of whole records: inflates compressed ones, and steps over trailing payloads.
#pragma once

#include <zstd.h>

#include "base/bytes.h"
#include "base/input.h"
#include "base/vec.h"
#include "formats/perf/layout.h"

/** Where records lie. A recording made with `--threads` has one of these for each file. */
struct perf_segment {
    const char *path; /**< NULL for the main file. */
    uint64_t start, end;
    bool unfinished; /**< Its end was never written down, so its last record may be torn. */
};

struct perf_run {
    struct cursor records; /**< Valid until the next run is taken. */
    uint64_t offset;       /**< In the file; if `inflated`, that of the compressed record. */
    bool inflated;
    bool is_piece; /**< `records` is some bytes of one record that is larger than PERF_LARGEST_RECORD. */
};

struct perf_stretch {
    const uint8_t *start, *end;
};

/** A part of a segment. Blocks are read apart from the stream, so that several threads can. Free `bytes` when done. */
struct perf_block {
    uint8_t *bytes; /**< They start with PERF_BLOCK_MARGIN bytes of room for what is left of the block before. */
    uint64_t offset;
    size_t size;
    struct perf_stretch plain; /**< If a record starts here, all up to the end are whole and plain. May be NULL. */
};

enum { PERF_BLOCK_SIZE = 256 << 10 }; /**< Several times the largest record, and small enough to stay in the cache. */

enum { PERF_BLOCK_MARGIN = PERF_LARGEST_RECORD + 1 };

/** Whether a record is compressed, large, impossible, or followed by a payload. */
bool perf_record_needs_care(uint32_t type, size_t size);

/** The size of the record at `at` if it is whole and needs no special care, else 0. */
static inline size_t perf_plain_record_size(const uint8_t *at, size_t left, bool big_endian)
{
    if (left < PERF_RECORD_HEADER_SIZE)
        return 0;
    uint32_t type = load32(at, big_endian);
    size_t size = load16(at + 6, big_endian);
    if (size < PERF_RECORD_HEADER_SIZE || size > left ||
        (type != RECORD_SAMPLE && perf_record_needs_care(type, perf_record_size(at, big_endian))))
        return 0;
    return size;
}

struct perf_window {
    uint8_t *bytes;
    size_t used, size;
    size_t rest_of_large; /**< Of the record whose pieces are being taken. */
};

/** A zeroed one may be closed. */
struct perf_stream {
    const struct pfl_input *input;
    struct perf_segment segment;
    bool big_endian;
    uint64_t offset; /**< Of the first byte of `stored` that is not used. */
    struct perf_window stored, inflated;
    struct perf_stretch plain; /**< Of the block that it was fed last. */
    uint8_t *leftover;         /**< Where `stored` lies between two blocks. */
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer body;
    uint64_t body_offset, inflated_total;
    bool draining, inside_block, has_hardware_trace;
    bool body_is_full, unflushed; /**< The latter: the writer kept back the end of what it had compressed. */
    bool torn;                    /**< An unfinished segment ended inside a record. */
};

MUST_USE pfl_error *perf_stream_open(struct perf_stream *stream, const struct pfl_input *input,
                                     const struct perf_segment *segment, bool big_endian);
void perf_stream_close(struct perf_stream *stream);

/** The offset of the block that the stream needs next, or the segment's end. */
uint64_t perf_stream_wanted(const struct perf_stream *stream);
/** Any thread may call it at any time. */
MUST_USE pfl_error *perf_block_read(const struct perf_stream *stream, uint64_t offset, struct perf_block *block);
/** Lends the stream its next block, until it gives an empty run. A block that it has stepped over is ignored. */
void perf_stream_feed(struct perf_stream *stream, struct perf_block *block);

/**
 * Gives an empty run once it needs a block, and at the end. The same file always gives the same runs. All whole records
 * before a fault come before its error.
 */
MUST_USE pfl_error *perf_stream_next(struct perf_stream *stream, struct perf_run *out);
