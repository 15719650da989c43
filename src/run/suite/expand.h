// Placeholders such as {config} in a suite's texts, and what they stand for.
#pragma once

#include "run/suite/suite.h"
#include "run/words.h"

/** What the placeholders stand for in one place. Those that are NULL have no meaning there. */
struct pfl_scope {
    const struct pfl_suite *suite;
    struct pfl_suite_entry entry;
    const char *build, *port, *unique, *file, *results;
    const struct pfl_words *files;
    bool in_variable; /**< A variable's value may use only the built-in placeholders. */
};

/** A text in pieces: each is literal, or the name of a placeholder. */
struct pfl_piece {
    struct pfl_str text;
    bool is_placeholder;
};

/** Takes the piece that starts `*text`. A text from the command line, which has no line, knows only {build} and
 * {results}. */
struct pfl_piece pfl_take_piece(const char **text, unsigned line);

/** Adds the words that a placeholder stands for: one, unless it is a list. */
MUST_USE pfl_error *pfl_look_up(const struct pfl_scope *scope, struct pfl_str name, unsigned line,
                                struct pfl_words *out);

/** Appends the text with its placeholders replaced. The words of a list get blanks between. */
MUST_USE pfl_error *pfl_expand_text(const struct pfl_scope *scope, const char *text, unsigned line,
                                    struct pfl_buffer *out);
/** Adds one word, or those of a list if the text is nothing but its placeholder. */
MUST_USE pfl_error *pfl_expand_word(const struct pfl_scope *scope, const char *text, unsigned line,
                                    struct pfl_words *out);
/** The same for each text of a node, which may be NULL. */
MUST_USE pfl_error *pfl_expand_words(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_words *out);

/** Appends JSON. A variable that stands alone keeps its type, and a list within a list is spliced into it. */
MUST_USE pfl_error *pfl_expand_json(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_buffer *out);
/** Appends a text as text, and a list or a mapping as JSON. */
MUST_USE pfl_error *pfl_expand_value(const struct pfl_scope *scope, const struct pfl_yaml *node,
                                     struct pfl_buffer *out);
