// A plain CSV of measurements: a `value` in each row, or else a column of numbers for each metric or configuration.
#include <inttypes.h>
#include <strings.h>

#include "base/archive.h"
#include "base/number.h"
#include "base/units.h"
#include "formats/results/csv_header.h"
#include "formats/results/csv_number.h"

enum { MOST_LINES_OF_A_ROW = 20 };

#define DAY_NS (INT64_C(86400) * 1000000000)

static const struct pfl_loss_kind bad_date = {"bad_date", "a date was not understood, and is not used",
                                              "dates were not understood, and are not used",
                                              "write the year first, as in 2024-05-31 or 2024-05-31 14:00", false};
static const struct pfl_loss_kind several_days = {
    "several_days", "the results of several days are pooled", NULL,
    "for a history, save each day's rows as a file, and name their folder", false};

struct column {
    size_t numbers, words;
    unsigned proven_marks;
    bool holds_values;
};

struct parsing {
    struct pfl_sheet *sheet;
    struct pfl_csv_header header;
    struct pfl_csv_fields row;
    struct column columns[PFL_MOST_CSV_COLUMNS];
    unsigned proven_marks;
    struct pfl_buffer line, benchmark, why;
    int64_t earliest, latest;
};

// A table of summaries, such as our own `benchmarks`, is not one of measurements.
static bool is_summary(const struct pfl_csv_header *header)
{
    for (size_t i = 0; header->columns[PFL_CSV_VALUE] == PFL_NONE && i < header->names.count; i++)
        if (pfl_str_is(header->names.at[i], "median") || pfl_str_is(header->names.at[i], "verdict"))
            return true;
    return false;
}

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    struct pfl_csv_header header;
    struct pfl_csv_fields row;
    if (!pfl_head_as_text(head, &lines) || !pfl_csv_take_header(&lines, false, &header) || is_summary(&header))
        return false;
    if (header.columns[PFL_CSV_VALUE] != PFL_NONE && header.columns[PFL_CSV_BENCHMARK] != PFL_NONE)
        return true;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        for (size_t i = 0; (i || pfl_csv_split(line, header.separator, &row)) && i < header.names.count; i++)
            if (row.count == header.names.count && header.roles[i] != PFL_CSV_ROUND &&
                header.roles[i] != PFL_CSV_DATE && pfl_csv_marks(row.at[i]))
                return true;
    return false;
}

static struct pfl_str field_of(const struct parsing *parsing, enum pfl_csv_role role)
{
    uint32_t column = parsing->header.columns[role];
    return column < parsing->row.count ? parsing->row.at[column] : (struct pfl_str){0};
}

static double number_in(const struct parsing *parsing, size_t column)
{
    return pfl_csv_number(parsing->row.at[column], parsing->proven_marks, parsing->header.separator);
}

// Splits a copy of the line, since that undoes quotes in place. A line break inside quotes reads as a blank.
static bool take_row(struct parsing *parsing, struct pfl_str line)
{
    struct pfl_lines *lines = &parsing->sheet->lines, ahead = *lines;
    struct pfl_buffer *copy = &parsing->line;
    for (size_t count = 0; count < MOST_LINES_OF_A_ROW; count++) {
        copy->size = 0;
        pfl_put_str(copy, line);
        for (size_t i = 0; count && i < copy->size; i++)
            copy->at[i] = (char)(copy->at[i] == '\r' || copy->at[i] == '\n' ? ' ' : copy->at[i]);
        if (pfl_csv_split(pfl_buffer_str(copy), parsing->header.separator, &parsing->row)) {
            *lines = ahead;
            return true;
        }
        struct pfl_str more;
        if (parsing->row.count == PFL_MOST_CSV_COLUMNS || !pfl_lines_next(&ahead, &more))
            break;
        line.size = (size_t)(more.at + more.size - line.at);
    }
    return false;
}

static pfl_error *survey_row(struct parsing *parsing, struct pfl_str line)
{
    bool is_row = take_row(parsing, line) && parsing->row.count <= parsing->header.names.count;
    for (size_t i = 0; is_row && i < parsing->row.count; i++) {
        struct pfl_str field = parsing->row.at[i];
        if (parsing->header.roles[i] != PFL_CSV_OTHER && parsing->header.roles[i] != PFL_CSV_VALUE)
            continue;
        unsigned marks = pfl_csv_marks(field);
        struct column *column = &parsing->columns[i];
        column->numbers += marks != 0;
        column->words += !marks && field.size && !pfl_csv_is_stand_in(field);
        column->proven_marks |= marks == (PFL_DECIMAL_POINT | PFL_DECIMAL_COMMA) ? 0 : marks;
    }
    return NULL;
}

