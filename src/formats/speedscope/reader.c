#include "base/encoding.h"
#include "base/lines.h"
#include "formats/speedscope/document.h"
#include "formats/speedscope/speedscope.h"

static pfl_error *read_profiles(struct speedscope_document *document)
{
    struct pfl_source *source = document->loaded->source;
    bool goes_on = source->settings->options.salvage;
    TRY(speedscope_read_document(document));
    for (size_t i = 0; i < document->profiles.count; i++)
        TRY(pfl_salvage(&source->losses, goes_on && document->profiles.count > 1,
                        speedscope_read_profile(document, &document->profiles.at[i])));
    return NULL;
}

static pfl_error *parse(struct pfl_loaded *loaded)
{
    SCOPED(pfl_input_close) struct pfl_input input = loaded->source->input;
    input.owns_fd = false;
    TRY(pfl_decode_input(&input, loaded->job));
    loaded->source->sums_samples = true;
    struct speedscope_document document = {loaded, &input};
    pfl_error *error = read_profiles(&document);
    free(document.frames.at);
    free(document.profiles.at);
    return error;
}

static pfl_error *open_profiles(struct pfl_source *source, const struct pfl_job *job)
{
    return pfl_loaded_open(source, job, parse);
}

// Some writers put `$schema` last, and some leave it out.
static bool guess(const char *path, struct pfl_str head)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    if (!pfl_lines_of_head(head, &lines))
        return false;
    struct pfl_str text = pfl_buffer_str(&lines.text), schema = pfl_json_get(text, "$schema");
    struct pfl_json_items profiles = {pfl_json_get(text, "profiles")};
    pfl_json_next(&profiles);
    struct pfl_str type = pfl_json_get(profiles.value, "type");
    return (schema.at && memmem(schema.at, schema.size, "speedscope.app", strlen("speedscope.app"))) ||
           pfl_json_get(pfl_json_get(text, "shared"), "frames").at || pfl_json_is(type, "sampled") ||
           pfl_json_is(type, "evented") || pfl_json_get(profiles.value, "endValue").at;
}

const struct pfl_reader pfl_speedscope_reader = {
    .name = "speedscope",
    .title = "speedscope",
    .usual_name = "*.speedscope?(.json)",
    .reads_profiles = true,
    .guess = guess,
    .open = open_profiles,
    PFL_LOADED_READER,
};
