#include "trace/pipe.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/archive.h"
#include "trace/detect.h"

enum { PIPE_BLOCK = 64 << 10, PIPE_WAIT_MS = 100 };

// Fills `block` as far as the pipe goes.
static pfl_error *read_pipe(int fd, struct pfl_meter *meter, char *block, size_t room, size_t *size)
{
    for (*size = 0; *size < room;) {
        TRY(pfl_meter_advance(meter, 0));
        int ready = poll(&(struct pollfd){fd, POLLIN, 0}, 1, PIPE_WAIT_MS);
        ssize_t count = ready > 0 ? read(fd, block + *size, room - *size) : -1;
        if (count == 0)
            break;
        if (count < 0 && ready != 0 && errno != EINTR && errno != EAGAIN)
            return pfl_read_error(meter->path, errno);
        *size += (size_t)MAX(count, 0);
    }
    return NULL;
}

pfl_error *pfl_save_pipe(struct pfl_store *store, const struct pfl_job *job, int fd, const char *path)
{
    if (isatty(fd))
        return pfl_usage("pipe a recording in, or name a file", "%s is a terminal", path);
    if (pfl_store_find(store, path))
        return pfl_usage("name it once", "%s can only be read once", path);
    struct pfl_meter meter = {job, "receiving", path, 0, 0};
    SCOPED_FREE char *block = NULL;
    TRY(ALLOCATE(block, PIPE_BLOCK));
    struct pfl_str head = {block, 0};
    TRY(read_pipe(fd, &meter, block, PFL_HEAD_SIZE, &head.size));
    if (!pfl_is_worth_unpacking("", head)) // It may never end.
        return pfl_unknown_file(path, head);
    uint64_t start;
    TRY(pfl_store_begin(store, &start));
    for (size_t size = head.size; size;) {
        TRY(pfl_input_append(&store->spool, block, size));
        TRY(read_pipe(fd, &meter, block, PIPE_BLOCK, &size));
    }
    return pfl_store_name(store, path, (struct pfl_extent){start, store->spool.size - start}, &path);
}
