#include "formats/pprof/pprof.h"

#include "base/codec.h"
#include "formats/pprof/profile.h"

/** Protocol buffers have this limit themselves. */
enum { LARGEST_GIB = 2 };

static void free_profile(struct pprof_profile *profile)
{
    struct pprof_table *tables[] = {&profile->mappings, &profile->functions, &profile->locations};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        free(tables[i]->list.at);
        free(tables[i]->by_small_id);
        pfl_map_free(&tables[i]->by_id);
    }
    free(profile->type_messages.at);
    free(profile->strings.at);
    free(profile->places);
    pprof_naming_destroy(profile->naming);
}

static pfl_error *parse(struct pfl_loaded *loaded)
{
    SCOPED_BUFFER(bytes);
    TRY(pfl_load_unwrapped(&loaded->source->input, loaded->job, LARGEST_GIB, &bytes));
    SCOPED(free_profile) struct pprof_profile profile = {loaded, loaded->source, pfl_wire_of(pfl_buffer_str(&bytes))};
    TRY(pprof_index(&profile));
    TRY(pprof_read_types(&profile));
    return pprof_read_samples(&profile);
}

static pfl_error *open_profile(struct pfl_source *source, const struct pfl_job *job)
{
    TRY(pfl_loaded_open(source, job, parse));
    source->fills = PFL_TABLE_BITS(&TABLE_samples); // A profile of a service that did nothing is still a profile.
    return NULL;
}

const struct pfl_reader pfl_pprof_reader = {
    .name = "pprof",
    .title = "pprof",
    .usual_name = "*.@(pprof|pb.gz)",
    .is_export = true,
    .reads_profiles = true,
    .has_profile_kinds = true,
    .loads_whole = true,
    .guess = pprof_guess,
    .open = open_profile,
    PFL_LOADED_READER,
};
