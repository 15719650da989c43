#include "base/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/codec.h"

enum { TAR_BLOCK = 512, BLOCK = 256 << 10, TAR_CHECKSUM = 148, TAR_CHECKSUM_SIZE = 8 };

// clang-format off
#define FUNCTIONS(X)                                                                                      \
    X(read_new) X(read_free) X(read_support_format_tar) X(read_support_format_zip) X(read_open1)          \
    X(read_set_callback_data) X(read_set_read_callback) X(read_set_seek_callback) X(read_next_header)     \
    X(read_data) X(error_string) X(filter_bytes) X(entry_pathname) X(entry_hardlink) X(entry_filetype)    \
    X(entry_is_encrypted) X(read_header_position) X(read_set_skip_callback) X(entry_size)
// clang-format on

struct library {
#define AS_POINTER(name) __typeof__(archive_##name) *(name);
    FUNCTIONS(AS_POINTER)
};

struct reading {
    struct library call;
    struct archive *archive;
    const struct pfl_input *input;
    struct pfl_unpacking *unpacking;
    struct pfl_decoder *decoder; /**< For a tar. A zip is read at `position`. */
    struct pfl_meter meter;
    uint64_t position, unpacked;
    pfl_error *fault;                 /**< Why a callback failed. */
    char packed[BLOCK], block[BLOCK]; /**< Last, since they need no zeroing. */
};

bool pfl_is_zip(struct pfl_str head)
{
    return pfl_str_starts(head, "PK\3\4") || pfl_str_starts(head, "PK\5\6");
}

static unsigned sum_of(const char *header)
{
    unsigned sum = ' ' * TAR_CHECKSUM_SIZE;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += (uint8_t)header[i];
    for (size_t i = 0; i < TAR_CHECKSUM_SIZE; i++)
        sum -= (uint8_t)header[TAR_CHECKSUM + i];
    return sum;
}

static unsigned long stated_sum(const char *header)
{
    char stated[TAR_CHECKSUM_SIZE + 1] = {0};
    memcpy(stated, header + TAR_CHECKSUM, TAR_CHECKSUM_SIZE);
    return strtoul(stated, NULL, 8);
}

// Old tars have no magic, but every header holds the sum of its bytes.
bool pfl_is_tar(struct pfl_str head)
{
    return head.size >= TAR_BLOCK && stated_sum(head.at) == sum_of(head.at);
}

static pfl_error *load_library(const char *path, struct library *library)
{
    void *handle = dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    bool whole = handle != NULL;
#define AS_LOOKUP(name) whole = whole && (library->name = dlsym(handle, "archive_" #name)) != NULL;
    FUNCTIONS(AS_LOOKUP)
    if (handle)
        dlclose(handle);
    if (whole)
        return NULL;
    return pfl_fail(PFL_UNSUPPORTED, path, "install libarchive (Debian: libarchive13), or unpack the archive first",
                    "reading an archive needs libarchive.so.13, which could not be loaded");
}

static pfl_error *next_block(struct reading *reading, struct pfl_str *out)
{
    if (reading->decoder)
        return pfl_decoder_next(reading->decoder, out);
    *out = (struct pfl_str){reading->packed, MIN(reading->input->size - reading->position, BLOCK)};
    TRY(pfl_input_read(reading->input, reading->position, reading->packed, out->size, "the archive"));
    reading->position += out->size;
    return pfl_meter_advance(&reading->meter, out->size);
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    struct reading *reading = context;
    struct pfl_str block = {0};
    reading->fault = reading->fault ? reading->fault : next_block(reading, &block);
    *bytes = block.at;
    return reading->fault ? -1 : (la_ssize_t)block.size;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    struct reading *reading = context;
    uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? reading->position : reading->input->size;
    if (from + (uint64_t)offset > reading->input->size)
        return ARCHIVE_FATAL;
    reading->position = from + (uint64_t)offset;
    return (la_int64_t)reading->position;
}

static pfl_error *failure(struct reading *reading)
{
    if (reading->fault)
        return TAKE(reading->fault);
    const char *reason = reading->call.error_string(reading->archive);
    int64_t offset = reading->call.filter_bytes(reading->archive, 0);
    reason = reason ? reason : "unknown fault";
    if (strcasestr(reason, "truncated"))
        return pfl_truncated(reading->input->path, (uint64_t)offset, "the archive stops before its end: %s", reason);
    return pfl_corrupt(reading->input->path, (uint64_t)offset, "bad archive: %s", reason);
}

