// What is known of an archive once it is open: its anchor and its global definitions.
#pragma once

#include "formats/otf2/clock.h"
#include "formats/otf2/file.h"
#include "import/reader.h"
#include "table/schemas/mpi_terms.h"

/** A definition that events or other definitions can refer to. Strings are kept apart, as names. */
struct otf2_definition {
    uint64_t field[OTF2_MOST_FIELDS]; /**< By OTF2_FIELD. Fields that an old writer left out are filled in. */
    size_t items;                     /**< Where its list starts in the archive's `items`. */
    pfl_name name;
    /** A location's track, a location group's rank, a calling context's stack, a region's category. */
    uint32_t derived;
    uint8_t id;
    uint8_t meaning; /**< For a region, an `enum otf2_meaning`. */
};

/** What a region tells by itself, without any event in it. */
enum otf2_meaning { OTF2_PLAIN, OTF2_OMP_BARRIER, OTF2_INIT, OTF2_FINALIZE, OTF2_BLOCKING_PROBE };

enum { OTF2_OPENMP = 3, OTF2_MPI = 4 };
enum { OTF2_COMM_LOCATIONS = 4, OTF2_COMM_GROUP = 5, OTF2_COMM_SELF = 6, OTF2_COMM_LOCATION_GROUPS = 7 };
enum { OTF2_TIME_MODE = 0 };

struct otf2_archive {
    struct pfl_source *source;
    struct pfl_str stem; /**< The anchor's path without its extension. */
    unsigned major_version;
    uint64_t event_chunk_size, definition_chunk_size, location_count, definition_count;

    struct otf2_clock clock;
    VEC(struct otf2_definition) definitions;
    VEC(uint64_t) items;
    struct pfl_map index;          /**< (reference type, id) to a string's name or an index of `definitions`. */
    uint32_t worlds[256];          /**< By paradigm, its group of all locations: an index plus one, or 0. */
    VEC(uint32_t) locations;       /**< By track, an index of `definitions`. */
    VEC(struct otf2_split) splits; /**< In the order of their tracks. */
    bool has_local_definitions;
    uint32_t io_paradigms[256]; /**< By id, the string that names it, or OTF2_UNDEFINED. */

    pfl_name other_samples, event_types[256];
    pfl_name mpi, patterns[PFL_PATTERNS], accesses[PFL_ACCESSES];
};

extern const struct pfl_loss_kind otf2_missing_definition;

MUST_USE pfl_error *otf2_read_anchor(struct otf2_archive *archive);

/** Calls `visit` for each global definition. Its record is NULL for one that the catalogue does not have. */
MUST_USE pfl_error *otf2_each_definition(const struct otf2_archive *archive, const struct pfl_job *job,
                                         pfl_error *(*visit)(void *context, uint8_t id, const struct otf2_record *),
                                         void *context);
MUST_USE pfl_error *otf2_read_definitions(struct otf2_archive *archive, const struct pfl_job *job);

/** Fills `tracks`. */
MUST_USE pfl_error *otf2_list_tracks(struct otf2_archive *archive);
/** The track that `rank` of a communicator stands for, seen from `track`, or PFL_NONE. `sides` caches for the track. */
MUST_USE pfl_error *otf2_find_peer(const struct otf2_archive *archive, uint32_t track, uint64_t communicator,
                                   uint64_t rank, struct pfl_map *sides, uint32_t *out);

/** How many ranks or threads a communicator has, in both its groups, or PFL_NONE. */
uint32_t otf2_member_count(const struct otf2_archive *archive, uint64_t communicator);

/** The rank of a track's process in a communicator, or PFL_NONE. */
uint32_t otf2_own_rank(const struct otf2_archive *archive, uint32_t track, uint64_t communicator);

enum otf2_meaning otf2_meaning_of_call(const char *name);
/** Gives regions their meaning, and takes the tables that no definition gives cause for out of the source's `fills`. */
MUST_USE pfl_error *otf2_survey_paradigms(struct otf2_archive *archive);

/** Fills `stacks` and `frames` from the calling contexts. */
MUST_USE pfl_error *otf2_list_contexts(struct otf2_archive *archive);

/** Fills `metrics`. */
MUST_USE pfl_error *otf2_list_metrics(struct otf2_archive *archive);
/** What one sample of a generator weighs: nanoseconds, or a count. */
int64_t otf2_sample_weight(const struct otf2_definition *generator);

/** NULL if there is none. Not for strings. */
static inline struct otf2_definition *otf2_find(const struct otf2_archive *archive, enum otf2_type type, uint64_t id)
{
    uint32_t index = pfl_map_get(&archive->index, type, id);
    return index == PFL_NONE ? NULL : &archive->definitions.at[index];
}

/** 0 if there is none. */
static inline pfl_name otf2_string(const struct otf2_archive *archive, uint64_t id)
{
    uint32_t name = pfl_map_get(&archive->index, OTF2_STRING, id);
    return name == PFL_NONE ? 0 : name;
}

/** The text of a string, or the name of another definition. 0 if there is none. */
static inline pfl_name otf2_name_of(const struct otf2_archive *archive, enum otf2_type type, uint64_t id)
{
    if (type == OTF2_STRING)
        return otf2_string(archive, id);
    const struct otf2_definition *definition = otf2_find(archive, type, id);
    return definition ? definition->name : 0;
}

static inline int64_t otf2_bytes_of(struct otf2_value bytes)
{
    return bytes.bits > INT64_MAX ? PFL_NULL_I64 : (int64_t)bytes.bits;
}

/** A name for a definition that is missing or has none: "<region 12>". */
MUST_USE pfl_error *otf2_stand_in_name(const struct otf2_archive *archive, enum otf2_type type, uint64_t id,
                                       pfl_name *out);

/** Sets `path` to a location's file with this extension. */
void otf2_location_path(const struct otf2_archive *archive, uint32_t track, const char *extension,
                        struct pfl_buffer *path);
