#include "fuzz/harness.h"

#include <ctype.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "import/json.h"

enum { LONGEST_NAME = 60, LARGEST_OUTPUT = 256 << 20, OPEN_FOLDERS = 8 };

static char home[PATH_MAX];

void fuzz_finding(const char *format, ...)
{
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "finding: %s\n", pfl_buffer_cstr(&text));
    abort();
}

static _Noreturn void give_up(const char *path)
{
    perror(path);
    exit(2);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static void remove_home(void)
{
    remove_tree(home);
}

void fuzz_begin(void)
{
    const char *parent = getenv("TMPDIR");
    SCOPED_BUFFER(pattern);
    pfl_buffer_set(&pattern, "%s/perfloom-fuzz-XXXXXX", parent && *parent ? parent : "/tmp");
    if (pattern.failed || !mkdtemp(pattern.at) || !realpath(pattern.at, home) || chdir(home) != 0)
        give_up(pfl_buffer_cstr(&pattern));
    atexit(remove_home);
    setenv("HOME", home, true);
    setenv("TMPDIR", home, true);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("PERF_BUILDID_DIR");
    unsetenv("DEBUGINFOD_URLS"); // So no request is ever made.
}

// No name can lead out of the folder.
static bool is_safe_name(struct pfl_str name)
{
    for (size_t i = 0; i < name.size; i++) {
        bool starts_part = i == 0 || name.at[i - 1] == '/';
        if (!isalnum((uint8_t)name.at[i]) && (starts_part || !name.at[i] || !strchr("._=-/", name.at[i])))
            return false;
    }
    return name.size && name.at[name.size - 1] != '/';
}

// Finds the next heading in `rest`, and moves on to the bytes after it.
static const char *take_heading(struct pfl_str *rest, struct pfl_str *name)
{
    static const char opening[] = "==> ", closing[] = " <==\n";
    const char *end = rest->at + rest->size;
    for (const char *at = rest->at; (at = memmem(at, (size_t)(end - at), opening, strlen(opening))); at++) {
        const char *start = at + strlen(opening);
        const char *stop = memmem(start, MIN((size_t)(end - start), LONGEST_NAME), closing, strlen(closing));
        *name = (struct pfl_str){start, stop ? (size_t)(stop - start) : 0};
        if (is_safe_name(*name)) {
            *rest = (struct pfl_str){stop + strlen(closing), (size_t)(end - stop) - strlen(closing)};
            return at;
        }
    }
    return NULL;
}

static void split(struct fuzz_input *input)
{
    struct pfl_str rest = input->whole, name = pfl_cstr("input");
    for (bool more = true; more && input->count < FUZZ_MOST_FILES;) {
        struct fuzz_file file = {name, rest};
        const char *heading = take_heading(&rest, &name);
        more = heading != NULL;
        file.bytes.size = more ? (size_t)(heading - file.bytes.at) : file.bytes.size;
        if (heading != input->whole.at)
            input->files[input->count++] = file;
    }
}

bool fuzz_run(const struct fuzz_target *target, struct pfl_str bytes, bool all_jobs)
{
    struct fuzz_input input = {.whole = bytes.size ? bytes : pfl_cstr(""), .all_jobs = all_jobs};
    input.choice = all_jobs ? 0 : crc32_z(0, (const Bytef *)input.whole.at, input.whole.size);
    split(&input);
    target->run(target, &input);
    return !input.refused;
}

static bool write_file(const char *path, struct pfl_str bytes)
{
    FILE *file = fopen(path, "we");
    if (!file && (errno == EISDIR || errno == ENOTDIR))
        return false;
    if (!file || fwrite(bytes.at, 1, bytes.size, file) != bytes.size || fclose(file) != 0)
        give_up(path);
    return true;
}

bool fuzz_write_files(const struct fuzz_input *input)
{
    remove_tree(FUZZ_INPUT_FOLDER);
    remove_tree(FUZZ_OUTPUT_FOLDER);
    for (size_t i = 0; i < input->count; i++) {
        char path[sizeof FUZZ_INPUT_FOLDER + LONGEST_NAME];
        snprintf(path, sizeof path, FUZZ_INPUT_FOLDER "/%.*s", STR_ARGS(input->files[i].name));
        for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
            *slash = '\0';
            mkdir(path, 0700);
            *slash = '/';
        }
        if (!write_file(path, input->files[i].bytes))
            return false;
    }
    return true;
}

const char *fuzz_write_first(const struct fuzz_input *input)
{
    write_file("first", input->files[0].bytes);
    return "first";
}

struct pfl_str fuzz_bytes(const struct fuzz_input *input, size_t index)
{
    return index < input->count ? input->files[index].bytes : pfl_cstr("");
}

char *fuzz_copy(struct pfl_str bytes)
{
    char *copy = malloc(MAX(bytes.size, 1));
    if (!copy)
        give_up("malloc");
    return memcpy(copy, bytes.at, bytes.size);
}

static void check_printable(struct pfl_str text, const char *what)
{
    for (size_t i = 0; i < text.size; i++)
        if (((uint8_t)text.at[i] < ' ' && text.at[i] != '\n') || text.at[i] == '\177')
            fuzz_finding("%s holds the control character %d: %.*s", what, text.at[i], STR_ARGS(text));
    if (!pfl_is_utf8(text))
        fuzz_finding("%s is not UTF-8: %.*s", what, STR_ARGS(text));
}

void fuzz_check_message(const char *message)
{
    if (!message || !*message)
        fuzz_finding("a message is empty");
    check_printable(pfl_cstr(message), "a message");
}

bool fuzz_ok(struct fuzz_input *input, pfl_error *error)
{
    if (!error)
        return true;
    // A zstd frame may ask for a window of 2 GiB, as those of `zstd --long` do.
    if (error->code == PFL_NO_MEMORY && !memmem(input->whole.at, input->whole.size, "\x28\xb5\x2f\xfd", 4))
        fuzz_finding("a small input ran out of memory");
    fuzz_check_message(error->message);
    if (error->hint)
        fuzz_check_message(error->hint);
    if (input->all_jobs)
        fprintf(stderr, "%s\n", error->message);
    pfl_error_free(error);
    input->refused = true;
    return false;
}

static int append(void *user, const void *bytes, size_t count)
{
    struct pfl_buffer *out = user;
    if (out->size + count > LARGEST_OUTPUT)
        fuzz_finding("a small input gives endless output");
    pfl_put(out, bytes, count);
    return 0;
}

struct pfl_sink fuzz_sink(struct pfl_buffer *out, enum pfl_format format)
{
    return (struct pfl_sink){sizeof(struct pfl_sink), append, out, "output", format};
}

void fuzz_check_output(const struct pfl_sink *sink)
{
    struct pfl_str text = pfl_buffer_str(sink->user);
    if (sink->format == PFL_TEXT || sink->format == PFL_MARKDOWN)
        check_printable(text, "text");
    if (sink->format == PFL_JSON && !pfl_json_is_standard(text))
        fuzz_finding("the output is not JSON");
}

static void check_warning(void *user, bool failed, const char *message, const char *hint)
{
    fuzz_check_message(message);
    if (hint)
        fuzz_check_message(hint);
}

struct pfl_open_options fuzz_options(void)
{
    return (struct pfl_open_options){.size = sizeof(struct pfl_open_options), .threads = 1, .warn = check_warning};
}
