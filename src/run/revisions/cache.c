// The cache of builds. An entry is a folder KEY, with the checkout `tree`, the build's `log`, and the file `built`,
// which is written last. That file holds the entry's size, and its time is that of the last use.
//
// Whoever builds or removes an entry has KEY.lock alone, and those who use it share that lock.
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/lines.h"
#include "run/revisions/revisions.h"

enum { MOST_ENTRIES = 64, DEFAULT_GIB = 10 };

#define LIMIT_VARIABLE "PERFLOOM_BUILD_CACHE_GIB"
#define LOCK_SUFFIX ".lock"

struct entry {
    const char *folder;
    int64_t used;
    double kib;
};

static bool read_limit(double *gib)
{
    const char *text = getenv(LIMIT_VARIABLE);
    *gib = DEFAULT_GIB;
    return !text || !*text || (pfl_suite_number(pfl_cstr(text), gib) && *gib >= 0);
}

pfl_error *revisions_find_cache(struct pfl_repository *repository)
{
    if (!read_limit(&(double){0}))
        return pfl_usage("give the GiB that builds may fill, such as 10", LIMIT_VARIABLE " is no size");
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool is_set = cache && *cache == '/';
    if (!is_set && (!home || !*home))
        return pfl_usage("set XDG_CACHE_HOME or HOME", "there is no folder for the cache of builds");
    SCOPED_BUFFER(path);
    pfl_buffer_set(&path, "%s%s/perfloom/builds/", is_set ? cache : home, is_set ? "" : "/.cache");
    TRY(pfl_buffer_check(&path));
    TRY(pfl_make_folders(path.at, 0700));
    SCOPED_FREE char *real = realpath(path.at, NULL);
    return real ? pfl_heap_copy(&repository->heap, pfl_cstr(real), &repository->cache)
                : pfl_write_error(path.at, errno);
}

pfl_error *revisions_remove(struct pfl_repository *repository, const char *folder)
{
    // Go, for one, leaves folders that may not be written.
    static const char script[] = "rm -f \"$0/built\"; rm -rf \"$0\" || { chmod -R u+rwX \"$0\" && rm -rf \"$0\"; }";
    if (access(folder, F_OK) != 0)
        return NULL;
    return revisions_run_words(repository, GIT_WORDS("/bin/sh", "-c", script, folder), NULL);
}

void pfl_revision_release(struct pfl_revision *revision)
{
    if (revision->locked) {
        flock(revision->lock, LOCK_UN); // A fork of our caller may hold it too.
        close(revision->lock);
    }
    revision->locked = false;
}

// Leaves `locked` unset if another process is in the way.
static pfl_error *try_lock(struct pfl_revision *revision, int kind)
{
    SCOPED_BUFFER(path);
    pfl_revision_release(revision);
    pfl_buffer_set(&path, "%s" LOCK_SUFFIX, revision->entry);
    TRY(pfl_buffer_check(&path));
    revision->lock = open(path.at, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (revision->lock < 0)
        return pfl_write_error(path.at, errno);
    revision->locked = true;
    int number = flock(revision->lock, kind | LOCK_NB) == 0 ? 0 : errno;
    struct stat status;
    if (number || fstat(revision->lock, &status) != 0 || !status.st_nlink) // It may just have been removed.
        pfl_revision_release(revision);
    return number && number != EWOULDBLOCK ? pfl_write_error(path.at, number) : NULL;
}

pfl_error *revisions_claim_entry(struct pfl_repository *repository, struct pfl_revision *revision)
{
    SCOPED_BUFFER(built);
    pfl_buffer_set(&built, "%s/built", revision->entry);
    TRY(pfl_buffer_check(&built));
    for (;;) {
        TRY(try_lock(revision, LOCK_SH));
        revision->reused = revision->locked && utimensat(AT_FDCWD, built.at, NULL, 0) == 0;
        if (revision->reused)
            return NULL;
        TRY(try_lock(revision, LOCK_EX));
        if (revision->locked && access(built.at, W_OK) != 0)
            return revisions_remove(repository, revision->entry);
        pfl_revision_release(revision);
        pfl_buffer_set(&repository->activity, "waiting for another build of %s", revision->name);
        TRY(revisions_check(repository));
        poll(NULL, 0, 20 + getpid() % 29); // Two that wait must not keep meeting.
    }
}

pfl_error *revisions_finish_entry(struct pfl_repository *repository, struct pfl_revision *revision)
{
    SCOPED_BUFFER(size);
    TRY(revisions_run_words(repository, GIT_WORDS("/bin/sh", "-c", "du -sk \"$0\" || true", revision->entry), &size));
    TRY(pfl_folder_write(revision->entry, "built", pfl_buffer_str(&size)));
    return flock(revision->lock, LOCK_SH) == 0 ? NULL : pfl_write_error(revision->entry, errno);
}

// One that was never finished counts as the oldest.
static struct entry read_entry(const char *folder)
{
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(size);
    struct stat status;
    if (stat(pfl_buffer_set(&path, "%s/built", folder), &status) != 0)
        return (struct entry){folder};
    pfl_error_free(pfl_read_file(path.at, 1 << 16, NULL, &size));
    return (struct entry){folder, status.st_mtim.tv_sec * PFL_SECOND + status.st_mtim.tv_nsec,
                          (double)strtoull(pfl_buffer_cstr(&size), NULL, 10)};
}

static int newest_first(const void *left, const void *right)
{
    return ORDER(((const struct entry *)right)->used, ((const struct entry *)left)->used);
}

static pfl_error *evict(struct pfl_repository *repository, struct entry entry)
{
    SCOPED(pfl_revision_release) struct pfl_revision holder = {.entry = entry.folder};
    SCOPED_BUFFER(path);
    TRY(try_lock(&holder, LOCK_EX));
    if (!holder.locked || read_entry(entry.folder).used != entry.used)
        return NULL;
    TRY(revisions_remove(repository, entry.folder));
    unlink(pfl_buffer_set(&path, "%s" LOCK_SUFFIX, entry.folder));
    return NULL;
}

pfl_error *revisions_trim_cache(struct pfl_repository *repository)
{
    SCOPED_BUFFER(pattern);
    for (const char *at = repository->cache; *at; at++)
        pfl_putf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    pfl_puts(&pattern, "/????????????????" LOCK_SUFFIX);
    TRY(pfl_buffer_check(&pattern));
    SCOPED(globfree) glob_t locks = {0};
    if (glob(pfl_buffer_cstr(&pattern), GLOB_NOSORT, NULL, &locks) != 0)
        return NULL;
    SCOPED_VEC VEC(struct entry) entries = {0};
    for (size_t i = 0; i < locks.gl_pathc; i++) {
        *strrchr(locks.gl_pathv[i], '.') = '\0';
        TRY(VEC_PUSH(&entries, read_entry(locks.gl_pathv[i])));
    }
    VEC_SORT(&entries, newest_first);
    double gib, kib = 0;
    read_limit(&gib);
    for (size_t i = 0; i < entries.count; i++) {
        kib += entries.at[i].kib;
        if (!entries.at[i].used || i >= MOST_ENTRIES || kib > gib * (1 << 20))
            TRY(evict(repository, entries.at[i]));
    }
    return NULL;
}
