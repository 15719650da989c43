// The line of commits that leads from the good one to the bad one.
#include "base/lines.h"
#include "run/bisect/bisect.h"

static pfl_error *add_commit(struct pfl_bisect *bisect, struct pfl_str hash, const char *message)
{
    static const char revert_words[] = "This reverts commit "; // As `git revert` writes them.
    struct pfl_str subject = {message, strcspn(message, "\n")};
    struct pfl_heap *heap = &bisect->plan.repository.heap;
    struct pfl_bisect_commit commit = {0};
    TRY(pfl_heap_copy(heap, hash, &commit.hash));
    TRY(pfl_heap_copy(heap, (struct pfl_str){hash.at, MIN(hash.size, BISECT_SHORT_HASH)}, &commit.short_hash));
    TRY(pfl_heap_copy(heap, subject, &commit.subject));
    const char *reverted = strstr(message, revert_words);
    reverted = reverted ? reverted + strlen(revert_words) : "";
    size_t digits = strspn(reverted, "0123456789abcdef");
    TRY(digits ? pfl_heap_copy(heap, (struct pfl_str){reverted, digits}, &commit.reverts) : NULL);
    return VEC_PUSH(&bisect->commits, commit);
}

// The record of a commit, which comes after those of its children. NULL if it does not descend from the good one.
static const char *find_record(const char *record, const char *end, struct pfl_str hash)
{
    for (; record < end; record += strlen(record) + 1)
        if (strncmp(record, hash.at, hash.size) == 0)
            return record;
    return NULL;
}

// From the bad commit back, along the first parent that descends from the good one. In any other order, the commits of
// two branches would take turns, and a change would seem to come and go.
static pfl_error *follow_parents(struct pfl_bisect *bisect, struct pfl_str log, const char *good)
{
    for (const char *record = log.at, *next; record; record = next) {
        struct pfl_str parents = {record, strcspn(record, "\n")};
        const char *message = record + parents.size + (record[parents.size] != '\0');
        struct pfl_str hash = pfl_take_word(&parents);
        TRY(add_commit(bisect, hash, message));
        unsigned *merged = &bisect->commits.at[bisect->commits.count - 1].merged;
        for (next = NULL; !next && parents.size;) {
            *merged = *merged ? 1 : parents.size > hash.size ? 2 : 0;
            struct pfl_str parent = pfl_take_word(&parents);
            if (pfl_str_is(parent, good))
                return NULL;
            next = find_record(record, log.at + log.size, parent);
        }
    }
    return NULL;
}

static pfl_error *unrelated(struct pfl_repository *repository, const struct pfl_revision *good,
                            const struct pfl_revision *bad)
{
    SCOPED_BUFFER(base);
    SCOPED_BUFFER(hint);
    if (strcmp(good->commit, bad->commit) == 0)
        return pfl_usage("name an older commit first", "'%s' and '%s' are the same commit", good->name, bad->name);
    pfl_error_free(pfl_git(repository, repository->top, GIT_WORDS("merge-base", good->commit, bad->commit), &base));
    if (pfl_str_is(pfl_buffer_str(&base), bad->commit))
        return pfl_usage("name the older commit first; bisect finds a speed-up too", "'%s' comes after '%s'",
                         good->name, bad->name);
    if (!base.size && pfl_repository_is_shallow(repository))
        return pfl_usage("get the history with `git fetch --unshallow`",
                         "the repository is a shallow clone, and lacks the commits from '%s' to '%s'", good->name,
                         bad->name);
    return pfl_usage(base.size ? pfl_buffer_set(&hint, "start from the commit that they share, %.10s", base.at)
                               : "name two commits of one history",
                     "'%s' is no ancestor of '%s'", good->name, bad->name);
}

pfl_error *bisect_list_commits(struct pfl_bisect *bisect, const char *good, const char *bad)
{
    struct pfl_repository *repository = &bisect->plan.repository;
    if (strcmp(good, ".") == 0 || strcmp(bad, ".") == 0)
        return pfl_usage("write HEAD; `bench --rev HEAD --rev .` measures what is not committed",
                         "bisect takes commits, and not the working tree");
    struct pfl_revision oldest, newest;
    TRY(pfl_revision_find(repository, good, &oldest));
    TRY(pfl_revision_find(repository, bad, &newest));
    SCOPED_BUFFER(range);
    SCOPED_BUFFER(log);
    TRY(pfl_git(repository, repository->top,
                GIT_WORDS("log", "-z", "--ancestry-path", "--topo-order", "--encoding=UTF-8", "--format=%H %P%n%s%n%b",
                          pfl_buffer_set(&range, "%s..%s", oldest.commit, newest.commit), "--"),
                &log));
    if (!log.size)
        return unrelated(repository, &oldest, &newest);
    TRY(follow_parents(bisect, pfl_buffer_str(&log), oldest.commit));
    TRY(add_commit(bisect, pfl_cstr(oldest.commit), oldest.subject));
    struct pfl_bisect_commit *commits = bisect->commits.at;
    for (size_t i = 0, j = bisect->commits.count - 1; i < j; i++, j--) {
        struct pfl_bisect_commit other = commits[i];
        commits[i] = commits[j];
        commits[j] = other;
    }
    return NULL;
}
