// The section of one I/O log.
#pragma once

#include "subjects/io/page/parts.h"

MUST_USE pfl_error *pfl_io_put_log(struct pfl_io_section *section);
