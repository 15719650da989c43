/** Replacing a file without losing work: the rules of the command's `-o`. Conventions are those of perfloom.h. */
#ifndef PERFLOOM_OUTPUT_H
#define PERFLOOM_OUTPUT_H

#include "perfloom.h"

#ifdef __cplusplus
extern "C" {
#endif

struct pfl_output_options {
    size_t size;
    const char *const *inputs; /**< NULL-terminated: the files and folders that the output is made from. May be NULL. */
    const char *export_format; /**< As for pfl_export(). NULL for any other output. */
    bool leaves_out;           /**< The caller uses pfl_leave_out(), so an earlier output in a folder is no input. */
};

/** Fails with PFL_USAGE if `path` is an input, a recording, benchmark results or read-only. It need not exist. */
PFL_API pfl_error *pfl_check_output(const char *path, const struct pfl_output_options *options);

/** Takes the file at `path` out of the sources of a trace that is not yet in use. Fails if none would remain. */
PFL_API pfl_error *pfl_leave_out(pfl_trace *trace, const char *path);

/** Marks a finished file as an output of these inputs, which pfl_check_output() lets be replaced whatever it holds. */
PFL_API void pfl_mark_output(const char *path, const char *const *inputs);

#ifdef __cplusplus
}
#endif

#endif
