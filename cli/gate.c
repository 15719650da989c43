#include "cli/gate.h"

#include <strings.h>

#include "base/buffer.h"
#include "cli/console.h"

// A gate passes only what it has judged.
#define UNJUDGED \
    (PFL_GOT_NO_VERDICT | PFL_GOT_FAILED | PFL_GOT_MISSING | PFL_GOT_NOTHING | PFL_GOT_PASSED_OVER | PFL_GOT_UNCLEAR)

static const struct {
    const char *name;
    unsigned outcome;
} verdicts[] = {
    {"slower", PFL_GOT_SLOWER},
    {"faster", PFL_GOT_FASTER},
    {"inconclusive", PFL_GOT_INCONCLUSIVE},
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
        *(unsigned *)out |= verdicts[i].outcome | UNJUDGED;
        text += size;
    } while (*text++);
    return NULL;
}

pfl_error *gate_check_meaning(const struct gate *gate)
{
    if (!(gate->fail_on & gate->outcomes & PFL_GOT_UNCLEAR))
        return NULL;
    return pfl_usage("add --gate NAME:lower or --gate NAME:higher",
                     "--fail-on needs to know which metric decides, and which way is better");
}

bool gate_trips(const struct gate *gate)
{
    static const struct {
        unsigned outcome;
        const char *words;
    } causes[] = {
        {PFL_GOT_SLOWER, "a benchmark is slower"},
        {PFL_GOT_FAILED, "a benchmark failed"},
        {PFL_GOT_MISSING, "a benchmark is missing from the candidate"},
        {PFL_GOT_FASTER, "a benchmark is faster"},
        {PFL_GOT_INCONCLUSIVE, "a benchmark is inconclusive"},
        {PFL_GOT_NO_VERDICT, "a benchmark has no verdict"},
        {PFL_GOT_PASSED_OVER, "some results were not read"},
        {PFL_GOT_NOTHING, "nothing was compared"},
    };
    SCOPED_BUFFER(message);
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (gate->fail_on & gate->outcomes & causes[i].outcome)
            pfl_putf(&message, "%s%s", message.size ? "; " : "--fail-on: ", causes[i].words);
    if (message.size)
        console_note(NULL, pfl_buffer_cstr(&message));
    return gate->fail_on & gate->outcomes;
}
