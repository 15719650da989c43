// Finds the recordings in an input: searches folders and unpacks archives.
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/codec.h"
#include "base/pipe.h"
#include "engine/detect.h"
#include "engine/pipe.h"
#include "engine/trace.h"
#include "formats/results/search.h"

enum { DEEPEST_NESTING = 4 };
/** A folder with fewer entries is not worth a second thread. */
enum { FEWEST_IN_PARALLEL = 64, MOST_AT_ONCE = 64 };

struct search {
    pfl_trace *trace;
    const struct pfl_job *job;
    const struct pfl_reader *only;
    size_t input_size;
    bool met_recording;                    /**< In the archive that was unpacked last. */
    struct pfl_map folders;                /**< Those searched, by device and inode, since links may form a loop. */
    uint64_t outermost_size, spool_before; /**< Of the archive on disk that is being unpacked. */
};

struct head {
    char bytes[PFL_HEAD_SIZE];
    struct pfl_str text;
    bool wrapped;
};

typedef VEC(const char *) path_list;

static pfl_error *add_file(struct search *search, const char *path, bool named, unsigned nesting);
static pfl_error *add_folder(struct search *search, const char *path, const struct stat *identity, bool named);

static pfl_error *add_entry(struct search *search, const char *path, const struct pfl_reader *reader, pfl_error *fault)
{
    struct pfl_entry entry = {.path = pfl_arena_copy(&search->trace->strings, pfl_cstr(path)),
                              .input_size = search->input_size,
                              .reader = reader,
                              .fault = fault};
    pfl_error *error = entry.path ? VEC_PUSH(&search->trace->entries, entry) : pfl_no_memory();
    if (error)
        pfl_error_free(fault);
    return error;
}

static pfl_error *add_recording(struct search *search, const char *path, const struct pfl_reader *reader,
                                struct pfl_str head)
{
    TRY(add_entry(search, path, reader, NULL));
    struct pfl_entry *entry = &search->trace->entries.at[search->trace->entries.count - 1];
    entry->describes_run = reader->describes_run && reader->describes_run(path, head);
    if (!reader->run_of || entry->describes_run)
        return NULL;
    SCOPED_BUFFER(key);
    entry->member = reader->run_of(path, head, &key);
    entry->run = key.failed ? NULL : pfl_arena_copy(&search->trace->strings, pfl_buffer_str(&key));
    return entry->run ? NULL : pfl_no_memory();
}

// An input at fault still gets an entry, so that the others can be read and this one named.
static pfl_error *add_fault(struct search *search, const char *path, pfl_error *error)
{
    return error && pfl_error_blames_input(error) ? add_entry(search, path, NULL, error) : error;
}

// What cannot be read may be anything, so it is told of, but fails nothing.
static pfl_error *warn_of(struct search *search, const char *path, pfl_error *error)
{
    pfl_job_warn(search->job, false, error);
    pfl_error_free(error);
    return pfl_is_named_as_companion(path)
               ? NULL
               : pfl_note_passed_over(search->trace, path, (struct pfl_lookalike){"it cannot be read"});
}

static pfl_error *pass_over(struct search *search, const char *path, pfl_error *error)
{
    if (!pfl_error_blames_input(error))
        return error;
    if (error->code == PFL_UNREADABLE || error->code == PFL_LIMIT || pfl_is_named_as_results(path))
        return warn_of(search, path, error);
    pfl_error_free(error);
    return NULL;
}

static pfl_error *read_head(const struct search *search, const struct pfl_input *input, struct head *head)
{
    head->text = (struct pfl_str){head->bytes, MIN(input->size, sizeof head->bytes)};
    TRY(pfl_input_read(input, 0, head->bytes, head->text.size, "the header"));
    head->wrapped = pfl_is_wrapped(head->text);
    if (!head->wrapped)
        return NULL;
    SCOPED_DECODER(decoder);
    struct pfl_str block;
    TRY(pfl_decoder_create(input, search->job, &decoder));
    TRY(pfl_decoder_peek(decoder, sizeof head->bytes, &block));
    head->text.size = MIN(block.size, sizeof head->bytes);
    memcpy(head->bytes, block.at, head->text.size);
    return NULL;
}

