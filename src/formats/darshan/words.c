#include "formats/darshan/words.h"

#include "table/schemas/darshan_columns.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { WORD = sizeof(uint64_t), CACHE_LINE = 64 };

void darshan_plan_words(const struct darshan_layout *layout, unsigned end, uint64_t wanted, struct darshan_plan *out)
{
    out->count = 0;
    out->has_others = out->has_vectors = false;
#ifdef __x86_64__
    out->has_vectors = __builtin_cpu_supports("avx2");
#endif
    const struct darshan_field *fields = layout->fields;
    for (unsigned column = 0; column < end; column++) {
        unsigned run = 0;
        while (run < 4 && column + run < end && column + run != RECORD_NAME && darshan_is_word(fields[column + run]) &&
               (wanted & PFL_COLUMN_BIT(column + run)) &&
               fields[column + run].offset == fields[column].offset + run * WORD)
            run++;
        out->has_others |= column != RECORD_NAME && !darshan_is_word(fields[column]);
        if (run)
            out->steps[out->count++] = (struct darshan_step){(uint16_t)column, run == 4, fields[column].offset};
        column += run == 4 ? 3 : 0;
    }
}

static char *cells_of(const struct pfl_batch *batch, unsigned column)
{
    return (char *)batch->columns[column] + batch->rows * WORD;
}

static ALWAYS_INLINE void copy_column(const uint8_t *const *records, size_t count, bool big_endian, size_t offset,
                                      char *out)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        store_le64(out + i * WORD, load64(records[i] + offset, big_endian));
}

// Each column fetches its share of the next tile, which hides the wait for it.
static ALWAYS_INLINE void fetch_share(const struct cursor *ahead, size_t offset, size_t columns)
{
    size_t first = offset * DARSHAN_TILE, size = columns * WORD * DARSHAN_TILE;
    if (first + size > cursor_left(ahead))
        return;
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i += CACHE_LINE)
        __builtin_prefetch(ahead->pos + first + i, 0, 2);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void copy_tile(const struct darshan_plan *plan, const uint8_t *const *given,
                                                      struct cursor ahead, const struct pfl_batch *batch)
{
    const uint8_t *records[DARSHAN_TILE]; // No store to a column can change this copy.
    memcpy(records, given, sizeof records);
    for (const struct darshan_step *step = plan->steps, *end = step + plan->count; step < end; step++) {
        size_t offset = step->offset;
        if (!step->four) {
            fetch_share(&ahead, offset, 1);
            copy_column(records, DARSHAN_TILE, false, offset, cells_of(batch, step->column));
            continue;
        }
        fetch_share(&ahead, offset, 4);
        char *out[] = {cells_of(batch, step->column), cells_of(batch, step->column + 1),
                       cells_of(batch, step->column + 2), cells_of(batch, step->column + 3)};
#pragma GCC unroll 4
        for (size_t i = 0; i < DARSHAN_TILE; i += 4) {
#pragma GCC unroll 2
            for (size_t pair = 0; pair < 4; pair += 2) {
                size_t at = offset + pair * WORD;
                __m256i even =
                    _mm256_loadu2_m128i((const void *)(records[i + 2] + at), (const void *)(records[i] + at));
                __m256i odd =
                    _mm256_loadu2_m128i((const void *)(records[i + 3] + at), (const void *)(records[i + 1] + at));
                _mm256_storeu_si256((void *)(out[pair] + i * WORD), _mm256_unpacklo_epi64(even, odd));
                _mm256_storeu_si256((void *)(out[pair + 1] + i * WORD), _mm256_unpackhi_epi64(even, odd));
            }
        }
    }
}
#endif

void darshan_copy_words(const struct darshan_plan *plan, const uint8_t *const *records, size_t count,
                        const struct cursor *ahead, const struct pfl_batch *batch)
{
    bool usual = count == DARSHAN_TILE && !ahead->big_endian;
#ifdef __x86_64__
    if (usual && plan->has_vectors) {
        copy_tile(plan, records, *ahead, batch);
        return;
    }
#endif
    for (const struct darshan_step *step = plan->steps; step < plan->steps + plan->count; step++) {
        for (unsigned i = 0; i < (step->four ? 4 : 1); i++) {
            size_t offset = step->offset + i * WORD;
            fetch_share(ahead, offset, 1);
            if (usual)
                copy_column(records, DARSHAN_TILE, false, offset, cells_of(batch, step->column + i));
            else
                copy_column(records, count, ahead->big_endian, offset, cells_of(batch, step->column + i));
        }
    }
}
