// Turns a chunk's stack traces into the source's stacks. Keys hold for one chunk, so traces are known by a hash of
// their frames. Workers compute those, and only a trace that is new waits for the serial step, which gives it a number.
#pragma once

#include "formats/jfr/chunk.h"
#include "import/stacks.h"

struct jfr_frame {
    pfl_name function, module;
    uint32_t line;
};

enum { JFR_RECENT_BITS = 12 };

/** Of one chunk. Start with {chunk, the source's names}. */
struct jfr_traces {
    const struct jfr_chunk *chunk;
    struct pfl_dict *names;
    struct pfl_map methods, numbers; /**< By key: an index of `named`, and one of `list`. */
    VEC(struct jfr_frame) named, frames;
    VEC(struct jfr_trace) list;
    /** In front of `methods`, where a search costs more. An entry without a function is free. */
    struct jfr_recent {
        uint64_t key;
        pfl_name function, module;
    } recent[1 << JFR_RECENT_BITS];
    struct pfl_buffer text;
    int64_t truncated; /**< How many samples have a trace that is cut off. */
    int64_t missing;   /**< How many keys of traces and methods lead nowhere. */
};

/** Of the whole file. Start with {the source's builder}. */
struct jfr_stacks {
    struct pfl_stack_builder *builder;
    struct pfl_map by_hash;
    /** The last trace that was new, from its root on. The next most often starts as it does. */
    VEC(struct jfr_step) last;
    bool last_is_truncated;
};

void jfr_traces_free(struct jfr_traces *traces);
void jfr_stacks_free(struct jfr_stacks *stacks);

/** Names and hashes the traces of the chunk's samples. */
MUST_USE pfl_error *jfr_hash_traces(struct jfr_traces *traces, const struct pfl_job *job);

/** The stack of one of those samples. */
MUST_USE pfl_error *jfr_stack_of(struct jfr_stacks *stacks, struct jfr_traces *traces, const struct jfr_record *sample,
                                 uint32_t *out);

/** Appends the name of a class as Java's source has it: "java.util.TreeMap", "byte[]". */
void jfr_put_class(const struct jfr_chunk *chunk, const struct jfr_record *class, struct pfl_buffer *out);
