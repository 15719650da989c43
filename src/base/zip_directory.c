#include "base/zip_directory.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include "base/bytes.h"

enum { END_SIZE = 22, LONGEST_COMMENT = 0xffff, LOCATOR_SIZE = 20, END64_SIZE = 56, LOCAL_HEADER_SIZE = 30 };
enum { ENTRY_MAGIC = 0x02014b50, ZIP64_FIELD = 1, ENCRYPTED = 1, STORED = 0, DEFLATED = 8, BLOCK = 256 << 10 };

static const char damaged_hint[] = "download or copy the zip again";

#define DAMAGED(path, offset, ...) pfl_error_at(PFL_CORRUPT, path, offset, damaged_hint, __VA_ARGS__)

static pfl_error *locate_directory(const struct pfl_input *zip, uint64_t *start, uint64_t *size)
{
    size_t tail_size = MIN(zip->size, LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT);
    SCOPED_FREE uint8_t *tail = NULL;
    TRY(pfl_input_load(zip, zip->size - tail_size, tail_size, "the zip's end", &tail));
    size_t after = tail_size;
    while (after >= END_SIZE && memcmp(tail + after - END_SIZE, "PK\5\6", 4) != 0)
        after--;
    if (after < END_SIZE)
        return pfl_error_at(PFL_TRUNCATED, zip->path, zip->size, damaged_hint, "the zip stops before its directory");
    const uint8_t *end = tail + after - END_SIZE;
    *size = load32(end + 12, false);
    *start = load32(end + 16, false);
    if (after < END_SIZE + LOCATOR_SIZE || memcmp(end - LOCATOR_SIZE, "PK\6\7", 4) != 0)
        return NULL;
    uint8_t end64[END64_SIZE];
    TRY(pfl_input_read(zip, load64(end - LOCATOR_SIZE + 8, false), end64, sizeof end64, "the zip's end"));
    *size = load64(end64 + 40, false);
    *start = load64(end64 + 48, false);
    return NULL;
}

// The Zip64 field holds, in this order, just those numbers that did not fit their 32 bits.
static void take_wide_numbers(struct cursor fields, struct pfl_zip_entry *entry)
{
    while (cursor_left(&fields) >= 4) {
        uint16_t kind = take16(&fields), size = take16(&fields);
        const uint8_t *bytes = take_bytes(&fields, size);
        if (!bytes || kind != ZIP64_FIELD)
            continue;
        struct cursor in = cursor_over(bytes, size, false);
        uint64_t *numbers[] = {&entry->size, &entry->packed_size, &entry->header};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = *numbers[i] == UINT32_MAX ? take64(&in) : *numbers[i];
    }
}

static bool take_entry(struct cursor *in, struct pfl_zip_entry *entry, struct pfl_str *name)
{
    uint32_t magic = take32(in);
    take_bytes(in, 4); // Versions.
    entry->flags = take16(in);
    entry->method = take16(in);
    take_bytes(in, 4); // Time and date.
    entry->checksum = take32(in);
    entry->packed_size = take32(in);
    entry->size = take32(in);
    uint16_t name_size = take16(in), fields_size = take16(in), comment_size = take16(in);
    take_bytes(in, 8); // Disk and attributes.
    entry->header = take32(in);
    *name = take_padded(in, name_size);
    const uint8_t *fields = take_bytes(in, fields_size);
    take_bytes(in, comment_size);
    if (in->overrun || magic != ENTRY_MAGIC)
        return false;
    take_wide_numbers(cursor_over(fields, fields_size, false), entry);
    return true;
}

pfl_error *pfl_zip_directory_read(const struct pfl_input *zip, struct pfl_zip_directory *out)
{
    uint64_t start = 0, size = 0;
    TRY(locate_directory(zip, &start, &size));
    if (start > zip->size || size > zip->size - start)
        return DAMAGED(zip->path, zip->size, "the zip's directory is said to lie past its end");
    SCOPED_FREE uint8_t *bytes = NULL;
    TRY(pfl_input_load(zip, start, size, "the zip's directory", &bytes));
    for (struct cursor in = cursor_over(bytes, size, false); cursor_left(&in);) {
        uint64_t offset = start + size - cursor_left(&in);
        struct pfl_zip_entry entry;
        struct pfl_str name;
        if (!take_entry(&in, &entry, &name))
            return DAMAGED(zip->path, offset, "bad entry in the zip's directory");
        char *copy = pfl_arena_copy(&out->names, name);
        if (!copy)
            return pfl_no_memory();
        entry.name = copy;
        while ((copy = strchr(copy, '\\')))
            *copy = '/';
        TRY(VEC_PUSH(&out->entries, entry));
    }
    return NULL;
}

