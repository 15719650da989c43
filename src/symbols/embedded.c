#include "symbols/embedded.h"

#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>

enum { BLOCK = 256 << 10, LARGEST_IMAGE = 256 << 20 };

pfl_error *pfl_open_mini_debug_info(const struct pfl_elf *file, struct pfl_elf *out)
{
    GElf_Shdr header;
    struct pfl_str packed = pfl_elf_bytes(pfl_elf_section(file, ".gnu_debugdata", &header));
    lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed.size || lzma_stream_decoder(&stream, LARGEST_IMAGE, 0) != LZMA_OK)
        return NULL;
    stream.next_in = (const uint8_t *)packed.at;
    stream.avail_in = packed.size;
    SCOPED_BUFFER(image);
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && image.size < LARGEST_IMAGE && pfl_buffer_reserve(&image, BLOCK)) {
        stream.next_out = (uint8_t *)image.at + image.size;
        stream.avail_out = BLOCK;
        status = lzma_code(&stream, LZMA_FINISH);
        image.size += BLOCK - stream.avail_out;
    }
    lzma_end(&stream);
    if (status == LZMA_STREAM_END)
        pfl_elf_adopt(TAKE(image.at), image.size, out);
    return pfl_buffer_check(&image);
}

void pfl_open_own_vdso(struct pfl_elf *out)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header)
        return;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize; // Its section headers come last.
    char *copy = malloc(size);
    pfl_elf_adopt(copy ? memcpy(copy, header, size) : NULL, size, out);
}
