// What names the code of a file: its ELF file, its Breakpad symbols, or the table that the recording has of it.
#pragma once

#include "formats/perf/recording.h"

/** A zeroed one is not yet found. */
struct perf_symbolizer {
    bool found;
    struct pfl_module *module; /**< NULL if it is no ELF file, or the one at hand is not to be trusted. */
    struct pfl_breakpad_wish breakpad;
    char made_id[PFL_GUID_SIZE]; /**< For a file that has no build id. */
    uint64_t shift;              /**< From a file offset to an ELF address, for when there is no ELF file. */
    uint64_t base;               /**< The ELF address of the first segment, or PFL_NULL_U64. */
    bool is_base_guessed;
    const char *why_rebuilt; /**< If set, the file at its path is another build, and there is no `module`. */
};

/** Finds the symbolizers of these binaries, all of which are BINARY_FILEs. `symbolizers` has one for every binary. */
MUST_USE pfl_error *perf_find_symbolizers(const struct perf_recording *recording, const struct pfl_job *job,
                                          const uint32_t *binaries, size_t count, struct perf_symbolizer *symbolizers);

/** Replaces `places` with the functions at the offset in `row->address`, and sets the row's addresses. */
MUST_USE pfl_error *perf_name_offset(const struct perf_recording *recording, const struct perf_symbolizer *symbolizer,
                                     bool with_lines, struct frames_row *row, struct pfl_places *places);

/** Sets what a row of `binaries` says of the names. Returns the word for its column `symbols`. */
const char *perf_describe_symbolizer(const struct perf_symbolizer *symbolizer, const struct perf_binary *binary,
                                     struct binaries_row *row);
