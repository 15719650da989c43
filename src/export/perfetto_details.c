#include "export/perfetto_details.h"

#include <errno.h>

#include "export/perfetto.h"
#include "import/json.h"
#include "table/schemas/chrome.h"

// The numbers of fields.
enum { NOTE_FLAG = 2, NOTE_REAL = 5, NOTE_TEXT = 6, NOTE_MEMBER = 11, NOTE_ITEM = 12 };

static const struct pfl_loss_kind backwards = {
    "backward_flows", "a flow leads back in time, and was left out", "flows lead back in time, and were left out",
    "the clocks of its two tracks disagree; `perfloom table flows` has all", false};

// The viewer draws a flow from the slice with its id that starts first. It must not meet the end before the start.
pfl_error *perfetto_take_flows(struct perfetto_flows *flows, const struct pfl_batch *batch, uint64_t *last_id)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct flows_row row = flows_get(batch, i);
        flows->backwards += row.to_start < row.from_start;
        if (row.to_start < row.from_start)
            continue;
        ++*last_id;
        TRY(VEC_PUSH(&flows->ends, (struct perfetto_flow_end){row.from_start, row.from_start + row.from_duration,
                                                              *last_id, row.from_track}));
        TRY(VEC_PUSH(&flows->ends, (struct perfetto_flow_end){row.to_start, row.to_start + row.to_duration, *last_id,
                                                              row.to_track, row.to_start > row.from_start}));
    }
    return NULL;
}

static int by_slice(const void *left, const void *right)
{
    const struct perfetto_flow_end *a = left, *b = right;
    return a->track != b->track   ? ORDER(a->track, b->track)
           : a->start != b->start ? ORDER(a->start, b->start)
                                  : ORDER(a->end, b->end);
}

pfl_error *perfetto_index_flows(struct perfetto_flows *flows, const struct pfl_job *job, struct pfl_losses *losses)
{
    TRY(pfl_lose(losses, &backwards, flows->backwards, "%s", ""));
    return VEC_LONG_SORT(job, &flows->ends, by_slice);
}

void perfetto_put_flows(struct pfl_buffer *out, struct perfetto_flows *flows, uint32_t track,
                        const struct pfl_slice *slice)
{
    struct perfetto_flow_end wanted = {slice->start, slice->end, .track = track}, *ends = flows->ends.at;
    for (size_t i = FIRST_WITHOUT(j, 0, flows->ends.count, by_slice(&ends[j], &wanted) < 0);
         i < flows->ends.count && by_slice(&ends[i], &wanted) == 0 && !ends[i].is_written; i++) {
        protobuf_fixed(out, ends[i].terminates ? EVENT_FLOW_END : EVENT_FLOW, &ends[i].id);
        ends[i].is_written = true;
    }
}

static void put_string(struct pfl_buffer *out, unsigned field, struct pfl_str value)
{
    size_t text = protobuf_begin(out, field);
    pfl_json_unescape(value, out);
    protobuf_end(out, text);
}

static void put_scalar(struct pfl_buffer *out, struct pfl_str value)
{
    char *end;
    errno = 0;
    int64_t whole = strtoll(value.at, &end, 10);
    if (pfl_json_is_string(value)) {
        put_string(out, NOTE_TEXT, value);
    } else if (*value.at == 't' || *value.at == 'f') {
        protobuf_number(out, NOTE_FLAG, *value.at == 't');
    } else if (end == value.at + value.size && !errno) {
        protobuf_number(out, NOTE_NUMBER, (uint64_t)whole);
    } else if (end > value.at && end < value.at + value.size) {
        double real = strtod(value.at, NULL);
        protobuf_fixed(out, NOTE_REAL, &real);
    } else { // null, an integer that does not fit, or an empty list.
        protobuf_text(out, NOTE_TEXT, value);
    }
}

static void put_items(struct pfl_buffer *out, unsigned field, struct pfl_str list)
{
    for (struct pfl_json_items items = {list}; pfl_json_next(&items);) {
        size_t note = protobuf_begin(out, field);
        if (items.key.at)
            put_string(out, NOTE_NAME, items.key);
        if ((*items.value.at == '{' || *items.value.at == '[') && items.value.size > 2)
            put_items(out, *items.value.at == '{' ? NOTE_MEMBER : NOTE_ITEM, items.value);
        else
            put_scalar(out, items.value);
        protobuf_end(out, note);
    }
}

void perfetto_put_args(struct pfl_buffer *out, struct pfl_str args)
{
    put_items(out, EVENT_NOTE, args);
}