// What a recorder has replaced, failed to finish or is still writing. It is read only when the user names it.
static bool is_set_aside(const char *name)
{
    struct pfl_str text = pfl_cstr(name);
    return pfl_str_ends(text, ".old") || pfl_str_ends(text, ".failed") || pfl_str_starts(text, ".perfloom-");
}

static int by_version(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

// Adds what was unpacked. If unpacking met `damage`, that is either the outcome, or a loss of each source found.
static pfl_error *add_members(struct search *search, const char **members, size_t count, bool named, unsigned nesting,
                              pfl_error *damage)
{
    pfl_trace *trace = search->trace;
    if (damage && !(trace->settings.options.salvage && (damage->code == PFL_TRUNCATED || damage->code == PFL_CORRUPT)))
        return damage;
    size_t first = trace->entries.count;
    pfl_sort(members, count, sizeof *members, by_version);
    pfl_error *error = NULL;
    for (size_t i = 0; i < count && !error; i++)
        if (named || !is_set_aside(pfl_base_name(members[i])))
            error = add_file(search, members[i], named, nesting + 1);
    if (!error && first == trace->entries.count)
        return damage;
    for (size_t i = first; damage && !error && i < trace->entries.count; i++)
        error = pfl_salvage(&trace->entries.at[i].losses, true, pfl_error_copy(damage));
    pfl_error_free(damage);
    return error;
}

static bool is_of_a_recording(const struct search *search, const char *path)
{
    SCOPED_INPUT(input);
    char bytes[PFL_HEAD_SIZE];
    pfl_error *error = pfl_store_open(&search->trace->store, path, &input);
    struct pfl_str head = {bytes, MIN(input.size, sizeof bytes)};
    error = error ? error : pfl_input_read(&input, 0, bytes, head.size, "the header");
    bool is_one = error || pfl_is_of_a_recording(path, head);
    pfl_error_free(error);
    return is_one;
}

static pfl_error *add_archive(struct search *search, const struct pfl_input *input, bool zip, unsigned nesting)
{
    struct pfl_unpacking unpacking = {.store = &search->trace->store,
                                      .job = search->job,
                                      .outermost_size = search->outermost_size,
                                      .wanted = pfl_is_worth_unpacking};
    pfl_error *damage = pfl_unpack_archive(input, zip, &unpacking);
    for (size_t i = 0; i < unpacking.members.count && !search->met_recording; i++)
        search->met_recording = is_of_a_recording(search, unpacking.members.at[i]);
    pfl_error *error = add_members(search, unpacking.members.at, unpacking.members.count, false, nesting, damage);
    free(unpacking.members.at);
    return error;
}

// A zip must be able to seek, and a second wrapper needs the first one gone. What is inside takes the file's name.
static pfl_error *add_unwrapped(struct search *search, const struct pfl_input *input, bool named, unsigned nesting)
{
    struct pfl_store *store = &search->trace->store;
    uint64_t start;
    SCOPED_DECODER(decoder);
    TRY(pfl_store_begin(store, &start));
    TRY(pfl_decoder_create(input, search->job, &decoder));
    pfl_decoder_set_origin(decoder, search->outermost_size);
    pfl_error *damage = pfl_decoder_drain(decoder, &store->spool);
    const char *path;
    pfl_error *error = pfl_store_name(store, input->path, (struct pfl_extent){start, store->spool.size - start}, &path);
    return error ? pfl_first_error(error, damage) : add_members(search, &path, 1, named, nesting, damage);
}

static pfl_error *add_container(struct search *search, const struct pfl_input *input, const struct head *head,
                                bool named, unsigned nesting)
{
    uint64_t spooled = search->trace->store.spool.size;
    if (nesting == 0) {
        search->outermost_size = input->size;
        search->spool_before = spooled;
    }
    if (nesting == DEEPEST_NESTING)
        return pfl_fail(PFL_LIMIT, input->path, "unpack the outer ones first", "archives nest more than %d deep",
                        DEEPEST_NESTING);
    TRY(pfl_check_expansion(input->path, search->outermost_size, spooled - search->spool_before));
    if (pfl_is_tar(head->text) || !head->wrapped)
        return add_archive(search, input, !pfl_is_tar(head->text), nesting);
    return add_unwrapped(search, input, named, nesting);
}

// An export is known by little more than its shape, which a log or a document may share. There the name decides.
static bool is_named_as_other(const char *path, const struct pfl_reader *reader)
{
    return reader->is_export && pfl_is_named_as_companion(path) && !pfl_has_usual_name(path, reader);
}

// `named`: the user asked for this very file, so it is not passed over.
static pfl_error *add_file(struct search *search, const char *path, bool named, unsigned nesting)
{
    if (!named && pfl_is_named_as_readme(path))
        return NULL;
    SCOPED_INPUT(input);
    struct head head = {0};
    pfl_error *error = pfl_store_open(&search->trace->store, path, &input);
    error = error ? error : read_head(search, &input, &head);
    if (error)
        return named || pfl_has_usual_name(path, search->only) ? add_fault(search, path, error)
                                                               : pass_over(search, path, error);

    const struct pfl_reader *reader = pfl_detect(path, head.text);
    // What is packed hardly packs again. If it did, it is unwrapped here, where all of its layers are counted.
    bool packed_twice = reader && nesting && head.wrapped && input.size / 2 > search->outermost_size;
    if (packed_twice || (!reader && pfl_is_packed(head.text))) {
        if (search->trace->keeps_packed)
            return add_entry(search, path, NULL, NULL);
        search->met_recording = false;
        error = add_container(search, &input, &head, named, nesting);
        if (!error || named || search->met_recording || !pfl_error_blames_input(error))
            return add_fault(search, path, error);
        return warn_of(search, path, error); // Nothing says that it has to do with any recording.
    }
    if (reader && !named && is_named_as_other(path, reader))
        reader = NULL;
    if (search->only && named && (head.text.size || search->only->guess))
        reader = search->only;
    reader = reader ? reader : pfl_detect_description(path, head.text);
    if (!reader && pfl_may_hide_results(path, head.text) && (named || !pfl_is_named_as_document(path)))
        error = pfl_search_for_results(&input, search->job, &reader);
    if (error)
        return named ? add_fault(search, path, error) : pass_over(search, path, error);
    if (reader)
        return search->only && reader != search->only ? NULL : add_recording(search, path, reader, head.text);
    if (named || pfl_has_usual_name(path, search->only))
        return add_fault(search, path, pfl_unknown_file(path, head.text));
    return pfl_note_passed_over(search->trace, path, pfl_lookalike_of(path, head.text, search->only));
}

static pfl_error *list_folder(const char *path, struct pfl_arena *arena, path_list *out)
{
    DIR *folder = opendir(path);
    if (!folder)
        return pfl_read_error(path, errno);
    SCOPED_BUFFER(text);
    pfl_error *error = NULL;
    while (!error) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            error = errno ? pfl_read_error(path, errno) : NULL;
            break;
        }
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        pfl_buffer_set(&text, "%s%s%s", path, pfl_str_ends(pfl_cstr(path), "/") ? "" : "/", entry->d_name);
        const char *copy = text.failed ? NULL : pfl_arena_copy(arena, pfl_buffer_str(&text));
        error = copy ? VEC_PUSH(out, copy) : pfl_no_memory();
    }
    closedir(folder);
    VEC_SORT(out, by_version);
    return error;
}

