// Folded stacks, as flame graph tools read them: "ROOT;...;LEAF WEIGHT" on each line, with no header, unit or times.
#pragma once

#include "import/reader.h"

#define FOLDED_USUAL_NAME "*.@(folded|collapsed)"

extern const struct pfl_reader pfl_folded_reader;

/** Takes the number off the end of a line, and the blanks before it. False if its last word is no number. */
bool folded_take_weight(struct pfl_str *line, long double *out);
/** Takes the first frame off a stack, and the semicolon after it. */
struct pfl_str folded_take_frame(struct pfl_str *stack);
/** What a frame's text says: its function, and perhaps its place and its kind. */
MUST_USE pfl_error *folded_parse_frame(struct pfl_dict *names, struct pfl_str text, struct frames_row *out,
                                       bool *is_inlined);

static inline bool folded_is_comment(struct pfl_str line)
{
    return pfl_str_starts(line, "# ") || pfl_str_is(line, "#");
}

bool folded_guess(const char *path, struct pfl_str head);
