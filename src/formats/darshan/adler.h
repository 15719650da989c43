// The checksum of a zlib stream. Logs pack so well that libdeflate 1.14 spends a quarter of its time on it.
#pragma once

#include "base/common.h"

enum { DARSHAN_EMPTY_ADLER = 1 };

/** Goes on from the checksum of the bytes `before`. */
uint32_t darshan_adler32(uint32_t before, const void *bytes, size_t size);
