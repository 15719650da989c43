// Makes a suite of the options: their commands and parameters, or what they change in a file.
#include "run/suite/suite.h"

struct parameter {
    const char *name;
    VEC(const char *) values;
    size_t chosen;
};

typedef VEC(struct parameter) parameters;

static void free_parameters(parameters *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->at[i].values.at);
    free(all->at);
}

static size_t length_of(const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static pfl_error *add_parameter(struct pfl_suite *suite, const char *text, parameters *all)
{
    size_t size = strcspn(text, "=");
    if (!size || !text[size])
        return pfl_usage("write NAME=A,B,C", "'%s' is no parameter list", text);
    TRY(VEC_PUSH(all, (struct parameter){0}));
    struct parameter *parameter = &all->at[all->count - 1];
    TRY(pfl_heap_copy(&suite->heap, (struct pfl_str){text, size}, &parameter->name));
    SCOPED_BUFFER(value);
    for (text += size; *text; value.size = 0) {
        for (text++; *text && *text != ','; text++)
            pfl_putc(&value, *(text += text[0] == '\\' && (text[1] == ',' || text[1] == '\\')));
        const char *copy;
        TRY(pfl_heap_copy(&suite->heap, pfl_buffer_str(&value), &copy));
        TRY(VEC_PUSH(&parameter->values, copy));
    }
    return pfl_buffer_check(&value);
}

static bool choose_next(parameters *all)
{
    for (size_t i = all->count; i--;) {
        if (++all->at[i].chosen < all->at[i].values.count)
            return true;
        all->at[i].chosen = 0;
    }
    return false;
}

// The user typed both the command and the values, so they are pasted together as they are, as by hyperfine.
static pfl_error *paste(struct pfl_suite *suite, const parameters *all, const char *text, const char **out)
{
    SCOPED_BUFFER(pasted);
    while (*text) {
        struct pfl_str name = {text + 1, *text == '{' ? strcspn(text + 1, "{}") : 0};
        size_t i = 0;
        while (i < all->count && !(pfl_str_is(name, all->at[i].name) && name.at[name.size] == '}'))
            i++;
        if (i < all->count)
            pfl_puts(&pasted, all->at[i].values.at[all->at[i].chosen]);
        else
            pfl_putc(&pasted, *text);
        text += i < all->count ? name.size + 2 : 1;
    }
    TRY(pfl_buffer_check(&pasted));
    return pfl_heap_copy(&suite->heap, pfl_buffer_str(&pasted), out);
}

static pfl_error *make_text(struct pfl_suite *suite, const parameters *all, const char *text,
                            const struct pfl_yaml **out)
{
    struct pfl_yaml *node;
    TRY(HEAP_ALLOCATE(&suite->heap, node, 1));
    *out = node;
    return paste(suite, all, text, &node->text);
}

static pfl_error *take_metric(struct pfl_heap *heap, const char *text, struct pfl_metric *out)
{
    const char *direction = NULL, **parts[] = {&out->name, &out->unit, &direction}, *next = text;
    for (size_t i = 0; i < COUNT_OF(parts) && (i == 0 || *next == ':'); i++) {
        next += i > 0;
        struct pfl_str part = {next, strcspn(next, ":=")};
        if (part.size)
            TRY(pfl_heap_copy(heap, part, parts[i]));
        next += part.size;
    }
    out->pattern = *next == '=' ? next + 1 : NULL;
    if (!direction && pfl_better_named(out->unit))
        direction = TAKE(out->unit);
    out->better = pfl_better_named(direction);
    if (!out->name || *next == ':' || (direction && !out->better))
        return pfl_usage("write NAME[:UNIT][:higher|:lower][=REGEX], such as score:points:higher", "'%s' is no metric",
                         text);
    return NULL;
}

static pfl_error *apply_options(struct pfl_suite *suite, const struct pfl_bench_options *options, const parameters *all,
                                size_t index, struct pfl_benchmark *benchmark)
{
    const char *const *hooks[] = {options->setup, options->prepare, options->conclude, options->cleanup};
    static const char *const names[] = {"--setup", "--prepare", "--conclude", "--cleanup"};
    for (size_t i = 0; i < PFL_HOOK_COUNT; i++) {
        size_t count = length_of(hooks[i]);
        if (count > 1 && count != length_of(options->commands))
            return pfl_usage("give it once, or once for each command", "%s is given %zu times", names[i], count);
        if (count)
            TRY(make_text(suite, all, hooks[i][count > 1 ? index : 0], &benchmark->hooks[i]));
    }
    if (length_of(options->metrics)) {
        benchmark->metrics.count = length_of(options->metrics);
        TRY(HEAP_ALLOCATE(&suite->heap, benchmark->metrics.at, benchmark->metrics.count));
        for (size_t i = 0; i < benchmark->metrics.count; i++)
            TRY(take_metric(&suite->heap, options->metrics[i], benchmark->metrics.at + i));
    }
    benchmark->gate = options->gate ? options->gate : benchmark->gate;
    benchmark->timeout = options->timeout_ns ? options->timeout_ns : benchmark->timeout;
    return NULL;
}

// A command may well be compared with itself.
static pfl_error *make_distinct(struct pfl_suite *suite, const char *benchmark, const char **name)
{
    const char *given = *name;
    unsigned number = 1;
    for (size_t i = 0; i < suite->entries.count; i++) {
        struct pfl_suite_entry entry = suite->entries.at[i];
        if (strcmp(entry.config->name, *name) == 0 && strcmp(entry.benchmark->name, benchmark) == 0)
            TRY(pfl_heap_format(&suite->heap, name, "%s #%u", given, ++number));
    }
    return NULL;
}

static pfl_error *describe_choice(struct pfl_suite *suite, const parameters *all, const char **out)
{
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < all->count; i++)
        pfl_putf(&text, "%s%s=%s", i ? ";" : "", all->at[i].name, all->at[i].values.at[all->at[i].chosen]);
    TRY(pfl_buffer_check(&text));
    return pfl_heap_copy(&suite->heap, pfl_buffer_str(&text), out);
}

