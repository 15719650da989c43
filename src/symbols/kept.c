#include "symbols/kept.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "symbols/cache.h"
#include "symbols/elf_file.h"

#define FOLDER "recorded/"
#define MOST_BYTES (INT64_C(4) << 30)

enum { RECORDED_ID_SIZE = 20 };

// Recorders pad a short id with zeros, and cut a long one.
const char *pfl_kept_binary_path(struct pfl_buffer *out, struct pfl_str build_id)
{
    build_id.size = MIN(build_id.size, RECORDED_ID_SIZE);
    while (build_id.size && !build_id.at[build_id.size - 1])
        build_id.size--;
    if (!build_id.size || !pfl_cache_path(out, FOLDER))
        return NULL;
    pfl_put_hex(out, build_id);
    const char *path = pfl_buffer_cstr(out);
    return out->failed ? NULL : path;
}

const char *pfl_kept_map_path(struct pfl_buffer *out, int64_t origin_unix_ns, uint32_t pid)
{
    return pfl_cache_path(out, FOLDER "%" PRId64 "-perf-%" PRIu32 ".map", origin_unix_ns, pid);
}

// A copy, since a linker or `cp` may write over the file in place. Of a stripped and a whole one, the larger stays.
static bool keep(const char *path, const char *kept)
{
    SCOPED_INPUT(input);
    pfl_error *error = pfl_input_open(path, &input);
    bool fits = !error && input.size <= MOST_BYTES / 2;
    pfl_error_free(error);
    struct stat status;
    if (fits && stat(kept, &status) == 0 && (uint64_t)status.st_size >= input.size)
        return utimensat(AT_FDCWD, kept, NULL, 0) == 0;
    return fits && pfl_cache_copy(kept, &input, false);
}

void pfl_keep_binary(const char *path, const char *names)
{
    SCOPED(pfl_elf_close) struct pfl_elf binary = {0};
    SCOPED(pfl_elf_close) struct pfl_elf debug = {0};
    SCOPED_BUFFER(kept);
    pfl_error_free(path[0] == '/' ? pfl_elf_open(path, &binary) : NULL);
    if (!pfl_kept_binary_path(&kept, binary.build_id) || !keep(path, kept.at) || strcmp(names, path) == 0)
        return;
    pfl_error_free(pfl_elf_open(names, &debug));
    pfl_puts(&kept, ".debug");
    const char *kept_debug = pfl_buffer_cstr(&kept);
    if (!kept.failed && pfl_same_build_id(binary.build_id, debug.build_id))
        keep(names, kept_debug);
}

bool pfl_keep_map(const char *path, int64_t origin_unix_ns, uint32_t pid)
{
    SCOPED_BUFFER(kept);
    return pfl_kept_map_path(&kept, origin_unix_ns, pid) && keep(path, kept.at);
}

void pfl_trim_kept(void)
{
    pfl_cache_trim(FOLDER, MOST_BYTES);
}