// Fills `block` as far as the member goes, and tells how far that was after a failure too.
static pfl_error *read_member(struct reading *reading, size_t room, size_t *size)
{
    for (*size = 0; *size < room;) {
        la_ssize_t count = reading->call.read_data(reading->archive, reading->block + *size, room - *size);
        if (count <= 0)
            return count ? failure(reading) : NULL;
        *size += (size_t)count;
    }
    reading->unpacked += *size;
    TRY(reading->decoder ? NULL : pfl_meter_advance(&reading->meter, 0));
    return pfl_check_expansion(reading->input->path, MIN(reading->input->size, reading->unpacking->outermost_size),
                               reading->unpacked);
}

static const char *member_path(const struct reading *reading, const char *name, struct pfl_buffer *out)
{
    while (name[0] == '/' || (name[0] == '.' && name[1] == '/'))
        name++;
    return pfl_buffer_set(out, "%s/%s", reading->input->path, name);
}

static pfl_error *keep(struct reading *reading, const char *path, struct pfl_extent extent)
{
    struct pfl_unpacking *unpacking = reading->unpacking;
    bool repeated = pfl_store_find(unpacking->store, path) != NULL;
    const char *kept;
    TRY(pfl_store_name(unpacking->store, path, extent, &kept));
    return repeated ? NULL : VEC_PUSH(&unpacking->members, kept);
}

static pfl_error *unpack_member(struct reading *reading, struct archive_entry *entry)
{
    struct pfl_unpacking *unpacking = reading->unpacking;
    struct pfl_store *store = unpacking->store;
    const char *name = reading->call.entry_pathname(entry), *link = reading->call.entry_hardlink(entry);
    SCOPED_BUFFER(own);
    SCOPED_BUFFER(linked);
    const char *path = member_path(reading, name ? name : "unnamed", &own);
    const struct pfl_extent *target = link ? pfl_store_find(store, member_path(reading, link, &linked)) : NULL;
    TRY(pfl_buffer_check(own.failed ? &own : &linked));
    if (target)
        return keep(reading, path, *target);
    if (link || reading->call.entry_filetype(entry) != AE_IFREG)
        return NULL;
    if (reading->call.entry_is_encrypted(entry))
        return pfl_fail(PFL_UNSUPPORTED, path, "unpack the archive with its password first", "is encrypted");

    size_t size;
    TRY(read_member(reading, PFL_HEAD_SIZE, &size));
    if (!unpacking->wanted(path, (struct pfl_str){reading->block, size}))
        return NULL;
    uint64_t start;
    TRY(pfl_store_begin(store, &start));
    pfl_error *error = pfl_input_append(&store->spool, reading->block, size);
    while (size && !error) {
        error = read_member(reading, BLOCK, &size);
        error = pfl_first_error(error, pfl_append_unpacked(&store->spool, (struct pfl_str){reading->block, size}));
    }
    return pfl_first_error(error, keep(reading, path, (struct pfl_extent){start, store->spool.size - start}));
}

// libarchive takes a tar that stops between two members for a whole one, and leaves a wrapper's checksum unread.
static pfl_error *check_tar_end(struct reading *reading, int64_t last_member_end)
{
    int64_t end = reading->call.filter_bytes(reading->archive, 0);
    if (end - last_member_end < TAR_BLOCK)
        return pfl_truncated(reading->input->path, (uint64_t)end, "the archive lacks its end mark");
    for (struct pfl_str rest = {"", 1}; rest.size;)
        TRY(pfl_decoder_next(reading->decoder, &rest));
    return NULL;
}

static pfl_error *unpack_members(struct reading *reading, bool zip)
{
    const struct library *call = &reading->call;
    call->read_set_callback_data(reading->archive, reading);
    call->read_set_read_callback(reading->archive, on_read);
    if (zip) {
        call->read_support_format_zip(reading->archive);
        call->read_set_seek_callback(reading->archive, on_seek);
    } else {
        call->read_support_format_tar(reading->archive);
        TRY(pfl_decoder_create(reading->input, reading->unpacking->job, &reading->decoder));
        pfl_decoder_set_origin(reading->decoder, reading->unpacking->outermost_size);
    }
    if (call->read_open1(reading->archive) < ARCHIVE_WARN)
        return failure(reading);
    for (;;) {
        struct archive_entry *entry;
        int status = call->read_next_header(reading->archive, &entry);
        if (status == ARCHIVE_EOF)
            return zip ? NULL : check_tar_end(reading, call->read_header_position(reading->archive));
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return failure(reading);
        TRY(unpack_member(reading, entry));
    }
}

