// perf.data behind the reader contract. A recording is one partition, which uses the pool by itself.
#include <fnmatch.h>

#include "base/number.h"
#include "formats/perf/cache.h"
#include "formats/perf/perf.h"
#include "formats/perf/recording.h"
#include "formats/perf/scan.h"

static bool probe(struct pfl_str head)
{
    return pfl_str_starts(head, "PERFILE2") || pfl_str_starts(head, "2ELIFREP") || pfl_str_starts(head, "PERFFILE");
}

static bool is_part(const char *path, struct pfl_str head)
{
    const char *name = pfl_base_name(path);
    return (strncmp(name, "data.", 5) == 0 && name[5] && !name[5 + strspn(name + 5, "0123456789")]) ||
           fnmatch("jit-*.dump", name, 0) == 0 || fnmatch("perf-*.map", name, 0) == 0;
}

static int64_t id_or_null(uint32_t id)
{
    return id == PFL_NONE ? PFL_NULL_I64 : id;
}

static int64_t time_or_null(uint64_t time)
{
    return time && time <= INT64_MAX ? (int64_t)time : PFL_NULL_I64;
}

static pfl_error *list_tracks(struct perf_recording *recording)
{
    struct pfl_source *source = recording->source;
    struct perf_thread *threads = recording->history.threads.at;
    for (uint32_t track = 0; track < recording->history.threads.count; track++)
        if (threads[track].tid == 0 && !threads[track].name)
            TRY(pfl_intern(&source->names, pfl_cstr("swapper"), &threads[track].name));
    for (uint32_t track = 0; track < recording->history.threads.count; track++) {
        const struct perf_thread *thread = &threads[track];
        TRY(tracks_add(source->held.of[TABLE_tracks],
                       (struct tracks_row){.track = track,
                                           .name = thread->name,
                                           .pid = id_or_null(thread->pid),
                                           .tid = id_or_null(thread->tid),
                                           .rank = recording->rank,
                                           .location = PFL_NULL_U64,
                                           .process = thread->leader == PFL_NONE ? 0 : threads[thread->leader].name,
                                           .start = time_or_null(thread->start),
                                           .end = time_or_null(thread->end)}));
    }
    return NULL;
}

// When a rank ran helps to tell its job from another.
static pfl_error *note_lifetime(const struct perf_recording *recording)
{
    struct pfl_source *source = recording->source;
    int64_t last_exit = 0;
    for (size_t i = 0; i < source->held.of[TABLE_tracks]->rows; i++) {
        struct tracks_row track = tracks_get(source->held.of[TABLE_tracks], i);
        last_exit = track.pid == track.tid ? MAX(last_exit, track.end) : last_exit;
    }
    SCOPED_BUFFER(text);
    pfl_put_i64(&text, recording->start_unix_ns);
    TRY(pfl_source_note(source, "start_unix_ns", pfl_buffer_str(&text)));
    text.size = 0;
    if (last_exit)
        pfl_put_i64(&text, (int64_t)((uint64_t)source->origin_unix_ns + (uint64_t)last_exit));
    return pfl_source_note(source, "end_unix_ns", pfl_buffer_str(&text));
}

// Without switch records, all of simpleperf's samples weigh the time to the next, whatever their event counts.
static pfl_error *list_wall(struct perf_recording *recording)
{
    struct pfl_source *source = recording->source;
    pfl_name on_cpu = 0, off_cpu = 0;
    for (uint32_t i = (uint32_t)recording->events.list.count; i--;) {
        const struct perf_event *event = &recording->events.list.at[i];
        if (perf_is_off_cpu_event(recording, i))
            off_cpu = event->name;
        else if (perf_event_counts_time(event) || simpleperf_weighs_spans(&recording->simpleperf.off_cpu, i))
            on_cpu = event->name;
    }
    if (!on_cpu || !off_cpu)
        return NULL;
    source->wall_parts[0] = on_cpu;
    source->wall_parts[1] = off_cpu;
    TRY(pfl_intern(&source->names, pfl_cstr("wall"), &source->wall));
    return metrics_add(source->held.of[TABLE_metrics],
                       (struct metrics_row){pfl_cstr("wall"), pfl_cstr("ns"), pfl_cstr("profile"), 1});
}

static pfl_error *list_metrics(struct perf_recording *recording)
{
    const struct simpleperf *simpleperf = &recording->simpleperf;
    struct pfl_batch *metrics = recording->source->held.of[TABLE_metrics];
    TRY(perf_events_name(&recording->events, simpleperf->is_recorder, &recording->source->names));
    if (!simpleperf->is_recorder)
        TRY(perf_join_hybrid_events(recording));
    perf_join_switch_events(recording);
    TRY(perf_events_tell_apart(&recording->events, &recording->source->names));
    for (uint32_t i = 0; i < recording->events.list.count; i++) {
        const struct perf_event *event = &recording->events.list.at[i];
        if (event->part_of)
            continue;
        struct pfl_str name = pfl_dict_str(&recording->source->names, event->name);
        bool off_cpu = perf_is_off_cpu_event(recording, i);
        if (i == 0 && perf_event_has(event, FLAG_EXCLUDE_KERNEL))
            TRY(pfl_source_note(recording->source, "user_space_only", name));
        const char *unit = perf_event_counts_time(event) || off_cpu ? "ns" : "events";
        bool is_read = simpleperf->is_recorder && (recording->events.list.at[0].sample_type & SAMPLE_READ);
        if (event->sampled || (!perf_event_is_dummy(event) && !is_read))
            TRY(metrics_add(
                metrics,
                (struct metrics_row){name, pfl_cstr(simpleperf_weighs_spans(&simpleperf->off_cpu, i) ? "ns" : unit),
                                     pfl_cstr("samples"), 1, perf_event_is_tracepoint(event) && !off_cpu, off_cpu}));
        if (is_read)
            TRY(metrics_add(metrics, (struct metrics_row){name, pfl_cstr(unit), pfl_cstr("counters"), 1}));
    }
    return list_wall(recording);
}

