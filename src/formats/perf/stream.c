#include "formats/perf/stream.h"

#include <inttypes.h>

#include "base/codec.h"

/** perf fills a compressed record up to the largest size, less its headers and padding. */
enum { FULL_BODY = PERF_LARGEST_RECORD - 32 };
enum { ZSTD_BLOCK_HEADER_SIZE = 3, TRACING_RECORD_SIZE = 16 };

pfl_error *perf_stream_open(struct perf_stream *stream, const struct pfl_input *input,
                            const struct perf_segment *segment, bool big_endian)
{
    *stream =
        (struct perf_stream){.input = input, .segment = *segment, .big_endian = big_endian, .offset = segment->start};
    stream->stored.bytes = stream->leftover = malloc(PERF_BLOCK_MARGIN);
    return stream->leftover ? NULL : pfl_no_memory();
}

void perf_stream_close(struct perf_stream *stream)
{
    free(stream->leftover);
    free(stream->inflated.bytes);
    ZSTD_freeDCtx(stream->zstd);
    *stream = (struct perf_stream){0};
}

static bool is_type(uint32_t type)
{
    return (type && type <= INT16_MAX) || perf_is_simpleperfs(type);
}

// perf's tracing data follows a short record. That of older versions of simpleperf is inside it.
bool perf_record_needs_care(uint32_t type, size_t size)
{
    return (type == RECORD_TRACING_DATA && size <= TRACING_RECORD_SIZE) || type == RECORD_AUXTRACE ||
           type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2 || !is_type(type) || size > PERF_LARGEST_RECORD;
}

// How many of these bytes are whole records that need no special care.
static size_t whole_records(const struct perf_stream *stream, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0, length;; at += length) {
        length = bytes + at == stream->plain.start && at < size
                     ? (size_t)(stream->plain.end - stream->plain.start)
                     : perf_plain_record_size(bytes + at, size - at, stream->big_endian);
        if (!length)
            return at;
    }
}

static size_t unused(const struct perf_window *window)
{
    return window->size - window->used;
}

static void slide(struct perf_window *window, uint8_t *to)
{
    window->bytes = memmove(to, window->bytes + window->used, unused(window));
    window->size -= window->used;
    window->used = 0;
}

static void take_run(const struct perf_stream *stream, struct perf_window *window, struct perf_run *out)
{
    const uint8_t *start = window->bytes + window->used;
    if (!window->rest_of_large && unused(window) >= PERF_RECORD_HEADER_SIZE &&
        perf_record_size(start, stream->big_endian) > PERF_LARGEST_RECORD)
        window->rest_of_large = perf_record_size(start, stream->big_endian);
    out->is_piece = window->rest_of_large != 0;
    size_t size =
        out->is_piece ? MIN(window->rest_of_large, unused(window)) : whole_records(stream, start, unused(window));
    window->rest_of_large -= out->is_piece ? size : 0;
    window->used += size;
    out->records = cursor_over(start, size, stream->big_endian);
}

static pfl_error *check_header(const struct perf_stream *stream, const struct perf_window *window, uint64_t offset)
{
    if (unused(window) < PERF_RECORD_HEADER_SIZE || window->rest_of_large)
        return NULL;
    uint32_t type = load32(window->bytes + window->used, stream->big_endian);
    size_t size = perf_record_size(window->bytes + window->used, stream->big_endian);
    bool nested = window == &stream->inflated && size <= PERF_LARGEST_RECORD && perf_record_needs_care(type, size);
    if (size < PERF_RECORD_HEADER_SIZE || !is_type(type) || nested)
        return pfl_corrupt(stream->input->path, offset, "no record has type %" PRIu32 " and %zu bytes%s", type, size,
                           window == &stream->inflated ? " (inside this compressed record)" : "");
    return NULL;
}

// All compressed bodies together are one zstd stream, and the records inside it straddle them.
static pfl_error *inflate_run(struct perf_stream *stream, struct perf_run *out)
{
    struct perf_window *window = &stream->inflated;
    *out = (struct perf_run){.offset = stream->body_offset, .inflated = true};
    if (unused(window)) { // Only a large record makes a run stop short of what has been inflated.
        TRY(check_header(stream, window, stream->body_offset));
        take_run(stream, window, out);
    }
    while (stream->draining && !cursor_left(&out->records)) {
        slide(window, window->bytes);
        ZSTD_outBuffer room = {window->bytes, PERF_BLOCK_SIZE, window->size};
        size_t status = ZSTD_decompressStream(stream->zstd, &room, &stream->body);
        if (ZSTD_isError(status))
            return pfl_corrupt(stream->input->path, stream->body_offset, "bad zstd data in a compressed record: %s",
                               ZSTD_getErrorName(status));
        stream->inflated_total += room.pos - window->size;
        TRY(pfl_check_expansion(stream->input->path, stream->offset, stream->inflated_total));
        window->size = room.pos;
        stream->inside_block = status != 0 && status != ZSTD_BLOCK_HEADER_SIZE; // It tells how much it waits for.
        stream->draining = stream->body.pos < stream->body.size || room.pos == room.size;
        TRY(check_header(stream, window, stream->body_offset));
        take_run(stream, window, out);
    }
    return NULL;
}

