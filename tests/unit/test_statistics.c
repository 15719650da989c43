#include <math.h>

#include "base/statistics.h"
#include "unit.h"

enum { MOST = 70 };

static size_t draw(struct random *random, double *values, uint32_t kinds)
{
    size_t count = 1 + random_below(random, MOST);
    for (size_t i = 0; i < count; i++)
        values[i] = ((double)random_below(random, kinds) - kinds / 3.0) / 7;
    assert_ok(pfl_sort_values(values, count));
    return count;
}

static void check_against_all_pairs(struct pfl_shift shift, double *pairs, size_t count)
{
    assert_ok(pfl_sort_values(pairs, count));
    assert_true(shift.estimate == pairs[(count - 1) / 2] / 2 + pairs[count / 2] / 2);
    assert_true(shift.p > 0 && shift.p <= 1);
    bool is_symmetric = isnan(shift.low) && isnan(shift.high);
    for (size_t i = 0; i < count; i++)
        is_symmetric |= pairs[i] == shift.low && pairs[count - 1 - i] == shift.high;
    assert_true(is_symmetric);
}

TEST(shifts_are_order_statistics_of_all_pairs)
{
    struct random random = {1};
    static double before[MOST], after[MOST], pairs[MOST * MOST];
    for (int round = 0; round < 400; round++) {
        uint32_t kinds = round % 2 ? 5 : 1000000;
        size_t n = draw(&random, before, kinds), m = draw(&random, after, kinds), count = 0;
        for (size_t i = 0; i < n; i++)
            for (size_t j = i; j < n; j++)
                pairs[count++] = before[i] / 2 + before[j] / 2;
        check_against_all_pairs(pfl_signed_rank(before, n, 0.05), pairs, count);
        for (count = 0; count < n * m; count++)
            pairs[count] = after[count / n] - before[count % n];
        check_against_all_pairs(pfl_rank_sum((struct pfl_two_samples){before, after, n, m}, 0.05), pairs, count);
    }
}

TEST(many_values_of_any_size_are_sorted)
{
    struct random random = {2};
    static double values[5000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = ldexp((double)random_below(&random, 2001) - 1000, (int)random_below(&random, 400) - 200);
    assert_ok(pfl_sort_values(values, COUNT_OF(values)));
    for (size_t i = 1; i < COUNT_OF(values); i++)
        assert_true(values[i - 1] <= values[i]);
    assert_true(values[0] < 0 && values[COUNT_OF(values) - 1] > 0);
}

TEST(small_samples_reach_only_some_levels)
{
    assert_false(pfl_signed_rank_reaches(5, 0.05));
    assert_true(pfl_signed_rank_reaches(6, 0.05));
    assert_true(fabs(pfl_rank_sum_least_p(4, 4) - 2.0 / 70) < 1e-15);
}

// With one degree of freedom, t is Cauchy's distribution.
TEST(critical_values)
{
    assert_true(fabs(pfl_t_critical(0.05, 1) - tan(0.475 * M_PI)) < 1e-9);
    assert_true(fabs(pfl_t_critical(0.05, 1e6) - pfl_t_critical(0.05, INFINITY)) < 1e-5);
}

TEST(holm_stops_at_the_first_test_that_fails)
{
    double levels[4];
    assert_ok(pfl_holm_levels((double[]){0.03, 0.001, 0.04, 0.015}, 4, 0.05, levels));
    assert_true(levels[1] == 0.05 / 4 && levels[3] == 0.05 / 3 && levels[0] == 0.05 / 2 && levels[2] == 0.05 / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifts_are_order_statistics_of_all_pairs),
        cmocka_unit_test(many_values_of_any_size_are_sorted),
        cmocka_unit_test(small_samples_reach_only_some_levels),
        cmocka_unit_test(critical_values),
        cmocka_unit_test(holm_stops_at_the_first_test_that_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
