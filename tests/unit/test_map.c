#include "base/map.h"
#include "unit.h"

enum { SPACES = 3, MOST_KEYS = 500 };

TEST(a_zeroed_map_is_empty)
{
    SCOPED_MAP(map);
    pfl_map_remove(&map, 0, 0);
    assert_int_equal(pfl_map_get(&map, 0, 0), PFL_NONE);
    assert_int_equal(map.count, 0);
}

TEST(every_value_below_none_fits)
{
    SCOPED_MAP(map);
    assert_ok(pfl_map_put(&map, 0, 0, 0));
    assert_ok(pfl_map_put(&map, UINT32_MAX, UINT64_MAX, PFL_NONE - 1));
    assert_fails(pfl_map_put(&map, 0, 0, PFL_NONE), PFL_NO_MEMORY);
    assert_int_equal(pfl_map_get(&map, 0, 0), 0);
    assert_int_equal(pfl_map_get(&map, UINT32_MAX, UINT64_MAX), PFL_NONE - 1);
}

static void check_against_array(struct random *random, uint32_t key_count)
{
    SCOPED_MAP(map);
    uint64_t keys[MOST_KEYS];
    uint32_t model[SPACES][MOST_KEYS];
    memset(model, 0xff, sizeof model);
    for (uint32_t i = 0; i < key_count; i++)
        keys[i] = random_magnitude(random) << 16 | i;
    size_t count = 0;
    for (uint32_t step = 0; step < key_count * 20; step++) {
        uint32_t space = random_below(random, SPACES), key = random_below(random, key_count);
        assert_int_equal(pfl_map_get(&map, space, keys[key]), model[space][key]);
        count -= model[space][key] != PFL_NONE;
        if (random_below(random, 5) < 2) {
            pfl_map_remove(&map, space, keys[key]);
            model[space][key] = PFL_NONE;
        } else {
            assert_ok(pfl_map_put(&map, space, keys[key], step));
            model[space][key] = step;
            count++;
        }
        assert_int_equal(map.count, count);
    }
    for (uint32_t space = 0; space < SPACES; space++)
        for (uint32_t key = 0; key < key_count; key++)
            assert_int_equal(pfl_map_get(&map, space, keys[key]), model[space][key]);
}

// In small maps, runs of entries often wrap around the end.
TEST(puts_and_removals_agree_with_an_array)
{
    struct random random = {1};
    for (uint32_t round = 0; round < 1000; round++)
        check_against_array(&random, round % 100 ? 1 + round % 12 : MOST_KEYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zeroed_map_is_empty),
        cmocka_unit_test(every_value_below_none_fits),
        cmocka_unit_test(puts_and_removals_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
