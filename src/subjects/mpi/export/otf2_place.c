#include "subjects/mpi/export/otf2_place.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/mark.h"

static const char anchor_name[] = "traces.otf2";

pfl_error *otf2_place_begin(const char *folder, const char *source, struct otf2_place *out)
{
    out->folder = folder;
    SCOPED_BUFFER(anchor);
    pfl_buffer_set(&anchor, "%s/%s", folder, anchor_name);
    TRY(pfl_buffer_check(&anchor));
    struct stat earlier, input;
    if (stat(anchor.at, &earlier) != 0 || !pfl_mark_read(anchor.at, NULL))
        return NULL;
    if (stat(source, &input) == 0 && input.st_dev == earlier.st_dev && input.st_ino == earlier.st_ino)
        return pfl_fail(PFL_USAGE, anchor.at, "choose another folder", "is an input, and would be overwritten");
    TRY(pfl_check_not_read_only(anchor.at));
    // The name is always the same, so that the writer replaces what an interrupted export left.
    pfl_buffer_set(&out->staging, "%s/.perfloom-new", folder);
    return pfl_buffer_check(&out->staging);
}

// Moves a file to the same name under `to`, or removes it if that is NULL.
static pfl_error *move_file(const char *from, const char *to, const char *prefix, const char *name)
{
    SCOPED_BUFFER(source);
    SCOPED_BUFFER(target);
    pfl_buffer_set(&source, "%s/%s%s", from, prefix, name);
    pfl_buffer_set(&target, "%s/%s%s", to ? to : from, prefix, name);
    TRY(pfl_buffer_check(source.failed ? &source : &target));
    return (to ? rename(source.at, target.at) : unlink(source.at)) == 0 ? NULL : pfl_write_error(target.at, errno);
}

static int is_location_file(const struct dirent *entry)
{
    return fnmatch("+([0-9]).@(evt|def)", entry->d_name, FNM_EXTMATCH) == 0;
}

static pfl_error *move_location_files(const char *from, const char *to)
{
    SCOPED_BUFFER(folder);
    SCOPED_FREE struct dirent **entries = NULL;
    int count = scandir(pfl_buffer_set(&folder, "%s/traces", from), &entries, is_location_file, NULL);
    pfl_error *error = count < 0 ? pfl_write_error(pfl_buffer_cstr(&folder), errno) : NULL;
    for (int i = 0; i < count; i++) {
        error = error ? error : move_file(from, to, "traces/", entries[i]->d_name);
        free(entries[i]);
    }
    return error;
}

// The anchor goes first and comes last, so that no reader sees a mix of two archives.
static pfl_error *replace_archive(const char *folder, const char *staging)
{
    SCOPED_BUFFER(locations);
    pfl_buffer_set(&locations, "%s/traces/", folder);
    TRY(pfl_buffer_check(&locations));
    TRY(pfl_make_folders(locations.at, 0777));
    TRY(move_file(folder, NULL, "", anchor_name));
    TRY(move_location_files(folder, NULL));
    TRY(move_location_files(staging, folder));
    TRY(move_file(staging, folder, "", "traces.def"));
    return move_file(staging, folder, "", anchor_name);
}

pfl_error *otf2_place_end(struct otf2_place *place, pfl_error *outcome)
{
    SCOPED_BUFFER(path);
    if (place->staging.size) {
        outcome = outcome ? outcome : replace_archive(place->folder, place->staging.at);
        rmdir(pfl_buffer_set(&path, "%s/traces", place->staging.at));
        rmdir(place->staging.at);
    }
    if (!outcome)
        pfl_mark_write(pfl_buffer_set(&path, "%s/%s", place->folder, anchor_name), (struct pfl_mark){0});
    pfl_buffer_free(&place->staging);
    return outcome;
}