pfl_error *pfl_unpack_archive(const struct pfl_input *input, bool zip, struct pfl_unpacking *unpacking)
{
    SCOPED_FREE struct reading *reading = NULL;
    TRY(ALLOCATE(reading, 1));
    TRY(load_library(input->path, &reading->call));
    reading->input = input;
    reading->unpacking = unpacking;
    reading->meter = (struct pfl_meter){unpacking->job, "unpacking", input->path, input->size, 0};

    // libarchive turns names into the thread's character set, and drops those that do not fit it.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = utf8 ? uselocale(utf8) : NULL;
    reading->archive = reading->call.read_new();
    pfl_error *error = reading->archive ? unpack_members(reading, zip) : pfl_no_memory();
    reading->call.read_free(reading->archive);
    if (utf8) {
        uselocale(before);
        freelocale(utf8);
    }
    pfl_decoder_destroy(&reading->decoder);
    return pfl_first_error(error, reading->fault);
}

// Members are skipped, so each block that is read is a header or an extension of one.
static la_ssize_t on_read_header(struct archive *archive, void *context, const void **bytes)
{
    struct reading *reading = context;
    size_t size = MIN(reading->input->size - reading->position, TAR_BLOCK);
    *bytes = reading->packed;
    if (!reading->fault)
        reading->fault = pfl_input_read(reading->input, reading->position, reading->packed, size, "the archive");
    if (reading->fault)
        return -1;
    if (size == TAR_BLOCK && stated_sum(reading->packed) + ' ' == sum_of(reading->packed))
        snprintf(reading->packed + TAR_CHECKSUM, TAR_CHECKSUM_SIZE, "%06o", sum_of(reading->packed) & 0777777);
    reading->position += size;
    return (la_ssize_t)size;
}

static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t request)
{
    struct reading *reading = context;
    uint64_t size = MIN((uint64_t)request, reading->input->size - reading->position);
    reading->position += size;
    return (la_int64_t)size;
}

static pfl_error *list_members(struct reading *reading, pfl_error *(*visit)(void *, const char *, struct pfl_extent),
                               void *context)
{
    const struct library *call = &reading->call;
    call->read_set_callback_data(reading->archive, reading);
    call->read_set_read_callback(reading->archive, on_read_header);
    call->read_set_skip_callback(reading->archive, on_skip);
    call->read_support_format_tar(reading->archive);
    if (call->read_open1(reading->archive) < ARCHIVE_WARN)
        return failure(reading);
    for (;;) {
        struct archive_entry *entry;
        int status = call->read_next_header(reading->archive, &entry);
        int64_t offset = call->filter_bytes(reading->archive, 0);
        if (status == ARCHIVE_EOF && offset - call->read_header_position(reading->archive) < TAR_BLOCK)
            return pfl_truncated(reading->input->path, (uint64_t)offset, "the archive lacks its end mark");
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return status == ARCHIVE_EOF ? NULL : failure(reading);
        const char *name = call->entry_pathname(entry);
        if (name && call->entry_filetype(entry) == AE_IFREG)
            TRY(visit(context, name, (struct pfl_extent){(uint64_t)offset, (uint64_t)call->entry_size(entry)}));
    }
}

pfl_error *pfl_list_tar(const struct pfl_input *input, pfl_error *(*visit)(void *, const char *, struct pfl_extent),
                        void *context)
{
    SCOPED_FREE struct reading *reading = malloc(sizeof *reading);
    if (!reading)
        return pfl_no_memory();
    memset(reading, 0, offsetof(struct reading, packed));
    reading->input = input;
    TRY(load_library(input->path, &reading->call));
    reading->archive = reading->call.read_new();
    pfl_error *error = reading->archive ? list_members(reading, visit, context) : pfl_no_memory();
    reading->call.read_free(reading->archive);
    return pfl_first_error(error, reading->fault);
}
