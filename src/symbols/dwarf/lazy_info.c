#include "symbols/dwarf/lazy_info.h"

#include <isa-l/igzip_lib.h>
#include <unistd.h>

#include "base/pages.h"
#include "symbols/address_sort.h"
#include "symbols/dwarf/form.h"

enum { PIECE_SIZE = 1 << 20, STEP = 256 << 10, INPUT_STEP = 4 << 20 };

/** The part of a unit that was left out. */
struct gap {
    uint64_t unit, start, end;
    size_t piece;
};

struct inflater {
    struct inflate_state zlib;
    uint64_t offset; /**< Of the next byte that it gives. */
};

/** Gaps that are close to each other, and are filled together. */
struct piece {
    pthread_mutex_t lock;
    struct inflater *inflater; /**< At its first gap; NULL once it is filled. */
    size_t first_gap;
};

struct pfl_lazy_info {
    const struct pfl_section *section;
    uint8_t *bytes; /**< Only the pages that are written take memory. */
    VEC(struct gap) gaps;
    VEC(struct piece) pieces;
};

void pfl_lazy_info_destroy(struct pfl_lazy_info *lazy)
{
    if (!lazy)
        return;
    for (size_t i = 0; i < lazy->pieces.count; i++)
        free(lazy->pieces.at[i].inflater);
    free(lazy->pieces.at);
    free(lazy->gaps.at);
    if (lazy->bytes)
        munmap(lazy->bytes, lazy->section->size);
    free(lazy);
}

// Gives what it has read of the file back to the system as it goes. False for damage, or if it gets no further.
static bool inflate_some(const struct pfl_section *section, struct inflater *inflater, uint8_t *out, size_t size)
{
    struct inflate_state *zlib = &inflater->zlib;
    size_t before = (size_t)((const char *)zlib->next_in - section->stored.at);
    zlib->avail_in = (uint32_t)MIN(section->stored.size - before, UINT32_MAX);
    zlib->next_out = out;
    zlib->avail_out = (uint32_t)size;
    bool good = isal_inflate(zlib) == ISAL_DECOMP_OK;
    size_t after = (size_t)((const char *)zlib->next_in - section->stored.at);
    if (after / INPUT_STEP != before / INPUT_STEP)
        pfl_section_release(section, before - before % INPUT_STEP, after);
    inflater->offset += size - zlib->avail_out;
    return good && (zlib->avail_out < size || after > before);
}

static bool advance(const struct pfl_lazy_info *lazy, struct inflater *inflater, uint64_t end, bool keeps)
{
    uint8_t unkept[64 << 10];
    if (keeps && end > inflater->offset + PFL_LARGE_PAGE) {
        uint64_t first_page = inflater->offset & -(uint64_t)getpagesize();
        madvise(lazy->bytes + first_page, end - first_page, MADV_HUGEPAGE); // Only a hint.
    }
    while (inflater->offset < end)
        if (!inflate_some(lazy->section, inflater, keeps ? lazy->bytes + inflater->offset : unkept,
                          MIN(end - inflater->offset, keeps ? STEP : sizeof unkept)))
            return false;
    return true;
}

static pfl_error *add_gap(struct pfl_lazy_info *lazy, const struct inflater *inflater, uint64_t unit, uint64_t end)
{
    size_t count = lazy->pieces.count;
    if (!count || inflater->offset - lazy->pieces.at[count - 1].inflater->offset >= PIECE_SIZE) {
        TRY(VEC_PUSH(&lazy->pieces, (struct piece){PTHREAD_MUTEX_INITIALIZER, NULL, lazy->gaps.count}));
        struct inflater *copy = lazy->pieces.at[count].inflater = malloc(sizeof *copy);
        if (!copy)
            return pfl_no_memory();
        *copy = *inflater;
        copy->zlib.crc_flag = ISAL_DEFLATE; // The first pass checks the sum.
    }
    return VEC_PUSH(&lazy->gaps, (struct gap){unit, inflater->offset, end, lazy->pieces.count - 1});
}

