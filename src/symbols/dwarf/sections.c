#include "symbols/dwarf/sections.h"

#include <libdeflate.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/bytes.h"
#include "base/pages.h"
#include "symbols/dwarf/lazy_info.h"

enum { MOST_EXPANSION = 1032, COMPRESSED_BY_ZSTD = 2, SMALLEST_LAZY = 16 << 20 };

static const char *const names[PFL_DEBUG_SECTIONS] = {"info",     "str",      "line",        "abbrev", "ranges",
                                                      "rnglists", "line_str", "str_offsets", "addr",   "cu_index"};

// A section named .zdebug_* has GNU's older header. One that cannot be inflated counts as missing.
static struct pfl_section section_of(const struct pfl_elf *file, struct pfl_str stored, bool has_header, bool is_gnu)
{
    if (!has_header && !(is_gnu && pfl_str_starts(stored, "ZLIB")))
        return (struct pfl_section){.stored = stored, .size = stored.size};
    struct cursor in = cursor_over(stored.at, stored.size, !has_header || file->header.e_ident[EI_DATA] == ELFDATA2MSB);
    bool wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
    uint32_t type = take32(&in);
    take_bytes(&in, has_header && wide ? 4 : 0);
    uint64_t size = wide || !has_header ? take64(&in) : take32(&in);
    take_bytes(&in, !has_header ? 0 : wide ? 8 : 4);
    bool is_zlib = !has_header || type == ELFCOMPRESS_ZLIB;
    if (in.overrun || !size || size / MOST_EXPANSION > cursor_left(&in) || (!is_zlib && type != COMPRESSED_BY_ZSTD))
        return (struct pfl_section){0};
    return (struct pfl_section){.stored = {(const char *)in.pos, cursor_left(&in)},
                                .size = size,
                                .packing = is_zlib ? PFL_STORED_ZLIB : PFL_STORED_ZSTD};
}

static unsigned kind_of(const char *name, const char *suffix)
{
    for (unsigned kind = 0; kind < PFL_DEBUG_SECTIONS; kind++)
        if (pfl_str_starts(pfl_cstr(name), names[kind]) &&
            strcmp(name + strlen(names[kind]), kind == PFL_DEBUG_CU_INDEX ? "" : suffix) == 0)
            return kind;
    return PFL_DEBUG_SECTIONS;
}

void pfl_sections_find(const struct pfl_elf *file, const char *suffix, struct pfl_sections *out)
{
    *out = (struct pfl_sections){.big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB};
    size_t section_names, size = 0;
    const char *image = file->elf ? elf_rawfile(file->elf, &size) : NULL;
    if (!image || elf_getshdrstrndx(file->elf, &section_names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(file->elf, section_names, header.sh_name) : NULL;
        bool is_gnu = pfl_str_starts(pfl_cstr(name), ".zdebug_");
        if (!name || (!is_gnu && !pfl_str_starts(pfl_cstr(name), ".debug_")) || header.sh_type == SHT_NOBITS ||
            (header.sh_flags & SHF_GROUP) || header.sh_offset > size || header.sh_size > size - header.sh_offset)
            continue;
        unsigned kind = kind_of(name + strlen(".debug_") + is_gnu, suffix);
        if (kind == PFL_DEBUG_SECTIONS)
            continue;
        // In a .dwo file of GCC, each type may have a .debug_info.dwo, and the code has the last.
        out->of[kind] = section_of(file, (struct pfl_str){image + header.sh_offset, header.sh_size},
                                   header.sh_flags & SHF_COMPRESSED, is_gnu);
        out->of[kind].is_mapped = file->is_mapped;
    }
}

void pfl_sections_free(struct pfl_sections *sections)
{
    pfl_lazy_info_destroy(sections->of[PFL_DEBUG_ENTRIES].lazy);
    for (unsigned kind = 0; kind < PFL_DEBUG_SECTIONS; kind++)
        free(sections->of[kind].inflated);
    *sections = (struct pfl_sections){0};
}

void pfl_section_release(const struct pfl_section *section, size_t from, size_t to)
{
    size_t page = (size_t)getpagesize(), first = from + -(uintptr_t)(section->stored.at + from) % page;
    if (section->is_mapped && first + page <= to)
        madvise((char *)section->stored.at + first, (to - first) / page * page, MADV_DONTNEED);
}

static pfl_error *inflate_section(struct pfl_section *section)
{
    SCOPED_FREE void *bytes = pfl_allocate_large(section->size);
    if (!bytes)
        return pfl_no_memory();
    bool whole;
    if (section->packing == PFL_STORED_ZSTD) {
        size_t size = ZSTD_decompress(bytes, section->size, section->stored.at, section->stored.size);
        if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
            return pfl_no_memory();
        whole = size == section->size;
    } else {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        if (!inflater)
            return pfl_no_memory();
        whole = libdeflate_zlib_decompress(inflater, section->stored.at, section->stored.size, bytes, section->size,
                                           NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
    pfl_section_release(section, 0, section->stored.size);
    section->bytes = whole ? (struct pfl_str){bytes, section->size} : (struct pfl_str){0};
    section->inflated = whole ? TAKE(bytes) : NULL;
    return NULL;
}

struct loading {
    struct pfl_sections *sections;
    const struct pfl_job *job;
    unsigned kinds[PFL_DEBUG_SECTIONS];
};

static pfl_error *load_section(void *context, size_t index, unsigned slot)
{
    const struct loading *loading = context;
    unsigned kind = loading->kinds[index];
    struct pfl_section *section = &loading->sections->of[kind];
    bool is_package = loading->sections->of[PFL_DEBUG_CU_INDEX].size; // Its units are not opened where they lie.
    TRY(pfl_job_check(loading->job));
    if (section->packing == PFL_STORED_PLAIN)
        section->bytes = section->stored;
    else if (kind == PFL_DEBUG_ENTRIES && section->packing == PFL_STORED_ZLIB && section->size >= SMALLEST_LAZY &&
             !is_package)
        TRY(pfl_lazy_info_open(section, loading->sections->big_endian, loading->job));
    else
        TRY(inflate_section(section));
    if (kind == PFL_DEBUG_STR || kind == PFL_DEBUG_LINE_STR)
        while (section->bytes.size && section->bytes.at[section->bytes.size - 1])
            section->bytes.size--;
    section->is_loaded = true;
    return NULL;
}

pfl_error *pfl_sections_load(struct pfl_sections *sections, const struct pfl_job *job, bool with_lines)
{
    struct loading loading = {sections, job};
    size_t count = 0;
    for (unsigned kind = 0; kind < PFL_DEBUG_SECTIONS; kind++)
        if (sections->of[kind].size && !sections->of[kind].is_loaded && (with_lines || kind != PFL_DEBUG_LINE))
            loading.kinds[count++] = kind;
    return pfl_work_on_each(job, &loading, count, load_section);
}

pfl_error *pfl_work_on_each(const struct pfl_job *job, void *context, size_t count,
                            pfl_error *(*work)(void *context, size_t index, unsigned slot))
{
    if (job && count > 1)
        return pfl_pool_run(job->caller->pool,
                            &(struct pfl_pipeline){context, count, (unsigned)count, NULL, work, NULL});
    for (size_t i = 0; i < count; i++)
        TRY(work(context, i, (unsigned)i));
    return NULL;
}
