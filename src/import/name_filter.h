// Matches the names of functions against the expressions of --focus, --ignore and --hide.
#pragma once

#include <regex.h>

#include "base/vec.h"

/** What the expressions say of a name, or joined by `|`, of a stack. Each --focus has one of the lower bits. */
typedef uint64_t pfl_matches;

#define PFL_IGNORED (UINT64_C(1) << 62)
#define PFL_HIDDEN (UINT64_C(1) << 63)

enum pfl_name_rule { PFL_FOCUS, PFL_IGNORE, PFL_HIDE, PFL_NAME_RULES };

/** By rule: "--focus" and so on. */
extern const char *const pfl_name_rule_options[PFL_NAME_RULES];

struct pfl_name_pattern {
    enum pfl_name_rule rule;
    const char *text;
    regex_t *compiled;
    pfl_matches bit;
};

/** A zeroed one is empty. Several threads may match at once. */
struct pfl_name_filter {
    VEC(struct pfl_name_pattern) patterns;
    pfl_matches focus; /**< The bits that a stack must have. */
    bool demangles;    /**< A region also matches by the name that pages show. */
};

/** `text` must outlive the filter, and may be NULL. A bad expression is refused with its position. */
MUST_USE pfl_error *pfl_name_filter_add(struct pfl_name_filter *filter, enum pfl_name_rule rule, const char *text);
void pfl_name_filter_free(struct pfl_name_filter *filter);

enum pfl_name_kind {
    PFL_FUNCTION_NAME,
    PFL_REGION_NAME,
    PFL_ADDRESS_NAME, /**< MODULE+0xADDRESS, which only an expression with "0x" in it can match. */
};

/** Sets `*out` to the bits of all patterns that match. `hits`, if not NULL, gets true at the index of each. */
MUST_USE pfl_error *pfl_match_name(const struct pfl_name_filter *filter, const char *name, enum pfl_name_kind kind,
                                   bool *hits, pfl_matches *out);

static inline bool pfl_keeps_stack(const struct pfl_name_filter *filter, pfl_matches of_stack)
{
    return (of_stack & (filter->focus | PFL_IGNORED)) == filter->focus;
}
