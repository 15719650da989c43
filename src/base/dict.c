#include "base/dict.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"

void pfl_dict_init(struct pfl_dict *dict)
{
    *dict = (struct pfl_dict){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void pfl_dict_free(struct pfl_dict *dict)
{
    for (size_t i = 0; i < COUNT_OF(dict->pages); i++)
        free(dict->pages[i]);
    pfl_map_free(&dict->codes);
    pfl_arena_free(&dict->bytes);
    pfl_dict_init(dict);
}

// Strings with the same hash are told apart by their turn. Without a match, `*turn` is the first free one.
static pfl_name find(const struct pfl_dict *dict, struct pfl_str text, uint64_t hash, uint32_t *turn)
{
    for (*turn = 0;; ++*turn) {
        pfl_name code = pfl_map_get(&dict->codes, *turn, hash);
        if (code == PFL_NONE)
            return 0;
        if (pfl_str_order(pfl_dict_str(dict, code), text) == 0)
            return code;
    }
}

static pfl_error *find_or_add(struct pfl_dict *dict, struct pfl_str text, uint64_t hash, pfl_name *out)
{
    uint32_t turn;
    *out = find(dict, text, hash, &turn);
    if (*out)
        return NULL;
    uint64_t index = (uint64_t)dict->count + (1 << PFL_DICT_FIRST_PAGE_BITS);
    int top = 63 - __builtin_clzll(index);
    struct pfl_dict_entry **page = &dict->pages[top - PFL_DICT_FIRST_PAGE_BITS];
    if (!*page)
        TRY(ALLOCATE(*page, UINT64_C(1) << top));
    const char *copy = text.size < UINT32_MAX ? pfl_arena_copy(&dict->bytes, text) : NULL;
    if (!copy)
        return pfl_no_memory();
    TRY(pfl_map_put(&dict->codes, turn, hash, (size_t)dict->count + 1));
    *out = ++dict->count;
    *pfl_dict_entry(dict, *out) = (struct pfl_dict_entry){copy, (uint32_t)text.size, pfl_is_utf8(text)};
    return NULL;
}

pfl_error *pfl_intern(struct pfl_dict *dict, struct pfl_str text, pfl_name *out)
{
    *out = 0;
    if (!text.at)
        return NULL;
    uint64_t hash = XXH3_64bits(text.at, text.size);
    pthread_mutex_lock(&dict->lock);
    pfl_error *error = find_or_add(dict, text, hash, out);
    pthread_mutex_unlock(&dict->lock);
    return error;
}

pfl_error *pfl_internf(struct pfl_dict *dict, pfl_name *out, const char *format, ...)
{
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&text, format, arguments);
    va_end(arguments);
    TRY(pfl_buffer_check(&text));
    return pfl_intern(dict, pfl_buffer_str(&text), out);
}

pfl_name pfl_dict_find(struct pfl_dict *dict, struct pfl_str text)
{
    uint32_t turn;
    uint64_t hash = XXH3_64bits(text.at, text.size);
    pthread_mutex_lock(&dict->lock);
    pfl_name code = find(dict, text, hash, &turn);
    pthread_mutex_unlock(&dict->lock);
    return code;
}
