"""Writes the trace of an MPI job, a call at a time. Track N is rank N."""

from support.otf2_archive import COMM_GROUP, COMM_LOCATIONS, MPI, UNDEFINED, Archive

WORLD = 0
OPERATIONS = {
    "MPI_Barrier": 0,
    "MPI_Bcast": 1,
    "MPI_Gather": 2,
    "MPI_Scatter": 4,
    "MPI_Allgather": 6,
    "MPI_Alltoall": 8,
    "MPI_Alltoallv": 9,
    "MPI_Allreduce": 11,
    "MPI_Reduce": 12,
    "MPI_Scan": 14,
}
OTHER_CALLS = ["Send", "Recv", "Sendrecv", "Isend", "Irecv", "Wait", "Waitall", "Test", "Init"]


class Job:
    def __init__(self, folder, size, paradigm=MPI, **options):
        self.archive = archive = Archive(folder, **options)
        for number, name in enumerate([*OPERATIONS, *(f"MPI_{call}" for call in OTHER_CALLS)]):
            archive.region(number, name, paradigm)
        self.tracks = [archive.location(100 + 7 * rank, "master", process=rank) for rank in range(size)]
        archive.group(0, COMM_LOCATIONS, [track.id for track in self.tracks])
        self.groups = 1
        self.communicator(WORLD, range(size))

    def group(self, members, **more):
        self.archive.group(self.groups, COMM_GROUP, list(members), **more)
        self.groups += 1
        return self.groups - 1

    def communicator(self, number, members, **more):
        self.archive.communicator(number, f"communicator {number}", self.group(members, **more))

    def thread(self, rank):
        """Adds a thread to a rank, and returns its track."""
        self.tracks.append(self.archive.location(1000 + len(self.tracks), "worker", process=rank))
        return len(self.tracks) - 1

    def send(self, track, start, end, peer, tag=0, communicator=WORLD, size=8):
        self.tracks[track].enter(start, "MPI_Send").send(start, peer, communicator, tag, size).leave(end, "MPI_Send")

    def receive(self, track, start, end, peer, tag=0, communicator=WORLD):
        self.tracks[track].enter(start, "MPI_Recv").receive(end, peer, communicator, tag, 8).leave(end, "MPI_Recv")

    def isend(self, track, start, request, peer, tag=0, communicator=WORLD):
        location = self.tracks[track].enter(start, "MPI_Isend")
        location.post_send(start + 1, request, peer, communicator, tag, 8).leave(start + 1, "MPI_Isend")

    def irecv(self, track, start, request):
        self.tracks[track].enter(start, "MPI_Irecv").post_receive(start + 1, request).leave(start + 1, "MPI_Irecv")

    def wait(self, track, start, end, *requests, call="MPI_Wait"):
        """A request is the id of a send, or the id, sender, communicator and tag of a receive."""
        location = self.tracks[track].enter(start, call)
        for request in requests:
            if isinstance(request, int):
                location.complete_send(end, request)
            else:
                location.complete_receive(end, *request)
        location.leave(end, call)

    def collective(self, call, track, start, end, communicator=WORLD, root=UNDEFINED, **sizes):
        location = self.tracks[track].enter(start, call)
        location.collective(start, end, OPERATIONS[call], communicator, root, **sizes).leave(end, call)

    def write(self):
        return self.archive.write()
