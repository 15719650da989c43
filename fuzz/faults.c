// Linked into a copy of the command, it makes one allocation or one write fail. The environment says which:
//
//   FAIL_ALLOCATION=N   the Nth of any library or of ours; with N+, all from then on
//   FAIL_OURS=N         the same, counting only those that our own code makes
//   FAIL_WRITE=N        the Nth call that creates, writes, closes or renames a file or folder
//   FAIL_COUNT=FILE     gets the number of such calls, at exit
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"

// A sanitizer's allocator goes by the first names, and glibc's by the second.
#define WEAK __attribute__((weak))
WEAK void *__interceptor_malloc(size_t), *__libc_malloc(size_t);
WEAK void *__interceptor_calloc(size_t, size_t), *__libc_calloc(size_t, size_t);
WEAK void *__interceptor_realloc(void *, size_t), *__libc_realloc(void *, size_t);
WEAK void *__interceptor_memalign(size_t, size_t), *__libc_memalign(size_t, size_t);
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)

extern const char __executable_start[], etext[];

enum kind { NOTHING, ALLOCATION, OURS, WRITE };

static enum kind chosen;
static unsigned long first;
static bool lasts;
static atomic_ulong calls;

__attribute__((constructor)) static void begin(void)
{
    static const char *const names[] = {[ALLOCATION] = "FAIL_ALLOCATION", [OURS] = "FAIL_OURS", [WRITE] = "FAIL_WRITE"};
    for (enum kind kind = ALLOCATION; kind <= WRITE; kind++) {
        char *value = getenv(names[kind]), *end;
        if (!value)
            continue;
        first = strtoul(value, &end, 10);
        lasts = *end == '+';
        chosen = kind;
        unsetenv(names[kind]); // Programs that it starts are left alone.
    }
}

__attribute__((destructor)) static void end(void)
{
    const char *path = chosen ? getenv("FAIL_COUNT") : NULL;
    chosen = NOTHING;
    FILE *file = path ? fopen(path, "we") : NULL;
    if (file) {
        fprintf(file, "%lu\n", calls);
        fclose(file);
    }
}

static bool is_due(int number)
{
    unsigned long call = ++calls;
    bool due = call == first || (lasts && call > first);
    errno = due ? number : errno;
    return due;
}

static bool allocation_fails(const char *caller)
{
    bool ours = caller >= __executable_start && caller < etext;
    return (chosen == ALLOCATION || (chosen == OURS && ours)) && is_due(ENOMEM);
}

static bool write_fails(void)
{
    return chosen == WRITE && is_due(ENOSPC);
}

#define NO_MEMORY allocation_fails(__builtin_return_address(0))

#pragma GCC visibility push(default)

void *malloc(size_t size)
{
    return NO_MEMORY ? NULL : REAL(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    return NO_MEMORY ? NULL : REAL(calloc)(count, size);
}

void *realloc(void *old, size_t size)
{
    return size && NO_MEMORY ? NULL : REAL(realloc)(old, size);
}

void *reallocarray(void *old, size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) || NO_MEMORY ? NULL : REAL(realloc)(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return NO_MEMORY ? NULL : REAL(memalign)(alignment, size);
}

int posix_memalign(void **out, size_t alignment, size_t size)
{
    void *memory = NO_MEMORY ? NULL : REAL(memalign)(alignment, size);
    *out = memory ? memory : *out;
    return memory ? 0 : ENOMEM;
}

static char *copy_text(const char *text, size_t size)
{
    char *copy = REAL(calloc)(size + 1, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *strdup(const char *text)
{
    return NO_MEMORY ? NULL : copy_text(text, strlen(text));
}

char *strndup(const char *text, size_t most)
{
    return NO_MEMORY ? NULL : copy_text(text, strnlen(text, most));
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    return fd != STDERR_FILENO && write_fails() ? -1 : syscall(SYS_write, fd, bytes, size);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return write_fails() ? -1 : syscall(SYS_pwrite64, fd, bytes, size, offset);
}

// Network file systems tell of a full disk only now.
int close(int fd)
{
    bool written = fd > STDERR_FILENO && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    return syscall(SYS_close, fd) != 0 || (written && write_fails()) ? -1 : 0;
}

static int open_in(int folder, const char *path, int flags, va_list more)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(more, mode_t) : 0;
    return creates && write_fails() ? -1 : (int)syscall(SYS_openat, folder, path, flags, mode);
}

int open(const char *path, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int fd = open_in(AT_FDCWD, path, flags, more);
    va_end(more);
    return fd;
}

int openat(int folder, const char *path, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int fd = open_in(folder, path, flags, more);
    va_end(more);
    return fd;
}

int mkostemp(char *pattern, int flags)
{
    return write_fails() ? -1 : mkostemps(pattern, 0, flags);
}

// A folder that is there already needs no room.
int mkdirat(int folder, const char *path, mode_t mode)
{
    return faccessat(folder, path, F_OK, 0) != 0 && write_fails() ? -1 : (int)syscall(SYS_mkdirat, folder, path, mode);
}

int mkdir(const char *path, mode_t mode)
{
    return mkdirat(AT_FDCWD, path, mode);
}

int renameat(int old_folder, const char *old, int folder, const char *path)
{
    return write_fails() ? -1 : (int)syscall(SYS_renameat2, old_folder, old, folder, path, 0);
}

int rename(const char *old, const char *path)
{
    return renameat(AT_FDCWD, old, AT_FDCWD, path);
}

#pragma GCC visibility pop

// LeakSanitizer passes over what the dynamic loader keeps, but behind our malloc() it cannot tell who asked.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer looks for this name.
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);

const char *__lsan_default_suppressions(void)
{
    return "leak:ld-linux";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
