#include "run/suite/command.h"

#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t\r\n"

void pfl_command_free(struct pfl_command *command)
{
    pfl_words_free(&command->words);
    pfl_words_free(&command->environment);
    pfl_buffer_free(&command->program);
    *command = (struct pfl_command){0};
}

/** How a shell would read the next letter. */
struct lexer {
    char quote;
    bool escaped;
};

// Says whether the letter has a meaning that splitting into words does not give it.
static bool step(struct lexer *lexer, char letter)
{
    if (lexer->escaped) {
        lexer->escaped = false;
        return letter == '\n';
    }
    if (letter == lexer->quote)
        lexer->quote = 0;
    else if (lexer->quote == '\'')
        return false;
    else if (letter == '\\')
        lexer->escaped = true;
    else if (!lexer->quote && strchr("'\"", letter))
        lexer->quote = letter;
    else
        return strchr(lexer->quote ? "$`" : "$`|&;<>()*?[~#\n", letter);
    return false;
}

static bool is_one_of(struct pfl_str word, const char *words)
{
    for (; *words; words += strcspn(words, " ") + 1)
        if (pfl_str_order(word, (struct pfl_str){words, strcspn(words, " ")}) == 0)
            return true;
    return false;
}

static bool needs_shell(const char *text)
{
    text += strspn(text, BLANKS);
    struct pfl_str first = {text, strcspn(text, BLANKS)};
    if (memchr(first.at, '=', first.size) ||
        is_one_of(first, ": . ! alias cd command eval exec exit export hash read set shift trap type ulimit umask "
                         "unset wait "))
        return true;
    struct lexer lexer = {0};
    for (; text[strspn(text, BLANKS)]; text++)
        if (step(&lexer, *text))
            return true;
    return false;
}

static void put_for_shell(const char *word, char quote, struct pfl_command *command, struct pfl_buffer *out)
{
    SCOPED_BUFFER(text);
    pfl_put_quoted(&text, word);
    if (pfl_str_is(pfl_buffer_str(&text), word)) { // It is harmless anywhere, and a number works in $((...)) too.
        pfl_puts(out, word);
        return;
    }
    size_t number = command->environment.list.count;
    pfl_words_add(&command->environment, pfl_buffer_set(&text, "PERFLOOM_VALUE_%zu=%s", number, word));
    pfl_putf(out, "%s${PERFLOOM_VALUE_%zu}%s",
             quote == '\'' ? "'\""
             : quote       ? ""
                           : "\"",
             number,
             quote == '\'' ? "\"'"
             : quote       ? ""
                           : "\"");
    out->failed |= text.failed;
}

static pfl_error *add_script(const struct pfl_scope *scope, const char *text, unsigned line, struct pfl_command *out)
{
    SCOPED_BUFFER(script);
    for (struct lexer lexer = {0}; *text;) {
        struct pfl_piece piece = pfl_take_piece(&text, line);
        SCOPED_WORDS(words);
        if (piece.is_placeholder)
            TRY(pfl_look_up(scope, piece.text, line, &words));
        else
            pfl_put_str(&script, piece.text);
        for (size_t i = 0; i < piece.text.size; i++)
            step(&lexer, piece.text.at[i]);
        for (size_t i = 0; i < words.list.count; i++) {
            pfl_puts(&script, i ? " " : "");
            put_for_shell(words.list.at[i], lexer.quote, out, &script);
        }
    }
    pfl_words_add(&out->words, pfl_buffer_cstr(&script));
    return pfl_buffer_check(&script);
}

// Whether the next word is the script of `sh -c`.
static bool script_follows(const struct pfl_words *words)
{
    const char *last = words->list.count ? words->list.at[words->list.count - 1] : "";
    if (last[0] != '-' || last[1] == '-' || !strchr(last, 'c'))
        return false;
    for (size_t i = 0; i < words->list.count; i++)
        if (is_one_of(pfl_cstr(pfl_base_name(words->list.at[i])), "sh ash bash dash ksh mksh zsh "))
            return true;
    return false;
}

