// Finds the programs that a cell measures and takes their checksums, so that --resume can tell when one has changed.
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

#include "run/bench/bench.h"

enum { BLOCK_SIZE = 1 << 18, LARGEST_SCRIPT = 64 << 10, DEEPEST_SCRIPT = 4 };

#define SEPARATORS "|&;()`\n"

/** The search through one command line or shell script. */
struct search {
    const struct pfl_command *command;
    pfl_program_files *found;
    struct pfl_heap *heap;
    const char *folder;
    unsigned depth; /**< How many script files lead here. */
    const char *previous;
    bool awaits_script, in_shell;
};

static pfl_error *search_script(struct search search, const char *text);

// Also with a version, as in python3.12.
static bool is_named(const char *word, const char *names)
{
    const char *base = pfl_base_name(word);
    size_t size = strcspn(base, "0123456789");
    if (base[size + strspn(base + size, "0123456789.t")])
        return false;
    for (; *names; names += strcspn(names, " ") + 1)
        if (strcspn(names, " ") == size && strncmp(names, base, size) == 0)
            return true;
    return false;
}

static bool is_shell(const char *word)
{
    return is_named(word, "sh ash bash dash ksh mksh zsh . source ");
}

static bool is_interpreter(const char *word)
{
    return is_shell(word) ||
           is_named(word, "python pypy pytest uv perl ruby node nodejs deno bun tsx java dotnet mono lua luajit php "
                          "Rscript julia tclsh awk gawk mawk fish pwsh guile racket sbcl elixir escript octave go "
                          "runghc scala groovy wasmtime ");
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

// What cannot be read gives no text.
static const char *read_head(const char *path, size_t size, struct pfl_buffer *out)
{
    SCOPED_INPUT(file);
    SCOPED_FREE uint8_t *bytes = NULL;
    pfl_error *error = pfl_input_open(path, &file);
    size = MIN(size, file.size);
    error = error ? error : pfl_input_load(&file, 0, size, "its start", &bytes);
    out->size = 0;
    if (!error)
        pfl_put(out, bytes, size);
    pfl_error_free(error);
    return pfl_buffer_cstr(out);
}

static bool has_shell_line(const char *text)
{
    SCOPED_BUFFER(line);
    if (strncmp(text, "#!", 2) != 0)
        return false;
    pfl_buffer_set(&line, "%.*s", (int)strcspn(text, "\n"), text);
    for (char *rest = line.at, *word; (word = strsep(&rest, " \t"));)
        if (is_shell(word))
            return true;
    return false;
}

// A file that is no interpreter's script counts only if the system can run it, so a command's data are left out.
static pfl_error *add_file(struct search *search, const char *name, const char *path, bool is_script)
{
    struct pfl_program_file file = {0};
    SCOPED_BUFFER(text);
    if (stat(path, &file.status) != 0 || !S_ISREG(file.status.st_mode) || (!is_script && access(path, X_OK) != 0))
        return NULL;
    const char *head = read_head(path, LARGEST_SCRIPT, &text), *folder = search->command->folder;
    if (!is_script && strncmp(head, "#!", 2) != 0 && strncmp(head, "\177ELF", 4) != 0)
        return NULL;
    search->awaits_script &= !is_script;
    for (size_t i = 0; i < search->found->count; i++)
        if (strcmp(search->found->at[i].path, path) == 0)
            return NULL;
    // The name stays the same when the suite's folder moves.
    size_t inside =
        folder && pfl_str_starts(pfl_cstr(name), folder) && name[strlen(folder)] == '/' ? strlen(folder) : 0;
    TRY(pfl_heap_format(search->heap, &file.name, "%s%s", inside ? "." : "", name + inside));
    TRY(pfl_heap_copy(search->heap, pfl_cstr(path), &file.path));
    TRY(VEC_PUSH(search->found, file));
    if (search->depth == DEEPEST_SCRIPT || !((is_script && search->in_shell) || has_shell_line(head)))
        return NULL;
    struct search inner = *search;
    inner.depth++;
    return search_script(inner, head);
}

static pfl_error *add_from_path(struct search *search, const char *word)
{
    SCOPED_COMMAND(lookup);
    lookup.folder = search->command->folder;
    pfl_words_add(&lookup.words, word);
    pfl_words_extend(&lookup.environment, search->command->environment.list.at);
    TRY(pfl_words_check(&lookup.words));
    pfl_error *absent = pfl_command_find_program(&lookup);
    pfl_error_free(absent);
    return lookup.program.size ? add_file(search, word, lookup.program.at, false) : NULL;
}

static const char *locate(const struct search *search, const char *word, struct pfl_buffer *out)
{
    return *word == '/' ? pfl_buffer_set(out, "%s", word) : pfl_buffer_set(out, "%s/%s", search->folder, word);
}

// As in `python -m package.module`.
static pfl_error *add_module(struct search *search, const char *module)
{
    SCOPED_BUFFER(name);
    SCOPED_BUFFER(path);
    static const char *const endings[] = {".py", "/__main__.py"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        pfl_buffer_set(&name, "%s%s", module, endings[i]);
        TRY(pfl_buffer_check(&name));
        for (size_t j = 0; module[j]; j++)
            name.at[j] = module[j] == '.' ? '/' : module[j];
        TRY(add_file(search, name.at, locate(search, name.at, &path), true));
    }
    return NULL;
}

// Any word may be a program, since `nice`, `env` and `mpirun` take one as an argument.
static pfl_error *search_word(struct search *search, const char *word)
{
    SCOPED_BUFFER(path);
    const char *previous = search->previous;
    search->previous = word;
    if (previous && strcmp(previous, "cd") == 0)
        return pfl_heap_copy(search->heap, pfl_cstr(locate(search, word, &path)), &search->folder);
    if (search->awaits_script && search->in_shell && previous[0] == '-' && previous[1] != '-' &&
        strchr(previous, 'c')) {
        search->awaits_script = false;
        return search_script(*search, word);
    }
    if (search->awaits_script && strcmp(previous, "-m") == 0)
        TRY(add_module(search, word));
    if (search->awaits_script || strchr(word, '/'))
        TRY(add_file(search, word, locate(search, word, &path), search->awaits_script));
    if (*word && !strchr(word, '/') && (!search->depth || !previous || strcmp(previous, "exec") == 0))
        TRY(add_from_path(search, word));
    if (is_interpreter(word) && (*word != '.' || !previous || word[1])) {
        search->awaits_script = true;
        search->in_shell = is_shell(word);
    }
    return NULL;
}

// Takes off the quotes, and expands nothing.
static const char *take_word(const char *text, struct pfl_buffer *out)
{
    for (char quote = 0; *text && (quote || !strchr(SEPARATORS " \t\r<>", *text)); text++) {
        if (*text == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *text))
            quote = *text;
        else
            pfl_putc(out, *(text += *text == '\\' && quote != '\'' && text[1]));
    }
    return text;
}

