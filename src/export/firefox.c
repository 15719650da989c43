// Collects a source for the Firefox Profiler, and writes the profile's `meta`.
#include "export/firefox.h"

#include "base/digits.h"
#include "base/text.h"

enum { NS_PER_MS = 1000000, ROWS_PER_PIECE = 4096 };

static const struct pfl_loss_kind empty_profile = {"no_samples", "there are no samples, so its profile is empty", NULL,
                                                   "check that the program ran while it was recorded", false};
static const struct pfl_loss_kind nameless = {"no_symbols", "names are missing", NULL,
                                              "pass --symbols, --symbol-server or --symfs", false};

pfl_error *firefox_string(struct firefox *firefox, pfl_name name, uint32_t *out)
{
    *out = pfl_map_get(&firefox->string_index, 0, name);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)firefox->strings.count;
    TRY(VEC_PUSH(&firefox->strings, name));
    return pfl_map_put(&firefox->string_index, 0, name, *out);
}

void firefox_put_ms(struct pfl_buffer *out, int64_t ns)
{
    if (!pfl_buffer_reserve(out, PFL_NUMBER_SIZE * (size_t)2))
        return;
    uint64_t size = ns < 0 ? -(uint64_t)ns : (uint64_t)ns;
    char *at = out->at + out->size;
    *at = '-';
    at += ns < 0;
    *at = '0';
    at = size < NS_PER_MS ? at + 1 : pfl_format_u64(at, size / NS_PER_MS);
    uint64_t digits = pfl_eight_digits((uint32_t)(size % NS_PER_MS)) >> 8; // The zero that is left becomes the point.
    store_le64(at, digits | 0x303030303030302e);
    out->size = (size_t)(at - out->at) + (digits ? sizeof digits - (size_t)__builtin_clzll(digits) / 8 : 0);
}

pfl_error *firefox_put_constant(struct firefox *firefox, const char *name, const char *value, size_t count)
{
    pfl_putf(firefox->out, "\"%s\":[", name);
    for (size_t i = 0; i < count; i++) {
        pfl_puts(firefox->out, i ? "," : "");
        pfl_puts(firefox->out, value);
        TRY(pfl_output_pause(firefox->exporting->output));
    }
    pfl_puts(firefox->out, "],");
    return NULL;
}

pfl_error *firefox_put_column(struct firefox *firefox, const char *name, size_t count, pfl_row_writer *put_row,
                              const void *context)
{
    pfl_putf(firefox->out, "\"%s\":[", name);
    TRY(pfl_export_rows(firefox->exporting, count, ROWS_PER_PIECE, put_row, context));
    pfl_puts(firefox->out, "],");
    return NULL;
}

static pfl_error *take_samples(struct firefox *firefox, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        struct firefox_track *track = &firefox->tracks[rows.track[i]];
        size_t series = 0;
        while (series < track->series.count && track->series.at[series].metric != rows.event[i])
            series++;
        if (series == track->series.count)
            TRY(VEC_PUSH(&track->series, (struct firefox_series){.metric = rows.event[i]}));
        struct firefox_sample sample = {rows.time[i], rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i],
                                        rows.stack[i]};
        if (unlikely(sample.time == PFL_NULL_I64)) {
            sample.time = (int64_t)track->series.at[series].samples.count;
            track->series.at[series].lacks_times = true;
        }
        TRY(VEC_PUSH(&track->series.at[series].samples, sample));
    }
    return NULL;
}

static pfl_error *take(void *context, const struct pfl_batch *batch)
{
    struct firefox *firefox = context;
    pfl_table table = batch->schema->table;
    for (size_t i = 0; table == TABLE_slices && i < batch->rows; i++)
        TRY(VEC_PUSH(&firefox->tracks[slices_of(batch).track[i]].slices, pfl_slice_of(batch, i)));
    if (table == TABLE_frames || table == TABLE_binaries)
        return pfl_batch_append(table == TABLE_frames ? &firefox->frames : &firefox->binaries, batch);
    for (size_t i = 0; table == TABLE_markers && i < batch->rows; i++) {
        struct markers_row row = markers_get(batch, i);
        TRY(row.track == PFL_NONE ? VEC_PUSH(&firefox->trackless_markers, row)
                                  : VEC_PUSH(&firefox->tracks[row.track].markers, row));
    }
    return table == TABLE_samples ? take_samples(firefox, batch) : NULL;
}

