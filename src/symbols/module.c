#include "symbols/module.h"

#include "base/bytes.h"
#include "symbols/dwarf/reader.h"
#include "symbols/embedded.h"
#include "symbols/search.h"

void pfl_module_unload(struct pfl_module *module)
{
    pfl_dwarf_destroy(module->dwarf);
    pfl_debug_frame_close(&module->debug_frame);
    pfl_rule_set_free(&module->rules);
    pfl_map_free(&module->rule_index);
    dwarf_cfi_end(module->cfi);
    pfl_symtab_free(&module->symtab);
    free(module->segments.at);
    pfl_elf_close(&module->shared);
    pfl_elf_close(&module->mini);
    pfl_elf_close(&module->debug);
    pfl_elf_close(&module->mapped);
    pfl_buffer_free(&module->dwarf_trouble);
    pfl_buffer_free(&module->detail);
    *module = (struct pfl_module){0};
}

// In many kernels, an entry point of the x86 vdso is one jump to a function that has no symbol.
static pfl_error *name_jump_targets(struct pfl_module *module)
{
    enum { JUMP = 0xe9, JUMP_SIZE = 5, LANDING_PAD_SIZE = 4 };
    GElf_Shdr text;
    struct pfl_str code = pfl_elf_bytes(pfl_elf_section(&module->mapped, ".text", &text));
    if (!module->is_vdso || module->mapped.header.e_machine != EM_X86_64 || !code.size)
        return NULL;
    for (size_t i = 0, count = module->symtab.symbols.count; i < count; i++) {
        struct pfl_symbol symbol = module->symtab.symbols.at[i];
        uint64_t size = symbol.end - symbol.start, end = symbol.end - text.sh_addr, start = 0;
        if ((size != JUMP_SIZE && size != JUMP_SIZE + LANDING_PAD_SIZE) || end < size || end > code.size ||
            (uint8_t)code.at[end - JUMP_SIZE] != JUMP)
            continue;
        symbol.start = symbol.end + (uint64_t)(int32_t)load32(code.at + end - sizeof(uint32_t), false);
        if (pfl_symtab_find(&module->symtab, symbol.start))
            continue;
        for (symbol.end = symbol.start; symbol.end - text.sh_addr < code.size &&
                                        pfl_unwind_range_start(&module->unwind_index, symbol.end, &start) &&
                                        start == symbol.start;)
            symbol.end++;
        if (symbol.end > symbol.start)
            TRY(VEC_PUSH(&module->symtab.symbols, symbol));
    }
    return NULL;
}

static pfl_error *load_symbols(struct pfl_module *module, bool stripped)
{
    TRY(pfl_symtab_add_elf(&module->symtab, stripped ? &module->debug : &module->mapped, SHT_SYMTAB));
    if (!module->symtab.symbols.count) {
        TRY(pfl_open_mini_debug_info(&module->mapped, &module->mini));
        TRY(pfl_symtab_add_elf(&module->symtab, &module->mini, SHT_SYMTAB));
        TRY(pfl_symtab_add_go(&module->symtab, &module->go));
        if (module->symtab.symbols.count)
            pfl_buffer_set(&module->detail, "%s", module->mapped.path);
    }
    module->state = module->symtab.symbols.count ? PFL_MODULE_FULL : PFL_MODULE_STRIPPED;
    TRY(pfl_symtab_add_elf(&module->symtab, &module->mapped, SHT_DYNSYM));
    TRY(pfl_symtab_finish(&module->symtab));
    TRY(pfl_symtab_add_plt(&module->symtab, &module->mapped));
    if (module->state == PFL_MODULE_STRIPPED)
        TRY(name_jump_targets(module));
    TRY(pfl_symtab_finish(&module->symtab));
    return pfl_symtab_find_namesakes(&module->symtab);
}

static const struct pfl_elf *file_with_dwarf(const struct pfl_module *module)
{
    return module->debug.elf ? &module->debug : &module->mapped;
}

