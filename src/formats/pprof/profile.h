// A pprof file while it is read. One pass finds its tables, which may come in any order, and a second takes the
// samples.
#pragma once

#include "import/loaded.h"
#include "import/protobuf.h"

/** The numbers of a profile's fields. */
enum {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_TIME,
    PPROF_DURATION,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_TYPE,
    PPROF_DOC_URL,
    PPROF_FIELDS
};

enum { PPROF_MOST_TYPES = 64 };

struct pprof_string {
    struct pfl_str text;
    pfl_name name; /**< 0 until it is first used. */
};

/** The messages of one kind, and how to find them by id. */
struct pprof_table {
    VEC(struct pfl_wire) list;
    uint32_t *by_small_id; /**< For ids up to twice the count: the index plus one. */
    struct pfl_map by_id;  /**< For the others. */
};

/** A location's rows of `frames`, outermost first. */
struct pprof_location {
    uint32_t first, count;
};

/** What a column of the samples' values becomes. */
struct pprof_type {
    pfl_name metric; /**< 0 for the column that only counts another's samples. */
    int64_t factor;  /**< To the metric's unit. */
    int64_t period;  /**< In that unit; 0 if the weight tells no number of samples. */
};

struct pprof_profile {
    struct pfl_loaded *loaded;
    struct pfl_source *source;
    struct pfl_wire whole;
    uint64_t numbers[PPROF_FIELDS]; /**< The values of the plain fields; of samples and comments, their count. */
    struct pfl_wire period_type;
    VEC(struct pfl_wire) type_messages;
    VEC(struct pprof_string) strings;
    struct pprof_table mappings, functions, locations;

    struct pprof_type types[PPROF_MOST_TYPES];
    bool counts_first; /**< The first of two columns counts the samples of the second. */

    struct pprof_location *places; /**< By location; filled when a sample first has it. */
    struct pprof_naming *naming;
};

bool pprof_guess(const char *path, struct pfl_str head);

static inline uint64_t pprof_offset(const struct pprof_profile *profile, const uint8_t *at)
{
    return (uint64_t)(at - profile->whole.pos);
}

/** The index in `list`, or PFL_NONE. */
static inline uint32_t pprof_find(const struct pprof_table *table, uint64_t id)
{
    return likely(id <= 2 * table->list.count) ? table->by_small_id[id] - 1 : pfl_map_get(&table->by_id, 0, id);
}

/** Fails if reading a message or a list has met a fault. `what` names it, as "a sample". */
MUST_USE pfl_error *pprof_check(const struct pprof_profile *profile, struct pfl_wire in, const char *what);

/** Takes the varints of a message into `out`, by their field numbers below `count`. Those that it lacks are 0. */
MUST_USE static inline pfl_error *pprof_numbers(const struct pprof_profile *profile, struct pfl_wire in,
                                                const char *what, uint64_t *out, size_t count)
{
    memset(out, 0, count * sizeof *out);
    for (struct pfl_wire_field field; pfl_wire_next(&in, &field);)
        if (field.number < count)
            out[field.number] = field.value;
    return likely(!in.fault) ? NULL : pprof_check(profile, in, what);
}

/** An entry of the string table, for the message that starts at `user`. */
MUST_USE pfl_error *pprof_text(const struct pprof_profile *profile, const uint8_t *user, uint64_t index,
                               struct pfl_str *out);
/** The same as a name, which is 0 for an empty text. */
MUST_USE pfl_error *pprof_name(struct pprof_profile *profile, const uint8_t *user, uint64_t index, pfl_name *out);
MUST_USE pfl_error *pprof_index(struct pprof_profile *profile);

/** Lists the metrics, and notes what the profile says of itself. */
MUST_USE pfl_error *pprof_read_types(struct pprof_profile *profile);
/** Sets `places[location]`. */
MUST_USE pfl_error *pprof_place(struct pprof_profile *profile, uint32_t location);
void pprof_naming_destroy(struct pprof_naming *naming);
MUST_USE pfl_error *pprof_read_samples(struct pprof_profile *profile);
