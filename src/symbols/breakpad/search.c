#include "symbols/breakpad/search.h"

#include <limits.h>

#include "symbols/cache.h"

enum { HASHED_CODE = 4096 };

// The first three fields of a GUID are little-endian numbers. An ELF file's age is always 0.
static void format_debug_id(struct pfl_str build_id, char *out)
{
    static const uint8_t order[PFL_GUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t i = 0; i < PFL_GUID_SIZE; i++) {
        uint8_t byte = order[i] < build_id.size ? (uint8_t)build_id.at[order[i]] : 0;
        *out++ = "0123456789ABCDEF"[byte >> 4];
        *out++ = "0123456789ABCDEF"[byte & 15];
    }
    *out = '0';
}

static struct pfl_str without(struct pfl_str text, const char *suffix)
{
    return (struct pfl_str){text.at, text.size - (pfl_str_ends(text, suffix) ? strlen(suffix) : 0)};
}

static bool is_all_zeros(struct pfl_str bytes)
{
    while (bytes.size && !bytes.at[bytes.size - 1])
        bytes.size--;
    return !bytes.size;
}

pfl_error *pfl_sym_name_of(const char *path, struct pfl_str build_id, struct pfl_sym_name *out)
{
    struct pfl_str module = without(pfl_cstr(pfl_base_name(path)), " (deleted)");
    if (pfl_str_is(module, "[vdso]"))
        module = pfl_cstr("linux-gate.so");
    pfl_buffer_set(&out->module, "%.*s", STR_ARGS(module));
    pfl_buffer_set(&out->file, "%.*s.sym", STR_ARGS(without(module, ".pdb")));
    if (!is_all_zeros(build_id))
        format_debug_id(build_id, out->id);
    // Some servers take a backslash for a slash, even an encoded one.
    out->usable = module.size && !pfl_str_is(module, ".") && !pfl_str_is(module, "..") && out->file.size <= NAME_MAX &&
                  !memchr(module.at, '\\', module.size);
    return pfl_buffer_check(out->module.failed ? &out->module : &out->file);
}

void pfl_sym_name_free(struct pfl_sym_name *name)
{
    pfl_buffer_free(&name->module);
    pfl_buffer_free(&name->file);
}

struct pfl_str pfl_breakpad_build_id(const struct pfl_elf *file, char room[PFL_GUID_SIZE])
{
    if (file->build_id.size)
        return file->build_id;
    GElf_Shdr header;
    size_t file_size = 0;
    const char *image = elf_rawfile(file->elf, &file_size);
    if (!image || !pfl_elf_section(file, ".text", &header) || header.sh_offset > file_size)
        return (struct pfl_str){0};
    // Breakpad takes whole blocks, so the last of a short section reaches past its end.
    size_t size = (MIN(header.sh_size, HASHED_CODE) + PFL_GUID_SIZE - 1) / PFL_GUID_SIZE * PFL_GUID_SIZE;
    memset(room, 0, PFL_GUID_SIZE);
    for (size_t i = 0; i < MIN(size, file_size - header.sh_offset); i++)
        room[i % PFL_GUID_SIZE] = (char)(room[i % PFL_GUID_SIZE] ^ image[header.sh_offset + i]);
    return (struct pfl_str){room, PFL_GUID_SIZE};
}

void pfl_sym_outcome_free(struct pfl_sym_outcome *outcome)
{
    pfl_breakpad_destroy(outcome->found);
    pfl_buffer_free(&outcome->detail);
    *outcome = (struct pfl_sym_outcome){0};
}

void pfl_sym_note(struct pfl_sym_outcome *outcome, const char *format, ...)
{
    pfl_puts(&outcome->detail, outcome->detail.size ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&outcome->detail, format, arguments);
    va_end(arguments);
}

pfl_error *pfl_sym_note_failure(struct pfl_sym_outcome *outcome, pfl_error *error)
{
    if (!error || error->code == PFL_CANCELLED || error->code == PFL_NO_MEMORY)
        return error;
    pfl_sym_note(outcome, "%s", error->message);
    if (error->hint && (error->code == PFL_UNSUPPORTED || error->code == PFL_WRITE_FAILED))
        pfl_putf(&outcome->detail, " (%s)", error->hint);
    outcome->in_doubt = true;
    pfl_error_free(error);
    return NULL;
}

pfl_error *pfl_sym_accept(struct pfl_sym_text *text, const char *id, const struct pfl_job *job,
                          struct pfl_sym_outcome *outcome)
{
    if (id && *id)
        TRY(pfl_sym_text_check_id(text, id));
    const char *path = text->path.at; // The loaded file keeps it.
    bool may_be_cut = text->may_be_cut;
    TRY(pfl_breakpad_load(text, job, &outcome->found));
    pfl_buffer_set(&outcome->detail, "%s%s", path,
                   id && !*id ? " (taken by its name alone: there is no build id)" : "");
    pfl_puts(&outcome->detail, may_be_cut ? ": " PFL_SYM_MAY_BE_CUT : "");
    outcome->in_doubt = may_be_cut;
    return NULL;
}

const char *pfl_sym_cached_path(const struct pfl_sym_name *name, struct pfl_buffer *out)
{
    return pfl_cache_path(out, "symbols/%s/%s/%s", name->module.at, name->id, name->file.at);
}
