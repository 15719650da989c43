// Tells the file's form, and reads the members of the object that holds the events.
#include <inttypes.h>

#include "base/encoding.h"
#include "formats/chrome/event_list.h"
#include "formats/chrome/window.h"

enum { FIRST_READ = 16 << 10, LONGEST_MEMBER = 1 << 30, LONGEST_NOTE = 1000 };

static const struct pfl_loss_kind overflowed = {
    "lost_events", "VizTracer's buffer was full, so the trace lacks the earliest calls", NULL,
    "the figures cover only the end of the run; record again with a larger --tracer_entries", false};
static const struct pfl_loss_kind unread_part = {"skipped_parts", "a part of the file is not read",
                                                 "parts of the file are not read",
                                                 "only \"traceEvents\" is; ui.perfetto.dev shows the rest", true};

struct document {
    struct chrome_trace *trace;
    const struct pfl_job *job;
    struct chrome_window window;
    uint64_t next;
};

static void free_document(struct document *document)
{
    chrome_window_free(&document->window);
}

// Moves to the next byte that is not blank. At the end of the file, that is NUL.
static pfl_error *peek(struct document *document, char *out)
{
    struct chrome_window *window = &document->window;
    do {
        if (!chrome_window_has(window, document->next, 1))
            TRY(chrome_window_load(window, document->next, FIRST_READ));
        const char *at = pfl_json_pass_blanks(chrome_window_at(window, document->next));
        document->next = chrome_window_offset(window, at);
        *out = *at;
    } while (document->next == chrome_window_end(window) && document->next < window->input->size);
    return NULL;
}

static pfl_error *fault_at(const struct document *document, uint64_t offset)
{
    const struct pfl_input *input = document->window.input;
    return offset >= input->size ? pfl_truncated(input->path, input->size, "the file ends inside the trace's object")
                                 : pfl_corrupt(input->path, offset, "the trace is not valid JSON here");
}

static pfl_error *expect(struct document *document, char wanted)
{
    char found;
    TRY(peek(document, &found));
    return found == wanted ? (document->next++, NULL) : fault_at(document, document->next);
}

// The value lasts until the next call.
static pfl_error *take_value(struct document *document, struct pfl_str *out)
{
    struct chrome_window *window = &document->window;
    char first;
    TRY(peek(document, &first));
    for (;;) {
        const char *at = chrome_window_at(window, document->next), *fault;
        const char *end = pfl_json_pass_value(at, PFL_JSON_DEEPEST, &fault);
        if (end) {
            *out = (struct pfl_str){at, (size_t)(end - at)};
            document->next += out->size;
            return NULL;
        }
        uint64_t offset = chrome_window_offset(window, fault), held = chrome_window_end(window) - document->next;
        if (offset < chrome_window_end(window) || chrome_window_end(window) == window->input->size)
            return fault_at(document, offset);
        if (held >= LONGEST_MEMBER)
            return pfl_error_at(PFL_LIMIT, window->input->path, document->next, "take it out of the file",
                                "a member other than \"traceEvents\" is longer than the limit of 1 GiB");
        TRY(pfl_job_check(document->job));
        TRY(chrome_window_load(window, document->next, MIN(MAX(held * 2, FIRST_READ), LONGEST_MEMBER)));
    }
}

static pfl_error *note(struct pfl_source *source, const char *key, struct pfl_str value)
{
    if (!value.size || value.size > LONGEST_NOTE || *value.at == '{' || *value.at == '[')
        return NULL;
    SCOPED_BUFFER(text);
    pfl_json_unescape(value, &text);
    TRY(pfl_buffer_check(&text));
    return pfl_source_note(source, key, pfl_json_is_string(value) ? pfl_buffer_str(&text) : value);
}

static pfl_error *note_rank(struct chrome_trace *trace, struct pfl_str about)
{
    int64_t rank, size;
    if (!chrome_read_number(pfl_json_get(about, "rank"), 0, &rank) || rank < 0)
        return NULL;
    trace->rank = rank;
    SCOPED_BUFFER(text);
    TRY(pfl_source_note(trace->source, "mpi_rank", pfl_cstr(pfl_buffer_set(&text, "%" PRId64, rank))));
    if (chrome_read_number(pfl_json_get(about, "world_size"), 0, &size) && size > 0)
        TRY(pfl_source_note(trace->source, "mpi_size", pfl_cstr(pfl_buffer_set(&text, "%" PRId64, size))));
    TRY(pfl_buffer_check(&text));
    return note(trace->source, "backend", pfl_json_get(about, "backend"));
}

