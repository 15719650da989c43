// Writes files into an output folder. Each is written under a temporary name and renamed, so none is ever seen cut.
#pragma once

#include "base/buffer.h"

/** A zeroed one is closed. */
struct pfl_folder_file {
    struct pfl_buffer path, temporary;
    int fd;
    bool open;
};

#define SCOPED_FOLDER_FILE(name) SCOPED(pfl_folder_file_free) struct pfl_folder_file name = {0}

/** Makes the folders that lead to a path. It is changed meanwhile. */
MUST_USE pfl_error *pfl_make_folders(char *path, unsigned mode);

/** Fails for a file that may not be written. rename() would replace it all the same, and so would anything as root. */
MUST_USE pfl_error *pfl_check_not_read_only(const char *path);

/** Makes the folders on the way. `name` may hold slashes, but is refused if it would lead out of `folder`. */
MUST_USE pfl_error *pfl_folder_file_create(const char *folder, const char *name, struct pfl_folder_file *out);
/** Gives the file its name, replacing any other of that name. */
MUST_USE pfl_error *pfl_folder_file_finish(struct pfl_folder_file *file);
/** Removes a file that was not finished. */
void pfl_folder_file_free(struct pfl_folder_file *file);

/** All of that for a file that is in memory. */
MUST_USE pfl_error *pfl_folder_write(const char *folder, const char *name, struct pfl_str bytes);
