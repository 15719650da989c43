#include "formats/otf2/file.h"

#include <inttypes.h>

enum { WINDOW = 128 << 10, HEADER_SIZE = 18 };
/** libotf2 has no chunk of more than 16 MiB. */
enum { LARGEST_RECORD = 64 << 20 };

pfl_error *otf2_file_open(struct otf2_file *file, struct pfl_store *store, uint64_t chunk_size, bool has_events)
{
    file->chunk_size = chunk_size;
    file->has_events = has_events;
    file->next_event = 1;
    TRY(pfl_buffer_check(&file->path));
    pfl_error *error = pfl_store_open(store, pfl_buffer_cstr(&file->path), &file->input);
    if (error && error->code == PFL_NOT_FOUND)
        return pfl_error_with_hint(error, "an OTF2 archive is NAME.otf2, NAME.def and the folder NAME; copy all three, "
                                          "or use --salvage to read what is there");
    TRY(error);
    TRY(VEC_RESERVE(&file->window, MIN(file->input.size + 1, WINDOW)));
    file->pos = file->end = file->window.at;
    return NULL;
}

void otf2_file_close(struct otf2_file *file)
{
    pfl_input_close(&file->input);
    pfl_buffer_free(&file->path);
    free(TAKE(file->window.at));
}

// Slides the window until it holds `need` bytes, or the rest of the chunk.
static pfl_error *fill(struct otf2_file *file, uint64_t need)
{
    size_t held = (size_t)(file->end - file->pos);
    if (likely(held >= need || file->end_offset == file->chunk_end))
        return NULL;
    uint64_t unread = file->chunk_end - file->end_offset;
    memmove(file->window.at, file->pos, held);
    pfl_error *error = VEC_RESERVE(&file->window, MIN(need, held + unread));
    file->pos = file->window.at;
    file->end = file->pos + held;
    TRY(error);
    size_t more = MIN(file->window.capacity - held, unread);
    TRY(pfl_input_read(&file->input, file->end_offset, file->window.at + held, more, "a chunk"));
    file->end += more;
    file->end_offset += more;
    return NULL;
}

static bool chunk_is_short(const struct otf2_file *file)
{
    return file->chunk_end - file->chunk_start < file->chunk_size;
}

static pfl_error *begin_chunk(struct otf2_file *file)
{
    const char *path = file->input.path;
    uint64_t start = file->chunk_start = file->end_offset = file->chunk_end;
    file->chunk_end += MIN(file->chunk_size, file->input.size - start);
    file->pos = file->end;
    if (file->input.size == 0)
        return pfl_truncated(path, PFL_NO_OFFSET, "the file is empty");
    TRY(pfl_input_require(&file->input, start, HEADER_SIZE, "the next chunk's header"));
    TRY(fill(file, HEADER_SIZE));
    const uint8_t *header = file->pos;
    if (header[0] != OTF2_CHUNK_HEADER || (header[1] != OTF2_LITTLE_ENDIAN && header[1] != OTF2_BIG_ENDIAN))
        return pfl_corrupt(path, start, "a chunk should start here, but the bytes are %02x %02x", header[0], header[1]);
    file->big_endian = header[1] == OTF2_BIG_ENDIAN;
    uint64_t first = load64(header + 2, file->big_endian), last = load64(header + 10, file->big_endian);
    file->promised = file->has_events && first && last >= first ? last - first + 1 : 0;
    if (file->promised && file->next_event && first != file->next_event)
        return pfl_corrupt(path, start, "this chunk starts with event %" PRIu64 ", but event %" PRIu64 " is next",
                           first, file->next_event);
    file->next_event = file->promised ? last + 1 : 0;
    file->seen = 0;
    file->pos += HEADER_SIZE;
    file->in_chunk = true;
    return NULL;
}

// Chunks have no checksums, but a stray end mark leaves the count of events short.
static pfl_error *end_chunk(struct otf2_file *file, bool last)
{
    uint64_t offset = otf2_file_offset(file);
    if (file->seen < file->promised)
        return pfl_corrupt(file->input.path, offset, "the chunk ends after %" PRIu64 " of its %" PRIu64 " events",
                           file->seen, file->promised);
    if (last && file->chunk_end < file->input.size)
        return pfl_corrupt(file->input.path, offset, "an end-of-file mark stands before further chunks");
    file->in_chunk = false;
    file->finished = last;
    return NULL;
}

