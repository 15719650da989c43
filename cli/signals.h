// What the signals that end a program do: Ctrl-C, SIGTERM and the like.
#pragma once

#include <stdbool.h>

void handle_signals(void);

/** A signal that ends the program removes this file first. NULL for none. The path must live until then. */
void remove_on_signal(const char *path);

/** So many signals are only counted, so that work can wind down. The next ends the program. */
void defer_signals(unsigned most);
unsigned count_deferred_signals(void);
/** Whether the last of them was SIGINT, and not one that a launcher or a batch system sends. */
bool deferred_ctrl_c(void);

/** Ends the program by a signal that was deferred, if any was, so that a calling shell stops too. */
void obey_deferred_signal(void);
