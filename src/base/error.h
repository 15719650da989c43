// Errors are heap objects that name the file, the place, the cause and a remedy. NULL means success.
#pragma once

#include "base/common.h"
#include "perfloom/perfloom.h"

struct pfl_error {
    enum pfl_code code;
    int64_t offset; /**< -1 if unknown. */
    const char *path, *hint, *message;
};

#define PFL_NO_OFFSET UINT64_MAX

/** Returns from the calling function if `call` fails. */
#define TRY(call)                         \
    do {                                  \
        pfl_error *try_failure_ = (call); \
        if (unlikely(try_failure_))       \
            return try_failure_;          \
    } while (0)

/** calloc() that never gives NULL for a count of 0. */
MUST_USE void *pfl_allocate(size_t count, size_t item_size) __attribute__((malloc));

/** Sets `pointer` to `count` zeroed elements. Evaluates to an error or NULL. */
#define ALLOCATE(pointer, count) \
    (((pointer) = pfl_allocate(count, sizeof(__typeof__(*(pointer))))) ? NULL : pfl_no_memory())

#define FAILURE COLD MUST_USE __attribute__((returns_nonnull)) pfl_error *

/** `path` and `hint` may be NULL, and `offset` PFL_NO_OFFSET. */
FAILURE pfl_error_at(enum pfl_code code, const char *path, uint64_t offset, const char *hint, const char *format, ...)
    PRINTF(5);

#define pfl_fail(code, path, hint, ...) pfl_error_at(code, path, PFL_NO_OFFSET, hint, __VA_ARGS__)
#define pfl_usage(hint, ...) pfl_error_at(PFL_USAGE, NULL, PFL_NO_OFFSET, hint, __VA_ARGS__)
#define pfl_truncated(path, offset, ...) pfl_error_at(PFL_TRUNCATED, path, offset, pfl_truncated_hint, __VA_ARGS__)
#define pfl_corrupt(path, offset, ...) pfl_error_at(PFL_CORRUPT, path, offset, pfl_corrupt_hint, __VA_ARGS__)

extern const char pfl_truncated_hint[], pfl_corrupt_hint[];

/** Allocates nothing. */
FAILURE pfl_no_memory(void);
/** Explains why opening or reading `path` set errno to `number`. */
FAILURE pfl_read_error(const char *path, int number);
/** The same for writing. */
FAILURE pfl_write_error(const char *path, int number);
FAILURE pfl_error_copy(const pfl_error *error);
/** Replaces the remedy. Consumes `error`. */
FAILURE pfl_error_with_hint(pfl_error *error, const char *hint);

/** Whether the input is at fault, and not the caller or this machine. */
bool pfl_error_blames_input(const pfl_error *error);

/** The first of two outcomes that is an error. Frees the other. */
MUST_USE static inline pfl_error *pfl_first_error(pfl_error *first, pfl_error *second)
{
    if (!first)
        return second;
    pfl_error_free(second);
    return first;
}

#if defined(__clang_analyzer__) && !defined(PFL_DEFINES_ERRORS)
// The analyzer does not heed returns_nonnull, and would follow paths on which a failure is a success.
#define SURELY(failure)                 \
    ({                                  \
        pfl_error *surely_ = (failure); \
        if (!surely_)                   \
            __builtin_unreachable();    \
        surely_;                        \
    })
#define pfl_no_memory() SURELY(pfl_no_memory())
#define pfl_error_at(...) SURELY(pfl_error_at(__VA_ARGS__))
#define pfl_read_error(...) SURELY(pfl_read_error(__VA_ARGS__))
#endif
