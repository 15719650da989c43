#include "import/json.h"
#include "unit.h"

static const char event[] = "{ \"ph\": \"X\", \"name\":\"},{\\\"ph\\\":\\\\\", \"ts\":1712345678901234.567,\r\n"
                            "\t\"args\":{\"ph\":[[],{},[NaN,-Infinity]]}, \"gr\\u00f6\\u00DFe\":null }";

TEST(values_are_views_of_their_text)
{
    struct pfl_str text = pfl_cstr(event);
    assert_str(pfl_json_get(text, "ts"), "1712345678901234.567");
    assert_str(pfl_json_get(pfl_json_get(text, "args"), "ph"), "[[],{},[NaN,-Infinity]]");
    assert_str(pfl_json_get(text, "größe"), "null");
    assert_true(pfl_json_is(pfl_json_get(text, "name"), "},{\"ph\":\\"));
    assert_null(pfl_json_get(text, "p").at);
    assert_null(pfl_json_get(text, "größer").at);
    assert_null(pfl_json_get(pfl_cstr("[\"ph\"]"), "ph").at);
}

// Each window is a copy of its own, so that a sanitizer sees a read past its end.
TEST(a_value_that_a_window_cuts_is_not_whole)
{
    for (size_t size = 1; size <= strlen(event); size++) {
        SCOPED_FREE char *window = malloc(size);
        struct pfl_str text = {memcpy(window, event, size), size};
        const char *end;
        assert_int_equal(pfl_json_skip(text, &end), size == strlen(event));
        assert_ptr_equal(end, window + size);
        struct pfl_json_items items = {text}, all = {pfl_cstr(event)};
        while (pfl_json_next(&items) && pfl_json_next(&all))
            assert_int_equal(pfl_str_order(items.value, all.value), 0);
        assert_int_equal(items.closed, size == strlen(event));
    }
}

TEST(what_follows_an_object_is_left)
{
    struct pfl_json_items items = {pfl_cstr("{\"a\":1} ,{}")};
    while (pfl_json_next(&items)) {
    }
    assert_str(items.rest, " ,{}");
    assert_false(pfl_json_next(&items));
}

TEST(escapes_are_undone_and_bad_ones_kept)
{
    static const char *const cases[][2] = {
        {"\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\/\b\f\n\r\t"},
        {"\"\\u0041\\u00e9\\u65E5\\ud83d\\ude00\xe9\"", "Aé日😀\xe9"},
    };
    static const char *const bad[] = {"\"\\q\"",     "\"\\u12\"",    "\"\\u0x41\"",
                                      "\"\\udce9\"", "\"\\ud83dx\"", "\"\\ud83d\\ud83d\""};
    for (size_t i = 0; i < COUNT_OF(cases) + COUNT_OF(bad); i++) {
        bool is_good = i < COUNT_OF(cases);
        struct pfl_str value = pfl_cstr(is_good ? cases[i][0] : bad[i - COUNT_OF(cases)]);
        SCOPED_BUFFER(text);
        assert_int_equal(pfl_json_unescape(value, &text), is_good);
        struct pfl_str expected = is_good ? pfl_cstr(cases[i][1]) : (struct pfl_str){value.at + 1, value.size - 2};
        assert_str(expected, pfl_buffer_cstr(&text));
        assert_true(pfl_json_is(value, pfl_buffer_cstr(&text)));
    }
}

TEST(standard_json_is_told_from_what_is_tolerated_and_from_faults)
{
    static const char *const standard[] = {"0", " -0.5E+3\n", "true", "\"\"", "[]", "{\"\":[null,{}]}", "1e999"};
    static const char *const tolerated[] = {"NaN", "01",    "1.",       ".5",       "+1",      "1e",
                                            "-",   "[yes]", "\"\xe9\"", "\"a\tb\"", "\"\\x\"", "{\"\\x\":1}"};
    static const char *const faults[] = {"",        " ",        "1 2",  "[1,]",  "[,1]",       "{1:2}",
                                         "{\"a\"}", "[1}",      "[[1]", "\"a",   "{\"a\":1,}", "\"a\nb\"",
                                         "[1]]",    "{\"a\":}", "1]",   "[1 2]", "\"\\\""};
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        assert_true(pfl_json_is_standard(pfl_cstr(standard[i])));
    for (size_t i = 0; i < COUNT_OF(tolerated); i++)
        assert_true(pfl_json_value(pfl_cstr(tolerated[i])).at && !pfl_json_is_standard(pfl_cstr(tolerated[i])));
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_null(pfl_json_value(pfl_cstr(faults[i])).at);
}

TEST(nesting_has_a_limit)
{
    for (size_t depth = PFL_JSON_DEEPEST; depth <= PFL_JSON_DEEPEST + 1; depth++) {
        SCOPED_BUFFER(text);
        pfl_puts(&text, "{\"a\":");
        pfl_put_repeated(&text, '[', depth - 1);
        pfl_putc(&text, '1');
        pfl_put_repeated(&text, ']', depth - 1);
        pfl_putc(&text, '}');
        assert_int_equal(pfl_json_is_standard(pfl_buffer_str(&text)), depth == PFL_JSON_DEEPEST);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_views_of_their_text),
        cmocka_unit_test(a_value_that_a_window_cuts_is_not_whole),
        cmocka_unit_test(what_follows_an_object_is_left),
        cmocka_unit_test(escapes_are_undone_and_bad_ones_kept),
        cmocka_unit_test(standard_json_is_told_from_what_is_tolerated_and_from_faults),
        cmocka_unit_test(nesting_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
