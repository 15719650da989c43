// The anchor file, and the notes that go into it. It comes last and in one step, so it vouches for the rest.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "otf2/writer/writer.h"

enum { ANCHOR_FORMAT = 3, TRACE_FORMAT = 2, POSIX_SUBSTRATE = 1, NO_COMPRESSION = 1, FIXED_PART = 128 };

static pfl_otf2_status may_set(const pfl_otf2_archive *archive, const char *text)
{
    return !archive || archive->options.join || !text ? PFL_OTF2_INVALID
           : archive->closed                          ? PFL_OTF2_CLOSED
                                                      : PFL_OTF2_OK;
}

static pfl_otf2_status set_text(pfl_otf2_archive *archive, size_t member, const char *text)
{
    CHECK(may_set(archive, text));
    char *copy = strdup(text), **slot = (char **)((char *)archive + member);
    if (!copy)
        return otf2_fail(archive, PFL_OTF2_NO_MEMORY, "", "out of memory");
    pthread_mutex_lock(&archive->lock);
    free(*slot);
    *slot = copy;
    pthread_mutex_unlock(&archive->lock);
    return PFL_OTF2_OK;
}

pfl_otf2_status pfl_otf2_set_machine(pfl_otf2_archive *archive, const char *text)
{
    return set_text(archive, offsetof(pfl_otf2_archive, machine), text);
}

pfl_otf2_status pfl_otf2_set_creator(pfl_otf2_archive *archive, const char *text)
{
    return set_text(archive, offsetof(pfl_otf2_archive, creator), text);
}

pfl_otf2_status pfl_otf2_set_description(pfl_otf2_archive *archive, const char *text)
{
    return set_text(archive, offsetof(pfl_otf2_archive, description), text);
}

// libotf2 refuses to read an anchor with any other name in it.
static bool is_property_name(const char *name)
{
    for (unsigned parts = 1;; parts++, name += 2) {
        size_t size = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
        name += size;
        if (!size || strncmp(name, "::", 2) != 0)
            return size && !*name && parts > 1;
    }
}

// A property that was removed keeps its place, with an empty value.
static bool keep_property(pfl_otf2_archive *archive, struct otf2_property property)
{
    for (char *letter = property.name; *letter; letter++)
        *letter = (char)(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
    for (size_t i = 0; i < archive->properties.count; i++) {
        struct otf2_property *old = &archive->properties.at[i];
        if (strcmp(old->name, property.name) == 0) {
            free(old->name);
            free(old->value);
            *old = property;
            return true;
        }
    }
    return APPEND(&archive->properties, property);
}

static pfl_otf2_status set_property(pfl_otf2_archive *archive, const char *name, const char *value)
{
    struct otf2_property property = {strdup(name), strdup(value)};
    pthread_mutex_lock(&archive->lock);
    bool kept = property.name && property.value && keep_property(archive, property);
    pthread_mutex_unlock(&archive->lock);
    if (kept)
        return PFL_OTF2_OK;
    free(property.name);
    free(property.value);
    return otf2_fail(archive, PFL_OTF2_NO_MEMORY, "", "out of memory");
}

pfl_otf2_status pfl_otf2_set_property(pfl_otf2_archive *archive, const char *name, const char *value)
{
    CHECK(may_set(archive, value));
    return name && is_property_name(name) ? set_property(archive, name, value) : PFL_OTF2_INVALID;
}

void otf2_free_notes(pfl_otf2_archive *archive)
{
    for (size_t i = 0; i < archive->properties.count; i++) {
        free(archive->properties.at[i].name);
        free(archive->properties.at[i].value);
    }
    free(archive->properties.at);
    free(archive->machine);
    free(archive->creator);
    free(archive->description);
}

static size_t longest_anchor(const pfl_otf2_archive *archive)
{
    size_t size = FIXED_PART + pfl_cstr(archive->machine).size + pfl_cstr(archive->creator).size +
                  pfl_cstr(archive->description).size;
    for (size_t i = 0; i < archive->properties.count; i++)
        size += strlen(archive->properties.at[i].name) + strlen(archive->properties.at[i].value) + 2;
    return size;
}

static char *put_text(char *pos, const char *text)
{
    return stpcpy(pos, text ? text : "") + 1;
}

static char *put_number(char *pos, uint64_t number, size_t size)
{
    return mempcpy(pos, &number, size);
}

static char *put_properties(char *start, const pfl_otf2_archive *archive)
{
    char *pos = start + sizeof(uint32_t);
    uint32_t count = 0;
    for (size_t i = 0; i < archive->properties.count; i++) {
        struct otf2_property property = archive->properties.at[i];
        if (*property.value) {
            pos = put_text(put_text(pos, property.name), property.value);
            count++;
        }
    }
    put_number(start, count, sizeof count);
    return pos;
}

static char *put_anchor(char *pos, const pfl_otf2_archive *archive)
{
    static const char start[] = {OTF2_CHUNK_HEADER, OTF2_LITTLE_ENDIAN, 'O', 'T', 'F', '2', 0,
                                 ANCHOR_FORMAT,     TRACE_FORMAT};
    static const char trailer[] = {OTF2_END_OF_FILE, OTF2_END_OF_BUFFER, OTF2_END_OF_CHUNK};
    pos = mempcpy(pos, start, sizeof start);
    pos = mempcpy(pos, archive->version, sizeof archive->version);
    pos = put_number(pos, archive->options.event_chunk_size, 8);
    pos = put_number(pos, archive->options.definition_chunk_size, 8);
    *pos++ = POSIX_SUBSTRATE;
    *pos++ = NO_COMPRESSION;
    pos = put_number(pos, archive->locations.count, 8);
    pos = put_number(pos, pfl_otf2_count(archive->global), 8);
    pos = put_text(put_text(put_text(pos, archive->machine), archive->creator), archive->description);
    pos = put_number(put_properties(pos, archive), archive->trace_id, 8);
    pos = put_number(pos, 0, 8); // No snapshots, and no thumbnails.
    return mempcpy(pos, trailer, sizeof trailer);
}

pfl_otf2_status otf2_write_anchor(pfl_otf2_archive *archive)
{
    CHECK(otf2_ask_to_flush(archive, NULL, true));
    char name[OTF2_FILE_NAME_SIZE], dropped[24];
    snprintf(dropped, sizeof dropped, "%" PRIu64, pfl_otf2_dropped(archive));
    if (archive->dropped)
        CHECK(set_property(archive, "PERFLOOM::DROPPED_RECORDS", dropped));
    otf2_file_name(archive, PFL_OTF2_ANCHOR, 0, name);
    if (longest_anchor(archive) > OTF2_SMALLEST_CHUNK)
        return otf2_fail(archive, PFL_OTF2_TOO_LARGE, name, "the description and the properties are over 256 KiB");
    SCOPED_FREE char *bytes = malloc(longest_anchor(archive));
    if (!bytes)
        return otf2_fail(archive, PFL_OTF2_NO_MEMORY, name, "out of memory");
    size_t size = (size_t)(put_anchor(bytes, archive) - bytes);
    // The marker becomes the anchor, so there is always exactly one of the two.
    int fd = openat(archive->folder_fd, archive->marker, O_WRONLY | O_TRUNC | O_CLOEXEC);
    int number = fd < 0 ? errno : otf2_close_after(fd, otf2_write_all(fd, bytes, size));
    if (!number && renameat(archive->folder_fd, archive->marker, archive->folder_fd, name) != 0)
        number = errno;
    return number ? otf2_write_failed(archive, name, number) : PFL_OTF2_OK;
}
