// One ELF file, mapped and read through libelf.
#pragma once

#include <gelf.h>
#include <time.h>

#include "base/buffer.h"

/** What the file system knows a file by. */
struct pfl_file_identity {
    uint64_t inode;
    uint32_t generation; /**< It tells the uses of an inode apart; 0 if unknown. */
    int64_t changed;     /**< When its contents may last have changed, in Unix nanoseconds. */
    bool is_overlaid;    /**< The kernel may record the inode of a layer below. */
};

int64_t pfl_file_time(struct timespec time);

/** A zeroed one is closed. It holds no descriptor. */
struct pfl_elf {
    Elf *elf;
    GElf_Ehdr header;
    struct pfl_str build_id;
    struct pfl_file_identity identity;
    char *path;     /**< NULL for an image in memory. */
    char *memory;   /**< The image, if it is ours to free. */
    bool is_mapped; /**< The system can read its pages from the file again. */
};

/** Fails with PFL_NOT_FOUND, or with why the file is of no use. */
MUST_USE pfl_error *pfl_elf_open(const char *path, struct pfl_elf *out);
/** Takes the memory, after a failure too. Leaves `out` closed if it is no ELF image. */
void pfl_elf_adopt(char *memory, size_t size, struct pfl_elf *out);
void pfl_elf_close(struct pfl_elf *file);

/** The first section with this name or type that has contents, or NULL. */
Elf_Scn *pfl_elf_section(const struct pfl_elf *file, const char *name, GElf_Shdr *header);
Elf_Scn *pfl_elf_section_of_type(const struct pfl_elf *file, uint32_t type, GElf_Shdr *header);
bool pfl_elf_has_dwarf(const struct pfl_elf *file);
/** A section's bytes as they are in the file; none if it is missing. */
struct pfl_str pfl_elf_bytes(Elf_Scn *section);

/** Recorders pad short ids with zeros to 20 bytes, and cut longer ones there. */
bool pfl_same_build_id(struct pfl_str recorded, struct pfl_str found);
