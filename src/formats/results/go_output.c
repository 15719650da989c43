#include "formats/results/go_output.h"

#define PREFIX "Benchmark"

/** Go prints the iterations this wide, at least. */
enum { ITERATIONS_WIDTH = 8 };

struct parser {
    struct pfl_parsed_file *file;
    pfl_error *(*take)(void *user, const struct pfl_go_item *item);
    void *user;

    struct pfl_str running; /**< A benchmark that has been named and has no result yet. */
    size_t running_line;
    bool awaits_figures;  /**< Its name began a result, unlike the bare name that -v prints. */
    bool has_tab;         /**< After that name, as Go prints it. */
    struct pfl_str crash; /**< The first sign of one since it was named. */

    bool is_verbose;  /**< A bare name has come in this run, so prints have lines of their own. */
    bool has_failure; /**< In this run. */
};

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static struct pfl_str from(struct pfl_str text, const char *at)
{
    return (struct pfl_str){at, (size_t)(text.at + text.size - at)};
}

static const char *find(struct pfl_str text, const char *part)
{
    return text.size ? memmem(text.at, text.size, part, strlen(part)) : NULL;
}

// Takes the name that starts a line, and gives it without its prefix.
static struct pfl_str take_name(struct pfl_str *line)
{
    struct pfl_str word = pfl_take_word(line);
    size_t size = strlen(PREFIX);
    if (!pfl_str_starts(word, PREFIX) || word.size == size || (word.at[size] >= 'a' && word.at[size] <= 'z'))
        return (struct pfl_str){0};
    return (struct pfl_str){word.at + size, word.size - size};
}

static bool is_values(struct pfl_str rest)
{
    if (!rest.size)
        return false;
    while (rest.size) {
        struct pfl_str value = pfl_take_word(&rest), unit = pfl_take_word(&rest);
        if (isnan(pfl_parsed_number(value)) || !unit.size || (is_digit(unit.at[0]) && !isnan(pfl_parsed_number(unit))))
            return false;
    }
    return true;
}

// Figures are the iterations, then values with their units. Gives the latter, or nothing.
static struct pfl_str values_of(struct pfl_str figures)
{
    return pfl_parsed_number(pfl_take_word(&figures)) >= 0 && is_values(figures) ? figures : (struct pfl_str){0};
}

bool pfl_go_shows_benchmarks(struct pfl_str line)
{
    if (pfl_str_starts(line, "{"))
        return find(line, "\"Action\":") && (find(line, "\"goarch: ") || find(line, " ns/op"));
    return pfl_str_starts(line, "goarch: ") || (take_name(&line).at && values_of(line).at);
}

static const char *text_start(const struct parser *parser)
{
    return parser->file->lines.text.at;
}

static bool is_followed_by_tab(const struct parser *parser, struct pfl_str name)
{
    const char *at = name.at + name.size, *end = text_start(parser) + parser->file->lines.text.size;
    while (at < end && *at == ' ')
        at++;
    return at < end && *at == '\t';
}

static bool ends_iterations(const struct parser *parser, const char *tab)
{
    if (tab - text_start(parser) < ITERATIONS_WIDTH)
        return false;
    for (const char *at = tab - ITERATIONS_WIDTH; at < tab; at++)
        if (*at != ' ' && !is_digit(*at))
            return false;
    return is_digit(tab[-1]);
}

// The figures that end a line, whatever was printed before them. A print of numbers must not pass for them.
static struct pfl_str values_after_print(const struct parser *parser, struct pfl_str line)
{
    enum { MOST_TRIED = 8 };
    unsigned tried = 0;
    for (const char *tab = line.at; tried < MOST_TRIED && (tab = find(from(line, tab), "\t")); tab++) {
        if (!ends_iterations(parser, tab))
            continue;
        struct pfl_str rest = from(line, tab);
        rest = pfl_take_line(&rest);
        if (is_values(rest))
            return rest;
        tried++;
    }
    return find(line, " ns/op") ? values_of(line) : (struct pfl_str){0};
}

