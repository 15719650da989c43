#include "run/suite/expand.h"

#include "base/text.h"
#include "import/json.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum { LONGEST_EXPANSION = 64 << 20 };

// The size of the {name} that starts a text, or 0.
static size_t measure_placeholder(const char *text)
{
    size_t size = text[0] == '{' && strspn(text + 1, LETTERS) ? strspn(text + 1, LETTERS "0123456789-") : 0;
    return size && text[size + 1] == '}' ? size + 2 : 0;
}

struct pfl_piece pfl_take_piece(const char **text, unsigned line)
{
    const char *at = *text;
    bool is_known =
        strncmp(at, "{build}", strlen("{build}")) == 0 || strncmp(at, "{results}", strlen("{results}")) == 0;
    size_t size = line || is_known ? measure_placeholder(at) : 0;
    if (size) {
        *text += size;
        return (struct pfl_piece){{at + 1, size - 2}, true};
    }
    size = line && at[0] == '{' ? measure_placeholder(at + 1) : 0;
    if (size && at[size + 1] == '}') { // {{name}} is the text {name}.
        *text += size + 2;
        return (struct pfl_piece){{at + 1, size}};
    }
    size = 1 + (at[0] == '$' && at[1] == '{'); // ${name} is the shell's.
    size += strcspn(at + size, "${");
    *text += size;
    return (struct pfl_piece){{at, size}};
}

static const struct pfl_yaml *find_variable(const struct pfl_scope *scope, struct pfl_str name)
{
    const struct pfl_yaml *levels[] = {scope->entry.config->variables, scope->entry.benchmark->variables,
                                       scope->suite->common.variables};
    const struct pfl_yaml *found = NULL;
    for (size_t i = 0; !scope->in_variable && !found && i < COUNT_OF(levels); i++)
        found = pfl_yaml_find(levels[i], name);
    return found;
}

static pfl_error *unknown_placeholder(const struct pfl_scope *scope, struct pfl_str name, unsigned line)
{
    static const char *const built_in[] = {"benchmark", "config", "suite", "build", "port",   "unique",
                                           "file",      "stem",   "files", "stems", "results"};
    const struct pfl_yaml *levels[] = {scope->entry.config->variables, scope->entry.benchmark->variables,
                                       scope->suite->common.variables};
    SCOPED_BUFFER(word);
    SCOPED_BUFFER(hint);
    struct pfl_guess guess = {.word = pfl_buffer_set(&word, "%.*s", STR_ARGS(name))};
    for (size_t i = 0; i < COUNT_OF(built_in); i++)
        pfl_guess_offer(&guess, built_in[i]);
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        for (size_t j = 0; levels[i] && j < levels[i]->count; j += 2)
            pfl_guess_offer(&guess, levels[i]->items[j]->text);
    if (guess.best && strcmp(guess.best, guess.word) == 0)
        pfl_puts(&hint, "{port} needs a running server, {file} and {stem} are for 'steps', and a variable cannot use "
                        "another");
    else if (guess.best)
        pfl_putf(&hint, "did you mean {%s}?", guess.best);
    else
        pfl_putf(&hint, "give it under 'variables', or write {{%s}} to keep the braces", guess.word);
    const char *config = scope->entry.config->name;
    return pfl_yaml_mistake(scope->suite->path, line, pfl_buffer_cstr(&hint), "{%s} has no value here, for %s%s%s",
                            guess.word, scope->entry.benchmark->name, config ? " in " : "", config ? config : "");
}

static void add_file(struct pfl_words *out, const char *path, bool only_stem)
{
    SCOPED_BUFFER(stem);
    const char *name = pfl_base_name(path), *dot = strrchr(name, '.');
    int size = dot && dot > name ? (int)(dot - name) : (int)strlen(name);
    pfl_words_add(out, only_stem ? pfl_buffer_set(&stem, "%.*s", size, name) : path);
    out->failed |= stem.failed;
}

