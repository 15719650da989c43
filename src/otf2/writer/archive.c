// An archive's life: opening it, handing out writers, and closing them in order.
#include <errno.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/map.h"
#include "otf2/writer/writer.h"

enum { EVENT_CHUNK = 1 << 20, DEFINITION_CHUNK = 4 << 20, BUDGET = 128 << 20, CACHE_LINES = 128 };

uint64_t pfl_otf2_dropped(const pfl_otf2_archive *archive)
{
    return archive ? archive->dropped : 0;
}

pfl_otf2_status otf2_ask_to_flush(pfl_otf2_archive *archive, pfl_otf2_writer *writer, bool final)
{
    const struct pfl_otf2_options *options = &archive->options;
    pfl_otf2_file file = writer ? writer->file : PFL_OTF2_ANCHOR;
    uint64_t location = writer ? writer->location : PFL_OTF2_UNDEFINED_64;
    pfl_otf2_flush answer =
        options->pre_flush ? options->pre_flush(options->user, file, location, writer, final) : PFL_OTF2_FLUSH;
    if (answer == PFL_OTF2_FLUSH)
        return PFL_OTF2_OK;
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(archive, file, location, name);
    if (answer != PFL_OTF2_NO_FLUSH)
        return otf2_fail(archive, PFL_OTF2_CALLBACK_FAILED, name, "pre_flush failed");
    if (file == PFL_OTF2_ANCHOR || file == PFL_OTF2_GLOBAL_DEFINITIONS)
        return otf2_fail(archive, PFL_OTF2_DROPPED, name, "pre_flush refused it, and no archive is whole without it");
    return PFL_OTF2_DROPPED;
}

// Returns what is wrong with them, or NULL.
static const char *take_options(const struct pfl_otf2_options *given, struct pfl_otf2_options *out)
{
    if (given && given->size < offsetof(struct pfl_otf2_options, free_all) + sizeof given->free_all)
        return "the options' `size` is not sizeof the struct";
    for (size_t i = sizeof *out; given && i < given->size; i++)
        if (((const char *)given)[i])
            return "an option is set that this version of the library does not have";
    *out = given ? *given : (struct pfl_otf2_options){0};
    out->event_chunk_size = out->event_chunk_size ? out->event_chunk_size : EVENT_CHUNK;
    out->definition_chunk_size = out->definition_chunk_size ? out->definition_chunk_size : DEFINITION_CHUNK;
    out->memory_budget = out->memory_budget ? out->memory_budget : BUDGET;
    if (MIN(out->event_chunk_size, out->definition_chunk_size) < OTF2_SMALLEST_CHUNK ||
        MAX(out->event_chunk_size, out->definition_chunk_size) > OTF2_LARGEST_CHUNK)
        return "a chunk size is not between 256 KiB and 16 MiB";
    return !out->allocate != !out->free_all ? "only one of `allocate` and `free_all` is set" : NULL;
}

static const char *check_names(const char *folder, const char *name)
{
    if (!folder || !*folder)
        return "the folder's name is empty";
    bool plain = name && name[strspn(name, ".")] && !strchr(name, '/') && strlen(name) + strlen(".otf2") <= NAME_MAX;
    return plain ? NULL : "the archive's name is not that of a file, such as \"traces\"";
}

