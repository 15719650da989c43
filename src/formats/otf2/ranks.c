// Locations as tracks, and the way from a rank in a communicator to a track.
#include <inttypes.h>

#include "formats/otf2/archive.h"
#include "import/tracks.h"

enum { GLOBAL_MEMBERS = 1, ACCELERATOR = 2, CPU_THREAD = 1 };

static const struct pfl_loss_kind missing_locations = {
    "missing_definition", "a location that the anchor counts has no definition of its own",
    "locations that the anchor counts have no definition of their own",
    "their events cannot be found, so they are left out; copy the archive again", false};

static uint64_t member_count(const struct otf2_definition *group)
{
    return group->field[OTF2_FIELD(GROUP, members)];
}

static const struct otf2_definition *world_of(const struct otf2_archive *archive, uint64_t paradigm)
{
    return archive->worlds[paradigm] ? &archive->definitions.at[archive->worlds[paradigm] - 1] : NULL;
}

static struct otf2_definition *group_of(const struct otf2_archive *archive, const struct otf2_definition *location)
{
    return otf2_find(archive, OTF2_LOCATION_GROUP, location->field[OTF2_FIELD(LOCATION, group)]);
}

// A process is a location group. An accelerator has a group of its own, created by a process.
static struct otf2_definition *process_of(const struct otf2_archive *archive, const struct otf2_definition *location)
{
    struct otf2_definition *group = group_of(archive, location);
    struct otf2_definition *creator =
        group && group->field[OTF2_FIELD(LOCATION_GROUP, type)] == ACCELERATOR
            ? otf2_find(archive, OTF2_LOCATION_GROUP, group->field[OTF2_FIELD(LOCATION_GROUP, creator)])
            : NULL;
    return creator ? creator : group;
}

// A paradigm may list its processes in place of its locations. Each then stands for its first thread.
static pfl_error *resolve_location_groups(struct otf2_archive *archive)
{
    SCOPED_MAP(first); // By whether it is a thread, and by location group.
    for (size_t i = archive->definitions.count; i-- > 0;) {
        const struct otf2_definition *location = &archive->definitions.at[i];
        if (location->id == OTF2_DEF_LOCATION)
            TRY(pfl_map_put(&first, location->field[OTF2_FIELD(LOCATION, type)] == CPU_THREAD,
                            location->field[OTF2_FIELD(LOCATION, group)], i));
    }
    for (size_t i = 0; i < archive->definitions.count; i++) {
        struct otf2_definition *group = &archive->definitions.at[i];
        if (group->id != OTF2_DEF_GROUP || group->field[OTF2_FIELD(GROUP, type)] != OTF2_COMM_LOCATION_GROUPS)
            continue;
        group->field[OTF2_FIELD(GROUP, type)] = OTF2_COMM_LOCATIONS;
        for (uint64_t rank = 0; rank < member_count(group); rank++) {
            uint64_t *member = &archive->items.at[group->items + rank];
            uint32_t found = pfl_map_get(&first, true, *member);
            found = found == PFL_NONE ? pfl_map_get(&first, false, *member) : found;
            *member = found == PFL_NONE ? UINT64_MAX : archive->definitions.at[found].field[0];
        }
    }
    return NULL;
}

// MPI's group of all locations lists one location of each process. The process's other threads share its rank.
static pfl_error *assign_ranks(struct otf2_archive *archive, struct pfl_map *ranks)
{
    const struct otf2_definition *world = world_of(archive, OTF2_MPI);
    for (uint32_t rank = 0; world && rank < member_count(world); rank++) {
        uint64_t id = archive->items.at[world->items + rank];
        const struct otf2_definition *location = otf2_find(archive, OTF2_LOCATION, id);
        struct otf2_definition *process = location ? process_of(archive, location) : NULL;
        if (process && process->derived == PFL_NONE)
            process->derived = rank;
        TRY(pfl_map_put(ranks, 0, id, rank));
    }
    return NULL;
}

pfl_error *otf2_list_tracks(struct otf2_archive *archive)
{
    SCOPED_MAP(ranks);
    TRY(resolve_location_groups(archive));
    TRY(assign_ranks(archive, &ranks));
    for (size_t i = 0; i < archive->definitions.count; i++) {
        struct otf2_definition *location = &archive->definitions.at[i];
        if (location->id != OTF2_DEF_LOCATION || location != otf2_find(archive, OTF2_LOCATION, location->field[0]))
            continue;
        TRY(VEC_PUSH(&archive->locations, (uint32_t)i));
        const struct otf2_definition *group = group_of(archive, location), *process = process_of(archive, location);
        uint32_t rank = pfl_map_get(&ranks, 0, location->field[0]);
        rank = rank == PFL_NONE && process ? process->derived : rank;
        struct tracks_row track = pfl_blank_track();
        track.name = location->name;
        track.rank = rank == PFL_NONE ? PFL_NULL_I64 : rank;
        track.location = location->field[0];
        track.process = group ? group->name : 0;
        TRY(pfl_add_track(archive->source, track, &location->derived));
    }
    uint64_t lost = archive->location_count - MIN(archive->location_count, archive->locations.count);
    return pfl_lose(&archive->source->losses, &missing_locations, (int64_t)MIN(lost, INT64_MAX), "%s", "");
}

void otf2_location_path(const struct otf2_archive *archive, uint32_t track, const char *extension,
                        struct pfl_buffer *path)
{
    uint64_t id = archive->definitions.at[archive->locations.at[track]].field[0];
    pfl_buffer_set(path, "%.*s/%" PRIu64 ".%s", STR_ARGS(archive->stem), id, extension);
}