// Finds the earliest time, the main event, and whether all samples weigh the same.
static pfl_error *survey(struct firefox *firefox)
{
    struct pfl_source *source = firefox->exporting->source;
    SCOPED_MAP(sampled);
    int64_t lightest = INT64_MAX, heaviest = INT64_MIN;
    firefox->start = INT64_MAX;
    for (const struct firefox_track *track = firefox->tracks; track < firefox->tracks + firefox->track_count; track++) {
        for (size_t i = 0; i < track->markers.count; i++)
            firefox->start = MIN(firefox->start, track->markers.at[i].time);
        firefox->start = MIN(firefox->start, track->slices.count ? track->slices.at[0].start : INT64_MAX);
        for (size_t series = 0; series < track->series.count; series++) {
            TRY(pfl_map_put(&sampled, 0, track->series.at[series].metric, 0));
            for (size_t i = 0; i < track->series.at[series].samples.count; i++) {
                const struct firefox_sample *sample = &track->series.at[series].samples.at[i];
                firefox->start = MIN(firefox->start, sample->time);
                lightest = MIN(lightest, sample->weight);
                heaviest = MAX(heaviest, sample->weight);
            }
        }
    }
    bool mixed = firefox->first_off_cpu_frame < firefox->frames.rows ||
                 pfl_map_get(&sampled, 0, firefox->slice_metric) != PFL_NONE;
    firefox->period = sampled.count == 1 && lightest == heaviest && !mixed ? lightest : 0;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows * 2 && !firefox->main_metric; i++) {
        struct metrics_row row = metrics_get(metrics, i % metrics->rows);
        pfl_name code = pfl_dict_find(&source->names, row.metric);
        if (pfl_map_get(&sampled, 0, code) != PFL_NONE &&
            (row.tracepoint || code == firefox->slice_metric) == (i >= metrics->rows))
            firefox->main_metric = code;
    }
    if (!firefox->main_metric && pfl_map_get(&sampled, 0, firefox->slice_metric) != PFL_NONE)
        firefox->main_metric = firefox->slice_metric;
    if (firefox->main_metric)
        return NULL;
    if (firefox->exporting->options->archive) { // An idle run is no reason for a whole archive to fail.
        firefox->start = firefox->start == INT64_MAX ? 0 : firefox->start;
        return pfl_lose(&firefox->exporting->losses, &empty_profile, 1, "%s", "");
    }
    return pfl_fail(PFL_EMPTY, source->input.path,
                    "widen the filter, if there is one; `perfloom info` shows what the recording has",
                    "there are no samples or slices, and a Firefox profile is made of those");
}

// Whoever asks for named profiles may never read a report, so the export says itself when many names are missing.
static pfl_error *count_nameless(struct firefox *firefox)
{
    enum { ONE_IN = 20 };
    SCOPED_MAP(by_module);
    SCOPED_MAP(kernels); // Those options do not name them.
    TRY(pfl_find_kernels(&firefox->binaries, &kernels));
    const struct frames_arrays frames = frames_of(&firefox->frames);
    int64_t all = 0, missed = 0, most = 0;
    pfl_name worst = 0;
    for (const struct firefox_track *track = firefox->tracks; track < firefox->tracks + firefox->track_count; track++) {
        for (size_t series = 0; series < track->series.count; series++) {
            for (size_t i = 0; i < track->series.at[series].samples.count; i++, all++) {
                uint32_t stack = track->series.at[series].samples.at[i].stack;
                uint32_t frame = stack == PFL_NONE ? PFL_NONE : firefox->exporting->stacks.at[stack].frame;
                if (frame == PFL_NONE || frames.function[frame] || !frames.module[frame] ||
                    pfl_map_get(&kernels, 0, frames.binary[frame]) != PFL_NONE)
                    continue;
                uint32_t count = MAX(pfl_map_get(&by_module, 0, frames.module[frame]) + 1, 1U);
                TRY(pfl_map_put(&by_module, 0, frames.module[frame], count));
                worst = count > most ? frames.module[frame] : worst;
                most = MAX(most, count);
                missed++;
            }
        }
    }
    return pfl_lose(&firefox->exporting->losses, &nameless, missed * ONE_IN >= all ? missed : 0,
                    "%s of samples, most of them in %s", pfl_human_percent(missed, all).text,
                    pfl_dict_cstr(firefox->frames.names, worst));
}

static void put_noted(struct firefox *firefox, const char *key, const char *member)
{
    struct pfl_str value = pfl_source_noted(firefox->exporting->source, key);
    if (!value.at)
        return;
    pfl_putf(firefox->out, ",\"%s\":", member);
    pfl_put_json_string(firefox->out, value);
}