static pfl_otf2_status begin(pfl_otf2_archive *archive, const char *folder, const char *name,
                             const struct pfl_otf2_options *options)
{
    const char *fault = check_names(folder, name);
    fault = fault ? fault : take_options(options, &archive->options);
    if (fault)
        return otf2_fail(archive, PFL_OTF2_INVALID, "", fault);
    archive->folder = strdup(folder);
    archive->name = strdup(name);
    if (!archive->folder || !archive->name)
        return otf2_fail(archive, PFL_OTF2_NO_MEMORY, "", "out of memory");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    archive->trace_id = pfl_hash((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec, (uint64_t)getpid());
    return otf2_claim_folder(archive);
}

pfl_otf2_status pfl_otf2_open(const char *folder, const char *name, const struct pfl_otf2_options *options,
                              pfl_otf2_archive **out)
{
    pfl_otf2_archive *archive = *out = malloc(sizeof *archive);
    if (!archive)
        return PFL_OTF2_NO_MEMORY;
    *archive =
        (pfl_otf2_archive){.folder_fd = -1, .marker_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER, .version = {3, 0, 2}};
    pfl_otf2_status status = begin(archive, folder, name, options);
    archive->closed = status != PFL_OTF2_OK;
    return status;
}

static pfl_otf2_writer *find_writer(const pfl_otf2_archive *archive, pfl_otf2_file file, uint64_t location)
{
    pfl_otf2_writer *writer = archive->newest;
    while (writer && (writer->file != file || writer->location != location))
        writer = writer->older;
    return writer;
}

// Making the file claims the location, against other processes too. Returns 0 or an errno; needs the lock.
static int add_writer(pfl_otf2_archive *archive, const char *name, pfl_otf2_file file, uint64_t location)
{
    int fd = openat(archive->folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return errno;
    close(fd);
    // Every event changes its writer, so those of two threads must not share a cache line.
    pfl_otf2_writer *writer = aligned_alloc(CACHE_LINES, (sizeof *writer / CACHE_LINES + 1) * CACHE_LINES);
    if (!writer)
        return ENOMEM;
    *writer = (pfl_otf2_writer){.archive = archive, .older = archive->newest, .file = file, .location = location};
    writer->chunk_size = archive->options.definition_chunk_size;
    if (file == PFL_OTF2_EVENTS) {
        writer->chunk_size = archive->options.event_chunk_size;
        writer->chunks = archive->spare;
        archive->spare = (otf2_chunks){0};
    } else if (file == PFL_OTF2_GLOBAL_DEFINITIONS) {
        archive->global = writer;
    }
    archive->newest = writer;
    return 0;
}

static pfl_otf2_status open_writer(pfl_otf2_archive *archive, pfl_otf2_file file, uint64_t location,
                                   pfl_otf2_writer **out)
{
    *out = NULL;
    if (!archive || (file == PFL_OTF2_GLOBAL_DEFINITIONS ? archive->options.join : location == PFL_OTF2_UNDEFINED_64))
        return PFL_OTF2_INVALID;
    if (archive->closed)
        return PFL_OTF2_CLOSED;
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(archive, file, location, name);
    pthread_mutex_lock(&archive->lock);
    int number = add_writer(archive, name, file, location);
    *out = !number ? archive->newest : number == EEXIST ? find_writer(archive, file, location) : NULL;
    pthread_mutex_unlock(&archive->lock);
    if (number == EEXIST)
        return *out ? (*out)->status : PFL_OTF2_EXISTS;
    if (number == ENOMEM)
        return otf2_fail(archive, PFL_OTF2_NO_MEMORY, name, "out of memory");
    return number ? otf2_write_failed(archive, name, number) : otf2_begin_chunks(*out);
}

pfl_otf2_status pfl_otf2_open_events(pfl_otf2_archive *archive, uint64_t location, pfl_otf2_writer **out)
{
    return open_writer(archive, PFL_OTF2_EVENTS, location, out);
}

pfl_otf2_status pfl_otf2_open_local_definitions(pfl_otf2_archive *archive, uint64_t location, pfl_otf2_writer **out)
{
    return open_writer(archive, PFL_OTF2_LOCAL_DEFINITIONS, location, out);
}

pfl_otf2_status pfl_otf2_open_global_definitions(pfl_otf2_archive *archive, pfl_otf2_writer **out)
{
    return open_writer(archive, PFL_OTF2_GLOBAL_DEFINITIONS, PFL_OTF2_UNDEFINED_64, out);
}

static pfl_otf2_status finish_as_primary(pfl_otf2_archive *archive)
{
    char missing[OTF2_FILE_NAME_SIZE];
    pfl_otf2_status status = otf2_check_folder(archive, missing);
    if (status == PFL_OTF2_INCOMPLETE)
        otf2_explain(archive, missing,
                     pfl_str_ends(pfl_cstr(missing), ".evt")
                         ? "the location's definition counts events, but none were written"
                         : "this process has not closed the archive, or has failed");
    CHECK(status);
    *archive->failure = 0;
    return otf2_write_anchor(archive);
}

static pfl_otf2_status leave(pfl_otf2_archive *archive)
{
    return unlinkat(archive->folder_fd, archive->marker, 0) == 0 ? PFL_OTF2_OK
                                                                 : otf2_write_failed(archive, archive->marker, errno);
}

static bool is_calling_back(const pfl_otf2_archive *archive)
{
    const pfl_otf2_writer *writer = archive->newest;
    while (writer && !writer->in_callback)
        writer = writer->older;
    return writer;
}

pfl_otf2_status pfl_otf2_close(pfl_otf2_archive *archive)
{
    if (!archive || is_calling_back(archive))
        return PFL_OTF2_INVALID;
    if (archive->finished || (archive->closed && archive->status))
        return PFL_OTF2_CLOSED;
    archive->closed = true;
    // The order is libotf2's. A failure is kept by the archive.
    for (pfl_otf2_file file = PFL_OTF2_EVENTS; file != PFL_OTF2_ANCHOR; file--)
        for (pfl_otf2_writer *writer = archive->newest; writer; writer = writer->older)
            if (writer->file == file && !writer->closed)
                pfl_otf2_close_writer(writer);
    CHECK(archive->status);
    archive->finished = true; // Already, so that the anchor's callback cannot close it again.
    pfl_otf2_status status = archive->options.join ? leave(archive) : finish_as_primary(archive);
    archive->finished = !status;
    return status ? status : archive->dropped ? PFL_OTF2_DROPPED : PFL_OTF2_OK;
}

void pfl_otf2_free(pfl_otf2_archive *archive)
{
    if (!archive)
        return;
    for (pfl_otf2_writer *writer = archive->newest, *older; writer; writer = older) {
        older = writer->older;
        if (!writer->closed)
            otf2_free_chunks(writer);
        free(writer);
    }
    for (size_t i = 0; i < archive->spare.count; i++)
        free(archive->spare.at[i]);
    if (archive->marker_fd >= 0)
        close(archive->marker_fd);
    if (archive->folder_fd >= 0)
        close(archive->folder_fd);
    otf2_free_notes(archive);
    pthread_mutex_destroy(&archive->lock);
    free(archive->spare.at);
    free(archive->locations.at);
    free(archive->folder);
    free(archive->name);
    free(archive);
}
