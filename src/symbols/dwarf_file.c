#include "symbols/dwarf_file.h"

#include <libdeflate.h>

#include "base/input.h"
#include "base/pages.h"
#include "symbols/elf_file.h"

enum { DEFLATE_MOST_EXPANSION = 1032 };

// libdw passes over a section without bytes.
static void hide(Elf_Scn *section, GElf_Shdr header)
{
    header.sh_type = SHT_NOBITS;
    gelf_update_shdr(section, &header);
}

// Makes the section look as if it had never been compressed. With anything unusual it is left to libdw.
static void inflate_section(struct pfl_dwarf_file *file, Elf_Scn *section, GElf_Shdr header)
{
    GElf_Chdr compression;
    if (!gelf_getchdr(section, &compression) || compression.ch_type != ELFCOMPRESS_ZLIB)
        return;
    Elf_Data *raw = elf_rawdata(section, NULL), *data = elf_getdata(section, NULL); // Versions of libdw read either.
    size_t skipped = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT), size = compression.ch_size;
    if (!raw || !data || raw->d_size <= skipped || !size || size / DEFLATE_MOST_EXPANSION > raw->d_size)
        return;
    SCOPED_FREE void *bytes = pfl_allocate_large(size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole = bytes && inflater &&
                 libdeflate_zlib_decompress(inflater, (const char *)raw->d_buf + skipped, raw->d_size - skipped, bytes,
                                            size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    if (!whole || !gelf_update_shdr(section, &header))
        return;
    raw->d_buf = data->d_buf = file->inflated[file->inflated_count++] = TAKE(bytes);
    raw->d_size = data->d_size = size;
    raw->d_type = data->d_type = ELF_T_BYTE;
}

static void prepare_sections(struct pfl_dwarf_file *file)
{
    static const char *const unused[] = {".debug_loc", ".debug_loclists", ".debug_macinfo", ".debug_macro"};
    static const char *const large[PFL_LARGE_DWARF_SECTIONS] = {".debug_info", ".debug_abbrev", ".debug_line",
                                                                ".debug_str",  ".debug_ranges", ".debug_rnglists"};
    const struct pfl_elf elf = {.elf = file->elf};
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        Elf_Scn *section = pfl_elf_section(&elf, unused[i], &header);
        if (section && (header.sh_flags & SHF_COMPRESSED))
            hide(section, header);
    }
    for (size_t i = 0; i < COUNT_OF(large); i++) {
        Elf_Scn *section = pfl_elf_section(&elf, large[i], &header);
        if (section && (header.sh_flags & SHF_COMPRESSED))
            inflate_section(file, section, header);
    }
}

// libdw needs the descriptor at first: from that it learns the folder in which to look for .dwo files.
void pfl_dwarf_file_open(const char *path, struct pfl_dwarf_file *out)
{
    SCOPED_INPUT(input);
    pfl_error *error = pfl_input_open(path, &input);
    *out = (struct pfl_dwarf_file){.elf = error ? NULL : elf_begin(input.fd, ELF_C_READ_MMAP, NULL)};
    pfl_error_free(error);
    if (!out->elf)
        return;
    prepare_sections(out);
    out->dwarf = dwarf_begin_elf(out->elf, DWARF_C_READ, NULL);
    elf_cntl(out->elf, ELF_C_FDREAD);
}

void pfl_dwarf_file_close(struct pfl_dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    for (size_t i = 0; i < file->inflated_count; i++)
        free(file->inflated[i]);
    *file = (struct pfl_dwarf_file){0};
}
