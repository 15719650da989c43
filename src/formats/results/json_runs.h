// What the readers of other tools' JSON share: a file may hold several runs, and a run may repeat a name.
#pragma once

#include "formats/results/json_values.h"

typedef VEC(struct pfl_str) pfl_json_runs;

/**
 * Lists the objects in the file's text that have the key `list`, which is given with its quotes. What was printed
 * around them is passed over. A fault is an error, or with --salvage a loss: what comes before it can be read.
 */
MUST_USE pfl_error *pfl_json_find_runs(struct pfl_parsed_file *file, const char *list, pfl_json_runs *out);

/** The same for a tool that writes arrays: lists the items of those that start with an object and hold the `key`. */
MUST_USE pfl_error *pfl_json_find_entries(struct pfl_parsed_file *file, const char *key, pfl_json_runs *out);

/** The name of the result that is the `place`th of its name, from 1: "NAME", "NAME #2" and so on. */
MUST_USE pfl_error *pfl_numbered_name(struct pfl_parsed_file *file, struct pfl_str name, uint32_t place,
                                      struct pfl_str *out);

/** Numbers a name until it is not in `taken` under this `group`, and adds it. */
MUST_USE pfl_error *pfl_take_unused_name(struct pfl_parsed_file *file, struct pfl_map *taken, pfl_name group,
                                         struct pfl_str *name);

/** Fails unless some series has a run, be it one that failed, or a summary. */
MUST_USE pfl_error *pfl_json_check_measured(const struct pfl_parsed_file *file);
