// What is known of a recording once it is open.
#pragma once

#include "formats/perf/digest.h"
#include "formats/perf/events.h"
#include "formats/perf/history.h"
#include "formats/perf/simpleperf/simpleperf.h"
#include "formats/perf/stream.h"
#include "formats/perf/switches.h"
#include "import/reader.h"
#include "symbols/symbols.h"

/** The two JIT kinds stand for functions that were announced one by one, by a runtime or by the kernel. */
enum perf_binary_kind {
    BINARY_FILE,
    BINARY_ANONYMOUS,
    BINARY_KERNEL,
    BINARY_KERNEL_MODULE,
    BINARY_JIT,
    BINARY_KERNEL_JIT
};

/** What a binary is to Android's runtime. */
enum perf_role { ROLE_NATIVE, ROLE_ART, ROLE_COMPILED_JAVA, ROLE_DEX, ROLE_JAVA_JIT };

/** Whether the runtime interprets the code or has just compiled it, so that it has no ELF file. */
static inline bool perf_is_java(enum perf_role role)
{
    return role >= ROLE_DEX;
}

/** What a mapping without a build id says of its file. All is 0 if it was not recorded. */
struct perf_mapped_file {
    uint64_t device, inode;
    uint32_t generation;
    uint64_t time; /**< Of the first mapping; 0 if that came before the recording. */
};

struct perf_binary {
    pfl_name path, module;
    pfl_name build_id;    /**< Raw bytes, or 0. */
    uint64_t start;       /**< Where a kernel module was loaded. */
    uint64_t code_offset; /**< The lowest file offset of an executable mapping, or UINT64_MAX. */
    uint64_t code_start;  /**< Where that was mapped. */
    enum perf_binary_kind kind;
    enum perf_role role;
    uint32_t listed_as;                  /**< Its row of `binaries`, which it may share. */
    const struct simpleperf_file *table; /**< May be NULL. */
    uint64_t table_shift;                /**< From an offset to the table's address. */
    struct perf_mapped_file file;
    uint32_t last_build; /**< For the first of several files that were mapped from one path, the last; else 0. */
    bool superseded;     /**< A later file was mapped from its path. */
    bool is_mapped_low;  /**< Some process has it below 4 GiB. */
};

static inline bool perf_may_have_elf(const struct perf_binary *binary)
{
    return binary->kind == BINARY_FILE && !perf_is_java(binary->role);
}

/** The first two binaries of every recording. */
enum { PERF_KERNEL_BINARY = 0, PERF_GUEST_BINARY = 1 };

/** An announced function. Its mapping has the file offset PERF_JIT_SPAN times its index. */
struct perf_jit_function {
    uint64_t start;
    pfl_name name;
};

#define PERF_JIT_SPAN (UINT64_C(1) << 28)

/** What the first pass learnt of a run of records. */
struct perf_run_summary {
    uint64_t offset;
    uint32_t size, segment;
    uint64_t earliest;             /**< The least time of a sample in this run or any later one. */
    int64_t first_time, last_time; /**< The least and the greatest time of its own samples. */
    uint32_t samples, readings, markers;
};

struct perf_cache;

struct perf_recording {
    struct pfl_source *source;
    struct perf_cache *cache; /**< The only part that scans change. */
    bool big_endian;
    bool piped, killed, compressed, unflushed;
    bool announces_compression;
    bool ran_to_end;      /**< `record` made it, of a command, and with no limit of time. */
    bool ordered_by_time; /**< Else only the place in the file orders records. */
    pfl_name arch;
    int64_t rank;          /**< PFL_NULL_I64 unless it is of one process of an MPI job. */
    int64_t start_unix_ns; /**< 0 if unknown. */
    uint64_t kernel_text;  /**< The recorded address of `_text`, or of `_stext`; 0 if it was hidden. */
    bool text_is_stext;
    bool from_this_host;
    int64_t created, written; /**< Its file's birth and last change, in Unix nanoseconds; INT64_MAX if unknown. */
    unsigned branch_depth;    /**< How many calls the CPU's branch record holds. */

