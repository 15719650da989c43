#include "formats/results/csv_number.h"

#include <strings.h>

#include "base/units.h"
#include "formats/results/parsed_file.h"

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
    return pfl_parsed_number((struct pfl_str){text, size});
}

static struct pfl_csv_cell read_plain(struct pfl_str field)
{
    return (struct pfl_csv_cell){read_with(field, '.'), read_with(field, ','),
                                 field.size && memchr(field.at, '.', field.size)};
}

// Takes the "2h" or the "1m" off the start of a time, as Go and the shell's `time` print it, and gives its seconds.
static double take_long_part(struct pfl_str *field, char letter, double seconds)
{
    size_t digits = count_digits(*field, 0);
    if (!digits || digits == field->size || field->at[digits] != letter || !count_digits(*field, digits + 1))
        return 0;
    double number = pfl_parsed_number((struct pfl_str){field->at, digits});
    *field = (struct pfl_str){field->at + digits + 1, field->size - digits - 1};
    return number * seconds;
}

static struct pfl_csv_cell read_with_unit(struct pfl_str field)
{
    size_t whole = field.size;
    double seconds = take_long_part(&field, 'h', 3600);
    seconds += take_long_part(&field, 'm', 60);
    for (size_t size = MIN(field.size, LONGEST_NUMBER); size; size--) {
        if (!count_digits(field, size - 1) || count_digits(field, size))
            continue;
        struct pfl_str rest = {field.at + size, field.size - size};
        size_t blank = pfl_str_starts(rest, "\u00a0") ? strlen("\u00a0") : pfl_str_starts(rest, " ");
        rest = (struct pfl_str){rest.at + blank, rest.size - blank};
        bool is_unit = pfl_str_is(rest, "%") || (rest.size && pfl_unit_after_number(rest).size == rest.size);
        if (!is_unit || (field.size != whole && !pfl_str_is(rest, "s")))
            continue;
        struct pfl_csv_cell cell = read_plain((struct pfl_str){field.at, size});
        return (struct pfl_csv_cell){cell.with_point + seconds, cell.with_comma + seconds, cell.has_point, rest};
    }
    return (struct pfl_csv_cell){NAN, NAN};
}

// M:SS.ff or H:MM:SS, as GNU time, Python and .NET print a duration.
static struct pfl_csv_cell read_with_colons(struct pfl_str field, bool holds_durations)
{
    struct pfl_csv_cell none = {NAN, NAN};
    size_t first = count_digits(field, 0), at = first, colons = 0;
    double leading = pfl_parsed_number((struct pfl_str){field.at, first}), minutes = leading;
    for (; first && at < field.size && field.at[at] == ':'; at += strlen(":00")) {
        if (++colons > 2 || count_digits(field, at + 1) != 2 || field.at[at + 1] > '5')
            return none;
        if (colons == 2)
            minutes = leading * 60 + pfl_parsed_number((struct pfl_str){field.at + at - 2, 2});
    }
    bool has_fraction = at < field.size;
    if (!colons || (has_fraction && ((field.at[at] != '.' && field.at[at] != ',') ||
                                     at + 1 + count_digits(field, at + 1) != field.size)))
        return none;
    if (colons == 1 && !has_fraction)
        none.unclear_time = "may be in hours or in minutes; write it as 0:01:30 or 90 s";
    else if (colons == 2 && leading < 24 && !holds_durations && !pfl_str_starts(field, "0:"))
        none.unclear_time = "may be a time of day; if it is a duration, name its column 'elapsed'";
    if (none.unclear_time)
        return none;
    struct pfl_str last = {field.at + at - 2, field.size - at + 2};
    double seconds = minutes * 60 + read_with(last, has_fraction ? field.at[at] : '.');
    return (struct pfl_csv_cell){seconds, seconds, .unit = pfl_cstr("s")};
}

struct pfl_csv_cell pfl_csv_read_cell(struct pfl_str field, bool holds_durations)
{
    struct pfl_csv_cell cell = read_plain(field);
    if (pfl_csv_cell_marks(cell))
        return cell;
    return field.size && memchr(field.at, ':', field.size) ? read_with_colons(field, holds_durations)
                                                           : read_with_unit(field);
}

unsigned pfl_csv_cell_marks(struct pfl_csv_cell cell)
{
    return (isnan(cell.with_point) ? 0 : PFL_DECIMAL_POINT) | (isnan(cell.with_comma) ? 0 : PFL_DECIMAL_COMMA);
}

double pfl_csv_number(struct pfl_csv_cell cell, unsigned proven, char separator)
{
    double with_point = cell.with_point, with_comma = cell.with_comma;
    if (isnan(with_point) || isnan(with_comma) || with_point == with_comma)
        return isnan(with_point) ? with_comma : with_point;
    if (!proven)
        proven = cell.has_point ? PFL_DECIMAL_POINT : separator == ';' ? PFL_DECIMAL_COMMA : 0;
    return proven == PFL_DECIMAL_POINT ? with_point : proven == PFL_DECIMAL_COMMA ? with_comma : NAN;
}

bool pfl_csv_is_placeholder(struct pfl_str field)
{
    static const char *const words[] = {"nan", "-nan", "inf", "-inf", "na", "n/a", "null", "none", "-"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (field.size == strlen(words[i]) && strncasecmp(field.at, words[i], field.size) == 0)
            return true;
    return pfl_str_starts(field, "#") && field.size > 1 && !count_digits(field, 1);
}
