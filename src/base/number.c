#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/digits.h"

static inline char *put_eight(char *out, uint64_t digits, unsigned count)
{
    store_le64(out, digits | 0x3030303030303030);
    return out + count;
}

static inline char *put_leading(char *out, uint32_t value)
{
    uint64_t digits = pfl_eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return put_eight(out, digits >> 8 * zeros, 8 - zeros);
}

char *pfl_format_u64(char *out, uint64_t value)
{
    const uint64_t group = 100000000;
    if (value < group)
        return put_leading(out, (uint32_t)value);
    uint64_t high = value / group;
    if (high < group)
        out = put_leading(out, (uint32_t)high);
    else
        out = put_eight(put_leading(out, (uint32_t)(high / group)), pfl_eight_digits((uint32_t)(high % group)), 8);
    return put_eight(out, pfl_eight_digits((uint32_t)(value % group)), 8);
}

char *pfl_format_i64(char *out, int64_t value)
{
    *out = '-';
    return pfl_format_u64(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

// The digits after the point of mantissa / 2^shift, up to the first at which no other double is as near.
// Everything is scaled by 4, so that the distances to the midpoints between doubles are whole numbers.
static char *put_fraction(char *out, uint64_t mantissa, unsigned shift)
{
    const unsigned __int128 one = (unsigned __int128)4 << shift;
    unsigned __int128 rest = ((unsigned __int128)mantissa << 2) & (one - 1);
    unsigned __int128 above = 2, below = mantissa == UINT64_C(1) << 52 ? 1 : 2;
    for (;;) {
        rest *= 10, above *= 10, below *= 10;
        unsigned digit = (unsigned)(rest >> (shift + 2));
        rest &= one - 1;
        bool down = rest<below, up = rest + above> one;
        if (up && down)
            up = rest * 2 > one || (rest * 2 == one && digit % 2);
        *out++ = (char)('0' + digit + up);
        if (up || down)
            return out;
    }
}

COLD static char *format_with_exponent(char *out, double value)
{
    char text[PFL_NUMBER_SIZE];
    for (int digits = 14; digits <= 16; digits++) {
        snprintf(text, sizeof text, "%.*e", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    const char *exponent = strchr(text, 'e');
    out = mempcpy(out, text, (size_t)(exponent - text));
    while (out[-1] == '0')
        out--;
    return stpcpy(out - (out[-1] == '.'), exponent);
}

char *pfl_format_double(char *out, double value)
{
    if (isnan(value))
        return stpcpy(out, "nan");
    if (signbit(value))
        *out++ = '-';
    value = fabs(value);
    if (isinf(value))
        return stpcpy(out, "inf");
    if (value >= 0x1p63 || (value < 1e-9 && value != 0))
        return format_with_exponent(out, value);
    uint64_t whole = (uint64_t)value;
    out = pfl_format_u64(out, whole);
    if ((double)whole == value)
        return out;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    *out++ = '.';
    return put_fraction(out, (bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52, 1075 - (unsigned)(bits >> 52));
}

// A fraction times `scale`, rounded exactly and ties to even.
static uint32_t scaled_fraction(double fraction, uint32_t scale)
{
    uint64_t bits;
    memcpy(&bits, &fraction, sizeof bits);
    unsigned shift = 1075 - (unsigned)(bits >> 52);
    if (shift > 100)
        return 0;
    unsigned __int128 product = (unsigned __int128)((bits & ((UINT64_C(1) << 52) - 1)) | UINT64_C(1) << 52) * scale;
    product += ((unsigned __int128)1 << (shift - 1)) - 1 + (product >> shift & 1);
    return (uint32_t)(product >> shift);
}

char *pfl_format_fixed(char *out, double value, unsigned decimals)
{
    static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint32_t rounded;
    if (decimals < 8 && pfl_round_quickly(value, scales[decimals], &rounded)) {
        uint64_t digits = pfl_eight_digits(rounded);
        unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 8 * (7 - decimals)) / 8;
        out = put_eight(out, digits >> 8 * zeros, 8 - decimals - zeros);
        *out++ = '.';
        return put_eight(out, digits >> 8 * (8 - decimals), decimals);
    }
    *out = '-';
    out += signbit(value) != 0;
    value = fabs(value);
    uint32_t fraction = 0;
    if (likely(value < 0x1p63)) {
        int64_t whole = (int64_t)value;
        fraction = scaled_fraction(value - (double)whole, scales[decimals]);
        bool carries = fraction == scales[decimals];
        fraction = carries ? 0 : fraction;
        out = pfl_format_u64(out, (uint64_t)whole + carries);
    } else if (isfinite(value)) {
        out += snprintf(out, PFL_FIXED_SIZE - 1, "%.0f", value);
    } else {
        return stpcpy(out, isnan(value) ? "nan" : "inf");
    }
    *out++ = '.';
    return put_eight(out, pfl_eight_digits(fraction) >> 8 * (8 - decimals), decimals);
}

void pfl_put_fixed(struct pfl_buffer *out, double value, unsigned decimals)
{
    if (pfl_buffer_reserve(out, PFL_FIXED_SIZE))
        out->size = (size_t)(pfl_format_fixed(out->at + out->size, value, decimals) - out->at);
}

void pfl_put_u64(struct pfl_buffer *out, uint64_t value)
{
    if (pfl_buffer_reserve(out, PFL_NUMBER_SIZE))
        out->size = (size_t)(pfl_format_u64(out->at + out->size, value) - out->at);
}

void pfl_put_i64(struct pfl_buffer *out, int64_t value)
{
    if (pfl_buffer_reserve(out, PFL_NUMBER_SIZE))
        out->size = (size_t)(pfl_format_i64(out->at + out->size, value) - out->at);
}

void pfl_put_double(struct pfl_buffer *out, double value)
{
    if (pfl_buffer_reserve(out, PFL_NUMBER_SIZE))
        out->size = (size_t)(pfl_format_double(out->at + out->size, value) - out->at);
}

void pfl_put_json_double(struct pfl_buffer *out, double value)
{
    if (isfinite(value))
        pfl_put_double(out, value);
    else
        pfl_puts(out, isnan(value) ? "null" : value < 0 ? "-1e999" : "1e999");
}

struct pfl_human pfl_human_count(int64_t count)
{
    char digits[PFL_NUMBER_SIZE];
    const char *end = pfl_format_i64(digits, count);
    struct pfl_human human = {{0}};
    char *out = human.text;
    for (const char *at = digits; at < end; at++) {
        *out++ = *at;
        if (*at != '-' && end - at > 1 && (end - at) % 3 == 1)
            *out++ = ',';
    }
    return human;
}

// Three digits in the first unit that keeps the figure under 1,000, or all whole digits in the last unit.
static struct pfl_human scaled(int64_t amount, double step, const char *const *units, size_t unit_count)
{
    double size = fabs((double)amount);
    size_t unit = 0;
    for (; size >= 999.5 && unit + 1 < unit_count; unit++)
        size /= step;
    int decimals = unit == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    int64_t scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1, figure = llround(size * (double)scale);
    struct pfl_human human;
    // A precision of 0 prints the number 0 as nothing.
    snprintf(human.text, sizeof human.text, "%s%.28s%s%.*d %.4s", amount < 0 ? "-" : "",
             pfl_human_count(figure / scale).text, decimals ? "." : "", decimals, (int)(figure % scale), units[unit]);
    return human;
}

struct pfl_human pfl_human_time(int64_t ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    return scaled(ns, 1000, units, COUNT_OF(units));
}

struct pfl_human pfl_human_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    return scaled(bytes, 1024, units, COUNT_OF(units));
}

struct pfl_human pfl_human_instant(int64_t ns)
{
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    struct pfl_human human;
    snprintf(human.text, sizeof human.text, "%s%" PRIu64 ".%09" PRIu64 " s", ns < 0 ? "-" : "", size / 1000000000,
             size % 1000000000);
    return human;
}

struct pfl_human pfl_human_percent(int64_t part, int64_t whole)
{
    double share = whole > 0 && part > 0 ? (double)part / (double)whole : 0;
    int64_t tenths = llround(MIN(share, 1e6) * 1000);
    struct pfl_human human;
    snprintf(human.text, sizeof human.text, "%" PRId64 ".%d%%", tenths / 10, (int)(tenths % 10));
    if (share > 0 && tenths == 0)
        return (struct pfl_human){"<0.1%"};
    return human;
}

struct pfl_human pfl_human_amount(int64_t amount, struct pfl_str unit)
{
    if (pfl_str_is(unit, "ns"))
        return pfl_human_time(amount);
    return pfl_str_is(unit, "bytes") ? pfl_human_bytes(amount) : pfl_human_count(amount);
}
