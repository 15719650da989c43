#include "formats/perf/load_base.h"

/** A linker moves each segment up by at most its largest page size, and at most two come before the code. */
enum {
    PAGE = 4 << 10,
    MIDDLE_PAGE = 16 << 10,
    LARGE_PAGE = 64 << 10,
    HUGE_PAGE = 2 << 20,
    WIDEST_SHIFT = 2 * HUGE_PAGE
};

static const struct perf_mapping *code_mapping(const struct perf_space *space, uint32_t binary, uint64_t offset)
{
    for (size_t i = 0; i < space->mappings.count; i++) {
        const struct perf_mapping *mapping = &space->mappings.at[i];
        if (mapping->binary == binary && !mapping->is_data && mapping->file_offset == offset)
            return mapping;
    }
    return NULL;
}

// The first segment is the nearest one below the code that starts the file. Data after the code may start it too,
// and so may another load further down. If there is none, the code itself comes first.
static bool shift_in(const struct perf_space *space, const struct perf_mapping *code, uint64_t *out)
{
    bool has_data = false;
    *out = UINT64_MAX;
    for (size_t i = 0; i < space->mappings.count; i++) {
        const struct perf_mapping *mapping = &space->mappings.at[i];
        if (mapping->binary != code->binary || !mapping->is_data)
            continue;
        has_data = true;
        if (mapping->file_offset == 0)
            *out = MIN(*out, code->start - code->file_offset - mapping->start);
    }
    if (*out <= WIDEST_SHIFT)
        return true;
    *out = 0;
    return has_data && code->file_offset == 0;
}

bool perf_recorded_shift(const struct perf_recording *recording, uint32_t binary, uint64_t *out)
{
    for (size_t i = 0; i < recording->history.spaces.count; i++) {
        const struct perf_space *space = &recording->history.spaces.at[i];
        const struct perf_mapping *code = code_mapping(space, binary, recording->binaries.at[binary].code_offset);
        if (code && shift_in(space, code, out))
            return true;
    }
    *out = 0;
    return false;
}

// Where the code shares its segment with the headers, its first symbol may lie any number of pages in.
uint64_t perf_guessed_shift(const struct perf_binary *binary, uint64_t lowest_address)
{
    uint64_t shift = lowest_address / PAGE * PAGE - binary->code_offset;
    bool is_page = shift == PAGE || shift == MIDDLE_PAGE || shift == LARGE_PAGE || shift == HUGE_PAGE;
    return is_page || (binary->code_offset && shift <= LARGE_PAGE) ? shift : 0;
}

// It is 0, unless the program has fixed addresses; then the table's are those in memory.
uint64_t perf_table_base(const struct perf_recording *recording, uint32_t binary)
{
    const struct perf_binary *file = &recording->binaries.at[binary];
    uint64_t shift;
    if (file->code_start - file->code_offset != file->table_shift)
        return 0;
    perf_recorded_shift(recording, binary, &shift);
    return file->table_shift - shift;
}
