// Which tables a trace may have rows in, found without a scan.
#pragma once

#include "engine/trace.h"

/** Opens the first `most` sources. With `keep_going`, those that are damaged are passed over. */
MUST_USE pfl_error *pfl_survey_tables(pfl_trace *trace, size_t most, bool keep_going, pfl_table_bits *out);
