#include "symbols/breakpad/record.h"

#include <ctype.h>

#include "base/lines.h"

enum { SHORTEST_DEBUG_ID = 32, LONGEST_DEBUG_ID = 40, MOST_DIGITS = 19 };

static bool take_hex(struct pfl_str *line, uint64_t *out)
{
    return pfl_parse_hex(pfl_take_word(line), out);
}

static bool parse_decimal(struct pfl_str word, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < word.size; i++) {
        unsigned digit = (uint8_t)word.at[i] - '0';
        if (digit > 9)
            return false;
        *out = *out * 10 + digit;
    }
    return word.size && word.size <= MOST_DIGITS;
}

bool pfl_sym_take_id(struct pfl_str *line, uint32_t *out)
{
    struct pfl_str word = pfl_take_word(line);
    uint64_t id = PFL_NONE;
    bool good = (word.size == 2 && pfl_str_starts(word, "-1")) || parse_decimal(word, &id);
    *out = (uint32_t)id;
    return good && id <= PFL_NONE;
}

static bool take_line_number(struct pfl_str *line, uint32_t *out)
{
    uint64_t number;
    bool good = parse_decimal(pfl_take_word(line), &number);
    *out = number < PFL_NONE ? (uint32_t)number : 0;
    return good;
}

bool pfl_sym_take_range(struct pfl_str *ranges, uint64_t *address, uint64_t *size)
{
    return take_hex(ranges, address) && take_hex(ranges, size) && *size <= UINT64_MAX - *address;
}

bool pfl_is_debug_id(struct pfl_str word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!isxdigit((uint8_t)word.at[i]))
            return false;
    return word.size >= SHORTEST_DEBUG_ID && word.size <= LONGEST_DEBUG_ID;
}

static bool take_symbol(struct pfl_sym_record *record)
{
    struct pfl_str *rest = &record->rest;
    if (rest->size && rest->at[0] == 'm' && pfl_take_word(rest).size != 1)
        return false;
    uint64_t parameter_size;
    return (record->kind == PFL_SYM_FUNC ? pfl_sym_take_range(rest, &record->key, &record->size)
                                         : take_hex(rest, &record->key)) &&
           take_hex(rest, &parameter_size);
}

static bool take_definition(struct pfl_sym_record *record)
{
    uint32_t id;
    bool good = pfl_sym_take_id(&record->rest, &id);
    record->key = id;
    return good && id != PFL_NONE;
}

// Only the count of its fields tells which form an INLINE has.
static bool take_inline(struct pfl_sym_record *record)
{
    struct pfl_str *rest = &record->rest;
    for (struct pfl_str words = *rest; words.size; record->draft = !record->draft)
        pfl_take_word(&words);
    bool good = pfl_sym_take_id(rest, &record->depth) && record->depth != PFL_NONE &&
                take_line_number(rest, &record->line) && (record->draft || pfl_sym_take_id(rest, &record->file)) &&
                pfl_sym_take_id(rest, &record->origin) && rest->size;
    uint64_t address, size;
    for (struct pfl_str ranges = *rest; good && ranges.size;)
        good = pfl_sym_take_range(&ranges, &address, &size);
    return good;
}

static bool take_source_line(struct pfl_sym_record *record)
{
    struct pfl_str *rest = &record->rest;
    return pfl_sym_take_range(rest, &record->key, &record->size) && take_line_number(rest, &record->line) &&
           pfl_sym_take_id(rest, &record->file) && !rest->size;
}

static bool take_module(struct pfl_sym_record *record)
{
    pfl_take_word(&record->rest); // The system.
    pfl_take_word(&record->rest); // The architecture.
    record->id = pfl_take_word(&record->rest);
    return record->rest.size != 0;
}

struct pfl_sym_record pfl_sym_parse(struct pfl_str line)
{
#define KEYWORD(word, kind, take)                      \
    {                                                  \
        {word, sizeof(word) - 1}, PFL_SYM_##kind, take \
    }
    static const struct {
        struct pfl_str word;
        enum pfl_sym_kind kind;
        bool (*take)(struct pfl_sym_record *record);
    } keywords[] = {
        KEYWORD("INLINE", INLINE, take_inline),
        KEYWORD("FUNC", FUNC, take_symbol),
        KEYWORD("INLINE_ORIGIN", ORIGIN, take_definition),
        KEYWORD("PUBLIC", PUBLIC, take_symbol),
        KEYWORD("FILE", FILE, take_definition),
        KEYWORD("MODULE", MODULE, take_module),
        KEYWORD("STACK", UNUSED, NULL),
        KEYWORD("INFO", UNUSED, NULL),
        KEYWORD("", UNUSED, NULL),
    };
    struct pfl_sym_record record = {.file = PFL_NONE, .rest = line};
    struct pfl_str word = pfl_take_word(&record.rest);
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (word.size == keywords[i].word.size && pfl_str_order(word, keywords[i].word) == 0) {
            record.kind = keywords[i].kind;
            if (keywords[i].take && !keywords[i].take(&record))
                record.kind = PFL_SYM_BAD;
            return record;
        }
    }
    record.rest = line;
    record.kind = take_source_line(&record) ? PFL_SYM_LINE : PFL_SYM_BAD;
    return record;
}
