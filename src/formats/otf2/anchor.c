// The anchor file: versions, chunk sizes, counts and the writer's own notes.
#include <inttypes.h>

#include "formats/otf2/archive.h"

enum { LARGEST_ANCHOR = 16 << 20, SMALLEST_CHUNK = 32, MAGIC_SIZE = 7, CHUNK_SIZES_AT = 12 };
enum { NEWEST_TRACE_FORMAT = 2, POSIX_SUBSTRATE = 1, SION_SUBSTRATE = 2, NO_COMPRESSION = 1 };

static struct pfl_str stem_of(const char *path)
{
    const char *dot = strrchr(pfl_base_name(path), '.');
    return dot ? (struct pfl_str){path, (size_t)(dot - path)} : pfl_cstr(path);
}

static pfl_error *read_layout(struct otf2_archive *archive, struct cursor *in)
{
    const char *path = archive->source->input.path;
    unsigned trace_format = take8(in);
    unsigned major = take8(in), minor = take8(in), patch = take8(in);
    archive->major_version = major;
    archive->event_chunk_size = take64(in);
    archive->definition_chunk_size = take64(in);
    unsigned substrate = take8(in), compression = take8(in);
    archive->location_count = take64(in);
    archive->definition_count = take64(in);
    if (in->overrun)
        return pfl_truncated(path, archive->source->input.size, "the anchor stops inside its header");
    if (trace_format > NEWEST_TRACE_FORMAT)
        return pfl_fail(PFL_UNSUPPORTED, path, "look for a newer perfloom",
                        "OTF2 %u.%u.%u wrote trace format %u; formats up to %d can be read", major, minor, patch,
                        trace_format, NEWEST_TRACE_FORMAT);
    if (substrate == SION_SUBSTRATE)
        return pfl_fail(PFL_UNSUPPORTED, path, "record again with SCOREP_TRACING_USE_SION=false",
                        "the archive is kept in SIONlib containers, which cannot be read");
    if (substrate != POSIX_SUBSTRATE || compression > NO_COMPRESSION)
        return pfl_fail(PFL_UNSUPPORTED, path, "record again, to plain files without compression",
                        "the archive has file substrate %u and compression %u; only plain files can be read", substrate,
                        compression);
    if (MIN(archive->event_chunk_size, archive->definition_chunk_size) < SMALLEST_CHUNK)
        return pfl_corrupt(path, CHUNK_SIZES_AT, "a chunk of %" PRIu64 " bytes could hold nothing",
                           MIN(archive->event_chunk_size, archive->definition_chunk_size));
    return pfl_internf(&archive->source->names, &archive->source->version, "%u.%u.%u", major, minor, patch);
}

static pfl_error *read_notes(struct pfl_source *source, struct cursor *in, unsigned anchor_format)
{
    TRY(pfl_source_note(source, "host", take_string(in)));
    TRY(pfl_source_note(source, "creator", take_string(in)));
    TRY(pfl_source_note(source, "description", take_string(in)));
    if (anchor_format >= 2) {
        for (uint32_t count = take32(in); count && !in->overrun; count--) {
            struct pfl_str key = take_string(in), value = take_string(in);
            source->lacks_messages |= pfl_str_is(key, "OTF2::MPI_COMMUNICATION_COMPLETE") && pfl_str_is(value, "false");
            TRY(pfl_source_note(source, key.at, value));
        }
        SCOPED_BUFFER(id);
        pfl_buffer_set(&id, "%" PRIx64, take64(in));
        TRY(pfl_source_note(source, "trace_id", in->overrun ? pfl_cstr("") : pfl_buffer_str(&id)));
    }
    return in->overrun ? pfl_truncated(source->input.path, source->input.size, "the anchor stops inside its notes")
                       : NULL;
}

pfl_error *otf2_read_anchor(struct otf2_archive *archive)
{
    struct pfl_source *source = archive->source;
    const char *path = source->input.path;
    archive->stem = stem_of(path);
    size_t size = MIN(source->input.size, LARGEST_ANCHOR);
    SCOPED_FREE uint8_t *bytes = NULL;
    TRY(pfl_input_load(&source->input, 0, size, "the anchor", &bytes));
    if (size < MAGIC_SIZE || memcmp(bytes + 2, "OTF2", 5) != 0 ||
        (bytes[1] != OTF2_LITTLE_ENDIAN && bytes[1] != OTF2_BIG_ENDIAN))
        return pfl_error_at(PFL_UNKNOWN_FORMAT, path, 0, "name the archive's .otf2 file", "this is not an OTF2 anchor");
    struct cursor in = cursor_over(bytes + MAGIC_SIZE, size - MAGIC_SIZE, bytes[1] == OTF2_BIG_ENDIAN);
    unsigned anchor_format = take8(&in);
    TRY(read_layout(archive, &in));
    return pfl_salvage(&source->losses, source->settings->options.salvage, read_notes(source, &in, anchor_format));
}
