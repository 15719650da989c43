// A writer collects chunks until it is refused memory, and then flushes them. Its file is open only during a flush.
#include <errno.h>
#include <fcntl.h>

#include "otf2/writer/writer.h"

enum { LAST_EVENT_AT = 10 };

static const uint8_t trailer[] = {OTF2_END_OF_FILE, OTF2_END_OF_BUFFER};

static uint64_t events_in(const pfl_otf2_writer *writer, uint64_t count)
{
    return writer->file == PFL_OTF2_EVENTS ? count : 0;
}

static uint8_t *put_header(uint8_t *chunk, uint64_t events_before)
{
    chunk[0] = OTF2_CHUNK_HEADER;
    chunk[1] = OTF2_LITTLE_ENDIAN;
    store_le64(chunk + 2, events_before + 1);
    store_le64(chunk + LAST_EVENT_AT, events_before);
    return chunk + OTF2_HEADER_SIZE;
}

int otf2_append_empty_chunk(int fd, uint64_t events_before)
{
    uint8_t chunk[OTF2_HEADER_SIZE + sizeof trailer];
    memcpy(put_header(chunk, events_before), trailer, sizeof trailer);
    return otf2_write_all(fd, chunk, sizeof chunk);
}

static void note_last_event(pfl_otf2_writer *writer)
{
    store_le64(writer->end - writer->chunk_size + LAST_EVENT_AT, events_in(writer, writer->at.count));
}

static bool add_chunk(pfl_otf2_writer *writer)
{
    const struct pfl_otf2_options *options = &writer->archive->options;
    if (!options->allocate && writer->chunks_used >= MAX(options->memory_budget / writer->chunk_size, 1))
        return false;
    if (writer->chunks_used == writer->chunks.count) {
        uint8_t *chunk = options->allocate ? options->allocate(options->user, writer->file, writer->location,
                                                               &writer->allocator_state, writer->chunk_size)
                                           : malloc(writer->chunk_size);
        if (!chunk)
            return false;
        if (!APPEND(&writer->chunks, chunk)) {
            if (!options->allocate)
                free(chunk);
            return false;
        }
    }
    uint8_t *chunk = writer->chunks.at[writer->chunks_used++];
    writer->at.pos = put_header(chunk, events_in(writer, writer->at.count));
    writer->end = chunk + writer->chunk_size;
    return true;
}

static void release_chunks(pfl_otf2_writer *writer, bool final)
{
    const struct pfl_otf2_options *options = &writer->archive->options;
    writer->chunks_used = 0;
    if (options->allocate) {
        options->free_all(options->user, writer->file, writer->location, &writer->allocator_state, final);
        writer->chunks.count = 0;
    }
}

void otf2_free_chunks(pfl_otf2_writer *writer)
{
    pfl_otf2_archive *archive = writer->archive;
    release_chunks(writer, true);
    pthread_mutex_lock(&archive->lock);
    if (writer->file == PFL_OTF2_EVENTS && writer->chunks.count > archive->spare.count) {
        otf2_chunks fewer = archive->spare;
        archive->spare = writer->chunks;
        writer->chunks = fewer;
    }
    pthread_mutex_unlock(&archive->lock);
    for (size_t i = 0; i < writer->chunks.count; i++)
        free(writer->chunks.at[i]);
    free(writer->chunks.at);
    writer->chunks = (otf2_chunks){0};
    writer->at.pos = writer->end = NULL;
}

COLD static pfl_otf2_status fail(pfl_otf2_writer *writer, pfl_otf2_status status, const char *cause)
{
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(writer->archive, writer->file, writer->location, name);
    return otf2_fail(writer->archive, status, name, cause);
}

// No event is stored while a callback runs, since the chunks are then in the middle of a change.
static void suspend(pfl_otf2_writer *writer)
{
    writer->in_callback = true;
    writer->at.limit = 0;
}

static pfl_otf2_status resume(pfl_otf2_writer *writer, pfl_otf2_status status)
{
    writer->in_callback = false;
    writer->status = status == PFL_OTF2_DROPPED ? PFL_OTF2_OK : status;
    writer->at.limit = !writer->status && writer->file == PFL_OTF2_EVENTS ? (uintptr_t)writer->end : 0;
    return status;
}

static pfl_otf2_status add_first_chunk(pfl_otf2_writer *writer)
{
    return add_chunk(writer) ? PFL_OTF2_OK : fail(writer, PFL_OTF2_NO_MEMORY, "there is no memory for a chunk");
}

pfl_otf2_status otf2_begin_chunks(pfl_otf2_writer *writer)
{
    suspend(writer);
    return resume(writer, add_first_chunk(writer));
}

