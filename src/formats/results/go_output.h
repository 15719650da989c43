// Parses the lines that `go test -bench` prints, among which are the benchmarks' own prints and crashes.
#pragma once

#include "formats/results/parsed_file.h"

enum pfl_go_kind {
    PFL_GO_RESULT,         /**< `text` is values with their units. */
    PFL_GO_FAILURE,        /**< `text` says why. */
    PFL_GO_PACKAGE_FAILED, /**< Outside any benchmark. `text` is the rest of the line. */
    PFL_GO_SETTING,        /**< `name` is the key, and `text` its value. */
    PFL_GO_PRINTED_KEY,    /**< `name` looks like a key, but a benchmark printed it. */
    PFL_GO_UNIT,           /**< `text` follows the word Unit. */
    PFL_GO_BAD_LINE,       /**< `text` says why. */
};

struct pfl_go_item {
    enum pfl_go_kind kind;
    struct pfl_str name, text;
    size_t line;
};

/** Gives the items of the file's text in order, and leaves its lines where they were. */
MUST_USE pfl_error *pfl_go_parse_output(struct pfl_parsed_file *file,
                                        pfl_error *(*take)(void *user, const struct pfl_go_item *), void *user);

/** Whether a line shows that Go benchmarks were run, in plain text or under -json. */
bool pfl_go_shows_benchmarks(struct pfl_str line);
