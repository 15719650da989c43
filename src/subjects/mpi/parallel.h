// Why ranks and threads wait. docs/mpi.md defines each figure.
//
// The scan leaves a record for each send, receive and collective, and one for each call that completes any. Matching
// goes through the first kinds in time order, and tells each call whom it waited for. All else follows from the calls.
#pragma once

#include "subjects/mpi/probes.h"
#include "subjects/mpi/records.h"
#include "table/schemas/mpi_terms.h"

enum pfl_wait_kind {
    PFL_NO_WAIT,
    PFL_LATE_SENDER,
    PFL_LATE_RECEIVER,
    PFL_WAIT_AT_BARRIER,
    PFL_WAIT_AT_NXN,
    PFL_LATE_BROADCAST,
    PFL_EARLY_REDUCE,
    PFL_WAIT_AT_OMP_BARRIER,
    PFL_FORKED, /**< No wait, but the critical path crosses to the thread that forked. */
    PFL_WAIT_KINDS
};

extern const char *const pfl_wait_kinds[PFL_WAIT_KINDS];

/** By the order of posting. A cancelled request leaves a gap, which is zeros. */
struct pfl_transfer {
    int64_t posted, time, bytes;
    uint32_t peer, communicator, tag;
    uint32_t call_track, call; /**< The call that completes it, or PFL_NONE. */
    bool present, sends;
};

struct pfl_collective {
    int64_t start;
    uint32_t call, communicator, members, root;
    enum pfl_pattern pattern;
    bool sends, receives;
};

/** By the order of returning. */
struct pfl_call {
    int64_t start, end; /**< For an OpenMP barrier, `start` is later by the time that it ran tasks. */
    int64_t until;      /**< When `cause` arrived, but not after `end`. The call waited if that is after `start`. */
    uint32_t cause, path;
    enum pfl_wait_kind kind;
    bool polls;
};

/** Half of a request that one thread posted and another completed. */
struct pfl_half_request {
    uint64_t request;
    int64_t time;
    uint32_t process, track, turn;
    bool completes;
};

struct pfl_parallel_track {
    uint32_t process; /**< The first track of its process. */
    pfl_track_paths paths;
    struct pfl_period whole, shown; /**< Without the user's filter, and with it. */
    uint32_t main;                  /**< The longest-lived thread of its process. */
    bool is_thread;                 /**< Not a GPU stream, nor a helper that uses neither MPI nor OpenMP. */
};

/** The own time of a region on a track. */
struct pfl_load {
    uint32_t track;
    pfl_name name;
    int64_t self;
    int64_t first_end; /**< When its first call returned. */
    bool in_mpi;
};

struct pfl_traffic {
    uint32_t sender, receiver;
    int64_t count, bytes;
};

/** By the bits of the length; the last is for an unknown one. */
enum { PFL_SIZE_CLASSES = 65 };

struct pfl_parallel_worker {
    uint32_t track;           /**< PFL_NONE until its partition has given a row. */
    VEC(uint32_t) load_index; /**< By name, an index of `loads` plus one. */
    VEC(struct pfl_load) loads;
    struct pfl_map traffic_index;
    VEC(struct pfl_traffic) traffic;
    struct pfl_traffic sizes[PFL_SIZE_CLASSES];
};

/** The waits of one kind on one call path. */
struct pfl_wait_group {
    enum pfl_wait_kind kind;
    uint32_t node;
    int64_t duration, tracks;
};

/** Cases of one fault, and the first of them. */
struct pfl_faults {
    int64_t count, worst;
    uint32_t track, peer;
};

struct pfl_parallel {
    struct pfl_study *study;
    bool filtered; /**< Then matching has a scan of its own, since partners may lie outside the filter. */
    bool with_matching;
    pfl_name mpi, patterns[PFL_PATTERNS];
    uint32_t track_count;
    struct pfl_parallel_track *tracks;
    bool has_threads; /**< Some process has several tracks. */
    struct pfl_parallel_worker *workers;

    pthread_mutex_t lock; /**< Guards this group during a scan. */
    struct pfl_record_file spill;
    struct pfl_records *transfers, *collectives, *calls; /**< By track. */
    VEC(struct pfl_half_request) halves;
    struct pfl_map barrier_names;

    struct pfl_merged_paths paths;
    VEC(struct pfl_load) loads; /**< By track. */
    VEC(struct pfl_traffic) traffic;

    struct pfl_faults lone_sends, lone_receives, open_receives, early_receives, partial_collectives;

    VEC(struct pfl_wait_group) groups; /**< The costliest first. */
    int64_t total, waiting;
    int64_t starting, started; /**< The time in MPI_Init, and when the last rank left it. */
    struct pfl_map mean_index; /**< By name, an index of `means`. */
    VEC(int64_t) means;
    uint32_t thread_count;
    struct pfl_probes probes;
    int64_t critical_length;
};

static inline struct pfl_call *pfl_call_at(struct pfl_parallel *parallel, uint32_t track, uint32_t index)
{
    return pfl_record_at(&parallel->spill, &parallel->calls[track], index);
}

static inline struct pfl_transfer *pfl_transfer_at(struct pfl_parallel *parallel, uint32_t track, uint32_t turn)
{
    return pfl_record_at(&parallel->spill, &parallel->transfers[track], turn);
}

static inline bool pfl_call_waits(const struct pfl_call *call)
{
    return call->kind != PFL_NO_WAIT && call->until > call->start;
}

