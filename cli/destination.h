// Where results go: stdout, or a file that is written under a temporary name and renamed once it is whole.
#pragma once

#include "base/buffer.h"
#include "cli/options.h"

struct destination {
    struct pfl_sink sink;
    int fd;
    struct pfl_buffer temporary, target; /**< Empty unless there is a file to rename. */
    const char *path;                    /**< The regular file that is replaced, or NULL. */
    const char *export_format;
    VEC(const char *) inputs; /**< With the files that options name, and a NULL. */
    bool existed;
    bool reader_left; /**< The other end of a pipe was closed. */
};

MUST_USE pfl_error *destination_open(const struct settings *settings, const char *const *inputs,
                                     struct destination *out);

/** An earlier output that lies in an input folder is not read. */
MUST_USE pfl_error *destination_leave_out(const struct destination *destination, pfl_trace *trace);

/** Keeps the file unless `outcome` says that it is not whole. Returns the outcome of it all. */
MUST_USE pfl_error *destination_close(struct destination *destination, pfl_error *outcome);

/** Fails as destination_open() would for a format that does not exist. */
MUST_USE pfl_error *check_format(const struct settings *settings);

/** What `--format` calls it, or NULL past the last format. */
const char *format_name(enum pfl_format format);
