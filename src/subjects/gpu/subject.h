// PyTorch's traces of GPUs: why the GPU is idle, and which rank the others wait for. See docs/gpu.md.
#pragma once

#include "subjects/pages.h"
#include "subjects/subject.h"

extern const struct pfl_subject pfl_gpu_subject;

MUST_USE pfl_error *gpu_write_pages(const struct pfl_pages *pages, struct pfl_page *page);
