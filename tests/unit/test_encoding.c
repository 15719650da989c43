#include "base/encoding.h"
#include "base/lines.h"
#include "unit.h"

#define BYTES(text) ((struct pfl_str){text, sizeof(text) - 1})

TEST(a_block_may_end_anywhere)
{
    const struct {
        struct pfl_str bytes;
        const char *text;
    } cases[] = {
        {BYTES("caf\xe9\r\n"), "caf\xe9\r\n"},
        {BYTES("\xef\xbb\xbfg\xef\xbb\xbf\xff"), "g\ufeff\xff"},
        {BYTES("\xff\xfeg\0\xf6\0\xe5\x65\x3d\xd8\0\xde"), "gö日😀"},
        {BYTES("\xfe\xff\0g\0\xf6\x65\xe5\xd8\x3d\xde\0"), "gö日😀"},
        {BYTES("\xff\xfe\x3d\xd8g\0\0\xdeh\0"), "\ufffdg\ufffdh"},
        {BYTES("\xff\xfeg\0h"), "g"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pfl_str bytes = cases[i].bytes;
        for (size_t cut = 3; cut <= bytes.size; cut++) {
            SCOPED(pfl_text_decoder_free) struct pfl_text_decoder decoder = {"text"};
            SCOPED_BUFFER(text);
            assert_ok(pfl_text_decoder_put(&decoder, (struct pfl_str){bytes.at, cut}, &text));
            assert_ok(pfl_text_decoder_put(&decoder, (struct pfl_str){bytes.at + cut, bytes.size - cut}, &text));
            assert_string_equal(pfl_buffer_cstr(&text), cases[i].text);
        }
    }
}

static void put_unit(struct pfl_buffer *out, char letter, bool wide)
{
    pfl_put(out, (char[]){letter, 0}, wide ? 2 : 1);
}

TEST(a_large_file_has_the_same_lines_however_they_end)
{
    enum { LINES = 200000 };
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    for (int wide = 0; wide < 2; wide++) {
        struct random random = {1}, again = {1};
        SCOPED_BUFFER(bytes);
        pfl_puts(&bytes, wide ? "\xff\xfe" : "\ufeff");
        for (size_t i = 0; i < LINES; i++) {
            for (size_t size = 1 + random_below(&random, 3); size; size--)
                put_unit(&bytes, 'x', wide);
            for (const char *end = ends[random_below(&random, 3)]; *end; end++)
                put_unit(&bytes, *end, wide);
        }
        SCOPED_INPUT(input);
        assert_ok(pfl_input_create_temporary("text", &input));
        assert_ok(pfl_input_append(&input, bytes.at, bytes.size));
        assert_ok(pfl_decode_input(&input, NULL));
        SCOPED(pfl_line_blocks_free) struct pfl_line_blocks blocks = {&input};
        size_t count = 0;
        while (blocks.next < input.size) {
            struct pfl_str block;
            assert_ok(pfl_line_blocks_next(&blocks, &block));
            for (; block.size; count++, random_bits(&again))
                assert_int_equal(pfl_take_line(&block).size, 1 + random_below(&again, 3));
        }
        assert_int_equal(count, LINES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_may_end_anywhere),
        cmocka_unit_test(a_large_file_has_the_same_lines_however_they_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
