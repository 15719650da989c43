// Turns a profile's sample types into metrics. Their names and units are free text, with conventions that Go has set.
#include <strings.h>

#include "formats/pprof/profile.h"

struct value_type {
    struct pfl_str name, unit;
};

static pfl_error *read_type(const struct pprof_profile *profile, struct pfl_wire message, struct value_type *out)
{
    uint64_t fields[3];
    TRY(pprof_numbers(profile, message, "a sample type", fields, COUNT_OF(fields)));
    TRY(pprof_text(profile, message.pos, fields[1], &out->name));
    return pprof_text(profile, message.pos, fields[2], &out->unit);
}

static bool is_word(struct pfl_str text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.at, word, text.size) == 0;
}

// pprof takes a kilobyte for 1,024 bytes.
static const char *our_unit(struct pfl_str unit, int64_t *factor)
{
    static const struct {
        const char *singular, *symbol, *ours;
        int64_t factor;
    } units[] = {
        {"nanosecond", "ns", "ns", 1},
        {"microsecond", "us", "ns", 1000},
        {"millisecond", "ms", "ns", 1000000},
        {"second", "s", "ns", 1000000000},
        {"minute", "min", "ns", 60000000000},
        {"hour", "hr", "ns", 3600000000000},
        {"byte", "b", "bytes", 1},
        {"kilobyte", "kb", "bytes", 1 << 10},
        {"megabyte", "mb", "bytes", 1 << 20},
        {"gigabyte", "gb", "bytes", 1 << 30},
    };
    struct pfl_str singular = {unit.at, unit.size - pfl_str_ends(unit, "s")};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *factor = units[i].factor;
        if (is_word(singular, units[i].singular) || is_word(unit, units[i].symbol))
            return units[i].ours;
    }
    *factor = 1;
    return "events";
}

static enum pfl_metric_kind kind_of(struct pfl_str name)
{
    static const struct {
        const char *start;
        enum pfl_metric_kind kind;
    } kinds[] = {
        {"cpu", PFL_MEASURES_CPU},
        {"task-clock", PFL_MEASURES_CPU},
        {"wall", PFL_MEASURES_WALL},
        {"delay", PFL_MEASURES_WAIT},
        {"contention", PFL_MEASURES_WAIT},
        {"lock", PFL_MEASURES_WAIT},
        {"alloc", PFL_MEASURES_ALLOCATION},
        {"inuse", PFL_MEASURES_SNAPSHOT},
        {"heap", PFL_MEASURES_SNAPSHOT},
        {"space", PFL_MEASURES_SNAPSHOT},
        {"objects", PFL_MEASURES_SNAPSHOT},
        {"goroutine", PFL_MEASURES_SNAPSHOT},
        {"threadcreate", PFL_MEASURES_SNAPSHOT},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (pfl_str_starts(name, kinds[i].start))
            return kinds[i].kind;
    return PFL_MEASURES_UNKNOWN;
}

static pfl_error *add_type(struct pprof_profile *profile, const struct value_type *types, size_t column,
                           struct value_type period_type)
{
    struct pfl_source *source = profile->source;
    struct pprof_type *type = &profile->types[column];
    struct value_type about = types[column];
    const char *unit = our_unit(about.unit, &type->factor);
    TRY(pfl_intern(&source->names, about.name.size ? about.name : pfl_cstr("value"), &type->metric));
    while (pfl_source_metric(source, type->metric).metric.at) // Types may differ only in their units.
        TRY(pfl_internf(&source->names, &type->metric, "%s_%zu", pfl_dict_cstr(&source->names, type->metric), column));
    int64_t period = (int64_t)profile->numbers[PPROF_PERIOD], factor;
    bool are_samples = pfl_str_is(about.name, "samples") && strcmp(unit, "events") == 0;
    enum pfl_metric_kind kind = kind_of(are_samples ? period_type.name : about.name);
    if (are_samples)
        type->period = 1;
    else if ((kind != PFL_MEASURES_CPU && kind != PFL_MEASURES_WALL) || period < 0 ||
             pfl_str_order(about.name, period_type.name) != 0 ||
             strcmp(our_unit(period_type.unit, &factor), unit) != 0 ||
             __builtin_mul_overflow(period, factor, &type->period))
        type->period = 0;
    return pfl_add_profile_metric(source, type->metric, unit, kind);
}

static pfl_error *note_comments(struct pprof_profile *profile)
{
    struct pfl_wire in = profile->whole;
    for (struct pfl_wire_field field; profile->numbers[PPROF_COMMENT] && pfl_wire_next(&in, &field);) {
        struct pfl_str text;
        for (uint64_t index; field.number == PPROF_COMMENT && pfl_wire_number(&field.bytes, &index);) {
            TRY(pprof_text(profile, field.bytes.pos, index, &text));
            TRY(pfl_source_note(profile->source, "comment", text));
        }
    }
    return NULL;
}

pfl_error *pprof_read_types(struct pprof_profile *profile)
{
    struct pfl_source *source = profile->source;
    size_t count = profile->type_messages.count;
    if (!count)
        return pfl_fail(PFL_EMPTY, source->input.path, "take the profile again", "the profile has no sample types");
    if (count > PPROF_MOST_TYPES)
        return pfl_fail(PFL_LIMIT, source->input.path, "write fewer of them to a profile",
                        "the profile has %zu sample types, and the limit is %d", count, PPROF_MOST_TYPES);
    struct value_type types[PPROF_MOST_TYPES], period_type;
    struct pfl_str chosen;
    TRY(pprof_text(profile, profile->whole.pos, profile->numbers[PPROF_DEFAULT_TYPE], &chosen));
    TRY(read_type(profile, profile->period_type, &period_type));
    size_t lead = count - 1;
    for (size_t i = count; i--;) {
        TRY(read_type(profile, profile->type_messages.at[i], &types[i]));
        lead = chosen.size && pfl_str_order(types[i].name, chosen) == 0 ? i : lead;
    }
    // A CPU profile says everything twice. Its first column is a metric of its own only for those who ask for it.
    const char *event = source->settings->options.event;
    int64_t factor;
    profile->counts_first = count == 2 && lead == 1 && pfl_str_is(types[0].name, "samples") &&
                            strcmp(our_unit(types[1].unit, &factor), "ns") == 0;
    source->depends_on = profile->counts_first ? PFL_BY_EVENT : 0;
    TRY(add_type(profile, types, lead, period_type));
    for (size_t i = count; i--;)
        if (i != lead && (!profile->counts_first || (event && is_word(types[0].name, event))))
            TRY(add_type(profile, types, i, period_type));

    int64_t start = (int64_t)profile->numbers[PPROF_TIME];
    source->origin_unix_ns = start > 0 ? start : PFL_NULL_I64;
    source->duration = MAX((int64_t)profile->numbers[PPROF_DURATION], 0);
    return note_comments(profile);
}
