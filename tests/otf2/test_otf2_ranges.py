"""A location that is most of its archive is read in ranges. One thread reads it whole, and is the judge."""

import random

import pytest
from support.otf2_archive import Archive
from support.tool import run

pytestmark = pytest.mark.threaded
CHUNK = 2000
ODDITIES = {
    "none": lambda location, now: None,
    "stray exit": lambda location, now: [location.leave(now, 3) for _ in range(40)],
    "wrong exit": lambda location, now: location.enter(now, 1).leave(now, 2),
    "undefined region": lambda location, now: location.enter(now, 99),
    "clock goes back": lambda location, now: location.call(now + 10**5, now + 10**5, 1),
    "task": lambda location, now: location.switch(now, 1).enter(now, 2),
}


def write(folder, seed, oddity):
    """Random calls that are never all left, between two small locations."""
    chance = random.Random(seed)
    archive = Archive(folder, resolution=2_500_000_000, chunk=CHUNK)
    for number in range(8):
        archive.region(number, f"f{number % 6}")
    archive.location(0).call(10, 50, 1)
    location = archive.location(1).map("Region", [7, 6, 5, 4, 3, 2, 1, 0]).clock_offset(0, 5).clock_offset(10**6, 900)
    archive.location(2).call(20, 90, 2)
    stack, now, odd_step = [], 100, chance.randrange(500, 2500)
    for step in range(3000):
        now += chance.choice([0, 1, 7, 300])
        if step == odd_step:
            ODDITIES[oddity](location, now)
        if len(stack) < 2 or chance.random() < (0.55 if len(stack) < 8 else 0.3):
            stack.append(chance.randrange(8))
            location.enter(now, stack[-1])
        else:
            location.leave(now, stack.pop())
        if chance.random() < 0.1:
            location.event(now, 24, "i", 12)
    return archive.write()


def assert_same_for_any_threads(*arguments):
    done = [run(*arguments, "--format", "json", "--threads", threads, status=None) for threads in (1, 2, 7)]
    assert len({(one.returncode, one.stdout, one.stderr) for one in done}) == 1
    return done[0]


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("seed", range(2))
def test_sums_and_losses_are_those_of_one_thread(tmp_path, seed, oddity):
    path = write(tmp_path, seed, oddity)
    for command in (["report", "--tree"], ["table", "profile"], ["report", "--focus", "f1"]):
        assert "f1" in assert_same_for_any_threads(*command, path).stdout


@pytest.mark.parametrize("seed", range(8))
def test_damage_is_told_as_by_one_thread(tmp_path, seed):
    path = write(tmp_path, 0, "none")
    events, chance = path.parent / "traces" / "1.evt", random.Random(seed)
    data = bytearray(events.read_bytes())
    place = chance.randrange(len(data) // CHUNK) * CHUNK + (chance.randrange(CHUNK) if seed % 2 else seed * 3)
    data[place : place + 12] = chance.randbytes(12)
    events.write_bytes(data)
    assert_same_for_any_threads("report", path)
    assert_same_for_any_threads("report", path, "--salvage")
