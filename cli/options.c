#include "cli/options.h"

#include <errno.h>
#include <stdio.h>

#include "base/duration.h"
#include "base/text.h"

enum { LARGEST_POSITIVE = 1000000000, HELP_COLUMN = 25 };

#define DIGITS "0123456789"

pfl_error *parse_flag(const char *name, const char *text, void *out)
{
    *(bool *)out = true;
    return NULL;
}

pfl_error *parse_text(const char *name, const char *text, void *out)
{
    *(const char **)out = text;
    return *text ? NULL : pfl_usage(NULL, "%s needs a value that is not empty", name);
}

pfl_error *parse_list(const char *name, const char *text, void *out)
{
    const char ***list = out;
    size_t count = 0;
    while (*list && (*list)[count])
        count++;
    const char **longer = reallocarray(*list, count + 2, sizeof *longer);
    if (!longer)
        return pfl_no_memory();
    *list = longer;
    longer[count + 1] = NULL;
    return parse_text(name, text, &longer[count]);
}

pfl_error *parse_names(const char *name, const char *text, void *out)
{
    // The strings of argv are ours to change.
    char *rest, *word = strtok_r((char *)text, ", ", &rest);
    if (!word)
        return pfl_usage("name at least one", "the list of %s is empty", name + strlen("--"));
    for (; word; word = strtok_r(NULL, ", ", &rest))
        TRY(parse_list(name, word, out));
    return NULL;
}

pfl_error *parse_count(const char *name, const char *text, void *out)
{
    errno = 0;
    *(uint64_t *)out = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, DIGITS)] || errno)
        return pfl_usage(NULL, "%s takes a whole number, not '%s'", name, text);
    return NULL;
}

pfl_error *parse_positive(const char *name, const char *text, void *out)
{
    uint64_t value;
    TRY(parse_count(name, text, &value));
    *(unsigned *)out = (unsigned)MIN(value, LARGEST_POSITIVE);
    return value ? NULL : pfl_usage(NULL, "%s must be at least 1", name);
}

pfl_error *parse_percent(const char *name, const char *text, void *out)
{
    unsigned __int128 billionths;
    const char *rest = pfl_take_decimal(text, &billionths);
    if (!rest || (*rest && strcmp(rest, "%") != 0) || billionths > UINT64_C(100000000000))
        return pfl_usage(NULL, "%s takes a number from 0 to 100, such as 0.5, not '%s'", name, text);
    *(double *)out = billionths ? (double)billionths / 1e9 : -1;
    return NULL;
}

pfl_error *parse_duration(const char *name, const char *text, void *out)
{
    return pfl_parse_duration(name, text, out);
}

pfl_error *parse_seconds(const char *name, const char *text, void *out)
{
    SCOPED_BUFFER(timed);
    bool is_bare = *text && !text[strspn(text, "0123456789.")];
    TRY(parse_duration(name, pfl_buffer_set(&timed, "%s%s", text, is_bare ? "s" : ""), out));
    return *(int64_t *)out ? NULL : pfl_usage(NULL, "%s must be more than 0", name);
}

static pfl_error *parse_end(const char *name, const char *text, void *out)
{
    TRY(parse_duration(name, text, out));
    return *(int64_t *)out ? NULL : pfl_usage(NULL, "%s must be later than the first event", name);
}

static pfl_error *parse_rate(const char *name, const char *text, void *out)
{
    unsigned __int128 billionths;
    const char *rest = pfl_take_decimal(text, &billionths);
    if (!rest || (*rest && strcasecmp(rest, "MHz") != 0) || !billionths)
        return pfl_usage(NULL, "%s takes a number above 0, such as 2266.7, not '%s'", name, text);
    *(double *)out = (double)billionths / 1e9;
    return NULL;
}

static const struct option_spec row_options[] = {
    {"--format", "FORMAT", "text, csv, tsv, json, jsonl or markdown (default: by FILE)", parse_text, SETTING(format)},
    {0},
};

