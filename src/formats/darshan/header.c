// The plain header: the format's version, and where each region lies.

#include "formats/darshan/log.h"

enum { MAGIC = 6567223, OLD_HEADER_SIZE = 360, HEADER_SIZE = 1328, OLD_SLOTS = 16, VERSION_SIZE = 8 };

static const struct pfl_loss_kind unfinished = {"unfinished", "Darshan did not finish this log", NULL,
                                                "the figures cover only what it had written", false};

static const struct pfl_loss_kind unclaimed = {
    "unclaimed_bytes", "a byte of the log belongs to nothing that its header lists",
    "bytes of the log belong to nothing that its header lists",
    "if the header is damaged, records are missing; copy the log again", false};

static bool has_magic(struct pfl_str head, bool big_endian)
{
    return head.size >= VERSION_SIZE + sizeof(uint64_t) && load64(head.at + VERSION_SIZE, big_endian) == MAGIC;
}

static size_t leading_zeros(struct pfl_str head)
{
    size_t count = 0;
    while (count < head.size && !head.at[count])
        count++;
    return count;
}

// Darshan writes the header last. Until then a log starts with zeros, up to the zlib stream of its job record.
static bool lacks_header(struct pfl_str head)
{
    size_t zeros = leading_zeros(head);
    return (zeros == OLD_HEADER_SIZE || zeros == HEADER_SIZE) &&
           pfl_str_starts((struct pfl_str){head.at + zeros, head.size - zeros}, "\x78\x9c");
}

bool darshan_is_log(struct pfl_str head)
{
    return has_magic(head, false) || has_magic(head, true) || lacks_header(head);
}

// A log keeps this name until it is complete, whatever it holds. macOS adds the ._NAME files to archives.
bool darshan_is_partial(const char *path, struct pfl_str head)
{
    const char *name = pfl_base_name(path), *ending = strstr(name, ".darshan_partial");
    if (!ending || name[0] == '.')
        return false;
    ending += strlen(".darshan_partial");
    return !*ending || strcmp(ending, ".gz") == 0 || strcmp(ending, ".zst") == 0;
}

static pfl_error *explain_unfinished(const char *path)
{
    return pfl_fail(
        PFL_TRUNCATED, path,
        "let the job reach MPI_Finalize or exit within its time limit, and check the space in the log folder",
        "this is an unfinished Darshan log: the job ended before Darshan had written all of it, or is "
        "still running");
}

static pfl_error *salvage_unfinished(struct pfl_source *source)
{
    if (source->settings->options.salvage)
        return pfl_lose(&source->losses, &unfinished, 1, "%s", "");
    return pfl_error_with_hint(explain_unfinished(source->input.path),
                               "this one has its header, so --salvage reads what is there");
}

static pfl_error *read_version(const char *path, struct pfl_str head, struct darshan_log *log)
{
    static const struct {
        const char *text;
        unsigned minor;
    } versions[] = {{"3.00", 0}, {"3.10", 10}, {"3.20", 20}, {"3.21", 21}, {"3.41", 41}};
    struct pfl_str version = pfl_padded_str(head.at, VERSION_SIZE);
    memcpy(log->version, version.at, version.size);
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        if (pfl_str_is(version, versions[i].text)) {
            log->minor = versions[i].minor;
            log->header_size = log->minor >= 41 ? HEADER_SIZE : OLD_HEADER_SIZE;
            return NULL;
        }
    }
    if (pfl_str_starts(version, "2.") || pfl_str_starts(version, "1."))
        return pfl_fail(PFL_UNSUPPORTED, path, "read it with the darshan-parser of Darshan 2.3",
                        "this is a Darshan %c.x log (format %s); only formats 3.00 to 3.41 are read", version.at[0],
                        log->version);
    return pfl_error_at(PFL_UNSUPPORTED, path, 0, "if the log is not damaged, it needs a newer perfloom",
                        "the Darshan log format '%s' is unknown; formats 3.00 to 3.41 are read", log->version);
}

static unsigned newest_slot(const struct darshan_log *log, unsigned slot)
{
    slot += log->minor < 20 && slot >= DARSHAN_H5D;
    return slot + (log->minor < 41 && slot >= DARSHAN_PNETCDF_VAR);
}

