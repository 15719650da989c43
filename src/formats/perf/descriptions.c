#include "formats/perf/descriptions.h"

enum { UPDATE_NAME = 2, EVENT_TYPE_NAME_SIZE = 64 };

void perf_choose_order(struct perf_recording *recording)
{
    const struct perf_event *first = recording->events.list.count ? &recording->events.list.at[0] : NULL;
    recording->ordered_by_time =
        first && perf_event_has(first, FLAG_SAMPLE_ID_ALL) && (first->sample_type & SAMPLE_TIME);
}

pfl_error *perf_take_description(struct perf_recording *recording, struct perf_record *record)
{
    struct perf_events *events = &recording->events;
    struct pfl_dict *names = &recording->source->names;
    struct cursor *in = &record->body;
    if (perf_is_simpleperfs(record->type) || record->type == RECORD_TRACING_DATA)
        return simpleperf_take_record(recording, record);
    if (record->type == RECORD_ATTR) {
        TRY(perf_events_add(events, in));
        perf_choose_order(recording);
        return in->overrun ? NULL : perf_events_add_ids(events, *in);
    }
    if (record->type == RECORD_BUILD_ID)
        return perf_take_build_id(recording, record->misc, in);
    uint64_t key = take64(in);
    if (record->type == RECORD_FEATURE)
        return key < FEATURE_COUNT && cursor_left(in) ? perf_take_feature(recording, (unsigned)key, in) : NULL;
    if (record->type == RECORD_EVENT_UPDATE) {
        uint32_t event = pfl_map_get(&events->by_id, 0, take64(in));
        if (key != UPDATE_NAME || event == PFL_NONE)
            return NULL;
        return pfl_intern(names, take_padded(in, cursor_left(in)), &events->list.at[event].name);
    }
    for (size_t i = 0; i < events->list.count; i++) // EVENT_TYPE names an event by its config.
        if (events->list.at[i].config == key && !events->list.at[i].name)
            return pfl_intern(names, take_padded(in, MIN(cursor_left(in), EVENT_TYPE_NAME_SIZE)),
                              &events->list.at[i].name);
    return NULL;
}