static const struct option_spec output_options[] = {
    {"--output", "FILE", "write to FILE, compressed if it ends in .gz", parse_text, SETTING(output), "-o"},
    {0},
};

static const struct option_spec help_options[] = {
    {"--help", NULL, "show this", parse_flag, SETTING(help), "-h"},
    {0},
};

enum { MOST_LIBRARY_OPTIONS = 16 };

// A group of the library's options, in the command's terms.
static const struct option_spec *library_options(size_t group)
{
    static pfl_error *(*const parsers[])(const char *name, const char *text, void *out) = {
        [PFL_OPTION_FLAG] = parse_flag,      [PFL_OPTION_TEXT] = parse_text, [PFL_OPTION_LIST] = parse_list,
        [PFL_OPTION_START] = parse_duration, [PFL_OPTION_END] = parse_end,   [PFL_OPTION_POSITIVE] = parse_positive,
        [PFL_OPTION_COUNT] = parse_count,    [PFL_OPTION_MHZ] = parse_rate};
    static struct option_spec specs[MOST_OPTION_GROUPS][MOST_LIBRARY_OPTIONS + 1];
    size_t count = 0;
    for (const struct pfl_option *option = pfl_describe_options(group)->options; option->keyword; option++)
        if (option->name && count < MOST_LIBRARY_OPTIONS)
            specs[group][count++] =
                (struct option_spec){option->name,
                                     option->value,
                                     option->help,
                                     parsers[option->kind],
                                     SETTING(open) + option->offset,
                                     .implies = option->implies ? SETTING(open) + option->implies : 0};
    return specs[group];
}

struct option_groups groups_of(const struct command *command)
{
    enum { LAST_GROUPS = 4 };
    struct option_groups groups = {{{"Options", command->options}}, 1};
    for (size_t i = PFL_READING_OPTIONS; pfl_describe_options(i) && groups.count + LAST_GROUPS < MOST_OPTION_GROUPS;
         i++)
        groups.of[groups.count++] = (struct option_group){pfl_describe_options(i)->heading,
                                                          command->reads_no_recordings ? NULL : library_options(i)};
    struct option_group last[LAST_GROUPS] = {
        {"Common options", command->runs_operands ? NULL : output_options},
        {command->runs_operands ? "For the report" : NULL, library_options(PFL_NAMING_OPTIONS)},
        {NULL, help_options},
        {NULL, command->writes_no_rows ? NULL : row_options},
    };
    for (size_t i = 0; i < LAST_GROUPS; i++)
        groups.of[groups.count++] = last[i];
    return groups;
}

const struct option_spec *option_named(const struct command *command, const char *name)
{
    struct option_groups groups = groups_of(command);
    for (size_t i = 0; i < groups.count; i++)
        for (const struct option_spec *option = groups.of[i].options; option && option->name; option++)
            if (strcmp(name, option->name) == 0 || (option->alias && strcmp(name, option->alias) == 0))
                return option;
    return NULL;
}

static pfl_error *no_such_option(const struct command *command, const char *name)
{
    struct option_groups groups = groups_of(command);
    struct pfl_guess guess = {.word = name};
    for (size_t i = 0; i < groups.count; i++)
        for (const struct option_spec *option = groups.of[i].options; option && option->name; option++)
            pfl_guess_offer(&guess, option->name);
    SCOPED_BUFFER(hint);
    if (guess.best)
        pfl_putf(&hint, "did you mean %s?", guess.best);
    else
        pfl_putf(&hint, "see perfloom %s --help", command->name);
    return pfl_usage(pfl_buffer_cstr(&hint), "%s has no option %s", command->name, name);
}

