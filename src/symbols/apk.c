#include "symbols/apk.h"

#include <errno.h>

#include "base/zip_directory.h"

static pfl_error *load_member(const struct pfl_input *zip, const struct pfl_zip_entry *entry, const char *path,
                              struct pfl_elf *out)
{
    struct pfl_caller nobody = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = {&nobody}; // Nothing cancels it.
    SCOPED_INPUT(member);
    uint8_t *bytes;
    TRY(pfl_zip_entry_open(zip, entry, path, &job, &member));
    TRY(pfl_input_load(&member, 0, member.size, "the library", &bytes));
    pfl_elf_adopt((char *)bytes, member.size, out);
    return out->elf ? NULL : pfl_fail(PFL_UNKNOWN_FORMAT, path, NULL, "is not an ELF file");
}

pfl_error *pfl_elf_open_in_apk(const char *path, struct pfl_elf *out)
{
    const char *end = pfl_apk_end(path);
    SCOPED_FREE char *zip_path = strndup(path, (size_t)(end - path));
    if (!zip_path)
        return pfl_no_memory();
    SCOPED_INPUT(zip);
    SCOPED(pfl_zip_directory_free) struct pfl_zip_directory directory = {0};
    TRY(pfl_input_open(zip_path, &zip));
    TRY(pfl_zip_directory_read(&zip, &directory));
    for (size_t i = 0; i < directory.entries.count; i++)
        if (strcmp(directory.entries.at[i].name, end + strlen("!/")) == 0)
            return load_member(&zip, &directory.entries.at[i], path, out);
    return pfl_read_error(path, ENOENT);
}