// A print without a line break may stand before a name. Gives the line from that name on, or nothing.
static struct pfl_str from_name_after_print(struct pfl_str line)
{
    const char *tab = find(line, "\t"), *start = tab;
    if (!tab)
        return (struct pfl_str){0};
    while (start > line.at && start[-1] == ' ')
        start--;
    while (start > line.at && !is_blank(start[-1]))
        start--;
    start = find((struct pfl_str){start, (size_t)(tab - start)}, PREFIX);
    return start ? from(line, start) : (struct pfl_str){0};
}

static pfl_error *give(struct parser *parser, enum pfl_go_kind kind, struct pfl_str name, struct pfl_str text)
{
    parser->has_failure |= kind == PFL_GO_FAILURE;
    return parser->take(parser->user, &(struct pfl_go_item){kind, name, text, parser->file->lines.number});
}

static void forget_running(struct parser *parser)
{
    parser->running = parser->crash = (struct pfl_str){0};
    parser->awaits_figures = parser->has_tab = false;
}

// The running benchmark will have no result. `death` is what shows that its process has ended, if anything does.
static pfl_error *end_running(struct parser *parser, struct pfl_str death)
{
    struct parser was = *parser;
    forget_running(parser);
    death = was.crash.at ? was.crash : death;
    if (was.running.at && death.at)
        return give(parser, PFL_GO_FAILURE, was.running, death);
    if (!was.awaits_figures)
        return NULL;
    struct pfl_str why = pfl_cstr("it is not NAME ITERATIONS VALUE UNIT");
    return was.take(was.user, &(struct pfl_go_item){PFL_GO_BAD_LINE, was.running, why, was.running_line});
}

static pfl_error *end_run(struct parser *parser)
{
    parser->is_verbose = false;
    return end_running(parser, parser->has_tab ? pfl_cstr("the output ends before its result") : (struct pfl_str){0});
}

// The key of a line `key: value`, which is left with the value.
static struct pfl_str take_key(struct pfl_str *line)
{
    if (line->at[0] < 'a' || line->at[0] > 'z')
        return (struct pfl_str){0};
    struct pfl_str word = pfl_take_word(line);
    for (size_t i = 0; i < word.size; i++)
        if ((word.at[i] >= 'A' && word.at[i] <= 'Z') || (word.at[i] == ':') != (i == word.size - 1))
            return (struct pfl_str){0};
    return (struct pfl_str){word.at, word.size - 1};
}

static pfl_error *take_setting(struct parser *parser, struct pfl_str line)
{
    struct pfl_str key = take_key(&line);
    if (!key.at)
        return NULL;
    if (pfl_str_is(key, "goos") || pfl_str_is(key, "goarch") || pfl_str_is(key, "pkg")) {
        bool is_cut = parser->has_tab && pfl_str_is(key, "goos");
        TRY(is_cut ? end_run(parser) : end_running(parser, (struct pfl_str){0}));
        parser->is_verbose = parser->has_failure = false;
    }
    if (!parser->awaits_figures && (!parser->is_verbose || pfl_str_is(key, "note")))
        return give(parser, PFL_GO_SETTING, key, line);
    return pfl_str_is(key, "note") || pfl_str_is(key, "cpu") ? NULL : give(parser, PFL_GO_PRINTED_KEY, key, line);
}

static bool is_crash(struct pfl_str text)
{
    return pfl_str_starts(text, "panic:") || pfl_str_starts(text, "fatal error: ") ||
           pfl_str_starts(text, "exit status ") || pfl_str_starts(text, "signal: ") ||
           pfl_str_starts(text, "SIGQUIT: ") || pfl_str_starts(text, "SIGSEGV: ") ||
           pfl_str_starts(text, "SIGABRT: ") || pfl_str_starts(text, "*** Test killed");
}

