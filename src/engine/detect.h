// Tells what a file is from its first bytes. This is the one place that lists the readers.
#pragma once

#include "import/reader.h"

/** NULL after the last. */
const struct pfl_reader *pfl_reader_at(size_t index);

/** Sets `out` to a hint: `before`, the titles of all formats, and `after`. Returns its text. */
const char *pfl_name_formats(struct pfl_buffer *out, const char *before, const char *after);

/** Registers the readers' tables. Only while the library starts. */
void pfl_register_formats(void);

/** The reader that knows these bytes, or NULL. Packed files have none. */
const struct pfl_reader *pfl_detect(const char *path, struct pfl_str head);

/** Whether a file that has no reader by its first bytes may hold benchmark results further on. */
bool pfl_may_hide_results(const char *path, struct pfl_str head);

/** The reader whose runs such a file describes, or NULL. */
const struct pfl_reader *pfl_detect_description(const char *path, struct pfl_str head);

/** Whether it is an archive, or in a wrapper. */
bool pfl_is_packed(struct pfl_str head);

/** Whether the name says that this is a recording, so that passing it over would hide damage. */
bool pfl_has_usual_name(const char *path, const struct pfl_reader *only);

/** Whether a file is a recording, a part of one, or could hold one. */
bool pfl_is_of_a_recording(const char *path, struct pfl_str head);

/** The same for a member of an archive, or whether it may be benchmark results. */
bool pfl_is_worth_unpacking(const char *path, struct pfl_str head);

/** Says what a file that is no recording seems to be. */
FAILURE pfl_unknown_file(const char *path, struct pfl_str head);

/** The reader of Go's benchmark lines or a harness's JSON among what a program has printed, or NULL. */
MUST_USE pfl_error *pfl_detect_printed_results(const struct pfl_input *input, const struct pfl_job *job,
                                               const struct pfl_reader **out);
