// What both kinds of trace have in common: the names of their files, and the experiment that they belong to.
#pragma once

#include "import/reader.h"

/** The base name without its extensions. */
struct pfl_str litmus_stem(const char *path);

/** Whether the base name, less any wrapper's extension, matches an extended shell pattern. */
bool litmus_is_named(const char *path, const char *pattern);

/** Whether there are bytes, and each could be part of a text. */
bool litmus_is_text(struct pfl_str head);

bool litmus_is_params(const char *path, struct pfl_str head);
/** Whether it is a params.py as experiment-scripts writes them. */
bool litmus_describes_run(const char *path, struct pfl_str head);

/** Sets the source's labels from params.py and from the `key=value` parts of `stem`, and notes an unfinished run. */
MUST_USE pfl_error *litmus_describe_run(struct pfl_source *source, struct pfl_str stem);

/** Warns of a file that ends inside a record. */
MUST_USE pfl_error *litmus_check_end(struct pfl_source *source, const struct pfl_input *file, size_t record_size);
/** Notes how many records the source has, and warns if there are none. */
MUST_USE pfl_error *litmus_note_records(struct pfl_source *source, uint64_t count);
