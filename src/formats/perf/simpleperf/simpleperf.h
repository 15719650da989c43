// What Android's simpleperf adds to perf.data: features and records of its own, symbol tables, and off-CPU time.
#pragma once

#include "base/buffer.h"
#include "formats/perf/simpleperf/files.h"
#include "formats/perf/simpleperf/off_cpu.h"

struct perf_recording;
struct perf_record;

/** A method of a dex file, which JIT code of the same name stands for. */
struct simpleperf_dex_method {
    uint32_t binary;
    const struct simpleperf_symbol *symbol;
};

/** A zeroed one stands for a recording of Linux perf. */
struct simpleperf {
    bool is_recorder;
    struct simpleperf_files files;
    struct simpleperf_off_cpu off_cpu;
    struct pfl_buffer joined; /**< The pieces so far of a record that is too large for one. */

    struct pfl_map copies; /**< (binary, offset) to a copy of the binary. */

    bool has_java;
    struct pfl_map dex_method_index; /**< The address of a JIT symbol to an index of `dex_methods`. */
    VEC(struct simpleperf_dex_method) dex_methods;
};

/** If what it takes does not fit, each of these sets the cursor's `overrun`. */
MUST_USE pfl_error *simpleperf_take_meta(struct perf_recording *recording, struct cursor *in);
MUST_USE pfl_error *simpleperf_take_record(struct perf_recording *recording, struct perf_record *record);

/** Takes some bytes of a record that is too large for a run. `*fits` turns false if the record proves damaged. */
MUST_USE pfl_error *simpleperf_take_piece(struct perf_recording *recording, struct cursor piece, bool *fits);

/** Call it for each mapping of code. It may replace `*binary` by a copy that is for mappings of this offset only. */
MUST_USE pfl_error *simpleperf_split_binary(struct perf_recording *recording, uint64_t offset, uint32_t *binary);

/** Gives each binary its table and its role. Call it between the first pass and the replay. */
MUST_USE pfl_error *simpleperf_bind_files(struct perf_recording *recording);
