// The files of an archive, and how processes agree on them.
//
// Until the anchor is there, NAME/unfinished says that the files are ours to replace, and tells the processes that
// join the chunk sizes. Each of those keeps a file NAME/joined.* until it has closed without a failure.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "otf2/writer/writer.h"

static const char marker_start[] = "perfloom-otf2 1 ", joined_start[] = "joined.";

void otf2_file_name(const pfl_otf2_archive *archive, pfl_otf2_file file, uint64_t location,
                    char name[OTF2_FILE_NAME_SIZE])
{
    if (file == PFL_OTF2_ANCHOR || file == PFL_OTF2_GLOBAL_DEFINITIONS)
        snprintf(name, OTF2_FILE_NAME_SIZE, "%s.%s", archive->name, file == PFL_OTF2_ANCHOR ? "otf2" : "def");
    else
        snprintf(name, OTF2_FILE_NAME_SIZE, "%s/%" PRIu64 ".%s", archive->name, location,
                 file == PFL_OTF2_EVENTS ? "evt" : "def");
}

int otf2_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(fd, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return errno;
        done += (size_t)MAX(count, 0);
    }
    return 0;
}

int otf2_close_after(int fd, int number)
{
    return close(fd) == 0 || number || errno == EINTR ? number : errno;
}

static bool exists(const pfl_otf2_archive *archive, const char *name)
{
    struct stat about;
    return fstatat(archive->folder_fd, name, &about, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_joined(const char *name)
{
    return pfl_str_starts(pfl_cstr(name), joined_start);
}

static bool is_member(const char *name)
{
    const char *extension = name + strspn(name, "0123456789");
    return is_joined(name) || (extension != name && (strcmp(extension, ".evt") == 0 || strcmp(extension, ".def") == 0));
}

// Names a file in NAME/ that matches, or none; or removes them all. Returns 0 or an errno.
static int look_through(const pfl_otf2_archive *archive, bool (*matches)(const char *), bool remove,
                        char found[OTF2_FILE_NAME_SIZE])
{
    *found = 0;
    int fd = openat(archive->folder_fd, archive->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return fd < 0 ? errno : otf2_close_after(fd, errno);
    int number = 0;
    for (const struct dirent *entry; !*found && !number && (entry = readdir(listing));) {
        if (matches(entry->d_name) && remove)
            number = unlinkat(fd, entry->d_name, 0) == 0 ? 0 : errno;
        else if (matches(entry->d_name))
            snprintf(found, OTF2_FILE_NAME_SIZE, "%s/%.30s", archive->name, entry->d_name);
    }
    closedir(listing);
    return number;
}

static int remove_members(const pfl_otf2_archive *archive)
{
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(archive, PFL_OTF2_GLOBAL_DEFINITIONS, 0, name);
    if (unlinkat(archive->folder_fd, name, 0) != 0 && errno != ENOENT)
        return errno;
    return look_through(archive, is_member, true, name);
}

void otf2_discard(pfl_otf2_archive *archive)
{
    if (archive->marker_fd < 0 || archive->finished || remove_members(archive) != 0)
        return;
    unlinkat(archive->folder_fd, archive->marker, 0);
    unlinkat(archive->folder_fd, archive->name, AT_REMOVEDIR);
}

static int make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        int number = mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
        *slash = '/';
        if (number)
            return number;
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
}

static pfl_otf2_status refuse_finished(pfl_otf2_archive *archive)
{
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(archive, PFL_OTF2_ANCHOR, 0, name);
    return exists(archive, name) ? otf2_fail(archive, PFL_OTF2_EXISTS, name, "there is an archive already")
                                 : PFL_OTF2_OK;
}

// They may be all that is left of another tracer's run.
static pfl_otf2_status refuse_strangers(pfl_otf2_archive *archive)
{
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(archive, PFL_OTF2_GLOBAL_DEFINITIONS, 0, name);
    if (!exists(archive, name) && (look_through(archive, is_member, false, name) != 0 || !*name))
        return PFL_OTF2_OK;
    return otf2_fail(archive, PFL_OTF2_EXISTS, name, "there is a part of another archive already");
}

static pfl_otf2_status become_primary(pfl_otf2_archive *archive)
{
    if (!exists(archive, archive->marker))
        CHECK(refuse_strangers(archive));
    if (mkdirat(archive->folder_fd, archive->name, 0777) != 0 && errno != EEXIST)
        return otf2_write_failed(archive, archive->name, errno);
    int fd = openat(archive->folder_fd, archive->marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return otf2_write_failed(archive, archive->marker, errno);
    // Some parallel file systems have no locks, and only a refusal shows that there is another primary.
    bool taken = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    pfl_otf2_status status = taken ? otf2_fail(archive, PFL_OTF2_EXISTS, archive->name, "the archive is being written")
                                   : refuse_finished(archive); // The last primary may have finished just now.
    if (status) {
        close(fd);
        return status;
    }
    archive->marker_fd = fd;
    char text[64];
    int size = snprintf(text, sizeof text, "%s%" PRIu64 " %" PRIu64 "\n", marker_start,
                        archive->options.event_chunk_size, archive->options.definition_chunk_size);
    int number = ftruncate(fd, 0) == 0 ? remove_members(archive) : errno;
    number = number ? number : otf2_write_all(fd, text, (size_t)size);
    // Closing a descriptor is what makes a network file system show the text to other machines.
    int again = number ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, 0);
    number = again < 0 ? number : otf2_close_after(again, 0);
    return number ? otf2_write_failed(archive, archive->marker, number) : PFL_OTF2_OK;
}

static bool read_marker(pfl_otf2_archive *archive)
{
    char text[64] = {0}, *next = text + strlen(marker_start);
    int fd = openat(archive->folder_fd, archive->marker, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool ours = read(fd, text, sizeof text - 1) > 0 && pfl_str_starts(pfl_cstr(text), marker_start);
    close(fd);
    uint64_t events = archive->options.event_chunk_size = strtoull(next, &next, 10);
    uint64_t definitions = archive->options.definition_chunk_size = strtoull(next, &next, 10);
    return ours && *next == '\n' && MIN(events, definitions) >= OTF2_SMALLEST_CHUNK &&
           MAX(events, definitions) <= OTF2_LARGEST_CHUNK;
}

static pfl_otf2_status no_primary(pfl_otf2_archive *archive)
{
    return otf2_fail(archive, PFL_OTF2_NO_PRIMARY, archive->name, "no primary has opened this archive");
}

static pfl_otf2_status join(pfl_otf2_archive *archive)
{
    if (!read_marker(archive))
        return no_primary(archive);
    for (unsigned attempt = 0;; attempt++) { // Processes on other machines may have the same id.
        snprintf(archive->marker, sizeof archive->marker, "%s/%s%d.%u", archive->name, joined_start, getpid(), attempt);
        int fd = openat(archive->folder_fd, archive->marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        int number = fd < 0 ? errno : otf2_close_after(fd, 0);
        if (number != EEXIST)
            return number ? otf2_write_failed(archive, archive->marker, number) : PFL_OTF2_OK;
    }
}

pfl_otf2_status otf2_claim_folder(pfl_otf2_archive *archive)
{
    int number = archive->options.join ? 0 : make_folders(archive->folder);
    if (!number) {
        archive->folder_fd = open(archive->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        number = archive->folder_fd < 0 ? errno : 0;
    }
    if (number)
        return number == ENOENT && archive->options.join ? no_primary(archive) : otf2_write_failed(archive, "", number);
    CHECK(refuse_finished(archive));
    snprintf(archive->marker, sizeof archive->marker, "%s/unfinished", archive->name);
    return archive->options.join ? join(archive) : become_primary(archive);
}

// libotf2's readers complain of a location that lacks either file.
static pfl_otf2_status supply_file(pfl_otf2_archive *archive, pfl_otf2_file file, uint64_t location)
{
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(archive, file, location, name);
    int fd = openat(archive->folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int number = fd < 0 ? errno : otf2_close_after(fd, otf2_append_empty_chunk(fd, 0));
    return number && number != EEXIST ? otf2_write_failed(archive, name, number) : PFL_OTF2_OK;
}

pfl_otf2_status otf2_check_folder(pfl_otf2_archive *archive, char missing[OTF2_FILE_NAME_SIZE])
{
    int number = look_through(archive, is_joined, false, missing);
    if (number)
        return otf2_write_failed(archive, archive->name, number);
    if (*missing)
        return PFL_OTF2_INCOMPLETE;
    for (size_t i = 0; i < archive->locations.count; i++) {
        otf2_file_name(archive, PFL_OTF2_EVENTS, archive->locations.at[i].id, missing);
        if (archive->locations.at[i].has_events && !exists(archive, missing))
            return PFL_OTF2_INCOMPLETE;
    }
    for (size_t i = 0; i < archive->locations.count; i++) {
        CHECK(supply_file(archive, PFL_OTF2_EVENTS, archive->locations.at[i].id));
        CHECK(supply_file(archive, PFL_OTF2_LOCAL_DEFINITIONS, archive->locations.at[i].id));
    }
    return archive->global ? PFL_OTF2_OK : supply_file(archive, PFL_OTF2_GLOBAL_DEFINITIONS, 0);
}
