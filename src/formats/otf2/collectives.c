// Collectives, thread teams and their barriers as rows of `collectives`.
#include "formats/otf2/location.h"

enum { ROOT_IS_SELF = OTF2_UNDEFINED - 1, ROOT_IN_OWN_GROUP = OTF2_UNDEFINED - 2 };

// As Scalasca does, this leaves out MPI_Alltoallv and MPI_Alltoallw, whose ranks need not all exchange data.
static enum pfl_pattern pattern_of(uint64_t operation)
{
    enum { BARRIER, BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL };
    enum { ALLREDUCE = 11, REDUCE, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK = 16 };
    static const enum pfl_pattern patterns[] = {[BARRIER] = PFL_BARRIER,
                                                [BCAST] = PFL_ONE_TO_ALL,
                                                [SCATTER] = PFL_ONE_TO_ALL,
                                                [SCATTERV] = PFL_ONE_TO_ALL,
                                                [GATHER] = PFL_ALL_TO_ONE,
                                                [GATHERV] = PFL_ALL_TO_ONE,
                                                [REDUCE] = PFL_ALL_TO_ONE,
                                                [ALLGATHER] = PFL_ALL_TO_ALL,
                                                [ALLGATHERV] = PFL_ALL_TO_ALL,
                                                [ALLTOALL] = PFL_ALL_TO_ALL,
                                                [ALLREDUCE] = PFL_ALL_TO_ALL,
                                                [REDUCE_SCATTER] = PFL_ALL_TO_ALL,
                                                [REDUCE_SCATTER_BLOCK] = PFL_ALL_TO_ALL};
    return operation < COUNT_OF(patterns) ? patterns[operation] : PFL_OTHER_PATTERN;
}

pfl_error *otf2_end_collective(struct otf2_location *location)
{
    const struct otf2_value *values = location->record.values;
    struct otf2_exchanges *exchanges = &location->exchanges;
    enum pfl_pattern pattern = pattern_of(values[OTF2_FIELD(MPI_COLLECTIVE_END, operation)].bits);
    uint32_t communicator = (uint32_t)values[OTF2_FIELD(MPI_COLLECTIVE_END, communicator)].bits;
    uint32_t root = (uint32_t)values[OTF2_FIELD(MPI_COLLECTIVE_END, root)].bits;
    struct collectives_row row = {.track = location->track,
                                  .pattern = location->archive->patterns[pattern],
                                  .communicator = communicator,
                                  .members = otf2_member_count(location->archive, communicator),
                                  .root = root == ROOT_IS_SELF ? location->track : PFL_NONE,
                                  .bytes_sent = otf2_bytes_of(values[OTF2_FIELD(MPI_COLLECTIVE_END, bytes_sent)]),
                                  .bytes_received =
                                      otf2_bytes_of(values[OTF2_FIELD(MPI_COLLECTIVE_END, bytes_received)])};
    if (root < ROOT_IN_OWN_GROUP && (pattern == PFL_ONE_TO_ALL || pattern == PFL_ALL_TO_ONE))
        TRY(otf2_peer_of(location, communicator, root, &row.root));
    TRY(otf2_join_exchange_call(location, exchanges->collective_start == PFL_NULL_I64 ? location->now
                                                                                      : exchanges->collective_start));
    exchanges->collective_start = PFL_NULL_I64;
    TRY(VEC_PUSH(&exchanges->collectives, row));
    return otf2_end_bare_call(location);
}

static pfl_error *add_team_call(struct otf2_location *location, enum pfl_pattern pattern, int64_t start, int64_t busy,
                                uint32_t root)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    struct otf2_team team = exchanges->teams.count ? exchanges->teams.at[exchanges->teams.count - 1]
                                                   : (struct otf2_team){PFL_NONE, PFL_NONE};
    TRY(otf2_begin_exchange_call(location, start));
    TRY(VEC_PUSH(&exchanges->collectives,
                 (struct collectives_row){location->track, location->archive->patterns[pattern], team.communicator,
                                          team.members, root, PFL_NULL_I64, PFL_NULL_I64, busy}));
    return otf2_end_exchange_call(location, location->now);
}

pfl_error *otf2_begin_team(struct otf2_location *location, uint32_t communicator)
{
    uint32_t master;
    TRY(VEC_PUSH(&location->exchanges.teams,
                 (struct otf2_team){communicator, otf2_member_count(location->archive, communicator)}));
    TRY(otf2_peer_of(location, communicator, 0, &master));
    return master == location->track ? NULL : add_team_call(location, PFL_OMP_FORK, location->now, 0, master);
}

pfl_error *otf2_leave_barrier(struct otf2_location *location)
{
    if (!location->exchanges.teams.count && location->archive->worlds[OTF2_OPENMP])
        return NULL; // The tracer records teams, so this barrier is in serial code.
    const struct pfl_open_call *barrier = pfl_slices_top(&location->calls.slices);
    int64_t in_callees = location->calls.slices.charged - (barrier->start - barrier->uncharged);
    return add_team_call(location, PFL_OMP_BARRIER, barrier->start, in_callees, PFL_NONE);
}
