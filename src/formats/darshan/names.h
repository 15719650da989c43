// The names of a log's record ids, and the file systems that they lie on.
#pragma once

#include "base/map.h"
#include "formats/darshan/region.h"
#include "import/reader.h"
#include "table/schemas/darshan.h"

/** A zeroed one is empty. */
struct darshan_names {
    struct pfl_buffer entries; /**< Each is an id, its number, a 16-bit length, the name and a NUL. */
    size_t count;
    struct darshan_name_place {
        uint32_t hash, offset; /**< Of the name in `entries`; 0 in a free place. */
    } * index;
    size_t mask;
};

/** Keeps the names before a fault too. Format 3.00 has `counted` names; later ones end them with a NUL. */
MUST_USE pfl_error *darshan_names_read(const struct darshan_region *region, bool counted, const struct pfl_job *job,
                                       struct darshan_rooms *rooms, struct darshan_names *out);
void darshan_names_free(struct darshan_names *names);

/** The name has no address if there is none, and otherwise a NUL after it. */
struct pfl_str darshan_name_of(const struct darshan_names *names, uint64_t id);

/** The same for several ids. Records often come in the order of their names, so `*guess`, at first 0, keeps the place.
 */
void darshan_names_of(const struct darshan_names *names, const uint64_t *ids, size_t count, size_t *guess,
                      struct pfl_record_name *out);

/** Steps through the ids in the log's order, each once. `*place` starts at 0. False at the end. */
bool darshan_names_next(const struct darshan_names *names, size_t *place, struct io_names_row *out);

/** Remembers the last answer, since neighbouring records mostly lie in one folder. A zeroed one is ready. */
struct darshan_mount_finder {
    struct pfl_str deciding; /**< The start of the last name, as far as it was looked at. */
    struct mounts_row found;
};

struct mounts_row darshan_search_mounts(struct darshan_mount_finder *finder, const struct pfl_batch *mounts,
                                        struct pfl_str name);

/** The row of `mounts` that holds a name, by whole components, or zeros. The name must outlive the finder. */
static inline struct mounts_row darshan_mount_of(struct darshan_mount_finder *finder, const struct pfl_batch *mounts,
                                                 struct pfl_str name)
{
    if (!name.at)
        return (struct mounts_row){0};
    struct pfl_str last = finder->deciding;
    bool is_same = last.at && name.size + 1 >= last.size && memcmp(name.at, last.at, last.size) == 0;
    return is_same ? finder->found : darshan_search_mounts(finder, mounts, name);
}
