#include "base/mark.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <zlib.h>

static const char attribute[] = "user.perfloom.output";

enum { LONGEST_MARK = 64, CHECKED_BYTES = 16 << 10 };

// The shell's `>` and `cp` keep a file's attributes, so a mark starts with the size and a checksum of the first bytes.
static bool describe(const char *path, char out[LONGEST_MARK])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    uint8_t head[CHECKED_BYTES];
    struct stat status;
    ssize_t size = fstat(fd, &status) == 0 ? pread(fd, head, sizeof head, 0) : -1;
    close(fd);
    if (size >= 0)
        snprintf(out, LONGEST_MARK, "%jd %08lx ", (intmax_t)status.st_size, crc32(0, head, (unsigned)size));
    return size >= 0;
}

void pfl_mark_write(const char *path, struct pfl_mark mark)
{
    char text[LONGEST_MARK];
    if (!describe(path, text))
        return;
    size_t size = strlen(text);
    snprintf(text + size, sizeof text - size, "%" PRIx64 " %s", mark.folders, mark.is_among_inputs ? "in" : "out");
    setxattr(path, attribute, text, strlen(text), 0);
}

bool pfl_mark_read(const char *path, struct pfl_mark *out)
{
    char text[LONGEST_MARK] = {0}, start[LONGEST_MARK], *rest;
    if (getxattr(path, attribute, text, sizeof text - 1) <= 0 || !describe(path, start) ||
        strncmp(text, start, strlen(start)) != 0)
        return false;
    uint64_t folders = strtoull(text + strlen(start), &rest, 16);
    if (out)
        *out = (struct pfl_mark){folders, strcmp(rest, " in") == 0};
    return true;
}
