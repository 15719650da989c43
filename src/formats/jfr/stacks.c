#include "formats/jfr/stacks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SAMPLES_PER_CHECK = 1 << 12 };

struct jfr_trace {
    XXH128_hash_t hash;
    uint32_t stack; /**< PFL_NONE until it is known. */
    bool is_truncated;
};

struct jfr_step {
    struct jfr_frame frame;
    uint32_t stack;
};

void jfr_traces_free(struct jfr_traces *traces)
{
    pfl_map_free(&traces->methods);
    pfl_map_free(&traces->numbers);
    free(traces->named.at);
    free(traces->frames.at);
    free(traces->list.at);
    pfl_buffer_free(&traces->text);
}

void jfr_stacks_free(struct jfr_stacks *stacks)
{
    pfl_map_free(&stacks->by_hash);
    free(stacks->last.at);
}

// The JVM numbers the classes of lambdas, and adds its address to a hidden class. Both differ from run to run.
static size_t size_without_address(struct pfl_str name)
{
    for (size_t i = 0; i < name.size; i++) {
        struct pfl_str rest = {name.at + i, name.size - i};
        if (name.at[i] == '$' && pfl_str_starts(rest, "$$Lambda"))
            return i + strlen("$$Lambda");
        if (name.at[i] == '0' && i && strchr("+/.", name.at[i - 1]) && pfl_str_starts(rest, "0x"))
            return i - 1;
    }
    return name.size;
}

