// What an archive measures: its interrupt generators, the time of its regions, and its counters.
#include "formats/otf2/archive.h"
#include "import/tracks.h"

enum { BINARY_BASE = 0 };

static double base_of(uint64_t code)
{
    return code == BINARY_BASE ? 2 : 10;
}

int64_t otf2_sample_weight(const struct otf2_definition *generator)
{
    const uint64_t *field = generator->field;
    double exponent = (double)(int64_t)field[OTF2_FIELD(INTERRUPT_GENERATOR, exponent)];
    double base = base_of(field[OTF2_FIELD(INTERRUPT_GENERATOR, base)]);
    double to_ns = field[OTF2_FIELD(INTERRUPT_GENERATOR, mode)] == OTF2_TIME_MODE ? 1e9 : 1;
    double weight = (double)field[OTF2_FIELD(INTERRUPT_GENERATOR, period)] * (pow(base, exponent) * to_ns);
    return weight >= 0.5 && weight < 0x1p62 ? llround(weight) : PFL_NULL_I64;
}

static pfl_error *add_metric(struct otf2_archive *archive, struct pfl_map *listed, pfl_name name, const char *unit,
                             pfl_table table, double scale)
{
    if (pfl_map_get(listed, table, name) != PFL_NONE)
        return NULL;
    TRY(pfl_map_put(listed, table, name, 0));
    return pfl_add_metric(archive->source, name, unit, table, scale);
}

pfl_error *otf2_list_metrics(struct otf2_archive *archive)
{
    struct pfl_dict *names = &archive->source->names;
    const struct otf2_definition *definitions = archive->definitions.at;
    SCOPED_MAP(listed);
    for (size_t i = 0; i < archive->definitions.count; i++) {
        if (definitions[i].id != OTF2_DEF_INTERRUPT_GENERATOR)
            continue;
        bool timed = definitions[i].field[OTF2_FIELD(INTERRUPT_GENERATOR, mode)] == OTF2_TIME_MODE;
        TRY(add_metric(archive, &listed, definitions[i].name, timed ? "ns" : "events", TABLE_samples, 1));
    }
    // Samples whose generator is not defined count 1 each, as "samples".
    TRY(pfl_intern(names, pfl_cstr("samples"), &archive->other_samples));
    if (archive->source->held.of[TABLE_stacks]->rows)
        TRY(add_metric(archive, &listed, archive->other_samples, "events", TABLE_samples, 1));
    pfl_name time;
    TRY(pfl_intern(names, pfl_cstr("time"), &time));
    TRY(add_metric(archive, &listed, time, "ns", TABLE_slices, 1));
    for (size_t i = 0; i < archive->definitions.count; i++) {
        const uint64_t *field = definitions[i].field;
        if (definitions[i].id != OTF2_DEF_METRIC_MEMBER)
            continue;
        const char *unit = pfl_dict_cstr(names, otf2_string(archive, field[OTF2_FIELD(METRIC_MEMBER, unit)]));
        double scale = pow(base_of(field[OTF2_FIELD(METRIC_MEMBER, base)]),
                           (double)(int64_t)field[OTF2_FIELD(METRIC_MEMBER, exponent)]);
        TRY(add_metric(archive, &listed, definitions[i].name, *unit ? unit : NULL, TABLE_counters, scale));
    }
    return NULL;
}
