#include "base/codec.h"

#include <libdeflate.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/bytes.h"
#include "base/pages.h"

enum { PACKED_BLOCK = 64 << 10, UNPACKED_BLOCK = 256 << 10, MOST_EXPANSION = 10000, FREE_EXPANSION = 256 << 20 };
enum { LARGEST_ZSTD_WINDOW_LOG = 31, GZIP_WINDOW_BITS = 16 + MAX_WBITS, LEAST_HOLE = 64 << 10 };

/** So much is inflated in well under a second, and so need not be cancelled. */
enum { MOST_AT_ONCE = 64 << 20, GZIP_OVERHEAD = 18 };

enum wrapper { PLAIN, GZIP, ZSTD };

struct pfl_decoder {
    const struct pfl_input *input;
    struct pfl_meter meter;
    enum wrapper wrapper;
    z_stream zlib;
    ZSTD_DCtx *zstd;
    bool in_frame;
    pfl_error *fault; /**< Waits until the bytes before it have been taken. */
    uint64_t read, unpacked, outermost_size;
    size_t packed_size, packed_used, block_size;
    uint8_t packed[PACKED_BLOCK], block[UNPACKED_BLOCK];
};

static enum wrapper wrapper_of(struct pfl_str head)
{
    uint32_t magic = head.size >= 4 ? load32(head.at, false) : 0;
    if (magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return ZSTD;
    return pfl_str_starts(head, "\x1f\x8b\x08") ? GZIP : PLAIN;
}

bool pfl_is_wrapped(struct pfl_str head)
{
    return wrapper_of(head) != PLAIN;
}

pfl_error *pfl_check_expansion(const char *path, uint64_t packed, uint64_t unpacked)
{
    if (unpacked <= FREE_EXPANSION || unpacked / MOST_EXPANSION <= packed)
        return NULL;
    return pfl_error_at(PFL_LIMIT, path, packed,
                        "no real recording packs so well; if this one is real, unpack it first",
                        "the data unpacks to more than %d times its size", MOST_EXPANSION);
}

pfl_error *pfl_append_unpacked(struct pfl_input *temporary, struct pfl_str bytes)
{
    bool is_hole = bytes.size >= LEAST_HOLE && !bytes.at[0] && memcmp(bytes.at, bytes.at + 1, bytes.size - 1) == 0;
    if (!is_hole || ftruncate(temporary->fd, (off_t)(temporary->size + bytes.size)) != 0)
        return pfl_input_append(temporary, bytes.at, bytes.size);
    temporary->size += bytes.size;
    return NULL;
}

pfl_error *pfl_decoder_create(const struct pfl_input *input, const struct pfl_job *job, struct pfl_decoder **out)
{
    char head[4];
    size_t size = MIN(input->size, sizeof head);
    TRY(pfl_input_read(input, 0, head, size, "the header"));
    SCOPED_DECODER(decoder);
    decoder = malloc(sizeof *decoder);
    if (!decoder)
        return pfl_no_memory();
    memset(decoder, 0, offsetof(struct pfl_decoder, packed));
    decoder->input = input;
    decoder->block_size = UNPACKED_BLOCK;
    decoder->outermost_size = input->size;
    decoder->meter = (struct pfl_meter){job, "unpacking", input->path, input->size, 0};
    decoder->wrapper = wrapper_of((struct pfl_str){head, size});
    if (decoder->wrapper == GZIP && inflateInit2(&decoder->zlib, GZIP_WINDOW_BITS) != Z_OK)
        return pfl_no_memory();
    if (decoder->wrapper == ZSTD) {
        decoder->zstd = ZSTD_createDCtx();
        if (!decoder->zstd)
            return pfl_no_memory();
        ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, LARGEST_ZSTD_WINDOW_LOG); // For `zstd --long`.
    }
    *out = TAKE(decoder);
    return NULL;
}

void pfl_decoder_destroy(struct pfl_decoder **decoder)
{
    if (!*decoder)
        return;
    if ((*decoder)->wrapper == GZIP)
        inflateEnd(&(*decoder)->zlib);
    ZSTD_freeDCtx((*decoder)->zstd);
    pfl_error_free((*decoder)->fault);
    free(TAKE(*decoder));
}

void pfl_decoder_set_origin(struct pfl_decoder *decoder, uint64_t outermost_size)
{
    decoder->outermost_size = outermost_size;
}

static uint64_t packed_offset(const struct pfl_decoder *decoder)
{
    return decoder->read - decoder->packed_size + decoder->packed_used;
}

static pfl_error *inflate_some(struct pfl_decoder *decoder, size_t *size)
{
    // Tapes and some archivers pad a gzip file with zeros.
    while (!decoder->in_frame && decoder->packed_used < decoder->packed_size && !decoder->packed[decoder->packed_used])
        decoder->packed_used++;
    if (!decoder->in_frame && decoder->packed_used == decoder->packed_size)
        return NULL;
    z_stream *zlib = &decoder->zlib;
    zlib->next_in = decoder->packed + decoder->packed_used;
    zlib->avail_in = (uInt)(decoder->packed_size - decoder->packed_used);
    zlib->next_out = decoder->block + *size;
    zlib->avail_out = (uInt)(decoder->block_size - *size);
    int status = inflate(zlib, Z_NO_FLUSH);
    decoder->packed_used = decoder->packed_size - zlib->avail_in;
    *size = decoder->block_size - zlib->avail_out;
    decoder->in_frame = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(zlib);
    else if (status == Z_MEM_ERROR)
        return pfl_no_memory();
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return pfl_corrupt(decoder->input->path, packed_offset(decoder), "bad gzip data: %s",
                           zlib->msg ? zlib->msg : "unknown fault");
    return NULL;
}