/** A first look at an entry of a folder. Many are taken at once, since a network file system is slow to answer. */
struct preview {
    struct stat status;
    int fault;                       /**< The errno of stat(). */
    const struct pfl_reader *reader; /**< Set for a recording. Any other file gets a second look, in its turn. */
    struct head head;
};

struct walk {
    struct search *search;
    const char *const *paths;
    struct preview *previews; /**< By slot. */
    struct pfl_meter meter;
};

static pfl_error *preview_entry(void *context, size_t index, unsigned slot)
{
    const struct walk *walk = context;
    struct preview *preview = &walk->previews[slot];
    const char *path = walk->paths[index];
    preview->reader = NULL;
    preview->fault = stat(path, &preview->status) == 0 ? 0 : errno == ELOOP ? ENOENT : errno;
    if (preview->fault || !S_ISREG(preview->status.st_mode))
        return NULL;
    SCOPED_INPUT(input);
    struct head *head = &preview->head;
    pfl_error *error = pfl_input_open(path, &input);
    error = error ? error : read_head(walk->search, &input, head);
    preview->reader = error ? NULL : pfl_detect(path, head->text);
    pfl_error_free(error);
    return NULL;
}

static pfl_error *add_previewed(void *context, size_t index, unsigned slot)
{
    struct walk *walk = context;
    struct search *search = walk->search;
    const struct preview *preview = &walk->previews[slot];
    const char *path = walk->paths[index];
    if (is_set_aside(pfl_base_name(path)) && (preview->fault || !S_ISDIR(preview->status.st_mode)))
        return pfl_meter_advance(&walk->meter, 1);
    if (preview->fault && pfl_has_usual_name(path, search->only)) // Such as a link to a log that is gone.
        TRY(add_fault(search, path, pfl_read_error(path, preview->fault)));
    else if (preview->fault)
        TRY(pass_over(search, path, pfl_read_error(path, preview->fault)));
    else if (S_ISDIR(preview->status.st_mode))
        TRY(add_folder(search, path, &preview->status, false));
    else if (preview->reader && !pfl_is_named_as_readme(path) && !is_named_as_other(path, preview->reader) &&
             (!search->only || search->only == preview->reader))
        TRY(add_recording(search, path, preview->reader, preview->head.text));
    else if (S_ISREG(preview->status.st_mode))
        TRY(add_file(search, path, false, 0));
    return pfl_meter_advance(&walk->meter, 1);
}

