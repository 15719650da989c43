#include <libdeflate.h>

#include "formats/darshan/adler.h"
#include "unit.h"

enum { SIZE = 300000 };

static void agrees_with_libdeflate(void **state)
{
    static uint8_t bytes[SIZE];
    memset(bytes, 0xff, sizeof bytes);
    assert_int_equal(darshan_adler32(1, bytes, SIZE), libdeflate_adler32(1, bytes, SIZE));
    for (size_t half = 0; half < 2; half++) { // The largest and the smallest sums of 16 bits.
        for (size_t i = 0; i < SIZE; i++)
            bytes[i] = i / 32 % 2 == half ? 0xff : 0;
        assert_int_equal(darshan_adler32(1, bytes, SIZE), libdeflate_adler32(1, bytes, SIZE));
    }
    struct random random = {1};
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)random_bits(&random);
    for (size_t size = 0; size < SIZE - 64; size = size * 3 / 2 + 1)
        assert_int_equal(darshan_adler32(1, bytes + size % 64, size), libdeflate_adler32(1, bytes + size % 64, size));
    assert_int_equal(darshan_adler32(darshan_adler32(1, bytes, 8192), bytes + 8192, 9000),
                     libdeflate_adler32(1, bytes, 17192));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_libdeflate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
