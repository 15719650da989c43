#include "symbols/symtab.h"

#include "base/map.h"

void pfl_symtab_free(struct pfl_symtab *table)
{
    free(TAKE(table->symbols.at));
    pfl_ranges_free(&table->ranges);
    pfl_arena_free(&table->made_names);
}

// Labels are how assembly files name code. Names that start with $ or .L mark only where code and data change.
static bool names_code(const GElf_Sym *symbol, const char *name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info), visibility = GELF_ST_VISIBILITY(symbol->st_other);
    if (type == STT_NOTYPE)
        return visibility != STV_HIDDEN && visibility != STV_INTERNAL && name[0] != '$' && strncmp(name, ".L", 2) != 0;
    return type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT;
}

// .symtab has NAME@@VERSION for the default version and NAME@VERSION for any other. .dynsym has a section for that.
static pfl_error *take_version(struct pfl_symtab *table, Elf_Data *versions, int index, struct pfl_symbol *symbol)
{
    enum { NOT_DEFAULT = 0x8000 };
    GElf_Versym version;
    symbol->obsolete = versions && gelf_getversym(versions, index, &version) && version & NOT_DEFAULT;
    const char *name = symbol->name, *at = strchr(name + 1, '@');
    // A local symbol may have a version too, but there `@` also marks stubs, and is a part of Go's names.
    if (!at || (symbol->binding == STB_LOCAL && at[1] != '@' && !(at[1] >= 'A' && at[1] <= 'Z')))
        return NULL;
    symbol->obsolete = at[1] != '@';
    symbol->name = pfl_arena_copy(&table->made_names, (struct pfl_str){name, (size_t)(at - name)});
    return symbol->name ? NULL : pfl_no_memory();
}

// Other languages put copies of one function into several units.
static const char *as_unit(const char *file)
{
    static const char *const endings[] = {".c", ".cc", ".cpp", ".cxx", ".C", ".m", ".mm"};
    for (size_t i = 0; file && i < COUNT_OF(endings); i++)
        if (pfl_str_ends(pfl_cstr(file), endings[i]))
            return pfl_base_name(file);
    return NULL;
}

// A local symbol may also be a compiler's clone of an inline function or a template, which is one function.
static bool may_be_static(const char *name)
{
    return name[0] != '_' || name[1] != 'Z' || name[2] == 'L' || strstr(name, "_GLOBAL__N_");
}

pfl_error *pfl_symtab_add_elf(struct pfl_symtab *table, const struct pfl_elf *file, uint32_t section_type)
{
    GElf_Shdr header, home = {0};
    Elf_Scn *section = pfl_elf_section_of_type(file, section_type, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr unused;
    Elf_Scn *versioning = section_type == SHT_DYNSYM ? pfl_elf_section_of_type(file, SHT_GNU_versym, &unused) : NULL;
    Elf_Data *versions = versioning ? elf_getdata(versioning, NULL) : NULL;
    size_t home_index = SHN_UNDEF;
    GElf_Sym symbol;
    const char *unit = NULL;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            unit = as_unit(elf_strptr(file->elf, header.sh_link, symbol.st_name));
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE)
            continue;
        if (symbol.st_shndx != home_index && !gelf_getshdr(elf_getscn(file->elf, symbol.st_shndx), &home))
            home.sh_flags = 0;
        home_index = symbol.st_shndx;
        const char *name = home.sh_flags & SHF_EXECINSTR ? elf_strptr(file->elf, header.sh_link, symbol.st_name) : NULL;
        if (!name || !*name || !names_code(&symbol, name))
            continue;
        bool thumb = file->header.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) != STT_NOTYPE;
        uint64_t start = symbol.st_value & ~(uint64_t)thumb;
        // Between two exported symbols lie functions that were stripped, so one of those without a size cannot reach.
        uint64_t reach = section_type == SHT_DYNSYM ? start + 1 : home.sh_addr + home.sh_size;
        struct pfl_symbol entry = {.start = start,
                                   .end = symbol.st_size ? start + symbol.st_size : reach,
                                   .name = name,
                                   .binding = GELF_ST_BIND(symbol.st_info),
                                   .sized = symbol.st_size != 0};
        entry.unit = unit && entry.binding == STB_LOCAL && may_be_static(name) ? unit : NULL;
        TRY(take_version(table, versions, i, &entry));
        if (entry.end > start)
            TRY(VEC_PUSH(&table->symbols, entry));
    }
    return NULL;
}