static void put_meta(struct firefox *firefox)
{
    struct pfl_source *source = firefox->exporting->source;
    struct pfl_buffer *out = firefox->out;
    pfl_puts(out, "\"meta\":{\"preprocessedProfileVersion\":70,\"version\":36,\"processType\":0,\"stackwalk\":1,"
                  "\"symbolicated\":true,\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
                  "\"importedFrom\":\"perfloom\",\"interval\":");
    firefox_put_ms(out, firefox->interval);
    if (firefox->has_cpu_use)
        pfl_puts(out, ",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"µs\"}");
    pfl_puts(out, ",\"startTime\":");
    firefox_put_ms(out, source->origin_unix_ns == PFL_NULL_I64 ? 0 : source->origin_unix_ns + firefox->start);
    if (!firefox->main_metric) // The profiler needs a span of time, and has no sample to take it from.
        pfl_puts(out, ",\"profilingStartTime\":0,\"profilingEndTime\":1000");
    pfl_puts(out, ",\"product\":");
    pfl_put_json_string(out, pfl_cstr(pfl_base_name(source->input.path)));
    put_noted(firefox, "command", "arguments");
    put_noted(firefox, "cpu", "CPUName");
    put_noted(firefox, "arch", "abi");
    put_noted(firefox, "kernel", "oscpu");

    static const char *const categories[][2] = {
        [FIREFOX_OTHER] = {"Other", "grey"},     [FIREFOX_USER] = {"User", "yellow"},
        [FIREFOX_KERNEL] = {"Kernel", "orange"}, [FIREFOX_JIT] = {"JIT", "green"},
        [FIREFOX_JAVA] = {"Java", "purple"},     [FIREFOX_OFF_CPU] = {"Off-CPU", "lightblue"}};
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        pfl_putf(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
                 i ? "," : ",\"categories\":[", categories[i][0], categories[i][1]);
    static const char *const schemas[][4] = {{"Switch", "reason", "Reason", "string"},
                                             {"Lost", "count", "Samples", "integer"},
                                             {"Slice", "kind", "Kind", "string"},
                                             {"Tracepoint", "period", "Occurrences", "integer"}};
    for (size_t i = 0; i < COUNT_OF(schemas); i++)
        pfl_putf(out,
                 "%s{\"name\":\"%s\",\"display\":[\"marker-chart\",\"marker-table\"%s],\"fields\":[{\"key\":\"%s\","
                 "\"label\":\"%s\",\"format\":\"%s\"}]}",
                 i ? "," : "],\"markerSchema\":[", schemas[i][0], i == 1 ? ",\"timeline-overview\"" : "", schemas[i][1],
                 schemas[i][2], schemas[i][3]);
    pfl_puts(out, "]}");
}

static pfl_error *put_profile(struct firefox *firefox)
{
    struct pfl_exporting *exporting = firefox->exporting;
    // Line tables cost more than all else, and without inlined frames the lines would be those of calls not shown.
    uint64_t lines = exporting->source->settings->options.no_inline ? PFL_BIT(frames_file) | PFL_BIT(frames_line) : 0;
    struct pfl_request request = {0};
    request.columns[TABLE_frames] = ~lines;
    request.columns[TABLE_slices] = PFL_NESTING_COLUMNS;
    request.columns[TABLE_binaries] = PFL_ALL_COLUMNS;
    request.columns[TABLE_markers] = PFL_ALL_COLUMNS;
    TRY(pfl_export_scan(exporting, request, take, firefox));
    const struct pfl_open_options *options = &exporting->source->settings->options;
    if (exporting->options->archive || options->symbols || options->symbol_servers)
        TRY(count_nameless(firefox));
    TRY(firefox_sample_slices(firefox));
    TRY(firefox_merge_off_cpu(firefox));
    TRY(firefox_sort_tracks(firefox));
    TRY(survey(firefox));
    TRY(firefox_fit_time(firefox));
    static const char *const marker_names[FIREFOX_FIRST_STRING] = {"Switched out", "Switched in", "Lost samples"};
    for (size_t i = 0; i < FIREFOX_FIRST_STRING; i++) {
        pfl_name name;
        uint32_t index;
        TRY(pfl_intern(&exporting->source->names, pfl_cstr(marker_names[i]), &name));
        TRY(firefox_string(firefox, name, &index));
    }
    pfl_putc(firefox->out, '{');
    put_meta(firefox);
    pfl_putc(firefox->out, ',');
    TRY(firefox_put_threads(firefox));
    pfl_putc(firefox->out, ',');
    TRY(firefox_put_shared(firefox));
    pfl_puts(firefox->out, "}\n");
    return pfl_job_check(exporting->job);
}

static pfl_error *write_firefox(struct pfl_exporting *exporting)
{
    struct pfl_source *source = exporting->source;
    struct firefox firefox = {.exporting = exporting,
                              .out = &exporting->output->text,
                              .frames = pfl_batch_of(TABLE_frames, source->number, &source->names),
                              .binaries = pfl_batch_of(TABLE_binaries, source->number, &source->names),
                              .track_count = source->held.of[TABLE_tracks]->rows};
    TRY(ALLOCATE(firefox.tracks, firefox.track_count));
    pfl_error *error = put_profile(&firefox);
    for (struct firefox_track *track = firefox.tracks; track < firefox.tracks + firefox.track_count; track++) {
        for (size_t i = 0; i < track->series.count; i++)
            free(track->series.at[i].samples.at);
        free(track->series.at);
        free(track->markers.at);
        free(track->slices.at);
    }
    free(firefox.tracks);
    free(firefox.trackless_markers.at);
    pfl_batch_free(&firefox.frames);
    pfl_batch_free(&firefox.binaries);
    pfl_map_free(&firefox.string_index);
    free(firefox.strings.at);
    return error;
}

const struct pfl_exporter pfl_firefox_exporter = {
    .name = "firefox",
    .about =
        "the Firefox Profiler's JSON; load it at profiler.firefox.com.\nWith -o NAME.zip, a profile for each recording",
    .needs = PFL_LIST(&TABLE_samples, &TABLE_slices),
    .merges = true,
    .write = write_firefox,
};
