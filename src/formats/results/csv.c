// A plain CSV of measurements: a `value` in each row, or else a column of numbers for each metric or configuration.
#include <inttypes.h>

#include "base/archive.h"
#include "base/number.h"
#include "formats/results/csv_harness.h"
#include "formats/results/csv_number.h"
#include "formats/results/csv_parameters.h"
#include "formats/results/date.h"

enum { MOST_LINES_OF_A_ROW = 20 };

#define DAY_NS (INT64_C(86400) * 1000000000)

static const struct pfl_loss_kind bad_date = {"bad_date", "a date was not understood, and is not used",
                                              "dates were not understood, and are not used",
                                              "write the year first, as in 2024-05-31 or 2024-05-31 14:00", false};
static const struct pfl_loss_kind several_days = {
    "several_days", "the results of several days are pooled", NULL,
    "for a history, save each day's rows as a file, and name their folder", false};

struct parsing {
    struct pfl_parsed_file *file;
    struct pfl_csv_header header;
    struct pfl_csv_columns columns;
    struct pfl_csv_parameters parameters;
    struct pfl_csv_aggregates aggregates;
    struct pfl_csv_fields row;
    struct pfl_csv_meaning meaning; /**< Of the row. */
    struct pfl_buffer line, plain_name, benchmark, identity, metric, why;
    struct pfl_map summaries; /**< How many there were of a benchmark and metric. */
    int64_t earliest, latest;
};

// A table of summaries, such as our own `benchmarks`, is not one of measurements.
static bool is_summary(const struct pfl_csv_header *header)
{
    if (header->harness != PFL_CSV_NO_HARNESS)
        return false;
    for (size_t i = 0; header->columns[PFL_CSV_VALUE] == PFL_NONE && i < header->names.count; i++)
        if ((pfl_str_is(header->names.at[i], "median") && !header->units[i].size) ||
            pfl_str_is(header->names.at[i], "verdict"))
            return true;
    return false;
}

// A time that is unclear counts too, so that the error can name its line and the cause.
static bool has_figure(const struct pfl_csv_header *header, const struct pfl_csv_fields *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (header->roles[i] == PFL_CSV_ROUND || header->roles[i] == PFL_CSV_DATE)
            continue;
        struct pfl_csv_cell cell = pfl_csv_read_cell(row->at[i], header->holds_durations[i]);
        bool is_timed = header->holds_durations[i] || pfl_word_in(header->names.at[i], "time");
        if (pfl_csv_cell_marks(cell) || (cell.unclear_time && is_timed))
            return true;
    }
    return false;
}

static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    struct pfl_csv_header header;
    struct pfl_csv_fields row;
    if (!pfl_head_as_text(head, &lines) || !pfl_csv_take_header(&lines, false, &header) || is_summary(&header))
        return false;
    if (header.harness != PFL_CSV_NO_HARNESS ||
        (header.columns[PFL_CSV_VALUE] != PFL_NONE && header.columns[PFL_CSV_BENCHMARK] != PFL_NONE))
        return true;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);)
        if (pfl_csv_split(line, header.separator, &row) && row.count == header.names.count && has_figure(&header, &row))
            return true;
    return false;
}

static struct pfl_str field_of(const struct parsing *parsing, enum pfl_csv_role role)
{
    return pfl_csv_field(&parsing->row, parsing->header.columns[role]);
}

static double number_in(const struct parsing *parsing, struct pfl_csv_cell cell)
{
    return pfl_csv_number(cell, parsing->columns.proven_marks, parsing->header.separator);
}