// A failure has one line for the benchmark, and one more for each of its parents.
static pfl_error *take_verdict(struct parser *parser, struct pfl_str text)
{
    struct pfl_str rest = text, name;
    pfl_take_word(&rest);
    bool failed = pfl_str_starts(pfl_take_word(&rest), "FAIL");
    name = take_name(&rest);
    name = parser->awaits_figures ? parser->running : name;
    forget_running(parser);
    return failed && name.at ? give(parser, PFL_GO_FAILURE, name, text) : NULL;
}

static pfl_error *take_summary(struct parser *parser, struct pfl_str line)
{
    struct pfl_str rest = line;
    bool failed = pfl_str_is(pfl_take_word(&rest), "FAIL");
    TRY(end_running(parser, failed ? line : (struct pfl_str){0}));
    if (failed && rest.size && !parser->has_failure)
        TRY(give(parser, PFL_GO_PACKAGE_FAILED, (struct pfl_str){0}, rest));
    parser->has_failure &= !rest.size;
    parser->is_verbose = false;
    return NULL;
}

// Any text but a name: a whole line, or what follows a name.
static pfl_error *take_text(struct parser *parser, struct pfl_str text, bool is_indented)
{
    struct pfl_str values = values_after_print(parser, text), name = parser->running;
    if (values.at && parser->awaits_figures) {
        forget_running(parser);
        return give(parser, PFL_GO_RESULT, name, values);
    }
    if (values.at && find(values, " ns/op"))
        return give(parser, PFL_GO_BAD_LINE, name, pfl_cstr("it has figures, but no benchmark's name"));
    if (pfl_str_starts(text, "--- FAIL") || pfl_str_starts(text, "--- SKIP"))
        return take_verdict(parser, text);
    if (is_indented) // What a benchmark logs.
        return NULL;
    if (is_crash(text)) {
        parser->crash = parser->crash.at || !name.at ? parser->crash : text;
        return NULL;
    }
    if (pfl_str_is(text, "PASS") || pfl_str_is(text, "FAIL") || pfl_str_starts(text, "FAIL\t") ||
        pfl_str_starts(text, "ok  \t"))
        return take_summary(parser, text);
    if (pfl_str_starts(text, "Unit ") && pfl_take_word(&text).size)
        return give(parser, PFL_GO_UNIT, name, text);
    return take_setting(parser, text);
}

static pfl_error *take_line(struct parser *parser, struct pfl_str line)
{
    bool is_indented = line.at > text_start(parser) && is_blank(line.at[-1]);
    struct pfl_str rest = line, name = take_name(&rest);
    if (!name.at && !is_indented && (rest = from_name_after_print(line)).at)
        name = take_name(&rest);
    if (!name.at)
        return take_text(parser, line, is_indented);
    struct pfl_str values = values_of(rest);
    bool has_tab = is_followed_by_tab(parser, name);
    if (!values.at && !has_tab && (parser->has_tab || (parser->is_verbose && rest.size)))
        return take_text(parser, line, is_indented); // The benchmark printed its own name.
    if (!parser->awaits_figures)                     // The process lives, whatever it has printed.
        forget_running(parser);
    TRY(end_running(parser, (struct pfl_str){0}));
    if (values.at)
        return give(parser, PFL_GO_RESULT, name, values);
    parser->running = name;
    parser->running_line = parser->file->lines.number;
    parser->has_tab = has_tab;
    parser->awaits_figures = has_tab || rest.size;
    parser->is_verbose |= !parser->awaits_figures;
    return rest.size ? take_text(parser, rest, false) : NULL;
}

pfl_error *pfl_go_parse_output(struct pfl_parsed_file *file, pfl_error *(*take)(void *user, const struct pfl_go_item *),
                               void *user)
{
    struct parser parser = {file, take, user};
    size_t start = file->lines.next;
    for (struct pfl_str line;;) {
        TRY(pfl_parsed_next_line(file, &line));
        if (!line.size)
            break;
        TRY(take_line(&parser, line));
    }
    TRY(end_run(&parser));
    file->lines.next = start;
    file->lines.number = 0;
    return NULL;
}
