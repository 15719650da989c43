// The second pass over a profile: numbers each sample's stack, and gives a row for each of its values.
#include "base/long_work.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/pprof/paths.h"

enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_FIELDS };
enum { MOST_LABELS = 256, SAMPLES_AT_ONCE = 8 };

static const struct pfl_loss_kind negative = {
    "negative_weights", "a value is negative, as in the difference of two profiles",
    "values are negative, as in the difference of two profiles",
    "shares are of the net total, and may pass 100%; `perfloom compare` takes the two profiles themselves", false};

struct label {
    struct pfl_str key, text;
    int64_t number;
};

struct sample {
    const uint8_t *start;
    struct pprof_path path;
    struct pfl_buffer joined; /**< Its ids, if they are in several fields. */
    VEC(struct label) labels;
    size_t value_count;
    int64_t values[PPROF_MOST_TYPES];
};

struct reading {
    struct pprof_profile *profile;
    struct pprof_known_paths stacks;
    struct pfl_map tracks; /**< By name. */
    struct pfl_buffer json;
    int64_t negatives;
    /** Some are decoded before any is looked up, so that their entries of `stacks` come from memory together. */
    struct sample samples[SAMPLES_AT_ONCE];
    size_t sample_count;
};

static void free_reading(struct reading *reading)
{
    free(reading->stacks.slots);
    pfl_map_free(&reading->tracks);
    pfl_buffer_free(&reading->json);
    for (size_t i = 0; i < SAMPLES_AT_ONCE; i++) {
        pprof_path_free(&reading->samples[i].path);
        pfl_buffer_free(&reading->samples[i].joined);
        free(reading->samples[i].labels.at);
    }
}

static pfl_error *take_locations(const struct pprof_profile *profile, struct sample *sample, struct pfl_wire in)
{
    if (in.pos < in.end && in.end[-1] >= 128)
        return pprof_check(profile, (struct pfl_wire){in.pos, in.end, PFL_WIRE_CUT}, "a sample");
    if (likely(!sample->path.ids.size)) {
        sample->path.ids = pfl_wire_str(in);
        return NULL;
    }
    if (!sample->joined.size)
        pfl_put_str(&sample->joined, sample->path.ids);
    pfl_put_str(&sample->joined, pfl_wire_str(in));
    sample->path.ids = pfl_buffer_str(&sample->joined);
    return pfl_buffer_check(&sample->joined);
}

static pfl_error *take_label(const struct pprof_profile *profile, struct sample *sample, struct pfl_wire message)
{
    uint64_t fields[LABEL_FIELDS];
    struct label label = {0};
    if (sample->labels.count == MOST_LABELS)
        return pfl_error_at(PFL_LIMIT, profile->source->input.path, pprof_offset(profile, message.pos),
                            "use --salvage to leave the sample out", "a sample has more than the limit of %d labels",
                            MOST_LABELS);
    TRY(pprof_numbers(profile, message, "a label", fields, LABEL_FIELDS));
    TRY(pprof_text(profile, message.pos, fields[LABEL_KEY], &label.key));
    if (fields[LABEL_TEXT])
        TRY(pprof_text(profile, message.pos, fields[LABEL_TEXT], &label.text));
    label.number = (int64_t)fields[LABEL_NUMBER];
    TRY(VEC_PUSH(&sample->labels, label));
    // They are kept in the order of their keys, so that equal sets have equal texts.
    struct label *at = &sample->labels.at[sample->labels.count - 1];
    for (; at > sample->labels.at && pfl_str_order(at[-1].key, label.key) > 0; at--)
        at[0] = at[-1];
    *at = label;
    return NULL;
}

static pfl_error *take_fields(const struct pprof_profile *profile, struct sample *sample, struct pfl_wire message)
{
    sample->path.ids.size = sample->joined.size = sample->labels.count = sample->value_count = 0;
    struct pfl_wire in = message;
    for (struct pfl_wire_field field; pfl_wire_next(&in, &field);) {
        if (field.number == SAMPLE_LOCATIONS)
            TRY(take_locations(profile, sample, field.bytes));
        if (field.number == SAMPLE_LABEL)
            TRY(take_label(profile, sample, field.bytes));
        for (uint64_t value; field.number == SAMPLE_VALUES && pfl_wire_number(&field.bytes, &value);)
            sample->values[sample->value_count++ % PPROF_MOST_TYPES] = (int64_t)value;
        if (unlikely(field.bytes.fault))
            return pprof_check(profile, field.bytes, "a sample");
    }
    TRY(pprof_check(profile, in, "a sample"));
    if (sample->value_count != profile->type_messages.count)
        return pfl_corrupt(profile->source->input.path, pprof_offset(profile, message.pos),
                           "a sample has %zu value%s, and the profile %zu sample types", sample->value_count,
                           pfl_plural((int64_t)sample->value_count), profile->type_messages.count);
    return NULL;
}

