#include "symbols/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/vec.h"
#include "symbols/elf_file.h"

#define OWN_FILES "/proc/self/fd/"

const char *pfl_cache_path(struct pfl_buffer *out, const char *format, ...)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/') // The XDG specification has a relative path ignored.
        pfl_buffer_set(out, "%s/perfloom/", cache);
    else if (home && home[0])
        pfl_buffer_set(out, "%s/.cache/perfloom/", home);
    else
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(out, format, arguments);
    va_end(arguments);
    const char *path = pfl_buffer_cstr(out);
    return out->failed ? NULL : path;
}

// Where it can, the file has no name until it is whole, so that even a killed process leaves nothing behind.
static bool begin_file(const char *path, struct pfl_buffer *temporary, struct pfl_input *out)
{
    pfl_buffer_set(temporary, "%.*s", (int)(pfl_base_name(path) - path), path);
    if (temporary->failed)
        return false;
    pfl_error_free(pfl_make_folders(temporary->at, 0700)); // If it failed, so will the next step.
    *out = (struct pfl_input){.path = path, .fd = -1};
    if (access(OWN_FILES, F_OK) == 0)
        out->fd = open(temporary->at, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (out->fd >= 0) {
        pfl_buffer_set(temporary, OWN_FILES "%d", out->fd);
    } else {
        pfl_puts(temporary, ".part-XXXXXX");
        pfl_buffer_cstr(temporary);
        out->fd = temporary->failed ? -1 : mkostemp(temporary->at, O_CLOEXEC);
    }
    return out->fd >= 0;
}

static bool end_file(const struct pfl_input *file, const char *temporary, bool whole)
{
    if (pfl_str_starts(pfl_cstr(temporary), OWN_FILES)) {
        if (whole)
            unlink(file->path);
        whole = whole && linkat(AT_FDCWD, temporary, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) == 0;
        close(file->fd);
        return whole;
    }
    if (close(file->fd) == 0 && whole && rename(temporary, file->path) == 0)
        return true;
    unlink(temporary);
    return false;
}

bool pfl_cache_write(const char *path, const struct pfl_str *parts, size_t count)
{
    SCOPED_BUFFER(temporary);
    struct pfl_input file;
    if (!begin_file(path, &temporary, &file))
        return false;
    pfl_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        error = pfl_input_append(&file, parts[i].at, parts[i].size);
    bool whole = !error;
    pfl_error_free(error);
    return end_file(&file, temporary.at, whole);
}

bool pfl_cache_copy(const char *path, const struct pfl_input *input, bool synced)
{
    SCOPED_BUFFER(temporary);
    struct pfl_input file;
    if (!begin_file(path, &temporary, &file))
        return false;
    off_t offset = (off_t)input->base, end = (off_t)(input->base + input->size);
    while (offset < end && sendfile(file.fd, input->fd, &offset, (size_t)(end - offset)) > 0) {
    }
    return end_file(&file, temporary.at, offset == end && (!synced || fdatasync(file.fd) == 0));
}

static bool is_fresh(const struct stat *status, int64_t seconds)
{
    return llabs(time(NULL) - status->st_mtime) < seconds;
}

bool pfl_cache_is_fresh(const char *path, int64_t seconds)
{
    struct stat status;
    return stat(path, &status) == 0 && is_fresh(&status, seconds);
}

void pfl_cache_prune(const char *folder, int64_t seconds)
{
    SCOPED_BUFFER(path);
    DIR *listing = pfl_cache_path(&path, "%s", folder) ? opendir(path.at) : NULL;
    if (!listing)
        return;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode) &&
            !is_fresh(&status, seconds))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

struct entry {
    int64_t time, size;
    char name[NAME_MAX + 1];
};

static int newest_first(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return ORDER(b->time, a->time);
}

static pfl_error *trim(DIR *listing, int64_t most_bytes)
{
    SCOPED_VEC VEC(struct entry) entries = {0};
    struct stat status;
    for (const struct dirent *found; (found = readdir(listing));) {
        if (fstatat(dirfd(listing), found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct entry entry = {pfl_file_time(status.st_mtim), MIN(status.st_size, most_bytes) + status.st_blksize};
        memcpy(entry.name, found->d_name, strnlen(found->d_name, NAME_MAX));
        TRY(VEC_PUSH(&entries, entry));
    }
    VEC_SORT(&entries, newest_first);
    int64_t total = 0;
    for (size_t i = 0; i < entries.count; i++) {
        total += entries.at[i].size;
        if (total > most_bytes)
            unlinkat(dirfd(listing), entries.at[i].name, 0);
    }
    return NULL;
}

void pfl_cache_trim(const char *folder, int64_t most_bytes)
{
    SCOPED_BUFFER(path);
    DIR *listing = pfl_cache_path(&path, "%s", folder) ? opendir(path.at) : NULL;
    if (!listing)
        return;
    pfl_error_free(trim(listing, most_bytes));
    closedir(listing);
}