static pfl_error *open_recording(struct pfl_source *source, const struct pfl_job *job)
{
    struct perf_recording *recording;
    TRY(ALLOCATE(recording, 1));
    source->state = recording;
    source->partitions = 1;
    recording->source = source;
    recording->rank = PFL_NULL_I64;
    uint32_t binary;
    TRY(perf_add_binary(recording, pfl_cstr("[kernel.kallsyms]"), (struct pfl_str){0}, BINARY_KERNEL, &binary));
    TRY(perf_add_binary(recording, pfl_cstr("[guest]"), (struct pfl_str){0}, BINARY_FILE, &binary));
    TRY(perf_read_header(recording));
    TRY(perf_index(recording, job));
    if (recording->simpleperf.is_recorder) {
        source->format = pfl_perf_reader.alias;
        TRY(simpleperf_bind_files(recording));
    }
    TRY(perf_read_jit_files(recording, job));
    TRY(perf_history_replay(&recording->history, job));
    perf_apply_build_ids(recording);
    TRY(perf_identify_vdso(recording));
    perf_note_origin(recording);
    TRY(perf_find_spans(recording, job));
    if (!recording->switches.spans.count)
        pfl_tables_remove(&source->fills, TABLE_thread_spans);
    TRY(list_tracks(recording));
    source->is_one_rank = recording->rank != PFL_NULL_I64 && source->held.of[TABLE_tracks]->rows;
    if (source->is_one_rank && recording->start_unix_ns)
        TRY(note_lifetime(recording));
    TRY(list_metrics(recording));
    return perf_cache_create(recording, &recording->cache);
}

static void close_recording(struct pfl_source *source)
{
    struct perf_recording *recording = source->state;
    if (!recording)
        return;
    perf_cache_destroy(recording->cache);
    free(recording->segments.at);
    free(recording->runs.at);
    perf_digest_give_up(&recording->digest);
    perf_events_free(&recording->events);
    perf_history_free(&recording->history);
    perf_switches_free(&recording->switches);
    free(recording->jit_functions.at);
    free(recording->binaries.at);
    pfl_map_free(&recording->binary_index);
    pfl_map_free(&recording->later_builds);
    pfl_map_free(&recording->build_ids);
    pfl_map_free(&recording->deferred);
    simpleperf_files_free(&recording->simpleperf.files);
    simpleperf_off_cpu_free(&recording->simpleperf.off_cpu);
    pfl_buffer_free(&recording->simpleperf.joined);
    pfl_map_free(&recording->simpleperf.dex_method_index);
    pfl_map_free(&recording->simpleperf.copies);
    free(recording->simpleperf.dex_methods.at);
    free(recording);
}

static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    const struct perf_recording *recording = source->state;
    bool timed = recording->events.list.at[0].sample_type & SAMPLE_TIME;
    *out = timed ? recording->first_sample : PFL_NULL_I64;
    return NULL;
}

static const struct pfl_option own_options[] = {
    {PFL_OPTION(kallsyms, TEXT), "--kallsyms", "FILE", "name kernel code by this copy of /proc/kallsyms"},
    {PFL_OPTION(symbols, LIST), "--symbols", "DIR|ZIP", "use these Breakpad symbols; may be repeated"},
    {PFL_OPTION(symbol_servers, LIST), "--symbol-server", "URL", "download Breakpad symbols; may be repeated"},
    {PFL_OPTION(proguard, TEXT), "--proguard", "FILE", "restore Java names by this mapping file"},
    {PFL_OPTION(show_art_frames, FLAG), "--show-art-frames", NULL, "keep the frames of Android's interpreter"},
    {0},
};

const struct pfl_reader pfl_perf_reader = {
    .name = "perf",
    .title = "perf.data, simpleperf",
    .options = {"For perf and simpleperf", own_options},
    .alias = "simpleperf",
    .usual_name = "perf[.-]*data",
    .samples_kernel = true,
    .is_written_by_ranks = true,
    .scanned = PFL_LIST(&TABLE_samples, &TABLE_stacks, &TABLE_frames, &TABLE_binaries, &TABLE_markers, &TABLE_slices,
                        &TABLE_counters, &TABLE_thread_spans),
    .probe = probe,
    .is_part = is_part,
    .open = open_recording,
    .close = close_recording,
    .first_time = first_time,
    .begin = perf_scan_begin,
    .next = perf_scan_next,
    .end = perf_scan_end,
};
