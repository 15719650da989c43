#include "import/name_filter.h"

#include <errno.h>

#include "base/buffer.h"
#include "base/text.h"
#include "import/plain_pattern.h"
#include "symbols/demangle.h"

enum { FLAGS = REG_EXTENDED | REG_NOSUB };

const char *const pfl_name_rule_options[PFL_NAME_RULES] = {"--focus", "--ignore", "--hide"};

static const char *advise(enum pfl_name_rule rule, const char *text, struct pfl_buffer *out)
{
    pfl_puts(out, "write an extended regular expression, as for grep -E; ");
    if (*text == '*') {
        pfl_puts(out, "it matches any part of a name, and .* stands for any text");
    } else if (pfl_str_starts(pfl_cstr(text), "(?")) {
        pfl_puts(out, "it has no flags, so write [Ss]ort for either case");
    } else {
        pfl_puts(out, "for this very text, that is ");
        pfl_put_plain_pattern(out, rule, text);
    }
    return pfl_buffer_cstr(out);
}

// regcomp() tells no position. The fault follows the longest start that compiles, or that only lacks a parenthesis.
static pfl_error *find_fault(const char *text, int status, size_t *out)
{
    SCOPED_BUFFER(start);
    for (*out = strlen(text) - 1; *out; --*out) {
        regex_t compiled;
        int own = regcomp(&compiled, pfl_buffer_set(&start, "%.*s", (int)*out, text), FLAGS);
        if (!own)
            regfree(&compiled);
        if (own == REG_ESPACE)
            return pfl_no_memory();
        if (!own || (own == REG_EPAREN && status != REG_EPAREN))
            break;
    }
    return pfl_buffer_check(&start);
}

static pfl_error *refuse(enum pfl_name_rule rule, const char *text, size_t at, const char *cause, const char *hint)
{
    size_t character = 1;
    for (size_t i = 0; i < at; i++)
        character += (text[i] & 0xc0) != 0x80;
    return pfl_usage(hint, "%s '%s': character %zu: %s", pfl_name_rule_options[rule], text, character, cause);
}

// Other dialects have classes such as \d, which regcomp() would silently take for the letter.
static pfl_error *check_escapes(enum pfl_name_rule rule, const char *text)
{
    for (const char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\'))
        if (strchr("dDpPAzZQE", at[1]))
            return refuse(rule, text, (size_t)(at - text), "extended regular expressions have no such escape",
                          "write [0-9] for a digit, and ^ and $ for the ends of a name");
    return NULL;
}

static pfl_error *compile(enum pfl_name_rule rule, const char *text, regex_t *out)
{
    TRY(check_escapes(rule, text));
    int status = regcomp(out, text, FLAGS);
    if (!status)
        return NULL;
    if (status == REG_ESPACE)
        return pfl_no_memory();
    char cause[128];
    size_t at;
    regerror(status, out, cause, sizeof cause);
    cause[0] |= 'a' - 'A';
    TRY(find_fault(text, status, &at));
    SCOPED_BUFFER(hint);
    return refuse(rule, text, at, status == REG_EPAREN ? "this parenthesis is never closed" : cause,
                  advise(rule, text, &hint));
}

pfl_error *pfl_name_filter_add(struct pfl_name_filter *filter, enum pfl_name_rule rule, const char *text)
{
    if (!text)
        return NULL;
    if (!*text)
        return pfl_usage(NULL, "%s needs a value that is not empty", pfl_name_rule_options[rule]);
    pfl_matches bit = rule == PFL_HIDE ? PFL_HIDDEN : rule == PFL_IGNORE ? PFL_IGNORED : filter->focus + 1;
    if (rule == PFL_FOCUS && bit == PFL_IGNORED)
        return pfl_fail(PFL_LIMIT, NULL, "filter the trace that was opened", "a trace has more than 62 of --focus");
    SCOPED_FREE regex_t *compiled = NULL;
    TRY(ALLOCATE(compiled, 1));
    TRY(VEC_RESERVE(&filter->patterns, filter->patterns.count + 1));
    TRY(compile(rule, text, compiled));
    filter->patterns.at[filter->patterns.count++] = (struct pfl_name_pattern){rule, text, TAKE(compiled), bit};
    filter->focus |= rule == PFL_FOCUS ? bit : 0;
    return NULL;
}

void pfl_name_filter_free(struct pfl_name_filter *filter)
{
    for (size_t i = 0; i < filter->patterns.count; i++) {
        regfree(filter->patterns.at[i].compiled);
        free(filter->patterns.at[i].compiled);
    }
    free(filter->patterns.at);
}

// glibc's regexec() reports a failed allocation as no match, and leaves the reason in errno.
static pfl_error *match(const struct pfl_name_pattern *pattern, const char *name, bool *out)
{
    errno = 0;
    *out = regexec(pattern->compiled, name, 0, NULL, 0) == 0;
    return !*out && errno == ENOMEM ? pfl_no_memory() : NULL;
}

pfl_error *pfl_match_name(const struct pfl_name_filter *filter, const char *name, enum pfl_name_kind kind, bool *hits,
                          pfl_matches *out)
{
    SCOPED_BUFFER(shown);
    if (kind == PFL_REGION_NAME && filter->demangles && name[0] == '_')
        pfl_put_demangled(&shown, name);
    // Reports drop a return type and parameters where room is short, so ^ and $ also hold for what remains.
    SCOPED_BUFFER(bare);
    struct pfl_str whole = shown.size ? pfl_buffer_str(&shown) : pfl_cstr(name), part = pfl_bare_name(whole);
    if (kind != PFL_ADDRESS_NAME && part.size < whole.size)
        pfl_put_str(&bare, part);
    *out = 0;
    for (size_t i = 0; i < filter->patterns.count; i++) {
        const struct pfl_name_pattern *pattern = &filter->patterns.at[i];
        bool hit = false;
        if (kind != PFL_ADDRESS_NAME || strstr(pattern->text, "0x"))
            TRY(match(pattern, name, &hit));
        if (!hit && shown.size)
            TRY(match(pattern, pfl_buffer_cstr(&shown), &hit));
        if (!hit && bare.size && strpbrk(pattern->text, "^$"))
            TRY(match(pattern, pfl_buffer_cstr(&bare), &hit));
        *out |= hit ? pattern->bit : 0;
        if (hit && hits)
            hits[i] = true;
    }
    TRY(pfl_buffer_check(&bare));
    return pfl_buffer_check(&shown);
}
