// What every unit test needs: cmocka, seeded random numbers, and assertions on errors and text.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/buffer.h"

#define TEST(name) static void name(void **state)

#define assert_ok(call)                                  \
    do {                                                 \
        pfl_error *failure_ = (call);                    \
        if (failure_)                                    \
            fail_msg("%s", pfl_error_message(failure_)); \
    } while (0)

#define assert_fails(call, code)                          \
    do {                                                  \
        pfl_error *failure_ = (call);                     \
        assert_non_null(failure_);                        \
        assert_int_equal(pfl_error_code(failure_), code); \
        pfl_error_free(failure_);                         \
    } while (0)

#define assert_str(actual, expected)                            \
    do {                                                        \
        SCOPED_BUFFER(copy_);                                   \
        pfl_put_str(&copy_, actual);                            \
        assert_string_equal(pfl_buffer_cstr(&copy_), expected); \
    } while (0)

struct random {
    uint64_t state;
};

/** SplitMix64. */
static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)(random_bits(random) % limit);
}

/** Short numbers are as likely as long ones. */
static inline uint64_t random_magnitude(struct random *random)
{
    unsigned shift = random_below(random, 64);
    return random_bits(random) >> shift;
}
