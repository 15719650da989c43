// Breakpad counts addresses from a file's first segment. Without the ELF file, the mappings must tell where that is.
#pragma once

#include "formats/perf/recording.h"

/** What turns the file offsets of a binary's code into such addresses. False if its first segment was not recorded. */
bool perf_recorded_shift(const struct perf_recording *recording, uint32_t binary, uint64_t *out);

/** The same, supposing that the code's mapping starts at the page of the lowest address that has a symbol. */
uint64_t perf_guessed_shift(const struct perf_binary *binary, uint64_t lowest_address);

/** The address of the first segment in the terms of the binary's recorded table. */
uint64_t perf_table_base(const struct perf_recording *recording, uint32_t binary);
