// Revisions of the git repository that we run in, each checked out and built in a folder of the cache.
//
// The user's repository is only read. A checkout has a small repository of its own, which borrows the user's objects.
// A revision that cannot be checked out or built fails as PFL_PROGRAM_FAILED.
#pragma once

#include <sys/stat.h>

#include "run/bench/keeper.h"

/** A zeroed one may be closed. */
struct pfl_repository {
    const struct pfl_bench_options *options;
    const struct pfl_suite *suite;
    const struct pfl_yaml *build; /**< The build command, or NULL. */
    struct pfl_heap heap;
    struct pfl_keeper keeper;
    const char *top;    /**< Of the user's working tree. */
    const char *prefix; /**< Where commands run, below the top: empty, or with a leading slash. */
    const char *cache;
    uint64_t recipe; /**< A hash of all that decides a build besides its files. */
    struct pfl_buffer activity;
};

/** A zeroed one may be released. */
struct pfl_revision {
    const char *name;   /**< As the user gave it. */
    const char *commit; /**< For the working tree, HEAD. */
    const char *subject;
    const char *committed; /**< Unix time, in seconds. */
    bool is_working_tree;
    uint64_t files;     /**< A hash of the working tree's files. */
    const char *entry;  /**< Its folder in the cache. */
    const char *folder; /**< Where its commands run. */
    bool reused, locked;
    int lock;
};

#define GIT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// repository.c

/** Finds the repository around the current folder. `options` and `suite` must outlive it. */
MUST_USE pfl_error *pfl_repository_open(const struct pfl_bench_options *options, const struct pfl_suite *suite,
                                        struct pfl_repository *out);
void pfl_repository_close(struct pfl_repository *repository);
/** Looks a name up, where "." is the working tree, and chooses its folder. Nothing is written. */
MUST_USE pfl_error *pfl_revision_find(struct pfl_repository *repository, const char *name, struct pfl_revision *out);
/** How many commits lead up to it, as text. */
MUST_USE pfl_error *pfl_revision_depth(struct pfl_repository *repository, const struct pfl_revision *revision,
                                       struct pfl_buffer *out);
bool pfl_repository_is_shallow(struct pfl_repository *repository);

// git.c

/** Runs a program to its end. `out`, which may be NULL, is replaced by its stdout, less the last line break. */
MUST_USE pfl_error *revisions_run(struct pfl_repository *repository, struct pfl_command *command,
                                  struct pfl_buffer *out);
/** The same for a list of words. */
MUST_USE pfl_error *revisions_run_words(struct pfl_repository *repository, const char *const *words,
                                        struct pfl_buffer *out);
/** The same for git, in the repository at `folder`. */
MUST_USE pfl_error *pfl_git(struct pfl_repository *repository, const char *folder, const char *const *arguments,
                            struct pfl_buffer *out);
/** Starts a command with what removes the variables by which a git hook would point it at the user's repository. */
void revisions_leave_repository(struct pfl_words *words);
/** Shows progress, and fails as cancelled if the caller wants to stop. */
MUST_USE pfl_error *revisions_check(struct pfl_repository *repository);
void revisions_note(const struct pfl_repository *repository, const char *format, ...) PRINTF(2);

// checkout.c and working_tree.c

/** Fills the new folder `target` with a commit of the repository at `source`, and with its submodules. */
MUST_USE pfl_error *revisions_check_out(struct pfl_repository *repository, const char *source, const char *commit,
                                        const char *target);
/** Makes `target` a repository without files, whose HEAD and index are the commit. */
MUST_USE pfl_error *revisions_borrow(struct pfl_repository *repository, const char *source, const char *commit,
                                     const char *target);
/** Hashes the files that git does not ignore. Unless `target` is NULL, it copies them there too. */
MUST_USE pfl_error *revisions_walk_working_tree(struct pfl_repository *repository, const char *target, uint64_t *hash);

// recipe.c

uint64_t pfl_hash_text(uint64_t hash, struct pfl_str text);
/** Sets `recipe`. */
MUST_USE pfl_error *revisions_hash_recipe(struct pfl_repository *repository);
/** The build command, as it runs in `folder`. */
MUST_USE pfl_error *revisions_build_command(const struct pfl_repository *repository, const char *folder,
                                            struct pfl_command *out);

// build.c and cache.c

/** Checks it out and builds it, unless the cache has it. It stays in the cache at least until it is released. */
MUST_USE pfl_error *pfl_revision_build(struct pfl_repository *repository, struct pfl_revision *revision);
void pfl_revision_release(struct pfl_revision *revision);

/** Sets `cache`. */
MUST_USE pfl_error *revisions_find_cache(struct pfl_repository *repository);
/** Waits until the entry is either built, which sets `reused`, or ours alone and empty. */
MUST_USE pfl_error *revisions_claim_entry(struct pfl_repository *repository, struct pfl_revision *revision);
/** Marks the entry as built, and lets others use it. */
MUST_USE pfl_error *revisions_finish_entry(struct pfl_repository *repository, struct pfl_revision *revision);
/** Removes the entries that were used longest ago, until the cache is within its bounds. */
MUST_USE pfl_error *revisions_trim_cache(struct pfl_repository *repository);
MUST_USE pfl_error *revisions_remove(struct pfl_repository *repository, const char *folder);
