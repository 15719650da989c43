// Targets that call the parser of params.py, of suites or of a zip's directory, and then use what it has read.
#include "base/zip_directory.h"
#include "formats/litmus/literal.h"
#include "fuzz/harness.h"
#include "run/suite/command.h"

enum { MOST_USES = 64 };

void fuzz_params(const struct fuzz_target *target, struct fuzz_input *input)
{
    SCOPED_FREE char *text = fuzz_copy(input->whole);
    SCOPED_BUFFER(labels);
    struct pfl_sink sink = fuzz_sink(&labels, PFL_JSON);
    if (fuzz_ok(input, litmus_read_literal("params.py", (struct pfl_str){text, input->whole.size}, &labels)) &&
        labels.size)
        fuzz_check_output(&sink);
}

static void expand_command(struct fuzz_input *input, const struct pfl_scope *scope, const struct pfl_yaml *node)
{
    SCOPED_COMMAND(command);
    SCOPED_BUFFER(text);
    if (node && fuzz_ok(input, pfl_command_create(scope, node, &command)))
        pfl_command_describe(&command, &text);
}

static void expand_body(struct fuzz_input *input, const struct pfl_scope *scope, const struct pfl_yaml *node)
{
    SCOPED_BUFFER(text);
    if (node)
        fuzz_ok(input, pfl_expand_json(scope, node, &text));
}

// Commands and requests are only spelled out. Nothing that is called here can start a program or open a socket.
void fuzz_suite(const struct fuzz_target *target, struct fuzz_input *input)
{
    SCOPED(pfl_suite_free) struct pfl_suite suite = {0};
    SCOPED_WORDS(files);
    pfl_words_add(&files, "a b.src", "c.src");
    if (!fuzz_ok(input, pfl_suite_read(fuzz_write_first(input), NULL, &suite)))
        return;
    for (size_t i = 0; i < MIN(suite.entries.count, MOST_USES); i++) {
        struct pfl_scope scope = {&suite, suite.entries.at[i], "/build", "1", "unique", "a b.src", "results", &files};
        const struct pfl_benchmark *benchmark = scope.entry.benchmark;
        expand_command(input, &scope, benchmark->command);
        expand_command(input, &scope, benchmark->server.command);
        expand_command(input, &scope, benchmark->hooks[PFL_SETUP]);
        for (size_t j = 0; j < benchmark->steps.count; j++)
            expand_command(input, &scope, benchmark->steps.at[j].run);
        for (size_t j = 0; j < benchmark->send.count; j++) {
            expand_body(input, &scope, benchmark->send.at[j].json);
            expand_body(input, &scope, benchmark->send.at[j].form);
        }
    }
}

static pfl_error *read_members(const char *path, const struct pfl_job *job)
{
    SCOPED_INPUT(zip);
    SCOPED(pfl_zip_directory_free) struct pfl_zip_directory directory = {0};
    TRY(pfl_input_open(path, &zip));
    TRY(pfl_zip_directory_read(&zip, &directory));
    for (size_t i = 0; i < MIN(directory.entries.count, MOST_USES); i++) {
        const struct pfl_zip_entry *entry = &directory.entries.at[i];
        SCOPED_INPUT(member);
        TRY(pfl_zip_entry_open(&zip, entry, entry->name, job, &member));
        TRY(pfl_zip_entry_check(entry, &member, job));
    }
    return NULL;
}

void fuzz_zip(const struct fuzz_target *target, struct fuzz_input *input)
{
    struct pfl_caller caller = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = pfl_job_begin(&caller);
    fuzz_ok(input, read_members(fuzz_write_first(input), &job));
}