static pfl_error *unzstd_some(struct pfl_decoder *decoder, size_t *size)
{
    ZSTD_inBuffer in = {decoder->packed, decoder->packed_size, decoder->packed_used};
    ZSTD_outBuffer out = {decoder->block, decoder->block_size, *size};
    size_t status = ZSTD_decompressStream(decoder->zstd, &out, &in);
    decoder->packed_used = in.pos;
    *size = out.pos;
    decoder->in_frame = status != 0;
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return pfl_no_memory();
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        return pfl_error_at(PFL_LIMIT, decoder->input->path, packed_offset(decoder),
                            "pack it again, with at most --long=31", "the zstd data needs a window of more than 2 GiB");
    if (ZSTD_isError(status))
        return pfl_corrupt(decoder->input->path, packed_offset(decoder), "bad zstd data: %s",
                           ZSTD_getErrorName(status));
    return NULL;
}

static pfl_error *read_more(struct pfl_decoder *decoder, uint8_t *out, size_t room, size_t *size)
{
    size_t count = MIN(decoder->input->size - decoder->read, room);
    TRY(pfl_input_read(decoder->input, decoder->read, out, count, "the data"));
    decoder->read += count;
    *size = count;
    return pfl_meter_advance(&decoder->meter, count);
}

static pfl_error *fill_block(struct pfl_decoder *decoder, size_t *size)
{
    if (decoder->wrapper == PLAIN)
        return read_more(decoder, decoder->block, decoder->block_size, size);
    while (*size < decoder->block_size) {
        if (decoder->packed_used == decoder->packed_size) {
            decoder->packed_used = decoder->packed_size = 0;
            TRY(read_more(decoder, decoder->packed, MIN(decoder->block_size, PACKED_BLOCK), &decoder->packed_size));
        }
        bool at_end = decoder->packed_size == 0;
        if (at_end && !decoder->in_frame)
            break;
        size_t before = *size;
        TRY(decoder->wrapper == GZIP ? inflate_some(decoder, size) : unzstd_some(decoder, size));
        if (at_end && *size == before && decoder->in_frame)
            return pfl_truncated(decoder->input->path, decoder->read, "the %s stream stops before its end",
                                 decoder->wrapper == GZIP ? "gzip" : "zstd");
    }
    decoder->unpacked += *size;
    TRY(pfl_meter_advance(&decoder->meter, 0));
    return pfl_check_expansion(decoder->input->path, MIN(packed_offset(decoder), decoder->outermost_size),
                               decoder->unpacked);
}

pfl_error *pfl_decoder_next(struct pfl_decoder *decoder, struct pfl_str *out)
{
    *out = (struct pfl_str){(const char *)decoder->block, 0};
    if (!decoder->fault)
        decoder->fault = fill_block(decoder, &out->size);
    return decoder->fault && !out->size ? pfl_error_copy(decoder->fault) : NULL;
}

pfl_error *pfl_decoder_peek(struct pfl_decoder *decoder, size_t most, struct pfl_str *out)
{
    decoder->block_size = MIN(most, UNPACKED_BLOCK);
    return pfl_decoder_next(decoder, out);
}

pfl_error *pfl_decoder_drain(struct pfl_decoder *decoder, struct pfl_input *temporary)
{
    for (;;) {
        struct pfl_str block;
        TRY(pfl_decoder_next(decoder, &block));
        if (!block.size)
            return NULL;
        TRY(pfl_append_unpacked(temporary, block));
    }
}

// libdeflate is three times as fast as zlib, but takes only a whole member, and does not say where it is damaged. So
// `out` stays empty unless the file is one sound member.
static pfl_error *inflate_at_once(const struct pfl_input *input, struct pfl_buffer *out)
{
    SCOPED_FREE uint8_t *packed = NULL;
    TRY(pfl_input_load(input, 0, input->size, "the data", &packed));
    size_t size = load32(packed + input->size - 4, false), used = 0;
    if (size > MOST_AT_ONCE)
        return NULL;
    out->at = pfl_allocate_large(size + 1);
    struct libdeflate_decompressor *inflater = out->at ? libdeflate_alloc_decompressor() : NULL;
    if (!inflater)
        return pfl_no_memory();
    out->capacity = size + 1;
    bool is_sound =
        libdeflate_gzip_decompress_ex(inflater, packed, input->size, out->at, size, &used, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    out->size = is_sound && used == input->size ? size : 0;
    return NULL;
}

pfl_error *pfl_load_unwrapped(const struct pfl_input *input, const struct pfl_job *job, unsigned most_gib,
                              struct pfl_buffer *out)
{
    char head[4] = {0};
    TRY(pfl_input_read(input, 0, head, MIN(input->size, sizeof head), "the header"));
    if (wrapper_of((struct pfl_str){head, sizeof head}) == GZIP && input->size > GZIP_OVERHEAD &&
        input->size < MOST_AT_ONCE)
        TRY(inflate_at_once(input, out));
    if (out->size)
        return NULL;
    SCOPED_DECODER(decoder);
    TRY(pfl_decoder_create(input, job, &decoder));
    for (;;) {
        struct pfl_str block;
        TRY(pfl_decoder_next(decoder, &block));
        if (MAX(out->size + block.size, input->size) > (uint64_t)most_gib << 30)
            return pfl_fail(PFL_LIMIT, input->path, "record several shorter ones",
                            "it holds more than the limit of %u GiB", most_gib);
        pfl_put_str(out, block);
        if (!block.size || out->failed)
            return pfl_buffer_check(out);
    }
}
