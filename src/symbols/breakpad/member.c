#include "symbols/breakpad/member.h"

#include <inttypes.h>

#include "symbols/cache.h"

/** A smaller member unpacks in about a tenth of a second, which is not worth the room. */
enum { SMALLEST_KEPT = 32 << 20, SECONDS_KEPT = 7 * 24 * 3600 };

#define FOLDER "unpacked-symbols"

// The zip's own checksum shows a copy that is stale or damaged.
static pfl_error *open_kept(const char *kept, const struct pfl_zip_entry *entry, const struct pfl_job *job,
                            struct pfl_input *out)
{
    TRY(pfl_input_open(kept, out));
    return pfl_zip_entry_check(entry, out, job);
}

static pfl_error *open_contents(const struct pfl_input *zip, const struct pfl_zip_entry *entry,
                                const struct pfl_job *job, struct pfl_sym_text *text)
{
    SCOPED_BUFFER(kept);
    if (!pfl_zip_entry_is_packed(entry) || entry->size < SMALLEST_KEPT || !text->place ||
        !pfl_cache_path(&kept, FOLDER "/%016" PRIx64, text->place))
        return pfl_zip_entry_open(zip, entry, text->path.at, job, &text->input);
    pfl_error *error = open_kept(kept.at, entry, job, &text->input);
    text->input.path = text->path.at;
    if (!error || error->code == PFL_CANCELLED)
        return error;
    pfl_error_free(error);
    pfl_input_close(&text->input);
    TRY(pfl_zip_entry_open(zip, entry, text->path.at, job, &text->input));
    pfl_cache_prune(FOLDER, SECONDS_KEPT);
    pfl_cache_copy(kept.at, &text->input, false);
    return NULL;
}

pfl_error *pfl_sym_member_open(const struct pfl_input *zip, const struct pfl_zip_entry *entry, const char *path,
                               const struct pfl_job *job, struct pfl_sym_text *out)
{
    pfl_buffer_set(&out->path, "%s", path);
    TRY(pfl_buffer_check(&out->path));
    TRY(pfl_sym_check_size(path, entry->size));
    pfl_sym_text_stamp(out, zip, entry->name);
    TRY(open_contents(zip, entry, job, out));
    return pfl_sym_text_begin(out, job);
}
