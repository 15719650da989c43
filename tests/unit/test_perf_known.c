#include "formats/perf/known.h"
#include "unit.h"

static void add(struct perf_known *known, uint64_t key, uint32_t number)
{
    assert_ok(perf_known_reserve(known, 1));
    struct perf_known_bucket *bucket;
    assert_int_equal(perf_known_seek(known->table, key, &bucket), PFL_NONE);
    perf_known_put(bucket, key, number);
    known->count++;
}

TEST(keys_keep_their_numbers_as_the_table_grows)
{
    enum { COUNT = 20000 };
    SCOPED(perf_known_free) struct perf_known known = {.count = 0};
    struct random random = {1};
    add(&known, 0, COUNT);
    const struct perf_known_table *first = known.table;
    for (uint32_t i = 0; i < COUNT; i++)
        add(&known, random_bits(&random), i);
    assert_int_equal(perf_known_find(first, 0), COUNT);
    perf_known_drop_outgrown(&known);
    random = (struct random){1};
    for (uint32_t i = 0; i < 2 * COUNT; i++)
        assert_int_equal(perf_known_find(known.table, random_bits(&random)), i < COUNT ? i : PFL_NONE);
}

TEST(keys_of_the_last_bucket_overflow_into_the_first)
{
    enum { COUNT = 500 };
    SCOPED(perf_known_free) struct perf_known known = {.count = 0};
    for (uint32_t i = 0; i < COUNT; i++)
        add(&known, UINT64_MAX - i, i);
    for (uint32_t i = 0; i <= COUNT; i++)
        assert_int_equal(perf_known_find(known.table, UINT64_MAX - i), i < COUNT ? i : PFL_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_keep_their_numbers_as_the_table_grows),
        cmocka_unit_test(keys_of_the_last_bucket_overflow_into_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
