// hyperfine's -L NAME A,B and -P NAME MIN MAX, which take more than one value.
#include <math.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/options.h"

enum { MOST_VALUES = 10000, MOST_DECIMALS = 9 };

static pfl_error *note_parameter(struct settings *settings, const char *name, bool is_scan)
{
    if (!*name || strpbrk(name, "={}"))
        return pfl_usage("write -L NAME A,B,C or -P NAME MIN MAX", "'%s' is no name for a parameter", name);
    return VEC_PUSH(&settings->bench_arguments.parameters,
                    (struct parameter_option){name, settings->operands.count, is_scan});
}

pfl_error *parse_parameter_list(const char *name, const char *text, void *settings)
{
    return note_parameter(settings, text, false);
}

pfl_error *parse_parameter_scan(const char *name, const char *text, void *settings)
{
    return note_parameter(settings, text, true);
}

static pfl_error *take_decimal(const char *text, double *out, int *decimals)
{
    char *end;
    *out = strtod(text, &end);
    if (!*text || *end || text[strspn(text, "0123456789.")] || *out > 1e15)
        return pfl_usage("write -P NAME MIN MAX, and -D STEP", "a scan takes numbers such as 8 or 0.5, not '%s'", text);
    int size = strchr(text, '.') ? (int)strlen(strchr(text, '.') + 1) : 0;
    *decimals = MIN(MAX(*decimals, size), MOST_DECIMALS);
    return NULL;
}

static pfl_error *put_scan(const char *const *bounds, const char *step_text, struct pfl_buffer *out)
{
    double least, most, step;
    int decimals = 0;
    TRY(take_decimal(bounds[0], &least, &decimals));
    TRY(take_decimal(bounds[1], &most, &(int){0}));
    TRY(take_decimal(step_text ? step_text : "1", &step, &decimals));
    if (!step || most < least || (most - least) / step >= MOST_VALUES)
        return pfl_usage("MIN comes before MAX, and -D STEP is above 0", "a scan must have from 1 to 10,000 values");
    for (int i = 0; i <= (int)floor((most - least) / step + 1e-9); i++)
        pfl_putf(out, "%s%.*f", i ? "," : "", decimals, least + i * step);
    return NULL;
}

static pfl_error *take_parameter(struct settings *settings, size_t index)
{
    struct bench_arguments *arguments = &settings->bench_arguments;
    const struct parameter_option *option = arguments->parameters.at + index;
    const char **values = settings->operands.at + option->operand;
    size_t end = index + 1 < arguments->parameters.count ? option[1].operand : settings->operands.count;
    if (end - option->operand < 1U + option->is_scan)
        return pfl_usage(option->is_scan ? "write -P NAME MIN MAX" : "write -L NAME A,B,C",
                         "the parameter '%s' lacks its values", option->name);
    SCOPED_BUFFER(list);
    pfl_putf(&list, "%s=%s", option->name, option->is_scan ? "" : values[0]);
    if (option->is_scan)
        TRY(put_scan(values, arguments->step, &list));
    values[0] = values[option->is_scan] = NULL;
    pfl_buffer_cstr(&list);
    TRY(pfl_buffer_check(&list));
    arguments->lists.at[index] = TAKE(list.at);
    return NULL;
}

pfl_error *take_bench_operands(struct settings *settings)
{
    struct bench_arguments *arguments = &settings->bench_arguments;
    const char **operands = settings->operands.at;
    bool scans = false;
    TRY(VEC_EXTEND(&arguments->lists, arguments->parameters.count + 1, 0));
    for (size_t i = 0; i < arguments->parameters.count; i++) {
        TRY(take_parameter(settings, i));
        scans |= arguments->parameters.at[i].is_scan;
    }
    if (arguments->step && !scans)
        return pfl_usage("write -P NAME MIN MAX -D STEP", "--parameter-step-size needs a scan");
    // `--resume FILE` is what many will type for `--save FILE --resume`.
    const char **file = operands + arguments->after_resume;
    if (settings->bench.resume && !settings->bench.save && *file && access(*file, F_OK) == 0 &&
        access(*file, X_OK) != 0)
        settings->bench.save = TAKE(*file);
    size_t kept = 0;
    for (size_t i = 0; i < settings->operands.count; i++)
        if (operands[i])
            operands[kept++] = operands[i];
    operands[settings->operands.count = kept] = NULL;
    settings->bench.commands = operands;
    settings->bench.parameters = (const char *const *)arguments->lists.at;
    return NULL;
}
