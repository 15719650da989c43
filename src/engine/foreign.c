#include "engine/foreign.h"

#include <fnmatch.h>

#include "base/bytes.h"
#include "base/lines.h"
#include "import/json.h"

#define NOT_READ(what) "it is " what ", which perfloom does not read"

enum { LONGEST_HEADER_LINE = 256 };

// Its header lines come in any order, and only `events:` is required.
static bool is_callgrind(struct pfl_str head)
{
    static const char *const keys[] = {"version: ", "creator: ",   "pid: ",   "cmd: ",     "part: ", "desc: ",
                                       "thread: ",  "positions: ", "event: ", "summary: ", "#"};
    if (pfl_str_starts(head, "# callgrind format"))
        return true;
    bool has_events = false;
    while (head.size) {
        struct pfl_str line = pfl_take_line(&head);
        bool is_header = !line.size || pfl_str_starts(line, "events: ");
        has_events |= line.size && is_header;
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            is_header |= pfl_str_starts(line, keys[i]);
        if (!is_header)
            return has_events && line.size > 2 && line.at[2] == '='; // Such as fl= or fn=.
    }
    return false;
}

// A marshalled dict whose first key is a tuple of three, and starts with a string. The top bit of a type is a flag.
static bool is_cprofile(struct pfl_str head)
{
    return head.size > 4 && (head.at[0] & 0x7f) == '{' && (head.at[1] & 0x7f) == ')' && head.at[2] == 3;
}

// "COMM PID [CPU] SECONDS: [PERIOD] EVENT:", after any comments. ftrace's text has a dash before the pid.
static bool is_perf_script(struct pfl_str head)
{
    if (pfl_str_starts(head, "# ========\n# captured on")) // That of --header may fill the head.
        return true;
    struct pfl_str line = {0};
    while (head.size && (!line.size || line.at[0] == '#'))
        line = pfl_take_line(&head);
    const char *colon = line.size ? memmem(line.at, line.size, ": ", 2) : NULL;
    if (!colon || colon - line.at > LONGEST_HEADER_LINE ||
        !memchr(colon + 1, ':', line.size - (size_t)(colon + 1 - line.at)))
        return false;
    char start[LONGEST_HEADER_LINE + 1] = {0};
    memcpy(start, line.at, (size_t)(colon - line.at));
    char *time = strrchr(start, ' '), *end = time;
    if (!time || !strchr(time, '.') || strspn(time + 1, "0123456789.") != strlen(time + 1))
        return false;
    while (end > start && end[-1] == ' ')
        end--;
    *end = '\0';
    return fnmatch("?* [0-9]*[]0-9]", start, 0) == 0 || fnmatch("?* [0-9]", start, 0) == 0;
}

static bool is_firefox(struct pfl_str head)
{
    struct pfl_str meta = pfl_json_get(head, "meta");
    struct pfl_json_items libraries = {pfl_json_get(head, "libs")};
    pfl_json_next(&libraries);
    bool is_of_devtools =
        pfl_json_get(head, "label").at && pfl_json_get(head, "duration").at && pfl_json_get(head, "markers").at;
    return is_of_devtools || pfl_json_get(libraries.value, "debugName").at ||
           pfl_json_get(meta, "preprocessedProfileVersion").at || pfl_json_get(meta, "stackwalk").at ||
           (pfl_json_get(meta, "interval").at &&
            (pfl_json_get(meta, "categories").at || pfl_json_get(head, "threads").at));
}

// Go's servers write the texts for `?debug=1`. The binary one is gperftools' CPU profile.
static bool is_old_pprof(struct pfl_str head)
{
    static const char *const starts[] = {"heap profile: ",
                                         "goroutine profile: total ",
                                         "threadcreate profile: total ",
                                         "--- mutex:",
                                         "--- contention",
                                         "--- heapz ",
                                         "--- threadz "};
    static const uint8_t cpu_header[16] = {[8] = 3};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (pfl_str_starts(head, starts[i]))
            return true;
    return head.size >= sizeof cpu_header && memcmp(head.at, cpu_header, sizeof cpu_header) == 0;
}

static uint64_t take_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
        byte = take8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
    }
    return value;
}

// Whether it is a protobuf message with a field past those that pprof's first message has.
static bool is_packet(struct cursor in)
{
    bool has_later_field = false;
    while (cursor_left(&in)) {
        uint64_t tag = take_varint(&in), type = tag & 7, number = type == 0 || type == 2 ? take_varint(&in) : 0;
        if (tag < 8 || (type > 2 && type != 5))
            return false;
        take_bytes(&in, type == 2 ? number : type == 1 ? 8 : type == 5 ? 4 : 0);
        has_later_field |= tag >> 3 > 2;
    }
    return has_later_field && !in.overrun;
}

// Field 1 over and over.
static bool is_perfetto(struct pfl_str head)
{
    struct cursor in = cursor_over(head.at, head.size, false);
    size_t packets = 0;
    for (; cursor_left(&in); packets++) {
        if (take8(&in) != '\n')
            return false;
        uint64_t size = take_varint(&in);
        const uint8_t *packet = take_bytes(&in, size);
        if (!packet)
            break;
        if (!is_packet(cursor_over(packet, size, false)))
            return false;
    }
    return packets >= 2;
}

static const struct {
    const char *magic;
    bool (*fits)(struct pfl_str head);
    struct pfl_foreign_format format;
} formats[] = {
    {NULL,
     is_callgrind,
     {NOT_READ("in callgrind's format"),
      "open it in KCachegrind, or record the program with `perfloom record -- COMMAND`"}},
    {NULL,
     is_cprofile,
     {NOT_READ("the output of Python's cProfile"),
      "it has no stacks; record with `py-spy record -f speedscope -o profile.json -- python PROGRAM`"}},
    {NULL,
     is_perf_script,
     {NOT_READ("the text of `perf script`"), "give perfloom the perf.data that it was made from; without that, use "
                                             "`stackcollapse-perf.pl FILE | perfloom -`"}},
    {NULL,
     is_firefox,
     {NOT_READ("a Firefox profile"),
      "open it at profiler.firefox.com; if it was made from a recording such as a perf.data, give perfloom that"}},
    {NULL,
     is_perfetto,
     {NOT_READ("a Perfetto trace"),
      "open it at ui.perfetto.dev; if it was made from a recording such as a perf.data, give perfloom that"}},
    {NULL,
     is_old_pprof,
     {NOT_READ("in one of pprof's old formats"), "convert it with `go tool pprof -proto PROGRAM FILE > profile.pb.gz`, "
                                                 "or fetch it from a Go server without ?debug="}},
    {"\x17\x08\x44tracing",
     NULL,
     {NOT_READ("a trace.dat of trace-cmd"),
      "open it in KernelShark, or record the program with `perfloom record -- COMMAND`"}},
    {"v8-version,",
     NULL,
     {NOT_READ("the log of `node --prof`"), "record with `node --cpu-prof`, and give perfloom the .cpuprofile"}},
};

const struct pfl_foreign_format *pfl_foreign_format_of(struct pfl_str head)
{
    for (size_t i = 0; head.size && i < COUNT_OF(formats); i++)
        if (formats[i].magic ? pfl_str_starts(head, formats[i].magic) : formats[i].fits(head))
            return &formats[i].format;
    return NULL;
}
