// The checksum of a zlib stream. Logs pack so well that libdeflate 1.14 spends a quarter of its time on it.
#pragma once

#include "base/common.h"

uint32_t darshan_adler32(const void *bytes, size_t size);
