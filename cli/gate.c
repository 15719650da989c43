#include "cli/gate.h"

#include <strings.h>

#include "base/buffer.h"
#include "cli/console.h"

// What could not be measured must not pass for unchanged.
static const struct {
    const char *name;
    unsigned outcomes;
} verdicts[] = {
    {"slower", PFL_GOT_SLOWER | PFL_GOT_FAILED | PFL_GOT_MISSING},
    {"faster", PFL_GOT_FASTER},
    {"inconclusive", PFL_GOT_INCONCLUSIVE | PFL_GOT_NO_VERDICT | PFL_GOT_FAILED | PFL_GOT_MISSING},
};

const char *verdict_name(size_t index)
{
    return index < COUNT_OF(verdicts) ? verdicts[index].name : NULL;
}

pfl_error *parse_fail_on(const char *name, const char *text, void *out)
{
    do {
        text += strspn(text, " ");
        size_t size = strcspn(text, ","), i = 0;
        while (i < COUNT_OF(verdicts) &&
               (strlen(verdicts[i].name) != size || strncasecmp(text, verdicts[i].name, size) != 0))
            i++;
        if (i == COUNT_OF(verdicts))
            return pfl_usage(NULL, "%s takes slower, faster or inconclusive, with commas between, not '%.*s'", name,
                             (int)size, text);
        *(unsigned *)out |= verdicts[i].outcomes;
        text += size;
    } while (*text++);
    return NULL;
}

bool gate_trips(const struct gate *gate)
{
    unsigned met = gate->fail_on & gate->outcomes;
    if (!met)
        return false;
    const char *what = met & PFL_GOT_SLOWER         ? "is slower"
                       : met & PFL_GOT_FAILED       ? "failed"
                       : met & PFL_GOT_MISSING      ? "is missing from the candidate"
                       : met & PFL_GOT_FASTER       ? "is faster"
                       : met & PFL_GOT_INCONCLUSIVE ? "is inconclusive"
                                                    : "has no verdict";
    SCOPED_BUFFER(message);
    console_note(NULL, pfl_buffer_set(&message, "--fail-on: a benchmark %s", what));
    return true;
}
