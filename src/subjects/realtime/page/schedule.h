// The page of schedules: a row for each task, or among many runs for each run.
#pragma once

#include "subjects/pages.h"

MUST_USE pfl_error *pfl_write_schedule_pages(const struct pfl_pages *pages, struct pfl_page *output);
