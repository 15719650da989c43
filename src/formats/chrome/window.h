// A part of the file in memory, with the padding that import/json_padded.h needs.
#pragma once

#include "base/input.h"
#include "import/json_padded.h"

/** Start with {input}. */
struct chrome_window {
    const struct pfl_input *input;
    uint64_t offset;
    struct pfl_buffer bytes;
};

static inline void chrome_window_free(struct chrome_window *window)
{
    pfl_buffer_free(&window->bytes);
}

/** Loads `size` bytes, or as many as the file has. */
MUST_USE static inline pfl_error *chrome_window_load(struct chrome_window *window, uint64_t offset, uint64_t size)
{
    size = MIN(size, window->input->size - offset);
    window->bytes.size = 0;
    if (!pfl_buffer_reserve(&window->bytes, size + PFL_JSON_PADDING))
        return pfl_no_memory();
    TRY(pfl_input_read(window->input, offset, window->bytes.at, size, "the trace"));
    memset(window->bytes.at + size, 0, PFL_JSON_PADDING);
    window->offset = offset;
    window->bytes.size = size;
    return NULL;
}

static inline uint64_t chrome_window_end(const struct chrome_window *window)
{
    return window->offset + window->bytes.size;
}

static inline bool chrome_window_has(const struct chrome_window *window, uint64_t offset, uint64_t size)
{
    return window->bytes.at && offset >= window->offset && offset + size <= chrome_window_end(window);
}

static inline const char *chrome_window_at(const struct chrome_window *window, uint64_t offset)
{
    return window->bytes.at + (offset - window->offset);
}

static inline uint64_t chrome_window_offset(const struct chrome_window *window, const char *at)
{
    return window->offset + (uint64_t)(at - window->bytes.at);
}