// Without a column `value`, those hold values that have no more words than numbers. So one bad cell changes nothing.
static void settle_columns(struct parsing *parsing)
{
    const struct pfl_csv_header *header = &parsing->header;
    uint32_t value = header->columns[PFL_CSV_VALUE];
    for (size_t i = 0; i < header->names.count; i++) {
        struct column *column = &parsing->columns[i];
        column->holds_values =
            value != PFL_NONE ? i == value : header->roles[i] == PFL_CSV_OTHER && column->words <= column->numbers;
        parsing->proven_marks |= column->holds_values ? column->proven_marks : 0;
    }
}

// With no column for it, the benchmark is named by the columns of text.
static struct pfl_str name_benchmark(struct parsing *parsing)
{
    struct pfl_buffer *name = &parsing->benchmark;
    if (field_of(parsing, PFL_CSV_BENCHMARK).at)
        return field_of(parsing, PFL_CSV_BENCHMARK);
    name->size = 0;
    for (size_t i = 0; i < parsing->header.names.count; i++)
        if (parsing->header.roles[i] == PFL_CSV_OTHER && !parsing->columns[i].holds_values)
            pfl_putf(name, "%s%.*s", name->size ? "/" : "", STR_ARGS(parsing->row.at[i]));
    return name->size ? pfl_buffer_str(name) : pfl_cstr("benchmark");
}

static struct pfl_series_names name_series(struct parsing *parsing, size_t column)
{
    const struct pfl_csv_header *header = &parsing->header;
    struct pfl_series_names names = {name_benchmark(parsing), field_of(parsing, PFL_CSV_CONFIG),
                                     field_of(parsing, PFL_CSV_METRIC), field_of(parsing, PFL_CSV_UNIT)};
    struct pfl_str heading = header->names.at[column];
    names.unit = header->units[column].size ? header->units[column] : names.unit;
    if (header->roles[column] == PFL_CSV_OTHER) {
        bool is_metric = names.config.at || (field_of(parsing, PFL_CSV_BENCHMARK).at && !names.metric.at);
        *(is_metric ? &names.metric : &names.config) = heading;
        if (!is_metric && (pfl_str_starts(heading, "wall_") || pfl_str_starts(heading, "cpu_"))) {
            names.metric = (struct pfl_str){heading.at, heading.at[0] == 'w' ? strlen("wall") : strlen("cpu")};
            names.config = (struct pfl_str){heading.at + names.metric.size + 1, heading.size - names.metric.size - 1};
        }
    }
    names.metric = names.metric.size ? names.metric : pfl_cstr("value");
    return names;
}

