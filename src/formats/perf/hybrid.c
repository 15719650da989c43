// A hybrid CPU has a PMU for each kind of core, and perf opens an event once on each. Those are parts of one event.
#include <strings.h>

#include "formats/perf/recording.h"

enum { HARDWARE = 0, CACHE = 3 };

/** perf 5.13 writes "cpu_core/cycles:P/". Later versions write "cpu_core/cycles/P" and "cpu_core/cycles,TERMS/P". */
struct spelling {
    struct pfl_str pmu, stem, inner_modifiers, outer_modifiers;
};

static bool is_core_pmu(struct pfl_str name)
{
    return pfl_str_starts(name, "cpu_") || pfl_str_starts(name, "armv") || pfl_str_starts(name, "apple_");
}

static struct spelling spelling_of(const char *name)
{
    struct spelling spelling = {0};
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (first != last && is_core_pmu(pfl_cstr(name))) {
        spelling.pmu = (struct pfl_str){name, (size_t)(first - name)};
        name = first + 1;
    }
    spelling.stem = (struct pfl_str){name, strcspn(name, ":,/")};
    const char *rest = name + spelling.stem.size;
    if (*rest == ':')
        spelling.inner_modifiers = (struct pfl_str){rest + 1, strcspn(rest + 1, "/")};
    if (last)
        spelling.outer_modifiers = pfl_cstr(last + 1 + (last[1] == ':'));
    return spelling;
}

// The kernel's generic events have the PMU's type in the upper half of their config.
static uint32_t pmu_type_of(const struct perf_event *event)
{
    return event->type == HARDWARE || event->type == CACHE ? (uint32_t)(event->config >> 32) : 0;
}

struct part {
    struct perf_event *event;
    struct spelling spelling;
    size_t first; /**< The first part of its event. */
};

static bool are_alike(const struct part *a, const struct part *b)
{
    return pfl_str_order(a->spelling.stem, b->spelling.stem) == 0 &&
           perf_event_has(a->event, FLAG_EXCLUDE_KERNEL) == perf_event_has(b->event, FLAG_EXCLUDE_KERNEL) &&
           perf_event_has(a->event, FLAG_EXCLUDE_USER) == perf_event_has(b->event, FLAG_EXCLUDE_USER);
}

static bool share_a_pmu(const struct part *a, const struct part *b)
{
    return a->spelling.pmu.size && b->spelling.pmu.size ? pfl_str_order(a->spelling.pmu, b->spelling.pmu) == 0
                                                        : pmu_type_of(a->event) == pmu_type_of(b->event);
}

// An event that was asked for twice has two parts on each PMU, and adding those would count the same work twice.
static size_t first_part_of(const struct part *parts, size_t count, const struct part *part)
{
    for (size_t first = 0; first < count; first++) {
        bool fits = parts[first].first == first && are_alike(&parts[first], part);
        for (size_t i = first; fits && i < count; i++)
            fits = parts[i].first != first || !share_a_pmu(&parts[i], part);
        if (fits)
            return first;
    }
    return count;
}

static bool picks_pmu(const char *wanted, struct pfl_str pmu)
{
    return wanted && pmu.size && strncasecmp(wanted, pmu.at, pmu.size) == 0 &&
           (!wanted[pmu.size] || wanted[pmu.size] == '/');
}

static pfl_error *join(struct pfl_source *source, const struct part *parts, size_t count, size_t first,
                       struct pfl_buffer *summed)
{
    struct perf_event *whole = parts[first].event;
    struct spelling spelling = parts[first].spelling;
    pfl_name own_name = whole->name;
    for (size_t i = first + 1; i < count; i++) {
        if (parts[i].first != first)
            continue;
        if (own_name && spelling.pmu.size)
            pfl_putf(summed, "%s%s", summed->size ? ", " : "", pfl_dict_cstr(&source->names, own_name));
        if (spelling.pmu.size)
            pfl_putf(summed, " + %s", pfl_dict_cstr(&source->names, parts[i].event->name));
        own_name = 0;
        parts[i].event->part_of = whole;
    }
    if (own_name)
        return NULL;
    return pfl_internf(&source->names, &whole->name, "%.*s%s%.*s%.*s", STR_ARGS(spelling.stem),
                       spelling.inner_modifiers.size || spelling.outer_modifiers.size ? ":" : "",
                       STR_ARGS(spelling.inner_modifiers), STR_ARGS(spelling.outer_modifiers));
}

pfl_error *perf_join_hybrid_events(struct perf_recording *recording)
{
    enum { MOST_PARTS = 1024 }; // Far more than any CPU can count. Matching them takes cubic time at worst.
    struct pfl_source *source = recording->source;
    SCOPED_VEC VEC(struct part) parts = {0};
    for (size_t i = 0; i < recording->events.list.count && parts.count < MOST_PARTS; i++) {
        struct perf_event *event = &recording->events.list.at[i];
        struct part part = {event, spelling_of(pfl_dict_cstr(&source->names, event->name))};
        source->depends_on |= part.spelling.pmu.size ? PFL_BY_EVENT : 0;
        if (picks_pmu(source->settings->options.event, part.spelling.pmu))
            return NULL;
        // A code such as "event=0x3c" may mean something else to each PMU.
        bool is_code = memchr(part.spelling.stem.at, '=', part.spelling.stem.size) && !pmu_type_of(event);
        if (is_code || perf_event_is_dummy(event) || !(part.spelling.pmu.size || pmu_type_of(event)))
            continue;
        part.first = first_part_of(parts.at, parts.count, &part);
        TRY(VEC_PUSH(&parts, part));
    }
    SCOPED_BUFFER(summed);
    for (size_t i = 0; i < parts.count; i++)
        TRY(join(source, parts.at, parts.count, i, &summed));
    TRY(pfl_buffer_check(&summed));
    return pfl_source_note(source, "summed_events", pfl_buffer_str(&summed));
}
