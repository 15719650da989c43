// Steps through JSON by the gigabyte. It takes the same text as json.h, but never looks for the text's end: it stops at
// a NUL, and the caller puts PFL_JSON_PADDING of those after the text. So it can look at sixteen bytes at a time.
//
// Each function takes the start of something and gives its end. At a fault it gives NULL, and sets `*fault` to where
// that lies; if that is in the padding, the text is only cut.
#pragma once

#include "import/json.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PFL_JSON_PADDING = 32 };

typedef uint8_t pfl_json_bytes __attribute__((vector_size(16)));

static ALWAYS_INLINE pfl_json_bytes pfl_json_load(const char *at)
{
    pfl_json_bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/** The index of the first byte that a comparison has marked, or 16. */
static ALWAYS_INLINE unsigned pfl_json_first(pfl_json_bytes marks)
{
#ifdef __SSE2__
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)marks) | 1U << 16);
#else
    uint64_t halves[2];
    memcpy(halves, &marks, sizeof halves);
    return halves[0]   ? (unsigned)__builtin_ctzll(halves[0]) / 8
           : halves[1] ? 8 + (unsigned)__builtin_ctzll(halves[1]) / 8
                       : 16;
#endif
}

static ALWAYS_INLINE const char *pfl_json_pass_blanks(const char *at)
{
    if ((uint8_t)at[0] > ' ')
        return at;
    if (at[0] == ' ' && (uint8_t)at[1] > ' ')
        return at + 1;
    for (unsigned count = 16; count == 16; at += count) {
        pfl_json_bytes bytes = pfl_json_load(at);
        count =
            pfl_json_first((pfl_json_bytes) ~((bytes == ' ') | (bytes == '\n') | (bytes == '\r') | (bytes == '\t')));
    }
    return at;
}

static ALWAYS_INLINE const char *pfl_json_fail(const char *at, const char **fault)
{
    *fault = at;
    return NULL;
}

static ALWAYS_INLINE const char *pfl_json_pass_string(const char *at, const char **fault)
{
    if (unlikely(*at != '"'))
        return pfl_json_fail(at, fault);
    for (at++;;) {
        pfl_json_bytes bytes = pfl_json_load(at);
        unsigned count = pfl_json_first((pfl_json_bytes)((bytes == '"') | (bytes == '\\') | (bytes <= '\n')));
        at += count;
        if (count == 16)
            continue;
        if (likely(*at == '"'))
            return at + 1;
        if (!*at || *at == '\n')
            return pfl_json_fail(at, fault);
        at += *at == '\\' && at[1] ? 2 : 1;
    }
}

/** A string, a number or any other bare word. */
static ALWAYS_INLINE const char *pfl_json_pass_scalar(const char *at, const char **fault)
{
    if (*at == '"')
        return pfl_json_pass_string(at, fault);
    const char *start = at;
    for (unsigned count = 16; count == 16; at += count) {
        pfl_json_bytes bytes = pfl_json_load(at);
        pfl_json_bytes digit = bytes - '0', letter = (bytes | 0x20) - 'a', sign = bytes - '-';
        count = pfl_json_first((pfl_json_bytes) ~((digit <= 9) | (letter <= 25) | (sign <= 1) | (bytes == '+')));
    }
    return likely(at > start && *at) ? at : pfl_json_fail(at, fault);
}

/** A key and its colon. `*key` gets the text between the quotes, and the result is where the value starts. */
static ALWAYS_INLINE const char *pfl_json_pass_key(const char *at, struct pfl_str *key, const char **fault)
{
    const char *end = pfl_json_pass_string(at, fault);
    if (unlikely(!end))
        return NULL;
    *key = (struct pfl_str){at + 1, (size_t)(end - at) - 2};
    if (unlikely(*end != ':') && *(end = pfl_json_pass_blanks(end)) != ':')
        return pfl_json_fail(end, fault);
    return pfl_json_pass_blanks(end + 1);
}

/** An object or an array with at most `deepest` levels. If it has more, the fault is at an opening bracket. */
const char *pfl_json_pass_nested(const char *at, unsigned deepest, const char **fault);

static ALWAYS_INLINE const char *pfl_json_pass_value(const char *at, unsigned deepest, const char **fault)
{
    return unlikely((*at | 0x20) == '{') ? pfl_json_pass_nested(at, deepest, fault) : pfl_json_pass_scalar(at, fault);
}
