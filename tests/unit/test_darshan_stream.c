#include <zlib.h>

#include "formats/darshan/stream.h"
#include "unit.h"

enum { BLOCK = 32 << 10, MOST = 300000 };

/** Returns the code of the failure, or 0 after checking the bytes and where the stream ends. */
static int read_back(const uint8_t *packed, size_t size, size_t stream_size, const uint8_t *plain, size_t plain_size)
{
    SCOPED_INPUT(input);
    assert_null(pfl_input_create_temporary("log", &input));
    assert_null(pfl_input_append(&input, packed, size));
    struct darshan_region region = {&input, "the module", 0, size, DARSHAN_ZLIB};
    SCOPED(darshan_stream_close) struct darshan_stream *stream = NULL;
    assert_null(darshan_stream_open(&region, NULL, 0, 0, true, &stream));
    size_t done = 0;
    uint64_t position = 0;
    for (bool ended = false; !ended;) {
        struct pfl_str bytes;
        pfl_error *error = darshan_stream_next(stream, &bytes, &position, &ended);
        if (error) {
            int code = (int)pfl_error_code(error);
            pfl_error_free(error);
            return code;
        }
        assert_true(done + bytes.size <= plain_size);
        assert_memory_equal(bytes.at, plain + done, bytes.size);
        done += bytes.size;
    }
    assert_int_equal(done, plain_size);
    assert_int_equal(position, stream_size);
    return 0;
}

static void check(const uint8_t *plain, size_t plain_size, int level)
{
    static uint8_t packed[2 * MOST];
    uLongf size = MOST;
    assert_int_equal(compress2(packed, &size, plain, plain_size, level), Z_OK);
    for (size_t after = 0; after < 12; after += 3)
        assert_int_equal(read_back(packed, size + after, size, plain, plain_size), 0);
    for (size_t cut = 1; cut < 7; cut++)
        assert_int_equal(read_back(packed, size - cut, size, plain, plain_size), PFL_TRUNCATED);
    packed[size - 1] ^= 1;
    assert_int_equal(read_back(packed, size + 9, size, plain, plain_size), PFL_CORRUPT);
}

// The inflater reads ahead, and the end may fall anywhere in a block of input or of output.
static void a_stream_ends_exactly_where_the_next_begins(void **state)
{
    static uint8_t plain[MOST];
    struct random random = {1};
    for (size_t i = 0; i < MOST; i++)
        plain[i] = (uint8_t)random_below(&random, 16);
    for (size_t size = 0; size < 32; size++) {
        check(plain, size, Z_DEFAULT_COMPRESSION);
        check(plain, BLOCK - size, Z_NO_COMPRESSION);
    }
    size_t size = BLOCK;
    static uint8_t packed[MOST];
    for (uLongf length = 0; length < BLOCK - 16; size += length ? (BLOCK - length) / 2 : 0) {
        length = MOST;
        assert_int_equal(compress2(packed, &length, plain, size, Z_BEST_SPEED), Z_OK);
    }
    for (size_t more = 0; more < 48; more++)
        check(plain, size + more, Z_BEST_SPEED);
    for (size_t less = 0; less < 3; less++)
        check(plain, 8 * BLOCK + 1 - less, Z_BEST_SPEED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_stream_ends_exactly_where_the_next_begins)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
