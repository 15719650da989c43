#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "unit.h"

static void check_integer(uint64_t value)
{
    char ours[PFL_NUMBER_SIZE], theirs[PFL_NUMBER_SIZE];
    *pfl_format_u64(ours, value) = '\0';
    snprintf(theirs, sizeof theirs, "%" PRIu64, value);
    assert_string_equal(ours, theirs);
    *pfl_format_i64(ours, (int64_t)value) = '\0';
    snprintf(theirs, sizeof theirs, "%" PRId64, (int64_t)value);
    assert_string_equal(ours, theirs);
}

TEST(integers_agree_with_snprintf)
{
    for (uint64_t near = -UINT64_C(2); near != 3; near++) {
        for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
            check_integer(power + near);
            check_integer(-power + near);
        }
        for (unsigned bit = 0; bit < 64; bit++)
            check_integer((UINT64_C(1) << bit) + near);
    }
    for (uint64_t value = 0; value < 10000; value++)
        check_integer(value * 10001);
    struct random random = {1};
    for (int i = 0; i < 50000; i++)
        check_integer(random_magnitude(&random));
}

static struct pfl_human formatted(double value)
{
    struct pfl_human out;
    *pfl_format_double(out.text, value) = '\0';
    return out;
}

static void check_double(double value)
{
    struct pfl_human out = formatted(value);
    char *end;
    double back = strtod(out.text, &end);
    if (*end || back != value || signbit(back) != signbit(value))
        fail_msg("%a became %s", value, out.text);
}

TEST(doubles_round_trip)
{
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double power = ldexp(1, exponent);
        check_double(power);
        check_double(nextafter(power, 0));
        check_double(-nextafter(power, INFINITY));
    }
    check_double(DBL_MAX);
    struct random random = {2};
    for (int i = 0; i < 50000; i++) {
        int exponent = (int)random_below(&random, 110) - 90;
        check_double(ldexp((double)(random_bits(&random) >> 11), exponent));
    }
}

TEST(short_decimals_stay_short)
{
    struct random random = {3};
    for (int i = 0; i < 10000; i++) {
        char text[PFL_NUMBER_SIZE];
        unsigned whole = random_below(&random, 100000), fraction = random_below(&random, 100000);
        snprintf(text, sizeof text, "%u.%05u%d", whole, fraction, 1 + i % 9);
        assert_string_equal(formatted(strtod(text, NULL)).text, text);
    }
    assert_string_equal(formatted(0.1 + 0.2).text, "0.30000000000000004");
    assert_string_equal(formatted(1e100).text, "1e+100");
    assert_string_equal(formatted(-2.5e-12).text, "-2.5e-12");
    assert_string_equal(formatted(42).text, "42");
}

TEST(doubles_that_are_not_finite)
{
    assert_string_equal(formatted(NAN).text, "nan");
    assert_string_equal(formatted(INFINITY).text, "inf");
    assert_string_equal(formatted(-INFINITY).text, "-inf");
    SCOPED_BUFFER(json);
    const double values[] = {NAN, INFINITY, -INFINITY, 1.5};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        pfl_put_json_double(&json, values[i]);
        pfl_putc(&json, ' ');
    }
    assert_string_equal(pfl_buffer_cstr(&json), "null 1e999 -1e999 1.5 ");
}

TEST(forms_for_people)
{
    const struct {
        struct pfl_human actual;
        const char *expected;
    } cases[] = {
        {pfl_human_count(0), "0"},
        {pfl_human_count(-999), "-999"},
        {pfl_human_count(668112), "668,112"},
        {pfl_human_count(INT64_MIN), "-9,223,372,036,854,775,808"},
        {pfl_human_time(0), "0 ns"},
        {pfl_human_time(999), "999 ns"},
        {pfl_human_time(1000), "1.00 µs"},
        {pfl_human_time(9996), "10.0 µs"},
        {pfl_human_time(99960), "100 µs"},
        {pfl_human_time(999600), "1.00 ms"},
        {pfl_human_time(-1050000), "-1.05 ms"},
        {pfl_human_time(26700000000), "26.7 s"},
        {pfl_human_time(INT64_MIN), "-9,223,372,037 s"},
        {pfl_human_instant(336000001004), "336.000001004 s"},
        {pfl_human_instant(-1), "-0.000000001 s"},
        {pfl_human_bytes(999), "999 B"},
        {pfl_human_bytes(3 << 19), "1.50 MiB"},
        {pfl_human_bytes(INT64_MAX), "8,192 PiB"},
        {pfl_human_percent(142, 1000), "14.2%"},
        {pfl_human_percent(7, 7), "100.0%"},
        {pfl_human_percent(1, 1000000), "<0.1%"},
        {pfl_human_percent(0, 5), "0.0%"},
        {pfl_human_percent(5, 0), "0.0%"},
        {pfl_human_amount(2048, pfl_cstr("ns")), "2.05 µs"},
        {pfl_human_amount(2048, pfl_cstr("bytes")), "2.00 KiB"},
        {pfl_human_amount(2048, pfl_cstr(NULL)), "2,048"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(cases[i].actual.text, cases[i].expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_agree_with_snprintf),
        cmocka_unit_test(doubles_round_trip),
        cmocka_unit_test(short_decimals_stay_short),
        cmocka_unit_test(doubles_that_are_not_finite),
        cmocka_unit_test(forms_for_people),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
