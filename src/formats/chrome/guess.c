// Knows a trace by the keys at the top of its JSON. What lies in strings or deeper objects decides nothing.
#include "base/lines.h"
#include "formats/chrome/chrome.h"
#include "import/json.h"

// The head may end inside the last member, whose key still counts.
static struct pfl_str member(struct pfl_str object, const char *key)
{
    struct pfl_json_items items = {object};
    while (pfl_json_next(&items) && !pfl_json_is(items.key, key)) {
    }
    return pfl_json_is(items.key, key) ? items.value : (struct pfl_str){0};
}

static bool is_event(struct pfl_str object)
{
    struct pfl_str phase = member(object, "ph");
    if (phase.at)
        return pfl_json_is_string(phase) && (member(object, "ts").at || member(object, "pid").at ||
                                             member(object, "name").at || member(object, "args").at);
    struct pfl_str args = member(object, "args"); // Where keys are sorted, long `args` may fill the head.
    return pfl_str_starts(args, "{") && args.at + args.size == object.at + object.size;
}

// Before their events, PyTorch describes every GPU and DevTools the page, at any length.
static bool is_trace_object(struct pfl_str object)
{
    static const char *const keys[] = {"traceEvents",     "displayTimeUnit",  "systemTraceEvents",
                                       "distributedInfo", "deviceProperties", "viztracer_metadata"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (member(object, keys[i]).at)
            return true;
    struct pfl_str metadata = member(object, "metadata");
    return pfl_json_is(member(metadata, "source"), "DevTools") || member(metadata, "enhancedTraceVersion").at;
}

bool chrome_guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_lines_of_head(head, &lines))
        return false;
    struct pfl_str text = pfl_buffer_str(&lines.text);
    struct pfl_json_items items = {text};
    pfl_json_next(&items);
    if (items.in_object)
        return is_trace_object(text) || is_event(text);
    if (pfl_str_is(items.value, "{}"))
        pfl_json_next(&items);
    return pfl_str_starts(items.value, "{") && is_event(items.value);
}
