// An open trace: a small record of each event, in order of time. Only `args` stay in the file.
#pragma once

#include "formats/chrome/event.h"
#include "import/reader.h"

/** If `args` has an offset but no size, it stands for the entry of its track's `arg_pairs` before that index. */
struct chrome_span {
    int64_t start, end;
    pfl_name name, category;
    struct chrome_args args;
};

/** The `args` of a begin and of its end. */
struct chrome_arg_pair {
    struct chrome_args of[2];
};

/** An instant, or a reading of a counter. */
struct chrome_point {
    int64_t time;
    double value;
    pfl_name name;
    bool of_counter;
};

enum chrome_track_kind { CHROME_THREAD, CHROME_STREAM, CHROME_ASYNC };

struct chrome_track {
    enum chrome_track_kind kind;
    pfl_name pid, tid;             /**< For async spans, `tid` is their category. */
    VEC(struct chrome_span) spans; /**< By start; among equals, the outer first. */
    VEC(uint32_t) depths;          /**< By span, if all come from begins and ends. They nest as those say. */
    VEC(struct chrome_arg_pair) arg_pairs;
    VEC(struct chrome_point) points;
    struct pfl_losses losses; /**< Only while it opens. */
};

struct chrome_flow_point {
    int64_t time;
    uint64_t id;
    pfl_name name, category;
    uint32_t thread; /**< Index of `threads`. */
    enum chrome_kind kind;
};

struct chrome_api_call {
    int64_t correlation, start, end;
    pfl_name name;
    uint32_t track;
};

struct chrome_activity {
    int64_t start, end;
    struct chrome_gpu_args args;
    pfl_name name;
    uint32_t track : 31, is_kernel : 1;
};

/** A `pid` and a `tid`. PyTorch may give a stream the same ones as a thread, so it has a track for each. */
struct chrome_thread {
    pfl_name name;
    uint32_t tracks[CHROME_STREAM + 1]; /**< Each may be PFL_NONE. */
};

struct chrome_trace {
    struct pfl_source *source;
    VEC(struct chrome_track) tracks; /**< Each is a partition. One more has the activities and flows. */
    VEC(struct chrome_thread) threads;
    VEC(struct chrome_flow_point) flow_points;
    VEC(struct chrome_api_call) api_calls; /**< By correlation. */
    VEC(struct chrome_activity) activities;
    bool *tracks_aside;
    int64_t first_time, rank;
    bool is_of_llvm;

    // Only while it opens:
    struct pfl_map thread_index;  /**< By pid and tid. */
    struct pfl_map process_names; /**< By kind of event and pid. */
    struct pfl_map counter_index;
    VEC(pfl_name) counters;
    VEC(struct chrome_event) async;
    pfl_name no_name;
};

/** Reads the whole file. */
MUST_USE pfl_error *chrome_read_document(struct chrome_trace *trace, const struct pfl_job *job);

/** Takes the records of the next events of the file. */
MUST_USE pfl_error *chrome_collect(struct chrome_trace *trace, const struct chrome_records *records);
/** Finds or adds the track of a thread or a stream. */
MUST_USE pfl_error *chrome_find_track(struct chrome_trace *trace, pfl_name pid, pfl_name tid,
                                      enum chrome_track_kind kind, uint32_t *out);

/** Pairs the async events, and puts their spans on tracks. */
MUST_USE pfl_error *chrome_place_async(struct chrome_trace *trace, const struct pfl_job *job);
/** Sorts every track, and pairs its begins and ends. */
MUST_USE pfl_error *chrome_order_tracks(struct chrome_trace *trace, const struct pfl_job *job);
/** Gives a span the `args` of its end too. */
MUST_USE pfl_error *chrome_add_end_args(struct chrome_track *track, struct chrome_span *span, struct chrome_args args);
/** Lists the tracks and metrics, and says which tables have rows. */
MUST_USE pfl_error *chrome_describe(struct chrome_trace *trace);

extern const struct pfl_loss_kind chrome_unclosed, chrome_unmatched;
