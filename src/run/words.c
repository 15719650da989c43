#include "run/words.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@%"
#define BLANKS " \t\r\n"

void pfl_words_free(struct pfl_words *words)
{
    free(words->list.at);
    pfl_arena_free(&words->text);
}

void pfl_words_extend(struct pfl_words *words, const char *const *more)
{
    for (; more && *more && !words->failed; more++) {
        const char *copy = pfl_arena_copy(&words->text, pfl_cstr(*more));
        words->failed = !copy || VEC_RESERVE(&words->list, words->list.count + 2);
        if (words->failed)
            return;
        words->list.at[words->list.count++] = copy;
        words->list.at[words->list.count] = NULL;
    }
}

// Returns what follows the word, or NULL if a quote is not closed.
static const char *take_word(const char *text, struct pfl_buffer *out)
{
    char quote = 0;
    for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
        if (*text == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *text))
            quote = *text;
        else if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
            pfl_putc(out, *++text);
        else
            pfl_putc(out, *text);
    }
    return quote ? NULL : text;
}

pfl_error *pfl_words_split(struct pfl_words *words, const char *text)
{
    SCOPED_BUFFER(word);
    for (const char *next = text + strspn(text, BLANKS); *next; next += strspn(next, BLANKS)) {
        word.size = 0;
        next = take_word(next, &word);
        if (!next)
            return pfl_usage("close it, or put a backslash before it", "a quote is left open in: %s", text);
        pfl_words_add(words, pfl_buffer_cstr(&word));
    }
    TRY(pfl_buffer_check(&word));
    return pfl_words_check(words);
}

uint32_t pfl_words_find(const struct pfl_words *words, const char *word)
{
    for (uint32_t i = 0; i < words->list.count; i++)
        if (strcmp(words->list.at[i], word) == 0)
            return i;
    return PFL_NONE;
}

void pfl_put_quoted(struct pfl_buffer *out, const char *word)
{
    if (*word && !word[strspn(word, PLAIN)]) {
        pfl_puts(out, word);
        return;
    }
    pfl_putc(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            pfl_puts(out, "'\\'");
        pfl_putc(out, *word);
    }
    pfl_putc(out, '\'');
}

void pfl_put_command(struct pfl_buffer *out, const char *const *words)
{
    for (; *words; words++) {
        pfl_put_quoted(out, *words);
        pfl_puts(out, words[1] ? " " : "");
    }
}

void pfl_put_pattern(struct pfl_buffer *out, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == '\n') // After a backslash it would vanish.
            pfl_puts(out, "'\n'");
        else
            pfl_putf(out, "%s%c", strchr(PLAIN "*?[]!", *pattern) || *pattern & 0x80 ? "" : "\\", *pattern);
    }
}
