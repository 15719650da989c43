#include "formats/cube/rows.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>

#include "base/bytes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { INDEX_HEAD = 18, INDEX_ORDER = 11, INDEX_KIND = 17, DENSE = 0, SPARSE = 1 };
enum { PLAIN_HEAD = 10, PACKED_HEAD = 19, PACKED_ENTRY = 24, LARGEST_HELD = 8 << 20 };

#define BAD(rows, extension, format, ...)                                                                     \
    pfl_corrupt((rows)->profile->source->input.path, PFL_NO_OFFSET, "%" PRIu32 "." extension " (%s) " format, \
                (rows)->metric->id, pfl_dict_cstr(&(rows)->profile->source->names, (rows)->metric->name),     \
                ##__VA_ARGS__)

static uint32_t u32_at(const struct cube_rows *rows, const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return rows->swapped ? __builtin_bswap32(value) : value;
}

static uint64_t u64_at(const struct cube_rows *rows, const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return rows->swapped ? __builtin_bswap64(value) : value;
}

// An exclusive metric counts the tree depth first. An inclusive one counts the callees of a node together, and then
// goes into each.
static void list_positions(const struct cube_rows *rows, uint32_t *nodes)
{
    const struct cube_node *tree = rows->profile->nodes.at;
    for (uint32_t node = 0, next = 0; node < rows->profile->nodes.count; node++) {
        if (!rows->metric->inclusive || tree[node].parent == PFL_NONE)
            nodes[next++] = node;
        for (uint32_t callee = node + 1; rows->metric->inclusive && callee < tree[node].end; callee = tree[callee].end)
            nodes[next++] = callee;
    }
}

static pfl_error *read_index(struct cube_rows *rows, size_t *count)
{
    struct pfl_extent member = rows->metric->index;
    size_t paths = rows->profile->nodes.count;
    if (member.size > INDEX_HEAD + 4 + 4 * paths)
        return BAD(rows, "index", "lists more than the %zu call paths of anchor.xml", paths);
    SCOPED_FREE uint8_t *index = NULL;
    TRY(pfl_input_load(&rows->profile->source->input, member.offset, member.size, "an index", &index));
    if (member.size < INDEX_HEAD || memcmp(index, "CUBEX.INDEX", INDEX_ORDER) != 0)
        return BAD(rows, "index", "does not start as an index does");
    rows->swapped = u32_at(rows, index + INDEX_ORDER) != 1;
    if (u32_at(rows, index + INDEX_ORDER) != 1 || index[INDEX_KIND] > SPARSE)
        return BAD(rows, "index", "has an unknown byte order or kind");
    bool dense = index[INDEX_KIND] == DENSE;
    *count = dense ? paths : member.size >= INDEX_HEAD + 4 ? u32_at(rows, index + INDEX_HEAD) : 0;
    if (!dense && member.size != INDEX_HEAD + 4 + 4 * (uint64_t)*count)
        return BAD(rows, "index", "has %" PRIu64 " bytes, which does not fit its %zu call paths", member.size, *count);

    SCOPED_FREE uint32_t *nodes = NULL;
    TRY(ALLOCATE(nodes, paths));
    TRY(ALLOCATE(rows->of_node, paths));
    memset(rows->of_node, 0xff, paths * sizeof *rows->of_node);
    list_positions(rows, nodes);
    for (size_t row = 0; row < *count; row++) {
        size_t position = dense ? row : u32_at(rows, index + INDEX_HEAD + 4 + 4 * row);
        if (position >= paths || rows->of_node[nodes[position]] != PFL_NONE)
            return BAD(rows, "index", "lists call path %zu %s", position,
                       position < paths ? "twice" : "that anchor.xml lacks");
        rows->of_node[nodes[position]] = (uint32_t)row;
    }
    return NULL;
}

static pfl_error *read_data(const struct cube_rows *rows, uint64_t offset, void *out, size_t size)
{
    if (!rows->member)
        return pfl_input_read(&rows->profile->source->input, rows->metric->data.offset + offset, out, size, "values");
    memcpy(out, rows->member + offset, size);
    return NULL;
}

static pfl_error *list_streams(struct cube_rows *rows, uint64_t entries, size_t count)
{
    uint64_t size = rows->metric->data.size;
    if (entries > (size - PACKED_HEAD) / PACKED_ENTRY)
        return BAD(rows, "data", "is too short for its %" PRIu64 " rows", entries);
    uint64_t start = PACKED_HEAD + entries * PACKED_ENTRY;
    SCOPED_FREE uint8_t *table = NULL;
    TRY(ALLOCATE(table, entries * PACKED_ENTRY));
    TRY(read_data(rows, PACKED_HEAD, table, entries * PACKED_ENTRY));
    TRY(ALLOCATE(rows->packed, count));
    size_t found = 0;
    for (uint64_t i = 0, used = 0; i < entries; i++) {
        struct pfl_extent stream = {u64_at(rows, table + i * PACKED_ENTRY + 8),
                                    u64_at(rows, table + i * PACKED_ENTRY + 16)};
        if (!stream.size)
            continue;
        if (stream.offset > size - start || stream.size > size - start - MAX(stream.offset, used))
            return BAD(rows, "data", "ends before its row %" PRIu64 " does", i);
        used += stream.size;
        if (found < count)
            rows->packed[found] = (struct pfl_extent){start + stream.offset, stream.size};
        found++;
    }
    if (found != count)
        return BAD(rows, "data", "has %zu rows, but its index lists %zu", found, count);
    rows->inflater = libdeflate_alloc_decompressor();
    return rows->inflater ? NULL : pfl_no_memory();
}

pfl_error *cube_rows_open(struct cube_rows *rows, const struct cube_profile *profile, const struct cube_metric *metric,
                          bool for_all)
{
    *rows = (struct cube_rows){profile, metric};
    struct pfl_extent data = metric->data;
    if (!metric->index.offset && !data.offset)
        return NULL;
    if (!metric->index.offset)
        return BAD(rows, "index", "is missing");
    size_t count, locations = profile->locations.count;
    TRY(read_index(rows, &count));
    if (!data.offset)
        return count ? BAD(rows, "data", "is missing") : NULL;
    if (for_all && data.size <= LARGEST_HELD)
        TRY(pfl_input_load(&profile->source->input, data.offset, data.size, "values", &rows->member));
    TRY(ALLOCATE(rows->bits, locations));
    uint8_t head[PACKED_HEAD] = {0};
    TRY(read_data(rows, 0, head, MIN(sizeof head, data.size)));
    if (data.size >= PACKED_HEAD && memcmp(head, "ZCUBEX.DATA", PACKED_HEAD - 8) == 0)
        return list_streams(rows, u64_at(rows, head + PACKED_HEAD - 8), count);
    if (memcmp(head, "CUBEX.DATA", PLAIN_HEAD) != 0)
        return BAD(rows, "data", "does not start as Cube's data does");
    uint64_t needed = PLAIN_HEAD + (uint64_t)count * locations * sizeof *rows->bits;
    if (data.size != needed)
        return BAD(rows, "data", "has %" PRIu64 " bytes, but %zu call paths on %zu locations take %" PRIu64, data.size,
                   count, locations, needed);
    return NULL;
}

void cube_rows_close(struct cube_rows *rows)
{
    free(rows->of_node);
    free(rows->packed);
    libdeflate_free_decompressor(rows->inflater);
    free(rows->member);
    free(rows->bits);
    pfl_buffer_free(&rows->stream);
    *rows = (struct cube_rows){0};
}

pfl_error *cube_read_row(struct cube_rows *rows, uint32_t node)
{
    size_t count = rows->profile->locations.count, size = count * sizeof *rows->bits;
    uint32_t row = rows->of_node[node];
    rows->row = (const uint8_t *)rows->bits;
    if (rows->packed) {
        struct pfl_extent stream = rows->packed[row];
        if (!pfl_buffer_reserve(&rows->stream, stream.size))
            return pfl_no_memory();
        TRY(read_data(rows, stream.offset, rows->stream.at, stream.size));
        if (libdeflate_zlib_decompress(rows->inflater, rows->stream.at, stream.size, rows->bits, size, NULL))
            return BAD(rows, "data", "has a row, number %" PRIu32 ", that does not unpack to %zu values", row, count);
    } else if (rows->member && !rows->swapped) {
        rows->row = rows->member + PLAIN_HEAD + (size_t)row * size;
    } else {
        TRY(read_data(rows, PLAIN_HEAD + (uint64_t)row * size, rows->bits, size));
    }
    for (size_t i = 0; rows->swapped && i < count; i++)
        rows->bits[i] = __builtin_bswap64(rows->bits[i]);
    return NULL;
}

static inline double as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t bits_at(const uint8_t *row, size_t location)
{
    return load64(row + location * sizeof(uint64_t), false);
}

double cube_value(const struct cube_rows *rows, size_t location)
{
    uint64_t bits = bits_at(rows->row, location);
    enum cube_type type = rows->metric->type;
    return type == CUBE_DOUBLE ? as_double(bits) : type == CUBE_SIGNED ? (double)(int64_t)bits : (double)bits;
}

pfl_error *cube_too_large(const struct cube_rows *rows)
{
    const struct pfl_source *source = rows->profile->source;
    return pfl_fail(PFL_LIMIT, source->input.path, "pick another metric with --event, or skip this one with --salvage",
                    "%" PRIu32 ".data (%s) has values that are not numbers, or that add up to more than 2^63 - 1",
                    rows->metric->id, pfl_dict_cstr(&source->names, rows->metric->name));
}

#ifdef __x86_64__
// As add_usual(), but it stops at 2^22 seconds. A whole number below 2^52, plus that power, is its own lowest bits.
__attribute__((target("avx2"))) static size_t add_by_fours(const uint8_t *row, size_t count, bool in_seconds, int sign,
                                                           int64_t *sums)
{
    const __m256d power = _mm256_set1_pd(0x1p52);
    const __m256i last_bits = _mm256_set1_epi64x(((int64_t)(1023 + 22) << 52) - 1);
    const __m256i flip = _mm256_set1_epi64x(sign < 0 ? -1 : 0);
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        __m256i whole = _mm256_loadu_si256((const void *)(row + i * sizeof *sums)), odd = whole;
        if (in_seconds) {
            odd |= _mm256_sub_epi64(last_bits, whole);
            whole = (__m256i)(_mm256_floor_pd((__m256d)whole * 1e9 + 0.5) + power) ^ (__m256i)power;
        }
        __m256i before = _mm256_loadu_si256((const void *)(sums + i)), added = _mm256_sub_epi64(whole ^ flip, flip);
        __m256i sum = _mm256_add_epi64(before, added);
        if (_mm256_movemask_pd((__m256d)(odd | ((sum ^ before) & (sum ^ added)))))
            break;
        _mm256_storeu_si256((void *)(sums + i), sum);
    }
    return i;
}
#endif