// The last chunk is written up to `end`. With none in use, an empty one ends the file.
static pfl_otf2_status write_chunks(pfl_otf2_writer *writer, const uint8_t *end)
{
    char name[OTF2_FILE_NAME_SIZE];
    otf2_file_name(writer->archive, writer->file, writer->location, name);
    int fd = openat(writer->archive->folder_fd, name, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (fd < 0)
        return otf2_write_failed(writer->archive, name, errno);
    int number = writer->chunks_used ? 0 : otf2_append_empty_chunk(fd, events_in(writer, writer->at.count));
    for (size_t i = 0; i < writer->chunks_used && !number; i++) {
        const uint8_t *chunk = writer->chunks.at[i];
        number = otf2_write_all(fd, chunk, i + 1 < writer->chunks_used ? writer->chunk_size : (size_t)(end - chunk));
    }
    number = otf2_close_after(fd, number);
    writer->flushed = writer->at.count;
    return number ? otf2_write_failed(writer->archive, name, number) : PFL_OTF2_OK;
}

static pfl_otf2_status add_flush_event(pfl_otf2_writer *writer)
{
    const struct pfl_otf2_options *options = &writer->archive->options;
    uint64_t stop = options->post_flush(options->user, writer->file, writer->location);
    if (stop == PFL_OTF2_UNDEFINED_64)
        return fail(writer, PFL_OTF2_CALLBACK_FAILED, "post_flush failed");
    uint8_t *start = writer->at.pos;
    writer->at.pos = otf2_put(start + 2, OTF2_TICK, stop);
    otf2_put_head(start, 2, OTF2_EVENT_BUFFER_FLUSH, writer->at.pos);
    writer->at.count++;
    return PFL_OTF2_OK;
}

static pfl_otf2_status next_chunk(pfl_otf2_writer *writer, uint64_t time)
{
    note_last_event(writer);
    memset(writer->at.pos, OTF2_END_OF_CHUNK, (size_t)(writer->end - writer->at.pos));
    bool flush = !add_chunk(writer);
    if (flush) {
        pfl_otf2_status status = otf2_ask_to_flush(writer->archive, writer, false);
        writer->archive->dropped += status == PFL_OTF2_DROPPED;
        CHECK(status);
        CHECK(write_chunks(writer, writer->end));
        release_chunks(writer, false);
        CHECK(add_first_chunk(writer));
    }
    if (writer->file != PFL_OTF2_EVENTS)
        return PFL_OTF2_OK;
    *writer->at.pos = OTF2_TIMESTAMP;
    writer->at.pos = otf2_put(writer->at.pos + 1, OTF2_TICK, time);
    writer->at.time = time;
    return flush && writer->archive->options.post_flush ? add_flush_event(writer) : PFL_OTF2_OK;
}

pfl_otf2_status otf2_make_room(pfl_otf2_writer *writer, size_t size, uint64_t time)
{
    CHECK(otf2_writer_status(writer));
    size_t opening = OTF2_HEADER_SIZE + events_in(writer, OTF2_TIMESTAMP_SIZE + OTF2_FLUSH_EVENT_SIZE);
    if (size >= writer->chunk_size - opening)
        return PFL_OTF2_TOO_LARGE;
    if (size < (size_t)(writer->end - writer->at.pos))
        return PFL_OTF2_OK;
    suspend(writer);
    return resume(writer, next_chunk(writer, time));
}

static pfl_otf2_status flush_for_good(pfl_otf2_writer *writer)
{
    pfl_otf2_status status = otf2_ask_to_flush(writer->archive, writer, true);
    if (status == PFL_OTF2_DROPPED) {
        uint64_t lost = writer->at.count - writer->flushed;
        writer->archive->dropped += lost;
        writer->at.count = writer->flushed;
        writer->chunks_used = 0;
        CHECK(write_chunks(writer, NULL));
        return lost ? PFL_OTF2_DROPPED : PFL_OTF2_OK;
    }
    CHECK(status);
    note_last_event(writer);
    // Only the first byte matters to readers, and there is always room for that.
    return write_chunks(writer,
                        mempcpy(writer->at.pos, trailer, MIN(sizeof trailer, (size_t)(writer->end - writer->at.pos))));
}

pfl_otf2_status pfl_otf2_close_writer(pfl_otf2_writer *writer)
{
    if (!writer || writer->in_callback)
        return PFL_OTF2_INVALID;
    if (writer->closed)
        return PFL_OTF2_CLOSED;
    suspend(writer);
    pfl_otf2_status status = writer->status ? writer->status : flush_for_good(writer);
    otf2_free_chunks(writer);
    writer->closed = true;
    resume(writer, PFL_OTF2_CLOSED);
    return status;
}

uint64_t pfl_otf2_count(const pfl_otf2_writer *writer)
{
    return writer ? writer->at.count : 0;
}
