#include "symbols/search.h"

#include <zlib.h>

#include "base/bytes.h"
#include "base/text.h"
#include "symbols/apk.h"
#include "symbols/debuginfod.h"
#include "symbols/embedded.h"
#include "symbols/kept.h"

#define DEBUG_ROOT "/usr/lib/debug"

enum { SHORT_ID = 6 };

/** Paths to try in turn, each followed by a NUL. */
static void offer(struct pfl_buffer *paths, const char *format, ...) PRINTF(2);

static void offer(struct pfl_buffer *paths, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(paths, format, arguments);
    va_end(arguments);
    pfl_putc(paths, '\0');
}

static void offer_by_id(struct pfl_buffer *paths, const char *root, const char *folder, struct pfl_str id,
                        const char *suffix)
{
    if (!root || id.size < 2)
        return;
    pfl_putf(paths, "%s%s/.build-id/%02x/", root, folder, (uint8_t)id.at[0]);
    pfl_put_hex(paths, (struct pfl_str){id.at + 1, id.size - 1});
    offer(paths, "%s", suffix);
}

void pfl_put_perf_cache_path(struct pfl_buffer *paths, struct pfl_str build_id, const char *suffix)
{
    const char *folder = getenv("PERF_BUILDID_DIR");
    offer_by_id(paths, folder ? folder : getenv("HOME"), folder ? "" : "/.debug", build_id, suffix);
}

static void offer_kept(struct pfl_buffer *paths, struct pfl_str build_id, const char *suffix)
{
    SCOPED_BUFFER(path);
    if (pfl_kept_binary_path(&path, build_id))
        offer(paths, "%s%s", path.at, suffix);
}

// With --symfs, this machine's files are used only where a build id proves them right.
static void offer_mapped_files(const struct pfl_wanted *wanted, struct pfl_buffer *paths)
{
    struct pfl_str path = pfl_cstr(wanted->path);
    bool provable = wanted->build_id.size != 0, is_file = wanted->path[0] == '/';
    if (provable && pfl_str_ends(path, " (deleted)"))
        path.size -= strlen(" (deleted)");
    const char *base = pfl_base_name(wanted->path);
    const char *apk_end = pfl_apk_end(wanted->path);
    if (wanted->symfs && is_file && !apk_end) // The copy in an APK is stripped, so it comes later.
        offer(paths, "%s%.*s", wanted->symfs, STR_ARGS(path));
    if (wanted->symfs && base != wanted->path + 1)
        offer(paths, "%s/%.*s", wanted->symfs, (int)(path.at + path.size - base), base);
    if (wanted->symfs && provable) { // As in simpleperf's binary_cache.
        pfl_putf(paths, "%s/", wanted->symfs);
        pfl_put_hex(paths, wanted->build_id);
        offer(paths, "/%s", base);
    }
    const char *apk = apk_end ? memrchr(wanted->path, '/', (size_t)(apk_end - wanted->path)) : NULL;
    for (int whole = 1; wanted->symfs && apk && whole >= 0; whole--)
        offer(paths, "%s%s", wanted->symfs, whole ? wanted->path : apk);
    if (is_file && (provable || !wanted->symfs))
        offer(paths, "%.*s", STR_ARGS(path));
    offer_kept(paths, wanted->build_id, "");
    pfl_put_perf_cache_path(paths, wanted->build_id, is_file ? "/elf" : "/vdso");
}

static void put_short_id(struct pfl_buffer *out, struct pfl_str id)
{
    pfl_put_hex(out, (struct pfl_str){id.at, MIN(id.size, SHORT_ID)});
    pfl_puts(out, id.size ? "" : "none");
}

// Of all the reasons why files would not do, the first of the most telling kind is kept.
static pfl_error *try_mapped_file(const struct pfl_wanted *wanted, const char *path, struct pfl_module *module)
{
    pfl_error *error = pfl_elf_open(path, &module->mapped);
    if (error && error->code == PFL_NOT_FOUND && pfl_apk_end(path)) {
        pfl_error_free(error);
        error = pfl_elf_open_in_apk(path, &module->mapped);
    }
    if (error && !pfl_error_blames_input(error))
        return error;
    if (error) {
        if (error->code != PFL_NOT_FOUND && module->state < PFL_MODULE_UNREADABLE) {
            module->state = PFL_MODULE_UNREADABLE;
            pfl_buffer_set(&module->detail, "%s", error->message);
        }
        pfl_error_free(error);
    } else if (!wanted->build_id.size || pfl_same_build_id(wanted->build_id, module->mapped.build_id)) {
        pfl_buffer_set(&module->detail, "%s", path);
        module->at_recorded_path = strcmp(path, wanted->path) == 0;
    } else {
        if (module->state < PFL_MODULE_MISMATCH) {
            module->state = PFL_MODULE_MISMATCH;
            pfl_buffer_set(&module->detail, "%s has build id ", path);
            put_short_id(&module->detail, module->mapped.build_id);
            pfl_puts(&module->detail, ", but the recording has ");
            put_short_id(&module->detail, wanted->build_id);
        }
        pfl_elf_close(&module->mapped);
    }
    return NULL;
}

