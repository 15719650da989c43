#include "base/encoding.h"
#include "base/lines.h"
#include "formats/folded/folded.h"
#include "import/loaded.h"

enum { LONGEST_NUMBER = 40, MILLION = 1000000, LARGEST_LEAST_COUNT = 1000, MOST_SAMPLES = 100 * MILLION };

static bool parse_number(struct pfl_str text, long double *out)
{
    char word[LONGEST_NUMBER + 1] = {0}, *end;
    memcpy(word, text.at, MIN(text.size, LONGEST_NUMBER));
    if (strspn(word, "0123456789.eE+-") != text.size)
        return false;
    *out = strtold(word, &end);
    return !*end;
}

bool folded_take_weight(struct pfl_str *line, long double *out)
{
    size_t start = line->size;
    while (start && line->at[start - 1] != ' ' && line->at[start - 1] != '\t')
        start--;
    uint64_t whole = 0;
    size_t at = start;
    for (; at < line->size && at - start < 18 && (unsigned)(line->at[at] - '0') < 10; at++)
        whole = whole * 10 + (unsigned)(line->at[at] - '0');
    *out = (long double)(int64_t)whole;
    if (at == start || (at < line->size && !parse_number((struct pfl_str){line->at + start, line->size - start}, out)))
        return false;
    while (start && (line->at[start - 1] == ' ' || line->at[start - 1] == '\t'))
        start--;
    line->size = start;
    return true;
}

struct pfl_str folded_take_frame(struct pfl_str *stack)
{
    const char *end = memchr(stack->at, ';', stack->size);
    struct pfl_str frame = {stack->at, end ? (size_t)(end - stack->at) : stack->size};
    size_t taken = frame.size + (end != NULL);
    *stack = (struct pfl_str){stack->at + taken, stack->size - taken};
    return frame;
}

/** A frame of the line before. */
struct step {
    size_t end; /**< Of its text in that line. */
    uint32_t stack, inline_depth;
};

struct spelling {
    struct frames_row frame; /**< Its number holds for a frame that is not marked as inlined. */
    bool is_inlined;
};

struct reading {
    struct pfl_loaded *loaded;
    struct pfl_dict texts;          /**< Frames as they are written. */
    VEC(struct spelling) spellings; /**< By the code of the text. */
    struct pfl_buffer before;       /**< The stack of the line before. Sorted lines have most of it in common. */
    VEC(struct step) steps;
    VEC(int64_t) weights;  /**< By stack. */
    VEC(uint32_t) weighed; /**< The stacks that have any, in the order of their first lines. */
    int64_t total, least;
    int scale;
    size_t line, with_weight, with_two;
};

static void free_reading(struct reading *reading)
{
    pfl_dict_free(&reading->texts);
    free(reading->spellings.at);
    pfl_buffer_free(&reading->before);
    free(reading->steps.at);
    free(reading->weights.at);
    free(reading->weighed.at);
}

static pfl_error *spell(struct reading *reading, struct pfl_str text, const struct spelling **out)
{
    pfl_name code;
    TRY(pfl_intern(&reading->texts, text, &code));
    if (code >= reading->spellings.count) {
        TRY(VEC_EXTEND(&reading->spellings, (size_t)code + 1, 0));
        struct spelling *spelling = &reading->spellings.at[code];
        TRY(folded_parse_frame(&reading->loaded->source->names, text, &spelling->frame, &spelling->is_inlined));
        if (!spelling->is_inlined)
            TRY(pfl_add_frame(&reading->loaded->stacks, spelling->frame, &spelling->frame.frame));
    }
    *out = &reading->spellings.at[code];
    return NULL;
}