// An array is "[[I" or "[Ljava/lang/String;".
static void rewrite_class(struct pfl_buffer *out, size_t start)
{
    static const char *const primitives[UINT8_MAX + 1] = {
        ['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
        ['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean"};
    if (out->size == start)
        return;
    char *name = out->at + start;
    size_t size = out->size - start, dimensions = 0;
    while (dimensions < size && name[dimensions] == '[')
        dimensions++;
    const char *primitive = dimensions && size == dimensions + 1 ? primitives[(uint8_t)name[dimensions]] : NULL;
    if (dimensions) {
        size = size > dimensions + 2 ? size - dimensions - 2 : 0;
        memmove(name, name + dimensions + 1, size);
    }
    size = size_without_address((struct pfl_str){name, size});
    for (size_t i = 0; i < size; i++)
        name[i] = name[i] == '/' ? '.' : name[i];
    out->size = start + size;
    pfl_puts(out, primitive ? primitive : "");
    while (dimensions--)
        pfl_puts(out, "[]");
}

void jfr_put_class(const struct jfr_chunk *chunk, const struct jfr_record *class, struct pfl_buffer *out)
{
    size_t start = out->size;
    jfr_put_text(chunk, class, CLASS_NAME, out);
    rewrite_class(out, start);
}

// async-profiler gives a function of C, C++ or the kernel a descriptor that Java does not allow, and its library as
// its class.
static pfl_error *name_method(struct jfr_traces *traces, const struct jfr_record *method, struct jfr_frame *out)
{
    struct pfl_buffer *text = &traces->text;
    struct jfr_record class = jfr_follow(traces->chunk, method, METHOD_CLASS, JFR_CLASS);
    text->size = 0;
    if (traces->chunk->types.of_async_profiler)
        jfr_put_text(traces->chunk, method, METHOD_DESCRIPTOR, text);
    bool of_kernel = pfl_str_is(pfl_buffer_str(text), "(Lk;)L;"), is_native = pfl_str_is(pfl_buffer_str(text), "()L;");
    text->size = 0;
    if (is_native || of_kernel) {
        if (of_kernel)
            pfl_puts(text, "[kernel]");
        else
            jfr_put_text(traces->chunk, &class, CLASS_NAME, text);
        if (text->size)
            TRY(pfl_intern(traces->names, pfl_cstr(pfl_base_name(pfl_buffer_cstr(text))), &out->module));
        text->size = 0;
    } else {
        jfr_put_class(traces->chunk, &class, text);
        pfl_puts(text, text->size ? "." : "");
    }
    jfr_put_text(traces->chunk, method, METHOD_NAME, text);
    TRY(pfl_buffer_check(text));
    return pfl_intern(traces->names, text->size ? pfl_buffer_str(text) : pfl_cstr("[unknown method]"), &out->function);
}

static pfl_error *add_method(struct jfr_traces *traces, const struct jfr_type *frame_type, uint64_t key, uint32_t *out)
{
    struct jfr_record frame = {frame_type, {.of[FRAME_METHOD] = key}};
    struct jfr_record method = jfr_follow(traces->chunk, &frame, FRAME_METHOD, JFR_METHOD);
    struct jfr_frame named = {0};
    traces->missing += !method.type && key;
    TRY(name_method(traces, &method, &named));
    *out = (uint32_t)traces->named.count;
    TRY(VEC_PUSH(&traces->named, named));
    return pfl_map_put(&traces->methods, 0, key, *out);
}

static pfl_error *recall_method(struct jfr_traces *traces, const struct jfr_type *frame_type, uint64_t key,
                                struct jfr_recent *out)
{
    uint32_t method = pfl_map_get(&traces->methods, 0, key);
    if (method == PFL_NONE)
        TRY(add_method(traces, frame_type, key, &method));
    *out = (struct jfr_recent){key, traces->named.at[method].function, traces->named.at[method].module};
    return NULL;
}

// The layout that every known writer uses is read without looking at its description again.
static bool is_usual_frame(const struct jfr_type *type)
{
    return type->only_integers && type->field_count == 4 && type->fields[0].slot == FRAME_METHOD &&
           type->fields[1].slot == FRAME_LINE;
}

// Fills `traces->frames`, the innermost first.
static pfl_error *read_frames(struct jfr_traces *traces, const struct jfr_record *trace)
{
    const struct jfr_field *array = trace->type ? trace->type->of_slot[STACK_FRAMES] : NULL;
    traces->frames.count = 0;
    if (!array || !array->is_array || array->is_key || array->type->role != JFR_FRAME)
        return NULL;
    const struct jfr_type *type = array->type;
    struct cursor in = jfr_cursor_at(traces->chunk, trace->values.of[STACK_FRAMES]);
    size_t count = jfr_take_integer(&in);
    TRY(VEC_RESERVE(&traces->frames, count));
    bool is_usual = is_usual_frame(type);
    for (size_t i = 0; i < count; i++) {
        uint64_t key, line;
        if (likely(is_usual)) {
            key = jfr_take_integer(&in);
            line = jfr_take_first_of_three(&in);
        } else {
            struct cursor rest = in;
            struct jfr_values values = jfr_take_value(&rest, type);
            key = values.of[FRAME_METHOD];
            line = values.of[FRAME_LINE];
            in = rest;
        }
        struct jfr_recent *method = &traces->recent[key * 0x9e3779b97f4a7c15 >> (64 - JFR_RECENT_BITS)];
        if (unlikely(method->key != key || !method->function))
            TRY(recall_method(traces, type, key, method));
        traces->frames.at[i] =
            (struct jfr_frame){method->function, method->module, (int32_t)line > 0 ? (uint32_t)line : PFL_NONE};
    }
    traces->frames.count = count;
    return NULL;
}

// A key is an integer of the pool. A trace that is written in its event has only its place, which serves as well.
static uint64_t key_of(const struct jfr_record *sample)
{
    return sample->values.of[SAMPLE_STACK];
}

pfl_error *jfr_hash_traces(struct jfr_traces *traces, const struct pfl_job *job)
{
    const struct jfr_chunk *chunk = traces->chunk;
    jfr_clear_map(&traces->methods);
    jfr_clear_map(&traces->numbers);
    memset(traces->recent, 0, sizeof traces->recent);
    traces->named.count = traces->list.count = 0;
    traces->missing = traces->truncated = 0;
    for (size_t i = 0; i < chunk->samples.count; i++) {
        if (i % SAMPLES_PER_CHECK == 0)
            TRY(pfl_job_check(job));
        struct jfr_record sample = jfr_event_at(chunk, chunk->samples.at[i]);
        if (pfl_map_get(&traces->numbers, 0, key_of(&sample)) != PFL_NONE)
            continue;
        struct jfr_record trace = jfr_follow(chunk, &sample, SAMPLE_STACK, JFR_STACK);
        traces->missing += !trace.type && key_of(&sample);
        TRY(read_frames(traces, &trace));
        XXH128_hash_t hash = XXH3_128bits(traces->frames.at, traces->frames.count * sizeof(struct jfr_frame));
        bool is_truncated = traces->frames.count && trace.values.of[STACK_TRUNCATED];
        hash.low64 ^= is_truncated;
        TRY(pfl_map_put(&traces->numbers, 0, key_of(&sample), traces->list.count));
        TRY(VEC_PUSH(&traces->list, (struct jfr_trace){hash, PFL_NONE, is_truncated}));
    }
    return NULL;
}

static pfl_error *add_stack(struct jfr_stacks *stacks, struct jfr_traces *traces, const struct jfr_record *sample,
                            uint32_t *out)
{
    struct jfr_record trace = jfr_follow(traces->chunk, sample, SAMPLE_STACK, JFR_STACK);
    TRY(read_frames(traces, &trace));
    bool is_truncated = traces->frames.count && trace.values.of[STACK_TRUNCATED];
    if (!traces->frames.count) {
        struct jfr_frame none = {.line = PFL_NONE};
        TRY(pfl_intern(traces->names, pfl_cstr("[no stack]"), &none.function));
        TRY(VEC_PUSH(&traces->frames, none));
    }
    stacks->last.count = is_truncated == stacks->last_is_truncated ? stacks->last.count : 0;
    stacks->last_is_truncated = is_truncated;
    *out = is_truncated ? PFL_LOST_CALLERS : PFL_NONE;
    for (size_t depth = 0; depth < traces->frames.count; depth++) {
        struct jfr_frame frame = traces->frames.at[traces->frames.count - 1 - depth];
        if (depth < stacks->last.count && memcmp(&frame, &stacks->last.at[depth].frame, sizeof frame) == 0) {
            *out = stacks->last.at[depth].stack;
            continue;
        }
        struct frames_row row = pfl_frame_of(frame.function);
        row.module = frame.module;
        row.line = frame.line;
        TRY(pfl_add_frame(stacks->builder, row, &row.frame));
        TRY(pfl_push_frame(stacks->builder, row.frame, out));
        stacks->last.count = depth;
        TRY(VEC_PUSH(&stacks->last, (struct jfr_step){frame, *out}));
    }
    return NULL;
}

pfl_error *jfr_stack_of(struct jfr_stacks *stacks, struct jfr_traces *traces, const struct jfr_record *sample,
                        uint32_t *out)
{
    struct jfr_trace *trace = &traces->list.at[pfl_map_get(&traces->numbers, 0, key_of(sample))];
    if (trace->stack == PFL_NONE)
        trace->stack = pfl_map_get(&stacks->by_hash, (uint32_t)trace->hash.high64, trace->hash.low64);
    if (trace->stack == PFL_NONE) {
        TRY(add_stack(stacks, traces, sample, &trace->stack));
        TRY(pfl_map_put(&stacks->by_hash, (uint32_t)trace->hash.high64, trace->hash.low64, trace->stack));
    }
    traces->truncated += trace->is_truncated;
    *out = trace->stack;
    return NULL;
}
