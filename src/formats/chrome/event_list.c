// The list is cut into chunks of equal size, and each has the events that start in it. Where the first of those lies
// is known only once all before it are read, so a worker guesses: at a brace that follows the end of an object. A guess
// may fall into a string or into `args`. So a chunk is taken only if the chunk before it ended exactly where it began.
// Otherwise it is read again from there, and only that reading reports faults.
#include "formats/chrome/event_list.h"

#include <inttypes.h>

#include "formats/chrome/window.h"

enum { CHUNK = 256 << 10, OVERHANG = 4 << 10, LOOK_BACK = 256 };
/** A reading that stops this soon most likely began at a wrong guess. */
enum { TOO_SHORT = 16 << 10 };

enum outcome { REACHED, AT_BRACKET, AT_END_OF_FILE, CUT, NOT_JSON, TOO_LONG, BAD_EVENT };

struct chunk {
    struct chrome_window window;
    struct chrome_decoder decoder;
    uint64_t first, next; /**< Where the reading began, and where it stopped. */
    enum outcome outcome;
    uint64_t fault_offset; /**< For NOT_JSON, that of the fault; for BAD_EVENT, that of its end. */
    const char *fault;
};

struct list {
    struct chrome_trace *trace;
    struct pfl_meter meter;
    bool enclosed;
    uint64_t start, next;
    atomic_bool is_over;
    struct chunk *chunks; /**< By slot. */
};

static ALWAYS_INLINE const char *pass_separators(const char *at)
{
    while (*(at = pfl_json_pass_blanks(at + (*at == ','))) == ',') {
    }
    return at;
}

// Reads what the window holds. If that ends first, the outcome is CUT.
static pfl_error *read_window(struct chunk *chunk, uint64_t stop)
{
    const struct chrome_window *window = &chunk->window;
    const char *at = chrome_window_at(window, chunk->next), *end = window->bytes.at + window->bytes.size;
    for (struct chrome_fields fields;;) {
        at = pass_separators(at);
        chunk->next = chrome_window_offset(window, at);
        if (unlikely(at == end || chunk->next >= stop || (*at != '{' && (*at == ']' || *at == '[')))) {
            chunk->outcome = at == end ? CUT : chunk->next >= stop ? REACHED : AT_BRACKET;
            return NULL;
        }
        const char *fault, *after = chrome_find_fields(at, &fields, &fault);
        if (unlikely(!after)) {
            chunk->outcome = fault >= end ? CUT : NOT_JSON;
            chunk->fault_offset = chrome_window_offset(window, fault);
            chunk->fault =
                *fault == '{' || *fault == '[' ? "is not valid JSON, or nests more than 64 deep" : "is not valid JSON";
            return NULL;
        }
        fault = NULL;
        uint64_t args = chrome_has(&fields, FIELD_ARGS) ? chrome_window_offset(window, fields.of[FIELD_ARGS].at) : 0;
        TRY(chrome_decode(&chunk->decoder, &fields, args, &fault));
        if (unlikely(fault)) {
            chunk->outcome = BAD_EVENT;
            chunk->fault_offset = chrome_window_offset(window, after);
            chunk->fault = fault;
            return NULL;
        }
        at = after;
    }
}

static pfl_error *read_from(struct chunk *chunk, uint64_t first, uint64_t stop)
{
    struct chrome_window *window = &chunk->window;
    chrome_records_clear(&chunk->decoder.records);
    chunk->first = chunk->next = first;
    if (!chrome_window_has(window, first, 1))
        TRY(chrome_window_load(window, first, stop - first + OVERHANG));
    for (;;) {
        TRY(read_window(chunk, stop));
        if (chunk->outcome != CUT)
            return NULL;
        uint64_t held = chrome_window_end(window) - chunk->next;
        if (chrome_window_end(window) == window->input->size || held >= CHROME_LONGEST_EVENT) {
            chunk->outcome = !held ? AT_END_OF_FILE : held >= CHROME_LONGEST_EVENT ? TOO_LONG : CUT;
            return NULL;
        }
        TRY(chrome_window_load(window, chunk->next, MIN(MAX(held * 4, CHUNK), CHROME_LONGEST_EVENT)));
    }
}

// The last byte before `at` that is no blank, or NUL if the window has none.
static const char *look_back(const struct chrome_window *window, const char *at)
{
    while (at > window->bytes.at && strchr(" \t\r\n", at[-1]))
        at--;
    return at > window->bytes.at ? at - 1 : "";
}

// The next opening brace in the window, from `*offset` on and before `stop`.
static const char *find_brace(const struct chrome_window *window, uint64_t *offset, uint64_t stop)
{
    stop = MIN(stop, chrome_window_end(window));
    const char *brace = *offset < stop ? memchr(chrome_window_at(window, *offset), '{', stop - *offset) : NULL;
    *offset = brace ? chrome_window_offset(window, brace) : MAX(stop, *offset);
    return brace;
}

static bool guess_start(const struct chrome_window *window, uint64_t *offset, uint64_t stop)
{
    for (const char *brace; (brace = find_brace(window, offset, stop)); ++*offset) {
        const char *before = look_back(window, brace);
        if (*(*before == ',' ? look_back(window, before) : before) == '}')
            return true;
    }
    return false;
}

static uint64_t stop_of(const struct list *list, size_t index)
{
    return list->start + (index + 1) * CHUNK;
}

static pfl_error *fetch(void *context, size_t index, unsigned slot, bool *end)
{
    *end = ((struct list *)context)->is_over;
    return NULL;
}