static pfl_error *push_frame(struct reading *reading, struct pfl_str text, struct step *step)
{
    const struct spelling *spelling;
    TRY(spell(reading, text, &spelling));
    uint32_t number = spelling->frame.frame;
    step->inline_depth = spelling->is_inlined && step->stack != PFL_NONE ? step->inline_depth + 1 : 0;
    if (spelling->is_inlined) {
        struct frames_row frame = spelling->frame;
        frame.inline_depth = step->inline_depth;
        TRY(pfl_add_frame(&reading->loaded->stacks, frame, &number));
    }
    return pfl_push_frame(&reading->loaded->stacks, number, &step->stack);
}

static size_t common_start(struct pfl_str a, struct pfl_str b)
{
    size_t size = 0, most = MIN(a.size, b.size);
    while (size + 16 <= most && memcmp(a.at + size, b.at + size, 16) == 0)
        size += 16;
    while (size < most && a.at[size] == b.at[size])
        size++;
    return size;
}

static pfl_error *find_stack(struct reading *reading, struct pfl_str line, uint32_t *out)
{
    size_t common = common_start(line, pfl_buffer_str(&reading->before));
    while (reading->steps.count && reading->steps.at[reading->steps.count - 1].end >= common)
        reading->steps.count--;
    reading->before.size = common;
    pfl_put(&reading->before, line.at + common, line.size - common);
    TRY(pfl_buffer_check(&reading->before));
    struct step step = reading->steps.count ? reading->steps.at[reading->steps.count - 1] : (struct step){0, PFL_NONE};
    for (struct pfl_str rest = {line.at + step.end, line.size - step.end}; rest.size;) {
        struct pfl_str text = folded_take_frame(&rest);
        step.end = (size_t)(text.at + text.size - line.at);
        for (; text.size && text.at[0] == ' '; text.size--) // Rust's tracing-flame writes "; ".
            text.at++;
        if (!text.size)
            continue;
        TRY(push_frame(reading, text, &step));
        TRY(VEC_PUSH(&reading->steps, step));
    }
    if (step.stack == PFL_NONE)
        TRY(push_frame(reading, pfl_cstr("[no stack]"), &step));
    *out = step.stack;
    return NULL;
}

// Our weights are whole numbers, so from the first fraction on, all are counted in millionths.
static pfl_error *scale_weight(struct reading *reading, long double weight, int64_t *out)
{
    int rise = reading->scale == 1 && weight < 0x1p63L && weight != (long double)(int64_t)weight ? MILLION : 1;
    weight = weight * reading->scale * rise + 0.5L;
    if (weight + (long double)reading->total * rise >= 0x1p63L)
        return pfl_fail(PFL_LIMIT, reading->loaded->source->input.path, "write the weights in a larger unit",
                        "line %zu: the weight%s the limit of 2^63 - 1", reading->line,
                        weight >= 0x1p63L ? " is past" : "s add up to more than");
    for (size_t i = 0; rise > 1 && i < reading->weights.count; i++)
        reading->weights.at[i] *= rise;
    reading->scale *= rise;
    *out = (int64_t)weight;
    reading->total = reading->total * rise + *out;
    reading->least = *out ? MIN(reading->least, *out) : reading->least;
    return NULL;
}

static pfl_error *add_line(struct reading *reading, struct pfl_str line, bool is_cut)
{
    const char *path = reading->loaded->source->input.path;
    long double written, second;
    if (memchr(line.at, 0, line.size))
        return pfl_corrupt(path, PFL_NO_OFFSET, "line %zu: it holds a zero byte, which no text does", reading->line);
    if (!folded_take_weight(&line, &written))
        return is_cut
                   ? pfl_truncated(path, PFL_NO_OFFSET, "line %zu: the file ends before its weight", reading->line)
                   : pfl_fail(PFL_CORRUPT, path, "write it as ROOT;...;LEAF WEIGHT, or use --salvage to leave it out",
                              "line %zu: %s", reading->line,
                              pfl_str_is(line, "?") ? "it has no weight, or is longer than the limit of 4 MiB"
                                                    : "its last word is no weight, which is a number of 0 or more");
    struct pfl_str rest = line;
    reading->with_two += reading->with_two == reading->with_weight && folded_take_weight(&rest, &second);
    reading->with_weight++;
    int64_t weight = 0;
    uint32_t stack;
    TRY(scale_weight(reading, written, &weight));
    TRY(find_stack(reading, line, &stack));
    TRY(VEC_EXTEND(&reading->weights, (size_t)stack + 1, 0));
    if (weight && !reading->weights.at[stack])
        TRY(VEC_PUSH(&reading->weighed, stack));
    reading->weights.at[stack] += weight;
    return NULL;
}

