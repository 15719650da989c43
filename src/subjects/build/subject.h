// clang's -ftime-trace files: which headers and templates a build spends its time on.
#pragma once

#include "subjects/pages.h"
#include "subjects/subject.h"

extern const struct pfl_subject pfl_build_subject;

MUST_USE pfl_error *build_write_pages(const struct pfl_pages *pages, struct pfl_page *page);
