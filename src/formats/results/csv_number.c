#include "formats/results/csv_number.h"

#include <strings.h>

#include "formats/results/sheet.h"

enum { LONGEST_NUMBER = 63, GROUP = 3 };

static size_t count_digits(struct pfl_str text, size_t from)
{
    size_t end = from;
    while (end < text.size && text.at[end] >= '0' && text.at[end] <= '9')
        end++;
    return end - from;
}

// The size of the mark that parts thousands here, or 0.
static size_t group_mark_size(struct pfl_str field, size_t at, char other_mark)
{
    const char *const marks[] = {(char[]){other_mark, 0}, " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (pfl_str_starts((struct pfl_str){field.at + at, field.size - at}, marks[i]))
            return count_digits(field, at + strlen(marks[i])) == GROUP ? strlen(marks[i]) : 0;
    return 0;
}

static double read_with(struct pfl_str field, char decimal_mark)
{
    if (!field.size || field.size > LONGEST_NUMBER)
        return NAN;
    char text[LONGEST_NUMBER], other_mark = decimal_mark == '.' ? ',' : '.';
    size_t sign = field.at[0] == '-' || field.at[0] == '+', digits = count_digits(field, sign);
    size_t at = sign + digits, size = at;
    memcpy(text, field.at, size);
    bool may_have_groups = digits && digits <= GROUP && field.at[sign] != '0';
    for (size_t mark; may_have_groups && (mark = group_mark_size(field, at, other_mark)); at += mark + GROUP) {
        memcpy(text + size, field.at + at + mark, GROUP);
        size += GROUP;
    }
    for (; at < field.size; at++) {
        if (field.at[at] == other_mark)
            return NAN;
        text[size++] = (char)(field.at[at] == decimal_mark ? '.' : field.at[at]);
    }
    return pfl_sheet_number((struct pfl_str){text, size});
}

unsigned pfl_csv_marks(struct pfl_str field)
{
    return (isnan(read_with(field, '.')) ? 0 : PFL_DECIMAL_POINT) |
           (isnan(read_with(field, ',')) ? 0 : PFL_DECIMAL_COMMA);
}

double pfl_csv_number(struct pfl_str field, unsigned proven, char separator)
{
    double with_point = read_with(field, '.'), with_comma = read_with(field, ',');
    if (isnan(with_point) || isnan(with_comma) || with_point == with_comma)
        return isnan(with_point) ? with_comma : with_point;
    if (!proven)
        proven = memchr(field.at, '.', field.size) ? PFL_DECIMAL_POINT : separator == ';' ? PFL_DECIMAL_COMMA : 0;
    return proven == PFL_DECIMAL_POINT ? with_point : proven == PFL_DECIMAL_COMMA ? with_comma : NAN;
}

bool pfl_csv_is_stand_in(struct pfl_str field)
{
    static const char *const words[] = {"nan", "-nan", "inf", "-inf", "na", "n/a", "null", "none", "-"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (field.size == strlen(words[i]) && strncasecmp(field.at, words[i], field.size) == 0)
            return true;
    return pfl_str_starts(field, "#") && field.size > 1 && !count_digits(field, 1);
}
