// What can be told of a result file without parsing it: its kind from its first bytes, and a date from some text.
#include <time.h>

#include "base/archive.h"
#include "formats/results/sheet.h"

bool pfl_head_as_text(struct pfl_str head, struct pfl_lines *out)
{
    if (!pfl_lines_of_head(head, out))
        return false;
    const char *text = pfl_buffer_cstr(&out->text), *last = strrchr(text, '\n');
    if (head.size >= PFL_HEAD_SIZE && last && text[strspn(text, " \t\r\n")] != '{')
        out->text.size = (size_t)(last - text);
    return !out->text.failed;
}

bool pfl_head_has_keys(struct pfl_str head, ...)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_head_as_text(head, &lines))
        return false;
    const char *text = pfl_buffer_cstr(&lines.text);
    bool has_all = text[strspn(text, " \t\r\n")] == '{';
    SCOPED_BUFFER(quoted);
    va_list keys;
    va_start(keys, head);
    for (const char *key; has_all && (key = va_arg(keys, const char *));)
        has_all = strstr(text, pfl_buffer_set(&quoted, "\"%s\"", key)) != NULL;
    va_end(keys);
    return has_all;
}

static bool starts_with_digit(struct pfl_str text)
{
    return text.size && text.at[0] >= '0' && text.at[0] <= '9';
}

static bool skip_one_of(struct pfl_str *text, const char *letters)
{
    bool found = text->size && text->at[0] && strchr(letters, text->at[0]);
    *text = (struct pfl_str){text->at + found, text->size - found};
    return found;
}

// Takes a field of so many digits, after one of the `separators` or none. -1 if it is not there, or above `most`.
static int take_field(struct pfl_str *text, const char *separators, int digits, int most)
{
    struct pfl_str rest = *text;
    skip_one_of(&rest, separators);
    int value = 0;
    for (; digits && starts_with_digit(rest); digits--, rest.at++, rest.size--)
        value = value * 10 + rest.at[0] - '0';
    if (digits || value > most)
        return -1;
    *text = rest;
    return value;
}

static int64_t take_time_of_day(struct pfl_str text)
{
    int hour = take_field(&text, "T _-", 2, 23), minute = take_field(&text, ":-", 2, 59);
    if (hour < 0 || minute < 0)
        return 0;
    int second = take_field(&text, ":-", 2, 60);
    if (skip_one_of(&text, "."))
        while (skip_one_of(&text, "0123456789")) {
        }
    int sign = skip_one_of(&text, "+") ? 1 : skip_one_of(&text, "-") ? -1 : 0;
    int zone_hours = take_field(&text, "", 2, 14), zone_minutes = take_field(&text, ":", 2, 59);
    int zone = zone_hours < 0 || zone_minutes < 0 ? 0 : sign * (zone_hours * 60 + zone_minutes);
    return (hour * 60 + minute - zone) * 60 + MAX(second, 0);
}

int64_t pfl_find_date(struct pfl_str text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (i && starts_with_digit((struct pfl_str){text.at + i - 1, 1}))
            continue;
        struct pfl_str rest = {text.at + i, text.size - i};
        int year = take_field(&rest, "", 4, 2199), month = take_field(&rest, "-/_", 2, 12);
        int day = take_field(&rest, "-/_", 2, 31);
        if (year < 1990 || month < 1 || day < 1)
            continue;
        int64_t midnight = timegm(&(struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day});
        return (midnight + take_time_of_day(rest)) * 1000000000;
    }
    return PFL_NULL_I64;
}
