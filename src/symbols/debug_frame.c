#include "symbols/debug_frame.h"

#include "base/input.h"

// libdw passes over a section without bytes.
static void hide_other_sections(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strstr(name, "debug_") && !strstr(name, "debug_frame")) {
            header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section, &header);
        }
    }
}

Dwarf_CFI *pfl_debug_frame_of(const char *path, struct pfl_debug_frame *frame)
{
    if (frame->opened || !path)
        return frame->cfi;
    SCOPED_INPUT(input);
    pfl_error *error = pfl_input_open(path, &input);
    *frame = (struct pfl_debug_frame){.elf = error ? NULL : elf_begin(input.fd, ELF_C_READ_MMAP, NULL), .opened = true};
    pfl_error_free(error);
    if (!frame->elf)
        return NULL;
    hide_other_sections(frame->elf);
    frame->dwarf = dwarf_begin_elf(frame->elf, DWARF_C_READ, NULL);
    elf_cntl(frame->elf, ELF_C_FDREAD);
    frame->cfi = dwarf_getcfi(frame->dwarf);
    return frame->cfi;
}

void pfl_debug_frame_close(struct pfl_debug_frame *frame)
{
    dwarf_end(frame->dwarf);
    elf_end(frame->elf);
    *frame = (struct pfl_debug_frame){0};
}