// Adds the first values of a row, as far as they are of the usual kind, and returns how many those are. As numbers,
// the bits of negative and non-finite doubles lie above those of 2^32, which is over a century in seconds.
static ALWAYS_INLINE size_t add_usual(const uint8_t *row, size_t count, bool in_seconds, int sign, int64_t *sums)
{
    const uint64_t bits_of_limit = (uint64_t)(1023 + 32) << 52;
    size_t i = 0;
#ifdef __x86_64__
    i = __builtin_cpu_supports("avx2") ? add_by_fours(row, count, in_seconds, sign, sums) : 0;
#endif
    for (int64_t sum; i < count; sums[i++] = sum) {
        uint64_t bits = bits_at(row, i);
        if (unlikely(in_seconds && bits >= bits_of_limit))
            break;
        int64_t whole = in_seconds ? (int64_t)(as_double(bits) * 1e9 + 0.5) : (int64_t)bits;
        if (unlikely(sign > 0 ? __builtin_add_overflow(sums[i], whole, &sum)
                              : __builtin_sub_overflow(sums[i], whole, &sum)))
            break;
    }
    return i;
}

pfl_error *cube_add_row(struct cube_rows *rows, uint32_t node, int sign, int64_t *sums)
{
    if (!cube_has_row(rows, node))
        return NULL;
    TRY(cube_read_row(rows, node));
    const struct cube_metric *metric = rows->metric;
    size_t count = rows->profile->locations.count, i = 0;
    if (metric->type != CUBE_DOUBLE && !metric->in_seconds) { // A counter that went back is stored wrapped round.
        i = sign > 0 ? add_usual(rows->row, count, false, 1, sums) : add_usual(rows->row, count, false, -1, sums);
        return i < count ? cube_too_large(rows) : NULL;
    }
    if (metric->type == CUBE_DOUBLE && metric->in_seconds)
        i = sign > 0 ? add_usual(rows->row, count, true, 1, sums) : add_usual(rows->row, count, true, -1, sums);
    double scale = metric->in_seconds ? 1e9 : 1;
    bool overflows = false;
    int64_t rounded = 0;
    for (; i < count; i++) {
        double value = cube_value(rows, i) * scale;
        if (!(fabs(value) < 0x1p63))
            return cube_too_large(rows);
        int64_t whole = (int64_t)(value + copysign(0.5, value));
        rounded += (double)whole != value;
        overflows |= __builtin_add_overflow(sums[i], sign * whole, &sums[i]);
    }
    rows->rounded += sign > 0 && !metric->in_seconds ? rounded : 0;
    return overflows ? cube_too_large(rows) : NULL;
}
