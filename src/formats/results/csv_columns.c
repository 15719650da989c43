#include "formats/results/csv_columns.h"

#include "formats/results/csv_number.h"
#include "formats/results/date.h"

// A test that is set to run for 10, 30 or 60 s measures nearly that.
static bool is_round_length(double seconds)
{
    double set = 5 * round(seconds / 5);
    return set > 0 && fabs(seconds - set) <= fmin(0.02 * set, 0.5);
}

static pfl_error *count_cell(struct pfl_csv_column *column, struct pfl_str field, bool holds_durations,
                             struct pfl_dict *names)
{
    struct pfl_csv_cell cell = pfl_csv_read_cell(field, holds_durations);
    unsigned marks = pfl_csv_cell_marks(cell);
    if (!marks) {
        column->words += field.size && !pfl_csv_is_placeholder(field);
        column->near_numbers += field.size && field.at[0] >= '0' && field.at[0] <= '9';
        column->dates += pfl_find_date(field) != PFL_NULL_I64;
        return NULL;
    }
    column->proven_marks |= marks == (PFL_DECIMAL_POINT | PFL_DECIMAL_COMMA) ? 0 : marks;
    double value = isnan(cell.with_point) ? cell.with_comma : cell.with_point;
    column->first = column->numbers++ ? column->first : value;
    column->varies |= value != column->first;
    column->is_uneven |= !is_round_length(value);
    column->falls |= value < column->last;
    column->last = value;
    if (column->unit.size || !cell.unit.size)
        return NULL;
    pfl_name unit;
    TRY(pfl_intern(names, cell.unit, &unit));
    column->unit = pfl_dict_str(names, unit);
    return NULL;
}

pfl_error *pfl_csv_count_cells(struct pfl_csv_columns *columns, const struct pfl_csv_header *header,
                               const struct pfl_csv_fields *row, struct pfl_dict *names)
{
    for (size_t i = 0; i < row->count; i++)
        if (header->roles[i] == PFL_CSV_OTHER || header->roles[i] == PFL_CSV_VALUE)
            TRY(count_cell(&columns->at[i], row->at[i], header->holds_durations[i], names));
    return NULL;
}

// One bad cell changes nothing.
static bool is_numeric(const struct pfl_csv_column *column)
{
    return column->words <= column->numbers;
}

// Whether the numbers rise slowly through the Unix times of our era, in s, ms, us or ns.
static bool holds_unix_times(const struct pfl_csv_column *column)
{
    double seconds = column->first;
    while (seconds >= 1e12)
        seconds /= 1000;
    return seconds > 1.2e9 && seconds < 2.5e9 && !column->falls && column->last < column->first * 1.01;
}

// A column `time` may say when a run was, and a `duration` for how long a rate was measured.
static bool is_time_of_the_test(const struct pfl_csv_column *column, struct pfl_str name, struct pfl_str unit)
{
    if (pfl_word_in(name, "duration"))
        return column->numbers && !column->varies;
    return pfl_word_in(name, "time") && !unit.size && (!is_numeric(column) || holds_unix_times(column));
}

