#include "formats/results/json_runs.h"

/** Text between two runs. It was printed, unless it shows signs of a run that is damaged. */
struct gap {
    const char *start;
    const char *broken, *fault; /**< The first object in it that is not whole, and where that shows. */
};

static bool holds(const char *start, const char *end, const char *text)
{
    return memmem(start, (size_t)(end - start), text, strlen(text)) != NULL;
}

static pfl_error *describe_fault(const struct pfl_parsed_file *file, const char *fault)
{
    struct pfl_str text = pfl_buffer_str(&file->lines.text);
    const char *path = file->source->input.path;
    size_t line = 1, offset = (size_t)(fault - text.at);
    for (size_t i = 0; i < offset; i++)
        line += text.at[i] == '\n';
    if (offset == text.size)
        return pfl_truncated(path, offset, "the JSON ends too soon, in line %zu", line);
    return pfl_error_with_hint(
        pfl_corrupt(path, offset, "line %zu is not valid JSON, or nests more than %d deep", line, PFL_JSON_DEEPEST),
        "if the benchmark printed it, let the tool write a file of its own, as with --benchmark_out=FILE; "
        "--salvage reads what comes before it");
}

static pfl_error *close_gap(struct pfl_parsed_file *file, const struct gap *gap, const char *end, const char *list,
                            pfl_json_runs *out)
{
    SCOPED_BUFFER(key);
    bool is_last = end == file->lines.text.at + file->lines.text.size;
    bool is_cut = gap->broken && is_last && (gap->fault == end || !out->count);
    if (!is_cut && !holds(gap->start, end, pfl_buffer_set(&key, "%s:", list)))
        return pfl_buffer_check(&key);
    struct pfl_source *source = file->source;
    TRY(pfl_salvage(&source->losses, source->settings->options.salvage,
                    describe_fault(file, gap->broken ? gap->fault : gap->start)));
    return gap->broken ? VEC_PUSH(out, (struct pfl_str){gap->broken, (size_t)(end - gap->broken)}) : NULL;
}

// A brace that is followed by neither a key nor the end of the text was printed.
static bool starts_like_an_object(const char *brace, const char *end)
{
    for (brace++; brace < end && (*brace == ' ' || *brace == '\t' || *brace == '\r' || *brace == '\n');)
        brace++;
    return brace == end || *brace == '"';
}

pfl_error *pfl_json_find_runs(struct pfl_parsed_file *file, const char *list, pfl_json_runs *out)
{
    struct pfl_str text = pfl_buffer_str(&file->lines.text);
    const char *at = text.at + file->lines.next, *end = text.at + text.size;
    struct gap gap = {at};
    for (const char *brace; at < end && (brace = memchr(at, '{', (size_t)(end - at)));) {
        TRY(pfl_meter_advance(&file->meter, 0));
        bool whole = pfl_json_skip((struct pfl_str){brace, (size_t)(end - brace)}, &at);
        if (whole && holds(brace, at, list)) {
            TRY(close_gap(file, &gap, brace, list, out));
            TRY(VEC_PUSH(out, (struct pfl_str){brace, (size_t)(at - brace)}));
            gap = (struct gap){at};
        } else if (!whole && starts_like_an_object(brace, end) && (!gap.broken || holds(brace, at, list))) {
            if (gap.broken) {
                TRY(close_gap(file, &gap, brace, list, out));
                gap.start = brace;
            }
            gap.broken = brace;
            gap.fault = at;
        }
    }
    return close_gap(file, &gap, end, list, out);
}

pfl_error *pfl_json_find_entries(struct pfl_parsed_file *file, const char *key, pfl_json_runs *out)
{
    struct pfl_source *source = file->source;
    struct pfl_str text = pfl_buffer_str(&file->lines.text);
    const char *at = text.at + file->lines.next, *end = text.at + text.size;
    for (const char *bracket; at < end && (bracket = memchr(at, '[', (size_t)(end - at)));) {
        TRY(pfl_meter_advance(&file->meter, 0));
        for (at = bracket + 1; at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n');)
            at++;
        if (at == end || *at != '{' || !starts_like_an_object(at, end))
            continue;
        struct pfl_str rest = {bracket, (size_t)(end - bracket)};
        bool whole = pfl_json_skip(rest, &at);
        if (!whole && (at == end || holds(bracket, at, key)))
            TRY(pfl_salvage(&source->losses, source->settings->options.salvage, describe_fault(file, at)));
        if (!holds(bracket, at, key))
            continue;
        for (struct pfl_json_items items = {rest}; pfl_json_next(&items);)
            TRY(VEC_PUSH(out, items.value));
        at = whole ? at : end;
    }
    return NULL;
}

pfl_error *pfl_numbered_name(struct pfl_parsed_file *file, struct pfl_str name, uint32_t place, struct pfl_str *out)
{
    *out = name;
    if (place == 1)
        return NULL;
    pfl_name code;
    TRY(pfl_internf(&file->source->names, &code, "%.*s #%u", STR_ARGS(name), place));
    *out = pfl_dict_str(&file->source->names, code);
    return NULL;
}

// The map holds the last number that was given to each name.
pfl_error *pfl_take_unused_name(struct pfl_parsed_file *file, struct pfl_map *taken, pfl_name group,
                                struct pfl_str *name)
{
    struct pfl_str plain = *name;
    pfl_name plain_code, code;
    TRY(pfl_parsed_name(file, plain, &plain_code));
    uint32_t place = pfl_map_get(taken, group, plain_code);
    place = place == PFL_NONE ? 0 : place;
    do {
        TRY(pfl_numbered_name(file, plain, ++place, name));
        TRY(pfl_parsed_name(file, *name, &code));
    } while (pfl_map_get(taken, group, code) != PFL_NONE);
    TRY(pfl_map_put(taken, group, code, 1));
    return pfl_map_put(taken, group, plain_code, place);
}

pfl_error *pfl_json_check_measured(const struct pfl_parsed_file *file)
{
    for (size_t i = 0; i < file->series.count; i++) {
        const struct pfl_parsed_series *series = &file->series.at[i];
        if (series->samples || !isnan(series->stated_mean) || !isnan(series->stated_median))
            return NULL;
    }
    if (!file->series.count) // pfl_parsed_open() reports that.
        return NULL;
    return pfl_fail(PFL_EMPTY, file->source->input.path,
                    "the benchmarks may have been skipped, or their tool may be newer than this perfloom",
                    "it names benchmarks, but holds no measurements of them");
}