void pfl_zip_directory_free(struct pfl_zip_directory *directory)
{
    free(directory->entries.at);
    pfl_arena_free(&directory->names);
    *directory = (struct pfl_zip_directory){0};
}

struct inflating {
    struct inflate_state state;
    uint8_t packed[BLOCK], block[BLOCK];
};

static pfl_error *inflate_all(struct inflating *work, const struct pfl_input *packed, const struct pfl_zip_entry *entry,
                              const struct pfl_job *job, struct pfl_input *out)
{
    struct pfl_meter meter = {job, "unpacking", packed->path, entry->size, 0};
    struct inflate_state *state = &work->state;
    uint64_t read = 0;
    uint32_t checksum = 0;
    isal_inflate_init(state);
    while (state->block_state != ISAL_BLOCK_FINISH && out->size <= entry->size) {
        if (!state->avail_in) {
            state->next_in = work->packed;
            state->avail_in = (uint32_t)MIN(packed->size - read, BLOCK);
            TRY(pfl_input_read(packed, read, work->packed, state->avail_in, "the member"));
            read += state->avail_in;
        }
        bool starved = !state->avail_in;
        state->next_out = work->block;
        state->avail_out = BLOCK;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return DAMAGED(packed->path, PFL_NO_OFFSET, "is damaged: it does not inflate");
        size_t size = BLOCK - state->avail_out;
        if (starved && !size)
            break;
        checksum = libdeflate_crc32(checksum, work->block, size);
        TRY(pfl_input_append(out, work->block, size));
        TRY(pfl_meter_advance(&meter, size));
    }
    if (state->block_state != ISAL_BLOCK_FINISH || out->size != entry->size || checksum != entry->checksum)
        return DAMAGED(packed->path, PFL_NO_OFFSET, "is damaged: its size or checksum is wrong");
    return NULL;
}

static pfl_error *unpack(const struct pfl_input *packed, const struct pfl_zip_entry *entry, const struct pfl_job *job,
                         struct pfl_input *out)
{
    TRY(pfl_input_create_temporary(packed->path, out));
    SCOPED_FREE struct inflating *work = NULL;
    TRY(ALLOCATE(work, 1));
    return inflate_all(work, packed, entry, job, out);
}

bool pfl_zip_entry_is_packed(const struct pfl_zip_entry *entry)
{
    return entry->method != STORED;
}

pfl_error *pfl_zip_entry_check(const struct pfl_zip_entry *entry, const struct pfl_input *member,
                               const struct pfl_job *job)
{
    if (member->size != entry->size)
        return DAMAGED(member->path, PFL_NO_OFFSET, "is damaged: its size is wrong");
    SCOPED_FREE uint8_t *block = NULL;
    TRY(ALLOCATE(block, MIN(member->size, BLOCK)));
    uint32_t checksum = 0;
    for (uint64_t done = 0; done < member->size; done += BLOCK) {
        size_t size = MIN(member->size - done, BLOCK);
        TRY(pfl_input_read(member, done, block, size, "the member"));
        checksum = libdeflate_crc32(checksum, block, size);
        TRY(pfl_job_check(job));
    }
    return checksum == entry->checksum ? NULL
                                       : DAMAGED(member->path, PFL_NO_OFFSET, "is damaged: its checksum is wrong");
}

pfl_error *pfl_zip_entry_open(const struct pfl_input *zip, const struct pfl_zip_entry *entry, const char *path,
                              const struct pfl_job *job, struct pfl_input *out)
{
    if (entry->flags & ENCRYPTED)
        return pfl_fail(PFL_UNSUPPORTED, path, "unpack the zip with its password first", "is encrypted");
    if (entry->method != STORED && entry->method != DEFLATED)
        return pfl_fail(PFL_UNSUPPORTED, path, "unpack the zip first",
                        "is packed by method %u, and only stored and deflated members are read in place",
                        entry->method);
    uint8_t header[LOCAL_HEADER_SIZE];
    TRY(pfl_input_read(zip, entry->header, header, sizeof header, "a member's header"));
    if (memcmp(header, "PK\3\4", 4) != 0)
        return DAMAGED(path, PFL_NO_OFFSET, "is not where the zip's directory says");
    uint64_t start = entry->header + sizeof header + load16(header + 26, false) + load16(header + 28, false);
    TRY(pfl_input_require(zip, start, entry->packed_size, "a member"));
    struct pfl_input packed = {.path = path, .fd = zip->fd, .base = zip->base + start, .size = entry->packed_size};
    if (entry->method == DEFLATED)
        return unpack(&packed, entry, job, out);
    *out = packed;
    return pfl_zip_entry_check(entry, out, job);
}
