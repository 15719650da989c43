// The revision ".": the files of the working tree that git does not ignore, as they are.
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

#include "base/folder.h"
#include "run/revisions/revisions.h"

struct walk {
    struct pfl_repository *repository;
    uint64_t hash;
    struct stat outputs[3]; /**< Our results file, stdout and stderr, which grow while the sources stay the same. */
};

static void close_file(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

static pfl_error *take_file(struct walk *walk, const char *path, mode_t mode, const char *copy)
{
    SCOPED(close_file) int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return pfl_read_error(path, errno);
    SCOPED(close_file)
    int to = copy ? open(copy, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode & S_IXUSR ? 0777 : 0666) : -1;
    if (copy && to < 0)
        return pfl_write_error(copy, errno);
    char block[1 << 15];
    for (ssize_t size; (size = read(from, block, sizeof block)) != 0;) {
        if (size < 0)
            return pfl_read_error(path, errno);
        walk->hash = pfl_hash_text(walk->hash, (struct pfl_str){block, (size_t)size});
        for (ssize_t done = 0, written; copy && done < size; done += written)
            if ((written = write(to, block + done, (size_t)(size - done))) < 0)
                return pfl_write_error(copy, errno);
        TRY(revisions_check(walk->repository));
    }
    return NULL;
}

static pfl_error *take_link(struct walk *walk, const char *path, const char *copy)
{
    char text[PATH_MAX + 1] = {0};
    if (readlink(path, text, PATH_MAX) < 0)
        return pfl_read_error(path, errno);
    walk->hash = pfl_hash_text(walk->hash, pfl_cstr(text));
    return copy && symlink(text, copy) != 0 && errno != EEXIST ? pfl_write_error(copy, errno) : NULL;
}

static bool is_ours(const struct walk *walk, const char *path, const struct stat *status)
{
    const char *cache = walk->repository->cache;
    for (size_t i = 0; i < COUNT_OF(walk->outputs); i++)
        if (status->st_ino == walk->outputs[i].st_ino && status->st_dev == walk->outputs[i].st_dev)
            return true;
    return fnmatch("*/.perfloom-??????", path, 0) == 0 || // A page that is being written.
           (pfl_str_starts(pfl_cstr(path), cache) && path[strlen(cache)] == '/');
}

// NOLINTNEXTLINE(misc-no-recursion): submodules nest.
static pfl_error *walk_repository(struct walk *walk, const char *source, const char *target)
{
    SCOPED_BUFFER(list);
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(copy);
    SCOPED_BUFFER(inner);
    TRY(pfl_git(walk->repository, source, GIT_WORDS("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
                &list));
    for (const char *name = list.at; name < list.at + list.size; name += strlen(name) + 1) {
        struct stat status;
        pfl_buffer_set(&path, "%s/%s", source, name);
        pfl_buffer_set(&copy, "%s/%s", target ? target : "", name);
        TRY(pfl_buffer_check(path.failed ? &path : &copy));
        if (lstat(path.at, &status) != 0) {
            if (errno == ENOENT || errno == ENOTDIR) // It was deleted.
                continue;
            return pfl_read_error(path.at, errno);
        }
        if (is_ours(walk, path.at, &status))
            continue;
        walk->hash = pfl_hash_text(walk->hash + (status.st_mode & (S_IFMT | S_IXUSR)), pfl_cstr(name));
        if (target)
            TRY(pfl_make_folders(copy.at, 0777));
        const char *to = target ? copy.at : NULL;
        if (S_ISREG(status.st_mode))
            TRY(take_file(walk, path.at, status.st_mode, to));
        else if (S_ISLNK(status.st_mode))
            TRY(take_link(walk, path.at, to));
        else if (access(pfl_buffer_set(&inner, "%s/.git", path.at), F_OK) == 0)
            TRY(walk_repository(walk, path.at, to));
    }
    return NULL;
}

pfl_error *revisions_walk_working_tree(struct pfl_repository *repository, const char *target, uint64_t *hash)
{
    struct walk walk = {repository, 1};
    if (repository->options->save)
        stat(repository->options->save, &walk.outputs[0]);
    fstat(STDOUT_FILENO, &walk.outputs[1]);
    fstat(STDERR_FILENO, &walk.outputs[2]);
    TRY(walk_repository(&walk, repository->top, target));
    *hash = walk.hash;
    return NULL;
}
