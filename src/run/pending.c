#include "run/pending.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"

pfl_error *pfl_pending_create(const char *folder, const char *suffix, struct pfl_pending *out)
{
    pfl_buffer_set(&out->path, "%s%s/.perfloom-XXXXXX%s", *folder == '-' ? "./" : "", folder, suffix);
    pfl_error *error = pfl_buffer_check(&out->path);
    error = error ? error : pfl_make_folders(out->path.at, 0777);
    if (!error) {
        int fd = mkstemps(out->path.at, (int)strlen(suffix));
        error = fd < 0 || close(fd) != 0 ? pfl_write_error(folder, errno) : NULL;
    }
    if (error)
        out->path.size = 0;
    return error;
}

int64_t pfl_pending_size(const struct pfl_pending *pending)
{
    struct stat status;
    return stat(pending->path.at, &status) == 0 ? status.st_size : -1;
}

pfl_error *pfl_pending_keep(struct pfl_pending *pending, const char *path)
{
    if (rename(pending->path.at, path) != 0)
        return pfl_write_error(path, errno);
    pending->path.size = 0;
    return NULL;
}

void pfl_pending_drop(struct pfl_pending *pending)
{
    if (pending->path.size)
        unlink(pending->path.at);
    pfl_buffer_free(&pending->path);
}
