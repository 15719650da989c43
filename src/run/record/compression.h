// Tells a perf whose -z cannot be trusted.
#pragma once

#include "run/record/recording.h"

/** `trial` is a small recording that perf has just made with -z. */
MUST_USE pfl_error *record_is_compression_faulty(struct pfl_recording *recording, const char *trial, bool *out);
