// Tells the files that seem to be benchmark results, though no reader takes them, from the notes and logs beside them.
#pragma once

#include "import/reader.h"

struct pfl_lookalike {
    const char *why;    /**< NULL if the file does not seem to be results. */
    const char *remedy; /**< NULL if the user has been warned of it already. */
    bool is_sure;       /**< Otherwise it seems so only among result files. */
    bool may_be_a_copy; /**< A tool writes it beside a file that we read, under the same stem. */
    bool is_no_result;  /**< It is another profiler's file, and worth a word only if nothing else is found. */
    const struct pfl_reader *part_of; /**< It does not count if anything in this format is read. May be NULL. */
};

/** `only` is the format that the user asked for, or NULL. */
struct pfl_lookalike pfl_lookalike_of(const char *path, struct pfl_str head, const struct pfl_reader *only);

/** Results in such a file are an example, and no measurement. */
bool pfl_is_named_as_readme(const char *path);

/** Whether the name is that of a document, of source code or of a hidden file. */
bool pfl_is_named_as_document(const char *path);

/** The same, or that of a log or of a description of the run. */
bool pfl_is_named_as_companion(const char *path);

/** Whether result files commonly have such a name. */
bool pfl_is_named_as_results(const char *path);
