// Decides whether an output may take the place of a file.
#include <perfloom/output.h>

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "api/options.h"
#include "api/start.h"
#include "base/archive.h"
#include "base/folder.h"
#include "base/mark.h"
#include "engine/detect.h"
#include "engine/lookalike.h"
#include "engine/trace.h"
#include "export/recognize.h"
#include "table/schemas/benchmarks.h"

static const char another_name[] = "choose another name for the output, or remove the file first";

static bool is_file(const char *path, const struct stat *file)
{
    struct stat status;
    int result = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    return result == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// Two commands that search the same folders give the same mark, however they spell them.
static struct pfl_mark mark_for(const char *path, const char *const *inputs)
{
    struct pfl_mark mark = {0};
    SCOPED_FREE char *file = realpath(path, NULL);
    for (; inputs && *inputs; inputs++) {
        SCOPED_FREE char *folder = is_folder(*inputs) ? realpath(*inputs, NULL) : NULL;
        if (!folder)
            continue;
        mark.folders += crc32(0, (const uint8_t *)folder, (unsigned)strlen(folder));
        mark.is_among_inputs |= file && pfl_str_starts(pfl_cstr(file), folder) && file[strlen(folder)] == '/';
    }
    return mark;
}

static pfl_error *refuse_input(const char *path)
{
    return pfl_fail(PFL_USAGE, path, "choose another name for the output", "is an input, and would be overwritten");
}

struct search {
    const struct stat *file;
    bool found;
};

static void on_found(void *user, const struct pfl_found *source)
{
    struct search *search = user;
    for (const char *const *path = source->files; *path && !source->is_archive; path++)
        search->found |= is_file(*path, search->file);
}

static pfl_error *check_not_in_folders(const char *path, const struct stat *file, const char *const *inputs)
{
    struct search search = {file};
    struct pfl_open_options options = {sizeof options, .user = &search};
    for (; inputs && *inputs && !search.found; inputs++) {
        pfl_error *error =
            is_folder(*inputs) ? pfl_trace_list((const char *[]){*inputs, NULL}, &options, on_found) : NULL;
        if (error && !pfl_error_blames_input(error))
            return error;
        pfl_error_free(error);
    }
    return search.found ? refuse_input(path) : NULL;
}

static bool starts_with_header(struct pfl_str head, pfl_table table)
{
    struct pfl_selection selection = pfl_select_default(table);
    for (unsigned i = 0; i < selection.count; i++) {
        const char *name = pfl_selected_column(&selection, i)->name, *ends = i + 1 < selection.count ? ",\t" : "\r\n";
        size_t size = strlen(name);
        if (head.size <= size || !pfl_str_starts(head, name) || !memchr(ends, head.at[size], 2))
            return false;
        head = (struct pfl_str){head.at + size + 1, head.size - size - 1};
    }
    return true;
}

// Whether it starts as our CSV or TSV of a whole table does, or as the JSON of a report.
static bool looks_like_output(struct pfl_str head)
{
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (starts_with_header(head, table))
            return true;
    return pfl_str_starts(head, "{\n\"sources\": [\n") || pfl_str_starts(head, "{\n\"comparison\": [\n") ||
           pfl_str_starts(head, "{\"row_of\":") || pfl_str_starts(head, "{\"source\":") ||
           pfl_str_starts(head, "[\n{\"source\":");
}

static bool is_text(struct pfl_str head)
{
    for (size_t i = 0; i < head.size; i++)
        if ((uint8_t)head.at[i] < '\a')
            return false;
    return true;
}

// The name of the format in which the file would be read as an input, or NULL.
static pfl_error *find_input_format(const char *path, const char **out)
{
    pfl_trace *trace = NULL;
    struct pfl_open_options options = {sizeof options, .threads = 1};
    pfl_error *error =
        pfl_trace_create((const char *[]){strcmp(path, "-") == 0 ? "./-" : path, NULL}, &options, &trace);
    *out = NULL;
    for (size_t i = 0; trace && i < trace->entries.count && !*out; i++)
        *out = trace->entries.at[i].reader ? trace->entries.at[i].reader->name : NULL;
    pfl_close(trace);
    if (error && !pfl_error_blames_input(error))
        return error;
    pfl_error_free(error);
    return NULL;
}

// Without a mark, the contents decide. Any binary file may be a part of a recording, or one that is damaged.
static pfl_error *check_contents(const char *path, const struct stat *file, const struct pfl_output_options *options)
{
    char bytes[PFL_HEAD_SIZE];
    gzFile stream = gzopen(path, "rbe"); // It also reads what is not compressed.
    int size = stream ? gzread(stream, bytes, sizeof bytes) : -1;
    if (stream)
        gzclose(stream);
    if (size < 0)
        return pfl_fail(PFL_USAGE, path, another_name, "cannot be read to see what would be overwritten");
    struct pfl_str head = {bytes, (size_t)size};
    const char *wanted = options->export_format ? options->export_format : "", *format;
    if (!is_text(head) && !pfl_is_binary_export(wanted, head, head.size < sizeof bytes))
        return pfl_fail(
            PFL_USAGE, path, another_name,
            "is neither text nor an output of this kind, so it may be a recording, and would be overwritten");
    if (pfl_detect_description(path, head) || pfl_str_starts(head, "MODULE "))
        return pfl_fail(PFL_USAGE, path, another_name, "is needed to read a recording, and would be overwritten");
    TRY(find_input_format(path, &format));
    bool is_ours = looks_like_output(head);
    struct pfl_lookalike unread = pfl_lookalike_of(path, head, NULL);
    if (!format && !is_ours && (unread.is_sure || unread.may_be_a_copy))
        return pfl_fail(PFL_USAGE, path, another_name, "holds benchmark results, and would be overwritten");
    if (!format)
        return NULL;
    if (!is_ours && strcasecmp(format, wanted) != 0)
        return pfl_fail(PFL_USAGE, path, another_name, "holds measurements (%s), and would be overwritten", format);
    // Single measurements may be all that is left of a run. Any other table is computed from the inputs.
    bool has_runs = !is_ours || starts_with_header(head, TABLE_measurements);
    return has_runs || !options->leaves_out ? check_not_in_folders(path, file, options->inputs) : NULL;
}

pfl_error *pfl_check_output(const char *path, const struct pfl_output_options *options)
{
    ENTER_LIBRARY;
    struct pfl_output_options taken;
    TRY(TAKE_OPTIONS(options, &taken));
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    for (const char *const *input = taken.inputs; input && *input; input++)
        if (is_file(*input, &file))
            return refuse_input(path);
    TRY(pfl_check_not_read_only(path));
    struct pfl_mark mark;
    if (!pfl_mark_read(path, &mark))
        return file.st_size ? check_contents(path, &file, &taken) : NULL;
    // What was made from other inputs and put into this folder is one of this command's inputs.
    uint64_t folders = mark_for(path, taken.inputs).folders;
    if (!folders || (taken.leaves_out && mark.folders == folders))
        return NULL;
    const char *format;
    TRY(find_input_format(path, &format));
    return format ? check_not_in_folders(path, &file, taken.inputs) : NULL;
}

pfl_error *pfl_leave_out(pfl_trace *trace, const char *path)
{
    ENTER_LIBRARY;
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    for (size_t i = trace->passed_over.count; i--;) {
        struct pfl_passed_over *other = &trace->passed_over.at[i];
        if (is_file(other->path, &file))
            memmove(other, other + 1, (--trace->passed_over.count - i) * sizeof *other);
    }
    for (size_t i = trace->entries.count; i--;) {
        if (!is_file(trace->entries.at[i].path, &file))
            continue;
        if (trace->entries.count == 1)
            return refuse_input(path);
        struct pfl_entry *entry = &trace->entries.at[i];
        pfl_error_free(entry->fault);
        pfl_losses_free(&entry->losses);
        free(entry->parts.at);
        memmove(entry, entry + 1, (--trace->entries.count - i) * sizeof *entry);
    }
    return NULL;
}

void pfl_mark_output(const char *path, const char *const *inputs)
{
    pfl_mark_write(path, mark_for(path, inputs));
}
