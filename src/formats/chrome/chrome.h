// Chrome's trace JSON, which PyTorch, clang, Node and many others write. docs/chrome.md describes it.
#pragma once

#include "import/reader.h"

extern const struct pfl_reader pfl_chrome_reader;

bool chrome_guess(const char *path, struct pfl_str head);
