// What all targets share. An input is one or more files: each starts with a line "==> NAME <==", and bytes before the
// first such line are a file called `input`.
#pragma once

#include "base/buffer.h"

enum { FUZZ_MOST_FILES = 20 };

struct fuzz_input {
    struct pfl_str whole;
    struct fuzz_file {
        struct pfl_str name, bytes;
    } files[FUZZ_MOST_FILES];
    size_t count; /**< At least 1. */

    /** Picks one of a target's jobs, and the options. It is a hash of the input, so every mutation picks anew. */
    uint64_t choice;
    bool all_jobs; /**< In place of that, all jobs are done with the default options. */
    bool refused;  /**< Whether any call has failed. */
};

struct fuzz_target {
    const char *name;
    void (*run)(const struct fuzz_target *target, struct fuzz_input *input);
    const char *const *jobs; /**< For recordings. NULL-terminated. */
};

/** Lists the targets and exits if there is no such one. */
const struct fuzz_target *fuzz_target_named(const char *name);

/** Makes a private folder under $TMPDIR the working folder and the home, and removes it at exit. */
void fuzz_begin(void);
/** Returns false if the target refused the input. Aborts on a finding. */
bool fuzz_run(const struct fuzz_target *target, struct pfl_str bytes, bool all_jobs);

/** For the targets: */

#define FUZZ_INPUT_FOLDER "in"
#define FUZZ_OUTPUT_FOLDER "out"

/** Aborts with a message. */
_Noreturn void fuzz_finding(const char *format, ...) PRINTF(1);
/** Whether a call succeeded. Checks its error, and frees it. */
bool fuzz_ok(struct fuzz_input *input, pfl_error *error);
/** Checks that a message says something, and is safe for a terminal. */
void fuzz_check_message(const char *message);

/** Writes all files into FUZZ_INPUT_FOLDER. False if their names clash. */
bool fuzz_write_files(const struct fuzz_input *input);
/** Writes only the first, and returns its path. */
const char *fuzz_write_first(const struct fuzz_input *input);
/** The bytes of a file by its place, or none. */
struct pfl_str fuzz_bytes(const struct fuzz_input *input, size_t index);
/** A copy with nothing after it, so that the sanitizer sees a read past its end. The caller frees it. */
char *fuzz_copy(struct pfl_str bytes);

/** A sink that appends to `out`. */
struct pfl_sink fuzz_sink(struct pfl_buffer *out, enum pfl_format format);
/** Checks whole output: JSON must parse, and text must be safe for a terminal. */
void fuzz_check_output(const struct pfl_sink *sink);
/** Options with one thread, whose warnings are checked. */
struct pfl_open_options fuzz_options(void);

typedef void fuzz_function(const struct fuzz_target *target, struct fuzz_input *input);
fuzz_function fuzz_recording, fuzz_symbolize, fuzz_cfi, fuzz_dwarf, fuzz_line_table, fuzz_proguard, fuzz_kallsyms,
    fuzz_params, fuzz_suite, fuzz_zip;
