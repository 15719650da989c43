// Picks the command, and turns its outcome into an exit code.
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/complete.h"
#include "cli/console.h"
#include "cli/manual.h"
#include "cli/options.h"
#include "cli/signals.h"

enum { EXIT_USAGE = 2, EXIT_GATE = 3 };

static const struct command *const commands[] = {
    &report_command,  &view_command,  &info_command,  &table_command,  &query_command,  &export_command,
    &compare_command, &scale_command, &bench_command, &bisect_command, &record_command, &symbolize_command};

static const char *introduce(struct pfl_buffer *out)
{
    enum { WIDTH = 88 };
    pfl_buffer_set(out, "Says where the time went, whether it got slower, and why. The formats that it reads:\n");
    struct pfl_format_description format;
    for (size_t i = 0, line = out->size; pfl_describe_input_format(i, &format); i++) {
        if (!format.about)
            continue;
        bool fits = out->size - line + strlen(format.about) < WIDTH;
        line = fits ? line : out->size;
        pfl_putf(out, "%s%s", !i ? "" : fits ? ", " : ",\n", format.about);
    }
    pfl_puts(out, ".\nAn INPUT is a file, a folder, a zip or tar, or - for stdin; gzip and zstd are seen\nthrough.");
    return pfl_buffer_cstr(out);
}

static void print_overview(FILE *out)
{
    SCOPED_BUFFER(introduction);
    fprintf(out, "usage: perfloom [COMMAND] INPUT... [OPTION...]\n\n%s\n\nCommands:\n", introduce(&introduction));
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  perfloom record -- ./program\n"
          "  perfloom perf.data\n"
          "  perfloom view perf.data\n"
          "  perfloom report scorep-run/traces.otf2 --tree\n"
          "  perfloom export firefox perf.data -o profile.json.gz\n"
          "  perfloom bench './old input' './new input' --explain\n"
          "  perfloom compare profiles-before/ profiles-after/\n"
          "  perfloom table profile perf.data -o profile.csv\n"
          "  perfloom query 'select name, sum(self) from slices group by name' scorep-run/\n\n"
          "`perfloom COMMAND --help` shows its options, and `perfloom --version` the version.\n",
          out);
}

// What to type for the commands of perf, pprof and their kin. NULL for any other word.
static const char *translate(const char *word)
{
    static const char *const usages[][2] = {
        {"annotate", "report INPUT --annotate FUNCTION"},
        {"disasm", "report INPUT --annotate FUNCTION"},
        {"source", "report INPUT --source FUNCTION"},
        {"list", "report INPUT --source FUNCTION"},
        {"callers", "report INPUT --callers FUNCTION"},
        {"callees", "report INPUT --callees FUNCTION"},
        {"tree", "report INPUT --tree"},
        {"top", "report INPUT"},
        {"analyze", "report INPUT"},
        {"show", "report INPUT"},
        {"diff", "compare BASELINE CANDIDATE"},
        {"script", "table samples INPUT"},
        {"dump", "table NAME INPUT"},
        {"stat", "bench 'CMD'"},
        {"run", "record -- CMD"},
        {"profile", "record -- CMD"},
        {"web", "view INPUT"},
        {"open", "view INPUT"},
        {"load", "view INPUT"},
        {"serve", "view INPUT"},
        {"flamegraph", "export flamegraph INPUT -o FILE.svg"},
        {"convert", "export FORMAT INPUT"},
        {"sql", "query 'SQL' INPUT"},
        {"version", "--version"},
    };
    for (size_t i = 0; i < COUNT_OF(usages); i++)
        if (strcmp(word, usages[i][0]) == 0)
            return usages[i][1];
    return NULL;
}

// A first word that is no command is an input for `report`, unless no file has that name and it looks like a command.
static pfl_error *find_command(const char *word, const struct command **out)
{
    struct pfl_guess guess = {.word = word};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            *out = commands[i];
            return NULL;
        }
        pfl_guess_offer(&guess, commands[i]->name);
    }
    *out = NULL;
    const char *usage = translate(word);
    if ((!guess.best && !usage) || access(word, F_OK) == 0)
        return NULL;
    SCOPED_BUFFER(hint);
    if (usage)
        pfl_putf(&hint, "did you mean `perfloom %s`?", usage);
    else
        pfl_putf(&hint, "did you mean %s?", guess.best);
    return pfl_usage(pfl_buffer_cstr(&hint), "there is no command or file '%s'", word);
}

static pfl_error *run(char **arguments, struct gate *gate)
{
    const struct command *command = NULL;
    if (strcmp(arguments[0], "--version") == 0 || strcmp(arguments[0], "-V") == 0) {
        printf("perfloom %s\n", pfl_version());
        return NULL;
    }
    if (strcmp(arguments[0], "--manual") == 0) {
        SCOPED_BUFFER(introduction);
        print_manual(introduce(&introduction), commands, COUNT_OF(commands));
        return NULL;
    }
    if (strcmp(arguments[0], "--complete") == 0)
        return print_completions(commands, COUNT_OF(commands), arguments + 1);
    if (strcmp(arguments[0], "help") == 0 || strcmp(arguments[0], "--help") == 0 || strcmp(arguments[0], "-h") == 0) {
        if (arguments[1])
            TRY(find_command(arguments[1], &command));
        if (command)
            print_help(command);
        else
            print_overview(stdout);
        return NULL;
    }
    TRY(find_command(arguments[0], &command));
    for (size_t i = 1; !command && arguments[0][0] == '-' && arguments[i]; i++)
        for (size_t j = 0; j < COUNT_OF(commands); j++)
            if (strcmp(arguments[i], commands[j]->name) == 0 && access(arguments[i], F_OK) != 0)
                return pfl_usage("usage: perfloom COMMAND INPUT... [OPTION...]",
                                 "the command %s must come before the options", arguments[i]);
    arguments += command != NULL;
    command = command ? command : &report_command;

    struct settings settings = {.limit = UINT64_MAX};
    pfl_error *error = parse_arguments(command, arguments, &settings);
    if (!error && settings.help)
        print_help(command);
    else if (!error)
        error = command->run(&settings);
    *gate = settings.gate;
    free_settings(&settings);
    return error;
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    handle_signals();
    struct gate gate = {0};
    pfl_error *error = run(arguments + 1, &gate);
    if (!error && fflush(stdout) != 0 && errno != EPIPE)
        error = pfl_write_error("<stdout>", errno);
    if (!error)
        error = gate_check_meaning(&gate);
    console_end();
    if (error && !(error->code == PFL_CANCELLED && !error->hint && count_deferred_signals())) // The user knows.
        console_error(error);
    bool misused = error && (pfl_error_code(error) == PFL_USAGE || pfl_error_code(error) == PFL_BAD_QUERY);
    pfl_error_free(error);
    obey_deferred_signal();
    if (gate.rank_exit_code)
        return gate.rank_exit_code;
    return misused ? EXIT_USAGE : console_saw_error() ? EXIT_FAILURE : gate_trips(&gate) ? EXIT_GATE : EXIT_SUCCESS;
}
