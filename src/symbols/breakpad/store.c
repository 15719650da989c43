#include "symbols/breakpad/store.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/archive.h"
#include "symbols/breakpad/member.h"
#include "symbols/breakpad/record.h"

static const char store_hint[] = "--symbols takes a folder or a zip of Breakpad symbols, or one .sym file";

/** A file that has the module's name, or is known to have its id. */
struct candidate {
    const char *path;
    struct pfl_str id; /**< Empty if only its first line can tell. */
    const struct pfl_zip_entry *entry;
};

struct candidates {
    VEC(struct candidate) list;
    struct pfl_arena paths;
};

static void free_candidates(struct candidates *candidates)
{
    free(candidates->list.at);
    pfl_arena_free(&candidates->paths);
}

static pfl_error *open_single_file(struct pfl_sym_store *store)
{
    struct pfl_caller nobody = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = {&nobody}; // Nothing cancels it.
    SCOPED(pfl_sym_text_close) struct pfl_sym_text text = {0};
    pfl_error *error = pfl_sym_text_open(store->path, &job, &text);
    if (error)
        return error->code == PFL_CORRUPT ? pfl_error_with_hint(error, store_hint) : error;
    store->kind = PFL_STORE_FILE;
    pfl_buffer_set(&store->id, "%s", text.id.at);
    pfl_buffer_set(&store->module, "%s", text.name.at);
    return pfl_buffer_check(store->id.failed ? &store->id : &store->module);
}

pfl_error *pfl_sym_store_open(const char *path, bool salvage, struct pfl_sym_store *out)
{
    out->path = path;
    struct stat status;
    if (stat(path, &status) != 0)
        return pfl_error_with_hint(pfl_read_error(path, errno),
                                   strstr(path, "://") ? "give a URL to --symbol-server" : store_hint);
    if (S_ISDIR(status.st_mode))
        return NULL;
    TRY(pfl_input_open(path, &out->zip));
    char bytes[PFL_HEAD_SIZE];
    struct pfl_str head = {bytes, MIN(out->zip.size, sizeof bytes)};
    TRY(pfl_input_read(&out->zip, 0, bytes, head.size, "the header"));
    if (pfl_is_zip(head)) {
        out->kind = PFL_STORE_ZIP;
        pfl_error *error = pfl_zip_directory_read(&out->zip, &out->directory);
        out->damage = error && salvage && pfl_error_blames_input(error) ? TAKE(error) : NULL;
        return error;
    }
    pfl_input_close(&out->zip);
    if (pfl_is_tar(head) || strstr(pfl_base_name(path), ".tar.") || pfl_str_ends(pfl_cstr(path), ".tgz"))
        return pfl_fail(PFL_UNSUPPORTED, path, "unpack it, and give the folder to --symbols",
                        "is a tar archive, whose members cannot be read in place");
    return open_single_file(out);
}

void pfl_sym_store_close(struct pfl_sym_store *store)
{
    pfl_input_close(&store->zip);
    pfl_zip_directory_free(&store->directory);
    pfl_buffer_free(&store->id);
    pfl_buffer_free(&store->module);
    pfl_error_free(store->damage);
}

// The name of the folder that a file is in, if that is a debug id.
static struct pfl_str id_in_path(const char *path)
{
    const char *end = strrchr(path, '/'), *start = end;
    while (end && start > path && start[-1] != '/')
        start--;
    struct pfl_str folder = {start, end ? (size_t)(end - start) : 0};
    return pfl_is_debug_id(folder) ? folder : (struct pfl_str){0};
}

static bool is_id(struct pfl_str id, const struct pfl_sym_name *name)
{
    return id.size && id.size == strlen(name->id) && strncasecmp(id.at, name->id, id.size) == 0;
}

static pfl_error *offer(struct candidates *candidates, const struct pfl_buffer *path, const struct pfl_zip_entry *entry)
{
    const char *copy = path->failed ? NULL : pfl_arena_copy(&candidates->paths, pfl_buffer_str(path));
    return copy ? VEC_PUSH(&candidates->list, (struct candidate){copy, id_in_path(copy), entry}) : pfl_no_memory();
}

