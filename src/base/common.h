// Compiler hints, scope guards and the string view that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define MUST_USE __attribute__((warn_unused_result))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/** -1, 0 or 1, for qsort. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/** Calls `function(&variable)` when the variable leaves its scope. */
#define SCOPED(function) __attribute__((cleanup(function)))
#define SCOPED_FREE SCOPED(pfl_free_pointer)

static inline void pfl_free_pointer(void *variable)
{
    void *pointer;
    memcpy(&pointer, variable, sizeof pointer);
    free(pointer);
}

/** Moves a pointer out of a scope guard's reach. */
#define TAKE(pointer)                         \
    ({                                        \
        __typeof__(pointer) taken_ = pointer; \
        (pointer) = NULL;                     \
        taken_;                               \
    })

/** An index that names nothing. */
#define PFL_NONE UINT32_MAX

/** Bytes that someone else owns. `at` is NULL for "no value". */
struct pfl_str {
    const char *at;
    size_t size;
};

/** The arguments of a "%.*s". */
#define STR_ARGS(str) (int)(str).size, (str).at ? (str).at : ""

static inline struct pfl_str pfl_cstr(const char *text)
{
    return (struct pfl_str){text, text ? strlen(text) : 0};
}

/** The text before the first NUL in `size` bytes, or all of them. */
static inline struct pfl_str pfl_padded_str(const void *bytes, size_t size)
{
    return (struct pfl_str){bytes, size ? strnlen(bytes, size) : 0};
}

static inline int pfl_str_order(struct pfl_str a, struct pfl_str b)
{
    int order = a.size && b.size ? memcmp(a.at, b.at, MIN(a.size, b.size)) : 0;
    return order ? order : ORDER(a.size, b.size);
}

static inline bool pfl_str_is(struct pfl_str a, const char *b)
{
    return pfl_str_order(a, pfl_cstr(b)) == 0;
}

static inline bool pfl_str_starts(struct pfl_str text, const char *prefix)
{
    size_t size = strlen(prefix);
    return text.at && text.size >= size && memcmp(text.at, prefix, size) == 0;
}

static inline bool pfl_str_ends(struct pfl_str text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.at && text.size >= size && memcmp(text.at + text.size - size, suffix, size) == 0;
}

/** What follows the last slash. */
static inline const char *pfl_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/** qsort that takes an empty array with no address, and is quick on one that is already in order. */
static inline void pfl_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    size_t sorted = 1;
    while (sorted < count && order((char *)items + (sorted - 1) * size, (char *)items + sorted * size) <= 0)
        sorted++;
    if (sorted < count)
        qsort(items, count, size, order);
}

/** Binary search: the first index in [from, to) where `holds` is false, or `to`. It must stay false after that. */
#define FIRST_WITHOUT(index, from, to, holds)         \
    ({                                                \
        size_t low_ = (from), high_ = (to);           \
        while (low_ < high_) {                        \
            size_t index = low_ + (high_ - low_) / 2; \
            if (holds)                                \
                low_ = (index) + 1;                   \
            else                                      \
                high_ = (index);                      \
        }                                             \
        low_;                                         \
    })
