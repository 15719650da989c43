// The values of each benchmark series, without the names that `measurements` repeats in every row.
#include "base/number.h"
#include "base/vec.h"
#include "output/html/data.h"
#include "table/schemas/benchmarks.h"

enum { MOST_VALUES = 200000, MOST_OF_A_SERIES = 2000, FEWEST_OF_A_SERIES = 10, MOST_SERIES = 10000 };

struct value {
    uint32_t series;
    size_t row;
};

static int by_series(const void *left, const void *right)
{
    const struct value *a = left, *b = right;
    return a->series != b->series ? ORDER(a->series, b->series) : ORDER(a->row, b->row);
}

// Of too many values, evenly spaced ones are kept.
static void put_series(struct pfl_buffer *json, const struct pfl_batch *measurements, const struct value *values,
                       size_t count, size_t room)
{
    struct measurements_row first = measurements_get(measurements, values[0].row);
    const struct pfl_str names[] = {first.benchmark, first.config, first.metric};
    pfl_html_next(json);
    pfl_putc(json, '[');
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pfl_html_put_text(json, names[i]);
        pfl_putc(json, ',');
    }
    pfl_putc(json, '[');
    for (size_t i = 0, kept = MIN(count, room); i < kept; i++) {
        pfl_html_next(json);
        pfl_put_json_double(json, measurements_of(measurements).value[values[i * count / kept].row]);
    }
    pfl_puts(json, "]]");
}

pfl_error *pfl_html_put_runs(struct pfl_buffer *json, const struct pfl_batch *measurements, size_t parts)
{
    SCOPED_VEC VEC(struct value) values = {0};
    size_t series = 1;
    for (size_t i = 0; i < measurements->rows; i++) {
        struct measurements_row row = measurements_get(measurements, i);
        row.series = row.series == PFL_NONE ? (uint32_t)i : row.series; // The total of a recording stands alone.
        series = MAX(series, (size_t)row.series + 1);
        if (row.ok && isfinite(row.value) && row.series < MOST_SERIES / parts)
            TRY(VEC_PUSH(&values, (struct value){row.series, i}));
    }
    VEC_SORT(&values, by_series);
    size_t room = MAX(MIN(MOST_VALUES / parts / series, MOST_OF_A_SERIES), FEWEST_OF_A_SERIES);
    pfl_html_key(json, "runs");
    pfl_putc(json, '[');
    for (size_t first = 0, end; first < values.count; first = end) {
        end = FIRST_WITHOUT(i, first, values.count, values.at[i].series == values.at[first].series);
        put_series(json, measurements, values.at + first, end - first, room);
    }
    pfl_putc(json, ']');
    return NULL;
}