static void find_kinds(struct pfl_csv_columns *columns, const struct pfl_csv_header *header)
{
    size_t times = 0, rates = 0;
    for (size_t i = 0; i < header->names.count; i++) {
        struct pfl_csv_column *column = &columns->at[i];
        struct pfl_str name = header->names.at[i], unit = header->units[i].size ? header->units[i] : column->unit;
        column->kind = header->roles[i] == PFL_CSV_OTHER ? pfl_csv_kind_of(name, unit) : PFL_CSV_BOOKKEEPING;
        column->quantity = pfl_quantity_of(name, unit);
        if (column->kind == PFL_CSV_MEASURE && !is_numeric(column) && column->dates * 2 > column->words)
            column->kind = PFL_CSV_BOOKKEEPING;
        else if (column->kind == PFL_CSV_MEASURE && !is_numeric(column) && column->near_numbers * 2 <= column->words)
            column->kind = PFL_CSV_UNKNOWN; // Such as a `runtime` of "node".
        if (header->harness == PFL_CSV_GOOGLE && header->roles[i] == PFL_CSV_OTHER && column->kind != PFL_CSV_MEASURE)
            column->kind = PFL_CSV_COUNT;
        bool counts = column->kind == PFL_CSV_MEASURE && column->numbers && !is_time_of_the_test(column, name, unit);
        times += counts && column->quantity == PFL_TIME;
        rates += counts && column->quantity == PFL_RATE;
        // It stays a metric, since the file that this one is compared with may have no such round figures.
        columns->has_set_length |= pfl_word_in(name, PFL_CSV_LENGTHS) && column->numbers && !column->is_uneven &&
                                   (!unit.size || pfl_unit_ns(unit) == 1e9);
    }
    columns->has_set_length &= rates > 0;
    for (size_t i = 0; times + rates && i < header->names.count; i++) {
        struct pfl_csv_column *column = &columns->at[i];
        struct pfl_str name = header->names.at[i];
        if (is_time_of_the_test(column, name, header->units[i].size ? header->units[i] : column->unit) &&
            (rates || pfl_word_in(name, "time")))
            column->kind = PFL_CSV_BOOKKEEPING;
    }
}

static enum pfl_csv_use use_of(const struct pfl_csv_column *column, const struct pfl_csv_header *header)
{
    bool has_value = header->columns[PFL_CSV_VALUE] != PFL_NONE;
    bool has_benchmark = header->columns[PFL_CSV_BENCHMARK] != PFL_NONE;
    enum pfl_csv_kind kind = column->kind;
    bool is_figure = kind == PFL_CSV_MEASURE || kind == PFL_CSV_SPREAD || kind == PFL_CSV_COUNT;
    if (kind == PFL_CSV_BOOKKEEPING || (has_value && is_figure))
        return PFL_CSV_UNUSED;
    // A measure that cannot be read must spoil its rows. Else a lesser one would decide in its place.
    if (kind == PFL_CSV_MEASURE)
        return PFL_CSV_HOLDS_VALUES;
    if (!has_benchmark && (has_value || !is_numeric(column)))
        return PFL_CSV_NAMES_BENCHMARK;
    if (kind == PFL_CSV_WORKLOAD || kind == PFL_CSV_VARIANT)
        return PFL_CSV_PARAMETER;
    return !has_value && is_numeric(column) && kind != PFL_CSV_REMARK ? PFL_CSV_HOLDS_VALUES : PFL_CSV_UNUSED;
}

static size_t count_values(const struct pfl_csv_columns *columns, const struct pfl_csv_header *header,
                           enum pfl_csv_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < header->names.count; i++)
        count += columns->at[i].use == PFL_CSV_HOLDS_VALUES && columns->at[i].kind == kind && columns->at[i].numbers;
    return count;
}

static bool are_metrics(const struct pfl_csv_columns *columns, const struct pfl_csv_header *header)
{
    if (header->columns[PFL_CSV_CONFIG] != PFL_NONE || header->columns[PFL_CSV_METRIC] != PFL_NONE)
        return header->columns[PFL_CSV_CONFIG] != PFL_NONE;
    if (header->columns[PFL_CSV_BENCHMARK] != PFL_NONE ||
        count_values(columns, header, PFL_CSV_MEASURE) + count_values(columns, header, PFL_CSV_UNKNOWN) < 2)
        return true;
    unsigned quantities = 0;
    for (size_t i = 0; i < header->names.count; i++) {
        const struct pfl_csv_column *column = &columns->at[i];
        if (column->use != PFL_CSV_HOLDS_VALUES || column->kind != PFL_CSV_MEASURE)
            continue;
        if (pfl_csv_names_a_metric(header->names.at[i], header->units[i]))
            return true;
        quantities |= 1U << column->quantity;
    }
    return quantities & (quantities - 1);
}