static pfl_error *pass_over_units(struct pfl_lazy_info *lazy, bool big_endian, const struct pfl_job *job, bool *whole)
{
    uint64_t size = lazy->section->size;
    SCOPED_FREE struct inflater *inflater = NULL;
    TRY(ALLOCATE(inflater, 1));
    isal_inflate_init(&inflater->zlib);
    inflater->zlib.crc_flag = ISAL_ZLIB;
    inflater->zlib.next_in = (uint8_t *)lazy->section->stored.at;
    for (uint64_t unit = 0, end; unit < size; unit = end) {
        TRY(pfl_job_check(job));
        if (inflater->offset < unit + PFL_UNIT_HEAD &&
            !advance(lazy, inflater, MIN(size, (unit / PFL_UNIT_HEAD + 2) * PFL_UNIT_HEAD), true))
            return NULL;
        struct cursor in = cursor_over(lazy->bytes + unit, size - unit, big_endian);
        pfl_take_length(&in, &end);
        end = (uint64_t)(in.pos - lazy->bytes) + MIN(end, cursor_left(&in));
        bool keeps = end <= inflater->offset + PFL_UNIT_HEAD;
        if (!keeps)
            TRY(add_gap(lazy, inflater, unit, end));
        if (!advance(lazy, inflater, end, keeps))
            return NULL;
    }
    uint8_t surplus;
    inflater->zlib.next_out = &surplus;
    inflater->zlib.avail_out = 1;
    *whole = isal_inflate(&inflater->zlib) == ISAL_DECOMP_OK && inflater->zlib.block_state == ISAL_BLOCK_FINISH &&
             inflater->zlib.avail_out;
    return NULL;
}

pfl_error *pfl_lazy_info_open(struct pfl_section *section, bool big_endian, const struct pfl_job *job)
{
    struct pfl_lazy_info *lazy;
    TRY(ALLOCATE(lazy, 1));
    void *bytes = mmap(NULL, section->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    *lazy = (struct pfl_lazy_info){section, bytes == MAP_FAILED ? NULL : bytes};
    if (lazy->bytes)
        madvise(bytes, section->size, MADV_NOHUGEPAGE); // Or the heads alone would bring in all pages.
    bool whole = false;
    pfl_error *error = lazy->bytes ? pass_over_units(lazy, big_endian, job, &whole) : pfl_no_memory();
    if (!whole) {
        pfl_lazy_info_destroy(lazy);
        return error;
    }
    section->bytes = (struct pfl_str){bytes, section->size};
    section->lazy = lazy;
    return NULL;
}

void pfl_lazy_info_fill(struct pfl_lazy_info *lazy, const uint8_t *unit)
{
    uint64_t offset = lazy ? (uint64_t)(unit - lazy->bytes) : 0;
    size_t after = lazy ? pfl_count_up_to_address(lazy->gaps.at, lazy->gaps.count, sizeof *lazy->gaps.at, offset) : 0;
    if (!after || lazy->gaps.at[after - 1].unit != offset)
        return;
    size_t index = lazy->gaps.at[after - 1].piece;
    struct piece *piece = &lazy->pieces.at[index];
    pthread_mutex_lock(&piece->lock);
    SCOPED_FREE struct inflater *inflater = TAKE(piece->inflater);
    size_t first_read = inflater ? (size_t)((const char *)inflater->zlib.next_in - lazy->section->stored.at) : 0;
    for (size_t i = piece->first_gap; inflater && i < lazy->gaps.count && lazy->gaps.at[i].piece == index; i++)
        if (!advance(lazy, inflater, lazy->gaps.at[i].start, false) ||
            !advance(lazy, inflater, lazy->gaps.at[i].end, true))
            break;
    pthread_mutex_unlock(&piece->lock);
    if (inflater)
        pfl_section_release(lazy->section, first_read,
                            (size_t)((const char *)inflater->zlib.next_in - lazy->section->stored.at));
}
