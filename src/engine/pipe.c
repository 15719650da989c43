#include "engine/pipe.h"

#include <unistd.h>

#include "base/archive.h"
#include "base/pipe.h"
#include "engine/detect.h"

pfl_error *pfl_save_pipe(struct pfl_store *store, const struct pfl_job *job, int fd, const char *path)
{
    if (isatty(fd))
        return pfl_usage("pipe a recording in, or name a file", "%s is a terminal", path);
    if (pfl_store_find(store, path))
        return pfl_usage("name it once", "%s can only be read once", path);
    struct pfl_meter meter = {job, "receiving", path, 0, 0};
    char block[PFL_HEAD_SIZE];
    struct pfl_str head = {block, 0};
    TRY(pfl_pipe_read(fd, &meter, block, sizeof block, &head.size));
    if (!pfl_is_worth_unpacking("", head)) // It may never end.
        return pfl_unknown_file(path, head);
    uint64_t start;
    TRY(pfl_store_begin(store, &start));
    TRY(pfl_input_append(&store->spool, head.at, head.size));
    if (head.size == sizeof block)
        TRY(pfl_pipe_drain(fd, &meter, &store->spool));
    return pfl_store_name(store, path, (struct pfl_extent){start, store->spool.size - start}, &path);
}
