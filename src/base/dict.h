// Gives each distinct string a small number. Any thread may add strings, and read those whose code it was given.
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/map.h"

/** A code of a dictionary. 0 is "no value". Codes depend on thread timing, so nothing is ever ordered by them. */
typedef uint32_t pfl_name;

struct pfl_dict_entry {
    const char *at; /**< Followed by a NUL. */
    uint32_t size;
    bool utf8;
};

enum { PFL_DICT_FIRST_PAGE_BITS = 6 };

struct pfl_dict {
    /** Each page is twice the one before, and none ever moves, so reading takes no lock. */
    struct pfl_dict_entry *pages[33 - PFL_DICT_FIRST_PAGE_BITS];
    pthread_mutex_t lock;
    struct pfl_map codes;
    struct pfl_arena bytes;
    uint32_t count;
};

void pfl_dict_init(struct pfl_dict *dict);
void pfl_dict_free(struct pfl_dict *dict);

/** A string with no address gets code 0. */
MUST_USE pfl_error *pfl_intern(struct pfl_dict *dict, struct pfl_str text, pfl_name *out);
MUST_USE pfl_error *pfl_internf(struct pfl_dict *dict, pfl_name *out, const char *format, ...) PRINTF(3);

/** The code of a string that is already there, or 0. */
pfl_name pfl_dict_find(struct pfl_dict *dict, struct pfl_str text);

/** Not for code 0. */
static inline struct pfl_dict_entry *pfl_dict_entry(const struct pfl_dict *dict, pfl_name code)
{
    uint64_t index = (uint64_t)code + (1 << PFL_DICT_FIRST_PAGE_BITS) - 1;
    int top = 63 - __builtin_clzll(index);
    return &dict->pages[top - PFL_DICT_FIRST_PAGE_BITS][index - (UINT64_C(1) << top)];
}

static inline struct pfl_str pfl_dict_str(const struct pfl_dict *dict, pfl_name code)
{
    if (!code)
        return (struct pfl_str){0};
    const struct pfl_dict_entry *entry = pfl_dict_entry(dict, code);
    return (struct pfl_str){entry->at, entry->size};
}

/** "" for code 0. */
static inline const char *pfl_dict_cstr(const struct pfl_dict *dict, pfl_name code)
{
    return code ? pfl_dict_entry(dict, code)->at : "";
}
