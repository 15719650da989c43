#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/shortage.h"

static bool leads_out(const char *name)
{
    for (const char *part = name; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL)
        if (strcmp(part, "..") == 0 || strncmp(part, "../", 3) == 0)
            return true;
    return false;
}

pfl_error *pfl_make_folders(char *path, unsigned mode)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        pfl_error *error = mkdir(path, mode) == 0 || errno == EEXIST ? NULL : pfl_write_error(path, errno);
        *slash = '/';
        TRY(error);
    }
    return NULL;
}

pfl_error *pfl_check_not_read_only(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    if (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH) && (access(path, W_OK) == 0 || errno != EACCES))
        return NULL;
    return pfl_fail(PFL_USAGE, path, "choose another name for the output, or make the file writable",
                    "is read-only, and would be overwritten");
}

// mkostemp() would ignore the umask, which cannot be read without changing it for all threads.
static pfl_error *create_temporary(struct pfl_folder_file *file)
{
    const char *path = file->path.at;
    for (unsigned attempt = 0; !file->open; attempt++) {
        pfl_buffer_set(&file->temporary, "%.*s.perfloom-%d-%u", (int)(pfl_base_name(path) - path), path, getpid(),
                       attempt);
        TRY(pfl_buffer_check(&file->temporary));
        file->fd = open(file->temporary.at, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        file->open = file->fd >= 0;
        if (!file->open && errno != EEXIST)
            return pfl_write_error(path, errno);
    }
    return NULL;
}

pfl_error *pfl_folder_file_create(const char *folder, const char *name, struct pfl_folder_file *out)
{
    if (!*folder)
        return pfl_usage("name a folder, such as .", "the output folder's name is empty");
    if (leads_out(name))
        return pfl_fail(PFL_USAGE, name, "rename what it is named after", "this name leads out of the output folder");
    pfl_buffer_set(&out->path, "%s%s%s", folder, pfl_str_ends(pfl_cstr(folder), "/") ? "" : "/", name);
    TRY(pfl_buffer_check(&out->path));
    TRY(pfl_check_not_read_only(out->path.at));
    struct stat status;
    if (lstat(out->path.at, &status) == 0 && S_ISDIR(status.st_mode)) // The rename would fail, after all the work.
        return pfl_write_error(out->path.at, EISDIR);
    TRY(pfl_make_folders(out->path.at, 0777));
    return create_temporary(out);
}

static pfl_error *append(struct pfl_folder_file *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file->fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return pfl_write_error(file->path.at, errno);
        done += (size_t)MAX(count, 0);
    }
    return NULL;
}

pfl_error *pfl_folder_file_finish(struct pfl_folder_file *file)
{
    TRY(pfl_check_shortage(NULL));
    file->open = false;
    if (close(file->fd) == 0 && rename(file->temporary.at, file->path.at) == 0)
        return NULL;
    pfl_error *error = pfl_write_error(file->path.at, errno);
    unlink(file->temporary.at);
    return error;
}

void pfl_folder_file_free(struct pfl_folder_file *file)
{
    if (file->open) {
        close(file->fd);
        unlink(file->temporary.at);
    }
    file->open = false;
    pfl_buffer_free(&file->path);
    pfl_buffer_free(&file->temporary);
}

pfl_error *pfl_folder_write(const char *folder, const char *name, struct pfl_str bytes)
{
    SCOPED_FOLDER_FILE(file);
    TRY(pfl_folder_file_create(folder, name, &file));
    TRY(append(&file, bytes.at, bytes.size));
    return pfl_folder_file_finish(&file);
}
