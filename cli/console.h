// What goes to stderr: errors, warnings, and a line of progress on a terminal.
#pragma once

#include "base/error.h"

/** `results_visible`: the results may end up on the terminal too, as they do through a pipe. */
void console_begin(bool results_visible);
/** Erases the line of progress, as anything else on the terminal must first. */
void console_clear(void);
/** Results have begun to appear, so progress would get in their way. */
void console_yield(void);
/** A page on the terminal will show the warnings, so they need not appear there twice. */
void console_leave_warnings_to_page(void);
/** From now on, a warning is told only once. */
void console_skip_repeats(void);
/** Says how many warnings were left out because they were like earlier ones. */
void console_end(void);
void console_error(const pfl_error *error);
/** Whether any error has been shown. */
bool console_saw_error(void);

// The callbacks of pfl_open_options and pfl_record_options.
void console_note(void *user, const char *message);
void console_warn(void *user, bool failed, const char *message, const char *hint);
bool console_progress(void *user, const char *activity, const char *path, double fraction);

/** Safe in a signal handler. */
int64_t console_now_ms(void);

bool console_takes_color(int fd);
/** The columns of the terminal at `fd`, or 0. */
unsigned console_width(int fd);
