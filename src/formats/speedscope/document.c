#include "formats/speedscope/document.h"

#include <math.h>

static pfl_error *read_frame(struct speedscope_document *document, struct pfl_json_stream *in)
{
    struct pfl_dict *names = &document->loaded->source->names;
    struct frames_row frame = pfl_frame_of(0);
    for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(in, &members);) {
        if (pfl_json_stream_is_at(in, "name"))
            frame.function = pfl_json_stream_name(in, names, "a frame's name");
        else if (pfl_json_stream_is_at(in, "file"))
            frame.file = pfl_json_stream_name(in, names, "a frame's file");
        else if (pfl_json_stream_is_at(in, "line"))
            frame.line = (uint32_t)pfl_json_stream_position(in);
        else
            pfl_json_stream_skip(in);
    }
    frame.line = frame.line ? frame.line : PFL_NONE;
    if (!pfl_dict_str(names, frame.function).size)
        TRY(pfl_intern(names, pfl_cstr("(anonymous)"), &frame.function));
    if (pfl_dict_str(names, frame.file).size) // The module tells functions of one name apart.
        TRY(pfl_intern(names, pfl_cstr(pfl_base_name(pfl_dict_cstr(names, frame.file))), &frame.module));
    else
        frame.file = 0;
    TRY(pfl_add_frame(&document->loaded->stacks, frame, &frame.frame));
    return VEC_PUSH(&document->frames, frame.frame);
}

static pfl_error *read_shared(struct speedscope_document *document, struct pfl_json_stream *in)
{
    for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(in, &members);) {
        if (!pfl_json_stream_is_at(in, "frames"))
            pfl_json_stream_skip(in);
        else
            for (struct pfl_json_level frames = {'['}; pfl_json_stream_next(in, &frames);)
                TRY(read_frame(document, in));
    }
    return NULL;
}

static void take_unit(struct pfl_json_stream *in, struct speedscope_profile *profile)
{
    static const struct {
        const char *name;
        enum speedscope_measure measure;
        int64_t scale;
    } units[] = {{"none", MEASURES_NOTHING_KNOWN, 1},      {"bytes", MEASURES_BYTES, 1},
                 {"nanoseconds", MEASURES_TIME, 1},        {"microseconds", MEASURES_TIME, 1000},
                 {"milliseconds", MEASURES_TIME, 1000000}, {"seconds", MEASURES_TIME, 1000000000}};
    struct pfl_str value = pfl_json_stream_take(in);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (pfl_json_is(value, units[i].name)) {
            profile->measure = units[i].measure;
            profile->scale = units[i].scale;
            return;
        }
    }
    pfl_json_stream_fail(in, in->place,
                         "the unit is not none, bytes, seconds, milliseconds, microseconds or nanoseconds");
}

static pfl_error *survey_profile(struct speedscope_document *document, struct pfl_json_stream *in)
{
    struct speedscope_profile profile = {.end = NAN};
    uint64_t place = in->place;
    bool is_sampled = false;
    for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(in, &members);) {
        if (pfl_json_stream_is_at(in, "name")) {
            profile.name = pfl_json_stream_name(in, &document->loaded->source->names, "a profile's name");
        } else if (pfl_json_stream_is_at(in, "unit")) {
            take_unit(in, &profile);
        } else if (pfl_json_stream_is_at(in, "endValue")) {
            profile.end = pfl_json_stream_number(in, "endValue");
        } else if (pfl_json_stream_is_at(in, "type")) {
            struct pfl_str type = pfl_json_stream_take(in);
            profile.is_evented = pfl_json_is(type, "evented");
            is_sampled = pfl_json_is(type, "sampled");
        } else {
            profile.samples = pfl_json_stream_is_at(in, "samples") ? in->place : profile.samples;
            profile.weights = pfl_json_stream_is_at(in, "weights") ? in->place : profile.weights;
            profile.events = pfl_json_stream_is_at(in, "events") ? in->place : profile.events;
            pfl_json_stream_skip(in);
        }
    }
    if (!(is_sampled && profile.samples && profile.weights) && !(profile.is_evented && profile.events))
        pfl_json_stream_fail(in, place,
                             "a profile is neither sampled, with samples and weights, nor evented, with events");
    if (!profile.scale)
        pfl_json_stream_fail(in, place, "a profile has no unit");
    return VEC_PUSH(&document->profiles, profile);
}

pfl_error *speedscope_read_document(struct speedscope_document *document)
{
    struct pfl_source *source = document->loaded->source;
    SCOPED_JSON_STREAM in = {document->input, document->loaded->job};
    for (struct pfl_json_level members = {'{'}; pfl_json_stream_next(&in, &members);) {
        if (pfl_json_stream_is_at(&in, "shared"))
            TRY(read_shared(document, &in));
        else if (pfl_json_stream_is_at(&in, "exporter"))
            source->version = pfl_json_stream_name(&in, &source->names, "the exporter");
        else if (!pfl_json_stream_is_at(&in, "profiles"))
            pfl_json_stream_skip(&in);
        else
            for (struct pfl_json_level profiles = {'['}; pfl_json_stream_next(&in, &profiles);)
                TRY(survey_profile(document, &in));
    }
    pfl_json_stream_end(&in);
    return pfl_json_stream_check(&in);
}
