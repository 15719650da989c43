// The settings with which Node, Java, Python and .NET name the code that they generate.
#pragma once

#include "run/record/recording.h"
#include "run/words.h"

/** Appends `env NAME=VALUE...`, to go before a command. What the user has set stays in force. */
MUST_USE pfl_error *record_put_runtime_settings(struct pfl_recording *recording, struct pfl_words *out);

/** Whether the user has asked some runtime for a perf map, and so expects to find it in /tmp. */
bool record_user_wants_maps(void);
