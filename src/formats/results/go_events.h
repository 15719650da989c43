// `go test -json` wraps the text of `go test` in events. An event is not a line, and packages may interleave.
#pragma once

#include "formats/results/parsed_file.h"

/** For each line of the unwrapped text, the number of the line in the file where it ends. */
typedef VEC(size_t) pfl_go_line_numbers;

/** Replaces the file's text by that of each package in turn. Text without events stays, and `out` stays empty. */
MUST_USE pfl_error *pfl_go_unwrap_events(struct pfl_parsed_file *file, pfl_go_line_numbers *out);