static pfl_error *search_script(struct search search, const char *text)
{
    SCOPED_WORDS(words);
    search.previous = NULL;
    search.awaits_script = false;
    for (bool is_output = false; *(text += strspn(text, " \t\r<"));) {
        if (*text == '#') {
            text += strcspn(text, "\n");
        } else if (*text == '>') {
            is_output = true;
            text += 1 + (text[1] == '&');
        } else if (strchr(SEPARATORS, *text)) {
            search.previous = NULL;
            search.awaits_script = is_output = false;
            text++;
        } else {
            SCOPED_BUFFER(word);
            text = take_word(text, &word);
            pfl_words_add(&words, pfl_buffer_cstr(&word));
            TRY(pfl_words_check(&words));
            if (!is_output)
                TRY(search_word(&search, words.list.at[words.list.count - 1]));
            is_output = false;
        }
    }
    return NULL;
}

pfl_error *bench_find_programs(struct pfl_bench_run *run)
{
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    const struct pfl_yaml *nodes[] = {benchmark->command, benchmark->server.command};
    struct pfl_scope scope = run->cell->scope;
    scope.files = &run->cell->files;
    scope.unique = "UNIQUE";
    scope.port = "PORT";
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        SCOPED_COMMAND(command);
        if (nodes[i])
            TRY(pfl_command_create(&scope, nodes[i], &command));
        struct search search = {&command, &run->programs, &run->bench->suite.heap,
                                command.folder ? command.folder : "."};
        for (size_t j = 0; j < command.words.list.count; j++)
            TRY(search_word(&search, command.words.list.at[j]));
    }
    return NULL;
}

static pfl_error *compute_checksum(const char *path, uint32_t *out)
{
    SCOPED_INPUT(file);
    SCOPED_FREE uint8_t *block = NULL;
    TRY(ALLOCATE(block, BLOCK_SIZE));
    TRY(pfl_input_open(path, &file));
    for (uint64_t done = 0; done < file.size; done += BLOCK_SIZE) {
        size_t size = MIN(file.size - done, BLOCK_SIZE);
        TRY(pfl_input_read(&file, done, block, size, "the program"));
        *out = libdeflate_crc32(*out, block, size);
    }
    return NULL;
}

// Many cells may share a large program, which is read once. One that cannot be read is known by its size alone.
static pfl_error *take_fingerprint(struct pfl_bench *bench, struct pfl_program_file *file)
{
    for (size_t i = 0; i < bench->fingerprinted.count; i++) {
        if (is_same_file(&bench->fingerprinted.at[i].status, &file->status)) {
            file->fingerprint = bench->fingerprinted.at[i].fingerprint;
            return NULL;
        }
    }
    uint32_t checksum = 0;
    pfl_error_free(compute_checksum(file->path, &checksum));
    TRY(pfl_heap_format(&bench->suite.heap, &file->fingerprint, "%" PRId64 "-%08" PRIx32, (int64_t)file->status.st_size,
                        checksum));
    return VEC_PUSH(&bench->fingerprinted, *file);
}

pfl_error *bench_fingerprint_programs(struct pfl_bench_run *run)
{
    for (size_t i = 0; i < run->programs.count; i++) {
        struct pfl_program_file *file = run->programs.at + i;
        struct stat now;
        if (stat(file->path, &now) != 0 || !is_same_file(&now, &file->status))
            continue;
        TRY(take_fingerprint(run->bench, file));
        pfl_words_add(&run->fingerprints, file->name, file->fingerprint);
    }
    return pfl_words_check(&run->fingerprints);
}