static pfl_error *begin_body(struct perf_stream *stream, uint32_t type, struct cursor body, uint64_t offset)
{
    if (!stream->zstd) {
        stream->zstd = ZSTD_createDCtx();
        stream->inflated.bytes = malloc(PERF_BLOCK_SIZE);
        if (!stream->zstd || !stream->inflated.bytes)
            return pfl_no_memory();
    }
    uint64_t size = type == RECORD_COMPRESSED2 ? take64(&body) : cursor_left(&body);
    stream->body = (ZSTD_inBuffer){take_bytes(&body, size), size, 0};
    if (body.overrun)
        return pfl_corrupt(stream->input->path, offset, "a compressed record is shorter than its data");
    stream->body_offset = offset;
    stream->body_is_full = size >= FULL_BODY;
    stream->draining = true;
    return NULL;
}

static pfl_error *end_inside(struct perf_stream *stream, uint64_t offset, const char *what)
{
    stream->offset = stream->segment.end;
    stream->stored.used = stream->stored.size = stream->inflated.used = stream->inflated.size = 0;
    stream->stored.rest_of_large = stream->inflated.rest_of_large = 0;
    stream->inside_block = false;
    stream->torn = stream->segment.unfinished;
    if (stream->torn)
        return NULL;
    if (stream->segment.end == stream->input->size)
        return pfl_truncated(stream->input->path, offset, "the file ends inside %s", what);
    return pfl_corrupt(stream->input->path, offset, "%s runs past the end of the data", what);
}

// What does not fit the record that perf is filling waits in its compressor for more data, which at the end never
// comes.
static pfl_error *end_compressed(struct perf_stream *stream)
{
    if (!unused(&stream->inflated) && !stream->inflated.rest_of_large && !stream->inside_block)
        return NULL;
    if (!stream->body_is_full || stream->segment.unfinished)
        return end_inside(stream, stream->body_offset, "a compressed record");
    stream->inflated.used = stream->inflated.size = stream->inflated.rest_of_large = 0;
    stream->inside_block = false;
    stream->unflushed = true;
    return NULL;
}

static pfl_error *take_special(struct perf_stream *stream)
{
    struct perf_window *window = &stream->stored;
    uint64_t offset = stream->offset;
    TRY(check_header(stream, window, offset));
    struct cursor in = cursor_over(window->bytes + window->used, unused(window), stream->big_endian);
    uint32_t type = take32(&in);
    take16(&in);
    uint64_t size = take16(&in);
    if (in.overrun || size > unused(window))
        return end_inside(stream, offset, "a record");
    in.end = window->bytes + window->used + size;
    if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
        TRY(begin_body(stream, type, in, offset));
    } else {
        uint64_t payload = type == RECORD_AUXTRACE ? take64(&in) : take32(&in);
        if (payload > stream->segment.end - offset - size)
            return end_inside(stream, offset, "a record's payload");
        stream->has_hardware_trace |= type == RECORD_AUXTRACE;
        size += payload;
    }
    stream->offset += size;
    window->used += MIN(size, unused(window));
    return NULL;
}

static uint64_t end_of_stored(const struct perf_stream *stream)
{
    return stream->offset + unused(&stream->stored);
}

uint64_t perf_stream_wanted(const struct perf_stream *stream)
{
    uint64_t from = end_of_stored(stream);
    return from == stream->segment.end ? from : from - (from - stream->segment.start) % PERF_BLOCK_SIZE;
}

pfl_error *perf_block_read(const struct perf_stream *stream, uint64_t offset, struct perf_block *block)
{
    block->bytes = block->bytes ? block->bytes : malloc(PERF_BLOCK_MARGIN + PERF_BLOCK_SIZE);
    if (!block->bytes)
        return pfl_no_memory();
    block->offset = offset;
    block->plain = (struct perf_stretch){0};
    block->size = MIN(stream->segment.end - offset, PERF_BLOCK_SIZE);
    return pfl_input_read(stream->input, offset, block->bytes + PERF_BLOCK_MARGIN, block->size, "the data");
}

void perf_stream_feed(struct perf_stream *stream, struct perf_block *block)
{
    uint64_t skipped = end_of_stored(stream) - block->offset;
    stream->plain = block->plain;
    if (skipped >= block->size)
        return;
    slide(&stream->stored, block->bytes + PERF_BLOCK_MARGIN + skipped - unused(&stream->stored));
    stream->stored.size += block->size - skipped;
}

pfl_error *perf_stream_next(struct perf_stream *stream, struct perf_run *out)
{
    for (;;) {
        TRY(inflate_run(stream, out));
        if (cursor_left(&out->records))
            return NULL;
        if (stream->offset == stream->segment.end && stream->stored.rest_of_large)
            return end_inside(stream, stream->offset, "a record");
        if (stream->offset == stream->segment.end)
            return end_compressed(stream);
        if (unused(&stream->stored) <= PERF_LARGEST_RECORD && end_of_stored(stream) < stream->segment.end) {
            slide(&stream->stored, stream->leftover);
            return NULL;
        }
        *out = (struct perf_run){.offset = stream->offset};
        take_run(stream, &stream->stored, out);
        stream->offset += cursor_left(&out->records);
        if (cursor_left(&out->records))
            return NULL;
        TRY(take_special(stream));
    }
}
