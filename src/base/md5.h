// MD5 (RFC 1321), by which DWARF 5 identifies source files. It is no protection against a forgery.
#pragma once

#include "base/buffer.h"

enum { PFL_MD5_SIZE = 16 };

struct pfl_md5 {
    uint8_t bytes[PFL_MD5_SIZE];
};

struct pfl_md5 pfl_md5_of(struct pfl_str text);
