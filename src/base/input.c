#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/pages.h"

pfl_error *pfl_input_open(const char *path, struct pfl_input *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return pfl_read_error(path, errno);
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return pfl_fail(PFL_UNREADABLE, path, "use a plain file; this one is read more than once",
                        "is not a regular file");
    }
    *out = (struct pfl_input){.path = path, .fd = fd, .owns_fd = true, .size = (uint64_t)status.st_size};
    return NULL;
}

void pfl_input_close(struct pfl_input *input)
{
    if (input->owns_fd)
        close(input->fd);
    input->owns_fd = false;
}

pfl_error *pfl_input_require(const struct pfl_input *input, uint64_t offset, uint64_t size, const char *what)
{
    if (offset > input->size)
        return pfl_truncated(input->path, input->size, "the file ends before %s, which starts at byte %" PRIu64, what,
                             offset);
    if (size > input->size - offset)
        return pfl_truncated(input->path, input->size,
                             "the file ends inside %s, after %" PRIu64 " of its %" PRIu64 " bytes", what,
                             input->size - offset, size);
    return NULL;
}

pfl_error *pfl_input_read(const struct pfl_input *input, uint64_t offset, void *out, size_t size, const char *what)
{
    TRY(pfl_input_require(input, offset, size, what));
    // On AMD's Zen 3, the kernel copies four times more slowly to a place that lies just past its source within a page.
    // That is where malloc() puts a large block. Reading to a little further on, and moving that back, is faster.
    enum { PAGE = 4096, TOO_CLOSE = 32, DETOUR = 64 };
    size_t past = ((uintptr_t)out - (input->base + offset)) % PAGE;
    if (past && past < TOO_CLOSE && size >= PAGE) {
        TRY(pfl_input_read(input, offset, (char *)out + DETOUR, size - DETOUR, what));
        memmove(out, (char *)out + DETOUR, size - DETOUR);
        return pfl_input_read(input, offset + size - DETOUR, (char *)out + size - DETOUR, DETOUR, what);
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(input->fd, (char *)out + done, size - done, (off_t)(input->base + offset + done));
        if (count == 0)
            return pfl_error_at(PFL_TRUNCATED, input->path, offset + done, "wait until nothing is writing it",
                                "the file shrank while it was being read");
        if (count < 0 && errno != EINTR)
            return pfl_read_error(input->path, errno);
        done += (size_t)MAX(count, 0);
    }
    return NULL;
}

pfl_error *pfl_input_load(const struct pfl_input *input, uint64_t offset, uint64_t size, const char *what,
                          uint8_t **out)
{
    TRY(pfl_input_require(input, offset, size, what));
    SCOPED_FREE uint8_t *bytes = pfl_allocate_large(MAX(size, 1));
    if (!bytes)
        return pfl_no_memory();
    TRY(pfl_input_read(input, offset, bytes, size, what));
    *out = TAKE(bytes);
    return NULL;
}

const char *pfl_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static pfl_error *temporary_error(int number)
{
    return pfl_error_with_hint(pfl_write_error(pfl_temporary_folder(), number),
                               "packed and piped inputs are unpacked there; set TMPDIR to a folder with room");
}

pfl_error *pfl_input_create_temporary(const char *path, struct pfl_input *out)
{
    int fd = open(pfl_temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0) { // Network file systems have no O_TMPFILE.
        SCOPED_BUFFER(name);
        pfl_buffer_set(&name, "%s/perfloom-XXXXXX", pfl_temporary_folder());
        TRY(pfl_buffer_check(&name));
        fd = mkostemp(name.at, O_CLOEXEC);
        if (fd < 0)
            return temporary_error(errno);
        unlink(name.at);
    }
    *out = (struct pfl_input){.path = path, .fd = fd, .owns_fd = true};
    return NULL;
}

pfl_error *pfl_input_append(struct pfl_input *temporary, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(temporary->fd, (const char *)bytes + done, size - done, (off_t)(temporary->size + done));
        if (count < 0 && errno != EINTR)
            return temporary_error(errno);
        done += (size_t)MAX(count, 0);
    }
    temporary->size += size;
    return NULL;
}