static void try_own_vdso(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    pfl_open_own_vdso(&module->mapped);
    if (pfl_same_build_id(wanted->build_id, module->mapped.build_id))
        pfl_buffer_set(&module->detail, "the vdso of this kernel has names only for its entry points");
    else
        pfl_elf_close(&module->mapped);
}

static bool is_debug_only(const struct pfl_elf *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; file->elf && (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
            return header.sh_type == SHT_NOBITS;
    return false;
}

pfl_error *pfl_find_mapped_file(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    SCOPED_BUFFER(paths);
    offer_mapped_files(wanted, &paths);
    TRY(pfl_buffer_check(&paths));
    const char *debug_only = NULL; // It has neither the binary's offsets nor its rules, so it is the last resort.
    for (size_t at = 0; at < paths.size && !module->mapped.elf; at += strlen(paths.at + at) + 1) {
        TRY(try_mapped_file(wanted, paths.at + at, module));
        if (is_debug_only(&module->mapped)) {
            debug_only = debug_only ? debug_only : paths.at + at;
            pfl_elf_close(&module->mapped);
        }
    }
    if (!module->mapped.elf && debug_only)
        TRY(try_mapped_file(wanted, debug_only, module));
    if (!module->mapped.elf && strcmp(wanted->path, "[vdso]") == 0)
        try_own_vdso(wanted, module);
    if (module->mapped.elf)
        return NULL;
    if (module->state == PFL_MODULE_MISSING && wanted->path[0] == '/')
        pfl_buffer_set(&module->detail, "there is no %s", paths.at);
    else if (module->state == PFL_MODULE_MISSING)
        pfl_buffer_set(&module->detail, "it is not a file, and neither this kernel nor perf's build-id cache has it");
    SCOPED_FREE char *fetched = pfl_debuginfod_fetch(wanted->build_id, PFL_EXECUTABLE, &module->detail);
    return fetched ? try_mapped_file(wanted, fetched, module) : NULL;
}

struct debug_link {
    const char *name; /**< NULL if there is none. */
    uint32_t checksum;
};

static struct debug_link debug_link_of(const struct pfl_elf *file)
{
    GElf_Shdr header;
    struct pfl_str bytes = pfl_elf_bytes(pfl_elf_section(file, ".gnu_debuglink", &header));
    size_t name_size = pfl_padded_str(bytes.at, bytes.size).size, checksum_at = (name_size + 4) & ~(size_t)3;
    if (!name_size || checksum_at + 4 > bytes.size)
        return (struct debug_link){0};
    return (struct debug_link){pfl_base_name(bytes.at),
                               load32(bytes.at + checksum_at, file->header.e_ident[EI_DATA] == ELFDATA2MSB)};
}

static void offer_debug_files(const struct pfl_wanted *wanted, const struct pfl_module *module, const char *link,
                              struct pfl_buffer *paths)
{
    const char *found = module->mapped.path, *roots[] = {wanted->symfs, ""};
    int found_folder = (int)(pfl_base_name(found) - found);
    int recorded_folder = (int)(pfl_base_name(wanted->path) - wanted->path);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        offer_by_id(paths, roots[i], DEBUG_ROOT, module->mapped.build_id, ".debug");
    if (link) {
        offer(paths, "%.*s%s", found_folder, found, link);
        offer(paths, "%.*s.debug/%s", found_folder, found, link);
        for (size_t i = 0; i < COUNT_OF(roots); i++)
            if (roots[i])
                offer(paths, "%s" DEBUG_ROOT "%.*s%s", roots[i], recorded_folder, wanted->path, link);
        if (wanted->symfs)
            offer(paths, "%s/%s", wanted->symfs, link);
    }
    offer(paths, "%s.debug", found);
    if (wanted->symfs) { // A debug file may have the binary's own name.
        offer(paths, "%s%s", wanted->symfs, wanted->path);
        offer(paths, "%s/%s", wanted->symfs, pfl_base_name(wanted->path));
        offer(paths, "%s/%s.debug", wanted->symfs, pfl_base_name(wanted->path));
    }
    offer_kept(paths, module->mapped.build_id, ".debug");
    pfl_put_perf_cache_path(paths, module->mapped.build_id, "/debug");
}

/** What a debug file must be. */
struct need {
    struct pfl_str build_id;
    struct debug_link link; /**< Its checksum counts only without a build id. */
    bool dwarf;             /**< Symbols alone are of no use. */
    const char *refused;    /**< The first file that was there, but was not it. */
};

static bool meets(const struct pfl_elf *file, const struct need *need)
{
    GElf_Shdr header;
    bool has_dwarf = pfl_elf_has_dwarf(file) || pfl_elf_section(file, ".debug_str", &header);
    if (!has_dwarf && (need->dwarf || !pfl_elf_section_of_type(file, SHT_SYMTAB, &header)))
        return false;
    if (need->build_id.size)
        return pfl_str_order(need->build_id, file->build_id) == 0;
    size_t size = 0;
    const char *bytes = elf_rawfile(file->elf, &size);
    return need->link.name && bytes && crc32_z(0, (const Bytef *)bytes, size) == need->link.checksum;
}

static pfl_error *try_debug_file(const char *path, struct need *need, struct pfl_elf *out)
{
    pfl_error *error = pfl_elf_open(path, out);
    if (error && !pfl_error_blames_input(error))
        return error;
    if (error || !meets(out, need)) {
        need->refused = need->refused || (error && error->code == PFL_NOT_FOUND) ? need->refused : path;
        pfl_elf_close(out);
    }
    pfl_error_free(error);
    return NULL;
}

// Tries the paths, and then the servers. What those say of a failure goes to `notes`.
static pfl_error *find_debug_file(const struct pfl_buffer *paths, const char *own_path, struct need *need,
                                  struct pfl_elf *out, struct pfl_buffer *notes)
{
    TRY(pfl_buffer_check(paths));
    for (size_t at = 0; at < paths->size && !out->elf; at += strlen(paths->at + at) + 1)
        if (strcmp(paths->at + at, own_path) != 0)
            TRY(try_debug_file(paths->at + at, need, out));
    SCOPED_FREE char *fetched = out->elf ? NULL : pfl_debuginfod_fetch(need->build_id, PFL_DEBUG_INFO, notes);
    struct need of_fetched = *need;
    if (fetched)
        TRY(try_debug_file(fetched, &of_fetched, out));
    if (fetched && !out->elf)
        pfl_puts(notes, "; what debuginfod sent is not of this build");
    return NULL;
}

pfl_error *pfl_find_debug_file(const struct pfl_wanted *wanted, bool stripped, struct pfl_module *module)
{
    struct need need = {module->mapped.build_id, debug_link_of(&module->mapped), !stripped, NULL};
    SCOPED_BUFFER(paths);
    SCOPED_BUFFER(notes);
    offer_debug_files(wanted, module, need.link.name, &paths);
    TRY(find_debug_file(&paths, module->mapped.path, &need, &module->debug, &notes));
    if (!stripped)
        return NULL;
    if (module->debug.elf)
        pfl_buffer_set(&module->detail, "%s", module->debug.path);
    else if (need.refused)
        pfl_putf(&module->detail, " is stripped, and %s is not its debug file%s", need.refused,
                 pfl_buffer_cstr(&notes));
    else
        pfl_putf(&module->detail, " is stripped, and has no debug file beside it or under " DEBUG_ROOT "%s",
                 pfl_buffer_cstr(&notes));
    return NULL;
}

pfl_error *pfl_find_shared_dwarf(const struct pfl_wanted *wanted, const struct pfl_elf *file, struct pfl_module *module)
{
    GElf_Shdr header;
    struct pfl_str link = pfl_elf_bytes(pfl_elf_section(file, ".gnu_debugaltlink", &header));
    struct pfl_str name = pfl_padded_str(link.at, link.size);
    if (pfl_elf_section(file, ".debug_sup", &header))
        pfl_buffer_set(&module->dwarf_trouble, "its .debug_sup, which dwz -5 wrote, is not followed");
    if (name.size + 1 >= link.size)
        return NULL;
    struct need need = {.build_id = {link.at + name.size + 1, link.size - name.size - 1}, .dwarf = true};
    SCOPED_BUFFER(paths);
    SCOPED_BUFFER(notes);
    SCOPED_FREE char *resolved =
        realpath(file->path, NULL); // A relative name counts from the file, not from a link to it.
    const char *own = resolved ? resolved : file->path, *roots[] = {wanted->symfs, ""};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (roots[i] && name.at[0] == '/')
            offer(&paths, "%s%s", roots[i], name.at);
        offer_by_id(&paths, roots[i], DEBUG_ROOT, need.build_id, ".debug");
    }
    offer(&paths, "%.*s%s", (int)(pfl_base_name(own) - own), own, name.at[0] == '/' ? pfl_base_name(name.at) : name.at);
    TRY(find_debug_file(&paths, own, &need, &module->shared, &notes));
    if (!module->shared.elf)
        pfl_buffer_set(&module->dwarf_trouble, "its DWARF cannot be read without %s%s", name.at,
                       pfl_buffer_cstr(&notes));
    return NULL;
}
