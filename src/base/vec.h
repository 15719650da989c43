// Growable arrays. A zeroed one is empty; free `at` when done. The macros evaluate to an error or NULL.
#pragma once

#include "base/error.h"

#define VEC(type)               \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/** Returns `items` moved to room for at least `need`. On failure returns it as it was, with `*capacity` unchanged. */
MUST_USE void *pfl_grow(void *items, size_t *capacity, size_t need, size_t item_size);

#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->at))

#define VEC_RESERVE(vec, need)                                                            \
    ({                                                                                    \
        size_t need_ = (need);                                                            \
        if (unlikely(need_ > (vec)->capacity))                                            \
            (vec)->at = pfl_grow((vec)->at, &(vec)->capacity, need_, VEC_ITEM_SIZE(vec)); \
        unlikely(need_ > (vec)->capacity) ? pfl_no_memory() : NULL;                       \
    })

#define VEC_PUSH(vec, ...)                                        \
    ({                                                            \
        pfl_error *no_room_ = VEC_RESERVE(vec, (vec)->count + 1); \
        if (likely(!no_room_))                                    \
            (vec)->at[(vec)->count++] = (__VA_ARGS__);            \
        no_room_;                                                 \
    })

/** Lengthens the array to `length` items, setting every byte of the new ones to `fill`. Never shortens it. */
#define VEC_EXTEND(vec, length, fill)                                                              \
    ({                                                                                             \
        size_t length_ = (length);                                                                 \
        pfl_error *no_room_ = VEC_RESERVE(vec, length_);                                           \
        if (!no_room_ && length_ > (vec)->count) {                                                 \
            memset((vec)->at + (vec)->count, fill, (length_ - (vec)->count) * VEC_ITEM_SIZE(vec)); \
            (vec)->count = length_;                                                                \
        }                                                                                          \
        no_room_;                                                                                  \
    })

#define VEC_SORT(vec, order) pfl_sort((vec)->at, (vec)->count, VEC_ITEM_SIZE(vec), order)

/** For a VEC on the stack: `at` is its first member. */
#define SCOPED_VEC SCOPED_FREE
