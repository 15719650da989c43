#include "symbols/search.h"

#include <zlib.h>

#include "base/bytes.h"
#include "base/text.h"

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

static void offer_perf_cache(struct pfl_buffer *paths, struct pfl_str id, const char *suffix)
{
    const char *folder = getenv("PERF_BUILDID_DIR");
    offer_by_id(paths, folder ? folder : getenv("HOME"), folder ? "" : "/.debug", id, suffix);
}

// With --symfs, this machine's files are used only where a build id proves them right.
static void offer_mapped_files(const struct pfl_wanted *wanted, struct pfl_buffer *paths)
{
    struct pfl_str path = pfl_cstr(wanted->path);
    bool provable = wanted->build_id.size != 0, is_file = wanted->path[0] == '/';
    if (provable && pfl_str_ends(path, " (deleted)"))
        path.size -= strlen(" (deleted)");
    const char *base = pfl_base_name(wanted->path);
    if (wanted->symfs && is_file)
        offer(paths, "%s%.*s", wanted->symfs, STR_ARGS(path));
    if (wanted->symfs && base != wanted->path + 1)
        offer(paths, "%s/%.*s", wanted->symfs, (int)(path.at + path.size - base), base);
    if (is_file && (provable || !wanted->symfs))
        offer(paths, "%.*s", STR_ARGS(path));
    offer_perf_cache(paths, wanted->build_id, is_file ? "/elf" : "/vdso");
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

pfl_error *pfl_find_mapped_file(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    SCOPED_BUFFER(paths);
    offer_mapped_files(wanted, &paths);
    TRY(pfl_buffer_check(&paths));
    for (size_t at = 0; at < paths.size && !module->mapped.elf; at += strlen(paths.at + at) + 1)
        TRY(try_mapped_file(wanted, paths.at + at, module));
    if (module->mapped.elf || module->state != PFL_MODULE_MISSING)
        return NULL;
    if (wanted->path[0] == '/')
        pfl_buffer_set(&module->detail, "there is no %s", paths.at);
    else
        pfl_buffer_set(&module->detail, "it is not a file, and perf's build-id cache has no copy");
    return NULL;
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
    const char *found = module->detail.at, *roots[] = {wanted->symfs, ""};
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
    offer_perf_cache(paths, module->mapped.build_id, "/debug");
}

static bool belongs(const struct pfl_module *module, struct debug_link link)
{
    GElf_Shdr header;
    if (!pfl_elf_section_of_type(&module->debug, SHT_SYMTAB, &header))
        return false;
    if (module->mapped.build_id.size)
        return pfl_str_order(module->mapped.build_id, module->debug.build_id) == 0;
    size_t size = 0;
    const char *bytes = elf_rawfile(module->debug.elf, &size);
    return link.name && bytes && crc32_z(0, (const Bytef *)bytes, size) == link.checksum;
}

pfl_error *pfl_find_debug_file(const struct pfl_wanted *wanted, struct pfl_module *module)
{
    struct debug_link link = debug_link_of(&module->mapped);
    SCOPED_BUFFER(paths);
    TRY(pfl_buffer_check(&module->detail));
    offer_debug_files(wanted, module, link.name, &paths);
    TRY(pfl_buffer_check(&paths));
    const char *refused = NULL;
    for (size_t at = 0; at < paths.size; at += strlen(paths.at + at) + 1) {
        const char *path = paths.at + at;
        pfl_error *error = pfl_elf_open(path, &module->debug);
        if (error && !pfl_error_blames_input(error))
            return error;
        if (!error && belongs(module, link)) {
            pfl_buffer_set(&module->detail, "%s", path);
            return NULL;
        }
        if (!refused && (!error || error->code != PFL_NOT_FOUND) && strcmp(path, module->detail.at) != 0)
            refused = path;
        pfl_error_free(error);
        pfl_elf_close(&module->debug);
    }
    if (refused)
        pfl_putf(&module->detail, " is stripped, and %s is not its debug file", refused);
    else
        pfl_puts(&module->detail, " is stripped, and has no debug file beside it or under " DEBUG_ROOT);
    return NULL;
}
