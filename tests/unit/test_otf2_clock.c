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

TEST(a_linear_clock_gives_the_same_times_as_the_long_way)
{
    struct random random = {7};
    size_t advances = 0;
    for (int round = 0; round < 20000; round++) {
        // Powers of two and ten put times exactly halfway between two nanoseconds.
        static const uint64_t round_rates[] = {2000000000, 4000000000, 3200000000, 1000000, 6000000000, 32768};
        uint64_t resolution = round % 2 ? round_rates[round / 2 % 6] : 1000 + random_bits(&random) % 5000000000;
        uint64_t origin = UINT64_C(1) << 55, raw = origin + 100000 + random_below(&random, UINT32_MAX);
        struct otf2_clock clock = otf2_clock_of(resolution, origin);
        double slope = ((double)random_below(&random, 2001) - 1000) * (round % 3 ? 1e-9 : 0);
        struct otf2_interval interval = {origin, raw + random_below(&random, UINT32_MAX), -17, slope};
        int64_t time = 0, to = INT64_MAX;
        assert_true(otf2_time_of(&clock, otf2_correct(&interval, raw), &time));
        to = round % 5 ? to : time + 1 + random_below(&random, 100000);
        struct otf2_linear_clock linear = otf2_linear_clock_from(&clock, &interval, raw, time, to);
        assert_false(otf2_linear_clock_advance(&linear, raw - 1));
        for (; otf2_linear_clock_advance(&linear, raw);
             raw += 1 + (linear.last - raw) / (1 + random_below(&random, 4))) {
            assert_true(otf2_time_of(&clock, otf2_correct(&interval, raw), &time));
            assert_int_equal(linear.time, time);
            assert_true(time < to && raw <= interval.end);
            advances++;
        }
    }
    assert_true(advances > 40000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scaling_agrees_with_division),
        cmocka_unit_test(times_count_from_the_origin_both_ways),
        cmocka_unit_test(corrections_round_half_to_even),
        cmocka_unit_test(a_linear_clock_gives_the_same_times_as_the_long_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
