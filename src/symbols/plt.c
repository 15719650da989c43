// Names PLT stubs, which have no symbols, after the relocation of the slot that each jumps through.
//
// On x86-64 and arm64 the slot is read from the stub's instructions, which holds for any linker and any order.
// Elsewhere stubs are taken to follow the order of their relocations, if the section's size bears that out.
#include "base/bytes.h"
#include "base/map.h"
#include "symbols/symtab.h"

struct stubs {
    struct pfl_symtab *table;
    const struct pfl_elf *file;
    VEC(const char *) targets; /**< NULL where unknown. */
    struct pfl_map slots;      /**< A slot's address to an index of `targets`. */
    size_t first_lazy, lazy_count;
};

static bool read_relocation(Elf_Data *data, uint32_t section_type, int index, GElf_Rela *out)
{
    GElf_Rel plain;
    if (section_type == SHT_RELA)
        return gelf_getrela(data, index, out);
    if (!gelf_getrel(data, index, &plain))
        return false;
    *out = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static pfl_error *read_targets(struct stubs *stubs, const char *section_name, bool lazy)
{
    Elf *elf = stubs->file->elf;
    GElf_Shdr header, symbols_header;
    Elf_Scn *section = pfl_elf_section(stubs->file, section_name, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    Elf_Scn *symbols_section = data ? elf_getscn(elf, header.sh_link) : NULL;
    Elf_Data *symbols = gelf_getshdr(symbols_section, &symbols_header) ? elf_getdata(symbols_section, NULL) : NULL;
    size_t first = stubs->targets.count;
    GElf_Rela relocation;
    for (int i = 0; data && read_relocation(data, header.sh_type, i, &relocation); i++) {
        const char *target = NULL;
        GElf_Sym symbol;
        int symbol_index = (int)GELF_R_SYM(relocation.r_info);
        if (symbol_index && symbols && gelf_getsym(symbols, symbol_index, &symbol)) {
            target = elf_strptr(elf, symbols_header.sh_link, symbol.st_name);
        } else if (lazy) { // An indirect function of this file: the addend is its resolver.
            const struct pfl_symbol *resolver = pfl_symtab_find(stubs->table, (uint64_t)relocation.r_addend);
            target = resolver && resolver->start == (uint64_t)relocation.r_addend ? resolver->name : NULL;
        } else {
            continue;
        }
        TRY(pfl_map_put(&stubs->slots, 0, relocation.r_offset, stubs->targets.count));
        TRY(VEC_PUSH(&stubs->targets, target));
    }
    if (lazy && data) {
        stubs->first_lazy = first;
        stubs->lazy_count = stubs->targets.count - first;
    }
    return NULL;
}

static pfl_error *add_stub(struct stubs *stubs, uint32_t target_index, uint64_t start, uint64_t end)
{
    const char *target = target_index == PFL_NONE ? NULL : stubs->targets.at[target_index];
    if (!target || !*target)
        return NULL;
    SCOPED_BUFFER(text);
    pfl_putf(&text, "%.*s@plt", (int)strcspn(target, "@"), target);
    const char *name = text.failed ? NULL : pfl_arena_copy(&stubs->table->made_names, pfl_buffer_str(&text));
    if (!name)
        return pfl_no_memory();
    struct pfl_symbol symbol = {.start = start, .end = end, .name = name, .binding = STB_GLOBAL, .sized = true};
    return VEC_PUSH(&stubs->table->symbols, symbol);
}

static pfl_error *add_x86_64(struct stubs *stubs, const GElf_Shdr *header, struct pfl_str code)
{
    enum { JUMP_SIZE = 6 }; // ff 25 and a displacement: jmp *slot(%rip)
    size_t size = header->sh_entsize == 8 ? 8 : 16;
    for (size_t stub = 0; stub + size <= code.size; stub += size) {
        uint32_t target = PFL_NONE;
        for (size_t at = stub; target == PFL_NONE && at + JUMP_SIZE <= stub + size; at++) {
            int64_t displacement = (int32_t)load32(code.at + at + 2, false);
            if (load16(code.at + at, false) == 0x25ff)
                target = pfl_map_get(&stubs->slots, 0, header->sh_addr + at + JUMP_SIZE + (uint64_t)displacement);
        }
        TRY(add_stub(stubs, target, header->sh_addr + stub, header->sh_addr + stub + size));
    }
    return NULL;
}

static pfl_error *add_arm64(struct stubs *stubs, const GElf_Shdr *header, struct pfl_str code)
{
    const uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
    for (size_t at = 0; at + 8 <= code.size; at += 4) {
        uint32_t adrp = load32(code.at + at, false), ldr = load32(code.at + at + 4, false);
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) // adrp x16; ldr x17, [x16, #n]
            continue;
        uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
        uint64_t page = ((header->sh_addr + at) & ~UINT64_C(0xfff)) + (uint64_t)((int64_t)(pages << 43) >> 31);
        size_t start = at >= 4 && load32(code.at + at - 4, false) == bti_c ? at - 4 : at, end = at + 8;
        while (end + 4 <= MIN(code.size, at + 24) && load32(code.at + end - 4, false) != br_x17)
            end += 4;
        TRY(add_stub(stubs, pfl_map_get(&stubs->slots, 0, page + (uint64_t)(ldr >> 10 & 0xfff) * 8),
                     header->sh_addr + start, header->sh_addr + end));
    }
    return NULL;
}

static pfl_error *add_in_order(struct stubs *stubs, const GElf_Shdr *header)
{
    static const struct {
        unsigned machine;
        uint64_t lead, size;
    } layouts[] = {{EM_386, 16, 16}, {EM_386, 0, 16},    {EM_ARM, 20, 12},
                   {EM_ARM, 32, 16}, {EM_RISCV, 32, 16}, {EM_S390, 32, 32}};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        uint64_t start = header->sh_addr + layouts[i].lead, size = layouts[i].size;
        if (layouts[i].machine != stubs->file->header.e_machine ||
            header->sh_size != layouts[i].lead + size * stubs->lazy_count)
            continue;
        for (size_t stub = 0; stub < stubs->lazy_count; stub++, start += size)
            TRY(add_stub(stubs, (uint32_t)(stubs->first_lazy + stub), start, start + size));
        break;
    }
    return NULL;
}

static pfl_error *add_all(struct stubs *stubs)
{
    GElf_Shdr header;
    TRY(read_targets(stubs, ".rela.plt", true));
    TRY(read_targets(stubs, ".rel.plt", true));
    if (pfl_elf_section(stubs->file, ".plt.got", &header))
        TRY(read_targets(stubs, ".rela.dyn", false));
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        struct pfl_str code = pfl_elf_bytes(pfl_elf_section(stubs->file, sections[i], &header));
        if (!code.size)
            continue;
        if (stubs->file->header.e_machine == EM_X86_64)
            TRY(add_x86_64(stubs, &header, code));
        else if (stubs->file->header.e_machine == EM_AARCH64)
            TRY(add_arm64(stubs, &header, code));
        else if (i < 2)
            TRY(add_in_order(stubs, &header));
    }
    return NULL;
}

pfl_error *pfl_symtab_add_plt(struct pfl_symtab *table, const struct pfl_elf *file)
{
    struct stubs stubs = {.table = table, .file = file};
    pfl_error *error = add_all(&stubs);
    free(stubs.targets.at);
    pfl_map_free(&stubs.slots);
    return error;
}