static const char *find_built_in(const struct pfl_scope *scope, struct pfl_str name)
{
    const char *config = scope->entry.config->name;
    const char *const texts[][2] = {{"benchmark", scope->entry.benchmark->name},
                                    {"config", config ? config : ""},
                                    {"suite", scope->suite->folder},
                                    {"build", scope->build},
                                    {"port", scope->port},
                                    {"unique", scope->unique},
                                    {"file", scope->file},
                                    {"results", scope->results}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (pfl_str_is(name, texts[i][0]))
            return texts[i][1];
    return NULL;
}

static struct pfl_scope within_variable(const struct pfl_scope *scope)
{
    struct pfl_scope inner = *scope;
    inner.in_variable = true;
    return inner;
}

pfl_error *pfl_look_up(const struct pfl_scope *scope, struct pfl_str name, unsigned line, struct pfl_words *out)
{
    const struct pfl_yaml *variable = find_variable(scope, name);
    struct pfl_scope inner = within_variable(scope);
    const char *text = find_built_in(scope, name);
    if (variable)
        return pfl_expand_words(&inner, variable, out);
    if (text)
        pfl_words_add(out, text);
    else if (scope->file && pfl_str_is(name, "stem"))
        add_file(out, scope->file, true);
    else if (scope->files && (pfl_str_is(name, "files") || pfl_str_is(name, "stems")))
        for (size_t i = 0; i < scope->files->list.count; i++)
            add_file(out, scope->files->list.at[i], pfl_str_is(name, "stems"));
    else if (line)
        return unknown_placeholder(scope, name, line);
    else
        return pfl_usage("add --build NAME=DIR", "{build} has no value");
    return pfl_words_check(out);
}

static pfl_error *check_size(const struct pfl_scope *scope, unsigned line, size_t size)
{
    if (size <= LONGEST_EXPANSION)
        return NULL;
    return pfl_yaml_mistake(scope->suite->path, line, "pass large values in a file", "this grows to more than 64 MiB");
}

pfl_error *pfl_expand_text(const struct pfl_scope *scope, const char *text, unsigned line, struct pfl_buffer *out)
{
    while (*text) {
        struct pfl_piece piece = pfl_take_piece(&text, line);
        SCOPED_WORDS(words);
        if (piece.is_placeholder)
            TRY(pfl_look_up(scope, piece.text, line, &words));
        else
            pfl_put_str(out, piece.text);
        for (size_t i = 0; i < words.list.count; i++)
            pfl_putf(out, "%s%s", i ? " " : "", words.list.at[i]);
        TRY(check_size(scope, line, out->size));
    }
    return pfl_buffer_check(out);
}

// The name of the placeholder that is all of a text. It has no address if there is none.
static struct pfl_str lone_name(const char *text, unsigned line)
{
    size_t size = text && line ? measure_placeholder(text) : 0;
    return size && !text[size] ? (struct pfl_str){text + 1, size - 2} : (struct pfl_str){0};
}

pfl_error *pfl_expand_word(const struct pfl_scope *scope, const char *text, unsigned line, struct pfl_words *out)
{
    TRY(check_size(scope, line, out->list.count * sizeof(char *)));
    if (lone_name(text, line).at)
        return pfl_look_up(scope, lone_name(text, line), line, out);
    SCOPED_BUFFER(word);
    TRY(pfl_expand_text(scope, text, line, &word));
    pfl_words_add(out, pfl_buffer_cstr(&word));
    return pfl_words_check(out);
}

pfl_error *pfl_expand_words(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_words *out)
{
    bool is_list = node && node->kind == PFL_LIST;
    for (size_t i = 0; node && i < (is_list ? node->count : 1); i++) {
        const struct pfl_yaml *item = is_list ? node->items[i] : node;
        SCOPED_BUFFER(json);
        TRY(item->text ? pfl_expand_word(scope, item->text, item->line, out) : pfl_expand_json(scope, item, &json));
        if (!item->text)
            pfl_words_add(out, pfl_buffer_cstr(&json));
    }
    return pfl_words_check(out);
}

// Follows a variable that stands alone.
static const struct pfl_yaml *resolve(struct pfl_scope *scope, const struct pfl_yaml *node)
{
    struct pfl_str name = lone_name(node->text, node->line);
    const struct pfl_yaml *variable = name.at ? find_variable(scope, name) : NULL;
    scope->in_variable |= variable != NULL;
    return variable ? variable : node;
}

static pfl_error *put_json_scalar(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_buffer *out)
{
    bool literal = node->plain && pfl_json_is_standard(pfl_cstr(node->text));
    if (literal || pfl_yaml_is_null(node)) {
        pfl_puts(out, literal ? node->text : "null");
        return NULL;
    }
    SCOPED_BUFFER(text);
    TRY(pfl_expand_text(scope, node->text, node->line, &text));
    pfl_put_json_string(out, pfl_buffer_str(&text));
    return NULL;
}

static pfl_error *put_json_items(const struct pfl_scope *scope, const struct pfl_yaml *node, size_t start,
                                 struct pfl_buffer *out)
{
    for (size_t i = 0; i < node->count; i++) {
        struct pfl_scope inner = *scope;
        const struct pfl_yaml *item = resolve(&inner, node->items[i]);
        if (node->kind == PFL_LIST && item != node->items[i] && item->kind == PFL_LIST) {
            TRY(put_json_items(&inner, item, start, out));
            continue;
        }
        bool is_value = node->kind == PFL_MAPPING && i % 2;
        pfl_puts(out, is_value ? ":" : out->size > start ? "," : "");
        if (node->kind == PFL_MAPPING && !is_value)
            pfl_put_json_string(out, pfl_cstr(node->items[i]->text));
        else
            TRY(pfl_expand_json(&inner, item, out));
        TRY(check_size(scope, node->line, out->size));
    }
    return NULL;
}

pfl_error *pfl_expand_json(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_buffer *out)
{
    struct pfl_scope inner = *scope;
    node = resolve(&inner, node);
    if (node->kind == PFL_SCALAR)
        return put_json_scalar(&inner, node, out);
    pfl_putc(out, node->kind == PFL_LIST ? '[' : '{');
    TRY(put_json_items(&inner, node, out->size, out));
    pfl_putc(out, node->kind == PFL_LIST ? ']' : '}');
    return pfl_buffer_check(out);
}

pfl_error *pfl_expand_value(const struct pfl_scope *scope, const struct pfl_yaml *node, struct pfl_buffer *out)
{
    struct pfl_scope inner = *scope;
    node = resolve(&inner, node);
    return node->text ? pfl_expand_text(&inner, node->text, node->line, out) : pfl_expand_json(&inner, node, out);
}
