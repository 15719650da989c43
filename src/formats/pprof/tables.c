// The first pass over a profile: finds its strings, mappings, functions and locations.
#include <inttypes.h>

#include "base/long_work.h"
#include "formats/pprof/profile.h"

pfl_error *pprof_check(const struct pprof_profile *profile, struct pfl_wire in, const char *what)
{
    if (likely(!in.fault))
        return NULL;
    return pfl_corrupt(profile->source->input.path, pprof_offset(profile, in.pos), "%s has a field that %s", what,
                       in.fault == PFL_WIRE_CUT ? "runs past its end" : "is not valid protobuf");
}

pfl_error *pprof_text(const struct pprof_profile *profile, const uint8_t *user, uint64_t index, struct pfl_str *out)
{
    if (index >= profile->strings.count)
        return pfl_corrupt(profile->source->input.path, pprof_offset(profile, user),
                           "string %" PRIu64 " is used, and the string table has only %zu", index,
                           profile->strings.count);
    *out = profile->strings.at[index].text;
    return NULL;
}

pfl_error *pprof_name(struct pprof_profile *profile, const uint8_t *user, uint64_t index, pfl_name *out)
{
    struct pfl_str text;
    TRY(pprof_text(profile, user, index, &text));
    if (text.size && !profile->strings.at[index].name)
        TRY(pfl_intern(&profile->source->names, text, &profile->strings.at[index].name));
    *out = profile->strings.at[index].name;
    return NULL;
}

static pfl_error *index_table(const struct pprof_profile *profile, struct pprof_table *table, const char *what)
{
    TRY(ALLOCATE(table->by_small_id, 2 * table->list.count + 1));
    for (uint32_t index = 0; index < table->list.count; index++) {
        struct pfl_wire in = table->list.at[index];
        struct pfl_wire_field id;
        while (pfl_wire_next(&in, &id) && id.number != 1)
            continue;
        TRY(pprof_check(profile, in, what));
        if (!id.value || pprof_find(table, id.value) != PFL_NONE)
            return pfl_corrupt(profile->source->input.path, pprof_offset(profile, table->list.at[index].pos),
                               "%s has the id %" PRIu64 ", which %s", what, id.value,
                               id.value ? "an earlier one has too" : "is reserved");
        if (id.value <= 2 * table->list.count)
            table->by_small_id[id.value] = index + 1;
        else
            TRY(pfl_map_put(&table->by_id, 0, id.value, index));
    }
    return NULL;
}

static pfl_error *take_field(struct pprof_profile *profile, struct pfl_wire_field field)
{
    bool has_length = field.number <= PPROF_STRING || field.number == PPROF_PERIOD_TYPE;
    if (field.number == PPROF_COMMENT || field.number == PPROF_SAMPLE)
        profile->numbers[field.number]++;
    if (field.number >= PPROF_FIELDS || field.number == PPROF_COMMENT)
        return NULL;
    if (field.type != (has_length ? PFL_WIRE_BYTES : PFL_WIRE_VARINT))
        return pfl_corrupt(profile->source->input.path, pprof_offset(profile, field.bytes.pos),
                           "field %" PRIu32 " of the profile has the wrong type", field.number);
    switch (field.number) {
    case PPROF_SAMPLE_TYPE:
        return VEC_PUSH(&profile->type_messages, field.bytes);
    case PPROF_SAMPLE:
        return NULL;
    case PPROF_MAPPING:
        return VEC_PUSH(&profile->mappings.list, field.bytes);
    case PPROF_LOCATION:
        return VEC_PUSH(&profile->locations.list, field.bytes);
    case PPROF_FUNCTION:
        return VEC_PUSH(&profile->functions.list, field.bytes);
    case PPROF_STRING:
        return VEC_PUSH(&profile->strings, (struct pprof_string){pfl_wire_str(field.bytes)});
    case PPROF_PERIOD_TYPE:
        profile->period_type = field.bytes;
        return NULL;
    default:
        profile->numbers[field.number] = field.value;
        return NULL;
    }
}

// The names are nearly always last, so what comes before a fault is of no use, and --salvage is no remedy.
pfl_error *pprof_index(struct pprof_profile *profile)
{
    static const char remedy[] = "the file may be cut short or damaged; copy it again, or take the profile again";
    const char *path = profile->source->input.path;
    struct pfl_wire in = profile->whole;
    size_t turn = 0;
    for (struct pfl_wire_field field; pfl_wire_next(&in, &field); turn++) {
        TRY(pfl_check_turn(profile->loaded->job, turn));
        TRY(take_field(profile, field));
    }
    uint64_t offset = pprof_offset(profile, in.pos);
    if (in.fault == PFL_WIRE_MALFORMED)
        return pfl_error_at(PFL_CORRUPT, path, offset, remedy, "this is not a valid field of a pprof profile");
    if (in.fault || !profile->strings.count)
        return pfl_error_at(PFL_TRUNCATED, path, offset, remedy, "the profile ends %s",
                            in.fault ? "inside a field" : "before its string table");
    if (profile->strings.at[0].text.size)
        return pfl_error_at(PFL_CORRUPT, path, pprof_offset(profile, (const uint8_t *)profile->strings.at[0].text.at),
                            remedy, "the first entry of the string table is not empty");
    TRY(index_table(profile, &profile->mappings, "a mapping"));
    TRY(index_table(profile, &profile->functions, "a function"));
    TRY(index_table(profile, &profile->locations, "a location"));
    return ALLOCATE(profile->places, profile->locations.list.count);
}
