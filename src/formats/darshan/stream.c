#include "formats/darshan/stream.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>

enum { PACKED_BLOCK = 32 << 10, UNPACKED_BLOCK = 256 << 10 };

struct darshan_stream {
    const struct darshan_region *region;
    uint64_t start, read, unpacked;
    const char *cause; /**< Of damage, if it is known. */
    bz_stream bzip2;
    char *next;
    unsigned left;
    char in[PACKED_BLOCK], out[UNPACKED_BLOCK];
    struct inflate_state zlib; /**< ISA-L's, which is as fast as libdeflate and needs no whole stream. */
};

enum outcome { GOES_ON, ENDED, DAMAGED, NO_MEMORY };

void darshan_stream_close(struct darshan_stream **stream)
{
    if (!*stream)
        return;
    BZ2_bzDecompressEnd(&(*stream)->bzip2);
    free(TAKE(*stream));
}

static pfl_error *create(const struct darshan_region *region, uint64_t start, uint64_t before,
                         struct darshan_stream **out)
{
    struct darshan_stream *stream = *out = malloc(sizeof *stream);
    if (!stream)
        return pfl_no_memory();
    memset(stream, 0, offsetof(struct darshan_stream, in));
    stream->region = region;
    stream->start = stream->read = start;
    stream->unpacked = before;
    isal_inflate_init(&stream->zlib);
    stream->zlib.crc_flag = ISAL_ZLIB;
    if (region->compression == DARSHAN_BZIP2 && BZ2_bzDecompressInit(&stream->bzip2, 0, 0) != BZ_OK)
        return pfl_no_memory();
    return NULL;
}

static enum outcome step_zlib(struct darshan_stream *stream, size_t *made)
{
    struct inflate_state *zlib = &stream->zlib;
    zlib->next_in = (uint8_t *)stream->next;
    zlib->avail_in = stream->left;
    zlib->next_out = (uint8_t *)stream->out;
    zlib->avail_out = UNPACKED_BLOCK;
    int status = isal_inflate(zlib);
    stream->next = (char *)zlib->next_in;
    stream->left = zlib->avail_in;
    *made = UNPACKED_BLOCK - zlib->avail_out;
    if (status != ISAL_DECOMP_OK) {
        stream->cause = status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong" : NULL;
        return DAMAGED;
    }
    if (zlib->block_state != ISAL_BLOCK_FINISH)
        return GOES_ON;
    stream->read -= (unsigned)zlib->read_in_length / 8; // It has read ahead, into the next stream.
    return ENDED;
}

static enum outcome step_bzip2(struct darshan_stream *stream, size_t *made)
{
    bz_stream *bzip2 = &stream->bzip2;
    bzip2->next_in = stream->next;
    bzip2->avail_in = stream->left;
    bzip2->next_out = stream->out;
    bzip2->avail_out = UNPACKED_BLOCK;
    int status = BZ2_bzDecompress(bzip2);
    stream->next = bzip2->next_in;
    stream->left = bzip2->avail_in;
    *made = UNPACKED_BLOCK - bzip2->avail_out;
    return status == BZ_OK ? GOES_ON : status == BZ_STREAM_END ? ENDED : status == BZ_MEM_ERROR ? NO_MEMORY : DAMAGED;
}

pfl_error *darshan_stream_next(struct darshan_stream *stream, struct pfl_str *out, uint64_t *position, bool *ended)
{
    const struct darshan_region *region = stream->region;
    if (!stream->left) {
        stream->next = stream->in;
        stream->left = (unsigned)MIN(region->size - stream->read, PACKED_BLOCK);
        TRY(pfl_input_read(region->input, region->offset + stream->read, stream->in, stream->left, region->what));
        stream->read += stream->left;
    }
    if (region->compression == DARSHAN_STORED) {
        *out = (struct pfl_str){stream->in, stream->left};
        stream->left = 0;
        *position = stream->read;
        *ended = stream->read == region->size;
        return NULL;
    }
    bool starved = !stream->left;
    *out = (struct pfl_str){stream->out, 0};
    enum outcome outcome = (region->compression == DARSHAN_ZLIB ? step_zlib : step_bzip2)(stream, &out->size);
    *position = stream->read - stream->left;
    *ended = outcome == ENDED;
    stream->unpacked += out->size;
    uint64_t at = region->offset + stream->start;
    if (outcome == NO_MEMORY)
        return pfl_no_memory();
    if (outcome == DAMAGED)
        return pfl_corrupt(region->input->path, at, "%s has a compressed stream that is corrupt%s%s", region->what,
                           stream->cause ? ": " : "", stream->cause ? stream->cause : "");
    if (outcome == GOES_ON && starved && !out->size)
        return pfl_truncated(region->input->path, at, "%s ends inside a compressed stream", region->what);
    return darshan_check_expansion(region, *position, stream->unpacked);
}

// A stream's checksum is at its end, so it is read once for nothing before any of it is believed. Unless salvaging,
// that stops where a stream has shown that it is long and no bomb: a later fault fails the whole anyway.
static pfl_error *rehearse(const struct darshan_region *region, const struct pfl_job *job, uint64_t start,
                           uint64_t before)
{
    SCOPED(darshan_stream_close) struct darshan_stream *stream = NULL;
    TRY(create(region, start, before, &stream));
    for (bool ended = false; !ended && (region->salvage || stream->unpacked - before <= DARSHAN_FREE_EXPANSION);) {
        struct pfl_str bytes;
        uint64_t position;
        TRY(pfl_job_check(job));
        TRY(darshan_stream_next(stream, &bytes, &position, &ended));
    }
    return NULL;
}

pfl_error *darshan_stream_open(const struct darshan_region *region, const struct pfl_job *job, uint64_t start,
                               uint64_t before, bool is_long, struct darshan_stream **out)
{
    if (region->compression != DARSHAN_STORED && (region->salvage || !is_long))
        TRY(rehearse(region, job, start, before));
    return create(region, start, before, out);
}
