#include "export/zip.h"

#include <libdeflate.h>

/** The next level takes half as long again, and gains a twentieth. */
enum { LEVEL = 1 };
enum {
    LOCAL_HEADER = 0x04034b50,
    DIRECTORY_ENTRY = 0x02014b50,
    END = 0x06054b50,
    END_64 = 0x06064b50,
    LOCATOR_64 = 0x07064b50
};
enum {
    VERSION = 20,
    VERSION_64 = 45,
    MADE_ON_UNIX = 3 << 8,
    UTF8_NAME = 1 << 11,
    DEFLATE = 8,
    EXTRA_64 = 1,
    END_64_SIZE = 44
};
/** 1 January 1980, the format's first day, so that the same input gives the same bytes. */
enum { DATE = 1 << 5 | 1, FILE_MODE = 0100644 };

pfl_error *pfl_zip_pack(struct pfl_str contents, struct pfl_zip_member *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    out->deflated.size = 0;
    bool has_room =
        compressor && pfl_buffer_reserve(&out->deflated, libdeflate_deflate_compress_bound(compressor, contents.size));
    if (has_room)
        out->deflated.size = libdeflate_deflate_compress(compressor, contents.at, contents.size, out->deflated.at,
                                                         out->deflated.capacity);
    libdeflate_free_compressor(compressor);
    out->size = contents.size;
    out->checksum = libdeflate_crc32(0, contents.at, contents.size);
    return has_room ? NULL : pfl_no_memory();
}

static void put(struct pfl_buffer *out, uint64_t value, size_t size)
{
    pfl_put(out, &value, size);
}

// What a local header and an entry of the directory have in common.
static void put_fields(struct pfl_buffer *out, const struct pfl_zip_member *member, size_t name_size, size_t extra_size)
{
    put(out, extra_size ? VERSION_64 : VERSION, 2);
    put(out, UTF8_NAME, 2);
    put(out, DEFLATE, 2);
    put(out, 0, 2);
    put(out, DATE, 2);
    put(out, member->checksum, 4);
    put(out, extra_size ? UINT32_MAX : member->deflated.size, 4);
    put(out, extra_size ? UINT32_MAX : member->size, 4);
    put(out, name_size, 2);
    put(out, extra_size ? 4 + extra_size : 0, 2);
}

static void put_extra(struct pfl_buffer *out, const uint64_t *values, size_t size)
{
    put(out, size << 16 | EXTRA_64, size ? 4 : 0);
    pfl_put(out, values, size);
}

pfl_error *pfl_zip_add(struct pfl_zip *zip, struct pfl_str name, const struct pfl_zip_member *member)
{
    if (name.size > UINT16_MAX)
        return pfl_fail(PFL_LIMIT, zip->output->sink.name, "shorten it", "a name of %zu bytes does not fit a zip file",
                        name.size);
    const uint64_t wide[] = {member->size, member->deflated.size, zip->offset};
    bool is_wide = MAX(MAX(wide[0], wide[1]), wide[2]) >= UINT32_MAX;
    struct pfl_buffer *out = &zip->output->text, *directory = &zip->directory;
    put(directory, DIRECTORY_ENTRY, 4);
    put(directory, MADE_ON_UNIX | VERSION_64, 2);
    put_fields(directory, member, name.size, is_wide ? sizeof wide : 0);
    put(directory, 0, 6); // No comment, the first disk, and not known to be text.
    put(directory, (uint64_t)FILE_MODE << 16, 4);
    put(directory, is_wide ? UINT32_MAX : zip->offset, 4);
    pfl_put_str(directory, name);
    put_extra(directory, wide, is_wide ? sizeof wide : 0);

    size_t before = out->size;
    put(out, LOCAL_HEADER, 4);
    put_fields(out, member, name.size, is_wide ? 2 * sizeof wide[0] : 0);
    pfl_put_str(out, name);
    put_extra(out, wide, is_wide ? 2 * sizeof wide[0] : 0);
    pfl_put_str(out, pfl_buffer_str(&member->deflated));
    zip->offset += out->size - before;
    zip->count++;
    return pfl_output_pause(zip->output);
}

pfl_error *pfl_zip_finish(struct pfl_zip *zip)
{
    struct pfl_buffer *out = &zip->output->text;
    uint64_t size = zip->directory.size;
    TRY(pfl_buffer_check(&zip->directory));
    pfl_put_str(out, pfl_buffer_str(&zip->directory));
    if (zip->count >= UINT16_MAX || zip->offset + size >= UINT32_MAX) {
        put(out, END_64, 4);
        put(out, END_64_SIZE, 8);
        put(out, VERSION_64 << 16 | VERSION_64, 4);
        const uint64_t fields[] = {0, zip->count, zip->count, size, zip->offset};
        pfl_put(out, fields, sizeof fields);
        put(out, LOCATOR_64, 8);
        put(out, zip->offset + size, 8);
        put(out, 1, 4); // Disks.
    }
    put(out, END, 8);
    put(out, MIN(zip->count, UINT16_MAX), 2);
    put(out, MIN(zip->count, UINT16_MAX), 2);
    put(out, MIN(size, UINT32_MAX), 4);
    put(out, MIN(zip->offset, UINT32_MAX), 4);
    put(out, 0, 2);
    return pfl_buffer_check(out);
}
