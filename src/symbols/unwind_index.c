#include "symbols/unwind_index.h"

#include <dwarf.h>

#include "base/bytes.h"
#include "base/vec.h"

enum { HEADER_SIZE = 12, PAIR_SIZE = 8, START_OFFSET = 8, LENGTH_OFFSET = 12, ENTRY_HEAD_SIZE = 16 };

// All linkers write these encodings.
struct pfl_unwind_index pfl_unwind_index_of(const struct pfl_elf *file)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    GElf_Shdr header, entries_header;
    struct pfl_str bytes = pfl_elf_bytes(pfl_elf_section(file, ".eh_frame_hdr", &header));
    struct pfl_str entries = pfl_elf_bytes(pfl_elf_section(file, ".eh_frame", &entries_header));
    if (bytes.size < HEADER_SIZE || entries.size < ENTRY_HEAD_SIZE || memcmp(bytes.at, usual, sizeof usual) != 0)
        return (struct pfl_unwind_index){0};
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    size_t size = MIN(bytes.size - HEADER_SIZE, (uint64_t)load32(bytes.at + 8, big_endian) * PAIR_SIZE);
    return (struct pfl_unwind_index){
        {bytes.at + HEADER_SIZE, size}, entries, header.sh_addr, entries_header.sh_addr, big_endian};
}

static uint64_t relative(const struct pfl_unwind_index *index, uint64_t base, const char *at)
{
    return base + (uint64_t)(int32_t)load32(at, index->big_endian);
}

bool pfl_unwind_entry_of(const struct pfl_unwind_index *index, uint64_t address, uint64_t *start_out,
                         uint64_t *offset_out)
{
    size_t after = FIRST_WITHOUT(i, 0, index->pairs.size / PAIR_SIZE,
                                 relative(index, index->address, index->pairs.at + i * PAIR_SIZE) <= address);
    if (!after)
        return false;
    const char *pair = index->pairs.at + (after - 1) * PAIR_SIZE;
    uint64_t start = relative(index, index->address, pair), entry = relative(index, index->address, pair + 4);
    uint64_t offset = entry - index->entries_address;
    // An entry that gives the same start in 32 bits has its length in 32 bits too.
    if (offset > index->entries.size - ENTRY_HEAD_SIZE ||
        relative(index, entry + START_OFFSET, index->entries.at + offset + START_OFFSET) != start ||
        address - start >= load32(index->entries.at + offset + LENGTH_OFFSET, index->big_endian))
        return false;
    *start_out = start;
    *offset_out = offset;
    return true;
}