static inline struct pfl_period pfl_window(const struct pfl_parallel *parallel)
{
    return (struct pfl_period){parallel->study->filter->from, parallel->study->filter->to};
}

/** How long a call waited within the user's window. */
static inline int64_t pfl_shown_wait(const struct pfl_parallel *parallel, const struct pfl_call *call)
{
    struct pfl_period wait = {call->start, call->until};
    return call->kind == PFL_NO_WAIT ? 0 : pfl_period_length(pfl_period_overlap(wait, pfl_window(parallel)));
}

static inline uint32_t pfl_call_node(const struct pfl_parallel *parallel, uint32_t track, const struct pfl_call *call)
{
    const pfl_track_paths *paths = &parallel->tracks[track].paths;
    return call->path < paths->count ? paths->at[call->path].parent : 0;
}

static inline bool pfl_is_shown(const struct pfl_parallel *parallel, uint32_t track, int64_t time)
{
    const struct pfl_filter *filter = parallel->study->filter;
    return pfl_filter_keeps_track(filter, track) && pfl_filter_keeps_time(filter, time);
}

static inline bool pfl_is_shown_thread(const struct pfl_parallel *parallel, uint32_t track)
{
    return parallel->tracks[track].is_thread && pfl_filter_keeps_track(parallel->study->filter, track);
}

static inline bool pfl_is_useful(const struct pfl_parallel *parallel, const struct pfl_load *load)
{
    return !load->in_mpi && pfl_map_get(&parallel->barrier_names, 0, load->name) == PFL_NONE;
}

static inline int64_t pfl_rank_of(const struct pfl_parallel *parallel, uint32_t track)
{
    return track == PFL_NONE ? PFL_NULL_I64 : tracks_of(&parallel->study->source->held.of[TABLE_tracks]).rank[track];
}

/** Counts a case if the user's filter shows it. */
void pfl_count_fault(const struct pfl_parallel *parallel, struct pfl_faults *faults, uint32_t track, uint32_t peer,
                     int64_t time, int64_t size);

// Scanning.

MUST_USE pfl_error *pfl_take_exchanges(void *state, unsigned worker, const struct pfl_batch *batch);
MUST_USE pfl_error *pfl_commit_exchanges(void *state, unsigned worker);
MUST_USE pfl_error *pfl_take_traffic(const struct pfl_parallel *parallel, struct pfl_parallel_worker *worker,
                                     const struct pfl_batch *transfers);
MUST_USE pfl_error *pfl_commit_traffic(struct pfl_parallel *parallel, struct pfl_parallel_worker *worker);
MUST_USE pfl_error *pfl_take_loads(struct pfl_parallel *parallel, struct pfl_parallel_worker *worker,
                                   const struct pfl_batch *slices);
MUST_USE pfl_error *pfl_commit_loads(struct pfl_parallel *parallel, struct pfl_parallel_worker *worker);

// What follows the scan, in this order.

MUST_USE pfl_error *pfl_list_traffic(struct pfl_parallel *parallel);
MUST_USE pfl_error *pfl_match_messages(struct pfl_parallel *parallel);
MUST_USE pfl_error *pfl_match_collectives(struct pfl_parallel *parallel);
/** Tells a call that `cause` arrived at a time. Of all that it hears, it keeps what explains its wait. */
void pfl_offer_cause(struct pfl_call *call, enum pfl_wait_kind kind, uint32_t cause, int64_t arrival);
MUST_USE pfl_error *pfl_list_waits(struct pfl_parallel *parallel);
void pfl_find_threads(struct pfl_parallel *parallel);
MUST_USE pfl_error *pfl_list_efficiency(struct pfl_parallel *parallel);
/** Also sets `means`, and uses up `loads`. */
MUST_USE pfl_error *pfl_list_imbalance(struct pfl_parallel *parallel);
/** Gives `critical_path`, and sets the critical probe. */
MUST_USE pfl_error *pfl_walk_critical_path(struct pfl_parallel *parallel);

/** Up to this share of a group, no single track is called its cause. */
#define PFL_CLEAR_CULPRIT 0.5

/** Who is at the root of one group of waits. */
struct pfl_blame {
    uint32_t culprit;
    double share, indirect; /**< Of the group's time: due to the culprit; passed on by tracks that waited too. */
    int64_t measured;       /**< The waits that the group's probe covers. */
};

/** Sets the probe of the group with this index. */
MUST_USE pfl_error *pfl_blame_group(struct pfl_parallel *parallel, unsigned group, struct pfl_blame *out);

// These need the probes to have been run.

MUST_USE pfl_error *pfl_list_critical_profile(const struct pfl_parallel *parallel);
MUST_USE pfl_error *pfl_explain_group(const struct pfl_parallel *parallel, unsigned group, struct pfl_blame blame);
MUST_USE pfl_error *pfl_list_quality_findings(const struct pfl_parallel *parallel);

/** The subject of a finding: a track as pfl_put_worker() calls it, or `as_thread` with its own name. */
MUST_USE pfl_error *pfl_name_worker(const struct pfl_parallel *parallel, uint32_t track, bool as_thread,
                                    struct pfl_str *out);
/** Appends "rank 3" for the main thread of a rank, and otherwise what pfl_put_track() does. */
void pfl_put_worker(struct pfl_buffer *out, const struct pfl_parallel *parallel, uint32_t track);
