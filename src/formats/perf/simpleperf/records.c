// The records of simpleperf's own types. They have no trailer, and `misc` is the upper half of their size.
#include "formats/perf/recording.h"
#include "formats/perf/tracepoints.h"

static const struct pfl_loss_kind unknown_record = {
    "unknown_record", "a simpleperf record of an unknown type was skipped",
    "simpleperf records of unknown types were skipped", "a newer perfloom may read them", true};

enum {
    KERNEL_SYMBOLS = RECORD_FIRST_OF_SIMPLEPERF,
    SPLIT = 32772,
    SPLIT_END,
    EVENT_IDS,
    TRACING_DATA = 32777,
    LAST_KNOWN
};
enum { LARGEST_JOINED = 256 << 20 };

static pfl_error *take_event_ids(struct perf_events *events, struct cursor *in)
{
    for (uint64_t count = take64(in); count && !in->overrun; count--) {
        uint64_t event = take64(in), id = take64(in);
        in->overrun |= event >= events->list.count;
        if (!in->overrun)
            TRY(pfl_map_put(&events->by_id, 0, id, event));
    }
    return NULL;
}

static pfl_error *take_whole(struct perf_recording *recording, uint32_t type, struct cursor *in)
{
    if (type == EVENT_IDS)
        return take_event_ids(&recording->events, in);
    if (type > LAST_KNOWN)
        return pfl_lose(&recording->source->losses, &unknown_record, 1, "type %u", type);
    if (type != KERNEL_SYMBOLS && type != TRACING_DATA && type != RECORD_TRACING_DATA)
        return NULL;
    uint32_t size = take32(in);
    const uint8_t *bytes = take_bytes(in, size);
    if (!bytes || !size)
        return NULL;
    if (type == KERNEL_SYMBOLS)
        return simpleperf_take_kallsyms(&recording->simpleperf.files, pfl_padded_str(bytes, size));
    struct cursor data = cursor_over(bytes, size, false);
    TRY(perf_take_tracing_data(recording, &data));
    in->overrun |= data.overrun;
    return NULL;
}

pfl_error *simpleperf_take_piece(struct perf_recording *recording, struct cursor piece, bool *fits)
{
    struct pfl_buffer *joined = &recording->simpleperf.joined;
    recording->simpleperf.is_recorder = true;
    pfl_put(joined, piece.pos, cursor_left(&piece));
    TRY(pfl_buffer_check(joined));
    if (joined->size < PERF_RECORD_HEADER_SIZE)
        return NULL;
    size_t size = perf_record_size((const uint8_t *)joined->at, false);
    if (size > LARGEST_JOINED)
        return pfl_fail(PFL_LIMIT, recording->source->input.path,
                        "the file is probably damaged; use --salvage to keep the earlier records",
                        "a record claims %zu bytes; the limit is 256 MiB", size);
    if (joined->size < size)
        return NULL;
    struct cursor body =
        cursor_over(joined->at + PERF_RECORD_HEADER_SIZE, joined->size - PERF_RECORD_HEADER_SIZE, false);
    body.overrun = joined->size != size;
    pfl_error *error = body.overrun ? NULL : take_whole(recording, load32(joined->at, false), &body);
    *fits &= !body.overrun;
    pfl_buffer_free(joined);
    return error;
}

pfl_error *simpleperf_take_record(struct perf_recording *recording, struct perf_record *record)
{
    struct simpleperf *simpleperf = &recording->simpleperf;
    simpleperf->is_recorder = true;
    if (record->type != SPLIT && record->type != SPLIT_END)
        return take_whole(recording, record->type, &record->body);
    bool fits = record->type == SPLIT || !simpleperf->joined.size;
    if (record->type == SPLIT)
        TRY(simpleperf_take_piece(recording, record->body, &fits));
    else
        pfl_buffer_free(&simpleperf->joined);
    record->body.overrun |= !fits;
    return NULL;
}
