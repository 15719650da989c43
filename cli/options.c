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

static pfl_error *parse_seed(const char *name, const char *text, void *out)
{
    struct pfl_open_options *options = out;
    options->equal_samples = true;
    return parse_count(name, text, &options->seed);
}

static const struct option_spec recording_options[] = {
    {"--from", "T", "start this long after the first event, such as 1.5s", parse_duration, SETTING(open.from_ns)},
    {"--to", "T", "stop this long after the first event", parse_end, SETTING(open.to_ns)},
    {"--track", "PATTERN", "keep threads or ranks: a name, 'worker*', a tid, a rank", parse_text, SETTING(open.track)},
    {"--event", "NAME", "keep one event, such as cycles", parse_text, SETTING(open.event)},
    {"--align", "SOURCE=T", "move a source on the common time line, such as job.darshan=-2ms", parse_list,
     SETTING(open.align)},
    {"--salvage", NULL, "use what is readable of damaged input", parse_flag, SETTING(open.salvage)},
    {"--input-format", "NAME", "the format, if the contents should not decide", parse_text, SETTING(open.input_format)},
    {"--threads", "N", "work on N threads (default: the CPUs allowed)", parse_positive, SETTING(open.threads)},
    {0},
};

static const struct option_spec profile_options[] = {
    {"--kallsyms", "FILE", "name kernel code by this copy of /proc/kallsyms", parse_text, SETTING(open.kallsyms)},
    {"--symbols", "DIR|ZIP", "use these Breakpad symbols; may be repeated", parse_list, SETTING(open.symbols)},
    {"--symbol-server", "URL", "download Breakpad symbols; may be repeated", parse_list, SETTING(open.symbol_servers)},
    {"--proguard", "FILE", "restore Java names by this mapping file", parse_text, SETTING(open.proguard)},
    {"--show-art-frames", NULL, "keep the frames of Android's interpreter", parse_flag, SETTING(open.show_art_frames)},
    {0},
};

static const struct option_spec io_options[] = {
    {"--job", "ID,...", "keep the logs of these jobs", parse_text, SETTING(open.job)},
    {"--uid", "UID,...", "keep the logs of these users", parse_text, SETTING(open.uid)},
    {"--include-names", "RE", "keep the files whose names match; may be repeated", parse_list,
     SETTING(open.include_names)},
    {"--exclude-names", "RE", "leave out those that match; may be repeated", parse_list, SETTING(open.exclude_names)},
    {0},
};

static const struct option_spec realtime_options[] = {
    {"--best-effort", NULL, "count overheads of tasks that are not real-time too", parse_flag,
     SETTING(open.best_effort)},
    {"--cpu-mhz", "MHZ", "the traced machine's clock rate, to turn cycles into time", parse_rate,
     SETTING(open.cpu_mhz)},
    {"--group-by", "KEY,...", "pool traces over all labels but these", parse_text, SETTING(open.group_by)},
    {"--equal-samples", "SEED", "cut groups at random to the size of the smallest", parse_seed, SETTING(open)},
    {0},
};

static const struct option_spec row_options[] = {
    {"--format", "FORMAT", "text, csv, tsv, json, jsonl or markdown (default: by FILE)", parse_text, SETTING(format)},
    {0},
};

static const struct option_spec output_options[] = {
    {"--output", "FILE", "write to FILE, compressed if it ends in .gz", parse_text, SETTING(output), "-o"},
    {0},
};

static const struct option_spec common_options[] = {
    {"--symfs", "DIR", "look for the recorded binaries under DIR", parse_text, SETTING(open.symfs)},
    {"--no-inline", NULL, "leave inlined frames out of stacks", parse_flag, SETTING(open.no_inline)},
    {"--no-demangle", NULL, "keep C++ and Rust names as they are stored", parse_flag, SETTING(open.no_demangle)},
    {"--help", NULL, "show this", parse_flag, SETTING(help), "-h"},
    {0},
};

struct option_groups groups_of(const struct command *command)
{
    bool reads = !command->reads_no_recordings;
    return (struct option_groups){{
        {"Options", command->options},
        {"Options for reading recordings", reads ? recording_options : NULL},
        {"For perf and simpleperf", reads ? profile_options : NULL},
        {"For Darshan", reads ? io_options : NULL},
        {"For LITMUS^RT", reads ? realtime_options : NULL},
        {"Common options", command->runs_operands ? NULL : output_options},
        {command->runs_operands ? "For the report" : NULL, common_options},
        {NULL, command->writes_no_rows ? NULL : row_options},
    }};
}

const struct option_spec *option_named(const struct command *command, const char *name)
{
    struct option_groups groups = groups_of(command);
    for (size_t i = 0; i < COUNT_OF(groups.of); i++)
        for (const struct option_spec *option = groups.of[i].options; option && option->name; option++)
            if (strcmp(name, option->name) == 0 || (option->alias && strcmp(name, option->alias) == 0))
                return option;
    return NULL;
}

static pfl_error *no_such_option(const struct command *command, const char *name)
{
    struct option_groups groups = groups_of(command);
    struct pfl_guess guess = {.word = name};
    for (size_t i = 0; i < COUNT_OF(groups.of); i++)
        for (const struct option_spec *option = groups.of[i].options; option && option->name; option++)
            pfl_guess_offer(&guess, option->name);
    SCOPED_BUFFER(hint);
    if (guess.best)
        pfl_putf(&hint, "did you mean %s?", guess.best);
    else
        pfl_putf(&hint, "see perfloom %s --help", command->name);
    return pfl_usage(pfl_buffer_cstr(&hint), "%s has no option %s", command->name, name);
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
        TRY(option->parse(option->name, value, (char *)out + option->offset));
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
    free((void *)settings->open.align);
    free((void *)settings->open.symbols);
    free((void *)settings->open.symbol_servers);
    free((void *)settings->open.include_names);
    free((void *)settings->open.exclude_names);
    free((void *)settings->record.options.pull);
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

void print_help(const struct command *command)
{
    printf("usage: perfloom %s %s%s\n\n%s\n\nExamples:\n%s", command->name, command->operands,
           command->runs_operands ? "" : " [OPTION...]", command->about, command->examples);
    struct option_groups groups = groups_of(command);
    for (size_t i = 0; i < COUNT_OF(groups.of); i++)
        if (groups.of[i].options)
            print_options(groups.of[i].heading, groups.of[i].options);
}