static pfl_error *load_rest(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    // The segments must be the mapped file's: a split debug file has other offsets.
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(module->mapped.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            TRY(VEC_PUSH(&module->segments, segment));

    GElf_Shdr header;
    bool stripped = !pfl_elf_section_of_type(&module->mapped, SHT_SYMTAB, &header);
    if (module->mapped.path && !pfl_elf_has_dwarf(&module->mapped))
        TRY(pfl_find_debug_file(wanted, stripped, module));
    module->is_loader = pfl_str_starts(pfl_cstr(pfl_base_name(wanted->path)), "ld-");
    module->is_vdso = strcmp(wanted->path, "[vdso]") == 0;
    module->go = pfl_go_table_of(&module->mapped);
    module->unwind_index = pfl_unwind_index_of(&module->mapped);
    TRY(load_symbols(module, stripped));
    const struct pfl_elf *file = file_with_dwarf(module);
    module->has_dwarf = file->path && pfl_elf_has_dwarf(file);
    if (module->has_dwarf)
        TRY(pfl_find_shared_dwarf(wanted, file, module));
    if (module->has_dwarf && !module->dwarf_trouble.size)
        TRY(pfl_dwarf_create(file, &module->shared, &module->dwarf));
    return pfl_buffer_check(&module->detail);
}

pfl_error *pfl_module_load(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    *module = (struct pfl_module){.cfi_lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(pfl_find_mapped_file(wanted, module));
    return module->mapped.elf ? load_rest(wanted, module) : pfl_buffer_check(&module->detail);
}

pfl_error *pfl_module_load_file(const char *path, const char *symfs, struct pfl_module *module)
{
    *module = (struct pfl_module){.cfi_lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(pfl_elf_open(path, &module->mapped));
    if (module->mapped.header.e_type == ET_REL)
        return pfl_fail(PFL_UNSUPPORTED, path, "name the program or library that it is linked into",
                        "is an object file, whose code has no addresses yet");
    pfl_buffer_set(&module->detail, "%s", path);
    SCOPED_FREE char *whole_path = realpath(path, NULL);
    return load_rest(&(struct pfl_wanted){symfs, whole_path ? whole_path : path, module->mapped.build_id}, module);
}

const char *pfl_module_state_name(enum pfl_module_state state)
{
    static const char *const names[] = {"missing", "unreadable", "mismatch", "stripped", "full"};
    return names[state];
}

bool pfl_module_address(const struct pfl_module *module, uint64_t offset, uint64_t *out)
{
    for (size_t i = 0; i < module->segments.count; i++) {
        const GElf_Phdr *segment = &module->segments.at[i];
        if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz) {
            *out = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

pfl_error *pfl_module_prepare(struct pfl_module *module, const struct pfl_job *job, const uint64_t *addresses,
                              size_t count, bool with_lines)
{
    return module->dwarf ? pfl_dwarf_prepare(module->dwarf, job, addresses, count, with_lines) : NULL;
}

// Inlined copies of a function should count with its own code. But DWARF has the name in the source, which may be
// `__libc_free` for what is exported as `free`, and GCC gives a local C++ function no mangled name.
static bool is_better_name(const struct pfl_symbol *own_code, const char *dwarf_name)
{
    return strncmp(own_code->name, "_Z", 2) == 0 ||
           (own_code->binding != STB_LOCAL && pfl_str_starts(pfl_cstr(dwarf_name), "_"));
}

pfl_error *pfl_module_places(struct pfl_module *module, uint64_t address, bool inlined, bool with_lines,
                             struct pfl_places *out)
{
    out->list.count = 0;
    out->trouble = inlined || with_lines ? module->dwarf_trouble.at : NULL;
    if (module->dwarf && (inlined || with_lines))
        TRY(pfl_dwarf_places(module->dwarf, address, with_lines, out));
    TRY(VEC_EXTEND(&out->list, 1, 0));
    out->list.count = inlined ? out->list.count : 1;
    for (size_t i = 1; i < out->list.count; i++) {
        const struct pfl_symbol *copy =
            out->list.at[i].own_copy ? pfl_symtab_find(&module->symtab, out->list.at[i].own_copy) : NULL;
        bool is_namesake = copy && copy->has_namesake && pfl_str_is(pfl_cstr(out->list.at[i].function), copy->name);
        if (is_namesake || (copy && is_better_name(copy, out->list.at[i].function))) {
            out->list.at[i].function = copy->name;
            out->list.at[i].unit = copy->has_namesake ? copy->unit : NULL;
        }
    }
    const struct pfl_symbol *symbol = pfl_symtab_find(&module->symtab, address);
    if (symbol || !inlined) // Whether lines are wanted must not change a name.
        out->list.at[0].function = symbol ? symbol->name : NULL;
    out->list.at[0].unit = symbol && symbol->has_namesake ? symbol->unit : NULL;
    return NULL;
}

static pfl_error *make_rule(struct pfl_module *module, const struct pfl_machine *machine, uint64_t address,
                            struct pfl_rule **out)
{
    if (!module->cfi_opened)
        module->cfi = dwarf_getcfi_elf(module->mapped.elf);
    module->cfi_opened = true;
    TRY(pfl_rule_for_go(pfl_go_frame_at(&module->go, address), machine, out));
    if (!*out)
        TRY(pfl_rule_from_cfi(module->cfi, machine, address, out));
    if (!*out)
        TRY(pfl_rule_for_stub(&module->mapped, machine, address, out));
    if (!*out && module->is_loader)
        TRY(pfl_rule_for_entry(&module->mapped, address, out));
    GElf_Shdr header;
    const struct pfl_elf *file = file_with_dwarf(module);
    if (*out || !(pfl_elf_section(file, ".debug_frame", &header) || pfl_elf_section(file, ".zdebug_frame", &header)))
        return NULL;
    return pfl_rule_from_cfi(pfl_debug_frame_of(file->path, &module->debug_frame), machine, address, out);
}

static pfl_error *find_or_make_rule(struct pfl_module *module, const struct pfl_machine *machine, uint64_t address,
                                    const struct pfl_rule **out)
{
    size_t index = pfl_map_get(&module->rule_index, 0, address);
    if (index == PFL_NONE) {
        struct pfl_rule *rule;
        TRY(make_rule(module, machine, address, &rule));
        TRY(pfl_rule_set_add(&module->rules, rule, &index));
        TRY(pfl_map_put(&module->rule_index, 0, address, index));
    }
    *out = module->rules.rules.at[index];
    return NULL;
}

pfl_error *pfl_module_rule(struct pfl_module *module, const struct pfl_machine *machine, uint64_t offset,
                           struct pfl_rule_set *own, const struct pfl_rule **out)
{
    uint64_t address;
    *out = NULL;
    if (module->mapped.header.e_machine != machine->elf_machine || !pfl_module_address(module, offset, &address))
        return NULL;
    struct pfl_rule *usual = NULL;
    if (!module->go.count)
        TRY(pfl_rule_from_eh_frame(&module->unwind_index, machine, address, &usual));
    if (usual) {
        size_t index;
        TRY(pfl_rule_set_add(own, usual, &index));
        *out = own->rules.at[index];
        return NULL;
    }
    pthread_mutex_lock(&module->cfi_lock);
    pfl_error *error = find_or_make_rule(module, machine, address, out);
    pthread_mutex_unlock(&module->cfi_lock);
    return error;
}