static struct darshan_region take_region(struct cursor *in, struct darshan_region like, const char *what)
{
    like.what = what;
    like.offset = take64(in);
    like.size = take64(in);
    return like;
}

static void take_regions(struct cursor *in, struct darshan_region like, struct darshan_log *log)
{
    bool wide = log->header_size == HEADER_SIZE;
    unsigned slots = wide ? DARSHAN_SLOTS : OLD_SLOTS;
    take_bytes(in, wide ? 7 : 3);
    uint64_t partial = wide ? take64(in) : take32(in);
    log->name_region = take_region(in, like, "the table of names");
    uint64_t job_end = log->name_region.offset;
    for (unsigned i = 0; i < slots; i++) {
        struct darshan_part *part = &log->parts[newest_slot(log, i)];
        part->region = take_region(in, like, part->what);
        part->stored_size = part->region.size;
        part->partial = partial >> i & 1;
        job_end = job_end ? job_end : part->region.offset;
    }
    for (unsigned i = 0; i < slots; i++)
        log->parts[newest_slot(log, i)].version = take32(in);
    log->job_region = like;
    log->job_region.what = "the job record";
    log->job_region.offset = log->header_size;
    log->job_region.size = MAX(job_end ? job_end : like.input->size, log->header_size) - log->header_size;
}

// The regions fill the file. The header has no checksum, so only this shows that it has lost the size of one.
static pfl_error *check_filled(struct pfl_source *source, const struct darshan_log *log)
{
    uint64_t left = source->input.size - log->header_size;
    left -= MIN(left, log->job_region.size);
    left -= MIN(left, log->name_region.size);
    for (unsigned slot = 0; slot < DARSHAN_SLOTS; slot++)
        left -= MIN(left, log->parts[slot].region.size);
    return pfl_lose(&source->losses, &unclaimed, (int64_t)left, "%s", "");
}

pfl_error *darshan_read_header(struct pfl_source *source, struct darshan_log *log)
{
    const struct pfl_input *input = &source->input;
    char bytes[HEADER_SIZE + 2];
    struct pfl_str head = {bytes, MIN(input->size, sizeof bytes)};
    TRY(pfl_input_read(input, 0, bytes, head.size, "the header"));
    bool partial = darshan_is_partial(input->path, head);
    if (lacks_header(head) || (partial && !darshan_is_log(head)))
        return explain_unfinished(input->path);
    TRY(pfl_input_require(input, 0, VERSION_SIZE, "the header"));
    if (!darshan_is_log(head))
        return pfl_fail(PFL_UNKNOWN_FORMAT, input->path, "leave out --input-format", "this is not a Darshan log");
    if (partial)
        TRY(salvage_unfinished(source));
    TRY(read_version(input->path, head, log));
    TRY(pfl_input_require(input, 0, log->header_size, "the header"));

    struct cursor in = cursor_over(bytes, log->header_size, has_magic(head, true));
    take_bytes(&in, VERSION_SIZE + sizeof(uint64_t));
    unsigned compression = take8(&in);
    if (compression > DARSHAN_STORED)
        return pfl_corrupt(input->path, VERSION_SIZE + sizeof(uint64_t), "the compression method %u is unknown",
                           compression);
    take_regions(&in,
                 (struct darshan_region){.input = input,
                                         .compression = compression,
                                         .big_endian = in.big_endian,
                                         .salvage = source->settings->options.salvage},
                 log);
    return check_filled(source, log);
}

pfl_error *darshan_fit_region(struct pfl_source *source, struct darshan_region *region)
{
    const struct darshan_log *log = source->state;
    if (!region->size)
        return NULL;
    pfl_error *error;
    if (region->offset < log->header_size) {
        error = pfl_corrupt(source->input.path, region->offset, "%s starts inside the header", region->what);
        region->size = 0;
    } else {
        error = pfl_input_require(&source->input, region->offset, region->size, region->what);
        region->size = MIN(region->size, source->input.size - MIN(region->offset, source->input.size));
    }
    region->cut = error != NULL;
    return pfl_salvage(&source->losses, region->salvage, error);
}
