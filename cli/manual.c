#include "cli/manual.h"

#include <stdio.h>

static const char closing_sections[] =
    ".SH EXIT STATUS\n"
    "0 when done, 1 after a failure, 2 for bad usage, and 3 when a \\fB\\-\\-fail\\-on\\fR gate trips.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B ANDROID_NDK_HOME\nThe NDK whose simpleperf is pushed to a device.\n"
    ".TP\n.B ANDROID_SERIAL\nThe device to record on.\n"
    ".TP\n.B DEBUGINFOD_URLS\nServers to ask for debug files.\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".TP\n.B PERF_BUILDID_DIR\nWhere perf keeps its copies of binaries, if not in \\(ti/.debug.\n"
    ".TP\n.B PERFLOOM_BUILD_CACHE_GIB\nHow many GiB the kept builds of revisions may take.\n"
    ".TP\n.B PERFLOOM_DUCKDB\nThe path of libduckdb.so, which SQL and Parquet need.\n"
    ".TP\n.B PERFLOOM_SYMBOL_TIMEOUT_MS\nHow long a symbol server may stay silent.\n"
    ".TP\n.B TMPDIR\nWhere input that cannot seek is unpacked.\n"
    ".TP\n.B XDG_CACHE_HOME\nWhere downloaded symbols, recorded binaries and builds are kept, if not in \\(ti/.cache.\n"
    ".SH SEE ALSO\n"
    ".BR perf (1),\n"
    "and the guides and the table reference in share/doc/perfloom.\n";

// Signs are spelled so that a command copied from the page still runs. `Quoted code` becomes bold.
static void print_text(struct pfl_str text)
{
    static const char *const spellings[128] = {
        ['-'] = "\\-", ['\\'] = "\\e", ['\''] = "\\(aq", ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    bool bold = false;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char sign = text.at[i];
        if (sign == '.' && (i == 0 || text.at[i - 1] == '\n'))
            fputs("\\&", stdout);
        if (sign == '`')
            fputs((bold = !bold) ? "\\fB" : "\\fR", stdout);
        else if (sign < COUNT_OF(spellings) && spellings[sign])
            fputs(spellings[sign], stdout);
        else
            putchar(sign);
    }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(pfl_cstr(text));
    fputs(after, stdout);
}

// Blank lines part paragraphs. One that starts with a blank is laid out by hand.
static void print_paragraphs(const char *text)
{
    while (*text) {
        const char *gap = strstr(text, "\n\n");
        struct pfl_str paragraph = {text, gap ? (size_t)(gap - text) : strlen(text)};
        paragraph.size -= pfl_str_ends(paragraph, "\n");
        fputs(*text == ' ' ? ".EX\n" : "", stdout);
        print_text(paragraph);
        fputs(*text == ' ' ? "\n.EE\n" : "\n", stdout);
        fputs(gap ? ".PP\n" : "", stdout);
        text = gap ? gap + 2 : "";
    }
}

static void print_options(const struct option_spec *option)
{
    for (; option && option->name; option++) {
        fputs(".TP\n", stdout);
        if (option->alias)
            print_between("\\fB", option->alias, "\\fR, ");
        print_between("\\fB", option->name, "\\fR");
        if (option->value)
            print_between(" \\fI", option->value, "\\fR");
        print_between("\n", option->help, "\n");
    }
}

// Commands share groups of options, each of which has the same place among any command's groups.
static void print_shared_options(const struct command *const *commands, size_t count, size_t group)
{
    const struct option_spec *options = NULL;
    const char *heading = NULL;
    for (size_t i = 0; i < count && !options; i++) {
        options = groups_of(commands[i]).of[group].options;
        heading = groups_of(commands[i]).of[group].heading;
    }
    if (heading)
        print_between(".SS ", heading, "\n");
    const char *before = heading ? "Of " : ".PP\nOf ";
    for (size_t i = 0; i < count; i++) {
        if (groups_of(commands[i]).of[group].options) {
            print_between(before, commands[i]->name, "");
            before = ", ";
        }
    }
    fputs(":\n", stdout);
    print_options(options);
}

void print_manual(const char *introduction, const struct command *const *commands, size_t count)
{
    printf(".TH PERFLOOM 1 \"\" \"perfloom %s\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n"
           ".SH NAME\nperfloom \\- where the time went, whether it got slower, and why\n.SH SYNOPSIS\n.nf\n",
           pfl_version());
    for (size_t i = 0; i < count; i++) {
        print_between("\\fBperfloom ", commands[i]->name, "\\fR");
        print_between(" ", commands[i]->operands, commands[i]->runs_operands ? "\n" : " [OPTION...]\n");
    }
    print_between("\\fBperfloom ", "--help | --version | --manual", "\\fR\n.fi\n.SH DESCRIPTION\n");
    print_paragraphs(introduction);
    fputs(".SH COMMANDS\n", stdout);
    for (size_t i = 0; i < count; i++) {
        print_between(".SS ", commands[i]->name, "\n");
        SCOPED_BUFFER(about);
        print_paragraphs(about_command(commands[i], &about));
        print_options(commands[i]->options);
        fputs(".PP\nExamples:\n", stdout);
        print_paragraphs(commands[i]->examples);
    }
    fputs(".SH SHARED OPTIONS\n", stdout);
    for (size_t group = 1; group < groups_of(commands[0]).count; group++)
        print_shared_options(commands, count, group);
    fputs(closing_sections, stdout);
}