// glibc and GCC make these so that a library's calls of its own functions need no PLT.
static bool is_internal_alias(const char *name)
{
    return strncmp(name, "__GI_", strlen("__GI_")) == 0 || strstr(name, ".localalias");
}

// glibc exports its mathematics once more for each _FloatN type: `sqrt` is also `sqrtf64` and `f32xsqrtf64`.
static bool is_float_alias(const struct pfl_symbol *symbol)
{
    const char *name = symbol->name;
    return symbol->binding == STB_WEAK && (strstr(name, "f32") || strstr(name, "f64") || strstr(name, "f128"));
}

// The name that programs call is often a weak alias, as `nanosleep` is of `__nanosleep`.
static int by_merit(const struct pfl_symbol *a, const struct pfl_symbol *b)
{
    int order = ORDER(b->sized, a->sized);
    order = order ? order : ORDER(is_internal_alias(a->name), is_internal_alias(b->name));
    order = order ? order : ORDER(a->binding == STB_LOCAL, b->binding == STB_LOCAL);
    order = order ? order : ORDER(a->obsolete, b->obsolete);
    order = order ? order : ORDER(strspn(a->name, "_"), strspn(b->name, "_"));
    order = order ? order : ORDER(a->binding == STB_WEAK, b->binding == STB_WEAK);
    order = order ? order : ORDER(is_float_alias(a), is_float_alias(b));
    return order ? order : ORDER(strlen(b->name), strlen(a->name));
}

pfl_error *pfl_symtab_finish(struct pfl_symtab *table)
{
    TRY(VEC_SORT_BY_ADDRESS(&table->symbols));
    struct pfl_symbol *symbols = table->symbols.at;
    size_t kept = 0;
    uint64_t covered = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        struct pfl_symbol symbol = symbols[i], *before = kept ? &symbols[kept - 1] : NULL;
        // Among equal aliases, the one added first stands.
        for (; i + 1 < table->symbols.count && symbols[i + 1].start == symbol.start; i++)
            symbol = by_merit(&symbols[i + 1], &symbol) < 0 ? symbols[i + 1] : symbol;
        if (!symbol.sized && symbol.start < covered) // A label inside a function does not split it.
            continue;
        if (before && !before->sized)
            before->end = MIN(before->end, symbol.start);
        covered = symbol.sized ? MAX(covered, symbol.end) : covered;
        symbols[kept++] = symbol;
    }
    TRY(VEC_RESERVE(&table->ranges.list, kept));
    table->symbols.count = table->ranges.list.count = kept;
    for (uint32_t i = 0; i < kept; i++)
        table->ranges.list.at[i] = (struct pfl_range){symbols[i].start, symbols[i].end, i};
    return pfl_ranges_finish(&table->ranges);
}

static uint64_t hash_of(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++)
        hash = hash * 1000003 + (uint8_t)*name;
    return hash;
}

pfl_error *pfl_symtab_find_namesakes(struct pfl_symtab *table)
{
    struct pfl_symbol *symbols = table->symbols.at;
    SCOPED_MAP(statics); // The first of each name.
    for (int are_static = 1; are_static >= 0; are_static--) {
        for (size_t i = 0; i < table->symbols.count && (are_static || statics.entries); i++) {
            struct pfl_symbol *symbol = &symbols[i];
            if ((symbol->unit != NULL) != are_static || !may_be_static(symbol->name))
                continue;
            uint64_t hash = hash_of(symbol->name);
            uint32_t first = pfl_map_get(&statics, 0, hash);
            if (first == PFL_NONE && are_static)
                TRY(pfl_map_put(&statics, 0, hash, i));
            if (first == PFL_NONE || strcmp(symbols[first].name, symbol->name) != 0 ||
                (are_static && strcmp(symbols[first].unit, symbol->unit) == 0))
                continue;
            symbols[first].has_namesake = true;
            symbol->has_namesake = are_static;
        }
    }
    for (size_t i = 0; i < table->symbols.count; i++) {
        if (symbols[i].has_namesake)
            symbols[i].name = pfl_arena_copy(&table->made_names, pfl_cstr(symbols[i].name));
        if (!symbols[i].name)
            return pfl_no_memory();
    }
    return NULL;
}

const struct pfl_symbol *pfl_symtab_find(const struct pfl_symtab *table, uint64_t address)
{
    uint32_t index = pfl_ranges_find(&table->ranges, address);
    return index == PFL_NONE ? NULL : &table->symbols.at[index];
}
