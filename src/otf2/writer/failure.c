// What went wrong, in words.
#include <stdio.h>

#include "otf2/writer/writer.h"

const char *pfl_otf2_status_text(pfl_otf2_status status)
{
    static const char *const texts[] = {
        [PFL_OTF2_OK] = "no error",
        [PFL_OTF2_INVALID] = "an argument is wrong, or the call is not for this writer or this process",
        [PFL_OTF2_TIME_BACKWARDS] = "the time is before the last one of this location; use a monotonic clock",
        [PFL_OTF2_TOO_LARGE] = "the record does not fit in a chunk; open the archive with larger chunks",
        [PFL_OTF2_CLOSED] = "the writer or the archive has been closed",
        [PFL_OTF2_EXISTS] = "the archive or the location exists already; remove it, or choose another",
        [PFL_OTF2_NO_PRIMARY] = "there is no archive to join; wait until the primary has opened it",
        [PFL_OTF2_INCOMPLETE] = "a part of the archive is missing; close the primary after all other processes",
        [PFL_OTF2_DROPPED] = "pre_flush refused a flush, and records were dropped",
        [PFL_OTF2_WRITE_FAILED] = "a file cannot be written; check the folder and the space on its disk",
        [PFL_OTF2_NO_MEMORY] = "out of memory",
        [PFL_OTF2_CALLBACK_FAILED] = "a flush callback failed",
    };
    return (unsigned)status < COUNT_OF(texts) ? texts[status] : "unknown status";
}

void otf2_explain(pfl_otf2_archive *archive, const char *file, const char *cause)
{
    const char *folder = archive->folder ? archive->folder : "";
    snprintf(archive->failure, sizeof archive->failure, "%s%s%s%s%s", folder,
             *file && !pfl_str_ends(pfl_cstr(folder), "/") ? "/" : "", file, *folder ? ": " : "", cause);
}

pfl_otf2_status otf2_fail(pfl_otf2_archive *archive, pfl_otf2_status status, const char *file, const char *cause)
{
    pthread_mutex_lock(&archive->lock);
    if (!archive->status) {
        archive->status = status;
        otf2_explain(archive, file, cause);
    }
    pthread_mutex_unlock(&archive->lock);
    return status;
}

pfl_otf2_status otf2_write_failed(pfl_otf2_archive *archive, const char *file, int number)
{
    char reason[128], cause[160];
    snprintf(cause, sizeof cause, "cannot be written: %s", strerror_r(number, reason, sizeof reason));
    return otf2_fail(archive, PFL_OTF2_WRITE_FAILED, file, cause);
}

const char *pfl_otf2_failure(pfl_otf2_archive *archive)
{
    if (!archive)
        return pfl_otf2_status_text(PFL_OTF2_NO_MEMORY);
    pthread_mutex_lock(&archive->lock);
    const char *text = *archive->failure ? archive->failure : NULL;
    pthread_mutex_unlock(&archive->lock);
    return text;
}
