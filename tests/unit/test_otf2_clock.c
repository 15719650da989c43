#include <inttypes.h>

#include "formats/otf2/clock.h"
#include "unit.h"

static void check_scale(uint64_t resolution, uint64_t ticks)
{
    struct otf2_clock clock = otf2_clock_of(resolution, 0);
    ticks = MIN(ticks, clock.most_ticks);
    unsigned __int128 nearest =
        ((unsigned __int128)ticks * 2000000000 + resolution) / ((unsigned __int128)resolution * 2);
    if (nearest > INT64_MAX / 2 || otf2_scale(&clock, ticks) != (int64_t)nearest)
        fail_msg("%" PRIu64 " ticks at %" PRIu64 " a second", ticks, resolution);
}

TEST(scaling_agrees_with_division)
{
    static const uint64_t resolutions[] = {1,          3,          1000000,    999999999,     1000000000,
                                           2000000000, 2095191439, 6000000000, 1000000000000, UINT64_MAX};
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(resolutions); i++) {
        check_scale(resolutions[i], UINT64_MAX);
        for (uint64_t ticks = 0; ticks < 2000; ticks++) {
            check_scale(resolutions[i], ticks);
            check_scale(resolutions[i], random_magnitude(&random));
        }
    }
    for (int i = 0; i < 200000; i++) {
        uint64_t resolution = random_magnitude(&random);
        check_scale(resolution ? resolution : 1, random_magnitude(&random));
    }
}

TEST(times_count_from_the_origin_both_ways)
{
    const uint64_t origin = UINT64_C(1) << 63;
    struct otf2_clock clock = otf2_clock_of(1000000, origin);
    int64_t time = 0;
    assert_true(otf2_time_of(&clock, origin + 7, &time));
    assert_int_equal(time, 7000);
    assert_true(otf2_time_of(&clock, origin - 7, &time));
    assert_int_equal(time, -7000);
    assert_true(otf2_time_of(&clock, origin + clock.most_ticks, &time));
    assert_false(otf2_time_of(&clock, origin + clock.most_ticks + 1, &time));
    assert_false(otf2_time_of(&clock, origin - clock.most_ticks - 1, &time));
}

TEST(corrections_round_half_to_even)
{
    struct otf2_interval interval = {.begin = 1000, .end = 2000, .offset = -100, .slope = 0.5};
    assert_int_equal(otf2_correct(&interval, 1000), 900);
    assert_int_equal(otf2_correct(&interval, 1001), 901);
    assert_int_equal(otf2_correct(&interval, 1003), 905);
    assert_int_equal(otf2_correct(&interval, 1005), 907);
    assert_int_equal(otf2_correct(&interval, 997), 895);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scaling_agrees_with_division),
        cmocka_unit_test(times_count_from_the_origin_both_ways),
        cmocka_unit_test(corrections_round_half_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
