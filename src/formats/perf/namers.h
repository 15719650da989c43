// What names the code of a file: its ELF file, its Breakpad symbols, or the table that the recording has of it.
#pragma once

#include "formats/perf/recording.h"

/** A zeroed one is not yet found. */
struct perf_namer {
    bool found;
    struct pfl_module *module; /**< NULL if it is no ELF file, or the one at hand is not to be trusted. */
    struct pfl_breakpad_wish breakpad;
    char made_id[PFL_GUID_SIZE]; /**< For a file that has no build id. */
    uint64_t shift;              /**< From a file offset to an ELF address, for when there is no ELF file. */
    uint64_t base;               /**< The ELF address of the first segment, or PFL_NULL_U64. */
    bool has_dwarf_trouble, lacks_names;
    const char *why_rebuilt; /**< If set, the file at its path is another build, and there is no `module`. */
};

/** Finds the namers of these binaries, all of which are BINARY_FILEs. `namers` has one for every binary. */
MUST_USE pfl_error *perf_find_namers(struct pfl_scan *scan, const uint32_t *binaries, size_t count,
                                     struct perf_namer *namers);

/** Replaces `places` with the functions at the offset in `row->address`, and sets the row's addresses. */
MUST_USE pfl_error *perf_name_offset(struct pfl_scan *scan, struct perf_namer *namer, struct frames_row *row,
                                     struct pfl_places *places);

/** Sets what a row of `binaries` says of the names. Returns the word for its column `symbols`. */
const char *perf_describe_namer(const struct perf_namer *namer, const struct perf_binary *binary,
                                struct binaries_row *row);

/** Tells of the Breakpad symbols that were missed, or are damaged. */
MUST_USE pfl_error *perf_count_namer_losses(struct pfl_scan *scan, const struct perf_namer *namers, size_t count);