    VEC(struct perf_segment) segments;
    VEC(struct perf_run_summary) runs;
    struct perf_digest digest; /**< Of every run, if the recording is compressed and it is not given up. */
    struct perf_events events;
    struct perf_history history;
    int64_t first_sample;
    struct simpleperf simpleperf;
    struct perf_switches switches;

    VEC(struct perf_jit_function) jit_functions;
    VEC(struct perf_binary) binaries;
    struct pfl_map binary_index; /**< (build id, kind and path) to an index of `binaries`. */
    struct pfl_map later_builds; /**< (first binary of a path, inode and generation) to an index of `binaries`. */
    struct pfl_map build_ids;    /**< Path to build id, from the file's table of them. */
    struct pfl_map deferred;     /**< (tid, cookie) to the bytes of a user call chain that was sent later. */
};

extern const struct pfl_loss_kind perf_unknown_id;

MUST_USE pfl_error *perf_read_header(struct perf_recording *recording);
/** Takes a feature from the end of a file or from a record of a pipe. If it does not fit, `in->overrun` is set. */
MUST_USE pfl_error *perf_take_feature(struct perf_recording *recording, unsigned feature, struct cursor *in);
bool perf_is_feature_used(unsigned feature);
MUST_USE pfl_error *perf_take_build_id(struct perf_recording *recording, uint16_t misc, struct cursor *in);

/** The first pass. */
MUST_USE pfl_error *perf_index(struct perf_recording *recording, const struct pfl_job *job);

/** BINARY_FILE becomes BINARY_ANONYMOUS if the path is not that of a file. */
MUST_USE pfl_error *perf_add_binary(struct perf_recording *recording, struct pfl_str path, struct pfl_str build_id,
                                    enum perf_binary_kind kind, uint32_t *out);
/** Gives the binaries that have no build id of their own the one that is listed for their path. */
void perf_apply_build_ids(struct perf_recording *recording);
/** A mapping has no build id for the vdso. It gets that of ours, if this kernel is the one that was recorded. */
MUST_USE pfl_error *perf_identify_vdso(struct perf_recording *recording);
/** For a BINARY_FILE. Its module may be of another build, which `perf_why_rebuilt` tells. */
MUST_USE pfl_error *perf_module_of(const struct perf_recording *recording, uint32_t binary, struct pfl_module **out);

/** `*index` is the binary of a mapping's path. It becomes another if the file was replaced during the recording. */
MUST_USE pfl_error *perf_note_mapped_file(struct perf_recording *recording, struct perf_mapped_file file,
                                          uint32_t *index);
/** Sets `from_this_host`, `created` and `written`. Call it after the first pass. */
void perf_note_origin(struct perf_recording *recording);
/** Why a module is not the file that ran, and must give neither names nor rules; NULL if nothing says so. */
const char *perf_why_rebuilt(const struct perf_recording *recording, const struct perf_binary *binary,
                             const struct pfl_module *module);

/** Sets `part_of`, and names each sum, unless --event picks one PMU. All events must have a name. */
MUST_USE pfl_error *perf_join_hybrid_events(struct perf_recording *recording);

/** Completes and adds a change whose `mapping` has its start and binary. */
MUST_USE pfl_error *perf_add_jit_function(struct perf_recording *recording, struct perf_change change, uint64_t size,
                                          struct pfl_str name);
/** Adds the functions of perf maps and jitdump files. Call it between the first pass and the replay. */
MUST_USE pfl_error *perf_read_jit_files(struct perf_recording *recording, const struct pfl_job *job);

/** Opens the file of a segment. */
MUST_USE pfl_error *perf_open_segment(const struct perf_recording *recording, uint32_t segment, struct pfl_input *out);

static inline struct perf_order perf_order_of(const struct perf_recording *recording, uint64_t time, size_t run,
                                              size_t position)
{
    return (struct perf_order){recording->ordered_by_time ? time : 0, (uint64_t)run << 24 | position};
}