static bool says_no(struct pfl_str field)
{
    static const char *const words[] = {"false", "0", "no", "f", "n", "failed"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (field.size == strlen(words[i]) && strncasecmp(field.at, words[i], field.size) == 0)
            return true;
    return false;
}

static pfl_error *add_value(struct parsing *parsing, size_t column)
{
    struct pfl_sheet *sheet = parsing->sheet;
    struct pfl_series_names names = name_series(parsing, column);
    struct pfl_sheet_series *series;
    TRY(pfl_sheet_series(sheet, names, &series));
    double round = pfl_sheet_number(field_of(parsing, PFL_CSV_ROUND));
    uint32_t number = round >= 1 && round < UINT32_MAX ? (uint32_t)round : 0;
    if (says_no(field_of(parsing, PFL_CSV_OK)))
        return pfl_sheet_fail(sheet, series, number, pfl_cstr("marked as not ok"));
    double factor = pfl_unit_factor(names.unit, pfl_dict_str(&sheet->source->names, series->unit));
    if (isnan(factor))
        return pfl_sheet_bad_line(sheet, "its unit is not that of the earlier rows");
    return pfl_sheet_add(sheet, series, number, number_in(parsing, column) * factor);
}

// Why the row cannot be used, or NULL.
static const char *find_fault(struct parsing *parsing)
{
    const struct pfl_csv_header *header = &parsing->header;
    struct pfl_str name = field_of(parsing, PFL_CSV_BENCHMARK);
    if (name.at && !name.size)
        return "it names no benchmark";
    if (pfl_str_is(parsing->row.at[0], "Total") && !field_of(parsing, PFL_CSV_CONFIG).size &&
        !field_of(parsing, PFL_CSV_ROUND).size)
        return "it is a spreadsheet's row of totals";
    if (says_no(field_of(parsing, PFL_CSV_OK)))
        return NULL;
    bool has_number = false;
    for (size_t i = 0; i < header->names.count; i++) {
        struct pfl_str field = parsing->row.at[i];
        if (!parsing->columns[i].holds_values || (!field.size && header->roles[i] != PFL_CSV_VALUE))
            continue;
        if (isnan(number_in(parsing, i)))
            return pfl_buffer_set(&parsing->why, "'%.*s' %s", (int)MIN(field.size, 40), field.at,
                                  pfl_csv_marks(field) ? "may have decimals or thousands; write it plainly, as 1234.5"
                                                       : "is not a plain number such as 1234.5");
        has_number = true;
    }
    return has_number ? NULL : "it holds no number";
}

static pfl_error *take_date(struct parsing *parsing)
{
    struct pfl_str field = field_of(parsing, PFL_CSV_DATE);
    int64_t date = pfl_find_date(field);
    if (date == PFL_NULL_I64)
        return pfl_lose(&parsing->sheet->source->losses, &bad_date, field.size != 0, "line %zu: '%.*s'",
                        parsing->sheet->lines.number, (int)MIN(field.size, 40), field.size ? field.at : "");
    parsing->earliest = MIN(parsing->earliest, date);
    parsing->latest = MAX(parsing->latest, date);
    return NULL;
}

// The file is as old as its oldest row.
static pfl_error *date_file(const struct parsing *parsing)
{
    struct pfl_source *source = parsing->sheet->source;
    if (parsing->earliest > parsing->latest)
        return NULL;
    source->origin_unix_ns = parsing->earliest;
    int64_t span = parsing->latest - parsing->earliest;
    return pfl_lose(&source->losses, &several_days, span >= DAY_NS, "the last row is %" PRId64 " day%s after the first",
                    span / DAY_NS, pfl_plural(span / DAY_NS));
}

static pfl_error *add_row(struct parsing *parsing, struct pfl_str line)
{
    struct pfl_csv_fields *row = &parsing->row;
    size_t columns = parsing->header.names.count;
    if (!take_row(parsing, line))
        return pfl_sheet_bad_line(parsing->sheet, row->count == PFL_MOST_CSV_COLUMNS ? "it has more than 256 fields"
                                                                                     : "a quote is not closed");
    size_t given = row->count;
    while (row->count && !row->at[row->count - 1].size)
        row->count--;
    if (!row->count)
        return NULL;
    size_t needed = columns; // Tabs at the end of a line are lost with its blanks.
    while (needed && (!parsing->header.names.at[needed - 1].size || parsing->header.separator == '\t'))
        needed--;
    if (row->count > columns || given < needed)
        return pfl_sheet_bad_line(
            parsing->sheet, pfl_buffer_set(&parsing->why, "it has %zu fields, and the header %zu", given, columns));
    while (row->count < columns)
        row->at[row->count++] = pfl_cstr("");
    const char *fault = find_fault(parsing);
    if (fault)
        return pfl_sheet_bad_line(parsing->sheet, fault);
    for (size_t i = 0; i < columns; i++)
        if (parsing->columns[i].holds_values && (row->at[i].size || says_no(field_of(parsing, PFL_CSV_OK))))
            TRY(add_value(parsing, i));
    TRY(take_date(parsing));
    return pfl_buffer_check(&parsing->benchmark);
}

static pfl_error *pass_over_rows(struct parsing *parsing, pfl_error *(*take)(struct parsing *, struct pfl_str))
{
    struct pfl_lines start = parsing->sheet->lines;
    for (struct pfl_str line;;) {
        TRY(pfl_sheet_next_line(parsing->sheet, &line));
        if (!line.size)
            break;
        TRY(take(parsing, line));
    }
    parsing->sheet->lines = start;
    return pfl_buffer_check(&parsing->line);
}

static void free_parsing(struct parsing *parsing)
{
    pfl_buffer_free(&parsing->line);
    pfl_buffer_free(&parsing->benchmark);
    pfl_buffer_free(&parsing->why);
}

static pfl_error *parse(struct pfl_sheet *sheet)
{
    SCOPED(free_parsing) struct parsing parsing = {sheet, .earliest = INT64_MAX, .latest = INT64_MIN};
    struct pfl_str text = pfl_buffer_str(&sheet->lines.text);
    bool is_plain = !guess("", (struct pfl_str){text.at, MIN(text.size, (size_t)4 * PFL_HEAD_SIZE)});
    if (!pfl_csv_take_header(&sheet->lines, is_plain, &parsing.header))
        return pfl_fail(PFL_CORRUPT, sheet->source->input.path, "start it with a line such as benchmark,config,value",
                        "it has no header that names its columns, of which there may be 256");
    sheet->meter.total *= 2;
    TRY(pass_over_rows(&parsing, survey_row));
    settle_columns(&parsing);
    TRY(pass_over_rows(&parsing, add_row));
    TRY(pfl_sheet_check_end(sheet));
    TRY(date_file(&parsing));
    return pfl_sheet_choose_baselines(sheet);
}

PFL_SHEET_READER(pfl_results_csv_reader, .name = "csv", .usual_name = "");
