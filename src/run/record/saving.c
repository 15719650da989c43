#include "run/record/saving.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"

enum { DATA_SIZE_OFFSET = 48 };

static bool holds_something(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size);
}

static pfl_error *check_is_recording(const char *path, const char *hint)
{
    struct stat status;
    char magic[8] = {0};
    SCOPED_INPUT(input);
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size >= (off_t)sizeof magic) {
        TRY(pfl_input_open(path, &input));
        TRY(pfl_input_read(&input, 0, magic, sizeof magic, "the signature"));
    }
    if (memcmp(magic, "PERFILE2", sizeof magic) == 0)
        return NULL;
    return pfl_fail(PFL_USAGE, path, hint, "is not an earlier recording, and would be overwritten");
}

pfl_error *record_check_replaceable(const char *path)
{
    if (!holds_something(path))
        return NULL;
    TRY(check_is_recording(path, "choose another name for the output"));
    SCOPED_BUFFER(old);
    pfl_putf(&old, "%s.old", path);
    TRY(pfl_buffer_check(&old));
    if (!holds_something(pfl_buffer_cstr(&old)))
        return NULL;
    return check_is_recording(old.at, "the recording that is replaced gets this name; move the file away, or choose "
                                      "another name for the output");
}

bool record_is_finished(const struct pfl_pending *file)
{
    SCOPED_INPUT(input);
    uint64_t size = 0;
    pfl_error *error = pfl_input_open(file->path.at, &input);
    pfl_error_free(error ? error : pfl_input_read(&input, DATA_SIZE_OFFSET, &size, sizeof size, "the header"));
    return size != 0;
}

// Only a write shows a quota, and a network file system may not refuse it until the file is closed.
int record_lack_of_room(const char *path, size_t size)
{
    struct stat status;
    struct rlimit limit;
    if (stat(path, &status) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return 0;
    if ((uint64_t)status.st_size + size > limit.rlim_cur)
        return EFBIG;
    int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC), number = 0;
    if (fd < 0)
        return 0;
    static const char block[4096];
    for (size_t done = 0; done < size && !number;) {
        ssize_t written = write(fd, block, MIN(sizeof block, size - done));
        number = written < 0 ? errno : 0;
        done += (size_t)MAX(written, 1);
    }
    number = close(fd) != 0 && !number ? errno : number;
    (void)!truncate(path, status.st_size);
    return number == ENOSPC || number == EDQUOT || number == EFBIG ? number : 0;
}

pfl_error *record_no_room(const char *path, int number)
{
    if (number == EFBIG)
        return pfl_fail(PFL_WRITE_FAILED, path, "raise `ulimit -f`, or record less",
                        "the recording has reached the limit on the size of a file");
    return pfl_fail(PFL_WRITE_FAILED, path, "free some space, or name another disk with -o", "%s",
                    number == EDQUOT ? "the disk quota is used up" : "the disk is full");
}

pfl_error *record_save(struct pfl_pending *file, const char *path)
{
    SCOPED_BUFFER(old);
    pfl_putf(&old, "%s.old", path);
    pfl_error *error = pfl_buffer_check(&old);
    struct stat status;
    bool replaces = !error && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
    if (replaces && rename(path, pfl_buffer_cstr(&old)) != 0)
        error = pfl_write_error(old.at, errno);
    error = error ? error : pfl_pending_keep(file, path);
    return error ? record_set_aside(file, path, error) : NULL;
}

pfl_error *record_set_aside(struct pfl_pending *file, const char *path, pfl_error *failure)
{
    if (pfl_pending_size(file) <= 0)
        return failure;
    SCOPED_BUFFER(name);
    struct stat status;
    pfl_buffer_set(&name, "%s.failed", path);
    for (unsigned number = 2; !name.failed && lstat(pfl_buffer_cstr(&name), &status) == 0; number++)
        pfl_buffer_set(&name, "%s.%u.failed", path, number);
    bool renamed = !name.failed && rename(file->path.at, name.at) == 0;
    pfl_error *error = pfl_fail(failure->code, NULL, failure->hint, "%s; what was written is kept as %s",
                                failure->message, renamed ? name.at : file->path.at);
    file->path.size = 0;
    pfl_error_free(failure);
    return error;
}
