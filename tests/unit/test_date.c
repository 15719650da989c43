#include "formats/results/date.h"
#include "table/batch.h"
#include "unit.h"

enum { MIDNIGHT = 1717113600, NOON = MIDNIGHT + 12 * 3600 }; // Of 31 May 2024, in UTC.

TEST(dates_are_found_in_fields_and_file_names)
{
    static const struct {
        const char *text;
        int64_t seconds;
    } cases[] = {
        {"2024-05-31", MIDNIGHT},
        {"run7_20240531.json", MIDNIGHT},
        {"2024/05/31 12:00", NOON},
        {"2024_05_31_120005.txt", NOON + 5},
        {"20240531-1201.csv", NOON + 60},
        {"2024-05-31_12-00-05-01.json", NOON + 5},
        {"2024-05-31T12:00:05.123456Z", NOON + 5},
        {"2024-05-31T14:00:05.5+02:00", NOON + 5},
        {"2024-05-31T07:00-05:00", NOON},
        {"2024-05-31 14:00:00 +0200", NOON},
        {"2024-05-31 14:00:00+02", NOON},
        {"2024-05-31-7.txt", MIDNIGHT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(pfl_find_date(pfl_cstr(cases[i].text)), cases[i].seconds * 1000000000);
}

TEST(other_numbers_are_no_dates)
{
    static const char *const texts[] = {"", "2048-1-2", "31/05/2024", "20243105", "120240531", "1024-10-10", "2024-05"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(pfl_find_date(pfl_cstr(texts[i])), PFL_NULL_I64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_are_found_in_fields_and_file_names),
        cmocka_unit_test(other_numbers_are_no_dates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