static pfl_error *add_folder(struct search *search, const char *path, const struct stat *identity, bool named)
{
    uint32_t device = (uint32_t)pfl_hash(identity->st_dev, 0);
    if (pfl_map_get(&search->folders, device, identity->st_ino) != PFL_NONE)
        return NULL;
    TRY(pfl_map_put(&search->folders, device, identity->st_ino, 0));
    SCOPED(pfl_arena_free) struct pfl_arena arena = {0};
    SCOPED_VEC path_list paths = {0};
    pfl_error *error = list_folder(path, &arena, &paths);
    if (error)
        return named ? add_fault(search, path, error) : pass_over(search, path, error);
    struct pfl_pool *pool = search->job->caller->pool;
    unsigned slots = paths.count < FEWEST_IN_PARALLEL ? 1 : pfl_pool_slots(pool, MOST_AT_ONCE);
    SCOPED_FREE struct preview *previews = NULL;
    TRY(ALLOCATE(previews, slots));
    struct walk walk = {search, paths.at, previews, {search->job, "searching", path, paths.count, 0}};
    return pfl_pool_run(pool, &(struct pfl_pipeline){&walk, paths.count, slots, NULL, preview_entry, add_previewed});
}

static pfl_error *add_pipe(struct search *search, int fd, const char *path)
{
    if (search->trace->keeps_packed)
        return pfl_fail(PFL_USAGE, path, "save it to a file first", "other processes cannot read this pipe");
    TRY(pfl_save_pipe(&search->trace->store, search->job, fd, path));
    return add_file(search, path, true, 0);
}

static pfl_error *add_input(struct search *search, const char *path)
{
    if (strcmp(path, "-") == 0)
        return add_pipe(search, STDIN_FILENO, "<stdin>");
    struct stat status;
    if (stat(path, &status) != 0)
        return pfl_read_error(path, errno);
    if (S_ISDIR(status.st_mode))
        return add_folder(search, path, &status, true);
    if (S_ISREG(status.st_mode))
        return add_file(search, path, true, 0);
    SCOPED_INPUT(pipe);
    TRY(pfl_pipe_open(path, &pipe));
    return add_pipe(search, pipe.fd, path);
}

pfl_error *pfl_discover(pfl_trace *trace, const struct pfl_job *job, const char *input, const struct pfl_reader *only)
{
    const char *path = strcmp(input, "-") == 0 ? "<stdin>" : input;
    struct search search = {.trace = trace, .job = job, .only = only, .input_size = strlen(path)};
    size_t before = trace->entries.count;
    pfl_error *error = add_input(&search, input);
    pfl_map_free(&search.folders);
    pfl_drop_exports(trace, job, before);
    SCOPED_BUFFER(hint);
    if (!error && trace->entries.count == before)
        error = pfl_fail(PFL_EMPTY, path,
                         pfl_name_formats(&hint, "perfloom looks for ", " files; OTF2 needs its anchor, NAME.otf2"),
                         "no %s%srecordings were found in it", only ? only->name : "", only ? " " : "");
    return add_fault(&search, path, error);
}