// Splits a copy of the line, since that undoes quotes in place. A line break inside quotes reads as a blank.
static bool take_row(struct parsing *parsing, struct pfl_str line)
{
    struct pfl_lines *lines = &parsing->file->lines, ahead = *lines;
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

// Takes a row with a field for each column, or with none if it holds no result. Gives why it is no row, or NULL.
static const char *read_row(struct parsing *parsing, struct pfl_str line)
{
    const struct pfl_csv_header *header = &parsing->header;
    struct pfl_csv_fields *row = &parsing->row;
    size_t columns = header->names.count;
    if (!take_row(parsing, line))
        return row->count == PFL_MOST_CSV_COLUMNS ? "it has more than 256 fields" : "a quote is not closed";
    size_t given = row->count;
    while (row->count && !row->at[row->count - 1].size)
        row->count--;
    if (!row->count)
        return NULL;
    size_t needed = header->harness == PFL_CSV_GOOGLE ? header->message + 1 : columns; // An error has no counters.
    while (needed && (!header->names.at[needed - 1].size || header->separator == '\t'))
        needed--; // Tabs at the end of a line are lost with its blanks.
    if (row->count > columns || given < needed)
        return pfl_buffer_set(&parsing->why, "it has %zu fields, and the header %zu", given, columns);
    while (row->count < columns)
        row->at[row->count++] = pfl_cstr("");
    parsing->meaning = pfl_csv_meaning_of(header, row, parsing->file->lines, &parsing->aggregates);
    if (parsing->meaning.benchmark.at && !parsing->meaning.benchmark.size)
        return "it names no benchmark";
    if (pfl_str_is(row->at[0], "Total") && !field_of(parsing, PFL_CSV_CONFIG).size &&
        !field_of(parsing, PFL_CSV_ROUND).size)
        return "it is a spreadsheet's row of totals";
    row->count = parsing->meaning.what == PFL_CSV_NO_RESULT ? 0 : row->count;
    return NULL;
}

static pfl_error *count_row(struct parsing *parsing, struct pfl_str line)
{
    if (read_row(parsing, line))
        return NULL;
    return pfl_csv_count_cells(&parsing->columns, &parsing->header, &parsing->row, &parsing->file->source->names);
}

// Its name without parameters. With no column for it, the benchmark is named by others.
static struct pfl_str name_benchmark(struct parsing *parsing)
{
    struct pfl_buffer *name = &parsing->plain_name;
    if (parsing->meaning.benchmark.at)
        return parsing->meaning.benchmark;
    name->size = 0;
    for (size_t i = 0; i < parsing->header.names.count; i++)
        if (parsing->columns.at[i].use == PFL_CSV_NAMES_BENCHMARK)
            pfl_putf(name, "%s%.*s", name->size ? "/" : "", STR_ARGS(parsing->row.at[i]));
    return name->size ? pfl_buffer_str(name) : pfl_cstr("benchmark");
}

// Why the row's values cannot be used, or NULL.
static const char *find_fault(struct parsing *parsing)
{
    const struct pfl_csv_header *header = &parsing->header;
    if (parsing->meaning.failure.at)
        return NULL;
    bool has_number = false;
    for (size_t i = 0; i < header->names.count; i++) {
        struct pfl_str field = parsing->row.at[i];
        const struct pfl_csv_column *column = &parsing->columns.at[i];
        if (column->use != PFL_CSV_HOLDS_VALUES || (!field.size && header->roles[i] != PFL_CSV_VALUE))
            continue;
        struct pfl_csv_cell cell = pfl_csv_read_cell(field, header->holds_durations[i]);
        const char *fault = NULL;
        if (cell.unclear_time)
            fault = cell.unclear_time;
        else if (isnan(number_in(parsing, cell)))
            fault = pfl_csv_cell_marks(cell) ? "may have decimals or thousands; write it plainly, as 1234.5"
                                             : "is not a number such as 1234.5 or 1.5 ms, up to 1e100";
        else if (column->unit.size && !pfl_csv_unit_of(&parsing->columns, header, &parsing->row, i, cell.unit).size)
            fault = "has no unit, while others in its column have one";
        bool is_aside = column->kind == PFL_CSV_SPREAD || column->kind == PFL_CSV_COUNT;
        if (fault && !is_aside)
            return pfl_buffer_set(&parsing->why, "'%.*s' %s", (int)MIN(field.size, 40), field.at, fault);
        has_number |= !fault;
    }
    return has_number ? NULL : "it holds no number";
}

static pfl_error *track_row(struct parsing *parsing, struct pfl_str line)
{
    if (read_row(parsing, line) || !parsing->row.count)
        return NULL;
    return pfl_csv_track_parameters(
        &parsing->parameters, &parsing->row,
        (struct pfl_series_names){name_benchmark(parsing), field_of(parsing, PFL_CSV_CONFIG), parsing->meaning.metric});
}

// Two summaries are never of one benchmark, so the second of a name gets a number.
static pfl_error *number_duplicates(struct parsing *parsing)
{
    pfl_name benchmark, metric;
    TRY(pfl_parsed_name(parsing->file, pfl_buffer_str(&parsing->benchmark), &benchmark));
    TRY(pfl_parsed_name(parsing->file, parsing->meaning.metric, &metric));
    uint32_t earlier = pfl_map_get(&parsing->summaries, benchmark, metric),
             number = earlier == PFL_NONE ? 1 : earlier + 1;
    if (number > 1) {
        pfl_putf(&parsing->benchmark, " #%" PRIu32, number);
        if (parsing->identity.size)
            pfl_putf(&parsing->identity, " #%" PRIu32, number);
    }
    return pfl_map_put(&parsing->summaries, benchmark, metric, number);
}

// The identity stays empty if it has no parameters.
static pfl_error *name_row(struct parsing *parsing)
{
    struct pfl_str plain = name_benchmark(parsing);
    parsing->benchmark.size = parsing->identity.size = 0;
    pfl_put_str(&parsing->benchmark, plain);
    pfl_csv_put_parameters(&parsing->parameters, &parsing->row, plain, false, &parsing->benchmark);
    pfl_put_str(&parsing->identity, plain);
    pfl_csv_put_parameters(&parsing->parameters, &parsing->row, plain, true, &parsing->identity);
    parsing->identity.size = parsing->identity.size > plain.size ? parsing->identity.size : 0;
    if (parsing->header.harness == PFL_CSV_JMH || parsing->header.harness == PFL_CSV_SUMMARY)
        TRY(number_duplicates(parsing));
    TRY(pfl_buffer_check(&parsing->plain_name));
    TRY(pfl_buffer_check(&parsing->identity));
    return pfl_buffer_check(&parsing->benchmark);
}

static struct pfl_series_names name_series(struct parsing *parsing, size_t column, struct pfl_str unit)
{
    const struct pfl_csv_header *header = &parsing->header;
    struct pfl_series_names names = {pfl_buffer_str(&parsing->benchmark), field_of(parsing, PFL_CSV_CONFIG),
                                     parsing->meaning.metric, unit};
    struct pfl_str heading = header->names.at[column];
    if (header->roles[column] == PFL_CSV_VALUE) {
        names.metric = names.metric.size || header->harness == PFL_CSV_NO_HARNESS ? names.metric : heading;
    } else if (parsing->columns.are_metrics && names.metric.size) {
        pfl_buffer_set(&parsing->metric, "%.*s %.*s", STR_ARGS(names.metric), STR_ARGS(heading));
        names.metric = pfl_buffer_str(&parsing->metric);
    } else if (parsing->columns.are_metrics) {
        names.metric = heading;
    } else if (pfl_str_starts(heading, "wall_") || pfl_str_starts(heading, "cpu_")) {
        names.metric = (struct pfl_str){heading.at, heading.at[0] == 'w' ? strlen("wall") : strlen("cpu")};
        names.config = (struct pfl_str){heading.at + names.metric.size + 1, heading.size - names.metric.size - 1};
    } else {
        names.config = heading;
    }
    names.metric = names.metric.size ? names.metric : pfl_cstr("value");
    return names;
}

// A value of another kind than the earlier ones, such as memory after time, is a metric of its own.
static void reconcile_unit(struct parsing *parsing, struct pfl_series_names *names)
{
    struct pfl_parsed_file *file = parsing->file;
    struct pfl_dict *dict = &file->source->names;
    uint32_t known = pfl_parsed_find(file, pfl_dict_find(dict, names->benchmark),
                                     pfl_dict_find(dict, names->config.at ? names->config : pfl_cstr("")),
                                     pfl_dict_find(dict, names->metric));
    if (known == PFL_NONE)
        return;
    struct pfl_str unit = pfl_dict_str(dict, file->series.at[known].unit);
    if (parsing->meaning.failure.at) {
        names->unit = unit;
    } else if (names->unit.size && unit.size && pfl_str_order(names->unit, unit) != 0 &&
               pfl_quantity_of((struct pfl_str){0}, names->unit) != pfl_quantity_of((struct pfl_str){0}, unit)) {
        static const char *const kinds[] = {[PFL_UNKNOWN_QUANTITY] = "other",
                                            [PFL_TIME] = "time",
                                            [PFL_RATE] = "rate",
                                            [PFL_MEMORY] = "memory",
                                            [PFL_OTHER_COST] = "cost"};
        pfl_buffer_set(&parsing->why, "%.*s (%s)", STR_ARGS(names->metric),
                       kinds[pfl_quantity_of((struct pfl_str){0}, names->unit)]);
        names->metric = pfl_buffer_str(&parsing->why);
    }
}

static pfl_error *describe_series(struct parsing *parsing, size_t column, struct pfl_series_names names,
                                  struct pfl_parsed_series *series)
{
    // A bare `value` is a cost, unless the heading of its configuration says that it is a rate.
    if (!names.unit.size && pfl_word_in(names.metric, "value cpu")) {
        series->unclear = pfl_word_in(names.metric, "cpu") && parsing->columns.are_metrics;
        series->higher_is_better = parsing->columns.at[column].quantity == PFL_RATE;
        // In a row called `throughput`, it may be that rate, or the time that such a test took.
        series->unclear |=
            !series->higher_is_better && pfl_quantity_of(names.benchmark, (struct pfl_str){0}) == PFL_RATE;
    }
    if (!parsing->identity.size)
        return NULL;
    return pfl_internf(&parsing->file->source->names, &series->identity, "%s%s%.*s",
                       pfl_buffer_cstr(&parsing->identity), names.config.size ? " " : "", STR_ARGS(names.config));
}

static pfl_error *add_value(struct parsing *parsing, size_t column)
{
    struct pfl_parsed_file *file = parsing->file;
    const struct pfl_csv_meaning *meaning = &parsing->meaning;
    struct pfl_csv_cell cell = pfl_csv_read_cell(parsing->row.at[column], parsing->header.holds_durations[column]);
    double value = number_in(parsing, cell);
    struct pfl_str unit = pfl_csv_unit_of(&parsing->columns, &parsing->header, &parsing->row, column, cell.unit);
    if (!meaning->failure.at && (isnan(value) || (!unit.size && parsing->columns.at[column].unit.size)))
        return NULL;
    struct pfl_series_names names = name_series(parsing, column, unit.size ? unit : parsing->columns.at[column].unit);
    reconcile_unit(parsing, &names);
    struct pfl_parsed_series *series;
    size_t known = file->series.count;
    TRY(pfl_parsed_series(file, names, &series));
    if (file->series.count > known)
        TRY(describe_series(parsing, column, names, series));
    double round = pfl_parsed_number(field_of(parsing, PFL_CSV_ROUND));
    uint32_t number = round >= 1 && round < UINT32_MAX ? (uint32_t)round : 0;
    if (meaning->failure.at)
        return pfl_parsed_fail(file, series, number, meaning->failure);
    if (meaning->what == PFL_CSV_RUN)
        return pfl_parsed_add(file, series, number, value);
    double count = pfl_parsed_number(meaning->count);
    series->stated_count = count >= 1 && count < UINT32_MAX ? (int64_t)count : PFL_NULL_I64;
    *(meaning->what == PFL_CSV_MEAN ? &series->stated_mean : &series->stated_median) = value * series->factor;
    if (meaning->median.size)
        series->stated_median = number_in(parsing, pfl_csv_read_cell(meaning->median, true)) * series->factor;
    return NULL;
}

static pfl_error *take_date(struct parsing *parsing)
{
    struct pfl_str field = field_of(parsing, PFL_CSV_DATE);
    int64_t date = pfl_find_date(field);
    if (date == PFL_NULL_I64)
        return pfl_lose(&parsing->file->source->losses, &bad_date, field.size != 0, "line %zu: '%.*s'",
                        parsing->file->lines.number, (int)MIN(field.size, 40), field.size ? field.at : "");
    parsing->earliest = MIN(parsing->earliest, date);
    parsing->latest = MAX(parsing->latest, date);
    return NULL;
}

// The file is as old as its oldest row.
static pfl_error *date_file(const struct parsing *parsing)
{
    struct pfl_source *source = parsing->file->source;
    if (parsing->earliest > parsing->latest)
        return NULL;
    source->origin_unix_ns = parsing->earliest;
    int64_t span = parsing->latest - parsing->earliest;
    return pfl_lose(&source->losses, &several_days, span >= DAY_NS, "the last row is %" PRId64 " day%s after the first",
                    span / DAY_NS, pfl_plural(span / DAY_NS));
}

static pfl_error *add_row(struct parsing *parsing, struct pfl_str line)
{
    const struct pfl_csv_header *header = &parsing->header;
    const char *fault = read_row(parsing, line);
    if (!fault && !parsing->row.count)
        return NULL;
    fault = fault ? fault : find_fault(parsing);
    if (fault)
        return pfl_parsed_bad_line(parsing->file, fault);
    TRY(name_row(parsing));
    for (size_t i = 0; i < header->names.count; i++) {
        if (parsing->columns.at[i].use != PFL_CSV_HOLDS_VALUES)
            continue;
        TRY(add_value(parsing, i));
        if (parsing->meaning.failure.at && header->harness == PFL_CSV_GOOGLE)
            break; // It has no counters that could fail.
    }
    TRY(take_date(parsing));
    return pfl_buffer_check(&parsing->metric);
}

static pfl_error *pass_over_rows(struct parsing *parsing, pfl_error *(*take)(struct parsing *, struct pfl_str))
{
    struct pfl_lines start = parsing->file->lines;
    for (struct pfl_str line;;) {
        TRY(pfl_parsed_next_line(parsing->file, &line));
        if (!line.size)
            break;
        TRY(take(parsing, line));
    }
    parsing->file->lines = start;
    parsing->aggregates.runs = NAN;
    TRY(pfl_buffer_check(&parsing->aggregates.benchmark));
    TRY(pfl_buffer_check(&parsing->why));
    return pfl_buffer_check(&parsing->line);
}

static void free_parsing(struct parsing *parsing)
{
    pfl_buffer_free(&parsing->line);
    pfl_buffer_free(&parsing->plain_name);
    pfl_buffer_free(&parsing->benchmark);
    pfl_buffer_free(&parsing->identity);
    pfl_buffer_free(&parsing->metric);
    pfl_buffer_free(&parsing->aggregates.benchmark);
    pfl_map_free(&parsing->summaries);
    pfl_csv_parameters_free(&parsing->parameters);
    pfl_buffer_free(&parsing->why);
}

pfl_error *pfl_csv_parse(struct pfl_parsed_file *file)
{
    SCOPED(free_parsing)
    struct parsing parsing = {file, .aggregates.runs = NAN, .earliest = INT64_MAX, .latest = INT64_MIN};
    struct pfl_str text = pfl_buffer_str(&file->lines.text);
    bool is_plain = !guess("", (struct pfl_str){text.at, MIN(text.size, (size_t)4 * PFL_HEAD_SIZE)});
    if (!pfl_csv_take_header(&file->lines, is_plain, &parsing.header))
        return pfl_fail(PFL_CORRUPT, file->source->input.path, "start it with a line such as benchmark,config,value",
                        "it has no header that names its columns, of which there may be 256");
    file->meter.total *= 3;
    TRY(pass_over_rows(&parsing, count_row));
    pfl_csv_classify_columns(&parsing.columns, &parsing.header);
    pfl_csv_parameters_init(&parsing.parameters, &parsing.header, &parsing.columns);
    if (parsing.parameters.count)
        TRY(pass_over_rows(&parsing, track_row));
    else
        file->meter.total -= file->meter.total / 3;
    TRY(pfl_csv_choose_parameters(&parsing.parameters));
    TRY(pass_over_rows(&parsing, add_row));
    TRY(pfl_parsed_check_end(file));
    TRY(date_file(&parsing));
    static const char *const own_metrics[PFL_CSV_SUMMARY + 1] = {[PFL_CSV_GOOGLE] = "wall", [PFL_CSV_JMH] = "score"};
    return pfl_csv_choose_metrics(file, own_metrics[parsing.header.harness], parsing.columns.has_set_length);
}

static pfl_error *parse(struct pfl_parsed_file *file)
{
    return pfl_csv_parse(file);
}

PFL_RESULTS_READER(pfl_results_csv_reader, .name = "csv", .usual_name = "");
