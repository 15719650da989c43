#include "api/options.h"

enum { LARGEST_OPTIONS = 4096, DEFAULT_WIDTH = 100 };

pfl_error *pfl_take_options(const void *given, void *out, size_t size, const char *name)
{
    memset(out, 0, size);
    if (!given)
        return NULL;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > LARGEST_OPTIONS)
        return pfl_usage("set it to sizeof the struct", "%s->size is %zu", name, given_size);
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return pfl_usage("use the library that matches the header", "%s has a field that this version lacks", name);
    memcpy(out, given, MIN(given_size, size));
    return NULL;
}

pfl_error *pfl_take_sink(const struct pfl_sink *sink, struct pfl_output *out)
{
    return pfl_take_picture_sink(sink, PFL_MARKDOWN, out);
}

pfl_error *pfl_take_picture_sink(const struct pfl_sink *sink, enum pfl_format last, struct pfl_output *out)
{
    TRY(TAKE_OPTIONS(sink, &out->sink));
    if (!out->sink.write || out->sink.format > PFL_SVG)
        return pfl_usage("set its `write` and `format`", "the sink is incomplete");
    if (out->sink.format == PFL_HTML && last < PFL_HTML)
        return pfl_usage("`report`, `compare` and `bench` write HTML", "this output cannot be HTML");
    if (out->sink.format > last)
        return pfl_usage("`export flamegraph` and `compare` write SVG", "this output cannot be SVG");
    out->sink.name = out->sink.name ? out->sink.name : "the output";
    out->sink.width = out->sink.width ? out->sink.width : DEFAULT_WIDTH;
    out->sink.color &= out->sink.format == PFL_TEXT;
    return NULL;
}
