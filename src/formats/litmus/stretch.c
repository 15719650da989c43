#include "formats/litmus/stretch.h"

#include "base/bytes.h"

void ft_stretch_fill(struct ft_stretch *restrict stretch, const struct ft_record *restrict records, size_t count,
                     const uint8_t *restrict kinds, bool has_pids)
{
    stretch->records = records;
    stretch->count = count;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        stretch->kinds[i] = kinds[load16(&records[i].cpu, false)];
    size_t done = 0;
#ifdef __SSE2__
    for (; done + 8 <= count; done += 8) {
        __m128i pids[2], cpus[2];
#pragma GCC unroll 2
        for (size_t half = 0; half < 2;
             half++) { // A pid ends a record's second word of 32 bits; a CPU starts its last.
            const float *four = (const void *)&records[done + 4 * half];
            __m128 a = _mm_shuffle_ps(_mm_loadu_ps(four), _mm_loadu_ps(four + 4), _MM_SHUFFLE(3, 1, 3, 1));
            __m128 b = _mm_shuffle_ps(_mm_loadu_ps(four + 8), _mm_loadu_ps(four + 12), _MM_SHUFFLE(3, 1, 3, 1));
            pids[half] = _mm_srai_epi32((__m128i)_mm_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0)), 16);
            cpus[half] = (__m128i)_mm_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1)) & _mm_set1_epi32(UINT8_MAX);
        }
        __m128i shorts = _mm_packs_epi32(cpus[0], cpus[1]);
        _mm_storel_epi64((void *)&stretch->cpus[done], _mm_packus_epi16(shorts, shorts));
        _mm_storeu_si128((void *)&stretch->pids[done], _mm_packs_epi32(pids[0], pids[1]));
    }
#endif
    for (; done < count; done++) {
        stretch->cpus[done] = records[done].cpu;
        stretch->pids[done] = (uint16_t)(records[done].word >> FT_TIME_BITS);
    }
    if (!has_pids)
        memset(stretch->pids, 0, count * sizeof *stretch->pids);
}