static pfl_error *read_by_guess(void *context, size_t index, unsigned slot)
{
    struct list *list = context;
    struct chunk *chunk = &list->chunks[slot];
    uint64_t stop = stop_of(list, index), offset = stop - CHUNK;
    chunk->first = UINT64_MAX;
    if (!index)
        return read_from(chunk, offset, stop);
    TRY(chrome_window_load(&chunk->window, offset - LOOK_BACK, LOOK_BACK + CHUNK + OVERHANG));
    for (; guess_start(&chunk->window, &offset, stop); offset = chunk->next + 1) {
        TRY(read_from(chunk, offset, stop));
        if (chunk->outcome == REACHED || chunk->next - offset > TOO_SHORT)
            break;
    }
    return NULL;
}

// After text that is not JSON: the next object that has a phase, and is no member's value.
static pfl_error *find_next_event(struct chrome_window *window, const struct pfl_job *job, uint64_t *offset)
{
    for (; *offset < window->input->size; ++*offset) {
        TRY(pfl_job_check(job));
        if (!chrome_window_has(window, *offset, MIN(OVERHANG, window->input->size - *offset)))
            TRY(chrome_window_load(window, *offset - 1, CHUNK));
        const char *brace = find_brace(window, offset, UINT64_MAX), *fault;
        *offset -= !brace;
        if (!brace || *look_back(window, brace) == ':')
            continue;
        struct chrome_fields fields;
        if (chrome_find_fields(brace, &fields, &fault) ? chrome_has(&fields, FIELD_PH)
                                                       : fault >= window->bytes.at + window->bytes.size)
            break;
    }
    return NULL;
}

static pfl_error *error_of(const struct chunk *chunk)
{
    static const char hint[] = "use --salvage to read the other events";
    const char *path = chunk->window.input->path;
    if (chunk->outcome == TOO_LONG)
        return pfl_error_at(PFL_CORRUPT, path, chunk->next, hint, "an event is longer than the limit of 64 MiB");
    if (chunk->outcome == NOT_JSON && chunk->fault_offset > chunk->next)
        return pfl_error_at(PFL_CORRUPT, path, chunk->fault_offset, hint,
                            "the event that starts at byte %" PRIu64 " %s", chunk->next, chunk->fault);
    if (chunk->outcome == CUT)
        return pfl_truncated(path, chunk->next, "the file ends inside the event that starts here");
    if (chunk->outcome == AT_END_OF_FILE)
        return pfl_truncated(path, chunk->next, "the file ends inside \"traceEvents\"");
    if (chunk->outcome == BAD_EVENT)
        return pfl_error_at(PFL_CORRUPT, path, chunk->next, hint, "the event %s", chunk->fault);
    return pfl_error_at(PFL_CORRUPT, path, chunk->next, hint, "an event should start here, with {");
}

// Sets where the list goes on, after a reading that stopped before the end of its chunk.
static pfl_error *go_on(struct list *list, struct chunk *chunk)
{
    struct pfl_source *source = list->trace->source;
    bool at_bracket = chunk->outcome == AT_BRACKET;
    if (at_bracket && (!list->enclosed || *chrome_window_at(&chunk->window, chunk->next) == ']')) {
        list->next++;
        list->is_over = list->enclosed;
        return NULL;
    }
    if (chunk->outcome != AT_END_OF_FILE || list->enclosed)
        TRY(pfl_salvage(&source->losses, source->settings->options.salvage, error_of(chunk)));
    if (chunk->outcome == BAD_EVENT) {
        list->next = chunk->fault_offset;
        return NULL;
    }
    list->next = chunk->outcome == CUT || chunk->outcome == AT_END_OF_FILE ? source->input.size : list->next + 1;
    TRY(find_next_event(&chunk->window, list->meter.job, &list->next));
    list->is_over = list->next == source->input.size;
    list->next = list->is_over ? UINT64_MAX : list->next;
    return NULL;
}

static pfl_error *commit(void *context, size_t index, unsigned slot)
{
    struct list *list = context;
    struct chunk *chunk = &list->chunks[slot];
    for (uint64_t stop = stop_of(list, index); !list->is_over && list->next < stop;) {
        if (chunk->first != list->next)
            TRY(read_from(chunk, list->next, stop));
        TRY(chrome_collect(list->trace, &chunk->decoder.records));
        list->next = chunk->next;
        chunk->first = UINT64_MAX;
        if (chunk->outcome != REACHED)
            TRY(go_on(list, chunk));
    }
    return pfl_meter_advance(&list->meter, CHUNK);
}

pfl_error *chrome_read_events(struct chrome_trace *trace, const struct pfl_job *job, bool enclosed, uint64_t *offset)
{
    const struct pfl_input *input = &trace->source->input;
    size_t count = (input->size - *offset) / CHUNK + 1;
    struct list list = {trace, {job, "reading", input->path, (uint64_t)count * CHUNK}, enclosed, *offset, *offset};
    unsigned slots = pfl_pool_slots(job->caller->pool, count);
    TRY(ALLOCATE(list.chunks, slots));
    for (unsigned i = 0; i < slots; i++) {
        list.chunks[i].window.input = input;
        list.chunks[i].decoder.names = &trace->source->names;
    }
    pfl_error *error =
        pfl_pool_run(job->caller->pool, &(struct pfl_pipeline){&list, count, slots, fetch, read_by_guess, commit});
    for (unsigned i = 0; i < slots; i++) {
        chrome_window_free(&list.chunks[i].window);
        chrome_decoder_free(&list.chunks[i].decoder);
    }
    free(list.chunks);
    *offset = list.next;
    return error;
}
