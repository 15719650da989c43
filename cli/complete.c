#include "cli/complete.h"

#include <stdio.h>

#include "cli/destination.h"

/** What the finished words have said. */
struct position {
    const struct option_spec *awaiting; /**< The option whose value is next. */
    size_t operands;
    bool options_ended;
};

static void offer(const char *typed, struct pfl_str word, struct pfl_str description)
{
    if (pfl_str_starts(word, typed))
        printf("%.*s\t%.*s\n", STR_ARGS(word), STR_ARGS(description));
}

static void offer_options(const char *typed, const struct command *command)
{
    puts("nothing");
    struct option_groups groups = groups_of(command);
    for (size_t i = 0; i < groups.count; i++) {
        for (const struct option_spec *option = groups.of[i].options; option && option->name; option++) {
            offer(typed, pfl_cstr(option->name), pfl_cstr(option->help));
            if (option->alias)
                offer(typed, pfl_cstr(option->alias), pfl_cstr(option->help));
        }
    }
}

// The name that help gives to a value says whether it is a path.
static const char *kind_of_value(const char *value)
{
    static const char *const kinds[][2] = {{"FILE", "files"},    {"PATH", "files"},  {"SUITE", "files"},
                                           {"DIR|ZIP", "files"}, {"DIR", "folders"}, {"CMD", "programs"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(value, kinds[i][0]) == 0)
            return kinds[i][1];
    return "nothing";
}

static void offer_formats(const char *typed, bool (*describe)(size_t index, struct pfl_format_description *out))
{
    struct pfl_format_description format;
    for (size_t i = 0; describe(i, &format); i++) {
        const char *about = describe == pfl_describe_export_format ? format.about : "";
        offer(typed, pfl_cstr(format.name), (struct pfl_str){about, strcspn(about, ";\n")});
    }
}

static void offer_values(const char *typed, const struct option_spec *option)
{
    puts(kind_of_value(option->value));
    for (enum pfl_format format = 0; option->offset == SETTING(format) && format_name(format); format++)
        offer(typed, pfl_cstr(format_name(format)), pfl_cstr(""));
    if (option->offset == SETTING(open.input_format))
        offer_formats(typed, pfl_describe_input_format);
    for (size_t i = 0; option->parse == parse_fail_on && verdict_name(i); i++)
        offer(typed, pfl_cstr(verdict_name(i)), pfl_cstr(""));
}

static void offer_export_formats(const char *typed)
{
    puts("nothing");
    offer_formats(typed, pfl_describe_export_format);
}

static struct pfl_str text_at(const struct ArrowArray *column, int64_t row)
{
    const int32_t *offsets = column->buffers[1];
    return (struct pfl_str){(const char *)column->buffers[2] + offsets[row], offsets[row + 1] - offsets[row]};
}

// A table's own row in the catalogue is the one that names no column.
static pfl_error *offer_tables(const char *typed)
{
    enum { TABLE, COLUMN, TYPE, UNIT, DESCRIPTION };
    struct ArrowArrayStream stream;
    TRY(pfl_tables(&stream));
    puts("nothing");
    for (struct ArrowArray batch; stream.get_next(&stream, &batch) == 0 && batch.release; batch.release(&batch))
        for (int64_t row = 0; row < batch.length; row++)
            if (!text_at(batch.children[COLUMN], row).size)
                offer(typed, text_at(batch.children[TABLE], row), text_at(batch.children[DESCRIPTION], row));
    stream.release(&stream);
    return NULL;
}

static void pass_word(const struct command *command, const char *word, struct position *position)
{
    if (position->awaiting) {
        position->awaiting = NULL;
    } else if (position->options_ended || word[0] != '-' || !word[1]) {
        position->operands++;
        position->options_ended |= command->runs_operands;
    } else {
        const struct option_spec *option = option_named(command, word);
        position->awaiting = option && option->value ? option : NULL;
        position->options_ended = strcmp(word, "--") == 0;
    }
}

static pfl_error *complete_command(const struct command *command, char **words)
{
    struct position position = {0};
    for (; words[1]; words++)
        pass_word(command, *words, &position);
    const char *typed = *words;
    if (position.awaiting)
        offer_values(typed, position.awaiting);
    else if (typed[0] == '-' && !position.options_ended)
        offer_options(typed, command);
    else if (command == &table_command && !position.operands)
        return offer_tables(typed);
    else if (command == &export_command && !position.operands)
        offer_export_formats(typed);
    else
        puts(command == &bench_command || command == &bisect_command || (command->runs_operands && !position.operands)
                 ? "programs"
                 : "files");
    return NULL;
}

pfl_error *print_completions(const struct command *const *commands, size_t count, char **words)
{
    if (!words[0])
        return pfl_usage(NULL, "--complete needs the words of a command line");
    for (size_t i = 0; i < count && words[1]; i++)
        if (strcmp(words[0], commands[i]->name) == 0)
            return complete_command(commands[i], words + 1);
    bool asks_help = words[1] && !words[2] && strcmp(words[0], "help") == 0;
    if (words[1] && !asks_help)
        return complete_command(&report_command, words);
    const char *typed = words[asks_help];
    if (typed[0] == '-') {
        offer_options(typed, &report_command);
        offer(typed, pfl_cstr("--version"), pfl_cstr("show the version"));
        offer(typed, pfl_cstr("--manual"), pfl_cstr("print the manual page, for `man -l -`"));
        return NULL;
    }
    puts(asks_help || !*typed ? "nothing" : "files");
    for (size_t i = 0; i < count; i++)
        offer(typed, pfl_cstr(commands[i]->name), pfl_cstr(commands[i]->summary));
    return NULL;
}
