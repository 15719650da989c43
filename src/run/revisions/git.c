// Runs git and other programs under a keeper, which ends them even if we are killed.
#include "run/note.h"
#include "run/revisions/revisions.h"

void revisions_note(const struct pfl_repository *repository, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pfl_vnote(repository->options->note, repository->options->user, format, arguments);
    va_end(arguments);
}

pfl_error *revisions_check(struct pfl_repository *repository)
{
    const struct pfl_bench_options *options = repository->options;
    if (options->progress && !options->progress(options->user, pfl_buffer_cstr(&repository->activity), -1))
        return pfl_fail(PFL_CANCELLED, NULL, NULL, "interrupted");
    return NULL;
}

static pfl_error *take_output(struct pfl_keeper *keeper, struct pfl_buffer *out)
{
    size_t size = pfl_keeper_output_size(keeper);
    out->size = 0;
    if (!pfl_buffer_reserve(out, size + 1))
        return pfl_no_memory();
    TRY(pfl_input_read(&keeper->output, 0, out->at, size, "a program's output"));
    out->size = size - (size && out->at[size - 1] == '\n');
    out->at[out->size] = '\0';
    return NULL;
}

pfl_error *revisions_run(struct pfl_repository *repository, struct pfl_command *command, struct pfl_buffer *out)
{
    struct pfl_keeper *keeper = &repository->keeper;
    TRY(pfl_words_check(&command->words));
    TRY(pfl_keeper_start(keeper, command, out ? PFL_KEEP_OUTPUT : 0));
    while (keeper->busy) {
        pfl_error *error = pfl_keeper_wait(keeper, 50 * PFL_MS);
        error = error ? error : revisions_check(repository);
        if (error) {
            pfl_keeper_close(keeper);
            return error;
        }
    }
    const struct pfl_ending *ending = &keeper->ending;
    if (ending->start_errno)
        return pfl_read_error(command->words.list.at[0], ending->start_errno);
    if (!ending->status)
        return out ? take_output(keeper, out) : NULL;
    SCOPED_BUFFER(text);
    if (ending->stderr_size)
        pfl_put_tail(&text, (struct pfl_str){ending->stderr_tail, ending->stderr_size});
    else
        pfl_put_ending(&text, ending->status);
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, NULL, "%s", pfl_buffer_cstr(&text));
}

pfl_error *revisions_run_words(struct pfl_repository *repository, const char *const *words, struct pfl_buffer *out)
{
    SCOPED_COMMAND(command);
    revisions_leave_repository(&command.words);
    pfl_words_extend(&command.words, words);
    return revisions_run(repository, &command, out);
}

void revisions_leave_repository(struct pfl_words *words)
{
    pfl_words_add(words, "env", "-uGIT_DIR", "-uGIT_WORK_TREE", "-uGIT_INDEX_FILE", "-uGIT_COMMON_DIR",
                  "-uGIT_OBJECT_DIRECTORY", "-uGIT_PREFIX");
}

pfl_error *pfl_git(struct pfl_repository *repository, const char *folder, const char *const *arguments,
                   struct pfl_buffer *out)
{
    SCOPED_COMMAND(command);
    revisions_leave_repository(&command.words);
    pfl_words_add(&command.words, "git", "--no-optional-locks", "-C", folder, "-c", "log.showSignature=false");
    pfl_words_extend(&command.words, arguments);
    return revisions_run(repository, &command, out);
}
