// Command lines: as lists of words, and as text for a POSIX shell.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

/** A zeroed one is empty. A failed allocation sticks, as in a buffer. */
struct pfl_words {
    VEC(const char *) list; /**< Followed by a NULL, once there is a word. */
    struct pfl_arena text;
    bool failed;
};

#define SCOPED_WORDS(name) SCOPED(pfl_words_free) struct pfl_words name = {0}

void pfl_words_free(struct pfl_words *words);

/** Copies a NULL-terminated list, which may itself be NULL. */
void pfl_words_extend(struct pfl_words *words, const char *const *more);

#define pfl_words_add(words, ...) pfl_words_extend(words, (const char *const[]){__VA_ARGS__, NULL})

/** Adds the words of `text`. Quotes and backslashes work as in a shell; nothing is expanded. */
MUST_USE pfl_error *pfl_words_split(struct pfl_words *words, const char *text);

/** The index of the first word that is `word`, or PFL_NONE. */
uint32_t pfl_words_find(const struct pfl_words *words, const char *word);

MUST_USE static inline pfl_error *pfl_words_check(const struct pfl_words *words)
{
    return words->failed ? pfl_no_memory() : NULL;
}

/** Appends text that a shell reads as exactly this one word. */
void pfl_put_quoted(struct pfl_buffer *out, const char *word);

/** The same for a NULL-terminated list, with blanks between. */
void pfl_put_command(struct pfl_buffer *out, const char *const *words);

/** The same for one word in which only the wildcards `*`, `?` and `[...]` keep their meaning. */
void pfl_put_pattern(struct pfl_buffer *out, const char *pattern);
