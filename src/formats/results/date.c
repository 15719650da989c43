#include "formats/results/date.h"

#include <ctype.h>
#include <time.h>

#include "table/batch.h"

enum { LONGEST_DATE = 47, FIRST_YEAR = 1990, LAST_YEAR = 2199 };

// Takes the first form that fits. strptime() would also take a field of one digit, which in a file's name is more
// likely a version or a size, so the form must be as long as when strftime() writes it.
static bool take_form(const char **text, const char *const *forms, struct tm *time)
{
    for (; *forms; forms++) {
        struct tm read = *time;
        const char *end = strptime(*text, *forms, &read);
        if (end && (size_t)(end - *text) == strlen(*forms) + (strstr(*forms, "%Y") ? 2 : 0)) {
            *text = end;
            *time = read;
            return true;
        }
    }
    return false;
}

// Gives the zone's offset from UTC, in seconds.
static int64_t read_time_of_day(const char *text, struct tm *time)
{
    static const char *const forms[] = {"%H:%M:%S", "%H-%M-%S", "%H%M%S", "%H:%M", "%H-%M", "%H%M", NULL};
    text += *text && strchr("T _-", *text);
    if (!take_form(&text, forms, time))
        return 0;
    text += *text == '.' ? 1 + strspn(text + 1, "0123456789") : 0;
    struct tm zone = {0};
    const char *end = strptime(text, "%z", &zone);
    // In a file's name, a mere -01 is more likely a serial number.
    bool is_zone = end && (end - text >= 5 || *text == '+') && labs(zone.tm_gmtoff) < 15L * 3600;
    return is_zone ? zone.tm_gmtoff : 0;
}

int64_t pfl_find_date(struct pfl_str text)
{
    static const char *const forms[] = {"%Y-%m-%d", "%Y/%m/%d", "%Y_%m_%d", "%Y%m%d", NULL};
    for (size_t i = 0; i < text.size; i++) {
        if (!isdigit((uint8_t)text.at[i]) || (i && isdigit((uint8_t)text.at[i - 1])))
            continue;
        char copy[LONGEST_DATE + 1] = {0};
        const char *rest = memcpy(copy, text.at + i, MIN(text.size - i, LONGEST_DATE));
        struct tm time = {0};
        if (!take_form(&rest, forms, &time) || time.tm_year < FIRST_YEAR - 1900 || time.tm_year > LAST_YEAR - 1900)
            continue;
        int64_t zone = read_time_of_day(rest, &time);
        return (timegm(&time) - zone) * 1000000000;
    }
    return PFL_NULL_I64;
}
