// Cells of the Arrow types that SQL can make and our own tables do not have.
#include <inttypes.h>
#include <time.h>

#include "base/number.h"
#include "base/text.h"
#include "output/rows.h"

enum { DEEPEST = 64, DAY_SECONDS = 86400, SECOND_NS = 1000000000 };

enum shape { UNKNOWN, PLAIN, NOTHING, FLOAT, DECIMAL, DATE, CLOCK, STAMP, INTERVAL, CODED, LIST, ARRAY, STRUCT, MAP };

static enum shape shape_of(const struct ArrowSchema *schema)
{
    static const struct {
        const char *start;
        enum shape shape;
    } shapes[] = {{"n", NOTHING}, {"f", FLOAT},      {"d:", DECIMAL}, {"tdD", DATE},  {"ttu", CLOCK}, {"ttn", CLOCK},
                  {"ts", STAMP},  {"tin", INTERVAL}, {"+l", LIST},    {"+w:", ARRAY}, {"+s", STRUCT}, {"+m", MAP}};
    if (schema->dictionary)
        return CODED;
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (pfl_str_starts(pfl_cstr(schema->format), shapes[i].start))
            return shapes[i].shape;
    return pfl_is_plain(schema) ? PLAIN : UNKNOWN;
}

/** The scale in "d:PRECISION,SCALE[,BITS]". Negative if we cannot read such numbers. */
static long decimal_scale(const char *format)
{
    char *rest = strchr(format, ',');
    long scale = rest ? strtol(rest + 1, &rest, 10) : -1;
    return scale <= 38 && rest && (!*rest || strcmp(rest, ",128") == 0) ? scale : -1;
}

static bool is_readable(const struct ArrowSchema *schema, unsigned depth)
{
    enum shape shape = shape_of(schema);
    bool readable = shape != UNKNOWN && depth < DEEPEST && (shape != DECIMAL || decimal_scale(schema->format) >= 0);
    for (int64_t i = 0; readable && i < schema->n_children; i++)
        readable = is_readable(schema->children[i], depth + 1);
    return readable && (shape != CODED || is_readable(schema->dictionary, depth + 1));
}

static enum pfl_type type_of(const struct ArrowSchema *schema)
{
    while (schema->dictionary)
        schema = schema->dictionary;
    return schema->format[0] == '+' ? PFL_TYPE_JSON : schema->format[0] == 'z' ? PFL_TYPE_BYTES : PFL_TYPE_TEXT;
}

bool pfl_describe_any(const struct ArrowSchema *schema, struct pfl_field *field)
{
    field->type = type_of(schema);
    field->is_number = shape_of(schema) == FLOAT || shape_of(schema) == DECIMAL;
    return is_readable(schema, 0);
}

/** The double with the fewest digits that is still this float. */
static double widen(float value)
{
    for (int digits = 6; isnormal(value) && digits < 9; digits++) {
        double shift = digits - 1 - floor(log10(fabs((double)value))), scale = pow(10, fabs(shift));
        double rounded = shift < 0 ? rint(value / scale) * scale : rint(value * scale) / scale;
        if ((float)rounded == value)
            return rounded;
    }
    return value;
}

static void put_decimal(struct pfl_buffer *out, __int128 value, long scale)
{
    char digits[PFL_NUMBER_SIZE], *start = digits + sizeof digits;
    unsigned __int128 rest = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    if (!scale && rest <= INT64_MAX) {
        pfl_put_i64(out, (int64_t)value);
        return;
    }
    for (long place = 0; rest || place <= scale; place++, rest /= 10) {
        if (place && place == scale)
            *--start = '.';
        *--start = (char)('0' + rest % 10);
    }
    pfl_puts(out, value < 0 ? "-" : "");
    pfl_put(out, start, (size_t)(digits + sizeof digits - start));
}

static void put_fraction(struct pfl_buffer *out, int64_t ns)
{
    int digits = 9;
    for (; ns && ns % 1000 == 0; ns /= 1000)
        digits -= 3;
    if (ns)
        pfl_putf(out, ".%0*" PRId64, digits, ns);
}

static void put_moment(struct pfl_buffer *out, enum shape shape, const char *format, int64_t ticks)
{
    if (shape == DATE ? llabs(ticks) == INT32_MAX : ticks == INT64_MAX || ticks == -INT64_MAX) {
        pfl_puts(out, ticks < 0 ? "-infinity" : "infinity");
        return;
    }
    int64_t rate = format[2] == 'n' ? SECOND_NS : format[2] == 'u' ? 1000000 : format[2] == 'm' ? 1000 : 1;
    int64_t part = (ticks % rate + rate) % rate;
    time_t seconds = shape == DATE ? ticks * DAY_SECONDS : ticks / rate - (ticks % rate < 0);
    struct tm time = {0};
    gmtime_r(&seconds, &time);
    if (shape != CLOCK)
        pfl_putf(out, "%04d-%02d-%02d%s", time.tm_year + 1900, time.tm_mon + 1, time.tm_mday, shape == DATE ? "" : "T");
    if (shape == DATE)
        return;
    pfl_putf(out, "%02d:%02d:%02d", shape == CLOCK ? (int)(seconds / 3600) : time.tm_hour, time.tm_min, time.tm_sec);
    put_fraction(out, part * (SECOND_NS / rate));
    pfl_puts(out, shape == STAMP && strlen(format) > strlen("tsu:") ? "Z" : "");
}

