#include <math.h>

#include "base/lines.h"
#include "formats/folded/folded.h"
#include "import/loaded.h"

enum { LONGEST_NUMBER = 40, MILLION = 1000000 };

bool folded_take_weight(struct pfl_str *line, long double *out)
{
    size_t start = line->size;
    while (start && line->at[start - 1] != ' ' && line->at[start - 1] != '\t')
        start--;
    char word[LONGEST_NUMBER + 1] = {0}, *end;
    memcpy(word, line->at + start, MIN(line->size - start, LONGEST_NUMBER));
    if (word[0] < '0' || word[0] > '9' || strspn(word, "0123456789.eE+-") != line->size - start)
        return false;
    *out = strtold(word, &end);
    while (start && (line->at[start - 1] == ' ' || line->at[start - 1] == '\t'))
        start--;
    line->size = start;
    return !*end;
}

struct pfl_str folded_take_frame(struct pfl_str *stack)
{
    const char *end = memchr(stack->at, ';', stack->size);
    struct pfl_str frame = {stack->at, end ? (size_t)(end - stack->at) : stack->size};
    size_t taken = frame.size + (end != NULL);
    *stack = (struct pfl_str){stack->at + taken, stack->size - taken};
    return frame;
}

// Python's profilers write "NAME (FILE:LINE)". The file also tells functions of one name apart, as their module.
static pfl_error *take_place(struct pfl_dict *names, struct pfl_str *name, struct frames_row *frame)
{
    const char *open = pfl_str_ends(*name, ")") ? memmem(name->at, name->size, " (", 2) : NULL;
    const char *colon = open ? memrchr(open, ':', name->size - (size_t)(open - name->at)) : NULL;
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    if (!digits || digits > 9 || open == name->at || colon + digits + 2 != name->at + name->size)
        return NULL;
    const char *file = open + 2, *slash = memrchr(file, '/', (size_t)(colon - file)), *base = slash ? slash + 1 : file;
    name->size = (size_t)(open - name->at);
    uint32_t line = (uint32_t)strtoul(colon + 1, NULL, 10);
    frame->line = line ? line : PFL_NONE;
    TRY(pfl_intern(names, (struct pfl_str){file, (size_t)(colon - file)}, &frame->file));
    return pfl_intern(names, (struct pfl_str){base, (size_t)(colon - base)}, &frame->module);
}

// A suffix marks a frame of the kernel (_[k]), an inlined one (_[i]), or how a runtime ran it (_[j], _[0], _[1]).
static pfl_error *push_frame(struct pfl_loaded *loaded, struct pfl_str name, uint32_t *inline_depth, uint32_t *stack)
{
    struct pfl_dict *names = &loaded->source->names;
    struct frames_row frame = pfl_frame_of(0);
    const char *mark = name.size > 4 && pfl_str_ends(name, "]") ? name.at + name.size - 4 : "";
    int kind = mark[0] == '_' && mark[1] == '[' && mark[2] && strchr("kij01", mark[2]) ? mark[2] : 0;
    name.size -= kind ? 4 : 0;
    frame.inline_depth = *inline_depth = kind == 'i' && *stack != PFL_NONE ? *inline_depth + 1 : 0;
    if (kind == 'k')
        TRY(pfl_intern(names, pfl_cstr("[kernel]"), &frame.module));
    TRY(take_place(names, &name, &frame));
    TRY(pfl_intern(names, name, &frame.function));
    TRY(pfl_add_frame(&loaded->stacks, frame, &frame.frame));
    return pfl_push_frame(&loaded->stacks, frame.frame, stack);
}

