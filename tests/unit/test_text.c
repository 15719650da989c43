#include "base/text.h"
#include "unit.h"

TEST(each_way_out_escapes_what_it_must)
{
    static const struct {
        const char *raw, *utf8, *printable, *json;
    } cases[] = {
        {"", "", "", "\"\""},
        {"é日😀", "é日😀", "é日😀", "\"é日😀\""},
        {"caf\xe9", "caf\\xE9", "caf\\xE9", "\"caf\\\\xE9\""},
        {"\"\\", "\"\\", "\"\\", "\"\\\"\\\\\""},
        {"\n\033\177", "\n\033\177", "\\x0A\\x1B\\x7F", "\"\\u000a\\u001b\\u007f\""},
        {"\xc2\x9b", "\xc2\x9b", "\\xC2\\x9B", "\"\\u009b\""},
        {"\xe2\x80\xa8", "\xe2\x80\xa8", "\\xE2\\x80\\xA8", "\"\\u2028\""},
        {"\xe6\x97!", "\\xE6\\x97!", "\\xE6\\x97!", "\"\\\\xE6\\\\x97!\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_BUFFER(utf8);
        SCOPED_BUFFER(printable);
        SCOPED_BUFFER(json);
        pfl_put_utf8(&utf8, pfl_cstr(cases[i].raw));
        pfl_put_printable(&printable, pfl_cstr(cases[i].raw));
        pfl_put_json_string(&json, pfl_cstr(cases[i].raw));
        assert_string_equal(pfl_buffer_cstr(&utf8), cases[i].utf8);
        assert_string_equal(pfl_buffer_cstr(&printable), cases[i].printable);
        assert_string_equal(pfl_buffer_cstr(&json), cases[i].json);
    }
}

// The well-formed byte sequences, as the Unicode standard tabulates them.
static bool is_well_formed(const uint8_t *at, size_t size)
{
    static const struct {
        uint8_t first, last, low, high, length;
    } forms[] = {{0x00, 0x7f, 0, 0, 1},       {0xc2, 0xdf, 0x80, 0xbf, 2}, {0xe0, 0xe0, 0xa0, 0xbf, 3},
                 {0xe1, 0xec, 0x80, 0xbf, 3}, {0xed, 0xed, 0x80, 0x9f, 3}, {0xee, 0xef, 0x80, 0xbf, 3},
                 {0xf0, 0xf0, 0x90, 0xbf, 4}, {0xf1, 0xf3, 0x80, 0xbf, 4}, {0xf4, 0xf4, 0x80, 0x8f, 4}};
    for (size_t i = 0; size && i < COUNT_OF(forms); i++) {
        if (at[0] < forms[i].first || at[0] > forms[i].last || size < forms[i].length)
            continue;
        for (size_t j = 1; j < forms[i].length; j++)
            if (at[j] < (j == 1 ? forms[i].low : 0x80) || at[j] > (j == 1 ? forms[i].high : 0xbf))
                return false;
        return is_well_formed(at + forms[i].length, size - forms[i].length);
    }
    return size == 0;
}

TEST(any_bytes_come_out_as_utf8)
{
    static const uint8_t edges[] = {0,    0x1b, 'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf,
                                    0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    struct random random = {1};
    for (int round = 0; round < 50000; round++) {
        uint8_t bytes[5];
        size_t size = random_below(&random, sizeof bytes + 1);
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = edges[random_below(&random, sizeof edges)];
        struct pfl_str text = {(const char *)bytes, size};
        assert_int_equal(pfl_is_utf8(text), is_well_formed(bytes, size));
        SCOPED_BUFFER(out);
        pfl_put_utf8(&out, text);
        assert_int_equal(pfl_str_order(pfl_buffer_str(&out), text) == 0, is_well_formed(bytes, size));
        size_t raw_end = out.size;
        pfl_put_printable(&out, text);
        pfl_put_json_string(&out, text);
        assert_true(is_well_formed((const uint8_t *)out.at, out.size));
        for (size_t i = raw_end; i < out.size; i++)
            assert_true((uint8_t)out.at[i] >= 0x20 && out.at[i] != 0x7f);
    }
}

TEST(widths_count_terminal_columns)
{
    assert_int_equal(pfl_text_width(pfl_cstr("1 µs")), 4);
    assert_int_equal(pfl_text_width(pfl_cstr("日本😀")), 6);
    assert_int_equal(pfl_text_width(pfl_cstr("e\xcc\x81")), 1);
    assert_str(pfl_text_head(pfl_cstr("a日本"), 0), "");
    assert_str(pfl_text_head(pfl_cstr("a日本"), 4), "a日");
    assert_str(pfl_text_head(pfl_cstr("a日本"), 5), "a日本");
    assert_str(pfl_text_head(pfl_cstr("e\xcc\x81x"), 1), "e\xcc\x81");
}

TEST(bare_names_lose_parameters_and_return_types)
{
    static const char *const cases[][2] = {
        {"f(int, char**)", "f"},
        {"a::b::get() const", "a::b::get"},
        {"f(void (*)(int)) [clone .cold]", "f"},
        {"(anonymous namespace)::f(int)", "(anonymous namespace)::f"},
        {"a::operator()(int)", "a::operator()"},
        {"operator new(unsigned long)", "operator new"},
        {"std::pair<int, int> make<int, long>(int)", "make<int, long>"},
        {"bool operator< <int>(a<int>)", "operator< <int>"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"},
        {"void cooperator::run<int>(int)", "cooperator::run<int>"},
        {"operator_table* find<int>(int)", "find<int>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_str(pfl_bare_name(pfl_cstr(cases[i][0])), cases[i][1]);
}

TEST(other_names_come_back_whole)
{
    static const char *const names[] = {
        "", "main", ")", "()", "a)", "go/types.(*Checker).expr", "worker (idle)", "<fn() as core::Trait>::call",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_str(pfl_bare_name(pfl_cstr(names[i])), names[i]);
}

TEST(a_guess_is_the_nearest_close_word)
{
    assert_int_equal(pfl_edit_distance("kitten", "sitting"), 3);
    assert_int_equal(pfl_edit_distance("Report", "rePORT"), 0);
    assert_int_equal(pfl_edit_distance("", "abc"), 3);
    struct pfl_guess guess = {.word = "stack"};
    pfl_guess_offer(&guess, "profile");
    assert_null(guess.best);
    pfl_guess_offer(&guess, "track");
    pfl_guess_offer(&guess, "stacks");
    pfl_guess_offer(&guess, "tracks");
    assert_string_equal(guess.best, "stacks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_out_escapes_what_it_must),
        cmocka_unit_test(any_bytes_come_out_as_utf8),
        cmocka_unit_test(widths_count_terminal_columns),
        cmocka_unit_test(bare_names_lose_parameters_and_return_types),
        cmocka_unit_test(other_names_come_back_whole),
        cmocka_unit_test(a_guess_is_the_nearest_close_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