static void put_interval(struct pfl_buffer *out, const char *bytes)
{
    struct {
        int32_t months, days;
        int64_t ns;
    } span;
    memcpy(&span, bytes, sizeof span);
    pfl_putc(out, 'P');
    if (span.months)
        pfl_putf(out, "%" PRId32 "M", span.months);
    if (span.days)
        pfl_putf(out, "%" PRId32 "D", span.days);
    if (!span.ns && (span.months || span.days))
        return;
    pfl_putf(out, "T%s%lld", span.ns < 0 ? "-" : "", llabs(span.ns / SECOND_NS));
    put_fraction(out, llabs(span.ns % SECOND_NS));
    pfl_putc(out, 'S');
}

static void put_child(struct pfl_buffer *out, const struct ArrowSchema *parent, const struct ArrowArray *array,
                      int64_t child, size_t row, bool as_key)
{
    SCOPED_BUFFER(text);
    struct pfl_cell cell = pfl_any_cell(parent->children[child], array->children[child], row, &text);
    enum pfl_type type = type_of(parent->children[child]);
    bool quoted = as_key && cell.kind != PFL_CELL_TEXT;
    pfl_puts(out, quoted ? "\"" : "");
    pfl_put_json_cell(out, cell, as_key && type == PFL_TYPE_JSON ? PFL_TYPE_TEXT : type);
    pfl_puts(out, quoted ? "\"" : "");
    out->failed |= text.failed;
}

static void put_struct(struct pfl_buffer *out, const struct ArrowSchema *schema, const struct ArrowArray *array,
                       size_t i)
{
    // The members of a row() have no names, and would be equal keys.
    bool named = schema->n_children && schema->children[0]->name && schema->children[0]->name[0];
    pfl_putc(out, named ? '{' : '[');
    for (int64_t child = 0; child < schema->n_children; child++) {
        pfl_puts(out, child ? "," : "");
        if (named) {
            pfl_put_json_string(out, pfl_cstr(schema->children[child]->name));
            pfl_putc(out, ':');
        }
        put_child(out, schema, array, child, i, false);
    }
    pfl_putc(out, named ? '}' : ']');
}

static void put_items(struct pfl_buffer *out, enum shape shape, const struct ArrowSchema *schema,
                      const struct ArrowArray *array, size_t i)
{
    size_t width = shape == ARRAY ? strtoul(schema->format + strlen("+w:"), NULL, 10) : 0;
    size_t first = shape == ARRAY ? i * width : (size_t)((const int32_t *)array->buffers[1])[i];
    size_t end = shape == ARRAY ? first + width : (size_t)((const int32_t *)array->buffers[1])[i + 1];
    const struct ArrowArray *pairs = array->children[0];
    pfl_putc(out, shape == MAP ? '{' : '[');
    for (size_t item = first; item < end; item++) {
        pfl_puts(out, item > first ? "," : "");
        if (shape != MAP) {
            put_child(out, schema, array, 0, item, false);
            continue;
        }
        put_child(out, schema->children[0], pairs, 0, (size_t)pairs->offset + item, true);
        pfl_putc(out, ':');
        put_child(out, schema->children[0], pairs, 1, (size_t)pairs->offset + item, false);
    }
    pfl_putc(out, shape == MAP ? '}' : ']');
}

struct pfl_cell pfl_any_cell(const struct ArrowSchema *schema, const struct ArrowArray *array, size_t row,
                             struct pfl_buffer *text)
{
    enum shape shape = shape_of(schema);
    size_t i = (size_t)array->offset + row;
    if (shape == NOTHING || (array->buffers[0] && !pfl_bit_at(array->buffers[0], i)))
        return (struct pfl_cell){.kind = PFL_CELL_NULL};
    const char *values = array->n_buffers > 1 ? array->buffers[1] : "";
    __int128 wide;
    switch (shape) {
    case PLAIN:
        return pfl_plain_cell(schema->format[0], array, i);
    case CODED:
        return pfl_any_cell(schema->dictionary, array->dictionary, pfl_plain_cell(schema->format[0], array, i).natural,
                            text);
    case FLOAT:
        return (struct pfl_cell){.kind = PFL_CELL_REAL, .real = widen(((const float *)values)[i])};
    case DECIMAL:
        memcpy(&wide, values + i * sizeof wide, sizeof wide);
        put_decimal(text, wide, decimal_scale(schema->format));
        return (struct pfl_cell){.kind = PFL_CELL_DECIMAL, .text = pfl_buffer_str(text)};
    case DATE:
    case CLOCK:
    case STAMP:
        put_moment(text, shape, schema->format, pfl_plain_cell(shape == DATE ? 'i' : 'l', array, i).integer);
        break;
    case INTERVAL:
        put_interval(text, values + i * sizeof wide);
        break;
    case STRUCT:
        put_struct(text, schema, array, i);
        break;
    default:
        put_items(text, shape, schema, array, i);
    }
    return (struct pfl_cell){.kind = PFL_CELL_TEXT, .text = pfl_buffer_str(text)};
}
