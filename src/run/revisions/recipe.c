// All that decides a build besides its files: the command, its folder, the environment and the compilers.
#include <fnmatch.h>
#include <unistd.h>

#include "run/revisions/revisions.h"

uint64_t pfl_hash_text(uint64_t hash, struct pfl_str text)
{
    for (size_t i = 0; i < text.size; i++) { // FNV-1a's step, with the high bits folded back.
        hash = (hash ^ (uint8_t)text.at[i]) * UINT64_C(0x100000001b3);
        hash ^= hash >> 32;
    }
    return (hash + text.size) * UINT64_C(0x9e3779b97f4a7c15);
}

pfl_error *revisions_build_command(const struct pfl_repository *repository, const char *folder, struct pfl_command *out)
{
    struct pfl_benchmark common = repository->suite->common;
    common.name = "";
    struct pfl_scope scope = {repository->suite, {&common, &(struct pfl_config){0}}, folder};
    return pfl_command_create(&scope, repository->build, out);
}

// Any variable may steer a build, so only those that name a terminal, a login or one run of a CI job are left out.
static uint64_t hash_environment(void)
{
    static const char *const passing[] = {
        "_=*",        "PWD=*",      "OLDPWD=*",        "SHLVL=*",         "COLUMNS=*", "LINES=*",       "TERM*",
        "TMUX*",      "STY=*",      "WINDOW*",         "DISPLAY=*",       "SSH_*",     "XDG_SESSION_*", "DBUS_*",
        "GPG_TTY=*",  "VSCODE_*",   "GITHUB_*",        "RUNNER_*",        "ACTIONS_*", "CI_*",          "GITLAB_*",
        "PERFLOOM_*", "HOSTNAME=*", "INVOCATION_ID=*", "JOURNAL_STREAM=*"};
    uint64_t sum = 0;
    for (char **variable = environ; *variable; variable++) {
        bool counts = true;
        for (size_t i = 0; i < COUNT_OF(passing); i++)
            counts &= fnmatch(passing[i], *variable, 0) != 0;
        sum += counts ? pfl_hash_text(0, pfl_cstr(*variable)) : 0;
    }
    return sum;
}

static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return hash;
    SCOPED_BUFFER(facts);
    pfl_putf(&facts, "%jd %jd %ld", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return pfl_hash_text(hash, pfl_buffer_str(&facts));
}

// Each of that name on PATH, since the first may be a wrapper such as ccache.
static uint64_t hash_program(uint64_t hash, struct pfl_str name)
{
    SCOPED_BUFFER(path);
    if (name.at[0] == '/')
        return hash_file(hash, pfl_buffer_set(&path, "%.*s", STR_ARGS(name)));
    for (const char *folders = getenv("PATH"); folders && *folders; folders += *folders == ':') {
        size_t size = strcspn(folders, ":");
        hash = hash_file(hash, pfl_buffer_set(&path, "%.*s/%.*s", (int)size, folders, STR_ARGS(name)));
        folders += size;
    }
    return hash;
}

static uint64_t hash_programs(uint64_t hash, const char *names)
{
    static const char gaps[] = " \t\n='\";&|()";
    bool is_output = false; // A log changes with every build.
    for (size_t size; names && (size = strcspn(names += strspn(names, gaps), gaps)) != 0; names += size) {
        if (!is_output && (names[0] == '/' || !memchr(names, '/', size)))
            hash = hash_program(hash, (struct pfl_str){names, size});
        is_output = names[size - 1] == '>';
    }
    return hash;
}

// A checkout has only the submodules that are initialised.
static pfl_error *hash_submodules(struct pfl_repository *repository, uint64_t *hash)
{
    SCOPED_BUFFER(text);
    if (access(pfl_buffer_set(&text, "%s/.gitmodules", repository->top), F_OK) != 0)
        return NULL;
    pfl_error *error =
        pfl_git(repository, repository->top,
                GIT_WORDS("submodule", "--quiet", "foreach", "--recursive", "echo \"$displaypath\""), &text);
    if (error && error->code != PFL_PROGRAM_FAILED)
        return error;
    *hash = error ? *hash : pfl_hash_text(*hash, pfl_buffer_str(&text));
    pfl_error_free(error);
    return NULL;
}

pfl_error *revisions_hash_recipe(struct pfl_repository *repository)
{
    uint64_t hash = pfl_hash_text(pfl_hash_text(0, pfl_cstr(repository->top)), pfl_cstr(repository->prefix));
    TRY(hash_submodules(repository, &hash));
    repository->recipe = hash;
    if (!repository->build)
        return NULL;
    SCOPED_COMMAND(command);
    SCOPED_BUFFER(text);
    TRY(revisions_build_command(repository, ".", &command));
    pfl_command_describe(&command, &text);
    hash = pfl_hash_text(hash + hash_environment(), pfl_buffer_str(&text));
    hash = hash_programs(hash, pfl_buffer_cstr(&text)); // Such as `make CC=gcc-13`.
    hash = hash_programs(hash, "cc c++ gcc g++ clang clang++ gfortran nvcc ld rustc go javac dotnet zig python3 node");
    hash = hash_programs(hash_programs(hash_programs(hash, getenv("CC")), getenv("CXX")), getenv("FC"));
    TRY(pfl_buffer_check(&text));
    // The rustc on PATH is usually rustup's, and stays the same when the compiler behind it changes.
    pfl_error *error = revisions_run_words(repository, GIT_WORDS("rustc", "--version"), &text);
    if (error && error->code != PFL_PROGRAM_FAILED)
        return error;
    repository->recipe = error ? hash : pfl_hash_text(hash, pfl_buffer_str(&text));
    pfl_error_free(error);
    return NULL;
}