static pfl_error *offer_if_there(struct candidates *candidates, struct pfl_buffer *path)
{
    struct stat status;
    bool there = stat(pfl_buffer_cstr(path), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
    return there ? offer(candidates, path, NULL) : pfl_buffer_check(path);
}

static pfl_error *list_folder(const struct pfl_sym_store *store, const struct pfl_sym_name *name,
                              struct candidates *out)
{
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(builds);
    const char *slash = pfl_str_ends(pfl_cstr(store->path), "/") ? "" : "/";
    const char *folder = pfl_buffer_set(&builds, "%s%s%s", store->path, slash, name->module.at);
    TRY(pfl_buffer_check(&builds));
    if (name->id[0]) {
        pfl_buffer_set(&path, "%s/%s/%s", folder, name->id, name->file.at);
        TRY(offer_if_there(out, &path));
    }
    DIR *listing = out->list.count ? NULL : opendir(folder);
    pfl_error *error = NULL;
    for (const struct dirent *entry; listing && !error && (entry = readdir(listing));) {
        pfl_buffer_set(&path, "%s/%s/%s", folder, entry->d_name, name->file.at);
        error = pfl_is_debug_id(pfl_cstr(entry->d_name)) ? offer_if_there(out, &path) : NULL;
    }
    if (listing)
        closedir(listing);
    TRY(error);
    pfl_buffer_set(&path, "%s%s%s", store->path, slash, name->file.at);
    return offer_if_there(out, &path);
}

static pfl_error *list_zip(const struct pfl_sym_store *store, const struct pfl_sym_name *name, struct candidates *out)
{
    SCOPED_BUFFER(path);
    for (size_t i = 0; i < store->directory.entries.count; i++) {
        const struct pfl_zip_entry *entry = &store->directory.entries.at[i];
        if (strcmp(pfl_base_name(entry->name), name->file.at) == 0) {
            pfl_buffer_set(&path, "%s/%s", store->path, entry->name);
            TRY(offer(out, &path, entry));
        }
    }
    return NULL;
}

static pfl_error *list_candidates(const struct pfl_sym_store *store, const struct pfl_sym_name *name,
                                  struct candidates *out)
{
    if (store->kind != PFL_STORE_FILE)
        return store->kind == PFL_STORE_ZIP ? list_zip(store, name, out) : list_folder(store, name, out);
    struct candidate only = {store->path, pfl_buffer_str(&store->id)};
    bool fits = is_id(only.id, name) || strcmp(store->module.at, name->module.at) == 0;
    return fits ? VEC_PUSH(&out->list, only) : NULL;
}

static pfl_error *try_candidate(const struct pfl_sym_store *store, const struct candidate *candidate, const char *id,
                                const struct pfl_job *job, struct pfl_sym_outcome *outcome)
{
    SCOPED(pfl_sym_text_close) struct pfl_sym_text text = {0};
    TRY(candidate->entry ? pfl_sym_member_open(&store->zip, candidate->entry, candidate->path, job, &text)
                         : pfl_sym_text_open(candidate->path, job, &text));
    return pfl_sym_accept(&text, id, job, outcome);
}

pfl_error *pfl_sym_store_search(const struct pfl_sym_store *store, const struct pfl_sym_name *name,
                                const struct pfl_job *job, struct pfl_sym_outcome *outcome)
{
    if (store->damage)
        return pfl_sym_note_failure(outcome, pfl_error_copy(store->damage));
    SCOPED(free_candidates) struct candidates candidates = {0};
    TRY(list_candidates(store, name, &candidates));
    size_t count = candidates.list.count, tried = 0;
    if (!name->id[0] && count > 1) {
        pfl_sym_note(outcome, "%s has %zu files %s, and there is no build id to choose by", store->path, count,
                     name->file.at);
        outcome->in_doubt = true;
        return NULL;
    }
    for (size_t i = 0; i < count && !outcome->found; i++) {
        const struct candidate *candidate = &candidates.list.at[i];
        if (name->id[0] && candidate->id.size && !is_id(candidate->id, name))
            continue;
        tried++;
        TRY(pfl_sym_note_failure(outcome, try_candidate(store, candidate, name->id, job, outcome)));
    }
    if (!count)
        pfl_sym_note(outcome, "not in %s", store->path);
    else if (!tried && count == 1)
        pfl_sym_note(outcome, "%s has only another build, %.*s", store->path, STR_ARGS(candidates.list.at[0].id));
    else if (!tried)
        pfl_sym_note(outcome, "%s has only %zu other builds", store->path, count);
    return NULL;
}
