// An index in the cache is a header, then the lists as they are in memory.
#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "symbols/breakpad/index.h"
#include "symbols/cache.h"

enum { VERSION = 2, SMALLEST_KEPT = 1 << 20, SECONDS_KEPT = 30 * 24 * 3600 };

#define MAGIC "PFLSYMIX"
#define FOLDER "symbol-indexes"

struct header {
    char magic[8];
    uint64_t version, stamp, text_size;
    uint64_t counts[PFL_SYM_LISTS], largest_function;
    struct pfl_sym_bad_lines bad;
    uint64_t checksum; /**< Of all else. */
};

static struct pfl_str bytes_of(const struct pfl_sym_index *index, size_t kind)
{
    const struct pfl_sym_entry *list = index->lists[kind].at;
    return (struct pfl_str){list ? (const char *)list : "", index->lists[kind].count * sizeof *list};
}

static struct header header_of(const struct pfl_sym_text *text, const struct pfl_sym_index *index)
{
    struct header header = {.version = VERSION, .stamp = text->stamp, .text_size = text->input.size};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.largest_function = index->largest_function;
    header.bad = index->bad;
    uint64_t checksum = 0;
    for (size_t kind = 0; kind < PFL_SYM_LISTS; kind++) {
        header.counts[kind] = index->lists[kind].count;
        checksum = XXH64(bytes_of(index, kind).at, bytes_of(index, kind).size, checksum);
    }
    header.checksum = XXH64(&header, offsetof(struct header, checksum), checksum);
    return header;
}

static pfl_error *read_kept(const char *path, const struct pfl_sym_text *text, struct pfl_sym_index *out, bool *good)
{
    SCOPED_INPUT(file);
    TRY(pfl_input_open(path, &file));
    struct header header;
    TRY(pfl_input_read(&file, 0, &header, sizeof header, "the header"));
    if (header.version != VERSION || header.stamp != text->stamp)
        return NULL;
    uint64_t offset = sizeof header;
    for (size_t kind = 0; kind < PFL_SYM_LISTS; kind++) {
        if (header.counts[kind] > file.size / sizeof(struct pfl_sym_entry))
            return NULL;
        TRY(VEC_RESERVE(&out->lists[kind], header.counts[kind]));
        out->lists[kind].count = header.counts[kind];
        TRY(pfl_input_read(&file, offset, out->lists[kind].at, bytes_of(out, kind).size, "a list"));
        offset += bytes_of(out, kind).size;
    }
    out->largest_function = header.largest_function;
    out->bad = header.bad;
    struct header expected = header_of(text, out);
    *good = memcmp(&header, &expected, sizeof header) == 0;
    return NULL;
}

static void keep(const char *path, const struct pfl_sym_text *text, const struct pfl_sym_index *index)
{
    struct header header = header_of(text, index);
    struct pfl_str parts[1 + PFL_SYM_LISTS] = {{(const char *)&header, sizeof header}};
    for (size_t kind = 0; kind < PFL_SYM_LISTS; kind++)
        parts[1 + kind] = bytes_of(index, kind);
    pfl_cache_prune(FOLDER, SECONDS_KEPT);
    pfl_cache_write(path, parts, COUNT_OF(parts));
}

pfl_error *pfl_sym_index_load(const struct pfl_sym_text *text, const struct pfl_job *job, struct pfl_sym_index *out)
{
    SCOPED_BUFFER(path);
    if (text->input.size < SMALLEST_KEPT || !text->place || !pfl_cache_path(&path, FOLDER "/%016" PRIx64, text->place))
        return pfl_sym_index_build(text, job, out);
    bool good = false;
    pfl_error_free(read_kept(path.at, text, out, &good));
    if (good)
        return NULL;
    pfl_sym_index_free(out);
    TRY(pfl_sym_index_build(text, job, out));
    keep(path.at, text, out);
    return NULL;
}