void otf2_file_go_to(struct otf2_file *file, uint64_t chunk)
{
    file->chunk_end = chunk;
    file->next_event = 0;
    file->in_chunk = file->finished = false;
}

void otf2_file_skip_chunk(struct otf2_file *file)
{
    file->next_event = 0;
    file->in_chunk = false;
    file->finished = file->chunk_end == file->input.size;
}

COLD static pfl_error *overlong(const struct otf2_file *file, const struct otf2_raw *raw, uint64_t size)
{
    size_t left = (size_t)(file->end - file->pos);
    if (size > LARGEST_RECORD && size <= file->chunk_size)
        return pfl_error_at(PFL_LIMIT, file->input.path, raw->offset, "use --salvage to skip its chunk",
                            "record %u claims %" PRIu64 " bytes; the limit is 64 MiB", raw->id, size);
    if (chunk_is_short(file) && size <= file->chunk_size)
        return pfl_truncated(file->input.path, raw->offset, "record %u needs %" PRIu64 " bytes, %zu remain", raw->id,
                             size, left);
    return pfl_corrupt(file->input.path, raw->offset, "record %u of %" PRIu64 " bytes runs past the end of its chunk",
                       raw->id, size);
}

static pfl_error *take_record(struct otf2_file *file, struct otf2_raw *raw)
{
    struct cursor head = cursor_over(file->pos + 1, (size_t)(file->end - file->pos) - 1, file->big_endian);
    uint64_t skipped = 1, size;
    if (file->has_events && raw->id == OTF2_TIMESTAMP) {
        size = sizeof(uint64_t);
    } else if (file->has_events && otf2_events[raw->id].bare) {
        size = take8(&head);
        size = size == OTF2_ALL_ONES ? 1 : 1 + size;
    } else {
        size = take8(&head);
        skipped = size == OTF2_ALL_ONES ? 2 + sizeof(uint64_t) : 2;
        size = size == OTF2_ALL_ONES ? take64(&head) : size;
    }
    if (size > MIN(file->chunk_size, LARGEST_RECORD))
        return overlong(file, raw, size);
    TRY(fill(file, skipped + size));
    if (skipped + size > (size_t)(file->end - file->pos))
        return overlong(file, raw, skipped + size);
    raw->body = cursor_over(file->pos + skipped, size, file->big_endian);
    file->pos += skipped + size;
    file->seen += raw->id != OTF2_TIMESTAMP && raw->id != OTF2_ATTRIBUTE_LIST;
    return NULL;
}

pfl_error *otf2_file_next(struct otf2_file *file, struct otf2_raw *out)
{
    while (!file->finished) {
        if (!file->in_chunk)
            TRY(begin_chunk(file));
        TRY(fill(file, OTF2_SHORT_SPAN * UINT64_C(2)));
        out->offset = otf2_file_offset(file);
        if (file->pos == file->end && chunk_is_short(file))
            return pfl_truncated(file->input.path, out->offset, "the file stops before its end mark");
        out->id = file->pos == file->end ? OTF2_END_OF_CHUNK : *file->pos;
        if (likely(out->id >= OTF2_TIMESTAMP))
            return take_record(file, out);
        if (out->id != OTF2_END_OF_CHUNK && out->id != OTF2_END_OF_FILE)
            return pfl_corrupt(file->input.path, out->offset, "no record starts with the byte %02x", out->id);
        TRY(end_chunk(file, out->id == OTF2_END_OF_FILE));
    }
    out->id = OTF2_END_OF_FILE;
    return NULL;
}

pfl_error *otf2_file_decode(const struct otf2_file *file, struct otf2_raw *raw, const struct otf2_kind *kind,
                            struct otf2_record *out)
{
    TRY(otf2_decode(kind, &raw->body, out));
    if (unlikely(raw->body.overrun))
        return pfl_corrupt(file->input.path, raw->offset, "the fields of this %s do not fit its length", kind->name);
    return NULL;
}
