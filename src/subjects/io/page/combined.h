// The section of several I/O logs together.
#pragma once

#include "subjects/io/page/parts.h"

MUST_USE pfl_error *pfl_io_put_combined(struct pfl_io_section *section);
