// The debug sections of one ELF file. Those that are compressed are inflated when they are first needed.
#pragma once

#include "base/job.h"
#include "symbols/elf_file.h"

enum pfl_section_kind {
    PFL_DEBUG_ENTRIES,
    PFL_DEBUG_STR,
    PFL_DEBUG_LINE,
    PFL_DEBUG_ABBREV,
    PFL_DEBUG_RANGES,
    PFL_DEBUG_RNGLISTS,
    PFL_DEBUG_LINE_STR,
    PFL_DEBUG_STR_OFFSETS,
    PFL_DEBUG_ADDR,
    PFL_DEBUG_CU_INDEX,
    PFL_DEBUG_SECTIONS
};

struct pfl_section {
    struct pfl_str bytes; /**< Once it is loaded. None if it is missing or damaged. One of strings ends with a NUL. */
    struct pfl_str stored;
    uint64_t size; /**< Once it is inflated. */
    enum { PFL_STORED_PLAIN, PFL_STORED_ZLIB, PFL_STORED_ZSTD } packing;
    bool is_mapped, is_loaded;
    void *inflated;
    struct pfl_lazy_info *lazy; /**< If it is set, most of `bytes` is filled only on demand. */
};

/** A zeroed one has none. */
struct pfl_sections {
    struct pfl_section of[PFL_DEBUG_SECTIONS];
    bool big_endian;
};

/** Reads only the section headers. `suffix` is ".dwo" or "". The file must outlive the sections. */
void pfl_sections_find(const struct pfl_elf *file, const char *suffix, struct pfl_sections *out);
void pfl_sections_free(struct pfl_sections *sections);

/** Loads all, or all but the line programs, several at once. `job` may be NULL. */
MUST_USE pfl_error *pfl_sections_load(struct pfl_sections *sections, const struct pfl_job *job, bool with_lines);

/** Lets the system drop stored bytes from this process's memory. They stay readable. */
void pfl_section_release(const struct pfl_section *section, size_t from, size_t to);

/** Does `work` for each index, on the job's threads or, without a job, on this one. Each index is its own slot. */
MUST_USE pfl_error *pfl_work_on_each(const struct pfl_job *job, void *context, size_t count,
                                     pfl_error *(*work)(void *context, size_t index, unsigned slot));