// Without --salvage the first bad line is the outcome, unless no line at all is good. `*fault` holds it meanwhile.
static pfl_error *add_lines(struct reading *reading, const struct pfl_input *input, pfl_error **fault)
{
    struct pfl_source *source = reading->loaded->source;
    SCOPED(pfl_line_blocks_free) struct pfl_line_blocks blocks = {input};
    struct pfl_meter meter = {reading->loaded->job, "reading", input->path, input->size, 0};
    char last = '\n';
    if (input->size)
        TRY(pfl_input_read(input, input->size - 1, &last, 1, "the text"));
    while (blocks.next < input->size && !(*fault && reading->with_weight)) {
        struct pfl_str block;
        TRY(pfl_line_blocks_next(&blocks, &block));
        TRY(pfl_meter_advance(&meter, blocks.next - blocks.start));
        while (block.size) {
            struct pfl_str line = pfl_take_line(&block);
            reading->line++;
            bool is_cut = !block.size && blocks.next == input->size && last != '\n' && last != '\r';
            pfl_error *error = line.size && !folded_is_comment(line) ? add_line(reading, line, is_cut) : NULL;
            if (error && !pfl_error_blames_input(error))
                return error;
            if (error)
                *fault =
                    pfl_first_error(*fault, pfl_salvage(&source->losses, source->settings->options.salvage, error));
        }
    }
    return NULL;
}

static pfl_error *read_lines(struct reading *reading)
{
    SCOPED_INPUT(input);
    input = reading->loaded->source->input;
    input.owns_fd = false;
    TRY(pfl_decode_input(&input, reading->loaded->job));
    pfl_error *fault = NULL, *error = add_lines(reading, &input, &fault);
    if (!error && !reading->with_weight)
        error = pfl_fail(PFL_EMPTY, input.path, "each line of folded stacks is ROOT;...;LEAF WEIGHT",
                         "no line ends in a weight");
    else if (!error && !fault && reading->with_two == reading->with_weight)
        error = pfl_fail(PFL_UNSUPPORTED, input.path, "give the two files that it was made from to `perfloom compare`",
                         "every line ends in two weights, as in a differential file");
    return pfl_first_error(error, fault);
}

static pfl_error *parse(struct pfl_loaded *loaded)
{
    struct pfl_source *source = loaded->source;
    SCOPED(free_reading) struct reading reading = {loaded, .least = INT64_MAX, .scale = 1};
    pfl_dict_init(&reading.texts);
    TRY(read_lines(&reading));
    // Counts of samples have small ones among them, which nanoseconds and bytes hardly have.
    bool may_count = reading.scale == 1 && reading.least < LARGEST_LEAST_COUNT && reading.total < MOST_SAMPLES;
    struct samples_row sample = {.time = PFL_NULL_I64, .period = may_count, .cpu = PFL_NONE};
    source->sums_samples = true;
    TRY(pfl_intern(&source->names, pfl_cstr(reading.scale == 1 ? "weight" : "millionths"), &sample.event));
    TRY(pfl_add_profile_metric(source, sample.event, "events", PFL_MEASURES_UNKNOWN));
    TRY(pfl_add_track(source, pfl_blank_track(), &sample.track));
    for (size_t i = 0; i < reading.weighed.count; i++) {
        sample.stack = reading.weighed.at[i];
        sample.weight = reading.weights.at[sample.stack];
        TRY(pfl_loaded_sample(loaded, sample));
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