// The values of one command are compared with each other. Several commands are compared for each value.
static pfl_error *add_command(struct pfl_suite *suite, const struct pfl_bench_options *options, const parameters *all,
                              size_t index)
{
    struct pfl_benchmark *benchmark;
    struct pfl_config *config;
    TRY(HEAP_ALLOCATE(&suite->heap, benchmark, 1));
    TRY(HEAP_ALLOCATE(&suite->heap, config, 1));
    TRY(make_text(suite, all, options->commands[index], &benchmark->command));
    TRY(apply_options(suite, options, all, index, benchmark));
    bool alone = !options->commands[1];
    benchmark->name = "bench";
    if (all->count && !alone)
        TRY(describe_choice(suite, all, &benchmark->name));
    size_t names = length_of(options->names), named = alone && names > 1 ? suite->entries.count : index;
    config->name = alone ? benchmark->command->text : options->commands[index];
    if (named < names)
        TRY(paste(suite, all, options->names[named], &config->name));
    else if (alone && all->count && strcmp(config->name, options->commands[0]) == 0)
        TRY(describe_choice(suite, all, &config->name));
    TRY(make_distinct(suite, benchmark->name, &config->name));
    return VEC_PUSH(&suite->entries, (struct pfl_suite_entry){benchmark, config});
}

static pfl_error *check_used(const struct pfl_bench_options *options, const char *name)
{
    const char *const *lists[] = {options->commands, options->names,    options->setup,
                                  options->prepare,  options->conclude, options->cleanup};
    SCOPED_BUFFER(text);
    const char *placeholder = pfl_buffer_set(&text, "{%s}", name);
    TRY(pfl_buffer_check(&text));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *const *item = lists[i]; item && *item; item++)
            if (strstr(*item, placeholder))
                return NULL;
    return pfl_usage(pfl_buffer_set(&text, "write {%s} where its value belongs", name),
                     "the parameter '%s' is used nowhere", name);
}

static pfl_error *take_commands(const struct pfl_bench_options *options, struct pfl_suite *suite)
{
    SCOPED(free_parameters) parameters all = {0};
    size_t commands = length_of(options->commands), cells = commands;
    for (size_t i = 0; i < length_of(options->parameters) && cells <= PFL_MOST_CELLS; i++) {
        TRY(add_parameter(suite, options->parameters[i], &all));
        cells *= all.at[i].values.count;
    }
    if (cells > PFL_MOST_CELLS)
        return pfl_usage("use fewer values", "the commands and their parameters make more than 10,000 cells");
    if (length_of(options->names) > (commands == 1 ? cells : commands))
        return pfl_usage("give -n once for each command", "there are more names than commands");
    for (size_t i = 0; i < all.count; i++)
        TRY(check_used(options, all.at[i].name));
    do {
        for (size_t i = 0; i < commands; i++)
            TRY(add_command(suite, options, &all, i));
    } while (choose_next(&all));
    return NULL;
}

static pfl_error *take_file(const struct pfl_bench_options *options, const struct pfl_job *job, struct pfl_suite *suite)
{
    if (length_of(options->commands) || length_of(options->names) || length_of(options->parameters))
        return pfl_usage("a suite has its own", "commands, names and parameters do not go with a suite");
    TRY(pfl_suite_read(options->suite, job, suite));
    for (size_t i = 0; i < suite->entries.count; i++)
        if (!i || suite->entries.at[i].benchmark != suite->entries.at[i - 1].benchmark)
            TRY(apply_options(suite, options, &(parameters){0}, 0, suite->entries.at[i].benchmark));
    return NULL;
}

pfl_error *pfl_suite_create(const struct pfl_bench_options *options, const struct pfl_job *job, struct pfl_suite *out)
{
    if (!options->suite && !length_of(options->commands))
        return pfl_usage("usage: perfloom bench 'CMD'..., or perfloom bench -f SUITE; see perfloom bench --help",
                         "bench needs commands or a suite");
    TRY(options->suite ? take_file(options, job, out) : take_commands(options, out));
    if (options->build_command)
        TRY(make_text(out, &(parameters){0}, options->build_command, &out->build));
    struct pfl_pace *pace = &out->pace;
    if (options->rounds || options->max_rounds) {
        pace->rounds = options->rounds;
        pace->max_rounds = options->max_rounds;
    }
    pace->warmup = options->warmup ? options->warmup : pace->warmup;
    pace->max_time = options->max_time_ns ? options->max_time_ns : pace->max_time;
    pace->threshold = options->threshold_percent ? options->threshold_percent : pace->threshold;
    return NULL;
}

void pfl_suite_free(struct pfl_suite *suite)
{
    pfl_heap_free(&suite->heap);
    free(suite->entries.at);
}
