// The keys of a suite file.
#include <errno.h>

#include "base/text.h"
#include "run/process.h"
#include "run/suite/keys.h"

enum { VERSION = 1, DEFAULT_RETRIES = 10 };

#define DEFAULT_READY_TIME (30 * PFL_SECOND)
#define DEFAULT_WAIT (240 * PFL_SECOND)

static pfl_error *read_better(struct pfl_suite_field field, void *out)
{
    const char *text;
    TRY(suite_read_text(field, &text));
    *(enum pfl_better *)out = pfl_better_named(text);
    if (!pfl_better_named(text))
        return FIELD_MISTAKE(field, NULL, "'better' takes higher or lower, not '%s'", text);
    return NULL;
}

static pfl_error *read_metric(struct pfl_suite_field field, void *out)
{
#define AT(member) offsetof(struct pfl_metric, member)
    static const struct pfl_key keys[] = {{"name", suite_read_text, AT(name)},
                                          {"unit", suite_read_text, AT(unit)},
                                          {"better", read_better, AT(better)},
                                          {"pattern", suite_read_text, AT(pattern)},
                                          {0}};
#undef AT
    struct pfl_metric *metric = out;
    TRY(field.node->kind == PFL_SCALAR ? suite_read_text(field, &metric->name) : suite_read_keys(field, keys, metric));
    return metric->name ? NULL : FIELD_MISTAKE(field, NULL, "a metric needs a 'name'");
}

static pfl_error *read_metrics(struct pfl_suite_field field, void *out)
{
    return suite_read_array(field, read_metric, sizeof(struct pfl_metric), out);
}

static pfl_error *read_path(struct pfl_suite_field field, void *out)
{
    const char *text;
    TRY(suite_read_text(field, &text));
    if (*text != '/')
        return FIELD_MISTAKE(field, "requests go to the suite's own server", "'path' must start with /");
    return suite_read_any(field, out);
}

