// What `record` asks of perf about waiting, and the thinning of that while a program switches very often.
#pragma once

#include "run/words.h"

/** How much is recorded of waiting. Each level adds to the one before. */
enum record_waiting { RECORD_NO_WAITING, RECORD_SWITCHES, RECORD_SWITCH_STACKS, RECORD_WAKERS };

/** The most that is worth a trial. `user_only`: the kernel may not be sampled. */
enum record_waiting record_most_waiting(const struct pfl_record_options *options, bool user_only);
void record_put_waiting(enum record_waiting level, struct pfl_words *out);

struct record_thinning;

/**
 * Call it before a descendant runs `command`, a perf that writes `path`. It watches that perf from a thread of its own.
 * `*out` stays NULL if there is nothing to thin.
 */
MUST_USE pfl_error *record_thinning_start(const struct pfl_words *command, const char *path,
                                          struct record_thinning **out);
void record_thinning_stop(struct record_thinning **thinning);
