// Lists what a log holds, and says what it lacks, without inflating any module.
#include <inttypes.h>
#include <stdio.h>

#include "formats/darshan/scan.h"
#include "import/tracks.h"

static const struct pfl_loss_kind partial_module = {
    "partial_module", "Darshan ran out of room for records, so totals are lower bounds", NULL,
    "raise DARSHAN_MODMEM and the module's MAX_RECORDS, or leave files out with NAME_EXCLUDE", false};
static const struct pfl_loss_kind unknown_module = {"unknown_module", "an unknown module was skipped",
                                                    "unknown modules were skipped", "it needs a newer perfloom", false};
static const struct pfl_loss_kind unknown_version = {"unknown_version", "a module of an unknown version was skipped",
                                                     "modules of unknown versions were skipped",
                                                     "it needs a newer perfloom", false};
static const struct pfl_loss_kind doubtful_counters = {
    "doubtful_counters", "Darshan 3.2.0 (log format 3.20) could write corrupt counters of common sizes and strides",
    NULL, "do not rely on the ACCESS and STRIDE counters; Darshan 3.2.1 mends them", false};
static const struct pfl_loss_kind whole_run = {"whole_run", "Darshan's counters cover the whole run", NULL,
                                               "--from and --to narrow only DXT and heatmaps", true};

static pfl_error *list_module(struct pfl_source *source, struct darshan_part *part, unsigned slot)
{
    const struct darshan_module *module = slot < DARSHAN_KNOWN_SLOTS && slot ? &darshan_modules[slot] : NULL;
    bool readable = module && (!part->stored_size || (part->version >= 1 && part->version <= module->newest));
    SCOPED_BUFFER(key);
    char version[16];
    snprintf(version, sizeof version, "%" PRIu32, part->version);
    if (module) {
        snprintf(part->what, sizeof part->what, "the %s module", module->name);
        TRY(pfl_source_note(source, pfl_buffer_set(&key, "%s_version", module->name), pfl_cstr(version)));
        TRY(pfl_lose(&source->losses, &unknown_version, !readable, "%s, version %s", module->name, version));
    } else {
        snprintf(part->what, sizeof part->what, "the module in slot %u", slot);
        TRY(pfl_lose(&source->losses, &unknown_module, 1, "slot %u", slot));
    }
    TRY(darshan_fit_region(source, &part->region));
    part->region.size = readable ? part->region.size : 0;
    if (part->region.size)
        pfl_tables_join(&source->fills, darshan_tables_of(module));
    return io_modules_add(source->held.of[TABLE_io_modules],
                          (struct io_modules_row){pfl_cstr(module ? module->name : NULL), slot, part->version,
                                                  (int64_t)part->stored_size, part->partial,
                                                  pfl_cstr(readable ? pfl_schemas[*module->table].name : NULL)});
}

static pfl_error *warn_of_partial_modules(struct pfl_source *source, const struct darshan_log *log)
{
    SCOPED_BUFFER(names);
    int64_t count = 0;
    for (unsigned slot = 1; slot < DARSHAN_KNOWN_SLOTS; slot++)
        if (log->parts[slot].partial)
            pfl_putf(&names, "%s%s", count++ ? ", " : "partial: ", darshan_modules[slot].name);
    return pfl_lose(&source->losses, &partial_module, count, "%s", pfl_buffer_cstr(&names));
}

static pfl_error *add_metric(struct pfl_source *source, const char *name, const char *suffix, const char *unit,
                             pfl_table table)
{
    pfl_name metric;
    TRY(pfl_internf(&source->names, &metric, "%s%s", name, suffix));
    return pfl_add_metric(source, metric, unit, table, 1);
}

static pfl_error *list_metrics(struct pfl_source *source, const struct darshan_log *log)
{
    for (unsigned slot = 1; slot < DARSHAN_KNOWN_SLOTS; slot++)
        if (darshan_modules[slot].is_layer && log->parts[slot].region.size)
            TRY(add_metric(source, darshan_modules[slot].name, "", "ns", *darshan_modules[slot].table));
    if (pfl_tables_have(source->fills, TABLE_slices))
        TRY(add_metric(source, "time", "", "ns", TABLE_slices));
    for (unsigned slot = 1; log->parts[DARSHAN_HEATMAP].region.size && slot < DARSHAN_KNOWN_SLOTS; slot++) {
        if (darshan_modules[slot].heatmap && log->parts[slot].region.size) {
            TRY(add_metric(source, darshan_modules[slot].name, DARSHAN_READ, "bytes", TABLE_counters));
            TRY(add_metric(source, darshan_modules[slot].name, DARSHAN_WRITE, "bytes", TABLE_counters));
        }
    }
    return NULL;
}

static pfl_error *list_tracks(struct pfl_source *source, const struct darshan_log *log)
{
    bool has_time_line = pfl_tables_have_any(source->fills, PFL_LIST(&TABLE_slices, &TABLE_counters));
    source->depends_on = PFL_BY_WINDOW | (has_time_line ? 0 : PFL_BY_TRACK);
    struct tracks_row track = pfl_blank_track();
    for (track.rank = 0; (has_time_line || source->settings->options.track) && track.rank < log->ranks; track.rank++)
        TRY(pfl_add_track(source, track, NULL));
    return NULL;
}

pfl_error *darshan_list_modules(struct pfl_source *source, struct darshan_log *log)
{
    const struct pfl_open_options *options = &source->settings->options;
    source->fills = PFL_TABLE_BITS(&TABLE_io_logs, &TABLE_io_names);
    TRY(darshan_fit_region(source, &log->name_region));
    for (unsigned slot = 0; slot < DARSHAN_SLOTS; slot++)
        if (log->parts[slot].stored_size || log->parts[slot].partial)
            TRY(list_module(source, &log->parts[slot], slot));
    TRY(warn_of_partial_modules(source, log));
    TRY(pfl_lose(&source->losses, &doubtful_counters, log->minor == 20, "%s", ""));
    TRY(pfl_lose(&source->losses, &whole_run, options->from_ns || options->to_ns, "%s", ""));
    TRY(list_metrics(source, log));
    return list_tracks(source, log);
}
