#include "base/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/codec.h"

enum { BLOCK = 64 << 10, WAIT_MS = 100 };

pfl_error *pfl_pipe_open(const char *path, struct pfl_input *out)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return pfl_read_error(path, errno);
    struct stat status;
    bool sized = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    *out = (struct pfl_input){.path = path, .fd = fd, .owns_fd = true, .size = sized ? (uint64_t)status.st_size : 0};
    return NULL;
}

pfl_error *pfl_pipe_read(int fd, struct pfl_meter *meter, char *block, size_t room, size_t *size)
{
    for (*size = 0; *size < room;) {
        int ready = poll(&(struct pollfd){fd, POLLIN, 0}, 1, WAIT_MS);
        ssize_t count = ready > 0 ? read(fd, block + *size, room - *size) : -1;
        if (count == 0)
            break;
        if (count < 0 && ready != 0 && errno != EINTR && errno != EAGAIN)
            return pfl_read_error(meter->path, errno);
        *size += (size_t)MAX(count, 0);
        TRY(pfl_meter_advance(meter, (uint64_t)MAX(count, 0)));
    }
    return NULL;
}

pfl_error *pfl_pipe_drain(int fd, struct pfl_meter *meter, struct pfl_input *temporary)
{
    SCOPED_FREE char *block = NULL;
    TRY(ALLOCATE(block, BLOCK));
    for (size_t size = BLOCK; size == BLOCK;) {
        TRY(pfl_pipe_read(fd, meter, block, BLOCK, &size));
        TRY(pfl_append_unpacked(temporary, (struct pfl_str){block, size}));
    }
    return NULL;
}
