"""Makes a random MPI program out of every way of waiting, runs it on one true clock, and writes it on faulty ones."""

import random
from collections import Counter
from itertools import pairwise

from parallel_job import OPERATIONS, WORLD, Job
from support.otf2_archive import UNDEFINED

US, MS, EPOCH = 10**3, 10**6, 10**12
REGIONS = ["advect", "diffuse", "react"]
WINDOW = FILE = 0


class Simulation:
    """`slow` is the planted rank and region, or None. `waited` has the true waiting, by rank and kind."""

    def __init__(self, folder, seed, balanced=False, skewed=True, steps=8):
        self.random = chance = random.Random(seed)
        self.ranks = range(chance.randint(3, 7))
        self.slow = None if balanced else (chance.choice(self.ranks), chance.choice(REGIONS))
        self.costs = {region: chance.randint(2, 8) * MS for region in REGIONS}
        self.delay = chance.randint(10, 40) * MS
        self.now, self.waited, self.requests = [0 for _ in self.ranks], Counter(), 0
        self.job = job = Job(folder, len(self.ranks))
        job.archive.define(24, "iiii", WINDOW, job.archive.string("window"), WORLD, 0)
        job.archive.define(40, "iiiBiii", FILE, job.archive.string("file"), UNDEFINED, 0, 0, WORLD, UNDEFINED)
        self.offsets = [skewed * chance.randint(-1500, 1500) * MS for _ in self.ranks]
        self.drifts = [skewed * chance.uniform(-1e-4, 1e-4) for _ in self.ranks]
        self.patterns = chance.sample(PATTERNS, chance.randint(1, 3))

        for rank in self.ranks:
            job.tracks[rank].enter(self.tick(rank), "main")
        self.meet("MPI_Init", "wait_at_init")
        for _ in range(steps):
            for pattern in self.patterns:
                self.work()
                pattern(self)
        self.meet("MPI_Finalize", "wait_at_finalize")
        for rank in self.ranks:
            job.tracks[rank].leave(self.tick(rank), "main")
        self.path = job.write()

    def tick(self, rank):
        return EPOCH + self.offsets[rank] + round(self.now[rank] * (1 + self.drifts[rank]))

    def run(self, rank, region, duration):
        self.job.tracks[rank].enter(self.tick(rank), region)
        self.now[rank] += duration + self.random.randrange(20 * US)
        self.job.tracks[rank].leave(self.tick(rank), region)

    def work(self):
        for rank in self.ranks:
            for region, cost in self.costs.items():
                self.run(rank, region, cost + self.delay * ((rank, region) == self.slow))

    def call(self, rank, name, kind=None, until=0, first=(), last=()):
        """An MPI call that waits until a time. `first` and `last` are the events at its start and at its end."""
        track = self.job.tracks[rank].enter(self.tick(rank), name)
        if first:
            track.event(self.tick(rank), *first)
        self.waited[rank, kind] += max(until - self.now[rank], 0)
        self.now[rank] = max(self.now[rank], until) + self.random.randrange(2 * US, 6 * US)
        if last:
            track.event(self.tick(rank), *last)
        track.leave(self.tick(rank), name)

    def meet(self, name, kind, first=(), last=()):
        until = max(self.now)
        for rank in self.ranks:
            self.call(rank, name, kind, until, first, last)

    def collective(self, name, kind, needs, root=UNDEFINED):
        """`needs` gives the ranks that a rank waits for."""
        came, end = list(self.now), (23, "Biill", OPERATIONS[name], WORLD, root, 8, 8)
        for rank in self.ranks:
            self.call(rank, name, kind, max((came[other] for other in needs(rank)), default=0), (22,), end)

    def send(self, rank, peer):
        posted = self.now[rank]
        self.call(rank, "MPI_Send", first=(14, "iiil", peer, WORLD, 0, 8))
        return posted

    def receive(self, rank, peer, posted):
        self.call(rank, "MPI_Recv", "late_sender", posted, last=(18, "iiil", peer, WORLD, 0, 8))

    def barrier(self):
        self.collective("MPI_Barrier", "wait_at_barrier", lambda rank: self.ranks)

    def allreduce(self):
        self.collective("MPI_Allreduce", "wait_at_nxn", lambda rank: self.ranks)

    def alltoallv(self):
        self.collective("MPI_Alltoallv", "wait_at_nxn", lambda rank: self.ranks)

    def reduce_and_broadcast(self):
        self.collective("MPI_Reduce", "early_reduce", lambda rank: self.ranks if rank == 1 else (), root=1)
        self.collective("MPI_Bcast", "late_broadcast", lambda rank: [1], root=1)

    def scan(self):
        self.collective("MPI_Scan", "early_scan", range)
        self.allreduce()

    def iallreduce(self):
        self.requests += 1
        until = max(self.now)
        for rank in self.ranks:
            self.call(rank, "MPI_Iallreduce", first=(85, "l", self.requests))
            self.run(rank, "interior", MS)
            done = (86, "Biilll", OPERATIONS["MPI_Allreduce"], WORLD, UNDEFINED, 8, 8, self.requests)
            self.call(rank, "MPI_Wait", "wait_at_nonblocking", until, last=done)

    def fence(self):
        self.meet("MPI_Win_fence", "wait_at_fence", (37,), (38, "Biiill", 0, 3, WINDOW, UNDEFINED, 0, 0))

    def write_all(self):
        self.meet(
            "MPI_File_write_all", "wait_at_file_collective", (75, "iBill", FILE, 1, 2, 8, 0), (78, "ill", FILE, 8, 0)
        )

    def window_lock(self):
        released = 0
        for rank in sorted(self.ranks, key=self.now.__getitem__):
            self.call(rank, "MPI_Win_lock", "wait_at_window_lock", released, first=(40, "iilB", WINDOW, 0, 0, 0))
            self.call(rank, "MPI_Win_unlock", last=(43, "iil", WINDOW, 0, 0))
            released = self.now[rank]
        self.barrier()

    def ring(self, probe=None):
        posted = [self.send(rank, (rank + 1) % len(self.ranks)) for rank in self.ranks]
        for rank in self.ranks:
            peer = (rank - 1) % len(self.ranks)
            if probe:
                self.call(rank, "MPI_Probe", "late_sender", posted[peer], last=probe(peer))
            self.receive(rank, peer, posted[peer])

    def probe(self):
        self.ring(lambda peer: (89, "iiil", peer, WORLD, 0, 2**64 - 1))

    def silent_probe(self):
        self.ring(lambda peer: ())

    def relay(self):
        """A message goes along all ranks, and back."""
        route = [*self.ranks, *reversed(self.ranks[:-1])]
        for sender, receiver in pairwise(route):
            self.receive(receiver, sender, self.send(sender, receiver))


PATTERNS = [
    Simulation.barrier,
    Simulation.allreduce,
    Simulation.alltoallv,
    Simulation.reduce_and_broadcast,
    Simulation.scan,
    Simulation.iallreduce,
    Simulation.fence,
    Simulation.write_all,
    Simulation.window_lock,
    Simulation.ring,
    Simulation.probe,
    Simulation.silent_probe,
    Simulation.relay,
]
