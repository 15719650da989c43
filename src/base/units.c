#include "base/units.h"

#include <strings.h>

static const char one_operation[] =
    "op ops operation operations it iter iters iteration iterations call calls loop run";
static const char work_done[] = "req reqs request requests query queries item items elem elems element elements row "
                                "rows record records msg msgs message messages event events frame frames tok token "
                                "tokens sample samples image images img tx txn txns transactions packets pkts flop";
static const char costs[] = "cycles cycle instructions insns instrs allocs alloc allocations mallocs misses faults "
                            "errors error failures retries timeouts switches joules energy";
static const char mishaps[] = "errors error failures retries timeouts misses faults";
static const char time_words[] = "time times latency duration elapsed wall walltime wallclock runtime cputime realtime "
                                 "utime stime delay rtt ttfb ttft";
static const char rates[] = "throughput thrpt tput goodput bandwidth speed speedup framerate";

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return c >= 'a' && c <= 'z';
}

static bool is_in_word(char c)
{
    return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9') || (uint8_t)c >= 0x80;
}

static struct pfl_str after(struct pfl_str text, size_t size)
{
    return size ? (struct pfl_str){text.at + size, text.size - size} : text;
}

static struct pfl_str trimmed(struct pfl_str text)
{
    while (text.size && (text.at[0] == ' ' || text.at[0] == '\t'))
        text = after(text, 1);
    while (text.size && text.at[text.size - 1] == ' ')
        text.size--;
    return text;
}

static bool same_word(struct pfl_str a, struct pfl_str b)
{
    return a.size == b.size && (!a.size || strncasecmp(a.at, b.at, a.size) == 0);
}

bool pfl_word_in(struct pfl_str word, const char *list)
{
    if (!word.size)
        return false;
    const char initials[] = {(char)(word.at[0] | 0x20), word.at[0], 0}; // Lists are in lower case.
    for (const char *at = list; (at = strpbrk(at, initials)); at++)
        if ((at == list || at[-1] == ' ') && same_word(word, (struct pfl_str){at, strcspn(at, " ")}))
            return true;
    return false;
}

// A capital starts a word after a small letter, but not in "kB" or "MiB".
static bool starts_word(struct pfl_str name, size_t at)
{
    return at > 1 && is_upper(name.at[at]) && is_lower(name.at[at - 1]) &&
           !(name.at[at] == 'B' && name.at[at - 1] == 'i');
}

struct pfl_str pfl_next_name_word(struct pfl_str *name)
{
    while (name->size && !is_in_word(name->at[0]))
        *name = after(*name, 1);
    struct pfl_str word = {name->at, 0};
    while (word.size < name->size && is_in_word(name->at[word.size]) && !starts_word(*name, word.size))
        word.size++;
    *name = after(*name, word.size);
    return word;
}

bool pfl_name_has(struct pfl_str name, const char *list)
{
    for (struct pfl_str word; (word = pfl_next_name_word(&name)).size;)
        if (pfl_word_in(word, list))
            return true;
    return false;
}

enum dimension { COUNT, NANOSECONDS, BYTES };

/** One side of a unit's slash. */
struct term {
    enum dimension dimension;
    double scale;
    struct pfl_str counted; /**< What a count is of. It is empty for operations. */
};

struct unit {
    struct term top, bottom;
};

static const struct term operation = {COUNT, 1}, second = {NANOSECONDS, 1e9};

