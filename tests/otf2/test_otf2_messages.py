"""From a rank in a communicator to a track."""

import pytest
from otf2_rows import rows
from support.otf2_archive import COMM_GROUP, COMM_LOCATION_GROUPS, COMM_LOCATIONS, COMM_SELF, OPENMP, Archive
from support.tool import diagnostics

WORLD, ODD, GLOBAL, SELF, INTER = range(5)
# Track 0 is rank 3, and so on, so that a rank cannot pass for a track. Track 4 is a second thread of rank 1.
LOCATION_OF_RANK = [2**40, 7, 300, 5]


@pytest.fixture
def archive(tmp_path):
    archive = Archive(tmp_path)
    for rank in 3, 2, 1, 0:
        archive.location(LOCATION_OF_RANK[rank], "master", process=10 + rank)
    archive.location(8, "worker", process=11)
    archive.group(0, COMM_LOCATIONS, LOCATION_OF_RANK)
    archive.group(1, COMM_GROUP, [0, 1, 2, 3])
    archive.group(2, COMM_GROUP, [3, 1])
    archive.group(3, COMM_GROUP, [3, 1], flags=1)
    archive.group(4, COMM_SELF)
    archive.group(5, COMM_GROUP, [2, 0])
    archive.group(6, COMM_LOCATIONS, [8, 7], paradigm=OPENMP)
    for number, name in enumerate(["world", "odd", "global", "self"]):
        archive.communicator(number, name, number + 1)
    archive.inter_communicator(INTER, "inter", 2, 5)
    return archive


def test_threads_and_accelerators_have_the_rank_of_their_process(archive):
    archive.process(20, creator=12, accelerator=True)
    archive.location(9, "stream", process=20)
    assert rows("tracks", "location,rank,name,process", archive.write()) == [
        (5, 3, "master", "process 13"),
        (300, 2, "master", "process 12"),
        (7, 1, "master", "process 11"),
        (2**40, 0, "master", "process 10"),
        (8, 1, "worker", "process 11"),
        (9, 2, "stream", "process 20"),
    ]


@pytest.mark.parametrize(
    ("sender", "communicator", "rank", "receiver"),
    [
        (0, WORLD, 0, 3),
        (4, WORLD, 2, 1),
        (0, ODD, 1, 2),
        (2, ODD, 0, 0),
        (2, GLOBAL, 3, 0),
        (1, SELF, 0, 1),
        (0, INTER, 0, 1),
        (4, INTER, 1, 3),
        (1, INTER, 0, 0),
        (3, INTER, 1, 2),
    ],
)
def test_receiver(archive, sender, communicator, rank, receiver):
    archive.locations[sender].send(1, rank, communicator)
    path = archive.write()
    assert rows("messages", "sender,receiver", path) == [(sender, receiver)]
    assert diagnostics(path) == {}


def test_a_row_for_each_send_and_none_for_receives(archive):
    sender = archive.locations[0].map("Comm", [ODD])
    sender.send(5, 1, 0, tag=42, size=2**40).event(6, 15, "iiill", 1, 0, 43, 8, 99)
    archive.locations[2].event(7, 18, "iiil", 0, ODD, 42, 2**40).event(8, 19, "iiill", 0, ODD, 43, 8, 1)
    found = rows("messages", "sender,receiver,time,bytes,tag,communicator", archive.write())
    assert found == [(0, 2, 5, 2**40, 42, "odd"), (0, 2, 6, 8, 43, "odd")]


@pytest.mark.parametrize(("communicator", "rank"), [(WORLD, 4), (ODD, 2), (GLOBAL, 2**31), (77, 0)])
def test_a_receiver_that_cannot_be_found_is_null(archive, communicator, rank):
    archive.locations[0].send(1, rank, communicator)
    assert rows("messages", "receiver", archive.write()) == [None]


def test_a_rank_whose_location_is_not_defined_is_reported(archive):
    del archive.locations[3]
    archive.locations[0].send(1, 0, WORLD)
    path = archive.write()
    assert rows("messages", "receiver", path) == [None]
    assert "missing_definition" in diagnostics(path)


@pytest.mark.parametrize("groups", [(4, 5), (5, 4)])
def test_a_message_between_two_groups_never_goes_to_its_sender(archive, groups):
    archive.inter_communicator(9, "with a self group", *groups)
    archive.locations[1].send(1, 0, 9)
    assert rows("messages", "sender,receiver", archive.write()) == [(1, None)]


@pytest.mark.parametrize("order", [1, -1])
def test_the_group_of_all_locations_may_share_its_id(tmp_path, order):
    archive = Archive(tmp_path)
    for kind, members in [(COMM_LOCATIONS, [10, 20]), (COMM_GROUP, [1, 0])][::order]:
        archive.group(0, kind, members)
    archive.communicator(0, "reversed", 0)
    archive.location(10, process=0).send(1, 0, 0)
    archive.location(20, process=1)
    assert rows("messages", "sender,receiver", archive.write()) == [(0, 1)]


def test_a_spawned_process_is_not_part_of_its_creator(tmp_path):
    archive = Archive(tmp_path)
    archive.location(0, process=0)
    archive.process(1, creator=0)
    archive.location(1, process=1).send(1, 0, 0)
    archive.location(2, "worker", process=1)
    archive.group(0, COMM_LOCATIONS, [0, 1])
    archive.group(1, COMM_GROUP, [0])
    archive.group(2, COMM_GROUP, [1])
    archive.inter_communicator(0, "parent and child", 1, 2)
    path = archive.write()
    assert (rows("tracks", "rank", path), rows("messages", "sender,receiver", path)) == ([0, 1, 1], [(1, 0)])


def test_ranks_may_be_listed_by_process(tmp_path):
    archive = Archive(tmp_path)
    archive.location(10, process=1).send(1, 0, 0)
    archive.location(1, process=10)
    archive.location(2, "worker", process=10)
    archive.group(0, COMM_LOCATION_GROUPS, [10, 1])
    archive.group(1, COMM_GROUP, [0, 1])
    archive.communicator(0, "world", 1)
    path = archive.write()
    assert (rows("tracks", "rank", path), rows("messages", "sender,receiver", path)) == ([1, 0, 0], [(0, 1)])


def test_a_matching_probe_takes_its_message_and_a_plain_one_does_not(archive):
    for tick in 1, 2, 3:
        archive.locations[3].send(tick, 3, WORLD, tag=7, size=tick * 100)
    receiver = archive.locations[0].map("Comm", {9: WORLD})
    receiver.probe(10, 0, 9, 7).probe(11, 0, 9, 7, message=5).probe(12, 0, 9, 7, message=6)
    receiver.receive(13, 0, 9, 7, 300).post_probed(14, 6, request=5)
    receiver.receive_probed(15, 5, 100).complete_probed(16, 5, 200)
    path = archive.write()
    assert sorted(rows("deliveries", "sent,received,bytes", path)) == [(1, 15, 100), (2, 16, 200), (3, 13, 300)]
    assert diagnostics(path) == {}