static pfl_error *add_line(struct pfl_loaded *loaded, const struct pfl_lines *lines, struct pfl_str line,
                           struct samples_row sample, int scale)
{
    const char *path = loaded->source->input.path;
    long double weight;
    if (memchr(line.at, 0, line.size))
        return pfl_corrupt(path, PFL_NO_OFFSET, "line %zu: it holds a zero byte, which no text does", lines->number);
    if (!folded_take_weight(&line, &weight))
        return lines->next > lines->text.size
                   ? pfl_truncated(path, PFL_NO_OFFSET, "line %zu: the file ends before its weight", lines->number)
                   : pfl_fail(PFL_CORRUPT, path, "write it as ROOT;...;LEAF WEIGHT, or use --salvage to leave it out",
                              "line %zu: its last word is no weight, which is a number of 0 or more", lines->number);
    if (roundl(weight * scale) >= 0x1p63L)
        return pfl_fail(PFL_LIMIT, path, "write the weights in a larger unit",
                        "line %zu: the weight is past the limit of 2^63 - 1", lines->number);
    sample.weight = llroundl(weight * scale);
    uint32_t inline_depth = 0;
    while (line.size) {
        struct pfl_str name = folded_take_frame(&line);
        if (name.size)
            TRY(push_frame(loaded, name, &inline_depth, &sample.stack));
    }
    if (sample.stack == PFL_NONE)
        TRY(push_frame(loaded, pfl_cstr("[no stack]"), &inline_depth, &sample.stack));
    return pfl_loaded_sample(loaded, sample);
}

// Our weights are whole numbers, so a file with fractions is counted in millionths. `lines` is a copy of the position.
static pfl_error *choose_scale(const struct pfl_loaded *loaded, struct pfl_lines lines, int *scale)
{
    const char *path = loaded->source->input.path;
    size_t stacks = 0, with_two = 0;
    long double weight;
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        TRY(pfl_job_check(loaded->job));
        if (folded_is_comment(line) || !folded_take_weight(&line, &weight))
            continue;
        *scale = weight == floorl(weight) ? *scale : MILLION;
        stacks++;
        with_two += folded_take_weight(&line, &weight);
    }
    if (!stacks)
        return pfl_fail(PFL_EMPTY, path, "each line of folded stacks is ROOT;...;LEAF WEIGHT",
                        "no line ends in a weight");
    if (with_two == stacks)
        return pfl_fail(PFL_UNSUPPORTED, path, "give the two files that it was made from to `perfloom compare`",
                        "every line ends in two weights, as in a differential file");
    return NULL;
}

static pfl_error *parse(struct pfl_loaded *loaded)
{
    struct pfl_source *source = loaded->source;
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    int scale = 1;
    TRY(pfl_lines_load(&source->input, &lines));
    TRY(choose_scale(loaded, lines, &scale));
    struct samples_row sample = {.time = PFL_NULL_I64, .period = 1, .stack = PFL_NONE, .cpu = PFL_NONE};
    source->sums_samples = true;
    TRY(pfl_intern(&source->names, pfl_cstr(scale == 1 ? "samples" : "millionths"), &sample.event));
    TRY(pfl_add_metric(source, sample.event, "events", TABLE_samples, 1));
    TRY(pfl_add_track(source, pfl_blank_track(), &sample.track));
    struct pfl_meter meter = {loaded->job, "reading", source->input.path, lines.text.size, 0};
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        TRY(pfl_lines_report(&lines, &meter));
        if (!folded_is_comment(line))
            TRY(pfl_salvage(&source->losses, source->settings->options.salvage,
                            add_line(loaded, &lines, line, sample, scale)));
    }
    return NULL;
}

static pfl_error *open_stacks(struct pfl_source *source, const struct pfl_job *job)
{
    return pfl_loaded_open(source, job, parse);
}

const struct pfl_reader pfl_folded_reader = {
    .name = "folded",
    .title = "folded stack",
    .alias = "collapsed",
    .usual_name = FOLDED_USUAL_NAME,
    .is_export = true,
    .reads_profiles = true,
    .guess = folded_guess,
    .open = open_stacks,
    PFL_LOADED_READER,
};