// A key that is repeated gets its values as one text, with commas between them.
static pfl_error *name_labels(struct reading *reading, const struct sample *sample, pfl_name *out)
{
    struct pfl_buffer *json = &reading->json;
    const struct label *end = sample->labels.at + sample->labels.count;
    json->size = 0;
    for (const struct label *label = sample->labels.at, *next; label < end; label = next) {
        SCOPED_BUFFER(joined);
        for (next = label; next < end && pfl_str_order(next->key, label->key) == 0; next++) {
            pfl_puts(&joined, next > label ? "," : "");
            if (next->text.at)
                pfl_put_str(&joined, next->text);
            else
                pfl_put_i64(&joined, next->number);
        }
        TRY(pfl_buffer_check(&joined));
        pfl_putc(json, json->size ? ',' : '{');
        pfl_put_json_string(json, label->key);
        pfl_putc(json, ':');
        if (label->text.at || next > label + 1)
            pfl_put_json_string(json, pfl_buffer_str(&joined));
        else
            pfl_put_str(json, pfl_buffer_str(&joined));
    }
    pfl_putc(json, '}');
    TRY(pfl_buffer_check(json));
    return pfl_intern(&reading->profile->source->names, pfl_buffer_str(json), out);
}

// Samples with the label `thread` are on the track of that name.
static pfl_error *find_track(struct reading *reading, const struct sample *sample, uint32_t *out)
{
    struct tracks_row track = pfl_blank_track();
    for (size_t i = 0; i < sample->labels.count; i++)
        if (pfl_str_is(sample->labels.at[i].key, "thread"))
            TRY(pfl_intern(&reading->profile->source->names, sample->labels.at[i].text, &track.name));
    *out = pfl_map_get(&reading->tracks, 0, track.name);
    if (likely(*out != PFL_NONE))
        return NULL;
    TRY(pfl_add_track(reading->profile->source, track, out));
    return pfl_map_put(&reading->tracks, 0, track.name, *out);
}

static pfl_error *add_sample(struct reading *reading, struct sample *sample)
{
    struct pprof_profile *profile = reading->profile;
    bool has_cost = false;
    for (size_t i = 0; i < sample->value_count; i++) {
        int64_t *value = &sample->values[i];
        if (profile->types[i].metric &&
            (__builtin_mul_overflow(*value, profile->types[i].factor, value) || *value == INT64_MIN))
            return pfl_error_at(PFL_LIMIT, profile->source->input.path, pprof_offset(profile, sample->start),
                                "use --salvage to leave the sample out", "a value is past the limit of 2^63 - 1");
        has_cost |= profile->types[i].metric && *value;
    }
    if (!has_cost)
        return NULL;
    struct samples_row row = {.time = PFL_NULL_I64, .cpu = PFL_NONE};
    TRY(pprof_find_stack(profile, &reading->stacks, &sample->path, sample->start, &row.stack));
    TRY(find_track(reading, sample, &row.track));
    if (sample->labels.count)
        TRY(name_labels(reading, sample, &row.labels));
    for (size_t i = 0; i < sample->value_count; i++) {
        row.event = profile->types[i].metric;
        row.weight = sample->values[i];
        row.period = row.weight > 0 ? profile->types[i].period : 0;
        if (!row.event || !row.weight)
            continue;
        reading->negatives += row.weight < 0;
        TRY(i && profile->counts_first ? pfl_loaded_samples(profile->loaded, row, sample->values[0])
                                       : pfl_loaded_sample(profile->loaded, row));
    }
    return NULL;
}

static pfl_error *salvage(struct pfl_source *source, pfl_error *error)
{
    return likely(!error) ? NULL : pfl_salvage(&source->losses, source->settings->options.salvage, error);
}

static pfl_error *decode_sample(struct reading *reading, struct pfl_wire message)
{
    struct sample *sample = &reading->samples[reading->sample_count];
    sample->start = message.pos;
    TRY(take_fields(reading->profile, sample, message));
    TRY(pprof_prepare_path(&reading->stacks, &sample->path));
    reading->sample_count++;
    return NULL;
}

static pfl_error *add_samples(struct reading *reading)
{
    for (size_t i = 0; i < reading->sample_count; i++)
        TRY(salvage(reading->profile->source, add_sample(reading, &reading->samples[i])));
    reading->sample_count = 0;
    return NULL;
}

pfl_error *pprof_read_samples(struct pprof_profile *profile)
{
    struct pfl_source *source = profile->source;
    SCOPED(free_reading) struct reading reading = {profile};
    struct pfl_wire in = profile->whole;
    size_t turn = 0;
    source->sums_samples = true;
    TRY(pprof_reserve_paths(&reading.stacks,
                            profile->numbers[PPROF_SAMPLE] * 3 / 2 + 3 * profile->locations.list.count));
    for (struct pfl_wire_field field; pfl_wire_next(&in, &field); turn++) {
        TRY(pfl_check_turn(profile->loaded->job, turn));
        if (field.number == PPROF_SAMPLE)
            TRY(salvage(source, decode_sample(&reading, field.bytes)));
        if (reading.sample_count == SAMPLES_AT_ONCE)
            TRY(add_samples(&reading));
    }
    TRY(add_samples(&reading));
    return pfl_lose(&source->losses, &negative, reading.negatives, "%s", "");
}
