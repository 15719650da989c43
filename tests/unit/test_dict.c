#include "base/dict.h"
#include "unit.h"

enum { THREADS = 4, WORDS = 5003 };

TEST(no_value_differs_from_empty_text)
{
    SCOPED(pfl_dict_free) struct pfl_dict dict;
    pfl_dict_init(&dict);
    pfl_name none, empty;
    assert_ok(pfl_intern(&dict, pfl_cstr(NULL), &none));
    assert_ok(pfl_intern(&dict, pfl_cstr(""), &empty));
    assert_int_equal(none, 0);
    assert_int_not_equal(empty, 0);
    assert_null(pfl_dict_str(&dict, none).at);
    assert_non_null(pfl_dict_str(&dict, empty).at);
    assert_string_equal(pfl_dict_cstr(&dict, none), "");
}

TEST(strings_are_copied_as_raw_bytes)
{
    SCOPED(pfl_dict_free) struct pfl_dict dict;
    pfl_dict_init(&dict);
    char bytes[] = "a\0\xff";
    pfl_name whole, start;
    assert_ok(pfl_intern(&dict, (struct pfl_str){bytes, 3}, &whole));
    assert_int_equal(pfl_dict_find(&dict, pfl_cstr("a")), 0);
    assert_ok(pfl_intern(&dict, pfl_cstr("a"), &start));
    bytes[0] = 'b';
    assert_int_equal(pfl_dict_str(&dict, whole).size, 3);
    assert_memory_equal(pfl_dict_cstr(&dict, whole), "a\0\xff", 4);
    assert_false(pfl_dict_entry(&dict, whole)->utf8);
    assert_true(pfl_dict_entry(&dict, start)->utf8);
    assert_int_equal(pfl_dict_find(&dict, pfl_cstr("a")), start);
}

struct adder {
    pthread_t thread;
    struct pfl_dict *dict;
    unsigned stride, faults;
    pfl_name codes[WORDS];
};

// WORDS is prime, so each stride visits all words in an order of its own.
static void *add_words(void *argument)
{
    struct adder *adder = argument;
    for (unsigned i = 0; i < WORDS; i++) {
        unsigned word = i * adder->stride % WORDS;
        pfl_error *error = pfl_internf(adder->dict, &adder->codes[word], "%u", word);
        adder->faults += error || strtoul(pfl_dict_cstr(adder->dict, adder->codes[word]), NULL, 10) != word;
        pfl_error_free(error);
    }
    return NULL;
}

TEST(threads_agree_on_codes_and_strings_never_move)
{
    SCOPED(pfl_dict_free) struct pfl_dict dict;
    pfl_dict_init(&dict);
    pfl_name first;
    assert_ok(pfl_intern(&dict, pfl_cstr("first"), &first));
    const char *address = pfl_dict_cstr(&dict, first);
    static struct adder adders[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        adders[i] = (struct adder){.dict = &dict, .stride = 1 + i * 7};
        assert_int_equal(pthread_create(&adders[i].thread, NULL, add_words, &adders[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(adders[i].thread, NULL);
    for (unsigned i = 0; i < THREADS; i++) {
        assert_int_equal(adders[i].faults, 0);
        assert_memory_equal(adders[i].codes, adders[0].codes, sizeof adders[0].codes);
    }
    assert_int_equal(dict.count, WORDS + 1);
    assert_ptr_equal(pfl_dict_cstr(&dict, first), address);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_value_differs_from_empty_text),
        cmocka_unit_test(strings_are_copied_as_raw_bytes),
        cmocka_unit_test(threads_agree_on_codes_and_strings_never_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
