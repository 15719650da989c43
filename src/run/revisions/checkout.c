// Writes a commit's files into a new folder. `git worktree` would leave a record in the user's repository.
#include <unistd.h>

#include "base/folder.h"
#include "base/lines.h"
#include "run/revisions/revisions.h"

static pfl_error *git_path(struct pfl_repository *repository, const char *source, const char *name,
                           struct pfl_buffer *out)
{
    SCOPED_BUFFER(path);
    TRY(pfl_git(repository, source, GIT_WORDS("rev-parse", "--git-path", name), &path));
    bool is_absolute = path.at[0] == '/';
    pfl_buffer_set(out, "%s%s%s", is_absolute ? "" : source, is_absolute ? "" : "/", path.at);
    return pfl_buffer_check(out);
}

static pfl_error *write_line(const char *target, const char *name, struct pfl_buffer *text)
{
    pfl_putc(text, '\n');
    TRY(pfl_buffer_check(text));
    return pfl_folder_write(target, name, pfl_buffer_str(text));
}

// It has the tags too, since builds often ask `git describe` for their version.
static pfl_error *create_repository(struct pfl_repository *repository, const char *source, const char *commit,
                                    const char *target)
{
    enum { SHA256_DIGITS = 64 };
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(path);
    const char *format = strlen(commit) == SHA256_DIGITS ? "--object-format=sha256" : "--object-format=sha1";
    TRY(revisions_run_words(
        repository, GIT_WORDS("GIT_DEFAULT_REF_FORMAT=files", "git", "init", "-q", "--template=", format, target),
        NULL));
    TRY(git_path(repository, source, "objects", &text));
    TRY(write_line(target, ".git/objects/info/alternates", &text));
    pfl_buffer_set(&text, "%s", commit);
    TRY(write_line(target, ".git/HEAD", &text));
    TRY(pfl_git(repository, source, GIT_WORDS("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"),
                &text));
    if (text.size)
        TRY(write_line(target, ".git/packed-refs", &text));
    TRY(git_path(repository, source, "shallow", &path));
    if (access(pfl_buffer_cstr(&path), F_OK) != 0)
        return NULL;
    SCOPED_BUFFER(shallow);
    TRY(pfl_read_file(path.at, INT32_MAX, NULL, &shallow));
    return pfl_folder_write(target, ".git/shallow", pfl_buffer_str(&shallow));
}

pfl_error *revisions_borrow(struct pfl_repository *repository, const char *source, const char *commit,
                            const char *target)
{
    TRY(create_repository(repository, source, commit, target));
    return pfl_git(repository, target, GIT_WORDS("-c", "core.hooksPath=/dev/null", "read-tree", commit), NULL);
}

// The user's repository does the work, with our index and our folder. So its filters apply, such as those of Git LFS,
// and a partial clone gets the files that it lacks.
static pfl_error *write_files(struct pfl_repository *repository, const char *source, const char *commit,
                              const char *target)
{
    SCOPED_BUFFER(index);
    pfl_buffer_set(&index, "GIT_INDEX_FILE=%s/.git/index", target);
    TRY(pfl_buffer_check(&index));
    return revisions_run_words(repository,
                               GIT_WORDS(index.at, "git", "-C", source, "--work-tree", target, "-c",
                                         "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c",
                                         "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "read-tree", "--reset",
                                         "-u", "--no-recurse-submodules", commit),
                               NULL);
}

// NOLINTBEGIN(misc-no-recursion): submodules nest.
static pfl_error *check_out_submodule(struct pfl_repository *repository, const char *source, const char *path,
                                      const char *commit, const char *target)
{
    SCOPED_BUFFER(from);
    SCOPED_BUFFER(text);
    pfl_buffer_set(&from, "%s/%s", source, path);
    if (access(pfl_buffer_set(&text, "%s/%s/.git", source, path), F_OK) != 0) // It may have been removed since.
        TRY(git_path(repository, source, pfl_buffer_set(&text, "modules/%s", path), &from));
    if (access(pfl_buffer_cstr(&from), F_OK) != 0) {
        revisions_note(repository, "the submodule %s stays empty; `git submodule update --init --recursive` gets it",
                       path);
        return NULL;
    }
    pfl_error *error = pfl_git(repository, from.at, GIT_WORDS("cat-file", "-e", commit), NULL);
    if (error && error->code == PFL_PROGRAM_FAILED)
        return pfl_first_error(pfl_fail(PFL_PROGRAM_FAILED, NULL,
                                        "run `git fetch` in the submodule, with --unshallow if it is shallow",
                                        "the submodule %s lacks the commit %s", path, commit),
                               error);
    TRY(error);
    pfl_buffer_set(&text, "%s/%s", target, path);
    TRY(pfl_buffer_check(&text));
    return revisions_check_out(repository, from.at, commit, text.at);
}

pfl_error *revisions_check_out(struct pfl_repository *repository, const char *source, const char *commit,
                               const char *target)
{
    static const char link[] = "160000 commit ";
    TRY(create_repository(repository, source, commit, target));
    TRY(write_files(repository, source, commit, target));
    SCOPED_BUFFER(list);
    TRY(pfl_git(repository, target, GIT_WORDS("ls-tree", "-r", "-z", commit), &list));
    for (char *line = list.at; line < list.at + list.size; line += strlen(line) + 1) {
        char *tab = strchr(line, '\t');
        if (!tab || !pfl_str_starts(pfl_cstr(line), link))
            continue;
        *tab = '\0';
        TRY(check_out_submodule(repository, source, tab + 1, line + strlen(link), target));
        *tab = '\t';
    }
    return NULL;
}
// NOLINTEND(misc-no-recursion)