static pfl_error *add_word(const struct pfl_scope *scope, const char *text, unsigned line, struct pfl_command *out)
{
    return script_follows(&out->words) ? add_script(scope, text, line, out)
                                       : pfl_expand_word(scope, text, line, &out->words);
}

static pfl_error *add_text(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_command *out)
{
    if (needs_shell(node->text)) {
        pfl_words_add(&out->words, "/bin/sh", "-c");
        return add_script(scope, node->text, node->line, out);
    }
    SCOPED_WORDS(words);
    pfl_error *error = pfl_words_split(&words, node->text);
    if (error && error->code == PFL_USAGE && node->line)
        return pfl_first_error(pfl_yaml_mistake(scope->suite->path, node->line, error->hint, "%s", error->message),
                               error);
    TRY(error);
    for (size_t i = 0; i < words.list.count; i++)
        TRY(add_word(scope, words.list.at[i], node->line, out));
    return NULL;
}

static pfl_error *add_environment(const struct pfl_scope *scope, struct pfl_words *out)
{
    const struct pfl_yaml *levels[] = {scope->entry.config->environment, scope->entry.benchmark->environment,
                                       scope->suite->common.environment};
    SCOPED_BUFFER(text);
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        for (size_t i = 0; levels[level] && i < levels[level]->count; i += 2) {
            const struct pfl_yaml *name = levels[level]->items[i], *value = levels[level]->items[i + 1];
            bool overridden = false;
            for (size_t nearer = 0; nearer < level; nearer++)
                overridden |= pfl_yaml_find(levels[nearer], pfl_cstr(name->text)) != NULL;
            if (overridden)
                continue;
            pfl_buffer_set(&text, "%s=", name->text);
            TRY(pfl_expand_text(scope, value->text, value->line, &text));
            pfl_words_add(out, pfl_buffer_cstr(&text));
        }
    }
    return NULL;
}

pfl_error *pfl_command_create(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_command *out)
{
    out->folder = scope->build;
    TRY(add_environment(scope, &out->environment));
    if (node->text)
        TRY(add_text(scope, node, out));
    for (size_t i = 0; i < node->count; i++)
        TRY(add_word(scope, node->items[i]->text, node->items[i]->line, out));
    TRY(pfl_words_check(out->words.failed ? &out->words : &out->environment));
    if (out->words.list.count)
        return NULL;
    return node->line ? pfl_yaml_mistake(scope->suite->path, node->line, "name a program", "a command is empty")
                      : pfl_usage("name a program", "a command is empty");
}

static const char *path_of(const struct pfl_command *command)
{
    for (size_t i = 0; i < command->environment.list.count; i++)
        if (pfl_str_starts(pfl_cstr(command->environment.list.at[i]), "PATH="))
            return command->environment.list.at[i] + strlen("PATH=");
    return getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin";
}

pfl_error *pfl_command_find_program(struct pfl_command *command)
{
    const char *name = command->words.list.at[0], *here = command->folder ? command->folder : ".";
    if (!command->program.size && strchr(name, '/'))
        pfl_buffer_set(&command->program, "%s", name);
    if (command->program.size)
        return NULL;
    for (const char *folder = path_of(command); folder; folder = strchr(folder, ':') ? strchr(folder, ':') + 1 : NULL) {
        struct stat status;
        const char *path = pfl_buffer_set(&command->program, "%s%s%.*s/%s", *folder == '/' ? "" : here,
                                          *folder == '/' ? "" : "/", (int)strcspn(folder, ":"), folder, name);
        TRY(pfl_buffer_check(&command->program));
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return NULL;
    }
    command->program.size = 0;
    return pfl_fail(PFL_PROGRAM_FAILED, NULL, "check PATH; a program in this folder needs ./ before its name",
                    "%s: command not found", name);
}

void pfl_command_describe(const struct pfl_command *command, struct pfl_buffer *out)
{
    for (size_t i = 0; i < command->environment.list.count; i++) {
        const char *variable = command->environment.list.at[i], *value = strchr(variable, '=') + 1;
        pfl_put(out, variable, (size_t)(value - variable));
        pfl_put_quoted(out, value);
        pfl_putc(out, ' ');
    }
    pfl_put_command(out, command->words.list.at);
}