static pfl_error *take_member(struct chrome_trace *trace, const char *key, struct pfl_str value)
{
    struct pfl_source *source = trace->source;
    bool of_llvm = strcmp(key, "beginningOfTime") == 0;
    trace->is_of_llvm |= of_llvm;
    if (of_llvm || strcmp(key, "baseTimeNanoseconds") == 0) {
        chrome_read_number(value, of_llvm ? 3 : 0, &source->origin_unix_ns);
        return NULL;
    }
    if (strcmp(key, "distributedInfo") == 0)
        return note_rank(trace, value);
    if (strcmp(key, "viztracer_metadata") == 0) {
        chrome_read_number(pfl_json_get(value, "baseTimeNanoseconds"), 0, &source->origin_unix_ns);
        TRY(pfl_lose(&source->losses, &overflowed, pfl_str_is(pfl_json_get(value, "overflow"), "true"), "%s", ""));
        return note(source, "viztracer_version", pfl_json_get(value, "version"));
    }
    struct pfl_json_items items = {value};
    if (strcmp(key, "deviceProperties") == 0)
        return pfl_json_next(&items) ? note(source, "gpu", pfl_json_get(items.value, "name")) : NULL;
    if (strcmp(key, "samples") == 0 || strcmp(key, "systemTraceEvents") == 0)
        return pfl_lose(&source->losses, &unread_part,
                        pfl_json_is_string(value) ? value.size > 2 : pfl_json_next(&items), "\"%s\"", key);
    return note(source, key, value);
}

static pfl_error *take_key(struct document *document, struct pfl_buffer *key)
{
    struct pfl_str written;
    TRY(take_value(document, &written));
    if (!pfl_json_is_string(written))
        return fault_at(document, document->next - written.size);
    key->size = 0;
    pfl_json_unescape(written, key);
    TRY(pfl_buffer_check(key));
    return expect(document, ':');
}

// An object that has a phase of its own is the first of a file with an event on each line.
static pfl_error *read_object(struct document *document)
{
    struct chrome_trace *trace = document->trace;
    const struct pfl_input *input = document->window.input;
    uint64_t start = document->next++;
    SCOPED_BUFFER(key);
    bool has_events = false;
    for (char separator = ','; separator == ','; document->next += separator == ',') {
        TRY(take_key(document, &key));
        const char *name = pfl_buffer_cstr(&key);
        struct pfl_str value;
        if (!has_events && strcmp(name, "ph") == 0) {
            pfl_batch_clear(trace->source->held.of[TABLE_metadata]);
            return chrome_read_events(trace, document->job, false, &start);
        }
        if (strcmp(name, "traceEvents") == 0) {
            has_events = true;
            TRY(expect(document, '['));
            TRY(chrome_read_events(trace, document->job, true, &document->next));
            if (document->next == UINT64_MAX)
                return NULL;
        } else {
            TRY(take_value(document, &value));
            TRY(take_member(trace, name, value));
        }
        TRY(peek(document, &separator));
    }
    TRY(expect(document, '}'));
    if (!has_events)
        return pfl_fail(PFL_UNKNOWN_FORMAT, input->path,
                        "a trace has its events under that key, or is an array of them",
                        "this JSON has no \"traceEvents\"");
    char more;
    TRY(peek(document, &more));
    if (document->next < input->size)
        return pfl_error_at(PFL_CORRUPT, input->path, document->next,
                            "keep each trace in a file of its own, or use --salvage to read only the first",
                            "more text follows the end of the trace");
    return NULL;
}

pfl_error *chrome_read_document(struct chrome_trace *trace, const struct pfl_job *job)
{
    struct pfl_input *input = &trace->source->input;
    TRY(pfl_decode_input(input, job));
    if (input->size >= CHROME_LARGEST_FILE)
        return pfl_fail(PFL_LIMIT, input->path, "record a shorter time",
                        "the trace is larger than the limit of 256 GiB");
    SCOPED(free_document) struct document document = {trace, job, {input}};
    char first;
    TRY(peek(&document, &first));
    if (first == '[')
        return chrome_read_events(trace, job, false, &document.next);
    return first == '{' ? read_object(&document)
                        : pfl_error_at(PFL_UNKNOWN_FORMAT, input->path, document.next, "a Chrome trace is JSON",
                                       "a trace starts with { or [");
}
