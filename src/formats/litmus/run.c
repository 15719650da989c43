#include "formats/litmus/run.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/lines.h"
#include "base/text.h"
#include "formats/litmus/literal.h"
#include "import/labels.h"

enum { LARGEST_PARAMS = 64 << 10 };

static const struct pfl_loss_kind torn = {
    "truncated", "the last record is torn, and was left out", "files end in a torn record, which was left out",
    "that is normal if the tracer was killed; otherwise copy the trace again", false};
static const struct pfl_loss_kind empty = {
    "empty_trace", "the trace is empty", NULL,
    "check that the kernel has tracing built in, and that the events were enabled", false};
static const struct pfl_loss_kind unfinished = {
    "unfinished_run", "the run is unfinished", NULL,
    "groups and parse-exps leave it out; run it again, or name its tmp folder", false};

static struct pfl_str without_endings(struct pfl_str name, const char *const *endings)
{
    for (; *endings; endings++)
        name.size -= pfl_str_ends(name, *endings) ? strlen(*endings) : 0;
    return name;
}

struct pfl_str litmus_stem(const char *path)
{
    return without_endings(pfl_cstr(pfl_base_name(path)), (const char *[]){".gz", ".zst", ".bin", ".ft", ".st", NULL});
}

bool litmus_is_named(const char *path, const char *pattern)
{
    char name[NAME_MAX + 1];
    struct pfl_str bare = without_endings(pfl_cstr(pfl_base_name(path)), (const char *[]){".gz", ".zst", NULL});
    snprintf(name, sizeof name, "%.*s", STR_ARGS(bare));
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_PERIOD) == 0;
}

bool litmus_is_text(struct pfl_str head)
{
    for (size_t i = 0; i < head.size; i++)
        if ((uint8_t)head.at[i] < ' ' && (head.at[i] < '\t' || head.at[i] > '\r'))
            return false;
    return head.size != 0;
}

bool litmus_is_params(const char *path, struct pfl_str head)
{
    return strcmp(pfl_base_name(path), "params.py") == 0;
}

bool litmus_describes_run(const char *path, struct pfl_str head)
{
    return litmus_is_params(path, head) && memchr(head.at, '{', head.size) &&
           memmem(head.at, head.size, "scheduler", strlen("scheduler"));
}

static pfl_error *read_params(struct pfl_source *source, struct pfl_str folder, struct pfl_buffer *labels, bool *found)
{
    SCOPED_BUFFER(path);
    SCOPED_INPUT(input);
    pfl_error *error =
        pfl_store_open(source->settings->store, pfl_buffer_set(&path, "%.*sparams.py", STR_ARGS(folder)), &input);
    *found = !error || error->code != PFL_NOT_FOUND;
    if (!*found) {
        pfl_error_free(error);
        return pfl_buffer_check(&path);
    }
    TRY(error);
    if (input.size > LARGEST_PARAMS)
        return pfl_fail(PFL_LIMIT, input.path, "keep only the parameters in it, or use --salvage to go on without it",
                        "is larger than the limit of 64 KiB");
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    TRY(pfl_lines_load(&input, &lines));
    TRY(litmus_read_literal(input.path, pfl_buffer_str(&lines.text), labels));
    return pfl_source_note(source, "params", pfl_buffer_str(&path));
}

static void read_name(struct pfl_str stem, struct pfl_buffer *labels)
{
    SCOPED_BUFFER(key);
    SCOPED_BUFFER(value);
    const char *end = stem.at + stem.size;
    size_t prefix = pfl_str_starts(stem, "st-") || pfl_str_starts(stem, "ft-") ? 3 : 0;
    for (const char *part = stem.at + prefix, *next; part < end; part = next + 1) {
        next = memchr(part, '_', (size_t)(end - part));
        next = next ? next : end;
        const char *equals = memchr(part, '=', (size_t)(next - part));
        if (!equals || equals == part)
            continue;
        key.size = value.size = 0;
        pfl_put_json_string(&key, (struct pfl_str){part, (size_t)(equals - part)});
        pfl_put_json_string(&value, (struct pfl_str){equals + 1, (size_t)(next - equals - 1)});
        labels->failed |= key.failed || value.failed;
        if (!labels->failed)
            pfl_labels_set(labels, (struct pfl_str){key.at + 1, key.size - 2}, pfl_buffer_str(&value));
    }
}

static pfl_error *note_unfinished(struct pfl_source *source, const char *evidence)
{
    TRY(pfl_source_note(source, "run", pfl_cstr("unfinished")));
    return pfl_lose(&source->losses, &unfinished, 1, "%s", evidence);
}

// experiment-scripts traces into RUN/tmp, and moves the files up when the run is over.
pfl_error *litmus_describe_run(struct pfl_source *source, struct pfl_str stem)
{
    const char *path = source->input.path;
    struct pfl_str folder = {path, (size_t)(pfl_base_name(path) - path)};
    struct pfl_str parent = {path, folder.size - MIN(folder.size, strlen("tmp/"))};
    bool in_tmp = pfl_str_is(folder, "tmp/") || (pfl_str_ends(folder, "/tmp/") && !pfl_str_is(folder, "/tmp/"));
    bool salvage = source->settings->options.salvage, found;
    SCOPED_BUFFER(labels);
    TRY(pfl_salvage(&source->losses, salvage, read_params(source, folder, &labels, &found)));
    in_tmp &= !found;
    if (in_tmp)
        TRY(pfl_salvage(&source->losses, salvage, read_params(source, parent, &labels, &found)));
    if (litmus_is_params(path, stem))
        TRY(note_unfinished(source, "it left no trace"));
    else if (in_tmp && parent.size >= source->input_size)
        TRY(note_unfinished(source, "its traces are still in tmp/"));
    read_name(stem, &labels);
    TRY(pfl_buffer_check(&labels));
    return labels.size ? pfl_intern(&source->names, pfl_buffer_str(&labels), &source->labels) : NULL;
}

pfl_error *litmus_check_end(struct pfl_source *source, const struct pfl_input *file, size_t record_size)
{
    uint64_t rest = file->size % record_size;
    return pfl_lose(&source->losses, &torn, rest != 0, "%s: byte %" PRIu64 ": %" PRIu64 " of %zu bytes", file->path,
                    file->size - rest, rest, record_size);
}

pfl_error *litmus_note_records(struct pfl_source *source, uint64_t count)
{
    SCOPED_BUFFER(text);
    TRY(pfl_source_note(source, "records", pfl_cstr(pfl_buffer_set(&text, "%" PRIu64, count))));
    return pfl_lose(&source->losses, &empty, count == 0, "%s", "");
}