// `mem_unit` is for `mem`. A column that is for none in particular is for all that it fits.
static uint32_t find_unit_column(const struct pfl_csv_header *header, struct pfl_str name)
{
    uint32_t found = header->columns[PFL_CSV_UNIT];
    for (uint32_t i = 0; found != PFL_NONE && i < header->names.count; i++) {
        if (header->roles[i] != PFL_CSV_UNIT)
            continue;
        struct pfl_str first = pfl_next_name_word(&(struct pfl_str){header->names.at[i].at, header->names.at[i].size});
        for (struct pfl_str word, rest = name; (word = pfl_next_name_word(&rest)).size;)
            found = pfl_str_order(word, first) == 0 ? i : found;
    }
    return found;
}

void pfl_csv_classify_columns(struct pfl_csv_columns *columns, const struct pfl_csv_header *header)
{
    find_kinds(columns, header);
    uint32_t value = header->columns[PFL_CSV_VALUE];
    bool has_speed = value != PFL_NONE;
    for (size_t i = 0; i < header->names.count; i++) {
        struct pfl_csv_column *column = &columns->at[i];
        column->use = i == value ? PFL_CSV_HOLDS_VALUES : use_of(column, header);
        has_speed |= column->kind == PFL_CSV_MEASURE && (column->quantity == PFL_TIME || column->quantity == PFL_RATE);
    }
    bool has_figures = value != PFL_NONE || count_values(columns, header, PFL_CSV_MEASURE) ||
                       count_values(columns, header, PFL_CSV_UNKNOWN);
    for (size_t i = 0; !has_figures && i < header->names.count; i++) // Then a `size` is what was measured.
        if (columns->at[i].use == PFL_CSV_PARAMETER && columns->at[i].numbers && is_numeric(&columns->at[i]))
            columns->at[i].use = PFL_CSV_HOLDS_VALUES;
    columns->are_metrics = are_metrics(columns, header);
    bool has_measure = count_values(columns, header, PFL_CSV_MEASURE);
    for (size_t i = 0; i < header->names.count; i++) {
        struct pfl_csv_column *column = &columns->at[i];
        struct pfl_str name = header->names.at[i];
        bool is_aside = column->kind == PFL_CSV_COUNT || column->kind == PFL_CSV_SPREAD;
        if (is_aside && !columns->are_metrics)
            column->use = PFL_CSV_UNUSED;
        bool is_vague = column->kind == PFL_CSV_UNKNOWN || column->kind == PFL_CSV_COUNT ||
                        (column->kind == PFL_CSV_MEASURE && column->quantity == PFL_MEMORY &&
                         !pfl_name_has(name, "memory mem rss maxrss heap allocated peak"));
        bool is_config = column->use == PFL_CSV_HOLDS_VALUES && !columns->are_metrics;
        column->may_be_parameter = has_speed && is_vague && !is_config && column->use != PFL_CSV_NAMES_BENCHMARK &&
                                   header->harness == PFL_CSV_NO_HARNESS;
        bool takes_unit = i == value || column->kind == PFL_CSV_MEASURE || column->kind == PFL_CSV_SPREAD ||
                          (column->kind == PFL_CSV_UNKNOWN && (!has_measure || is_config)) ||
                          (header->harness == PFL_CSV_GOOGLE && pfl_str_is(name, "cpu"));
        column->unit_column = takes_unit ? find_unit_column(header, name) : PFL_NONE;
        columns->proven_marks |= column->use == PFL_CSV_HOLDS_VALUES ? column->proven_marks : 0;
    }
}

struct pfl_str pfl_csv_unit_of(const struct pfl_csv_columns *columns, const struct pfl_csv_header *header,
                               const struct pfl_csv_fields *row, size_t column, struct pfl_str in_cell)
{
    struct pfl_str in_heading = header->units[column], in_row = pfl_csv_field(row, columns->at[column].unit_column);
    if (in_cell.size || !in_row.size)
        return in_cell.size ? in_cell : in_heading;
    if (header->roles[column] == PFL_CSV_VALUE)
        return in_row;
    if (in_heading.size)
        return in_heading;
    enum pfl_quantity own = columns->at[column].quantity, rows = pfl_quantity_of((struct pfl_str){0}, in_row);
    return !own || !rows || own == rows ? in_row : in_heading;
}