static double nanoseconds_in(struct pfl_str word)
{
    static const struct {
        const char *names;
        double ns;
    } times[] = {
        {"ns nsec nsecs nanos nanosecond nanoseconds", 1},
        {"us µs μs usec usecs µsec μsec micros microsecond microseconds", 1e3},
        {"ms msec msecs millis millisecond milliseconds", 1e6},
        {"s sec secs second seconds", 1e9},
        {"min mins minute minutes", 60e9},
        {"h hr hrs hour hours", 3600e9},
        {"ps picosecond picoseconds", 1e-3},
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (pfl_word_in(word, times[i].names))
            return times[i].ns;
    return NAN;
}

// Takes off k, M, Gi and the like, and gives their value.
static double take_prefix(struct pfl_str *word)
{
    static const char *const names[] = {"k kilo", "m mega", "g giga", "t tera", "p peta"};
    for (size_t size = strlen("kilo"); size; size--) {
        for (size_t i = 0; size < word->size && i < COUNT_OF(names); i++) {
            if (!pfl_word_in((struct pfl_str){word->at, size}, names[i]))
                continue;
            bool binary = word->size > 2 && same_word((struct pfl_str){word->at + 1, 2}, pfl_cstr("ib"));
            *word = trimmed(after(*word, size + binary));
            return pow(binary ? 1024 : 1000, (double)i + 1);
        }
    }
    return 1;
}

static bool read_unprefixed(struct pfl_str word, double scale, struct term *out)
{
    if (pfl_word_in(word, "b byte bytes"))
        *out = (struct term){BYTES, scale};
    else if (pfl_word_in(word, "bit bits"))
        *out = (struct term){BYTES, scale / 8};
    else if (!word.size || pfl_word_in(word, one_operation))
        *out = (struct term){COUNT, scale};
    else if (pfl_word_in(word, work_done) || pfl_word_in(word, costs))
        *out = (struct term){COUNT, scale, word};
    else
        return false;
    return true;
}

static struct term read_term(struct pfl_str word)
{
    word = trimmed(word);
    struct term term = {NANOSECONDS, nanoseconds_in(word)};
    if (!isnan(term.scale) || read_unprefixed(word, 1, &term))
        return term;
    if (pfl_str_is(word, "1"))
        return operation;
    if (pfl_word_in(word, "k m g")) // As in M/s.
        return (struct term){COUNT, pfl_word_in(word, "k") ? 1e3 : pfl_word_in(word, "m") ? 1e6 : 1e9};
    struct pfl_str stem = word;
    double scale = take_prefix(&stem);
    // Mb is bits, but those who write mb mean bytes.
    scale /= pfl_str_is(stem, "b") && is_upper(word.at[0]) && word.at[0] != 'K' ? 8 : 1;
    return read_unprefixed(stem, scale, &term) ? term : (struct term){COUNT, 1, word};
}

// The top of a rate that is written as one word, such as fps, GFLOPS or Mbps.
static bool read_short_rate(struct pfl_str word, double scale, struct term *out)
{
    static const struct {
        const char *names, *counted;
    } known[] = {{"hz", ""},     {"fps", "frames"}, {"qps", "queries"}, {"rps", "requests"}, {"tps", "transactions"},
                 {"iops", "io"}, {"flops", "flop"}, {"pps", "packets"}, {"ips", "i"}};
    if (pfl_word_in(word, "bps")) {
        *out = (struct term){BYTES, pfl_str_is(word, "Bps") ? scale : scale / 8};
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (pfl_word_in(word, known[i].names)) {
            *out = (struct term){COUNT, scale, pfl_cstr(known[i].counted)};
            return true;
        }
    }
    return false;
}

static struct unit read_unit(struct pfl_str text)
{
    static const char *const slashes[] = {"/", " per ", "_per_", "-per-"};
    for (size_t at = 0; at < text.size; at++) {
        for (size_t i = 0; i < COUNT_OF(slashes); i++) {
            size_t size = strlen(slashes[i]);
            if (at + size < text.size && strncasecmp(text.at + at, slashes[i], size) == 0)
                return (struct unit){read_term((struct pfl_str){text.at, at}), read_term(after(text, at + size))};
        }
    }
    struct unit rate = {.bottom = second};
    struct pfl_str stem = text;
    double scale = take_prefix(&stem);
    if (read_short_rate(text, 1, &rate.top) || read_short_rate(stem, scale, &rate.top))
        return rate;
    return (struct unit){read_term(text), operation};
}

static double term_factor(struct term from, struct term to)
{
    return from.dimension == to.dimension && same_word(from.counted, to.counted) ? from.scale / to.scale : NAN;
}

double pfl_unit_factor(struct pfl_str from, struct pfl_str to)
{
    if (pfl_str_order(from, to) == 0)
        return 1;
    if (!from.size || !to.size)
        return NAN;
    struct unit a = read_unit(from), b = read_unit(to);
    return term_factor(a.top, b.top) / term_factor(a.bottom, b.bottom);
}

double pfl_unit_ns(struct pfl_str unit)
{
    return pfl_unit_factor(unit, pfl_cstr("ns"));
}

static enum pfl_quantity quantity_of_unit(struct pfl_str text)
{
    struct unit unit = read_unit(text);
    if (pfl_name_has(unit.bottom.counted, costs) && unit.top.dimension != NANOSECONDS)
        return PFL_UNKNOWN_QUANTITY; // Such as bytes per cycle.
    if (pfl_name_has(unit.top.counted, costs))
        return PFL_OTHER_COST;
    if (unit.bottom.dimension == NANOSECONDS) { // "time/ms" labels an axis, and "t/s" may.
        bool is_time = unit.top.dimension == NANOSECONDS || pfl_word_in(unit.top.counted, time_words) ||
                       pfl_word_in(unit.top.counted, "t");
        return is_time ? PFL_UNKNOWN_QUANTITY : PFL_RATE;
    }
    if (unit.top.dimension == BYTES && unit.bottom.dimension == COUNT)
        return PFL_MEMORY;
    return unit.top.dimension == NANOSECONDS ? PFL_TIME : PFL_UNKNOWN_QUANTITY;
}

// Whether a name holds "per second", "/s", or such as "ops_sec" and "MB_s".
static bool names_a_rate(struct pfl_str name)
{
    for (struct pfl_str word, last = {0}; (word = pfl_next_name_word(&name)).size; last = word) {
        if (pfl_word_in(word, rates) || quantity_of_unit(word) == PFL_RATE)
            return true;
        if (!last.size || isnan(nanoseconds_in(word)) || pfl_word_in(last, time_words) || pfl_word_in(last, "t"))
            continue;
        bool is_amount = read_term(last).dimension == BYTES || pfl_word_in(last, "ops req reqs tok") ||
                         (pfl_word_in(last, work_done) && pfl_str_ends(last, "s"));
        if (word.at[-1] == '/' || pfl_word_in(last, "per") || (is_amount && pfl_word_in(word, "s sec")))
            return true;
    }
    return false;
}

static enum pfl_quantity quantity_of_name(struct pfl_str name)
{
    // More of these may be better, as of instructions per cycle or of free memory.
    if (pfl_name_has(name, "cycle factor ratio score saved free idle available") || pfl_word_in(name, "t/s"))
        return PFL_UNKNOWN_QUANTITY;
    if (pfl_name_has(name, time_words) || pfl_word_in(name, "real"))
        return names_a_rate(name) ? PFL_UNKNOWN_QUANTITY : PFL_TIME;
    if (pfl_name_has(name, costs))
        return PFL_OTHER_COST;
    if (names_a_rate(name))
        return PFL_RATE;
    if (pfl_name_has(name, "memory mem rss maxrss heap allocated") || pfl_str_is(name, "B/op"))
        return PFL_MEMORY;
    for (struct pfl_str word; (word = pfl_next_name_word(&name)).size;) {
        enum pfl_quantity quantity = pfl_word_in(word, "min h b ps bit bits") ? 0 : quantity_of_unit(word);
        if (quantity)
            return quantity;
    }
    return PFL_UNKNOWN_QUANTITY;
}

enum pfl_quantity pfl_quantity_of(struct pfl_str metric, struct pfl_str unit)
{
    enum pfl_quantity quantity = quantity_of_unit(unit);
    // Allocations per second may be a program's garbage, or an allocator's speed.
    if ((pfl_name_has(metric, costs) || pfl_name_has(unit, costs)) &&
        (quantity == PFL_RATE || names_a_rate(unit) || (!quantity && names_a_rate(metric))))
        return pfl_name_has(metric, mishaps) || pfl_name_has(unit, mishaps) ? PFL_OTHER_COST : PFL_UNKNOWN_QUANTITY;
    if (quantity == PFL_MEMORY && pfl_name_has(metric, rates))
        return PFL_RATE;
    quantity = quantity ? quantity : quantity_of_name(metric);
    return quantity ? quantity : quantity_of_name(unit);
}

struct pfl_str pfl_unit_after_number(struct pfl_str rest)
{
    enum { MOST_WORDS = 3 };
    rest = trimmed(rest);
    struct pfl_str found = {0};
    size_t size = 0;
    for (size_t words = 1; words <= MOST_WORDS; words++, size++) {
        size_t start = size;
        while (size < rest.size && (is_in_word(rest.at[size]) || rest.at[size] == '/' || rest.at[size] == '_'))
            size++;
        struct pfl_str text = {rest.at, size};
        if (size == start || (words == 2 && !pfl_word_in(after(text, start), "per /")))
            break;
        if (words != 2 && quantity_of_unit(text))
            found = text;
        if (size == rest.size || rest.at[size] != ' ')
            break;
    }
    return found;
}