// People repeat these to name several things. The last alone would answer another question than theirs.
static pfl_error *refuse_repeat(const struct option_spec *option, const char *value, const struct settings *settings)
{
    static const char *const names[] = {"--focus",   "--ignore", "--hide",  "--track",  "--event",   "--callers",
                                        "--callees", "--by",     "--lines", "--source", "--annotate"};
    for (size_t i = 0; value && option->parse == parse_text && i < COUNT_OF(names); i++) {
        const char *first = *(const char *const *)((const char *)settings + option->offset);
        if (strcmp(option->name, names[i]) != 0 || !first || strcmp(first, value) == 0)
            continue;
        SCOPED_BUFFER(hint);
        if (strcmp(option->value, "RE") == 0)
            pfl_putf(&hint, "for either, write %s '%s|%s'", option->name, first, value);
        else if (strcmp(option->value, "PATTERN") == 0)
            pfl_puts(&hint, "a pattern such as 'worker*' or 'rank [0-3]' keeps several");
        else
            pfl_puts(&hint, "ask for one at a time");
        return pfl_usage(pfl_buffer_cstr(&hint), "%s is given twice, as '%s' and '%s'", option->name, first, value);
    }
    return NULL;
}

pfl_error *parse_arguments(const struct command *command, char **arguments, struct settings *out)
{
    SCOPED_BUFFER(name);
    for (bool options_ended = false; *arguments; arguments++) {
        const char *word = *arguments;
        if (options_ended || word[0] != '-' || !word[1]) {
            TRY(VEC_PUSH(&out->operands, word));
            options_ended |= command->runs_operands;
            continue;
        }
        options_ended = strcmp(word, "--") == 0;
        if (options_ended)
            continue;
        size_t size = word[1] == 'o' ? 2 : strcspn(word, "="); // -oFILE needs no sign between.
        const char *value = word[size] ? word + size + (word[size] == '=') : NULL;
        const struct option_spec *option = option_named(command, pfl_buffer_set(&name, "%.*s", (int)size, word));
        if (!option)
            return no_such_option(command, pfl_buffer_cstr(&name));
        if (value && !option->value)
            return pfl_usage(NULL, "%s takes no value", option->name);
        if (!value && option->value && !arguments[1])
            return pfl_usage(NULL, "%s needs a value: %s %s", option->name, option->name, option->value);
        value = value ? value : option->value ? *++arguments : NULL;
        TRY(refuse_repeat(option, value, out));
        TRY(option->parse(option->name, value, (char *)out + option->offset));
        if (option->implies)
            *((bool *)out + option->implies) = true;
    }
    TRY(VEC_PUSH(&out->operands, NULL));
    out->operands.count--;
    return NULL;
}

void free_settings(struct settings *settings)
{
    free(settings->operands.at);
    free((void *)settings->columns);
    free((void *)settings->parameters);
    free((void *)settings->export.tables);
    for (size_t i = 0; pfl_describe_options(i); i++)
        for (const struct pfl_option *option = pfl_describe_options(i)->options; option->keyword; option++)
            if (option->kind == PFL_OPTION_LIST)
                free(*(void **)((char *)&settings->open + option->offset));
    free((void *)settings->record.options.pull);
    free((void *)settings->record.options.pids);
    free_bench_settings(settings);
}

static void print_options(const char *heading, const struct option_spec *option)
{
    if (heading && option->name)
        printf("\n%s:\n", heading);
    for (; option->name; option++) {
        int width = printf("  %s%s%s %s", option->alias ? option->alias : "", option->alias ? ", " : "", option->name,
                           option->value ? option->value : "");
        printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", option->help);
    }
}

const char *about_command(const struct command *command, struct pfl_buffer *out)
{
    pfl_buffer_set(out, "%s", command->about);
    if (command->put_more)
        command->put_more(out);
    return pfl_buffer_cstr(out);
}

void print_help(const struct command *command)
{
    SCOPED_BUFFER(about);
    printf("usage: perfloom %s %s%s\n\n%s\n\nExamples:\n%s", command->name, command->operands,
           command->runs_operands ? "" : " [OPTION...]", about_command(command, &about), command->examples);
    struct option_groups groups = groups_of(command);
    for (size_t i = 0; i < groups.count; i++)
        if (groups.of[i].options)
            print_options(groups.of[i].heading, groups.of[i].options);
}