static const struct otf2_definition *world_member(const struct otf2_archive *archive,
                                                  const struct otf2_definition *group, uint64_t index)
{
    const struct otf2_definition *world = world_of(archive, group->field[OTF2_FIELD(GROUP, paradigm)]);
    if (!world || index >= member_count(world))
        return NULL;
    return otf2_find(archive, OTF2_LOCATION, archive->items.at[world->items + index]);
}

static uint32_t track_of_rank(const struct otf2_archive *archive, const struct otf2_definition *group, uint64_t rank,
                              uint32_t own_track)
{
    uint64_t type = group->field[OTF2_FIELD(GROUP, type)];
    if (type == OTF2_COMM_SELF)
        return own_track;
    if (type != OTF2_COMM_GROUP && type != OTF2_COMM_LOCATIONS)
        return PFL_NONE;
    if (type == OTF2_COMM_GROUP && !(group->field[OTF2_FIELD(GROUP, flags)] & GLOBAL_MEMBERS))
        rank = rank < member_count(group) ? archive->items.at[group->items + rank] : UINT64_MAX;
    const struct otf2_definition *location = world_member(archive, group, rank);
    return location ? location->derived : PFL_NONE;
}

static bool is_in_group(const struct otf2_archive *archive, const struct otf2_definition *group, uint32_t track)
{
    const struct otf2_definition *own = &archive->definitions.at[archive->locations.at[track]];
    const struct otf2_definition *process = process_of(archive, own);
    bool lists_ranks = group->field[OTF2_FIELD(GROUP, type)] == OTF2_COMM_GROUP;
    for (uint64_t i = 0; i < member_count(group); i++) {
        const struct otf2_definition *member =
            world_member(archive, group, lists_ranks ? archive->items.at[group->items + i] : i);
        if (member == own || (member && process && process_of(archive, member) == process))
            return true;
    }
    return false;
}

pfl_error *otf2_find_peer(const struct otf2_archive *archive, uint32_t track, uint64_t communicator, uint64_t rank,
                          struct pfl_map *sides, uint32_t *out)
{
    *out = PFL_NONE;
    const struct otf2_definition *found = otf2_find(archive, OTF2_COMM, communicator);
    if (!found)
        return NULL;
    uint32_t field = found->id == OTF2_DEF_COMM ? OTF2_FIELD(COMM, group) : pfl_map_get(sides, 0, communicator);
    if (field == PFL_NONE) { // Between two groups, ranks are of the one that the caller is not in.
        const struct otf2_definition *a = otf2_find(archive, OTF2_GROUP, found->field[OTF2_FIELD(INTER_COMM, group_a)]);
        const struct otf2_definition *b = otf2_find(archive, OTF2_GROUP, found->field[OTF2_FIELD(INTER_COMM, group_b)]);
        bool in_a = a && (is_in_group(archive, a, track) || (a->field[OTF2_FIELD(GROUP, type)] == OTF2_COMM_SELF &&
                                                             !(b && is_in_group(archive, b, track))));
        field = in_a ? OTF2_FIELD(INTER_COMM, group_b) : OTF2_FIELD(INTER_COMM, group_a);
        TRY(pfl_map_put(sides, 0, communicator, field));
    }
    const struct otf2_definition *group = otf2_find(archive, OTF2_GROUP, found->field[field]);
    if (group)
        *out = track_of_rank(archive, group, rank, found->id == OTF2_DEF_COMM ? track : PFL_NONE);
    return NULL;
}

// The search starts at the rank in the world, which spares a large job from going through all ranks for each.
uint32_t otf2_own_rank(const struct otf2_archive *archive, uint32_t track, uint64_t communicator)
{
    const struct otf2_definition *found = otf2_find(archive, OTF2_COMM, communicator);
    if (!found || found->id != OTF2_DEF_COMM)
        return PFL_NONE;
    const struct otf2_definition *group = otf2_find(archive, OTF2_GROUP, found->field[OTF2_FIELD(COMM, group)]);
    const int64_t *ranks = tracks_of(archive->source->held.of[TABLE_tracks]).rank;
    for (uint64_t i = 0; group && ranks[track] != PFL_NULL_I64 && i < member_count(group); i++) {
        uint32_t rank = (uint32_t)(((uint64_t)ranks[track] + i) % member_count(group));
        uint32_t member = track_of_rank(archive, group, rank, track);
        if (member != PFL_NONE && ranks[member] == ranks[track])
            return rank;
    }
    return PFL_NONE;
}

static uint64_t group_size(const struct otf2_archive *archive, uint64_t id)
{
    const struct otf2_definition *group = otf2_find(archive, OTF2_GROUP, id);
    return !group ? PFL_NONE : group->field[OTF2_FIELD(GROUP, type)] == OTF2_COMM_SELF ? 1 : member_count(group);
}

uint32_t otf2_member_count(const struct otf2_archive *archive, uint64_t communicator)
{
    const struct otf2_definition *found = otf2_find(archive, OTF2_COMM, communicator);
    if (!found)
        return PFL_NONE;
    uint64_t count = found->id == OTF2_DEF_COMM
                         ? group_size(archive, found->field[OTF2_FIELD(COMM, group)])
                         : group_size(archive, found->field[OTF2_FIELD(INTER_COMM, group_a)]) +
                               group_size(archive, found->field[OTF2_FIELD(INTER_COMM, group_b)]);
    return count && count < PFL_NONE ? (uint32_t)count : PFL_NONE;
}
