// Numbers as text, the same in every locale: exact for programs, scaled for people.
#pragma once

#include "base/buffer.h"

/** Room that the pfl_format functions may use. */
enum { PFL_NUMBER_SIZE = 48 };

/** Each writes at `out` and returns the end of the number. */
char *pfl_format_u64(char *out, uint64_t value);
char *pfl_format_i64(char *out, int64_t value);
/** Text that reads back as the same double; "nan", "inf" or "-inf" if it is not finite. */
char *pfl_format_double(char *out, double value);

/** The longest text of a double with a fixed number of decimals, and some room to spare. */
enum { PFL_FIXED_SIZE = 336 };

/** As printf's "%.*f" in the C locale, for 1 to 8 decimals. It may use PFL_FIXED_SIZE bytes. */
char *pfl_format_fixed(char *out, double value, unsigned decimals);

void pfl_put_u64(struct pfl_buffer *out, uint64_t value);
void pfl_put_i64(struct pfl_buffer *out, int64_t value);
void pfl_put_double(struct pfl_buffer *out, double value);
void pfl_put_fixed(struct pfl_buffer *out, double value, unsigned decimals);
/** As JSON can say it: NaN is null, and an infinity a number too large for a double. */
void pfl_put_json_double(struct pfl_buffer *out, double value);

/** Returned by value, so that `pfl_human_count(n).text` can be an argument of printf. */
struct pfl_human {
    char text[PFL_NUMBER_SIZE];
};

/** "668,112" */
struct pfl_human pfl_human_count(int64_t count);
/** "26.7 s", to three digits */
struct pfl_human pfl_human_time(int64_t ns);
/** "336.000001004 s", to the last digit */
struct pfl_human pfl_human_instant(int64_t ns);
/** "1.50 MiB" */
struct pfl_human pfl_human_bytes(int64_t bytes);
/** "14.2%", or "<0.1%" for a share that is not quite none */
struct pfl_human pfl_human_percent(int64_t part, int64_t whole);
/** By its unit: "ns", "bytes", or anything else for a count. */
struct pfl_human pfl_human_amount(int64_t amount, struct pfl_str unit);

/** "" or "s" */
static inline const char *pfl_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