static pfl_error *read_method(struct pfl_suite_field field, void *out)
{
    TRY(suite_read_text(field, out));
    if (field.node->text[strspn(field.node->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")])
        return FIELD_MISTAKE(field, NULL, "'method' takes a word in capitals, such as POST");
    return NULL;
}

#define AT(member) offsetof(struct pfl_request_plan, member)
static const struct pfl_key request_keys[] = {{"path", read_path, AT(path)},
                                              {"method", read_method, AT(method)},
                                              {"form", suite_read_mapping, AT(form)},
                                              {"json", suite_read_any, AT(json)},
                                              {"headers", suite_read_texts_by_name, AT(headers)},
                                              {"timeout", suite_read_duration, AT(timeout)},
                                              {0}};
static const struct pfl_key send_keys[] = {{"ignore-reply", suite_read_flag, AT(ignores_reply)},
                                           {.more = request_keys}};
#undef AT

// `request` is the first member of what `keys` describe.
static pfl_error *read_request(struct pfl_suite_field field, const struct pfl_key *keys,
                               struct pfl_request_plan *request)
{
    request->line = pfl_yaml_is_null(field.node) ? 0 : field.node->line;
    request->timeout = request->timeout ? request->timeout : DEFAULT_WAIT;
    if (request->line)
        TRY(field.node->kind == PFL_SCALAR ? read_path(field, &request->path) : suite_read_keys(field, keys, request));
    if (request->form && request->json)
        return FIELD_MISTAKE(field, "remove one, or set it to null", "a request has both 'form' and 'json'");
    return NULL;
}

static pfl_error *read_ready(struct pfl_suite_field field, void *out)
{
    return read_request(field, request_keys, out);
}

static pfl_error *read_input(struct pfl_suite_field field, void *out)
{
    return read_request(field, send_keys, out);
}

static pfl_error *read_send(struct pfl_suite_field field, void *out)
{
    return suite_read_array(field, read_input, sizeof(struct pfl_request_plan), out);
}

static pfl_error *read_value_count(struct pfl_suite_field field, void *out)
{
    *(int *)out = PFL_COLLECT_ALL;
    pfl_error *error = pfl_str_is(pfl_cstr(field.node->text), "all") ? NULL : suite_read_positive(field, out);
    return error ? pfl_error_with_hint(error, "or `all`, to collect until the server exits") : NULL;
}

static pfl_error *read_collect(struct pfl_suite_field field, void *out)
{
#define AT(member) offsetof(struct pfl_collect_plan, member)
    static const struct pfl_key keys[] = {{"count", read_value_count, AT(count)},
                                          {"field", suite_read_text, AT(field)},
                                          {"name", suite_read_text, AT(metric.name)},
                                          {"unit", suite_read_text, AT(metric.unit)},
                                          {"better", read_better, AT(metric.better)},
                                          {"measure", suite_read_flag, AT(measures)},
                                          {.more = request_keys}};
#undef AT
    struct pfl_collect_plan *collect = out;
    if (!collect->count)
        *collect = (struct pfl_collect_plan){.count = 1, .metric.name = "value", .measures = true};
    return read_request(field, keys, &collect->request);
}

static pfl_error *read_server(struct pfl_suite_field field, void *out)
{
#define AT(member) offsetof(struct pfl_server_plan, member)
    static const struct pfl_key keys[] = {{"command", suite_read_command, AT(command)},
                                          {"ready", read_ready, AT(ready)},
                                          {"timeout", suite_read_duration, AT(timeout)},
                                          {0}};
#undef AT
    struct pfl_server_plan *server = out;
    server->timeout = server->timeout ? server->timeout : DEFAULT_READY_TIME;
    if (field.node->kind != PFL_MAPPING)
        return suite_read_command(field, &server->command);
    TRY(suite_read_keys(field, keys, server));
    return server->command ? NULL : FIELD_MISTAKE(field, NULL, "the server needs a 'command'");
}

static pfl_error *read_step(struct pfl_suite_field field, void *out)
{
#define AT(member) offsetof(struct pfl_suite_step, member)
    static const struct pfl_key keys[] = {
        {"command", suite_read_command, AT(run)},        {"unless", suite_read_command, AT(unless)},
        {"retry-on", suite_read_positive, AT(retry_on)}, {"retries", suite_read_count, AT(retries)},
        {"timeout", suite_read_duration, AT(timeout)},   {0}};
#undef AT
    struct pfl_suite_step *step = out;
    *step = (struct pfl_suite_step){.retries = DEFAULT_RETRIES, .timeout = DEFAULT_WAIT};
    if (field.node->kind != PFL_MAPPING)
        return suite_read_command(field, &step->run);
    TRY(suite_read_keys(field, keys, step));
    return step->run ? NULL : FIELD_MISTAKE(field, NULL, "a step needs a 'command'");
}

static pfl_error *read_steps(struct pfl_suite_field field, void *out)
{
    return suite_read_array(field, read_step, sizeof(struct pfl_suite_step), out);
}

#define AT(member) offsetof(struct pfl_benchmark, member)
static const struct pfl_key shared_keys[] = {{"command", suite_read_command, AT(command)},
                                             {"setup", suite_read_command, AT(hooks[PFL_SETUP])},
                                             {"prepare", suite_read_command, AT(hooks[PFL_PREPARE])},
                                             {"conclude", suite_read_command, AT(hooks[PFL_CONCLUDE])},
                                             {"cleanup", suite_read_command, AT(hooks[PFL_CLEANUP])},
                                             {"variables", suite_read_mapping, AT(variables)},
                                             {"env", suite_read_texts_by_name, AT(environment)},
                                             {"timeout", suite_read_duration, AT(timeout)},
                                             {"gate", suite_read_text, AT(gate)},
                                             {"metrics", read_metrics, AT(metrics)},
                                             {"expect", suite_read_any, AT(expect)},
                                             {"files", suite_read_words, AT(files)},
                                             {"search-path", suite_read_words, AT(search_path)},
                                             {"steps", read_steps, AT(steps)},
                                             {"link", read_step, AT(link)},
                                             {"server", read_server, AT(server)},
                                             {"send", read_send, AT(send)},
                                             {"collect", read_collect, AT(collect)},
                                             {0}};
static const struct pfl_key benchmark_keys[] = {{"name", suite_read_text, AT(name)}, {.more = shared_keys}};
#undef AT

#define AT(member) offsetof(struct pfl_config, member)
static const struct pfl_key config_keys[] = {{"name", suite_read_text, AT(name)},
                                             {"variables", suite_read_mapping, AT(variables)},
                                             {"env", suite_read_texts_by_name, AT(environment)},
                                             {0}};
#undef AT

static size_t count_named(const struct pfl_yaml *node)
{
    return node->kind == PFL_SCALAR ? 1 : node->kind == PFL_LIST ? node->count : node->count / 2;
}

// One of a list of names, of a list of mappings with a `name`, or of a mapping from names. `out` starts with its name.
static pfl_error *read_named(struct pfl_suite_field field, size_t index, const struct pfl_key *keys, void *out,
                             unsigned *line)
{
    const struct pfl_yaml *all = field.node;
    field.node = all->kind == PFL_SCALAR ? all : all->items[all->kind == PFL_LIST ? index : 2 * index];
    *line = field.node->line;
    if (field.node->kind == PFL_SCALAR)
        TRY(suite_read_text(field, out));
    if (all->kind == PFL_MAPPING)
        field.node = all->items[2 * index + 1];
    if (all->kind == PFL_MAPPING ? !pfl_yaml_is_null(field.node) : field.node->kind != PFL_SCALAR)
        TRY(suite_read_keys(field, keys, out));
    return *(const char **)out ? NULL : FIELD_MISTAKE(field, NULL, "each of '%s' needs a 'name'", field.key);
}

/** The top of the file. */
struct top {
    unsigned version, jobs;
    const struct pfl_yaml *benchmarks, *configs, *baseline, *build;
    struct pfl_pace pace;
    struct pfl_benchmark common;
    PFL_ARRAY(struct pfl_config) read_configs;
};

static pfl_error *put_baseline_first(struct pfl_suite *suite, struct top *top)
{
    struct pfl_config *configs = top->read_configs.at;
    struct pfl_guess guess = {.word = top->baseline->text};
    for (size_t i = 0; i < top->read_configs.count; i++) {
        struct pfl_config config = configs[i];
        if (pfl_str_is(pfl_cstr(config.name), guess.word)) {
            memmove(configs + 1, configs, i * sizeof config);
            configs[0] = config;
            return NULL;
        }
        pfl_guess_offer(&guess, config.name ? config.name : "");
    }
    SCOPED_BUFFER(hint);
    return pfl_yaml_mistake(suite->path, top->baseline->line,
                            guess.best ? pfl_buffer_set(&hint, "did you mean '%s'?", guess.best) : NULL,
                            "the baseline '%s' is not among the configurations", guess.word);
}

static pfl_error *read_configs(struct pfl_suite *suite, struct top *top)
{
    top->read_configs.count = top->configs ? count_named(top->configs) : 0;
    TRY(HEAP_ALLOCATE(&suite->heap, top->read_configs.at, top->read_configs.count + 1));
    struct pfl_config *configs = top->read_configs.at;
    for (size_t i = 0; i < top->read_configs.count; i++) {
        unsigned line;
        TRY(read_named((struct pfl_suite_field){suite, "configurations", top->configs}, i, config_keys, configs + i,
                       &line));
        for (size_t j = 0; j < i; j++)
            if (strcmp(configs[i].name, configs[j].name) == 0)
                return pfl_yaml_mistake(suite->path, line, "within [ ], a name with a comma needs quotes",
                                        "there are two configurations '%s'", configs[i].name);
    }
    top->read_configs.count = MAX(top->read_configs.count, 1); // Then it is one without a name.
    return top->baseline ? put_baseline_first(suite, top) : NULL;
}

static pfl_error *check_benchmark(const struct pfl_suite *suite, const struct pfl_benchmark *benchmark)
{
    bool asks = benchmark->send.count || benchmark->collect.request.line;
    const char *fault = asks && !benchmark->server.command                ? "has requests, but no 'server'"
                        : !asks && !benchmark->command                    ? "needs a 'command', 'send' or 'collect'"
                        : benchmark->metrics.count && !benchmark->command ? "has 'metrics', but no 'command'"
                        : benchmark->expect && !benchmark->command && !benchmark->collect.request.line
                            ? "has 'expect', but no 'command' or 'collect'"
                            : NULL;
    for (size_t i = 0; i < suite->entries.count; i++)
        if (strcmp(suite->entries.at[i].benchmark->name, benchmark->name) == 0)
            fault = "is there twice";
    if (!fault)
        return NULL;
    return pfl_yaml_mistake(suite->path, benchmark->line, "docs/bench.md describes each key", "the benchmark '%s' %s",
                            benchmark->name, fault);
}

static pfl_error *read_benchmarks(struct pfl_suite *suite, const struct top *top)
{
    for (size_t i = 0; i < count_named(top->benchmarks); i++) {
        struct pfl_benchmark *benchmark;
        TRY(HEAP_ALLOCATE(&suite->heap, benchmark, 1));
        *benchmark = top->common;
        TRY(read_named((struct pfl_suite_field){suite, "benchmarks", top->benchmarks}, i, benchmark_keys, benchmark,
                       &benchmark->line));
        TRY(check_benchmark(suite, benchmark));
        for (size_t j = 0; j < top->read_configs.count; j++)
            TRY(VEC_PUSH(&suite->entries, (struct pfl_suite_entry){benchmark, top->read_configs.at + j}));
    }
    return NULL;
}

static pfl_error *read_version(struct pfl_suite_field field, void *out)
{
    TRY(suite_read_positive(field, out));
    if (*(unsigned *)out != VERSION)
        return FIELD_MISTAKE(field, "use a newer perfloom", "this one reads suites of version %d only", VERSION);
    return NULL;
}

static pfl_error *read_warmup(struct pfl_suite_field field, void *out)
{
    TRY(suite_read_count(field, out));
    *(int *)out = *(int *)out ? *(int *)out : -1;
    return NULL;
}

static pfl_error *find_folder(struct pfl_suite *suite)
{
    SCOPED_BUFFER(given);
    pfl_buffer_set(&given, "%.*s.", (int)(pfl_base_name(suite->path) - suite->path), suite->path);
    SCOPED_FREE char *folder = realpath(pfl_buffer_cstr(&given), NULL);
    return folder ? pfl_heap_copy(&suite->heap, pfl_cstr(folder), &suite->folder) : pfl_read_error(suite->path, errno);
}

pfl_error *pfl_suite_read(const char *path, const struct pfl_job *job, struct pfl_suite *out)
{
#define AT(member) offsetof(struct top, member)
    static const struct pfl_key keys[] = {{"version", read_version, AT(version)},
                                          {"benchmarks", suite_read_any, AT(benchmarks)},
                                          {"configurations", suite_read_any, AT(configs)},
                                          {"baseline", suite_read_scalar, AT(baseline)},
                                          {"rounds", suite_read_positive, AT(pace.rounds)},
                                          {"max-rounds", suite_read_positive, AT(pace.max_rounds)},
                                          {"max-time", suite_read_duration, AT(pace.max_time)},
                                          {"warmup", read_warmup, AT(pace.warmup)},
                                          {"threshold", suite_read_percent, AT(pace.threshold)},
                                          {"jobs", suite_read_positive, AT(jobs)},
                                          {"build", suite_read_command, AT(build)},
                                          {.offset = AT(common), .more = shared_keys}};
#undef AT
    const struct pfl_yaml *root;
    struct top top = {0};
    out->path = path;
    TRY(pfl_yaml_load(path, job, &out->heap, &root));
    TRY(find_folder(out));
    if (root)
        TRY(suite_read_keys((struct pfl_suite_field){out, "the suite", root}, keys, &top));
    if (!top.benchmarks || !count_named(top.benchmarks))
        return pfl_yaml_mistake(path, root ? root->line : 1, "docs/bench.md has an example",
                                "the suite has no 'benchmarks'");
    if (count_named(top.benchmarks) * (top.configs ? MAX(count_named(top.configs), 1) : 1) > PFL_MOST_CELLS)
        return pfl_yaml_mistake(path, top.benchmarks->line, "split the suite", "there are more than 10,000 cells");
    out->pace = top.pace;
    out->jobs = top.jobs;
    out->build = top.build;
    out->common = top.common;
    TRY(read_configs(out, &top));
    return read_benchmarks(out, &top);
}
